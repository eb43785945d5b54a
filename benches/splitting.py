"""Splitters and train_test_split: 5 splits, 10 classes, 100 rows a group."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

import foldwise
from data import LARGE, MILLION, SMALL, codes, table, words
from harness import Benchmark, Case

SHUFFLED = {"shuffle": True, "random_state": 0}
SEEDED = {"n_splits": 5, "random_state": 0}
Prepare = Callable[[int], Benchmark]


def fill(rows: int, splits: int) -> Iterator[np.ndarray]:
    return (np.full(rows, 1) for _ in range(splits))


def splitter(
    name: str,
    *,
    classes: int = 10,
    group_size: int = 100,
    container: Any = np.asarray,
    **options: Any,
) -> Prepare:
    def prepare(rows: int) -> Benchmark:
        X = np.empty((rows, 0))
        y = container(codes(rows, classes)) if "Stratified" in name else None
        groups = container(codes(rows, rows // group_size, seed=1)) if "Group" in name else None

        def split(library: Any) -> Any:
            return getattr(library, name)(**options).split(X, y, groups)

        splits = getattr(foldwise, name)(**options).get_n_splits(X, y, groups)
        floor = None if name == "TimeSeriesSplit" else partial(fill, rows, splits)
        baselines = {"scikit-learn": partial(split, model_selection)}
        return Benchmark(partial(split, foldwise), baselines, floor)

    return prepare


def predefined(rows: int) -> Benchmark:
    return splitter("PredefinedSplit", test_fold=codes(rows, 5))(rows)


def holdout(container: Any = np.asarray, *, stratify: bool = False, **options: Any) -> Prepare:
    def prepare(rows: int) -> Benchmark:
        plain, y = table(rows), codes(rows, 10)
        X = container(plain)
        y = pd.Series(y) if isinstance(X, pd.DataFrame) else y

        def split(library: Any) -> Any:
            labels = y if stratify else None
            return library.train_test_split(X, y, stratify=labels, random_state=0, **options)

        baselines = {"scikit-learn": partial(split, model_selection)}
        return Benchmark(partial(split, foldwise), baselines, plain.copy)

    return prepare


def permutation(rows: int) -> Benchmark:
    return Benchmark(
        partial(foldwise.permutation, rows, 0),
        {"NumPy": lambda: np.random.RandomState(0).permutation(rows)},
        partial(fill, rows, 1),
    )


def sized(
    name: str, prepare: Prepare, small: float, big: float, max_rows: int = LARGE
) -> list[Case]:
    targets = {SMALL: small, MILLION: big, LARGE: big}
    return [
        Case(name, rows, target, prepare) for rows, target in targets.items() if rows <= max_rows
    ]


CASES = [
    *sized("KFold", splitter("KFold"), 1, 4),
    *sized("KFold, shuffled", splitter("KFold", **SHUFFLED), 8, 8),
    *sized("StratifiedKFold", splitter("StratifiedKFold"), 8, 25),
    *sized("StratifiedKFold, shuffled", splitter("StratifiedKFold", **SHUFFLED), 8, 20),
    *sized(
        "StratifiedKFold, strings", splitter("StratifiedKFold", container=words), 8, 30, MILLION
    ),
    *sized(
        "StratifiedKFold, shuffled, strings",
        splitter("StratifiedKFold", container=words, **SHUFFLED),
        8,
        30,
        MILLION,
    ),
    *sized("ShuffleSplit", splitter("ShuffleSplit", **SEEDED), 8, 5),
    *sized("permutation", permutation, 1, 4),
    *sized("StratifiedShuffleSplit", splitter("StratifiedShuffleSplit", **SEEDED), 8, 20),
    *sized("GroupKFold", splitter("GroupKFold"), 1, 20),
    *sized("GroupKFold, shuffled", splitter("GroupKFold", **SHUFFLED), 8, 20),
    *sized("GroupShuffleSplit", splitter("GroupShuffleSplit", **SEEDED), 8, 12),
    *sized("StratifiedGroupKFold", splitter("StratifiedGroupKFold"), 8, 150, MILLION),
    *sized("train_test_split", holdout(), 8, 4, MILLION),
    *sized("train_test_split, stratified", holdout(stratify=True), 8, 8, MILLION),
    *sized("train_test_split, DataFrame", holdout(pd.DataFrame), 8, 3, MILLION),
    *sized(
        "RepeatedKFold, 2 repeats", splitter("RepeatedKFold", n_repeats=2, **SEEDED), 8, 1, MILLION
    ),
    *sized("TimeSeriesSplit", splitter("TimeSeriesSplit"), 1, 1),
    *sized("PredefinedSplit", predefined, 1, 1, MILLION),
    Case("LeaveOneOut", SMALL, 1, splitter("LeaveOneOut")),
    Case("LeavePOut(2)", 100, 1, splitter("LeavePOut", p=2)),
    Case("LeaveOneGroupOut", 100_000, 1, splitter("LeaveOneGroupOut")),
    Case("LeavePGroupsOut(2)", 5_000, 1, splitter("LeavePGroupsOut", n_groups=2)),
    Case("KFold, 1,000 folds", 100_000, 1, splitter("KFold", n_splits=1000, **SHUFFLED)),
    Case(
        "StratifiedKFold, 10,000 classes",
        MILLION,
        1,
        splitter("StratifiedKFold", classes=10_000, **SHUFFLED),
    ),
    Case(
        "StratifiedGroupKFold, 10,000 classes",
        100_000,
        1,
        splitter("StratifiedGroupKFold", classes=10_000),
    ),
]
CHART = (
    "Splitting a million rows",
    lambda case: case.rows == MILLION and case.target > 1 and case.name != "permutation",
)
