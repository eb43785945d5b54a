"""Metrics against scikit-learn: 2 classes, or 10 where it says so."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import metrics as reference

from data import LARGE, MILLION, SMALL, words
from foldwise import metrics
from harness import Benchmark, Case

Make = Callable[[int], tuple[Any, Any]]


def labels(rows: int, classes: int = 2) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    y_true = rng.integers(0, classes, rows)
    return y_true, np.where(rng.random(rows) < 0.7, y_true, rng.integers(0, classes, rows))


def scores(rows: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    y_true = rng.integers(0, 2, rows)
    return y_true, 1 / (1 + np.exp(0.5 - y_true + rng.normal(size=rows)))


def make_probabilities(rows: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    return rng.integers(0, 10, rows), rng.dirichlet(np.ones(10), rows)


def numbers(rows: int, outputs: tuple[int, ...] = ()) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    y_true = rng.gamma(2, 3, (rows, *outputs))
    return y_true, y_true * rng.uniform(0.5, 1.6, y_true.shape)


def make_indicators(rows: int) -> tuple[Any, Any]:
    return tuple((np.random.default_rng(0).random((2, rows, 10)) < 0.3).astype(int))


def convert_inputs(make: Make, container: Callable[[Any], Any]) -> Make:
    return lambda rows: tuple(map(container, make(rows)))


def metric(
    name: str, make: Make, *, weighted: bool = False, tolerance: float = 1e-12, **options: Any
) -> Any:
    def prepare(rows: int) -> Benchmark:
        data = make(rows)
        weights = {"sample_weight": np.random.default_rng(1).random(rows)} if weighted else {}
        run_foldwise, run_baseline = (
            partial(getattr(module, name), *data, **options, **weights)
            for module in (metrics, reference)
        )
        is_plain = all(isinstance(array, np.ndarray) and array.dtype.kind in "if" for array in data)
        floor = (lambda: [array.max() for array in data]) if is_plain else None
        return Benchmark(run_foldwise, {"scikit-learn": run_baseline}, floor, tolerance)

    return prepare


ten = partial(labels, classes=10)
five = partial(numbers, outputs=(5,))
MACRO = {"average": "macro"}
HEADLINE = [
    ("accuracy, 10 classes", metric("accuracy_score", ten), 50),
    ("F1", metric("f1_score", labels), 100),
    ("macro F1, 10 classes", metric("f1_score", ten, **MACRO), 100),
    ("confusion matrix, 10 classes", metric("confusion_matrix", ten), 100),
    ("MCC, 10 classes", metric("matthews_corrcoef", ten), 100),
    ("report, 10 classes", metric("classification_report", ten), 100),
    ("MSE", metric("mean_squared_error", numbers), 8),
    ("MAE", metric("mean_absolute_error", numbers), 8),
    ("R2", metric("r2_score", numbers), 8),
    ("ROC AUC", metric("roc_auc_score", scores), 25),
    ("average precision", metric("average_precision_score", scores), 20),
    ("log loss", metric("log_loss", scores), 40),
    ("median absolute error", metric("median_absolute_error", numbers), 3),
]
OTHERS = {
    labels: "balanced_accuracy_score cohen_kappa_score class_likelihood_ratios hamming_loss "
    "jaccard_score multilabel_confusion_matrix precision_recall_fscore_support zero_one_loss",
    scores: "roc_curve precision_recall_curve brier_score_loss d2_brier_score d2_log_loss_score",
    make_probabilities: "top_k_accuracy_score",
    numbers: "d2_absolute_error_score explained_variance_score max_error mean_pinball_loss "
    "mean_absolute_percentage_error mean_gamma_deviance mean_poisson_deviance "
    "mean_squared_log_error root_mean_squared_error",
}
OPTIONS = {
    "accuracy, weighted": metric("accuracy_score", ten, weighted=True),
    "macro F1, weighted": metric("f1_score", ten, weighted=True, **MACRO),
    "macro F1, 100,000 classes": metric(
        "f1_score", partial(labels, classes=100_000), zero_division=0, **MACRO
    ),
    "confusion matrix, 100 classes": metric("confusion_matrix", partial(labels, classes=100)),
    "kappa, quadratic": metric("cohen_kappa_score", ten, weights="quadratic"),
    "accuracy, multilabel": metric("accuracy_score", make_indicators),
    "F1 by sample, multilabel": metric(
        "f1_score", make_indicators, average="samples", zero_division=0
    ),
    "macro F1, sparse multilabel": metric(
        "f1_score", convert_inputs(make_indicators, sparse.csr_array), **MACRO
    ),
    "ROC AUC, weighted": metric("roc_auc_score", scores, weighted=True),
    "ROC AUC, max_fpr": metric("roc_auc_score", scores, max_fpr=0.2),
    "ROC AUC, ovr": metric("roc_auc_score", make_probabilities, multi_class="ovr"),
    "ROC AUC, ovo": metric("roc_auc_score", make_probabilities, multi_class="ovo"),
    "log loss, 10 classes": metric("log_loss", make_probabilities),
    "MSE, weighted": metric("mean_squared_error", numbers, weighted=True),
    "MSE, 5 outputs": metric("mean_squared_error", five),
    "R2, weighted, 5 outputs": metric("r2_score", five, weighted=True),
    "median absolute error, weighted": metric("median_absolute_error", numbers, weighted=True),
    "Tweedie deviance, power 1.5": metric("mean_tweedie_deviance", numbers, power=1.5),
    "Tweedie deviance, power 1.3": metric("mean_tweedie_deviance", numbers, power=1.3),
    "MSE, float32": metric(
        "mean_squared_error", convert_inputs(numbers, np.float32), tolerance=1e-5
    ),
}

CASES = [
    *(
        Case(name, rows, 50 if rows == SMALL else target, prepare)
        for name, prepare, target in HEADLINE
        for rows in (SMALL, MILLION, LARGE)
    ),
    Case("macro F1, strings", MILLION, 50, metric("f1_score", convert_inputs(ten, words), **MACRO)),
    *(
        Case(name, rows, target, metric(name, make))
        for make, names in OTHERS.items()
        for name in names.split()
        for rows, target in ((SMALL, 50), (MILLION, 5))
    ),
    *(Case(name, MILLION, 5, prepare) for name, prepare in OPTIONS.items()),
]
CHART = (
    "Scoring a million rows",
    lambda case: case.rows == MILLION and any(case.name == name for name, *_ in HEADLINE),
)
