"""One fit of LightGBM or XGBoost for every n_estimators."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn.base import is_classifier
from xgboost import XGBClassifier, XGBRegressor
from xgboost.callback import LearningRateScheduler

import foldwise
from refitting import assert_equals_refitting, get_search_scores

pytestmark = pytest.mark.filterwarnings("ignore", "error:A shortcut failed")
X = np.random.default_rng(0).normal(size=(200, 5)).round(1)
TARGET = X[:, 0] + X[:, 1] * X[:, 2]
GRID = {"n_estimators": [3, 8, 1]}
LIGHTGBM = {"n_jobs": 1, "verbose": -1, "min_child_samples": 5}
LIGHTGBM_SETTINGS = [
    {},
    {"subsample": 0.6, "subsample_freq": 2, "colsample_bytree": 0.6},
    {"data_sample_strategy": "goss", "learning_rate": 0.5},
    {"extra_trees": True, "random_state": 3},
    # No tree can split, or only the first ones.
    {"min_child_samples": 500},
    {"min_split_gain": 15, "learning_rate": 0.7},
]
XGBOOST_SETTINGS = [
    {},
    {"subsample": 0.6, "colsample_bynode": 0.6},
    {"subsample": 0.6, "num_parallel_tree": 3, "random_state": 3},
    {"tree_method": "approx", "colsample_bytree": 0.6},
    {"tree_method": "exact", "subsample": 0.6},
    {"multi_strategy": "multi_output_tree"},
]
MODELS = [
    *(
        kind(**LIGHTGBM | each)
        for kind in (LGBMClassifier, LGBMRegressor)
        for each in LIGHTGBM_SETTINGS
    ),
    *(
        kind(n_jobs=1, **each)
        for kind in (XGBClassifier, XGBRegressor)
        for each in XGBOOST_SETTINGS
    ),
]


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=3, derandomize=True)
@given(
    container=st.sampled_from([np.asarray, np.float32, pd.DataFrame, sparse.csr_matrix]),
    edges=st.sampled_from([[0], [-0.5, 0.5]]),
    params=st.sampled_from([{}, {"sample_weight": np.linspace(0.5, 2, 200)}]),
)
def test_equals_refitting(model, container, edges, params):
    y = np.digitize(TARGET, edges) if is_classifier(model) else TARGET
    scoring = ["accuracy", "neg_log_loss"] if is_classifier(model) else None
    options = {"cv": 2, "scoring": scoring, "params": params, "return_train_score": True}
    skipped_share = assert_equals_refitting(
        lambda: get_search_scores(model, GRID, container(X), y, **options)
    )
    assert skipped_share == 1


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (LGBMClassifier(**LIGHTGBM), GRID | {"num_leaves": [3, 5], "max_bin": [7, 63]}),
        (XGBClassifier(n_jobs=1), {"n_estimators": [2, None], "eta": [0.1, 0.9]}),
    ],
)
def test_other_parameters_form_separate_groups(model, grid):
    skipped_share = assert_equals_refitting(
        lambda: get_search_scores(model, grid, X, TARGET > 0, cv=2, scoring="roc_auc")
    )
    assert skipped_share == 1


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (LGBMRegressor(boosting_type="dart", **LIGHTGBM), "'dart'"),
        (LGBMRegressor(boosting_type="rf", colsample_bytree=0.5, **LIGHTGBM), "'rf'"),
        (LGBMRegressor(boosting="dart", **LIGHTGBM), "['boosting']"),
        (LGBMRegressor(num_trees=4, **LIGHTGBM), "['num_trees']"),
        (LGBMRegressor(random_state=np.random.RandomState(0), **LIGHTGBM), "random_state"),
        (XGBRegressor(booster="dart", n_jobs=1), "'dart'"),
        (XGBRegressor(booster="gblinear", n_jobs=1), "'gblinear'"),
        (XGBRegressor(rate_drop=0.5, n_jobs=1), "['rate_drop']"),
        (XGBRegressor(callbacks=[LearningRateScheduler([0.1] * 8)], n_jobs=1), "callbacks"),
    ],
)
def test_declines(model, reason):
    with foldwise.profile() as profile:
        get_search_scores(model, GRID, X, TARGET, cv=2)
    assert not profile.fits_skipped
    assert any(reason in text for _, text in profile.declines)


def test_discarded_rounds_refit_the_smaller_candidates():
    model = LGBMRegressor(min_split_gain=15, learning_rate=0.7, colsample_bytree=0.4, **LIGHTGBM)
    skipped_share = assert_equals_refitting(lambda: get_search_scores(model, GRID, X, TARGET, cv=2))
    assert skipped_share == 1 / 3


def test_library_error_reaches_the_caller():
    model = LGBMRegressor(objective="poisson", **LIGHTGBM)
    with pytest.raises(Exception, match="negative"):
        get_search_scores(model, GRID, X, TARGET, error_score="raise")
    with pytest.raises(ValueError, match="fits failed"):
        get_search_scores(model, GRID, X, TARGET)


def test_registry_imports_neither_library():
    code = (
        "import sys, foldwise._shortcuts.registry\n"
        "assert not {'lightgbm', 'xgboost'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
