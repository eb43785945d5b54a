"""The k-fold schemes. Each checks and encodes its input once, and can then assign many times."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._core import Partition, Random
from .._errors import warn
from .._inputs.containers import check_consistent_length
from .._inputs.labels import encode_classes, encode_groups
from .._inputs.numbers import ranked
from .._inputs.parameters import check_integer, check_seed_is_used, make_random_if_shuffled
from .._inputs.targets import Indicator, as_target
from .._types import Array, Indices, Seed

# Gives every row a fold; without a generator it does not shuffle.
type FoldAssigner = Callable[[Random | None], Partition]


def check_n_splits(n_splits: object, available: int, units: str, name: str = "n_splits") -> int:
    split_count = check_integer(name, n_splits, 2)
    if split_count > available:
        raise ValueError(f"{name}={split_count} is more than the number of {units}, {available}.")
    return split_count


def compute_even_sizes(total: int, split_count: int) -> Indices:
    return total // split_count + (np.arange(split_count) < total % split_count).astype(np.int64)


def check_n_splits_for_classes(n_splits: object, classes: Partition, name: str) -> int:
    split_count = check_n_splits(n_splits, classes.n_rows, "rows")
    smallest, largest = classes.size_range()
    if largest < split_count:
        raise ValueError(
            f"n_splits={split_count} is more than the rows of every class in {name}; "
            f"the largest has {largest}."
        )
    if smallest < split_count:
        warn(
            f"The least populated class in {name} has {smallest} of the {split_count} rows that "
            "it needs to appear in every test fold."
        )
    return split_count


def make_kfold_assigner(row_count: int, n_splits: object) -> FoldAssigner:
    return partial(_core.kfold, row_count, check_n_splits(n_splits, row_count, "rows"))


def make_stratified_assigner(classes: Partition, n_splits: object, name: str = "y") -> FoldAssigner:
    return partial(
        _core.stratified_kfold, classes, check_n_splits_for_classes(n_splits, classes, name)
    )


def make_group_assigner(groups: Partition, n_splits: object) -> FoldAssigner:
    return partial(_core.group_kfold, groups, check_n_splits(n_splits, groups.n_parts, "groups"))


def make_stratified_group_assigner(
    classes: Partition, groups: Partition, n_splits: object, name: str = "y"
) -> FoldAssigner:
    split_count = check_n_splits(
        check_n_splits_for_classes(n_splits, classes, name), groups.n_parts, "groups"
    )
    return partial(_core.stratified_group_kfold, classes, groups, split_count)


def make_regression_assigner(y: Any, n_splits: object) -> FoldAssigner:
    values, ranks = ranked("y", y)
    split_count = check_n_splits(n_splits, len(values), "rows")
    return partial(
        _core.regression_kfold, ranks, values.astype(np.float64, copy=False), split_count
    )


def as_indicator(y: Any) -> Indicator:
    target = as_target("y", y)
    if not isinstance(target, Indicator):
        raise ValueError(
            "y must be a multilabel matrix of zeros and ones, with a column for each label, but it "
            "has one column. For classes, use StratifiedKFold or StratifiedShuffleSplit."
        )
    return target


def assign_folds(
    n_samples: int,
    n_splits: int = 5,
    *,
    stratify: Any = None,
    groups: Any = None,
    shuffle: bool = False,
    random_state: Seed = None,
) -> Array:
    """Give each row the number of the fold in which it is tested.

    The folds are those of `KFold`, or with `stratify`, `groups` or both, of `StratifiedKFold`,
    `GroupKFold` or `StratifiedGroupKFold`.

    Parameters
    ----------
    n_samples : int
        The number of rows.
    n_splits : int, default=5
        The number of folds, at least 2.
    stratify : array-like of shape (n_samples,), optional
        Class labels to spread evenly over the folds.
    groups : array-like of shape (n_samples,) or (n_samples, n_columns), optional
        Rows with equal labels stay in one fold.
    shuffle : bool, default=False
        Whether to assign rows at random.
    random_state : int, RandomState or Generator, optional
        The source of the shuffle; NumPy's global state by default.

    Returns
    -------
    ndarray of shape (n_samples,)
        uint8 for up to 256 folds, uint16 for up to 65,536, and otherwise uint32.

    Examples
    --------
    >>> foldwise.assign_folds(6, 3, groups=["a", "b", "a", "c", "b", "c"])
    array([2, 1, 2, 0, 1, 0], dtype=uint8)
    """
    row_count = check_integer("n_samples", n_samples, 0, _core.MAX_ROWS)
    check_seed_is_used(shuffle, random_state)
    check_consistent_length({"n_samples": range(row_count), "stratify": stratify, "groups": groups})
    group_partition = None if groups is None else encode_groups("groups", groups)
    if stratify is None:
        assign = (
            make_kfold_assigner(row_count, n_splits)
            if group_partition is None
            else make_group_assigner(group_partition, n_splits)
        )
    else:
        classes = encode_classes("stratify", stratify).partition
        if group_partition is None:
            assign = make_stratified_assigner(classes, n_splits, "stratify")
        else:
            assign = make_stratified_group_assigner(classes, group_partition, n_splits, "stratify")
    return assign(make_random_if_shuffled(shuffle, random_state)).ids()
