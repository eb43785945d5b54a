"""Other whole jobs: more sizes, containers, scorers and drivers than the headline suite has."""

from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse, stats
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from job_data import Data, load_docstrings
from job_harness import Job, run_jobs


@cache
def make_classes(row_count: int, column_count: int, container=np.asarray, class_count=2) -> Data:
    X, y = datasets.make_classification(
        row_count, column_count, n_informative=8, n_classes=class_count, random_state=1
    )
    return container(X), y


@cache
def make_numbers(row_count: int, column_count: int, container=np.asarray) -> Data:
    X, y = datasets.make_regression(row_count, column_count, noise=30, random_state=1)
    return container(X), y / y.std()


@cache
def make_customers(container=pd.DataFrame) -> Data:
    """Text and numeric columns, and text labels."""
    rng = np.random.default_rng(1)
    columns = {f"kind{size}": rng.integers(0, size, 20_000).astype(str) for size in (3, 12, 40)}
    columns |= {f"amount{index}": rng.lognormal(size=20_000).round(2) for index in range(5)}
    signal = np.log(columns["amount0"] + 0.01) + (columns["kind3"] == "1") + rng.normal(size=20_000)
    return container(columns), np.where(signal > 1, "leaves", "stays")


def encode_kinds(encoder, model):
    columns = ["kind3", "kind12", "kind40"]
    return make_pipeline(
        make_column_transformer((encoder, columns), remainder="passthrough"), model
    )


def as_float32(X: np.ndarray) -> np.ndarray:
    return X.astype(np.float32)


def as_sparse(X: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(X * (X > 1))


FOREST = RandomForestClassifier(30, random_state=0)
TREE = DecisionTreeClassifier(random_state=0)
SCALED_SVC = make_pipeline(StandardScaler(), SVC())
JOBS = [
    Job("forest, iris", 1, partial(datasets.load_iris, return_X_y=True), FOREST),
    Job(
        "forest, float32, AUC",
        1,
        partial(make_classes, 5000, 30, as_float32),
        FOREST,
        scoring="roc_auc",
    ),
    Job("forest, 30 classes", 1, partial(make_classes, 3000, 20, class_count=30), FOREST),
    Job(
        "forest regressor, continuous target",
        1,
        partial(make_numbers, 2000, 10),
        RandomForestRegressor(20, random_state=0),
    ),
    Job(
        "forest, randomized search, polars",
        1,
        partial(make_classes, 1500, 20, pl.DataFrame),
        FOREST,
        {"max_depth": stats.randint(2, 12), "n_estimators": stats.randint(10, 40)},
        cv=3,
        scoring="neg_log_loss",
        n_iter=6,
    ),
    Job(
        "100-tree forest, 100,000 x 40, 2 folds",
        10,
        partial(make_classes, 100_000, 40),
        RandomForestClassifier(random_state=0),
        cv=2,
    ),
    Job("tree, sparse", 1, partial(make_classes, 20_000, 50, as_sparse), TREE),
    Job(
        "tree, ordinal codes, macro F1",
        1,
        make_customers,
        encode_kinds(OrdinalEncoder(), TREE),
        scoring="f1_macro",
    ),
    Job(
        "one-hot ridge classifier, polars",
        1,
        partial(make_customers, pl.DataFrame),
        encode_kinds(OneHotEncoder(sparse_output=False), RidgeClassifier()),
        {"ridgeclassifier__alpha": [0.1, 10, 1000]},
    ),
    Job(
        "scaled SVC, randomized search",
        1,
        partial(make_classes, 1500, 40, pd.DataFrame),
        SCALED_SVC,
        {"svc__C": stats.loguniform(0.1, 30), "svc__gamma": stats.loguniform(1e-3, 0.1)},
        cv=3,
        n_iter=6,
    ),
    Job("SVR, lists", 1, partial(make_numbers, 2000, 8, np.ndarray.tolist), SVR()),
    Job(
        "scaled neighbors grid",
        1,
        partial(make_numbers, 5000, 25),
        make_pipeline(StandardScaler(), KNeighborsRegressor()),
        {"kneighborsregressor__n_neighbors": [3, 10, 30]},
        scoring="neg_mean_absolute_error",
    ),
    Job(
        "elastic net grid",
        1,
        partial(make_numbers, 20_000, 80),
        ElasticNet(),
        {"alpha": [0.003, 0.03, 0.3], "l1_ratio": [0.2, 0.8]},
    ),
    Job(
        "ridge grid, float32",
        1,
        partial(make_numbers, 50_000, 40, as_float32),
        Ridge(),
        {"alpha": [1, 100, 1e4]},
        # The predictions are equal, but scikit-learn computes their R2 in float32.
        score_tolerance=1e-7,
    ),
    Job("ridge, 700 columns", 1, partial(make_numbers, 3000, 700), Ridge()),
    Job(
        "feature selection grid",
        1,
        partial(make_classes, 5000, 300),
        make_pipeline(SelectKBest(), GaussianNB()),
        {"selectkbest__k": [5, 20, 80]},
    ),
    Job(
        "gradient boosting grid",
        1,
        partial(make_classes, 1500, 20),
        GradientBoostingClassifier(random_state=0),
        {"n_estimators": [10, 20, 40]},
        cv=3,
    ),
    Job(
        "word counts, linear SVM",
        1,
        load_docstrings,
        make_pipeline(CountVectorizer(binary=True, min_df=2), LinearSVC(C=0.01, random_state=0)),
        cv=3,
    ),
    Job(
        "evaluate, four models",
        1,
        partial(make_classes, 2000, 20),
        {
            "forest": FOREST,
            "SVC": SCALED_SVC,
            "logistic": LogisticRegression(),
            "bayes": GaussianNB(),
        },
        scoring="accuracy",
    ),
]


def run_suite(pattern: str, write: bool) -> None:
    print(f"\n{__doc__}")
    run_jobs("more_jobs", JOBS, {}, pattern, write)
