"""Scores against a parameter, or against the amount of training data."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import nan
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from .. import _core
from .._data.dataset import Dataset
from .._data.split_data import Subset
from .._engine import Candidate, EvaluationOptions, Evaluator, IncrementalFit
from .._errors import warn
from .._inputs.labels import encode_classes
from .._inputs.numbers import as_number_column
from .._inputs.parameters import check_bool, is_integer, make_random
from .._inputs.times import Timeline
from .._scoring.scorers import resolve_single_scorer
from .._splitters.check import has_class_labels
from .._splitters.nested import SplitConstraint
from .._splitters.resolve import is_time_splitter
from .._splitters.validation import IndexSplit
from .._types import Array, CVLike, Data, ErrorScore, Indices, Params, ScoringLike, Seed, Split
from .arguments import make_scoring, prepare_inputs

DEFAULT_TRAIN_SIZES = np.linspace(0.1, 1.0, 5)


def validation_curve(
    estimator: BaseEstimator,
    X: Data,
    y: Data,
    *,
    param_name: str,
    param_range: Iterable[object],
    groups: Data = None,
    cv: CVLike = None,
    scoring: ScoringLike = None,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    error_score: ErrorScore = nan,
    params: Params | None = None,
) -> tuple[Array, Array]:
    """Training and test scores for each value of one parameter, as (values, folds) arrays.

    The other arguments are those of `cross_validate`.
    """
    scorer = resolve_single_scorer(estimator, scoring)
    dataset, splits = prepare_inputs(
        "validation_curve", estimator, X, y, groups=groups, cv=cv, params=params, scorer=scorer
    )
    scores = make_scoring(scorer, error_score, dataset)
    options = EvaluationOptions(scores, n_jobs, pre_dispatch, verbose, return_train_score=True)
    candidates = [Candidate.from_params(estimator, {param_name: value}) for value in param_range]
    table = Evaluator(dataset, options).evaluate(candidates, splits)
    table.report_problems(estimator)
    return table.get_scores(Subset.TRAIN)["score"], table.get_scores()["score"]


def learning_curve(
    estimator: BaseEstimator,
    X: Data,
    y: Data,
    *,
    groups: Data = None,
    train_sizes: Data = DEFAULT_TRAIN_SIZES,
    cv: CVLike = None,
    scoring: ScoringLike = None,
    exploit_incremental_learning: bool = False,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    shuffle: bool = False,
    random_state: Seed = None,
    error_score: ErrorScore = nan,
    return_times: bool = False,
    params: Params | None = None,
) -> tuple[Array, ...]:
    """Training and test scores when only some rows of each training set are used.

    Without `shuffle` those are the first rows: of each class if `y` is sorted by class. Under a
    splitter by time they are the most recent rows.

    Parameters
    ----------
    train_sizes : array-like
        Counts of rows, or shares of the first fold's training rows.
    exploit_incremental_learning : bool, default=False
        Feed one model through `partial_fit`, rather than refitting for each size.
    shuffle, random_state
        Whether, and how, to shuffle each training set first.
    return_times : bool, default=False
        Whether to return the fit and score times too.

    The other arguments are those of `cross_validate`.

    Returns
    -------
    tuple
        The sizes, and then the training and test scores as (sizes, folds) arrays.
    """
    is_incremental = check_bool("exploit_incremental_learning", exploit_incremental_learning)
    if is_incremental and not hasattr(estimator, "partial_fit"):
        raise ValueError("exploit_incremental_learning needs an estimator with partial_fit.")
    check_bool("return_times", return_times)
    scorer = resolve_single_scorer(estimator, scoring)
    dataset, checked_splits = prepare_inputs(
        "learning_curve",
        estimator,
        X,
        y,
        groups=groups,
        cv=cv,
        params=params,
        scorer=scorer,
        fit_method="partial_fit" if is_incremental else "fit",
    )
    remaining = (split.get_indices() for split in checked_splits.make_repeatable())
    first = next(remaining, None)
    if first is None:
        raise ValueError("There is nothing to fit: cv gave no splits.")
    sizes = _resolve_train_sizes(train_sizes, len(first[Subset.TRAIN]))
    incremental = None
    if is_incremental:
        incremental = IncrementalFit(
            sizes, np.unique(dataset.y) if is_classifier(estimator) else None
        )
    options = EvaluationOptions(
        make_scoring(scorer, error_score, dataset),
        n_jobs,
        pre_dispatch,
        verbose,
        return_train_score=True,
        incremental=incremental,
    )
    if verbose:
        print(f"[learning_curve] Training on {sizes} rows.")

    splits = chain([first], remaining)
    ranked: Iterable[_RankedSplit]
    if check_bool("shuffle", shuffle):
        ranked = _shuffle_rows(splits, make_random(random_state))
        # Like scikit-learn, finish with a shared generator before any fit can draw from it.
        ranked = ranked if is_incremental or is_integer(random_state) else list(ranked)
    else:
        ranked = _rank_rows(splits, dataset, is_classifier(estimator), int(sizes[0]))
    subsets = _iter_subsets(ranked, dataset.sample_count, None if is_incremental else sizes)
    repeat_count = 1 if is_incremental else len(sizes)
    table = Evaluator(dataset, options).evaluate(
        [Candidate.from_params(estimator, {})],
        subsets,
        count_splits=lambda: (checked_splits.count() or 0) * repeat_count,
    )
    table.report_problems(estimator)

    arrays = [table.get_scores(Subset.TRAIN)["score"], table.get_scores()["score"]]
    if return_times:
        arrays += [table.get_fit_times(), table.get_score_times()]
    return sizes, *(each if is_incremental else each.reshape(-1, len(sizes)).T for each in arrays)


class _RankedSplit(NamedTuple):
    train: Indices
    test: Indices
    # The positions in `train`, from the first to be used to the last. None means as they come.
    priority: Indices | None = None


def _shuffle_rows(splits: Iterable[Split], random: _core.Random) -> Iterator[_RankedSplit]:
    for train, test in splits:
        yield _RankedSplit(train[_core.permutation(len(train), random)], test)


def _rank_rows(
    splits: Iterable[Split], dataset: Dataset, is_classifier: bool, min_size: int
) -> Iterator[_RankedSplit]:
    times = classes = None
    if is_time_splitter(dataset.splitter):
        constraint = SplitConstraint.from_splitter(
            dataset.splitter, dataset.groups, dataset.sample_count
        )
        times = Timeline("groups", constraint.groups).ranks.ids()
    elif is_classifier and has_class_labels(dataset.y):
        classes = encode_classes("y", dataset.y).partition.ids()
    for train, test in splits:
        priority = None
        if times is not None:
            priority = np.argsort(times[train], kind="stable")[::-1]
        elif classes is not None:
            priority = _interleave_sorted_classes(classes[train], min_size)
        yield _RankedSplit(train, test, priority)


def _interleave_sorted_classes(classes: Array, min_size: int) -> Indices | None:
    """None unless the first rows miss a class because each class is one run of rows."""
    starts = np.flatnonzero(np.r_[True, classes[1:] != classes[:-1]])
    if starts[-1] < min_size or len(starts) > np.count_nonzero(np.bincount(classes)):
        return None
    lengths = np.diff(starts, append=len(classes))
    offsets = np.arange(len(classes)) - np.repeat(starts, lengths)
    return np.argsort(offsets / np.repeat(lengths, lengths), kind="stable")


def _iter_subsets(
    splits: Iterable[_RankedSplit], sample_count: int, sizes: Indices | None
) -> Iterator[IndexSplit]:
    """A split for each size; without `sizes`, one whose training rows are in order of use."""
    for train, test, priority in splits:
        if sizes is None:
            yield IndexSplit(sample_count, train if priority is None else train[priority], test)
            continue
        for size in sizes:
            subset = train[:size] if priority is None else train[np.sort(priority[:size])]
            yield IndexSplit(sample_count, subset, test)


def _resolve_train_sizes(train_sizes: Data, available: int) -> Indices:
    values = as_number_column("train_sizes", train_sizes)
    are_shares = values.dtype.kind == "f"
    if not (values.min() > 0 and values.max() <= (1 if are_shares else available)):
        raise ValueError(
            f"train_sizes must be shares in (0, 1] or counts from 1 to {available}, "
            f"but they run from {values.min()} to {values.max()}."
        )
    counts = np.maximum(values * available, 1) if are_shares else values
    sizes: Indices = np.unique(counts.astype(np.int64))
    if len(sizes) < len(values):
        warn(f"train_sizes has only {len(sizes)} distinct counts of rows.", RuntimeWarning)
    return sizes
