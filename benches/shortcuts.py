"""Drivers on the models that have shortcuts, final refit included."""

from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from cvmatrix.cvmatrix import CVMatrix
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier

import foldwise
from drivers import ROWS, driver, search
from harness import Benchmark, Case

TEN = foldwise.KFold(10, shuffle=True, random_state=0)
# After a fit, SciPy's BLAS threads busy-wait on the cores that the next run needs.
TIMING_OPTIONS = {"seconds": 5, "min_round_count": 5, "pause": 0.2}
MSE = "neg_mean_squared_error"


def houses(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(0)
    area = rng.integers(400, 4000, rows)
    return pd.DataFrame({"area": area}), pd.Series(110 * area + rng.integers(0, 200_000, rows))


@cache
def tall(rows: int) -> Any:
    return datasets.make_regression(rows, 50, noise=50, random_state=0)


def scores(estimator: Any, make: Any, **options: Any) -> Any:
    return lambda rows: driver("cross_val_score", estimator, make(rows), **options)(rows)


def compare_with_cvmatrix(rows: int) -> Benchmark:
    X, y = tall(rows)

    def run_baseline() -> list[float]:
        sums, errors = CVMatrix(center_X=True, center_Y=True, scale_X=False, scale_Y=False), []
        sums.fit(X, y[:, None])
        for _, test in TEN.split(X):
            (gram, cross), (x_mean, _, y_mean, _) = sums.training_XTX_XTY(test)
            coef = np.linalg.solve(gram + np.eye(50), cross)
            errors.append(-np.mean((((X[test] - x_mean) @ coef + y_mean).ravel() - y[test]) ** 2))
        return errors

    run_foldwise = partial(foldwise.cross_val_score, Ridge(), X, y, cv=TEN, scoring=MSE)
    return Benchmark(run_foldwise, {"cvmatrix": run_baseline}, tolerance=1e-9)


SHUFFLED = {"cv": lambda library: library.KFold(10, shuffle=True, random_state=0)}
CASES = [
    Case("LinearRegression, a one-column DataFrame", 2579, 20, scores(LinearRegression(), houses)),
    Case(
        "the same, leave-one-out, MSE",
        2579,
        1000,
        scores(LinearRegression(), houses, cv=lambda library: library.LeaveOneOut(), scoring=MSE),
    ),
    Case(
        "LinearRegression, 50 columns, 10 folds",
        200_000,
        40,
        scores(LinearRegression(), tall, **SHUFFLED),
    ),
    Case("Ridge, the same", 200_000, 12, scores(Ridge(), tall, **SHUFFLED)),
    Case("Ridge, the same", 200_000, 2, compare_with_cvmatrix),
    Case(
        "grid of 20 alphas, the same",
        200_000,
        80,
        search(Ridge(), {"alpha": np.logspace(-2, 4, 20)}, tall, **SHUFFLED),
    ),
    Case(
        "permutation_test_score, Ridge, 200 times",
        442,
        50,
        driver(
            "permutation_test_score",
            Ridge(),
            datasets.load_diabetes(return_X_y=True),
            n_permutations=200,
        ),
    ),
    Case(
        "grid of n_neighbors 1 to 30",
        ROWS,
        10,
        search(KNeighborsClassifier(), {"n_neighbors": range(1, 31)}),
    ),
    Case(
        "grid of 5 n_estimators",
        ROWS,
        2,
        search(RandomForestClassifier(random_state=0), {"n_estimators": [25, 50, 100, 150, 200]}),
    ),
]
