"""Random orders."""

from typing import Any

from .. import _core
from .._inputs.containers import check_consistent_length
from .._inputs.parameters import check_integer, make_random
from .._inputs.take import make_indexable, take_rows
from .._types import Indices, Seed
from .holdout import name_arrays


def permutation(n: int, random_state: Seed = None) -> Indices:
    """Return 0 to `n - 1` in the order that `RandomState.permutation` would.

    Parameters
    ----------
    n : int
        The length.
    random_state : int, RandomState or Generator, optional
        The source of the shuffle; NumPy's global state by default.

    Examples
    --------
    >>> foldwise.permutation(5, random_state=0)
    array([2, 0, 1, 3, 4])
    """
    return _core.permutation(check_integer("n", n, 0, _core.MAX_ROWS), make_random(random_state))


def shuffle(*arrays: Any, random_state: Seed = None, n_samples: int | None = None) -> Any:
    """Return copies of some arrays with their rows in one random order.

    Parameters
    ----------
    *arrays : arrays, lists, sparse matrices, series or data frames
        All with the same number of rows.
    random_state : int, RandomState or Generator, optional
        The source of the shuffle; NumPy's global state by default.
    n_samples : int, optional
        Keep only this many rows.

    Returns
    -------
    list, or the one shuffled array if only one was given

    Examples
    --------
    >>> foldwise.shuffle([1, 2, 3], ["a", "b", "c"], random_state=0)
    [[3, 2, 1], ['c', 'b', 'a']]
    """
    random = make_random(random_state)
    if not arrays:
        return None
    row_count = check_consistent_length(name_arrays(arrays))
    kept = row_count if n_samples is None else check_integer("n_samples", n_samples, 1, row_count)
    order = _core.permutation(row_count, random)[:kept]
    shuffled = [take_rows(make_indexable(array), order) for array in arrays]
    return shuffled if len(shuffled) > 1 else shuffled[0]
