"""A hash of data and estimators that covers the source of the user's functions and classes.

No hash sees everything that a fit depends on, so a checkpoint also verifies what it restores.
"""

import inspect
import sys
from contextlib import suppress
from types import FunctionType, ModuleType

import numpy as np
from joblib.hashing import NumpyHasher

_LIBRARIES = {"foldwise", "numpy", "pandas", "polars", "pyarrow", "scipy", "sklearn"}
_CONSTANT_TYPES = (type(None), int, float, str, FunctionType)


def compute_fingerprint(value: object) -> str:
    return str(_Hasher(hash_name="sha256", coerce_mmap=True).hash(value))[:32]


def _describe_module(name: str) -> tuple[str, str]:
    package = name.partition(".")[0]
    return name, str(getattr(sys.modules.get(package), "__version__", ""))


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    return package in _LIBRARIES or package in sys.stdlib_module_names


def _get_source(function: FunctionType) -> str:
    """Of the function itself, even if `functools.wraps` gave it another's name."""
    with suppress(OSError, TypeError):
        return inspect.getsource(function.__code__)
    return ""


def _describe_function(function: FunctionType) -> object:
    module = function.__globals__.get("__name__", "")
    name = _describe_module(module), function.__code__.co_qualname
    if _is_library(module):
        return name
    enclosed = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            enclosed.append(cell.cell_contents)
    # By convention these are constants. Other globals may be counters, which would never match.
    enclosed += [
        function.__globals__.get(name) for name in function.__code__.co_names if name.isupper()
    ]
    constants = [value for value in enclosed if isinstance(value, _CONSTANT_TYPES)]
    return name, _get_source(function), function.__defaults__, function.__kwdefaults__, constants


def _describe_class(kind: type) -> object:
    name = _describe_module(kind.__module__), kind.__qualname__
    if _is_library(kind.__module__):
        return name
    members = (getattr(member, "__func__", member) for member in vars(kind).values())
    methods = [inspect.unwrap(member) for member in members if isinstance(member, FunctionType)]
    sources = [_get_source(method) for method in methods if isinstance(method, FunctionType)]
    return name, kind.__bases__, sorted(sources)


class _Hasher(NumpyHasher):  # type: ignore[misc]
    """joblib hashes a function or a class by its name alone."""

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self._described: set[FunctionType | type] = set()

    def save(self, value: object) -> None:
        if isinstance(value, np.ma.MaskedArray):
            value = "masked", value.data, np.ma.getmaskarray(value)
        elif isinstance(value, frozenset):
            value = "frozenset", set(value)
        elif isinstance(value, ModuleType):
            value = _describe_module(value.__name__)
        elif isinstance(value, (FunctionType, type)):
            if value not in self._described:
                self._described.add(value)
                is_class = isinstance(value, type)
                super().save(_describe_class(value) if is_class else _describe_function(value))  # type: ignore[arg-type]
            value = value.__qualname__
        super().save(value)
