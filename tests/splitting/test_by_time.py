"""The splitters by time, against their definitions row by row."""

import datetime as dt
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import model_selection
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

import foldwise
from support import assert_same_splits

START, DAY = np.datetime64("2024-01-01"), dt.timedelta(days=1)
days = st.lists(st.integers(0, 60), min_size=25, max_size=80).map(np.array)


def dated(days):
    return START + days.astype("m8[D]")


def measured(days, as_dates):
    """The times to pass, their positions on the axis that spans measure, and a maker of spans."""
    if as_dates:
        return dated(days), days, lambda count: dt.timedelta(days=count)
    return days / 7, np.unique(days, return_inverse=True)[1], int


def assert_splits_or_refusal(cv, times, expected):
    if all(train.any() and test.any() for train, test in expected):
        splits = [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in expected]
        assert_same_splits(cv.split(times, groups=times), splits)
        assert cv.get_n_splits() == len(expected)
    else:
        with pytest.raises(ValueError, match="distinct times"):
            list(cv.split(times, groups=times))


@given(days, st.booleans(), st.integers(0, 6), st.integers(0, 6), st.integers(1, 3))
def test_purged_splits_exclude_overlapping_times(days, as_dates, horizon, embargo, tested):
    times, at, span = measured(days, as_dates)
    blocks, expected = np.array_split(np.unique(at), 5), []
    for chosen in combinations(blocks, tested):
        test = np.isin(at, np.concatenate(chosen))
        lag = at[:, None] - at[test]
        expected.append((~((-horizon <= lag) & (lag <= horizon + embargo)).any(axis=1), test))
    spans = {"horizon": span(horizon), "embargo": span(embargo)}
    assert_splits_or_refusal(foldwise.CombinatorialPurgedKFold(5, tested, **spans), times, expected)
    if tested == 1:
        assert_splits_or_refusal(foldwise.PurgedKFold(5, **spans), times, expected)


@given(
    days, st.booleans(), st.integers(1, 8), st.integers(1, 8), st.integers(0, 4), st.integers(1, 70)
)
def test_walk_forward_trains_only_on_earlier_times(days, as_dates, size, step, gap, most):
    times, at, span = measured(days, as_dates)
    expected = []
    for end in at.max() - step * np.arange(3)[::-1]:
        test = (end - size < at) & (at <= end)
        train = at < at[test].min(initial=999) - gap
        expected.append((train & (at > at[train].max(initial=0) - most), test))
    cv = foldwise.WalkForwardSplit(
        3, test_size=span(size), step=span(step), gap=span(gap), train_size=span(most)
    )
    assert_splits_or_refusal(cv, times, expected)


def test_one_row_a_time_walks_as_a_time_series():
    rows = np.arange(53)
    actual = foldwise.WalkForwardSplit(4, gap=2, train_size=15).split(rows, groups=rows)
    assert_same_splits(actual, TimeSeriesSplit(4, gap=2, max_train_size=15).split(rows))


@pytest.mark.parametrize(
    "convert",
    [
        lambda dates: dates.astype(">M8[ns]"),
        lambda dates: dates.tolist(),
        lambda dates: dates.astype(str),
        lambda dates: dates - START,
        lambda dates: [f"{date}T01:00+01:00" for date in dates],
        pd.DatetimeIndex,
        lambda dates: pd.Series(dates).dt.tz_localize("Asia/Tokyo"),
        lambda dates: pd.Series(dates).dt.to_period("D"),
        lambda dates: pd.Series(dates).astype("category"),
        lambda dates: pd.Series(dates.tolist(), dtype=pd.ArrowDtype(pa.date32())),
        lambda dates: pd.Series(dates).astype("timestamp[s][pyarrow]"),
        lambda dates: pd.DataFrame({"day": dates}),
        pl.Series,
        lambda dates: pl.Series(dates).cast(pl.Datetime("us", "UTC")),
        pa.array,
    ],
)
@pytest.mark.parametrize("span", [pd.Timedelta(hours=60), np.timedelta64(2, "D"), 2])
def test_dates_in_any_form(convert, span):
    order = np.random.default_rng(0).permutation(60) // 2
    actual = foldwise.PurgedKFold(3, horizon=span, embargo=1).split(
        order, groups=convert(dated(order))
    )
    assert_same_splits(
        actual, foldwise.PurgedKFold(3, horizon=2, embargo=1).split(order, groups=order)
    )


@pytest.mark.parametrize(
    ("times", "gap", "message"),
    [
        (None, 0, "each row's time as groups="),
        (["1/2/2024", "10/1/2023", "2/2/2024"], 0, "parse it first"),
        (["9", "10", "11"], 0, "parse it first"),
        (["2024-01-01", "2024-01-02T00:00Z", "2024-01-03"], 0, "only some have a time zone"),
        (np.array([1, "NaT", 3], "M8[D]"), 0, "missing"),
        ([1, 2, 3], dt.timedelta(1), "needs dates"),
        (dated(np.arange(3)), dt.timedelta.max, "no earlier time"),
        ([1, 2, 3], 0.5, "gap must be a count"),
        ([1, 2, 3], -1, "gap must be a count"),
        ([1, 2, 3], np.timedelta64(1, "M"), "fixed length"),
    ],
)
def test_bad_times_and_spans_name_their_cause(times, gap, message):
    with pytest.raises(ValueError, match=message):
        list(foldwise.WalkForwardSplit(2, gap=gap).split(range(3), groups=times))


@pytest.mark.parametrize("start", ["2024-11-01", "2024-03-08"])
def test_daily_spans_count_calendar_days_across_clock_changes(start):
    dates = pd.date_range(start, periods=6, tz="America/New_York")
    for cv in (
        foldwise.PurgedKFold(2, horizon=DAY),
        foldwise.WalkForwardSplit(1, test_size=4 * DAY),
    ):
        assert_same_splits(
            cv.split(dates, groups=dates), cv.split(dates, groups=dates.tz_localize(None))
        )


def test_a_far_date_beside_nanoseconds_stays_last():
    times = [pd.Timestamp("2020-01-01").as_unit("ns"), dt.datetime(9999, 12, 31)]
    assert_same_splits(foldwise.WalkForwardSplit(1).split(times, groups=times), [([0], [1])])


@pytest.mark.parametrize("cv", [foldwise.PurgedKFold(), foldwise.GroupKFold()])
def test_groups_of_one_row_do_not_confine_a_permutation(cv):
    X = np.random.default_rng(0).random((60, 2))
    options = {"cv": cv, "groups": range(60), "n_permutations": 9}
    assert foldwise.permutation_test_score(Ridge(), X, X[:, 0], **options)[2] == 0.1


class FromThePast(Ridge):
    def fit(self, X, y):
        self.latest_ = X.max()
        return super().fit(X, y)

    def predict(self, X):
        assert X.min() > self.latest_ + 2
        return super().predict(X)


@pytest.mark.parametrize("library", [foldwise, model_selection])
def test_a_nested_search_walks_forward_too(library):
    times = np.random.default_rng(0).permutation(90)
    search = library.GridSearchCV(FromThePast(), {"alpha": [1]}, cv=3, error_score="raise")
    options = {"groups": times, "cv": foldwise.WalkForwardSplit(2, gap=2), "error_score": "raise"}
    fits = foldwise.cross_validate(search, times[:, None], times, return_estimator=True, **options)
    assert [(each.cv, each.n_splits_) for each in fits["estimator"]] == [(3, 3)] * 2
