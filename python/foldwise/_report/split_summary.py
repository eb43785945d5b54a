"""The splits that all the models share, and what can be inferred from splits like them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._inputs.duplicates import count_feature_values, first_copies
from .._types import Array, Data, Indices, Split
from ..metrics import roc_auc_score

# Why the corrected t interval does not hold for some splits.
type Limitation = Literal[
    "single_split", "two_groups", "time_splits", "single_row_tests", "repeated_rows", "unused_rows"
]

# Metrics by class are distorted once test folds lack this fraction of the classes, on average.
_MAX_ABSENT_CLASS_FRACTION = 0.02
# How far from 0.5 the pooled AUC of a model that knows only the class frequencies may be.
_MAX_RANKING_BIAS = 0.05
_MIN_RANKED_ROW_COUNT = 10
_MAX_EXAMINED_CLASS_COUNT = 50
_MAX_LOW_CARDINALITY = 32


@dataclass(frozen=True, eq=False)
class SplitSummary:
    splitter_name: str
    row_count: int
    group_count: int | None
    # These three have one item per split. A new repeat begins when a row is tested again.
    test_indices: list[Array]
    repeat_indices: Array
    fold_indices: Array
    test_to_train_ratio: float
    # A split that comes twice is no more evidence than one.
    distinct_split_count: int
    lacks_classes: bool
    can_pool_rankings: bool
    limitation: Limitation | None
    # The rows that some split tests while it trains on an equal row of X. None if unknown.
    duplicate_row_count: int | None
    # Whether X has duplicates, and features with so few values that they are to be expected.
    has_low_cardinality: bool

    @property
    def split_count(self) -> int:
        return len(self.test_indices)

    @property
    def unit_count(self) -> int:
        """The number of independent samples: groups, or rows if there are no groups."""
        return self.group_count or self.row_count

    @property
    def test_sizes(self) -> Array:
        return np.array([len(test) for test in self.test_indices])

    @property
    def tests_single_rows(self) -> bool:
        return all(len(test) == 1 for test in self.test_indices)

    def concatenate_test_indices(self) -> Indices:
        return np.concatenate(self.test_indices, dtype=np.int64)

    def get_tested_mask(self) -> Array:
        is_tested = np.zeros(self.row_count, bool)
        for test in self.test_indices:
            is_tested[test] = True
        return is_tested


@dataclass(frozen=True)
class SplitterTraits:
    """What the indices do not reveal about their splitter."""

    name: str
    splits_by_time: bool
    # Whether the rows in neither subset of a split are a random sample.
    subsamples_randomly: bool
    # False spares a pass over each training set.
    may_repeat_rows: bool


def summarize_splits(
    splits: Iterable[Split],
    splitter: SplitterTraits,
    X: Data,
    row_count: int,
    class_ids: Array | None,
    group_count: int | None,
) -> SplitSummary:
    """Reads `splits` once, and keeps no training indices."""
    duplicates = _DuplicateCounter(X, row_count)
    test_indices, train_sizes = [], []
    repeats_rows = False
    for train, test in splits:
        test_indices.append(test.astype(np.min_scalar_type(row_count)))
        train_sizes.append(len(train))
        duplicates.add_split(train, test)
        if splitter.may_repeat_rows and not repeats_rows:
            repeats_rows = bool(np.bincount(train).max(initial=0) > 1)
    test_sizes = np.array([len(test) for test in test_indices])
    if not (test_indices and test_sizes.all() and all(train_sizes)):
        raise ValueError("cv must give at least one split, with rows in both subsets of each.")

    distinct_split_count = len({_hash_index_set(test) for test in test_indices})
    tests_single_rows = test_sizes.max() == 1
    limitation: Limitation | None = None
    if distinct_split_count == 1 or group_count == 1:
        limitation = "single_split"
    elif splitter.splits_by_time:
        limitation = "time_splits"
    elif group_count == 2:
        limitation = "two_groups"
    elif tests_single_rows:
        limitation = "single_row_tests"
    elif repeats_rows:
        limitation = "repeated_rows"
    elif (test_sizes + train_sizes != row_count).any() and not splitter.subsamples_randomly:
        limitation = "unused_rows"

    lacks_classes = False
    can_pool_rankings = bool(np.median(test_sizes) >= _MIN_RANKED_ROW_COUNT)
    if class_ids is not None and not tests_single_rows:
        totals = np.bincount(class_ids)
        counts = np.array(
            [np.bincount(class_ids[test], minlength=len(totals)) for test in test_indices]
        )
        lacks_classes = bool((counts == 0).mean() >= _MAX_ABSENT_CLASS_FRACTION)
        can_pool_rankings = _is_pooled_ranking_unbiased(counts, totals)

    repeat_indices, fold_indices = _number_splits(test_indices, row_count)
    return SplitSummary(
        splitter_name=splitter.name,
        row_count=row_count,
        group_count=group_count,
        test_indices=test_indices,
        repeat_indices=repeat_indices,
        fold_indices=fold_indices,
        test_to_train_ratio=float(test_sizes.sum() / sum(train_sizes)),
        distinct_split_count=distinct_split_count,
        lacks_classes=lacks_classes,
        can_pool_rankings=can_pool_rankings,
        limitation=limitation,
        duplicate_row_count=duplicates.count,
        has_low_cardinality=duplicates.has_low_cardinality(),
    )


def _hash_index_set(indices: Array) -> int:
    """A 64-bit hash that ignores the order of `indices`."""
    is_sorted = (indices[1:] >= indices[:-1]).all()
    return hash((indices if is_sorted else np.sort(indices)).tobytes())


def _number_splits(test_indices: list[Array], row_count: int) -> tuple[Array, Array]:
    """Each split's repeat index, and its fold index within that repeat."""
    last_repeat = np.full(row_count, -1, np.int32)
    repeat, fold = 0, 0
    repeats, folds = [], []
    for narrow_test in test_indices:
        test = narrow_test.astype(np.intp)  # NumPy would convert it for each use.
        if last_repeat[test].max() == repeat:
            repeat, fold = repeat + 1, 0
        last_repeat[test] = repeat
        repeats.append(repeat)
        folds.append(fold)
        fold += 1
    return np.array(repeats), np.array(folds)


