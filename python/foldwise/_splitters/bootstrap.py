"""Training on a resample, and testing out of bag."""

from collections.abc import Iterator
from typing import Any

from .. import _core
from .._inputs.labels import encode_groups
from .._inputs.parameters import check_integer, make_random
from .._sklearn_compat import UsesGroups
from .._types import Seed, Split
from .base import OwnSplitter, count_split_rows


class BootstrapSplit(UsesGroups, OwnSplitter):
    """Train on as many rows as there are, drawn with replacement, and test on those not drawn.

    With `groups`, whole groups are drawn. A draw that leaves nothing to test is made again.

    Parameters
    ----------
    n_splits : int
        The number of resamples.
    random_state : int, RandomState or Generator, optional
        As for `KFold`.

    Examples
    --------
    >>> next(foldwise.BootstrapSplit(1, random_state=0).split(range(5)))
    (array([2, 2, 3, 3, 4]), array([0, 1]))
    """

    _uses_groups = True

    def __init__(self, n_splits: int, *, random_state: Seed = None) -> None:
        self.n_splits = check_integer("n_splits", n_splits, 1)
        self.random_state = random_state

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        row_count = count_split_rows(X, y, groups)
        group_partition = None if groups is None else encode_groups("groups", groups)
        if (row_count if group_partition is None else group_partition.n_parts) < 2:
            raise ValueError(
                f"BootstrapSplit needs 2 {'rows' if group_partition is None else 'groups'} or more."
            )
        random = make_random(self.random_state)
        return (
            _core.bootstrap_split(row_count, group_partition, random)
            for _ in range(self.get_n_splits())
        )
