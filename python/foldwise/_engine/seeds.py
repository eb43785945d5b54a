"""Seeds drawn before a fit, for estimators whose use of the global generator is known.

Drawing them in scikit-learn's order gives a seeded program its results in any order of fits.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import ElasticNet, Lasso

from .._shortcuts.base import get_qualified_name
from .._sklearn_compat import TESTED_VERSIONS, get_version, has_valid_parameters
from .._types import Array, Data
from .traits import get_final_estimator, iter_parts

_INT32_MAX, _UINT32_MAX = 2**31 - 1, 2**32 - 1


class SeedDraws(NamedTuple):
    """One fit calls `randint(bound)` this many times, and draws nothing else."""

    per_fit: int
    bound: int

    def draw(self, fit_count: int) -> Array:
        return np.random.randint(self.bound, size=(fit_count, self.per_fit), dtype=np.uint32)


type _CountDraws = Callable[[BaseEstimator, Data], SeedDraws | None]


def _count_descent_draws(estimator: BaseEstimator, y: Data) -> SeedDraws | None:
    is_flat_list = isinstance(y, list) and bool(y) and np.isscalar(y[0])
    is_one_target = is_flat_list or len(getattr(y, "shape", ())) == 1
    return SeedDraws(1, _INT32_MAX) if is_one_target else None


def _count_forest_draws(estimator: BaseEstimator, y: Data) -> SeedDraws | None:
    # Such a fit raises before it draws.
    needs_bootstrap = estimator.oob_score or estimator.max_samples is not None
    if needs_bootstrap and not estimator.bootstrap:
        return None
    return SeedDraws(estimator.n_estimators, _INT32_MAX)


def _name_classes(package: str, *names: str) -> list[str]:
    return [f"sklearn.{package}.{name}{task}" for name in names for task in _TASKS]


_TASKS = ("Classifier", "Regressor")
_FAMILIES: list[tuple[list[str], _CountDraws]] = [
    (
        [f"sklearn.svm.{name}" for name in ("NuSVC", "NuSVR", "SVC", "SVR")]
        + _name_classes("tree", "DecisionTree", "ExtraTree"),
        lambda estimator, y: SeedDraws(1, _INT32_MAX),
    ),
    (
        _name_classes("ensemble", "ExtraTrees", "RandomForest"),
        _count_forest_draws,
    ),
    (
        _name_classes("ensemble", "HistGradientBoosting"),
        lambda estimator, y: SeedDraws(2, _UINT32_MAX),
    ),
    (["sklearn.linear_model.ElasticNet", "sklearn.linear_model.Lasso"], _count_descent_draws),
]
_DRAW_COUNTERS = {name: counter for names, counter in _FAMILIES for name in names}


def get_seed_draws(estimator: BaseEstimator, y: Data) -> SeedDraws | None:
    counter = _DRAW_COUNTERS.get(get_qualified_name(estimator))
    if counter is None or estimator.random_state is not None:
        return None
    if get_version() not in TESTED_VERSIONS or not has_valid_parameters(estimator):
        return None
    return counter(estimator, y)


def fix_unused_seed(estimator: BaseEstimator) -> BaseEstimator:
    """An estimator for repeating a fit, which does not draw a seed that has no effect again."""
    final = get_final_estimator(estimator)
    is_cyclic = type(final) in (ElasticNet, Lasso) and final.selection == "cyclic"
    if not is_cyclic or final.random_state is not None:
        return estimator
    estimator = clone(estimator)
    get_final_estimator(estimator).random_state = 0
    return estimator


class _SeedReplay(np.random.RandomState):
    """Returns the given seeds from `randint`."""

    def __init__(self, seeds: Array) -> None:
        # Far quicker to construct than the default bit generator, and never used.
        super().__init__(np.random.PCG64(0))
        self._seeds = iter(seeds.tolist())

    def __deepcopy__(self, memo: object) -> Self:
        """A wrapper fits a clone of its estimator."""
        return self

    def randint(self, *_: object, size: int | None = None, **__: object) -> Data:  # type: ignore[override]
        if size is None:
            return next(self._seeds)
        return np.fromiter(self._seeds, np.int64, size)


@contextmanager
def replay_seeds(estimator: BaseEstimator, seeds: Array | None) -> Iterator[None]:
    if seeds is None:
        yield
        return
    final, replay = get_final_estimator(estimator), _SeedReplay(seeds)
    final.random_state = replay
    try:
        yield
    finally:
        for part in [final] if final is estimator else iter_parts(estimator):
            if getattr(part, "__dict__", {}).get("random_state") is replay:
                vars(part)["random_state"] = None
