"""The splits of any splitter, checked for leaks as they are generated."""

import copy
from collections.abc import Iterable, Iterator
from math import comb

import numpy as np
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit

from .._errors import ArgumentError, LeakageError
from .._inputs.containers import count_rows
from .._inputs.labels import encode_groups
from .._inputs.parameters import is_integer
from .._sklearn_compat import FixedSplits
from .._types import Array, CrossValidator, Data, Indices, Params, Split
from .base import Splitter
from .kfold import FoldSplitter
from .resolve import check_indices_are_not_labels, ignores_groups, is_standard_splitter
from .time_series import check_time_order

# Each fit leaves a record of a few hundred bytes, and takes at least a few microseconds.
MAX_SPLIT_COUNT = 10**8
_GROUP_SPLITTER_NAMES = {
    "KFold": "GroupKFold",
    "RepeatedKFold": "RepeatedGroupKFold",
    "StratifiedKFold": "StratifiedGroupKFold",
    "RepeatedStratifiedKFold": "RepeatedStratifiedGroupKFold",
    "ShuffleSplit": "GroupShuffleSplit",
    "StratifiedShuffleSplit": "GroupShuffleSplit",
    "TimeSeriesSplit": "WalkForwardSplit",
    "LeaveOneOut": "LeaveOneGroupOut",
    "LeavePOut": "LeavePGroupsOut",
}


class IndexSplit:
    """Training and test indices. A `train` of None means every sample that is not tested.

    `target_order` permutes y for this split alone.
    """

    __slots__ = ("_sample_count", "_test", "_train", "target_order")

    def __init__(
        self,
        sample_count: int,
        train: Array | None,
        test: Array,
        target_order: Indices | None = None,
    ) -> None:
        self._sample_count = sample_count
        self._train = train
        self._test = test
        self.target_order = target_order

    def compress(self) -> IndexSplit:
        """The same split in the fewest and narrowest integers."""
        train, dtype = self._train, np.min_scalar_type(self._sample_count)
        if train is not None:
            # The subsets never overlap, so these conditions make `train` the complement.
            is_complete = len(train) + len(self._test) == self._sample_count
            is_complement = is_complete and is_ascending(train) and is_ascending(self._test)
            train = None if is_complement else train.astype(dtype)
        return IndexSplit(self._sample_count, train, self._test.astype(dtype), self.target_order)

    def get_indices(self) -> Split:
        test = self._test.astype(np.int64, copy=False)
        if self._train is not None:
            return self._train.astype(np.int64, copy=False), test
        is_train = np.ones(self._sample_count, bool)
        is_train[test] = False
        return np.flatnonzero(is_train), test

    def __reduce__(self) -> tuple[object, ...]:
        split = self.compress()
        return IndexSplit, (split._sample_count, split._train, split._test, split.target_order)


