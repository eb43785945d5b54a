"""What every registered shortcut must do. A new shortcut needs an entry in `CASES`."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import foldwise
from foldwise._engine import thread_policy
from foldwise._errors import ShortcutUnsupportedError
from foldwise._shortcuts.registry import SHORTCUTS
from refitting import assert_equals_refitting, get_search_scores, measure_peak_memory

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 20)).round(1)
TARGET = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=600)
LABELS = np.digitize(TARGET, [0, 1.5])
SPLIT_COUNT = 3


class Case(NamedTuple):
    model: object
    grid: dict
    X: object
    y: object
    # What it charges to the memory budget.
    budget_bytes: int = 0


WORDS = np.char.add("w", (X * 3).astype(int).astype(str)).astype(object)
DOCUMENTS = [" ".join(row) for row in WORDS]
INCOMPLETE = np.where(X > 2, np.nan, X)


def make_transformer_case(step, name, values, features):
    model = Pipeline(
        [("step", step), ("model", DecisionTreeRegressor(max_depth=3, random_state=0))]
    )
    return Case(model, {f"step__{name}": values}, features, TARGET)


CASES = {
    "one-hot codes": make_transformer_case(
        OneHotEncoder(handle_unknown="ignore"), "min_frequency", [None, 20], WORDS[:, :4]
    ),
    "ordinal codes": make_transformer_case(
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        "max_categories",
        [None, 5],
        WORDS[:, :4],
    ),
    "imputer": make_transformer_case(
        SimpleImputer(strategy="median"), "add_indicator", [False, True], INCOMPLETE
    ),
    "term counts": make_transformer_case(TfidfVectorizer(), "min_df", [1, 30], DOCUMENTS),
    "principal components": make_transformer_case(PCA(), "n_components", [2, 7, 0.9], X),
    "feature scores": make_transformer_case(SelectKBest(f_regression), "k", [1, 5, "all"], X),
    "least squares": Case(Ridge(), {"alpha": [0.1, 10, 100]}, X, TARGET),
    "neighbors": Case(KNeighborsClassifier(), {"n_neighbors": [1, 4, 9]}, X, LABELS),
    "ridge classification": Case(RidgeClassifier(), {"alpha": [0.1, 10, 100]}, X, LABELS),
    "coordinate descent": Case(Lasso(), {"alpha": [0.001, 0.01, 0.1]}, X, TARGET),
    "trees": Case(DecisionTreeClassifier(random_state=0), {"max_depth": [2, None]}, X, LABELS),
    "forests": Case(RandomForestClassifier(random_state=0), {"n_estimators": [2, 5, 3]}, X, LABELS),
    "ensemble size": Case(
        ExtraTreesRegressor(max_depth=3, random_state=0), {"n_estimators": [2, 5, 3]}, X, TARGET
    ),
    "kernel machines": Case(SVC(gamma=0.05), {"C": [0.3, 1, 3]}, X, LABELS, 20 * len(X) ** 2),
    "boosting rounds": Case(
        LGBMRegressor(num_leaves=4, n_jobs=1, verbose=-1), {"n_estimators": [2, 5, 3]}, X, TARGET
    ),
}
pytestmark = pytest.mark.parametrize("shortcut", SHORTCUTS, ids=lambda shortcut: shortcut.name)


def run_case(shortcut, container=None, **options):
    """Compare with refitting, and return the profile of the run with shortcuts."""
    model, grid, features, y, _ = CASES[shortcut.name]
    if container and isinstance(features, np.ndarray):
        features = container(features)
    profiles = []

    def search():
        with foldwise.profile() as profile:
            profiles.append(profile)
            return get_search_scores(
                model, grid, features, y, cv=SPLIT_COUNT, return_train_score=True, **options
            )

    assert_equals_refitting(search)
    return profiles[0]


def count_fits(shortcut):
    return SPLIT_COUNT * len(foldwise.ParameterGrid(CASES[shortcut.name].grid))


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("thread_count", [1, 2])
def test_runs_and_equals_refitting(shortcut, container, thread_count):
    with threadpool_limits(thread_count):
        profile = run_case(shortcut, container, n_jobs=1)
    assert profile.fits_skipped[shortcut.name] >= count_fits(shortcut)


def test_runs_on_threads(shortcut, monkeypatch):
    monkeypatch.setattr(thread_policy, "_get_min_concurrent_size", lambda plan: 0)
    with foldwise.config_context(n_threads=2):
        assert run_case(shortcut).fits_skipped[shortcut.name] >= count_fits(shortcut)


def test_runs_in_processes(shortcut):
    assert run_case(shortcut, n_jobs=2).fits_skipped[shortcut.name] >= count_fits(shortcut)


@pytest.mark.parametrize("method", ["__init__", "fit"])
def test_declining_falls_back_silently(shortcut, method, monkeypatch):
    def decline(*_):
        raise ShortcutUnsupportedError("the test says so")

    monkeypatch.setattr(shortcut, method, decline)
    profile = run_case(shortcut)
    assert shortcut.name not in profile.fits_skipped
    assert (shortcut.name, "the test says so") in profile.declines


@pytest.mark.parametrize("stage", ["__init__", "fit", "predict"])
def test_unexpected_error_falls_back_with_a_warning(shortcut, stage, monkeypatch):
    def fail(*_):
        raise MemoryError

    def fit_failing_predictor(self, estimator, fit=shortcut.fit):
        output = fit(self, estimator)
        if shortcut.is_transformer:
            output.get_input = fail
        else:
            object.__setattr__(output, "respond", fail)
        return output

    patch = ("fit", fit_failing_predictor) if stage == "predict" else (stage, fail)
    monkeypatch.setattr(shortcut, *patch)
    with pytest.warns(RuntimeWarning, match="A shortcut failed"):
        profile = run_case(shortcut)
    assert (shortcut.name, "it raised MemoryError") in profile.declines


def test_best_estimator_is_a_real_fit(shortcut):
    model, grid, features, y, _ = CASES[shortcut.name]
    search = foldwise.GridSearchCV(model, grid, cv=SPLIT_COUNT).fit(features, y)
    expected = clone(model).set_params(**search.best_params_).fit(features, y)
    assert type(search.best_estimator_) is type(model)
    np.testing.assert_allclose(search.predict(features), expected.predict(features), rtol=1e-9)


def test_memory_is_near_that_of_refitting(shortcut):
    model, grid, features, y, _ = CASES[shortcut.name]

    def search():
        get_search_scores(model, grid, features, y, cv=SPLIT_COUNT, n_jobs=1)

    search()
    actual = measure_peak_memory(search)
    with foldwise.config_context(shortcuts=False):
        expected = measure_peak_memory(search)
    assert actual < expected + 4 * X.nbytes + CASES[shortcut.name].budget_bytes


def test_declines_on_an_untested_release(shortcut, monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "1.99.0")
    profile = run_case(shortcut)
    assert not profile.fits_skipped
    assert (shortcut.name, "scikit-learn 1.99 is untested") in profile.declines
