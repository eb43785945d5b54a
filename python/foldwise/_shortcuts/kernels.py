"""Kernel matrices on which libsvm's solver takes the steps that it takes on its own kernel.

The solver reads the diagonal as float64 and every other value as float32. A value is recomputed
with libsvm's arithmetic if it is on the diagonal, or if its rounding could change that float32.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from .._types import Array
from .base import require
from .distances import EPSILON, PairwiseValues, build_symmetric_matrix

# Recomputing a larger share of the values one at a time would cost more than sharing gains.
_MAX_RECOMPUTED_SHARE = 0.002


class Kernel(NamedTuple):
    name: str
    gamma: float
    coef0: float
    degree: int

    @np.errstate(all="ignore")
    def compute_block(
        self, pairs: PairwiseValues, rows: Array, columns: Array
    ) -> tuple[Array, Array | float]:
        """The kernel's values, and a bound on their differences from libsvm's."""
        values = pairs.get_block(rows, columns)
        if self.name == "linear":
            return values, pairs.error
        arguments = self._convert_to_arguments(values)
        if self.name == "rbf":
            values = np.exp(arguments, out=arguments)
            return values, values * self.get_rbf_relative_error(pairs)
        error = self.gamma * pairs.error
        if error:
            error += 4 * EPSILON * (self.gamma * pairs.max_squared_norm + abs(self.coef0))
        if self.name == "sigmoid":
            values = np.tanh(arguments, out=arguments)
            return values, error + 8 * EPSILON * np.abs(values)
        slopes = self.degree * _compute_power(np.abs(arguments) + error, self.degree - 1)
        return _compute_power(arguments, self.degree), slopes * error

    def get_rbf_relative_error(self, pairs: PairwiseValues) -> float:
        error = self.gamma * pairs.error + 8 * EPSILON
        require(error < 1e-9, "gamma times the squared norms of X is too large to bound rounding")
        return error

    def build_matrix(self, pairs: PairwiseValues, indices: Array) -> Array:
        matrix = build_symmetric_matrix(indices, partial(self._compute_solver_block, pairs))
        is_rbf = self.name == "rbf"
        np.fill_diagonal(matrix, 1 if is_rbf else self._compute_as_libsvm(pairs, indices, indices))
        return matrix

    @np.errstate(all="ignore")
    def _compute_solver_block(self, pairs: PairwiseValues, rows: Array, columns: Array) -> Array:
        values, errors = self.compute_block(pairs, rows, columns)
        lower, upper = np.empty((2, *values.shape), np.float32)
        np.subtract(values, errors, out=lower)
        np.add(values, errors, out=upper)
        ambiguous = np.flatnonzero(lower != upper)
        if len(ambiguous):
            is_rare = len(ambiguous) <= 16 + _MAX_RECOMPUTED_SHARE * values.size
            require(is_rare, "rounding could change the float32 of too many kernel values")
            row_indices, column_indices = np.divmod(ambiguous, len(columns))
            exact = self._compute_as_libsvm(pairs, rows[row_indices], columns[column_indices])
            values[row_indices, column_indices] = exact
        return values

    @np.errstate(all="ignore")
    def _compute_as_libsvm(self, pairs: PairwiseValues, rows: Array, columns: Array) -> Array:
        values = pairs.compute_as_libsvm(rows, columns)
        if self.name == "linear":
            return values
        arguments = self._convert_to_arguments(values)
        if self.name == "poly":
            return _compute_power(arguments, self.degree)
        # NumPy's vectorized functions may round differently from the C library's.
        function = math.exp if self.name == "rbf" else math.tanh
        return np.array([function(argument) for argument in arguments.tolist()])

    def _convert_to_arguments(self, values: Array) -> Array:
        """In place."""
        if self.name == "rbf":
            values *= -self.gamma
        else:
            values *= self.gamma
            values += self.coef0
        return values


def _compute_power(base: Array, exponent: int) -> Array:
    """By repeated squaring, which rounds as libsvm does."""
    power = np.ones_like(base)
    while exponent > 0:
        exponent, is_odd = divmod(exponent, 2)
        if is_odd:
            power *= base
        if exponent:
            base = base * base
    return power
