"""What a driver asks of the engine."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self

from sklearn.base import BaseEstimator, clone

from .._data.dataset import SampleParams
from .._errors import ArgumentError
from .._inputs.parameters import check_integer, is_integer
from .._scoring.scoring import Scoring
from .._types import Array, Indices, Params
from .traits import copy_flat, is_flat


@dataclass(frozen=True, eq=False)
class Candidate:
    # Unfitted, with `params` set. The engine fits only copies of it.
    estimator: BaseEstimator
    params: Params = field(default_factory=dict)
    # These replace the dataset's.
    fit_params: SampleParams | None = None
    # The methods whose responses on the test samples are kept.
    response_methods: tuple[str, ...] = ()
    # For error messages.
    name: str | None = None

    @classmethod
    def from_params(cls, estimator: BaseEstimator, params: Params) -> Self:
        estimator = copy_flat(estimator) if is_flat(estimator) else clone(estimator)
        if params:
            estimator = estimator.set_params(**clone(params, safe=False))
        return cls(estimator, params)


class FitOrder(Enum):
    """The order in which scikit-learn would fit, and so draw from a global generator."""

    BY_SPLIT = auto()
    BY_CANDIDATE = auto()


@dataclass(frozen=True, eq=False)
class IncrementalFit:
    """One model per split, fed through `partial_fit`. Each size counts as a candidate."""

    train_sizes: Indices
    classes: Array | None


@dataclass(frozen=True, eq=False)
class EvaluationOptions:
    scoring: Scoring | None
    n_jobs: int | None = None
    pre_dispatch: int | str = "2*n_jobs"
    verbose: int = 0
    return_train_score: bool = False
    return_estimator: bool = False
    order: FitOrder = FitOrder.BY_SPLIT
    incremental: IncrementalFit | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not is_integer(self.n_jobs) or self.n_jobs == 0):
            raise ArgumentError(
                f"n_jobs must be None or an integer other than 0, got {self.n_jobs!r}."
            )
        if not isinstance(self.verbose, bool):
            check_integer("verbose", self.verbose, 0)

    @property
    def needs_estimator(self) -> bool:
        """Whether anything but predictions is required of a fit."""
        return self.return_estimator or (self.scoring is not None and self.scoring.needs_estimator)
