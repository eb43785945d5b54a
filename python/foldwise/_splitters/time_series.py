"""Splits that train only on earlier rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import model_selection

from .. import _core
from .._errors import ArgumentError
from .._inputs.containers import get_library, get_type_name, has_pandas_index
from .._inputs.parameters import check_integer
from .._inputs.times import Timeline, has_dates
from .._types import Split
from .base import Splitter, count_split_rows


def check_time_order(X: object, y: object, groups: object) -> None:
    """Raise ValueError if dates in a pandas index or in `groups` are not ascending."""
    if message := describe_time_disorder(X, y, groups):
        raise ValueError(message)


def describe_time_disorder(X: object, y: object, groups: object) -> str | None:
    """Return the message of `check_time_order`, or None if it would not raise."""
    if _has_unsorted_index(X):
        source = "the index of X"
    elif _has_unsorted_index(y):
        source = "the index of y"
    elif has_dates(groups) and not _is_ascending("groups", groups):
        source = "groups"
    else:
        return None
    return (
        f"The dates in {source} are not ascending, so TimeSeriesSplit would train on the future. "
        "Sort the rows by date, or use WalkForwardSplit with the dates as groups."
    )


def _has_unsorted_index(data: Any) -> bool:
    if type(data) is np.ndarray or get_library(data) != "pandas":
        return False
    index = data.index if has_pandas_index(data) else data
    levels = [index.get_level_values(level) for level in range(getattr(index, "nlevels", 0))]
    date_levels = [level.dropna() for level in levels if has_dates(level)]
    try:
        # Of several date levels, such as a forecast's origin and target, one orders the rows.
        return bool(date_levels) and not any(_is_ascending("index", each) for each in date_levels)
    except ArgumentError:
        # Only some of the labels are dates.
        return False


def _is_ascending(name: str, dates: Any) -> bool:
    has_date_dtype = get_type_name(dates).startswith(("datetime", "period"))
    if has_date_dtype and getattr(dates, "is_monotonic_increasing", False):
        return True
    ranks = Timeline(name, dates).ranks.ids()
    return bool((ranks[1:] >= ranks[:-1]).all())


class TimeSeriesSplit(Splitter, model_selection.TimeSeriesSplit):
    """Test consecutive runs at the end of the rows, each after training on earlier rows.

    The rows must be in order of time. Dates in a pandas index or in `groups` that are not ascending
    raise ValueError; `WalkForwardSplit` takes rows in any order.

    Parameters
    ----------
    n_splits : int, default=5
        The number of test runs, at least 2.
    max_train_size : int, optional
        Train on at most this many of the latest rows.
    test_size : int, optional
        The rows in a test run; `n_samples // (n_splits + 1)` by default.
    gap : int, default=0
        The rows left out between training and testing. It cannot be negative.

    Examples
    --------
    >>> for train, test in foldwise.TimeSeriesSplit(2, gap=1).split(range(6)):
    ...     print(train, test)
    [0] [2 3]
    [0 1 2] [4 5]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        max_train_size: int | None = None,
        test_size: int | None = None,
        gap: int = 0,
    ) -> None:
        n_splits = check_integer("n_splits", n_splits, 2)
        super().__init__(n_splits, max_train_size=max_train_size, test_size=test_size, gap=gap)
        self._check_spans()

    def _check_spans(self) -> tuple[int, int, int]:
        """The gap, test size and training limit; the last two are 0 if not set."""
        test, limit = self.test_size, self.max_train_size
        return (
            check_integer("gap", self.gap, 0),
            0 if test is None else check_integer("test_size", test, 1),
            0 if limit is None else check_integer("max_train_size", limit, 0),
        )

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        row_count = count_split_rows(X, y, groups)
        check_time_order(X, y, groups)
        n_splits = check_integer("n_splits", self.n_splits, 2)
        gap, size, limit = self._check_spans()
        size = size or max(row_count // (n_splits + 1), 1)
        first = row_count - n_splits * size
        if first <= gap:
            raise ValueError(
                f"n_splits={n_splits} test sets of {size} rows and gap={gap} leave none of the "
                f"{row_count} rows to train on."
            )
        order = _core.row_numbers(row_count)
        for start in range(first, row_count, size):
            end = start - gap
            yield order[max(end - (limit or end), 0) : end], order[start : start + size]
