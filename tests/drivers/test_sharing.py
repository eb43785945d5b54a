"""Sharing a fitted step among candidates gives the scores of refitting it."""

import numpy as np
import pytest
import xgboost
from scipy.spatial import KDTree
from sklearn import model_selection
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise
from models import X, y
from runners import assert_scores_equal, parametrize_drivers

TARGET = X[:, 0] + y


class TargetClippingTransformer(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        y[y > 1] = 1
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return X


class SeededNoiseTransformer(TransformerMixin, BaseEstimator):
    """Each call of `transform` advances the generator that `fit` created."""

    def fit(self, X, y=None):
        self.generator_ = np.random.default_rng(0)
        return self

    def transform(self, X):
        return X + self.generator_.normal(size=X.shape)


class LayoutSensitiveRegressor(RegressorMixin, BaseEstimator):
    """Depends on the memory layout of X, as the tie order of nearest neighbors does."""

    def __init__(self, alpha=1):
        self.alpha = alpha

    def fit(self, X, y):
        self.offset_ = self.alpha * X.flags.c_contiguous
        return self

    def predict(self, X):
        return X[:, 0] + self.offset_ + X.flags.c_contiguous


class DMatrixRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, alpha=1):
        self.alpha = alpha

    def fit(self, X, y):
        X.set_label(y)
        self.booster_ = xgboost.train({"alpha": self.alpha, "nthread": 1, "max_depth": 2}, X, 1)
        return self

    def predict(self, X):
        return self.booster_.predict(X).astype(float)


STEPS = {
    "returns a view": [FunctionTransformer(lambda X: X[:, :4]), LayoutSensitiveRegressor()],
    "edits y": [TargetClippingTransformer(), Ridge()],
    "draws in transform": [SeededNoiseTransformer(), Ridge()],
    "returns a DMatrix": [
        FunctionTransformer(lambda X: xgboost.DMatrix(X, nthread=1)),
        DMatrixRegressor(),
    ],
    "returns a KDTree": [
        FunctionTransformer(KDTree),
        FunctionTransformer(lambda tree: tree.data),
        Lasso(),
    ],
}


def build_pipeline(*steps):
    leading_steps = [(f"step{index}", step) for index, step in enumerate(steps[:-1])]
    return Pipeline([*leading_steps, ("model", steps[-1])])


@parametrize_drivers()
@pytest.mark.parametrize("behavior", STEPS)
def test_shared_step_gives_scikit_learn_scores(run, behavior):
    model = build_pipeline(*STEPS[behavior])
    options = {"cv": model_selection.KFold(2), "vary": ("model__alpha", [0.1, 0.5])}
    expected = run(model_selection, model, X, TARGET.copy(), **options)
    assert np.isfinite(expected).all()
    assert_scores_equal(run(foldwise, model, X, TARGET.copy(), **options), expected)


def test_step_that_draws_in_transform_runs_once_per_response_method():
    model = build_pipeline(SeededNoiseTransformer(), LogisticRegression())
    options = {"scoring": ["accuracy", "roc_auc"], "refit": False, "return_train_score": True}
    actual, expected = (
        library.GridSearchCV(model, {"model__tol": [1e-4, 1e-2]}, cv=2, **options)
        .fit(X, y % 2)
        .cv_results_
        for library in (foldwise, model_selection)
    )
    for key in ("test_accuracy", "test_roc_auc", "train_accuracy", "train_roc_auc"):
        assert_scores_equal(actual[f"mean_{key}"], expected[f"mean_{key}"])


def test_step_that_edits_y_does_not_affect_other_models():
    models = {"clipped": build_pipeline(*STEPS["edits y"]), "plain": Ridge()}
    cv, target = model_selection.KFold(2), TARGET.copy()
    scores = foldwise.evaluate(models, X, target, cv=cv, scoring="r2").scores()
    for name, model in models.items():
        actual = np.array(scores["score"])[np.array(scores["model"]) == name]
        assert_scores_equal(actual, model_selection.cross_val_score(model, X, TARGET, cv=cv))
    np.testing.assert_array_equal(target, TARGET)
