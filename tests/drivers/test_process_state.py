"""Failures keep finished results, and drivers leave process-wide state unchanged."""

import contextlib
import os
import random
import signal
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import distributed
import joblib
import numpy as np
import pytest
from sklearn import model_selection
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

import foldwise
from models import CrashingEstimator, ProcessIdEstimator, X, y
from runners import (
    SEARCHES,
    assert_scores_equal,
    get_split_scores,
    make_search,
    parametrize_drivers,
)

TARGET = X[:, 0] + y
GRID = {"alpha": [1, 100]}
parametrize_searches = pytest.mark.parametrize("name", SEARCHES)


def compute_expected_scores(name, model, features=X, grid=GRID):
    search = make_search(name, model_selection, model, grid, cv=3, refit=False)
    return get_split_scores(search.fit(features, TARGET))


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@parametrize_searches
def test_cv_results_are_set_when_every_mean_is_nan(name):
    categories = np.r_[99, y[1:]][:, None]
    model, grid = make_pipeline(OneHotEncoder(), Ridge()), {"ridge__alpha": [1, 100]}
    search = make_search(name, foldwise, model, grid, cv=3)
    with pytest.raises(ValueError, match="unknown categories"):
        search.fit(categories, TARGET)
    reference = make_search(name, model_selection, model, grid, cv=3, error_score=-99)
    expected = get_split_scores(reference.fit(categories, TARGET))
    assert_scores_equal(get_split_scores(search), np.where(expected == -99, np.nan, expected))


@parametrize_searches
@pytest.mark.parametrize("error_type", [MemoryError, ValueError, KeyboardInterrupt])
def test_cv_results_are_set_when_refit_raises(name, error_type):
    class RefitFailingRidge(Ridge):
        def fit(self, X, y):
            if len(X) == 150:
                raise error_type("raised by the refit")
            return super().fit(X, y)

    search = make_search(name, foldwise, RefitFailingRidge(), GRID, cv=3)
    with pytest.raises(error_type, match="raised by the refit"):
        search.fit(X, TARGET)
    assert_scores_equal(get_split_scores(search), compute_expected_scores(name, Ridge()))


@parametrize_searches
def test_cv_results_keep_finished_fits_after_keyboard_interrupt(name):
    fit_numbers = iter(range(1, 100))

    class InterruptedRidge(Ridge):
        def fit(self, X, y):
            if next(fit_numbers) == 6:
                raise KeyboardInterrupt
            return super().fit(X, y)

    search = make_search(name, foldwise, InterruptedRidge(), GRID, cv=3)
    with pytest.raises(KeyboardInterrupt):
        search.fit(X, TARGET)
    actual, expected = get_split_scores(search), compute_expected_scores(name, Ridge())
    is_finished = ~np.isnan(actual)
    assert is_finished.sum() == 5
    assert_scores_equal(actual[is_finished], expected[is_finished])


@parametrize_drivers(exclude=["evaluate"])
def test_split_error_is_raised_with_parallel_workers(run):
    options = {"cv": foldwise.KFold(3), "groups": np.arange(150) % 7, "n_jobs": 2}
    with joblib.parallel_config(backend="threading"), pytest.raises(ValueError, match="GroupKFold"):
        run(foldwise, Ridge(), X, TARGET[options["groups"]], **options)


def test_unseeded_splits_are_distinct_on_the_threading_backend():
    features = np.random.default_rng(0).normal(size=(2000, 4))
    model, cv = make_pipeline(MinMaxScaler(), Ridge()), foldwise.ShuffleSplit(100)
    with joblib.parallel_config(backend="threading"):
        scores = foldwise.cross_val_score(model, features[:, 1:], features[:, 0], cv=cv, n_jobs=4)
    assert len(set(scores)) == 100


@parametrize_drivers()
@pytest.mark.parametrize("generator", [random, np.random], ids=["random", "numpy"])
def test_global_generator_is_never_rewound(run, generator):
    draws = []

    class ConcurrentDrawTransformer(TransformerMixin, BaseEstimator):
        """Makes another thread draw while test rows are transformed, as an unrelated one might."""

        def __init__(self, draw_count=1):
            self.draw_count = draw_count

        def fit_transform(self, X, y=None):
            return X

        def fit(self, X, y=None):
            return self

        def transform(self, X):
            with ThreadPoolExecutor(1) as pool:
                draws.extend(pool.submit(generator.random).result() for _ in range(self.draw_count))
            return X

    generator.seed(0)
    model = Pipeline([("draw", ConcurrentDrawTransformer()), ("ridge", Ridge())])
    run(foldwise, model, X, TARGET, cv=2, vary=("draw__draw_count", [0, 1]))
    draws.append(generator.random())
    assert len(set(draws)) == len(draws) > 2


@parametrize_drivers("cross_val_score", "cross_val_predict", "GridSearchCV", "evaluate")
def test_concurrent_calls_leave_warning_filters_unchanged(run):
    features = np.random.default_rng(0).normal(size=(2000, 3))
    data, cv = (features[:, 1:], features.sum(axis=1)), model_selection.KFold(2)
    expected_scores = run(model_selection, Ridge(), *data, cv=cv)
    # The first call may import modules that install filters.
    run(foldwise, Ridge(), *data, cv=cv)
    expected_filters, switch_interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            futures = [
                pool.submit(run, foldwise, Ridge(), *data, cv=cv, scoring="r2") for _ in range(96)
            ]
    finally:
        sys.setswitchinterval(switch_interval)
    assert warnings.filters == expected_filters
    for future in futures:
        assert_scores_equal(future.result(), expected_scores)


@contextlib.contextmanager
def fail_after(timeout_seconds):
    """Fail instead of hanging."""

    def raise_failure(signal_number, frame):
        pytest.fail(f"no result after {timeout_seconds} s")

    previous_handler = signal.signal(signal.SIGALRM, raise_failure)
    signal.alarm(timeout_seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous_handler)


@contextlib.contextmanager
def start_cluster(worker_count):
    with (
        distributed.LocalCluster(
            n_workers=worker_count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"allowed_failures": 0, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
        fail_after(30),
    ):
        yield cluster, client


requires_alarm = pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="needs SIGALRM")


@requires_alarm
@pytest.mark.filterwarnings("ignore")
def test_fit_that_always_kills_its_dask_worker_raises():
    with start_cluster(2), pytest.raises(Exception, match=r"(?i)worker"):
        foldwise.cross_val_score(CrashingEstimator(os.getpid()), X, y, cv=2)


@requires_alarm
@pytest.mark.filterwarnings("ignore")
def test_fits_stay_on_the_cluster_while_workers_restart():
    with start_cluster(1) as (cluster, client):
        # A two-worker cluster looks like this while one of them restarts.
        assert os.getpid() not in foldwise.cross_val_score(ProcessIdEstimator(), X, y, cv=2)
        cluster.scale(0)
        while client.nthreads():
            time.sleep(0.05)
        cluster.scale(1)
        assert os.getpid() not in foldwise.cross_val_score(ProcessIdEstimator(), X, y, cv=2)
