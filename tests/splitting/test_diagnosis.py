"""check_splits and plot_splits."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse
from sklearn import model_selection

import foldwise

ROWS = np.arange(60)
X, y = np.c_[ROWS % 2, ROWS / 7], ROWS % 3


@pytest.mark.parametrize(
    ("cv", "options"),
    [
        (5, {"groups": ROWS // 4}),
        (foldwise.LeaveOneOut(), {}),
        (model_selection.StratifiedKFold(), {}),
        (model_selection.TimeSeriesSplit(), {"times": ROWS}),
        (foldwise.WalkForwardSplit(), {"groups": ROWS[::-1] // 2}),
        (foldwise.WalkForwardSplit(), {"times": ROWS[::-1] // 2}),
    ],
)
def test_sound_splits_have_no_findings(cv, options):
    check = foldwise.check_splits(cv, X, y, **options)
    assert (check.ok, check.findings) == (True, [])


@pytest.mark.parametrize(
    ("cv", "data", "options", "finding"),
    [
        ([(ROWS, ROWS)], (X,), {}, "Rows are in both subsets"),
        (foldwise.KFold(), (X,), {"groups": ROWS % 7}, "Groups are in both subsets in 5 of 5"),
        (5, (ROWS % 59,), {}, "Duplicate rows of X are in both subsets in 2 of 5"),
        (5, (X,), {"times": ROWS}, "the future, from the first test time on, in 4 of 5"),
        (foldwise.TimeSeriesSplit(), (X,), {"times": (ROWS + 1) // 2}, "the future"),
        (
            foldwise.KFold(),
            (X, ROWS < 3),
            {},
            "the training subset in 1 of 5 splits. In split 0: True",
        ),
        (foldwise.PredefinedSplit(ROWS % 3 - 1), (X,), {}, "never tested: 20"),
        (foldwise.KFold(), (X, np.c_[ROWS < 3, ROWS % 2]), {}, "Labels are missing"),
        (foldwise.KFold(), (X, pd.Series(ROWS // 2, dtype="category")), {}, "Classes are missing"),
        ([(ROWS[:0], ROWS)], (X,), {}, "empty"),
        (5, (pd.DataFrame(X), pd.Series(y)[::-1]), {}, "different orders"),
    ],
)
def test_each_fault_is_found(cv, data, options, finding):
    check = foldwise.check_splits(cv, *data, **options)
    assert not check.ok
    assert finding in check.findings[0]
    assert finding in str(check)


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.ndarray.tolist,
        sparse.coo_array,
        pl.from_numpy,
        lambda table: np.where(table == 1, np.nan, table)[:, None],
        lambda table: pd.DataFrame(table).astype({0: "string", 1: "category"}).replace("1", None),
        lambda table: [dict(enumerate(row)) for row in table],
    ],
)
@given(seed=st.integers(0, 99))
def test_duplicates_in_any_container(convert, seed):
    table = np.random.default_rng(seed).integers(0, 3, (12, 3))
    copies = sum(row in table[:6].tolist() for row in table[6:].tolist())
    findings = foldwise.check_splits([(ROWS[:6], ROWS[6:12])], convert(table)).findings
    assert [f"{copies} test row" in each for each in findings[:-1]] == [True] * bool(copies)


def test_the_table_holds_shares_or_means_and_escapes_labels():
    check = foldwise.check_splits(foldwise.KFold(2), ROWS[:4], ["<b>", "a", "a", "a"])
    assert check.table["share of <b>"] == [0.5, 0]
    assert "<b>" not in check._repr_html_()
    assert foldwise.check_splits(2, ROWS, ROWS).table["mean y"] == [14.5, 44.5]


@pytest.mark.parametrize("row_count", [12, 120_000])
def test_plot_splits_shows_each_test_set_where_it_is(row_count):
    labels = np.array([r"$\broken$", "_b"])[np.arange(row_count) % 2]
    ax = foldwise.plot_splits(
        foldwise.KFold(4), labels, labels, np.arange(row_count), ax=Figure().subplots()
    )
    ax.figure.draw_without_rendering()
    assert (len(ax.images), len(ax.get_legend().texts)) == (6, 4)
    is_test = ax.images[1].get_array()[0, :, 0] > 0.8
    assert np.array_equal(is_test, np.arange(len(is_test)) * 4 // len(is_test) == 1)


@pytest.mark.parametrize("frame", [pl.DataFrame, lambda table: pd.DataFrame(table, dtype="Int64")])
def test_large_ids_beside_a_missing_one_are_not_duplicates(frame):
    assert foldwise.check_splits(2, frame({"id": [2**60, 2**60 + 1, 2**60 + 2, None]})).ok


def test_plot_splits_shows_rows_in_both_subsets():
    ax = foldwise.plot_splits([(ROWS[:40], ROWS[30:])], ROWS, ax=Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().texts] == ["test", "train", "both"]
