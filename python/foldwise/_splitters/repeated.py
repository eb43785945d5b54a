"""K-fold several times over, with one stream of random numbers."""

from collections.abc import Iterator
from typing import Any, ClassVar

from sklearn import model_selection

from .._core import Partition
from .._inputs.labels import encode_classes, encode_groups
from .._inputs.parameters import check_integer, make_random
from .._sampling.folds import check_n_splits, check_n_splits_for_classes
from .._sampling.groups import generate_distinct_partitions
from .._sklearn_compat import UsesGroups
from .._types import Seed, Split
from .base import OwnSplitter, Splitter, StratifiedSplitter, count_split_rows
from .kfold import FoldSplitter, KFold, StratifiedKFold, iterate_splits


class RepeatedSplitter(Splitter):
    _repeats: ClassVar[type[FoldSplitter]]

    def __init__(
        self, *, n_splits: int = 5, n_repeats: int = 10, random_state: Seed = None
    ) -> None:
        # The attributes that scikit-learn's class has, and its repr reads.
        self.cv = self._repeats
        self.cvargs: dict[str, Any] = {"n_splits": n_splits}
        self.n_repeats = check_integer("n_repeats", n_repeats, 1)
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds times the number of repeats."""
        split_count: int = self.cv(shuffle=True, **self.cvargs).get_n_splits(X, y, groups)  # type: ignore[attr-defined]
        return split_count * self.n_repeats

    def _is_customized(self) -> bool:
        return self.cv is not self._repeats

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        assign = self.cv(**self.cvargs)._make_assigner(X, y, groups)
        random = make_random(self.random_state)
        for _ in range(check_integer("n_repeats", self.n_repeats, 1)):
            yield from iterate_splits(assign(random))


class RepeatedKFold(RepeatedSplitter, model_selection.RepeatedKFold):
    """Shuffled `KFold`, repeated with different folds each time.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds in a repeat, at least 2.
    n_repeats : int, default=10
        The number of repeats.
    random_state : int, RandomState or Generator, optional
        As for `KFold`.

    Examples
    --------
    >>> cv = foldwise.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)
    >>> [test.tolist() for _, test in cv.split(range(4))]
    [[2, 3], [0, 1], [0, 2], [1, 3]]
    """

    _repeats = KFold


class RepeatedStratifiedKFold(
    StratifiedSplitter, RepeatedSplitter, model_selection.RepeatedStratifiedKFold
):
    """Shuffled `StratifiedKFold`, repeated with different folds each time.

    The parameters are those of `RepeatedKFold`.

    Examples
    --------
    >>> foldwise.RepeatedStratifiedKFold(n_splits=5, n_repeats=3).get_n_splits()
    15
    """

    _repeats = StratifiedKFold


class RepeatedGroupSplitter(UsesGroups, OwnSplitter):
    _uses_groups = True

    def __init__(
        self, *, n_splits: int = 5, n_repeats: int = 10, random_state: Seed = None
    ) -> None:
        self.n_splits = check_integer("n_splits", n_splits, 2)
        self.n_repeats = check_integer("n_repeats", n_repeats, 1)
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds times the number of repeats."""
        return super().get_n_splits() * check_integer("n_repeats", self.n_repeats, 1)

    def _encode_classes(self, y: Any) -> Partition | None:
        return None

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        count_split_rows(X, y, groups)
        group_partition = encode_groups("groups", groups)
        split_count = check_n_splits(self.n_splits, group_partition.n_parts, "groups")
        partitions = generate_distinct_partitions(
            group_partition, self._encode_classes(y), split_count, make_random(self.random_state)
        )
        for _ in range(check_integer("n_repeats", self.n_repeats, 1)):
            yield from iterate_splits(next(partitions))


class RepeatedGroupKFold(RepeatedGroupSplitter):
    """Random folds of whole groups with about equal numbers of rows, different in each repeat.

    The parameters are those of `RepeatedKFold`. With so few groups that the best balance is unique,
    later repeats give up some balance in order to differ.

    Examples
    --------
    >>> groups = list("aabbccdd")
    >>> cv = foldwise.RepeatedGroupKFold(n_splits=2, n_repeats=3, random_state=0)
    >>> len({tuple(test) for _, test in cv.split(groups, groups=groups)})
    6
    """


class RepeatedStratifiedGroupKFold(RepeatedGroupSplitter):
    """As `RepeatedGroupKFold`, with class shares as even as the groups allow.

    Examples
    --------
    >>> foldwise.RepeatedStratifiedGroupKFold(n_splits=5, n_repeats=3).get_n_splits()
    15
    """

    def _encode_classes(self, y: Any) -> Partition:
        classes = encode_classes("y", y).partition
        check_n_splits_for_classes(self.n_splits, classes, "y")
        return classes
