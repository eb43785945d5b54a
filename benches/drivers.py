"""Whole cross-validations, 5 folds each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets, model_selection
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import foldwise
from harness import Benchmark, Case

DIGITS = datasets.load_digits(return_X_y=True)
IRIS = datasets.load_iris(return_X_y=True)
AS_FRAME = pd.DataFrame(DIGITS[0]), pd.Series(DIGITS[1]).astype(str)
SIX = ["accuracy", "precision_macro", "recall_macro", "f1_macro", "neg_log_loss", "roc_auc_ovr"]
FOREST = RandomForestClassifier(50, random_state=0)


def compare_libraries(work: Callable[[Any], Any]) -> Benchmark:
    return Benchmark(
        partial(work, foldwise), {"scikit-learn": partial(work, model_selection)}, tolerance=1e-9
    )


def resolve_options(library: Any, options: dict[str, Any]) -> dict[str, Any]:
    """A `cv` that is a function makes each library's own splitter."""
    return options | {"cv": options["cv"](library)} if callable(options.get("cv")) else options


def driver(
    name: str, estimator: Any, data: Any = DIGITS, **options: Any
) -> Callable[[int], Benchmark]:
    def work(library: Any) -> Any:
        result = getattr(library, name)(estimator, *data, **resolve_options(library, options))
        return (
            {k: v for k, v in result.items() if "time" not in k}
            if isinstance(result, dict)
            else result
        )

    return lambda _: compare_libraries(work)


def search(
    estimator: Any, grid: dict[str, Any], make: Any = lambda _: DIGITS, **options: Any
) -> Callable[[int], Benchmark]:
    def work(data: Any, library: Any) -> Any:
        return (
            library.GridSearchCV(estimator, grid, **resolve_options(library, options))
            .fit(*data)
            .cv_results_["mean_test_score"]
        )

    return lambda rows: compare_libraries(partial(work, make(rows)))


pipeline_search = partial(
    search,
    make_pipeline(StandardScaler(), PCA(20, random_state=0), LogisticRegression()),
    {"logisticregression__C": np.logspace(-3, 2, 12)},
    lambda rows: datasets.make_classification(rows, 200, random_state=0),
)
ROWS = len(DIGITS[1])
CASES = [
    Case(
        "cross_val_score, DummyClassifier, macro F1",
        ROWS,
        6,
        driver("cross_val_score", DummyClassifier(), scoring="f1_macro"),
    ),
    Case(
        "the same, DataFrame and strings",
        ROWS,
        1,
        driver("cross_val_score", DummyClassifier(), AS_FRAME, scoring="f1_macro"),
    ),
    Case(
        "cross_validate, GaussianNB, 6 metrics",
        ROWS,
        5,
        driver("cross_validate", GaussianNB(), scoring=SIX),
    ),
    Case("grid of 12 C after scaling and PCA", 20_000, 5, pipeline_search()),
    Case("the same, 2 jobs", 20_000, 1, pipeline_search(n_jobs=2)),
    Case(
        "permutation_test_score, GaussianNB, 200 times",
        150,
        1.6,
        driver("permutation_test_score", GaussianNB(), IRIS, n_permutations=200),
    ),
    Case(
        "cross_val_predict, GaussianNB",
        ROWS,
        1,
        driver("cross_val_predict", GaussianNB(), method="predict_proba"),
    ),
    Case("learning_curve, GaussianNB", ROWS, 1, driver("learning_curve", GaussianNB())),
    *(
        Case(f"{name}, {jobs} job{'s' * (jobs - 1)}", ROWS, 1, make(n_jobs=jobs))
        for name, make in {
            "cross_val_score, SVC": partial(driver, "cross_val_score", SVC()),
            "cross_val_score, forest": partial(driver, "cross_val_score", FOREST),
            "grid of 4 C, SVC": partial(search, SVC(), {"C": [0.3, 1, 3, 10]}),
        }.items()
        for jobs in (1, 2)
    ),
]
