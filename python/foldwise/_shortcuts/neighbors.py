"""Nearest neighbors: one search serves every `n_neighbors` and both `weights`."""

import copy
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import ClassVar
from weakref import WeakSet

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, clone, is_classifier

from .. import _core
from .._data.split_data import SplitData, Subset
from .._inputs.take import take_rows
from .._scoring.predictor import Predictor
from .._sklearn_compat import get_search_algorithm
from .._types import Array, Data
from .arrays import as_exact_array
from .base import Group, LeaveOneOutResult, Shortcut, decline_invalid_input, require
from .distances import compute_squared_norms, is_integer_valued
from .nearest_rows import find_nearest_rows, get_max_squared_norm

# Neighbors found beyond the largest k, to see where a tie ends.
_EXTRA_NEIGHBOR_COUNT = 8
# With more features, algorithm="auto" is a brute search.
_MAX_TREE_FEATURE_COUNT = 15
_MIN_ROWS_PER_NEIGHBOR = 20
_NO_GAIN = "no other candidate shares the work, and the estimator's search is as fast"
_PARAMS = {
    "algorithm", "leaf_size", "metric", "metric_params", "n_jobs", "n_neighbors", "p", "weights",
}  # fmt: skip
# Groups for which a tie has made the estimator repeat much of a search.
_tied_groups: WeakSet[Group] = WeakSet()


def _is_brute_euclidean(estimator: BaseEstimator, feature_count: int) -> bool:
    is_minkowski = estimator.metric == "minkowski" and estimator.p == 2
    is_wide = estimator.algorithm == "auto" and feature_count > _MAX_TREE_FEATURE_COUNT
    is_brute = estimator.algorithm == "brute" or is_wide
    return bool(is_brute and (is_minkowski or estimator.metric == "euclidean"))


class _Table:
    """Rows, with the facts about them that bound the rounding of distances."""

    def __init__(self, X: Data) -> None:
        self.X = as_exact_array(X)
        require(self.X.ndim == 2, f"the input has shape {self.X.shape}")

    @cached_property
    def max_squared_norm(self) -> float:
        return float(compute_squared_norms(self.X).max())

    @cached_property
    def is_integer(self) -> bool:
        return is_integer_valued(self.X)

    def has_small_integers(self, row_count: int) -> bool:
        return self.is_integer and self.max_squared_norm < get_max_squared_norm(row_count)


