"""RidgeClassifier, as least squares on targets of 1 and -1."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from .._data.split_data import RowData, SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._scoring.predictor import Predictor
from .._types import Array, Data
from .arrays import as_exact_array
from .base import Group, Shortcut, decline_invalid_input, require
from .least_squares import RIDGE_PARAMS, LeastSquares, SplitSums
from .ridge_system import RidgeSystem, encode_labels


class RidgeClassification(Shortcut):
    """Labels come from shared sums where rounding cannot change them.

    Decision values always come from the estimator's own arithmetic, as a ranking metric depends
    on their last digits.
    """

    name = "ridge classification"
    estimator_types: ClassVar = {
        "sklearn.linear_model.RidgeClassifier": {*RIDGE_PARAMS, "class_weight"}
    }
    varying_params: ClassVar = LeastSquares.varying_params
    fit_params: ClassVar = {"sample_weight"}
    min_group_size = 1

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        LeastSquares.check(estimator)

    @classmethod
    def can_absorb(cls, step: BaseEstimator, estimator: BaseEstimator) -> bool:
        return LeastSquares.can_absorb(step, estimator)

    def __init__(self, group: Group, data: SplitData) -> None:
        self._group, self._data = group, data
        self._encoded: RowData | None = None
        try:
            self._classes, self._encoded = self._encode_all_rows()
        except ShortcutUnsupportedError:
            assert self._system.classes is not None
            self._classes = self._system.classes

    def _encode_all_rows(self) -> tuple[Array, RowData]:
        """Succeeds only for input that the estimator accepts, so the solving can be deferred."""
        full_input, y = self._data.full_input, self._data.full_y
        if full_input is None or y is None:
            raise ShortcutUnsupportedError("X or y is transformed")
        is_weighted = self._group.fit_params or self._group.estimators[0].class_weight
        require(not is_weighted, "the samples are weighted")
        classes, targets, codes = full_input.precompute(
            ("ridge targets", id(y)), lambda: _encode_dataset(full_input.X, y)
        )
        counts = np.bincount(codes[self._data.get_indices(Subset.TRAIN)], minlength=len(classes))
        require(counts.all(), "a class has no training rows")
        return classes, RowData(full_input, targets, self._data.indices)

    @cached_property
    def _system(self) -> RidgeSystem:
        return RidgeSystem(self._group, self._data)

    @cached_property
    def _sums(self) -> SplitSums | None:
        return None if self._encoded is None else SplitSums.try_create(self._group, self._encoded)

    def fit(self, estimator: BaseEstimator) -> Predictor:
        @cache
        def solve_exactly() -> Callable[[Subset], Array]:
            return self._system.solve(estimator.alpha)

        if self._encoded is None:
            solve_exactly()

        def respond(method: str, subset: Subset) -> Array:
            if method == "decision_function":
                return solve_exactly()(subset)
            require(method == "predict", f"the method {method} is not supported")
            scores = self._estimate_scores(estimator, subset)
            labels: Array = self._classes[
                _select_classes(solve_exactly()(subset) if scores is None else scores)
            ]
            return labels

        return Predictor(estimator, self._classes, respond)

    def _estimate_scores(self, estimator: BaseEstimator, subset: Subset) -> Array | None:
        """None unless every row's best class leads by more than the rounding error."""
        if self._sums is None:
            return None
        try:
            scores = self._sums.solve(estimator)(subset)
        except ShortcutUnsupportedError:
            return None
        if scores.ndim == 1:
            leads = np.abs(scores)
        else:
            second, first = np.sort(scores, axis=1)[:, -2:].T
            leads = first - second
        return scores if (leads > self._sums.get_error_bounds(subset)).all() else None


def _encode_dataset(X: Data, y: Data) -> tuple[Array, Array, Array]:
    """The classes, the targets and each row's class index."""
    X = as_exact_array(X)
    with np.errstate(all="ignore"):
        require(X.ndim == 2 and np.isfinite(X.sum()), "X is not a finite table")
    with decline_invalid_input():
        classes, targets = encode_labels(check_array(y, ensure_2d=False, dtype=None))
    return classes, targets.astype(np.int8), _select_classes(targets)


def _select_classes(scores: Array) -> Array:
    is_binary = scores.size == len(scores)
    return (scores.ravel() > 0).astype(np.intp) if is_binary else scores.argmax(axis=1)
