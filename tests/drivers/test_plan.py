"""Which work candidates share, what `profile` says of it, and how the data reaches workers."""

import gc
import os

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise
from foldwise._data.cache import FullInput
from foldwise._data.split_data import SplitData
from foldwise._shortcuts import least_squares
from models import ArrivalRecordingList
from runners import assert_scores_equal, run_search
from support import run_python

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 6))
y = np.exp(X[:, 0] / 2 + RNG.normal(0, 0.2, 120))
FRAME = pd.DataFrame(X, columns=list("abcdef")).assign(kind=RNG.choice(list("uvwxyz"), 120))
TREE = DecisionTreeRegressor(max_depth=3, random_state=0)


def profile_search(model, vary, features=X):
    """Check the scores against scikit-learn's, and return the profile."""
    options = {"vary": vary, "cv": 3, "return_train_score": True, "refit": False}
    with foldwise.profile() as profile, foldwise.config_context(shortcuts=False):
        actual = run_search("GridSearchCV", foldwise, model, features, y, **options)
    expected = run_search("GridSearchCV", model_selection, model, features, y, **options)
    assert_scores_equal(actual, expected)
    return profile


@pytest.mark.parametrize("sparse_threshold", [0, 0.3, 1])
@pytest.mark.parametrize("remainder", ["drop", "passthrough", StandardScaler()])
@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
def test_column_transformer_branches_are_shared(sparse_threshold, remainder, container):
    branches = [
        ("numbers", make_pipeline(StandardScaler(), PCA()), ["a", "b", "c"]),
        ("kinds", OneHotEncoder(), ["kind"]),
        ("none", StandardScaler(), []),
    ]
    options = {"sparse_threshold": sparse_threshold, "transformer_weights": {"kinds": 2}}
    model = make_pipeline(ColumnTransformer(branches, remainder=remainder, **options), TREE)
    vary = "columntransformer__numbers__pca__n_components", [1, 2]
    profile = profile_search(model, vary, container(FRAME))
    shared_count = 2 + isinstance(remainder, StandardScaler)
    assert (profile.fits_run, profile.fits_shared) == (3 * (shared_count + 4), 3 * shared_count)


@pytest.mark.parametrize(
    "columns",
    [make_column_selector(dtype_include="number"), lambda X: [X.iloc[:, :6].mean().idxmax()]],
)
@pytest.mark.parametrize("first", ["passthrough", FunctionTransformer()])
def test_column_selectors_see_only_training_rows(columns, first):
    transformer = ColumnTransformer([("scale", StandardScaler(), columns)])
    profile_search(make_pipeline(first, transformer, Ridge()), ("ridge__alpha", [1, 99]), FRAME)


def test_feature_union_branches_are_shared():
    union = FeatureUnion(
        [("pca", PCA(2)), ("best", SelectKBest(f_regression)), ("all", "passthrough")]
    )
    profile = profile_search(make_pipeline(union, TREE), ("featureunion__best__k", [1, 2, 3]))
    assert (profile.fits_run, profile.fits_shared) == (3 * (1 + 6), 3 * 2)


def test_steps_inside_a_target_transformation_are_shared():
    inner = make_pipeline(SelectKBest(f_regression, k=2), Ridge())
    model = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    profile = profile_search(model, ("regressor__ridge__alpha", [0.1, 1, 10]))
    assert (profile.fits_run, profile.fits_shared) == (3 * (1 + 3), 3 * 2)


def test_branch_error_is_that_of_the_real_transformer():
    model = make_pipeline(ColumnTransformer([("scale", StandardScaler(), "a")]), Ridge())
    with pytest.raises(ValueError, match=r"1D data passed|2-dimensional container"):
        foldwise.cross_val_score(model, FRAME, y, error_score="raise")


def test_models_of_evaluate_share_their_steps():
    models = {"ridge": make_pipeline(PCA(2), Ridge()), "tree": make_pipeline(PCA(2), TREE)}
    with foldwise.profile() as profile:
        report = foldwise.evaluate(models, X, y, cv=foldwise.KFold(3), scoring="r2")
    expected = [model_selection.cross_val_score(models[name], X, y, cv=3) for name in report.models]
    assert_scores_equal(report.scores()["score"], np.ravel(expected))
    assert profile.fits_shared == 3


