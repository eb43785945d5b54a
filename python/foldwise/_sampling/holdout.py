"""One division of the rows into sets of given sizes."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from .. import _core
from .._core import Partition, Random
from .._inputs.columns import get_columns
from .._inputs.labels import encode_groups, join_columns
from .._inputs.numbers import ranked
from .._inputs.parameters import check_integer, make_random_if_shuffled
from .._inputs.take import take_rows, take_subsets
from .._types import Indices, Seed, Split
from .coverage import warn_missing_classes
from .groups import assign_groups_consecutively, assign_groups_randomly

type Sampler = Callable[[Random], Split]
_SUBSET_NAMES = {2: ("training", "test"), 3: ("training", "validation", "test")}
# Each of up to three allocations rounds a class's share of a subset down by less than one row.
_SAFE_SHARE_ROWS = 3


def draw_split(total: int, n_train: int, n_test: int, random: Random) -> Split:
    order = _core.permutation(total, random)
    return order[n_test : n_test + n_train], order[:n_test]


def encode_strata(name: str, labels: Any, subset_count: int = 2) -> Partition:
    """One class for each distinct row of `labels`, each with a row for every set."""
    columns = get_columns(name, labels)
    strata = join_columns(name, columns)
    if 0 < strata.size_range()[0] < subset_count:
        rare_class_rows = strata.first_rows()[strata.sizes() < subset_count]
        shown = ", ".join(map(repr, _format_rows(columns, rare_class_rows[:5])))
        by_bins = "pass stratify_bins=10" if name == "stratify" else "use StratifiedRegressionKFold"
        raise ValueError(
            f"Stratifying needs {subset_count} rows of every class, but {name} has classes with "
            f"only {'1' if subset_count == 2 else '1 or 2'} ({len(rare_class_rows)} in all): "
            f"{shown}. Drop or merge them, or do not stratify. For a continuous target, {by_bins}."
        )
    if strata.n_rows and (len(columns) > 1 or _is_table(labels)):
        # scikit-learn orders the classes of a table as text, and the draws follow that order.
        text = _format_rows(columns, strata.first_rows())
        strata = strata.regroup(np.argsort(np.argsort(text, kind="stable")))
    return strata


def _is_table(labels: Any) -> bool:
    if isinstance(labels, (list, tuple)):
        return np.ndim(labels[0]) == 1
    return len(getattr(labels, "shape", ())) == 2


def _format_rows(columns: list[Any], rows: Indices) -> list[str]:
    cells = [map(str, take_rows(column, rows)) for column in columns]
    return [" ".join(row) for row in zip(*cells, strict=True)]


def bin_by_quantile(target: Any, bins: int, subset_count: int) -> Partition:
    """At most `bins` runs of the sorted target, each with a row for every set. Ties stay whole."""
    values, ranks = ranked("stratify", target)
    ends, row_count = ranks.sizes().cumsum(), len(values)
    # Both ends of the tie at each quantile, so that a common value has a bin of its own.
    index = np.searchsorted(ends, np.arange(1, bins) * (row_count / bins))
    is_common = ranks.sizes()[index] * bins >= row_count
    opens, taken = np.zeros(ranks.n_parts, np.int64), 0
    for last in np.union1d(index, index[is_common & (index > 0)] - 1).tolist():
        if ends[last] - taken >= subset_count and row_count - ends[last] >= subset_count:
            opens[last + 1], taken = 1, int(ends[last])
    return ranks.regroup(np.minimum(opens.cumsum(), bins - 1))


def _require_every_class(strata: Partition, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        if size < strata.n_parts:
            raise ValueError(
                f"{name} gives {size} rows, too few to hold each of the {strata.n_parts} classes."
            )


def make_stratified_sampler(strata: Partition, n_train: int, n_test: int) -> Sampler:
    _require_every_class(strata, {"train_size": n_train, "test_size": n_test})
    return partial(_core.Strata(strata).split, n_train, n_test)


def may_miss_class(strata: Partition, sizes: Sequence[int]) -> bool:
    """Whether a class is rare enough that a stratified subset of these sizes could lack it."""
    return strata.size_range()[0] * min(sizes) < _SAFE_SHARE_ROWS * strata.n_rows


def warn_if_class_missing(
    name: str, labels: Any, strata: Partition, subsets: Sequence[Indices]
) -> bool:
    """Warn if a subset has no row of some class in `labels`. Return whether it warned."""
    class_ids = strata.ids()
    missing: dict[str, Sequence[object]] = {}
    for subset_name, indices in zip(_SUBSET_NAMES[len(subsets)], subsets, strict=True):
        is_missing = np.bincount(class_ids[indices], minlength=strata.n_parts) == 0
        if is_missing.any():
            example_rows = strata.first_rows()[is_missing]
            missing[subset_name] = _format_rows(get_columns(name, labels), example_rows)
    return warn_missing_classes(name, missing)


def split_indices(
    row_count: int,
    sizes: dict[str, int],
    shuffle: object,
    random_state: Seed,
    stratify: Any,
    bins: object,
    groups: Any,
) -> list[Indices]:
    """The rows of each set. `sizes` go from the training to the test set, by argument name."""
    counts, strata = list(sizes.values()), None
    random = make_random_if_shuffled(shuffle, random_state)
    if stratify is not None and random is None:
        raise ValueError("stratify needs shuffle=True.")
    if bins is not None:
        if stratify is None:
            raise ValueError("stratify_bins needs the continuous target as stratify=.")
        strata = bin_by_quantile(
            stratify, min(check_integer("stratify_bins", bins, 2), *counts), len(counts)
        )
    elif stratify is not None:
        strata = encode_strata("stratify", stratify, len(counts))
        _require_every_class(strata, sizes)
    classes = strata if bins is None else None
    if groups is None:
        subsets = _split_rows(row_count, strata, counts, random)
    else:
        group_partition = encode_groups("groups", groups)
        if classes is not None:
            _require_groups(stratify, classes, group_partition, len(counts))
        subsets = _split_groups(group_partition, strata, counts, random)
    if classes is not None and (groups is not None or may_miss_class(classes, counts)):
        warn_if_class_missing("stratify", stratify, classes, subsets)
    return subsets


def _split_rows(
    row_count: int, strata: Partition | None, counts: list[int], random: Random | None
) -> list[Indices]:
    if random is None:
        return _cut_into_runs(_core.row_numbers(sum(counts)), counts)
    if strata is None:
        return _cut_into_runs(_core.permutation(row_count, random), counts[::-1])[::-1]
    rest, test = _core.Strata(strata).split(sum(counts[:-1]), counts[-1], random)
    if len(counts) == 2:
        return [rest, test]
    strata, _ = _core.encode_numbers(take_rows(strata.ids(), rest))
    return [*take_subsets(rest, _core.Strata(strata).split(counts[0], counts[1], random)), test]


def _cut_into_runs(order: Indices, counts: list[int]) -> list[Indices]:
    return [order[start:end] for start, end in pairwise(accumulate(counts, initial=0))]


def _require_groups(labels: Any, strata: Partition, groups: Partition, subset_count: int) -> None:
    spread = np.bincount(strata.ids()[_core.encode_pairs(strata, groups).first_rows()])
    if spread.min() < subset_count:
        rare = _format_rows(
            get_columns("stratify", labels), strata.first_rows()[spread < subset_count][:5]
        )
        raise ValueError(
            f"Stratifying by group needs every class in {subset_count} groups, but stratify has "
            f"classes in fewer: {', '.join(map(repr, rare))}. Drop or merge them, or do not "
            "stratify."
        )


def _split_groups(
    groups: Partition, strata: Partition | None, counts: list[int], random: Random | None
) -> list[Indices]:
    if groups.n_parts < len(counts):
        raise ValueError(
            f"groups has {groups.n_parts} distinct values, too few for {len(counts)} sets."
        )
    if random is None:
        return _collect_subset_indices(
            groups, assign_groups_consecutively(groups, counts), len(counts)
        )
    subsets = _collect_subset_indices(
        groups, assign_groups_randomly(groups, strata, counts, random), len(counts)
    )
    return [take_rows(subset, _core.permutation(len(subset), random)) for subset in subsets]


def _collect_subset_indices(groups: Partition, parts: Indices, count: int) -> list[Indices]:
    sets, none = groups.regroup(parts), np.zeros(0, np.int64)
    return [sets.split_parts(np.array([part]), none)[1] for part in range(count)]


def name_arrays(arrays: tuple[Any, ...]) -> dict[str, Any]:
    named = {f"array {index}": array for index, array in enumerate(arrays, 1)}
    for name, array in named.items():
        if array is None:
            raise TypeError(f"{name} must be an array, a data frame or a sequence, got None.")
    return named
