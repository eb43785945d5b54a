"""Metrics of the differences between true and predicted numbers."""

from math import inf, isfinite, isnan, sqrt
from typing import Any

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._inputs.numbers import (
    as_number_column,
    as_numbers,
    as_weights,
    reject_cells,
    require_finite,
    require_rows,
)
from .._inputs.parameters import check_bool, check_option, check_real
from .._types import Array
from ._common import check_metric_alignment, warn_too_few_rows

UNIFORM = "uniform_average"


class _Residuals:
    __slots__ = ("arrays", "weights")

    def __init__(self, y_true: Any, y_pred: Any, sample_weight: Any) -> None:
        truth, predicted = as_numbers("y_true", y_true), as_numbers("y_pred", y_pred)
        if truth.shape != predicted.shape:
            require_rows("y_pred", len(predicted), len(truth))
            if truth.size != predicted.size:
                raise ValueError(
                    f"y_true has shape {truth.shape} but y_pred has {predicted.shape}."
                )
        self.weights = as_weights(sample_weight, len(truth))
        check_metric_alignment(y_true, y_pred, sample_weight)
        self.arrays = truth, predicted, self.weights.values

    def summarize_outputs(self, summary: str, parameter: float = 0.0) -> list[float]:
        """One for each output."""
        found = _core.summarize_residuals(self.arrays, summary, parameter)
        if not isfinite(sum(found)):
            self._raise_for_invalid_input(summary, parameter)
            if any(map(isnan, found)):
                raise ValueError("y_true and y_pred are too far apart: the loss overflows float64.")
        return found

    def means(self, loss: str, parameter: float = 0.0) -> list[float]:
        return list(map(self.weights.mean, self.summarize_outputs(loss, parameter)))

    def variation(self, centered: bool) -> tuple[list[float], list[float]]:
        unexplained, total = _core.variation(self.arrays, centered)
        if not isfinite(sum(unexplained) + sum(total)):
            self._raise_for_invalid_input("squared", 0.0)
        self.weights.mean(0.0)  # Rejects weights that sum to zero.
        return unexplained, total

    def single(self) -> _Residuals:
        if self.arrays[0].size != len(self.arrays[0]):
            raise ValueError("y_true must be one column: this metric has no multi-output form.")
        return self

    def _raise_for_invalid_input(self, summary: str, power: float) -> None:
        """Raises for input that made a figure NaN or infinite. An overflow is left to stand."""
        truth, predicted, _ = self.arrays
        for name, values in (("y_true", truth), ("y_pred", predicted)):
            require_finite(name, values)
            if summary == "squared_log":
                reject_cells(name, "values of -1 or less, outside the logarithm", values <= -1)
        if summary == "tweedie" and power != 0:
            reason = f"which a deviance of power {power:g} does not allow"
            reject_cells("y_pred", f"values of 0 or less, {reason}", predicted <= 0)
            if power >= 1:
                reject_cells("y_true", f"negative values, {reason}", truth < 0)
            if power >= 2:
                reject_cells("y_true", f"zeros, {reason}", truth == 0)


def _combine_outputs(
    scores: list[float], multioutput: Any, variances: list[float] | None = None
) -> Any:
    weights: Array | list[float]
    if isinstance(multioutput, str):
        if multioutput == UNIFORM:
            return sum(scores) / len(scores)
        if multioutput == "raw_values":
            return np.array(scores)
        by_variance = () if variances is None else ("variance_weighted",)
        check_option("multioutput", multioutput, (UNIFORM, "raw_values", *by_variance))
        weights = variances if variances and any(variances) else [1.0] * len(scores)
    else:
        weights = as_number_column("multioutput", multioutput)
        require_finite("multioutput", weights)
        if len(weights) != len(scores) or len(scores) == 1:
            raise ArgumentError(
                f"multioutput has {len(weights)} weights for {len(scores)} outputs; "
                "it takes one weight each for two or more."
            )
    return float(np.average(scores, weights=weights))


def _compute_root(mean: float) -> float:
    if mean < 0:
        raise ValueError(
            "Negative sample_weight makes the mean square negative, so it has no root."
        )
    return sqrt(mean)


def _compute_explained_shares(
    unexplained: list[float], total: list[float], force_finite: bool
) -> list[float]:
    def share(left: float, whole: float) -> float:
        if whole != 0:
            return 1 - left / whole
        return float(left == 0) if force_finite else left * -inf

    return list(map(share, unexplained, total, strict=True))


def mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = UNIFORM
) -> Any:
    """The mean of the squared errors.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Finite numbers.
    sample_weight : array-like of shape (n_samples,), optional
        A weight for each row.
    multioutput : "uniform_average", "raw_values" or array-like of shape (n_outputs,)
        Average the outputs equally, return an array of them, or average with these weights.

    Examples
    --------
    >>> foldwise.metrics.mean_squared_error([1, 2], [1, 5])
    4.5
    """
    return _combine_outputs(_Residuals(y_true, y_pred, sample_weight).means("squared"), multioutput)