def _has_integer_search_size(row_count: int) -> bool:
    """On more rows, the threads of the estimator's search outweigh its slower arithmetic."""
    return 300 <= row_count <= max(8192 // _core.thread_limit(), 2048)


def _gains_from_integer_search(table: _Table, estimator: BaseEstimator, width: int) -> bool:
    """Whether `find_nearest_rows` is exact on these training rows, and faster."""
    row_count, feature_count = table.X.shape
    has_size = _has_integer_search_size(row_count) and _MIN_ROWS_PER_NEIGHBOR * width <= row_count
    is_brute = _is_brute_euclidean(estimator, feature_count)
    return has_size and is_brute and table.has_small_integers(row_count)


class _Index:
    """The training rows, in the search structure that each estimator would build."""

    def __init__(
        self, X: Data, y: Data, estimators: Sequence[BaseEstimator], needs_own_search: bool = False
    ) -> None:
        self.table, labels = _Table(X), np.asarray(y)
        self.X, self._fit_data, self._estimator = self.table.X, (X, y), estimators[0]
        require(labels.shape == (len(self.X),), "there are several outputs")
        # From half the rows on, the estimator would switch to another algorithm.
        self._max_neighbor_count = len(self.X) // 2 - _EXTRA_NEIGHBOR_COUNT - 2
        counts = [estimator.n_neighbors for estimator in estimators]
        self.check_neighbor_count(min(counts))
        self.width = min(max(counts), self._max_neighbor_count) + _EXTRA_NEIGHBOR_COUNT
        self.uses_integer_search = _gains_from_integer_search(
            self.table, self._estimator, self.width
        )
        require(self.uses_integer_search or not needs_own_search, _NO_GAIN)
        self.classes: Array | None = None
        self.targets: Array
        if is_classifier(self._estimator):
            self.classes = self._find_classes(y)
            self.targets = np.searchsorted(self.classes, labels)
        else:
            self.targets = as_exact_array(y).astype(np.float64)
            require(np.isfinite(self.targets).all(), "y has values that are not finite")
            has_spread = abs(self.targets.mean()) <= 1e4 * self.targets.std()
            require(has_spread, "the mean of y is large relative to its standard deviation")

    def _find_classes(self, y: Data) -> Array:
        """Only a fit can tell whether other labels are valid, and it warns of many classes."""
        dtype = getattr(y, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in "biu":
            classes = np.unique(np.asarray(y))
            if 3 * len(classes) <= len(y):
                return classes
        return np.asarray(self.search.classes_)

    @cached_property
    def search(self) -> BaseEstimator:
        with decline_invalid_input():
            return clone(self._estimator).set_params(n_neighbors=self.width).fit(*self._fit_data)

    @property
    def is_brute(self) -> bool:
        return get_search_algorithm(self.search) == "brute"

    def check_neighbor_count(self, count: int) -> None:
        require(count <= self._max_neighbor_count, "n_neighbors is near half the training rows")


class _Neighborhoods:
    """The nearest training rows of X; with None, of each training row among the others."""

    def __init__(self, index: _Index, X: Data) -> None:
        self._index = index
        tables = [index.table] if X is None else [index.table, _Table(X)]
        queries = tables[-1]
        is_valid = X is not None and queries.X.shape[1] == index.X.shape[1]
        if is_valid and index.uses_integer_search and queries.has_small_integers(len(index.X)):
            found = find_nearest_rows(index.X, queries.X, index.width)
            is_brute = True
        else:
            with decline_invalid_input():
                found = index.search.kneighbors(X)
            is_brute = index.is_brute
        self._distances, neighbors = found
        self._targets = index.targets[neighbors]
        squares = self._distances**2
        # A brute search expands the square, so its rounding grows with the rows' norms.
        norm = max(each.max_squared_norm for each in tables) if is_brute else 0
        scale = 8 * np.finfo(float).eps * np.sqrt(index.X.shape[1] + 4)
        rounding = scale * (norm + squares[:, -1])
        # Neighbors with one rank are at the same distance, within rounding.
        self._ranks = np.zeros(squares.shape, np.int32)
        np.cumsum(np.diff(squares) > 10 * rounding[:, None], axis=1, out=self._ranks[:, 1:])
        self._is_too_near = squares[:, 0] < 1e9 * rounding + 1e-290
        are_integers = all(each.X.dtype == float and each.is_integer for each in tables)
        self.has_exact_distances = are_integers and norm < 2**50
        if index.classes is not None:
            self._codes, self._labels = _encode_per_row(self._targets, len(index.classes))

    @np.errstate(all="ignore")
    def respond(self, estimator: BaseEstimator, method: str) -> tuple[Array, Array]:
        """The response, and a mask of the rows in which a tie or rounding could change it."""
        k, is_weighted = estimator.n_neighbors, estimator.weights == "distance"
        classes, targets = self._index.classes, self._targets[:, :k]
        weights = 1 / self._distances[:, :k] if is_weighted else np.ones(targets.shape)
        needs_refit = self._is_too_near & is_weighted
        tied, in_tie = self._find_ties(k)
        if classes is None:
            needs_refit[tied] = True
            means = np.asarray((targets * weights).sum(axis=1) / weights.sum(axis=1))
            return means, needs_refit
        if method != "predict":
            needs_refit[tied] = True
            votes = _count_votes(targets, weights, len(classes))
            votes /= votes.sum(axis=1, keepdims=True)
            return votes, needs_refit

        codes, code_count = self._codes[:, :k], self._labels.shape[1]
        votes = _count_votes(codes, weights, code_count)
        if len(tied):
            # A tie is harmless if the leader would win although all its weight went to another.
            tied_weight = (weights[tied] * in_tie[:, :k]).sum(axis=1)
            certain_votes = _count_votes(codes[tied], weights[tied] * ~in_tie[:, :k], code_count)
            may_change = ~(_compute_margin(certain_votes) > 1.001 * tied_weight)
            if not is_weighted and may_change.any():
                may_change &= self._may_change_winner(tied, in_tie, certain_votes, k)
            needs_refit[tied] |= may_change
        if is_weighted:
            needs_refit |= ~(_compute_margin(votes) > 1e-7 * votes.max(axis=1))
        return classes[self._labels[np.arange(len(votes)), votes.argmax(axis=1)]], needs_refit

    def _may_change_winner(self, tied: Array, in_tie: Array, certain: Array, k: int) -> Array:
        """Whether the tied neighbors' classes allow several winners of an unweighted vote."""
        slot_counts = in_tie[:, :k].sum(axis=1, keepdims=True)
        available = _count_votes(self._codes[tied], in_tie, certain.shape[1])
        others = in_tie.sum(axis=1, keepdims=True) - available
        # Among equal votes, the first class wins.
        base = certain - np.arange(certain.shape[1]) / certain.shape[1]
        fewest = base + np.maximum(slot_counts - others, 0)
        most = base + np.minimum(slot_counts, available)
        contender_counts = (most >= fewest.max(axis=1, keepdims=True)).sum(axis=1)
        # A tie that reaches the last neighbor may have more members.
        may_change: Array = (contender_counts > 1) | in_tie[:, -1]
        return may_change

    def _find_ties(self, k: int) -> tuple[Array, Array]:
        """The rows whose kth neighbor ties with one of another target, and the tied neighbors."""
        tied = np.flatnonzero(self._ranks[:, k] == self._ranks[:, k - 1])
        in_tie = self._ranks[tied] == self._ranks[tied, k - 1, None]
        differs = in_tie & (self._targets[tied] != self._targets[tied, k - 1, None])
        matters = differs.any(axis=1) | in_tie[:, -1]
        return tied[matters], in_tie[matters]


def _encode_per_row(targets: Array, class_count: int) -> tuple[Array, Array]:
    """Codes that keep the order of each row's classes, and each row's class for each code.

    With many classes, this keeps a table of votes as narrow as the neighborhoods.
    """
    if class_count <= targets.shape[1]:
        return targets, np.broadcast_to(np.arange(class_count), (len(targets), class_count))
    order = np.argsort(targets, axis=1)
    ordered = np.take_along_axis(targets, order, axis=1)
    ranks = np.zeros_like(targets)
    np.cumsum(np.diff(ordered) != 0, axis=1, out=ranks[:, 1:])
    codes, labels = np.empty_like(targets), np.zeros_like(targets)
    np.put_along_axis(codes, order, ranks, axis=1)
    np.put_along_axis(labels, ranks, ordered, axis=1)
    return codes, labels


def _count_votes(codes: Array, weights: Array, code_count: int) -> Array:
    cell_count = len(codes) * code_count
    cells = codes + np.arange(0, cell_count, code_count)[:, None]
    return np.bincount(cells.ravel(), weights.ravel(), cell_count).reshape(-1, code_count)


def _compute_margin(votes: Array) -> Array:
    ordered = np.sort(votes, axis=1)
    margin: Array = ordered[:, -1] - (ordered[:, -2] if votes.shape[1] > 1 else 0)
    return margin


def _check_single_candidate(group: Group, data: SplitData) -> None:
    """Declines what it can before any rows are copied."""
    require(group not in _tied_groups, "ties in distance need the estimator's own search")
    require(_has_integer_search_size(len(data.get_indices(Subset.TRAIN))), _NO_GAIN)
    if data.full_input is not None:
        first_row = _Table(take_rows(data.full_input.X, data.get_indices(Subset.TRAIN)[:1]))
        is_brute = _is_brute_euclidean(group.estimators[0], first_row.X.shape[1])
        require(is_brute and first_row.is_integer, _NO_GAIN)


class Neighbors(Shortcut):
    name = "neighbors"
    estimator_types: ClassVar = {
        "sklearn.neighbors.KNeighborsClassifier": _PARAMS,
        "sklearn.neighbors.KNeighborsRegressor": _PARAMS,
    }
    varying_params: ClassVar = {"n_neighbors", "weights"}
    min_group_size = 1

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        require(estimator.n_neighbors is not None, "n_neighbors is None")
        require(not callable(estimator.weights), "weights is a function")
        is_minkowski = estimator.metric == "minkowski" and estimator.p in (1, 2)
        is_supported = is_minkowski or estimator.metric in ("euclidean", "manhattan")
        require(
            is_supported and not estimator.metric_params, "metric is not Euclidean or Manhattan"
        )

    @classmethod
    def is_approximate(cls, estimator: BaseEstimator) -> bool:
        return not is_classifier(estimator)

    def __init__(self, group: Group, data: SplitData) -> None:
        self._group = group
        self._data = data
        is_single = len(group.estimators) == 1
        if is_single:
            _check_single_candidate(group, data)
        X, y = data.get_fit_input(), data.get_fit_target()
        self._index = _Index(X, y, group.estimators, needs_own_search=is_single)
        self._neighborhoods = {
            Subset.TEST: _Neighborhoods(self._index, data.get_input(Subset.TEST))
        }

    def fit(self, estimator: BaseEstimator) -> Predictor:
        self._index.check_neighbor_count(estimator.n_neighbors)

        def respond(method: str, subset: Subset) -> Data:
            if subset not in self._neighborhoods:
                X = self._data.get_input(subset)
                self._neighborhoods[subset] = _Neighborhoods(self._index, X)
            response, needs_refit = self._neighborhoods[subset].respond(estimator, method)
            if not needs_refit.any():
                return response
            # The same index answers for any k and weights, as it would after its own fit.
            real = copy.copy(self._index.search)
            real.n_neighbors, real.weights = estimator.n_neighbors, estimator.weights
            X = self._data.get_input(subset)
            is_per_row = self._breaks_ties_per_row(estimator, subset, X)
            if not is_per_row or needs_refit.mean() > 0.1:
                _tied_groups.add(self._group)
            if not is_per_row:
                del response
                return getattr(real, method)(X)
            response[needs_refit] = getattr(real, method)(take_rows(X, np.flatnonzero(needs_refit)))
            return response

        return Predictor(estimator, self._index.classes, respond)

    def _breaks_ties_per_row(self, estimator: BaseEstimator, subset: Subset, X: Data) -> bool:
        """Whether the estimator gives some rows of X the answers that it gives them within X."""
        index = self._index
        if not index.is_brute:
            return True
        # A brute search picks its algorithm by the memory layout of X, and divides its work among
        # threads in another way once X is larger than this.
        max_row_count = min(len(index.X), 4 * sklearn.get_config()["pairwise_dist_chunk_size"])
        keeps_layout = not isinstance(X, np.ndarray) or X.flags.c_contiguous
        is_exact = self._neighborhoods[subset].has_exact_distances and index.classes is not None
        is_uniform = estimator.weights != "distance"
        return is_exact and is_uniform and keeps_layout and len(X) <= max_row_count

    @classmethod
    def fit_leave_one_out(
        cls, group: Group, X: Data, y: Data, methods: Collection[str]
    ) -> Callable[[BaseEstimator], LeaveOneOutResult]:
        index = _Index(X, y, group.estimators)
        neighborhoods = _Neighborhoods(index, None)
        # Without its only row, a class is unknown to the model.
        is_singleton = np.zeros(len(index.X), bool)
        if index.classes is not None:
            is_singleton = np.bincount(index.targets)[index.targets] == 1

        def fit_estimator(estimator: BaseEstimator) -> LeaveOneOutResult:
            index.check_neighbor_count(estimator.n_neighbors)
            responses, needs_refit = {}, is_singleton.copy()
            for method in methods:
                responses[method], is_tied = neighborhoods.respond(estimator, method)
                needs_refit |= is_tied
            return LeaveOneOutResult(index.classes, responses, needs_refit)

        return fit_estimator
