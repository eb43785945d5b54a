"""Inputs on which a plain mean of unshuffled folds, or a plot of it, would mislead."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from pytest import approx  # noqa: PT013
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import foldwise
from foldwise import evaluate

CANCER_X, CANCER_Y = load_breast_cancer(return_X_y=True)
LEAVE_ONE_GROUP_OUT = foldwise.LeaveOneGroupOut()


def get_text(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
@pytest.mark.parametrize("classes", [[0, 1], ["cancer", "healthy"], [False, True]])
@pytest.mark.parametrize("class_index", [0, 1])
def test_roc_curve_is_that_of_pos_label(model, classes, class_index):
    y, pos_label = np.array(classes)[CANCER_Y], classes[class_index]
    report = evaluate(model, CANCER_X, y, cv=3)
    display = report.plot_roc(pos_label=pos_label)
    pyplot.close("all")
    predictions = report.predictions()
    scores = predictions["y_score"]
    assert display.roc_auc == approx(metrics.roc_auc_score(predictions["y_true"], scores), abs=1e-3)
    assert display.ax_.get_ylabel() == f"True positive rate of {pos_label}"
    # The first threshold selects the row that is most surely of the positive class.
    assert (display.fpr[1], display.tpr[1] > 0) == (approx(0, abs=0.02), True)


def test_roc_curve_rejects_unknown_pos_label():
    with pytest.raises(ValueError, match=r"pos_label=2 is not one of the classes, \[0, 1\]"):
        evaluate(GaussianNB(), CANCER_X, CANCER_Y, cv=3).plot_roc(pos_label=2)


@pytest.mark.parametrize(
    ("model", "groups", "splitter_type"),
    [
        (Ridge(), None, foldwise.KFold),
        (GaussianNB(), None, foldwise.StratifiedKFold),
        (Ridge(), np.arange(150) // 3, foldwise.GroupKFold),
        (GaussianNB(), np.arange(150) // 3, foldwise.StratifiedGroupKFold),
    ],
)
def test_integer_cv_is_shuffled_by_random_state(model, groups, splitter_type):
    X, y = load_iris(return_X_y=True)
    report = evaluate(model, X, y, cv=3, groups=groups, random_state=7)
    splits = splitter_type(3, shuffle=True, random_state=7).split(X, y, groups)
    assert report.predictions()["row"].tolist() == [row for _, test in splits for row in test]


@pytest.mark.parametrize("make_container", [np.array, pd.DataFrame, sparse.csr_array, list])
def test_report_counts_test_rows_with_a_duplicate_in_training(make_container):
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(50, 3)), (2, 1)), np.tile(rng.integers(0, 2, 50), 2)
    cv = foldwise.KFold(5, shuffle=True, random_state=0)
    expected = sum(np.isin(test % 50, train % 50).sum() for train, test in cv.split(X))
    text = get_text(evaluate(RidgeClassifier(), make_container(X), y, cv=cv))
    assert f"{expected} of the 100 test rows have a duplicate in training. If those" in text


def test_duplicates_within_a_group_are_not_reported():
    X = np.tile(np.random.default_rng(0).normal(size=(50, 3)), (2, 1))
    assert "duplicate" not in get_text(evaluate(Ridge(), X, X[:, 0], groups=np.arange(100) % 50))


def test_duplicates_of_low_cardinality_features_are_called_usual():
    X = np.random.default_rng(0).integers(0, 3, (200, 2))
    text = get_text(evaluate(Ridge(), X, X[:, 0] + np.linspace(0, 1, 200), cv=5))
    assert "200 of the 200 test rows have a duplicate in training, as is usual" in text
    assert "optimistic" not in text


def test_a_few_duplicates_are_counted_without_advice():
    text = get_text(evaluate(GaussianNB(), *load_iris(return_X_y=True)))
    assert text.endswith("2 of the 150 test rows have a duplicate in training.")


@pytest.mark.parametrize(
    ("models", "data"),
    [
        ({"a": Ridge(), "b": DummyRegressor()}, load_diabetes(return_X_y=True, as_frame=True)),
        ({"a": GaussianNB(), "b": DummyClassifier()}, (CANCER_X, CANCER_Y)),
    ],
)
def test_ordinary_report_remarks_only_on_the_lead(models, data):
    remarks = " ".join(str(evaluate(models, *data)).split("\n\n")[-1].split())
    assert remarks.startswith("a leads b by")
    assert remarks.endswith("). Its lead is distinguishable from noise.")


def test_r2_is_pooled_when_each_group_has_one_target():
    rng, groups = np.random.default_rng(0), np.arange(60) // 6
    y = rng.normal(size=10)[groups]
    X = (y + 0.005 * rng.normal(size=60))[:, None]
    models = {"mean": DummyRegressor(), "linear": LinearRegression()}
    report = evaluate(models, X, y, groups=groups, cv=LEAVE_ONE_GROUP_OUT, scoring="r2")
    y_pred = foldwise.cross_val_predict(
        LinearRegression(), X, y, groups=groups, cv=LEAVE_ONE_GROUP_OUT
    )
    assert report.best == "linear"
    assert report.summary()["mean"][0] == approx(metrics.r2_score(y, y_pred))
    assert report.summary()["mean"][0] > 0.9999
    assert "pooled predictions, and have no interval: r2." in get_text(report)
    assert "undefined" in report.compare("linear", "mean").note


def test_one_nan_fold_score_pools_a_custom_metric():
    def compute_error(y_true, y_pred):
        return np.nan if len(y_true) == 34 else metrics.mean_squared_error(y_true, y_pred)

    X, y = (values[:100] for values in load_diabetes(return_X_y=True))
    cv, scorer = foldwise.KFold(3), metrics.make_scorer(compute_error, greater_is_better=False)
    report = evaluate(Ridge(), X, y, cv=cv, scoring=scorer)
    expected = compute_error(y, foldwise.cross_val_predict(Ridge(), X, y, cv=cv))
    assert report.summary()["mean"] == approx([expected])


@pytest.mark.filterwarnings("ignore:.*(one class|undefined)")
@pytest.mark.parametrize(
    "scoring",
    [
        "roc_auc",
        metrics.make_scorer(
            lambda *pair: metrics.roc_auc_score(*pair), response_method="predict_proba"
        ),
    ],
)
def test_biased_ranking_metric_averages_the_defined_folds(scoring):
    groups = np.arange(360) // 60
    y = np.arange(360) % 60 < 10 * groups
    X = np.random.default_rng(0).normal(size=(360, 2)) + y[:, None]
    report = evaluate(GaussianNB(), X, y, groups=groups, cv=LEAVE_ONE_GROUP_OUT, scoring=scoring)
    scores = report.scores()["score"]
    assert np.isnan(scores).tolist() == [True] + [False] * 5
    assert report.summary()["mean"] == approx([np.mean(scores[1:])])
    assert "the mean of the 5 of 6 splits where it is defined" in get_text(report)
    assert "Pooling biases" in get_text(report)


def test_models_are_averaged_over_the_same_defined_splits():
    def score_fold(model, X, y):
        return np.nan if (model.alpha, y[0]) == (1, 0) else y[0] + model.alpha

    y = np.arange(30.0)
    models = {"a": Ridge(1), "b": Ridge(2)}
    report = evaluate(models, y[:, None], y, cv=foldwise.KFold(3), scoring=score_fold)
    assert (report.models, report.summary()["mean"]) == (["b", "a"], [17, 16])


def test_custom_probability_metric_is_pooled_under_leave_one_out():
    X, y, cv = CANCER_X[::10, :2], CANCER_Y[::10], foldwise.LeaveOneOut()
    scorer = metrics.make_scorer(
        lambda *pair: metrics.log_loss(*pair), response_method="predict_proba"
    )
    report = evaluate(GaussianNB(), X, y, cv=cv, scoring=scorer)
    y_proba = foldwise.cross_val_predict(GaussianNB(), X, y, cv=cv, method="predict_proba")
    assert report.summary()["mean"] == approx([metrics.log_loss(y, y_proba)])
    assert "Pooling biases" in get_text(report)
