"""The search for a decision threshold."""

from dataclasses import replace
from functools import partial
from typing import Self

from sklearn import model_selection

from .._data.dataset import make_dataset
from .._engine import fit_with_inner_splits
from .._sklearn_compat import UsesGroups, is_routing_enabled
from .._splitters.resolve import check_groups_are_not_dates, get_split_count, is_time_splitter
from .._types import Data


class TunedThresholdClassifierCV(model_selection.TunedThresholdClassifierCV):
    """A binary classifier whose decision threshold is chosen by cross-validation.

    scikit-learn does the work, and the arguments are its own. `fit` also takes `groups`.
    """

    __module__ = "foldwise"

    def fit(self, X: Data, y: Data, **params: Data) -> Self:
        """Choose the threshold. With `groups`, no group is in both sets of a split."""
        is_routed = is_routing_enabled() and isinstance(self.cv, UsesGroups)
        groups = params.get("groups") if is_routed else params.pop("groups", None)
        if groups is None:
            super().fit(X, y, **params)
            return self
        if get_split_count(self.cv):
            check_groups_are_not_dates(groups)
        dataset = make_dataset(X, y, groups, is_classifier=True)
        if is_time_splitter(self.cv):
            dataset = replace(dataset, splitter=self.cv)
        fit = partial(super().fit, X, dataset.y, **params)
        fit_with_inner_splits(fit, self, dataset, None, dataset.y)
        return self
