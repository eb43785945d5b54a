"""A record of what the drivers did."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from .._tables import as_text, printable
from .options import Candidate
from .results import FitResult, FitTrace

_SHOWN_CANDIDATE_COUNT = 3


@dataclass(repr=False)
class Profile:
    """What the drivers did inside a `profile` block. Print it to read it.

    A fit is that of a whole estimator, or of one step where a pipeline was taken apart.

    Attributes
    ----------
    fits_run : int
        Real fits, the final refit of a search included.
    fits_shared : int
        Fits of steps that were reused from another candidate.
    fits_skipped : dict of str to int
        Fits that a shortcut replaced, by its name, or that were restored from a "checkpoint".
    declines : dict of (str, str) to list of str
        For each shortcut and reason for declining, the candidates that it applied to.
    seconds : dict of str to float
        The time in "slicing", "fitting" and "scoring", summed over threads and workers.
    """

    __module__ = "foldwise"

    fits_run: int = 0
    fits_shared: int = 0
    fits_skipped: Counter[str] = field(default_factory=Counter)
    declines: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    seconds: dict[str, float] = field(
        default_factory=lambda: dict.fromkeys(("slicing", "fitting", "scoring"), 0.0)
    )

    def __repr__(self) -> str:
        rows = {"fits run": f"{self.fits_run:,}", "fits shared": f"{self.fits_shared:,}"}
        rows |= {f"fits skipped by {name}": f"{n:,}" for name, n in self.fits_skipped.items()}
        rows |= {name: f"{seconds:.3f} s" for name, seconds in self.seconds.items()}
        lines = [as_text({"work": list(rows), "total": list(rows.values())})]
        for (name, reason), candidates in self.declines.items():
            shown = "; ".join(candidates[:_SHOWN_CANDIDATE_COUNT])
            if len(candidates) > _SHOWN_CANDIDATE_COUNT:
                shown += f"; and {len(candidates) - _SHOWN_CANDIDATE_COUNT} more"
            lines.append(printable(f"{name} declined, as {reason}: {shown}"))
        return "\n".join(lines)


_active: ContextVar[tuple[Profile, ...]] = ContextVar("profiles", default=())


@contextmanager
def profile() -> Iterator[Profile]:
    """Record what the drivers that this thread calls do inside the block.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> with foldwise.profile() as profile:
    ...     scores = foldwise.cross_val_score(Ridge(), *load_diabetes(return_X_y=True))
    >>> profile.fits_run, dict(profile.fits_skipped)
    (0, {'least squares': 5})
    """
    recorded = Profile()
    token = _active.set((*_active.get(), recorded))
    try:
        yield recorded
    finally:
        _active.reset(token)


def _describe(candidate: Candidate) -> str:
    if candidate.name is not None:
        return candidate.name
    params = ", ".join(f"{name}={value!r}" for name, value in candidate.params.items())
    return f"{type(candidate.estimator).__name__}({params})"


def record_declines(candidate: Candidate, declines: Sequence[tuple[str, str]]) -> None:
    for recorded in _active.get():
        for decline in declines:
            candidates = recorded.declines.setdefault(decline, [])
            if (description := _describe(candidate)) not in candidates:
                candidates.append(description)


def record_results(results: Iterable[FitResult], candidates: Sequence[Candidate]) -> None:
    for recorded in _active.get():
        for result in results:
            trace = result.trace
            if trace.is_restored:
                recorded.fits_skipped["checkpoint"] += 1
                continue
            recorded.fits_run += trace.fit_count
            recorded.fits_shared += trace.reuse_count
            recorded.fits_skipped.update(trace.shortcuts)
            score_time = result.score_time + trace.train_score_time
            recorded.seconds["slicing"] += trace.fit_slice_time + trace.score_slice_time
            recorded.seconds["fitting"] += result.fit_time - trace.fit_slice_time
            recorded.seconds["scoring"] += score_time - trace.score_slice_time
            record_declines(candidates[min(result.candidate, len(candidates) - 1)], trace.declines)


def record_fit(candidate: Candidate, trace: FitTrace, seconds: float) -> None:
    record_results([FitResult(0, 0, trace, seconds)], [candidate])
