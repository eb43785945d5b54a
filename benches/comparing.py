"""evaluate beside the same fits in cross_validate, and bootstrap intervals beside rapidstats."""

from functools import partial
from typing import Any

import numpy as np
import rapidstats
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import foldwise
from foldwise import metrics
from harness import Benchmark, Case
from scoring import numbers, scores

FOLDS = foldwise.RepeatedKFold(n_repeats=5, random_state=0)
DIGITS, CANCER = datasets.load_digits(return_X_y=True), datasets.load_breast_cancer(return_X_y=True)


def overhead(name: str, model: Any, data: Any, scoring: list[str]) -> Case:
    options = {"cv": FOLDS, "scoring": scoring}

    def run_foldwise() -> Any:
        return abs(foldwise.evaluate(model, *data, **options).summary()["mean"][0])

    def plain() -> Any:
        result = foldwise.cross_validate(model, *data, return_train_score=True, **options)
        return abs(result[f"test_{scoring[0]}"].mean())

    benchmark = Benchmark(run_foldwise, {"cross_validate": plain}, tolerance=1e-12)
    return Case(f"evaluate, {name}", len(data[1]), 0.91, lambda _: benchmark)


def interval(metric: Any, name: str, make: Any, rows: int) -> Benchmark:
    y_true, predicted = make(rows)
    run_baseline = getattr(rapidstats.Bootstrap(seed=0), name)
    given = y_true.astype(bool) if make is scores else y_true
    run_foldwise = partial(metrics.bootstrap_interval, metric, y_true, predicted, random_state=0)
    # Different draws give ends that differ a little.
    return Benchmark(
        lambda: np.sort(run_foldwise()),
        {"rapidstats": lambda: np.sort(run_baseline(given, predicted))},
        tolerance=2e-3,
    )


CASES = [
    overhead("GaussianNB", GaussianNB(), DIGITS, ["accuracy", "f1_macro"]),
    overhead("SVC, two classes", SVC(), CANCER, ["accuracy", "roc_auc"]),
    overhead("forest", RandomForestClassifier(20, random_state=0), DIGITS, ["accuracy"]),
    overhead(
        "Ridge", Ridge(), datasets.load_diabetes(return_X_y=True), ["r2", "neg_mean_absolute_error"]
    ),
    overhead(
        "Ridge", Ridge(), datasets.make_regression(200_000, 20, noise=9, random_state=0), ["r2"]
    ),
    Case(
        "bootstrap of AUC", 100_000, 20, partial(interval, metrics.roc_auc_score, "roc_auc", scores)
    ),
    Case(
        "bootstrap of MSE",
        100_000,
        2,
        partial(interval, metrics.mean_squared_error, "mean_squared_error", numbers),
    ),
]
