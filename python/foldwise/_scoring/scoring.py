"""All the scorers of an evaluation, applied to one model."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from numbers import Number
from traceback import format_exc

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import process_routing

from .. import metrics
from .._data.copying import copy_input
from .._errors import warn
from .._sklearn_compat import (
    DefaultScorer,
    ScorerParts,
    accepts_sample_weight,
    get_group_members,
    get_scorer_parts,
    is_routing_enabled,
)
from .._types import Array, Data, ErrorScore, Params, Scorer
from ..metrics._common import share_summaries
from ..metrics._registry import Requirement
from .metric_scorer import MetricScorer
from .predictor import PredictionCache, Predictor
from .undefined import compute_class_shares, describe_undefined

_ACCURACY = MetricScorer(ScorerParts(metrics.accuracy_score, 1, {}, ("predict",), None))
_R2 = MetricScorer(ScorerParts(metrics.r2_score, 1, {}, ("predict",), None))


@dataclass(slots=True)
class Scores:
    """The scores of one model on one subset, by name. A single scorer is named "score"."""

    values: dict[str, float]
    # Whether a callable returned a dict, which then gave the names.
    is_dict: bool = False
    # The reason for each score that is NaN because its metric is undefined on the subset.
    undefined: dict[str, str] = field(default_factory=dict)
    tracebacks: tuple[str, ...] = ()


def get_last_step(estimator: BaseEstimator) -> BaseEstimator:
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


def get_default_metric(estimator: BaseEstimator) -> MetricScorer | None:
    """The metric of `estimator.score`, if that is scikit-learn's accuracy or R2 of `predict`."""
    while type(estimator) is Pipeline:
        estimator = estimator.steps[-1][1]
    score = getattr(estimator, "score", None)
    # A method that is delegated to another object calls that object's `predict`.
    function = getattr(score, "__func__", None)
    if getattr(score, "__self__", None) is not estimator:
        return None
    # The second only adds leave-one-out for X=None.
    if function in (ClassifierMixin.score, KNeighborsClassifier.score):
        return _ACCURACY
    return _R2 if function is RegressorMixin.score else None


