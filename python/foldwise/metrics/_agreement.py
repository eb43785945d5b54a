"""How often, and how, predicted labels agree with the truth."""

from math import isnan, sqrt
from numbers import Real
from typing import Any

import numpy as np

from .._errors import ArgumentError, warn
from .._inputs.numbers import Weights
from .._inputs.parameters import check_bool, check_option, check_real
from .._types import Array
from ._common import warn_undefined
from ._counts import get_targets

NAN = float("nan")


def _compute_share(part: float, rest: float) -> float:
    return part / (part + rest) if part + rest else Weights(None, 0).mean(part)


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows predicted exactly, or with `normalize=False` their number.

    Examples
    --------
    >>> foldwise.metrics.accuracy_score(["a", "b", "b", "c"], ["a", "b", "c", "c"])
    0.75
    """
    right, wrong = get_targets(y_true, y_pred, sample_weight).matches()
    return _compute_share(right, wrong) if check_bool("normalize", normalize) else right


def zero_one_loss(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows with any mistake, or with `normalize=False` their number."""
    right, wrong = get_targets(y_true, y_pred, sample_weight).matches()
    return _compute_share(wrong, right) if check_bool("normalize", normalize) else wrong


def hamming_loss(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of wrong labels. In a multilabel matrix each cell counts on its own."""
    targets = get_targets(y_true, y_pred, sample_weight)
    if not targets.is_multilabel:
        return targets.weights.mean(targets.matches()[1])
    classes, table = targets.outcomes()
    return targets.weights.mean(float(table[1:].sum())) / len(classes)


def balanced_accuracy_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes in `y_true`. If `adjusted`, chance scores 0."""
    targets = get_targets(y_true, y_pred, sample_weight)
    targets.reject_multilabel()
    table = targets.outcomes().table
    support = table[0] + table[1]
    classes = np.count_nonzero(support)
    if classes < len(support):
        warn("y_pred contains classes not in y_true; they are left out of the mean.")
        table, support = table[:, support != 0], support[support != 0]
    recalls = np.add.reduce(table[0] / support)
    return float(
        (recalls - 1) / (classes - 1) if check_bool("adjusted", adjusted) else recalls / classes
    )


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: str | None = None,
) -> Array:
    """How many rows of each true class (down) were given each predicted class (across).

    Classes are sorted, unless `labels` picks and orders them. `normalize` may be "true", "pred" or
    "all", for shares of each row, each column or the whole.

    Examples
    --------
    >>> foldwise.metrics.confusion_matrix([0, 0, 1], [0, 1, 1])
    array([[1, 1],
           [0, 1]])
    """
    check_option("normalize", normalize, ("true", "pred", "all", None))
    targets = get_targets(y_true, y_pred, sample_weight)
    matrix, weights = targets.matrix(labels), targets.weights.values
    if len(matrix) == 1:
        warn("A single label was found, so the matrix is 1 x 1; pass labels= for the full shape.")
    if normalize is None:
        is_integral = weights is None or weights.dtype.kind != "f"
        if is_integral and abs(targets.weights.total) > 2**53:
            raise ValueError("Integer sample_weight must sum to at most 2**53; pass it as floats.")
        return np.ascontiguousarray(matrix, np.int64 if is_integral else np.float64)
    sums = matrix.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
    shares: Array = np.divide(matrix, sums, out=np.zeros(matrix.shape), where=sums != 0)
    return shares


