"""A report's state: saving, loading and pickling."""

import pickle
import threading

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer

import foldwise
from foldwise import Report, evaluate

X, y = (values[:60] for values in load_diabetes(return_X_y=True))


@pytest.fixture(scope="module")
def report():
    models = {"ridge": Ridge(), "search": foldwise.GridSearchCV(Ridge(), {"alpha": [0.1, 1]}, cv=2)}
    return evaluate(models, X, y, cv=3, groups=np.arange(60) % 12, sample_weight=y)


def test_loaded_report_equals_saved_report(report, tmp_path):
    report.save(tmp_path / "report")
    loaded = Report.load(str(tmp_path / "report"))
    assert (str(loaded), loaded.best_params("search")) == (
        str(report),
        report.best_params("search"),
    )
    for table in ("summary", "scores", "predictions", "pooled"):
        np.testing.assert_equal(getattr(loaded, table)(), getattr(report, table)())
    np.testing.assert_equal(loaded.refit().predict(X), report.refit().predict(X))
    assert [path.name for path in tmp_path.iterdir()] == ["report"]


def test_pickle_names_no_internal_module(report):
    report.pooled()
    assert b"foldwise._" not in pickle.dumps(report)


def test_save_stores_a_lambda(tmp_path):
    scorer = make_scorer(lambda y_true, y_pred: np.mean(y_true - y_pred))
    report = evaluate(Ridge(), X, y, cv=3, scoring={"bias": scorer})
    report.save(tmp_path / "report")
    assert Report.load(tmp_path / "report").pooled() == report.pooled()


def test_failed_save_keeps_the_earlier_file(report, tmp_path):
    path, lock = tmp_path / "report", threading.Lock()
    report.save(path)
    unpicklable = evaluate(Ridge(), X, y, cv=3, scoring=lambda model, X, y: float(lock.locked()))
    with pytest.raises(TypeError, match="pickle"):
        unpicklable.save(path)
    assert str(Report.load(path)) == str(report)
    assert list(tmp_path.iterdir()) == [path]


def test_later_format_version_is_rejected(report, tmp_path):
    report_type, (state,) = report.__reduce__()
    later_state = state | {"version": 2}
    (tmp_path / "report").write_bytes(pickle.dumps(later_state))
    with pytest.raises(ValueError, match=r"format version 2.*Upgrade foldwise"):
        Report.load(tmp_path / "report")
    with pytest.raises(ValueError, match="format version 2"):
        report_type(later_state)


@pytest.mark.parametrize("content", [b"", pickle.dumps([1]), pickle.dumps({"a": X})[:99]])
def test_load_rejects_other_files(content, tmp_path):
    (tmp_path / "report").write_bytes(content)
    with pytest.raises(ValueError, match="saved"):
        Report.load(tmp_path / "report")


@pytest.mark.parametrize("make_container", [np.array, np.asfortranarray, sparse.csr_array])
def test_refit_rejects_overwritten_features(make_container):
    features = make_container(X.copy())
    report = evaluate(Ridge(), features, y, cv=3)
    assert pickle.loads(pickle.dumps(report)).refit().n_features_in_ == 10
    features[30, 9] = 5
    with pytest.raises(ValueError, match="X was modified in place"):
        report.refit()


def test_refit_rejects_rows_shuffled_in_place():
    features = X.copy()
    report = evaluate(Ridge(), features, y, cv=3)
    features[[0, 1]] = features[[1, 0]]
    with pytest.raises(ValueError, match="X was modified in place"):
        report.refit()


def test_refit_accepts_strided_features_after_pickling():
    report = pickle.loads(pickle.dumps(evaluate(Ridge(), X[::-1, ::2], y, cv=3)))
    assert report.refit().coef_ == pytest.approx(Ridge().fit(X[::-1, ::2], y).coef_)


@pytest.mark.parametrize("make_container", [np.ndarray.tolist, pl.DataFrame])
def test_refit_ignores_later_changes_to_a_container(make_container):
    features = make_container(X)
    report = evaluate(Ridge(), features, y, cv=3)
    if isinstance(features, list):
        features.reverse()
    else:
        features[0, 0] = 5.0
    assert report.refit().coef_ == pytest.approx(Ridge().fit(X, y).coef_)
