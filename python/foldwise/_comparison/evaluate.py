"""Cross-validating several models on the same folds."""

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import BaseShuffleSplit

from .._data.copying import copy_input
from .._data.dataset import Dataset, SampleParams, make_dataset
from .._data.split_data import Subset
from .._engine import Candidate, Checkpoint, EvaluationOptions, Evaluator, FitOrder, ResultTable
from .._errors import ArgumentError
from .._inputs.columns import get_columns
from .._inputs.containers import check_consistent_length, get_library
from .._inputs.labels import encode_classes, encode_groups
from .._inputs.numbers import as_weights
from .._inputs.parameters import is_integer
from .._report.checksum import compute_checksum
from .._report.model_result import ModelResult, is_binary
from .._report.report import Report
from .._report.report_metric import ReportMetric, describe_scorer
from .._report.split_summary import SplitterTraits, summarize_splits
from .._report.state import STATE_VERSION, DataState, FilePath
from .._scoring.scorers import resolve_scorers
from .._scoring.scoring import Scoring, get_last_step
from .._sklearn_compat import (
    FixedSplits,
    ScorerGroup,
    accepts_sample_weight,
    get_group_members,
    is_routing_enabled,
)
from .._splitters.bootstrap import BootstrapSplit
from .._splitters.check import has_class_labels
from .._splitters.resolve import (
    check_groups_are_not_dates,
    is_standard_splitter,
    is_time_splitter,
    resolve_cv,
)
from .._splitters.validation import CheckedSplits
from .._types import Array, CrossValidator, CVLike, Data, ScoringLike, Seed
from .defaults import choose_scoring, find_response_method, make_shuffled_splitter
from .weights import find_weight_params

type Models = BaseEstimator | Mapping[str, BaseEstimator]


