"""Confidence limits that `bootstrap_interval` and `evaluate` share."""

from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from .._types import Array, Metric
from ._registry import get_metric_spec

type Limits = tuple[float, float]

UNBOUNDED: Limits = (-inf, inf)
ROUNDING_TOLERANCE = 1e-12


class MetricRange(NamedTuple):
    bounds: Limits = UNBOUNDED
    # Whether the metric is a fraction of the rows, as accuracy is.
    is_proportion: bool = False


class SampleSize(NamedTuple):
    """Effective counts. A unit is a group if there are groups, and otherwise a row."""

    row_count: float
    unit_count: float


def get_metric_range(metric: Metric, options: dict[str, object]) -> MetricRange:
    """Unbounded, unless `metric` is one of foldwise's or scikit-learn's."""
    spec = get_metric_spec(metric)
    if spec is None:
        return MetricRange()
    if not options.get("normalize", True):
        return MetricRange((0, inf))
    return MetricRange(spec.bounds, spec.is_proportion)


def compute_sample_size(weights: Array, group_ids: Array | None) -> SampleSize:
    """Kish's effective sample size, of the rows and of the units."""
    row_count = _compute_kish_count(weights)
    if group_ids is None:
        return SampleSize(row_count, row_count)
    return SampleSize(row_count, _compute_kish_count(np.bincount(group_ids, weights)))


def _compute_kish_count(weights: Array) -> float:
    scaled = weights / weights.max()
    return float(scaled.sum() ** 2 / np.square(scaled).sum())


def is_constant(values: Array) -> bool:
    """Whether `values` differ by rounding error at most."""
    return np.allclose(values, values[0], rtol=ROUNDING_TOLERANCE, atol=0)


def merge_limits(*intervals: Limits) -> Limits:
    """The smallest interval that contains all of `intervals`."""
    lows, highs = zip(*intervals, strict=True)
    return float(min(lows)), float(max(highs))


def clip_limits(limits: Limits, bounds: Limits) -> Limits:
    return float(max(limits[0], bounds[0])), float(min(limits[1], bounds[1]))


def compute_skewed_limits(estimate: float, margin: float, bounds: Limits) -> Limits:
    """`estimate` ± `margin`, merged with the delta-method interval on a log or logit scale.

    Near a bound, the variance of a metric shrinks with the distance to it. A small sample that
    lacks the hard cases therefore understates both the error and its variance.
    """
    lower, upper = bounds
    symmetric = (estimate - margin, estimate + margin)
    if not lower < estimate < upper or bounds == UNBOUNDED:
        return symmetric
    below, above = estimate - lower, upper - estimate
    with np.errstate(over="ignore"):
        factor = float(np.exp(margin / below + margin / above))
    if not isfinite(upper):
        return symmetric[0], lower + below * factor
    if not isfinite(lower):
        return upper - above * factor, symmetric[1]
    low = lower + (upper - lower) / (1 + above / below * factor)
    high = upper - (upper - lower) / (1 + below / above * factor)
    return merge_limits(symmetric, (low, high))


def compute_binomial_limits(
    proportion: float, size: SampleSize, tail: float, *, has_variance: bool
) -> Limits:
    """The narrowest interval that a sample of this `size` supports for a proportion.

    It is the Clopper-Pearson interval of the rows. If the scores show no variance, nothing measures
    how alike the rows of a group are, so it is that of the units.
    """
    from scipy.special import betaincinv

    count = size.row_count if has_variance else size.unit_count
    successes, failures = count * proportion, count * (1 - proportion)
    low = betaincinv(successes, failures + 1, tail) if successes > 0 else 0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures > 0 else 1
    # An imperfect score must not get a higher lower limit than a perfect one.
    perfect_low = tail ** (1 / size.unit_count)
    return float(min(low, perfect_low)), float(max(high, 1 - perfect_low))
