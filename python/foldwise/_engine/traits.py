"""What the code inside an estimator is known to do: with threads, and with random generators."""

import inspect
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from math import inf

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._inputs.parameters import is_integer
from .._shortcuts.base import get_qualified_name
from .._sklearn_compat import has_callbacks

_PLAIN_TYPES = (type(None), int, float, str, bytes, range, slice, np.generic, np.ndarray, np.dtype)
_IMMUTABLE_TYPES = {type(None), bool, int, float, str, np.float64, np.int64}
_GENERATOR_TYPES = (np.random.RandomState, np.random.Generator, random.Random)
_LIBRARIES = {"lightgbm", "math", "numpy", "scipy", "sklearn", "xgboost"}
# The size of X, in values, from which concurrent fits gain: below it, they mostly wait for the GIL.
# Only the subpackages and classes listed here are known to be thread-safe.
_MIN_CONCURRENT_SIZES: dict[str, float] = {
    **{
        f"sklearn.{package}": 5e5
        for package in [
            "calibration", "cluster", "compose", "cross_decomposition", "decomposition",
            "discriminant_analysis", "dummy", "feature_selection", "impute",
            "kernel_approximation", "linear_model", "model_selection", "multiclass", "multioutput",
            "naive_bayes", "pipeline", "preprocessing", "random_projection",
        ]
    },
    "sklearn.ensemble": 5e4,
    "sklearn.feature_extraction": inf,
    "sklearn.kernel_ridge": 2e4,
    "sklearn.linear_model.ElasticNet": 1e5,
    "sklearn.linear_model.Lasso": 1e5,
    "sklearn.linear_model.LogisticRegression": 1e5,
    "sklearn.neural_network": 1e5,
    "sklearn.svm.NuSVC": 2e4,
    "sklearn.svm.NuSVR": 1e4,
    "sklearn.svm.SVC": 2e4,
    "sklearn.svm.SVR": 1e4,
    "sklearn.tree": 2e4,
}  # fmt: skip
# The number of rows from which these make good use of BLAS or OpenMP threads.
_MIN_THREADED_ROWS = {
    "sklearn.cluster.": 20_000,
    "sklearn.cluster.Spectral": 1000,
    "sklearn.decomposition.": 20_000,
    "sklearn.decomposition.KernelPCA": 1000,
    "sklearn.ensemble.HistGradientBoosting": 20_000,
    "sklearn.gaussian_process.": 1000,
    "sklearn.kernel_ridge.": 1000,
    "sklearn.manifold.": 1000,
    "sklearn.semi_supervised.": 1000,
}
_FORESTS = ("sklearn.ensemble.ExtraTrees", "sklearn.ensemble.RandomForest")
# These keep their threads at any size: boosters manage their own, and the order in which neighbor
# searches break ties depends on the count.
_KEEPS_THREADS = ("lightgbm.", "sklearn.neighbors.", "xgboost.")


def _uses_stochastic_solver(estimator: BaseEstimator) -> bool:
    return estimator.solver in ("liblinear", "sag", "saga")


def _may_use_randomized_svd(pca: BaseEstimator) -> bool:
    is_exact = pca.svd_solver in ("full", "covariance_eigh")
    return not is_exact and (pca.svd_solver != "auto" or is_integer(pca.n_components))


# Whether `random_state=None` draws from NumPy's global generator. For other classes it may.
_DRAW_CONDITIONS: dict[str, Callable[[BaseEstimator], bool]] = {
    "sklearn.decomposition.PCA": _may_use_randomized_svd,
    "sklearn.dummy.DummyClassifier": lambda each: each.strategy in ("stratified", "uniform"),
    "sklearn.linear_model.LogisticRegression": _uses_stochastic_solver,
    "sklearn.linear_model.Ridge": _uses_stochastic_solver,
    "sklearn.linear_model.RidgeClassifier": _uses_stochastic_solver,
}


@dataclass(slots=True)
class Traits:
    # Whether it runs no code but that of the libraries above.
    is_library_code: bool = True
    is_thread_safe: bool = True
    min_concurrent_size: float = inf
    min_threaded_row_count: float = inf
    keeps_threads: bool = False
    # Whether it may draw from a global generator.
    may_draw: bool = False
    # Whether it has randomness that watching the global generators would miss.
    has_hidden_randomness: bool = False
    has_callbacks: bool = False
    has_inner_cv: bool = False


def get_final_estimator(estimator: BaseEstimator) -> BaseEstimator:
    """The one that predicts, inside any pipelines and target transformations."""
    while True:
        if type(estimator) is Pipeline and estimator.steps:
            estimator = estimator.steps[-1][1]
        elif type(estimator) is TransformedTargetRegressor and estimator.regressor is not None:
            estimator = estimator.regressor
        else:
            return estimator


