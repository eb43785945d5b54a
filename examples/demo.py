"""Time scikit-learn's splitter, compare some models on digits, and time that comparison."""

import runpy
import time
from pathlib import Path

import numpy as np
from sklearn import model_selection

import foldwise


def measure_seconds(compute):
    start = time.perf_counter()
    result = compute()
    return time.perf_counter() - start, result


def list_splits(library):
    return list(library.StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels))


def cross_validate_models(library):
    X, y = example["X_train"], example["y_train"]
    return [library.cross_val_score(model, X, y) for model in example["models"].values()]


def compare_libraries(subject, compute, are_equal):
    seconds, actual = measure_seconds(lambda: compute(foldwise))
    baseline_seconds, expected = measure_seconds(lambda: compute(model_selection))
    print(
        f"{subject} took {baseline_seconds:.3f} s with scikit-learn and {seconds:.3f} s with "
        f"foldwise: {baseline_seconds / seconds:.0f} times as fast."
    )
    print(f"The results are equal: {are_equal(actual, expected)}")


def are_splits_equal(actual, expected):
    return np.array_equal(*(np.concatenate(sum(each, ())) for each in (actual, expected)))


labels = np.random.default_rng(0).integers(0, 10, 1_000_000)
list_splits(foldwise)  # Loads the splitters.
compare_libraries("Splitting a million rows", list_splits, are_splits_equal)

print("\nComparing four models on digits ...\n")
example = runpy.run_path(str(Path(__file__).with_name("digits.py")))
print()
compare_libraries("Cross-validating those models", cross_validate_models, np.array_equal)
