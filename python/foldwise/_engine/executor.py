"""Runs the plan on one split."""

import copy
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from traceback import format_exc
from typing import Any, NamedTuple

from sklearn import config_context
from sklearn.base import BaseEstimator

from .._data.split_data import RowData, SplitData, Subset, slice_clock
from .._errors import LeakageError
from .._inputs.take import take_rows
from .._scoring.predictor import PredictionCache, Predictor
from .._scoring.scoring import Scores, get_last_step
from .._shortcuts.base import Group, Shortcut
from .._types import Split
from . import steps
from .fallback import (
    Fallback,
    GuardedData,
    discard_errors_on_failure,
    fall_back_on_error,
    guard_predictor,
)
from .nested_groups import fit_with_inner_splits
from .plan import CandidatePlan, Node, NodeKind
from .planner import is_identity
from .results import FitResult, FitTrace
from .seeds import replay_seeds
from .tasks import Fit, Job, SplitTask


class _Output(NamedTuple):
    # None for a branch that has no columns.
    data: SplitData | None
    # The fitted step, if it is a real one.
    step: BaseEstimator | None = None


@dataclass(slots=True)
class _SharedValue:
    """A node's output or a group's shortcut, which lives until its last user is done."""

    user_count: int
    remaining_count: int
    value: Any = None
    seconds: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)


class SplitExecutor:
    """Several threads may call `run` at once, for fits of different batches."""

    def __init__(self, job: Job, task: SplitTask) -> None:
        self.job = job
        self.split_index = task.index
        self.indices = task.split.get_indices()
        self.target_order = task.split.target_order
        plans = [job.plans[fit.candidate] for batch in task.batches for fit in batch]
        counts = Counter(resource for plan in plans for resource in plan.resources)
        self.shared = {key: _SharedValue(n, n) for key, n in counts.items() if n > 1}
        self._roots: dict[tuple[bool, bool], RowData] = {}

    def get_root(self, plan: CandidatePlan) -> RowData:
        options = self.job.options
        is_native = options.scoring is not None and not options.scoring.needs_estimator
        is_trusted = options.return_train_score and is_native and plan.traits.is_library_code
        key = plan.is_pairwise, is_trusted
        if key not in self._roots:
            self._roots[key] = self.make_rows(self.indices, *key)
        return self._roots[key]

    def make_rows(self, indices: Split, is_pairwise: bool, is_trusted: bool = False) -> RowData:
        return RowData(
            self.job.full_input,
            self.job.dataset.y,
            indices,
            target_order=self.target_order,
            is_pairwise=is_pairwise,
            reuses_fit_input=is_trusted,
        )

    def run(self, fit: Fit) -> Iterator[FitResult]:
        plan = self.job.plans[fit.candidate]
        try:
            if self.job.options.incremental:
                yield from self._run_incrementally(plan)
            else:
                yield _CandidateRun(self, plan, fit).run()
        except Exception as error:
            if plan.candidate.name is not None:
                error.add_note(f"This arose while evaluating the model {plan.candidate.name!r}.")
            raise
        for resource in plan.resources:
            if shared := self.shared.get(resource):
                with shared.lock:
                    shared.remaining_count -= 1
                    if not shared.remaining_count:
                        shared.value = None

    def _run_incrementally(self, plan: CandidatePlan) -> Iterator[FitResult]:
        incremental, (train, test) = self.job.options.incremental, self.indices
        assert incremental is not None
        estimator, start = plan.predictor.make_estimator(), 0
        known = {} if incremental.classes is None else {"classes": incremental.classes}
        for index, size in enumerate(incremental.train_sizes):
            result = FitResult(index, self.split_index, FitTrace(fit_count=1))
            start_time = perf_counter()
            batch = self.make_rows((train[start:size], test), plan.is_pairwise)
            params = known | plan.predictor.fit_params.take(train[start:size])
            X, y = batch.get_fit_input(), batch.get_fit_target()
            estimator.partial_fit(X, *(() if y is None else (y,)), **params)
            result.fit_time, start = perf_counter() - start_time, size
            seen = self.make_rows((train[:size], test), plan.is_pairwise)
            predictor = Predictor.from_estimator(estimator, seen)
            predict_and_score(self.job, plan, seen, predictor, predictor, result)
            yield result


def predict_and_score(
    job: Job,
    plan: CandidatePlan,
    rows: RowData,
    predictor: Predictor,
    model: Predictor,
    result: FitResult,
) -> None:
    """`model` is what a callable scorer gets. `predictor` gives its responses more cheaply."""
    dataset, scoring = job.dataset, job.options.scoring

    def score(predictions: PredictionCache) -> Scores | None:
        if scoring is None:
            return None
        indices = rows.get_indices(predictions.subset)
        # An estimator's own `score` gets y in the caller's container.
        is_metric = scoring.is_native and scoring.get_metrics(predictor.estimator) is not None
        if is_metric and dataset.plain_y is not dataset.y and rows.full_y is not None:
            y = take_rows(dataset.plain_y, indices)
        else:
            y = rows.get_target(predictions.subset)
        params = dataset.score_params.take(indices)
        return scoring.score(predictions, model, plan.is_classifier, y, params)

    start, slice_start = perf_counter(), slice_clock.seconds
    predictions = PredictionCache(predictor, Subset.TEST)
    if methods := plan.candidate.response_methods:
        result.responses = {method: predictions.get_response(method) for method in methods}
        result.classes = predictor.classes
    result.test = score(predictions)
    result.score_time = perf_counter() - start
    if job.options.return_train_score:
        result.train = score(PredictionCache(predictor, Subset.TRAIN))
        result.trace.train_score_time = perf_counter() - start - result.score_time
    result.trace.score_slice_time = slice_clock.seconds - slice_start


