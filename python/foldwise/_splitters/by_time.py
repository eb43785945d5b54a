"""Splitters that take each row's time through `groups`, and never cut a time in two."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from .._inputs.parameters import check_integer
from .._inputs.times import Span, Timeline, as_span
from .._sampling.folds import check_n_splits, compute_even_sizes
from .._sklearn_compat import UsesGroups
from .._types import Split
from .base import OwnSplitter, count_split_rows

type SpanLike = int | timedelta | np.timedelta64
_MAX_FOLD_COUNT = 100_000


class TimeSplitter(UsesGroups, OwnSplitter):
    _uses_groups = True

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        count_split_rows(X, y, groups)
        times = Timeline("groups", groups)
        return (times.split(train, test) for train, test in self._generate_runs(times))

    def _generate_runs(self, times: Timeline) -> Iterator[tuple[list[range], list[range]]]:
        """The training and the test times of each split."""
        raise NotImplementedError

    def _make_inner_splitter(self, n_splits: int) -> TimeSplitter:
        """For a search inside, which asks only for a number of folds."""
        raise NotImplementedError


class WalkForwardSplit(TimeSplitter):
    """Test on successive windows of time, each after training on earlier times only.

    Pass each row's time as `groups`: numbers, dates or ISO 8601 text, in any order. A span is a
    count of distinct times, or a timedelta. The last window ends at the last time.

    Parameters
    ----------
    n_splits : int, default=5
        The number of windows.
    test_size : span, optional
        The length of a window. By default `step`, or else the times divided by `n_splits + 1`.
    train_size : span, optional
        The most to train on, back from the last training time, which makes the training window
        slide. By default it expands.
    step : span, optional
        How far each window lies from the next; `test_size` by default.
    gap : span, default=0
        What to leave out just before each window.

    Examples
    --------
    >>> day = [3, 1, 2, 1, 3, 2]
    >>> for train, test in foldwise.WalkForwardSplit(2).split(day, groups=day):
    ...     print(train, test)
    [1 3] [2 5]
    [1 2 3 5] [0 4]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        test_size: SpanLike | None = None,
        train_size: SpanLike | None = None,
        step: SpanLike | None = None,
        gap: SpanLike = 0,
    ) -> None:
        self.n_splits = check_integer("n_splits", n_splits, 1)
        self.test_size, self.train_size, self.step, self.gap = test_size, train_size, step, gap
        self._check_spans()

    def _make_inner_splitter(self, n_splits: int) -> TimeSplitter:
        return WalkForwardSplit(n_splits, gap=self.gap)

    def _check_spans(self) -> tuple[Span | None, Span | None, Span | None, Span]:
        size, max_train_span, step = (
            None if getattr(self, name) is None else as_span(name, getattr(self, name), False)
            for name in ("test_size", "train_size", "step")
        )
        return size, max_train_span, step, as_span("gap", self.gap, True)

    def _generate_runs(self, times: Timeline) -> Iterator[tuple[list[range], list[range]]]:
        n_splits, (size, max_train_span, step, gap) = self.get_n_splits(), self._check_spans()
        if n_splits >= times.count:
            raise ValueError(
                f"n_splits={n_splits} needs more than the {times.count} distinct times."
            )
        size = size or step or times.count // (n_splits + 1)
        step, last, runs = step or size, times.count - 1, []
        for split in range(n_splits):
            back = -step * (n_splits - 1 - split)
            test = range(times.after(last, back, -size), times.up_to(last, back))
            end = times.up_to(test.start, -gap, inclusive=False) if test else 0
            if end == 0:
                is_in_gap = not test and test.stop > 0
                raise ValueError(
                    f"Split {split} of {self!r} has "
                    f"{'no time to test' if is_in_gap else 'no earlier time to train on'}, "
                    f"among {times.count} distinct times. Change n_splits or the spans."
                )
            start = 0 if max_train_span is None else times.up_to(end - 1, -max_train_span)
            runs.append(([range(start, end)], [test]))
        return iter(runs)


