"""What an outer split requires of the splits inside an estimator."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from .._errors import LeakageError
from .._inputs.labels import encode_groups
from .._inputs.take import take_rows
from .._inputs.times import Timeline
from .._sklearn_compat import UsesGroups
from .._types import Array, CrossValidator, CVLike, Data, Indices, Split
from .by_time import PurgedKFold, TimeSplitter, WalkForwardSplit
from .check import check_cv
from .resolve import get_split_count, ignores_groups, make_group_splitter
from .shuffle_split import GroupShuffleSplit, StratifiedShuffleSplit
from .validation import CheckedSplits, has_repeats


@dataclass(frozen=True, eq=False)
class SplitConstraint:
    """For some rows: their groups or times, or else which of them are copies of one sample."""

    groups: Data
    # If set, `groups` holds times.
    time_splitter: TimeSplitter | None = None
    # If set, the caller passed no groups, and `groups` holds the index of each row's sample.
    is_positional: bool = False

    @classmethod
    def from_splitter(cls, cv: CrossValidator | None, groups: Data, sample_count: int) -> Self:
        if isinstance(cv, TimeSplitter):
            return cls(groups, cv)
        if isinstance(cv, TimeSeriesSplit):
            # The rows are in order of time, and a group counts as the time of its first row.
            times = np.arange(sample_count)
            if groups is not None:
                partition = encode_groups("groups", groups)
                times = partition.first_rows()[partition.ids()]
            return cls(times, WalkForwardSplit(gap=cv.gap if groups is None else 0), groups is None)
        return cls(np.arange(sample_count), is_positional=True) if groups is None else cls(groups)

    def __len__(self) -> int:
        return len(self.groups)

    def take(self, indices: Indices) -> Self:
        return replace(self, groups=take_rows(self.groups, indices))

    def is_binding(self) -> bool:
        return self.time_splitter is not None or not self.is_positional or has_repeats(self.groups)

    def equals(self, other: SplitConstraint) -> bool:
        """Whether the two would give the same splits."""
        return other is self or np.array_equal(self._encode(), other._encode())

    def _encode(self) -> Array:
        return encode_groups("groups", self.groups).ids()

    def split(
        self, cv: CVLike, X: Data, y: Data, is_classifier: bool, needs_partition: bool
    ) -> list[Split]:
        """The splits of an inner `cv`. None or a number gets a splitter that does not leak."""
        if self.time_splitter is not None:
            return self._split_times(self.time_splitter, cv, X, y, needs_partition)
        if self.is_positional:
            return self._split_samples(cv, X, y, is_classifier)
        return self._split_groups(cv, X, y, is_classifier)

    def _split_groups(self, cv: CVLike, X: Data, y: Data, is_classifier: bool) -> list[Split]:
        group_count = encode_groups("groups", self.groups).n_parts
        if group_count < 2 and not isinstance(cv, UsesGroups):
            # Within a single group, there is no other group to generalize to.
            return _list_splits(_resolve_plain(cv, y, is_classifier), X, y, None)
        splitter: CrossValidator
        if split_count := get_split_count(cv):
            splitter = make_group_splitter(min(split_count, group_count), y, is_classifier)
        elif isinstance(cv, float):
            splitter = GroupShuffleSplit(1, test_size=cv, random_state=0)
        else:
            splitter = check_cv(cv)
        return _list_splits(splitter, X, y, self.groups)

    def _split_samples(self, cv: CVLike, X: Data, y: Data, is_classifier: bool) -> list[Split]:
        """Splits the distinct samples, and puts each copy where its sample is."""
        samples = encode_groups("groups", self.groups)
        X = take_rows(X, samples.first_rows())
        y = None if y is None else take_rows(y, samples.first_rows())
        splits = _list_splits(_resolve_plain(cv, y, is_classifier), X, y, None)
        return [samples.split_parts(test, train) for train, test in splits]

    def _split_times(
        self, outer: TimeSplitter, cv: CVLike, X: Data, y: Data, needs_partition: bool
    ) -> list[Split]:
        ranks = Timeline("groups", self.groups).ranks
        splitter: CrossValidator
        if split_count := get_split_count(cv):
            return self._split_times_by_count(outer, split_count, X, y, needs_partition)
        if isinstance(cv, float):
            splitter = WalkForwardSplit(1, test_size=max(round(cv * ranks.n_parts), 1))
        else:
            splitter = check_cv(cv)
        may_train_on_future = isinstance(splitter, TimeSplitter) or needs_partition
        if may_train_on_future or not isinstance(outer, WalkForwardSplit):
            return _list_splits(splitter, X, y, self.groups)
        splits = _list_splits(splitter, X, y, self.groups, checks_groups=False)
        times = ranks.ids()
        if any(times[train].max() > times[test].min() for train, test in splits):
            raise LeakageError(
                f"The inner splitter {type(splitter).__name__} trains on later times than it "
                "tests, but the outer cv goes forward in time. Use an integer or WalkForwardSplit "
                "as the inner cv."
            )
        return splits

    def _split_times_by_count(
        self, outer: TimeSplitter, split_count: int, X: Data, y: Data, needs_partition: bool
    ) -> list[Split]:
        """A short training set gets fewer splits, and as a last resort no gap."""
        for count in range(split_count, 1, -1):
            splitter = outer._make_inner_splitter(count)
            if needs_partition and isinstance(outer, WalkForwardSplit):
                splitter = PurgedKFold(count, horizon=outer.gap)
            with suppress(ValueError):
                return _list_splits(splitter, X, y, self.groups)
        splitter = PurgedKFold(2) if needs_partition else WalkForwardSplit(2)
        return _list_splits(splitter, X, y, self.groups)


def _resolve_plain(cv: CVLike, y: Data, is_classifier: bool) -> CrossValidator:
    if isinstance(cv, float):
        return StratifiedShuffleSplit(1, test_size=cv, random_state=0)
    return check_cv(cv, y, classifier=is_classifier)


def _list_splits(
    cv: CrossValidator, X: Data, y: Data, groups: Data, checks_groups: bool = True
) -> list[Split]:
    params = {} if groups is None or ignores_groups(cv) else {"groups": groups}
    checked = groups if checks_groups else None
    return [split.get_indices() for split in CheckedSplits(cv, X, y, checked, params)]
