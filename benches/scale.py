"""Time and extra peak memory for each row, as the rows grow tenfold. Needs glibc and 12 GB."""

import ctypes
import re
import sys
import time
from collections import deque
from pathlib import Path

import numpy as np

import foldwise
import report
from foldwise import metrics

SIZES = (2_000_000, 20_000_000, 200_000_000)
SEEDED = {"shuffle": True, "random_state": 0}


def through(cv: object, y: np.ndarray, groups: np.ndarray | None = None) -> None:
    deque(cv.split(y, y, groups), maxlen=0)


WORK = {
    "KFold, shuffled": lambda y, _: through(foldwise.KFold(**SEEDED), y),
    "StratifiedKFold, shuffled": lambda y, _: through(foldwise.StratifiedKFold(**SEEDED), y),
    "train_test_split, stratified": lambda y, x: foldwise.train_test_split(x, stratify=y),
    "F1": lambda y, _: metrics.f1_score(y[1:], y[:-1]),
    "MSE": metrics.mean_squared_error,
    "ROC AUC": metrics.roc_auc_score,
}


def resident(field: str) -> int:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def main() -> None:
    cells: dict[str, list[str]] = {name: [] for name in WORK}
    for rows in SIZES:
        rng = np.random.default_rng(0)
        data = rng.integers(0, 2, rows, np.int8), rng.random(rows)
        for name, work in WORK.items():
            work(*(values[:1000] for values in data))
            times, peak = [], 0
            for _ in range(3):
                # Freed pages that the allocator kept would hide what the next call takes.
                ctypes.CDLL(None).malloc_trim(0)
                Path("/proc/self/clear_refs").write_text("5")
                before, started = resident("VmRSS"), time.perf_counter()
                work(*data)
                times.append(time.perf_counter() - started)
                peak = max(peak, resident("VmHWM") - before)
            cells[name].append(f"{min(times) / rows * 1e9:.1f} ns, {peak / rows:.0f} B")
    lines = [
        f"| work | {' | '.join(f'{rows:,} rows' for rows in SIZES)} |",
        "| --- |" + " ---: |" * 3,
    ]
    lines += [f"| {name} | {' | '.join(row)} |" for name, row in cells.items()]
    print("\n".join(lines))
    if "--write" in sys.argv:
        report.write_lines("performance.md", "scale", lines)


if __name__ == "__main__":
    main()
