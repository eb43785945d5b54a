"""What the fits of one model gave."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier

from .._data.split_data import Subset
from .._engine import join_class_scores
from .._inputs.labels import encode_classes
from .._scoring.metric_scorer import MetricScorer
from .._scoring.predictor import PredictionCache, Predictor
from .._sklearn_compat import get_scorer_parts
from .._splitters.check import has_class_labels
from .._types import Array, Data, Scorer


def is_binary(y: Data) -> bool:
    return has_class_labels(y) and encode_classes("y", y).partition.n_parts == 2


def _is_multioutput(y: Data) -> bool:
    return bool(np.shape(y)[1:] > (1,))


@dataclass(frozen=True, eq=False)
class ModelResult:
    """Each list, and each array of scores or times, has one item per split."""

    # Unfitted.
    estimator: BaseEstimator
    # For all the rows.
    fit_params: dict[str, Array]
    # By metric name, with the scorer's sign. A metric that was not scored per split is absent.
    test_scores: dict[str, Array]
    train_scores: dict[str, Array]
    fit_times: Array
    score_times: Array
    # The fitted model's `classes_`. A multioutput classifier has a list of arrays.
    classes: list[Array | list[Array] | None]
    # By method name, what it returned for the test rows.
    responses: dict[str, list[Data]]
    # None unless the model is a search.
    best_params: list[dict[str, Any] | None]

    @property
    def total_seconds(self) -> float:
        return float(self.fit_times.sum() + self.score_times.sum())

    def concatenate_predictions(self) -> Array:
        """The output of `predict` for the test rows of all the splits, in order."""
        return _concatenate(self.responses["predict"])

    def concatenate_responses(self, method: str, y: Data) -> Array | list[Array]:
        if method == "predict":
            return self.concatenate_predictions()
        parts = self.responses[method]
        if isinstance(parts[0], list):
            return [np.concatenate(output) for output in zip(*parts, strict=True)]
        if _is_multioutput(y):
            return _concatenate(parts)
        return join_class_scores(method, y, self.classes, parts)

    def concatenate_binary_scores(self, y: Data, class_index: int = 1) -> Array | None:
        """The scores of one of two sorted classes, or None if the model has no such scores."""
        method = next((name for name in self.responses if name != "predict"), None)
        if method is None or not is_classifier(self.estimator) or not is_binary(y):
            return None
        scores = np.asarray(self.concatenate_responses(method, y))
        if method != "decision_function":
            return scores[:, class_index]
        return scores if class_index == 1 else -scores

    def score_pooled_responses(
        self,
        scorer: Scorer,
        methods: tuple[str, ...],
        y: Data,
        y_true: Data,
        sample_weight: Array | None,
    ) -> float:
        """`y` has all the rows. `y_true` and `sample_weight` have the splits' test rows."""
        method = next(name for name in methods if name in self.responses)
        response = self.concatenate_responses(method, y)
        classifier = is_classifier(self.estimator)
        classes = self._get_classes(y) if classifier else None
        predictor = Predictor(SimpleNamespace({method: None}), classes, lambda *_: response)
        parts = get_scorer_parts(scorer)
        assert parts is not None
        params = {} if sample_weight is None else {"sample_weight": sample_weight}
        predictions = PredictionCache(predictor, Subset.TEST)
        return float(MetricScorer(parts)(predictions, classifier, y_true, params))

    def _get_classes(self, y: Data) -> Array | list[Array] | None:
        if _is_multioutput(y):
            return self.classes[0]
        return np.array(encode_classes("y", y).classes())


def _concatenate(parts: list[Data]) -> Array:
    if sparse.issparse(parts[0]):
        return np.asarray(sparse.vstack(parts).toarray())
    return np.concatenate(parts)
