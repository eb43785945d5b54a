"""Gives each thread that runs fits its own warning filters.

scikit-learn calls `warnings.catch_warnings` in every fit. It saves and restores attributes of the
`warnings` module, so overlapping calls lose each other's filters or leave them behind. Python's own
remedy, `-X context_aware_warnings`, can be chosen only at start-up. Without it, those attributes
are made thread-local while a thread needs that. All other threads keep the module's own.
"""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import NoReturn

from .._types import Params

_ATTRIBUTES = ("filters", "showwarning", "_showwarnmsg_impl")


class _ThreadState(threading.local):
    attributes: Params | None = None


_thread_state = _ThreadState()
_lock = threading.Lock()
_user_count = 0


def _get_attributes() -> Params:
    return _thread_state.attributes or vars(warnings)


def _make_property(name: str) -> property:
    return property(
        lambda _: _get_attributes()[name],
        lambda _, value: _get_attributes().__setitem__(name, value),
    )


class _ThreadLocalModule(ModuleType):
    filters = _make_property("filters")
    showwarning = _make_property("showwarning")
    _showwarnmsg_impl = _make_property("_showwarnmsg_impl")

    # Without this method, the interpreter's inline caches read a module's dict directly.
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"module 'warnings' has no attribute {name!r}")


def get_warning_state() -> Params:
    return {name: _get_attributes()[name] for name in _ATTRIBUTES}


def _add_users(change: int) -> None:
    global _user_count
    with _lock:
        _user_count += change
        warnings.__class__ = _ThreadLocalModule if _user_count else ModuleType


@contextmanager
def isolate_warning_filters(state: Params) -> Iterator[None]:
    """This thread uses a copy of `state`, from `get_warning_state` in the caller's thread."""
    if sys.flags.context_aware_warnings:
        yield
        return
    previous = _thread_state.attributes
    _add_users(1)
    _thread_state.attributes = state | {"filters": list(state["filters"])}
    try:
        yield
    finally:
        _thread_state.attributes = previous
        _add_users(-1)


@contextmanager
def isolate_secondary_thread() -> Iterator[None]:
    """For a driver that the caller runs on a thread of their own."""
    if threading.current_thread() is threading.main_thread():
        yield
    else:
        with isolate_warning_filters(get_warning_state()):
            yield
