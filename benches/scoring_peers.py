"""Metrics against the fastest of scors, rapidstats and polars-ds."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
import polars_ds as pds
import rapidstats.metrics as rapid
import scors

from data import LARGE, MILLION, SMALL
from foldwise import metrics
from harness import Benchmark, Case
from scoring import labels, numbers, scores


def in_polars(y_true: np.ndarray, predicted: np.ndarray, query: pl.Expr) -> Callable[[], float]:
    frame = pl.DataFrame({"t": y_true, "p": predicted})
    return lambda: frame.select(query).item()


# Each peer gets its input ready-made, in the form that it prefers.
def ranking(name: str, run_foldwise: Callable[..., float], query: pl.Expr, rows: int) -> Benchmark:
    y_true, score = scores(rows)
    baselines = {
        "scors": partial(getattr(scors, name), y_true.astype(np.uint8), score),
        "rapidstats": partial(getattr(rapid, name), y_true.astype(bool), score),
        "polars-ds": in_polars(y_true.astype(np.uint32), score, query),
    }
    return Benchmark(partial(run_foldwise, y_true, score), baselines, tolerance=1e-6)


def f1(rows: int) -> Benchmark:
    y_true, predicted = labels(rows)
    flags = y_true.astype(bool), predicted.astype(bool)
    baselines = {
        "rapidstats": lambda: rapid.confusion_matrix(*flags).fbeta,
        "polars-ds": in_polars(
            y_true, predicted, pds.query_confusion_matrix("t", "p", all_metrics=True).struct["f1"]
        ),
    }
    return Benchmark(partial(metrics.f1_score, y_true, predicted), baselines, tolerance=1e-9)


def residual(
    run_foldwise: Callable[..., float],
    run_baseline: Callable[..., float],
    query: pl.Expr,
    rows: int,
) -> Benchmark:
    data = numbers(rows)
    baselines = {"rapidstats": partial(run_baseline, *data), "polars-ds": in_polars(*data, query)}
    return Benchmark(partial(run_foldwise, *data), baselines, tolerance=1e-9)


PRECISION = pds.query_binary_metrics("t", "p").struct["avg_precision"]
WORK = {
    "ROC AUC": partial(ranking, "roc_auc", metrics.roc_auc_score, pds.query_roc_auc("t", "p")),
    "average precision": partial(
        ranking, "average_precision", metrics.average_precision_score, PRECISION
    ),
    "F1": f1,
    "MSE": partial(
        residual, metrics.mean_squared_error, rapid.mean_squared_error, pds.query_l2("t", "p")
    ),
    "R2": partial(residual, metrics.r2_score, rapid.r2, pds.query_r2("t", "p")),
}
CASES = [
    Case(name, rows, 2, work) for name, work in WORK.items() for rows in (SMALL, MILLION, LARGE)
]