class CheckedSplits:
    """The splits of `cv`, generated lazily. None leaks a sample or one of `groups`."""

    def __init__(
        self, cv: CrossValidator, X: Data, y: Data, groups: Data, split_params: Params
    ) -> None:
        self.cv = cv
        self._X = X
        self._y = y
        self._sample_count = count_rows("X", X)
        self._split_params = split_params
        self._groups = None
        check_split_count(cv, self._sample_count, split_params.get("groups"))
        if isinstance(cv, TimeSeriesSplit):
            check_time_order(X, y, groups)
        if groups is not None and ignores_groups(cv):
            # The splitter would only warn that it ignores them.
            self._groups = encode_groups("groups", groups)
            self._split_params = {k: v for k, v in split_params.items() if k != "groups"}

    def with_target(self, y: Data) -> CheckedSplits:
        splits = copy.copy(self)
        splits._y = y
        return splits

    def count(self) -> int | None:
        if not hasattr(self.cv, "get_n_splits"):
            return None
        return int(self.cv.get_n_splits(self._X, self._y, **self._split_params))

    def is_deterministic(self) -> bool:
        """Whether every iteration gives the same splits."""
        is_seeded = is_integer(getattr(self.cv, "random_state", 0))
        is_shuffled = getattr(self.cv, "shuffle", True)
        return is_standard_splitter(self.cv) and (is_seeded or not is_shuffled)

    def is_leave_one_out(self) -> bool:
        is_plain = self._groups is None and is_standard_splitter(self.cv)
        return is_plain and isinstance(self.cv, LeaveOneOut)

    def make_repeatable(self) -> Iterable[IndexSplit]:
        """These splits for several iterations. Any that are random are all drawn now."""
        if self.is_leave_one_out() or (self._is_native() and self.is_deterministic()):
            return self
        return [split.compress() for split in self]

    def _is_native(self) -> bool:
        return isinstance(self.cv, Splitter) and is_standard_splitter(self.cv)

    def __iter__(self) -> Iterator[IndexSplit]:
        is_native = self._is_native() and type(self.cv).__module__ == "foldwise"
        for index, split in enumerate(self.cv.split(self._X, self._y, **self._split_params)):
            train, test = split if is_native else self._check_split(index, split)
            if self._groups is not None:
                self._check_groups(index, train, test)
            yield IndexSplit(self._sample_count, train, test)

    def _check_split(self, index: int, split: Data) -> Split:
        train, test = convert_split(index, split, self._sample_count)
        for indices in split if isinstance(split, (tuple, list)) else ():
            check_indices_are_not_labels(indices, self._X)
        is_shared = find_shared(train, test, self._sample_count)
        if is_shared.any():
            raise LeakageError(
                f"Split {index} of cv tests on {np.count_nonzero(is_shared)} rows that it trains "
                f"on, such as row {test[is_shared][0]}, so its score would be inflated."
            )
        return train, test

    def _check_groups(self, index: int, train: Indices, test: Indices) -> None:
        assert self._groups is not None
        codes = self._groups.ids()
        is_shared = find_shared(codes[train], codes[test], self._groups.n_parts)
        if is_shared.any():
            name = "cv" if isinstance(self.cv, FixedSplits) else type(self.cv).__name__
            alternative = _GROUP_SPLITTER_NAMES.get(name, "a splitter such as GroupKFold")
            raise LeakageError(
                f"{name} ignores groups, and its split {index} puts the group of row "
                f"{test[is_shared][0]} in both the training and the test set. Use {alternative}, "
                "or do not pass groups."
            )


def check_split_count(cv: object, sample_count: int, groups: Data) -> None:
    """Rejects too many splits without counting them, which can itself take minutes."""
    if not is_standard_splitter(cv) or isinstance(cv, FoldSplitter):
        return
    params = {"n_splits": 1, "n_repeats": 1} | getattr(cv, "__dict__", {})
    params |= getattr(cv, "cvargs", {})
    total = params.get("n_folds", sample_count)
    chosen = params.get("n_test_folds", params.get("p", 0))
    if "n_groups" in params and groups is not None:
        total, chosen = encode_groups("groups", groups).n_parts, params["n_groups"]
    if all(map(is_integer, (total, chosen, params["n_splits"], params["n_repeats"]))):
        choice_count = comb(total, max(min(chosen, total - chosen, 32), 0))
        if choice_count * int(params["n_splits"]) * int(params["n_repeats"]) > MAX_SPLIT_COUNT:
            raise ValueError(f"cv={cv!r} has more than the limit of {MAX_SPLIT_COUNT:,} splits.")


def is_ascending(indices: Array) -> bool:
    return bool((indices[1:] > indices[:-1]).all())


def has_repeats(indices: Indices) -> bool:
    return not is_ascending(indices) and bool(np.bincount(indices).max() > 1)


def find_shared(train: Array, test: Array, bound: int) -> Array:
    """A mask of the values in `test` that are also in `train`. All are below `bound`."""
    is_train = np.zeros(bound, bool)
    is_train[train] = True
    return np.asarray(is_train[test])


def convert_split(index: int, split: Data, sample_count: int) -> Split:
    """What any splitter yielded, as int64 positions in range."""
    try:
        train, test = split
    except (TypeError, ValueError) as error:
        raise ArgumentError(
            f"cv must give (train, test) pairs; split {index} is not one."
        ) from error
    return _convert_indices(index, train, sample_count), _convert_indices(index, test, sample_count)


def _convert_indices(index: int, subset: Data, sample_count: int) -> Indices:
    values = np.arange(sample_count)[subset] if isinstance(subset, slice) else np.asarray(subset)
    if values.dtype == bool and values.shape == (sample_count,):
        return np.flatnonzero(values)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
        raise ArgumentError(
            f"Split {index} of cv must hold row positions or a mask of {sample_count} rows, "
            f"got dtype {values.dtype} and shape {values.shape}."
        )
    low, high = (values.min(), values.max()) if values.size else (0, 0)
    if low < -sample_count or high >= sample_count:
        raise ValueError(
            f"Split {index} of cv has positions from {low} to {high}, but X has "
            f"{sample_count} rows. Positions are not pandas index labels."
        )
    indices: Indices = values.astype(np.int64, copy=False)
    return indices % sample_count if low < 0 else indices