def _is_pooled_ranking_unbiased(test_counts: Array, totals: Array) -> bool:
    """Whether predicting each training set's class frequencies pools to an AUC near 0.5.

    `test_counts` has a row per split and a column per class.
    """
    test_sizes = test_counts.sum(axis=1)
    frequencies = (totals - test_counts) / (totals.sum() - test_sizes)[:, None]
    is_positive = np.repeat([True, False], len(test_counts))
    areas = []
    for class_id in range(min(len(totals), _MAX_EXAMINED_CLASS_COUNT)):
        positives = test_counts[:, class_id]
        if 0 < positives.sum() < test_sizes.sum():
            scores = np.tile(frequencies[:, class_id], 2)
            weights = np.r_[positives, test_sizes - positives]
            areas.append(roc_auc_score(is_positive, scores, sample_weight=weights))
    return bool(areas and abs(np.mean(areas) - 0.5) <= _MAX_RANKING_BIAS)


class _DuplicateCounter:
    """Counts the test rows that equal a training row of the same split."""

    def __init__(self, X: Data, row_count: int) -> None:
        self._X, self._row_count = X, row_count
        self.count: int | None = 0
        try:
            self._first_copies = first_copies(X, row_count)
        except Exception:
            # An estimator may accept rows of any type, including ones that cannot be compared.
            self._first_copies = np.arange(row_count)
            self.count = None
        # The rows that have a copy and are not counted yet.
        self._is_pending = self._first_copies != np.arange(row_count)
        self._is_pending[self._first_copies[self._is_pending]] = True

    def add_split(self, train: Indices, test: Indices) -> None:
        if self.count is None or not self._is_pending.any():
            return
        pending = test[self._is_pending[test]]
        is_trained = np.zeros(self._row_count, bool)
        is_trained[self._first_copies[train]] = True
        pending_count = np.count_nonzero(self._is_pending)
        self._is_pending[pending[is_trained[self._first_copies[pending]]]] = False
        self.count += int(pending_count - np.count_nonzero(self._is_pending))

    def has_low_cardinality(self) -> bool:
        if not self.count:
            return False
        limit = min(_MAX_LOW_CARDINALITY, self._row_count // 5)
        return all(value_count <= limit for value_count in count_feature_values(self._X))
