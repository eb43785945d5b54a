"""Every driver gives scikit-learn's results."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
from scipy import sparse, stats
from sklearn import metrics, model_selection
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import foldwise
from models import NoisyTransformer, RootRecorder, X, y
from support import assert_close, assert_same_outcome

WEIGHTS = np.random.default_rng(0).random(150) + 0.5
NAMES = np.array(["x", "b", "m"])[y]
FRAME = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(150)[::-1])
PIPELINE = make_pipeline(StandardScaler(), PCA(3, random_state=0), LogisticRegression())
BY_NAME = make_pipeline(
    make_column_transformer((StandardScaler(), ["c", "a"])), LogisticRegression()
)
# An estimator, its data, and a parameter to vary.
PROBLEMS = {
    "arrays": (LogisticRegression(), X, y, "C"),
    "binary": (LogisticRegression(), X, y % 2, "C"),
    "regression": (Ridge(), X, X[:, 0] + y, "alpha"),
    "two outputs": (Ridge(), X[:, 2:], X[:, :2], "alpha"),
    "lists": (LogisticRegression(), X.tolist(), NAMES.tolist(), "C"),
    "sparse": (LogisticRegression(), sparse.coo_matrix(X), y, "C"),
    "pandas": (BY_NAME, FRAME, pd.Series(NAMES, index=FRAME.index), "logisticregression__C"),
    "polars": (BY_NAME, pl.from_pandas(FRAME), pl.Series(y), "logisticregression__C"),
    "kernel": (SVC(kernel="precomputed"), X @ X.T, y, "C"),
    "pipeline": (PIPELINE, X, y, "logisticregression__C"),
    "multilabel": (
        DecisionTreeClassifier(random_state=0),
        X,
        (X[:, :3] > 0).astype(int),
        "ccp_alpha",
    ),
    "lightgbm": (LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1), FRAME, y, "learning_rate"),
}
# imbalanced-learn is installed beside scikit-learn 1.9 only.
if sklearn.__version__.startswith("1.9."):
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.pipeline import make_pipeline as make_sampling_pipeline

    SAMPLING = make_sampling_pipeline(RandomOverSampler(random_state=0), LogisticRegression())
    PROBLEMS["imblearn"] = SAMPLING, X, y == 0, "logisticregression__C"


def drop_timings(results):
    return {
        key: value for key, value in results.items() if "time" not in key and "param" not in key
    }


def run_search(search, *data, **params):
    search.fit(*data, **params)
    return (
        drop_timings(search.cv_results_),
        search.best_index_,
        search.n_splits_,
        search.score(*data),
    )


DRIVERS = {
    "cross_validate": lambda library, model, X, y, name, **options: drop_timings(
        library.cross_validate(model, X, y, return_train_score=True, **options)
    ),
    "cross_val_score": lambda library, model, X, y, name, **options: library.cross_val_score(
        model, X, y, **options
    ),
    "grid": lambda library, model, X, y, name, **options: run_search(
        library.GridSearchCV(model, {name: [0.01, 0.9]}, return_train_score=True, **options), X, y
    ),
    "randomized": lambda library, model, X, y, name, **options: run_search(
        library.RandomizedSearchCV(
            model, {name: stats.uniform()}, n_iter=2, random_state=0, **options
        ),
        X,
        y,
    ),
    "validation_curve": lambda library, model, X, y, name, **options: library.validation_curve(
        model, X, y, param_name=name, param_range=[0.01, 0.9], **options
    ),
    "learning_curve": lambda library, model, X, y, name, **options: library.learning_curve(
        model, X, y, train_sizes=[0.6, 1.0], shuffle=True, random_state=0, **options
    ),
    "permutation": lambda library, model, X, y, name, **options: library.permutation_test_score(
        model, X, y, n_permutations=2, **options
    ),
}


def assert_parity(work):
    assert_same_outcome(lambda: work(foldwise), lambda: work(model_selection), assert_close)


def test_model_selection_names_and_signatures_match():
    assert set(model_selection.__all__) <= set(foldwise.__all__)
    for name in model_selection.__all__:
        actual, expected = (
            inspect.signature(getattr(library, name)).parameters
            for library in (foldwise, model_selection)
        )
        added = {"groups", "stratify_bins"} if name == "train_test_split" else set()
        assert [
            (p.name, p.kind, repr(p.default)) for p in actual.values() if p.name not in added
        ] == [(p.name, p.kind, repr(p.default)) for p in expected.values()]


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_scores_match_across_estimators_and_containers(driver, problem):
    assert_close(
        *(
            DRIVERS[driver](library, *PROBLEMS[problem], cv=3)
            for library in (foldwise, model_selection)
        )
    )


@pytest.mark.parametrize("problem", PROBLEMS)
@foldwise.config_context(shortcuts=False)  # Refits agree to the last bit.
def test_predictions_match(problem):
    model, X, y, _ = PROBLEMS[problem]
    for method in ("predict", "predict_proba", "decision_function"):
        if hasattr(model, method):
            actual, expected = (
                library.cross_val_predict(
                    model, X, y, method=method, cv=library.KFold(3, shuffle=True, random_state=0)
                )
                for library in (foldwise, model_selection)
            )
            np.testing.assert_array_equal(actual, expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", metrics.get_scorer_names())
def test_every_named_scorer_matches(name):
    is_regression = metrics.get_scorer(name)._score_func.__module__.endswith("_regression")
    compared = 0
    for problem in ["regression"] if is_regression else ["binary", "arrays", "multilabel"]:
        model, rows, target, _ = PROBLEMS[problem]
        data = model, rows, target + 20 * is_regression
        try:
            expected = model_selection.cross_val_score(*data, scoring=name, error_score="raise")
        except ValueError:
            continue
        assert_close(foldwise.cross_val_score(*data, scoring=name), expected)
        compared += 1
    assert compared


@settings(max_examples=25)
@given(
    driver=st.sampled_from(sorted(DRIVERS)),
    seed=st.integers(0, 99),
    scoring=st.sampled_from(
        [None, "f1_macro", "neg_log_loss", lambda model, X, y: model.score(X, y)]
    ),
    kind=st.sampled_from(["foldwise", "sklearn", "list", "masks"]),
)
def test_scores_match_across_cv_and_scoring_types(driver, seed, scoring, kind):
    cv = (foldwise if kind == "foldwise" else model_selection).StratifiedShuffleSplit(
        2, test_size=0.3, random_state=seed
    )
    if kind == "list" or (kind == "masks" and driver == "learning_curve"):
        cv = list(cv.split(X, y))
    elif kind == "masks":
        cv = [[np.isin(range(150), side) for side in split] for split in cv.split(X, y)]
    assert_parity(
        lambda library: DRIVERS[driver](library, *PROBLEMS["pipeline"], cv=cv, scoring=scoring)
    )


@pytest.mark.parametrize("driver", DRIVERS)
def test_workers_give_the_same_results(driver):
    actual = DRIVERS[driver](foldwise, *PROBLEMS["pipeline"], cv=3, n_jobs=2)
    assert_close(actual, DRIVERS[driver](model_selection, *PROBLEMS["pipeline"], cv=3))


def test_a_grid_over_several_steps_with_weights():
    grid = [
        {
            "standardscaler__with_std": [True, False],
            "pca__n_components": [2, 4],
            "logisticregression__C": [0.1, 1],
        },
        {
            "pca": ["passthrough", None, PCA(2)],
            "logisticregression": [GaussianNB(), LogisticRegression()],
        },
    ]
    params = {
        "standardscaler__sample_weight": WEIGHTS,
        "logisticregression__sample_weight": WEIGHTS,
    }
    scoring = {"own": None, "loss": "neg_log_loss", "call": lambda model, X, y: model.score(X, y)}
    actual, expected = (
        run_search(
            library.GridSearchCV(
                PIPELINE, grid, scoring=scoring, refit="loss", return_train_score=True
            ),
            X,
            y,
            **params,
        )
        for library in (foldwise, model_selection)
    )
    assert_close(actual, expected)


def test_sample_weight_reaches_scorer_only_in_searches():
    assert_parity(
        lambda library: run_search(
            library.GridSearchCV(Ridge(), {"alpha": [1, 9]}), X, y, sample_weight=WEIGHTS
        )
    )
    assert_parity(
        lambda library: library.cross_val_score(Ridge(), X, y, params={"sample_weight": WEIGHTS})
    )


@pytest.mark.parametrize("location", ["estimator", "step", "grid"])
def test_nested_callback_has_search_as_root_context(location):
    def get_roots(library):
        seen = RootRecorder()
        watched = LogisticRegression(solver="lbfgs").set_callbacks(seen)
        model, grid = {
            "estimator": (watched, {"tol": [0.1, 1]}),
            "step": (make_pipeline(StandardScaler(), watched), {"logisticregression__tol": [1]}),
            "grid": (PIPELINE, {"logisticregression": [watched]}),
        }[location]
        library.GridSearchCV(model, grid, cv=2).fit(X, y)
        return seen.roots

    assert get_roots(foldwise) == get_roots(model_selection) != []


def test_routing_without_metadata_matches():
    with sklearn.config_context(enable_metadata_routing=True):
        actual, expected = (
            library.GridSearchCV(GaussianNB(), {"var_smoothing": [0, 1]}).fit(X, y).best_score_
            for library in (foldwise, model_selection)
        )
    assert_close(actual, expected)


def test_pipeline_validation_set_matches():
    def scores(library):
        booster = HistGradientBoostingClassifier(max_iter=30, n_iter_no_change=2, random_state=0)
        model = Pipeline([("scale", StandardScaler()), ("boost", booster)])
        search = library.GridSearchCV(
            model, {"boost__max_depth": [1, 2]}, cv=2, scoring="neg_log_loss"
        )
        search.fit(X[:110] * 9, y[:110], boost__X_val=X[110:] * 9, boost__y_val=y[110:])
        return search.cv_results_["mean_test_score"]

    assert_close(scores(foldwise), scores(model_selection))


def test_metadata_routing():
    def work(library):
        with sklearn.config_context(enable_metadata_routing=True):
            model = Ridge().set_fit_request(sample_weight="fit_weight")
            scorer = metrics.get_scorer("r2").set_score_request(sample_weight=True)
            params = {
                "fit_weight": WEIGHTS,
                "sample_weight": WEIGHTS[::-1],
                "groups": np.arange(150) % 9,
            }
            options = {"cv": library.GroupKFold(3), "scoring": scorer}
            search = library.GridSearchCV(model, {"alpha": [1, 9]}, **options).fit(X, y, **params)
            return library.cross_val_score(
                model, X, y, params=params, **options
            ), search.best_score_

    assert_close(work(foldwise), work(model_selection))


@pytest.mark.parametrize("error_score", [np.nan, -1, "raise"])
def test_failed_fits_match(error_score):
    grid = {"pca__n_components": [2, 99], "logisticregression__C": [1, -1, 2]}
    assert_parity(
        lambda library: run_search(
            library.GridSearchCV(PIPELINE, grid, error_score=error_score), X, y
        )
    )


def test_unsupervised_search_matches():
    assert_parity(
        lambda library: run_search(
            library.GridSearchCV(KMeans(random_state=0), {"n_clusters": [2, 3]}), X
        )
    )


def test_incremental_learning():
    options = {"exploit_incremental_learning": True, "params": {"sample_weight": WEIGHTS}}
    assert_parity(
        lambda library: library.learning_curve(SGDClassifier(random_state=0), X, y, **options)
    )


def test_permutations_within_groups():
    groups = np.arange(150) % 7
    assert_parity(
        lambda library: library.permutation_test_score(
            GaussianNB(), X, y, groups=groups, cv=library.GroupKFold(), n_permutations=4
        )
    )


@pytest.mark.parametrize("driver", ["grid", "validation_curve", "cross_validate", "learning_curve"])
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), RandomForestClassifier(3)),
        make_pipeline(NoisyTransformer("fit"), RandomForestClassifier(3, random_state=0)),
        make_pipeline(NoisyTransformer("transform"), RandomForestClassifier(3, random_state=0)),
    ],
)
def test_global_seed_gives_same_random_draws(driver, model):
    def work(library):
        np.random.seed(0)
        name = "randomforestclassifier__max_features"
        return DRIVERS[driver](
            library, model, X, y, name, cv=library.KFold(3, shuffle=True)
        ), np.random.random()

    assert_close(work(foldwise), work(model_selection))


def test_global_seed_matches_when_only_later_candidates_draw():
    def work(library):
        np.random.seed(0)
        grid = {
            "pca": [PCA(2), NoisyTransformer(), NoisyTransformer("transform")],
            "logisticregression__C": [0.1, 1],
        }
        return run_search(library.GridSearchCV(PIPELINE, grid), X, y)

    assert_close(work(foldwise), work(model_selection))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickled_search_loads_and_refits():
    search = pickle.loads((Path(__file__).parents[1] / "stored/search-0.1.pickle").read_bytes())
    best, score = search.best_params_, search.score(X, y)
    assert type(search) is foldwise.GridSearchCV
    assert (search.fit(X, y).best_params_, search.score(X, y)) == (best, pytest.approx(score))


HALVING_ATTRIBUTES = [
    "n_resources_",
    "n_candidates_",
    "n_remaining_candidates_",
    "max_resources_",
    "min_resources_",
    "n_iterations_",
    "n_possible_iterations_",
    "n_required_iterations_",
    "best_index_",
    "best_score_",
    "n_splits_",
    "multimetric_",
    "classes_",
    "n_features_in_",
]


@pytest.mark.parametrize("name", ["HalvingGridSearchCV", "HalvingRandomSearchCV"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"factor": 2, "min_resources": 30, "scoring": "neg_log_loss"},
        {"min_resources": 60, "aggressive_elimination": True, "factor": 2},
        {"min_resources": "smallest", "max_resources": 100, "return_train_score": False},
        {"resource": "max_depth", "max_resources": 9},
        {"resource": "max_depth", "min_resources": 2, "max_resources": 8, "factor": 2},
    ],
    ids=lambda options: "-".join(options) or "defaults",
)
def test_halving_search_attributes_match(name, options):
    model = DecisionTreeClassifier(random_state=0)
    grid = {"min_samples_leaf": [1, 3, 9], "max_features": [2, 4, 6]}
    if name == "HalvingRandomSearchCV":
        grid["ccp_alpha"] = stats.uniform(0, 0.05)
        options = {"min_resources": 1 if "resource" in options else 40} | options
    actual, expected = (
        getattr(library, name)(model, grid, cv=2, random_state=0, **options).fit(X, y)
        for library in (foldwise, model_selection)
    )
    assert {key for key in vars(expected) if key.endswith("_")} <= set(dir(actual))
    for attribute in HALVING_ATTRIBUTES:
        assert_close(getattr(actual, attribute), getattr(expected, attribute))
    assert list(actual.cv_results_) == list(expected.cv_results_)
    assert_close(drop_timings(actual.cv_results_), drop_timings(expected.cv_results_))
    for key in expected.cv_results_:
        if key.startswith("param"):
            assert list(actual.cv_results_[key]) == list(expected.cv_results_[key])
    assert actual.best_params_ == expected.best_params_
    assert actual.best_estimator_.get_params() == expected.best_estimator_.get_params()
    assert_close(actual.predict_proba(X), expected.predict_proba(X))
    assert_close(actual.score(X, y), expected.score(X, y))


def describe_display(display):
    """Return the scores, labels and plotted coordinates of a curve Display."""
    axes = display.ax_
    return {
        "train_scores": display.train_scores,
        "test_scores": display.test_scores,
        "labels": (display.score_name, axes.get_xlabel(), axes.get_ylabel(), axes.get_xscale()),
        "legend": tuple(axes.get_legend_handles_labels()[1]),
        "lines": tuple(line.get_xydata() for line in axes.lines),
        "artists": [part is None for part in (display.errorbar_, display.fill_between_)],
    }


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("ValidationCurveDisplay", {"param_name": "var_smoothing", "param_range": [0.01, 0.1, 9]}),
        ("LearningCurveDisplay", {"train_sizes": [0.4, 0.7, 1.0]}),
        ("LearningCurveDisplay", {"train_sizes": [40, 90], "shuffle": True, "random_state": 0}),
    ],
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scoring": "neg_log_loss", "negate_score": True, "score_type": "test"},
        {"score_name": "Custom", "std_display_style": "errorbar"},
    ],
)
def test_curve_displays_match(name, arguments, options):
    actual, expected = (
        getattr(library, name).from_estimator(
            GaussianNB(), X, y, cv=3, ax=Figure().subplots(), **arguments, **options
        )
        for library in (foldwise, model_selection)
    )
    assert isinstance(actual, getattr(foldwise, name))
    assert_close(describe_display(actual), describe_display(expected))
