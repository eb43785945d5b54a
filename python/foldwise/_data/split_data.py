"""The input of one estimator on one split."""

import threading
from collections.abc import Callable, Sequence
from enum import IntEnum
from time import perf_counter

import numpy as np

from .. import _core
from .._inputs.containers import get_library, has_pandas_index
from .._inputs.take import take_rows
from .._randomness import get_global_state
from .._types import Array, Data, Indices, Split
from .cache import FullInput
from .copying import can_copy, copy_input, has_nested_items


class Subset(IntEnum):
    TRAIN = 0
    TEST = 1


class _SliceClock(threading.local):
    """The time that this thread has spent taking rows."""

    seconds = 0.0


slice_clock = _SliceClock()


class SplitData:
    """Every method returns data that the caller may overwrite."""

    # Set if the input is rows of this, untransformed.
    full_input: FullInput | None = None
    # The target of every sample, unless it is permuted or a step has transformed it.
    full_y: Data = None
    # Whether each candidate that uses this object gets what a fit of its own would give.
    is_shareable = True

    def __init__(self, indices: Split) -> None:
        self.indices = indices

    def get_indices(self, subset: Subset) -> Indices:
        return self.indices[subset]

    def unwrap(self) -> SplitData:
        """What a shortcut returned, if it made this data. The next shortcut may know its class."""
        return self

    def get_fit_input(self) -> Data:
        raise NotImplementedError

    def get_fit_target(self) -> Data:
        raise NotImplementedError

    def get_input(self, subset: Subset) -> Data:
        """For prediction. It can differ from the fit input, as `fit_transform` may cross-fit."""
        raise NotImplementedError


class RowData(SplitData):
    """Rows of the caller's data."""

    full_input: FullInput

    def __init__(
        self,
        full_input: FullInput,
        y: Data,
        indices: Split,
        *,
        target_order: Indices | None = None,
        is_pairwise: bool = False,
        reuses_fit_input: bool = False,
    ) -> None:
        """scikit-learn's distances are exactly zero only between an array and itself. With
        `reuses_fit_input`, training scores get the array of the fit, if it is unchanged."""
        super().__init__(indices)
        self.full_input = full_input
        self.full_y = y if target_order is None else None
        self._y = y if target_order is None else permute_target(y, target_order)
        self._is_pairwise = is_pairwise
        self._fit_input = threading.local() if reuses_fit_input else None
        self._targets: dict[Subset, Data] = {}
        self._slices: dict[Subset, Data] = {}
        if is_pairwise:
            _check_square(full_input.X)

    def get_target(self, subset: Subset) -> Data:
        """Not a copy."""
        if self._y is not None and subset not in self._targets:
            self._targets[subset] = take_rows(self._y, self.indices[subset])
        return self._targets.get(subset)

    def get_fit_target(self) -> Data:
        return copy_input(self.get_target(Subset.TRAIN))

    def get_fit_input(self) -> Data:
        X = self._get_rows(Subset.TRAIN)
        if self._fit_input is not None and _is_numeric_array(self.full_input.X):
            self._fit_input.array = X
        return X

    def get_input(self, subset: Subset) -> Data:
        fitted = getattr(self._fit_input, "array", None)
        if subset is Subset.TRAIN and fitted is not None and self._is_unchanged(fitted):
            return fitted
        return self._get_rows(subset)

    def _is_unchanged(self, fitted: Array) -> bool:
        X, train = self._get_row_major(), self.indices[Subset.TRAIN]
        is_alike = (fitted.dtype, fitted.shape[1:]) == (X.dtype, X.shape[1:])
        return is_alike and _core.holds_rows(X, train, fitted)

    def _get_rows(self, subset: Subset) -> Data:
        start = perf_counter()
        rows = self._slice_or_copy(subset)
        slice_clock.seconds += perf_counter() - start
        return rows

    def _slice_or_copy(self, subset: Subset) -> Data:
        if _is_numeric_array(self.full_input.X) and not self._is_pairwise:
            # Slicing an array again costs no more than copying a slice.
            return take_rows(self._get_row_major(), self.indices[subset])
        if subset not in self._slices:
            # Most slices are used once, so only the second use keeps one.
            self._slices[subset] = None
            rows = self._slice(subset)
            return copy_input(rows) if has_nested_items(rows) else rows
        if self._slices[subset] is None:
            self._slices[subset] = self._slice(subset)
        rows = self._slices[subset]
        return copy_input(rows) if can_copy(rows) else self._slice(subset)

    def _slice(self, subset: Subset) -> Data:
        X = self.full_input.X
        if not self._is_pairwise:
            return take_rows(X, self.indices[subset])
        square = X if get_library(X) in (None, "scipy") else np.asarray(X)
        return square[np.ix_(self.indices[subset], self.indices[Subset.TRAIN])]

    def _get_row_major(self) -> Array:
        """X, copied once if it is stored by column and the split uses half its rows or more."""
        X: Array = self.full_input.X
        is_row_major = X[:1].flags.c_contiguous and X.strides[0] >= 0
        if is_row_major or 2 * sum(map(len, self.indices)) < len(X):
            return X
        return self.full_input.precompute("row major", lambda: np.ascontiguousarray(X))


