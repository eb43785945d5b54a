"""A brute Euclidean search for rows of small integers, whose distances float32 holds exactly."""

import numpy as np

from .._types import Array

# The distances of one block of queries stay in the CPU cache.
_BLOCK_VALUE_COUNT = 1 << 17
_MIN_BLOCK_ROW_COUNT = 64


def get_max_squared_norm(row_count: int) -> int:
    """Below it, a squared distance fits in a float32, and with a row index in an int32."""
    return min(1 << 24, 1 << (31 - row_count.bit_length())) // 4


def find_nearest_rows(X: Array, queries: Array, count: int) -> tuple[Array, Array]:
    """The ascending distances and the indices of each query's `count` nearest rows of X."""
    # The low bits of a key hold the row index, as values partition much faster than indices do.
    shift = len(X).bit_length()
    right, left = _append_norms(X, -1), _append_norms(queries, -2)
    left[:, :-2] *= -2
    left *= 1 << shift
    indices = np.arange(len(X), dtype=np.int32)
    block_size = max(_BLOCK_VALUE_COUNT // len(X), _MIN_BLOCK_ROW_COUNT)
    nearest = np.empty((len(queries), count), np.int32)
    for start in range(0, len(queries), block_size):
        keys = (left[start : start + block_size] @ right.T).astype(np.int32)
        keys |= indices
        keys.partition(count - 1, axis=1)
        nearest[start : start + block_size] = keys[:, :count]
    nearest.sort(axis=1)
    return np.sqrt(nearest >> shift), nearest & ((1 << shift) - 1)


def _append_norms(X: Array, norm_column: int) -> Array:
    """Appends the squared norms and ones, so that one matrix product gives squared distances."""
    rows = np.ones((len(X), X.shape[1] + 2), np.float32)
    rows[:, :-2] = X
    rows[:, norm_column] = np.einsum("ij,ij->i", rows[:, :-2], rows[:, :-2])
    return rows
