"""The splitter and the target under examination."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._errors import ArgumentError
from .._inputs.columns import get_columns
from .._inputs.containers import (
    check_consistent_length,
    count_rows,
    get_library,
    get_type_name,
    has_pandas_index,
)
from .._inputs.labels import Labels, encode_column
from .._inputs.numbers import as_numbers
from .._splitters.by_time import TimeSplitter
from .._splitters.resolve import ignores_groups, resolve_cv
from .._splitters.validation import convert_split
from .._types import Array, Split

# More whole numbers than this are a quantity, unless there are many rows for each.
_MAX_SMALL_CLASS_COUNT, _MIN_CLASS_SIZE = 20, 5


def infer_classes(y: Any, cv: Any) -> Labels | None:
    """None if `y` is missing, has several columns, or looks like a quantity."""
    if y is None or get_library(y) == "scipy" or _get_field_names(y) or _has_extra_axes(y):
        return None
    column, *others = get_columns("y", y)
    labels = None if others else encode_column("y", column)
    if labels is None or not labels.is_discrete:
        return None
    parts, name = labels.partition, type(cv).__name__
    are_common = parts.size_range()[0] >= _MIN_CLASS_SIZE
    is_declared = get_type_name(column).startswith(("categor", "enum", "dictionary"))
    if are_common or is_declared or ("Stratified" in name and "Regression" not in name):
        return labels
    numbers = _parse_numbers(labels.classes())
    if numbers is None:
        return labels
    are_few = parts.n_parts <= max(_MAX_SMALL_CLASS_COUNT, parts.n_rows**0.5)
    return labels if are_few and (numbers % 1 == 0).all() else None


def _parse_numbers(labels: list[Any]) -> Array | None:
    """The labels as floats, if all are finite numbers or text that a regressor reads as such."""
    try:
        numbers = as_numbers("y", labels).astype(np.float64)
    except ArgumentError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _get_field_names(y: object) -> tuple[str, ...]:
    return (y.dtype.names or ()) if isinstance(y, np.ndarray) else ()


def _has_extra_axes(y: object) -> bool:
    return len(getattr(y, "shape", ())) > 2


def extract_quantities(y: Any) -> Any:
    """`y` with a column for each numeric output, label or field of a structured array."""
    if get_library(y) == "scipy":
        return y.tocsr()
    row_count = count_rows("y", y)
    if field_names := _get_field_names(y):
        return np.hstack([extract_quantities(y[name]) for name in field_names])
    if _has_extra_axes(y):
        y = np.reshape(y, (row_count, -1))
    try:
        values = as_numbers("y", y)
    except ArgumentError:
        # Several columns of text are a valid target, but have no mean.
        return np.empty((row_count, 0))
    return values.astype(np.float64, copy=False).reshape(row_count, -1)


def check_row_count(named: dict[str, Any]) -> int:
    if not count_rows("X", named["X"]):
        raise ValueError("X has no rows.")
    return check_consistent_length(named)


def align_by_position(named: dict[str, Any]) -> dict[str, Any]:
    """Give all the pandas arguments of one length the index of the first."""
    index = next(data.index for data in named.values() if has_pandas_index(data))
    return {
        name: data.set_axis(index) if has_pandas_index(data) and len(data) == len(index) else data
        for name, data in named.items()
    }


def resolve_splitter(cv: Any, y: Any, classes: Labels | None, groups: Any) -> Any:
    return resolve_cv(cv, y, classes is not None, groups)


def generate_splits(
    cv: Any, X: Any, y: Any, groups: Any, times: Any, row_count: int
) -> Iterator[Split]:
    """Whether or not they leak."""
    if isinstance(cv, TimeSplitter) and times is not None:
        groups = times
    splits = (
        cv.split(X, y) if groups is None or ignores_groups(cv) else cv.split(X, y, groups=groups)
    )
    return (convert_split(number, split, row_count) for number, split in enumerate(splits))
