"""What the drivers and the report need to know about each metric."""

import sys
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import inf

from .._types import Metric
from . import _agreement as agreement
from . import _precision_recall as ratios
from . import _probability as probability
from . import _ranking as ranking
from . import _regression as regression
from ._scorers import negative_likelihood_ratio, positive_likelihood_ratio


class Requirement(Enum):
    """What the true values must hold for a metric to be defined."""

    VARIANCE = auto()
    TWO_CLASSES = auto()
    ALL_CLASSES = auto()
    # The positive class for `average="binary"`, and two classes for `average="macro"`.
    AVERAGED_CLASSES = auto()


@dataclass(frozen=True, slots=True)
class MetricSpec:
    greater_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)
    # Whether it compares numbers, and so changes little when the predictions do.
    is_continuous: bool = False
    # Whether it is a mean over samples, and so means the same on one sample as on many.
    is_row_mean: bool = False
    # Whether it is a fraction of the samples, as accuracy is.
    is_proportion: bool = False
    # Whether it reads `predict_proba` or `decision_function` rather than `predict`.
    reads_scores: bool = False
    # Whether it depends on the order of the samples' scores alone.
    ranks_rows: bool = False
    # Whether it takes `multioutput="raw_values"`.
    scores_each_output: bool = False
    requirement: Requirement | None = None


_LOSS = MetricSpec(greater_is_better=False, bounds=(0, inf))
_ERROR = replace(_LOSS, is_continuous=True)
_MEAN_ERROR = replace(_ERROR, is_row_mean=True)
_SKILL = MetricSpec(bounds=(-inf, 1), is_continuous=True, requirement=Requirement.VARIANCE)
_AREA = MetricSpec(reads_scores=True, ranks_rows=True)
_FAMILIES: list[tuple[MetricSpec, list[Metric]]] = [
    (MetricSpec(is_row_mean=True, is_proportion=True), [agreement.accuracy_score]),
    (
        replace(_LOSS, bounds=(0, 1), is_row_mean=True, is_proportion=True),
        [agreement.hamming_loss, agreement.zero_one_loss],
    ),
    (
        MetricSpec(bounds=(-inf, 1), requirement=Requirement.ALL_CLASSES),
        [
            agreement.balanced_accuracy_score,
            agreement.cohen_kappa_score,
            agreement.matthews_corrcoef,
        ],
    ),
    (
        MetricSpec(requirement=Requirement.AVERAGED_CLASSES),
        [
            ratios.f1_score,
            ratios.fbeta_score,
            ratios.jaccard_score,
            ratios.precision_score,
            ratios.recall_score,
        ],
    ),
    (
        MetricSpec(bounds=(0, inf), requirement=Requirement.TWO_CLASSES),
        [positive_likelihood_ratio],
    ),
    (replace(_LOSS, requirement=Requirement.TWO_CLASSES), [negative_likelihood_ratio]),
    (replace(_AREA, requirement=Requirement.TWO_CLASSES), [ranking.roc_auc_score]),
    (replace(_AREA, requirement=Requirement.ALL_CLASSES), [ranking.average_precision_score]),
    (MetricSpec(reads_scores=True, is_proportion=True), [ranking.top_k_accuracy_score]),
    (replace(_LOSS, reads_scores=True), [probability.brier_score_loss, probability.log_loss]),
    (
        MetricSpec(bounds=(-inf, 1), reads_scores=True, requirement=Requirement.TWO_CLASSES),
        [probability.d2_brier_score, probability.d2_log_loss_score],
    ),
    (_ERROR, [regression.max_error]),
    (
        replace(_ERROR, scores_each_output=True),
        [
            regression.median_absolute_error,
            regression.root_mean_squared_error,
            regression.root_mean_squared_log_error,
        ],
    ),
    (
        _MEAN_ERROR,
        [
            regression.mean_gamma_deviance,
            regression.mean_poisson_deviance,
            regression.mean_tweedie_deviance,
        ],
    ),
    (
        replace(_MEAN_ERROR, scores_each_output=True),
        [
            regression.mean_absolute_error,
            regression.mean_absolute_percentage_error,
            regression.mean_pinball_loss,
            regression.mean_squared_error,
            regression.mean_squared_log_error,
        ],
    ),
    (_SKILL, [regression.d2_absolute_error_score]),
    (
        replace(_SKILL, scores_each_output=True),
        [regression.explained_variance_score, regression.r2_score],
    ),
]
_SPECS = {metric: spec for spec, metrics in _FAMILIES for metric in metrics}
_METRICS_BY_NAME = {metric.__name__: metric for metric in _SPECS}
# Metrics that only scikit-learn implements.
_SKLEARN_SPECS = {
    "coverage_error": _LOSS,
    "d2_pinball_score": _SKILL,
    "d2_tweedie_score": _SKILL,
    "hinge_loss": _LOSS,
    "label_ranking_loss": _LOSS,
}


def _get_sklearn_name(metric: Metric) -> str:
    """The name under which `sklearn.metrics` exports `metric`, or an empty string."""
    name = getattr(metric, "__name__", "")
    # If the module is not loaded, the metric is not from it.
    return name if getattr(sys.modules.get("sklearn.metrics"), name, None) is metric else ""


def get_native_metric(metric: Metric) -> Metric | None:
    """foldwise's implementation of `metric`, which may be scikit-learn's function."""
    native = _METRICS_BY_NAME.get(getattr(metric, "__name__", ""))
    return native if native is metric or _get_sklearn_name(metric) else None


def get_metric_spec(metric: Metric) -> MetricSpec | None:
    native = get_native_metric(metric)
    return _SPECS[native] if native else _SKLEARN_SPECS.get(_get_sklearn_name(metric))
