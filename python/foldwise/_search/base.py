"""What all the searches share: `fit`, around a strategy that chooses the candidates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from time import perf_counter
from typing import Any, Self

import numpy as np

from .. import _sklearn_compat as compat
from .._data.dataset import Dataset, SampleParams
from .._data.split_data import Subset
from .._drivers.arguments import (
    RoutedParams,
    apply_params,
    make_scoring,
    prepare_dataset,
    route_params,
)
from .._engine import (
    CALLBACK_HOOKS,
    Candidate,
    EvaluationOptions,
    Evaluator,
    FitCallback,
    FitOrder,
    NestedSplitter,
    ResultTable,
    has_any_callbacks,
    make_hook_arguments,
    refit_estimator,
)
from .._errors import warn
from .._inputs.take import take_rows
from .._scoring.scorers import resolve_scorers
from .._scoring.scoring import Scoring
from .._splitters.validation import CheckedSplits, IndexSplit
from .._types import CrossValidator, Data, Params, Scorer, Split
from .cv_results import format_cv_results
from .ties import find_near_ties

# Weights for a search's scorer alone. A pipeline would reject them as `sample_weight`.
SCORE_WEIGHT = "_foldwise_score_weight"
_SELECTION_ATTRIBUTES = (
    "best_estimator_", "best_index_", "best_params_", "best_score_", "cv_results_", "refit_time_",
)  # fmt: skip


class _BoundSplitter:
    """The search's checked splits as a splitter, for a strategy that subsamples them."""

    def __init__(self, splits: CheckedSplits) -> None:
        self.splits = splits
        # A halving search reads these, to tell whether the splits repeat.
        self.shuffle = getattr(splits.cv, "shuffle", True)
        self.random_state = getattr(splits.cv, "random_state", 0)

    def split(self, *_: object, **__: object) -> Iterator[Split]:
        return (split.get_indices() for split in self.splits)

    def get_n_splits(self, *_: object, **__: object) -> int:
        return self.splits.count() or 0


