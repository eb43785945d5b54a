"""Times whole jobs beside scikit-learn's default and its n_jobs=2, and compares their scores."""

import re
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median
from types import ModuleType
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn import model_selection
from sklearn.base import clone

import foldwise
import report
from job_data import Data, MissingDataError

# Limits the repetitions, so that the suite ends within ten minutes. One round always runs.
SECONDS_PER_JOB = 20
MAX_ROUND_COUNT = 5
# Idle BLAS and OpenMP threads busy-wait after a fit, which would slow the next run.
PAUSE_SECONDS = 0.1
HEADER = (
    "| job | default | tuned | foldwise | vs. default | vs. tuned | target | score difference |\n"
    "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |"
)


@dataclass(frozen=True)
class Job:
    """A call of `GridSearchCV.fit`, or of `cross_val_score` if `grid` is None.

    A dict of estimators means `evaluate`.
    """

    name: str
    # The required speedup over scikit-learn's default.
    target: float
    load_data: Callable[[], Data]
    estimator: Any
    grid: dict[str, Any] | None = None
    cv: int = 5
    is_seeded: bool = True
    # L-BFGS rounds differently for each BLAS thread count, so a difference is only reported.
    depends_on_blas_threads: bool = False
    # The estimator uses every core, so n_jobs=2 would only oversubscribe them.
    is_multithreaded: bool = False
    scoring: str | None = None
    score_tolerance: float = 1e-9
    # If set, the job is a RandomizedSearchCV of this many candidates.
    n_iter: int | None = None

    def compute_scores(self, library: ModuleType, n_jobs: int | None) -> np.ndarray:
        X, y = self.load_data()
        options = {"cv": self.cv, "scoring": self.scoring, "n_jobs": n_jobs}
        if isinstance(self.estimator, dict):
            return self._compare_models(library, X, y, options)
        if self.grid is None:
            return library.cross_val_score(self.estimator, X, y, **options)
        if self.n_iter is None:
            search = library.GridSearchCV(self.estimator, self.grid, **options)
        else:
            options |= {"n_iter": self.n_iter, "random_state": 0}
            search = library.RandomizedSearchCV(self.estimator, self.grid, **options)
        return search.fit(X, y).cv_results_["mean_test_score"]

    def _compare_models(self, library: ModuleType, X: Any, y: Any, options: dict) -> np.ndarray:
        """`evaluate`, against `cross_validate` of each model with training scores."""
        options["cv"] = library.KFold(self.cv, shuffle=True, random_state=0)
        if library is foldwise:
            return np.sort(foldwise.evaluate(self.estimator, X, y, **options).scores()["score"])
        results = [
            library.cross_validate(model, X, y, return_train_score=True, **options)
            for model in self.estimator.values()
        ]
        return np.sort([each["test_score"] for each in results], axis=None)


@dataclass(frozen=True)
class JobResult:
    job: Job
    # Median seconds of "foldwise", "default" and "tuned".
    seconds: dict[str, float]
    # From the closer baseline. None if the job is unseeded.
    score_difference: float | None

    def get_speedup(self, baseline: str) -> float:
        return self.seconds[baseline] / self.seconds["foldwise"]


def start_workers(estimator: Any) -> None:
    """Start both workers and import the estimator's modules there, outside the timed runs."""

    def load_estimator() -> None:
        clone(estimator)
        # Keeps this worker busy, so that the other takes the second task.
        time.sleep(0.5)

    Parallel(n_jobs=2)(delayed(load_estimator)() for _ in range(2))


def check_scores(job: Job, scores: dict[str, np.ndarray]) -> float | None:
    """Return the largest score difference from the closer baseline; exit if it is too large."""
    if not job.is_seeded:
        return None
    baselines = [values for name, values in scores.items() if name != "foldwise"]
    difference = min(float(np.abs(scores["foldwise"] - values).max()) for values in baselines)
    is_too_large = difference > job.score_tolerance and not job.depends_on_blas_threads
    if np.isnan(difference) or is_too_large:
        raise SystemExit(f"{job.name}: the scores differ from scikit-learn's by {difference:.1e}")
    return difference


def measure_job(job: Job) -> JobResult:
    job.load_data()
    variants = {"foldwise": (foldwise, None), "default": (model_selection, None)}
    if not job.is_multithreaded:
        start_workers(job.estimator)
        variants["parallel"] = model_selection, 2
    durations: dict[str, list[float]] = {name: [] for name in variants}
    scores, job_start = {}, time.perf_counter()
    for round_count in range(1, MAX_ROUND_COUNT + 1):
        for name, (library, n_jobs) in variants.items():
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            scores[name] = job.compute_scores(library, n_jobs)
            durations[name].append(time.perf_counter() - start)
        difference = check_scores(job, scores)
        seconds_per_round = (time.perf_counter() - job_start) / round_count
        if seconds_per_round * (round_count + 1) > SECONDS_PER_JOB:
            break
    seconds = {name: median(values) for name, values in durations.items()}
    seconds["tuned"] = min(seconds["default"], seconds.pop("parallel", np.inf))
    return JobResult(job, seconds, difference)


def format_target(speedup: float, target: float) -> str:
    return f"{target:g}x" + ("" if speedup >= target else " **missed**")


def format_job_row(result: JobResult) -> str:
    cells = [
        result.job.name,
        *(report.format_duration(result.seconds[key]) for key in ("default", "tuned", "foldwise")),
        *(report.format_ratio(result.get_speedup(key)) for key in ("default", "tuned")),
        format_target(result.get_speedup("default"), result.job.target),
        "" if result.score_difference is None else f"{result.score_difference:.1g}",
    ]
    return f"| {' | '.join(cells)} |"


def format_mean_row(results: list[JobResult], mean_targets: dict[str, float]) -> str:
    baselines = "default", "tuned"
    means = {key: geometric_mean(each.get_speedup(key) for each in results) for key in baselines}
    targets = [format_target(means[key], target) for key, target in mean_targets.items()]
    cells = [
        f"**geometric mean of {len(results)}**",
        *[""] * 3,
        *map(report.format_ratio, means.values()),
        "; ".join(targets),
        "",
    ]
    return f"| {' | '.join(cells)} |"


def run_jobs(
    suite: str, jobs: Sequence[Job], mean_targets: dict[str, float], pattern: str, write: bool
) -> list[JobResult]:
    """Measure the jobs whose names match the regular expression `pattern`."""
    print(f"\n{HEADER}")
    results = []
    for job in jobs:
        if not re.search(pattern, job.name):
            continue
        try:
            # Convergence and deprecation warnings would interrupt the table.
            with warnings.catch_warnings(action="ignore"):
                results.append(measure_job(job))
        except MissingDataError as error:
            if write:
                raise SystemExit(f"{job.name}: {error}") from None
            print(f"| {job.name} | skipped: {error} |")
        else:
            print(format_job_row(results[-1]), flush=True)
    if results:
        # The targets apply only to the whole suite.
        mean_row = format_mean_row(results, mean_targets if len(results) == len(jobs) else {})
        print(mean_row)
        if write:
            rows = [HEADER, *map(format_job_row, results), mean_row]
            report.write_lines("performance.md", suite, rows)
    return results
