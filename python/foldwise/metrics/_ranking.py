"""How well scores put the rows, or the classes, in order."""

from math import isnan, nan
from typing import Any, NoReturn

import numpy as np

from .. import _core
from .._errors import ArgumentError, warn
from .._inputs.labels import encode_column
from .._inputs.numbers import require_finite
from .._inputs.parameters import check_bool, check_integer, check_option, check_real
from .._types import Array
from ._common import shared, warn_undefined
from ._scored import Scored, get_scored

_AVERAGES = ("micro", "macro", "weighted", "samples", None)
_ONE_CLASS = "Only one class is present in y_true, so ROC AUC is NaN."
# The columns of `_compute_areas`.
_ROC, _PRECISION, _NEGATIVES, _POSITIVES = range(4)


def _make_rankable(scores: Array) -> tuple[Array, Array | None]:
    """Scores that floats keep apart. If they had to become ranks, also the value of each rank."""
    if scores.dtype.kind not in "iu" or max(int(scores.max()), -int(scores.min())) <= 2**53:
        return scores, None
    flat = scores.ravel()
    ranks = encode_column("y_score", flat).partition
    return ranks.ids().reshape(scores.shape), flat[ranks.first_rows()]


def _raise_for_scores(scores: Array) -> NoReturn:
    require_finite("y_score", scores)
    raise ValueError("y_score changed while it was being read.")


@shared
def _compute_areas(truth: Array, scores: Array, weights: Array | None, first_class: int) -> Array:
    found = _core.ranking_areas(truth, _make_rankable(scores)[0], weights, first_class)
    return _raise_for_scores(scores) if found is None else found


def _compute_curve(
    truth: Array, scores: Array, weights: Array | None, positive: int, keep: str
) -> list[Array]:
    """Thresholds, false positives and true positives, from an infinite threshold down."""
    ranks, values = _make_rankable(scores)
    thresholds, *counts = _core.ranking_curve(
        truth, ranks, weights, positive, keep
    ) or _raise_for_scores(scores)
    if values is not None:
        thresholds = np.append(np.inf, values[thresholds[1:].astype(np.intp)])
    return [thresholds, *counts]


