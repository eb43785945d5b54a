"""The units of work that a backend runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._data.cache import FullInput
from .._data.dataset import Dataset
from .._splitters.validation import IndexSplit
from .._types import Array
from .callbacks import FitCallback
from .options import EvaluationOptions
from .plan import CandidatePlan


class Job:
    """What every task needs, sent to each worker once. Dask would take a dataclass apart."""

    def __init__(
        self,
        dataset: Dataset,
        options: EvaluationOptions,
        plans: Sequence[CandidatePlan],
        full_input: FullInput,
    ) -> None:
        self.dataset = dataset
        self.options = options
        self.plans = plans
        self.full_input = full_input


class Fit(NamedTuple):
    candidate: int
    seeds: Array | None = None
    callback: FitCallback | None = None


@dataclass(frozen=True, eq=False)
class SplitTask:
    index: int
    split: IndexSplit
    # The fits of one batch share a shortcut's predictor, so they run in turn on one thread.
    batches: Sequence[Sequence[Fit]]
