"""Runs tasks on joblib's workers or a Dask cluster. The job travels to each worker once."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from math import ceil, gcd
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import joblib
import numpy as np
import sklearn
from joblib.parallel import LokyBackend, MultiprocessingBackend, get_active_backend

from .._config import config_context, get_config
from .._shortcuts.base import get_qualified_name
from .._types import Params
from .backend import Backend, OnResult, SerialBackend
from .results import FitResult
from .tasks import Job, SplitTask
from .warning_filters import get_warning_state, isolate_warning_filters

# Enough that no worker idles for long at the end.
_TASKS_PER_WORKER = 32
# Arrays of this size are mapped into the workers rather than copied.
_MIN_MAPPED_BYTES = 1 << 20


def is_backend_chosen() -> bool:
    """Whether `joblib.parallel_config` is in force, or this is a joblib worker."""
    backend, n_jobs = get_active_backend()
    return n_jobs is not None or type(backend) is not LokyBackend


def make_worker_backend(job: Job) -> Backend | None:
    """None if the fits stay in this process and under our control."""
    n_jobs = job.options.n_jobs
    if n_jobs == 1 or (n_jobs is None and not is_backend_chosen()):
        return None
    backend, _ = get_active_backend()
    if get_qualified_name(backend) == "joblib.DaskDistributedBackend":
        return _DaskBackend(job, backend)
    worker_count = backend.effective_n_jobs(joblib.Parallel(n_jobs).n_jobs)
    return _JoblibBackend(job, backend, worker_count) if worker_count > 1 else None


def _divide_tasks(job: Job, tasks: Iterable[SplitTask], worker_count: int) -> Iterator[SplitTask]:
    """Cuts splits into pieces. Each piece repeats the shared steps, so few are made if any."""
    tasks = iter(tasks)
    head = list(islice(tasks, 4 * worker_count))
    split_count = max(len(head), 1)
    steps = [node for plan in job.plans for node in plan.nodes[:-1]]
    if len(set(steps)) == len(steps):
        piece_count = ceil(_TASKS_PER_WORKER * worker_count / split_count)
    elif split_count == 4 * worker_count:
        piece_count = 1
    else:
        piece_count = worker_count // gcd(worker_count, split_count)
    for task in chain(head, tasks):
        size = ceil(len(task.batches) / piece_count)
        for start in range(0, len(task.batches), size):
            yield SplitTask(task.index, task.split, task.batches[start : start + size])


@dataclass(frozen=True)
class _Settings:
    """The caller's thread-local settings, for a worker."""

    config: Params
    sklearn_config: Params
    warning_filters: list[object]

    @classmethod
    def capture(cls) -> _Settings:
        config = get_config() | {"n_threads": 1, "progress": False}
        return cls(config, sklearn.get_config(), list(warnings.filters))


def _run_task(task: SplitTask, settings: _Settings, job: Job | Path) -> list[FitResult]:
    results: list[FitResult] = []
    with (
        isolate_warning_filters(get_warning_state() | {"filters": settings.warning_filters}),
        sklearn.config_context(**settings.sklearn_config),
        config_context(**settings.config),
    ):
        SerialBackend(_load_job(job) if isinstance(job, Path) else job).run([task], results.append)
    return results


def _save_job(job: Job, directory: Path) -> None:
    buffers: list[pickle.PickleBuffer] = []

    def keep_in_band(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _MIN_MAPPED_BYTES:
            return True
        np.save(directory / f"{len(buffers)}.npy", np.frombuffer(buffer.raw(), np.uint8))
        buffers.append(buffer)
        return False

    (directory / "job").write_bytes(cloudpickle.dumps(job, 5, buffer_callback=keep_in_band))


@lru_cache(maxsize=1)
def _load_job(directory: Path) -> Job:
    """A worker keeps the last job, and with it the precomputations."""
    paths = sorted(directory.glob("*.npy"), key=lambda path: int(path.stem))
    buffers = [np.load(path, mmap_mode="r") for path in paths]
    job: Job = pickle.loads((directory / "job").read_bytes(), buffers=buffers)
    return job


class _JoblibBackend:
    is_local = False

    def __init__(self, job: Job, backend: joblib.ParallelBackendBase, worker_count: int) -> None:
        self._job = job
        self._backend = backend
        self._worker_count = worker_count

    def run(self, tasks: Iterable[SplitTask], on_result: OnResult) -> None:
        options, backend = self._job.options, self._backend
        parallel = joblib.Parallel(
            options.n_jobs,
            pre_dispatch=options.pre_dispatch,
            return_as="generator_unordered" if backend.supports_return_generator else "list",
        )
        errors: list[Exception] = []
        with ExitStack() as stack:
            job: Job | Path = self._job
            if isinstance(backend, (LokyBackend, MultiprocessingBackend)):
                directory = TemporaryDirectory(prefix="foldwise-", ignore_cleanup_errors=True)
                job = Path(stack.enter_context(directory))
                _save_job(self._job, job)
            settings = _Settings.capture()

            def iter_calls() -> Iterator[object]:
                # joblib can drop an exception from the iterable, so it is raised afterwards.
                try:
                    for task in _divide_tasks(self._job, tasks, self._worker_count):
                        yield joblib.delayed(_run_task)(task, settings, job)
                except Exception as error:
                    errors.append(error)

            for result in chain.from_iterable(parallel(iter_calls())):
                on_result(result)
        if errors:
            raise errors[0]


class _DaskBackend:
    """Submits to the client directly, as joblib waits forever for a task that kills its workers."""

    is_local = False

    def __init__(self, job: Job, backend: joblib.ParallelBackendBase) -> None:
        self._job = job
        self._backend = backend

    def run(self, tasks: Iterable[SplitTask], on_result: OnResult) -> None:
        from distributed import as_completed

        client, job = self._backend.client, self._job
        worker_count = max(self._backend.effective_n_jobs(-1), 1)
        # A task's result is recomputed if its worker dies, whereas scattered data is lost.
        with isolate_warning_filters(get_warning_state()):
            warnings.filterwarnings("ignore", "Sending large graph")
            placed = client.submit(lambda: job, pure=False)
        settings = _Settings.capture()
        pending = _divide_tasks(job, tasks, worker_count)
        running: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]

        def submit(count: int) -> None:
            for task in islice(pending, count):
                call = _bind_task(task, settings)
                running.add(client.submit(call, placed, pure=False, **self._backend.submit_kwargs))

        try:
            submit(4 * worker_count)
            for future in running:
                for result in future.result():
                    on_result(result)
                submit(1)
        finally:
            client.cancel([placed])


def _bind_task(task: SplitTask, settings: _Settings) -> Callable[[Job], list[FitResult]]:
    """A closure, as Dask would search arguments for tasks and futures."""

    def run_foldwise_task(job: Job) -> list[FitResult]:
        return _run_task(task, settings, job)

    return run_foldwise_task
