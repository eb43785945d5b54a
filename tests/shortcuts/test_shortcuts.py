"""Shortcuts against refitting, on data meant to break them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import ensemble, model_selection
from sklearn.datasets import load_diabetes, load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import foldwise
from refitting import assert_equals_refitting, get_search_scores, measure_peak_memory

pytestmark = pytest.mark.filterwarnings("ignore", "error:A shortcut failed")
X, y = load_diabetes(return_X_y=True)
LOO, MSE = foldwise.LeaveOneOut(), "neg_mean_squared_error"


def assign(array, where, value):
    array[where] = value


# Each spoils X or y in place.
HAZARDS = {
    "large means": lambda X, y, rng: assign(X, ..., X + 10.0 ** rng.integers(2, 9)),
    "large target": lambda X, y, rng: assign(y, ..., y + 10.0 ** rng.integers(2, 9)),
    "scales": lambda X, y, rng: assign(X, ..., X * 10 ** rng.uniform(-6, 7, X.shape[1])),
    "mild scales": lambda X, y, rng: assign(X, ..., X * 10 ** rng.uniform(-2, 3, X.shape[1])),
    "duplicate column": lambda X, y, rng: assign(X, np.s_[:, 0], X[:, -1]),
    "near duplicate": lambda X, y, rng: assign(
        X, np.s_[:, 0], X[:, -1] + X[:, 0] * 10.0 ** -rng.integers(1, 8)
    ),
    "constant column": lambda X, y, rng: assign(X, np.s_[:, -1], rng.choice([0, 0.1, 1e8 + 0.1])),
    "dummy in one fold": lambda X, y, rng: assign(
        X, np.s_[:, 0], np.arange(len(X)) < rng.integers(1, 4)
    ),
    "outlier in X": lambda X, y, rng: assign(
        X, (rng.integers(len(X)), 0), 10.0 ** rng.integers(2, 12)
    ),
    "outlier in y": lambda X, y, rng: assign(y, rng.integers(len(X)), 10.0 ** rng.integers(2, 12)),
    "near perfect": lambda X, y, rng: assign(
        y, ..., (X[:, 0] + y.T * 10.0 ** -rng.integers(2, 14)).T
    ),
    "duplicate rows": lambda X, y, rng: assign(X, np.s_[::2], X[0]),
    "integer grid": lambda X, y, rng: assign(X, ..., X.round()),
}
SPLITTERS = [
    3,
    LOO,
    foldwise.ShuffleSplit(2, train_size=0.5, test_size=0.2, random_state=0),
    foldwise.TimeSeriesSplit(2),
    [(np.arange(2, 26) // 2 * 2, [0, 1, 27, 28, 29, 3])],
]


def make_hazardous_data(rng, rows, columns, targets, hazards):
    X = rng.normal(size=(rows, columns))
    y = (X[:, 0] + rng.normal(size=(*targets, rows))).T.copy()
    for hazard in hazards:
        HAZARDS[hazard](X, y, rng)
    return X, y


rngs = st.integers(0, 2**32).map(np.random.default_rng)
hazards = st.lists(st.sampled_from(sorted(HAZARDS)), max_size=2)


@pytest.mark.parametrize("kind", [LinearRegression, Ridge])
@pytest.mark.parametrize("scaled", [False, True])
@given(
    rng=rngs,
    shape=st.sampled_from([(30, 1), (30, 4), (60, 6), (30, 40)]),
    targets=st.sampled_from([(), (), (1,), (2,)]),
    hazards=hazards,
    cv=st.sampled_from(SPLITTERS),
    weighted=st.booleans(),
)
def test_least_squares(kind, scaled, rng, shape, targets, hazards, cv, weighted):
    data = make_hazardous_data(rng, *shape, targets, hazards)
    model = make_pipeline(
        *[StandardScaler()] * scaled, kind(fit_intercept=bool(rng.random() < 0.8))
    )
    name = model.steps[-1][0]
    grid = {f"{name}__alpha": [0, 1e-3, 10]} if kind is Ridge else {f"{name}__tol": [1e-6, 1e-2]}
    params = {f"{name}__sample_weight": rng.integers(0, 3, shape[0]) / 2} if weighted else {}
    options = {"cv": cv, "scoring": MSE, "return_train_score": cv is not LOO, "params": params}
    assert_equals_refitting(lambda: get_search_scores(model, grid, *data, **options))


@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor])
@given(
    rng=rngs,
    columns=st.sampled_from([1, 3, 20]),
    hazards=hazards,
    cv=st.sampled_from([3, 3, 3, LOO]),
    algorithm=st.sampled_from(["auto", "brute"]),
    p=st.sampled_from([1, 2]),
    method=st.sampled_from(["accuracy", "neg_brier_score", "roc_auc_ovr"]),
)
def test_neighbors(kind, rng, columns, hazards, cv, algorithm, p, method):
    X, y = make_hazardous_data(
        rng, 40 if cv is LOO else 90, columns, (), [*hazards, "integer grid"][: rng.integers(4)]
    )
    is_classifier = kind is KNeighborsClassifier
    y = np.array(["a", "b", "c"])[rng.integers(0, 3, len(y))] if is_classifier else y.round()
    grid = {
        "n_neighbors": [1, 4] if cv is LOO else [1, 2, 5, 9],
        "weights": ["uniform", "distance"],
    }
    method = "neg_brier_score" if cv is LOO and "auc" in method else method  # One row has no AUC.
    options = {"cv": cv, "scoring": method if is_classifier else MSE, "return_train_score": cv == 3}
    assert_equals_refitting(
        lambda: get_search_scores(kind(algorithm=algorithm, p=p), grid, X, y, **options)
    )


@pytest.mark.parametrize(
    "family", ["RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting"]
)
@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
def test_ensembles(family, task):
    model = getattr(ensemble, family + task)(random_state=0)
    grid = {"max_iter" if "Hist" in family else "n_estimators": [7, 1, 3], "max_depth": [1, 3]}
    scoring = ["accuracy", "neg_log_loss", "roc_auc"] if task == "Classifier" else None
    options = {
        "scoring": scoring,
        "cv": 2,
        "return_train_score": True,
        "params": {"sample_weight": y},
    }
    skipped_share = assert_equals_refitting(
        lambda: get_search_scores(model, grid, X, (y > 140) if scoring else y, **options)
    )
    assert skipped_share == 1


@pytest.mark.skipif(
    not hasattr(ensemble.RandomForestRegressor(), "categorical_features"), reason="needs 1.10"
)
@pytest.mark.parametrize("forest", [ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor])
def test_forests_with_categories(forest):
    data = np.column_stack([np.arange(len(y)) % 7, X])
    model = forest(categorical_features=[0], random_state=0)
    skipped_share = assert_equals_refitting(
        lambda: get_search_scores(model, {"n_estimators": [5, 1, 3]}, data, y, cv=2)
    )
    assert skipped_share == 1


LINEAR_WORK = {
    "score": lambda model, *data: foldwise.cross_val_score(model, *data),
    "two jobs": lambda model, *data: foldwise.cross_val_score(model, *data, n_jobs=2),
    "predict": lambda model, *data: foldwise.cross_val_predict(model, *data),
    "leave-one-out": lambda model, *data: foldwise.cross_val_score(
        model, *data, cv=LOO, scoring=MSE
    ),
    "predict one": lambda model, *data: foldwise.cross_val_predict(model, *data, cv=LOO),
    "learning": lambda model, *data: foldwise.learning_curve(model, *data, train_sizes=[0.7, 1]),
    "permutation": lambda model, *data: foldwise.permutation_test_score(
        model, *data, n_permutations=5
    ),
}


@pytest.mark.parametrize("work", LINEAR_WORK.values(), ids=LINEAR_WORK)
@pytest.mark.parametrize(
    ("model", "hold"),
    [
        (LinearRegression(), pd.DataFrame),
        (Ridge(), pl.DataFrame),
        (make_pipeline(StandardScaler(), Ridge()), np.asarray),
        (make_pipeline(PCA(2), Ridge()), np.asarray),
        (Ridge(), lambda X: pd.DataFrame(X).convert_dtypes()),
        (
            Ridge(),
            lambda X: pd.DataFrame({"count": (X[:, 0] * 999).astype(int), "is": X[:, 1] > 0}),
        ),
    ],
)
def test_least_squares_runs_on_ordinary_data(work, model, hold):
    skipped_share = assert_equals_refitting(
        lambda: work(model, hold(X[:80, :4]), pd.Series(y[:80]))
    )
    assert skipped_share == 1


def test_neighbors_run_on_digits_and_tie_as_refitting_does():
    digits, labels = load_digits(return_X_y=True)
    grid = {"n_neighbors": range(1, 13)}
    with foldwise.profile() as profile:
        actual = foldwise.GridSearchCV(KNeighborsClassifier(), grid).fit(digits, labels).cv_results_
    expected = model_selection.GridSearchCV(KNeighborsClassifier(), grid).fit(digits, labels)
    for key in ("mean_test_score", "rank_test_score"):
        np.testing.assert_array_equal(actual[key], expected.cv_results_[key])
    assert profile.fits_skipped == {"neighbors": 60}


def test_one_search_serves_leave_one_out():
    skipped_share = assert_equals_refitting(
        lambda: foldwise.cross_val_score(
            KNeighborsClassifier(), *load_iris(return_X_y=True), cv=LOO
        )
    )
    assert skipped_share > 0.9


@pytest.mark.parametrize(
    ("model", "name"), [(Ridge(), "alpha"), (KNeighborsRegressor(), "n_neighbors")]
)
def test_shortcuts_apply_after_shared_steps(model, name):
    pipeline = make_pipeline(PCA(3), StandardScaler(), model)
    grid = {f"{pipeline.steps[-1][0]}__{name}": [1, 9], "pca__n_components": [2, 3]}
    skipped_share = assert_equals_refitting(
        lambda: get_search_scores(pipeline, grid, X, y, return_train_score=True)
    )
    assert skipped_share == 1


@pytest.mark.parametrize(
    ("model", "data", "options", "reason"),
    [
        (Ridge(positive=True), X, {}, "positive=True"),
        (Ridge(solver="lsqr"), X, {}, "solver='lsqr'"),
        (LinearRegression(), X.astype(np.float32), {}, "float32"),
        (Ridge(), sparse.csr_array(X), {}, "sparse"),
        (LinearRegression(), X * np.logspace(0, 7, 10), {}, "may drop"),
        (Ridge(), X, {"return_estimator": True}, "estimator is needed"),
        (Ridge(), X, {"scoring": lambda model, X, y: model.coef_[0]}, "estimator is needed"),
        (Ridge(), pd.DataFrame(X).astype(pd.SparseDtype(float, 0)), {}, "plain numeric dtype"),
        (
            Ridge(),
            X,
            {"scoring": make_scorer(lambda y, p: np.mean(p > y))},
            "may not be continuous",
        ),
        (ensemble.ExtraTreesRegressor(2, warm_start=True), X, {}, "warm_start is set"),
    ],
)
def test_profile_gives_the_reason_for_declining(model, data, options, reason):
    with foldwise.profile() as profile:
        foldwise.cross_validate(model, data, y, **options)
    assert (profile.fits_run, profile.fits_skipped) == (5, {})
    assert any(reason in text for _, text in profile.declines)


def test_subclass_is_refitted():
    with foldwise.profile() as profile:
        foldwise.cross_validate(type("CustomRidge", (Ridge,), {})(), X, y)
    assert (profile.fits_run, profile.fits_skipped) == (5, {})


@pytest.mark.parametrize(
    ("model", "data", "params", "message"),
    [
        (Ridge(-1), X, {}, "'alpha' parameter"),
        (Ridge(), np.where(X > 0.19, np.nan, X), {}, "NaN"),
        (LinearRegression(), X, {"sample_weight": y - 99}, "Negative"),
        (KNeighborsRegressor(999), X, {}, "n_neighbors <= n_samples_fit"),
    ],
)
@pytest.mark.parametrize("cv", [5, LOO])
def test_invalid_input_raises_what_the_estimator_does(model, data, params, message, cv):
    with pytest.raises(ValueError, match=message):
        foldwise.cross_val_score(
            model, data, y, params=params, cv=cv, scoring=MSE, error_score="raise"
        )


def test_least_squares_makes_no_copy_of_the_data():
    rows = np.random.default_rng(0).normal(size=(100_000, 40))
    target = rows[:, 0] + rows[:, 1] ** 2
    peak = measure_peak_memory(lambda: foldwise.cross_val_score(Ridge(), rows, target, n_jobs=1))
    assert peak < rows.nbytes / 2


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (Ridge(), {"alpha": np.logspace(-18, -15, 7)}),
        (make_pipeline(SelectKBest(f_regression), Ridge()), {"selectkbest__k": [10, "all"]}),
        (Ridge(), {"positive": [False, True], "alpha": [1e-30], "solver": ["auto"]}),
        (
            Pipeline([("scale", None), ("ridge", Ridge())]),
            {"scale": [None, "passthrough", StandardScaler(with_mean=False, with_std=False)]},
        ),
    ],
)
def test_candidates_tie_as_under_refitting(model, grid):
    assert_equals_refitting(
        lambda: foldwise.GridSearchCV(model, grid).fit(X, y).cv_results_["rank_test_score"]
    )


def test_permutations_that_tie_give_the_p_value_of_refitting():
    dummy, target = np.arange(12.0)[:, None] % 2, np.arange(12.0) // 2 % 2
    assert_equals_refitting(
        lambda: foldwise.permutation_test_score(Ridge(), dummy, target, cv=2, scoring=MSE)[2]
    )


def test_an_invalid_pipeline_is_refused():
    with pytest.raises(ValueError, match="must not contain __"):
        foldwise.cross_val_score(Pipeline([("a__b", StandardScaler()), ("c", Ridge())]), X, y)


def test_only_the_largest_neighborhoods_are_refitted():
    grid = {"n_neighbors": [1, 9, 31, 70]}
    skipped_share = assert_equals_refitting(
        lambda: get_search_scores(KNeighborsClassifier(), grid, *load_iris(return_X_y=True))
    )
    assert skipped_share == 0.75


@pytest.mark.parametrize("thread_count", [1, 2])
@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, pd.DataFrame])
@pytest.mark.parametrize(("row_count", "p"), [(6300, 2), (900, 1), (900, 2)])
def test_neighbors_break_ties_as_refitting_does(thread_count, container, row_count, p):
    rng = np.random.default_rng(0)
    features = rng.integers(0, 2, (row_count, 16)).astype(float)
    labels = features[:, :3].sum(axis=1) + rng.normal(size=row_count) > 1.5
    data, grid = (container(features), labels), {"n_neighbors": [4, 5, 15]}
    with threadpool_limits(thread_count):
        skipped_share = assert_equals_refitting(
            lambda: get_search_scores(KNeighborsClassifier(p=p), grid, *data, cv=3)
        )
    assert skipped_share == 1


def test_neighbors_with_many_classes_need_no_table_of_rows_by_classes():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(8000, 3)), rng.integers(0, 2000, 8000)
    model, grid, cv = KNeighborsClassifier(), {"n_neighbors": [1, 3, 5]}, foldwise.KFold(2)
    assert assert_equals_refitting(lambda: get_search_scores(model, grid, *data, cv=cv)) == 1
    peak = measure_peak_memory(lambda: get_search_scores(model, grid, *data, cv=cv))
    assert peak < 4000 * 2000 * 8 / 10


def test_many_boosting_sizes_hold_one_stage_at_a_time():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(8000, 2)), rng.integers(0, 5, 8000)
    model = ensemble.HistGradientBoostingClassifier(max_depth=1, random_state=0)
    options = {"cv": 2, "scoring": "neg_log_loss"}
    peak = measure_peak_memory(
        lambda: get_search_scores(model, {"max_iter": range(1, 61)}, *data, **options)
    )
    assert peak < 60 * 4000 * 5 * 8 / 2


def test_best_index_is_that_of_refitting_where_scores_tie_to_the_last_digit():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        features = rng.normal(size=(300, 2))
        target = 10 * features[:, 0] + rng.normal(size=300)
        search = foldwise.GridSearchCV(Ridge(), {"alpha": [0, 1e-11]}, cv=3)
        actual = search.fit(features, target).best_index_
        with foldwise.config_context(shortcuts=False):
            assert actual == search.fit(features, target).best_index_


def test_fit_time_is_divided_only_among_fits_that_shared_it():
    model = ensemble.GradientBoostingRegressor(random_state=0)
    grid = [
        {"max_depth": [1], "n_estimators": [1, 2]},
        {"max_depth": [6], "n_estimators": [99, 200]},
    ]
    times = (
        foldwise.GridSearchCV(model, grid, cv=2, refit=False).fit(X, y).cv_results_["mean_fit_time"]
    )
    assert len(set(times.round(9))) > 1
    assert times[:2].max() < times[2:].min()
