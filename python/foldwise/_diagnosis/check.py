"""Whether a splitter's splits are sound."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from .._inputs.containers import describe_index_misalignment
from .._inputs.duplicates import first_copies
from .._inputs.labels import Labels, encode_groups
from .._inputs.similar_labels import describe_similar_labels
from .._inputs.times import Timeline
from .._splitters.by_time import WalkForwardSplit
from .._splitters.time_series import describe_time_disorder
from .._splitters.validation import check_split_count, find_shared
from .._tables import as_html, as_text
from .._types import Array, Indices
from .subject import (
    align_by_position,
    check_row_count,
    extract_quantities,
    generate_splits,
    infer_classes,
    resolve_splitter,
)

_SHOWN_SPLITS, _SHOWN_TARGETS = 25, 10


@dataclass(frozen=True, repr=False)
class SplitCheck:
    """What `check_splits` found. Print it to read it.

    Attributes
    ----------
    table : dict of columns
        For each split, its sizes, and the test rows' class shares or target means: of the 10
        commonest classes, or the first 10 outputs.
    findings : list of str
        A sentence for each kind of fault.
    ok : bool
        Whether there are no findings.
    """

    table: dict[str, list[Any]]
    findings: list[str]

    @property
    def ok(self) -> bool:
        return not self.findings

    def _format_columns(self) -> tuple[dict[str, list[str]], list[str]]:
        def cell(name: str, value: float) -> str:
            style = ".1%" if name.startswith("share") else ".4g" if name.startswith("mean") else ","
            return format(value, style)

        columns = {
            n: [cell(n, v) for v in values[:_SHOWN_SPLITS]] for n, values in self.table.items()
        }
        more = len(self.table["split"]) - _SHOWN_SPLITS
        notes = [f"... and {more:,} more splits."] if more > 0 else []
        return columns, notes + ([f"- {each}" for each in self.findings] or ["No findings."])

    def __repr__(self) -> str:
        columns, notes = self._format_columns()
        return "\n".join([as_text(columns), "", *notes])

    def _repr_html_(self) -> str:
        columns, notes = self._format_columns()
        return as_html(columns, [], notes)


def check_splits(
    cv: Any, X: Any, y: Any = None, *, groups: Any = None, times: Any = None
) -> SplitCheck:
    """Tabulate the splits of any splitter, and look for leaks and gaps in them.

    It finds rows, groups or duplicate rows of X in both subsets; training on the future; classes
    missing from a subset; empty subsets; rows that are never tested; misaligned pandas indexes;
    dates out of order under `TimeSeriesSplit`; and labels that differ only in case or spacing.

    Parameters
    ----------
    cv : int, splitter or iterable of (train, test)
    X, y : array-like
    groups : array-like, optional
        Labels that should stay in one subset. They go to the splitter too.
    times : array-like, optional
        Each row's time, if training should come before testing. A splitter by time gets them in
        place of `groups`.

    Examples
    --------
    >>> patients = ["a", "b", "a", "b"]
    >>> foldwise.check_splits(foldwise.KFold(2), [1, 2, 3, 4], groups=patients).findings
    ['Groups are in both subsets in 2 of 2 splits. In split 0: 2 test rows, the first at row 0.']
    """
    named = {"X": X, "y": y, "groups": groups, "times": times}
    is_time_series_split = isinstance(cv, TimeSeriesSplit)
    time_disorder = describe_time_disorder(X, y, groups) if is_time_series_split else None
    if misalignment := describe_index_misalignment(named):
        # The splitter would raise an error for what is to be a finding.
        named = align_by_position(named)
        X, y, groups, times = named.values()
    row_count, classes = check_row_count(named), infer_classes(y, cv)
    cv = resolve_splitter(cv, y, classes, groups)
    times = groups if times is None and isinstance(cv, WalkForwardSplit) else times
    check_split_count(cv, row_count, groups)
    target = _TargetSummary(y, classes)
    audit = _SplitAuditor(X, row_count, groups, times, _ClassPresence.of(y, classes))
    table: dict[str, list[Any]] = {"split": [], "train": [], "test": []}
    if time_disorder:
        # Without the dates, TimeSeriesSplit yields its splits instead of raising an error.
        X, y, groups = range(row_count), None, None
    for number, (train, test) in enumerate(generate_splits(cv, X, y, groups, times, row_count)):
        audit.examine(number, train, test)
        row = {"split": number, "train": len(train), "test": len(test)} | target.of(test)
        for name, value in row.items():
            table.setdefault(name, []).append(value)
    if not table["split"]:
        raise ValueError("cv gave no splits. A generator can be read only once.")
    findings = [
        misalignment,
        time_disorder,
        describe_similar_labels("y", y),
        describe_similar_labels("groups", groups),
        *audit.findings(len(table["split"])),
        audit.describe_untested_rows(is_time_series_split),
    ]
    return SplitCheck(table, [finding for finding in findings if finding])


class _TargetSummary:
    def __init__(self, y: Any, classes: Labels | None) -> None:
        self._format_class_names: list[str] = []
        self._ids = None if classes is None else classes.partition.ids()
        if classes is not None:
            commonest = np.argsort(-classes.partition.sizes(), kind="stable")[:_SHOWN_TARGETS]
            self._shown, labels = np.sort(commonest), classes.classes()
            self._format_class_names = [f"share of {labels[index]}" for index in self._shown]
        elif y is not None:
            self._values = extract_quantities(y)[:, :_SHOWN_TARGETS]
            outputs = range(self._values.shape[1])
            self._format_class_names = [
                f"mean y[{index}]" if len(outputs) > 1 else "mean y" for index in outputs
            ]

    def of(self, test: Indices) -> dict[str, float]:
        if not (self._format_class_names and len(test)):
            return dict.fromkeys(self._format_class_names, np.nan)
        if self._ids is None:
            sums = np.ravel(self._values[test].sum(axis=0))
        else:
            sums = np.bincount(self._ids[test], minlength=self._shown[-1] + 1)[self._shown]
        return dict(zip(self._format_class_names, (sums / len(test)).tolist(), strict=True))


class _ClassPresence(NamedTuple):
    """The classes or labels of y, and how many of some rows have each."""

    kind: str
    names: list[Any]
    among: Callable[[Indices], Array]

    @staticmethod
    def of(y: Any, classes: Labels | None) -> _ClassPresence | None:
        if classes is not None:
            ids, count = classes.partition.ids(), classes.partition.n_parts
            return _ClassPresence(
                "Classes", classes.classes(), lambda rows: np.bincount(ids[rows], minlength=count)
            )
        marks = None if y is None else extract_quantities(y)
        if (
            marks is None
            or not np.isin(marks if isinstance(marks, np.ndarray) else marks.data, [0, 1]).all()
        ):
            return None
        used = np.flatnonzero(np.ravel(marks.sum(axis=0)))
        return _ClassPresence(
            "Labels", used.tolist(), lambda rows: np.ravel(marks[rows].sum(axis=0))[used]
        )


class _SplitAuditor:
    def __init__(
        self, X: Any, row_count: int, groups: Any, times: Any, presence: _ClassPresence | None
    ) -> None:
        self._row_count, self._presence = row_count, presence
        self._copies = first_copies(X, row_count)
        self._groups = None if groups is None else encode_groups("groups", groups).ids()
        self._times = None if times is None else Timeline("times", times).ranks.ids()
        self._is_tested = np.zeros(row_count, bool)
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def examine(self, number: int, train: Indices, test: Indices) -> None:
        def note(fault: str, example: str) -> None:
            self._counts[fault] += 1
            self._examples.setdefault(fault, f"In split {number}: {example}.")

        def note_rows(fault: str, is_bad: Array, subset: Indices = test) -> None:
            if is_bad.any():
                note(
                    fault, _describe_rows(subset[is_bad], "test" if subset is test else "training")
                )

        self._is_tested[test] = True
        if not (len(train) and len(test)):
            return note("A subset is empty", f"{len(train)} training and {len(test)} test rows")
        is_repeated = find_shared(train, test, self._row_count)
        note_rows("Rows are in both subsets", is_repeated)
        if self._groups is not None:
            is_cut = find_shared(self._groups[train], self._groups[test], self._row_count)
            note_rows("Groups are in both subsets", is_cut)
        is_copy = find_shared(self._copies[train], self._copies[test], self._row_count)
        note_rows("Duplicate rows of X are in both subsets", is_copy & ~is_repeated)
        if self._times is not None:
            is_late = self._times[train] >= self._times[test].min()
            note_rows("Training uses the future, from the first test time on,", is_late, train)
        if self._presence is not None:
            kind, names, among = self._presence
            # A test set with fewer rows than classes, as in leave-one-out, lacks some by design.
            for name, subset in [("training", train), ("test", test)][
                : 1 + (len(test) >= len(names))
            ]:
                if len(absent := np.flatnonzero(among(subset) == 0)):
                    shown = ", ".join(repr(names[index]) for index in absent[:5])
                    more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
                    note(f"{kind} are missing from the {name} subset", shown + more)
        return None

    def findings(self, splits: int) -> list[str]:
        return [
            f"{fault} in {count} of {splits} splits. {self._examples[fault]}"
            for fault, count in self._counts.items()
        ]

    def describe_untested_rows(self, is_time_series_split: bool) -> str | None:
        is_missed = ~self._is_tested
        # The earliest rows can only be trained on.
        if self._times is not None and self._is_tested.any():
            is_missed &= self._times >= self._times[self._is_tested].min()
        elif is_time_series_split:
            return None
        if is_missed.any():
            return (
                f"Some rows are never tested: {_describe_rows(np.flatnonzero(is_missed), 'such')}."
            )
        return None


def _describe_rows(rows: Indices, kind: str) -> str:
    return f"{len(rows):,} {kind} row{'s' * (len(rows) > 1)}, the first at row {rows.min()}"
