"""Lasso and ElasticNet: scikit-learn's solver on one Gram matrix per split."""

import warnings
from math import sqrt
from typing import ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import ElasticNet

from .._data.split_data import SplitData, Subset
from .._scoring.predictor import Predictor
from .._sklearn_compat import descend_on_gram
from .._types import Array, Data
from .base import Group, Shortcut, require
from .centering import LinearInput, center_data, decline_raised_warnings

_LASSO_PARAMS = {
    "alpha", "copy_X", "fit_intercept", "max_iter", "positive", "precompute", "random_state",
    "selection", "tol", "warm_start",
}  # fmt: skip
_EPSILON = np.finfo(np.float64).eps
# The rounding allowed in a prediction, as a share of the residuals' spread.
_TOLERANCE = 1e-10
# Each fit must give one result for every `tol` within this margin, relative and absolute.
_RELATIVE_MARGIN, _MIN_MARGIN = 1e-5, 1e-12
_MIN_TOL = 1e-9
# The Gram matrix of this many columns costs about as much as one quickly converging fit.
_COLUMNS_PER_CANDIDATE = 200
# Fitting draws one seed below this bound, even where it does not use it.
_SEED_BOUND = 2**31 - 1


class _Descent(NamedTuple):
    coef: Array
    iteration_count: int
    caught_warnings: list[warnings.WarningMessage]


class CoordinateDescent(Shortcut):
    name = "coordinate descent"
    estimator_types: ClassVar = {
        "sklearn.linear_model.ElasticNet": {*_LASSO_PARAMS, "l1_ratio"},
        "sklearn.linear_model.Lasso": _LASSO_PARAMS,
    }
    varying_params: ClassVar = {*_LASSO_PARAMS, "l1_ratio"} - {"fit_intercept"}
    fit_params: ClassVar = {"sample_weight"}
    min_group_size = 1

    @classmethod
    def is_approximate(cls, estimator: BaseEstimator) -> bool:
        return True

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        require(estimator.selection == "cyclic", f"selection={estimator.selection!r}")
        require(isinstance(estimator.precompute, bool), "precompute is an array")
        require(estimator.max_iter is not None, "max_iter=None")
        require(estimator.alpha * estimator.l1_ratio > 0, "alpha or l1_ratio is 0")
        require(estimator.tol >= _MIN_TOL, f"tol is below {_MIN_TOL}")

    @np.errstate(all="ignore")
    def __init__(self, group: Group, data: SplitData) -> None:
        row_count = len(data.get_indices(Subset.TRAIN))
        max_column_count = min(row_count, _COLUMNS_PER_CANDIDATE * len(group.estimators))

        def check_input(X: Data) -> None:
            shape: tuple[int, ...] = getattr(X, "shape", ())
            is_narrow = len(shape) < 2 or shape[1] <= max_column_count
            require(is_narrow, "there are too many columns for the Gram matrix to save time")
            require(getattr(X, "dtype", None) != np.float32, "the input has dtype float32")

        # The first check costs nothing, but only the second sees every kind of input.
        if data.full_input is not None:
            check_input(data.full_input.X)
        require(np.ndim(data.get_fit_target()) == 1, "y has more than one dimension")
        self._input = LinearInput(group, data)
        X, y, weights = self._input.read_training_data()
        check_input(X)
        require(y.dtype.kind in "biuf", f"y has dtype {y.dtype}")
        if weights is not None:
            weights *= row_count / weights.sum()
        X, self._y, self._x_mean, self._y_mean = center_data(
            X, y, weights, group.estimators[0].fit_intercept
        )
        self._gram, self._cross = X.T @ X, X.T @ self._y
        self._column_norms = np.sqrt(self._gram.diagonal())
        self._y_squares = float(self._y @ self._y)
        require(np.isfinite(self._column_norms.sum() + self._y_squares), "the data is not finite")
        require(self._y_squares > 0, "y is constant")
        # Never affects cyclic descent, and is quick to construct.
        self._generator = np.random.RandomState(np.random.PCG64(0))
        # A later decline would draw a second seed.
        self._input.get_input(Subset.TEST)

    @np.errstate(all="ignore")
    def fit(self, estimator: BaseEstimator) -> Predictor:
        tol = float(estimator.tol)
        margin = max(_RELATIVE_MARGIN * tol, _MIN_MARGIN)
        descent = self._descend(estimator, tol - margin)
        coef = descent.coef
        # A fit that stops before the first iteration does so at any larger `tol` too.
        is_exact = descent.iteration_count == 0
        if not is_exact:
            self._check_rounding(estimator, descent, margin)
            # The plain solver rounds its stopping criteria differently, by less than the margin.
            looser = self._descend(estimator, tol + margin)
            is_stable = np.array_equal(coef, looser.coef)
            is_stable &= len(descent.caught_warnings) == len(looser.caught_warnings)
            require(is_stable, "rounding could change the number of iterations")
        with decline_raised_warnings():
            for each in descent.caught_warnings:
                warnings.warn_explicit(
                    each.message, each.category, each.filename, each.lineno, ElasticNet.__module__
                )
        if estimator.random_state is None:
            np.random.randint(_SEED_BOUND)
        intercept = self._y_mean - self._x_mean @ coef

        def respond(_: str, subset: Subset) -> Array:
            predicted: Array = self._input.get_input(subset) @ coef + intercept
            return predicted

        return Predictor(estimator, None, respond, is_exact=is_exact)

    def _descend(self, estimator: BaseEstimator, tol: float) -> _Descent:
        """Starts from zero as a real fit does: a warm start would stop at another point."""
        alpha, l1_ratio = estimator.alpha, estimator.l1_ratio
        with warnings.catch_warnings(record=True, action="always") as caught_warnings:
            coef, _, _, iteration_count = descend_on_gram(
                w=np.zeros(len(self._gram)),
                alpha=alpha * l1_ratio * len(self._y),
                beta=alpha * (1.0 - l1_ratio) * len(self._y),
                Q=self._gram,
                q=self._cross,
                y=self._y,
                max_iter=estimator.max_iter,
                tol=tol,
                rng=self._generator,
                positive=estimator.positive,
            )
        return _Descent(coef, iteration_count, caught_warnings)

    def _check_rounding(self, estimator: BaseEstimator, descent: _Descent, margin: float) -> None:
        """Estimates the rounding in the two stopping criteria and in the predictions."""
        coef, magnitudes, norms = descent.coef, np.abs(descent.coef), self._column_norms
        require(coef.any(), "rounding could change the number of iterations")
        size = sqrt(self._y_squares) + norms @ magnitudes
        active_norms = norms[coef != 0]
        gap_error = size * (size + active_norms.max() * magnitudes.sum()) / self._y_squares
        # The gap also depends on the ratio of the largest gradient to the L1 penalty.
        l1_penalty = estimator.alpha * estimator.l1_ratio * len(self._y)
        gap_error += sqrt(2 * estimator.tol) * size * active_norms.max() / l1_penalty
        step_error = size / (active_norms.min() * magnitudes.max())
        require(
            4 * _EPSILON * max(gap_error, step_error) < margin,
            "the rounding error is large relative to tol",
        )
        residual_squares = self._y_squares - coef @ (2 * self._cross - self._gram @ coef)
        level = np.abs(self._x_mean) @ magnitudes + abs(self._y_mean)
        rounding = _EPSILON * (size * (descent.iteration_count + 10) + sqrt(len(self._y)) * level)
        require(
            rounding**2 < _TOLERANCE**2 * residual_squares,
            "the rounding error is large relative to the residuals",
        )
