"""A scorer from `make_scorer`, applied to cached predictions."""

import numpy as np

from .. import metrics
from .._data.copying import copy_input
from .._errors import warn
from .._inputs.numbers import as_numbers
from .._inputs.targets import as_target, recode_labels
from .._sklearn_compat import ScorerParts
from .._types import Data, Params
from ..metrics._registry import get_metric_spec, get_native_metric
from .predictor import PredictionCache, align_class_columns, select_class_scores
from .undefined import encode_target

_BRIER_METRICS = (metrics.brier_score_loss, metrics.d2_brier_score)
# A trial of more classes than this would take a large table.
_MAX_TRIAL_CLASSES = 1000


class MetricScorer:
    def __init__(self, parts: ScorerParts) -> None:
        native = get_native_metric(parts.metric)
        self.is_native = native is not None
        self.metric = native or parts.metric
        self.spec = get_metric_spec(parts.metric)
        self.sign = parts.sign
        self.options = parts.options
        self.methods = parts.methods
        self._pos_label = parts.pos_label
        self._reads_class_columns = self.is_native and bool(self.spec and self.spec.reads_scores)

    def __call__(
        self, predictions: PredictionCache, is_classifier: bool, y: Data, params: Params
    ) -> Data:
        if params and (overridden := self.options.keys() & params.keys()):
            warn(f"Metadata overrides the scorer's own {sorted(overridden)}.")
        options = self.options | params
        method = predictions.select_method(self.methods)
        predicted = predictions.get_response(method)
        if is_classifier and method != "predict":
            y, predicted = self._match_classes(predictions, method, y, options)
        if not self.is_native:
            y, predicted = copy_input(y), copy_input(predicted)
        return self.sign * self.metric(y, predicted, **options)

    def _match_classes(
        self, predictions: PredictionCache, method: str, y: Data, options: Params
    ) -> tuple[Data, Data]:
        """The true values and the scores as the metric reads them. May add to `options`."""
        scores, trained = predictions.get_response(method), predictions.predictor.classes
        if isinstance(scores, list) or np.ndim(trained[0]):
            is_multilabel = isinstance(scores, list) and all(len(each) <= 2 for each in trained)
            return y, np.column_stack([each[:, -1] for each in scores]) if is_multilabel else scores
        classes = np.asarray(trained).tolist()
        if np.ndim(y) == 2 and np.shape(y)[1] > 1:
            return y, scores
        infers_labels = self._reads_class_columns and options.get("labels") is None
        encoded = encode_target(y) if infers_labels else None
        if encoded is not None and encoded[0] != classes:
            tested, codes = encoded
            scores, classes = align_class_columns(scores, method, classes, tested)
            if len(classes) > 2 and self._is_mean_of_areas(options):
                # A class that is not tested has no area, so the mean leaves it out.
                columns = recode_labels(np.arange(len(tested)), tested, classes)
                return codes[:, None] == np.arange(len(tested)), scores[:, columns]
            if self.metric is not metrics.average_precision_score:
                options["labels"] = classes
        if len(classes) > 2:
            return y, scores
        positive = options.get("pos_label", self._pos_label)
        if positive is not None and positive not in classes:
            raise ValueError(f"pos_label={positive!r} is not one of the classes, {classes}.")
        if positive is None and self.metric in _BRIER_METRICS:
            options["pos_label"] = classes[-1]
        column = 1 if positive is None else classes.index(positive)
        if scores is predictions.get_response(method):
            return y, predictions.get_class_scores(method, column)
        return y, select_class_scores(scores, method, column)

    def _is_mean_of_areas(self, options: Params) -> bool:
        is_precision = self.metric is metrics.average_precision_score
        is_one_vs_rest = is_precision or options.get("multi_class") == "ovr"
        return is_one_vs_rest and options.get("average", "macro") in ("macro", "weighted")

    def check_target(self, y: Data) -> None:
        """Raises if no predictions could be scored against a target like `y`."""
        if not (self.is_native and self.spec):
            return
        options = self.options
        predicted: Data
        if self.spec.is_continuous:
            y = as_numbers("y", y)
            if len(y) < 2:
                return
            predicted = np.ones(y.shape, np.uint8)
        elif (encoded := encode_target(y)) is None:
            # Every label is both present and absent, so the trial has nothing to warn about.
            label_count = as_target("y", y).shape[1]
            y = np.arange(label_count) % 2 == np.arange(2)[:, None]
            predicted = y / y.sum(axis=1, keepdims=True) if self.spec.reads_scores else y
        else:
            y = predicted = encoded[0]
            if len(y) < 2 or options.get("labels") is not None:
                return
            if self.spec.reads_scores:
                is_binary = len(y) == 2 or self.methods == ("predict",)
                is_trivial = self.metric is metrics.top_k_accuracy_score
                if len(y) > _MAX_TRIAL_CLASSES or is_trivial:
                    return
                predicted = np.full(len(y) if is_binary else (len(y), len(y)), 1 / len(y))
                if self.metric in _BRIER_METRICS:
                    options = {"pos_label": y[-1]} | options
        self.metric(y, predicted, **options)
