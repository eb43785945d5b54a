"""LinearRegression and Ridge from sums of products. docs/shortcuts.md has the error bound."""

from collections.abc import Callable, Collection, Iterable
from math import sqrt
from numbers import Real
from typing import ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from .. import _core
from .._data.cache import FullInput
from .._data.split_data import RowData, SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._scoring.predictor import Predictor
from .._splitters.validation import has_repeats
from .._types import Array, Data
from .arrays import as_exact_array
from .base import Group, LeaveOneOutResult, Shortcut, require
from .centering import check_weights
from .moments import Block, Design, Moments, SharedTotal
from .ridge_system import RidgeSystem

# Sums this many times the training rows' own variation are redone from those rows alone.
_MAX_CANCELLATION = 100
_MAX_LEVERAGE = 0.9
# A hundred times the rounding allowed in a prediction.
_LABEL_TOLERANCE = 1e-8
# Up to this many columns, the time of an inverse is negligible.
_MAX_NARROW_COLUMNS = 64
# The inverse of p columns takes as long as the Gram matrix of about this many times p rows.
_ROWS_PER_INVERSE_COLUMN = 8
RIDGE_PARAMS = {
    "alpha", "copy_X", "fit_intercept", "max_iter", "positive", "random_state", "solver", "tol",
}  # fmt: skip


def _is_ridge(estimator: BaseEstimator) -> bool:
    return type(estimator) is not LinearRegression


def _is_scaled(group: Group) -> bool:
    return group.absorbed_step is not None and bool(group.absorbed_step.with_std)


def _get_alpha(estimator: BaseEstimator) -> float:
    return float(estimator.alpha) if _is_ridge(estimator) else 0.0


class _Solution(NamedTuple):
    coef: Array
    # The prediction, less y's shift, at X's shift.
    level: Array
    residual_squares: Array
    # Of the penalized scatter matrix at unit diagonal, over the columns that vary.
    inverse: Array


class _TrainingSums:
    """The centered sums of one training set, which serve every penalty and target."""

    def __init__(self, design: Design, sums: Moments, summed: Moments) -> None:
        """`summed` is what was added up on the way to `sums`, and so sets the rounding."""
        self.design = design
        try:
            self.centered = _core.CenteredSums(
                sums, summed, design.x_shift, design.y_shift, design.is_centered
            )
        except ValueError as error:
            raise ShortcutUnsupportedError(str(error)) from error

    def solve(
        self, estimator: BaseEstimator, is_scaled: bool, tol: float, margin: float = 1
    ) -> _Solution:
        """`tol` is the largest among the candidates, so that those which tie decline together."""
        alpha, cutoff = _get_alpha(estimator), None if _is_ridge(estimator) else tol
        is_damped = bool(alpha > 1e-8 if cutoff is None else estimator.tol >= 1e-10)
        try:
            system = self.centered.make_system(alpha, is_scaled, is_damped)
            # A single column has the system [[1]].
            inverse = system if len(system) == 1 else np.linalg.inv(system)
            solution = self.centered.solve(inverse, alpha, is_scaled, cutoff, margin)
        except np.linalg.LinAlgError as error:
            raise ShortcutUnsupportedError("the columns are collinear") from error
        except ValueError as error:
            raise ShortcutUnsupportedError(str(error)) from error
        return _Solution(*solution, inverse)

    def predict(self, solution: _Solution, blocks: Iterable[Block]) -> Array:
        # One product for all candidates would be quicker, but rounds equal ones differently.
        parts = [values[:, 1 : len(solution.coef) + 1] @ solution.coef for _, values in blocks]
        predicted: Array = parts[0] if len(parts) == 1 else np.concatenate(parts)
        predicted += solution.level
        predicted += self.design.y_shift
        return predicted


def _make_design(X: Data, y: Data, weights: Data, is_centered: bool) -> Design:
    X, y = as_exact_array(X), as_exact_array(y, widens_float32=True)
    require(X.ndim == 2 and len(X) == len(y), "X is not a table with a row for each target")
    if weights is not None:
        weights = as_exact_array(weights)
        check_weights(weights, len(X))
    return Design(X, y.reshape(len(y), -1), weights, is_centered)


def _get_full_design(group: Group, full_input: FullInput, y: Data) -> Design:
    weights = group.fit_params.per_sample.get("sample_weight")
    is_centered = bool(group.estimators[0].fit_intercept)
    return full_input.precompute(
        ("design", is_centered, id(y), id(weights)),
        lambda: _make_design(full_input.X, y, weights, is_centered),
    )


def _get_total(full_input: FullInput, design: Design) -> SharedTotal:
    return full_input.precompute(("moments", design), lambda: SharedTotal(design))


def _reshape_like_estimator(predicted: Array, estimator: BaseEstimator, y: Data) -> Array:
    is_flat = predicted.shape[1] == 1 and (_is_ridge(estimator) or np.ndim(y) == 1)
    return predicted[:, 0] if is_flat else predicted


