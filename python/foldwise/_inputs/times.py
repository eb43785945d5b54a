"""Each row's time as a rank among the distinct times, and spans of time."""

import datetime as dt
import re
from fractions import Fraction
from functools import cached_property
from math import ceil, floor
from numbers import Number
from typing import Any

import numpy as np

from .._errors import ArgumentError
from .._types import Array
from .columns import get_columns
from .containers import get_library, get_type_name
from .labels import encode_column, is_missing
from .parameters import is_integer
from .take import take_rows

# A count of distinct times, or a duration in seconds.
type Span = int | Fraction
_SECONDS = {"W": 604_800, "D": 86_400, "h": 3600, "m": 60, "s": 1} | {
    unit: Fraction(1, 1000**power)
    for power, unit in enumerate(["ms", "us", "ns", "ps", "fs", "as"], 1)
}
# Stricter than ISO 8601, so that ids such as "20240131" and "1001-02" are not taken for dates.
_DATE_TEXT = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?|(19|20)\d\d-\d\d")
_DATE_SAMPLE_SIZE = 32


def _get_unit_seconds(dtype: np.dtype[Any]) -> Fraction:
    unit, count = np.datetime_data(dtype)
    return Fraction(_SECONDS[unit] * count)


def as_span(name: str, value: Any, may_be_zero: bool) -> Span:
    span: Span = -1
    if isinstance(value, dt.timedelta):
        span = value.days * 86_400 + value.seconds + Fraction(value.microseconds, 10**6)
        span += Fraction(getattr(value, "nanoseconds", 0), 10**9)
    elif isinstance(value, np.timedelta64):
        if np.datetime_data(value.dtype)[0] in _SECONDS:
            span = int(value.astype(np.int64)) * _get_unit_seconds(value.dtype)
    elif is_integer(value):
        span = int(value)
    if span < 0 or (span == 0 and not may_be_zero):
        raise ArgumentError(
            f"{name} must be a count of distinct times or a timedelta of fixed length, such as "
            "pd.Timedelta('2D'), "
            f"{'zero or more' if may_be_zero else 'above zero'}; got {value!r}."
        )
    return span


def _as_numpy(value: Any) -> Any:
    """A date, a duration or an ISO 8601 text as a NumPy scalar, in UTC if it has a time zone."""
    # A pandas period starts at a timestamp, and pandas' scalars hold nanoseconds.
    value = getattr(value, "start_time", value)
    if hasattr(value, "to_numpy"):
        return value.to_numpy()
    if isinstance(value, dt.datetime) and value.tzinfo:
        value = value.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(value, dt.timedelta):
        return np.timedelta64(value)
    if isinstance(value, dt.date):
        return np.datetime64(value)
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return value
    raise ValueError(f"{value!r} is not a date")


def _parse_iso_date(text: str) -> dt.datetime:
    is_coarse = re.fullmatch(r"\d{4}(-\d\d)?", text)
    return dt.datetime.fromisoformat(f"{text}-01-01"[:10] if is_coarse else text)


def has_dates(values: object) -> bool:
    """Whether `values` is one column of dates, periods or ISO 8601 date text.

    A column of objects or text is judged by an evenly spaced sample of its rows.
    """
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if values is None or kind in "biufcm":
        return False
    try:
        column, *other_columns = get_columns("values", values)
    except ValueError, TypeError:
        return False
    if other_columns or not len(column):
        return False
    if kind == "M":
        return True
    sample_size = min(len(column), _DATE_SAMPLE_SIZE)
    indices = np.linspace(0, len(column) - 1, sample_size).astype(np.int64)
    if get_library(column) == "pyarrow":
        sample = [column[index].as_py() for index in indices.tolist()]
    else:
        sample = take_rows(column, indices)
    present = [value for value in sample if not is_missing(value)]
    return bool(present) and all(map(_is_date, present))


def _is_date(value: object) -> bool:
    if not isinstance(value, str):
        is_period = get_library(value) == "pandas" and hasattr(value, "start_time")
        return is_period or isinstance(value, (dt.date, np.datetime64))
    if not _DATE_TEXT.fullmatch(value):
        return False
    try:
        _parse_iso_date(value)
    except ValueError:
        return False
    return True


def _convert_to_instants(name: str, distinct: list[Any]) -> Array:
    try:
        values = [_parse_iso_date(value) if isinstance(value, str) else value for value in distinct]
        if len({getattr(value, "tzinfo", None) is None for value in values}) > 1:
            raise ValueError("only some have a time zone")
        instants = [_as_numpy(value) for value in values]
        # Nanoseconds cannot hold the dates that coarser units can.
        is_mixed = len({each.dtype for each in instants}) > 1
        return np.array(instants, f"{instants[0].dtype.kind}8[us]" if is_mixed else None)
    except ValueError as error:
        raise ArgumentError(
            f"{name} must hold times: numbers, dates, or text such as '2024-01-31' ({error}). "
            "Other text would sort out of order, so parse it first."
        ) from error


