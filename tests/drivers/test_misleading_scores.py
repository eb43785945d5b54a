"""Undefined scores, scorers with the wrong sign or input, and unrepresentative training sets."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import metrics, model_selection
from sklearn.base import BaseEstimator
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

import foldwise
from models import X, y
from runners import (
    SEARCHES,
    assert_matches_sklearn,
    assert_scores_equal,
    make_search,
    parametrize_drivers,
)

FOLD_IDS = np.arange(150) % 3
SPLITS = list(model_selection.PredefinedSplit(FOLD_IDS).split())
# Both are constant on the first test fold only.
TARGET = np.where(FOLD_IDS == 0, 0.5, X[:, 0] + y)
LABELS = np.where(FOLD_IDS == 0, 0, y % 2)


class FitForbiddenEstimator(LogisticRegression):
    def fit(self, X, y):
        pytest.fail("fit was called before the arguments were validated")


class FitForbiddenRegressor(Ridge):
    def fit(self, X, y):
        pytest.fail("fit was called before the arguments were validated")


@parametrize_drivers(exclude=["cross_val_predict", "permutation_test_score", "evaluate"])
@pytest.mark.parametrize(
    ("model", "target", "scoring", "cause"),
    [
        (Ridge(), TARGET, None, "constant"),
        (Ridge(), TARGET, "r2", "constant"),
        (GaussianNB(), LABELS, "matthews_corrcoef", "class"),
        (GaussianNB(), LABELS, "average_precision", "class"),
        (GaussianNB(), LABELS, "balanced_accuracy", "class"),
    ],
    ids=["score method", "r2", "matthews_corrcoef", "average_precision", "balanced_accuracy"],
)
def test_undefined_fold_score_is_nan_with_a_warning(run, model, target, scoring, cause):
    defined = model_selection.cross_val_score(model, X, target, cv=SPLITS[1:], scoring=scoring)
    with pytest.warns(UndefinedMetricWarning, match=cause):
        actual = run(foldwise, model, X, target, cv=SPLITS, scoring=scoring)
    assert_scores_equal(actual, np.r_[np.nan, defined])


@pytest.mark.parametrize("name", SEARCHES)
def test_search_ranks_on_defined_folds(name):
    grid = {"alpha": [1e6, 1]}
    expected = model_selection.GridSearchCV(Ridge(), grid, cv=SPLITS[1:]).fit(X, TARGET)
    with pytest.warns(UndefinedMetricWarning, match="constant"):
        actual = make_search(name, foldwise, Ridge(), grid, cv=SPLITS).fit(X, TARGET)
    order = [actual.cv_results_["params"].index({"alpha": alpha}) for alpha in grid["alpha"]]
    for key in ("mean_test_score", "rank_test_score"):
        assert_scores_equal(actual.cv_results_[key][order], expected.cv_results_[key])
    assert actual.best_params_ == expected.best_params_
    assert_scores_equal(actual.best_score_, expected.best_score_)


GROUPS = np.arange(150) % 6
GROUP_TARGET = GROUPS + 0.5
GROUP_FEATURES = GROUP_TARGET[:, None] + 0.01 * X[:, :1]


@parametrize_drivers(*SEARCHES)
def test_search_without_defined_folds_raises_before_fitting(run):
    options = {"cv": foldwise.LeaveOneGroupOut(), "groups": GROUPS, "scoring": "r2"}
    with pytest.raises(ValueError, match="constant"):
        run(foldwise, FitForbiddenRegressor(), GROUP_FEATURES, GROUP_TARGET, **options)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_permutation_test_without_defined_folds_raises():
    with pytest.raises(ValueError, match=r"constant|NaN"):
        foldwise.permutation_test_score(
            Ridge(), GROUP_FEATURES, GROUP_TARGET, cv=foldwise.LeaveOneGroupOut(), groups=GROUPS
        )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_evaluate_pools_a_metric_that_is_undefined_on_folds():
    data = GROUP_FEATURES, GROUP_TARGET
    options = {"cv": model_selection.LeaveOneGroupOut(), "groups": GROUPS}
    models = {"dummy": DummyRegressor(), "ridge": Ridge()}
    report = foldwise.evaluate(models, *data, scoring="r2", **options)
    assert report.best == "ridge"
    summary = report.summary()
    for name, mean in zip(summary["model"], summary["mean"], strict=True):
        predictions = model_selection.cross_val_predict(models[name], *data, **options)
        assert_scores_equal(mean, metrics.r2_score(GROUP_TARGET, predictions))


parametrize_losses = pytest.mark.parametrize(
    ("loss", "response_method"),
    [
        (metrics.mean_squared_error, "predict"),
        (foldwise.metrics.mean_absolute_error, "predict"),
        (metrics.log_loss, "predict_proba"),
        (metrics.hinge_loss, "decision_function"),
    ],
)


@parametrize_drivers(*SEARCHES, "evaluate")
@parametrize_losses
def test_maximizing_a_loss_raises_before_fitting(run, loss, response_method):
    scorer = metrics.make_scorer(loss, response_method=response_method)
    with pytest.raises(ValueError, match="greater_is_better"):
        run(foldwise, FitForbiddenEstimator(), X, y % 2, cv=SPLITS, scoring=scorer)


def test_maximizing_a_loss_as_refit_metric_raises():
    scoring = {"r2": "r2", "error": metrics.make_scorer(metrics.mean_squared_error)}
    search = foldwise.GridSearchCV(FitForbiddenRegressor(), {}, scoring=scoring, refit="error")
    with pytest.raises(ValueError, match="greater_is_better"):
        search.fit(X, X[:, 0])


@parametrize_drivers("cross_validate", "cross_val_score")
@parametrize_losses
def test_reporting_a_positive_loss_is_silent(run, loss, response_method):
    scorer = metrics.make_scorer(loss, response_method=response_method)
    assert_matches_sklearn(run, LogisticRegression(), X, y % 2, cv=SPLITS, scoring=scorer)


@parametrize_drivers(exclude=["cross_val_predict"])
def test_auc_of_predicted_labels_warns(run):
    options = {"cv": SPLITS, "scoring": metrics.make_scorer(metrics.roc_auc_score)}
    with pytest.warns(UserWarning, match="response_method"):
        actual = run(foldwise, GaussianNB(), X, y % 2, **options)
    expected = model_selection.cross_val_score(GaussianNB(), X, y % 2, **options)
    assert_scores_equal(np.mean(actual), expected.mean())


def compute_learning_curve(display, model, X, y, **options):
    if not display:
        return foldwise.learning_curve(model, X, y, **options)[2]
    options["ax"] = Figure().subplots()
    return foldwise.LearningCurveDisplay.from_estimator(model, X, y, **options).test_scores


@pytest.mark.parametrize("display", [False, True])
def test_learning_curve_stratifies_the_prefix_of_sorted_labels(display):
    def get_smallest_class_share(model, X, y):
        return model.class_prior_.min() if len(model.classes_) == 3 else 0

    shares = compute_learning_curve(
        display,
        DummyClassifier(),
        *load_iris(return_X_y=True),
        train_sizes=[12, 60, 120],
        scoring=get_smallest_class_share,
    )
    assert_scores_equal(shares, np.full((3, 5), 1 / 3))


class MeanTimeEstimator(BaseEstimator):
    """Scores the mean of column 0 over its training rows."""

    def fit(self, X, y):
        self.mean_time_ = X[:, 0].mean()
        return self

    def score(self, X, y):
        return self.mean_time_


@pytest.mark.parametrize("display", [False, True])
@pytest.mark.parametrize("layout", ["sorted by store", "sorted by time"])
def test_learning_curve_trains_on_the_most_recent_rows(display, layout):
    days = np.tile(np.arange(40.0), 4)
    options = {"cv": foldwise.WalkForwardSplit(2, test_size=10), "groups": days}
    if layout == "sorted by time":
        days, options = np.sort(days), {"cv": foldwise.TimeSeriesSplit(2, test_size=40)}
    actual = compute_learning_curve(
        display, MeanTimeEstimator(), days[:, None], days, train_sizes=[20, 40], **options
    )
    expected = [[np.mean(range(end - count, end)) for end in (20, 30)] for count in (5, 10)]
    assert_scores_equal(actual, expected)


def test_evaluate_shuffles_an_integer_cv():
    target = np.sort(X[:, 0])
    features = target[:, None] + X[:, 1:2]
    report = foldwise.evaluate(Ridge(), features, target, cv=5, scoring="r2")
    predictions = report.predictions()
    fold_ids = predictions["fold"][np.argsort(predictions["row"])]
    assert np.bincount(fold_ids).tolist() == [30] * 5
    assert np.count_nonzero(np.diff(fold_ids)) > 75
    cv = model_selection.PredefinedSplit(fold_ids)
    expected = model_selection.cross_val_score(Ridge(), features, target, cv=cv)
    assert_scores_equal(report.scores()["score"], expected)


@pytest.mark.filterwarnings("ignore:.*(cop(y|ies)|duplicate):UserWarning")
def test_report_counts_test_rows_with_a_copy_in_training():
    rows = np.r_[0:100, 0:37]
    splits = [(np.arange(100), np.arange(100, 137)), (np.arange(100, 137), np.arange(100))]
    text = str(foldwise.evaluate(GaussianNB(), X[rows], y[rows], cv=splits))
    assert re.search(r"cop(y|ies)|duplicate", text)
    assert re.search(r"(?<![.\d])74\b", text)
