"""Checks of scalar arguments."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._types import Seed


def is_integer(value: object) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def check_integer(name: str, value: Any, least: int, most: int | None = None) -> int:
    if type(value) is int or is_integer(value):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise ArgumentError(f"{name} must be an integer {bounds}, got {value!r}.")


def check_bool(name: str, value: object) -> bool:
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    raise ArgumentError(f"{name} must be True or False, got {value!r}.")


def make_random(random_state: Seed) -> _core.Random:
    """A fresh stream for a seed; for anything else, one that advances the caller's generator."""
    if type(random_state) is int and 0 <= random_state < 2**32:
        return _core.Random(random_state)
    if isinstance(random_state, (int, np.integer)):
        return _core.Random(check_integer("random_state", int(random_state), 0, 2**32 - 1))
    source: object = random_state
    if source is None or source is np.random:
        return _core.Random(np.random.get_bit_generator())
    if isinstance(source, np.random.RandomState):
        return _core.Random(source._bit_generator)
    if isinstance(source, np.random.Generator):
        return _core.Random(source.bit_generator)
    raise ArgumentError(
        f"random_state must be None, an integer, a RandomState or a Generator, got {source!r}."
    )


def make_random_if_shuffled(shuffle: object, random_state: Seed) -> _core.Random | None:
    return make_random(random_state) if check_bool("shuffle", shuffle) else None


def check_seed_is_used(shuffle: object, random_state: Seed) -> None:
    if not check_bool("shuffle", shuffle) and random_state is not None:
        raise ValueError(
            "random_state does nothing while shuffle is False: pass shuffle=True, or drop the seed."
        )


def check_real(name: str, value: Any, least: float, most: float) -> float:
    if (type(value) is float or isinstance(value, Real)) and least <= float(value) <= most:
        return float(value)
    raise ArgumentError(f"{name} must be a number from {least} to {most}, got {value!r}.")


def check_option(name: str, value: object, options: tuple[str | None, ...]) -> None:
    if not (value is None or isinstance(value, str)) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ArgumentError(f"{name} must be one of {listed}; got {value!r}.")
