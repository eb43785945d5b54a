"""Decision trees and random forests, grown from feature ranks that all their fits share."""

from collections.abc import Callable, Sequence
from math import log2
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from .. import _core
from .._data.cache import FullInput
from .._data.split_data import SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._inputs.containers import count_rows, get_library
from .._inputs.parameters import is_integer
from .._scoring.predictor import Predictor
from .._types import Array, Data
from .base import Group, Shortcut, require
from .ensembles import FOREST_PARAMS, EnsembleSize
from .tree_inputs import check_sums_are_exact, convert_features, encode_target, is_forest
from .tree_kernel import SEED_BOUND, Features, Grower, count_trees, draw_seeds, passes_self_check

_TASKS = ("Classifier", "Regressor")
_FOREST_TYPES = {f"sklearn.ensemble.RandomForest{task}": FOREST_PARAMS for task in _TASKS}
_TREE_TYPES = {f"sklearn.tree.DecisionTree{task}": {*FOREST_PARAMS, "splitter"} for task in _TASKS}
_CRITERIA = ("gini", "entropy", "log_loss", "squared_error")
_NONE_PARAMS = ("categorical_features", "max_leaf_nodes", "monotonic_cst")
_FALSE_PARAMS = ("ccp_alpha", "min_weight_fraction_leaf", "oob_score", "verbose", "warm_start")
# A split that trains on a smaller share of the rows ranks only its own.
_MIN_TRAIN_SHARE = 0.25
# Ranking fewer values than this takes less time than a real fit spends on validation.
_MAX_TRIVIAL_SIZE = 20_000

# What the groups of one split share. The values must not refer to their keys.
_split_caches: WeakKeyDictionary[SplitData, FullInput] = WeakKeyDictionary()


def _share_in_split[T](data: SplitData, key: object, compute: Callable[[], T]) -> T:
    return _split_caches.setdefault(data, FullInput(None)).precompute(key, compute)


class Trees(Shortcut):
    """Grows each estimator from its own seeds."""

    name = "trees"
    estimator_types: ClassVar = _TREE_TYPES | _FOREST_TYPES
    fit_params: ClassVar = {"sample_weight"}
    min_group_size = 1
    # For forests fitted on X itself, `grows_trees_on_threads` overrides this.
    min_concurrent_size = 2e4

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        params = vars(estimator)
        for name in _NONE_PARAMS:
            require(params.get(name) is None, f"{name} is set")
        for name in _FALSE_PARAMS:
            require(not params.get(name), f"{name} is set")
        require(estimator.criterion in _CRITERIA, f"criterion is {estimator.criterion!r}")
        require(params.get("splitter", "best") == "best", "splitter is not 'best'")
        class_weight = params.get("class_weight")
        is_supported = isinstance(class_weight, dict) or class_weight in (None, "balanced")
        require(is_supported, "class_weight is not a dict or 'balanced'")
        is_consistent = params.get("bootstrap") or params.get("max_samples") is None
        require(is_consistent, "max_samples is set although bootstrap=False")
        require(params.get("n_jobs") != 0, "n_jobs is 0")
        seed = estimator.random_state
        require(seed is None or is_integer(seed), "random_state is not an integer or None")

    def __init__(self, group: Group, data: SplitData) -> None:
        self._data = data
        estimator, train = group.estimators[0], data.get_indices(Subset.TRAIN)
        target = _share_in_split(
            data, is_classifier(estimator), lambda: encode_target(estimator, data.get_fit_target())
        )
        full = data.full_input
        if full is not None and len(train) >= _MIN_TRAIN_SHARE * count_rows("X", full.X):
            byte_count = Features.count_excess_bytes(full.X)
            self._features = full.precompute("tree features", lambda: Features(full.X), byte_count)
            self._has_all_rows, rows = True, train
        else:
            self._features = _share_in_split(data, "X", lambda: Features(data.get_fit_input()))
            self._has_all_rows, rows = False, np.arange(len(self._features.values))
        require(len(rows) == len(target.values), "X and y differ in length")
        require(rows.min() >= 0, "a training index is negative")
        sample_weight = group.fit_params.take(train).get("sample_weight")
        self._grower = Grower(estimator, self._features, rows, target, sample_weight)
        self._max_tree_count = max(map(count_trees, group.estimators))
        self._check_ranking_gains(len(rows))
        estimator_type: type = type(estimator)
        is_equal = passes_self_check(estimator_type, estimator.criterion)
        require(is_equal, "the kernel's self-check differs from the installed scikit-learn")

    def _check_ranking_gains(self, sample_count: int) -> None:
        """Every feature is ranked, whereas a real fit sorts only those that it draws."""
        params, values = self._grower.params, self._features.values
        depth = min(params.max_depth, log2(sample_count))
        sorted_count = self._max_tree_count * depth * params.max_features * sample_count
        is_gain = values.size <= max(2 * sorted_count, _MAX_TRIVIAL_SIZE)
        require(is_gain, "the trees draw too few features for ranking all of them to gain")

    def _get_forest(self, estimator: BaseEstimator) -> _core.Forest:
        return self._grower.grow_trees(draw_seeds(estimator.random_state, count_trees(estimator)))

    def _get_values(self, subset: Subset) -> Array:
        if self._has_all_rows:
            values = self._features.values.take(self._data.get_indices(subset), axis=0)
        else:
            values = convert_features(self._data.get_input(subset))
        is_valid = len(values) and values.shape[1] == self._features.values.shape[1]
        require(is_valid, f"the input to predict has shape {values.shape}")
        return values

    def fit(self, estimator: BaseEstimator) -> Predictor:
        forest, classes = self._get_forest(estimator), self._grower.classes

        def respond(method: str, subset: Subset) -> Data:
            outputs = forest.predict(self._get_values(subset), count_trees(estimator))
            if classes is None:
                return outputs[:, 0]
            if method == "predict":
                return classes[outputs.argmax(axis=1)]
            return np.log(outputs) if method == "predict_log_proba" else outputs

        return Predictor(estimator, classes, respond)


