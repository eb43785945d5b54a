"""Orders the fits: split by split, unless that would change what a seeded program draws."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain

from .._randomness import get_global_state, is_globally_seeded
from .._splitters.validation import IndexSplit
from .._types import Array
from .backend import Backend, OnResult, SerialBackend
from .callbacks import FitCallback
from .options import FitOrder
from .results import FitResult
from .tasks import Fit, Job, SplitTask

type IsPending = Callable[[int, int], bool]
type GetCallback = Callable[[int, int], FitCallback]


class Scheduler:
    def __init__(
        self,
        job: Job,
        splits: Iterable[IndexSplit],
        backend: Backend,
        serial_backend: SerialBackend,
        get_callback: GetCallback | None,
    ) -> None:
        """For `FitOrder.BY_CANDIDATE` or callbacks, `splits` must be repeatable."""
        self._job = job
        self.splits = splits
        self._backend = backend
        self._serial_backend = serial_backend
        self._get_callback = get_callback
        plans = job.plans
        self._is_by_candidate = job.options.order is FitOrder.BY_CANDIDATE and len(plans) > 1
        self._is_seeded = is_globally_seeded()
        # Whether Python's generator is seeded cannot be told, but only unknown code uses it.
        self._watches_draws = backend.is_local and any(
            plan.traits.may_draw and (self._is_seeded or not plan.traits.is_library_code)
            for plan in plans
        )
        # Seeds drawn in advance would fall out of order with any other draws.
        self._draws_seeds = not (self._watches_draws and self._is_seeded)
        self._seed_tables = self._draw_seed_tables()

    def _draw_seed_tables(self) -> dict[int, Array]:
        draws = {i: each.seed_draws for i, each in enumerate(self._job.plans) if each.seed_draws}
        if not (draws and self._draws_seeds and self._job.options.order is FitOrder.BY_CANDIDATE):
            return {}
        split_count = sum(1 for _ in self.splits)
        return {candidate: each.draw(split_count) for candidate, each in draws.items()}

    def _make_fit(self, candidate: int, split: int) -> Fit:
        seeds, draws = None, self._job.plans[candidate].seed_draws
        if candidate in self._seed_tables:
            seeds = self._seed_tables[candidate][split]
        elif draws and self._draws_seeds:
            (seeds,) = draws.draw(1)
        return Fit(candidate, seeds, self._get_callback and self._get_callback(candidate, split))

    def run(self, is_pending: IsPending, on_result: OnResult) -> None:
        """Runs the pairs of candidate and split for which `is_pending` holds when they come up."""
        if self._get_callback:
            self._backend.run(self._iter_by_candidate(is_pending), on_result)
        elif self._watches_draws:
            self._run_watched(is_pending, on_result)
        else:
            batches = self._group_candidates()
            self._backend.run(self._iter_by_split(is_pending, batches), on_result)

    def _run_watched(self, is_pending: IsPending, on_result: OnResult) -> None:
        """Runs the first split in scikit-learn's order. If a fit draws, so do all the others."""
        serial, has_drawn = self._serial_backend, False
        in_order = [[candidate] for candidate in range(len(self._job.plans))]
        tasks = self._iter_by_split(is_pending, in_order)
        first = next(tasks, None)
        if first is None:
            return
        state = get_global_state(self._is_seeded)

        def watch(result: FitResult) -> None:
            nonlocal state, has_drawn
            previous, state = state, get_global_state(self._is_seeded)
            result.trace.has_drawn = state != previous
            has_drawn |= result.trace.has_drawn
            on_result(result)

        serial.run([first], watch, should_stop=lambda: has_drawn and self._is_by_candidate)
        if has_drawn:
            rest = self._iter_by_candidate(is_pending) if self._is_by_candidate else tasks
            serial.run(rest, watch)
        else:
            batches = self._group_candidates()
            self._backend.run((_rebatch(task, batches) for task in tasks), on_result)

    def _group_candidates(self) -> list[list[int]]:
        """Batches in which candidates that share a prefix are adjacent, so it is freed early."""
        ranks: dict[Hashable, int] = {}
        batches: dict[tuple[int, ...], list[int]] = {}
        for candidate, plan in enumerate(self._job.plans):
            group = plan.predictor.group
            last = group if group and group.is_worthwhile() else plan.predictor
            path = tuple(ranks.setdefault(each, len(ranks)) for each in (*plan.nodes[:-1], last))
            batches.setdefault(path, []).append(candidate)
        return [batches[path] for path in sorted(batches)]

    def _iter_by_split(
        self, is_pending: IsPending, batches: Sequence[Sequence[int]]
    ) -> Iterator[SplitTask]:
        candidates = range(len(self._job.plans))
        for index, split in enumerate(self.splits):
            fits = [self._make_fit(candidate, index) for candidate in candidates]
            if pending := [fit for fit in fits if is_pending(fit.candidate, index)]:
                yield _rebatch(SplitTask(index, split, [pending]), batches)

    def _iter_by_candidate(self, is_pending: IsPending) -> Iterator[SplitTask]:
        for candidate in range(len(self._job.plans)):
            for index, split in enumerate(self.splits):
                if is_pending(candidate, index):
                    yield SplitTask(index, split, [[self._make_fit(candidate, index)]])


def _rebatch(task: SplitTask, batches: Sequence[Sequence[int]]) -> SplitTask:
    if len(batches) == 1 and len(task.batches) == 1:
        return task
    fits = {fit.candidate: fit for fit in chain.from_iterable(task.batches)}
    selected = ([fits[candidate] for candidate in batch if candidate in fits] for batch in batches)
    return SplitTask(task.index, task.split, list(filter(None, selected)))
