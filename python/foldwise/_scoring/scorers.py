"""From `scoring=` to scikit-learn scorers."""

from sklearn.base import BaseEstimator
from sklearn.metrics import check_scoring

from .. import metrics
from .._errors import ArgumentError
from .._sklearn_compat import DefaultScorer, ScorerGroup, get_scorer_parts
from .._types import Scorer, ScoringLike


def resolve_scorer(estimator: BaseEstimator, scoring: object) -> Scorer:
    scorer: Scorer
    if scoring is None and hasattr(estimator, "score"):
        scorer = DefaultScorer(estimator)
    elif callable(scoring) and (type(scoring) is DefaultScorer or get_scorer_parts(scoring)):
        scorer = scoring
    elif callable(scoring) and getattr(scoring, "__module__", None) == "foldwise.metrics":
        raise ArgumentError(
            f"scoring={getattr(scoring, '__name__', scoring)} is a metric; wrap it in "
            "sklearn.metrics.make_scorer."
        )
    elif scoring is None or callable(scoring):
        scorer = check_scoring(estimator, scoring)
    else:
        scorer = metrics.get_scorer(scoring)
    return scorer


def resolve_scorers(estimator: BaseEstimator, scoring: ScoringLike) -> Scorer:
    """As `resolve_scorer`, or a group of scorers for a collection of names or a dict."""
    if not isinstance(scoring, (list, tuple, set, dict)):
        return resolve_scorer(estimator, scoring)
    if not scoring or not all(isinstance(name, str) for name in scoring):
        raise ArgumentError(f"scoring must list names, or map names to scorers, got {scoring!r}.")
    named = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
    if len(named) < len(scoring):
        raise ArgumentError(f"scoring names a metric twice: {scoring!r}.")
    scorers = {name: resolve_scorer(estimator, each) for name, each in named.items()}
    group: Scorer = ScorerGroup(scorers=scorers)
    return group


def resolve_single_scorer(estimator: BaseEstimator, scoring: object) -> Scorer:
    """A group of one, in which a scorer that returns a dict is an error."""
    group: Scorer = ScorerGroup(scorers={"score": resolve_scorer(estimator, scoring)})
    return group
