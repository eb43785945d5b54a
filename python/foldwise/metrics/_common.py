"""What the families of metrics share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, cast

import numpy as np

from .._errors import warn
from .._inputs.containers import check_index_alignment

_summaries: ContextVar[dict[Any, Any] | None] = ContextVar("summaries", default=None)


@contextmanager
def share_summaries() -> Iterator[None]:
    """Lets metrics reuse each other's passes over the same objects, which must not change."""
    token = _summaries.set({})
    try:
        yield
    finally:
        _summaries.reset(token)


def shared[Summarize: Callable[..., Any]](summarize: Summarize) -> Summarize:
    """Marks a summary. It takes positional arguments, and nothing may alter its result."""

    @wraps(summarize, updated=())
    def summarize_cached(*arguments: Any) -> Any:
        known = _summaries.get()
        if known is None:
            return summarize(*arguments)
        key = (summarize, *map(id, arguments))
        if key not in known:
            # Holding the arguments keeps their ids from being reused.
            known[key] = summarize(*arguments), arguments
        return known[key][0]

    return cast(Summarize, summarize_cached)


def check_metric_alignment(
    y_true: object, prediction: object, sample_weight: object, prediction_name: str = "y_pred"
) -> None:
    # A conflict takes two indexes, and most calls pass the prediction as an array.
    if type(prediction) is np.ndarray and (sample_weight is None or type(y_true) is np.ndarray):
        return
    check_index_alignment(
        {"y_true": y_true, prediction_name: prediction, "sample_weight": sample_weight}
    )


def warn_undefined(message: str) -> None:
    from sklearn.exceptions import UndefinedMetricWarning

    warn(message, UndefinedMetricWarning)


def warn_too_few_rows(metric: str) -> float:
    warn_undefined(f"{metric} is not well-defined for fewer than two rows, so it is NaN.")
    return float("nan")


def reject_multilabel(is_multilabel: bool) -> None:
    if is_multilabel:
        raise ValueError("y_true must be one column of labels here, not a multilabel matrix.")
