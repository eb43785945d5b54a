"""Whole jobs against scikit-learn's default, and against the faster of that and n_jobs=2."""

from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import report
from job_data import load_ames, load_breast_cancer, load_digits, load_docstrings, load_synthetic
from job_harness import Job, run_jobs


def add_tabular_preprocessing(model: Any) -> Pipeline:
    scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encode = make_pipeline(
        SimpleImputer(strategy="constant", fill_value="none"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    branches = [
        ("numeric", scale, make_column_selector(dtype_include="number")),
        ("categorical", encode, make_column_selector(dtype_exclude="number")),
    ]
    return Pipeline([("preprocess", ColumnTransformer(branches)), ("model", model)])


LOGISTIC = LogisticRegression(max_iter=1000)
TEXT_MODEL = Pipeline([("tfidf", TfidfVectorizer()), ("model", MultinomialNB())])
FOREST_GRID = {"max_depth": [4, 8, 16, None], "n_estimators": [50, 100]}
ROUND_GRID = {"n_estimators": [25, 50, 100, 200]}
JOBS = [
    Job("logistic", 1, load_digits, LOGISTIC, depends_on_blas_threads=True),
    Job("SVC", 3, load_digits, SVC(gamma="auto")),
    Job("forest", 15, load_digits, RandomForestClassifier(n_estimators=40, random_state=0)),
    Job("tree", 8, load_digits, DecisionTreeClassifier(max_depth=6, random_state=0)),
    Job("neighbors", 2, load_digits, KNeighborsClassifier(n_neighbors=15)),
    Job("SVC grid", 4, load_digits, SVC(), {"C": [0.1, 1, 10, 100], "gamma": [1e-4, 1e-3, 1e-2]}),
    Job(
        "logistic grid",
        1,
        load_digits,
        Pipeline([("scale", StandardScaler()), ("model", LOGISTIC)]),
        {"model__C": np.logspace(-3, 2, 8)},
        depends_on_blas_threads=True,
    ),
    Job("forest grid", 20, load_breast_cancer, RandomForestClassifier(random_state=0), FOREST_GRID),
    Job(
        "forest grid, unseeded",
        20,
        load_breast_cancer,
        RandomForestClassifier(),
        FOREST_GRID,
        is_seeded=False,
    ),
    Job(
        "tree grid",
        15,
        load_digits,
        DecisionTreeClassifier(random_state=0),
        {"max_depth": range(2, 21, 2), "min_samples_leaf": [1, 5]},
    ),
    Job(
        "PCA grid",
        1,
        load_digits,
        Pipeline([("scale", StandardScaler()), ("pca", PCA()), ("model", LOGISTIC)]),
        {"model__C": [0.01, 1, 100], "pca__n_components": [5, 15, 30, 45, 60]},
        depends_on_blas_threads=True,
    ),
    Job("tabular ridge", 5, load_ames, add_tabular_preprocessing(Ridge(alpha=10)), cv=10),
    Job(
        "tabular ridge grid",
        15,
        load_ames,
        add_tabular_preprocessing(Ridge()),
        {"model__alpha": np.logspace(-1, 3, 10)},
    ),
    Job(
        "tabular lasso grid",
        12,
        load_ames,
        add_tabular_preprocessing(Lasso()),
        {"model__alpha": np.logspace(-4, -1, 10)},
    ),
    Job(
        "tabular boosting",
        1,
        load_ames,
        add_tabular_preprocessing(HistGradientBoostingRegressor(random_state=0)),
    ),
    Job("text", 4, load_docstrings, TEXT_MODEL),
    Job(
        "text grid",
        12,
        load_docstrings,
        TEXT_MODEL,
        {
            "model__alpha": [0.01, 0.1, 1],
            "tfidf__min_df": [1, 3],
            "tfidf__sublinear_tf": [False, True],
        },
    ),
    Job(
        "LightGBM grid",
        1.8,
        load_synthetic,
        LGBMClassifier(random_state=0, verbose=-1),
        ROUND_GRID | {"num_leaves": [15, 31]},
        cv=3,
        is_multithreaded=True,
    ),
    Job(
        "XGBoost grid",
        1.8,
        load_synthetic,
        XGBClassifier(random_state=0),
        ROUND_GRID | {"max_depth": [3, 6]},
        cv=3,
        is_multithreaded=True,
    ),
]


def run_suite(pattern: str, write: bool) -> None:
    print(f"\n{__doc__}")
    results = run_jobs("jobs", JOBS, {"default": 6.5, "tuned": 3}, pattern, write)
    if write:
        speedups = [(result.job.name, result.get_speedup("default")) for result in results]
        report.write_chart("jobs", "Whole jobs, with default settings", speedups)
