"""Estimators, containers, scorers, backends and callbacks that work with scikit-learn."""

import contextlib
import io

import joblib
import numpy as np
import pytest
import sklearn
from joblib.parallel import ThreadingBackend
from sklearn import model_selection
from sklearn.base import BaseEstimator, clone
from sklearn.callback import FitCallback
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import foldwise
from models import X, y
from runners import (
    SEARCHES,
    assert_matches_sklearn,
    assert_scores_equal,
    make_search,
    parametrize_drivers,
)

TARGET = X[:, 0] + y
CV = model_selection.KFold(2)


class DelegatingWrapper(BaseEstimator):
    """Its `score` is that of the wrapped estimator, which does not call this `predict`."""

    def __init__(self, wrapped):
        self.wrapped = wrapped

    def fit(self, X, y):
        self.wrapped_ = clone(self.wrapped).fit(X, y)
        return self

    def predict(self, X):
        return self.wrapped_.predict(X).round()

    def __getattr__(self, name):
        if name != "score":
            raise AttributeError(name)
        return vars(self).get("wrapped_", self.wrapped).score


# evaluate scores by metric name, not with the `score` method.
@parametrize_drivers(exclude=["evaluate", "cross_val_predict"])
def test_delegated_score_method_is_called(run):
    assert_matches_sklearn(run, DelegatingWrapper(Ridge()), X, TARGET, cv=CV)


@pytest.mark.skipif(sklearn.__version__.startswith("1.9."), reason="scikit-learn 1.9 slices X_val")
@parametrize_drivers(exclude=["evaluate", "ValidationCurveDisplay", "LearningCurveDisplay"])
def test_validation_set_with_as_many_rows_as_x_is_not_sliced(run):
    class ValidationMeanRegressor(HistGradientBoostingRegressor):
        def fit(self, X, y, X_val=None, y_val=None):
            self.offset_ = X_val.mean() + y_val.mean()
            return self

        def predict(self, X):
            return X[:, 0] + self.offset_

    options = {"params": {"X_val": X[75:], "y_val": TARGET[75:]}, "vary": ("max_iter", [1, 2])}
    assert_matches_sklearn(run, ValidationMeanRegressor(), X[:75], TARGET[:75], cv=CV, **options)


def test_cross_val_predict_encodes_text_labels_for_xgboost():
    data = XGBClassifier(n_estimators=2, n_jobs=1), X, np.array(["x", "b", "m"])[y]
    expected = model_selection.cross_val_predict(*data, cv=2, method="predict_proba")
    assert_scores_equal(foldwise.cross_val_predict(*data, cv=2, method="predict_proba"), expected)


class FileBackedArray:
    """Like h5py.Dataset: supports indexing, but not pickling or copying."""

    def __init__(self, values):
        self._values = values
        self.shape, self.dtype = values.shape, values.dtype

    def __len__(self):
        return self.shape[0]

    def __getitem__(self, index):
        return self._values[index]

    def __array__(self, dtype=None, copy=None):
        return np.array(self._values, dtype)

    def __reduce_ex__(self, protocol):
        raise TypeError("a file handle cannot be pickled")


@parametrize_drivers()
def test_unpicklable_array_is_accepted(run):
    assert_matches_sklearn(run, Lasso(0.1), FileBackedArray(X), TARGET, cv=CV)


class ZeroDimensionalTensor:
    """Like torch.Tensor, where `size` is a method."""

    shape = ()

    def __init__(self, value):
        self._value = value

    def size(self):
        return self.shape

    def item(self):
        return self._value


@parametrize_drivers(exclude=["cross_val_predict", "permutation_test_score"])
def test_scorer_may_return_a_tensor(run):
    def score_as_tensor(model, X, y):
        return ZeroDimensionalTensor(model.score(X, y))

    assert_matches_sklearn(run, Ridge(), X, TARGET, cv=CV, scoring=score_as_tensor)


class AllWorkersBackend(ThreadingBackend):
    """Like cluster backends, uses every worker when `n_jobs` is None."""

    default_n_jobs = -1
    submission_count = 0

    def effective_n_jobs(self, n_jobs):
        return 2 if n_jobs == -1 else n_jobs or 1

    def submit(self, func, callback=None):
        self.submission_count += 1
        return super().submit(func, callback)


@parametrize_drivers()
def test_backend_default_n_jobs_is_used(run):
    expected = run(model_selection, Lasso(0.1), X, TARGET, cv=CV)
    backend = AllWorkersBackend()
    with joblib.parallel_config(backend=backend):
        assert_scores_equal(run(foldwise, Lasso(0.1), X, TARGET, cv=CV), expected)
    assert backend.submission_count > 0


@parametrize_drivers("cross_val_score", "GridSearchCV", "evaluate")
def test_closed_stderr_is_accepted(run):
    with io.StringIO() as stream:
        pass
    with contextlib.redirect_stderr(stream):
        assert_matches_sklearn(run, Lasso(0.1), X, TARGET, cv=CV)


class EventRecorder(FitCallback):
    def __init__(self):
        self.events = []

    def setup(self, estimator, context):
        pass

    def teardown(self, estimator, context):
        pass

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"begin {context.task_name}")

    def on_fit_task_end(self, estimator, context):
        self.events.append(f"end {context.task_name}")


@parametrize_drivers()
def test_callbacks_of_a_pipeline_step_are_called(run):
    def record_events(library):
        recorder = EventRecorder()
        model = make_pipeline(StandardScaler().set_callbacks(recorder), Ridge())
        run(library, model, X, TARGET, cv=CV)
        return recorder.events

    assert record_events(foldwise) == record_events(model_selection) != []


@pytest.mark.parametrize("name", SEARCHES)
def test_search_callback_events_are_in_scikit_learn_order(name):
    def record_events(library):
        recorder = EventRecorder()

        def record_score(model, X, y):
            recorder.events.append("score")
            return 0.0

        search = make_search(name, library, Lasso(), {"alpha": [1]}, cv=CV, scoring=record_score)
        search.set_callbacks(recorder).fit(X, TARGET)
        return recorder.events

    assert record_events(foldwise) == record_events(model_selection)
