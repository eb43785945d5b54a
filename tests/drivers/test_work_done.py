"""Shared fits, memory use, parallel backends and progress output."""

import io
import os
import signal
import sys
import threading
import time
import tracemalloc

import distributed
import joblib
import numpy as np
import pytest
from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from threadpoolctl import threadpool_info

import foldwise
from foldwise._engine import observers
from models import CountingTransformer, SlowClassifier, TransferRecordingArray, X, y
from support import assert_close


@pytest.fixture
def calls():
    CountingTransformer.calls.clear()
    return CountingTransformer.calls


def test_leading_steps_are_fitted_once_per_split(calls):
    model = Pipeline(
        [("a", CountingTransformer(-1)), ("b", CountingTransformer()), ("z", LogisticRegression())]
    )
    grid = {"z__C": [0.1, 1, 9], "b__shift": [1, 2]}
    foldwise.GridSearchCV(model, grid, cv=4, refit=False, scoring=["accuracy", "neg_log_loss"]).fit(
        X, y
    )
    for shift in (-1, 1, 2):
        assert (calls.count(("fit", shift)), calls.count(("transform", shift))) == (4, 8)


@pytest.mark.parametrize(("seed", "fits"), [(0, 2), (None, 6), (np.random.RandomState(0), 6)])
def test_steps_after_random_step_are_shared_only_if_seeded(calls, seed, fits):
    model = make_pipeline(
        PCA(2, svd_solver="randomized", random_state=seed), CountingTransformer(), GaussianNB()
    )
    foldwise.validation_curve(
        model, X, y, param_name="gaussiannb__var_smoothing", param_range=[0, 1, 2], cv=2
    )
    assert calls.count(("fit", 0)) == fits


def test_each_response_method_is_called_once_per_split(calls):
    names = ["accuracy", "f1_macro", "neg_log_loss", "roc_auc_ovr", "recall_micro"]
    foldwise.cross_validate(
        make_pipeline(CountingTransformer(), GaussianNB()), X, y, cv=3, scoring=names
    )
    assert calls.count(("transform", 0)) == 3 * (1 + 2)


class NoOpEstimator(BaseEstimator):
    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y=None):
        return self

    def score(self, X, y=None):
        return max(pool["num_threads"] for pool in threadpool_info()) if self.level else 0


@pytest.mark.parametrize("library", [foldwise, model_selection])
def test_leave_one_out_memory_is_not_quadratic(library):
    tracemalloc.start()
    foldwise.GridSearchCV(NoOpEstimator(), {}, cv=library.LeaveOneOut()).fit(np.zeros((3000, 1)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3000**2 * 8 / 20


def test_candidates_of_one_split_use_all_workers(tmp_path):
    search = foldwise.GridSearchCV(
        make_pipeline(CountingTransformer(), SlowClassifier(0.5, tmp_path)),
        {"slowclassifier__level": range(6)},
        cv=foldwise.ShuffleSplit(1),
        n_jobs=2,
        refit=False,
    )
    search.fit(X, y)
    assert len({name.partition("-")[0] for name in os.listdir(tmp_path)}) == 2


def test_workers_do_not_oversubscribe():
    assert foldwise.cross_val_score(NoOpEstimator(1), X, n_jobs=2).max() <= max(
        joblib.cpu_count() // 2, 1
    )


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_joblib_backends_match(backend):
    with joblib.parallel_config(backend=backend, n_jobs=2):
        actual = foldwise.cross_val_score(GaussianNB(), X, y)
    assert_close(actual, model_selection.cross_val_score(GaussianNB(), X, y))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_promptly(n_jobs):
    threading.Timer(1, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    started = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        foldwise.cross_val_score(SlowClassifier(60), X, y, n_jobs=n_jobs)
    assert time.perf_counter() - started < 20


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_survives_a_killed_worker(tmp_path):
    fits, transfers = tmp_path / "fits", tmp_path / "transfers"
    fits.mkdir(), transfers.mkdir()
    data = X.view(TransferRecordingArray)
    data.directory = transfers
    grid = {"level": [0, 0.1, 1, 9]}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        search = foldwise.GridSearchCV(
            SlowClassifier(0.1, fits, crash_at=6), grid, refit=False
        ).fit(data, y)
    expected = model_selection.GridSearchCV(SlowClassifier(0), grid).fit(X, y)
    assert (fits / "killed").exists()
    assert_close(search.cv_results_["mean_test_score"], expected.cv_results_["mean_test_score"])
    workers = [name.partition("-")[0] for name in os.listdir(transfers)]
    workers = [pid for pid in workers if pid != str(os.getpid())]
    assert len(workers) == len(set(workers)) >= 2


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "setting", "delay", "is_shown"),
    [
        (Terminal, None, 0.05, True),
        (Terminal, None, 60, False),
        (Terminal, False, 0.05, False),
        (io.StringIO, None, 0.05, False),
        (io.StringIO, True, 60, True),
    ],
)
def test_progress_bar_depends_on_stream_and_setting(monkeypatch, stream, setting, delay, is_shown):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(observers, "DELAY_SECONDS", delay)
    # The test runner's workers are not main processes.
    monkeypatch.setattr(observers.multiprocessing, "parent_process", lambda: None)
    with foldwise.config_context(progress=setting):
        foldwise.cross_val_score(foldwise.GridSearchCV(SlowClassifier(0.05), {}, cv=2), X, y, cv=3)
    shown = sys.stderr.getvalue()
    assert ("/3 [" in shown, "/2 [" in shown, bool(shown)) == (is_shown, False, is_shown)
