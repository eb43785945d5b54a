"""Splitters that test every choice of some rows or groups."""

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from sklearn import model_selection

from .. import _core
from .._inputs.labels import encode_groups
from .._inputs.parameters import check_integer
from .._types import Split
from .base import Splitter, count_split_rows
from .kfold import iterate_splits


def _check_left_out_count(name: str, value: object, available: int, units: str) -> int:
    count = check_integer(name, value, 1)
    if count >= available:
        raise ValueError(
            f"Leaving out {count} needs at least {count + 1} {units}, but there are {available}."
        )
    return count


class LeaveOneOut(Splitter, model_selection.LeaveOneOut):
    """Test each row alone.

    Examples
    --------
    >>> [(train.tolist(), test.tolist()) for train, test in foldwise.LeaveOneOut().split(range(3))]
    [([1, 2], [0]), ([0, 2], [1]), ([0, 1], [2])]
    """

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        row_count = count_split_rows(X, y, groups)
        _check_left_out_count("p", 1, row_count, "rows")
        return (_core.split_at_runs(row_count, [(row, row + 1)]) for row in range(row_count))


class LeavePOut(Splitter, model_selection.LeavePOut):
    """Test every set of `p` rows.

    Parameters
    ----------
    p : int
        The size of a test set: at least 1, and less than the number of rows.

    Examples
    --------
    >>> [test.tolist() for _, test in foldwise.LeavePOut(2).split(range(3))]
    [[0, 1], [0, 2], [1, 2]]
    """

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        row_count = count_split_rows(X, y, groups)
        choices = combinations(
            range(row_count), _check_left_out_count("p", self.p, row_count, "rows")
        )
        return (
            _core.split_at_runs(row_count, [(row, row + 1) for row in test]) for test in choices
        )


class LeaveOneGroupOut(Splitter, model_selection.LeaveOneGroupOut):
    """Test each group alone, in the sorted order of their labels.

    Examples
    --------
    >>> years = [2021, 2020, 2021]
    >>> [test.tolist() for _, test in foldwise.LeaveOneGroupOut().split(years, groups=years)]
    [[1], [0, 2]]
    """

    _uses_groups = True

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of groups."""
        return encode_groups("groups", groups).n_parts

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        count_split_rows(X, y, groups)
        group_partition = encode_groups("groups", groups)
        _check_left_out_count("n_groups", 1, group_partition.n_parts, "groups")
        return iterate_splits(group_partition)


class LeavePGroupsOut(Splitter, model_selection.LeavePGroupsOut):
    """Test every set of `n_groups` groups.

    Parameters
    ----------
    n_groups : int
        The groups in a test set: at least 1, and fewer than there are.

    Examples
    --------
    >>> foldwise.LeavePGroupsOut(2).get_n_splits(groups=["a", "b", "c", "d"])
    6
    """

    _uses_groups = True

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of ways to choose `n_groups` of the groups."""
        chosen = check_integer("n_groups", self.n_groups, 1)
        return comb(encode_groups("groups", groups).n_parts, chosen)

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        count_split_rows(X, y, groups)
        group_partition = encode_groups("groups", groups)
        chosen = _check_left_out_count("n_groups", self.n_groups, group_partition.n_parts, "groups")
        choices = combinations(range(group_partition.n_parts), chosen)
        return (group_partition.split_parts(np.array(test, np.int64)) for test in choices)
