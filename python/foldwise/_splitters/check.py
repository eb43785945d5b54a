"""From anything that `cv=` accepts to a splitter."""

from collections.abc import Iterable
from typing import Any

from .._errors import ArgumentError
from .._inputs.columns import get_columns
from .._inputs.containers import get_library
from .._inputs.labels import encode_column
from .._inputs.parameters import is_integer
from .._sklearn_compat import FixedSplits
from .._types import CrossValidator, Seed
from .kfold import KFold, StratifiedKFold


def has_class_labels(y: Any) -> bool:
    """Whether `y` is one column of class labels."""
    if y is None or get_library(y) == "scipy" or len(getattr(y, "shape", ())) > 2:
        return False
    columns = get_columns("y", y)
    return len(columns) == 1 and encode_column("y", columns[0]).is_discrete


def check_cv(
    cv: Any = 5,
    y: Any = None,
    *,
    classifier: bool = False,
    shuffle: bool = False,
    random_state: Seed = None,
) -> CrossValidator:
    """Return the splitter that `cv` stands for.

    Parameters
    ----------
    cv : int, splitter, iterable of (train, test) pairs, or None
        A number of folds (None means 5), a splitter to return as it is, or fixed splits.
    y : array-like, optional
        The target.
    classifier : bool, default=False
        If True and `y` is one column of classes, a number of folds means `StratifiedKFold`.
        Otherwise it means `KFold`.
    shuffle, random_state
        Passed to the splitter that is made from a number of folds.

    Examples
    --------
    >>> foldwise.check_cv(3, ["a", "b"], classifier=True)
    StratifiedKFold(n_splits=3, random_state=None, shuffle=False)
    """
    if cv is None or is_integer(cv):
        scheme = StratifiedKFold if classifier and has_class_labels(y) else KFold
        return scheme(5 if cv is None else cv, shuffle=shuffle, random_state=random_state)
    if not isinstance(cv, (str, bytes)):
        if hasattr(cv, "split"):
            return cv  # type: ignore[no-any-return]
        if isinstance(cv, Iterable):
            return FixedSplits(cv)  # type: ignore[no-any-return]
    raise ArgumentError(
        f"cv must be a number of folds, a splitter or an iterable of (train, test), got {cv!r}."
    )
