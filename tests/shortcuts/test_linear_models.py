"""Ridge at any condition number, RidgeClassifier, Lasso and ElasticNet against refitting."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise
from refitting import assert_equals_refitting, get_search_scores
from test_shortcuts import HAZARDS, MSE, make_hazardous_data

pytestmark = pytest.mark.filterwarnings("ignore", "error:A shortcut failed")
rngs = st.integers(0, 2**32).map(np.random.default_rng)
hazards = st.lists(st.sampled_from(sorted(HAZARDS)), max_size=2)
CONTAINERS = {
    "array": np.asarray,
    "Fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "int": lambda X: X.astype(int),
    "list": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "mixed pandas": lambda X: pd.DataFrame(X).astype({1: bool, 2: "Int64"}),
    "polars": pl.DataFrame,
}


def make_one_hot_data(row_count, level_count=30):
    """Return one numeric column and three collinear blocks of indicators, and a target."""
    rng = np.random.default_rng(0)
    blocks = [np.eye(level_count)[rng.integers(level_count, size=row_count)] for _ in range(3)]
    X = np.column_stack([rng.normal(size=row_count), *blocks])
    return X, X @ rng.normal(size=X.shape[1]) + 0.3 * rng.normal(size=row_count)


X, TARGET = make_one_hot_data(240)
LABELS = np.array(["a", "b", "c"])[np.digitize(TARGET, [-1, 1])]


def assert_predictions_identical(model, features, y, **options):
    with foldwise.profile() as profile:
        actual = foldwise.cross_val_predict(model, features, y, cv=3, **options)
    with foldwise.config_context(shortcuts=False):
        expected = foldwise.cross_val_predict(model, features, y, cv=3, **options)
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert profile.fits_skipped.total() == 3


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("row_count", [60, 240])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_collinear_ridge_is_identical_to_refitting(container, row_count, is_weighted):
    features, y, labels = container(X[:row_count]), TARGET[:row_count], LABELS[:row_count]
    params = {"sample_weight": np.arange(row_count) % 4 / 3} if is_weighted else {}
    targets = np.column_stack([y, y**2])
    assert_predictions_identical(Ridge(1e-3), features, y, params=params)
    assert_predictions_identical(Ridge(fit_intercept=False), features, targets, params=params)
    for model, classes in [
        (RidgeClassifier(), labels),
        (RidgeClassifier(class_weight="balanced"), y > 0),
    ]:
        for method in ("predict", "decision_function"):
            assert_predictions_identical(model, features, classes, params=params, method=method)


def test_scaled_collinear_ridge_is_identical_to_refitting():
    assert_predictions_identical(make_pipeline(StandardScaler(), Ridge(1e-3)), X, TARGET)


def test_permutations_of_collinear_ridge_equal_refitting():
    share = assert_equals_refitting(
        lambda: foldwise.permutation_test_score(Ridge(1e-3), X, TARGET, n_permutations=3)
    )
    assert share == 1


def test_exact_ridge_candidates_that_tie_are_not_refitted():
    with foldwise.profile() as profile:
        get_search_scores(Ridge(), {"tol": [1e-3, 1e-4]}, X, TARGET)
    assert (profile.fits_run, profile.fits_skipped) == (0, {"least squares": 10})


@pytest.mark.parametrize("noise", [0.3, 1e-9])
def test_tall_ridge_is_served_on_threads(noise):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(9000, 70))
    y = features[:, 0] + noise * rng.normal(size=9000)
    with foldwise.config_context(n_threads=2):
        share = assert_equals_refitting(
            lambda: foldwise.cross_val_score(Ridge(), features, y, cv=3, scoring=MSE)
        )
    assert share == 1


@given(
    rng=rngs,
    shape=st.sampled_from([(30, 1), (60, 4), (30, 40)]),
    hazards=hazards,
    class_count=st.sampled_from([2, 4]),
    is_scaled=st.booleans(),
)
def test_ridge_classifier_equals_refitting(rng, shape, hazards, class_count, is_scaled):
    features, _ = make_hazardous_data(
        rng, *shape, (), [*hazards, "integer grid"][: rng.integers(4)]
    )
    labels = rng.permutation(shape[0]) % class_count
    if class_count > 2 and rng.random() < 0.3:
        labels[0] = class_count
    model = make_pipeline(*[StandardScaler()] * is_scaled, RidgeClassifier())
    grid = {"ridgeclassifier__alpha": [0, 1e-3, 10]}
    scoring = ["accuracy", "roc_auc" if class_count == 2 else "f1_macro"]
    options = {"cv": 3, "scoring": scoring, "return_train_score": True}
    assert_equals_refitting(lambda: get_search_scores(model, grid, features, labels, **options))


def test_ridge_classifier_resolves_tied_decision_values_like_refitting():
    features = np.repeat([0.1, 0.7, 1.3], 4)[np.arange(72) % 12, None]
    assert_predictions_identical(RidgeClassifier(), features, np.arange(72) % 2)


@pytest.mark.parametrize("estimator_type", [Lasso, ElasticNet])
@given(
    rng=rngs,
    shape=st.sampled_from([(30, 1), (60, 6), (60, 30)]),
    hazards=hazards,
    tol=st.sampled_from([1e-2, 1e-4, 1e-8]),
    is_weighted=st.booleans(),
)
def test_coordinate_descent_equals_refitting(estimator_type, rng, shape, hazards, tol, is_weighted):
    data = make_hazardous_data(rng, *shape, (), hazards)
    fit_intercept, positive = (rng.random(2) < [0.8, 0.2]).tolist()
    model = estimator_type(tol=tol, fit_intercept=fit_intercept, positive=positive)
    params = {"sample_weight": rng.integers(0, 3, shape[0]) / 2} if is_weighted else {}
    options = {"cv": 3, "scoring": MSE, "return_train_score": True, "params": params}
    grid = {"alpha": [1e-4, 0.03, 0.5, 10]}
    assert_equals_refitting(lambda: get_search_scores(model, grid, *data, **options))


@pytest.mark.parametrize("name", sorted(CONTAINERS.keys() - {"float32"}))
def test_coordinate_descent_serves_one_hot_data(name):
    features, grid = CONTAINERS[name](X), {"alpha": [0.003, 0.03, 10, 100]}
    assert assert_equals_refitting(lambda: get_search_scores(Lasso(), grid, features, TARGET)) == 1


@pytest.mark.parametrize(
    ("model", "features", "reason"),
    [
        (Lasso(selection="random"), X, "selection='random'"),
        (Lasso(0), X, "alpha or l1_ratio is 0"),
        (Lasso(tol=0), X, "tol is below"),
        (Lasso(), X.astype(np.float32), "float32"),
        (Lasso(), sparse.csr_array(X), "sparse"),
        (Lasso(), np.tile(X, 3), "too many columns"),
    ],
)
def test_coordinate_descent_declines(model, features, reason):
    with foldwise.profile() as profile:
        foldwise.cross_val_score(model, features, TARGET, cv=2)
    assert profile.fits_run == 2
    assert any(reason in text for _, text in profile.declines)


def test_coordinate_descent_declines_where_tol_is_on_the_stopping_threshold():
    train, test = np.arange(200), np.arange(200, 240)

    def count_iterations(tol):
        return Lasso(0.01, tol=tol).fit(X[train], TARGET[train]).n_iter_

    low, high = 1e-4, 1e-3
    iteration_count = count_iterations(low)
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if count_iterations(middle) == iteration_count else (low, middle)
    with foldwise.profile() as profile:
        foldwise.cross_val_score(Lasso(0.01, tol=low), X, TARGET, cv=[(train, test)])
    assert profile.fits_run == 1
    assert any("number of iterations" in text for _, text in profile.declines)


def test_convergence_warning_is_emitted_once_per_fit():
    model = Lasso(1e-3, max_iter=3)
    with foldwise.profile() as profile, pytest.warns(ConvergenceWarning) as caught:
        foldwise.cross_val_score(model, X, TARGET)
    assert (len(caught), profile.fits_run) == (5, 0)
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning):
        foldwise.cross_val_score(model, X, TARGET, error_score="raise")


SEEDED_JOBS = {
    "near ties": lambda library: library.GridSearchCV(Lasso(0.01), {"max_iter": [1000, 2000]}).fit(
        X, TARGET.tolist()
    ),
    "random step": lambda library: library.GridSearchCV(
        make_pipeline(PCA(5, svd_solver="randomized"), Lasso()), {"lasso__alpha": [0.01, 0.1]}
    ).fit(X, TARGET),
    "one candidate": lambda library: library.cross_val_score(Lasso(0.01), X, TARGET),
    "tied permutations": lambda library: library.permutation_test_score(
        Lasso(0.01), X[:8, :1], np.arange(8.0) % 2, cv=2, n_permutations=200, scoring=MSE
    ),
}


@pytest.mark.parametrize("run_job", SEEDED_JOBS.values(), ids=SEEDED_JOBS)
def test_global_generator_ends_in_the_same_state(run_job):
    draws = []
    for library in (foldwise, model_selection):
        np.random.seed(0)
        run_job(library)
        draws.append(np.random.random())
    assert draws[0] == draws[1]


@pytest.mark.parametrize(
    ("model", "y", "method"),
    [
        (Ridge(), TARGET, "predict"),
        (Lasso(0.01), TARGET, "predict"),
        (RidgeClassifier(), LABELS, "decision_function"),
    ],
)
def test_changing_a_test_row_changes_no_other_prediction(model, y, method):
    changed = X.copy()
    changed[0] = 1e6
    before, after = (
        foldwise.cross_val_predict(model, each, y, cv=foldwise.KFold(3), method=method)[1:80]
        for each in (X, changed)
    )
    np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize("model", [Ridge(), Lasso(), RidgeClassifier()])
def test_missing_values_raise_the_error_of_the_estimator(model):
    with pytest.raises(ValueError, match="NaN"):
        foldwise.cross_val_score(model, np.where(X > 2, np.nan, X), TARGET > 0, error_score="raise")