class _SearchRun:
    """One call of `fit`. The strategy calls it, once or many times, with candidates to try."""

    def __init__(self, search: Search, X: Data, y: Data, params: Params) -> None:
        self._search = search
        self.scorer, self.metric_name = compat.get_search_scorer(search)
        dataset, routed = self._prepare_data(X, y, params)
        self.dataset, self._splits = apply_params(dataset, routed)
        self._split_params = routed.split
        self.splitter = _BoundSplitter(self._splits)
        self.callback_metadata = {
            hook: SampleParams.from_params(values, dataset.X)
            for hook, values in routed.callbacks.items()
        }
        self.scoring: Scoring = make_scoring(self.scorer, search.error_score, dataset)
        options = EvaluationOptions(
            self.scoring,
            search.n_jobs,
            search.pre_dispatch,
            search.verbose,
            return_train_score=search.return_train_score,
            order=FitOrder.BY_CANDIDATE,
        )
        self._evaluator = Evaluator(self.dataset, options)
        self.tables: list[ResultTable] = []
        self._settings: list[Params] = []
        self._extra_columns: dict[str, list[object]] = defaultdict(list)
        # Whether the highest score of `metric_name` selects the best candidate.
        self.selects_by_score = not callable(search.refit) and (
            self.metric_name in self.scoring.scorers
        )
        if self.selects_by_score:
            self.scoring.check_direction(self.metric_name)

    def _prepare_data(self, X: Data, y: Data, params: Params) -> tuple[Dataset, RoutedParams]:
        search, cv = self._search, self._search.cv
        nested = cv if isinstance(cv, NestedSplitter) else None
        groups = params.get("groups")
        if nested is None:
            dataset = prepare_dataset(search.estimator, X, y, groups, cv)
        else:
            # It checks its own splits against the outer groups.
            dataset = prepare_dataset(search.estimator, X, y, None, nested.split(X, y))
            dataset = replace(dataset, constraint=nested.get_constraint(X, y))
        if compat.is_routing_enabled():
            router = compat.make_callback_router(search)
            routed = route_params(router, search.estimator, dataset, self.scorer, params)
        else:
            fit, score = compat.route_search_params(search, params)
            if SCORE_WEIGHT in fit:
                score = {"sample_weight": fit.pop(SCORE_WEIGHT)}
            routed = RoutedParams(fit, score, {"groups": dataset.groups}, {})
        weights = params.get("sample_weight")
        if not routed.callbacks and weights is not None and compat.has_callbacks(search):
            metadata = {hook: {"sample_weight": weights} for hook in CALLBACK_HOOKS}
            routed = routed._replace(callbacks=metadata)
        return dataset, routed

    def __call__(
        self,
        candidate_params: Iterable[Params],
        cv: CrossValidator | None = None,
        more_results: Mapping[str, Sequence[object]] | None = None,
        callback_ctx: Any = None,
    ) -> Params:
        search, settings = self._search, list(candidate_params)
        splits = self._make_splits(cv)
        candidates = [Candidate.from_params(search.estimator, params) for params in settings]
        if search.verbose:
            fit_count = len(settings) * search.n_splits_
            print(
                f"Fitting {len(settings)} candidates on {search.n_splits_} folds: {fit_count} fits."
            )
        # A small subsample may lack a class that later rounds of halving have.
        if self.selects_by_score and candidates and not self.tables:
            is_subsampled = (
                cv is not None and cv is not self.splitter and self._splits.is_deterministic()
            )
            self._check_metric_is_defined(candidates, self._splits if is_subsampled else splits)
        table = ResultTable(self.scoring, len(candidates), search.n_splits_)
        self.tables.append(table)
        self._settings += settings
        for name, values in (more_results or {}).items():
            self._extra_columns[name].extend(values)
        try:
            self._evaluate(candidates, splits, table, callback_ctx)
        finally:
            # Whatever goes wrong from here on, the finished fits are kept.
            if table:
                search.cv_results_ = format_cv_results(
                    self.tables, self._settings, self._extra_columns, search.return_train_score
                )
        table.report_problems(search.estimator)
        self._warn_about_non_finite_means()
        return dict(search.cv_results_)

    def _make_splits(self, cv: CrossValidator | None) -> Iterable[IndexSplit]:
        checked, dataset = self._splits, self.dataset
        if cv is not None and cv is not self.splitter:
            checked = CheckedSplits(cv, dataset.X, dataset.y, dataset.groups, self._split_params)
        splits, expected = checked.make_repeatable(), self._search.n_splits_
        if isinstance(splits, list) and len(splits) != expected:
            raise ValueError(f"cv gave {len(splits)} splits, but its get_n_splits said {expected}.")
        return splits

    def _check_metric_is_defined(
        self, candidates: Sequence[Candidate], splits: Iterable[IndexSplit]
    ) -> None:
        metrics = {self.scoring.get_metric(self.metric_name, each.estimator) for each in candidates}
        metric, reason = metrics.pop(), None
        if metrics or metric is None or not (metric.spec and metric.spec.requirement):
            return
        for split in splits:
            test = split.get_indices()[Subset.TEST]
            y, params = take_rows(self.dataset.plain_y, test), self.dataset.score_params.take(test)
            reason = self.scoring.describe_undefined(metric, y, params)
            if reason is None:
                return
        if reason is not None:
            raise ValueError(
                f"{metric.metric.__name__} is undefined on every test fold ({reason}), so every "
                "score would be NaN and no candidate best. Use larger or stratified folds, a mean "
                "over rows such as 'neg_mean_squared_error' or 'accuracy', or the pooled score: "
                "the metric of y and cross_val_predict's output."
            )

    def _evaluate(
        self,
        candidates: Sequence[Candidate],
        splits: Iterable[IndexSplit],
        table: ResultTable,
        context: Any,
    ) -> None:
        search, get_callback = self._search, None
        is_observed = compat.has_callbacks(search) or compat.has_parent_callback(search)
        estimators = [candidate.estimator for candidate in candidates]
        if context is not None and (is_observed or has_any_callbacks(estimators)):
            contexts = [
                context.subcontext(task_name="candidate-split-evaluation", task_id=index)
                for index in range(len(candidates) * search.n_splits_)
            ]

            def get_callback(candidate: int, split: int) -> FitCallback:
                fit_context = contexts[candidate * search.n_splits_ + split]
                return FitCallback(search, fit_context, self.callback_metadata)

        self._evaluator.evaluate(candidates, splits, results=table, get_callback=get_callback)
        if tied := find_near_ties(table):
            tied_candidates = [candidates[index] for index in tied]
            for result in self._evaluator.evaluate(tied_candidates, splits, use_shortcuts=False):
                table.add(replace(result, candidate=tied[result.candidate]))

    def _warn_about_non_finite_means(self) -> None:
        for key, means in self._search.cv_results_.items():
            subset = key.split("_")[1] if key.startswith(("mean_test_", "mean_train_")) else None
            if subset and not np.isfinite(means).all():
                warn(f"One or more of the {subset} scores are non-finite: {means}")


