"""From the stored scores and predictions to each model's estimate of each metric."""

from enum import Enum, auto
from functools import cached_property
from itertools import combinations
from math import isnan, nan

import numpy as np

from .._inputs.labels import encode_groups
from .._inputs.take import take_rows
from .._types import Array, Data
from ..metrics._intervals import SampleSize, compute_sample_size
from .inference import Estimate, Reason, adjust_p_values_holm, estimate_difference, estimate_mean
from .model_result import ModelResult
from .report_metric import describe_scorer
from .split_summary import SplitSummary
from .state import ReportState


class Aggregation(Enum):
    """How the splits are reduced to one value of a metric. It is the same for all the models."""

    MEAN = auto()
    POOLED = auto()
    MEAN_OF_DEFINED = auto()


class Analysis:
    """Every value has the sign that the report shows, so errors are positive."""

    def __init__(self, state: ReportState) -> None:
        self.data = state["data"]
        self.splits = SplitSummary(**state["splits"])
        self.results = {name: ModelResult(**fields) for name, fields in state["models"].items()}
        self.metrics = {name: describe_scorer(each) for name, each in state["scorers"].items()}
        self.aggregations = {metric: self._choose_aggregation(metric) for metric in self.metrics}
        self.estimates = {
            (model, metric): self._estimate_metric(model, metric)
            for model in self.results
            for metric in self.metrics
        }
        self.deciding_metric = self._find_deciding_metric()
        self.ranking = self._rank_models()

    @cached_property
    def y_true(self) -> Data:
        """For the test rows of all the splits, in order."""
        return take_rows(self.data["y"], self.splits.concatenate_test_indices())

    @cached_property
    def test_weights(self) -> Array | None:
        weights = self.data["sample_weight"]
        return None if weights is None else weights[self.splits.concatenate_test_indices()]

    @cached_property
    def _sample_size(self) -> SampleSize:
        weights = self.splits.get_tested_mask().astype(float)
        if self.data["sample_weight"] is not None:
            weights *= self.data["sample_weight"]
        groups = self.data["groups"]
        group_ids = None if groups is None else encode_groups("groups", groups).ids()
        return compute_sample_size(weights, group_ids)

    def get_test_scores(self, model: str, metric: str) -> Array:
        return self._get_scores(self.results[model].test_scores, metric)

    def get_train_scores(self, model: str, metric: str) -> Array:
        return self._get_scores(self.results[model].train_scores, metric)

    def _get_scores(self, scores: dict[str, Array], metric: str) -> Array:
        if metric not in scores:
            return np.full(self.splits.split_count, nan)
        # Adding zero turns -0.0 into 0.0.
        return np.asarray(self.metrics[metric].sign * scores[metric] + 0.0)

    def _find_nan_scores(self, metric: str) -> Array:
        """A mask with a row per model and a column per split."""
        return np.array([np.isnan(self.get_test_scores(model, metric)) for model in self.results])

    def find_defined_splits(self, metric: str) -> Array:
        """A mask of the splits where every model that has any score has one."""
        is_nan = self._find_nan_scores(metric)
        has_scores = ~is_nan.all(axis=1)
        return np.asarray(~is_nan[has_scores].any(axis=0) & has_scores.any())

    def is_pooling_biased(self, metric: str) -> bool:
        spec = self.metrics[metric]
        if self.splits.can_pool_rankings:
            return False
        # A user's metric has no other value on single rows, so the report pools it with a remark.
        return spec.ranks_rows if self.splits.tests_single_rows else spec.may_rank_rows

    def _choose_aggregation(self, metric: str) -> Aggregation:
        spec = self.metrics[metric]
        if spec.is_poolable and self.splits.tests_single_rows:
            return Aggregation.POOLED
        if spec.needs_all_classes and self.splits.lacks_classes:
            return Aggregation.POOLED
        if not self._find_nan_scores(metric).any():
            return Aggregation.MEAN
        if spec.is_poolable and not self.is_pooling_biased(metric):
            return Aggregation.POOLED
        return Aggregation.MEAN_OF_DEFINED

    def get_pooling_reason(self, metric: str) -> Reason:
        """Why a metric is not the mean of all the splits."""
        if self.splits.tests_single_rows:
            return "single_row_tests"
        if self.metrics[metric].needs_all_classes and self.splits.lacks_classes:
            return "absent_classes"
        return "undefined_scores"

    def _get_no_interval_reason(self, metric: str) -> Reason | None:
        if self.splits.limitation or self.aggregations[metric] is Aggregation.MEAN:
            return self.splits.limitation
        return self.get_pooling_reason(metric)

    def _estimate_metric(self, model: str, metric: str) -> Estimate:
        if reason := self._get_no_interval_reason(metric):
            return Estimate(self._aggregate_scores(model, metric), reason=reason)
        scores = self.get_test_scores(model, metric)
        metric_range = self.metrics[metric].range
        return estimate_mean(scores, self.splits, metric_range, lambda: self._sample_size)

    def _aggregate_scores(self, model: str, metric: str) -> float:
        if self.aggregations[metric] is Aggregation.POOLED:
            return self.compute_pooled_score(model, metric)
        is_defined = self.find_defined_splits(metric)
        if not is_defined.any():
            return nan
        # The score of a single row does not reflect that row's weight.
        weights = self.test_weights if self.splits.tests_single_rows else None
        scores = self.get_test_scores(model, metric)[is_defined]
        return float(np.average(scores, weights=None if weights is None else weights[is_defined]))

    def compute_pooled_score(self, model: str, metric: str) -> float:
        """The metric of all the out-of-fold predictions, or NaN where that would mislead."""
        spec = self.metrics[metric]
        if not spec.is_poolable or self.is_pooling_biased(metric):
            return nan
        return spec.sign * self.results[model].score_pooled_responses(
            spec.scorer, spec.response_methods, self.data["y"], self.y_true, self.test_weights
        )

    def _find_deciding_metric(self) -> str:
        for metric in self.metrics:
            if any(not isnan(self.estimates[model, metric].mean) for model in self.results):
                return metric
        raise ValueError(
            "Every mean score is NaN, so no model is best. The metric is undefined on every "
            "test fold, as AUC is on one class. Use larger or stratified folds."
        )

    def _rank_models(self) -> list[str]:
        names, metric = list(self.results), self.deciding_metric
        means = np.array([self.estimates[name, metric].mean for name in names])
        order = np.argsort(-self.metrics[metric].sign * means, kind="stable")
        return [names[index] for index in order]

    def compare_models(self, first: str, second: str, metric: str) -> Estimate:
        if reason := self._get_no_interval_reason(metric):
            difference = self.estimates[first, metric].mean - self.estimates[second, metric].mean
            return Estimate(difference, reason=reason)
        if first == second:
            return Estimate(0.0, 0.0, 0.0, 1.0)
        return estimate_difference(
            self.get_test_scores(first, metric), self.get_test_scores(second, metric), self.splits
        )

    def compute_p_values_against_best(self) -> dict[str, float]:
        """Adjusted for all the pairs, since any of them could have involved the best."""
        pairs = combinations(self.ranking, 2)
        p_values = [self.compare_models(*pair, self.deciding_metric).p_value for pair in pairs]
        adjusted = adjust_p_values_holm(np.array(p_values))
        # The pairs that hold the best model come first.
        return dict(zip(self.ranking[1:], adjusted.tolist(), strict=False))
