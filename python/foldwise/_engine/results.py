"""The results of fits, by candidate and split."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import nan

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import FitFailedWarning, UndefinedMetricWarning

from .._data.split_data import Subset
from .._errors import warn
from .._inputs.labels import encode_column
from .._scoring.predictor import align_class_columns
from .._scoring.scoring import Scores, Scoring
from .._types import Array, Data, Params

# How far an approximate shortcut's score may lie from a real fit's, relatively.
ROUNDING_TOLERANCE = 1e-9


@dataclass(slots=True)
class FitTrace:
    """How a result was obtained."""

    # Estimators and steps that were really fitted, and steps reused from another candidate.
    fit_count: int = 0
    reuse_count: int = 0
    # A shortcut's name for each fit that it replaced.
    shortcuts: tuple[str, ...] = ()
    declines: tuple[tuple[str, str], ...] = ()
    # The tracebacks of unexpected exceptions inside shortcuts.
    shortcut_errors: tuple[str, ...] = ()
    # Equal for results that share their rounding. None if there is none.
    rounding_source: int | None = None
    fit_slice_time: float = 0.0
    score_slice_time: float = 0.0
    train_score_time: float = 0.0
    has_drawn: bool = False
    is_restored: bool = False


@dataclass(slots=True)
class FitResult:
    candidate: int
    split: int
    trace: FitTrace = field(default_factory=FitTrace)
    fit_time: float = 0.0
    score_time: float = 0.0
    test: Scores | None = None
    train: Scores | None = None
    # Of a fit that failed.
    traceback: str | None = None
    estimator: BaseEstimator | None = None
    classes: Data = None
    # On the test samples, by method.
    responses: dict[str, Data] | None = None
    # Those that a search chose.
    best_params: Params | None = None

    def get_scores(self, subset: Subset) -> Scores | None:
        return self.test if subset is Subset.TEST else self.train


class ResultTable:
    """Holds any subset of the pairs. Arrays are by candidate and split, with NaN where absent."""

    def __init__(self, scoring: Scoring | None, candidate_count: int, split_count: int = 0) -> None:
        self.scoring = scoring
        self.candidate_count = candidate_count
        self.split_count = split_count
        self._results: dict[tuple[int, int], FitResult] = {}

    def add(self, result: FitResult) -> None:
        self._results[result.candidate, result.split] = result
        self.split_count = max(self.split_count, result.split + 1)

    def __len__(self) -> int:
        return len(self._results)

    def __contains__(self, pair: tuple[int, int]) -> bool:
        return pair in self._results

    def __iter__(self) -> Iterator[FitResult]:
        return iter(self._results.values())

    def get_candidate(self, candidate: int) -> list[FitResult]:
        pairs = ((candidate, split) for split in range(self.split_count))
        return [self._results[pair] for pair in pairs if pair in self._results]

    def _make_array(self, values: Sequence[float]) -> Array:
        array = np.full((self.candidate_count, self.split_count), nan)
        if values:
            array[tuple(zip(*self._results, strict=True))] = values
        return array

    def get_fit_times(self) -> Array:
        return self._make_array([result.fit_time for result in self])

    def get_score_times(self) -> Array:
        return self._make_array([result.score_time for result in self])

    def get_dict_names(self) -> list[str] | None:
        """The keys that a callable scorer returned, if it returns a dict."""
        scores = next((each.test for each in self if each.test and each.test.is_dict), None)
        return None if scores is None else list(scores.values)

    def get_scores(self, subset: Subset = Subset.TEST) -> dict[str, Array]:
        """By name. A failed fit scores `error_score`."""
        assert self.scoring is not None
        default = nan if self.scoring.error_score == "raise" else self.scoring.error_score
        scored = [result.get_scores(subset) for result in self]
        values = [{} if scores is None else scores.values for scores in scored]
        return {
            name: self._make_array([each.get(name, default) for each in values])
            for name in self.get_dict_names() or self.scoring.scorers
        }

    def get_undefined_splits(self, subset: Subset = Subset.TEST) -> dict[str, dict[int, str]]:
        """For each metric that is undefined on some splits, the reason by split."""
        undefined: dict[str, dict[int, str]] = {}
        for result in self:
            scores = result.get_scores(subset)
            for name, reason in scores.undefined.items() if scores else ():
                undefined.setdefault(name, {})[result.split] = reason
        return undefined

    def describe_failures(self) -> str:
        """The tracebacks of the fits and scorers that failed, each once with its count."""
        tracebacks = Counter(result.traceback for result in self if result.traceback)
        tracebacks.update(text for each in self if each.test for text in each.test.tracebacks)
        return "\n".join(f"{count} failed with:\n{text}" for text, count in tracebacks.items())

    def report_problems(self, estimator: BaseEstimator) -> None:
        """Raises if every fit failed. Warns of failed fits, failed scorers and undefined scores."""
        assert self.scoring is not None
        error_score = self.scoring.error_score
        if failure_count := sum(result.traceback is not None for result in self):
            details = (
                f"Pass error_score='raise' to stop at the first.\n\n{self.describe_failures()}"
            )
            if failure_count == len(self):
                raise ValueError(f"All the {len(self)} fits failed. {details}")
            summary = f"{failure_count} fits failed out of {len(self)}, and score {error_score}."
            warn(f"{summary} {details}", FitFailedWarning)
        for result in self:
            for scores in (result.test, result.train):
                for text in scores.tracebacks if scores else ():
                    warn(f"Scoring failed, so this score is set to {error_score}:\n{text}")
        for subset, subset_name in ((Subset.TEST, "test"), (Subset.TRAIN, "training")):
            for name, reasons in self.get_undefined_splits(subset).items():
                warn(
                    f"{self.scoring.get_display_name(name, estimator)} is undefined on "
                    f"{len(reasons)} of {self.split_count} {subset_name} sets, so those scores are "
                    f"NaN. In split {min(reasons)}, {reasons[min(reasons)]}. Use larger or "
                    "stratified folds, or score the output of cross_val_predict.",
                    UndefinedMetricWarning,
                )


def join_class_scores(
    method: str, y: Data, classes: Sequence[Data], responses: Sequence[Data]
) -> Array:
    """Concatenates the splits' responses, with a column for every class of `y`."""
    trained = [np.asarray(each).tolist() for each in classes]
    required = list(set(encode_column("y", y).classes()).union(*trained))
    if any(len(each) < len(required) for each in trained):
        warn(
            "Number of classes in training fold is below that of y, so the others get the lowest "
            "possible score there. A stratified cv avoids this.",
            RuntimeWarning,
        )
    aligned = [
        align_class_columns(response, method, each, required)[0]
        for response, each in zip(responses, trained, strict=True)
    ]
    return np.concatenate(aligned)


def warn_about_shortcut_errors(trace: FitTrace) -> None:
    for text in trace.shortcut_errors:
        warn(f"A shortcut failed, so the estimator was fitted instead:\n{text}", RuntimeWarning)
