"""Type names shared by the package."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np

type Array = np.ndarray[Any, np.dtype[Any]]
type Indices = np.ndarray[Any, np.dtype[np.int64]]
type Split = tuple[Indices, Indices]
type Seed = int | np.integer[Any] | np.random.RandomState | np.random.Generator | None
# An array, sparse matrix, data frame, series or sequence. These share no static interface.
type Data = Any
# Keyword arguments for an estimator, a scorer or a splitter.
type Params = dict[str, Any]
type Metric = Callable[..., Any]
type Scorer = Callable[..., Any]
type ScoringLike = str | Scorer | Iterable[str] | Mapping[str, str | Scorer | None] | None
type ErrorScore = float | Literal["raise"]


class CrossValidator(Protocol):
    def split(self, *args: Any, **kwargs: Any) -> Iterator[Any]: ...


type CVLike = int | CrossValidator | Iterable[Sequence[Data]] | None
