"""Correct programs give scikit-learn's results without a warning, which pytest would raise."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics, model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

import foldwise
from models import X, y
from runners import assert_matches_sklearn, assert_scores_equal, parametrize_drivers

TARGET, GROUPS = X[:, 0] + y, np.arange(150) % 10
FRAME = pd.DataFrame(X, columns=list("abcdef"))
SERIES = pd.Series(TARGET)
ORDER = np.random.default_rng(0).permutation(150)
SHUFFLED = FRAME.assign(target=TARGET, group=GROUPS).iloc[ORDER]
DATES = pd.date_range("2024-01-01", periods=150)
HALVES = np.arange(75), np.arange(75, 150)


def make_program(model=None, features=X, target=TARGET, **options):
    return Ridge() if model is None else model, features, target, {"cv": KFold(2)} | options


def make_filtered_program(is_kept):
    return make_program(features=FRAME[is_kept], target=pd.Series(TARGET[is_kept]))


def make_indexed_program(index, **options):
    return make_program(features=FRAME.set_axis(index), target=SERIES.set_axis(index), **options)


def make_classifier_program(target=y % 2, **options):
    return make_program(GaussianNB(), X, target, **{"cv": StratifiedKFold(2)} | options)


PROGRAMS = {
    "filtered frame, fresh Series": make_filtered_program(X[:, 1] > 0),
    "one row filtered, fresh Series": make_filtered_program(np.arange(150) != 3),
    "shuffled frame, its own columns": make_program(
        features=SHUFFLED[list("abc")],
        target=SHUFFLED.target,
        groups=SHUFFLED.group,
        cv=GroupKFold(2),
    ),
    "shuffled frame, array target": make_program(features=FRAME.iloc[ORDER], target=TARGET[ORDER]),
    "shuffled frame, positional splits": make_indexed_program(ORDER, cv=[HALVES, HALVES[::-1]]),
    "default index, splits from the index": make_indexed_program(
        FRAME.index, cv=[(FRAME.index[a], FRAME.index[b]) for a, b in (HALVES, HALVES[::-1])]
    ),
    "duplicate index labels": make_indexed_program(GROUPS),
    "MultiIndex": make_indexed_program(pd.MultiIndex.from_arrays([GROUPS, ORDER])),
    "text index, fresh Series": make_program(features=FRAME.rename(index=str), target=SERIES),
    "unsorted DatetimeIndex with KFold": make_indexed_program(DATES[ORDER]),
    "dates as groups with GroupKFold": make_program(groups=DATES[GROUPS], cv=GroupKFold(2)),
    "text groups": make_program(groups=[f"P{group}" for group in GROUPS], cv=GroupKFold(2)),
    "rare class": make_classifier_program(np.r_[2, 2, y[2:] % 2]),
    "rare class absent from a test fold": make_classifier_program(
        np.r_[2, y[1:] % 2], cv=KFold(2), scoring="accuracy"
    ),
    "distinct labels with a common prefix": make_classifier_program(np.array(["A", "A+", "AB"])[y]),
    "constant test fold with MSE": make_program(
        target=np.r_[np.ones(75), TARGET[75:]], scoring="neg_mean_squared_error"
    ),
    "inner cv without groups": make_program(RidgeCV(cv=2)),
    "leave-one-out RidgeCV without groups": make_program(RidgeCV()),
    "bagging with groups": make_program(
        BaggingRegressor(Ridge(), n_estimators=2, random_state=0), groups=GROUPS, cv=GroupKFold(2)
    ),
    "frozen estimator with groups": make_program(
        FrozenEstimator(RidgeCV(cv=2).fit(X, TARGET)), groups=GROUPS, cv=GroupKFold(2)
    ),
    "calibration without groups": make_program(CalibratedClassifierCV(GaussianNB(), cv=2), X, y),
}
# Checks do not depend on the driver, so one driver of each implementation suffices.
DRIVER_NAMES = ("cross_val_score", "GridSearchCV", "HalvingGridSearchCV", "learning_curve")


@parametrize_drivers(*DRIVER_NAMES, "cross_val_predict", "permutation_test_score", "evaluate")
@pytest.mark.parametrize("name", PROGRAMS)
def test_ordinary_program_is_silent(run, name):
    model, features, target, options = PROGRAMS[name]
    assert_matches_sklearn(run, model, features, target, **options)


# learning_curve takes the most recent rows under a time splitter, unlike scikit-learn.
@parametrize_drivers("cross_val_score", "GridSearchCV", "permutation_test_score", "evaluate")
@pytest.mark.parametrize(
    "index", [DATES, DATES[:50].repeat(3), ORDER], ids=["ascending", "repeated", "not dates"]
)
def test_time_series_split_on_ordered_rows_is_silent(run, index):
    features = FRAME.set_axis(index)
    assert_matches_sklearn(run, Ridge(), features, TARGET, cv=TimeSeriesSplit(4))


@parametrize_drivers("cross_val_score", "GridSearchCV", "evaluate")
def test_inner_time_series_split_on_sorted_times_is_silent(run):
    search = model_selection.GridSearchCV(Ridge(), {"alpha": [1, 99]}, cv=TimeSeriesSplit(2))
    expected = run(model_selection, search, X, TARGET, cv=TimeSeriesSplit(2))
    actual = run(foldwise, search, X, TARGET, cv=foldwise.WalkForwardSplit(2), groups=DATES)
    assert_scores_equal(actual, expected)


def compute_negative_error(y_true, y_pred):
    return -metrics.mean_squared_error(y_true, y_pred)


@parametrize_drivers(*DRIVER_NAMES)
@pytest.mark.parametrize(
    "scorer",
    [
        metrics.make_scorer(metrics.mean_squared_error, greater_is_better=False),
        metrics.make_scorer(metrics.roc_auc_score, response_method="predict_proba"),
        metrics.make_scorer(metrics.d2_log_loss_score, response_method="predict_proba"),
        metrics.make_scorer(metrics.fbeta_score, beta=2),
        metrics.make_scorer(compute_negative_error),
    ],
    ids=["negated loss", "AUC of probabilities", "D2", "F-beta", "custom"],
)
def test_correct_scorer_is_silent(run, scorer):
    assert_matches_sklearn(run, GaussianNB(), X, y % 2, cv=KFold(2), scoring=scorer)


@parametrize_drivers(*DRIVER_NAMES, "evaluate")
@pytest.mark.filterwarnings("ignore:(?s).*'(aB|Ab)':UserWarning")
def test_case_sensitive_ids_among_many_groups_at_most_warn(run):
    ids = np.array(["aB", "Ab", *(f"id{number}" for number in range(73))])
    assert_matches_sklearn(run, Ridge(), X, TARGET, groups=np.tile(ids, 2), cv=GroupKFold(2))


def test_learning_curve_keeps_the_prefix_of_unsorted_labels():
    actual, expected = (
        library.learning_curve(GaussianNB(), X, y, train_sizes=[0.2, 0.5, 1.0])[2]
        for library in (foldwise, model_selection)
    )
    assert_scores_equal(actual, expected)


def test_aligned_sample_weight_on_a_shuffled_frame_is_silent():
    data = Ridge(), SHUFFLED[list("abc")], SHUFFLED.target
    params = {"sample_weight": SHUFFLED.group + 1.0}
    expected = model_selection.cross_val_score(*data, params=params)
    assert_scores_equal(foldwise.cross_val_score(*data, params=params), expected)
