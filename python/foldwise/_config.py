"""Settings: one set for the process, which `config_context` overrides in one thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict, Unpack

from . import _core
from ._inputs.parameters import check_bool, check_integer

MAX_THREADS = 1024


class Settings(TypedDict, total=False):
    n_threads: int | None
    progress: bool | None
    shortcuts: bool


class _Overrides(threading.local):
    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}


def _check_threads(value: object) -> int | None:
    return None if value is None else check_integer("n_threads", value, 1, MAX_THREADS)


_CHECKS: dict[str, Callable[[object], object]] = {
    "n_threads": _check_threads,
    "shortcuts": lambda value: check_bool("shortcuts", value),
    "progress": lambda value: None if value is None else check_bool("progress", value),
}
_process: dict[str, Any] = {"n_threads": None, "progress": None, "shortcuts": True}
_overrides = _Overrides()


def _check_settings(settings: Settings) -> dict[str, Any]:
    for name in settings.keys() - _CHECKS.keys():
        raise TypeError(f"{name!r} is not a setting; the settings are {', '.join(_CHECKS)}.")
    return {name: _CHECKS[name](value) for name, value in settings.items()}


def _apply_thread_limits() -> None:
    local = _overrides.settings
    _core.set_process_threads(_process["n_threads"] or 0)
    _core.set_local_threads((local["n_threads"] or 0) if "n_threads" in local else None)


def get_config() -> dict[str, Any]:
    """Return the settings in force in this thread. `set_config` describes them."""
    return _process | _overrides.settings


def set_config(**settings: Unpack[Settings]) -> None:
    """Change settings for the whole process. An open `config_context` still takes precedence.

    Parameters
    ----------
    n_threads : int or None
        The most threads that one call may use. None, the default, means `OMP_NUM_THREADS` if that
        is set, and otherwise the available cores: up to 8 for a splitter or a metric.
    progress : bool or None
        Whether drivers show a progress bar. None, the default, shows one after two seconds, on a
        terminal or in a notebook only.
    shortcuts : bool
        Whether drivers may skip refits where they can get the same predictions. True by default.
    """
    _process.update(_check_settings(settings))
    _apply_thread_limits()


@contextmanager
def config_context(**settings: Unpack[Settings]) -> Iterator[None]:
    """Change the settings of `set_config` for one block, in this thread only.

    Examples
    --------
    >>> with foldwise.config_context(n_threads=1):
    ...     foldwise.get_config()["n_threads"]
    1
    """
    before = _overrides.settings
    _overrides.settings = before | _check_settings(settings)
    _apply_thread_limits()
    try:
        yield
    finally:
        _overrides.settings = before
        _apply_thread_limits()