def is_flat(estimator: BaseEstimator) -> bool:
    """Whether `copy_flat` is as good as a clone, which takes as long as a small fit."""
    if not type(estimator).__module__.startswith("sklearn.") or not is_estimator(estimator):
        return False
    attributes = vars(estimator).items()
    return all(type(value) in _IMMUTABLE_TYPES and name[-1] != "_" for name, value in attributes)


def copy_flat(estimator: BaseEstimator) -> BaseEstimator:
    copy = object.__new__(type(estimator))
    vars(copy).update(vars(estimator))
    return copy


def is_estimator(value: object) -> bool:
    return hasattr(type(value), "get_params") and hasattr(value, "__dict__")


def iter_parts(value: object) -> Iterator[object]:
    """`value` and every object in its attributes, at any depth, but for plain data."""
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if isinstance(part, _PLAIN_TYPES) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, (list, tuple, set, frozenset)):
            pending.extend(part)
        elif isinstance(part, dict):
            pending.extend(part.values())
        elif isinstance(part, partial):
            pending.extend((part.func, part.args, part.keywords))
        else:
            yield part
            if is_estimator(part) and not isinstance(part, FrozenEstimator):
                pending.extend(vars(part).values())


def has_any_callbacks(estimators: list[BaseEstimator]) -> bool:
    return any(map(has_callbacks, iter_parts(estimators)))


def holds_generator(estimator: BaseEstimator) -> bool:
    return any(isinstance(part, _GENERATOR_TYPES) for part in iter_parts(estimator))


def inspect_estimator(estimator: BaseEstimator, seeded_part: object = None) -> Traits:
    """The engine draws the seeds of `seeded_part`, so its draws do not count."""
    traits, seeded_ids = Traits(), {id(seeded_part)}
    for part in iter_parts(estimator):
        if get_qualified_name(part).startswith(_FORESTS):
            # A forest seeds each copy of its template tree.
            seeded_ids.add(id(vars(part).get("estimator")))
        if isinstance(part, _GENERATOR_TYPES):
            traits.has_hidden_randomness = True
        elif isinstance(part, type) and issubclass(part, (np.generic, int, float, str)):
            continue
        elif not _is_library_object(part):
            _add_unknown_code(traits, part)
        elif inspect.isroutine(part) or isinstance(part, np.ufunc):
            traits.may_draw |= _takes_random_state(part)
        else:
            _add_library_object(traits, part, id(part) in seeded_ids)
        attributes = getattr(part, "__dict__", ())
        traits.has_callbacks |= has_callbacks(part)
        traits.has_inner_cv |= "cv" in attributes and is_estimator(part)
    return traits


def _is_library_object(part: object) -> bool:
    if isinstance(part, (type, FrozenEstimator)):
        return False
    owner = part if inspect.isroutine(part) else type(part)
    return str(getattr(owner, "__module__", "")).partition(".")[0] in _LIBRARIES


@cache
def _takes_random_state(function: Callable[..., object]) -> bool:
    return inspect.isfunction(function) and "random_state" in inspect.signature(function).parameters


def _add_unknown_code(traits: Traits, part: object) -> None:
    traits.is_library_code = traits.is_thread_safe = False
    traits.may_draw = True
    # Only scikit-learn is known to mean NumPy's global generator by None.
    attributes = vars(part) if is_estimator(part) else {}
    seeds = [attributes[name] for name in ("random_state", "seed") if name in attributes]
    traits.has_hidden_randomness |= not all(map(is_integer, seeds))


def _add_library_object(traits: Traits, part: object, is_seeded: bool) -> None:
    name, params = get_qualified_name(part), getattr(part, "__dict__", {})
    min_size = _get_min_concurrent_size(name)
    has_own_workers = params.get("n_jobs") not in (None, 1)
    # liblinear, and libsvm for probabilities, draw from a process-wide C++ generator.
    has_shared_state = params.get("solver") == "liblinear" or params.get("probability") is True
    has_side_effects = any(params.get(each) for each in ("verbose", "memory"))
    if min_size is None or has_own_workers or has_shared_state or has_side_effects:
        traits.is_thread_safe = False
    else:
        traits.min_concurrent_size = min(traits.min_concurrent_size, min_size)
    row_counts = [count for prefix, count in _MIN_THREADED_ROWS.items() if name.startswith(prefix)]
    traits.min_threaded_row_count = min([traits.min_threaded_row_count, *row_counts])
    traits.keeps_threads |= name.startswith(_KEEPS_THREADS)
    traits.has_hidden_randomness |= bool(params.get("sample_posterior"))
    # TargetEncoder shuffles although its random_state has another default.
    is_unseeded = "random_state" in params and not is_integer(params["random_state"])
    if is_unseeded and name.startswith("sklearn.") and not is_seeded:
        condition = _DRAW_CONDITIONS.get(name)
        traits.may_draw |= condition is None or condition(part)


@cache
def _get_min_concurrent_size(name: str) -> float | None:
    package = ".".join(name.split(".")[:2])
    return _MIN_CONCURRENT_SIZES.get(name, _MIN_CONCURRENT_SIZES.get(package))
