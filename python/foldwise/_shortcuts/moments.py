"""Weighted sums of products of the columns of X and y."""

import threading
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from .. import _core
from .._types import Array, Indices

# A block of this many values stays in cache between being shifted and being multiplied.
_BLOCK_VALUES = 1 << 18
_MAX_PART_COUNT = 8


class Moments(NamedTuple):
    """Of the shifted data. The first row and column are for a column of ones."""

    gram: Array
    cross: Array
    squares: Array

    def add(self, other: Moments) -> Moments:
        return Moments(
            self.gram + other.gram, self.cross + other.cross, self.squares + other.squares
        )

    def subtract(self, other: Moments) -> Moments:
        return Moments(
            self.gram - other.gram, self.cross - other.cross, self.squares - other.squares
        )


def _estimate_center(values: Array, rows: Indices | None) -> Array:
    """A point among the rows, which is exact for a constant column."""
    step = max(1, len(values if rows is None else rows) // 64)
    sample = (values[::step] if rows is None else values[rows[::step]]).astype(np.float64)
    center: Array = sample[0] + np.add.reduce(sample - sample[0]) / len(sample)
    return center


class Block(NamedTuple):
    rows: Indices
    # A column of ones, then X and y less their shifts.
    values: Array


class Design:
    """X and a 2-D y, shifted to near their means, as centering after summing would cancel."""

    def __init__(
        self,
        X: Array,
        y: Array,
        weights: Array | None,
        is_centered: bool,
        rows: Indices | None = None,
    ) -> None:
        self.X, self.y, self.weights, self.is_centered = X, y, weights, is_centered
        self.x_shift = _estimate_center(X, rows) if is_centered else np.zeros(X.shape[1])
        self.y_shift = _estimate_center(y, rows) if is_centered else np.zeros(y.shape[1])
        self._shift = np.concatenate([self.x_shift, self.y_shift])

    def iter_blocks(self, rows: Indices | None, X: Array | None = None) -> Iterator[Block]:
        """Some rows at a time. With another `X`, the targets mean nothing."""
        y = self.y if X is None else np.broadcast_to(self.y_shift, (len(X), len(self.y_shift)))
        X = self.X if X is None else X
        rows = np.arange(len(X)) if rows is None else rows
        step = max(_BLOCK_VALUES // len(self._shift), 4 * X.shape[1])
        for start in range(0, len(rows), step):
            block_rows = rows[start : start + step]
            yield Block(block_rows, _core.design_rows(X, y, block_rows, self._shift))

    def compute_moments(self, blocks: Iterable[Block]) -> Moments:
        size, products, squares = self.X.shape[1] + 1, np.zeros(()), np.zeros(())
        for rows, values in blocks:
            if self.weights is not None:
                values = values * np.sqrt(self.weights[rows], dtype=np.float64)[:, None]
            # A symmetric product is twice as fast, unless most of it is between targets.
            if self.y.shape[1] <= size:
                product = values.T @ values
                products, squares = products + product[:size], squares + product.diagonal()[size:]
            else:
                products = products + values[:, :size].T @ values
                squares = squares + np.einsum("ij,ij->j", values[:, size:], values[:, size:])
        return Moments(products[:, :size], products[:, size:], squares)


class SharedTotal:
    """The moments of all the rows. Threads that need them at the same time divide the work.

    The parts and the order of their addition are fixed, so the result does not depend on timing.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        row_count, column_count = design.X.shape
        # Together, the moments of the parts stay far smaller than X.
        part_count = min(design.X.size // _BLOCK_VALUES, row_count // (16 * column_count))
        self._part_count = min(max(part_count, 1), _MAX_PART_COUNT)
        self._locks = [threading.Lock() for _ in range(self._part_count)]
        self._parts: dict[int, Moments] = {}
        self._total: Moments | None = None

    def compute(self) -> Moments:
        if self._total is None:
            # The first pass skips the parts that other threads hold, and the second awaits them.
            for is_blocking in (False, True):
                for index, lock in enumerate(self._locks):
                    if lock.acquire(is_blocking):
                        try:
                            self._compute_part(index)
                        finally:
                            lock.release()
            self._total = reduce(Moments.add, map(self._parts.__getitem__, range(self._part_count)))
        return self._total

    def _compute_part(self, index: int) -> None:
        if index not in self._parts:
            design = self._design
            start, stop = (len(design.X) * each // self._part_count for each in (index, index + 1))
            self._parts[index] = design.compute_moments(design.iter_blocks(np.arange(start, stop)))
