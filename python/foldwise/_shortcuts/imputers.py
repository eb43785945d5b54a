"""SimpleImputer, on category codes for strings and on an array converted once for numbers."""

from bisect import bisect_left
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_array
from sklearn.utils.validation import FLOAT_DTYPES

from .._data.split_data import SplitData, Subset, TransformedData
from .._inputs.containers import get_library
from .._inputs.take import take_rows
from .._types import Array, Data
from .arrays import as_numeric_array
from .base import Group, decline_invalid_input, require
from .codes import CodedData, CodeTable, compute_offsets, get_code_table, is_nan
from .transformers import TransformerShortcut, get_full_input, get_input_order

_PARAMS = {
    "add_indicator", "copy", "fill_value", "keep_empty_features", "missing_values", "strategy",
}  # fmt: skip
_NUMERIC_STRATEGIES = ("mean", "median")
_EMPTY_COLUMN = "a column has only missing values in the training samples"


class Imputer(TransformerShortcut):
    name = "imputer"
    estimator_types: ClassVar = {"sklearn.impute.SimpleImputer": _PARAMS}
    varying_params: ClassVar = _PARAMS
    min_group_size: ClassVar = 1

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        require(isinstance(estimator.strategy, str), "strategy is a callable")
        missing = estimator.missing_values
        if estimator.strategy in _NUMERIC_STRATEGIES:
            require(is_nan(missing), "missing_values is not NaN")
            return
        is_known = is_nan(missing) or missing is None or type(missing) is str
        require(is_known, "missing_values is not NaN, None or a string")
        require(not estimator.add_indicator, "add_indicator is set")
        fill_value = estimator.fill_value
        require(fill_value is None or type(fill_value) is str, "fill_value is not a string")

    def __init__(self, group: Group, data: SplitData) -> None:
        self.data = data

    def fit(self, estimator: BaseEstimator) -> SplitData:
        is_numeric = estimator.strategy in _NUMERIC_STRATEGIES
        return (_impute_numbers if is_numeric else _impute_strings)(estimator, self.data)


def _impute_numbers(estimator: BaseEstimator, data: SplitData) -> SplitData:
    """Runs the real imputer, on rows of an array instead of a frame."""
    full_input = get_full_input(data)
    is_converted = isinstance(full_input.X, np.ndarray)
    require(estimator.strategy == "median" or not is_converted, "the input needs no conversion")
    X = full_input.precompute("imputer input", lambda: _convert_numbers(full_input.X))
    order = get_input_order(data, X.dtype)

    def get_rows(subset: Subset) -> Array:
        return np.asarray(take_rows(X, data.get_indices(subset)), order=order)

    train = get_rows(Subset.TRAIN)
    present_counts = len(train) - np.isnan(train).sum(axis=0)
    # The real imputer's warning names the column.
    require(present_counts.all(), _EMPTY_COLUMN)
    is_median = estimator.strategy == "median"
    fit_input = _summarize_medians(train, present_counts) if is_median else train
    with decline_invalid_input():
        imputer = clone(estimator).fit(fit_input)
        output = imputer.transform(train)
    return TransformedData(
        data, output, data.get_fit_target(), lambda subset: imputer.transform(get_rows(subset))
    )


def _convert_numbers(X: Data) -> Array:
    # This declines the containers and dtypes on which `check_array` would warn.
    as_numeric_array(X)
    if get_library(X) == "polars" and len(X.shape) == 2:
        # Without a float column, the memory order depends on the nulls in each subset.
        require(any(dtype.is_float() for dtype in X.dtypes), "no polars column has a float dtype")
    with decline_invalid_input():
        array = check_array(X, dtype=FLOAT_DTYPES, ensure_all_finite="allow-nan")
    return np.ascontiguousarray(array)


def _summarize_medians(train: Array, present_counts: Array) -> Array:
    """Two rows that have the same medians as `train`, and NaN in the same columns."""
    if np.signbit(train[train == 0]).any():
        # The sign of a zero median depends on the sorting algorithm.
        return train
    columns = np.array(train.T, order="C")
    columns.sort()
    indices = np.arange(len(columns))
    lower = columns[indices, (present_counts - 1) // 2]
    upper = columns[indices, present_counts // 2]
    medians = (lower + upper) / 2
    return np.stack([medians, np.where(present_counts < len(train), np.nan, medians)])


def _impute_strings(estimator: BaseEstimator, data: SplitData) -> SplitData:
    full_input = get_full_input(data)
    full_input.precompute("has object columns", lambda: _require_object_columns(full_input.X))
    table = get_code_table(data)
    train_codes = table.codes.take(data.get_indices(Subset.TRAIN), axis=0)
    columns = zip(table.categories, table.count_categories(train_codes), strict=True)
    categories, mappings = zip(*(_fill_column(estimator, *each) for each in columns), strict=True)
    pairs = zip(mappings, compute_offsets(categories)[:-1], strict=True)
    new_codes = np.concatenate([mapping + offset for mapping, offset in pairs])
    filled = CodeTable(categories, new_codes.take(table.codes))
    return CodedData(data, filled, partial(get_input_order, data))


def _require_object_columns(X: Data) -> None:
    """Declines numbers before any time is spent on their codes."""
    if get_library(X) == "pandas" and X.ndim == 2:
        require(all(dtype.kind == "O" for dtype in X.dtypes), "a column does not hold strings")
    elif isinstance(X, np.ndarray):
        require(X.dtype == object, f"the input has dtype {X.dtype}")


def _fill_column(estimator: BaseEstimator, categories: Array, counts: Array) -> tuple[Array, Array]:
    """The categories after imputation, and the index among them of each earlier one."""
    require(categories.dtype == object, "a column does not hold strings")
    is_missing = _find_missing(categories, estimator.missing_values)
    present_counts = np.where(is_missing, 0, counts)
    require(present_counts.any(), _EMPTY_COLUMN)
    string_count = len(categories) - sum(type(value) is not str for value in categories[-2:])
    mapping = np.arange(len(categories), dtype=np.int32)
    if estimator.strategy == "most_frequent":
        require(not present_counts[string_count:].any(), "a column has None as a category")
        # The smallest string wins a tie.
        fill_index = int(present_counts.argmax())
    else:
        fill_value = "missing_value" if estimator.fill_value is None else estimator.fill_value
        fill_index = bisect_left(categories[:string_count], fill_value)
        if fill_index == string_count or categories[fill_index] != fill_value:
            inserted = np.array([fill_value], dtype=object)
            categories = np.concatenate(
                [categories[:fill_index], inserted, categories[fill_index:]]
            )
            mapping[fill_index:] += 1
    mapping[is_missing] = fill_index
    return categories, mapping


def _find_missing(categories: Array, missing_value: object) -> Array:
    has_nan = is_nan(categories[-1])
    if not is_nan(missing_value):
        require(not has_nan, "the input has NaN, and missing_values is not NaN")
        return np.asarray(categories == np.array(missing_value, dtype=object))
    is_missing = np.zeros(len(categories), bool)
    is_missing[-1] = has_nan
    return is_missing