def root_mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = UNIFORM
) -> Any:
    """The root of each output's `mean_squared_error`, whose options it takes."""
    means = _Residuals(y_true, y_pred, sample_weight).means("squared")
    return _combine_outputs(list(map(_compute_root, means)), multioutput)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = UNIFORM
) -> Any:
    """The mean size of the errors. The options are those of `mean_squared_error`."""
    return _combine_outputs(
        _Residuals(y_true, y_pred, sample_weight).means("absolute"), multioutput
    )


def mean_absolute_percentage_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = UNIFORM
) -> Any:
    """The mean of |error| / |truth|, as a fraction. A truth of 0 counts as 2.2e-16."""
    return _combine_outputs(
        _Residuals(y_true, y_pred, sample_weight).means("relative"), multioutput
    )


def mean_squared_log_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = UNIFORM
) -> Any:
    """`mean_squared_error` of log(1 + y), for values above -1."""
    return _combine_outputs(
        _Residuals(y_true, y_pred, sample_weight).means("squared_log"), multioutput
    )


def root_mean_squared_log_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = UNIFORM
) -> Any:
    """`root_mean_squared_error` of log(1 + y), for values above -1."""
    means = _Residuals(y_true, y_pred, sample_weight).means("squared_log")
    return _combine_outputs(list(map(_compute_root, means)), multioutput)


def mean_pinball_loss(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    alpha: float = 0.5,
    multioutput: Any = UNIFORM,
) -> Any:
    """The loss of predicting quantile `alpha`: alpha per unit too low, 1 - alpha per unit high."""
    alpha = check_real("alpha", alpha, 0, 1)
    return _combine_outputs(
        _Residuals(y_true, y_pred, sample_weight).means("pinball", alpha), multioutput
    )


def median_absolute_error(
    y_true: Any, y_pred: Any, *, multioutput: Any = UNIFORM, sample_weight: Any = None
) -> Any:
    """The median size of the errors. Weights act as repeats of the rows."""
    residuals = _Residuals(y_true, y_pred, sample_weight)
    residuals.weights.check_non_negative()
    return _combine_outputs(residuals.summarize_outputs("median"), multioutput)


def max_error(y_true: Any, y_pred: Any) -> float:
    """The size of the largest error."""
    return _Residuals(y_true, y_pred, None).single().summarize_outputs("largest")[0]


def r2_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = UNIFORM,
    force_finite: bool = True,
) -> Any:
    """The share of the truth's variance that the predictions remove: 1 at best, 0 for the mean.

    A constant truth scores 1 if predicted exactly and otherwise 0; without `force_finite`, NaN and
    minus infinity. `multioutput` may also be "variance_weighted".

    Examples
    --------
    >>> foldwise.metrics.r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    residuals = _Residuals(y_true, y_pred, sample_weight)
    unexplained, total = residuals.variation(centered=False)
    scores = _compute_explained_shares(unexplained, total, check_bool("force_finite", force_finite))
    score = _combine_outputs(scores, UNIFORM if multioutput is None else multioutput, total)
    return score if len(residuals.arrays[0]) > 1 else warn_too_few_rows("R^2 score")


def explained_variance_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = UNIFORM,
    force_finite: bool = True,
) -> Any:
    """As `r2_score`, but a constant offset of the predictions costs nothing."""
    unexplained, total = _Residuals(y_true, y_pred, sample_weight).variation(centered=True)
    scores = _compute_explained_shares(unexplained, total, check_bool("force_finite", force_finite))
    return _combine_outputs(scores, multioutput, total)


def d2_absolute_error_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = UNIFORM
) -> Any:
    """The share of absolute error that the predictions remove, against predicting the median."""
    residuals = _Residuals(y_true, y_pred, sample_weight)
    residuals.weights.check_non_negative()
    unexplained = residuals.summarize_outputs("absolute")
    total = residuals.summarize_outputs("distance_from_median")
    score = _combine_outputs(
        _compute_explained_shares(unexplained, total, force_finite=True), multioutput
    )
    return score if len(residuals.arrays[0]) > 1 else warn_too_few_rows("D^2 score")


def mean_tweedie_deviance(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, power: float = 0
) -> float:
    """The mean deviance of a Tweedie model: `power` 0 is normal, 1 Poisson and 2 gamma.

    `power` cannot lie between 0 and 1. Unless it is 0, predictions must be positive. From 1 the
    truth cannot be negative, and from 2 it must be positive.
    """
    power = check_real("power", power, -inf, inf)
    if 0 < power < 1 or not isfinite(power):
        raise ArgumentError(f"power must be finite, and at most 0 or at least 1, got {power}.")
    return _Residuals(y_true, y_pred, sample_weight).single().means("tweedie", power)[0]


def mean_poisson_deviance(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """`mean_tweedie_deviance` with power 1, for counts."""
    return _Residuals(y_true, y_pred, sample_weight).single().means("tweedie", 1.0)[0]


def mean_gamma_deviance(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """`mean_tweedie_deviance` with power 2, which measures relative errors."""
    return _Residuals(y_true, y_pred, sample_weight).single().means("tweedie", 2.0)[0]