class PurgedSplitter(TimeSplitter):
    horizon: SpanLike
    embargo: SpanLike

    def _make_inner_splitter(self, n_splits: int) -> TimeSplitter:
        return PurgedKFold(n_splits, horizon=self.horizon, embargo=self.embargo)

    def _check_spans(self) -> tuple[Span, Span]:
        return as_span("horizon", self.horizon, True), as_span("embargo", self.embargo, True)

    def _generate_purged_runs(
        self, times: Timeline, fold_count: int, test_fold_count: int
    ) -> Iterator[tuple[list[range], list[range]]]:
        horizon, embargo = self._check_spans()
        edges = [0, *compute_even_sizes(times.count, fold_count).cumsum().tolist()]
        for split, chosen in enumerate(combinations(range(fold_count), test_fold_count)):
            test = [range(edges[fold], edges[fold + 1]) for fold in chosen]
            # Training runs from the end of one block's embargo to the next block's purge.
            train, start = [], 0
            for run in test:
                train.append(range(start, times.up_to(run.start, -horizon, inclusive=False)))
                start = times.after(run.stop - 1, horizon, embargo)
            train.append(range(start, times.count))
            if not any(train):
                raise ValueError(
                    f"Split {split} of {self!r} has nothing left to train on, among "
                    f"{times.count} distinct times. Shorten horizon or embargo, or use more folds."
                )
            yield train, test


class PurgedKFold(PurgedSplitter):
    """Test each block of time in turn, and train on the rest, less the rows that overlap it.

    Times and spans are as for `WalkForwardSplit`. The blocks hold equally many distinct times.

    Parameters
    ----------
    n_splits : int, default=5
        The number of blocks, at least 2.
    horizon : span, default=0
        The label of a row at time t depends on [t, t + horizon]. No training row's span meets a
        test row's.
    embargo : span, default=0
        No training row starts within this after the end of a test row's span.

    Examples
    --------
    >>> cv = foldwise.PurgedKFold(3, horizon=1, embargo=1)
    >>> list(cv.split(range(9), groups=range(9)))[1]
    (array([0, 1, 8]), array([3, 4, 5]))
    """

    def __init__(self, n_splits: int = 5, *, horizon: SpanLike = 0, embargo: SpanLike = 0) -> None:
        self.n_splits = check_integer("n_splits", n_splits, 2)
        self.horizon, self.embargo = horizon, embargo
        self._check_spans()

    def _generate_runs(self, times: Timeline) -> Iterator[tuple[list[range], list[range]]]:
        return self._generate_purged_runs(
            times, check_n_splits(self.n_splits, times.count, "distinct times"), 1
        )


class CombinatorialPurgedKFold(PurgedSplitter):
    """As `PurgedKFold`, testing every choice of `n_test_folds` out of `n_folds` blocks.

    Examples
    --------
    >>> foldwise.CombinatorialPurgedKFold(6, 2, horizon=5).get_n_splits()
    15
    """

    def __init__(
        self, n_folds: int, n_test_folds: int, *, horizon: SpanLike = 0, embargo: SpanLike = 0
    ) -> None:
        self.n_folds, self.n_test_folds = n_folds, n_test_folds
        self.horizon, self.embargo = horizon, embargo
        self._check_counts()
        self._check_spans()

    def _check_counts(self) -> tuple[int, int]:
        fold_count = check_integer("n_folds", self.n_folds, 2, _MAX_FOLD_COUNT)
        return fold_count, check_integer("n_test_folds", self.n_test_folds, 1, fold_count - 1)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of ways to choose the test blocks."""
        return comb(*self._check_counts())

    def _generate_runs(self, times: Timeline) -> Iterator[tuple[list[range], list[range]]]:
        fold_count, test_fold_count = self._check_counts()
        check_n_splits(fold_count, times.count, "distinct times", "n_folds")
        return self._generate_purged_runs(times, fold_count, test_fold_count)
