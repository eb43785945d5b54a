"""What kind of container an argument is, and how many rows it has."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._core import MAX_ROWS
from .._errors import ArgumentError, IndexAlignmentError
from .alignment import describe_index_conflict

_LIBRARIES = ("pandas", "polars", "pyarrow", "scipy")


@lru_cache(maxsize=256)
def _get_library_of_type(kind: type) -> str | None:
    roots = (str(parent.__module__).partition(".")[0] for parent in kind.__mro__)
    return next((root for root in roots if root in _LIBRARIES), None)


def get_library(data: object) -> str | None:
    """The library that `data` comes from, found without importing any. "scipy" means sparse."""
    return _get_library_of_type(type(data))  # type: ignore[arg-type]


def get_type_name(column: Any) -> str:
    """What a column's own library calls its type, in lower case."""
    return str(
        column.type if get_library(column) == "pyarrow" else getattr(column, "dtype", "")
    ).lower()


def count_rows(name: str, data: Any) -> int:
    if type(data) is np.ndarray and data.ndim and len(data) <= MAX_ROWS:
        return len(data)
    shape = getattr(data, "shape", None)
    if shape is None and not hasattr(data, "__len__") and hasattr(data, "__array__"):
        shape = np.asarray(data).shape
    if shape and isinstance(shape[0], (int, np.integer)):
        row_count = int(shape[0])
    # An ensemble has a length too.
    elif shape != () and hasattr(data, "__len__") and not callable(getattr(data, "fit", None)):
        row_count = len(data)
    else:
        found = "a single value" if shape == () else type(data).__name__
        raise ArgumentError(f"{name} must be an array, a data frame or a sequence, got {found}.")
    if row_count > MAX_ROWS:
        raise ValueError(f"{name} has {row_count} rows, and the limit is {MAX_ROWS}.")
    return row_count


def has_pandas_index(data: object) -> bool:
    """Whether `data` is a pandas Series or DataFrame."""
    return type(data) is not np.ndarray and get_library(data) == "pandas" and hasattr(data, "iloc")


def describe_index_misalignment(named: dict[str, Any]) -> str | None:
    """Return a message if the pandas indexes of two arguments conflict, and otherwise None."""
    distinct_indexes: dict[str, Any] = {}
    for name, data in named.items():
        if not has_pandas_index(data) or any(map(data.index.equals, distinct_indexes.values())):
            continue
        for other_name, other_index in distinct_indexes.items():
            if conflict := describe_index_conflict(other_index, data.index):
                return (
                    f"{other_name} and {name} have {conflict}, and rows are matched by position. "
                    f"Select the same rows of both, as in {name}.loc[{other_name}.index], or if "
                    f"the positions are right, pass {name}.to_numpy()."
                )
        distinct_indexes[name] = data.index
    return None


def check_index_alignment(named: dict[str, object]) -> None:
    """Raise ValueError if the pandas indexes of two arguments conflict."""
    if message := describe_index_misalignment(named):
        raise IndexAlignmentError(message)


def check_consistent_length(named: dict[str, Any]) -> int:
    """Return the row count of the arguments other than None, whose rows must correspond."""
    row_count, first_name, may_have_index = -1, "", False
    for name, data in named.items():
        if data is None:
            continue
        count = count_rows(name, data)
        if row_count < 0:
            row_count, first_name = count, name
        elif count != row_count:
            raise ValueError(
                f"{first_name} has {row_count} rows but {name} has {count}; they must match."
            )
        elif type(data) is not np.ndarray:
            may_have_index = True
    if may_have_index:
        check_index_alignment(named)
    return row_count if row_count >= 0 else count_rows(next(iter(named)), None)