def evaluate(
    models: Models,
    X: Data,
    y: Data,
    *,
    cv: CVLike = None,
    scoring: ScoringLike = None,
    groups: Data = None,
    sample_weight: Data = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
    checkpoint: FilePath | None = None,
) -> Report:
    """Cross-validate some models on the same folds, and report which is best, and how surely.

    Parameters
    ----------
    models : estimator, or dict of estimators by name
        A search among them is cross-validated as a whole, which is nested cross-validation.
    X, y : array-like
    cv : int, splitter or iterable of (train, test), optional
        By default 5 repeats of 5 shuffled folds: stratified for classifiers, and by group if
        `groups` is given. An integer means one pass of that many such folds. Anything else means
        what it does in `cross_validate`.
    scoring : str, callable, list or dict, optional
        Names or scorers that each give one number. The first metric decides.
        By default, a few that suit the task.
    groups : array-like, optional
        Rows with equal labels are never in both sets of a split, also in a model's own `cv`.
    sample_weight : array-like, optional
        For fitting (a pipeline's last step) and for scoring.
    n_jobs : int, optional
        The number of joblib workers; -1 for all cores, and 1 for one fit at a time. By default,
        fits of thread-safe models run concurrently on threads.
    random_state : int, RandomState or Generator, default=0
        Seeds the folds if `cv` is None or an integer. It does not seed the models.
    checkpoint : path, optional
        A directory that keeps each finished fit, so that the same call resumes.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import LinearRegression
    >>> models = {"mean": DummyRegressor(), "linear": LinearRegression()}
    >>> foldwise.evaluate(models, *load_diabetes(return_X_y=True)).best
    'linear'
    """
    if y is None:
        raise ArgumentError("evaluate needs a y to score the predictions against.")
    estimators = _clone_models(models)
    row_count = check_consistent_length(
        {"X": X, "y": y, "groups": groups, "sample_weight": sample_weight}
    )
    checked_weights = as_weights(sample_weight, row_count)
    checked_weights.check_non_negative()

    # The report outlives this call, so it keeps copies of everything but the values of X.
    weights = copy_input(checked_weights.values)
    y = copy_input(get_columns("y", y)[0] if _is_one_column(y) else y)
    has_classifier = any(map(is_classifier, estimators.values()))
    dataset = make_dataset(_copy_container(X), y, copy_input(groups), has_classifier)
    y, groups = dataset.y, dataset.groups

    has_classes = has_classifier and has_class_labels(y)
    class_ids = encode_classes("y", y).partition.ids() if has_classes else None
    group_count = None if groups is None else encode_groups("groups", groups).n_parts
    if cv is None or is_integer(cv):
        check_groups_are_not_dates(groups)
        cv = make_shuffled_splitter(cv, has_classes, group_count, random_state)  # type: ignore[arg-type]
    splitter = resolve_cv(cv, y, has_classifier, groups)
    splits = CheckedSplits(splitter, dataset.X, y, groups, {"groups": groups}).make_repeatable()
    traits = _describe_splitter(splitter)
    indices = (split.get_indices() for split in splits)
    summary = summarize_splits(indices, traits, dataset.X, row_count, class_ids, group_count)

    # On test folds of one row, most metrics wait for the pooled predictions.
    scores_each_fold = not summary.tests_single_rows
    if scoring is None:
        scoring = choose_scoring(list(estimators.values()), y, summary.tests_single_rows)
    metrics = _resolve_metrics(max(estimators.values(), key=is_classifier), scoring)
    if not scores_each_fold and all(metric.ranks_rows for metric in metrics.values()):
        raise ValueError(
            f"scoring={scoring!r} ranks rows, but each test fold has one, and pooling those biases "
            "it. Use larger folds, such as the default."
        )
    keeps_class_scores = has_classes and scores_each_fold and is_binary(y)
    candidates = [
        _make_candidate(name, estimator, weights, metrics, keeps_class_scores)
        for name, estimator in estimators.items()
    ]
    is_weighted = weights is not None and scores_each_fold
    score_params = SampleParams({"sample_weight": weights} if is_weighted else {})
    dataset = replace(dataset, splitter=splitter, score_params=score_params)
    options = EvaluationOptions(
        _make_scoring(metrics, dataset, scores_each_fold),
        n_jobs,
        return_train_score=scores_each_fold,
        order=FitOrder.BY_CANDIDATE,
    )
    table = Evaluator(dataset, options).evaluate(
        candidates, splits, checkpoint=None if checkpoint is None else Checkpoint(checkpoint)
    )

    data = DataState(
        X=dataset.X,
        y=dataset.y,
        groups=dataset.groups,
        sample_weight=weights,
        time_splitter=splitter if traits.splits_by_time else None,
        X_checksum=compute_checksum(dataset.X),
    )
    return Report(
        {
            "version": STATE_VERSION,
            "data": data,
            "scorers": {name: metric.scorer for name, metric in metrics.items()},
            "splits": vars(summary),
            "models": {
                name: vars(result) for name, result in _collect_results(table, candidates).items()
            },
        }
    )


def _copy_container(X: Data) -> Data:
    """A shallow copy, unless the checksum guards X or its type is unknown."""
    if get_library(X) == "pandas":
        return X.copy(deep=False)
    if get_library(X) == "polars":
        return X.clone()
    holds_objects = type(X) is list or (isinstance(X, np.ndarray) and X.dtype == object)
    return copy(X) if holds_objects else X


def _is_one_column(y: Data) -> bool:
    return getattr(y, "shape", ())[1:] == (1,) and get_library(y) != "scipy"


def _clone_models(models: Models) -> dict[str, BaseEstimator]:
    named = (
        models if isinstance(models, Mapping) else {type(get_last_step(models)).__name__: models}
    )
    if not named or not all(isinstance(name, str) for name in named):
        raise ArgumentError(
            "models must be an estimator, or a dict from names (str) to estimators."
        )
    for name, model in named.items():
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
            where = f"models[{name!r}]" if named is models else "models"
            raise ArgumentError(
                f"{where} must be an estimator, got {model!r}. Pass several as a dict by name."
            )
    return {name: clone(model) for name, model in named.items()}


def _describe_splitter(cv: CrossValidator) -> SplitterTraits:
    name = type(cv).__name__
    return SplitterTraits(
        name="given folds" if isinstance(cv, FixedSplits) else name,
        splits_by_time=is_time_splitter(cv),
        subsamples_randomly=isinstance(cv, BaseShuffleSplit) and is_standard_splitter(cv),
        may_repeat_rows=type(cv).__module__ != "foldwise" or isinstance(cv, BootstrapSplit),
    )