def test_profile_lists_each_reason_once_with_its_candidates():
    grid = {"positive": [False, True], "alpha": [1, 99]}
    with foldwise.profile() as profile:
        foldwise.GridSearchCV(Ridge(), grid, cv=3).fit(X, y)
    assert (profile.fits_run, profile.fits_skipped) == (7, {"least squares": 6})
    candidates = ["Ridge(alpha=1, positive=True)", "Ridge(alpha=99, positive=True)"]
    assert profile.declines == {("least squares", "positive=True"): candidates}
    assert all(seconds > 0 for seconds in profile.seconds.values())
    assert str(profile).count("declined") == 1
    foldwise.cross_val_score(Ridge(), X, y)
    assert profile.fits_run == 7


def test_list_input_reaches_each_process_once(tmp_path):
    features = ArrivalRecordingList(X.tolist(), tmp_path)
    foldwise.GridSearchCV(TREE, {"max_depth": range(1, 9)}, n_jobs=2, refit=False).fit(features, y)
    process_ids = [name.partition("-")[0] for name in os.listdir(tmp_path)]
    assert 1 <= len(process_ids) == len(set(process_ids)) <= 2


def test_workers_keep_a_shortcuts_precomputation(monkeypatch):
    calls, make_design = [], least_squares._make_design
    monkeypatch.setattr(
        least_squares, "_make_design", lambda *a: calls.append(1) or make_design(*a)
    )
    with joblib.parallel_config(backend="threading"):
        foldwise.cross_val_score(Ridge(), X, y, cv=10, n_jobs=2)
    assert len(calls) == 1


def test_missing_private_hook_spares_splitters_and_metrics():
    output = run_python("""
        import sklearn, sklearn.compose, sklearn.ensemble, sklearn.model_selection._search as search
        sklearn.__version__ = "1.99.0"
        del search._yield_masked_array_for_each_param
        import foldwise
        from sklearn.linear_model import Ridge
        X, y = [[value] for value in range(8)], list(range(8))
        print(len(list(foldwise.KFold(2).split(X))), foldwise.metrics.r2_score(y, y))
        try:
            foldwise.GridSearchCV(Ridge(), {}, cv=2).fit(X, y)
        except ImportError as error:
            print(error)
    """)
    assert output.startswith("2 1.0")
    assert "scikit-learn 1.99.0 does not have" in output
    assert "1.9 and 1.10" in output


@pytest.mark.parametrize("seed", [0, 1])
def test_seeds_reach_an_estimator_inside_a_target_transformation(seed):
    model = TransformedTargetRegressor(
        DecisionTreeRegressor(max_features=1), transformer=StandardScaler()
    )

    def run_seeded(library):
        np.random.seed(seed)
        return library.cross_validate(model, X, y, return_estimator=True)

    actual = run_seeded(foldwise)
    assert_scores_equal(actual["test_score"], run_seeded(model_selection)["test_score"])
    assert actual["estimator"][0].regressor_.random_state is None


def test_union_branch_that_edits_its_input_is_scored_as_it_is_refitted():
    def clip_in_place(values):
        return np.clip(values, -0.3, 0.3, out=values)[:, :1]

    union = FeatureUnion([("clip", FunctionTransformer(clip_in_place)), ("all", StandardScaler())])
    expected = model_selection.cross_val_score(make_pipeline(union, Ridge()), X, y)
    assert_scores_equal(foldwise.cross_val_score(make_pipeline(union, Ridge()), X, y), expected)


def test_last_step_gets_a_target_of_none():
    class NeedsTarget(BaseEstimator):
        def __init__(self, level=0):
            self.level = level

        def fit(self, X, y):
            return self

        def score(self, X, y=None):
            return self.level

    model = make_pipeline(StandardScaler(), NeedsTarget())
    assert foldwise.GridSearchCV(model, {"needstarget__level": [1, 2]}).fit(X).best_score_ == 2


def test_no_reference_cycle_keeps_the_data_of_a_split():
    transformer = ColumnTransformer([("scale", StandardScaler(), [0, 1])], remainder="passthrough")
    search = foldwise.GridSearchCV(make_pipeline(transformer, Ridge()), {"ridge__alpha": [1, 2]})
    gc.collect()
    gc.disable()
    try:
        search.fit(np.asfortranarray(X), y)
        assert not any(isinstance(each, (SplitData, FullInput)) for each in gc.get_objects())
    finally:
        gc.enable()
