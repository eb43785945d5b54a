"""The interface of a shortcut."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import ClassVar, NamedTuple

from sklearn.base import BaseEstimator, clone

from .._data.dataset import SampleParams
from .._data.split_data import SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._scoring.predictor import Predictor
from .._types import Array, Data


def get_qualified_name(instance: object) -> str:
    """The public import path of its class, such as "sklearn.linear_model.Ridge"."""
    kind = type(instance)
    return f"{_get_public_module(kind.__module__)}.{kind.__qualname__}"


@cache
def _get_public_module(module: str) -> str:
    return ".".join(takewhile(lambda part: not part.startswith("_"), module.split(".")))


def require(condition: object, reason: str) -> None:
    if not condition:
        raise ShortcutUnsupportedError(reason)


@contextmanager
def decline_invalid_input() -> Iterator[None]:
    """Leaves it to the real fit to report what an estimator rejects inside a shortcut."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ShortcutUnsupportedError("the estimator rejects its parameters or data") from error


@dataclass(eq=False)
class Group:
    """Unfitted estimators that have one input, and differ only in a shortcut's varying params."""

    index: int
    shortcut: type[Shortcut]
    fit_params: SampleParams
    # The step before the estimators, if the shortcut does its work too.
    absorbed_step: BaseEstimator | None = None
    estimators: list[BaseEstimator] = field(default_factory=list)

    def is_worthwhile(self) -> bool:
        return len(self.estimators) >= self.shortcut.min_group_size


class LeaveOneOutResult(NamedTuple):
    """Each sample's responses from a model fitted on all the others."""

    classes: Array | None
    responses: dict[str, Array]
    needs_refit: Array


class Shortcut:
    """The work that one group shares on one split.

    Any method may raise `ShortcutUnsupportedError`, and so may the object that `fit` returns. The
    engine then fits the real estimator.
    """

    name: ClassVar[str]
    # The exact classes that it replaces, by qualified name, each with the parameters that it knows.
    estimator_types: ClassVar[dict[str, set[str]]]
    varying_params: ClassVar[set[str]] = set()
    fit_params: ClassVar[set[str]] = set()
    min_group_size: ClassVar[int] = 2
    is_transformer: ClassVar[bool] = False
    # Whether it treats the columns of y as separate problems.
    takes_many_targets: ClassVar[bool] = False
    # The size of X, in values, from which splits gain from running concurrently. None means as for
    # the real estimator.
    min_concurrent_size: ClassVar[float | None] = None

    def __init__(self, group: Group, data: SplitData) -> None:
        """Does the shared work. `data.full_input` can precompute over all the samples."""
        raise NotImplementedError

    def fit(self, estimator: BaseEstimator) -> Predictor | SplitData:
        """The predictions of one of the group's estimators, or for a transformer its output."""
        raise NotImplementedError

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        """Declines valid parameters that it does not support."""

    @classmethod
    def is_approximate(cls, estimator: BaseEstimator) -> bool:
        """Whether its output may differ from a real fit's in the last digits."""
        return False

    @classmethod
    def can_absorb(cls, step: BaseEstimator, estimator: BaseEstimator) -> bool:
        """Whether it can also do the work of `step`, which comes just before `estimator`."""
        return False

    @classmethod
    def fit_leave_one_out(
        cls, group: Group, X: Data, y: Data, methods: Collection[str]
    ) -> Callable[[BaseEstimator], LeaveOneOutResult]:
        raise ShortcutUnsupportedError("it has no closed form for leave-one-out")


class LargestFit(Shortcut):
    """Fits the estimator whose size parameter is largest, and derives the others from it."""

    def __init__(self, group: Group, data: SplitData) -> None:
        self.data = data
        largest = max(group.estimators, key=self.get_size)
        params = group.fit_params.take(data.get_indices(Subset.TRAIN))
        with decline_invalid_input():
            self.largest = clone(largest).fit(data.get_fit_input(), data.get_fit_target(), **params)

    @classmethod
    def get_size(cls, estimator: BaseEstimator) -> int:
        raise NotImplementedError

    def derive_response(self, size: int, method: str, subset: Subset) -> Data:
        raise NotImplementedError

    def fit(self, estimator: BaseEstimator) -> Predictor:
        size = self.get_size(estimator)

        def respond(method: str, subset: Subset) -> Data:
            with decline_invalid_input():
                return self.derive_response(size, method, subset)

        return Predictor(estimator, getattr(self.largest, "classes_", None), respond)