class StackedTargets(RowData):
    """Each column of y stands for a fit of its own, which `RidgeSystem` would round differently."""


class SplitSums:
    """The approximate solver for one split. It subtracts the test rows where it can."""

    @np.errstate(all="ignore")
    def __init__(self, group: Group, data: SplitData) -> None:
        self._data = data
        self._is_scaled = _is_scaled(group)
        self._tol = max(estimator.tol for estimator in group.estimators)
        self._reads_all_rows = data.full_input is not None and data.full_y is not None
        self._error_bounds: dict[Subset, Array] = {}
        train, test = data.indices
        require(len(test), "there are no test rows")
        design = self._get_design(group)
        column_count = design.X.shape[1]
        min_row_count = 4 * column_count if column_count > 200 else column_count + 1
        require(len(train) > min_row_count, "there are too few rows for the number of columns")
        sums = self._subtract_test_rows(design)
        if sums is None or sums.centered.cancellation > _MAX_CANCELLATION:
            sums = self._sum_training_rows(design)
        self._sums = sums

    @classmethod
    def try_create(cls, group: Group, data: SplitData) -> Self | None:
        """None where `RidgeSystem` would be quicker, or the sums decline."""
        try:
            _check_sums_are_quicker(group, data)
            return cls(group, data)
        except ShortcutUnsupportedError:
            return None

    def _get_design(self, group: Group) -> Design:
        data, is_centered = self._data, bool(group.estimators[0].fit_intercept)
        if data.full_input is None or data.full_y is None:
            self._y = data.get_fit_target()
            weights = group.fit_params.take(data.get_indices(Subset.TRAIN)).get("sample_weight")
            return _make_design(data.get_fit_input(), self._y, weights, is_centered)
        self._y = data.full_y
        return _get_full_design(group, data.full_input, data.full_y)

    def _iter_blocks(self, design: Design, subset: Subset) -> Iterable[Block]:
        if self._reads_all_rows:
            return design.iter_blocks(self._data.get_indices(subset))
        X = as_exact_array(self._data.get_input(subset))
        require(X.shape[1:] == design.X.shape[1:], "the number of columns changes")
        return design.iter_blocks(None, X)

    def _subtract_test_rows(self, design: Design) -> _TrainingSums | None:
        full_input, (train, test) = self._data.full_input, self._data.indices
        is_partition = len(train) + len(test) == len(design.X) and len(test) < len(train)
        if full_input is None or not (self._reads_all_rows and is_partition):
            return None
        if has_repeats(train) or has_repeats(test):
            return None
        total = _get_total(full_input, design).compute()
        self._test_blocks = list(self._iter_blocks(design, Subset.TEST))
        return _TrainingSums(
            design, total.subtract(design.compute_moments(self._test_blocks)), total
        )

    def _sum_training_rows(self, design: Design) -> _TrainingSums:
        rows = None
        if self._reads_all_rows:
            rows = self._data.get_indices(Subset.TRAIN)
            design = Design(design.X, design.y, design.weights, design.is_centered, rows)
        moments = design.compute_moments(design.iter_blocks(rows))
        self._test_blocks = list(self._iter_blocks(design, Subset.TEST))
        # The estimator would reject these test rows.
        is_finite = all(np.isfinite(values).all() for _, values in self._test_blocks)
        require(is_finite, "the data is not finite")
        return _TrainingSums(design, moments, moments)

    def solve(self, estimator: BaseEstimator) -> Callable[[Subset], Array]:
        """Returns the function that predicts."""
        sums = self._sums
        solution = sums.solve(estimator, self._is_scaled, self._tol)

        def predict(subset: Subset) -> Array:
            predicted = sums.predict(solution, self._get_blocks(subset))
            return _reshape_like_estimator(predicted, estimator, self._y)

        return predict

    def _get_blocks(self, subset: Subset) -> Iterable[Block]:
        is_test = subset is Subset.TEST
        return self._test_blocks if is_test else self._iter_blocks(self._sums.design, subset)

    def get_error_bounds(self, subset: Subset) -> Array:
        """For each row's prediction, if the targets are at most 1 in magnitude."""
        if subset not in self._error_bounds:
            sums = self._sums.centered
            # The error grows with the row's distance from the center, in standard deviations.
            factors = np.zeros(1 + len(sums.mean))
            factors[0] = 1
            factors[1 + sums.varying] = sqrt(sums.weight) / sums.compute_scales(0)
            blocks = self._get_blocks(subset)
            distances = [np.abs(values[:, : len(factors)]) @ factors for _, values in blocks]
            self._error_bounds[subset] = _LABEL_TOLERANCE * np.concatenate(distances)
        return self._error_bounds[subset]


