"""Splitters that draw each split afresh, so that test sets may overlap."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sklearn import model_selection

from .._core import Random
from .._inputs.labels import encode_groups
from .._inputs.parameters import check_integer, make_random
from .._sampling.holdout import (
    Sampler,
    draw_split,
    encode_strata,
    make_stratified_sampler,
    may_miss_class,
    warn_if_class_missing,
)
from .._sampling.sizes import compute_split_sizes
from .._types import Seed, Split
from .base import Splitter, StratifiedSplitter, count_split_rows


def warn_once(splits: Iterator[Split], warn_about: Callable[[Split], bool]) -> Iterator[Split]:
    """Yield `splits`, passing each to `warn_about` until that returns True."""
    has_warned = False
    for split in splits:
        has_warned = has_warned or warn_about(split)
        yield split


class SampleSplitter(Splitter):
    # Set by scikit-learn's constructors.
    n_splits: int
    test_size: float | None
    train_size: float | None
    random_state: Seed
    _default_test_size: float

    def _compute_sizes(self, total: int, units: str = "rows") -> tuple[int, int]:
        return compute_split_sizes(
            total, self.train_size, self.test_size, self._default_test_size, units
        )

    def _draw_splits(self, draw: Sampler) -> Iterator[Split]:
        random = make_random(self.random_state)
        for _ in range(check_integer("n_splits", self.n_splits, 1)):
            yield draw(random)


class ShuffleSplit(SampleSplitter, model_selection.ShuffleSplit):
    """Independent random divisions of the rows.

    Parameters
    ----------
    n_splits : int, default=10
        The number of divisions.
    test_size, train_size : float or int, optional
        A share of the rows, or a count. One that is left out takes the remaining rows; with
        neither, a tenth of the rows are tested.
    random_state : int, RandomState or Generator, optional
        As for `KFold`.

    Examples
    --------
    >>> next(foldwise.ShuffleSplit(test_size=2, random_state=0).split(range(5)))
    (array([1, 3, 4]), array([2, 0]))
    """

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        row_count = count_split_rows(X, y, groups)
        return self._draw_splits(partial(draw_split, row_count, *self._compute_sizes(row_count)))


class StratifiedShuffleSplit(
    StratifiedSplitter, SampleSplitter, model_selection.StratifiedShuffleSplit
):
    """Independent random divisions in which both subsets keep the class shares of `y`.

    The parameters are those of `ShuffleSplit`. If `y` has several columns, each distinct row is a
    class. It warns if a class is so rare that a training or test set gets none of its rows.

    Examples
    --------
    >>> y = np.array([0, 0, 0, 0, 1, 1])
    >>> train, test = next(foldwise.StratifiedShuffleSplit(test_size=0.5).split(y, y))
    >>> np.bincount(y[test])
    array([2, 1])
    """

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        sizes = self._compute_sizes(count_split_rows(X, y, groups))
        strata = encode_strata("y", y)
        splits = self._draw_splits(make_stratified_sampler(strata, *sizes))
        if may_miss_class(strata, sizes):
            return warn_once(splits, partial(warn_if_class_missing, "y", y, strata))
        return splits


class GroupShuffleSplit(SampleSplitter, model_selection.GroupShuffleSplit):
    """Independent random divisions of whole groups.

    Parameters
    ----------
    n_splits : int, default=5
        The number of divisions.
    test_size, train_size : float or int, optional
        A share or a count of the groups, not of the rows. With neither, a fifth are tested.
    random_state : int, RandomState or Generator, optional
        As for `KFold`.

    Examples
    --------
    >>> groups = ["a", "a", "b", "c", "c"]
    >>> next(foldwise.GroupShuffleSplit(random_state=0).split(groups, groups=groups))
    (array([0, 1, 2]), array([3, 4]))
    """

    _uses_groups = True

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        count_split_rows(X, y, groups)
        group_partition = encode_groups("groups", groups)
        n_train, n_test = self._compute_sizes(group_partition.n_parts, "groups")
        uses_all = n_train + n_test == group_partition.n_parts

        def draw(random: Random) -> Split:
            train, test = draw_split(group_partition.n_parts, n_train, n_test, random)
            return group_partition.split_parts(test, None if uses_all else train)

        return self._draw_splits(draw)
