"""Ratios of true positives, false negatives and false positives, averaged over the classes."""

from collections.abc import Collection
from math import inf, isnan, nan
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._errors import ArgumentError, warn
from .._inputs.parameters import check_option, check_real
from .._types import Array
from ._common import warn_undefined
from ._counts import Targets, get_targets

type ZeroDivision = str | float
_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)
_DENOMINATOR_NAMES = {"precision": "predicted", "recall": "true"}
ALL_RATIOS = ("precision", "recall", "f-score")


class Ratios(NamedTuple):
    """The counts that one way of averaging works on."""

    table: Array
    average: str | None
    weights: Array | None
    zero_division: ZeroDivision

    def _compute_ratio(self, name: str, part: Array, whole: Array, warns: bool) -> Any:
        if np.count_nonzero(whole) == len(whole):
            return self._average_ratios(part / whole, self.weights)
        is_default = isinstance(self.zero_division, str)
        if warns and is_default:
            owner, counted = ("row", "labels") if self.average == "samples" else ("class", "rows")
            warn_undefined(
                f"{name.capitalize()} is ill-defined for a {owner} with no "
                f"{_DENOMINATOR_NAMES.get(name, 'true or predicted')} {counted}, and is set to 0. "
                "Pass zero_division to choose the value."
            )
        ratios = np.full(len(whole), 0.0 if is_default else float(self.zero_division))
        np.divide(part, whole, out=ratios, where=whole != 0)
        if self.average is None:
            return ratios
        is_defined = ~np.isnan(ratios)
        return self._average_ratios(
            ratios[is_defined], None if self.weights is None else self.weights[is_defined]
        )

    def _average_ratios(self, ratios: Array, weights: Array | None) -> Any:
        if self.average is None:
            return ratios
        total = 0 if weights is None else weights.sum(dtype=np.float64)
        if weights is not None and total != 0:
            return float((ratios * weights).sum() / total)
        return float(np.add.reduce(ratios)) / len(ratios) if len(ratios) else nan

    def support(self) -> Array:
        counts: Array = self.table[0] + self.table[1]
        return counts

    def precision(self, warns: bool = True) -> Any:
        return self._compute_ratio("precision", self.table[0], self.table[0] + self.table[2], warns)

    def recall(self, warns: bool = True) -> Any:
        return self._compute_ratio("recall", self.table[0], self.support(), warns)

    def f_score(self, beta: float, warns: bool = True) -> Any:
        if beta in (0, inf):
            return self.recall(warns=False) if beta else self.precision(warns=False)
        hits = (1 + beta**2) * self.table[0]
        return self._compute_ratio(
            "f-score", hits, hits + beta**2 * self.table[1] + self.table[2], warns
        )

    def jaccard(self) -> Any:
        return self._compute_ratio("jaccard", self.table[0], self.support() + self.table[2], True)


def compute_ratios(
    targets: Targets, labels: Any, pos_label: Any, average: str | None, zero_division: ZeroDivision
) -> Ratios:
    check_option("average", average, _AVERAGES)
    if isinstance(zero_division, str):
        check_option("zero_division", zero_division, ("warn",))
    elif not (
        isinstance(zero_division, Real) and (zero_division in (0, 1) or isnan(zero_division))
    ):
        raise ArgumentError(f"zero_division must be 'warn', 0, 1 or NaN, got {zero_division!r}.")
    if average == "binary":
        return Ratios(_select_positive_outcomes(targets, pos_label), average, None, zero_division)
    if pos_label not in (None, 1):
        warn(f"pos_label={pos_label!r} is ignored unless average='binary'; use labels= instead.")
    table = targets.select_outcomes(labels, by_row=average == "samples")
    weights = None
    if average == "micro":
        table = table.sum(axis=1, keepdims=True)
    elif average == "weighted":
        weights = table[0] + table[1]
    elif average == "samples":
        weights = targets.weights.values
    return Ratios(table, average, weights, zero_division)


def _select_positive_outcomes(targets: Targets, pos_label: Any) -> Array:
    classes, table = targets.outcomes()
    if targets.is_multilabel or len(classes) > 2:
        found = "is multilabel" if targets.is_multilabel else f"has {len(classes)} classes"
        raise ValueError(
            f"The target {found}, but average='binary'; choose another, such as 'macro'."
        )
    if pos_label in classes:
        index = classes.index(pos_label)
        return table[:, index : index + 1]
    if len(classes) == 2:
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes, {classes}.")
    return np.zeros((3, 1))


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "warn",
    warn_for: Collection[str] = ALL_RATIOS,
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, Array | None]:
    """Precision, recall, F-score and the number of true rows, for each class or averaged.

    Parameters
    ----------
    y_true, y_pred : array-like
        One column of labels each, or multilabel matrices, dense or sparse.
    beta : float, default=1.0
        How many times as much recall matters as precision.
    labels : array-like, optional
        The classes to use, in order; column numbers for a multilabel target.
    pos_label : default=1
        The class that `average="binary"` reports on.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        Report one class; pool the counts; average the classes equally or by their true rows;
        average over the rows of a multilabel target; or return an array. The support is None
        when averaged. Leaving it out means None, with a FutureWarning, as in scikit-learn.
    warn_for : collection of {"precision", "recall", "f-score"}
        Which to warn about when they divide by zero.
    sample_weight : array-like, optional
        A weight for each row.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" means 0 with a warning, and averages skip NaN.

    Examples
    --------
    >>> foldwise.metrics.precision_recall_fscore_support([0, 1, 1], [0, 1, 0], average="binary")
    (1.0, 0.5, 0.6666666666666666, None)
    """
    if average == "warn":
        warn(
            "The default of average will be 'binary' instead of None from scikit-learn 1.12. "
            "Pass average=None to keep one result for each class.",
            FutureWarning,
        )
        average = None
    beta = check_real("beta", beta, 0, inf)
    ratios = compute_ratios(
        get_targets(y_true, y_pred, sample_weight), labels, pos_label, average, zero_division
    )
    return (
        ratios.precision("precision" in warn_for),
        ratios.recall("recall" in warn_for),
        ratios.f_score(beta, "f-score" in warn_for),
        None
        if average
        else ratios.support().astype(np.int64 if sample_weight is None else np.float64),
    )


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """TP / (TP + FP). See `precision_recall_fscore_support`."""
    targets = get_targets(y_true, y_pred, sample_weight)
    return compute_ratios(targets, labels, pos_label, average, zero_division).precision()


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """TP / (TP + FN). See `precision_recall_fscore_support`."""
    targets = get_targets(y_true, y_pred, sample_weight)
    return compute_ratios(targets, labels, pos_label, average, zero_division).recall()


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The harmonic mean of precision and recall. See `precision_recall_fscore_support`."""
    targets = get_targets(y_true, y_pred, sample_weight)
    return compute_ratios(targets, labels, pos_label, average, zero_division).f_score(1.0)


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """F1 with recall `beta` times as important. See `precision_recall_fscore_support`."""
    targets = get_targets(y_true, y_pred, sample_weight)
    return compute_ratios(targets, labels, pos_label, average, zero_division).f_score(
        check_real("beta", beta, 0, inf)
    )


def jaccard_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """TP / (TP + FP + FN). See `precision_recall_fscore_support`."""
    targets = get_targets(y_true, y_pred, sample_weight)
    return compute_ratios(targets, labels, pos_label, average, zero_division).jaccard()
