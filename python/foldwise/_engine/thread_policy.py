"""Divides the `n_threads` budget between concurrent fits and each fit's own thread pools.

The choice rests on sizes and types, never on timings, so that results repeat.
"""

import os
from functools import cache
from itertools import compress
from math import inf, prod
from typing import NamedTuple

import joblib
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from .. import _core
from .._config import get_config
from .._inputs.containers import count_rows, get_library
from .._shortcuts.base import get_qualified_name
from .._shortcuts.trees import grows_trees_on_threads
from .._types import Data
from .plan import CandidatePlan
from .tasks import Job
from .traits import Traits, get_final_estimator

# From this many values in X, BLAS and OpenMP threads gain more than they contend.
_LARGE_SIZE = 2e6
# Concurrent fits together hold at most about this many values of X.
_MAX_CONCURRENT_VALUES = 2**28
# A document or other object counts as this many values.
_VALUES_PER_OBJECT = 100


class PoolLimit(NamedTuple):
    # None leaves the pools as they are.
    size: int | None
    is_blas_only: bool = False


class ThreadPolicy(NamedTuple):
    worker_count: int
    is_large: bool
    # By candidate: whether its fits may overlap with others, and the limit when one runs alone.
    is_concurrent: list[bool]
    pool_limits: list[PoolLimit]

    def get_common_limit(self) -> PoolLimit:
        """The limit for the whole run. If candidates differ, each batch sets its own."""
        return self.pool_limits[0] if len(set(self.pool_limits)) == 1 else PoolLimit(None)


@cache
def _count_cores() -> int:
    return int(joblib.cpu_count())


def get_thread_budget() -> int:
    is_set = get_config()["n_threads"] is not None or "OMP_NUM_THREADS" in os.environ
    return _core.thread_limit() if is_set else _count_cores()


def _count_values(X: Data) -> int:
    if sparse.issparse(X):
        return int(X.nnz)
    shape = getattr(X, "shape", ())
    if len(shape) > 1:
        return int(prod(shape))
    has_rows = isinstance(X, (list, tuple)) and X and isinstance(X[0], (list, tuple, np.ndarray))
    return count_rows("X", X) * (len(X[0]) if has_rows else _VALUES_PER_OBJECT)


def _is_self_threaded(X: Data, traits: Traits) -> bool:
    """Whether some estimator makes good use of its own threads on X."""
    row_count = inf if _count_values(X) >= _LARGE_SIZE else count_rows("X", X)
    return traits.min_threaded_row_count < row_count


def choose_pool_limit(X: Data, estimator: BaseEstimator, traits: Traits) -> PoolLimit:
    """For a fit that runs alone."""
    is_known = get_qualified_name(get_final_estimator(estimator)).startswith("sklearn.")
    keeps_threads = traits.keeps_threads or _is_self_threaded(X, traits)
    if is_known and not keeps_threads and _count_values(X) < _LARGE_SIZE:
        # A step of the user's may run a neural network on OpenMP's threads.
        return PoolLimit(1, is_blas_only=not traits.is_library_code)
    return PoolLimit(get_config()["n_threads"])


def _get_min_concurrent_size(plan: CandidatePlan) -> float:
    sizes = [inf]
    for node in plan.nodes:
        group = node.group if node.group and node.group.is_worthwhile() else None
        size = group.shortcut.min_concurrent_size if group else None
        if not node.branches:
            sizes.append(node.traits.min_concurrent_size if size is None else size)
    return min(sizes)


def choose_thread_policy(job: Job, allows_concurrency: bool) -> ThreadPolicy:
    X, plans, scoring = job.dataset.X, job.plans, job.options.scoring
    size = _count_values(X)
    is_known_container = get_library(X) or type(X) in (np.ndarray, np.memmap, list, tuple)
    is_allowed = allows_concurrency and is_known_container and (not scoring or scoring.is_native)
    is_concurrent = [bool(is_allowed) and _may_overlap(job, plan) for plan in plans]
    min_sizes = map(_get_min_concurrent_size, compress(plans, is_concurrent))
    worker_count = 1
    if size >= min(min_sizes, default=inf):
        worker_count = min(get_thread_budget(), max(_MAX_CONCURRENT_VALUES // max(size, 1), 1))
    limits = [choose_pool_limit(X, plan.candidate.estimator, plan.traits) for plan in plans]
    return ThreadPolicy(worker_count, size >= _LARGE_SIZE, is_concurrent, limits)


def _may_overlap(job: Job, plan: CandidatePlan) -> bool:
    X, y = job.dataset.X, job.dataset.y
    if not (plan.traits.is_thread_safe and _holds_only_data(plan)):
        return False
    # A forest's trees balance the load better than splits do, and only the main thread sees Ctrl-C.
    group = plan.predictor.group if len(plan.nodes) == 1 else None
    return not (_is_self_threaded(X, plan.traits) or grows_trees_on_threads([group], X, y))


def _holds_only_data(plan: CandidatePlan) -> bool:
    """A callable among the fit parameters, such as a monitor, is the user's code."""
    params = (value for node in plan.nodes for value in node.fit_params.constant.values())
    return not any(map(callable, params))
