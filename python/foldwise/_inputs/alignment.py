"""Whether two pandas indexes show that pairing their rows by position is a mistake."""

from typing import Any

import numpy as np

from .._types import Array

_REORDERED = "the same pandas index labels in different orders"
_SHIFTED = "pandas indexes that mostly overlap, but with different labels at some positions"


def describe_index_conflict(first: Any, second: Any) -> str | None:
    """Describe the conflict between two unequal pandas indexes, or return None."""
    if not 0 < len(first) == len(second) or first.nlevels != second.nlevels:
        return None
    if first.nlevels > 1:
        return _compare_labels(first, second)
    first, second = _infer_dtype(first), _infer_dtype(second)
    if _is_positional(first):
        return _compare_with_positions(first, second)
    if _is_positional(second):
        return _compare_with_positions(second, first)
    return _compare_labels(first, second)


def _infer_dtype(index: Any) -> Any:
    """`index` with a numeric dtype if it holds numbers as objects, or in one MultiIndex level."""
    return index.get_level_values(0).infer_objects(copy=False)


def _is_positional(index: Any) -> bool:
    """Whether `index` is a default index, 0 to n - 1, or a concatenation of several."""
    if index.dtype.kind not in "iu" or index.hasnans or index[0] != 0:
        return False
    labels = index.to_numpy()
    return bool(((np.diff(labels) == 1) | (labels[1:] == 0)).all())


def _compare_with_positions(positional: Any, other: Any) -> str | None:
    """A default index overlaps with that of any filtered frame, so overlap alone means nothing."""
    if other.dtype.kind not in "iuf":
        return None
    positions, labels = positional.to_numpy(), other.to_numpy()
    excess = labels.max() - positions.max()
    if excess == 0 and np.array_equal(np.sort(positions), np.sort(labels)):
        return _REORDERED
    # One object lost its first row and the other its last. A named index is an id from 1 instead.
    may_be_off_by_one = excess == 1 and len(labels) > 2 and positional.name == other.name
    if may_be_off_by_one and np.array_equal(positions + 1, labels):
        return _SHIFTED
    return None


def _compare_labels(first: Any, second: Any) -> str | None:
    try:
        first_codes, second_codes = _encode_jointly(first, second)
    except TypeError:
        # Unhashable labels cannot identify rows.
        return None
    # `Index.equals` tells apart equal labels of some dtypes, such as two time zones.
    if np.array_equal(first_codes, second_codes):
        return None
    row_count = len(first)
    first_counts = np.bincount(first_codes, minlength=2 * row_count)
    second_counts = np.bincount(second_codes, minlength=2 * row_count)
    shared_count = np.minimum(first_counts, second_counts).sum()
    if shared_count == row_count:
        return _REORDERED
    return _SHIFTED if 2 * shared_count > row_count else None


def _encode_jointly(first: Any, second: Any) -> tuple[Array, Array]:
    labels = first.to_flat_index().append(second.to_flat_index())
    codes, _ = labels.factorize(use_na_sentinel=False)
    return codes[: len(first)], codes[len(first) :]
