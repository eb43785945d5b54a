"""Columns of any container as NumPy arrays, with no integer passing through a float."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .._errors import ArgumentError
from .._types import Array, Indices
from .arrow import convert_to_numpy, get_arrow_dictionary, unify_dictionary
from .containers import count_rows, get_library

# For fewer rows, making Python strings costs less than a call to the library's encoder.
_MIN_ROWS_TO_ENCODE_STRINGS = 4000


def raise_for_rows(name: str, problem: str, is_bad: Array) -> NoReturn:
    raise ArgumentError(
        f"{name} has {problem}: {np.count_nonzero(is_bad)} of {len(is_bad)} rows, "
        f"the first at row {is_bad.argmax()}."
    )


def as_array(name: str, data: Any) -> Array:
    """`np.asarray`, which must not drop a mask or wrap a sparse matrix."""
    if type(data) is np.ndarray:
        return data
    library = get_library(data)
    if library == "scipy":
        raise TypeError(f"{name} must be dense, got a sparse matrix; call .toarray() on it.")
    if library is not None:
        return np.asarray(data) if library == "polars" else convert_to_numpy(data)
    if isinstance(data, np.ndarray) and np.ma.is_masked(data):
        is_masked = np.ma.getmaskarray(data).reshape(len(data), -1).any(axis=1)
        raise_for_rows(name, "missing values", np.asarray(is_masked))
    try:
        return np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths.") from error


def get_columns(name: str, data: Any) -> list[Any]:
    """Each column of 1-D or 2-D `data`: a list, an array, or a series of the data's library."""
    if data is None:
        raise ArgumentError(f"{name} is required here: pass one label per row.")
    row_count = count_rows(name, data)
    library = get_library(data)
    columns: list[Any]
    if library in ("pandas", "polars", "pyarrow"):
        if len(getattr(data, "shape", ())) < 2:
            columns = [data]
        elif library == "pandas":
            columns = [column for _, column in data.items()]
        else:
            columns = data.get_columns() if library == "polars" else data.columns
        if library != "pandas":
            columns = [field for column in columns for field in _flatten_fields(library, column)]
    else:
        if isinstance(data, (list, tuple)):
            # NumPy would turn [1, "a"] into text, and [2**60, 0.0] into floats.
            first = data[0] if row_count else None
            is_array = hasattr(first, "shape") and not isinstance(first, np.generic)
            if not (is_array or isinstance(first, (list, tuple))):
                return [data if type(data) is list else list(data)]
            if not is_array:
                data = np.array(data, dtype=object)
                if data.ndim == 1:
                    raise ValueError(f"{name} has rows of different lengths.")
        array = as_array(name, data)
        if array.ndim == 0:
            raise TypeError(f"{name} must hold one value per row, got {type(data).__name__}.")
        if array.ndim > 2:
            raise ValueError(f"{name} must have 1 or 2 dimensions, got shape {array.shape}.")
        columns = [array] if array.ndim == 1 else list(array.T)
    if not columns:
        raise ValueError(f"{name} has no columns.")
    return columns


def _flatten_fields(library: str, column: Any) -> list[Any]:
    """A polars or pyarrow column as columns of single values that NumPy can hold."""
    module = sys.modules[library]
    if library == "pyarrow":
        if not module.types.is_struct(column.type):
            return [column]
        fields = column.flatten()
    elif isinstance(column.dtype, module.Struct):
        fields = column.struct.unnest().get_columns()
    elif isinstance(column.dtype, module.Array):
        fields = column.arr.to_struct().struct.unnest().get_columns()
    elif isinstance(column.dtype, module.List):
        return [[row if row is None else tuple(row) for row in column.to_list()]]
    else:
        return [column.to_list() if type(column.dtype).__name__.endswith("128") else column]
    return [leaf for field in fields for leaf in _flatten_fields(library, field)]


def get_dictionary_codes(column: Any) -> tuple[Array, Callable[[Indices], Any]] | None:
    """For a categorical, or a long column of Arrow strings: the codes of its values,
    and a function that takes the values of some rows."""
    library = get_library(column)
    is_long = len(column) >= _MIN_ROWS_TO_ENCODE_STRINGS
    # A MultiIndex has no single array.
    if library == "pandas" and getattr(type(column), "levels", None) is None:
        values = column.array if hasattr(type(column), "array") else column
        dtype = values.dtype
        if dtype.name == "category":
            return values.codes, values.take
        if (codes := _get_arrow_codes(values)) is not None:
            return codes
        if is_long and getattr(dtype, "storage", None) == "pyarrow" and dtype.kind in "OU":
            return values.factorize()[0], values.take
    elif library == "polars":
        polars = sys.modules["polars"]
        if is_long and column.dtype == polars.String:
            column = column.cast(polars.Enum(column.unique().drop_nulls()))
        if isinstance(column.dtype, (polars.Categorical, polars.Enum)):
            return column.to_physical().to_numpy(), column.gather
    elif library == "pyarrow":
        arrow = sys.modules["pyarrow"]
        if is_long and column.type in (arrow.string(), arrow.large_string()):
            column = column.dictionary_encode()
        return _get_arrow_codes(column)
    return None


def _get_arrow_codes(column: Any) -> tuple[Array, Callable[[Indices], Any]] | None:
    dictionary = get_arrow_dictionary(column)
    if dictionary is None:
        return None
    unified = unify_dictionary(dictionary)
    return np.asarray(unified.indices), unified.take
