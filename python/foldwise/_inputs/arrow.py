"""Arrow dictionary columns, which NumPy and pandas convert wrongly when a null is present."""

import sys
from typing import Any

import numpy as np

from .._types import Array
from .containers import get_library


def get_arrow_dictionary(column: Any) -> Any:
    """Return the dictionary array behind a pyarrow or pandas column, or None if it is not one."""
    if get_library(column) == "pyarrow":
        return column if _is_dictionary(getattr(column, "type", None)) else None
    if _is_pandas_dictionary(column.dtype):
        return getattr(column, "array", column).__arrow_array__()
    return None


def convert_to_numpy(data: Any) -> Array:
    """Convert a pyarrow or pandas column or table, decoding its Arrow dictionaries first."""
    is_arrow = get_library(data) == "pyarrow"
    if len(getattr(data, "shape", ())) == 2:
        if is_arrow:
            has_dictionary = hasattr(data, "schema") and any(map(_is_dictionary, data.schema.types))
        else:
            has_dictionary = any(map(_is_pandas_dictionary, data.dtypes))
        if has_dictionary:
            columns = data.columns if is_arrow else [column for _, column in data.items()]
            return np.column_stack([convert_to_numpy(column) for column in columns])
    elif (dictionary := get_arrow_dictionary(data)) is not None:
        return np.asarray(_decode_dictionary(dictionary))
    # pandas looks up np.asarray's protocols among its labels, which takes ten times as long.
    return np.asarray(data if is_arrow else data.to_numpy())


def unify_dictionary(column: Any) -> Any:
    """Return a dictionary column as one array, from which rows can be taken."""
    arrow = sys.modules["pyarrow"]
    chunks = getattr(column, "chunks", [column])
    if any(chunk.dictionary.null_count for chunk in chunks):
        # Arrow cannot unify dictionaries that contain a null.
        column = _decode_dictionary(column).dictionary_encode()
    column = _widen_dictionary(column)
    return column.combine_chunks() if isinstance(column, arrow.ChunkedArray) else column


def _widen_dictionary(column: Any) -> Any:
    """Joined chunks may need wider codes, and Arrow cannot take rows of string views."""
    arrow = sys.modules["pyarrow"]
    value_type = column.type.value_type
    if value_type == arrow.string_view():
        value_type = arrow.large_string()
    return column.cast(arrow.dictionary(arrow.int32(), value_type))


def _decode_dictionary(column: Any) -> Any:
    widened = _widen_dictionary(column)
    return widened.cast(widened.type.value_type)


def _is_dictionary(arrow_type: object) -> bool:
    return arrow_type is not None and isinstance(arrow_type, sys.modules["pyarrow"].DictionaryType)


def _is_pandas_dictionary(dtype: object) -> bool:
    return _is_dictionary(getattr(dtype, "pyarrow_dtype", None))
