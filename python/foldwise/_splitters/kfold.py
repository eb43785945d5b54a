"""Splitters that test every row exactly once."""

from collections.abc import Iterator
from typing import Any

from sklearn import model_selection

from .. import _core
from .._inputs.labels import encode_classes, encode_groups
from .._inputs.parameters import (
    check_bool,
    check_integer,
    check_seed_is_used,
    make_random_if_shuffled,
)
from .._sampling import folds
from .._sampling.folds import FoldAssigner
from .._types import Seed, Split
from .base import Splitter, StratifiedSplitter, count_split_rows


def iterate_splits(partition: _core.Partition) -> Iterator[Split]:
    return map(partition.split, range(partition.n_parts))


class FoldSplitter(Splitter):
    def __init__(
        self, n_splits: int = 5, *, shuffle: bool = False, random_state: Seed = None
    ) -> None:
        self.n_splits = check_integer("n_splits", n_splits, 2)
        self.shuffle = check_bool("shuffle", shuffle)
        self.random_state = random_state
        check_seed_is_used(shuffle, random_state)

    def _make_assigner(self, X: Any, y: Any, groups: Any) -> FoldAssigner:
        raise NotImplementedError

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        return iterate_splits(
            self._make_assigner(X, y, groups)(
                make_random_if_shuffled(self.shuffle, self.random_state)
            )
        )


class KFold(FoldSplitter, model_selection.KFold):
    """Cut the rows into folds of equal size, and test each fold in turn.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2. The first folds take the remaining rows.
    shuffle : bool, default=False
        Whether folds are random. Otherwise each is a run of consecutive rows.
    random_state : int, RandomState or Generator, optional
        The source of the shuffle; NumPy's global state by default. Only an int gives the same
        folds at every call.

    Examples
    --------
    >>> for train, test in foldwise.KFold(2).split(range(5)):
    ...     print(train, test)
    [3 4] [0 1 2]
    [0 1 2] [3 4]
    """

    def _make_assigner(self, X: Any, y: Any, groups: Any) -> FoldAssigner:
        return folds.make_kfold_assigner(count_split_rows(X, y, groups), self.n_splits)

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        if check_bool("shuffle", self.shuffle):
            return super()._generate_splits(X, y, groups)
        row_count = count_split_rows(X, y, groups)
        return _iterate_consecutive_splits(
            row_count, folds.check_n_splits(self.n_splits, row_count, "rows")
        )


def _iterate_consecutive_splits(row_count: int, n_splits: int) -> Iterator[Split]:
    size, remainder = divmod(row_count, n_splits)
    end = 0
    for fold in range(n_splits):
        start, end = end, end + size + (fold < remainder)
        yield _core.split_at_runs(row_count, [(start, end)])


class StratifiedKFold(StratifiedSplitter, FoldSplitter, model_selection.StratifiedKFold):
    """Folds that each hold an even share of every class in `y`.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2.
    shuffle : bool, default=False
        Whether each class is assigned at random, rather than in row order.
    random_state : int, RandomState or Generator, optional
        As for `KFold`.

    Examples
    --------
    >>> y = ["cat", "cat", "cat", "cat", "dog", "dog"]
    >>> [test.tolist() for _, test in foldwise.StratifiedKFold(2).split(y, y)]
    [[0, 1, 4], [2, 3, 5]]
    """

    def _make_assigner(self, X: Any, y: Any, groups: Any) -> FoldAssigner:
        count_split_rows(X, y, groups)
        return folds.make_stratified_assigner(encode_classes("y", y).partition, self.n_splits)


class GroupKFold(FoldSplitter, model_selection.GroupKFold):
    """Folds of whole groups, so that no group is both trained on and tested.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, from 2 to the number of groups.
    shuffle : bool, default=False
        If True, folds hold equal numbers of random groups. Otherwise they hold about equal
        numbers of rows.
    random_state : int, RandomState or Generator, optional
        As for `KFold`.

    Examples
    --------
    >>> patients = ["a", "a", "b", "c"]
    >>> [test.tolist() for _, test in foldwise.GroupKFold(2).split(patients, groups=patients)]
    [[0, 1], [2, 3]]
    """

    _uses_groups = True

    def _make_assigner(self, X: Any, y: Any, groups: Any) -> FoldAssigner:
        count_split_rows(X, y, groups)
        return folds.make_group_assigner(encode_groups("groups", groups), self.n_splits)


class StratifiedGroupKFold(FoldSplitter, model_selection.StratifiedGroupKFold):
    """Folds of whole groups that keep the class shares as even as they can. None is empty.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, from 2 to the number of groups.
    shuffle : bool, default=False
        Whether groups whose class counts are equally uneven are assigned in random order.
    random_state : int, RandomState or Generator, optional
        As for `KFold`.

    Examples
    --------
    >>> y, groups = [0, 0, 0, 1, 1, 1], ["a", "a", "b", "c", "d", "d"]
    >>> [test.tolist() for _, test in foldwise.StratifiedGroupKFold(2).split(y, y, groups)]
    [[0, 1, 3], [2, 4, 5]]
    """

    _uses_groups = True

    def __init__(self, n_splits: int = 5, shuffle: bool = False, random_state: Seed = None) -> None:
        super().__init__(n_splits, shuffle=shuffle, random_state=random_state)

    def _make_assigner(self, X: Any, y: Any, groups: Any) -> FoldAssigner:
        count_split_rows(X, y, groups)
        classes = encode_classes("y", y).partition
        return folds.make_stratified_group_assigner(
            classes, encode_groups("groups", groups), self.n_splits
        )
