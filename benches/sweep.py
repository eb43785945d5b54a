"""Every public function against scikit-learn, over sizes, containers and kinds of data.

Each runs on plain arrays. One function of each family also runs on every other input.
"""

import inspect
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import model_selection, utils
from sklearn.dummy import DummyClassifier

import foldwise
from data import CONTAINERS, MILLION, NUMERIC_CONTAINERS, TABLES, codes, table
from drivers import compare_libraries, driver, search
from foldwise import metrics
from harness import Benchmark, Case
from scoring import (
    MACRO,
    convert_inputs,
    labels,
    make_indicators,
    make_probabilities,
    metric,
    numbers,
    scores,
    ten,
)
from splitting import SEEDED, SHUFFLED, holdout, permutation, predefined, splitter

warnings.simplefilter("ignore")
SIZES = (100, 10_000, MILLION)
# A whole run must end in minutes, so a slow cell is timed once.
TIMING_OPTIONS = {"seconds": 0.15, "min_round_count": 1}
SHOWN = 30, 10
OPTIONS = {"fbeta_score": {"beta": 2}, "classification_report": {"output_dict": True}}
Cells = Iterator[tuple[Any, ...]]


def skewed(values: np.ndarray) -> np.ndarray:
    return np.where(np.arange(len(values)) % 100 < 90, 0, values)


def splitters() -> Cells:
    options = {"ShuffleSplit": SEEDED, "Repeated": SEEDED | {"n_repeats": 2}}
    for name in foldwise.__all__:
        kind = getattr(foldwise, name)
        if (
            inspect.isclass(kind)
            and hasattr(kind, "split")
            and kind.__module__ == "foldwise"
            and hasattr(model_selection, name)
        ):
            given = next((each for word, each in options.items() if word in name), {})
            if name.startswith("Leave"):
                given = {"LeavePOut": {"p": 1}, "LeavePGroupsOut": {"n_groups": 1}}.get(name, {})
                yield name, splitter(name, group_size=10, **given), 10_000
            elif name != "PredefinedSplit":
                yield (
                    name,
                    splitter(name, group_size=20, **given),
                    MILLION // (1 + 99 * ("fiedG" in name)),
                )
    yield "PredefinedSplit", predefined
    yield "permutation", permutation
    for name, container in (CONTAINERS | {"skewed": skewed}).items():
        yield (
            f"StratifiedKFold, {name}",
            splitter("StratifiedKFold", container=container, **SHUFFLED),
        )
        if name not in ("bool", "int8"):
            yield f"GroupKFold, {name}", splitter("GroupKFold", group_size=2, container=container)
    yield "StratifiedKFold, 2 classes", splitter("StratifiedKFold", classes=2)
    for name, container in TABLES.items():
        yield f"train_test_split, {name}", holdout(container)
    yield "train_test_split, stratified", holdout(stratify=True)
    yield "shuffle", shuffled
    yield "check_cv", checked


def shuffled(rows: int) -> Benchmark:
    run_foldwise, run_baseline = (
        partial(each.shuffle, table(rows), random_state=0) for each in (foldwise, utils)
    )
    return Benchmark(run_foldwise, {"scikit-learn": run_baseline}, table(rows).copy)


def checked(rows: int) -> Benchmark:
    y = codes(rows, 10)
    return compare_libraries(lambda library: library.check_cv(5, y, classifier=True).n_splits)


def get_input_factory(name: str) -> Any:
    second = list(inspect.signature(getattr(metrics, name)).parameters)[1]
    if name.startswith("top_k"):
        return make_probabilities
    if second in ("y_score", "y_proba", "y_prob") or "log_loss" in name:
        return scores
    return numbers if hasattr(metrics._regression, name) else labels


def scoring() -> Cells:
    for name in metrics.__all__:
        if not name.startswith(("get_", "bootstrap")):
            make, options = get_input_factory(name), OPTIONS.get(name, {})
            yield name, metric(name, make, tolerance=1e-9, **options)
            if "sample_weight" in inspect.signature(getattr(metrics, name)).parameters:
                yield (
                    f"{name}, weighted",
                    metric(name, make, weighted=True, tolerance=1e-9, **options),
                )
    many = {"100,000 classes": partial(labels, classes=100_000), "multilabel": make_indicators}
    many |= {"sparse multilabel": convert_inputs(make_indicators, sparse.csr_array)}
    for kind, make in (
        {
            k: convert_inputs(ten, container)
            for k, container in (CONTAINERS | {"skewed": skewed}).items()
        }
        | many
    ).items():
        yield f"accuracy, {kind}", metric("accuracy_score", make)
        yield f"macro F1, {kind}", metric("f1_score", make, zero_division=0, **MACRO)
    for kind, container in NUMERIC_CONTAINERS.items():
        # scikit-learn sums float32 in float32.
        each = partial(metric, tolerance=1e-2 if "32" in kind else 1e-9)
        for name in ("mean_squared_error", "r2_score", "median_absolute_error"):
            yield f"{name}, {kind}", each(name, convert_inputs(numbers, container))
        yield f"ROC AUC, {kind}", each("roc_auc_score", partial(convert_scores, container))
    for order in (np.ascontiguousarray, np.asfortranarray, pd.DataFrame):
        make = convert_inputs(partial(numbers, outputs=(5,)), order)
        yield f"mean_squared_error, 5 outputs, {order.__name__}", metric("mean_squared_error", make)


def convert_scores(container: Any, rows: int) -> tuple[Any, Any]:
    y_true, score = scores(rows)
    return y_true, container(score * 100)


def on_dummy(name: str, container: Any = np.asarray, **options: Any) -> Any:
    options |= {} if "predict" in name else {"scoring": "accuracy"}
    return lambda rows: driver(
        name, DummyClassifier(), (container(table(rows)), codes(rows, 10)), **options
    )(rows)


def drivers() -> Cells:
    strategies = ["prior", "most_frequent"]
    for name, container in TABLES.items():
        yield f"cross_val_score, {name}", on_dummy("cross_val_score", container)
    yield "cross_validate", on_dummy("cross_validate")
    yield "cross_val_predict", on_dummy("cross_val_predict")
    yield "learning_curve", on_dummy("learning_curve", train_sizes=[0.5, 1])
    yield (
        "validation_curve",
        on_dummy("validation_curve", param_name="strategy", param_range=strategies),
    )
    yield "permutation_test_score", on_dummy("permutation_test_score", n_permutations=2)
    yield (
        "GridSearchCV",
        search(
            DummyClassifier(),
            {"strategy": strategies},
            lambda rows: (table(rows), codes(rows, 10)),
            scoring="accuracy",
        ),
    )


CASES = [
    Case(name, rows, 2, prepare)
    for name, prepare, *max_rows in (*splitters(), *scoring(), *drivers())
    for rows in SIZES
    if rows <= min(max_rows, default=MILLION)
]
