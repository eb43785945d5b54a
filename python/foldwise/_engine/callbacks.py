"""Reports fits to a search's callbacks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator

from .._data.dataset import SampleParams
from .._types import Data, Indices, Params

CALLBACK_HOOKS = ("on_fit_task_begin", "on_fit_task_end")


def make_hook_arguments(
    search: BaseEstimator,
    metadata: Mapping[str, SampleParams],
    X: Data,
    y: Data,
    indices: Indices | None = None,
) -> list[Params]:
    """For each of `CALLBACK_HOOKS`. X and y hold the samples at `indices`, or all of them."""
    taken = {hook: params.take(indices) for hook, params in metadata.items()}
    shared = {"estimator": search, "X": X, "y": y}
    return [shared | {"metadata": taken.get(hook) or None} for hook in CALLBACK_HOOKS]


@dataclass(frozen=True, eq=False)
class FitCallback:
    search: BaseEstimator
    # scikit-learn's callback context for this one fit.
    context: Any
    metadata: Mapping[str, SampleParams]

    @contextmanager
    def observe(
        self, estimator: BaseEstimator, X: Data, y: Data, indices: Indices | None = None
    ) -> Iterator[None]:
        at_begin, at_end = make_hook_arguments(self.search, self.metadata, X, y, indices)
        try:
            with self.context.propagate_callback_context(estimator):
                self.context.call_on_fit_task_begin(**at_begin)
                yield
        finally:
            self.context.call_on_fit_task_end(**at_end)
