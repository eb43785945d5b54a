"""Whether a score beats what shuffled targets get."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched, count, islice

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)

from .. import _core
from .._data.dataset import Dataset
from .._data.split_data import permute_target
from .._engine import ROUNDING_TOLERANCE, Candidate, EvaluationOptions, Evaluator
from .._inputs.containers import get_library
from .._inputs.labels import encode_groups
from .._inputs.parameters import check_integer, make_random
from .._inputs.take import take_rows
from .._inputs.times import Timeline
from .._scoring.scorers import resolve_single_scorer
from .._shortcuts.least_squares import LeastSquares
from .._splitters.bootstrap import BootstrapSplit
from .._splitters.by_time import TimeSplitter
from .._splitters.repeated import RepeatedGroupKFold
from .._splitters.resolve import ignores_groups, is_time_splitter
from .._splitters.validation import MAX_SPLIT_COUNT, CheckedSplits, IndexSplit
from .._types import Array, CVLike, Data, Indices, Params, ScoringLike, Seed
from .arguments import apply_params, get_groups, make_scoring, prepare_dataset, route_driver_params

_SPLITTERS_IGNORING_Y = (
    BootstrapSplit,
    RepeatedGroupKFold,
    TimeSplitter,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)
# Permuted values held at once.
_BATCH_VALUE_COUNT = 1 << 18


def permutation_test_score(
    estimator: BaseEstimator,
    X: Data,
    y: Data,
    *,
    groups: Data = None,
    cv: CVLike = None,
    n_permutations: int = 100,
    n_jobs: int | None = None,
    random_state: Seed = 0,
    verbose: int = 0,
    scoring: ScoringLike = None,
    params: Params | None = None,
) -> tuple[float, Array, float]:
    """The mean test score, the same for each of `n_permutations` shuffles of `y`, and a p-value.

    The p-value is the share of all those scores that are at least the true one. With `groups`,
    `y` is shuffled within each group, or between groups if it has one value in each. Under a
    splitter by time it is shifted circularly, which keeps its serial correlation.
    The other arguments are those of `cross_validate`.
    """
    permutation_count = check_integer("n_permutations", n_permutations, 1, MAX_SPLIT_COUNT)
    if y is None:
        raise ValueError("permutation_test_score needs a y to shuffle.")
    scorer = resolve_single_scorer(estimator, scoring)
    groups = get_groups(groups, params)
    dataset = prepare_dataset(estimator, X, y, groups, cv)
    routed = route_driver_params("permutation_test_score", estimator, dataset, scorer, params)
    orders = islice(_iter_orders(dataset, make_random(random_state)), permutation_count)
    is_by_row = ignores_groups(dataset.splitter) and not is_time_splitter(dataset.splitter)
    if is_by_row and not _has_one_target_per_group(dataset):
        # With such a splitter, groups are the strata of the shuffle and nothing else.
        dataset = replace(dataset, groups=None)
        routed.split.pop("groups", None)
    dataset, splits = apply_params(dataset, routed)
    options = EvaluationOptions(make_scoring(scorer, "raise", dataset), n_jobs, verbose=verbose)
    test = _PermutationTest(Evaluator(dataset, options), estimator, splits)

    score = test.score_true_target()
    if test.is_approximate:
        score, null_scores = test.score_batches(orders, score)
    else:
        null_scores = test.score_permutations(orders, permutation_count)
    exceeding_count = np.sum(null_scores >= score)
    return score, null_scores, (exceeding_count + 1.0) / (permutation_count + 1)


class _PermutationTest:
    def __init__(
        self, evaluator: Evaluator, estimator: BaseEstimator, splits: CheckedSplits
    ) -> None:
        self._evaluator = evaluator
        self._candidate = Candidate.from_params(estimator, {})
        self._splits = splits
        # Whether a shortcut that rounds gave the true score.
        self.is_approximate = False

    def score_true_target(self, use_shortcuts: bool = True) -> float:
        table = self._evaluator.evaluate(
            [self._candidate], self._splits, use_shortcuts=use_shortcuts
        )
        # Least squares may solve the true target exactly, and still batch the permutations.
        self.is_approximate = any(
            result.trace.rounding_source is not None or LeastSquares.name in result.trace.shortcuts
            for result in table
        )
        score: float = _check_scores(table.get_scores()["score"][0]).mean()
        return score

    def score_permutations(
        self, orders: Iterable[Indices], order_count: int, use_shortcuts: bool = True
    ) -> Array:
        """Each mean is taken as the true score's is, so that ties stay ties."""
        split_counts: list[int] = []

        def iter_splits() -> Iterator[IndexSplit]:
            for order in orders:
                split_counts.append(0)
                for split in self._splits.with_target(
                    permute_target(self._evaluator.dataset.y, order)
                ):
                    split.target_order = order
                    split_counts[-1] += 1
                    yield split

        table = self._evaluator.evaluate(
            [self._candidate],
            iter_splits(),
            use_shortcuts=use_shortcuts,
            count_splits=lambda: (self._splits.count() or 0) * order_count,
        )
        scores = _check_scores(table.get_scores()["score"][0])
        return np.array([each.mean() for each in np.split(scores, np.cumsum(split_counts)[:-1])])

    def score_batches(self, orders: Iterable[Indices], score: float) -> tuple[float, Array]:
        """The true score and the others, with real fits wherever rounding could decide a tie."""
        splits, evaluator = self._splits, self._evaluator
        has_fixed_splits = (
            isinstance(splits.cv, _SPLITTERS_IGNORING_Y) and splits.is_deterministic()
        )
        batch_size = max(2, _BATCH_VALUE_COUNT // evaluator.dataset.sample_count)
        null_scores, has_ties = [], False
        for batch in batched(orders, batch_size, strict=False):
            scores = None
            if has_fixed_splits and not evaluator.options.verbose:
                scores = evaluator.evaluate_permutations(self._candidate, splits, batch)
            if scores is None:
                means = self.score_permutations(batch, len(batch))
            else:
                means = _check_scores(scores).mean(axis=1)
            if tied := np.flatnonzero(
                abs(means - score) <= ROUNDING_TOLERANCE * abs(score)
            ).tolist():
                tied_orders, has_ties = [batch[index] for index in tied], True
                means[tied] = self.score_permutations(tied_orders, len(tied), use_shortcuts=False)
            null_scores.append(means)
        if has_ties:
            score = self.score_true_target(use_shortcuts=False)
        return score, np.concatenate(null_scores)


def _check_scores(scores: Array) -> Array:
    if np.isnan(scores).any():
        raise ValueError(
            "A score is NaN, so there is no p-value. The metric is undefined on some test fold, as "
            "R2 is on a constant y and AUC on one class; use larger folds or another scoring."
        )
    return scores


def _iter_orders(dataset: Dataset, random: _core.Random) -> Iterator[Indices]:
    """Permutations of y that are equally likely if it is independent of X, without end."""
    if is_time_splitter(dataset.splitter):
        return _iter_circular_shifts(dataset, random)
    if dataset.groups is None:
        return (_core.permutation(dataset.sample_count, random) for _ in count())
    groups = encode_groups("groups", dataset.groups)
    if _has_one_target_per_group(dataset):
        return _iter_shuffles_between_groups(groups, random)
    return _iter_shuffles_within_groups(groups, random)


def _has_one_target_per_group(dataset: Dataset) -> bool:
    if dataset.groups is None or get_library(dataset.y) == "scipy":
        return False
    groups = encode_groups("groups", dataset.groups)
    return np.array_equal(take_rows(dataset.y, groups.first_rows()[groups.ids()]), dataset.y)


def _iter_circular_shifts(dataset: Dataset, random: _core.Random) -> Iterator[Indices]:
    """By whole steps of time, so that the rows of a balanced panel keep their series."""
    times: Array = np.arange(dataset.sample_count)
    if isinstance(dataset.splitter, TimeSplitter):
        times = Timeline("groups", dataset.groups).ranks.ids()
    by_time = np.argsort(times, kind="stable")
    offsets = np.flatnonzero(np.r_[True, np.diff(times[by_time]) != 0])
    while True:
        for offset in offsets[_core.permutation(len(offsets), random)]:
            order = np.empty_like(by_time)
            order[by_time] = np.roll(by_time, -offset)
            yield order


def _iter_shuffles_between_groups(
    groups: _core.Partition, random: _core.Random
) -> Iterator[Indices]:
    first_rows, codes = groups.first_rows(), groups.ids()
    while True:
        yield first_rows[_core.permutation(groups.n_parts, random)][codes]


def _iter_shuffles_within_groups(
    groups: _core.Partition, random: _core.Random
) -> Iterator[Indices]:
    members = np.split(np.argsort(groups.ids(), kind="stable"), np.cumsum(groups.sizes())[:-1])
    while True:
        order = np.empty(groups.n_rows, np.int64)
        for rows in members:
            order[rows] = rows[_core.permutation(len(rows), random)]
        yield order
