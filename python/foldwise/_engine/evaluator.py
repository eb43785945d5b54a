"""The engine's one entry point."""

from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import replace
from itertools import chain, islice
from time import perf_counter

import numpy as np
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit

from .._config import get_config
from .._data.cache import FullInput
from .._data.dataset import Dataset
from .._data.split_data import Subset
from .._inputs.take import take_rows
from .._sklearn_compat import FixedSplits
from .._splitters.by_time import WalkForwardSplit
from .._splitters.resolve import is_standard_splitter
from .._splitters.validation import CheckedSplits, IndexSplit
from .._types import Array, Indices
from .backend import Backend, OnResult, SerialBackend, ThreadBackend
from .checkpoint import Checkpoint
from .closed_form import iter_leave_one_out, score_targets
from .observers import format_result, show_progress
from .options import Candidate, EvaluationOptions, FitOrder
from .planner import build_plan
from .profiling import record_declines, record_fit, record_results
from .results import FitResult, FitTrace, ResultTable, warn_about_shortcut_errors
from .scheduler import GetCallback, Scheduler
from .seeds import fix_unused_seed
from .tasks import Job
from .thread_policy import choose_thread_policy
from .thread_pools import limit_thread_pools
from .warning_filters import isolate_secondary_thread
from .workers import is_backend_chosen, make_worker_backend

# These may never test some samples, such as unlabeled ones.
_PARTIAL_SPLITTERS = (FixedSplits, PredefinedSplit, TimeSeriesSplit, WalkForwardSplit)


