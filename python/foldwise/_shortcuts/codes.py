"""Categorical columns as integer codes, made once for all the splits."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from .._data.split_data import ComputedData, SplitData, Subset
from .._inputs.containers import get_library
from .._types import Array, Data
from .base import decline_invalid_input, require
from .transformers import Order, get_full_input

_MAX_EXACT_INTEGER = 2**53


def is_nan(value: object) -> bool:
    return isinstance(value, (float, np.floating)) and bool(np.isnan(value))


class CodeTable:
    """`codes` has the shape of X, and indexes the concatenation of each column's `categories`.

    Categories are in an encoder's order: sorted, then None, then NaN. They include those of test
    samples, so a fit must ignore any whose training count is zero.
    """

    def __init__(self, categories: Sequence[Array], codes: Array) -> None:
        self.categories = categories
        self.codes = codes
        self.offsets = compute_offsets(categories)

    def count_categories(self, codes: Array) -> list[Array]:
        """For each column, the number of occurrences of each category in `codes`."""
        counts = np.bincount(codes.ravel(), minlength=self.offsets[-1])
        return [counts[start:stop] for start, stop in pairwise(self.offsets)]

    @cached_property
    def values(self) -> Array:
        return np.concatenate(self.categories)


def compute_offsets(categories: Sequence[Array]) -> list[int]:
    offsets: list[int] = np.cumsum([0, *map(len, categories)]).tolist()
    return offsets


class CodedData(ComputedData):
    """An object array, which is built only if the next step does not read `table`."""

    def __init__(self, parent: SplitData, table: CodeTable, get_order: Callable[[], Order]) -> None:
        def decode_rows(subset: Subset) -> Array:
            values = table.values[table.codes[parent.get_indices(subset)]]
            return np.asarray(values, order=get_order())

        super().__init__(parent, decode_rows)
        self.table = table


def get_code_table(data: SplitData) -> CodeTable:
    source = data.unwrap()
    if isinstance(source, CodedData):
        return source.table
    full_input = get_full_input(data)
    return full_input.precompute("category codes", lambda: _encode_table(full_input.X))


def _encode_table(X: Data) -> CodeTable:
    library = get_library(X)
    is_known = library in ("pandas", "polars") or type(X) is np.ndarray
    require(is_known, f"the input is a {type(X).__name__}")
    require(len(X.shape) == 2 and X.shape[1], f"the input has shape {X.shape}")
    require(X.shape[0] * X.shape[1] < 2**30, "the codes could overflow int32")
    with decline_invalid_input():
        validate_data(BaseEstimator(), X, skip_check_array=True)
        columns: Iterable[tuple[Array, Array]]
        if library == "pandas":
            require(X.columns.is_unique, "the column names repeat")
            columns = (_encode_series(column) for _, column in X.items())
        else:
            array = np.asarray(X)
            # The dtype to which polars converts numbers depends on the nulls in the subset.
            require(library is None or array.dtype == object, "a polars column is numeric")
            columns = map(_encode_array, array.T)
        codes = np.empty(X.shape, np.int32)
        categories, offset = [], 0
        for index, (column_categories, column_codes) in enumerate(columns):
            codes[:, index] = column_codes + offset
            categories.append(column_categories)
            offset += len(column_categories)
    return CodeTable(categories, codes)


def _encode_series(column: Data) -> tuple[Array, Array]:
    if column.dtype.name in ("category", "str", "string"):
        # This creates a Python object per category instead of per sample.
        codes, uniques = column.array.factorize(use_na_sentinel=False)
        categories, ranks = _encode_array(np.asarray(uniques))
        return categories, ranks[codes]
    if isinstance(column.dtype, np.dtype):
        return _encode_array(column.to_numpy())
    require(not column.dtype.name.startswith("Sparse"), "a column is sparse")
    return _encode_array(check_array(column, ensure_2d=False, dtype=None, ensure_all_finite=False))


def _encode_array(column: Array) -> tuple[Array, Array]:
    """The categories, and the index among them of each value."""
    if column.dtype == object:
        return _encode_strings(column.tolist())
    require(column.dtype.kind in "biufU", f"a column has dtype {column.dtype}")
    categories, codes = np.unique(column, return_inverse=True)
    if column.dtype.kind == "f":
        # Integers with a missing value become floats, in some subsets only.
        is_inexact = np.abs(categories.astype(np.float64)) >= _MAX_EXACT_INTEGER
        require(not is_inexact.any(), "a category is infinite or exceeds 2**53")
    return categories, codes


def _encode_strings(values: list[object]) -> tuple[Array, Array]:
    uniques = set(values)
    strings = sorted(value for value in uniques if type(value) is str)
    others = uniques.difference(strings)
    nans = others - {None}
    require(strings and all(map(is_nan, nans)), "an object column does not hold strings")
    categories = [*strings, *(others - nans), *([np.nan] if nans else [])]
    indices: dict[object, int] = {value: index for index, value in enumerate(categories)}
    # Each NaN object is a key of its own.
    indices |= dict.fromkeys(nans, len(categories) - 1)
    codes = np.fromiter(map(indices.__getitem__, values), np.int32, len(values))
    return np.array(categories, dtype=object), codes