def multilabel_confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    samplewise: bool = False,
) -> Array:
    """[[TN, FP], [FN, TP]] for each class, or if `samplewise` for each row of a multilabel y."""
    targets = get_targets(y_true, y_pred, sample_weight)
    by_row, weights = check_bool("samplewise", samplewise), targets.weights.values
    hits, missed, extra = targets.select_outcomes(labels, by_row)
    total: Any = targets.weights.total
    if by_row:
        width = targets.truth.shape[1] if labels is None else len(labels)
        total = width if weights is None else weights * float(width)
    cells = np.array([total - hits - extra - missed, extra, missed, hits]).T
    return cells.astype(np.int64 if weights is None else np.float64, "C").reshape(-1, 2, 2)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of true and predicted classes, from -1 to 1; 0 if either is constant."""
    targets = get_targets(y_true, y_pred, sample_weight)
    targets.reject_multilabel()
    hits, missed, extra = targets.outcomes().table
    actual, predicted = hits + missed, hits + extra
    not_actual, not_predicted = actual.sum() - actual, predicted.sum() - predicted
    spread = sqrt(abs(actual @ not_actual)) * sqrt(abs(predicted @ not_predicted))
    # Summed by class, as TP * TN - FP * FN, which cancels less than the textbook form.
    covariance = hits @ (not_actual - extra) - extra @ missed
    if spread == 0 or not missed.any():
        return float(spread != 0)
    return float(covariance / spread)


def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: str | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = NAN,
) -> float:
    """The agreement of two labelings beyond chance: 1 if perfect, 0 at chance.

    `weights` may be "linear" or "quadratic", to count a disagreement by the distance between the
    two classes' indices. Where chance never disagrees, the result is `replace_undefined_by`.
    """
    check_option("weights", weights, ("linear", "quadratic", None))
    if not _is_nan(replace_undefined_by):
        check_real("replace_undefined_by", replace_undefined_by, -1, 1)
    targets = get_targets(y1, y2, sample_weight)
    targets.reject_multilabel()
    if labels is None and weights is None:
        hits, missed, extra = targets.outcomes().table
        first, second = hits + missed, hits + extra
        observed, by_chance = missed.sum(), first @ (second.sum() - second)
    else:
        matrix = targets.matrix(labels).astype(np.float64)
        first, second = matrix.sum(axis=1), matrix.sum(axis=0)
        indices = np.arange(len(matrix), dtype=np.float64)
        gaps = np.abs(indices - indices[:, None])
        costs = np.sign(gaps) if weights is None else gaps if weights == "linear" else gaps**2
        observed, by_chance = np.vdot(costs, matrix), first @ costs @ second
    if by_chance == 0:
        warn_undefined(
            "cohen_kappa_score is undefined, as y1 and y2 use at most one of the labels; "
            f"it is set to replace_undefined_by, {replace_undefined_by}."
        )
        return replace_undefined_by
    return float(1 - observed * first.sum() / by_chance)


def class_likelihood_ratios(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    replace_undefined_by: float | dict[str, float] = NAN,
) -> tuple[float, float]:
    """LR+ and LR-: how much a positive, and a negative, prediction multiplies the odds.

    `labels` gives the negative and then the positive class. A ratio that divides by zero becomes
    `replace_undefined_by`: NaN, 1.0, or a dict with the keys "LR+" and "LR-".
    """
    replacements = _check_replacements(replace_undefined_by)
    targets = get_targets(y_true, y_pred, sample_weight)
    matrix = targets.matrix(labels)
    if len(matrix) != 2 or (labels is not None and len(targets.outcomes().classes) > 2):
        raise ValueError("class_likelihood_ratios needs exactly two classes in the data or labels.")
    (rejected, extra), (missed, hits) = matrix.tolist()
    positives, negatives = hits + missed, rejected + extra
    if positives == 0:
        warn_undefined("y_true has no positive rows, so the likelihood ratios are undefined.")
    ratios = []
    for name, positive_count, negative_count in (("LR+", hits, extra), ("LR-", missed, rejected)):
        if negative_count == 0:
            warn_undefined(f"{name} divides by zero, so it is set to {replacements[name]}.")
            ratios.append(replacements[name])
        else:
            ratios.append(
                positive_count * negatives / (negative_count * positives) if positives else NAN
            )
    return ratios[0], ratios[1]


def _is_nan(value: object) -> bool:
    return (type(value) is float or isinstance(value, Real)) and isnan(value)


def _check_replacements(given: Any) -> dict[str, float]:
    if _is_nan(given) or (isinstance(given, Real) and given == 1):
        return dict.fromkeys(("LR+", "LR-"), float(given))
    if not (isinstance(given, dict) and given.keys() >= {"LR+", "LR-"}):
        raise ArgumentError(
            f'replace_undefined_by must be NaN, 1.0 or a dict of "LR+" and "LR-", got {given!r}.'
        )
    return {
        key: NAN
        if _is_nan(given[key])
        else check_real(f"replace_undefined_by[{key!r}]", given[key], *bounds)
        for key, bounds in {"LR+": (1.0, np.inf), "LR-": (0.0, 1.0)}.items()
    }
