"""The input of a linear model on one split, centered with the estimator's own arithmetic."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from .._data.split_data import SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._inputs.containers import get_library
from .._types import Array, Data
from .arrays import as_numeric_array
from .base import Group, decline_invalid_input, require


@contextmanager
def decline_raised_warnings() -> Iterator[None]:
    """If a filter turns a warning into an exception, the real fit must be the one to raise it."""
    try:
        yield
    except Warning as warning:
        raise ShortcutUnsupportedError(f"the fit raises {type(warning).__name__}") from warning


class CenteredData(NamedTuple):
    """X and y less their means, with each row multiplied by the square root of its weight."""

    X: Array
    y: Array
    x_mean: Array
    y_mean: Array


def center_data(X: Array, y: Array, weights: Array | None, fit_intercept: bool) -> CenteredData:
    """Overwrites X."""
    y = np.array(y, dtype=X.dtype)
    x_mean, y_mean = np.zeros(X.shape[1], X.dtype), np.zeros(y.shape[1:], X.dtype)
    if fit_intercept:
        x_mean, y_mean = np.average(X, 0, weights), np.average(y, 0, weights)
        X -= x_mean
        y -= y_mean
    if weights is not None:
        roots = np.sqrt(weights)
        X *= roots[:, None]
        y *= roots if y.ndim == 1 else roots[:, None]
    return CenteredData(X, y, x_mean, y_mean)


class LinearInput:
    """Validates each subset once for all the estimators of a group."""

    def __init__(self, group: Group, data: SplitData) -> None:
        self._group = group
        self._data = data
        # Validation records the column names on it.
        self._validator = copy.copy(group.estimators[0])
        self._scaler = None if group.absorbed_step is None else clone(group.absorbed_step)
        # Set if the training input is an array that needs no validation.
        self._plain_column_count: int | None = None
        self._inputs: dict[Subset, Array] = {}

    def read_training_data(self) -> tuple[Array, Array, Array | None]:
        """X as a writable float array in the estimator's memory layout, y and `sample_weight`."""
        full_input = self._data.full_input
        require(full_input is None or get_library(full_input.X) != "scipy", "the input is sparse")
        X, y = self._data.get_fit_input(), self._data.get_fit_target()
        require(get_library(X) != "scipy", "the input is sparse")
        require(not _has_sparse_columns(X), "a column does not have a plain numeric dtype")
        require(get_library(y) != "scipy", "y is sparse")
        with decline_invalid_input(), decline_raised_warnings():
            if self._scaler is not None:
                X = self._scaler.fit_transform(X)
            is_writable = type(X) is np.ndarray and X.flags.forc and X.flags.writeable
            if _is_finite_array(X, 2) and _is_finite_array(y, 1) and len(X) == len(y):
                self._validator.n_features_in_ = self._plain_column_count = X.shape[1]
            else:
                X, y = validate_data(self._validator, X, y, multi_output=True)
        require(X.dtype != np.float16, "the input has dtype float16")
        dtype = np.float32 if X.dtype == np.float32 else np.float64
        X = X.astype(dtype, copy=not is_writable)
        return X, y, self._read_weights(X)

    def _read_weights(self, X: Array) -> Array | None:
        params = self._group.fit_params.take(self._data.get_indices(Subset.TRAIN))
        if params.get("sample_weight") is None:
            return None
        weights = as_numeric_array(params["sample_weight"]).astype(X.dtype)
        check_weights(weights, len(X))
        return weights

    def get_input(self, subset: Subset) -> Array:
        """Not a copy."""
        if subset not in self._inputs:
            X = self._data.get_input(subset)
            with decline_invalid_input(), decline_raised_warnings():
                if self._scaler is not None:
                    X = self._scaler.transform(X)
                if not (_is_finite_array(X, 2) and X.shape[1] == self._plain_column_count):
                    X = validate_data(self._validator, X, reset=False)
            self._inputs[subset] = X
        return self._inputs[subset]


def check_weights(weights: Array, row_count: int) -> None:
    is_valid = weights.shape == (row_count,) and weights.min() >= 0 and 0 < weights.sum() < np.inf
    require(is_valid, "sample_weight is negative, all zero, not finite or of the wrong shape")


def _is_finite_array(values: Data, dimension_count: int) -> bool:
    """Whether validation, which takes as long as a small fit, would return it unchanged."""
    is_numeric = type(values) is np.ndarray and values.dtype.kind in "biuf"
    if not (is_numeric and values.ndim == dimension_count and values.size):
        return False
    with np.errstate(all="ignore"):
        return bool(np.isfinite(values.sum()))


def _has_sparse_columns(X: Data) -> bool:
    is_frame = get_library(X) == "pandas" and X.ndim == 2
    return is_frame and any(str(dtype).startswith("Sparse") for dtype in set(X.dtypes))
