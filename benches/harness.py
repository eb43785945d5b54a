"""Checks that foldwise and its baselines agree, then times them in alternating runs."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np
from scipy import sparse

Function = Callable[[], Any]

MIN_SAMPLE_SECONDS = 0.02
MAX_ROUND_COUNT = 15


@dataclass
class Benchmark:
    run_foldwise: Function
    # By name. The ratio is taken against the fastest.
    baselines: dict[str, Function]
    # Plain NumPy, on one thread, moving only the bytes that the job must read or write.
    floor: Function | None = None
    # The relative tolerance for floats. None if the baseline computes something else.
    tolerance: float | None = 0.0


@dataclass
class Case:
    name: str
    rows: int
    target: float
    prepare: Callable[[int], Benchmark] = field(repr=False)
    # A target in seconds, in place of the ratio.
    limit: float | None = None


@dataclass
class Result:
    case: Case
    baseline: str
    baseline_seconds: float
    foldwise_seconds: float
    floor_seconds: float | None
    ratio: float


def assert_same(actual: Any, expected: Any, tolerance: float) -> None:
    if sparse.issparse(actual):
        actual, expected = actual.toarray(), expected.toarray()
    if isinstance(actual, dict):
        assert actual.keys() == expected.keys()
        actual, expected = [actual[key] for key in actual], [expected[key] for key in actual]
    if isinstance(actual, (Iterator, tuple, list)) and not _is_flat(actual):
        for actual_item, expected_item in zip_longest(actual, expected):
            assert_same(actual_item, expected_item, tolerance)
    elif tolerance and np.asarray(actual).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=tolerance)
    else:
        assert np.array_equal(actual, expected), "the implementations disagree"


def _is_flat(answer: Any) -> bool:
    return isinstance(answer, list) and len(answer) > 100 and np.isscalar(answer[0])


def measure_call_seconds(work: Function, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        answer = work()
        if isinstance(answer, Iterator):
            for _ in answer:
                pass
    return (time.perf_counter() - start) / calls


def measure_case(
    case: Case, seconds: float = 1.5, min_round_count: int = 3, pause: float = 0
) -> Result:
    benchmark = case.prepare(case.rows)
    for baseline in benchmark.baselines.values() if benchmark.tolerance is not None else ():
        assert_same(benchmark.run_foldwise(), baseline(), benchmark.tolerance)
    functions = {"foldwise": benchmark.run_foldwise, **benchmark.baselines}
    if benchmark.floor:
        functions["floor"] = benchmark.floor
    calls = dict.fromkeys(functions, 1)
    samples: dict[str, list[float]] = {name: [] for name in functions}
    deadline = time.perf_counter() + seconds
    for done in range(MAX_ROUND_COUNT):
        if done >= min_round_count and time.perf_counter() > deadline:
            break
        for name, work in functions.items():
            time.sleep(pause)
            samples[name].append(measure_call_seconds(work, calls[name]))
            calls[name] = max(1, int(MIN_SAMPLE_SECONDS / samples[name][-1]))
    typical = {name: statistics.median(times) for name, times in samples.items()}
    baseline = min(benchmark.baselines, key=typical.__getitem__)
    pairs = zip(samples[baseline], samples["foldwise"], strict=True)
    ratio = statistics.median(baseline / actual for baseline, actual in pairs)
    return Result(
        case, baseline, typical[baseline], typical["foldwise"], typical.get("floor"), ratio
    )
