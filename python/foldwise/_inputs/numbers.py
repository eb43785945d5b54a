"""Numeric input: scores, regression targets and weights."""

from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._types import Array
from .columns import as_array, raise_for_rows
from .containers import count_rows
from .labels import is_missing

# The dtypes that the kernels read in place.
NUMERIC = frozenset("?bBhHiIlLqQfd")


def as_numbers(name: str, data: Any) -> Array:
    """A numeric array of 1 or 2 dimensions that is not empty. It may still hold NaN."""
    array = data
    if type(data) is not np.ndarray:
        count_rows(name, data)
        array = _core.floats_of(data) if type(data) is list else None
        array = as_array(name, data) if array is None else array
    if array.dtype.char not in NUMERIC:
        array = _convert_to_numeric(name, array)
    if not 0 < array.ndim < 3 or not array.size:
        problem = "is empty" if array.ndim and not array.size else "needs 1 or 2 dimensions"
        raise ArgumentError(f"{name} {problem}: its shape is {array.shape}.")
    return array  # type: ignore[no-any-return]


def _convert_to_numeric(name: str, array: Array) -> Array:
    if array.dtype.kind == "O":
        # Integers stay integers this way.
        inferred = as_array(name, array.tolist())
        array = inferred if inferred.dtype.kind in "biufc" else array
    if array.dtype.char in NUMERIC:
        return array
    if array.dtype.kind in "cmMV":
        raise ArgumentError(f"{name} must hold real numbers, got dtype {array.dtype}.")
    try:
        return array.astype(np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        reject_cells(name, "missing values", np.vectorize(is_missing, otypes=[bool])(array))
        raise ArgumentError(f"{name} must hold numbers ({error}).") from error


def as_number_column(name: str, data: Any) -> Array:
    array = as_numbers(name, data)
    if array.ndim == 2 and array.shape[1] > 1:
        raise ValueError(f"{name} must be one column here, but its shape is {array.shape}.")
    return array if array.ndim == 1 else array[:, 0]


def ranked(name: str, data: Any) -> tuple[Array, _core.Partition]:
    """A column of finite numbers, and the rank of each among the distinct ones."""
    values = as_number_column(name, data)
    if not isfinite(_core.total(values)):
        require_finite(name, values)
    return values, _core.encode_numbers(values)[0]


def reject_cells(name: str, problem: str, is_bad: Array) -> None:
    if is_bad.any():
        raise_for_rows(name, problem, np.asarray(is_bad.reshape(len(is_bad), -1).any(axis=1)))


def require_finite(name: str, array: Array) -> None:
    """Call it once a kernel has met a value that is not finite, as it takes two passes."""
    reject_cells(name, "missing values (NaN)", np.isnan(array))
    reject_cells(name, "infinite values", np.isinf(array))


def require_rows(name: str, row_count: int, expected: int) -> None:
    if row_count != expected:
        raise ValueError(f"y_true has {expected} rows but {name} has {row_count}; they must match.")


class Weights(NamedTuple):
    # None if every row counts once.
    values: Array | None
    total: float

    def mean(self, weighted_sum: float) -> float:
        if self.total == 0:
            raise ZeroDivisionError("sample_weight sums to zero, so there is no weighted mean.")
        return weighted_sum / self.total

    def check_non_negative(self) -> None:
        if self.values is not None:
            reject_cells("sample_weight", "negative values", self.values < 0)


def as_weights(sample_weight: Any, row_count: int) -> Weights:
    if sample_weight is None:
        # NamedTuple's own constructor takes a tenth of a small metric's time.
        return tuple.__new__(Weights, (None, row_count))
    values = as_number_column("sample_weight", sample_weight)
    require_rows("sample_weight", len(values), row_count)
    total = _core.total(values)
    if not isfinite(total):
        require_finite("sample_weight", values)
        raise ValueError("sample_weight is too large: its sum overflows.")
    if total == 0 and not values.any():
        raise ValueError("sample_weight is zero for every row.")
    return Weights(values, total)
