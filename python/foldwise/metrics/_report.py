"""Precision, recall and F1 of every class as one table."""

from typing import Any

import numpy as np

from .._errors import warn
from .._inputs.parameters import check_bool, check_integer
from .._inputs.targets import as_label_list
from ._common import share_summaries
from ._counts import Targets, get_targets
from ._precision_recall import ZeroDivision, compute_ratios

_COLUMNS = ("precision", "recall", "f1-score", "support")
_Line = tuple[Any, ...]


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The precision, recall, F1 and support of each class, and their averages.

    The result is text with `digits` decimals, or if `output_dict` a dict of dicts. `target_names`
    names the classes. For the other options, see `precision_recall_fscore_support`.

    Examples
    --------
    >>> foldwise.metrics.classification_report(["a", "b"], ["a", "b"], output_dict=True)["a"]
    {'precision': 1.0, 'recall': 1.0, 'f1-score': 1.0, 'support': 1.0}
    """
    digits = check_integer("digits", digits, 0, 100)
    targets = get_targets(y_true, y_pred, sample_weight)
    with share_summaries():
        classes, averages = _compute_lines(targets, labels, target_names, zero_division)
    if not check_bool("output_dict", output_dict):
        return _as_text(classes, averages, digits)
    lines = classes + averages
    if len({line[0] for line in lines}) < len(lines):
        raise ValueError("Two lines of the report share a name; pass distinct target_names.")
    return {
        name: cells[2] if cells[0] is None else dict(zip(_COLUMNS, map(float, cells), strict=True))
        for name, *cells in lines
    }


def _compute_lines(
    targets: Targets, labels: Any, names: Any, zero_division: ZeroDivision
) -> tuple[list[_Line], list[_Line]]:
    present = targets.outcomes().classes
    shown = present if labels is None else as_label_list(labels, present)
    if names is not None and len(names) != len(shown):
        message = f"target_names has {len(names)} names for {len(shown)} classes."
        if labels is None:
            raise ValueError(f"{message} Pass labels to say which are meant.")
        warn(message)

    each = compute_ratios(targets, labels, None, None, zero_division)
    support = each.support().astype(np.int64 if targets.weights.values is None else np.float64)
    columns = [each.precision(), each.recall(), each.f_score(1.0), support]
    names = _format_class_names(shown, targets, labels) if names is None else names
    classes = list(zip(names, *(column.tolist() for column in columns), strict=False))

    averages: list[_Line] = []
    total = support.sum().item()
    for average in ("micro", "macro", "weighted", "samples")[: 3 + targets.is_multilabel]:
        ratios, warns = (
            compute_ratios(targets, labels, None, average, zero_division),
            average == "samples",
        )
        f1 = ratios.f_score(1.0, warns)
        if average == "micro" and not targets.is_multilabel and set(shown) >= set(present):
            averages.append(("accuracy", None, None, f1, total))
        else:
            averages.append(
                (f"{average} avg", ratios.precision(warns), ratios.recall(warns), f1, total)
            )
    return classes, averages


def _format_class_names(shown: list[Any], targets: Targets, labels: Any) -> list[str]:
    """Classes print as `labels`, or else `y_true`, holds them."""
    kind = targets.truth.dtype.kind if labels is None and type(targets.truth) is np.ndarray else ""
    if kind == "f" or (kind == "b" and set(shown) <= {0, 1}):
        shown = list(map(float if kind == "f" else bool, shown))
    return list(map(str, shown))


def _as_text(classes: list[_Line], averages: list[_Line], digits: int) -> str:
    width = max(digits, *(len(str(line[0])) for line in classes + averages))

    def text(name: Any, *cells: Any) -> str:
        return f"{name!s:>{width}}  " + " ".join(f"{cell:>9}" for cell in cells) + "\n"

    def block(lines: list[_Line]) -> str:
        return "".join(
            text(name, *("" if ratio is None else f"{ratio:.{digits}f}" for ratio in ratios), rows)
            for name, *ratios, rows in lines
        )

    return "\n".join([text("", *_COLUMNS), block(classes), block(averages)])
