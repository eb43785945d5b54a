"""The final fit, on all the samples."""

from contextlib import nullcontext
from functools import partial
from time import perf_counter

from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LinearRegression, Ridge

from .._config import config_context
from .._data.copying import copy_input
from .._data.dataset import Dataset
from .callbacks import FitCallback
from .nested_groups import fit_with_inner_splits
from .options import Candidate
from .profiling import record_fit
from .results import FitTrace
from .thread_policy import choose_pool_limit
from .thread_pools import limit_thread_pools
from .traits import inspect_estimator
from .warning_filters import isolate_secondary_thread


def refit_estimator(
    candidate: Candidate, dataset: Dataset, callback: FitCallback | None = None
) -> BaseEstimator:
    """A real fit of a copy of the candidate."""
    start, estimator = perf_counter(), clone(candidate.estimator)
    copies_input = type(estimator) in (LinearRegression, Ridge) and estimator.copy_X
    X = dataset.X if copies_input else copy_input(dataset.X)
    y = copy_input(dataset.y)
    params = dataset.fit_params if candidate.fit_params is None else candidate.fit_params
    traits = inspect_estimator(estimator)
    with (
        isolate_secondary_thread(),
        limit_thread_pools(*choose_pool_limit(X, estimator, traits)),
        # A nested search must not start a second bar.
        config_context(progress=False),
        callback.observe(estimator, X, y) if callback else nullcontext(),
    ):
        fit = partial(estimator.fit, X, *(() if y is None else (y,)), **params.take(None))
        fit_with_inner_splits(fit, estimator, dataset, None, y)
    record_fit(candidate, FitTrace(fit_count=1), perf_counter() - start)
    return estimator
