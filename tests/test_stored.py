"""Objects that a release pickled open whole. The files in tests/stored are never rewritten."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import load_iris

import foldwise
from foldwise._report.migration import _REMOVED_CLASSES
from support import run_python

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
STORED_DIRECTORY = Path(__file__).parent / "stored"
EXPECTED = json.loads((STORED_DIRECTORY / "expected-0.1.json").read_text())
EXPECTED_REPORTS = json.loads((STORED_DIRECTORY / "reports-expected-0.1.json").read_text())
X, y = (values[50:] for values in load_iris(return_X_y=True))


def load_stored(name):
    return pickle.loads((STORED_DIRECTORY / f"{name}.pickle").read_bytes())


@pytest.fixture(autouse=True)
def hide_0_1_modules(monkeypatch):
    """Make the internal modules that 0.1 pickles name unimportable, whether or not they exist."""
    foldwise.evaluate  # noqa: B018 - imports the engine while that is possible

    class RemovedModuleFinder:
        @staticmethod
        def find_spec(name, path, target=None):
            if name in _REMOVED_CLASSES:
                raise ModuleNotFoundError(name)

    for name in _REMOVED_CLASSES:
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setattr(sys, "meta_path", [RemovedModuleFinder, *sys.meta_path])


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize("kind", EXPECTED_REPORTS)
def test_every_kind_of_report_keeps_its_results(kind, is_saved_again, tmp_path):
    report, expected = load_stored("reports-0.1")[kind], EXPECTED_REPORTS[kind]
    if is_saved_again:
        report.save(tmp_path / "report")
        assert b"foldwise._" not in (tmp_path / "report").read_bytes()
        report = foldwise.Report.load(tmp_path / "report")
    assert report.metric == expected["metric"]
    assert str(report).startswith(expected["metric"])
    for table in ("summary", "scores", "pooled", "predictions"):
        for column, values in expected[table].items():
            actual = list(getattr(report, table)()[column])
            assert actual == pytest.approx(values, nan_ok=True), (table, column)

    if kind in ("walk_forward", "weighted_search") and sklearn.__version__.startswith("1.9."):
        pytest.skip("scikit-learn 1.9 cannot fit a Pipeline that its release 1.10 pickled")
    model = report.refit()
    features = np.random.default_rng(0).normal(size=(36, 2))
    if kind == "data_frame":
        features = pd.DataFrame(features, columns=["a", "b"])
    expected_predictions = np.ravel(expected["refit_predictions"]).tolist()
    assert model.predict(features).ravel().tolist() == pytest.approx(expected_predictions)
    assert getattr(model, "best_score_", None) == pytest.approx(expected["refit_best_score"])


@pytest.mark.parametrize(
    ("kind", "reason"), [("leave_one_out", "of one row"), ("walk_forward", "splits by time")]
)
def test_report_keeps_its_reason_for_no_interval(kind, reason):
    report = load_stored("reports-0.1")[kind]
    assert reason in report.compare(report.best, report.best).note


def test_load_reads_a_pickled_report():
    assert foldwise.Report.load(STORED_DIRECTORY / "report-0.1.pickle").best == EXPECTED["best"]


def test_report_keeps_its_scores_and_predictions():
    report = load_stored("report-0.1")
    assert (type(report), report.best) == (foldwise.Report, EXPECTED["best"])
    assert {name: report.scores()[name] for name in EXPECTED["scores"]} == EXPECTED["scores"]
    predictions = report.predictions()
    assert len(predictions["row"]) == EXPECTED["prediction_count"]
    assert np.array_equal(predictions["y_true"], y[predictions["row"]])
    assert report.pooled()["value"][:4] == pytest.approx([0.96, 0.96, 0.959983993597439, 0.9722])


def test_report_prints_compares_and_refits():
    report = load_stored("report-0.1")
    assert "search leads bayes by 0.030" in str(report)
    assert report.compare("search", "bayes").difference == pytest.approx(0.03)
    assert [params["n_neighbors"] for params in report.best_params()] == [1, 5, 5, 5]
    assert report.refit().score(X, y) > 0.9


def test_search_keeps_its_results_and_fits_again():
    search = load_stored("objects-0.1")["search"]
    assert search.cv_results_["mean_test_score"].tolist() == EXPECTED["search_mean_test_score"]
    assert search.score(X, y) == 1
    scores = search.fit(X, y, groups=np.arange(100) % 20).cv_results_["mean_test_score"]
    assert scores == pytest.approx(EXPECTED["search_mean_test_score"])


def test_result_objects_keep_their_values():
    objects = load_stored("objects-0.1")
    assert list(objects["interval"]) == EXPECTED["interval"]
    assert objects["comparison"][:2] == pytest.approx((0.45, 0.3569138233544928))
    assert (objects["split_check"].ok, objects["split_check"].table["test"]) == (
        False,
        [34, 33, 33],
    )
    assert "Groups are on both sides" in str(objects["split_check"])
    assert objects["scorer"](objects["search"], X, np.roll(y, 10)) == pytest.approx(4)


EXAMPLES = json.loads((STORED_DIRECTORY / "examples-0.1.json").read_text())


@pytest.mark.parametrize("page", EXAMPLES)
def test_documented_examples_of_0_1_run_without_warnings(page):
    run_python("\n".join(["import warnings; warnings.simplefilter('error')", *EXAMPLES[page]]))
