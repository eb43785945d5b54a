"""Copies for estimators and scorers.

Any of them may write into its input (`copy=False`). Nothing but a copy keeps that from reaching the
next candidate, the next metric or the caller.
"""

import copy

import numpy as np
from scipy import sparse

from .._inputs.containers import get_library
from .._types import Array, Data


def has_nested_items(data: Data) -> bool:
    """Whether its items, judging by the first, are mutable containers."""
    if isinstance(data, np.ndarray):
        return data.dtype == object and data.size > 0 and _is_container(data.flat[0])
    return isinstance(data, list) and bool(data) and _is_container(data[0])


def _is_container(item: object) -> bool:
    return isinstance(item, (list, dict)) or (hasattr(item, "shape") and not np.isscalar(item))


def can_copy(data: Data) -> bool:
    """Whether `copy_input` isolates `data`. It passes objects of other types through."""
    return (
        isinstance(data, (np.ndarray, list, tuple, dict))
        or sparse.issparse(data)
        or get_library(data) in ("pandas", "polars", "pyarrow")
    )


def copy_input(data: Data) -> Data:
    if isinstance(data, np.ndarray):
        return copy.deepcopy(data) if has_nested_items(data) else _copy_array(data)
    if type(data) is list:
        return list(map(copy_input, data) if has_nested_items(data) else data)
    library = get_library(data)
    if library == "pandas" or sparse.issparse(data):
        return data.copy()
    if library == "polars":
        return data.clone()
    if isinstance(data, (list, tuple, dict)):
        return copy.deepcopy(data)
    # Tensors have this method. File-backed arrays, which cannot be copied, do not.
    return copy.deepcopy(data) if library is None and hasattr(data, "__deepcopy__") else data


def _copy_array(array: Array) -> Array:
    """Keeps a view non-contiguous, as estimators choose their algorithm by memory layout."""
    if array.ndim != 2 or array.flags.forc or type(array) is not np.ndarray:
        return array.copy("K")
    row_count, column_count = array.shape
    padded = np.empty_like(array, shape=(row_count + 1, column_count + 1))
    view = padded[:row_count, :column_count]
    view[...] = array
    return view
