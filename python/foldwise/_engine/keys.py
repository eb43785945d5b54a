"""Keys that are equal for estimators and parameters that would give equal fits."""

import pickle
from collections.abc import Collection
from hashlib import sha256
from inspect import isroutine

import numpy as np
from sklearn.base import BaseEstimator

from .._data.dataset import SampleParams
from .traits import is_estimator

_SCALAR_TYPES = (type(None), int, float, str, np.number, slice)


def make_key(value: object) -> object:
    if isinstance(value, _SCALAR_TYPES):
        return type(value), repr(value)
    if isinstance(value, (list, tuple)):
        return type(value), *map(make_key, value)
    if isinstance(value, dict):
        return dict, *map(make_key, value.items())
    if is_estimator(value):
        return make_estimator_key(value)
    if isinstance(value, type) or isroutine(value):
        return id(value)
    try:
        # Cloning copies such objects, so their identity says nothing.
        return sha256(pickle.dumps(value)).digest()
    except Exception:
        return id(value)


def make_estimator_key(estimator: BaseEstimator, ignored: Collection[str] = ()) -> object:
    # A custom clone may keep fitted state, or state that is not in the attributes.
    clone_method = getattr(type(estimator), "__sklearn_clone__", BaseEstimator.__sklearn_clone__)
    if clone_method is not BaseEstimator.__sklearn_clone__:
        return id(estimator)
    attributes = dict(vars(estimator))
    # LightGBM's set_params stores a second copy of each value here.
    if ignored and isinstance(copies := attributes.get("_other_params"), dict):
        attributes["_other_params"] = {k: copies[k] for k in sorted(copies) if k not in ignored}
    items = sorted(attributes.items())
    return type(estimator), *((k, make_key(v)) for k, v in items if k not in ignored)


def make_params_key(params: SampleParams) -> object:
    return tuple((name, id(value)) for name, value in (params.per_sample | params.constant).items())
