"""Shortcuts that serve every split of leave-one-out, or many targets, in one step."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from time import perf_counter

import numpy as np

from .._data.cache import FullInput
from .._data.split_data import RowData, Subset
from .._scoring.predictor import Predictor
from .._scoring.scoring import Scores
from .._shortcuts.arrays import as_exact_array
from .._shortcuts.base import Group, LeaveOneOutResult, require
from .._shortcuts.least_squares import StackedTargets
from .._splitters.validation import IndexSplit
from .._types import Array
from .executor import predict_and_score
from .fallback import fall_back_on_error
from .plan import CandidatePlan
from .results import FitResult, FitTrace, warn_about_shortcut_errors
from .tasks import Job


def _get_direct_group(plan: CandidatePlan) -> Group | None:
    """The group of a candidate that has no steps before its predictor."""
    return plan.predictor.group if plan.predictor.parent is None else None


def _get_methods(job: Job, plan: CandidatePlan) -> set[str]:
    estimator, scoring = plan.predictor.estimator, job.options.scoring
    metrics = {} if scoring is None else scoring.get_metrics(estimator) or {}
    methods = set(plan.candidate.response_methods)
    for metric in metrics.values():
        available = [method for method in metric.methods if hasattr(estimator, method)]
        methods.add((available or metric.methods)[0])
    return methods


def iter_leave_one_out(job: Job) -> Iterator[FitResult]:
    """The results that need no fit of their own. The scheduler runs the rest."""
    if job.options.return_train_score:
        return
    members: dict[Group, list[int]] = {}
    for index, plan in enumerate(job.plans):
        if group := _get_direct_group(plan):
            members.setdefault(group, []).append(index)
    for group, indices in members.items():
        start, name = perf_counter(), group.shortcut.name
        group_trace = FitTrace()
        methods = set().union(*(_get_methods(job, job.plans[index]) for index in indices))
        if not all(hasattr(group.estimators[0], method) for method in methods):
            continue
        fit_group = partial(
            group.shortcut.fit_leave_one_out, group, job.dataset.X, job.dataset.y, methods
        )
        fit = fall_back_on_error(name, group_trace, fit_group)
        shared_seconds = (perf_counter() - start) / len(indices)
        for index in indices if fit else ():
            start, estimator = perf_counter(), job.plans[index].predictor.estimator
            assert fit is not None
            if output := fall_back_on_error(name, group_trace, partial(fit, estimator)):
                seconds = shared_seconds + perf_counter() - start
                yield from _iter_sample_results(job, index, output, seconds)
        job.plans[indices[0]].declines.extend(group_trace.declines)
        warn_about_shortcut_errors(group_trace)


def _iter_sample_results(
    job: Job, candidate: int, output: LeaveOneOutResult, seconds: float
) -> Iterator[FitResult]:
    plan, dataset, scoring = job.plans[candidate], job.dataset, job.options.scoring
    group, estimator = plan.predictor.group, plan.predictor.estimator
    assert group is not None
    samples = np.flatnonzero(~output.needs_refit)
    if not len(samples):
        return
    rounding_source = group.index if group.shortcut.is_approximate(estimator) else None
    trace = FitTrace(shortcuts=(group.shortcut.name,), rounding_source=rounding_source)
    fit_time, start, columns = seconds / len(samples), perf_counter(), None
    is_single_output = output.classes is None and np.ndim(dataset.plain_y) == 1
    if scoring and is_single_output and not dataset.score_params:
        # Each sample is scored as an output of its own.
        y, predicted = np.asarray(dataset.plain_y), output.responses["predict"]
        columns = scoring.score_outputs(estimator, y[None, samples], predicted[None, samples])
    if columns is not None:
        score_time = (perf_counter() - start) / len(samples)
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        for sample, row in zip(samples.tolist(), rows, strict=True):
            scores = Scores(dict(zip(columns, row, strict=False)))
            result = FitResult(candidate, sample, trace, fit_time, score_time, scores)
            if plan.candidate.response_methods:
                result.responses = {"predict": _get_response(output, sample, "predict")}
            yield result
        return
    for sample in samples.tolist():
        result, test = FitResult(candidate, sample, trace, fit_time), np.array([sample])
        predictor = Predictor(estimator, output.classes, partial(_get_response, output, sample))
        data = RowData(job.full_input, dataset.y, (test[:0], test))
        predict_and_score(job, plan, data, predictor, predictor, result)
        yield result


def _get_response(output: LeaveOneOutResult, sample: int, method: str, *_: Subset) -> Array:
    return output.responses[method][sample : sample + 1]


def score_targets(
    job: Job, splits: Iterable[IndexSplit], orders: Sequence[Array], trace: FitTrace
) -> Array | None:
    """The scores by permutation of y and by split, if the model can take each as an output."""
    (plan,), dataset, scoring = job.plans, job.dataset, job.options.scoring
    group, estimator = plan.predictor.group, plan.predictor.estimator
    if group is None or scoring is None or not group.shortcut.takes_many_targets:
        return None
    has_earlier_steps = len(plan.nodes) > (1 if group.absorbed_step is None else 2)
    if has_earlier_steps or dataset.score_params or np.ndim(dataset.y) != 1 or len(orders) < 2:
        return None

    def compute_scores() -> Array:
        y = as_exact_array(dataset.y, widens_float32=True)
        targets = np.column_stack([y[order] for order in orders])
        full_input, by_split = FullInput(dataset.X), []
        for split in splits:
            data = StackedTargets(full_input, targets, split.get_indices())
            predictor = group.shortcut(group, data).fit(estimator)
            assert isinstance(predictor, Predictor)
            predicted = predictor.respond("predict", Subset.TEST)
            scores = scoring.score_outputs(estimator, data.get_target(Subset.TEST), predicted)
            require(scores is not None, "the metric does not score outputs one by one")
            by_split.append((scores or {})["score"])
        trace.shortcuts += (group.shortcut.name,) * (len(orders) * len(by_split))
        return np.array(by_split).T.copy()

    return fall_back_on_error(group.shortcut.name, trace, compute_scores)
