"""Which rows of any table are equal."""

import pickle
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _core
from .._core import Partition
from .._types import Array, Indices
from .columns import as_array, get_columns
from .containers import get_library, get_type_name
from .labels import is_missing
from .take import take_rows


def first_copies(X: Any, rows: int) -> Indices:
    """For each row, the first row that equals it. Missing values equal each other."""
    suspects, classes = np.arange(rows), np.zeros(rows, np.uint8)
    for column in _columns(X):
        found = _core.encode_pairs(
            _core.encode_numbers(classes)[0], _encoded(take_rows(column, suspects))
        )
        # Most rows soon differ from all others, and later columns need not read them.
        has_twin = (found.sizes() > 1)[found.ids()]
        suspects, classes = suspects[has_twin], found.ids()[has_twin]
        if not len(suspects):
            return np.arange(rows)
    twins, first = _core.encode_numbers(classes)[0], np.arange(rows)
    first[suspects] = suspects[twins.first_rows()][twins.ids()]
    return first


def count_feature_values(X: Any) -> Iterator[int]:
    """The number of distinct values in each column. A sparse matrix or a list counts its rows."""
    return (_encoded(column).n_parts for column in _columns(X))


def _columns(X: Any) -> Iterator[Any]:
    if get_library(X) == "scipy":
        X = X.tocsr(copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        for part in (X.indices, X.data):
            yield [part[start:end].tobytes() for start, end in pairwise(X.indptr)]
    elif isinstance(X, (list, tuple)):
        yield list(X)
    elif get_library(X):
        yield from get_columns("X", X)
    else:
        array = as_array("X", X)
        yield from array.reshape(len(array), -1).T


def _encoded(column: Any) -> Partition:
    values: Array | list[Any] = column if type(column) is list else as_array("X", column)
    if (
        get_library(column)
        and get_type_name(values).startswith("float")
        and "int" in get_type_name(column)
    ):
        # Missing values made floats of them, which may merge neighbors.
        values = column.to_pylist() if get_library(column) == "pyarrow" else column.to_list()
    if not isinstance(values, list) and values.dtype.char in "?bBhHiIlLqQfdmM":
        return _core.encode_numbers(values)[0]
    return _core.encode_objects([_key(value) for value in values])[0]


def _key(value: Any) -> Any:
    if isinstance(value, (str, bytes, int)):
        return value
    if isinstance(value, np.void):
        return _key(value.item())
    if isinstance(value, dict):
        return frozenset((name, _key(item)) for name, item in value.items())
    if isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim):
        return tuple(map(_key, value))
    if type(value).__hash__ is None:
        return pickle.dumps(value)
    return None if is_missing(value) else value
