"""Arrays divided into a training and a test set, and perhaps a validation set."""

from typing import Any

from .._inputs.containers import check_consistent_length
from .._inputs.take import make_indexable, take_subsets
from .._types import Seed
from .holdout import name_arrays, split_indices
from .sizes import compute_split_sizes, compute_three_sizes


def _count_input_rows(arrays: tuple[Any, ...], stratify: Any, groups: Any) -> int:
    if not arrays:
        raise ValueError("There is nothing to split: pass at least one array.")
    return check_consistent_length(name_arrays(arrays) | {"stratify": stratify, "groups": groups})


def train_test_split(
    *arrays: Any,
    test_size: float | None = None,
    train_size: float | None = None,
    random_state: Seed = None,
    shuffle: bool = True,
    stratify: Any = None,
    stratify_bins: int | None = None,
    groups: Any = None,
) -> list[Any]:
    """Divide the rows of some arrays into a training and a test set.

    Parameters
    ----------
    *arrays : arrays, lists, sparse matrices, series or data frames
        All with the same number of rows.
    test_size, train_size : float or int, optional
        A share of the rows, or a count. One that is left out takes the remaining rows; with
        neither, a quarter of the rows are tested.
    random_state : int, RandomState or Generator, optional
        The source of the shuffle; NumPy's global state by default.
    shuffle : bool, default=True
        If False, the first rows train and the next ones test.
    stratify : array-like, optional
        Class labels whose shares both sets keep. With several columns, each distinct row is a
        class. A warning names any class that is too rare to get a row in each set.
    stratify_bins : int, optional
        Treats `stratify` as a continuous target, cut at its quantiles into at most this many bins.
    groups : array-like, optional
        Rows with equal labels stay in one set. The sizes still count rows, as nearly as whole
        groups allow, so with very few groups every seed may give the same sets.

    Returns
    -------
    list
        The training and then the test rows of each array in turn, as copies in the same kind of
        container. Sparse matrices come back as CSR, and other sequences as lists.

    Examples
    --------
    >>> foldwise.train_test_split(list("abcdefgh"), random_state=0)
    [['b', 'h', 'd', 'a', 'f', 'e'], ['g', 'c']]
    """
    row_count = _count_input_rows(arrays, stratify, groups)
    n_train, n_test = compute_split_sizes(row_count, train_size, test_size, 0.25)
    sizes = {"train_size": n_train, "test_size": n_test}
    subsets = split_indices(
        row_count, sizes, shuffle, random_state, stratify, stratify_bins, groups
    )
    return [subset for array in arrays for subset in take_subsets(make_indexable(array), subsets)]


def train_val_test_split(
    *arrays: Any,
    val_size: float,
    test_size: float,
    train_size: float | None = None,
    random_state: Seed = None,
    shuffle: bool = True,
    stratify: Any = None,
    stratify_bins: int | None = None,
    groups: Any = None,
) -> list[Any]:
    """As `train_test_split`, into three sets. Each size is a count, or a share of all the rows.

    Each set is less than one row from its share, unless that would leave a set empty.

    Returns the training, the validation and the test rows of each array in turn.

    Examples
    --------
    >>> foldwise.train_val_test_split(list("abcde"), val_size=0.2, test_size=0.2, shuffle=False)
    [['a', 'b', 'c'], ['d'], ['e']]
    """
    row_count = _count_input_rows(arrays, stratify, groups)
    sizes = compute_three_sizes(row_count, train_size, val_size, test_size)
    subsets = split_indices(
        row_count, sizes, shuffle, random_state, stratify, stratify_bins, groups
    )
    return [subset for array in arrays for subset in take_subsets(make_indexable(array), subsets)]


# Without this, test runners that match names loosely collect them from modules that import them.
train_test_split.__test__ = train_val_test_split.__test__ = False  # type: ignore[attr-defined]
