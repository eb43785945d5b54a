"""Work over all the samples that every split reuses."""

import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple, cast

from .._errors import ShortcutUnsupportedError
from .._types import Data

MEMORY_BUDGET_BYTES = 1 << 30


class _Budget:
    def __init__(self) -> None:
        self.byte_count = 0
        self.lock = threading.RLock()


class _Declined(NamedTuple):
    reason: str


class FullInput:
    """Every sample of an input that no step has transformed: X, or some of its columns.

    Its precomputations are made once per process, and pickling drops them.
    """

    def __init__(self, X: Data, parent: FullInput | None = None) -> None:
        self.X = X
        self._budget: _Budget = parent._budget if parent else _Budget()
        self._values: dict[Hashable, object] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return FullInput, (self.X,)

    def precompute[T](self, key: Hashable, compute: Callable[[], T], byte_count: int = 0) -> T:
        """`compute` must not learn from the samples: some are test samples in every split.

        `byte_count` is charged to the memory budget. Copies of X are not, as X bounds them.
        """
        if key not in self._values:
            with self._budget.lock:
                if key not in self._values:
                    self._values[key] = self._compute(compute, byte_count)
        value = self._values[key]
        if isinstance(value, _Declined):
            raise ShortcutUnsupportedError(value.reason)
        return cast(T, value)

    def _compute(self, compute: Callable[[], object], byte_count: int) -> object:
        if self._budget.byte_count + byte_count > MEMORY_BUDGET_BYTES:
            return _Declined(f"its precomputation of {byte_count >> 20} MB exceeds the budget")
        try:
            value = compute()
        except ShortcutUnsupportedError as error:
            return _Declined(str(error))
        self._budget.byte_count += byte_count
        return value
