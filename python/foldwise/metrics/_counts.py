"""The summaries of true against predicted labels."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._inputs.numbers import NUMERIC, Weights, as_weights, require_rows
from .._inputs.targets import Indicator, as_label_list, as_target, encode_jointly, recode_labels
from .._types import Array
from ._common import check_metric_alignment, reject_multilabel, shared

# A confusion matrix of more classes would take over 8 GB, and building it twice that.
MAX_MATRIX_CLASSES = 2**15


class Outcomes(NamedTuple):
    classes: list[Any]
    # Rows of true positives, false negatives and false positives; a column for each class.
    table: Array


class Targets:
    """Truth, prediction and weights that agree in kind and length."""

    __slots__ = ("is_multilabel", "predicted", "truth", "weights")

    def __init__(self, y_true: Any, y_pred: Any, sample_weight: Any) -> None:
        self.truth = truth = as_target("y_true", y_true)
        self.predicted = predicted = as_target("y_pred", y_pred)
        require_rows("y_pred", len(predicted), len(truth))
        self.weights: Weights = as_weights(sample_weight, len(truth))
        check_metric_alignment(y_true, y_pred, sample_weight)
        self.is_multilabel = type(truth) is Indicator
        if self.is_multilabel != (type(predicted) is Indicator):
            raise ValueError("y_true and y_pred must both be multilabel matrices, or neither.")
        if self.is_multilabel and truth.shape != predicted.shape:
            raise ValueError(f"y_true has shape {truth.shape} but y_pred has {predicted.shape}.")

    def reject_multilabel(self) -> None:
        reject_multilabel(self.is_multilabel)

    def _are_numbers(self) -> bool:
        return (
            type(self.truth) is type(self.predicted) is np.ndarray
            and self.truth.dtype.char in NUMERIC
            and self.predicted.dtype.char in NUMERIC
        )

    @shared
    def codes(self) -> tuple[list[Any], Array, Array]:
        return encode_jointly(self.truth, self.predicted)

    def matches(self) -> tuple[float, float]:
        """The weight of the rows that are wholly right, and of the others."""
        weights = self.weights.values
        if self.is_multilabel:
            _, missed, extra = self.count_indicator_outcomes(None, by_row=True)
            is_wrong = np.logical_or(missed, extra)
            found = _core.count_matches(is_wrong, np.zeros_like(is_wrong), weights)
        else:
            found = (
                _core.count_matches(self.truth, self.predicted, weights)
                if self._are_numbers()
                else None
            )
        found = found or _core.count_matches(*self.codes()[1:], weights)
        assert found is not None, "codes are integers"
        return found

    def _count_few(self, as_matrix: bool) -> tuple[list[Any], Array] | None:
        """Most labels are a few small integers, which need no encoding."""
        if not self._are_numbers():
            return None
        return _core.count_few_classes(self.truth, self.predicted, self.weights.values, as_matrix)

    @shared
    def outcomes(self) -> Outcomes:
        if self.is_multilabel:
            return Outcomes(
                list(range(self.truth.shape[1])), self.count_indicator_outcomes(None, by_row=False)
            )
        found = self._count_few(as_matrix=False)
        if found is not None:
            return Outcomes(*found)
        classes, truth, predicted = self.codes()
        return Outcomes(
            classes, _core.count_outcomes(truth, predicted, self.weights.values, len(classes))
        )

    def select_outcomes(self, labels: Any, by_row: bool = False) -> Array:
        """The table of `outcomes` for some classes, or with a column for each row."""
        if by_row and not self.is_multilabel:
            raise ValueError("Results by sample need a multilabel matrix as y_true.")
        if by_row or (self.is_multilabel and labels is not None):
            return self.count_indicator_outcomes(labels, by_row)
        classes, table = self.outcomes()
        if labels is None:
            return table
        requested = as_label_list(labels, classes)
        indices = recode_labels(np.arange(len(requested)), requested, classes)
        return np.concatenate([table, np.zeros((3, 1))], axis=1)[:, indices]

    def count_indicator_outcomes(self, labels: Any, by_row: bool) -> Array:
        row_count, width = self.truth.shape
        columns = None
        if labels is not None:
            chosen = as_label_list(labels, [0])
            if not all(label in range(width) for label in chosen):
                raise ValueError(f"labels must be column numbers from 0 to {width - 1}.")
            columns, width = np.array(chosen, np.int64), len(chosen)
        ones = self.truth.ones(columns), self.predicted.ones(columns)
        return _core.count_indicators(ones, (row_count, width), self.weights.values, by_row)

    @shared
    def matrix(self, labels: Any) -> Array:
        """The weight of each pair of true and predicted class, among `labels` if given."""
        self.reject_multilabel()
        found = self._count_few(as_matrix=True) if labels is None else None
        if found is not None:
            return found[1]
        classes, truth, predicted = self.codes()
        requested = classes if labels is None else as_label_list(labels, classes)
        size = len(requested)
        if size > MAX_MATRIX_CLASSES:
            raise ValueError(
                f"A confusion matrix may have {MAX_MATRIX_CLASSES} classes, not {size}; "
                "multilabel_confusion_matrix has no such limit."
            )
        truth, predicted = (
            recode_labels(truth, classes, requested),
            recode_labels(predicted, classes, requested),
        )
        if truth.min() == size:
            raise ValueError("labels must hold at least one class that occurs in y_true.")
        cells = truth.astype(np.intp)
        cells *= size + 1
        cells += predicted
        counts = np.bincount(cells, self.weights.values, minlength=(size + 1) ** 2)
        return counts.reshape(size + 1, size + 1)[:size, :size]


get_targets = shared(Targets)
