"""Classification targets: one column of labels, or a multilabel matrix."""

from typing import Any

import numpy as np

from .._errors import ArgumentError
from .._types import Array, Indices
from .columns import as_array, get_columns
from .containers import get_library, has_pandas_index
from .labels import encode_classes, encode_column
from .numbers import as_numbers, require_finite

_PLAIN_TYPES = (int, float, np.bool_, np.integer, np.floating)


class Indicator:
    """A multilabel target: a boolean array, or a canonical CSR matrix that stores no zeros."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self.shape: tuple[int, int] = matrix.shape

    def __len__(self) -> int:
        return self.shape[0]

    def dense(self) -> Array:
        return (
            self.matrix
            if isinstance(self.matrix, np.ndarray)
            else self.matrix.astype(bool).toarray()
        )

    def count_ones(self, indices: Indices | slice) -> Array:
        """The number of ones in each column, among the given rows."""
        return np.ravel(self.matrix[indices].sum(axis=0))

    def ones(self, columns: Indices | None = None) -> Indices:
        """The ascending positions of the ones, counted row by row, within the given columns."""
        matrix = self.matrix if columns is None else self.matrix[:, columns]
        if isinstance(matrix, np.ndarray):
            return np.flatnonzero(matrix)
        matrix = matrix if columns is None else matrix.sorted_indices()
        # Counting the rows that end at each entry is twice as fast as np.repeat.
        positions: Indices = np.bincount(matrix.indptr[1:], minlength=1)[:-1].cumsum(dtype=np.int64)
        positions *= matrix.shape[1]
        positions += matrix.indices[: len(positions)]
        return positions


def as_target(name: str, data: Any) -> Any:
    """An `Indicator`, or one column that is not empty, as an array if it holds plain numbers."""
    if type(data) is np.ndarray and data.ndim == 1:
        column = data
    elif get_library(data) == "scipy":
        return _sparse_indicator(name, data)
    else:
        column, *others = get_columns(name, data)
        if others:
            matrix = as_numbers(name, data)
            return Indicator(matrix if matrix.dtype == bool else _find_ones(name, matrix))
        if get_library(column) == "pandas" and column.dtype.kind in "biuf":
            column = as_array(name, column)
    if not len(column):
        raise ValueError(f"{name} is empty.")
    return column


def _find_ones(name: str, values: Array) -> Array:
    """Where the ones are, among zeros or among minus ones."""
    is_marked: Array = values == 1
    blanks = values.size - np.count_nonzero(is_marked)
    if not any(np.count_nonzero(values == blank) == blanks for blank in (0, -1)):
        require_finite(name, values)
        raise ValueError(
            f"{name} has several columns, but is not a multilabel matrix of zeros and ones: its "
            f"values run from {values.min()} to {values.max()}. Pass labels, not probabilities."
        )
    return is_marked


def _sparse_indicator(name: str, matrix: Any) -> Indicator:
    if matrix.ndim != 2 or matrix.shape[1] < 2 or not matrix.shape[0]:
        raise ArgumentError(
            f"{name} may be sparse only as a multilabel matrix, got {matrix.shape}."
        )
    matrix = matrix.tocsr()
    if matrix.has_canonical_format and (matrix.data == 1).all():
        return Indicator(matrix)
    matrix = matrix.copy()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not (matrix.data == 1).all():
        raise ValueError(f"{name} is sparse, so it must be a multilabel matrix of zeros and ones.")
    return Indicator(matrix)


def convert_object_labels(y: Any) -> Any:
    """Give booleans or numbers of dtype object their plain dtype, in the same container.

    Returns `y` itself if there is nothing to convert, or if converting would change a value.
    """
    if isinstance(y, np.ndarray) or (has_pandas_index(y) and y.ndim == 1):
        dtype = _infer_plain_dtype(y)
        return y if dtype is None else y.astype(dtype)
    if not has_pandas_index(y):
        return y
    converted = y
    for position, (_, column) in enumerate(y.items()):
        if (dtype := _infer_plain_dtype(column)) is not None:
            converted = y.copy(deep=False) if converted is y else converted
            converted.isetitem(position, column.astype(dtype))
    return converted


def _infer_plain_dtype(values: Any) -> np.dtype[Any] | None:
    if values.dtype != object or not values.size:
        return None
    objects = np.asarray(values).ravel()
    if not isinstance(objects[0], _PLAIN_TYPES):
        return None
    if not all(issubclass(kind, _PLAIN_TYPES) for kind in set(map(type, objects))):
        return None
    inferred = np.array(objects.tolist())
    if inferred.dtype.kind == "f":
        # Integers above 2**53 beside floats would be rounded.
        is_exact = (inferred.astype(object) == objects) | np.isnan(inferred)
        return inferred.dtype if is_exact.all() else None
    return inferred.dtype if inferred.dtype.kind in "biu" else None


def merge_classes(names: str, *classes: list[Any]) -> list[Any]:
    try:
        return sorted(set().union(*classes))
    except TypeError as error:
        types = sorted({type(label).__name__ for labels in classes for label in labels})
        raise ArgumentError(f"{names} mix labels of type {' and '.join(types)}.") from error


def recode_labels(codes: Array, classes: list[Any], new_classes: list[Any]) -> Array:
    """Codes into `new_classes`, where a class that they lack gets the code after the last."""
    if classes == new_classes:
        return codes
    absent = len(new_classes)
    code_by_label = dict(zip(new_classes, range(absent), strict=True))
    table = np.array(
        [code_by_label.get(label, absent) for label in classes], np.min_scalar_type(absent)
    )
    return table[codes]


def encode_jointly(truth: Any, predicted: Any) -> tuple[list[Any], Array, Array]:
    """The sorted classes of two columns, and both columns as codes into them."""
    left, right = encode_classes("y_true", truth), encode_classes("y_pred", predicted)
    in_left, in_right = left.classes(), right.classes()
    classes = (
        in_left if in_left == in_right else merge_classes("y_true and y_pred", in_left, in_right)
    )
    return (
        classes,
        recode_labels(left.partition.ids(), in_left, classes),
        recode_labels(right.partition.ids(), in_right, classes),
    )


def as_label_list(labels: Any, classes: list[Any]) -> list[Any]:
    """The `labels` argument, whose values must be of a kind with the target's `classes`."""
    column, *others = get_columns("labels", labels)
    if others:
        raise ValueError("labels must be a flat list of classes.")
    encoded = encode_column("labels", column)
    distinct = encoded.classes()
    merge_classes("labels and y_true", distinct[:1], classes[:1])
    return [distinct[code] for code in encoded.partition.ids().tolist()]
