"""A model's responses on one split, each computed once and matched to classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from .._data.split_data import SplitData, Subset
from .._inputs.targets import merge_classes
from .._types import Array, Data


@dataclass(frozen=True, slots=True)
class Predictor:
    """A fitted model whose response methods take a `Subset` instead of X."""

    # Tells which methods exist. It is fitted only if `data` is set.
    estimator: BaseEstimator
    classes: Data
    respond: Callable[[str, Subset], Data]
    data: SplitData | None = None
    # Whether an approximate shortcut reproduced this fit bit for bit.
    is_exact: bool = False

    @classmethod
    def from_estimator(cls, estimator: BaseEstimator, data: SplitData) -> Self:
        def respond(method: str, subset: Subset) -> Data:
            return getattr(estimator, method)(data.get_input(subset))

        return cls(estimator, getattr(estimator, "classes_", None), respond, data)


class PredictionCache:
    def __init__(self, predictor: Predictor, subset: Subset) -> None:
        self.predictor = predictor
        self.subset = subset
        self._responses: dict[str | tuple[str, int], Data] = {}

    def select_method(self, methods: tuple[str, ...]) -> str:
        estimator = self.predictor.estimator
        for method in methods:
            if method in self._responses or hasattr(estimator, method):
                return method
        raise AttributeError(f"{type(estimator).__name__} has no {' or '.join(methods)}.")

    def get_response(self, method: str) -> Data:
        if method not in self._responses:
            self._responses[method] = self.predictor.respond(method, self.subset)
        return self._responses[method]

    def get_class_scores(self, method: str, column: int) -> Data:
        """For one of two classes. Metrics share their summaries by this object's identity."""
        if (method, column) not in self._responses:
            scores = select_class_scores(self.get_response(method), method, column)
            self._responses[method, column] = scores
        return self._responses[method, column]


def select_class_scores(scores: Data, method: str, column: int) -> Data:
    if method == "decision_function":
        return scores if column else -scores
    if scores.shape[1] < 2:
        raise ValueError(f"{method} gave one column: the training rows have only one class.")
    return np.asarray(scores)[:, column]


def align_class_columns(
    scores: Data, method: str, trained: list[object], required: list[object]
) -> tuple[Array, list[object]]:
    """Columns for the trained and the required classes, sorted. An unseen class scores lowest."""
    scores, classes = np.asarray(scores), merge_classes("y and classes_", trained, required)
    if classes == trained:
        return scores, classes
    if scores.shape[1:] != (len(trained),) or (method == "decision_function" and len(trained) < 3):
        raise ValueError(
            f"{method} of shape {scores.shape}, from {len(trained)} training classes, cannot be "
            f"spread over {len(classes)} classes. Use a stratified splitter."
        )
    dtype = scores.dtype if scores.dtype.kind == "f" else np.dtype(float)
    lowest = 0 if method == "predict_proba" else np.finfo(dtype).min
    aligned = np.full((len(scores), len(classes)), lowest, dtype)
    columns = {label: column for column, label in enumerate(classes)}
    aligned[:, [columns[label] for label in trained]] = scores
    return aligned, classes