def _resolve_metrics(model: BaseEstimator, scoring: ScoringLike) -> dict[str, ReportMetric]:
    """By the name that the report shows, which for an error lacks "neg_"."""
    if isinstance(scoring, set):
        raise ArgumentError("scoring must be a list and not a set, as the first metric decides.")
    resolved = resolve_scorers(model, scoring)
    metrics: dict[str, ReportMetric] = {}
    members = get_group_members(resolved)
    for key, scorer in members.items() if members else [(scoring, resolved)]:
        metric = describe_scorer(scorer)
        name = key if isinstance(key, str) else metric.function_name
        if metric.sign < 0:
            name = name.removeprefix("neg_")
        Scoring(scorer, "raise", None).check_direction("score")
        if name in metrics:
            raise ArgumentError(f"scoring has two metrics that would both be shown as {name!r}.")
        metrics[name] = metric
    return metrics


def _choose_response_methods(
    name: str, model: BaseEstimator, metrics: dict[str, ReportMetric], keeps_class_scores: bool
) -> tuple[str, ...]:
    """The methods whose output for the test rows the report keeps."""
    methods = [find_response_method(model, ["predict"])]
    if keeps_class_scores:
        methods.append(find_response_method(model))
    for metric_name, metric in metrics.items():
        method = find_response_method(model, metric.response_methods)
        if method is None and metric.is_poolable:
            required = " or ".join(metric.response_methods)
            raise ArgumentError(f"Model {name!r} has no {required}, which {metric_name} needs.")
        methods.append(method)
    return tuple(method for method in dict.fromkeys(methods) if method)


def _make_candidate(
    name: str,
    model: BaseEstimator,
    weights: Array | None,
    metrics: dict[str, ReportMetric],
    keeps_class_scores: bool,
) -> Candidate:
    methods = _choose_response_methods(name, model, metrics, keeps_class_scores)
    weight_params: list[str] = []
    if weights is not None:
        model, weight_params = find_weight_params(name, model)
    return Candidate(model, {}, SampleParams(dict.fromkeys(weight_params, weights)), methods, name)


def _make_scoring(
    metrics: dict[str, ReportMetric], dataset: Dataset, scores_each_fold: bool
) -> Scoring | None:
    scorers = {}
    for name, metric in metrics.items():
        scorer: BaseEstimator = metric.scorer
        if dataset.score_params and is_routing_enabled() and metric.is_poolable:
            scorer = deepcopy(scorer).set_score_request(sample_weight=True)
        if scores_each_fold or metric.can_score_one_row:
            scorers[name] = scorer
    if dataset.score_params and not all(map(accepts_sample_weight, scorers.values())):
        raise ValueError(
            "sample_weight cannot reach every metric in scoring: one takes no weights."
        )
    return Scoring(ScorerGroup(scorers=scorers), "raise", dataset.y) if scorers else None


def _collect_results(table: ResultTable, candidates: Sequence[Candidate]) -> dict[str, ModelResult]:
    has_train_scores = next(iter(table)).train is not None
    test_scores = table.get_scores() if table.scoring else {}
    train_scores = table.get_scores(Subset.TRAIN) if has_train_scores else {}
    fit_times, score_times = table.get_fit_times(), table.get_score_times()
    models = {}
    for index, candidate in enumerate(candidates):
        assert candidate.fit_params is not None
        results = table.get_candidate(index)
        models[str(candidate.name)] = ModelResult(
            estimator=candidate.estimator,
            fit_params=candidate.fit_params.per_sample,
            test_scores={name: scores[index] for name, scores in test_scores.items()},
            train_scores={name: scores[index] for name, scores in train_scores.items()},
            fit_times=fit_times[index],
            score_times=score_times[index],
            classes=[result.classes for result in results],
            responses={
                method: [(result.responses or {})[method] for result in results]
                for method in candidate.response_methods
            },
            best_params=[result.best_params for result in results],
        )
    return models
