"""From a driver's `cv` and `groups` to a splitter."""

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from .._errors import ArgumentError
from .._inputs.containers import get_library
from .._inputs.parameters import is_integer
from .._inputs.times import has_dates
from .._sklearn_compat import SPLITTER_HOOKS, SPLITTER_MODULE, UsesGroups
from .._types import CrossValidator, CVLike, Data
from .by_time import TimeSplitter
from .check import check_cv, has_class_labels
from .kfold import GroupKFold, StratifiedGroupKFold

DEFAULT_SPLIT_COUNT = 5
_SPLIT_METHODS = SPLITTER_HOOKS | {"split"}


def get_split_count(cv: object) -> int | None:
    """The number of splits that `cv` asks for, if it leaves the splitter to us."""
    if cv is None:
        return DEFAULT_SPLIT_COUNT
    return int(cv) if is_integer(cv) else None  # type: ignore[call-overload]


def resolve_cv(cv: CVLike, y: Data, is_classifier: bool, groups: Data) -> CrossValidator:
    """As `check_cv`, but a number of splits keeps `groups` whole."""
    if isinstance(cv, type):
        raise ArgumentError(f"cv must be a splitter, not its class: write {cv.__name__}().")
    split_count = get_split_count(cv)
    if groups is None or split_count is None:
        return check_cv(cv, y, classifier=is_classifier)
    check_groups_are_not_dates(groups)
    return make_group_splitter(split_count, y, is_classifier)


def make_group_splitter(split_count: int, y: Data, is_classifier: bool) -> CrossValidator:
    is_stratified = is_classifier and has_class_labels(y)
    return (StratifiedGroupKFold if is_stratified else GroupKFold)(split_count)


def check_groups_are_not_dates(groups: Data) -> None:
    if has_dates(groups):
        raise ValueError(
            "groups holds dates, so cv must be a splitter rather than None or an integer. Pass "
            "cv=WalkForwardSplit() to train on the past only, or cv=GroupKFold() to treat each "
            "date as an unordered group."
        )


def is_standard_splitter(cv: object) -> bool:
    """Whether scikit-learn's or foldwise's own code makes the splits."""
    classes = [kind for kind in type(cv).__mro__ if kind.__module__ != SPLITTER_MODULE]
    classes = [kind for kind in classes if kind.__module__.partition(".")[0] != "foldwise"]
    owners = (cv, *classes)
    return all(_SPLIT_METHODS.isdisjoint(getattr(owner, "__dict__", ())) for owner in owners)


def ignores_groups(cv: object) -> bool:
    return is_standard_splitter(cv) and not isinstance(cv, UsesGroups)


def is_time_splitter(cv: object) -> bool:
    return isinstance(cv, (TimeSplitter, TimeSeriesSplit))


def check_indices_are_not_labels(indices: Data, X: Data) -> None:
    """Rejects a part of X's own pandas index that would select other rows as positions."""
    if get_library(indices) != "pandas" or get_library(X) != "pandas" or hasattr(indices, "iloc"):
        return
    labels = X.index
    if indices.dtype.kind not in "iu" or labels.dtype.kind not in "iu":
        return
    if np.array_equal(labels, np.arange(len(labels))) or not indices.isin(labels).all():
        return
    if not np.array_equal(np.flatnonzero(labels.isin(indices)), np.unique(indices)):
        raise ValueError(
            "cv holds labels from the pandas index of X, but splits are row positions, and here "
            "the two differ. Convert labels with X.index.get_indexer(labels); pass positions as "
            "NumPy arrays."
        )
