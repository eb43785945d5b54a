"""Grows an estimator's trees on the Rust kernel."""

from functools import cache, lru_cache

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_random_state

from .. import _core
from .._data.cache import FullInput
from .._inputs.parameters import is_integer
from .._types import Array, Data, Indices
from .tree_inputs import (
    Target,
    convert_features,
    encode_target,
    is_forest,
    resolve_params,
    resolve_sampling,
)

SEED_BOUND = 2**31 - 1
# The value as float32, its rank, and its entry among the distinct values.
_MAX_BYTES_PER_VALUE = 12


class Features:
    """A matrix as float32, with ranks that are computed when a tree first needs them."""

    def __init__(self, X: Data) -> None:
        self.values = convert_features(X)
        self._cache = FullInput(self.values)

    @staticmethod
    def count_excess_bytes(X: Data) -> int:
        """The memory beyond two copies of X, which only arrays of a narrow dtype need."""
        if not isinstance(X, np.ndarray):
            return 0
        return max(X.size * _MAX_BYTES_PER_VALUE - 2 * X.nbytes, 0)

    def get_ranks(self) -> _core.FeatureRanks:
        values = self.values
        return self._cache.precompute("ranks", lambda: _core.FeatureRanks(values, values.shape[1]))


class Grower:
    """One estimator's parameters, resolved for one training set. `grow_trees` never declines."""

    def __init__(
        self,
        estimator: BaseEstimator,
        features: Features,
        rows: Indices,
        target: Target,
        sample_weight: Data,
    ) -> None:
        self.params = resolve_params(estimator, len(rows), features.values.shape[1])
        self.classes = target.classes
        self._sampling = resolve_sampling(estimator, target, sample_weight)
        self._is_forest = is_forest(estimator)
        self._features = features
        self._rows = rows.astype(np.int64, copy=False)
        self._targets = target.values

    def grow_trees(self, seeds: Array) -> _core.Forest:
        ranks, rows, targets = self._features.get_ranks(), self._rows, self._targets
        return _core.Forest(
            ranks, rows, targets, *self._sampling, self.params, seeds, self._is_forest
        )


def count_trees(estimator: BaseEstimator) -> int:
    return int(getattr(estimator, "n_estimators", 1))


def draw_seeds(random_state: object, count: int) -> Array:
    """Consumes the generator as a fit of `count` trees does."""
    if is_integer(random_state):
        return _expand_seed(random_state, count)
    return _draw_from(random_state, count)


def _draw_from(random_state: object, count: int) -> Array:
    return np.asarray(check_random_state(random_state).randint(SEED_BOUND, size=count), np.uint32)


# Constructing a RandomState takes as long as growing a small tree.
_expand_seed = lru_cache(maxsize=16)(_draw_from)


@cache
def passes_self_check(estimator_type: type[BaseEstimator], criterion: str) -> bool:
    """Whether the kernel equals the installed estimator on a small input full of ties."""
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(400, 8)) * np.array([1, 1, 1, 0, 6e-8, 1e-7, 0.1, 1])
    X[:, 1] = X[:, 0]
    X[rng.random(len(X)) < 0.2, -1] = np.nan
    rows = np.arange(120)
    X[len(rows) :, :3] += rng.choice([0, 0.5, np.nan], (len(X) - len(rows), 3))
    y = rng.integers(3, size=len(rows))
    estimator = estimator_type(criterion=criterion, max_features=3, random_state=0)
    weight_cases = [None, rng.integers(4, size=len(rows))]
    if is_forest(estimator):
        estimator.n_estimators = 2
    method = estimator.predict_proba if is_classifier(estimator) else estimator.predict
    features, target = Features(X), encode_target(estimator, y)
    seeds = draw_seeds(0, count_trees(estimator))
    for weights in weight_cases:
        estimator.fit(X[rows], y, sample_weight=weights)
        forest = Grower(estimator, features, rows, target, weights).grow_trees(seeds)
        if not np.array_equal(forest.predict(features.values, len(seeds)).flat, method(X).flat):
            return False
    return True
