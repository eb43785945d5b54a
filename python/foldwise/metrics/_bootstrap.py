"""How far a score on held-out rows could be from the score on all such rows."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from math import nan, sqrt
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import Partition
from .._errors import ArgumentError, warn
from .._inputs.containers import check_consistent_length, get_library
from .._inputs.labels import encode_classes, encode_groups
from .._inputs.numbers import as_numbers, ranked
from .._inputs.parameters import check_integer, check_real, make_random
from .._inputs.take import make_indexable, take_rows
from .._inputs.targets import Indicator, as_target
from .._types import Array, Seed
from . import _agreement, _precision_recall, _probability, _ranking, _regression
from ._intervals import (
    Limits,
    SampleSize,
    clip_limits,
    compute_binomial_limits,
    compute_sample_size,
    compute_skewed_limits,
    get_metric_range,
    is_constant,
    merge_limits,
)

_MAX_RESAMPLE_COUNT = 10**7
# With fewer rows or groups, 95% intervals of a skewed error cover under 90% of the time.
_MIN_UNIT_COUNT = 5
# The percentile interval alone is too narrow below either of these counts.
_JACKKNIFE_BLOCK_COUNT = 100
_RARE_CLASS_ROW_COUNT = 40
_PSEUDO_VALUE_RESAMPLE_COUNT = 2000
# Rows to resample between two chances for Ctrl-C.
_ROWS_PER_CALL = 1 << 25
_ROWS_PER_BATCH = 1 << 18
_AREAS = [_ranking.roc_auc_score, _ranking.average_precision_score]
_LABEL_ROW_MEANS = [_agreement.accuracy_score, _agreement.hamming_loss, _agreement.zero_one_loss]
# The score of a resample, from how often it holds each row.
_CountScorer = Callable[[Array], Any]


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class _NoIntervalError(Exception):
    """The data supports no interval. The message gives the reason."""


def bootstrap_interval(
    metric: Callable[[Any, Any], float],
    y_true: Any,
    y_pred: Any,
    *,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    groups: Any = None,
    random_state: Seed = None,
) -> Interval:
    """A score and its confidence interval, from resamples of the rows: `estimate`, `low`, `high`.

    This is the percentile interval, widened where that is known to be too narrow: for under 100
    rows or groups, for a rare class, and for a proportion such as accuracy. If the data supports
    no interval, as with under 5 rows or groups, `low` and `high` are NaN and a warning says why.

    Parameters
    ----------
    metric : callable
        Takes `y_true` and `y_pred`, and returns a number. Give it options, `sample_weight` too,
        through `functools.partial`.
    y_true, y_pred : array-like
        Of rows that the model was neither trained nor chosen on.
    n_resamples : int, default=1000
    confidence : float, default=0.95
    groups : array-like, optional
        Rows with equal labels are drawn together.
    random_state : int, RandomState or Generator, optional

    Examples
    --------
    >>> from foldwise.metrics import accuracy_score, bootstrap_interval
    >>> interval = bootstrap_interval(accuracy_score, [1] * 20, [1] * 20, random_state=0)
    >>> [round(value, 2) for value in interval]
    [1.0, 0.83, 1.0]
    """
    if not callable(metric) or hasattr(metric, "set_score_request"):
        raise ArgumentError(f"metric must be a function of y_true and y_pred, got {metric!r}.")
    resample_count = check_integer("n_resamples", n_resamples, 2, _MAX_RESAMPLE_COUNT)
    tail = _get_tail_probability(confidence)
    row_count = check_consistent_length({"y_true": y_true, "y_pred": y_pred, "groups": groups})
    partition = None if groups is None else encode_groups("groups", groups)
    if (row_count if partition is None else partition.n_parts) < 2:
        raise ValueError(f"An interval needs 2 {'rows' if groups is None else 'groups'} or more.")
    estimate = metric(y_true, y_pred)
    if not isinstance(estimate, Real) or np.isnan(float(estimate)):
        raise ValueError(f"metric must give one number for these rows, but gave {estimate!r}.")

    resampler = _Resampler(metric, y_true, y_pred, row_count, partition)
    seeds = _core.seeds(resample_count, make_random(random_state))
    try:
        limits = _compute_limits(resampler, float(estimate), seeds, tail)
    except _NoIntervalError as error:
        warn(f"There is no interval, so low and high are NaN: {error}.")
        limits = nan, nan
    return Interval(float(estimate), *limits)


def _get_tail_probability(confidence: Any) -> float:
    if check_real("confidence", confidence, 0, 1) in (0, 1):
        raise ArgumentError(f"confidence must lie strictly between 0 and 1, got {confidence!r}.")
    return (1 - float(confidence)) / 2


def _compute_limits(resampler: _Resampler, estimate: float, seeds: Array, tail: float) -> Limits:
    bounds, is_proportion = get_metric_range(resampler.function, resampler.options)
    is_binomial = is_proportion and resampler.groups is None
    if resampler.unit_count < _MIN_UNIT_COUNT and not is_binomial:
        unit = "rows" if resampler.groups is None else "groups"
        raise _NoIntervalError(
            f"the bootstrap needs at least {_MIN_UNIT_COUNT} {unit}, got {resampler.unit_count}"
        )
    scores = _drop_undefined_scores(resampler.score_resamples(seeds), tail)
    has_variance = not is_constant(scores)
    if not (has_variance or is_proportion):
        raise _NoIntervalError(
            f"metric is {estimate:g} on every resample, so its variance cannot be estimated"
        )
    low, high = np.quantile(scores, [tail, 1 - tail]).tolist()
    intervals: list[Limits] = [(low, high)]
    if is_proportion:
        size = resampler.compute_sample_size()
        intervals.append(compute_binomial_limits(estimate, size, tail, has_variance=has_variance))
    if has_variance and not is_binomial and resampler.is_small_sample():
        jackknife_scores = resampler.score_jackknife_samples()
        intervals += _compute_studentized_limits(estimate, jackknife_scores, bounds, seeds, tail)
    low, high = clip_limits(merge_limits(*intervals), bounds)
    if low == high:
        raise _NoIntervalError(f"metric is {low:g} on almost every resample")
    return low, high


def _drop_undefined_scores(scores: Array, tail: float) -> Array:
    is_undefined = np.isnan(scores)
    # More than a tail's worth of them could have moved a limit anywhere.
    if is_undefined.mean() > tail:
        raise _NoIntervalError(
            f"metric is undefined on {is_undefined.sum()} of {len(scores)} resamples, "
            "as when one lacks a class"
        )
    return scores[~is_undefined]


def _compute_studentized_limits(
    estimate: float, jackknife_scores: Array, bounds: Limits, seeds: Array, tail: float
) -> list[Limits]:
    """The t interval and the bootstrap-t interval of the jackknife's pseudo-values.

    Resampling pseudo-values gives each resample a standard error without calling the metric.
    """
    from scipy.special import stdtrit

    if not np.isfinite(jackknife_scores).all():
        raise _NoIntervalError("metric is undefined without one of the rows or groups")
    if is_constant(jackknife_scores):
        return []
    count = len(jackknife_scores)
    pseudo_values = (count - 1) * (jackknife_scores.mean() - jackknife_scores)
    standard_error = pseudo_values.std() / sqrt(count - 1)
    margin = float(stdtrit(count - 1, 1 - tail) * standard_error)

    generator = np.random.default_rng(int(seeds[0]))
    resamples = generator.choice(pseudo_values, (_PSEUDO_VALUE_RESAMPLE_COUNT, count))
    deviations = resamples.std(axis=1)
    # A resample of equal values has no t statistic.
    has_variance = deviations > 1e-9 * pseudo_values.std()
    t_values = sqrt(count - 1) * resamples.mean(axis=1)[has_variance] / deviations[has_variance]
    low, high = estimate - standard_error * np.quantile(t_values, [1 - tail, tail])
    return [compute_skewed_limits(estimate, margin, bounds), (low, high)]


class _Resampler:
    """Scores resamples of one test set. A score is NaN where the metric is undefined."""

    def __init__(
        self,
        metric: Callable[..., float],
        y_true: Any,
        y_pred: Any,
        row_count: int,
        groups: Partition | None,
    ) -> None:
        self.function = metric
        self.options: dict[str, Any] = {}
        if isinstance(metric, partial) and not metric.args:
            self.function, self.options = metric.func, dict(metric.keywords)
        weights = self.options.pop("sample_weight", None)
        self.weights = None if weights is None else as_numbers("sample_weight", weights).ravel()
        self.y_true, self.y_pred = make_indexable(y_true), make_indexable(y_pred)
        self.row_count, self.groups = row_count, groups
        self.unit_count = row_count if groups is None else groups.n_parts
        is_row_mean = self.function in _LABEL_ROW_MEANS or _is_defined_in(
            self.function, _regression
        )
        self.minority_indices = None if is_row_mean else _find_minority_indices(self.y_true)

    def compute_sample_size(self) -> SampleSize:
        weights = np.ones(self.row_count) if self.weights is None else self.weights
        return compute_sample_size(weights, None if self.groups is None else self.groups.ids())

    def is_small_sample(self) -> bool:
        minority = self.minority_indices
        has_rare_class = minority is not None and len(minority) < _RARE_CLASS_ROW_COUNT
        return has_rare_class or self.unit_count < _JACKKNIFE_BLOCK_COUNT

    def score_resamples(self, seeds: Array) -> Array:
        is_plain_area = self.function in _AREAS and not self.options and self.weights is None
        if is_plain_area and as_numbers("y_pred", self.y_pred).size == self.row_count:
            return _score_areas(self.function, self.y_true, self.y_pred, self.groups, seeds)
        return self._score_samples(
            counts
            for batch in _batch_seeds(seeds, self.row_count, _ROWS_PER_BATCH)
            for counts in _core.resample_counts(self.row_count, self.groups, batch)
        )

    def score_jackknife_samples(self) -> Array:
        """The score without each unit, or without each block of units if there are many."""
        unit_ids = np.arange(self.row_count) if self.groups is None else self.groups.ids()
        is_majority = np.ones(self.unit_count, bool)
        if self.minority_indices is not None:
            is_majority[unit_ids[self.minority_indices]] = False
        # Consecutive ranks put the units of a rare class into different blocks.
        ranks = np.argsort(np.argsort(is_majority, kind="stable"))
        block_count = min(self.unit_count, _JACKKNIFE_BLOCK_COUNT)
        block_ids = ranks[unit_ids] % block_count
        return self._score_samples(
            (block_ids != block).astype(float) for block in range(block_count)
        )

    def _score_samples(self, samples: Iterable[Array]) -> Array:
        """Each sample gives the number of times that it holds each row."""
        make_scorer = _select_route(self.function, self.options, self.y_true)
        metric = partial(self.function, **self.options)
        scores = []
        with warnings.catch_warnings(action="ignore"):
            score = make_scorer(metric, self.y_true, self.y_pred, self.weights)
            try:
                for counts in samples:
                    scores.append(nan if self._lacks_class(counts) else score(counts))
            except Exception as error:
                error.add_note("The metric worked on all the rows, but not on a resample of them.")
                raise
        return np.array(scores, float)

    def _lacks_class(self, counts: Array) -> bool:
        minority = self.minority_indices
        return minority is not None and not 0 < counts[minority].sum() < counts.sum()


def _score_areas(
    function: Any, y_true: Any, y_pred: Any, units: Partition | None, seeds: Array
) -> Array:
    labels = encode_classes("y_true", y_true)
    positive = labels.classes()[-1] if function is _AREAS[0] else 1
    is_positive = np.array([each == positive for each in labels.classes()])[labels.partition.ids()]
    problem = _core.Ranked(ranked("y_pred", y_pred)[1], is_positive, units)
    found = np.concatenate(
        [problem.areas(each) for each in _batch_seeds(seeds, len(is_positive), _ROWS_PER_CALL)]
    )
    return np.where(np.isnan(found[:, 0]), nan, found[:, _AREAS.index(function)])


def _find_minority_indices(y_true: Any) -> Array | None:
    """The rows of the smaller of two classes, if a resample could plausibly miss them all."""
    try:
        classes = encode_classes("y_true", y_true).partition
    except ValueError, TypeError:
        return None
    is_at_risk = classes.n_parts == 2 and classes.size_range()[0] < 5000
    return np.flatnonzero(classes.ids() == classes.sizes().argmin()) if is_at_risk else None


def _batch_seeds(seeds: Array, row_count: int, max_row_count: int) -> list[Array]:
    # Seeding a generator costs as much as drawing a thousand rows.
    size = max(2, max_row_count // (row_count + 1000))
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]


def _is_defined_in(function: Any, *modules: Any) -> bool:
    return any(
        getattr(module, getattr(function, "__name__", ""), None) is function for module in modules
    )


def _select_route(
    function: Any, options: dict[str, Any], y_true: Any
) -> Callable[..., _CountScorer]:
    if _is_defined_in(function, _agreement, _precision_recall):
        return (
            _make_row_scorer
            if type(as_target("y_true", y_true)) is Indicator
            else _make_label_pair_scorer
        )
    takes_weights = function is not _regression.max_error and options.get("multi_class") != "ovo"
    is_ours = _is_defined_in(function, _probability, _ranking, _regression)
    return _make_weighted_scorer if is_ours and takes_weights else _make_row_scorer


def _make_label_pair_scorer(
    metric: Any, y_true: Any, y_pred: Any, weights: Array | None
) -> _CountScorer:
    """Rows with the same two labels are one row with a weight."""
    cells = _core.encode_pairs(encode_groups("y_true", y_true), encode_groups("y_pred", y_pred))
    ids = cells.ids().astype(np.intp)
    pair = [np.asarray(take_rows(each, cells.first_rows())) for each in (y_true, y_pred)]

    def score(counts: Array) -> Any:
        drawn = np.bincount(ids, counts)
        totals = drawn if weights is None else np.bincount(ids, counts * weights)
        return metric(pair[0][drawn > 0], pair[1][drawn > 0], sample_weight=totals[drawn > 0])

    return score


def _make_weighted_scorer(
    metric: Any, y_true: Any, y_pred: Any, weights: Array | None
) -> _CountScorer:
    y_pred, names_classes = (
        as_numbers("y_pred", y_pred),
        {"labels", "pos_label"} & metric.keywords.keys(),
    )
    if _is_defined_in(metric.func, _regression):
        y_true = as_numbers("y_true", y_true)
    elif get_library(y_true) != "scipy" and np.ndim(y_true) == 1 and not names_classes:
        labels = encode_classes("y_true", y_true)
        y_true = (
            labels.partition.ids() if isinstance(labels.classes()[0], str) else np.asarray(y_true)
        )
    return lambda counts: metric(
        y_true, y_pred, sample_weight=counts if weights is None else counts * weights
    )


def _make_row_scorer(metric: Any, y_true: Any, y_pred: Any, weights: Array | None) -> _CountScorer:
    def score(counts: Array) -> Any:
        rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
        weighted = {} if weights is None else {"sample_weight": weights[rows]}
        return metric(take_rows(y_true, rows), take_rows(y_pred, rows), **weighted)

    return score
