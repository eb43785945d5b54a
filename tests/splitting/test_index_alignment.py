"""pandas indexes that show misaligned rows are rejected, and ordinary ones are accepted."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.linear_model import Lasso, Ridge

import foldwise
from foldwise import metrics

ROW_COUNT = 60
POSITIONS = np.arange(ROW_COUNT)
SHUFFLED = np.random.default_rng(0).permutation(ROW_COUNT)
DEFAULT = pd.RangeIndex(ROW_COUNT)
DATES = pd.date_range("2024-01-01", periods=ROW_COUNT + 1, tz="UTC")
PAIRS = pd.MultiIndex.from_arrays([POSITIONS // 6, POSITIONS % 6])
LONGER = pd.RangeIndex(ROW_COUNT + 1)
METRIC_NAMES = [name for name in metrics.__all__ if not name.startswith(("get_", "bootstrap"))]

CONFLICTING = {
    "shuffled": (DEFAULT, SHUFFLED),
    "two shuffles": (SHUFFLED + 100, SHUFFLED[::-1] + 100),
    "text": (DEFAULT.astype(str), SHUFFLED.astype(str)),
    "floats": (DEFAULT, SHUFFLED.astype(float)),
    "objects": (DEFAULT, SHUFFLED.astype(object)),
    "MultiIndex": (PAIRS, PAIRS[SHUFFLED]),
    "duplicates": (POSITIONS // 2, SHUFFLED // 2),
    "concatenated in another order": (np.r_[:20, :40], np.r_[:40, :20]),
    "first and last dropped": (LONGER.drop(0), LONGER.drop(ROW_COUNT)),
    "inner rows dropped": (LONGER.drop(5), LONGER.drop(40)),
    "adjacent rows dropped": (LONGER.drop(5), LONGER.drop(6)),
    "shifted dates": (DATES[1:], DATES[:-1]),
}
ORDINARY = {
    "equal shuffles": (SHUFFLED, SHUFFLED.copy()),
    "equal duplicates": (np.r_[:20, :40], np.r_[:20, :40]),
    "filtered beside default": (POSITIONS * 2, DEFAULT),
    "one row filtered beside default": (LONGER.drop(5), DEFAULT),
    "leading rows filtered beside default": (POSITIONS + 7, DEFAULT),
    "shuffled subset beside default": (np.random.default_rng(0).permutation(75)[:60], DEFAULT),
    "resample beside default": (np.random.default_rng(0).integers(0, 60, 60), DEFAULT),
    "concatenated beside default": (np.r_[:50, :10], DEFAULT),
    "concatenated predictions": (SHUFFLED, np.r_[:50, :10]),
    "ids from one beside default": (pd.Index(POSITIONS + 1, name="id"), DEFAULT),
    "lookup by group id": (POSITIONS + 1, POSITIONS // 6 + 1),
    "dates beside default": (DATES[1:], DEFAULT),
    "two time zones": (DATES[1:], DATES[1:].tz_convert("Asia/Tokyo")),
    "MultiIndex beside default": (PAIRS, DEFAULT),
    "missing labels": (np.r_[np.nan, 1:60], pd.array([None, *range(1, 60)], "Int64")),
    "disjoint": (POSITIONS + 100, POSITIONS + 200),
}


def make_labels(index):
    return pd.Series(POSITIONS % 2, index=index)


@pytest.mark.parametrize("case", CONFLICTING)
@pytest.mark.parametrize("step", [1, -1])
def test_conflicting_indexes_are_rejected(case, step):
    first, second = map(make_labels, CONFLICTING[case][::step])
    with pytest.raises(ValueError, match=r"array 1 and array 2 have .*pandas index"):
        foldwise.train_test_split(first.to_frame(), second)


@pytest.mark.parametrize("case", ORDINARY)
@pytest.mark.parametrize("step", [1, -1])
def test_ordinary_indexes_are_matched_by_position(case, step):
    first, second = map(make_labels, ORDINARY[case][::step])
    assert metrics.accuracy_score(first, second) == 1
    assert foldwise.check_splits(2, pd.Series(POSITIONS, first.index), second).findings == []


@pytest.mark.parametrize(
    "call",
    [
        lambda X, other: next(foldwise.KFold().split(X, other)),
        lambda X, other: next(foldwise.GroupKFold(2).split(X, groups=other)),
        lambda X, other: next(foldwise.WalkForwardSplit(1).split(X, groups=other)),
        lambda X, other: next(foldwise.PredefinedSplit(other).split(X)),
        lambda X, other: next(foldwise.PredefinedSplit(POSITIONS % 2).split(X, other)),
        lambda X, other: foldwise.train_test_split(X, stratify=other),
        lambda X, other: foldwise.train_val_test_split(X, groups=other, val_size=9, test_size=9),
        lambda X, other: foldwise.shuffle(X, other),
        lambda X, other: foldwise.assign_folds(ROW_COUNT, 2, stratify=X, groups=other),
        lambda X, other: foldwise.plot_splits(2, X, other),
        lambda X, other: foldwise.cross_val_score(Ridge(), X.to_frame(), other),
    ],
)
def test_every_entry_point_checks_alignment(call):
    with pytest.raises(ValueError, match="different orders"):
        call(make_labels(DEFAULT), make_labels(SHUFFLED))


@pytest.mark.parametrize("name", METRIC_NAMES)
def test_every_metric_checks_alignment(name):
    metric = getattr(metrics, name)
    options = {"beta": 1} if name == "fbeta_score" else {}
    options |= {"average": None} if name == "precision_recall_fscore_support" else {}
    ordered, shuffled = make_labels(DEFAULT), make_labels(SHUFFLED)
    with pytest.raises(ValueError, match="different orders"):
        metric(ordered, shuffled, **options)
    if "sample_weight" in inspect.signature(metric).parameters:
        for arguments in [(ordered, ordered.to_numpy()), (ordered.to_numpy(), ordered)]:
            with pytest.raises(ValueError, match="sample_weight have the same pandas index"):
                metric(*arguments, sample_weight=shuffled, **options)


@pytest.mark.parametrize("case", CONFLICTING)
def test_check_splits_reports_misalignment_as_a_finding(case):
    first, second = CONFLICTING[case]
    (finding,) = foldwise.check_splits(2, pd.Series(POSITIONS, first), make_labels(second)).findings
    assert finding.startswith("X and y have")


@pytest.mark.parametrize("library", [model_selection, foldwise])
def test_a_permutation_test_may_reorder_y(library):
    X, y = pd.DataFrame({"x": POSITIONS}), pd.Series(SHUFFLED)
    actual, expected = (
        library.permutation_test_score(Lasso(), X, target, cv=foldwise.KFold(), n_permutations=3)[1]
        for target in (y, y.to_numpy())
    )
    assert np.array_equal(actual, expected)
