"""Rows by position, in the container that they came in."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._types import Array, Indices
from .containers import get_library

# Below this many rows, taking a frame apart into columns costs more than our faster copy saves.
_MIN_ROWS_TO_TAKE_BY_COLUMN = 50_000
# pandas warns about frames that are held in this many blocks.
_MAX_BLOCK_COUNT = 100


def make_indexable(data: Any) -> Any:
    """`data` in a form from which rows can be taken again and again."""
    if type(data) is np.ndarray:
        return data
    if get_library(data) == "scipy":
        return data.tocsr()
    if hasattr(data, "__getitem__") or hasattr(data, "iloc") or not hasattr(data, "__array__"):
        return data
    return np.asarray(data)


def take_rows(data: Any, rows: Indices) -> Any:
    return take_subsets(data, [rows])[0]


def take_subsets(data: Any, subsets: Sequence[Indices]) -> list[Any]:
    """A copy of each set of rows. The rows must be in range and not negative."""
    if type(data) is np.ndarray or type(data) is np.memmap:
        return _take_array(data, subsets)
    library = get_library(data)
    taken = None
    if library == "pandas":
        taken = _take_pandas(data, subsets)
    elif library == "pyarrow":
        taken = _take_arrow_table(data, subsets)
    elif library == "scipy" and data.format == "csr" and data.ndim == 2:
        taken = [_take_csr(data, rows) for rows in subsets]
    return taken or [_take_other(data, library, rows) for rows in subsets]


def _take_other(data: Any, library: str | None, rows: Indices) -> Any:
    if type(data) is list:
        return _core.take_list(data, rows)
    if library in ("pandas", "pyarrow") or hasattr(data, "iloc"):
        return data.take(rows)
    if hasattr(data, "shape"):
        return data[rows]
    try:
        return [data[row] for row in rows.tolist()]
    except (KeyError, TypeError) as error:
        raise TypeError(
            f"Rows cannot be taken by position from a {type(data).__name__}; "
            "pass an array, a data frame or a list."
        ) from error


def _take_array(array: Array, subsets: Sequence[Indices]) -> list[Array]:
    (taken,) = _core.take_arrays([array], subsets)
    if taken is None and _is_plain(array.dtype) and 2 * sum(map(len, subsets)) >= len(array):
        # When most rows are taken, it is faster to make each one contiguous first.
        (taken,) = _core.take_arrays([np.ascontiguousarray(array)], subsets)
    return taken or [array[rows] for rows in subsets]


def _take_table(table: Array, subsets: Sequence[Indices]) -> list[Array]:
    """Keeps a table that is stored by column that way."""
    if table.flags.f_contiguous and table.size:
        return [columns.T for columns in _core.take_columns(table, subsets)]
    return _take_array(table, subsets)


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biufc"


def _take_csr(matrix: Any, rows: Indices) -> Any:
    if not len(rows):
        return matrix[rows]
    # A row's two bounds are adjacent, so one lookup fetches both.
    bounds = np.lib.stride_tricks.sliding_window_view(matrix.indptr, 2)
    starts, ends = take_rows(bounds, rows).astype(np.int64).T
    offsets = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(ends - starts, out=offsets[1:])
    starts = np.ascontiguousarray(starts)
    data, indices = (
        _core.take_spans(np.ascontiguousarray(values), starts, offsets)
        for values in (matrix.data, matrix.indices)
    )
    # Repeated rows can outgrow the index type, and then the constructor widens both arrays.
    fits = offsets[-1] <= np.iinfo(indices.dtype).max
    indptr = offsets.astype(indices.dtype) if fits else offsets
    return type(matrix)((data, indices, indptr), shape=(len(rows), matrix.shape[1]))


def _take_arrow_table(table: Any, subsets: Sequence[Indices]) -> list[Any] | None:
    """None where Arrow's own take is the better way."""
    arrow = sys.modules["pyarrow"]
    if type(table) is not arrow.Table or sum(map(len, subsets)) < _MIN_ROWS_TO_TAKE_BY_COLUMN:
        return None
    plain = {
        key: column.to_numpy()
        for key, column in enumerate(table.columns)
        if not column.null_count
        and (arrow.types.is_integer(column.type) or arrow.types.is_floating(column.type))
    }
    if not plain:
        return None
    copies = dict(zip(plain, _core.take_arrays(list(plain.values()), subsets), strict=True))
    tables = []
    for subset_index, rows in enumerate(subsets):
        columns = [
            arrow.array(copy[subset_index]) if (copy := copies.get(key)) else column.take(rows)
            for key, column in enumerate(table.columns)
        ]
        tables.append(arrow.Table.from_arrays(columns, schema=table.schema))
    return tables


def _take_pandas(data: Any, subsets: Sequence[Indices]) -> list[Any] | None:
    """None where pandas' own take is the better way."""
    pandas = sys.modules["pandas"]
    if type(data) is pandas.Series and _is_plain(data.dtype):
        parts = zip(
            _take_array(data.values, subsets), _take_index(data.index, subsets), strict=True
        )
        taken = [pandas.Series(values, index, copy=False) for values, index in parts]
    elif type(data) is not pandas.DataFrame:
        return None
    # No public attribute tells whether `values` is a view, or a costly conversion.
    elif data._mgr.is_single_block and _is_plain(data._mgr.blocks[0].dtype):
        parts = zip(
            _take_table(data.values, subsets), _take_index(data.index, subsets), strict=True
        )
        taken = [_make_frame(values, index, data.columns.view()) for values, index in parts]
    elif (
        sum(map(len, subsets)) >= _MIN_ROWS_TO_TAKE_BY_COLUMN
        and 0 < data.shape[1] < _MAX_BLOCK_COUNT
    ):
        taken = _take_by_column(data, subsets)
    else:
        return None
    # This carries over the name, attrs and flags.
    return [subset.__finalize__(data, method="take") for subset in taken]


def _make_frame(values: Array, index: Any, columns: Any) -> Any:
    """Skips the inference of pandas' constructor, which takes longer than a small copy."""
    from pandas.api.internals import create_dataframe_from_blocks

    return create_dataframe_from_blocks([(values.T, np.arange(len(columns)))], index, columns)


def _take_index(index: Any, subsets: Sequence[Indices]) -> list[Any]:
    pandas = sys.modules["pandas"]
    counts_rows = type(index) is pandas.RangeIndex and index.start == 0 and index.step == 1
    return [
        # pandas keeps evenly spaced rows as a range.
        pandas.Index(rows.copy(), name=index.name, copy=False)
        if counts_rows and len(rows) > 2 and rows[1] - rows[0] != rows[2] - rows[1]
        else index.take(rows)
        for rows in subsets
    ]


def _take_by_column(frame: Any, subsets: Sequence[Indices]) -> list[Any]:
    pandas = sys.modules["pandas"]
    columns = dict(enumerate(column for _, column in frame.items()))
    plain = {key: column.values for key, column in columns.items() if _is_plain(column.dtype)}
    copies = dict(zip(plain, _core.take_arrays(list(plain.values()), subsets), strict=True))
    frames = []
    for subset_index, index in enumerate(_take_index(frame.index, subsets)):
        taken_columns = {}
        for key, column in columns.items():
            copy = copies.get(key)
            values = copy[subset_index] if copy else column.array.take(subsets[subset_index])
            taken_columns[key] = pandas.Series(values, index, column.dtype, copy=False)
        frames.append(pandas.DataFrame(taken_columns, index, copy=False))
        frames[-1].columns = frame.columns.view()
    return frames
