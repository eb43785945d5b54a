"""Trees and forests on the kernel equal refitting, bit for bit."""

import signal
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldwise
from foldwise import _core
from foldwise._engine import thread_policy
from foldwise._shortcuts import tree_kernel
from refitting import assert_equals_refitting, get_search_scores

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 6)).round(1)
TARGET = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=120)
LABELS = np.digitize(TARGET, [0, 1.5])
TREE = DecisionTreeClassifier(random_state=0)
FOREST = RandomForestClassifier(3, random_state=0)
KFOLD = foldwise.KFold(2)


def assert_same_predictions(model, features, y, method=None, **options):
    """Compare with scikit-learn, and return the profile."""
    method = method or ("predict_proba" if is_classifier(model) else "predict")
    options = {"cv": KFOLD, "method": method} | options
    with foldwise.profile() as profile:
        actual = foldwise.cross_val_predict(model, features, y, **options)
    expected = model_selection.cross_val_predict(model, features, y, **options)
    np.testing.assert_array_equal(actual, expected, strict=True)
    return profile


def make_tied_features(rng, row_count, has_missing):
    def draw_levels(count):
        return rng.integers(count, size=row_count).astype(float)

    columns = [
        draw_levels(2),
        draw_levels(5),
        draw_levels(100),
        np.zeros(row_count),
        draw_levels(6) * 6e-8,
        draw_levels(6) * 1e-7,
        1 + draw_levels(9) * 4e-8,
        2**24 + draw_levels(9),
        rng.choice([-0.0, 0.0, -1.0], row_count),
        rng.normal(size=row_count),
    ]
    features = np.column_stack(columns)[:, rng.integers(len(columns), size=rng.integers(1, 12))]
    if has_missing:
        shares = rng.choice([0, 0.02, 0.3, 1], features.shape[1])
        features[rng.random(features.shape) < shares] = np.nan
    duplicate_count = row_count // 5
    features[rng.integers(row_count, size=duplicate_count)] = features[:duplicate_count]
    return features


TREE_PARAMS = st.fixed_dictionaries(
    {"random_state": st.integers(0, 2**32 - 1)},
    optional={
        "max_depth": st.integers(1, 9),
        "min_samples_leaf": st.sampled_from([2, 5, 0.07]),
        "min_samples_split": st.sampled_from([3, 9, 0.2, 1.0]),
        "max_features": st.sampled_from([None, "sqrt", "log2", 1, 3, 50, 0.4]),
        "min_impurity_decrease": st.sampled_from([0.001, 0.02]),
    },
)


@pytest.mark.filterwarnings("ignore:Number of classes in training fold")
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("is_forest", [False, True])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(params=TREE_PARAMS, seed=st.integers(0, 2**32 - 1))
def test_equals_refitting_on_ties(criterion, is_forest, params, seed):
    rng = np.random.default_rng(seed)
    row_count = rng.choice([6, 40, 100, 700])
    features = make_tied_features(rng, row_count, has_missing=rng.random() < 0.4)
    y = rng.integers(rng.choice([2, 3, 7, 11, 20]), size=row_count)
    # A class of one row.
    y[0] = 21
    is_regression = criterion == "squared_error"
    if is_regression:
        y = (y - 3.0) * rng.choice([1, 10_007])
    params = params | {"criterion": criterion}
    if is_forest:
        sampling = [{}, {"bootstrap": False}, {"max_samples": 7}, {"max_samples": 4.5}]
        model_type = RandomForestRegressor if is_regression else RandomForestClassifier
        model = model_type(3, **params, **sampling[rng.integers(4)])
    else:
        model = (DecisionTreeRegressor if is_regression else DecisionTreeClassifier)(**params)
    weights = rng.integers(4, size=row_count)
    weights[[0, -1]] = 3
    fit_params = {"sample_weight": weights} if rng.random() < 0.4 else None
    profile = assert_same_predictions(model, features, y, params=fit_params)
    assert profile.fits_skipped.total() == 2, profile.declines


@pytest.mark.parametrize("class_count", [2, 30])
@pytest.mark.parametrize("criterion", ["gini", "log_loss"])
def test_equals_refitting_with_many_distinct_values(class_count, criterion):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40_000 if class_count == 2 else 5000, 2))
    y = (features.sum(axis=1) * class_count + rng.normal(size=len(features))).astype(
        int
    ) % class_count
    features[::50, 0] = np.nan
    model = clone(TREE).set_params(criterion=criterion)
    assert assert_same_predictions(model, features, y).fits_skipped["trees"] == 2