def _check_sums_are_quicker(group: Group, data: SplitData) -> None:
    """Than `RidgeSystem`, which needs a Gram matrix per split but no inverse per candidate."""
    full_input, row_count = data.full_input, len(data.get_indices(Subset.TRAIN))
    if full_input is None or data.full_y is None:
        raise ShortcutUnsupportedError("no sums can be shared between splits")
    design = _get_full_design(group, full_input, data.full_y)
    column_count = design.X.shape[1]
    if column_count <= _MAX_NARROW_COLUMNS:
        return
    min_row_count = _ROWS_PER_INVERSE_COLUMN * column_count * len(group.estimators)
    require(row_count > min_row_count, "there are too few rows for the number of columns")

    @np.errstate(all="ignore")
    def solve_all_rows() -> None:
        total = _get_total(full_input, design).compute()
        least_penalized = min(group.estimators, key=_get_alpha)
        _TrainingSums(design, total, total).solve(least_penalized, _is_scaled(group), 0)

    # If the bound fails for all the rows, no split spends time on finding that it fails there too.
    full_input.precompute(("error bound", design, group), solve_all_rows)


class LeastSquares(Shortcut):
    name = "least squares"
    estimator_types: ClassVar = {
        "sklearn.linear_model.LinearRegression": {
            "copy_X", "fit_intercept", "n_jobs", "positive", "tol",
        },
        "sklearn.linear_model.Ridge": RIDGE_PARAMS,
    }  # fmt: skip
    varying_params: ClassVar = {
        "alpha", "copy_X", "max_iter", "n_jobs", "random_state", "solver", "tol",
    }  # fmt: skip
    fit_params: ClassVar = {"sample_weight"}
    min_group_size = 1
    takes_many_targets = True

    @classmethod
    def is_approximate(cls, estimator: BaseEstimator) -> bool:
        return True

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        require(not estimator.positive, "positive=True")
        if _is_ridge(estimator):
            require(estimator.solver in ("auto", "cholesky"), f"solver={estimator.solver!r}")
            require(isinstance(estimator.alpha, Real), "alpha is an array")

    @classmethod
    def can_absorb(cls, step: BaseEstimator, estimator: BaseEstimator) -> bool:
        return type(step) is StandardScaler and bool(estimator.fit_intercept)

    def __init__(self, group: Group, data: SplitData) -> None:
        self._group, self._data = group, data
        self._has_system = _is_ridge(group.estimators[0]) and not isinstance(data, StackedTargets)
        self._sums = (SplitSums.try_create if self._has_system else SplitSums)(group, data)
        self._system = RidgeSystem(group, data) if self._sums is None else None

    def fit(self, estimator: BaseEstimator) -> Predictor:
        if self._sums is not None:
            try:
                predict = self._sums.solve(estimator)
                return Predictor(estimator, None, lambda _, subset: predict(subset))
            except ShortcutUnsupportedError:
                if not self._has_system:
                    raise
        if self._system is None:
            self._system = RidgeSystem(self._group, self._data)
        predict = self._system.solve(estimator.alpha)
        return Predictor(estimator, None, lambda _, subset: predict(subset), is_exact=True)

    @classmethod
    @np.errstate(all="ignore")
    def fit_leave_one_out(
        cls, group: Group, X: Data, y: Data, methods: Collection[str]
    ) -> Callable[[BaseEstimator], LeaveOneOutResult]:
        sample_weight = group.fit_params.per_sample.get("sample_weight")
        design = _make_design(X, y, sample_weight, bool(group.estimators[0].fit_intercept))
        row_count, column_count = design.X.shape
        require(row_count > column_count + 2, "there are too few rows for the number of columns")
        moments = design.compute_moments(design.iter_blocks(None))
        sums = _TrainingSums(design, moments, moments)
        tol = max(estimator.tol for estimator in group.estimators)
        weights = np.ones(row_count) if design.weights is None else design.weights

        @np.errstate(all="ignore")
        def fit_estimator(estimator: BaseEstimator) -> LeaveOneOutResult:
            solution = sums.solve(estimator, False, tol, margin=1 / (1 - _MAX_LEVERAGE))
            leverage = np.full(row_count, design.is_centered / sums.centered.weight)
            mean, varying = sums.centered.mean, sums.centered.varying
            scales = sums.centered.compute_scales(_get_alpha(estimator))
            for rows, values in design.iter_blocks(None):
                scaled = (values[:, 1 + varying] - mean[varying]) / scales
                leverage[rows] += np.einsum("ij,ij->i", scaled @ solution.inverse, scaled)
            leverage *= weights
            residuals = design.y - sums.predict(solution, design.iter_blocks(None))
            predicted = design.y - residuals / (1 - leverage[:, None])
            # Without an outlier, the rest may fit so well that the bound no longer holds.
            removed = residuals**2 * (weights / (1 - leverage))[:, None]
            is_outlier = (2 * removed > solution.residual_squares).any(axis=1)
            responses = {"predict": _reshape_like_estimator(predicted, estimator, y)}
            return LeaveOneOutResult(None, responses, ~(leverage <= _MAX_LEVERAGE) | is_outlier)

        return fit_estimator
