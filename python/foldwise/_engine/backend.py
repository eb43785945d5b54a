"""Runs tasks in this process: in the calling thread, or on several."""

import contextvars
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, nullcontext
from itertools import batched, chain, islice, zip_longest
from typing import Protocol

import sklearn

from .._config import config_context, get_config
from .._types import Params
from .executor import SplitExecutor
from .results import FitResult
from .tasks import Fit, Job, SplitTask
from .thread_policy import ThreadPolicy, get_thread_budget
from .thread_pools import limit_thread_pools
from .warning_filters import get_warning_state, isolate_warning_filters

type OnResult = Callable[[FitResult], None]


class Backend(Protocol):
    # Whether the fits draw from this process's global generators, in an order that we control.
    is_local: bool

    def run(self, tasks: Iterable[SplitTask], on_result: OnResult) -> None:
        """Takes tasks only as it needs them. Calls `on_result` in this thread, in any order."""


class SerialBackend:
    is_local = True

    def __init__(self, job: Job, policy: ThreadPolicy | None = None) -> None:
        self._job = job
        has_own_limits = policy is not None and len(set(policy.pool_limits)) > 1
        self._limits = policy.pool_limits if policy and has_own_limits else None

    def run(
        self,
        tasks: Iterable[SplitTask],
        on_result: OnResult,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        for task in tasks:
            executor = SplitExecutor(self._job, task)
            for fit in chain.from_iterable(task.batches):
                self.run_fit(executor, fit, on_result)
                if should_stop():
                    return
            # Frees this split's data before the next is generated.
            del executor

    def run_fit(self, executor: SplitExecutor, fit: Fit, on_result: OnResult) -> None:
        with limit_thread_pools(*self._limits[fit.candidate]) if self._limits else nullcontext():
            for result in executor.run(fit):
                on_result(result)


class _ThreadPool:
    """Runs batches on threads that have the caller's settings, and delivers their results."""

    def __init__(self, worker_count: int, is_large: bool, on_result: OnResult) -> None:
        thread_share = max(get_thread_budget() // worker_count, 1)
        self._pool_size = thread_share if is_large else 1
        self._config: Params = get_config() | {"n_threads": thread_share, "progress": False}
        self._sklearn_config = sklearn.get_config()
        self._warning_state = get_warning_state()
        self._on_result = on_result
        self._max_pending_count = 2 * worker_count
        self._pool = ThreadPoolExecutor(worker_count, thread_name_prefix="foldwise")
        self._pending: set[Future[None]] = set()
        self._finished: list[FitResult] = []
        self._is_closed = threading.Event()

    def submit(self, executor: SplitExecutor, batch: Sequence[Fit]) -> None:
        context = contextvars.copy_context()
        self._pending.add(self._pool.submit(context.run, self._run_batch, executor, batch))
        self.wait_until_below(self._max_pending_count)

    def _run_batch(self, executor: SplitExecutor, batch: Sequence[Fit]) -> None:
        with (
            isolate_warning_filters(self._warning_state),
            sklearn.config_context(**self._sklearn_config),
            config_context(**self._config),
            limit_thread_pools(self._pool_size),
        ):
            for fit in batch:
                if not self._is_closed.is_set():
                    self._finished.extend(list(executor.run(fit)))

    def wait_until_below(self, pending_count: int) -> None:
        while len(self._pending) >= pending_count:
            # The timeout keeps progress moving during a long batch.
            done, self._pending = wait(self._pending, 0.2, FIRST_COMPLETED)
            for future in done:
                future.result()
            self._deliver()

    def _deliver(self) -> None:
        while self._finished:
            self._on_result(self._finished.pop())

    def close(self) -> None:
        """Waits for the running fits, and starts no more."""
        self._is_closed.set()
        self._pool.shutdown(cancel_futures=True)
        self._deliver()


class ThreadBackend:
    """Fits that may not overlap run in the calling thread, while no other fit is running."""

    is_local = True

    def __init__(self, job: Job, policy: ThreadPolicy) -> None:
        self._job = job
        self._policy = policy
        self._serial = SerialBackend(job, policy)

    def _is_concurrent(self, batch: Sequence[Fit]) -> bool:
        return all(self._policy.is_concurrent[fit.candidate] for fit in batch)

    def run(self, tasks: Iterable[SplitTask], on_result: OnResult) -> None:
        tasks = iter(tasks)
        head = list(islice(tasks, self._policy.worker_count))
        batch_count = sum(self._is_concurrent(batch) for task in head for batch in task.batches)
        worker_count = min(self._policy.worker_count, batch_count)
        if worker_count < 2:
            self._serial.run(chain(head, tasks), on_result)
            return
        with closing(_ThreadPool(worker_count, self._policy.is_large, on_result)) as pool:
            for window in batched(chain(head, tasks), worker_count, strict=False):
                self._run_window(window, pool, on_result)
            pool.wait_until_below(1)

    def _run_window(
        self, tasks: Sequence[SplitTask], pool: _ThreadPool, on_result: OnResult
    ) -> None:
        """Threads start on different splits, so that they seldom wait for one shared step."""
        executors = [SplitExecutor(self._job, task) for task in tasks]
        exclusive = []
        for batches in zip_longest(*(task.batches for task in tasks), fillvalue=()):
            for executor, batch in zip(executors, batches, strict=True):
                if not self._is_concurrent(batch):
                    exclusive += [(executor, fit) for fit in batch]
                elif batch:
                    pool.submit(executor, batch)
        for executor, fit in exclusive:
            pool.wait_until_below(1)
            self._serial.run_fit(executor, fit, on_result)
