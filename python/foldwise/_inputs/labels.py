"""Classes and groups of any type as dense codes, numbered in sorted order."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce
from numbers import Complex, Integral, Number, Real
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import Partition
from .._errors import ArgumentError
from .._types import Array
from .columns import as_array, get_columns, get_dictionary_codes, raise_for_rows
from .containers import get_library


class Labels(NamedTuple):
    partition: Partition
    # The value of each part. A function, as splitting seldom needs it.
    classes: Callable[[], list[Any]]
    # False if some value is a fraction or a collection, and so not a class.
    is_discrete: bool = True


def encode_groups(name: str, data: Any) -> Partition:
    """One part for each distinct row."""
    return join_columns(name, get_columns(name, data))


def join_columns(name: str, columns: list[Any]) -> Partition:
    return reduce(_core.encode_pairs, (encode_column(name, column).partition for column in columns))


def encode_classes(name: str, data: Any) -> Labels:
    """The classes of a classification target of one column."""
    column = data
    if type(data) is not np.ndarray or data.ndim != 1:
        column, *others = get_columns(name, data)
        if others:
            raise ValueError(f"{name} must be one column of class labels, got {len(others) + 1}.")
    labels = None if _starts_with_fraction(column) else encode_column(name, column)
    if labels is None or not labels.is_discrete:
        raise ValueError(
            f"{name} must hold class labels, but it is continuous or holds collections."
        )
    return labels


def _starts_with_fraction(column: Any) -> bool:
    """Avoids encoding a long regression target only to reject it."""
    if len(column) < 10_000 or not isinstance(column, (list, np.ndarray)):
        return False
    floats = (value for value in column[:16] if isinstance(value, (float, np.float32)))
    return any(float(value) % 1 > 0 for value in floats)


def encode_column(name: str, column: Any) -> Labels:
    """Rejects missing values, infinities, and types that have no common order."""
    if type(column) is list:
        return _encode_objects(name, column)
    dictionary = None if type(column) is np.ndarray else get_dictionary_codes(column)
    if dictionary is not None:
        keys, fetch = dictionary
        partition, _ = _core.encode_numbers(keys)
        distinct = as_array(name, fetch(partition.first_rows()))
        return _renumber_by_value(name, partition, _convert_to_list(distinct))
    array = as_array(name, column)
    if array.shape != (len(column),):
        raise ValueError(f"{name} must hold one value per row, but has shape {array.shape}.")
    kind, size = array.dtype.kind, array.itemsize
    if kind in "biumM" or (kind == "f" and size <= 8):
        return _encode_numbers(
            name, array.astype(np.float32) if kind == "f" and size < 4 else array
        )
    if kind in "US" and size > 0:
        text = _core.encode_text(array)
        return Labels(text, lambda: _convert_to_list(array[text.first_rows()]))
    return _encode_objects(name, array.astype(object, copy=False))


def _convert_to_list(values: Array) -> list[Any]:
    # tolist() would turn dates in nanoseconds into integers.
    return list(values) if values.dtype.kind in "mM" else values.tolist()


def _encode_numbers(name: str, array: Array) -> Labels:
    partition, is_integral = _core.encode_numbers(array)
    kind = array.dtype.kind
    if kind in "mM" and np.isnat(array).any():
        raise_for_rows(name, "missing values", np.isnat(array))
    if kind != "f" or is_integral:
        return Labels(partition, lambda: _convert_to_list(array[partition.first_rows()]))
    classes = array[partition.first_rows()]
    _reject_classes(name, "missing values", partition, np.isnan(classes))
    _reject_classes(name, "infinite values", partition, np.isinf(classes))
    return Labels(partition, classes.tolist, bool((classes == np.floor(classes)).all()))


def _encode_objects(name: str, values: Array | list[Any]) -> Labels:
    try:
        partition, distinct = _core.encode_objects(values)
    except TypeError as error:
        raise ArgumentError(f"{name} holds values that cannot be labels ({error}).") from error
    if distinct and isinstance(distinct[0], datetime) and any(map(_is_ambiguous_time, distinct)):
        partition, distinct = _core.encode_objects([_convert_to_utc(value) for value in values])
    return _renumber_by_value(name, partition, distinct)


def _is_ambiguous_time(value: object) -> bool:
    """Python compares times in one zone by the clock, which repeats an hour when it is set back."""
    # pandas compares its timestamps by instant.
    if not isinstance(value, datetime) or value.tzinfo is None or get_library(value):
        return False
    return value.utcoffset() != value.replace(fold=1 - value.fold).utcoffset()


def _convert_to_utc(value: object) -> object:
    return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value


def _renumber_by_value(name: str, partition: Partition, distinct: list[Any]) -> Labels:
    """Renumbers parts by their values, which are given in the order of the parts."""
    types = set(map(type, distinct))
    if len(distinct) > 1000 and (ranks := _rank_as_array(distinct, types)):
        merged = partition.regroup(ranks.ids().astype(np.int64))
        return Labels(merged, lambda: [distinct[index] for index in ranks.first_rows().tolist()])
    is_discrete = types <= {str, int, bool} or _check_values(name, partition, distinct)
    try:
        # An Arrow dictionary may hold a value twice.
        classes = sorted(dict.fromkeys(distinct))
    except TypeError as error:
        names = " and ".join(sorted(kind.__name__ for kind in types))
        raise ArgumentError(
            f"{name} holds values of type {names}, which have no common order; "
            "convert them to one type."
        ) from error
    if classes != distinct:
        rank = dict(zip(classes, range(len(classes)), strict=True))
        partition = partition.regroup(np.fromiter(map(rank.get, distinct), np.int64, len(distinct)))
    return Labels(partition, lambda: classes, is_discrete)


def _rank_as_array(distinct: list[Any], types: set[type]) -> Partition | None:
    """The ranks of values that an array holds exactly."""
    if types == {int} and min(distinct) >= -(2**63) and max(distinct) < 2**63:
        return _core.encode_numbers(np.array(distinct, np.int64))[0]
    if types == {str} and (width := max(map(len, distinct))) <= 64:
        ranks = _core.encode_text(np.array(distinct, f"U{width or 1}"))
        # An array drops trailing NULs.
        return ranks if ranks.n_parts == len(distinct) else None
    return None


def _check_values(name: str, partition: Partition, distinct: list[Any]) -> bool:
    """Rejects values that cannot be labels, and returns whether all the values could be classes."""
    for problem, test in _PROBLEMS.items():
        _reject_classes(name, problem, partition, np.fromiter(map(test, distinct), bool))
    if any(isinstance(value, (tuple, frozenset)) for value in distinct):
        return False
    numbers: list[Any] = [value for value in distinct if isinstance(value, Number)]
    return all(isinstance(value, Integral) or value == int(value) for value in numbers)


def is_missing(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(is_missing, value))
    # NaN and NaT differ from themselves, and pandas' NA answers NA.
    is_itself = value == value
    return value is None or not (is_itself is True or is_itself is np.True_)


_INFINITIES: tuple[Any, ...] = (np.inf, -np.inf)
_PROBLEMS: dict[str, Callable[[Any], bool]] = {
    "missing values": is_missing,
    "complex numbers": lambda value: isinstance(value, Complex) and not isinstance(value, Real),
    "infinite values": lambda value: isinstance(value, Number) and value in _INFINITIES,
}


def _reject_classes(name: str, problem: str, partition: Partition, is_bad: Array) -> None:
    if is_bad.any():
        raise_for_rows(name, problem, is_bad[partition.ids()])
