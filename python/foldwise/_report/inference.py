"""Inference from the scores of overlapping splits. docs/comparing.md has the method."""

from collections.abc import Callable
from math import isfinite, nan, sqrt
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from .._types import Array
from ..metrics._intervals import (
    ROUNDING_TOLERANCE,
    MetricRange,
    SampleSize,
    clip_limits,
    compute_binomial_limits,
    compute_skewed_limits,
    is_constant,
    merge_limits,
)
from .split_summary import Limitation, SplitSummary

# Why an estimate has no interval.
type Reason = (
    Limitation | Literal["absent_classes", "undefined_scores", "no_variance", "infinite_scores"]
)

_TAIL = 0.025
# With fewer groups or rows, the plain corrected interval covers under 90% of the time.
_SMALL_SAMPLE_UNIT_COUNT = 30


class Estimate(NamedTuple):
    mean: float
    low: float = nan
    high: float = nan
    # Two-sided, for a true mean of zero. Only a difference has one.
    p_value: float = nan
    reason: Reason | None = None


def estimate_mean(
    scores: Array,
    splits: SplitSummary,
    metric_range: MetricRange,
    get_sample_size: Callable[[], SampleSize],
) -> Estimate:
    """The mean of one model's scores, with a 95% interval."""
    mean = float(scores.mean())
    if not isfinite(mean):
        return Estimate(mean, reason="infinite_scores")
    has_variance = not is_constant(scores)
    if not (has_variance or metric_range.is_proportion):
        return Estimate(mean, reason="no_variance")
    standard_error = _compute_corrected_standard_error(scores, splits)
    degrees_of_freedom: float = _count_degrees_of_freedom(splits)
    if _is_small_sample(splits):
        # Each unit enters the scores through training as well as testing, so their variance is
        # less certain than that of independent values. The halving is calibrated by simulation.
        degrees_of_freedom = min(degrees_of_freedom, (splits.unit_count - 1) / 2)
        margin = _compute_margin(standard_error, degrees_of_freedom)
        limits = compute_skewed_limits(mean, margin, metric_range.bounds)
    else:
        margin = _compute_margin(standard_error, degrees_of_freedom)
        limits = (mean - margin, mean + margin)
    if metric_range.is_proportion:
        size = get_sample_size()
        binomial_limits = compute_binomial_limits(mean, size, _TAIL, has_variance=has_variance)
        limits = merge_limits(limits, binomial_limits)
    return Estimate(mean, *clip_limits(limits, metric_range.bounds))


def estimate_difference(first: Array, second: Array, splits: SplitSummary) -> Estimate:
    """The mean of `first` - `second`, with a 95% interval and a p-value."""
    magnitude = max(np.abs(first).max(), np.abs(second).max())
    if not isfinite(magnitude):
        return Estimate(float(first.mean()) - float(second.mean()), reason="infinite_scores")
    differences = first - second
    # Two routes to one model differ by rounding, which can be steady enough to look real.
    tolerance = ROUNDING_TOLERANCE * magnitude
    if np.abs(differences).max() <= tolerance:
        return Estimate(0.0, p_value=1.0, reason="no_variance")
    mean = float(differences.mean())
    if np.ptp(differences) <= tolerance:
        return Estimate(mean, reason="no_variance")
    standard_error = _compute_corrected_standard_error(differences, splits)
    degrees_of_freedom = _count_degrees_of_freedom(splits)
    margin = _compute_margin(standard_error, degrees_of_freedom)
    p_value = 2 * special.stdtr(degrees_of_freedom, -abs(mean) / standard_error)
    return Estimate(mean, mean - margin, mean + margin, float(p_value))


def _is_small_sample(splits: SplitSummary) -> bool:
    return splits.unit_count < _SMALL_SAMPLE_UNIT_COUNT


def _count_degrees_of_freedom(splits: SplitSummary) -> int:
    return min(splits.distinct_split_count, splits.unit_count) - 1


def _compute_margin(standard_error: float, degrees_of_freedom: float) -> float:
    return standard_error * float(special.stdtrit(degrees_of_freedom, 1 - _TAIL))


def _compute_corrected_standard_error(scores: Array, splits: SplitSummary) -> float:
    """Of the mean, allowing for training sets that overlap (Nadeau and Bengio, 2003)."""
    split_count, ratio = splits.distinct_split_count, splits.test_to_train_ratio
    variance = scores.var() * split_count / (split_count - 1)
    # Repeats only reshuffle the same few units, so a small sample gets credit for one pass.
    credited_count = min(split_count, 1 + 1 / ratio) if _is_small_sample(splits) else split_count
    return sqrt((1 / credited_count + ratio) * variance)


def adjust_p_values_holm(p_values: Array) -> Array:
    """Control the family-wise error rate. A NaN counts as a test, and stays NaN."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
