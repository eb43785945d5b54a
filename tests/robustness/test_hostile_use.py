"""No input, limit or interruption brings the interpreter down."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import foldwise
from foldwise import metrics
from support import run_python

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap or signals")


@on_linux
@pytest.mark.parametrize(("which", "calls"), [("extension", 150), ("public", 60)])
def test_random_calls_raise_only_ordinary_exceptions(which, calls):
    command = [sys.executable, Path(__file__).with_name("fuzzing.py"), which, str(calls), "0"]
    # Each thread's stack and arena count against the cap.
    few_threads = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "POLARS_MAX_THREADS"], "2")
    done = subprocess.run(command, capture_output=True, text=True, env=few_threads)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


ROWS = np.arange(20)
MANY = np.arange(10**6)


@pytest.mark.parametrize(
    "work",
    [
        lambda: next(foldwise.KFold(10**12).split(ROWS)),
        lambda: next(foldwise.StratifiedRegressionKFold(10**12).split(ROWS, ROWS)),
        lambda: next(foldwise.WalkForwardSplit(10**12).split(ROWS, groups=ROWS)),
        lambda: foldwise.permutation(10**12),
        lambda: foldwise.cross_val_score(Ridge(), ROWS[:, None], ROWS, cv=10**12),
        lambda: foldwise.cross_val_score(
            Ridge(), ROWS[:, None], ROWS, cv=foldwise.ShuffleSplit(10**12)
        ),
        lambda: foldwise.GridSearchCV(Ridge(), {}, cv=foldwise.RepeatedKFold(n_repeats=10**12)).fit(
            ROWS[:, None], ROWS
        ),
        lambda: foldwise.evaluate(Ridge(), MANY[:, None], MANY, cv=foldwise.LeavePOut(500_000)),
        lambda: foldwise.check_splits(foldwise.BootstrapSplit(10**12), ROWS),
        lambda: foldwise.permutation_test_score(
            Ridge(), ROWS[:, None], ROWS, n_permutations=10**12
        ),
        lambda: foldwise.check_splits(foldwise.LeavePGroupsOut(30), MANY[:60], groups=MANY[:60]),
        lambda: metrics.confusion_matrix(MANY, MANY),
    ],
)
def test_oversized_requests_are_rejected(work):
    with pytest.raises(ValueError, match=r"\d{5}|\d,\d{3}"):
        work()


@on_linux
def test_running_out_of_memory_is_a_memory_error():
    output = run_python("""
        import re, resource, numpy as np, foldwise
        from foldwise import metrics
        rows = 20_000_000
        y, values = np.arange(rows) % 2, np.random.default_rng(0).random(rows)
        cvs = foldwise.KFold(), foldwise.StratifiedRegressionKFold(), foldwise.PurgedKFold()
        works = [
            lambda: next(cvs[0].split(y)),
            lambda: next(cvs[1].split(y, values)),
            lambda: next(cvs[2].split(y, groups=values)),
            lambda: foldwise.train_test_split(values, stratify=y),
            lambda: metrics.roc_auc_score(y, values),
            lambda: metrics.precision_recall_curve(y, values),
        ]
        metrics.accuracy_score(y, y)
        used = int(re.search(r"VmSize:\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10
        for spare in (5, 50, 120):
            resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 20), resource.RLIM_INFINITY))
            for work in works:
                try:
                    work()
                except MemoryError:
                    print(end="m")
        print(metrics.accuracy_score(y, y))
    """)
    assert output == "m" * 18 + "1.0"


@on_linux
@pytest.mark.parametrize(
    "work",
    [
        "next(foldwise.StratifiedGroupKFold(3000).split(rows, rows % 2, rows))",
        "next(foldwise.MultilabelStratifiedKFold(200_000).split(rows, rows[:, None] % [2, 3] < 1))",
        "next(foldwise.RepeatedGroupKFold(n_splits=100_000).split(rows, None, rows))",
        "metrics.bootstrap_interval(metrics.roc_auc_score, rows % 2, rows, n_resamples=10**6)",
    ],
)
def test_ctrl_c_stops_long_kernels(work):
    output = run_python(f"""
        import signal, time, numpy as np, foldwise
        from foldwise import metrics, KFold
        rows, started = np.arange(400_000), time.monotonic()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            {work}
        except KeyboardInterrupt:
            print(time.monotonic() - started < 15)
    """)
    assert output == "True"


@pytest.mark.parametrize(
    "work",
    [
        lambda y, values: foldwise.assign_folds(len(y), stratify=y, groups=values),
        lambda y, values: list(foldwise.StratifiedRegressionKFold().split(y, values)),
        lambda y, values: metrics.f1_score(y, y[::-1], average="macro", zero_division=0),
        lambda y, values: metrics.roc_auc_score(y > 0, values),
        lambda y, values: metrics.median_absolute_error(y, values),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_buffer_that_changes_gives_a_result_or_an_ordinary_exception(work):
    y, values, stop = np.arange(100_000) % 3, np.arange(100_000) / 7, threading.Event()

    def scribble():
        rng = np.random.default_rng(0)
        while not stop.is_set():
            np.multiply(np.arange(len(y)) % 3, rng.choice([1, 99, 10**12]), out=y)
            np.multiply(np.arange(len(y)), rng.normal(), out=values)

    thread, endings = threading.Thread(target=scribble), []
    thread.start()
    try:
        for _ in range(10):
            try:
                endings.append(work(y, values) is not None)
            except (ValueError, RuntimeError) as error:
                endings.append(bool(str(error)))
    finally:
        stop.set()
        thread.join()
    assert endings == [True] * 10
