"""Encoders: a fit is a count of codes, and a transform is a lookup by code."""

from numbers import Integral
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._data.split_data import ComputedData, SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._sklearn_compat import get_version
from .._types import Array, Data
from .base import Group, decline_invalid_input, require
from .codes import get_code_table, is_nan
from .transformers import Order, TransformerShortcut, make_sparse_output

_COMMON_PARAMS = {"categories", "dtype", "handle_unknown", "max_categories", "min_frequency"}
_ONE_HOT_PARAMS = {*_COMMON_PARAMS, "drop", "feature_name_combiner", "sparse_output"}
_ORDINAL_PARAMS = {*_COMMON_PARAMS, "encoded_missing_value", "unknown_value"}
_ORDINAL_DTYPES = ("float32", "float64", "int32", "int64")
_ONE_HOT_DTYPES = (*_ORDINAL_DTYPES, "bool", "int8", "int16", "uint8")
# The rank or output column of a category that has none.
_ABSENT = -1


class _Encoder(TransformerShortcut):
    min_group_size: ClassVar = 1
    dtypes: ClassVar[tuple[str, ...]]

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        require(isinstance(estimator.categories, str), "categories is a list")
        with decline_invalid_input():
            dtype = np.dtype(estimator.dtype)
        is_known = estimator.dtype is not None and dtype.isnative and dtype.name in cls.dtypes
        require(is_known, f"dtype is {estimator.dtype}")

    def __init__(self, group: Group, data: SplitData) -> None:
        self.data = data
        self.table = get_code_table(data)
        self.counts = self.table.count_categories(self.get_codes(Subset.TRAIN))

    def get_codes(self, subset: Subset) -> Array:
        return self.table.codes.take(self.data.get_indices(subset), axis=0)

    def find_unknown_columns(self) -> Array:
        """For each column, whether a test sample has a category that no training sample has."""
        is_unknown = np.concatenate(self.counts) == 0
        return np.asarray(is_unknown.take(self.get_codes(Subset.TEST)).any(axis=0))

    def require_known(self) -> None:
        """The real encoder then gives its own warning or error."""
        require(not self.find_unknown_columns().any(), "a test sample has an unknown category")

    def rank_categories(self, estimator: BaseEstimator, counts: Array) -> tuple[Array, bool]:
        """One column's ranks, and whether the highest is that of its infrequent categories."""
        known = np.flatnonzero(counts)
        sample_count = len(self.data.get_indices(Subset.TRAIN))
        is_infrequent = _find_infrequent(estimator, counts[known], sample_count)
        frequent = known[~is_infrequent]
        ranks = np.full(len(counts), _ABSENT, np.int32)
        ranks[known] = len(frequent)
        ranks[frequent] = np.arange(len(frequent))
        return ranks, len(frequent) < len(known)


def _find_infrequent(estimator: BaseEstimator, counts: Array, sample_count: int) -> Array:
    min_count = estimator.min_frequency or 0
    if not isinstance(min_count, Integral):
        min_count = sample_count * min_count
    is_infrequent: Array = counts < min_count
    limit = estimator.max_categories
    if limit is not None and np.count_nonzero(~is_infrequent) >= limit:
        # The infrequent categories together count as one toward the limit.
        excess_count = len(counts) - int(limit) + 1
        is_infrequent[np.argsort(counts, kind="stable")[:excess_count]] = True
    return is_infrequent


class OneHotCodes(_Encoder):
    name = "one-hot codes"
    estimator_types: ClassVar = {"sklearn.preprocessing.OneHotEncoder": _ONE_HOT_PARAMS}
    varying_params: ClassVar = _ONE_HOT_PARAMS
    dtypes: ClassVar = _ONE_HOT_DTYPES

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        require(isinstance(estimator.drop, str | None), "drop is an array")

    def fit(self, estimator: BaseEstimator) -> SplitData:
        warns = estimator.drop is not None or estimator.handle_unknown == "warn"
        has_limits = estimator.min_frequency is not None or estimator.max_categories is not None
        if estimator.handle_unknown == "error" or (warns and has_limits):
            self.require_known()
        columns_by_code, width = self._assign_columns(estimator)
        require(width, "drop leaves no columns")
        build_output = _build_sparse if estimator.sparse_output else _build_dense

        def transform(subset: Subset) -> Data:
            if warns and subset is Subset.TEST:
                _warn_about_unknown(estimator, self.find_unknown_columns())
            columns = columns_by_code.take(self.get_codes(subset))
            return build_output(columns, width, np.dtype(estimator.dtype))

        return ComputedData(self.data, transform)

    def _assign_columns(self, estimator: BaseEstimator) -> tuple[Array, int]:
        """The output column of each code, and the number of output columns."""
        columns, width = [], 0
        for counts in self.counts:
            ranks, has_infrequent = self.rank_categories(estimator, counts)
            rank_count = int(ranks.max()) + 1
            if has_infrequent and estimator.handle_unknown == "infrequent_if_exist":
                ranks[counts == 0] = rank_count - 1
            is_binary = estimator.drop == "if_binary" and rank_count == 2
            drop_count = int(estimator.drop == "first" or is_binary)
            columns.append(np.where(ranks < drop_count, _ABSENT, ranks + (width - drop_count)))
            width += rank_count - drop_count
        return np.concatenate(columns), width


