"""A report as a table and a few plain sentences."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from math import floor, isfinite, isnan, log10
from typing import NamedTuple

from .._tables import printable
from .analysis import Aggregation, Analysis
from .inference import Reason

_SIGNIFICANCE_LEVEL = 0.05
_NEGLIGIBLE_DUPLICATE_FRACTION = 0.02
REASONS: dict[Reason, str] = {
    "single_split": "one test set shows no spread. Use more folds, or metrics.bootstrap_interval",
    "two_groups": "the method needs at least 3 groups, and there are 2",
    "time_splits": "splits by time are not interchangeable samples, as the method assumes",
    "single_row_tests": "the method does not hold for test folds of one row",
    "repeated_rows": "the method does not hold for training sets that repeat rows",
    "unused_rows": "these splits leave rows out, so they may not be interchangeable samples",
    "absent_classes": "some test folds lack a class, which distorts this metric on them",
    "undefined_scores": "the metric is undefined on some test folds, as when y is constant there",
    "no_variance": "the value is the same on every split, so its variance cannot be estimated",
    "infinite_scores": "the metric is infinite on some test fold",
}
_POOLING_CAUSES: dict[Reason, str] = {
    "absent_classes": "Some test folds lack a class",
    "undefined_scores": "Some fold scores are undefined, as when y is constant on a test fold",
}
NOT_POOLABLE = "This scorer needs a fitted model, so it cannot be pooled."
BIASED_RANKING = (
    "Pooling biases AUC and average precision when test folds are tiny or differ in their class "
    "shares: leaving a class's rows out lowers its scores."
)


class Page(NamedTuple):
    heading: str
    columns: dict[str, list[str]]
    remarks: list[str]


def build_page(analysis: Analysis) -> Page:
    p_values = analysis.compute_p_values_against_best()
    remarks = [
        *_describe_lead(analysis, p_values),
        *_describe_duplicates(analysis),
        *_describe_missing_intervals(analysis),
        *_describe_aggregations(analysis),
    ]
    return Page(_format_heading(analysis), _build_table(analysis, p_values), remarks)


def wrap_remark(remark: str) -> str:
    return textwrap.fill(printable(remark), 88, break_on_hyphens=False)


def format_metric_label(metric: str, sign: int) -> str:
    return f"{metric} ({'lower' if sign < 0 else 'higher'} is better)"


def _format_numbers(values: list[float], reference: list[float]) -> list[str]:
    """With the decimals that give the smallest of `reference` three digits, or the largest six."""
    exponents = [floor(log10(abs(value))) for value in reference if isfinite(value) and value]
    smallest, largest = min(exponents, default=-1), max(exponents, default=-1)
    decimals = max(min(2 - smallest, 5 - largest), 3 - largest - (largest < 0), 0)
    style = f",.{decimals}f" if decimals < 9 and largest < 12 else ".3e"
    return ["-" if isnan(value) else format(value, style) for value in values]


def _format_p_value(value: float) -> str:
    if isnan(value):
        return "-"
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _format_duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{1e3 * seconds:.0f} ms"


def _join_names(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _get_means(analysis: Analysis, metric: str) -> list[float]:
    return [analysis.estimates[model, metric].mean for model in analysis.ranking]


def _format_heading(analysis: Analysis) -> str:
    metric, splits = analysis.deciding_metric, analysis.splits
    label = format_metric_label(metric, analysis.metrics[metric].sign)
    noun = "split" if splits.split_count == 1 else "splits"
    return (
        f"{label} over {splits.split_count:,} {noun} of {splits.row_count:,} rows "
        f"by {splits.splitter_name}"
    )


def _build_table(analysis: Analysis, p_values: dict[str, float]) -> dict[str, list[str]]:
    models, metric = analysis.ranking, analysis.deciding_metric
    means = _get_means(analysis, metric)
    table = {"model": models, "mean": _format_numbers(means, means)}
    if not analysis.splits.limitation and analysis.aggregations[metric] is Aggregation.MEAN:
        estimates = [analysis.estimates[model, metric] for model in models]
        table["95% interval"] = [
            "-" if each.reason else " to ".join(_format_numbers([each.low, each.high], means))
            for each in estimates
        ]
        if p_values:
            table["p vs best"] = ["", *map(_format_p_value, p_values.values())]
    if not analysis.splits.tests_single_rows:
        train_means = [float(analysis.get_train_scores(model, metric).mean()) for model in models]
        table["train"] = _format_numbers(train_means, means)
    table["time"] = [_format_duration(analysis.results[model].total_seconds) for model in models]
    for other in analysis.metrics:
        if other != metric:
            other_means = _get_means(analysis, other)
            # A user's metric may have the name of a fixed column.
            header = f"{other} " if other in table else other
            table[header] = _format_numbers(other_means, other_means)
    return table


def _describe_lead(analysis: Analysis, p_values: dict[str, float]) -> Iterator[str]:
    if len(analysis.ranking) == 1:
        return
    best, runner_up, *others = analysis.ranking
    metric = analysis.deciding_metric
    lead = analysis.compare_models(best, runner_up, metric)
    if isnan(lead.mean):
        yield f"{best} is the only model with a score."
        return
    sign = analysis.metrics[metric].sign
    limits = sorted([sign * lead.low, sign * lead.high])
    gap, low, high = _format_numbers([abs(lead.mean), *limits], _get_means(analysis, metric))
    is_tie = lead.mean == 0
    opening = f"{best} ties with {runner_up}" if is_tie else f"{best} leads {runner_up} by {gap}"
    if isnan(lead.p_value):
        scope = " on every split" if lead.reason == "no_variance" else ""
        yield f"{opening}{scope}. These splits cannot tell whether that is noise."
        return
    if is_tie:
        yield f"{opening}."
        return
    opening += f" (95% interval {low} to {high}{' for this pair alone' if others else ''})."
    adjustment = ", allowing for all the pairs compared" if others else ""
    # A model without a p-value is not shown to be worse.
    rivals = [name for name, p_value in p_values.items() if not p_value < _SIGNIFICANCE_LEVEL]
    verdict = f"over {_join_names(rivals)} is not" if rivals else "is"
    yield f"{opening} Its lead {verdict} distinguishable from noise{adjustment}."


def _describe_duplicates(analysis: Analysis) -> Iterator[str]:
    splits = analysis.splits
    if not splits.duplicate_row_count:
        return
    tested_count = splits.get_tested_mask().sum()
    verb = "has" if splits.duplicate_row_count == 1 else "have"
    finding = (
        f"{splits.duplicate_row_count:,} of the {tested_count:,} test rows "
        f"{verb} a duplicate in training"
    )
    if splits.has_low_cardinality:
        yield f"{finding}, as is usual when every feature takes few values."
    elif splits.duplicate_row_count < _NEGLIGIBLE_DUPLICATE_FRACTION * tested_count:
        yield f"{finding}."
    else:
        yield (
            f"{finding}. If those are copies of one record, their scores are optimistic: "
            "drop the copies, or put them in one group."
        )


def _describe_missing_intervals(analysis: Analysis) -> Iterator[str]:
    if analysis.splits.limitation:
        yield f"There is no interval or p-value: {REASONS[analysis.splits.limitation]}."
        return
    if analysis.aggregations[analysis.deciding_metric] is not Aggregation.MEAN:
        return
    models_by_reason = defaultdict(list)
    for model in analysis.ranking:
        if reason := analysis.estimates[model, analysis.deciding_metric].reason:
            models_by_reason[reason].append(model)
    for reason, models in models_by_reason.items():
        yield f"There is no interval for {_join_names(models)}: {REASONS[reason]}."


def _describe_aggregations(analysis: Analysis) -> Iterator[str]:
    """Which values are not the mean of all the splits, and why."""
    if analysis.splits.tests_single_rows:
        yield "The figures are of the pooled predictions, and training is not scored."
    pooled_by_reason = defaultdict(list)
    has_ranking_bias = False
    for metric, aggregation in analysis.aggregations.items():
        if aggregation is Aggregation.MEAN:
            continue
        if analysis.metrics[metric].may_rank_rows and not analysis.splits.can_pool_rankings:
            has_ranking_bias = True
        if aggregation is Aggregation.MEAN_OF_DEFINED:
            yield _describe_defined_splits(analysis, metric)
        elif not analysis.splits.tests_single_rows:
            pooled_by_reason[analysis.get_pooling_reason(metric)].append(metric)
    for reason, metrics in pooled_by_reason.items():
        yield (
            f"{_POOLING_CAUSES[reason]}, so these are of the pooled predictions, and have no "
            f"interval: {_join_names(metrics)}."
        )
    if has_ranking_bias:
        yield BIASED_RANKING
    elif any(isnan(estimate.mean) for estimate in analysis.estimates.values()):
        yield "A dash in place of a mean shows that the metric is undefined."
    first_metric = next(iter(analysis.metrics))
    if analysis.deciding_metric != first_metric:
        yield f"{analysis.deciding_metric} decides, as {first_metric} is undefined."


def _describe_defined_splits(analysis: Analysis, metric: str) -> str:
    defined_count = analysis.find_defined_splits(metric).sum()
    if not defined_count:
        return f"{metric} is undefined on every test fold, and is not pooled."
    return (
        f"{metric} is the mean of the {defined_count:,} of {analysis.splits.split_count:,} splits "
        "where it is defined. It has no interval, and is not pooled."
    )