class Scoring:
    def __init__(self, scorer: Scorer, error_score: ErrorScore, y: Data) -> None:
        self.scorer = scorer
        self.error_score = error_score
        self._y = y
        members = get_group_members(scorer)
        self.is_group = members is not None
        self.scorers = members or {"score": scorer}
        parts = {name: get_scorer_parts(each) for name, each in self.scorers.items()}
        self._metrics = {name: MetricScorer(each) for name, each in parts.items() if each}
        self._defaults = {n for n, each in self.scorers.items() if type(each) is DefaultScorer}
        # Whether some scorer is an arbitrary function of the fitted model.
        self.needs_estimator = len(self._defaults) + len(self._metrics) < len(self.scorers) or (
            y is None and bool(self._metrics)
        )
        # Whether no code but foldwise's metrics and an estimator's `score` will run.
        self.is_native = not self.needs_estimator and all(
            each.is_native for each in self._metrics.values()
        )

    @cached_property
    def _class_shares(self) -> Mapping[object, float]:
        # Rows that are never tested may have no label.
        with suppress(ValueError):
            return compute_class_shares(self._y)
        return {}

    def get_metric(self, name: str, estimator: BaseEstimator) -> MetricScorer | None:
        """None if the scorer must be called with the fitted estimator."""
        if self._y is None:
            return None
        return get_default_metric(estimator) if name in self._defaults else self._metrics.get(name)

    def get_metrics(self, estimator: BaseEstimator) -> dict[str, MetricScorer] | None:
        """None unless every score is a metric of the estimator's predictions."""
        found = {name: self.get_metric(name, estimator) for name in self.scorers}
        known = {name: metric for name, metric in found.items() if metric}
        return known if len(known) == len(found) else None

    def get_display_name(self, name: str, estimator: BaseEstimator) -> str:
        metric = self.get_metric(name, estimator)
        return metric.metric.__name__ if metric and metric.spec and name == "score" else name

    def check_target(self, y: Data) -> None:
        """Raises if some scorer cannot score a target like `y`."""
        with share_summaries():
            for name, metric in self._metrics.items():
                try:
                    metric.check_target(y)
                except ValueError as error:
                    shown = self.scorers[name] if name == "score" else name
                    raise ValueError(f"scoring={shown} cannot score this y. {error}") from error

    def warn_about_hard_labels(self) -> None:
        for metric in self._metrics.values():
            if metric.spec and metric.spec.reads_scores and metric.methods == ("predict",):
                warn(
                    f"make_scorer({metric.metric.__name__}) has response_method='predict', so it "
                    "scores the predicted labels rather than the classifier's confidence. Pass "
                    "response_method='predict_proba' or 'decision_function'."
                )

    def check_direction(self, name: str) -> None:
        """Raises if selecting the highest score would select the worst model."""
        metric = self._metrics.get(name)
        if metric and metric.spec and metric.sign > 0 and not metric.spec.greater_is_better:
            raise ValueError(
                f"scoring would select the model with the highest {metric.metric.__name__}, "
                "which is a loss. Pass greater_is_better=False to make_scorer."
            )

    def describe_undefined(self, metric: MetricScorer, y: Data, params: Params) -> str | None:
        requirement = metric.spec.requirement if metric.spec else None
        if requirement is None:
            return None
        shares = {} if requirement is Requirement.VARIANCE else self._class_shares
        # The metric itself reports invalid input.
        with suppress(ValueError, TypeError, IndexError):
            return describe_undefined(requirement, metric.options | params, y, shares)
        return None

    def score_outputs(self, estimator: BaseEstimator, y: Array, predicted: Array) -> Params | None:
        """The scores of each column of a regressor's predictions, if one call can give them."""
        metrics_by_name = self.get_metrics(estimator)
        if metrics_by_name is None:
            return None
        scores = {}
        for name, metric in metrics_by_name.items():
            spec, options = metric.spec, metric.options
            if not (metric.is_native and spec and spec.scores_each_output):
                return None
            if "multioutput" in options or metric.methods != ("predict",):
                return None
            if spec.requirement and (y == y[0]).all(axis=0).any():
                return None
            try:
                values = metric.metric(y, predicted, multioutput="raw_values", **options)
            except ValueError, TypeError:
                return None
            scores[name] = metric.sign * values
        return scores

    def score(
        self,
        predictions: PredictionCache,
        model: Predictor,
        is_classifier: bool,
        y: Data,
        params: Params,
    ) -> Scores:
        """`model` is what a callable scorer gets. `predictions` may come from its last step."""
        scores = Scores(dict.fromkeys(self.scorers, nan))
        routed = self._route(params)
        estimator = predictions.predictor.estimator
        foreign: list[tuple[str, MetricScorer | None]] = []
        # Other code could change its arrays between two calls of our metrics.
        with share_summaries():
            for name in self.scorers:
                is_routed = name in self._defaults and bool(routed[name]) and is_routing_enabled()
                metric = None if is_routed else self.get_metric(name, estimator)
                if metric and (reason := self.describe_undefined(metric, y, routed[name])):
                    scores.undefined[name] = reason
                elif metric and metric.is_native:
                    self._store(scores, name, metric, predictions, is_classifier, y, routed[name])
                else:
                    foreign.append((name, metric))
        for name, metric in foreign:
            own_params = {key: copy_input(value) for key, value in routed[name].items()}
            if metric:
                self._store(scores, name, metric, predictions, is_classifier, y, own_params)
            else:
                arguments = self.scorers[name], model, predictions, y, own_params
                self._store(scores, name, _call_scorer, *arguments)
        return scores

    def _route(self, params: Params) -> dict[str, Params]:
        if not (params and self.is_group):
            return dict.fromkeys(self.scorers, params)
        if is_routing_enabled():
            routed = process_routing(self.scorer, "score", **params)
            return {name: routed[name]["score"] for name in self.scorers}
        return {
            name: params if accepts_sample_weight(scorer) else {}
            for name, scorer in self.scorers.items()
        }

    def _store(self, scores: Scores, name: str, compute: Scorer, *arguments: object) -> None:
        try:
            value = compute(*arguments)
        except Exception:
            if self.error_score == "raise":
                raise
            scores.tracebacks += (format_exc(),)
            value = self.error_score
        if isinstance(value, dict) and not self.is_group:
            scores.values = {key: _convert_score(key, each) for key, each in value.items()}
            scores.is_dict = True
        else:
            scores.values[name] = _convert_score(name if self.is_group else self.scorer, value)


def _call_scorer(
    scorer: Scorer, model: Predictor, predictions: PredictionCache, y: Data, params: Params
) -> object:
    assert model.data is not None
    targets = () if y is None else (copy_input(y),)
    return scorer(model.estimator, model.data.get_input(predictions.subset), *targets, **params)


def _convert_score(scorer: object, score: Data) -> float:
    if hasattr(score, "item"):
        with suppress(ValueError):
            score = score.item()
    if type(score) is not float and not isinstance(score, Number):
        raise ValueError(f"scoring must return a number, but {scorer} returned {score!r}.")
    return score  # type: ignore[return-value]