def _warn_about_unknown(encoder: BaseEstimator, has_unknown: Array) -> None:
    """Makes the real encoder warn, on one sample that is unknown in the same columns."""
    if not has_unknown.any():
        return
    known = np.tile([[0], [1]], len(has_unknown))
    try:
        clone(encoder).fit(known).transform(2 * has_unknown[None, :])
    except UserWarning as error:
        raise ShortcutUnsupportedError("a warning filter raises for unknown categories") from error


def _build_sparse(columns: Array, width: int, dtype: np.dtype) -> Data:
    is_stored = columns != _ABSENT
    indices = columns[is_stored]
    indptr = np.zeros(len(columns) + 1, np.int32)
    np.cumsum(is_stored.sum(axis=1), out=indptr[1:])
    values = np.ones(len(indices), dtype)
    return make_sparse_output((values, indices, indptr), (len(columns), width))


def _build_dense(columns: Array, width: int, dtype: np.dtype) -> Array:
    output = np.zeros((len(columns), width), dtype)
    positions = columns + np.arange(0, output.size, width)[:, None]
    output.ravel()[positions[columns != _ABSENT]] = 1
    return output


class OrdinalCodes(_Encoder):
    name = "ordinal codes"
    estimator_types: ClassVar = {"sklearn.preprocessing.OrdinalEncoder": _ORDINAL_PARAMS}
    varying_params: ClassVar = _ORDINAL_PARAMS
    dtypes: ClassVar = _ORDINAL_DTYPES

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        is_consistent = (estimator.unknown_value is None) == (estimator.handle_unknown == "error")
        require(is_consistent, "unknown_value does not match handle_unknown")

    def fit(self, estimator: BaseEstimator) -> SplitData:
        if estimator.handle_unknown == "error":
            self.require_known()
        columns = zip(self.table.categories, self.counts, strict=True)
        values_by_code = np.concatenate([self._assign_values(estimator, *each) for each in columns])
        order: Order = "C" if get_version() == "1.9" else "F"

        def transform(subset: Subset) -> Array:
            return np.asarray(values_by_code.take(self.get_codes(subset)), order=order)

        return ComputedData(self.data, transform)

    def _assign_values(self, estimator: BaseEstimator, categories: Array, counts: Array) -> Array:
        """The output value of each category of one column."""
        is_missing = np.zeros(len(counts), bool)
        is_missing[-1] = is_nan(categories[-1]) and counts[-1] > 0
        present_counts = np.where(is_missing, 0, counts)
        ranks, _ = self.rank_categories(estimator, present_counts)
        values = ranks.astype(estimator.dtype)
        if estimator.unknown_value is not None:
            _check_reserved_value(estimator, "unknown_value", present_counts)
            values[counts == 0] = estimator.unknown_value
        if is_missing[-1]:
            _check_reserved_value(estimator, "encoded_missing_value", present_counts)
            values[-1] = estimator.encoded_missing_value
        return values


def _check_reserved_value(estimator: BaseEstimator, name: str, counts: Array) -> None:
    value = getattr(estimator, name)
    if is_nan(value):
        require(np.dtype(estimator.dtype).kind == "f", f"{name} is NaN and dtype is an integer")
    else:
        require(isinstance(value, Integral) and abs(int(value)) < 2**31, f"{name} is not an int32")
        require(not 0 <= value < np.count_nonzero(counts), f"{name} may be the rank of a category")