class Forests(Trees):
    """Grows the largest forest, whose first trees are the smaller ones.

    Planning leaves a forest that draws from a seeded global generator to `Trees`, because a process
    worker cannot tell whether the program has seeded it.
    """

    name = "forests"
    estimator_types: ClassVar = _FOREST_TYPES
    varying_params: ClassVar = {"n_estimators"}

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        EnsembleSize.check(estimator)

    def __init__(self, group: Group, data: SplitData) -> None:
        self._forest: _core.Forest | None = None
        self._delegate: EnsembleSize | None = None
        try:
            super().__init__(group, data)
        except ShortcutUnsupportedError:
            if len(group.estimators) < EnsembleSize.min_group_size:
                raise
            self._delegate = EnsembleSize(group, data)
            # The profile names the shortcut that did the work.
            self.name = EnsembleSize.name  # type: ignore[misc]

    def _get_forest(self, estimator: BaseEstimator) -> _core.Forest:
        if self._forest is None:
            self._forest = self._grower.grow_trees(self._draw_all_seeds(estimator))
        return self._forest

    def _draw_all_seeds(self, estimator: BaseEstimator) -> Array:
        if is_integer(estimator.random_state):
            return draw_seeds(estimator.random_state, self._max_tree_count)
        # The engine has drawn only this estimator's seeds, so the others derive from them.
        seeds = draw_seeds(estimator.random_state, count_trees(estimator))
        extra_count = self._max_tree_count - len(seeds)
        extra = np.random.default_rng(seeds).integers(SEED_BOUND, size=extra_count, dtype=np.uint32)
        return np.concatenate([seeds, extra])

    def fit(self, estimator: BaseEstimator) -> Predictor:
        return self._delegate.fit(estimator) if self._delegate else super().fit(estimator)


def grows_trees_on_threads(groups: Sequence[Group | None], X: Data, y: Data) -> bool:
    """Whether all are groups of forests, and the kernel is expected to accept X and y."""
    estimators = [
        each.estimators[0] for each in groups if each and issubclass(each.shortcut, Trees)
    ]
    if len(estimators) < len(groups) or not all(map(is_forest, estimators)):
        return False
    try:
        target = encode_target(estimators[0], y)
        check_sums_are_exact(target, len(target.values))
    except ShortcutUnsupportedError:
        return False
    return get_library(X) != "scipy"
