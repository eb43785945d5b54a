"""Concurrent fits by default: the same results, and the process left as it was."""

import signal
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

import foldwise
from foldwise._engine.warning_filters import get_warning_state, isolate_warning_filters
from runners import assert_scores_equal, parametrize_drivers

X, y = load_digits(return_X_y=True)
UNCONVERGED = LogisticRegression(max_iter=2)


@pytest.fixture(autouse=True)
def _use_two_threads():
    with foldwise.config_context(n_threads=2, shortcuts=False):
        yield


def get_pool_sizes():
    return sorted((pool["filepath"], pool["num_threads"]) for pool in threadpool_info())


@pytest.fixture
def record_fits(monkeypatch):
    """Replace a class's `fit`, and list the thread and the largest pool of each call."""

    def patch(kind, action=lambda: None):
        calls, fit = [], kind.fit

        def record(self, *arguments, **params):
            calls.append((threading.current_thread(), max(size for _, size in get_pool_sizes())))
            action()
            return fit(self, *arguments, **params)

        monkeypatch.setattr(kind, "fit", record)
        return calls

    return patch


def test_thread_safe_fits_overlap_with_limited_pools(record_fits):
    before, barrier = get_pool_sizes(), threading.Barrier(2, timeout=20)
    calls = record_fits(SVC, barrier.wait)
    foldwise.cross_val_score(SVC(), X, y, cv=4, error_score="raise")
    assert len({thread for thread, _ in calls}) == 2
    assert {size for _, size in calls} == {1}
    assert get_pool_sizes() == before


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "options"),
    [
        (SVC(), {"n_jobs": 1}),
        (SVC(max_iter=5, probability=True), {}),
        (LinearSVC(max_iter=5), {}),
        (type("CustomSVC", (SVC,), {})(), {}),
        (make_pipeline(FunctionTransformer(lambda X: X), SVC()), {}),
        (SVC(), {"scoring": lambda model, X, y: 0.0}),
    ],
)
def test_other_fits_run_in_the_calling_thread(model, options, record_fits):
    calls = record_fits(LinearSVC if isinstance(model, LinearSVC) else SVC)
    foldwise.cross_val_score(model, X, y, cv=2, **options)
    assert [thread for thread, _ in calls] == [threading.current_thread()] * 2


def test_refit_has_limited_pools(record_fits):
    calls = record_fits(DecisionTreeClassifier)
    foldwise.GridSearchCV(DecisionTreeClassifier(max_depth=1), {}, cv=2).fit(X, y)
    assert calls[-1] == (threading.current_thread(), 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_drivers("cross_val_score", "GridSearchCV", "validation_curve", "learning_curve")
@pytest.mark.parametrize(
    ("model", "vary"),
    [
        (SVC(max_iter=5), ("C", [1, 2])),
        (DecisionTreeClassifier(max_features=3), ("max_depth", [3, 5])),
        (ExtraTreesClassifier(max_depth=3), ("n_estimators", [2, 3])),
        (HistGradientBoostingClassifier(max_iter=1, max_features=0.2), ("max_depth", [1, 2])),
        (Lasso(selection="random", max_iter=3), ("alpha", [0.1, 1])),
        (MLPClassifier((4,), max_iter=2), ("alpha", [0.1, 1])),
        (make_pipeline(PCA(5), UNCONVERGED), ("pca__n_components", [4, 5])),
    ],
    ids=lambda value: type(value).__name__,
)
def test_seeded_program_gets_the_results_of_scikit_learn(run, model, vary):
    def run_seeded(library):
        np.random.seed(0)
        scores = run(library, model, X, y, cv=library.KFold(2, shuffle=True), vary=vary)
        return np.append(scores, np.random.random())

    with threadpool_limits(1):
        expected = run_seeded(model_selection)
    assert_scores_equal(run_seeded(foldwise), expected)


@pytest.mark.parametrize("model", [SVC(), ExtraTreesClassifier(2)])
def test_seeded_program_keeps_its_threads(model, record_fits):
    calls = record_fits(type(model))
    np.random.seed(0)
    results = foldwise.cross_validate(model, X, y, return_estimator=True)
    assert threading.current_thread() not in {thread for thread, _ in calls}
    assert [model.random_state for model in results["estimator"]] == [None] * 5


def test_each_warning_reaches_the_caller_once():
    filters = list(warnings.filters)
    with pytest.warns(ConvergenceWarning) as caught:
        foldwise.cross_val_score(UNCONVERGED, X, y, cv=6)
    assert (len(caught), warnings.filters, type(warnings)) == (6, filters, type(signal))


def test_error_filter_fails_the_fits_as_in_one_thread():
    with pytest.raises(ValueError, match=r"(?s)All the 5 fits failed.*ConvergenceWarning"):
        foldwise.cross_val_score(UNCONVERGED, X, y)


def test_isolated_thread_neither_changes_nor_sees_other_filters():
    filters, state = list(warnings.filters), get_warning_state()

    def edit_filters():
        with isolate_warning_filters(state):
            # Enough calls for the interpreter to specialize its attribute lookups.
            for _ in range(100):
                warnings.simplefilter("ignore")
                warnings.warn("ignored in this thread", stacklevel=1)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(edit_filters).result()
    assert warnings.filters == filters


def test_concurrent_drivers_restore_the_pools():
    before, model = get_pool_sizes(), DecisionTreeClassifier(max_depth=2)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: foldwise.cross_val_score(model, X, y), range(12)))
    assert get_pool_sizes() == before


def test_interrupt_waits_only_for_the_running_fits(record_fits):
    def interrupt():
        if len(calls) == 2:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.5)

    before, thread_count = get_pool_sizes(), threading.active_count()
    calls = record_fits(SVC, interrupt)
    search = foldwise.GridSearchCV(SVC(), {"C": range(1, 30)})
    with pytest.raises(KeyboardInterrupt):
        search.fit(X, y)
    assert len(calls) == 2
    assert (get_pool_sizes(), threading.active_count()) == (before, thread_count)
    assert np.isfinite([search.cv_results_[f"split{i}_test_score"] for i in range(5)]).sum() == 2


def test_each_model_of_evaluate_gets_its_own_treatment(record_fits):
    safe_calls, neighbor_calls = record_fits(SVC), record_fits(KNeighborsClassifier)
    models = {"SVC": SVC(), "neighbors": KNeighborsClassifier()}
    foldwise.evaluate(models, X, y, cv=2, scoring="accuracy")
    largest_pool = min(max(size for _, size in get_pool_sizes()), 2)
    assert neighbor_calls == [(threading.current_thread(), largest_pool)] * 2
    assert [(thread.name[:8], size) for thread, size in safe_calls] == [("foldwise", 1)] * 2
