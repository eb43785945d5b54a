"""Stratifying targets that are not one column of classes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import model_selection

from .._core import LabelSets, Random
from .._inputs.targets import Indicator
from .._sampling.coverage import warn_missing_classes
from .._sampling.folds import (
    FoldAssigner,
    as_indicator,
    check_n_splits,
    compute_even_sizes,
    make_regression_assigner,
)
from .._types import Indices, Split
from .base import OwnSplitter, StratifiedSplitter, count_split_rows
from .kfold import FoldSplitter
from .shuffle_split import SampleSplitter, warn_once

_PROBE_ROW_COUNT = 1000


class StratifiedRegressionKFold(StratifiedSplitter, FoldSplitter, OwnSplitter):
    """Folds with about the same distribution of a continuous `y`.

    In order of `y`, every `n_splits` rows go one to each fold. The parameters are those of `KFold`.

    Examples
    --------
    >>> y = np.array([1.0, 2, 3, 4, 50, 60, 70, 80])
    >>> [y[test].tolist() for _, test in foldwise.StratifiedRegressionKFold(2).split(y, y)]
    [[1.0, 4.0, 50.0, 80.0], [2.0, 3.0, 60.0, 70.0]]
    """

    def _make_assigner(self, X: Any, y: Any, groups: Any) -> FoldAssigner:
        count_split_rows(X, y, groups)
        return make_regression_assigner(y, self.n_splits)


class MultilabelStratifiedKFold(StratifiedSplitter, FoldSplitter, OwnSplitter):
    """Folds of equal size that each hold an even share of every label.

    `y` is a dense or sparse matrix of zeros and ones, with a column for each label. The parameters
    are those of `KFold`.

    Examples
    --------
    >>> y = np.array([[1, 0], [1, 0], [0, 1], [0, 1], [1, 1], [1, 1]])
    >>> [y[test].sum(axis=0) for _, test in foldwise.MultilabelStratifiedKFold(2).split(y, y)]
    [array([2, 2]), array([2, 2])]
    """

    def _make_assigner(self, X: Any, y: Any, groups: Any) -> FoldAssigner:
        row_count = count_split_rows(X, y, groups)
        sizes = compute_even_sizes(row_count, check_n_splits(self.n_splits, row_count, "rows"))
        target = as_indicator(y)
        return partial(LabelSets(target.ones(), *target.shape).assign_folds, sizes)


class MultilabelStratifiedShuffleSplit(
    StratifiedSplitter, SampleSplitter, model_selection.BaseShuffleSplit
):
    """Independent random divisions in which both subsets keep the share of every label.

    `y` is as for `MultilabelStratifiedKFold`, and the parameters are those of `ShuffleSplit`.
    It warns if a label is so rare that a training or test set gets none of its rows.

    Examples
    --------
    >>> y = np.repeat([[1, 0], [0, 1], [1, 1]], 4, axis=0)
    >>> cv = foldwise.MultilabelStratifiedShuffleSplit(test_size=3, random_state=0)
    >>> train, test = next(cv.split(y, y))
    >>> y[test].sum(axis=0)
    array([2, 2])
    """

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        row_count = count_split_rows(X, y, groups)
        sizes = [*self._compute_sizes(row_count)]
        target = as_indicator(y)
        sets = LabelSets(target.ones(), *target.shape)
        sizes += [row_count - sum(sizes)] if sum(sizes) < row_count else []

        def draw(random: Random) -> Split:
            return sets.assign_folds(np.array(sizes), random).split_parts(
                np.array([1]), np.array([0])
            )

        return warn_once(self._draw_splits(draw), partial(_warn_if_label_missing, target))


def _warn_if_label_missing(target: Indicator, split: Split) -> bool:
    train, test = split
    return warn_missing_classes(
        "y",
        {
            "training": _find_missing_labels(target, train),
            "test": _find_missing_labels(target, test),
        },
    )


def _find_missing_labels(target: Indicator, indices: Indices) -> list[int]:
    """The columns that have a one in `target`, but none in these rows."""
    # Common labels all occur within a few rows, which avoids reading the others.
    if target.count_ones(indices[:_PROBE_ROW_COUNT]).all():
        return []
    is_missing = (target.count_ones(indices) == 0) & (target.count_ones(slice(None)) > 0)
    return list(np.flatnonzero(is_missing).tolist())