class Evaluator:
    """Fits and scores candidates on splits of one dataset, whose precomputations it keeps."""

    def __init__(self, dataset: Dataset, options: EvaluationOptions) -> None:
        self.dataset = dataset
        self.options = options
        self._full_input = FullInput(dataset.X)
        self._is_scoring_checked = False

    def evaluate(
        self,
        candidates: Sequence[Candidate],
        splits: Iterable[IndexSplit],
        *,
        results: ResultTable | None = None,
        use_shortcuts: bool = True,
        get_callback: GetCallback | None = None,
        checkpoint: Checkpoint | None = None,
        count_splits: Callable[[], int | None] | None = None,
    ) -> ResultTable:
        """Evaluates each pair of candidate and split that `results` lacks, and adds it there.

        So after an exception, `results` holds what finished. `splits` is read once and lazily,
        unless the options ask for `FitOrder.BY_CANDIDATE`. `count_splits` is for the progress bar.
        """
        options = self.options
        row_count = len(options.incremental.train_sizes if options.incremental else candidates)
        table = ResultTable(options.scoring, row_count) if results is None else results
        if checkpoint:
            candidates = checkpoint.open(self.dataset, options, candidates, splits)
        job = self._make_job(candidates, use_shortcuts, get_callback is not None)
        added: list[FitResult] = []

        def count_fits() -> int | None:
            split_count = count_splits() if count_splits else _count_splits(splits)
            return split_count and split_count * row_count - len(table)

        def on_result(result: FitResult) -> None:
            table.add(result)
            added.append(result)
            advance()
            if options.verbose > 1:
                params = {} if options.incremental else candidates[result.candidate].params
                print(format_result(result, params, options.verbose))
            if checkpoint:
                checkpoint.save(result)
            if result.trace.shortcut_errors:
                warn_about_shortcut_errors(result.trace)

        try:
            with isolate_secondary_thread(), show_progress(count_fits, options.verbose) as advance:
                self._run(job, splits, table, on_result, get_callback, checkpoint)
        finally:
            for plan in job.plans:
                record_declines(plan.candidate, plan.declines)
            record_results(added, candidates)
        if not table:
            raise ValueError(
                "There is nothing to fit: cv gave no splits, or there is no candidate."
            )
        if options.verbose:
            print(f"Finished {len(added)} fits.")
        return table

    def evaluate_permutations(
        self, candidate: Candidate, splits: Iterable[IndexSplit], orders: Sequence[Indices]
    ) -> Array | None:
        """The scores by permutation of y and by split. None unless a shortcut gives them all."""
        job, trace, start = self._make_job([candidate], True, False), FitTrace(), perf_counter()
        with limit_thread_pools(*choose_thread_policy(job, False).get_common_limit()):
            scores = score_targets(job, splits, orders, trace)
        record_fit(candidate, trace, perf_counter() - start)
        warn_about_shortcut_errors(trace)
        return scores

    def _make_job(
        self, candidates: Sequence[Candidate], use_shortcuts: bool, is_observed: bool
    ) -> Job:
        if not use_shortcuts:
            # These fits repeat earlier ones, which have drawn their seeds.
            candidates = [
                replace(each, estimator=fix_unused_seed(each.estimator)) for each in candidates
            ]
        plans = build_plan(
            self.dataset,
            self.options,
            candidates,
            use_shortcuts=use_shortcuts and get_config()["shortcuts"],
            is_observed=is_observed,
        )
        scoring = self.options.scoring
        if scoring and not self._is_scoring_checked and any(plan.is_classifier for plan in plans):
            scoring.warn_about_hard_labels()
        return Job(self.dataset, self.options, plans, self._full_input)

    def _run(
        self,
        job: Job,
        splits: Iterable[IndexSplit],
        table: ResultTable,
        on_result: OnResult,
        get_callback: GetCallback | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        if not job.plans:
            return
        is_leave_one_out = isinstance(splits, CheckedSplits) and splits.is_leave_one_out()
        splits = self._check_scoring(splits)
        is_automatic = self.options.n_jobs is None and not is_backend_chosen()
        policy = choose_thread_policy(job, is_automatic and get_callback is None)
        serial = SerialBackend(job, policy)
        local = ThreadBackend(job, policy) if policy.worker_count > 1 else serial
        backend: Backend = make_worker_backend(job) or local

        def is_pending(candidate: int, split: int) -> bool:
            return (candidate, split) not in table

        with limit_thread_pools(*policy.get_common_limit()):
            scheduler = Scheduler(job, splits, backend, serial, get_callback)
            if checkpoint:
                checkpoint.resume(scheduler, is_pending, on_result)
            if is_leave_one_out:
                scheduler.splits = self._run_leave_one_out(job, splits, table, on_result)
            scheduler.run(is_pending, on_result)

    def _run_leave_one_out(
        self, job: Job, splits: Iterable[IndexSplit], table: ResultTable, on_result: OnResult
    ) -> Sequence[IndexSplit]:
        """Returns the splits in a form that costs nothing for those that are done."""
        sample_count = self.dataset.sample_count
        # The splitter validates its input at the first split.
        next(iter(splits))
        for result in iter_leave_one_out(job):
            if (result.candidate, result.split) not in table:
                on_result(result)
        if len(table) == sample_count * len(job.plans):
            return []
        return [IndexSplit(sample_count, None, test) for test in np.arange(sample_count)[:, None]]

    def _check_scoring(self, splits: Iterable[IndexSplit]) -> Iterable[IndexSplit]:
        """Raises before the first fit if the scoring does not suit the target."""
        scoring, y, cv = self.options.scoring, self.dataset.y, self.dataset.splitter
        is_checked, self._is_scoring_checked = self._is_scoring_checked, True
        if is_checked or scoring is None or y is None:
            return splits
        if is_standard_splitter(cv) and not isinstance(cv, _PARTIAL_SPLITTERS):
            scoring.check_target(y)
            return splits
        remaining = iter(splits)
        head = list(islice(remaining, 1))
        for split in head:
            scoring.check_target(take_rows(y, split.get_indices()[Subset.TEST]))
        is_repeatable = self.options.order is FitOrder.BY_CANDIDATE
        return splits if is_repeatable else chain(head, remaining)


def _count_splits(splits: Iterable[IndexSplit]) -> int | None:
    if isinstance(splits, CheckedSplits):
        return splits.count()
    return len(splits) if isinstance(splits, Sized) else None
