"""What all the splitter classes share."""

from collections.abc import Iterator
from traceback import walk_stack
from typing import Any, ClassVar

from sklearn.model_selection import BaseCrossValidator

from .._errors import IndexAlignmentError, warn
from .._inputs.containers import check_consistent_length, count_rows
from .._inputs.parameters import check_integer
from .._sklearn_compat import SPLITTER_HOOKS
from .._types import Split


class Splitter:
    """Goes before a scikit-learn splitter among the bases, and replaces its `split`."""

    _uses_groups: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.startswith("foldwise."):
            # Pickles then name the public path, which never moves.
            cls.__module__ = "foldwise"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test rows of each split, as two int64 arrays of positions.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Only its length matters.
        y : array-like of shape (n_samples,)
            The target, for the stratified splitters.
        groups : array-like of shape (n_samples,) or (n_samples, n_columns)
            Group labels, or times for the splitters by time. The others warn that they ignore it.
        """
        if self._is_customized():
            return super().split(X, y, groups)  # type: ignore[misc, no-any-return]
        if groups is not None and not self._uses_groups:
            # Programs filter this warning by scikit-learn's opening words.
            warn(
                f"The groups parameter is ignored by {type(self).__name__}, "
                "so a group may be in both the training and the test subset."
            )
        return self._split_lazily(X, y, groups)

    def _is_customized(self) -> bool:
        """Whether the user changes the folds through a hook that only scikit-learn calls."""
        owners: list[object] = [self]
        if type(self).__module__ != "foldwise":
            owners += [
                cls for cls in type(self).__mro__ if not cls.__module__.startswith("sklearn.")
            ]
        return not all(map(SPLITTER_HOOKS.isdisjoint, map(vars, owners)))

    def _split_lazily(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        # As in scikit-learn, nothing is checked or drawn until the first split is taken.
        yield from self._generate_splits(X, y, groups)

    def _generate_splits(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        raise NotImplementedError


class StratifiedSplitter(Splitter):
    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:  # type: ignore[override]
        return super().split(X, y, groups)

    split.__doc__ = Splitter.split.__doc__


class OwnSplitter(Splitter, BaseCrossValidator):
    """One that scikit-learn has no class for."""

    n_splits: int

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits."""
        return check_integer("n_splits", self.n_splits, 1)


def count_split_rows(X: Any, y: Any, groups: Any) -> int:
    try:
        return check_consistent_length({"X": X, "y": y, "groups": groups})
    except IndexAlignmentError:
        if not _is_in_permutation_test():
            raise
    return count_rows("X", X)


def _is_in_permutation_test() -> bool:
    """Whether scikit-learn's permutation test is the caller. It reorders y with its index."""
    return any(
        frame.f_globals.get("__name__", "").startswith("sklearn.")
        and frame.f_code.co_name.endswith("permutation_test_score")
        for frame, _ in walk_stack(None)
    )
