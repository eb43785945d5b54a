"""Whether a metric is defined on a subset's true values, whatever the predictions are."""

from collections.abc import Mapping

import numpy as np

from .._inputs.labels import encode_classes
from .._inputs.numbers import as_numbers
from .._inputs.targets import Indicator, as_target
from .._types import Array, Data, Params
from ..metrics._common import shared
from ..metrics._registry import Requirement

# A class is rare, and so may be absent from a sound split, if it is under both of these: its share
# of y, and the count expected in a subset of that size.
_RARE_SHARE, _RARE_COUNT = 0.1, 5


@shared
def encode_target(y: Data) -> tuple[list[object], Array] | None:
    """The classes and codes of `y`, unless it is multilabel."""
    target = as_target("y", y)
    if type(target) is Indicator:
        return None
    labels = encode_classes("y", target)
    return labels.classes(), labels.partition.ids()


def compute_class_shares(y: Data) -> dict[object, float]:
    encoded = encode_target(y)
    if encoded is None:
        return {}
    classes, codes = encoded
    return dict(zip(classes, (np.bincount(codes) / len(codes)).tolist(), strict=True))


def describe_undefined(
    requirement: Requirement, options: Params, y: Data, class_shares: Mapping[object, float]
) -> str | None:
    """Why the metric is undefined on `y`, a subset of a target with these `class_shares`."""
    if requirement is Requirement.VARIANCE:
        is_explicit = "force_finite" in options
        is_constant = not is_explicit and _is_constant(y, options.get("sample_weight"))
        return "y is constant" if is_constant else None
    encoded = encode_target(y)
    if encoded is None:
        return None
    classes, codes = encoded
    if requirement is Requirement.AVERAGED_CLASSES:
        if "zero_division" in options or options.get("labels") is not None:
            return None
        average = options.get("average", "binary")
        if average == "binary":
            positive = options.get("pos_label", 1)
            is_absent = positive in class_shares and positive not in classes
            return f"y lacks the positive class {positive!r}" if is_absent else None
        if average != "macro":
            return None
    if len(classes) == 1:
        return "y has only one class"
    if requirement is Requirement.ALL_CLASSES and len(classes) < len(class_shares):
        present = set(classes)
        for label, share in class_shares.items():
            is_common = share >= _RARE_SHARE or share * len(codes) >= _RARE_COUNT
            if is_common and label not in present:
                return f"y lacks class {label!r}"
    return None


def _is_constant(y: Data, sample_weight: Data) -> bool:
    values = as_numbers("y", y)
    if sample_weight is not None:
        values = values[as_numbers("sample_weight", sample_weight).ravel() != 0]
    if len(values) == 0 or (values.ndim == 1 and values[0] != values[-1]):
        return False
    return bool((values == values[0]).all())