@pytest.mark.parametrize(
    "container",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        pl.DataFrame,
        lambda values: values > 0,
        lambda values: values.astype(np.float32)[::-1],
        lambda values: (values * 1e17).astype(np.int64),
        lambda values: pd.DataFrame(values).mask(values > 1).astype("Float64"),
    ],
)
def test_serves_containers(container):
    assert assert_same_predictions(FOREST, container(X), LABELS).fits_skipped["forests"] == 2


@pytest.mark.parametrize(
    "y",
    [
        LABELS.tolist(),
        LABELS > 0,
        LABELS.astype(np.float32),
        LABELS.astype(str),
        pd.Series(LABELS.astype(str)),
        pd.Series(LABELS).astype("category"),
        pd.Series(LABELS > 0),
        pd.Series(LABELS.astype(str), dtype="string"),
        pl.Series(LABELS.astype(str)),
    ],
)
@pytest.mark.parametrize("model", [TREE, FOREST])
def test_serves_labels(model, y):
    assert assert_same_predictions(model, X, y, "predict").fits_skipped.total() == 2


@pytest.mark.parametrize(
    ("model", "class_weight", "weights"),
    [
        (TREE, {0: 3, 2: 2}, LABELS + 1),
        (FOREST, "balanced", None),
        (FOREST, {0: 0.3}, np.abs(TARGET)),
    ],
)
def test_serves_class_weights(model, class_weight, weights):
    model = clone(model).set_params(class_weight=class_weight)
    params = None if weights is None else {"sample_weight": weights}
    assert assert_same_predictions(model, X, LABELS, params=params).fits_skipped.total() == 2


def test_ranks_once_per_input(monkeypatch):
    grid = {"max_depth": [2, 4], "n_estimators": [2, 3]}
    get_search_scores(FOREST, grid, X, LABELS, cv=3)
    row_counts, rank = [], _core.FeatureRanks

    def record_ranking(values, feature_count):
        row_counts.append(len(values))
        return rank(values, feature_count)

    monkeypatch.setattr(_core, "FeatureRanks", record_ranking)
    assert assert_equals_refitting(lambda: get_search_scores(FOREST, grid, X, LABELS, cv=3)) == 1
    pipeline = make_pipeline(StandardScaler(), FOREST)
    grid = {f"randomforestclassifier__{name}": values for name, values in grid.items()}
    assert assert_equals_refitting(lambda: get_search_scores(pipeline, grid, X, LABELS, cv=3)) == 1
    assert row_counts == [120, 80, 80, 80]


@pytest.fixture
def unseeded_generator():
    original = np.random.get_bit_generator()
    np.random.set_bit_generator(np.random.MT19937(0))
    yield
    np.random.set_bit_generator(original)


@pytest.mark.usefixtures("unseeded_generator")
@pytest.mark.parametrize("has_random_step", [False, True])
@pytest.mark.parametrize(
    ("model", "grid"), [(TREE, {"max_features": [1, 2]}), (FOREST, {"n_estimators": [2, 4]})]
)
def test_follows_the_global_generator(model, grid, has_random_step):
    model = clone(model).set_params(random_state=None)
    if has_random_step:
        model = Pipeline([("project", GaussianRandomProjection(4)), ("model", model)])
        grid = {f"model__{name}": values for name, values in grid.items()}

    def search(module):
        np.random.seed(1)
        results = module.GridSearchCV(model, grid, cv=3, refit=False).fit(X, LABELS).cv_results_
        return results["mean_test_score"].tolist(), np.random.random()

    tree_kernel.passes_self_check.cache_clear()
    with foldwise.profile() as profile:
        assert search(foldwise) == search(model_selection)
    assert profile.fits_skipped["trees"] == 6


@pytest.mark.usefixtures("unseeded_generator")
@pytest.mark.parametrize("random_state", [0, None])
def test_sizes_share_trees(random_state, monkeypatch):
    foldwise.cross_val_score(FOREST, X, LABELS)
    grown_seeds, grow = [], tree_kernel.Grower.grow_trees

    def record_seeds(self, seeds):
        grown_seeds.append(set(seeds))
        return grow(self, seeds)

    monkeypatch.setattr(tree_kernel.Grower, "grow_trees", record_seeds)
    model = RandomForestClassifier(random_state=random_state)
    get_search_scores(model, {"n_estimators": [2, 9, 4]}, X, LABELS, cv=3)
    assert [len(seeds) for seeds in grown_seeds] == [9, 9, 9]


