"""A metric of a report."""

from dataclasses import dataclass, field

from .._scoring.metric_scorer import MetricScorer
from .._sklearn_compat import get_scorer_parts
from .._types import Scorer
from ..metrics._intervals import MetricRange, get_metric_range


@dataclass(frozen=True)
class ReportMetric:
    """The defaults describe a callable scorer, about which nothing is known."""

    scorer: Scorer
    function_name: str
    # The report shows `sign` times the scorer's result, so -1 marks an error.
    sign: int = 1
    # Empty if the scorer needs the fitted model.
    response_methods: tuple[str, ...] = ()
    is_built_in: bool = False
    is_row_mean: bool = False
    ranks_rows: bool = False
    # Whether it measures something else on rows that lack a class.
    needs_all_classes: bool = False
    range: MetricRange = field(default_factory=MetricRange)

    @property
    def is_poolable(self) -> bool:
        return bool(self.response_methods)

    @property
    def may_rank_rows(self) -> bool:
        """True also for a user's own metric of class scores, about which nothing is known."""
        reads_class_scores = self.is_poolable and "predict" not in self.response_methods
        return self.ranks_rows or (reads_class_scores and not self.is_built_in)

    @property
    def can_score_one_row(self) -> bool:
        return self.is_row_mean or not self.is_poolable


def describe_scorer(scorer: Scorer) -> ReportMetric:
    parts = get_scorer_parts(scorer)
    if parts is None:
        return ReportMetric(scorer, getattr(scorer, "__name__", "score"))
    metric = MetricScorer(parts)
    name, spec = getattr(metric.metric, "__name__", "score"), metric.spec
    if spec is None or not metric.is_native:
        return ReportMetric(scorer, name, metric.sign, metric.methods)
    reads_labels = metric.methods == ("predict",) and not spec.is_continuous
    return ReportMetric(
        scorer,
        name,
        metric.sign,
        metric.methods,
        is_built_in=True,
        is_row_mean=spec.is_row_mean,
        ranks_rows=spec.ranks_rows,
        needs_all_classes=reads_labels and not spec.is_row_mean,
        range=get_metric_range(metric.metric, metric.options),
    )
