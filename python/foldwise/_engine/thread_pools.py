"""Limits on the BLAS and OpenMP thread pools, which end as they began."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController


@lru_cache(maxsize=1)
def _find_pools(module_count: int) -> list[LibController]:
    """The search takes milliseconds, and only an import can load another library."""
    return list(ThreadpoolController().lib_controllers)


def _is_per_thread(pool: LibController) -> bool:
    return "openmp" in (pool.user_api, getattr(pool, "threading_layer", None))


class _ProcessLimits:
    """Overlapping calls get the lowest limit among them, and the last one restores the pools."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._requests: Counter[int] = Counter()
        self._originals: dict[str, tuple[LibController, int]] = {}

    def update(self, pools: list[LibController], limit: int, change: int) -> None:
        with self._lock:
            self._requests[limit] += change
            for pool in pools:
                if pool.filepath not in self._originals:
                    self._originals[pool.filepath] = pool, pool.num_threads
            limits = list(+self._requests)
            for pool, original in self._originals.values():
                pool.set_num_threads(min([original, *limits]))
            # threadpoolctl would otherwise ignore the next request from another thread.
            OpenBLASController.clear_controlling_thread()
            if not limits:
                self._originals.clear()


_process_limits = _ProcessLimits()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process_limits.reset)


@contextmanager
def limit_thread_pools(limit: int | None, is_blas_only: bool = False) -> Iterator[None]:
    """Lowers BLAS for the process, and OpenMP for this thread. None changes nothing."""
    if limit is None:
        yield
        return
    pools = _find_pools(len(sys.modules))
    pools = [pool for pool in pools if pool.user_api == "blas" or not is_blas_only]
    shared = [pool for pool in pools if not _is_per_thread(pool)]
    originals = [(pool, pool.num_threads) for pool in pools if _is_per_thread(pool)]
    _process_limits.update(shared, limit, 1)
    try:
        for pool, original in originals:
            pool.set_num_threads(min(original, limit))
        yield
    finally:
        for pool, original in originals:
            pool.set_num_threads(original)
        _process_limits.update([], limit, -1)
