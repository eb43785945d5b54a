"""scikit-learn's scorer names, on foldwise's metrics."""

from collections.abc import Callable
from typing import Any

from .._errors import ArgumentError
from . import _agreement as agreement
from . import _precision_recall as ratios
from . import _probability as probability
from . import _ranking as ranking
from . import _regression as regression


def positive_likelihood_ratio(y_true: Any, y_pred: Any) -> float:
    return agreement.class_likelihood_ratios(y_true, y_pred, replace_undefined_by=1.0)[0]


def negative_likelihood_ratio(y_true: Any, y_pred: Any) -> float:
    return agreement.class_likelihood_ratios(y_true, y_pred, replace_undefined_by=1.0)[1]


_PROBABILITY = {"response_method": "predict_proba"}
_ANY_SCORE = {"response_method": ("decision_function", "predict_proba")}
_LOSSES: list[Callable[..., Any]] = [
    regression.max_error,
    regression.mean_absolute_error,
    regression.mean_absolute_percentage_error,
    regression.mean_gamma_deviance,
    regression.mean_poisson_deviance,
    regression.mean_squared_error,
    regression.mean_squared_log_error,
    regression.median_absolute_error,
    regression.root_mean_squared_error,
    regression.root_mean_squared_log_error,
    negative_likelihood_ratio,
]
_RATIOS: dict[str, Callable[..., Any]] = {
    "precision": ratios.precision_score,
    "recall": ratios.recall_score,
    "f1": ratios.f1_score,
    "jaccard": ratios.jaccard_score,
}
# Each name's metric and the options of `make_scorer`. "neg_" marks a loss.
RECIPES: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
    "accuracy": (agreement.accuracy_score, {}),
    "balanced_accuracy": (agreement.balanced_accuracy_score, {}),
    "matthews_corrcoef": (agreement.matthews_corrcoef, {}),
    "positive_likelihood_ratio": (positive_likelihood_ratio, {}),
    **{name: (metric, {"average": "binary"}) for name, metric in _RATIOS.items()},
    **{
        f"{name}_{average}": (metric, {"pos_label": None, "average": average})
        for name, metric in _RATIOS.items()
        for average in ("macro", "micro", "samples", "weighted")
    },
    "average_precision": (ranking.average_precision_score, _ANY_SCORE),
    "top_k_accuracy": (ranking.top_k_accuracy_score, _ANY_SCORE),
    "roc_auc": (ranking.roc_auc_score, _ANY_SCORE),
    **{
        f"roc_auc_{scheme}{suffix}": (
            ranking.roc_auc_score,
            {**_PROBABILITY, "multi_class": scheme, **average},
        )
        for scheme in ("ovr", "ovo")
        for suffix, average in (("", {}), ("_weighted", {"average": "weighted"}))
    },
    "neg_log_loss": (probability.log_loss, _PROBABILITY),
    "neg_brier_score": (probability.brier_score_loss, _PROBABILITY),
    "d2_log_loss_score": (probability.d2_log_loss_score, _PROBABILITY),
    "d2_brier_score": (probability.d2_brier_score, _PROBABILITY),
    "r2": (regression.r2_score, {}),
    "explained_variance": (regression.explained_variance_score, {}),
    "d2_absolute_error_score": (regression.d2_absolute_error_score, {}),
    **{f"neg_{loss.__name__}": (loss, {}) for loss in _LOSSES},
}


def get_scorer_names() -> list[str]:
    """The names that `get_scorer` and `scoring=` accept, sorted."""
    from sklearn import metrics

    return list(metrics.get_scorer_names())


def get_scorer(scoring: Any) -> Any:
    """A new scikit-learn scorer for a name, which computes its metric with foldwise.

    A callable or None is returned as it is. The clustering scorers are scikit-learn's own.

    Examples
    --------
    >>> foldwise.metrics.get_scorer("r2")
    make_scorer(r2_score, response_method='predict')
    """
    from sklearn import metrics

    if scoring is None or callable(scoring):
        return scoring
    if isinstance(scoring, str) and scoring in RECIPES:
        metric, options = RECIPES[scoring]
        return metrics.make_scorer(
            metric, greater_is_better=not scoring.startswith("neg_"), **options
        )
    if not isinstance(scoring, str) or scoring not in get_scorer_names():
        hint = (
            f"use 'neg_{scoring}'"
            if f"neg_{scoring}" in RECIPES
            else "get_scorer_names() lists them"
        )
        raise ArgumentError(f"scoring={scoring!r} is not a scorer; {hint}.")
    return metrics.get_scorer(scoring)
