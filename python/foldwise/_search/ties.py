"""Finds the candidates whose order a shortcut's rounding may have changed."""

from collections.abc import Iterator

import numpy as np

from .._data.split_data import Subset
from .._engine import ROUNDING_TOLERANCE, ResultTable
from .._shortcuts.coordinate_descent import CoordinateDescent
from .._types import Array
from .cv_results import get_defined_scores

# Candidates that one group of a shortcut served share all but this much of their rounding.
_SHARED_TOLERANCE = 8 * np.finfo(float).eps


def find_near_ties(table: ResultTable) -> list[int]:
    """The candidates to evaluate again with real fits."""
    if table.candidate_count < 2 or all(each.trace.rounding_source is None for each in table):
        return []
    sources = [
        tuple(result.trace.rounding_source for result in table.get_candidate(candidate))
        for candidate in range(table.candidate_count)
    ]
    tied: set[int] = set()
    for scores in get_defined_scores(table, Subset.TEST).values():
        means = scores.mean(axis=1)
        for run in _iter_close_runs(means, ROUNDING_TOLERANCE):
            has_mixed_sources = len({sources[candidate] for candidate in run}) > 1
            if has_mixed_sources or _is_iterative(table, run[0]):
                tied.update(run)
        tied.update(*_iter_close_runs(means, _SHARED_TOLERANCE))
    return [each for each in sorted(tied) if any(source is not None for source in sources[each])]


def _is_iterative(table: ResultTable, candidate: int) -> bool:
    """An iterative solver accumulates its own rounding for each candidate."""
    results = table.get_candidate(candidate)
    return any(CoordinateDescent.name in result.trace.shortcuts for result in results)


def _iter_close_runs(means: Array, tolerance: float) -> Iterator[list[int]]:
    """Sets of two or more indices whose values are equal within `tolerance`, relatively."""
    order = np.argsort(means)
    ordered = means[order]
    with np.errstate(invalid="ignore"):
        is_apart = ~(np.diff(ordered) <= tolerance * np.abs(ordered[1:]))
    for run in np.split(order, np.flatnonzero(is_apart) + 1):
        if len(run) > 1:
            yield run.tolist()