def _compute_binary_curve(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, keep: str
) -> tuple[Scored, list[Array]]:
    scored = get_scored(y_true, y_score, sample_weight, "y_score")
    scored.reject_multilabel()
    scored.require_one_column()
    if pos_label is None and not scored.has_default_labels():
        raise ArgumentError(
            f"pos_label must say which class is positive; y_true has {scored.classes[:5]}."
        )
    positive = scored.get_class_code(1 if pos_label is None else pos_label)
    return scored, _compute_curve(
        scored.truth, scored.scores, scored.weights.values, positive, keep
    )


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """False positive rates, true positive rates, and the descending thresholds that give them.

    `pos_label` is needed unless the labels are 0 and 1, or -1 and 1. `drop_intermediate` leaves
    out points that do not change the line.
    """
    keep = "corners" if check_bool("drop_intermediate", drop_intermediate) else "all"
    _, (thresholds, false, true) = _compute_binary_curve(
        y_true, y_score, sample_weight, pos_label, keep
    )
    for counts, class_name in ((false, "negative"), (true, "positive")):
        total = counts.item(-1)
        if total <= 0:
            warn_undefined(f"No {class_name} samples in y_true, so their rate is NaN.")
        counts /= total if total > 0 else nan
    return false, true, thresholds


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precisions, recalls, and the ascending thresholds that give them.

    The last point, of precision 1 and recall 0, has no threshold. The options are `roc_curve`'s.
    """
    keep = "recall_changes" if check_bool("drop_intermediate", drop_intermediate) else "all"
    scored, (thresholds, false, true) = _compute_binary_curve(
        y_true, y_score, sample_weight, pos_label, keep
    )
    false += true
    if sample_weight is not None:
        false[false == 0] = np.inf
    false[0] = 1
    precision, total = true[::-1] / false[::-1], true.item(-1)
    if total == 0:
        warn("No positive class found in y_true, so recall is set to 1 at every threshold.")
    recall = true[::-1] / total if total else np.ones(len(true))
    precision[-1], recall[-1] = 1, 0
    return precision, recall, thresholds[:0:-1].astype(scored.scores.dtype)


def _compute_partial_auc(truth: Array, scores: Array, weights: Array | None, limit: float) -> float:
    """The area up to a false positive rate, scaled so that chance is 0.5 (McClish, 1989)."""
    _, false, true = _compute_curve(truth, scores, weights, 1, "all")
    if false[-1] == 0 or true[-1] == 0:
        return nan
    end = limit * false[-1]
    stop = np.searchsorted(false, end, "right")
    last = np.interp(end, false[stop - 1 : stop + 1], true[stop - 1 : stop + 1])
    area = np.trapezoid(np.append(true[:stop], last), np.append(false[:stop], end))
    chance = limit**2 / 2
    return float(0.5 + 0.5 * (area / (false[-1] * true[-1]) - chance) / (limit - chance))


def _compute_column_areas(
    area: int,
    truth: Array,
    scores: Array,
    weights: Array | None,
    first_class: int,
    limit: float = 1,
) -> tuple[Array, Array]:
    """One kind of area for each column, and the weight of its positive rows."""
    found = _compute_areas(truth, scores, weights, first_class)
    values, positives = found[:, area], found[:, _POSITIVES]
    if area == _PRECISION:
        if np.count_nonzero(positives) < len(positives):
            warn("No positive class found in y_true, so its average precision is 0.")
    elif isnan(np.add.reduce(values)):
        warn_undefined(_ONE_CLASS)
    if limit < 1:
        pairs = zip(truth.reshape(len(truth), -1).T, scores.reshape(len(truth), -1).T, strict=True)
        values = np.array([_compute_partial_auc(*pair, weights, limit) for pair in pairs])
    return values, positives


def _average_over_columns(
    area: int, scored: Scored, truth: Array, average: str | None, limit: float = 1
) -> Any:
    """Averages the binary problems in a multilabel matrix, or of each class against the rest."""
    scores, weights = scored.scores, scored.weights.values
    if average in ("micro", "samples"):
        marks = truth if truth.ndim == 2 else truth[:, None] == np.arange(scores.shape[1])
        if average == "micro":
            weights = None if weights is None else np.repeat(weights, scores.shape[1])
            return _compute_column_areas(area, marks.ravel(), scores.ravel(), weights, 1, limit)[
                0
            ].item()
        require_finite("y_score", scores)
        values, shares = _compute_column_areas(area, marks.T, scores.T, None, 1, limit)[0], weights
    else:
        values, positives = _compute_column_areas(area, truth, scores, weights, 0, limit)
        if average is None:
            return values.copy()
        shares = positives if average == "weighted" else None
    if shares is None:
        return float(np.add.reduce(values)) / len(values)
    counts = shares != 0
    return float(np.average(values[counts], weights=shares[counts])) if counts.any() else 0.0


def _compute_ovo_auc(scored: Scored, columns: Array, by_prevalence: bool) -> float:
    """The mean AUC over pairs of classes (Hand and Till, 2001).

    With every class given equal weight, a class's AUC against the rest is the mean of its AUCs
    against each other class. So this takes a sort per class rather than per pair.
    """
    sizes = np.bincount(columns, minlength=scored.scores.shape[1])
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        warn_undefined(_ONE_CLASS)
        return nan
    balancing_weights = (1 / np.maximum(sizes, 1))[columns]
    level = _compute_areas(columns, scored.scores, balancing_weights, 0)[present, _ROC]
    if not by_prevalence:
        return float(level.mean())
    plain = _compute_areas(columns, scored.scores, None, 0)[present, _ROC]
    shares = sizes[present] / len(columns)
    return float(shares @ level + (1 - shares) @ plain / (len(present) - 1)) / 2


def _compute_multiclass_auc(
    scored: Scored, labels: Any, multi_class: str, average: str | None
) -> Any:
    if multi_class == "raise":
        raise ValueError("With more than two classes, multi_class must be 'ovr' or 'ovo'.")
    check_option(
        "average", average, ("macro", "weighted", None, "micro")[: 3 + (multi_class == "ovr")]
    )
    columns = scored.map_to_sorted_columns(labels)
    if scored.scores.ndim == 1 or scored.losses(columns, None, 1e-5).is_unnormalized:
        raise ValueError("y_score must hold probabilities that sum to 1 across the classes.")
    if multi_class == "ovr":
        return _average_over_columns(_ROC, scored, columns, average)
    if average is None:
        raise NotImplementedError("multi_class='ovo' needs an average: 'macro' or 'weighted'.")
    if scored.weights.values is not None:
        raise ValueError("sample_weight cannot be used with multi_class='ovo'.")
    return _compute_ovo_auc(scored, columns, average == "weighted")


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The chance that a positive row scores above a negative one, with ties counting half.

    Parameters
    ----------
    y_true : array-like
        Labels, of which the greater of two is positive; or a multilabel matrix.
    y_score : array-like
        One score a row; a probability for each sorted class; or a score for each label.
    average : {"macro", "micro", "weighted", "samples"} or None
        How to combine classes or labels, as in `precision_recall_fscore_support`.
    sample_weight : array-like, optional
        A weight for each row, not negative.
    max_fpr : float, optional
        Use the curve only up to this false positive rate. Not for multiclass targets.
    multi_class : {"raise", "ovr", "ovo"}
        For more than two classes: each against the rest, or each pair.
    labels : array-like, optional
        All the classes, sorted, when a multiclass `y_true` lacks some.

    Examples
    --------
    >>> foldwise.metrics.roc_auc_score([0, 0, 1, 1], [0.2, 0.6, 0.5, 0.9])
    0.75
    """
    check_option("average", average, _AVERAGES)
    check_option("multi_class", multi_class, ("raise", "ovr", "ovo"))
    limit = 1 if max_fpr is None else check_real("max_fpr", max_fpr, 0, 1)
    if limit == 0:
        raise ArgumentError("max_fpr must be above 0.")
    scored = get_scored(y_true, y_score, sample_weight, "y_score")
    scored.weights.check_non_negative()
    if scored.truth.ndim == 2:
        scored.require_columns(len(scored.classes))
        return _average_over_columns(_ROC, scored, scored.truth, average, limit)
    if len(scored.classes) > 2 or scored.scores.shape[1:] > (2,):
        if limit < 1:
            raise ValueError("max_fpr cannot be used with more than two classes.")
        return _compute_multiclass_auc(scored, labels, multi_class, average)
    scored.require_one_column()
    return _compute_column_areas(
        _ROC, scored.truth, scored.scores, scored.weights.values, 1, limit
    )[0].item()


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """The precision at each positive row's score, averaged over those rows.

    A binary target takes scores for `pos_label`. Others take a column for each sorted class or
    label, combined by `average` as in `roc_auc_score`.
    """
    check_option("average", average, _AVERAGES)
    scored = get_scored(y_true, y_score, sample_weight, "y_score")
    if scored.truth.ndim == 2 or len(scored.classes) > 2:
        if pos_label != 1:
            raise ValueError("pos_label applies only to a binary y_true; leave it at 1.")
        scored.require_columns(len(scored.classes))
        return _average_over_columns(_PRECISION, scored, scored.truth, average)
    scored.require_one_column()
    positive = scored.get_class_code(pos_label)
    if positive == 2:
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes, {scored.classes}.")
    return _compute_column_areas(
        _PRECISION, scored.truth, scored.scores, scored.weights.values, positive
    )[0].item()


def top_k_accuracy_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
) -> float:
    """The share of rows whose class is among their `k` best scored; the count if not `normalize`.

    `y_score` has a column for each sorted class, and later columns win ties. For two classes it is
    one column, cut at 0.5 if it lies within 0 to 1 and otherwise at 0.
    """
    k = check_integer("k", k, 1)
    scored = get_scored(y_true, y_score, sample_weight, "y_score")
    scored.reject_multilabel()
    columns, scores, weights = (
        scored.map_to_sorted_columns(labels),
        scored.scores,
        scored.weights.values,
    )
    classes = scores.shape[1] if scores.ndim == 2 else 2
    if k >= classes:
        warn_undefined(f"k={k} covers all {classes} classes, so the score is perfect by design.")
    if classes == 2:
        scored.require_one_column()
        require_finite("y_score", scores)
        cut = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
        predicted = scores > cut if k == 1 else columns
        hits, _ = _core.count_matches(columns, predicted, weights) or _raise_for_scores(scores)
    else:
        hits = _core.top_k_hits(columns, _make_rankable(scores)[0], weights, min(k, classes))
    if isnan(hits):
        _raise_for_scores(scores)
    return scored.weights.mean(hits) if check_bool("normalize", normalize) else hits
