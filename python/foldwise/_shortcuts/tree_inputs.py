"""The data and parameters of a tree or forest, in the form that the kernel takes."""

from math import ceil
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.class_weight import compute_sample_weight

from .. import _core
from .._inputs.containers import get_library
from .._inputs.parameters import is_integer
from .._types import Array, Data
from .arrays import as_exact_array, as_numeric_array
from .base import decline_invalid_input, require

# Integers below this are exact in float64.
_MAX_EXACT_INTEGER = 2.0**53
# Above this, the float32 sums in scikit-learn's validation may overflow and warn.
_MAX_MAGNITUDE = 1e28
# scikit-learn warns of too many classes only with more samples than this.
_MAX_UNCHECKED_SAMPLE_COUNT = 20
# It warns of a fractional max_samples that gives fewer draws than this.
_MIN_DRAW_COUNT = 10


class Target(NamedTuple):
    # Class indices or integer targets, as int32.
    values: Array
    classes: Array | None


class Sampling(NamedTuple):
    # Integer weights, or with `draw_count` the bootstrap's CDF if it is not uniform.
    weights: Array | None
    draw_count: int | None


class TreeParams(NamedTuple):
    criterion: str
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    max_features: int
    min_impurity_decrease: float


def is_forest(estimator: BaseEstimator) -> bool:
    return hasattr(estimator, "n_estimators")


def is_integer_valued(values: Array) -> bool:
    return values.dtype.kind in "biu" or bool((values == np.rint(values)).all())


def convert_features(X: Data) -> Array:
    array = as_numeric_array(X)
    require(array.ndim == 2, f"X has shape {array.shape}")
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(array, np.float32)
    # Other containers may reach float32 by way of float64, which rounds large integers twice.
    limit = _MAX_MAGNITUDE if isinstance(X, np.ndarray) else _MAX_EXACT_INTEGER
    magnitude = max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None))
    require(not magnitude >= limit, f"X has a value of magnitude {limit:.0e} or more")
    return values


def encode_target(estimator: BaseEstimator, y: Data) -> Target:
    is_known = get_library(y) in ("pandas", "polars") or type(y) in (np.ndarray, list, tuple)
    require(is_known, f"y is a {type(y).__name__}")
    with decline_invalid_input():
        array = np.asarray(y)
    require(array.ndim == 1 and array.size, f"y has shape {array.shape}")
    if array.dtype.kind in "biuf":
        is_small = is_classifier(estimator) and array.dtype.kind != "f"
        is_small = is_small or np.abs(array.astype(float)).max() < 2**31
        require(is_small and is_integer_valued(array), "y has a value that is not a 32-bit integer")
    else:
        is_text = array.dtype.kind == "U" or all(type(label) is str for label in array.tolist())
        require(is_text and is_classifier(estimator), f"y has dtype {array.dtype}")
    if not is_classifier(estimator):
        return Target(array.astype(np.int32), None)
    # scikit-learn converts these to float64, and so predicts floats.
    is_nullable = hasattr(getattr(y, "dtype", None), "numpy_dtype") and array.dtype.kind in "biuf"
    require(not is_nullable, "y has a nullable dtype")
    classes, indices = np.unique(array, return_inverse=True)
    has_few_classes = len(array) <= _MAX_UNCHECKED_SAMPLE_COUNT or 2 * len(classes) <= len(array)
    require(has_few_classes, "y has more classes than half its samples")
    return Target(indices.astype(np.int32), classes)


def resolve_params(estimator: BaseEstimator, sample_count: int, feature_count: int) -> TreeParams:
    def resolve_count(value: float) -> int:
        count = int(value) if is_integer(value) else ceil(value * sample_count)
        return min(count, sample_count + 1)

    return TreeParams(
        estimator.criterion,
        int(min(estimator.max_depth or sample_count, sample_count)),
        resolve_count(estimator.min_samples_split),
        resolve_count(estimator.min_samples_leaf),
        min(_resolve_max_features(estimator.max_features, feature_count), feature_count),
        float(estimator.min_impurity_decrease),
    )


def _resolve_max_features(value: str | float | None, feature_count: int) -> int:
    if value is None:
        return feature_count
    if isinstance(value, str):
        return max(int({"sqrt": np.sqrt, "log2": np.log2}[value](feature_count)), 1)
    return int(value) if is_integer(value) else max(int(value * feature_count), 1)


def resolve_sampling(estimator: BaseEstimator, target: Target, sample_weight: Data) -> Sampling:
    sample_count = len(target.values)
    weights = _combine_weights(estimator, target, sample_weight)
    if getattr(estimator, "bootstrap", False):
        draw_count = _count_draws(estimator.max_samples, sample_count, weights)
        check_sums_are_exact(target, draw_count)
        if weights is None:
            return Sampling(None, draw_count)
        cdf = np.cumsum(weights / weights.sum())
        return Sampling(cdf / cdf[-1], draw_count)
    weights = np.ones(sample_count) if weights is None else weights
    require(is_integer_valued(weights), "a sample weight or class weight is not an integer")
    check_sums_are_exact(target, weights.sum())
    return Sampling(weights.astype(np.uint32), None)


def _combine_weights(estimator: BaseEstimator, target: Target, sample_weight: Data) -> Array | None:
    weights = None
    if sample_weight is not None:
        weights = as_exact_array(sample_weight).astype(np.float64)
        require(weights.shape == target.values.shape, f"sample_weight has shape {weights.shape}")
        _check_weights(weights)
    if target.classes is not None and estimator.class_weight is not None:
        is_dependent = isinstance(estimator.class_weight, str) and weights is not None
        require(not is_dependent, "class_weight='balanced' is combined with sample_weight")
        with decline_invalid_input():
            factors = compute_sample_weight(estimator.class_weight, target.classes[target.values])
        weights = factors if weights is None else weights * factors
        _check_weights(weights)
    return weights


def _check_weights(weights: Array) -> None:
    is_valid = weights.min() >= 0 and 0 < weights.max() < _MAX_MAGNITUDE
    require(is_valid, "the weights are negative, not finite or all zero")


def _count_draws(max_samples: float | None, sample_count: int, weights: Array | None) -> int:
    if max_samples is None:
        return sample_count
    if is_integer(max_samples):
        return int(max_samples)
    draw_count = int(max_samples * (sample_count if weights is None else weights.sum()))
    is_enough = draw_count >= max(_MIN_DRAW_COUNT, sample_count ** (1 / 3))
    require(is_enough, f"max_samples={max_samples} gives so few samples that the fit warns")
    return draw_count


def check_sums_are_exact(target: Target, total_weight: float) -> None:
    is_small = max(total_weight, len(target.values)) <= _core.MAX_TOTAL_WEIGHT
    require(is_small, f"the sample count or total weight exceeds {_core.MAX_TOTAL_WEIGHT}")
    if target.classes is None:
        bound = float(np.abs(target.values).max()) ** 2 * total_weight
        require(bound < _MAX_EXACT_INTEGER, "the sum of squares of y may be inexact in float64")
