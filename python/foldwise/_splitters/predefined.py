"""Folds that the user has assigned."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import model_selection

from .._inputs.columns import get_columns
from .._inputs.containers import check_consistent_length, check_index_alignment, has_pandas_index
from .._inputs.labels import encode_column
from .._types import Split
from .base import Splitter, count_split_rows


class PredefinedSplit(Splitter, model_selection.PredefinedSplit):
    """Test the folds that `test_fold` names, in ascending order.

    Parameters
    ----------
    test_fold : array-like of shape (n_samples,)
        Each row's fold, as an integer. Rows marked -1 always train.

    Examples
    --------
    >>> next(foldwise.PredefinedSplit([-1, 0, -1, 0]).split())
    (array([0, 2]), array([1, 3]))
    """

    # `test_fold` as it was given, if it had a pandas index to compare with that of X.
    _indexed_test_fold: object = None

    def __init__(self, test_fold: Any) -> None:
        column, *others = get_columns("test_fold", test_fold)
        labels = encode_column("test_fold", column)
        if others or not labels.is_discrete:
            raise ValueError("test_fold must be one column of whole numbers.")
        try:
            folds = np.array(labels.classes(), dtype=np.int64)
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(f"test_fold must hold whole numbers ({error}).") from error
        self.test_fold = folds.take(labels.partition.ids())
        self.unique_folds = np.unique(folds[folds != -1])
        if has_pandas_index(test_fold):
            self._indexed_test_fold = test_fold.copy()

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test rows of each fold. `X` and `y` must match `test_fold`."""
        return super().split(X, y, groups)

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        for name, data in {"X": X, "y": y, "groups": groups}.items():
            check_consistent_length({"test_fold": self.test_fold, name: data})
        count_split_rows(self.test_fold if X is None else X, y, groups)
        check_index_alignment({"X": X, "test_fold": self._indexed_test_fold})
        labels = encode_column("test_fold", self.test_fold)
        part_of = {fold: part for part, fold in enumerate(labels.classes())}
        for fold in self.unique_folds:
            if fold not in part_of:
                raise ValueError(f"unique_folds has {fold}, but test_fold gives it no rows.")
            yield labels.partition.split(part_of[fold])
