"""Inner splits on short, constant or unusual inputs, which must neither fail nor mislead."""

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification, make_regression
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LassoCV, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import foldwise
from runners import assert_scores_equal

X, y = make_regression(120, 5, noise=20, random_state=0)
GROUPS = np.arange(120) // 20


def test_ridge_cv_selects_by_squared_error_where_r2_is_undefined():
    features, model = GROUPS[:, None] + 0.01 * X, RidgeCV(alphas=[1e6, 1, 0.01])
    options = {"groups": GROUPS, "cv": 3, "scoring": "neg_max_error", "return_estimator": True}
    results = foldwise.cross_validate(model, features, GROUPS * 1.0, **options)
    assert [(each.alpha_, each.scoring) for each in results["estimator"]] == [(0.01, None)] * 3


def test_grid_that_overwrites_an_inner_cv_raises():
    search = model_selection.GridSearchCV(LassoCV(), {"cv": [3]}, cv=2)
    with pytest.raises(ValueError, match="sets a cv"):
        foldwise.cross_validate(search, X, y, groups=GROUPS, cv=2)


class FoldAverager(RegressorMixin, BaseEstimator):
    def __init__(self, cv=3):
        self.cv = cv

    def fit(self, X, y):
        splits = model_selection.KFold(self.cv).split(X)
        self.models_ = [Ridge().fit(X[train], y[train]) for train, _ in splits]
        return self

    def predict(self, X):
        return np.mean([model.predict(X) for model in self.models_], axis=0)


def test_class_that_needs_an_integer_cv_keeps_it():
    cv = foldwise.TimeSeriesSplit(3)
    expected = model_selection.cross_val_score(FoldAverager(), X, y, cv=cv)
    assert_scores_equal(foldwise.cross_val_score(FoldAverager(), X, y, cv=cv), expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_short_training_set_gets_fewer_inner_splits():
    scores = foldwise.cross_val_score(LassoCV(), X, y, cv=foldwise.TimeSeriesSplit(5, gap=10))
    assert np.isfinite(scores).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_wrapper_that_selects_rows_works_without_groups():
    features = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    model = make_pipeline(IterativeImputer(RidgeCV(), max_iter=1), Ridge())
    assert foldwise.cross_val_score(model, features, y, cv=foldwise.TimeSeriesSplit(2)).min() > 0.7


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_halving_survives_a_first_round_that_lacks_a_class():
    data = make_classification(1500, 6, weights=[0.96], random_state=0)
    search = foldwise.HalvingRandomSearchCV(
        DecisionTreeClassifier(random_state=0),
        {"max_depth": range(1, 10)},
        n_candidates=9,
        scoring="balanced_accuracy",
        cv=3,
        random_state=0,
    )
    assert search.fit(*data).best_score_ >= 0.5
