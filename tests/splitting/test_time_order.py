"""Dates that are out of order, or that the clock repeats."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import model_selection

import foldwise
from foldwise._inputs.times import has_dates
from support import assert_same_splits

POSITIONS = np.arange(24)
DATES = pd.date_range("2024-01-01", periods=24)
INDEX_FORMS = {
    "timestamps": lambda dates: dates,
    "time zone": lambda dates: dates.tz_localize("Europe/Paris"),
    "periods": lambda dates: dates.to_period("D"),
    "date objects": lambda dates: pd.Index(dates.date),
    "text": lambda dates: dates.strftime("%Y-%m-%d"),
    "categorical": pd.CategoricalIndex,
}
COLUMN_FORMS = INDEX_FORMS | {
    "array": np.asarray,
    "list": lambda dates: list(dates.to_pydatetime()),
    "frame": lambda dates: pd.DataFrame({"day": dates}),
    "polars": lambda dates: pl.Series(dates.to_numpy()).cast(pl.Date),
    "pyarrow": lambda dates: pa.chunked_array([pa.array(dates.date)]),
    "arrow-backed": lambda dates: pd.Series(dates, dtype="timestamp[ns][pyarrow]"),
}


@pytest.mark.parametrize("form", INDEX_FORMS)
@pytest.mark.parametrize("argument", ["X", "y"])
def test_time_series_split_requires_an_ascending_index(form, argument):
    def split(dates):
        data = {"X": POSITIONS, argument: pd.Series(POSITIONS, INDEX_FORMS[form](dates))}
        return list(foldwise.TimeSeriesSplit().split(**data))

    expected = list(model_selection.TimeSeriesSplit().split(POSITIONS))
    assert_same_splits(split(DATES), expected)
    assert_same_splits(split(DATES[POSITIONS // 2]), expected)
    with pytest.raises(ValueError, match=f"index of {argument} .* WalkForwardSplit"):
        split(DATES[::-1])


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("form", COLUMN_FORMS)
def test_time_series_split_requires_ascending_groups_of_dates(form):
    cv, convert = foldwise.TimeSeriesSplit(), COLUMN_FORMS[form]
    assert len(list(cv.split(POSITIONS, groups=convert(DATES)))) == 5
    with pytest.raises(ValueError, match=r"dates in groups .* WalkForwardSplit"):
        next(cv.split(POSITIONS, groups=convert(DATES[::-1])))


def test_a_panel_must_be_sorted_by_date_first():
    panel = pd.Series(POSITIONS, pd.MultiIndex.from_product([["a", "b"], DATES[:12]]))
    with pytest.raises(ValueError, match="WalkForwardSplit"):
        next(foldwise.TimeSeriesSplit().split(panel))
    assert foldwise.check_splits(foldwise.TimeSeriesSplit(), panel.sort_index(level=1)).ok


@pytest.mark.parametrize("index", [POSITIONS[::-1], DATES.insert(3, pd.NaT)[:24]])
def test_other_indexes_do_not_restrict_time_series_split(index):
    assert foldwise.check_splits(foldwise.TimeSeriesSplit(), pd.Series(POSITIONS, index)).ok


@pytest.mark.parametrize("library", [foldwise, model_selection])
@pytest.mark.parametrize(
    "data", [{"X": pd.Series(POSITIONS, DATES[::-1])}, {"X": POSITIONS, "groups": DATES[::-1]}]
)
def test_check_splits_reports_dates_out_of_order(library, data):
    (finding,) = foldwise.check_splits(library.TimeSeriesSplit(), **data).findings
    assert "WalkForwardSplit" in finding


@pytest.mark.parametrize(
    "values", [["2024-01", "2024-02"], [None, "2024-01-31T10:00+01:00"], [pd.NaT, DATES[0]]]
)
def test_has_dates_accepts_months_and_missing_values(values):
    assert has_dates(values)


@pytest.mark.parametrize(
    "values",
    [
        None,
        7,
        [],
        [None],
        POSITIONS,
        ["P7", "P8"],
        ["2023", "2024"],
        ["20240131"],
        ["1001-02"],
        ["2024-13-45"],
        ["2024-01-31", "total"],
        POSITIONS.astype("timedelta64[D]"),
        pl.Series([1, 2]),
        pa.array(["a"]),
        pd.DataFrame({"store": POSITIONS, "day": DATES}),
        sparse.eye(3),
    ],
)
def test_has_dates_rejects_other_values(values):
    assert not has_dates(values)


@pytest.mark.parametrize(
    "cv",
    [
        foldwise.WalkForwardSplit(6, test_size=1),
        foldwise.WalkForwardSplit(3, test_size=dt.timedelta(hours=1)),
        foldwise.PurgedKFold(4, horizon=dt.timedelta(minutes=30)),
        foldwise.CombinatorialPurgedKFold(4, 2),
        foldwise.LeaveOneGroupOut(),
    ],
)
@pytest.mark.parametrize("convert", [list, np.array, lambda times: pd.Series(times, dtype=object)])
@pytest.mark.parametrize("as_timestamps", [False, True])
def test_the_repeated_hour_is_ordered_by_instant(cv, convert, as_timestamps):
    instants = pd.date_range("2024-11-03 04:00", periods=8, freq="30min", tz="UTC")
    local = instants.tz_convert(ZoneInfo("America/New_York"))
    times = convert(list(local if as_timestamps else local.to_pydatetime()))
    assert_same_splits(cv.split(range(8), groups=times), cv.split(range(8), groups=instants))
