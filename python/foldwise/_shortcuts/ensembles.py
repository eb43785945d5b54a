"""Ensembles that grow a member at a time: fit the largest, and read off the smaller ones."""

import copy
from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

from sklearn.base import BaseEstimator

from .._data.split_data import SplitData, Subset
from .._inputs.parameters import is_integer
from .._randomness import is_globally_seeded
from .._types import Data
from .base import Group, LargestFit, require

TREE_PARAMS = {
    "ccp_alpha", "criterion", "max_depth", "max_features", "max_leaf_nodes",
    "min_impurity_decrease", "min_samples_leaf", "min_samples_split", "min_weight_fraction_leaf",
    "n_estimators", "random_state", "verbose", "warm_start",
}  # fmt: skip
FOREST_PARAMS = {
    *TREE_PARAMS,
    "bootstrap",
    "categorical_features",
    "class_weight",
    "max_samples",
    "monotonic_cst",
    "n_jobs",
    "oob_score",
}
_BOOSTING_PARAMS = {
    *TREE_PARAMS,
    "alpha",
    "init",
    "learning_rate",
    "loss",
    "n_iter_no_change",
    "subsample",
    "tol",
    "validation_fraction",
}
_HISTOGRAM_PARAMS = {
    "categorical_features", "class_weight", "early_stopping", "interaction_cst", "learning_rate",
    "l2_regularization", "loss", "max_bins", "max_depth", "max_features", "max_iter",
    "max_leaf_nodes", "min_samples_leaf", "monotonic_cst", "n_iter_no_change", "quantile",
    "random_state", "scoring", "tol", "validation_fraction", "verbose", "warm_start",
}  # fmt: skip
# Beyond this many samples, histogram boosting stops early by default.
_EARLY_STOPPING_THRESHOLD = 10_000


def _is_histogram_boosting(estimator: BaseEstimator) -> bool:
    return hasattr(estimator, "max_iter")


class EnsembleSize(LargestFit):
    name = "ensemble size"
    estimator_types: ClassVar = {
        f"sklearn.ensemble.{family}{task}": params
        for family, params in {
            "RandomForest": FOREST_PARAMS,
            "ExtraTrees": FOREST_PARAMS,
            "GradientBoosting": _BOOSTING_PARAMS,
            "HistGradientBoosting": _HISTOGRAM_PARAMS,
        }.items()
        for task in ("Classifier", "Regressor")
    }
    varying_params: ClassVar = {"max_iter", "n_estimators"}
    fit_params: ClassVar = {"sample_weight"}

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        for name in ("warm_start", "verbose", "oob_score"):
            require(not getattr(estimator, name, None), f"{name} is set")
        if _is_histogram_boosting(estimator):
            require(estimator.early_stopping in (False, "auto"), "it stops early")
        else:
            require(getattr(estimator, "n_iter_no_change", None) is None, "it stops early")
        require(getattr(estimator, "init", None) in (None, "zero"), "init is an estimator")
        # Without any seed, the first members of one ensemble are as good as another ensemble.
        is_unseeded = estimator.random_state is None and not is_globally_seeded()
        require(is_integer(estimator.random_state) or is_unseeded, "random_state is not an integer")

    @classmethod
    def get_size(cls, estimator: BaseEstimator) -> int:
        is_histogram = _is_histogram_boosting(estimator)
        return int(estimator.max_iter if is_histogram else estimator.n_estimators)

    def __init__(self, group: Group, data: SplitData) -> None:
        is_large = len(data.get_indices(Subset.TRAIN)) > _EARLY_STOPPING_THRESHOLD
        may_stop = getattr(group.estimators[0], "early_stopping", False)
        require(not (may_stop and is_large), "it stops early")
        super().__init__(group, data)
        self._stages: dict[tuple[str, Subset], tuple[int, Iterator[Data]]] = {}

    def derive_response(self, size: int, method: str, subset: Subset) -> Data:
        if _is_histogram_boosting(self.largest):
            return self._advance_stages(size, method, subset)
        smaller = copy.copy(self.largest)
        smaller.n_estimators = size
        smaller.estimators_ = smaller.estimators_[:size]
        return getattr(smaller, method)(self.data.get_input(subset))

    def _advance_stages(self, size: int, method: str, subset: Subset) -> Data:
        """Holds one stage at a time, so ascending sizes take one pass in all."""
        position, stages = self._stages.get((method, subset), (size, iter(())))
        if position >= size:
            position = 0
            stages = getattr(self.largest, f"staged_{method}")(self.data.get_input(subset))
        self._stages[method, subset] = size, stages
        return next(islice(stages, size - position - 1, None)).copy()
