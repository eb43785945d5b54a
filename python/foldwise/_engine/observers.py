"""Shows fits as they finish: one progress bar for the outermost driver, or verbose lines."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import time
from typing import Any

from .._config import config_context, get_config
from .._types import Params
from .results import FitResult

DELAY_SECONDS = 2.0


def _is_interactive() -> bool:
    """Whether this is the main thread of a program on a terminal or in a notebook."""
    is_terminal = type(sys.stderr).__module__.startswith("ipykernel.")
    # The stream may be None, or closed.
    with suppress(AttributeError, ValueError):
        is_terminal = is_terminal or sys.stderr.isatty()
    return (
        is_terminal
        and threading.current_thread() is threading.main_thread()
        and multiprocessing.parent_process() is None
    )


class _ProgressBar:
    def __init__(self, total: int | None) -> None:
        self._total = total
        self._finished_count = 0
        self._start_time = time()
        self._lock = threading.Lock()
        self._tqdm: Any = None

    def show(self) -> None:
        from tqdm.auto import tqdm

        with self._lock:
            # Without smoothing, the time left follows from all the fits so far.
            self._tqdm = tqdm(total=self._total, unit="fit", smoothing=0, leave=False)
            self._tqdm.start_t, self._tqdm.n = self._start_time, self._finished_count
            self._tqdm.refresh()

    def advance(self) -> None:
        with self._lock:
            self._finished_count += 1
            if self._tqdm is not None:
                self._tqdm.update()

    def close(self) -> None:
        if self._tqdm is not None:
            self._tqdm.close()


@contextmanager
def show_progress(
    count_fits: Callable[[], int | None], verbose: int
) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each fit."""
    setting = get_config()["progress"]
    if setting is False or (setting is None and (verbose or not _is_interactive())):
        yield lambda: None
        return
    bar = _ProgressBar(count_fits())
    # A timer, so that the bar does not wait for a long first fit.
    timer = threading.Timer(DELAY_SECONDS, bar.show)
    if setting:
        bar.show()
    else:
        timer.start()
    try:
        with config_context(progress=False):
            yield bar.advance
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        bar.close()


def format_result(result: FitResult, params: Params, verbose: int) -> str:
    fields = [f"{name}={params[name]}" for name in sorted(params)]
    for subset, scores in (("train", result.train), ("test", result.test)):
        if verbose > 2 and scores is not None:
            fields += [f"{subset} {name}={score:.3f}" for name, score in scores.values.items()]
    fields.append(f"time={result.fit_time + result.score_time:.1f}s")
    return f"[CV {result.split + 1}] END {', '.join(fields)}"
