"""How good predicted probabilities are."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from .._errors import ArgumentError, warn
from .._inputs.numbers import reject_cells
from .._inputs.parameters import check_bool, check_option
from .._inputs.targets import as_label_list
from .._types import Array
from ._common import warn_too_few_rows
from ._scored import Losses, Scored, get_scored


class _ProbabilityLosses(NamedTuple):
    scored: Scored
    # As `Scored.truth`, but by column of the probabilities.
    truth: Array
    losses: Losses

    def compute_class_shares(self) -> Array:
        """What the best constant model would predict, in any order."""
        weights = self.scored.weights
        if self.truth.ndim == 2:
            return np.asarray(np.average(self.truth, axis=0, weights=weights.values))
        if weights.values is None:
            return self.scored.partition.sizes() / weights.total
        counts = np.bincount(self.truth, weights.values)
        return np.asarray(counts / counts.sum())


def _check_probabilities(scored: Scored, truth: Array, losses: Losses) -> _ProbabilityLosses:
    if losses.leaves_unit_interval:
        reject_cells("y_proba", "values outside 0 to 1", (scored.scores < 0) | (scored.scores > 1))
    if losses.is_unnormalized:
        warn("The y_prob values do not sum to one in every row; pass probabilities.")
    return _ProbabilityLosses(scored, truth, losses)


def _compute_class_losses(scored: Scored, labels: Any) -> _ProbabilityLosses:
    """Columns follow the sorted classes. A single column is the second of two."""
    classes = scored.classes
    if labels is not None:
        listed = as_label_list(labels, classes)
        classes = sorted(set(listed))
        if classes != listed:
            warn(f"The columns of y_proba are taken to follow the sorted labels, {classes}.")
    if len(classes) < 2:
        raise ValueError(f"Only one class is known, {classes}; name all the classes in labels.")
    scored.require_columns(len(classes), one_column_is_binary=True)
    if scored.truth.ndim == 2:
        if classes != scored.classes:
            raise ValueError("For a matrix as y_true, labels can only be its column numbers.")
        return _check_probabilities(scored, scored.truth, _compute_cell_losses(scored))
    columns = scored.map_to_columns(classes)
    return _check_probabilities(scored, columns, scored.losses(columns, scored.weights.values))


def _compute_cell_losses(scored: Scored) -> Losses:
    """For a matrix as the truth, in which each one counts toward the log loss."""
    scored.require_columns(scored.truth.shape[1])
    cells, weights = scored.truth.ravel(), scored.weights.values
    weights = None if weights is None else np.repeat(weights, scored.truth.shape[1])
    of_all = scored.losses(cells, weights)
    of_ones = scored.losses(cells, cells if weights is None else cells * weights)
    gaps = np.abs(scored.scores.sum(axis=1, dtype=np.float64) - 1)
    is_unnormalized = bool(gaps.max() > 1e-8 + sqrt(scored.epsilon))
    return Losses(of_ones.log, of_all.squared / 2, of_all.leaves_unit_interval, is_unnormalized)


def _compute_brier_losses(scored: Scored, pos_label: Any, labels: Any) -> _ProbabilityLosses:
    if scored.scores.ndim == 2:
        return _compute_class_losses(scored, labels)
    scored.reject_multilabel()
    classes = scored.classes
    scored.require_columns(max(len(classes), 2), one_column_is_binary=True)
    if pos_label is None:
        if isinstance(classes[0], (str, bytes)):
            raise ValueError(f"pos_label must say which of {classes} y_proba is the chance of.")
        pos_label = 1 if scored.has_default_labels() else classes[-1]
    elif len(classes) == 2 and pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes, {classes}.")
    code = scored.get_class_code(pos_label)
    truth = scored.truth if code == 1 else scored.truth == code
    return _check_probabilities(scored, truth, scored.losses(truth, scored.weights.values))


def _resolve_y_proba(y_proba: Any, y_pred: Any) -> Any:
    if isinstance(y_pred, str) and y_pred == "deprecated":
        return y_proba
    if y_proba is not None:
        raise ArgumentError("y_pred is another name for y_proba; pass only y_proba.")
    warn("scikit-learn is dropping the name y_pred here; use y_proba.", FutureWarning)
    return y_pred


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The mean of -log(the probability given to the true class); the sum if not `normalize`.

    `y_proba` has a column for each class in sorted order, or one for the greater of two classes.
    `labels` names all the classes when `y_true` lacks some. Probabilities are clipped to one
    machine epsilon of their dtype from 0 and 1.

    Examples
    --------
    >>> round(foldwise.metrics.log_loss(["no", "yes"], [0.5, 0.5]), 4)
    0.6931
    """
    scored = get_scored(y_true, _resolve_y_proba(y_proba, y_pred), sample_weight, "y_proba")
    loss = _compute_class_losses(scored, labels).losses.log
    return scored.weights.mean(loss) if check_bool("normalize", normalize) else loss


def d2_log_loss_score(
    y_true: Any,
    y_proba: Any = None,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The share of `log_loss` that the model removes, against predicting the class shares."""
    scored = get_scored(y_true, _resolve_y_proba(y_proba, y_pred), sample_weight, "y_proba")
    if len(scored.truth) < 2:
        return warn_too_few_rows("D^2 score")
    fit = _compute_class_losses(scored, labels)
    shares = fit.compute_class_shares()
    baseline = -shares @ np.log(np.minimum(np.maximum(shares, 2.0**-52), 1 - 2.0**-52))
    return float(1 - scored.weights.mean(fit.losses.log) / baseline)


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared distance from the probabilities to the true class.

    One column is the probability of `pos_label`; several are as in `log_loss`. `scale_by_half`
    maps the range of 0 to 2 onto 0 to 1, which "auto" does for two classes.
    """
    scored = get_scored(y_true, y_proba, sample_weight, "y_proba")
    if isinstance(scale_by_half, str):
        check_option("scale_by_half", scale_by_half, ("auto",))
        scale_by_half = scored.scores.ndim == 1 or scored.scores.shape[1] == 2
    loss = scored.weights.mean(_compute_brier_losses(scored, pos_label, labels).losses.squared)
    return loss / 2 if check_bool("scale_by_half", scale_by_half) else loss


def d2_brier_score(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
) -> float:
    """The share of `brier_score_loss` that the model removes, against the class shares."""
    scored = get_scored(y_true, y_proba, sample_weight, "y_proba")
    if len(scored.truth) < 2:
        return warn_too_few_rows("D^2 score")
    fit = _compute_brier_losses(scored, pos_label, labels)
    shares = fit.compute_class_shares()
    return float(1 - scored.weights.mean(fit.losses.squared) / (shares @ (1 - shares)))
