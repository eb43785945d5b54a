"""True classes beside scores or probabilities for them."""

from math import isfinite, sqrt
from typing import Any, NamedTuple

from .. import _core
from .._inputs.labels import encode_classes
from .._inputs.numbers import as_numbers, as_weights, require_finite, require_rows
from .._inputs.targets import Indicator, as_label_list, as_target, recode_labels
from .._types import Array
from ._common import check_metric_alignment, reject_multilabel, shared


class Losses(NamedTuple):
    log: float
    squared: float
    leaves_unit_interval: bool
    is_unnormalized: bool


class Scored:
    """`truth` holds codes into `classes`, or for a multilabel target is a boolean matrix."""

    __slots__ = ("classes", "epsilon", "name", "partition", "scores", "truth", "weights")

    def __init__(self, y_true: Any, scores: Any, sample_weight: Any, name: str) -> None:
        target = as_target("y_true", y_true)
        self.truth: Array
        if type(target) is Indicator:
            self.classes, self.truth = list(range(target.shape[1])), target.dense()
        else:
            labels = encode_classes("y_true", target)
            self.partition = labels.partition
            self.classes, self.truth = labels.classes(), labels.partition.ids()
        array = as_numbers(name, scores)
        require_rows(name, len(array), len(target))
        self.name, self.scores = name, array[:, 0] if array.shape[1:] == (1,) else array
        self.weights = as_weights(sample_weight, len(target))
        check_metric_alignment(y_true, scores, sample_weight, name)
        # How near to 0 and 1 a probability can be told from them.
        self.epsilon = _EPSILONS.get(
            getattr(getattr(scores, "dtype", None), "char", array.dtype.char), 2.0**-52
        )

    def reject_multilabel(self) -> None:
        reject_multilabel(self.truth.ndim == 2)

    def require_one_column(self) -> None:
        if self.scores.ndim == 2:
            raise ValueError(
                f"{self.name} must be one column, the positive class's, for a binary y_true; "
                f"its shape is {self.scores.shape}."
            )

    def require_columns(self, classes: int, one_column_is_binary: bool = False) -> None:
        columns = self.scores.shape[1] if self.scores.ndim == 2 else 1 + one_column_is_binary
        if columns != classes:
            raise ValueError(
                f"{self.name} has shape {self.scores.shape}, but needs a column for each of the "
                f"{classes} classes. Does y_true lack some? Most metrics take them as labels=."
            )

    def get_class_code(self, label: Any) -> int:
        """A code that no row has, if `label` does not occur."""
        return self.classes.index(label) if label in self.classes else len(self.classes)

    def has_default_labels(self) -> bool:
        """Whether 1 is unambiguously the positive class."""
        return self.classes in ([0, 1], [-1, 1], [0], [1], [-1])

    def map_to_columns(self, labels: list[Any]) -> Array:
        """The column of each row's class, where the columns follow `labels`."""
        unknown = set(self.classes).difference(labels)
        if unknown:
            raise ValueError(f"y_true has classes that labels lacks: {sorted(unknown)[:5]}.")
        return recode_labels(self.truth, self.classes, labels)

    def map_to_sorted_columns(self, labels: Any) -> Array:
        """As `map_to_columns`, for a `labels` argument that must be sorted or None."""
        listed = self.classes if labels is None else as_label_list(labels, self.classes)
        if labels is not None and listed != sorted(set(listed)):
            raise ValueError("labels must be sorted, with no class twice.")
        self.require_columns(len(listed), one_column_is_binary=True)
        return self.map_to_columns(listed)

    @shared
    def losses(
        self, columns: Array, weights: Array | None, tolerance: float | None = None
    ) -> Losses:
        """`columns` holds each row's true column, or one flag per cell of the scores."""
        scores = self.scores if len(columns) == len(self.scores) else self.scores.ravel()
        allowed = 1e-8 + (tolerance or sqrt(self.epsilon))
        found = Losses(*_core.probability_losses(columns, scores, weights, self.epsilon, allowed))
        if not isfinite(found.squared):
            require_finite(self.name, self.scores)
        return found


_EPSILONS = {"e": 2.0**-10, "f": 2.0**-23}
get_scored = shared(Scored)