@pytest.mark.parametrize(
    ("features", "y", "params"),
    [(X, TARGET, {}), (sparse.csr_array(X), LABELS, {}), (X, LABELS, {"max_leaf_nodes": 5})],
)
def test_ensemble_size_serves_declined_forests(features, y, params):
    model, grid = RandomForestRegressor(random_state=0, **params), {"n_estimators": [2, 3]}
    with foldwise.profile() as profile:
        actual = get_search_scores(model, grid, features, y, cv=2)
    with foldwise.config_context(shortcuts=False):
        np.testing.assert_array_equal(actual, get_search_scores(model, grid, features, y, cv=2))
    assert set(profile.fits_skipped) == {"ensemble size"}


@pytest.mark.parametrize(
    ("model", "y", "reason"),
    [
        (DecisionTreeRegressor(), TARGET, "not a 32-bit integer"),
        (DecisionTreeRegressor(), LABELS * 10**8, "sum of squares"),
        (DecisionTreeRegressor(), np.c_[LABELS, LABELS], "y has shape"),
        (DecisionTreeRegressor(criterion="poisson"), LABELS, "criterion"),
        (DecisionTreeClassifier(splitter="random"), LABELS, "splitter"),
        (DecisionTreeClassifier(ccp_alpha=0.01), LABELS, "ccp_alpha"),
        (DecisionTreeClassifier(class_weight="balanced"), LABELS, "not an integer"),
    ],
)
def test_declines(model, y, reason):
    profile = assert_same_predictions(model.set_params(random_state=0), X, y)
    assert not profile.fits_skipped
    assert any(reason in text for _, text in profile.declines)


@pytest.mark.parametrize(
    ("params", "y", "message"),
    [({"max_samples": 0.05}, LABELS, "low number"), ({}, np.arange(120), "unique classes")],
)
def test_warnings_reach_the_caller(params, y, message):
    with warnings.catch_warnings(record=True, action="always") as caught:
        foldwise.cross_val_score(clone(FOREST).set_params(**params), X, y, cv=KFOLD)
    assert any(message in str(each.message) for each in caught)


@pytest.mark.parametrize(
    ("features", "y", "message"),
    [(np.where(X > 2, np.inf, X), LABELS, "infinity"), (X, TARGET, "Unknown label type")],
)
def test_invalid_input_raises_the_real_error(features, y, message):
    with pytest.raises(ValueError, match=message):
        foldwise.cross_val_score(TREE, features, y, cv=KFOLD, error_score="raise")


def test_declines_if_the_self_check_fails(monkeypatch):
    predict_proba = DecisionTreeClassifier.predict_proba
    monkeypatch.setattr(DecisionTreeClassifier, "predict_proba", lambda *a: predict_proba(*a) / 2)
    tree_kernel.passes_self_check.cache_clear()
    try:
        assert not assert_same_predictions(TREE, X, LABELS, "predict").fits_skipped
    finally:
        tree_kernel.passes_self_check.cache_clear()


def test_test_rows_do_not_affect_other_predictions():
    changed = X.copy()
    changed[:30] = np.where(X[:30] > 1, np.nan, X[:30] + 0.03)
    first, second = (
        foldwise.cross_val_predict(FOREST, each, LABELS, cv=KFOLD, method="predict_proba")
        for each in (X, changed)
    )
    np.testing.assert_array_equal(first[30:60], second[30:60])


@pytest.mark.parametrize(
    ("model", "scale", "worker_count"),
    [
        (DecisionTreeRegressor(max_depth=1), 1, 2),
        (RandomForestRegressor(2, max_depth=1), 1, 1),
        (RandomForestRegressor(2, max_depth=1), 0.5, 2),
    ],
)
def test_threads_go_to_splits_or_to_trees(model, scale, worker_count, monkeypatch):
    worker_counts, policy_type = [], thread_policy.ThreadPolicy

    def record_policy(*fields):
        worker_counts.append(fields[0])
        return policy_type(*fields)

    monkeypatch.setattr(thread_policy, "ThreadPolicy", record_policy)
    with foldwise.config_context(n_threads=2):
        foldwise.cross_val_score(model, np.tile(X, (10, 10)), np.tile(LABELS, 10) * scale, cv=2)
    assert worker_counts == [worker_count]


def test_signal_stops_the_kernel():
    values = np.random.default_rng(0).random((20_000, 10), np.float32)
    ranks, rows = _core.FeatureRanks(values, 10), np.arange(len(values))
    targets, seeds = (rows % 2).astype(np.int32), np.arange(10_000, dtype=np.uint32)
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            _core.Forest(ranks, rows, targets, None, 20_000, ("gini", 99, 2, 1, 10, 0), seeds, True)
    finally:
        signal.signal(signal.SIGVTALRM, handler)
