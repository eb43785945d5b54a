"""The one path from a failed shortcut to a real fit."""

import threading
from collections.abc import Callable
from dataclasses import replace
from traceback import format_exc

from .._data.split_data import SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._scoring.predictor import Predictor
from .._types import Data
from .results import FitTrace


def fall_back_on_error[T](name: str, trace: FitTrace, compute: Callable[[], T]) -> T | None:
    """None if the shortcut of this name fails. The caller must then do the real fit."""
    try:
        return compute()
    except ShortcutUnsupportedError as error:
        trace.declines += ((name, str(error)),)
    except Exception as error:
        trace.declines += ((name, f"it raised {type(error).__name__}"),)
        trace.shortcut_errors += (format_exc(),)
    return None


class Fallback[T]:
    """Uses what a shortcut derived until that fails, and from then on a real fit."""

    def __init__(self, name: str, trace: FitTrace, derived: T, fit_real: Callable[[], T]) -> None:
        self.derived = derived
        self._name = name
        self._trace = trace
        self._fit_real = fit_real
        self._real: T | None = None
        self._lock = threading.Lock()

    def call(self, compute: Callable[[T], Data]) -> Data:
        with self._lock:
            if self._real is None:
                output = fall_back_on_error(self._name, self._trace, lambda: compute(self.derived))
                if output is not None:
                    return output
                self._real = self._fit_real()
                names = list(self._trace.shortcuts)
                names.remove(self._name)
                self._trace.shortcuts = tuple(names)
        return compute(self._real)


def guard_predictor(fallback: Fallback[Predictor]) -> Predictor:
    def respond(method: str, subset: Subset) -> Data:
        return fallback.call(lambda predictor: predictor.respond(method, subset))

    return replace(fallback.derived, respond=respond)


def discard_errors_on_failure(predictor: Predictor, trace: FitTrace) -> Predictor:
    """If the real estimators raise too, the cause is the input and not a defect in a shortcut."""

    def respond(method: str, subset: Subset) -> Data:
        try:
            return predictor.respond(method, subset)
        except Exception:
            trace.shortcut_errors = ()
            raise

    return replace(predictor, respond=respond)


class GuardedData(SplitData):
    def __init__(self, fallback: Fallback[SplitData]) -> None:
        super().__init__(fallback.derived.indices)
        self.is_shareable = fallback.derived.is_shareable
        self._fallback = fallback

    def unwrap(self) -> SplitData:
        return self._fallback.derived

    def get_fit_input(self) -> Data:
        return self._fallback.call(lambda data: data.get_fit_input())

    def get_fit_target(self) -> Data:
        return self._fallback.derived.get_fit_target()

    def get_input(self, subset: Subset) -> Data:
        output = self._fallback.call(lambda data: data.get_input(subset))
        # An earlier step may be seen to draw from a global generator only now.
        self.is_shareable &= self._fallback.derived.is_shareable
        return output