class _CandidateRun:
    """One candidate on one split."""

    def __init__(self, executor: SplitExecutor, plan: CandidatePlan, fit: Fit) -> None:
        self._executor = executor
        self._job = executor.job
        self._plan = plan
        self._fit = fit
        self._seeds = fit.seeds
        self._root = executor.get_root(plan)
        self._result = FitResult(fit.candidate, executor.split_index)
        self._trace = self._result.trace
        self._outputs: dict[Node, _Output] = {}
        self._exit_stack = ExitStack()
        # Its share of the time of shared work, less the time that it spent on or waiting for it.
        self._time_adjustment = 0.0

    def run(self) -> FitResult:
        result, scoring = self._result, self._job.options.scoring
        with self._exit_stack:
            start, slice_start = perf_counter(), slice_clock.seconds
            try:
                predictor = self._fit_predictor(self._plan.predictor)
                model = self._assemble_model(predictor)
            except Exception as error:
                if scoring is None or scoring.error_score == "raise":
                    raise
                if isinstance(error, LeakageError):
                    raise
                result.traceback = format_exc()
                self._trace.shortcut_errors = ()
            result.fit_time = max(perf_counter() - start + self._time_adjustment, 0.0)
            self._trace.fit_slice_time = slice_clock.seconds - slice_start
            if result.traceback is None:
                predictor = self._invert_targets(discard_errors_on_failure(predictor, self._trace))
                predict_and_score(self._job, self._plan, self._root, predictor, model, result)
        # A fallback refers back to this object, and the cycle would keep the outputs alive.
        self._outputs.clear()
        return result

    def _share[T](self, resource: Node | Group, compute: Callable[[], T]) -> T:
        shared = self._executor.shared.get(resource)
        if shared is None:
            return compute()
        start = perf_counter()
        with shared.lock:
            value: T = shared.value
            if value is None:
                compute_start = perf_counter()
                value = compute()
                if isinstance(value, _Output) and value.data and not value.data.is_shareable:
                    return value
                shared.value, shared.seconds = value, perf_counter() - compute_start
            elif isinstance(resource, Node) and resource.kind is NodeKind.TRANSFORM:
                self._trace.reuse_count += 1
        self._time_adjustment += shared.seconds / shared.user_count - (perf_counter() - start)
        return value

    def _get_data(self, node: Node | None) -> SplitData | None:
        if node is None:
            return self._root
        if node not in self._outputs:
            self._outputs[node] = self._fit_node(node)
        return self._outputs[node].data

    def _fit_node(self, node: Node) -> _Output:
        data = self._get_data(node.parent)
        if data is None:
            return _Output(None)
        if node.kind is NodeKind.SELECT:
            return self._share(node, lambda: _Output(steps.select_branch(node, data)))
        if node.kind is NodeKind.TARGET:
            wrapper = node.make_estimator()
            return self._share(
                node, lambda: _Output(steps.fit_target(node, wrapper, data), wrapper)
            )
        if node.kind is NodeKind.STACK:
            return self._fit_stack(node, data)
        shortcut = self._get_shortcut(node, data)
        return self._share(node, lambda: self._fit_transformer(node, data, shortcut))

    def _fit_stack(self, node: Node, data: SplitData) -> _Output:
        try:
            outputs = [(name, self._get_data(branch)) for name, branch in node.branches]
            branches = [(name, output) for name, output in outputs if output is not None]
            return self._share(node, lambda: _Output(steps.stack_branches(node, data, branches)))
        except Exception:
            # The real transformer handles the case, or reports the error in its own terms.
            pass
        return self._fit_transformer(node, data, None)

    def _fit_transformer(self, node: Node, data: SplitData, shortcut: Shortcut | None) -> _Output:
        def fit_real() -> _Output:
            step = node.make_estimator()
            self._trace.fit_count += 1
            fit = partial(steps.fit_transformer, node, step, data)
            return _Output(self._fit_constrained(node, step, data, fit), step)

        derived = shortcut and self._apply_shortcut(node, shortcut, node.estimator)
        if shortcut is None or derived is None:
            return fit_real()
        assert isinstance(derived, SplitData)
        fallback = Fallback(shortcut.name, self._trace, derived, lambda: fit_real().data or data)
        return _Output(GuardedData(fallback))

    def _get_shortcut(self, node: Node, data: SplitData) -> Shortcut | None:
        group = node.group
        if group is None:
            return None
        name = group.shortcut.name

        def create() -> Shortcut | tuple[str, str]:
            """The reason for declining is shared too, so that the group tries only once."""
            shortcut = fall_back_on_error(name, self._trace, lambda: group.shortcut(group, data))
            return shortcut or self._trace.declines[-1]

        if not group.is_worthwhile():
            return self._decline(name, "no other candidate shares the work")
        if not data.is_shareable and len(group.estimators) > 1:
            return self._decline(name, "an earlier step is random or cannot be shared")
        shortcut = self._share(group, create)
        if isinstance(shortcut, Shortcut):
            return shortcut
        return self._decline(*shortcut)

    def _decline(self, name: str, reason: str) -> Shortcut | None:
        self._trace.declines += ((name, reason),)
        return None

    def _apply_shortcut(
        self, node: Node, shortcut: Shortcut, estimator: BaseEstimator
    ) -> Predictor | SplitData | None:
        output = fall_back_on_error(shortcut.name, self._trace, lambda: shortcut.fit(estimator))
        if output is not None:
            self._trace.shortcuts += (shortcut.name,)
            is_exact = isinstance(output, Predictor) and output.is_exact
            if shortcut.is_approximate(estimator) and not is_exact:
                assert node.group is not None
                self._trace.rounding_source = node.group.index
        return output

    def _fit_predictor(self, node: Node) -> Predictor:
        is_absorbed = node.group is not None and node.group.absorbed_step is not None
        data = self._get_data(node.parent.parent if node.parent and is_absorbed else node.parent)
        assert data is not None
        shortcut = self._get_shortcut(node, data)
        if shortcut is None:
            return self._fit_real_predictor(node)
        if self._seeds is None and self._plan.seed_draws:
            # Drawn once, so that a real fit after a failed shortcut does not draw again.
            (self._seeds,) = self._plan.seed_draws.draw(1)
        estimator = node.estimator if self._seeds is None else node.make_estimator()
        with replay_seeds(estimator, self._seeds):
            derived = self._apply_shortcut(node, shortcut, estimator)
        if derived is None:
            return self._fit_real_predictor(node)
        assert isinstance(derived, Predictor)
        fit_real = partial(self._fit_real_predictor, node)
        return guard_predictor(Fallback(shortcut.name, self._trace, derived, fit_real))

    def _fit_real_predictor(self, node: Node) -> Predictor:
        data, estimator = self._get_data(node.parent), node.make_estimator()
        assert data is not None
        train = data.get_indices(Subset.TRAIN)
        if self._job.options.return_estimator:
            self._result.estimator = estimator
        if callback := self._fit.callback:
            X, y = data.get_fit_input(), data.get_fit_target()
            self._exit_stack.enter_context(callback.observe(estimator, X, y, train))
        self._trace.fit_count += 1

        def fit() -> None:
            X, y = data.get_fit_input(), data.get_fit_target()
            # A pipeline passes y to its last step even if it is None.
            omits_y = y is None and node.estimator is self._plan.candidate.estimator
            estimator.fit(X, *(() if omits_y else (y,)), **node.fit_params.take(train))

        with (
            replay_seeds(estimator, self._seeds),
            config_context(skip_parameter_validation=True) if node.is_validated else nullcontext(),
        ):
            self._fit_constrained(node, estimator, data, fit)
        self._result.best_params = getattr(get_last_step(estimator), "best_params_", None)
        return Predictor.from_estimator(estimator, data)

    def _fit_constrained[T](
        self, node: Node, estimator: BaseEstimator, data: SplitData, fit: Callable[[], T]
    ) -> T:
        if not node.traits.has_inner_cv:
            return fit()
        train, y = data.get_indices(Subset.TRAIN), data.get_fit_target()
        return fit_with_inner_splits(fit, estimator, self._job.dataset, train, y)

    def _invert_targets(self, predictor: Predictor) -> Predictor:
        for node in reversed(self._plan.nodes):
            if node.kind is NodeKind.TARGET:
                predictor = _invert_target(predictor, self._outputs[node].step)
        return predictor

    def _assemble_model(self, predictor: Predictor) -> Predictor:
        """The whole fitted pipeline, with its own copies of shared steps, if that is needed."""
        if not self._job.options.needs_estimator or self._plan.predictor.parent is None:
            return predictor
        steps = (copy.deepcopy(self._outputs[node].step) for node in self._plan.nodes[:-1])
        fitted = iter([*steps, predictor.estimator])
        pipeline = copy.copy(self._plan.candidate.estimator)
        pipeline.steps = [
            (name, step if is_identity(step) else next(fitted)) for name, step in pipeline.steps
        ]
        if self._job.options.return_estimator:
            self._result.estimator = pipeline
        return Predictor.from_estimator(pipeline, self._root)


def _invert_target(predictor: Predictor, wrapper: BaseEstimator) -> Predictor:
    return Predictor(
        wrapper, None, lambda method, subset: wrapper.predict(predictor.respond(method, subset))
    )