def permute_target(y: Data, order: Indices) -> Data:
    """A pandas index stays in place, so that it still matches that of X."""
    permuted = take_rows(y, order)
    return permuted.set_axis(y.index) if has_pandas_index(y) else permuted


def _is_numeric_array(X: Data) -> bool:
    return type(X) in (np.ndarray, np.memmap) and X.dtype.kind in "biuf"


def _check_square(X: Data) -> None:
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            "This estimator takes a precomputed kernel or distances, so X must be a square "
            f"array or sparse matrix, got {shape or type(X).__name__}."
        )


class TransformedData(SplitData):
    """The output of a fitted step."""

    def __init__(
        self,
        parent: SplitData,
        fit_output: Data,
        fit_target: Data,
        transform: Callable[[Subset], Data],
        *,
        is_repeatable: bool = True,
        may_draw: bool = False,
        branches: Sequence[SplitData] = (),
    ) -> None:
        """`transform` is called once per subset, unless it is not repeatable or is seen to draw
        from a global generator."""
        super().__init__(parent.indices)
        self._inputs = parent, *branches
        self.is_shareable = self._has_shareable_inputs() and is_repeatable and can_copy(fit_output)
        self._fit_output = fit_output
        self._fit_target = fit_target
        self._transform = transform
        self._may_draw = may_draw
        self._outputs: dict[Subset, Data] = {}
        self._lock = threading.Lock()

    def _has_shareable_inputs(self) -> bool:
        return all(each.is_shareable for each in self._inputs)

    def get_fit_input(self) -> Data:
        return copy_input(self._fit_output)

    def get_fit_target(self) -> Data:
        return copy_input(self._fit_target)

    def get_input(self, subset: Subset) -> Data:
        with self._lock:
            if subset not in self._outputs:
                state = get_global_state() if self._may_draw else None
                output = self._transform(subset)
                has_drawn = self._may_draw and get_global_state() != state
                if has_drawn or not self._has_shareable_inputs():
                    self.is_shareable = False
                if not self.is_shareable:
                    return output
                self._outputs[subset] = output
        return copy_input(self._outputs[subset])


class ComputedData(SplitData):
    """Output that is about as quick to compute as to copy, so none is kept."""

    def __init__(self, parent: SplitData, compute: Callable[[Subset], Data]) -> None:
        """`compute` returns new data, which for the training subset is the fit input too."""
        super().__init__(parent.indices)
        self.is_shareable = parent.is_shareable
        self._parent = parent
        self._compute = compute

    def get_fit_input(self) -> Data:
        return self._compute(Subset.TRAIN)

    def get_fit_target(self) -> Data:
        return self._parent.get_fit_target()

    def get_input(self, subset: Subset) -> Data:
        return self._compute(subset)


class ColumnMajorRows(RowData):
    """Rows of an array, in Fortran order."""

    def _slice_or_copy(self, subset: Subset) -> Data:
        return np.asfortranarray(super()._slice_or_copy(subset))


class RetargetedData(SplitData):
    """Another split's input with a transformed target."""

    def __init__(self, parent: SplitData, fit_target: Data, is_repeatable: bool) -> None:
        super().__init__(parent.indices)
        self.full_input = parent.full_input
        self.is_shareable = parent.is_shareable and is_repeatable
        self._parent = parent
        self._fit_target = fit_target

    def get_fit_input(self) -> Data:
        return self._parent.get_fit_input()

    def get_fit_target(self) -> Data:
        return copy_input(self._fit_target)

    def get_input(self, subset: Subset) -> Data:
        return self._parent.get_input(subset)
