"""The inputs of a driver, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from .._errors import warn
from .._inputs.containers import check_consistent_length, count_rows, get_library
from .._inputs.similar_labels import describe_similar_labels
from .._inputs.take import make_indexable, take_rows
from .._inputs.targets import convert_object_labels
from .._splitters.nested import SplitConstraint
from .._types import CrossValidator, Data, Indices, Params
from .copying import copy_input

# A validation set has its own samples, even if it has as many as X.
_VALIDATION_PARAMS = ("X_val", "y_val", "sample_weight_val")


@dataclass(frozen=True, eq=False)
class SampleParams:
    """Keyword arguments, of which those with one value per sample are split along with X."""

    per_sample: Params = field(default_factory=dict)
    constant: Params = field(default_factory=dict)

    @classmethod
    def from_params(cls, params: Mapping[str, object], X: Data, y: Data = None) -> Self:
        names = [name for name, value in params.items() if _is_per_sample(name, value, X)]
        per_sample = {name: params[name] for name in names}
        check_consistent_length({"X": X, "y": y} | per_sample)
        constant = {name: value for name, value in params.items() if name not in per_sample}
        return cls({name: make_indexable(value) for name, value in per_sample.items()}, constant)

    def __bool__(self) -> bool:
        return bool(self.per_sample or self.constant)

    def get_names(self) -> list[str]:
        return [*self.per_sample, *self.constant]

    def select_step(self, step_name: str) -> SampleParams:
        """The parameters of one step of a pipeline, without their prefix."""
        prefix = f"{step_name}__"

        def select(params: Params) -> Params:
            return {k.removeprefix(prefix): v for k, v in params.items() if k.startswith(prefix)}

        return SampleParams(select(self.per_sample), select(self.constant))

    def take(self, indices: Indices | None) -> Params:
        """Copies, for the samples at `indices` or for all."""
        params = {
            name: copy_input(value) if isinstance(value, np.ndarray) else value
            for name, value in self.constant.items()
        }
        for name, value in self.per_sample.items():
            params[name] = copy_input(value) if indices is None else take_rows(value, indices)
        return params


def _is_per_sample(name: str, value: object, X: Data) -> bool:
    if name.rpartition("__")[2] in _VALIDATION_PARAMS:
        return False
    if isinstance(value, (str, bytes, Mapping, type)) or callable(getattr(value, "fit", None)):
        return False
    is_sized = hasattr(value, "__len__") or hasattr(value, "shape") or hasattr(value, "__array__")
    if not is_sized or getattr(value, "shape", None) == ():
        return False
    return count_rows(name, value) == count_rows("X", X)


@dataclass(frozen=True, eq=False)
class Dataset:
    X: Data
    y: Data
    groups: Data
    sample_count: int
    fit_params: SampleParams = SampleParams()
    score_params: SampleParams = SampleParams()
    # Splits inside an estimator must respect what this one does: groups, or the order of time.
    splitter: CrossValidator | None = None
    # Replaces that, if this is itself the data of an inner search.
    constraint: SplitConstraint | None = None

    @cached_property
    def plain_y(self) -> Data:
        """A numeric series as an array, which is far quicker to slice and scores the same."""
        y = self.y
        is_series = get_library(y) == "pandas" and y.ndim == 1
        is_numeric = is_series and isinstance(y.dtype, np.dtype) and y.dtype.kind in "biuf"
        return y.to_numpy() if is_numeric else y


def make_dataset(X: Data, y: Data, groups: Data, is_classifier: bool) -> Dataset:
    """Every driver's data passes through here."""
    count_rows("X", X)
    sample_count = check_consistent_length({"X": X, "y": y, "groups": groups})
    if y is not None:
        y = convert_object_labels(y)
    for name, labels in (("y", y if is_classifier else None), ("groups", groups)):
        if labels is not None and (message := describe_similar_labels(name, labels)):
            warn(message)
    return Dataset(make_indexable(X), make_indexable(y), make_indexable(groups), sample_count)