def _as_dates(column: Any) -> Any:
    """A frame library's dates as a NumPy array in UTC, rather than as an object for each."""
    library = get_library(column)
    if library == "pandas" and column.dtype.kind in "mM":
        values = getattr(column, "array", column)
        if hasattr(values, "__arrow_array__"):
            return np.asarray(values.__arrow_array__())
        return np.asarray(values, values.dtype.base)
    is_dated = get_type_name(column).startswith(("date", "timestamp", "duration"))
    return np.asarray(column) if is_dated else column


class Timeline:
    """The distinct times, numbered in order. `ranks` gives each row its number."""

    def __init__(self, name: str, data: Any) -> None:
        if data is None:
            raise ArgumentError(
                f"This splitter needs each row's time as {name}=. If the rows are in order of "
                f"time, one for each, pass {name}=np.arange(len(X))."
            )
        column, *others = get_columns(name, data)
        if others:
            raise ValueError(f"{name} must be one column of times, got {len(others) + 1}.")
        column = _as_dates(column)
        labels, self._name = encode_column(name, column), name
        self.ranks, self._dates = labels.partition, None
        if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
            self._dates = column[self.ranks.first_rows()]
        elif self.ranks.n_rows and not _holds_numbers(column, labels.classes):
            instants = _convert_to_instants(name, labels.classes())
            self._dates, order = np.unique(instants, return_inverse=True)
            self.ranks = self.ranks.regroup(order)
        self.count = self.ranks.n_parts

    def _get_ticks(self, span: Fraction) -> tuple[Array, Fraction]:
        """The times as integers, and a duration in their unit."""
        if self._dates is None:
            raise ArgumentError(
                f"A timedelta needs dates, but {self._name} holds numbers. Give the span as a "
                "count of distinct times."
            )
        ticks, calendar, unit = self._axes
        return calendar if span % _SECONDS["D"] == 0 else ticks, span / unit

    @cached_property
    def _axes(self) -> tuple[Array, Array, Fraction]:
        """The times as integers; the same for counting days; and the seconds in their unit."""
        assert self._dates is not None
        dates = self._dates.astype(self._dates.dtype.newbyteorder("="), copy=False)
        if np.datetime_data(dates.dtype)[0] not in _SECONDS:
            dates = dates.astype(f"{dates.dtype.kind}8[D]")
        ticks, unit = dates.view(np.int64), _get_unit_seconds(dates.dtype)
        hour = _SECONDS["h"] / unit
        if (
            hour.denominator == 1
            and hour < 2**50
            and np.diff(ticks).min(initial=2**62) >= 23 * int(hour)
        ):
            # Daily times in a zone move by an hour when its clocks change.
            day = 24 * int(hour)
            drift = (ticks % day - ticks[0] % day + day // 2) % day - day // 2
            if np.isin(abs(drift), [0, int(hour)]).all():
                return ticks, ticks - drift, unit
        return ticks, ticks, unit

    def up_to(self, index: int, shift: Span, *, inclusive: bool = True) -> int:
        """How many times come no later than time number `index` plus `shift`, or else before it."""
        if isinstance(shift, int):
            return min(max(index + shift + inclusive, 0), self.count)
        ticks, steps = self._get_ticks(shift)
        last = int(ticks[index]) + (floor(steps) if inclusive else ceil(steps) - 1)
        if last < int(ticks[0]):
            return 0
        return int(np.searchsorted(ticks, min(last, int(ticks[-1])), "right"))

    def after(self, index: int, first: Span, second: Span) -> int:
        """As `up_to`, for one shift and then another."""
        if type(first) is type(second):
            return self.up_to(index, first + second)
        reached = self.up_to(index, first)
        return reached and self.up_to(reached - 1, second)

    def split(self, train: list[range], test: list[range]) -> tuple[Array, Array]:
        """The rows of some runs of times."""
        subsets = ([np.arange(run.start, run.stop) for run in subset] for subset in (test, train))
        return self.ranks.split_parts(*map(np.concatenate, subsets))


def _holds_numbers(column: Any, classes: Any) -> bool:
    if getattr(getattr(column, "dtype", None), "kind", "O") in "biuf":
        return True
    first = classes()[0]
    return isinstance(first, Number) and not isinstance(first, np.timedelta64)
