"""The splitters that scikit-learn lacks, beside a sort of as many doubles."""

from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold

import foldwise
from data import LARGE, MILLION, codes
from harness import Benchmark, Case

SEEDED = {"shuffle": True, "random_state": 0}


def amounts(rows: int) -> np.ndarray:
    return np.random.default_rng(0).lognormal(size=rows)


def labels(rows: int) -> np.ndarray:
    return (np.random.default_rng(0).random((rows, 20)) < np.geomspace(0.01, 0.4, 20)).astype(int)


def minutes(rows: int) -> np.ndarray:
    return np.datetime64("2020-01-01T00:00") + codes(rows, rows).astype("m8[m]")


def groups(rows: int) -> np.ndarray:
    return codes(rows, rows // 100, 1)


def case(
    cv: Any, y: Any, by: Any, rows: int = MILLION, limit: float = 0.15, note: str = ""
) -> Case:
    def prepare(rows: int) -> Benchmark:
        values = amounts(rows)
        run_foldwise = partial(cv.split, values, y and y(rows), by and by(rows))
        return Benchmark(run_foldwise, {"np.sort": partial(np.sort, values)}, tolerance=None)

    return Case(type(cv).__name__ + note, rows, 0, prepare, limit)


def compare_with_iterative_stratification(rows: int) -> Benchmark:
    y = labels(rows)
    run_foldwise, run_baseline = (
        partial(kind(5, **SEEDED).split, y, y)
        for kind in (foldwise.MultilabelStratifiedKFold, MultilabelStratifiedKFold)
    )
    return Benchmark(run_foldwise, {"iterative-stratification": run_baseline}, tolerance=None)


REGRESSION = foldwise.StratifiedRegressionKFold(**SEEDED)
PURGED = foldwise.PurgedKFold(horizon=timedelta(days=1))
GROUPED = foldwise.RepeatedStratifiedGroupKFold(n_repeats=1, random_state=0)
CLASSES = partial(codes, distinct=10)
CASES = [
    case(REGRESSION, amounts, None),
    case(REGRESSION, amounts, None, LARGE, 1.75),
    case(foldwise.MultilabelStratifiedKFold(**SEEDED), labels, None, limit=0.5),
    case(foldwise.MultilabelStratifiedShuffleSplit(5, random_state=0), labels, None, limit=0.5),
    Case("MultilabelStratifiedKFold", 100_000, 50, compare_with_iterative_stratification),
    case(foldwise.RepeatedGroupKFold(n_repeats=1, random_state=0), None, groups),
    case(GROUPED, CLASSES, groups),
    case(GROUPED, CLASSES, minutes, note=", one row a group"),
    case(foldwise.WalkForwardSplit(), None, minutes),
    case(PURGED, None, minutes),
    case(PURGED, None, minutes, LARGE, 1.75),
    case(foldwise.CombinatorialPurgedKFold(5, 4, horizon=10), None, minutes),
    case(foldwise.BootstrapSplit(5, random_state=0), None, None),
    case(foldwise.BootstrapSplit(5, random_state=0), None, groups, note=", by group"),
]