class Search(compat.SearchHooks):
    _constrains_inner_splits = True

    def _make_scorer(self) -> Scorer:
        return resolve_scorers(self.estimator, self.scoring)

    def fit(self, X: Data, y: Data = None, **params: Data) -> Self:
        """Cross-validate every candidate and, if `refit`, fit the best on all the rows.

        `params` go to the estimator's `fit`, and `sample_weight` to the scorer too. With `groups`,
        no group is in both sets of a split. X and y are never altered.
        """
        compat.run_fit(self, lambda _: self._search(X, y, params))
        return self

    def _search(self, X: Data, y: Data, params: Params) -> None:
        run = _SearchRun(self, X, y, params)
        dataset = run.dataset
        assert dataset.splitter is not None
        at_begin, at_end = make_hook_arguments(self, run.callback_metadata, dataset.X, dataset.y)
        root = compat.make_callback_context(self, 1 if self.refit is False else 2)
        root.call_on_fit_task_begin(**at_begin)
        strategy = compat.get_search_strategy(self)
        takes_context = "callback_ctx" in signature(strategy).parameters
        try:
            compat.check_search_input(self, dataset.X, dataset.y, run.splitter)
            for name in _SELECTION_ATTRIBUTES:
                self.__dict__.pop(name, None)
            self.n_splits_ = run.splitter.get_n_splits()
            strategy(run, **({"callback_ctx": root} if takes_context else {}))
        finally:
            # The bound splitter holds the data.
            compat.clear_search_splitter(self)

        dict_names = run.tables[0].get_dict_names()
        self.multimetric_ = run.scoring.is_group or dict_names is not None
        self.scorer_ = run.scoring.scorers if run.scoring.is_group else run.scorer
        if dict_names is not None:
            compat.check_refit(self, dict_names)
        if self.refit or not self.multimetric_:
            self._select_best(run, run.metric_name if dict_names is None else self.refit)
        if self.refit:
            context = root.subcontext(task_name="refit-with-best-params")
            self._refit(dataset, FitCallback(self, context, run.callback_metadata))
        root.call_on_fit_task_end(**at_end)

    def _select_best(self, run: _SearchRun, metric_name: str) -> None:
        results = self.cv_results_
        index = compat.select_best_index(self, metric_name, results)
        if not callable(self.refit) and np.isnan(results[f"mean_test_{metric_name}"][index]):
            failures = "\n".join(table.describe_failures() for table in run.tables).strip()
            raise ValueError(
                "Every candidate's mean score is NaN, so none is best; cv_results_ has the scores "
                f"by split. {failures or 'The scorer returned NaN on some test fold.'}"
            )
        self.best_index_ = index
        self.best_params_ = results["params"][self.best_index_]
        if not callable(self.refit):
            self.best_score_ = results[f"mean_test_{metric_name}"][self.best_index_]

    def _refit(self, dataset: Dataset, callback: FitCallback) -> None:
        start = perf_counter()
        best = Candidate.from_params(self.estimator, self.best_params_)
        self.best_estimator_ = refit_estimator(best, dataset, callback)
        self.refit_time_ = perf_counter() - start
        if hasattr(self.best_estimator_, "feature_names_in_"):
            self.feature_names_in_ = self.best_estimator_.feature_names_in_
