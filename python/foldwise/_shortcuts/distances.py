"""Dot products and squared distances between rows, with a bound on their rounding."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import ddot

from .._types import Array
from .base import require

EPSILON = float(np.finfo(float).eps)
# A block of this many rows stays in the CPU cache between the passes over it.
_BLOCK_ROW_COUNT = 64


def is_integer_valued(X: Array) -> bool:
    return X.dtype.kind in "biu" or bool((np.rint(X) == X).all())


def compute_squared_norms(X: Array) -> Array:
    norms: Array = np.einsum("ij,ij->i", X, X, dtype=float)
    return norms


def take_block(matrix: Array, rows: Array, columns: Array) -> Array:
    """As `matrix[np.ix_(rows, columns)]`, which is slower."""
    block = np.empty((len(rows), len(columns)))
    for start in range(0, len(rows), _BLOCK_ROW_COUNT):
        part = slice(start, start + _BLOCK_ROW_COUNT)
        # The default mode copies `out`. Negative indices wrap as they do in indexing.
        matrix[rows[part]].take(columns, axis=1, out=block[part], mode="wrap")
    return block


def build_symmetric_matrix(indices: Array, compute: Callable[[Array, Array], Array]) -> Array:
    """Calls `compute(rows, columns)` only for blocks that reach the upper triangle."""
    matrix = np.empty((len(indices), len(indices)))
    for start in range(0, len(indices), _BLOCK_ROW_COUNT):
        part = slice(start, start + _BLOCK_ROW_COUNT)
        block = compute(indices[part], indices[start:])
        matrix[start:, part] = block.T
        matrix[part, start:] = block
    return matrix


class PairwiseValues:
    """The dot products of the rows of a float64 X, or with `is_distance` the squared distances."""

    def __init__(self, X: Array, is_distance: bool, is_stored: bool) -> None:
        self._X = X
        self._is_distance = is_distance
        self._norms = compute_squared_norms(X)
        self.max_squared_norm = float(self._norms.max())
        require(self.max_squared_norm < 1e100, "X has values that are huge or not finite")
        # The largest difference between two orders of summation.
        self.error = 0.0
        if not (self.max_squared_norm < 2**50 and is_integer_valued(X)):
            term_count = (X.shape[1] + 4) * (4 if is_distance else 1)
            self.error = term_count * EPSILON * self.max_squared_norm + 1e-300
        self._stored: Array | None = None
        if is_stored:
            self._stored = build_symmetric_matrix(np.arange(len(X)), self.get_block)

    def get_block(self, rows: Array, columns: Array) -> Array:
        """A new array."""
        if self._stored is not None:
            return take_block(self._stored, rows, columns)
        if not self._is_distance:
            products: Array = self._X[rows] @ self._X[columns].T
            return products
        distances: Array = (-2 * self._X[rows]) @ self._X[columns].T
        distances += self._norms[rows, None]
        distances += self._norms[columns]
        return distances

    def compute_as_libsvm(self, rows: Array, columns: Array) -> Array:
        """One value for each pair, from the BLAS routine and in the order that training uses."""
        products = self._multiply_pairs(rows, columns)
        if not self._is_distance:
            return products
        norm_sums = self._multiply_pairs(rows, rows) + self._multiply_pairs(columns, columns)
        distances: Array = norm_sums - 2 * products
        return distances

    def _multiply_pairs(self, rows: Array, columns: Array) -> Array:
        pairs = zip(rows.tolist(), columns.tolist(), strict=True)
        return np.array([ddot(self._X[row], self._X[column]) for row, column in pairs])
