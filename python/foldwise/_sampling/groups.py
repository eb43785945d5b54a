"""Whole groups assigned at random to parts whose sizes count rows."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from operator import itemgetter

import numpy as np

from .. import _core
from .._core import Partition, Random
from .._types import Indices

_UNLIMITED_CHANGES = 2**32 - 1
# With more groups than this, random assignments neither repeat nor need a second attempt.
_MAX_GROUPS_FOR_RETRIES = 200
# Fully balancing few groups always gives the same folds, so retries make fewer changes.
_CHANGE_LIMITS_BY_ATTEMPT = [_UNLIMITED_CHANGES, 4, 3, 2, 1, 0] * 10
_MAX_ATTEMPTS, _SIZE_TOLERANCE = 200, 1 / 1000


def generate_distinct_partitions(
    groups: Partition, classes: Partition | None, split_count: int, random: Random
) -> Iterator[Partition]:
    """Endless balanced partitions, which repeat only once new ones are hard to find."""
    contents, seen = _core.GroupContents(groups, classes), set[bytes]()
    assign = partial(contents.assign_folds, np.ones(split_count, np.int64), split_count)
    while True:
        chosen, _ = assign(_UNLIMITED_CHANGES, random)
        if groups.n_parts <= _MAX_GROUPS_FOR_RETRIES:
            if _compute_partition_key(chosen) in seen:
                tries = (assign(changes, random) for changes in _CHANGE_LIMITS_BY_ATTEMPT)
                if new := [each for each in tries if _compute_partition_key(each[0]) not in seen]:
                    chosen, _ = min(new, key=itemgetter(1))
                else:
                    seen.clear()
            seen.add(_compute_partition_key(chosen))
        yield groups.regroup(chosen)


def _compute_partition_key(fold_of_group: Indices) -> bytes:
    """The same however the folds are numbered."""
    return np.unique(fold_of_group, return_index=True)[1][fold_of_group].tobytes()


def assign_groups_randomly(
    groups: Partition, classes: Partition | None, sizes: list[int], random: Random
) -> Indices:
    """The part of each group. Groups that `sizes` leave over go to a part after the last."""
    contents, unused = _core.GroupContents(groups, classes), groups.n_rows - sum(sizes)
    requested = np.array(sizes + [unused] * bool(unused), np.int64)
    tries = (
        1 if groups.n_parts > _MAX_GROUPS_FOR_RETRIES else _MAX_ATTEMPTS if classes is None else 4
    )
    best, least = requested, np.inf
    for _ in range(tries):
        parts, error = contents.assign_folds(requested, len(sizes), _UNLIMITED_CHANGES, random)
        if error < least:
            best, least = parts, error
        misses = abs(np.bincount(best, groups.sizes(), len(requested)) - requested)
        if classes is None and misses.max() <= _SIZE_TOLERANCE * groups.n_rows:
            break
    return best


def assign_groups_consecutively(groups: Partition, sizes: list[int]) -> Indices:
    """As `assign_groups_randomly`, with the groups in the order in which they first appear."""
    order = np.argsort(groups.first_rows())
    ends, cuts = groups.sizes()[order].cumsum(), [0]
    for part, requested in enumerate(np.cumsum(sizes)):
        nearest = int(abs(ends - requested).argmin()) + 1
        cuts.append(min(max(nearest, cuts[-1] + 1), len(order) - (len(sizes) - 1 - part)))
    parts = np.empty(len(order), np.int64)
    for part, (start, end) in enumerate(pairwise([*cuts, len(order)])):
        parts[order[start:end]] = part
    return parts
