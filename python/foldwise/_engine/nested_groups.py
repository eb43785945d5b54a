"""Makes the splits inside an estimator respect the outer split's groups or order of time.

For one fit, each inner `cv` is replaced by a `NestedSplitter` that holds the groups, so that no
meta-estimator has to pass them down.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import (
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import (
    ClassifierChain,
    MultiOutputClassifier,
    MultiOutputRegressor,
    RegressorChain,
)
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import TargetEncoder

from .._data.dataset import Dataset
from .._errors import LeakageError
from .._inputs.containers import count_rows
from .._inputs.labels import encode_groups
from .._inputs.take import take_rows
from .._sklearn_compat import UsesGroups, is_routing_enabled
from .._splitters.check import has_class_labels
from .._splitters.nested import SplitConstraint
from .._types import Array, CVLike, Data, Indices, Split
from .traits import is_estimator, iter_parts

_CHAINS = (ClassifierChain, RegressorChain)
# These fit what they wrap on all their rows, in order, but perhaps on another target.
_ROW_PRESERVING_TYPES = (
    *_CHAINS,
    RFE,
    ColumnTransformer,
    FeatureUnion,
    MultiOutputClassifier,
    MultiOutputRegressor,
    OneVsRestClassifier,
    SelectFromModel,
    TransformedTargetRegressor,
    VotingClassifier,
    VotingRegressor,
)
_CROSS_FITTING_TYPES = (*_CHAINS, StackingClassifier, StackingRegressor, TargetEncoder)


@dataclass(eq=False)
class _RowSet:
    """Rows on which an inner estimator may be fitted. Their count and target identify them."""

    constraint: SplitConstraint
    y: Data

    @cached_property
    def codes(self) -> Array | None:
        return _encode_target(self.y)

    def take(self, indices: Indices) -> Self:
        y = None if self.y is None else take_rows(self.y, indices)
        return type(self)(self.constraint.take(indices), y)

    def has_codes(self, codes: Array | None) -> bool:
        if codes is None or self.codes is None:
            return codes is self.codes
        return np.array_equal(codes, self.codes)

    def determines(self, codes: Array | None) -> bool:
        """Whether `codes` are a function of this target, as a binarized one is."""
        if codes is None or self.codes is None:
            return True
        lookup = np.zeros(len(codes), codes.dtype)
        lookup[self.codes] = codes
        return np.array_equal(lookup[self.codes], codes)


def _encode_target(y: Data) -> Array | None:
    """Ranks, which label encoders and increasing transformations leave as they are."""
    try:
        return encode_groups("y", y).ids()
    except ValueError, TypeError:
        return None


@dataclass(eq=False)
class NestedSplitter:
    """An inner `cv` that brings along the groups or times of its rows."""

    cv: CVLike
    owner_name: str
    is_classifier: bool
    # Whether every row must be tested once, as for out-of-fold features.
    needs_partition: bool
    row_sets: Sequence[_RowSet]
    # Whether every wrapper above is known to pass on one of `row_sets`.
    is_trusted: bool
    has_replaced_scoring: bool = False
    is_used: bool = False
    _splits: dict[_RowSet, list[Split]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return repr(self.cv)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def get_constraint(self, X: Data, y: Data) -> SplitConstraint:
        return self._find_rows(X, y).constraint

    def split(self, X: Data, y: Data = None, groups: Data = None) -> Iterator[Split]:
        self.is_used = True
        return iter(self._get_splits(self._find_rows(X, y), X))

    def get_n_splits(self, X: Data = None, y: Data = None, groups: Data = None) -> int:
        return len(self._get_splits(self.row_sets[0] if X is None else self._find_rows(X, y), X))

    def has_constant_test(self) -> bool:
        rows = self.row_sets[0]
        tests = (test for _, test in self._get_splits(rows))
        return rows.codes is not None and any(np.ptp(rows.codes[test]) == 0 for test in tests)

    def _get_splits(self, rows: _RowSet, X: Data = None) -> list[Split]:
        if rows not in self._splits:
            # Only a splitter of the user's own reads more of X than its length.
            X = np.empty((len(rows.constraint), 0)) if X is None else X
            self._splits[rows] = rows.constraint.split(
                self.cv, X, rows.y, self.is_classifier, self.needs_partition
            )
        return self._splits[rows]

    def _find_rows(self, X: Data, y: Data) -> _RowSet:
        row_count = count_rows("X", X)
        matches = [rows for rows in self.row_sets if len(rows.constraint) == row_count]
        if len(matches) > 1 or not self.is_trusted:
            codes = _encode_target(y)
            exact = [rows for rows in matches if rows.has_codes(codes)]
            is_derived = self.is_trusted and not exact
            matches = [rows for rows in matches if rows.determines(codes)] if is_derived else exact
        if matches and all(rows.constraint.equals(matches[0].constraint) for rows in matches):
            return matches[0]
        outer = self.row_sets[0].constraint
        if outer.is_positional:
            # The caller passed no groups, so the order of these rows is all that there is to keep.
            return _RowSet(replace(outer, groups=np.arange(row_count)), y)
        raise LeakageError(
            f"groups cannot reach the inner cv of {self.owner_name}, as an estimator around it "
            "selects or resamples rows by itself, so its splits would leak. Put it outside that "
            "estimator; or, to accept the leak, pass cv=list(splitter.split(X, y, groups)) to the "
            "driver instead of groups."
        )

    def derive_row_sets(self) -> list[_RowSet]:
        """The rows on which the owner may fit what it wraps: all of its own, or a training set."""
        derived = list(self.row_sets)
        for rows in self.row_sets:
            splits = self._get_splits(rows)
            for position, (train, test) in enumerate(splits):
                train = _make_distinguishable(rows, train, derived)
                splits[position] = train, test
                derived.append(rows.take(train))
        return derived


def _make_distinguishable(rows: _RowSet, train: Indices, others: list[_RowSet]) -> Indices:
    """Rotates `train` until no rows with other groups have the same target, as sorted ones may."""
    for shift in range(len(others) + 1):
        rotated = np.roll(train, shift)
        subset = rows.take(rotated)
        if not any(
            len(other.constraint) == len(train)
            and other.has_codes(subset.codes)
            and not other.constraint.equals(subset.constraint)
            for other in others
        ):
            return rotated
    return train


def _iter_children(value: object) -> Iterator[BaseEstimator]:
    """The outermost estimators in `value`. A frozen one is never fitted."""
    if isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iter_children(item)
    elif is_estimator(value) and not isinstance(value, FrozenEstimator):
        yield value


def _splits_rows(estimator: BaseEstimator) -> bool:
    cv = vars(estimator).get("cv", False)
    if cv is None:
        # For a chain, None means that it does not split.
        return not isinstance(estimator, _CHAINS)
    return not isinstance(cv, (bool, str, NestedSplitter)) and not (type(cv) is int and cv < 2)


def _has_splitting_part(estimator: BaseEstimator) -> bool:
    return any(is_estimator(part) and _splits_rows(part) for part in iter_parts(estimator))


def _make_splitter(
    estimator: BaseEstimator, row_sets: Sequence[_RowSet], is_trusted: bool
) -> NestedSplitter:
    name = type(estimator).__name__
    for option in ("alpha_per_target", "store_cv_results"):
        if estimator.cv is None and hasattr(estimator, "gcv_mode") and vars(estimator).get(option):
            raise LeakageError(
                f"{name}({option}=True) can only leave out single rows, which leaks when rows "
                f"share a group or are ordered in time. Set {option}=False."
            )
    if isinstance(estimator, TargetEncoder):
        y = row_sets[0].y
        is_stratified = estimator.target_type != "continuous" and has_class_labels(y)
    else:
        wrapped = _iter_children(vars(estimator).get("estimator"))
        is_stratified = any(map(is_classifier, [estimator, *wrapped]))
    is_calibration = isinstance(estimator, CalibratedClassifierCV)
    needs_partition = isinstance(estimator, _CROSS_FITTING_TYPES) or (
        is_calibration
        and (not estimator.ensemble or isinstance(estimator.estimator, FrozenEstimator))
    )
    return NestedSplitter(estimator.cv, name, is_stratified, needs_partition, row_sets, is_trusted)


def _check_grid(search: BaseEstimator) -> None:
    """A search that sets an inner `cv` would overwrite the splitter that we put there."""
    grids = vars(search).get("param_grid") or vars(search).get("param_distributions") or {}
    for grid in grids if isinstance(grids, list) else [grids]:
        if any(str(name).rpartition("__")[2] == "cv" for name in grid):
            raise LeakageError(
                f"The grid of the inner {type(search).__name__} sets a cv, whose splits would "
                "leak. Use foldwise's search of that name, or leave cv out of the grid."
            )


def _constrain(
    estimator: BaseEstimator,
    row_sets: Sequence[_RowSet],
    is_trusted: bool,
    skipped_types: set[type],
    installed: dict[NestedSplitter, type],
) -> None:
    children = list(filter(_has_splitting_part, _iter_children(list(vars(estimator).values()))))
    if _splits_rows(estimator) and type(estimator) not in skipped_types:
        splitter = _make_splitter(estimator, row_sets, is_trusted)
        installed[splitter] = type(estimator)
        if (
            type(estimator) is RidgeCV
            and estimator.scoring is None
            and splitter.has_constant_test()
        ):
            # Given a splitter, it would select by R2, which is undefined there.
            estimator.scoring, splitter.has_replaced_scoring = "neg_mean_squared_error", True
        # With metadata routing, a group splitter requests the groups for itself.
        if not (isinstance(estimator.cv, UsesGroups) and is_routing_enabled()):
            estimator.cv = splitter
            # foldwise's searches take over from here.
            if getattr(estimator, "_constrains_inner_splits", False):
                return
        _check_grid(estimator)
        row_sets = splitter.derive_row_sets() if children else row_sets
    elif isinstance(estimator, Pipeline):
        is_trusted &= not any(hasattr(step, "fit_resample") for _, step in estimator.steps)
    else:
        is_trusted &= isinstance(estimator, _ROW_PRESERVING_TYPES)
    for child in children:
        _constrain(child, row_sets, is_trusted, skipped_types, installed)


def _restore(value: object, seen: set[int]) -> None:
    """Puts back each `cv`, also in the clones that a meta-estimator has made."""
    if id(value) in seen or isinstance(value, (NestedSplitter, FrozenEstimator)):
        return
    seen.add(id(value))
    if isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
    elif is_estimator(value) or hasattr(value, "calibrators"):
        items = vars(value).values()
        if isinstance(splitter := vars(value).get("cv"), NestedSplitter):
            vars(value)["cv"] = splitter.cv
            if splitter.has_replaced_scoring:
                vars(value)["scoring"] = None
    else:
        return
    for item in items:
        _restore(item, seen)


def fit_with_inner_splits[T](
    fit: Callable[[], T], estimator: BaseEstimator, dataset: Dataset, train: Indices | None, y: Data
) -> T:
    """Calls `fit`, which fits a private `estimator` to `y`: on the rows at `train`, or on all."""
    if not _has_splitting_part(estimator):
        return fit()
    outer = dataset.constraint or SplitConstraint.from_splitter(
        dataset.splitter, dataset.groups, dataset.sample_count
    )
    constraint = outer if train is None else outer.take(train)
    if not constraint.is_binding():
        return fit()
    row_sets, skipped_types = [_RowSet(constraint, y)], set[type]()
    while True:
        installed: dict[NestedSplitter, type] = {}
        try:
            _constrain(estimator, row_sets, True, skipped_types, installed)
            return fit()
        except LeakageError:
            raise
        except Exception:
            # An unknown class may take only a number as `cv`, and make its own splits from it.
            unused = {kind for splitter, kind in installed.items() if not splitter.is_used}
            unknown = {kind for kind in unused if not _is_known_to_take_splitters(kind)}
            if not unknown:
                raise
            skipped_types |= unknown
        finally:
            _restore(estimator, set())


def _is_known_to_take_splitters(kind: type) -> bool:
    return any(
        base.__module__.startswith("sklearn.") and "fit" in vars(base) for base in kind.__mro__
    )
