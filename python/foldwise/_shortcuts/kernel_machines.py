"""Support vector machines: the real solver runs on a kernel matrix that many fits share."""

import copy
import platform
import threading
from collections import Counter
from functools import cached_property, partial
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from .._data.cache import MEMORY_BUDGET_BYTES
from .._data.split_data import SplitData, Subset
from .._scoring.predictor import Predictor
from .._sklearn_compat import set_fitted_gamma
from .._types import Array, Data
from .arrays import as_numeric_array
from .base import Group, Shortcut, decline_invalid_input, require
from .distances import EPSILON, PairwiseValues, take_block
from .kernels import Kernel

_PARAMS = {
    "C", "break_ties", "cache_size", "class_weight", "coef0", "decision_function_shape", "degree",
    "epsilon", "gamma", "kernel", "max_iter", "nu", "probability", "random_state", "shrinking",
    "tol", "verbose",
}  # fmt: skip
# Half of the budget is for matrices over all the samples, and half for those of running splits.
_MAX_BYTE_COUNT = MEMORY_BUDGET_BYTES // 2
# The pilot fit, which estimates the share of support vectors, has about this many rows.
_PILOT_ROW_COUNT = 200
# The number of splits that are assumed to use a matrix over all the samples.
_ASSUMED_SPLIT_COUNT = 4


class _Cost(NamedTuple):
    """Nanoseconds for one kernel value, without its dot product."""

    in_libsvm: float
    in_matrix: float


_COSTS = {
    "linear": _Cost(4, 3),
    "poly": _Cost(7, 6),
    "rbf": _Cost(17, 7),
    "sigmoid": _Cost(18, 8),
}
# Nanoseconds for one feature of a dot product, and for copying or validating one kernel value.
_FEATURE_COST = _Cost(0.17, 0.04)
_COPY_COST, _VALIDATION_COST = 2.0, 0.5
# Nanoseconds that the shortcut adds to a split of any size.
_SPLIT_COST = 1e6

_lock = threading.Lock()
_reserved_bytes: WeakKeyDictionary[Shortcut, int] = WeakKeyDictionary()
# These decide only whether the shortcut runs, so one split's estimate may serve the others.
_support_shares: WeakKeyDictionary[Group, dict[Kernel, float]] = WeakKeyDictionary()


def _reserve_memory(owner: Shortcut, byte_count: int) -> bool:
    """Replaces the reservation of `owner`, which ends with its lifetime, if the budget allows."""
    with _lock:
        others = sum(count for each, count in _reserved_bytes.items() if each is not owner)
        is_available = others + byte_count <= _MAX_BYTE_COUNT
        if is_available:
            _reserved_bytes[owner] = byte_count
        return is_available


def _as_float_matrix(data: Data) -> Array:
    array = as_numeric_array(data)
    require(array.ndim == 2, f"the input has shape {array.shape}")
    return np.ascontiguousarray(array, np.float64)


def _get_kernel(estimator: BaseEstimator, feature_count: int) -> Kernel:
    """With -1 for gamma="scale", and 0 for the parameters that the kernel ignores."""
    name = estimator.kernel
    gamma = {"auto": 1 / feature_count, "scale": -1}.get(estimator.gamma, estimator.gamma)
    return Kernel(
        name,
        0.0 if name == "linear" else float(gamma),
        float(estimator.coef0) if name in ("poly", "sigmoid") else 0.0,
        int(estimator.degree) if name == "poly" else 0,
    )


def _count_pairwise_votes(decisions: Array, class_count: int) -> Array:
    first, second = np.triu_indices(class_count, 1)
    winners = np.where(decisions > 0, first, second)
    winners += np.arange(len(decisions))[:, None] * class_count
    votes = np.bincount(winners.ravel(), minlength=len(decisions) * class_count)
    return votes.reshape(-1, class_count)


class KernelMachines(Shortcut):
    name = "kernel machines"
    estimator_types: ClassVar = {
        f"sklearn.svm.{name}": _PARAMS for name in ("NuSVC", "NuSVR", "SVC", "SVR")
    }
    varying_params: ClassVar = _PARAMS - {"kernel"}
    fit_params: ClassVar = {"sample_weight"}
    min_group_size = 1

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        is_builtin = isinstance(estimator.kernel, str) and estimator.kernel in _COSTS
        require(is_builtin, "kernel is precomputed or a function")
        require(not estimator.verbose, "verbose is set")
        require(estimator.max_iter == -1, "max_iter is set")
        if is_classifier(estimator):
            require(estimator.probability == "deprecated", "probability is set")
        # Compilers for other processors fuse gamma * dot + coef0 into one rounding.
        is_x86 = platform.machine().lower() in ("amd64", "x86_64")
        has_offset = _get_kernel(estimator, 1).coef0 != 0
        require(is_x86 or not has_offset, "coef0 is not 0 and the processor is not x86-64")

    def __init__(self, group: Group, data: SplitData) -> None:
        self._group = group
        self._data = data
        self._X = _as_float_matrix(data.get_fit_input())
        self._y = np.asarray(data.get_fit_target())
        require(self._y.shape == (len(self._X),), f"y has shape {self._y.shape}")
        self._params = group.fit_params.take(data.get_indices(Subset.TRAIN))
        if (weights := self._params.get("sample_weight")) is not None:
            # libsvm drops such rows, and its support indices then miss the kernel's columns.
            require((as_numeric_array(weights) > 0).all(), "a sample_weight is not positive")
        self._members: dict[Kernel, list[BaseEstimator]] = {}
        for estimator in group.estimators:
            self._members.setdefault(_get_kernel(estimator, self._X.shape[1]), []).append(estimator)
        self._fit_counts: Counter[Kernel] = Counter()
        self._matrices: dict[Kernel, Array] = {}
        # Storing a dot product pays if reading it costs less than computing it.
        self._is_wide = self._X.shape[1] * _FEATURE_COST.in_matrix > _COPY_COST
        self._test_count = len(data.get_indices(Subset.TEST))
        self._row_count = len(self._X) + self._test_count
        self._full_input = data.full_input
        if self._full_input is not None:
            # Matrices over all the samples pay only for splits that use most of them.
            sample_count = len(self._full_input.X)
            is_covered = self._row_count >= 0.9 * sample_count
            if is_covered and 8 * sample_count**2 <= _MAX_BYTE_COUNT:
                self._row_count = sample_count
            else:
                self._full_input = None
        self._matrix_bytes = 8 * self._row_count**2
        # Twice the size, as the other half of the budget is for the running splits.
        self._charged_bytes = 2 * self._matrix_bytes
        # Each group could fill the budget, and a search may have many.
        fits_budget = (len(self._members) + 1) * self._matrix_bytes <= _MAX_BYTE_COUNT // 2
        self._shares_kernels = self._full_input is not None and fits_budget
        is_reused = self._full_input is not None or len(self._members) > 1
        is_per_split = not self._shares_kernels or any(each.gamma < 0 for each in self._members)
        self._stores_pairs = self._is_wide and is_reused and is_per_split

    def fit(self, estimator: BaseEstimator) -> Predictor:
        key = _get_kernel(estimator, self._X.shape[1])
        kernel = key._replace(gamma=self._scaled_gamma) if key.gamma < 0 else key
        if key not in self._matrices:
            self._check_gain(key)
            self._reserve_matrix()
            self._matrices[key] = self._build_training_matrix(key, kernel)
        matrix = self._matrices[key]
        self._fit_counts[key] += 1
        if self._fit_counts[key] >= len(self._members[key]):
            del self._matrices[key]
        # Unlike a clone, this keeps the random_state of a regressor, which is not a parameter.
        solver = copy.deepcopy(estimator)
        solver.kernel = "precomputed"
        with decline_invalid_input():
            solver.fit(matrix, self._data.get_fit_target(), **self._params)
        respond = partial(self._respond, solver, key, kernel)
        return Predictor(estimator, getattr(solver, "classes_", None), respond)

    @cached_property
    @np.errstate(all="ignore")
    def _scaled_gamma(self) -> float:
        variance = self._X.var()
        gamma = float(1 / (self._X.shape[1] * variance)) if variance else 1.0
        require(np.isfinite(gamma), 'gamma="scale" is not finite')
        return gamma

    def _is_shared(self, key: Kernel) -> bool:
        return self._shares_kernels and key.gamma >= 0

    def _check_gain(self, key: Kernel) -> None:
        """libsvm computes little more than the kernel columns of the support vectors."""
        members, cost = self._members[key], _COSTS[key.name]
        train_count, feature_count = self._X.shape
        value_count = train_count**2
        shared_count = self._row_count**2 / _ASSUMED_SPLIT_COUNT
        product_cost = feature_count * _FEATURE_COST.in_matrix
        if self._is_shared(key):
            build_cost = shared_count * (cost.in_matrix + product_cost) + value_count * _COPY_COST
        elif self._stores_pairs:
            build_cost = shared_count * product_cost + value_count * (cost.in_matrix + _COPY_COST)
        else:
            build_cost = value_count * (cost.in_matrix + product_cost)
        fit_cost = (build_cost + _SPLIT_COST) / len(members) + value_count * _VALIDATION_COST
        saving = cost.in_libsvm + feature_count * _FEATURE_COST.in_libsvm - _COPY_COST
        min_share = fit_cost / (saving * value_count)
        reason = "libsvm needs too few kernel values for a full matrix to be faster"
        require(min_share < 1, reason)
        with _lock:
            shares = _support_shares.setdefault(self._group, {})
        if key not in shares:
            shares[key] = self._estimate_support_share(members[len(members) // 2])
        require(min_share < shares[key], reason)

    def _estimate_support_share(self, estimator: BaseEstimator) -> float:
        """The share of the matrix that libsvm would compute, from a fit on a subsample."""
        step = max(len(self._X) // _PILOT_ROW_COUNT, 4)
        pilot = copy.copy(estimator)
        pilot.random_state = 0
        # This keeps the ratio of loss to penalty.
        pilot.C = pilot.C * step
        with decline_invalid_input():
            rows = np.argsort(self._y, kind="stable")[::step]
            y = self._y[rows]
            class_count = len(np.unique(y)) if is_classifier(pilot) else 2
            require(2 * class_count <= len(rows), "there are too few rows for each class")
            pilot.fit(self._X[rows], y)
        share = np.count_nonzero(pilot.dual_coef_) / (len(rows) * (class_count - 1))
        # The share falls as rows are added, unless it is near 1. A row is in a problem for each
        # other class.
        return float(share**1.5 * 2 * (class_count - 1) / class_count)

    def _reserve_matrix(self) -> None:
        stores_locally = self._stores_pairs and self._full_input is None
        fixed_bytes = self._matrix_bytes if stores_locally else 0
        # Predicting takes up to three arrays of test rows by training rows.
        fixed_bytes += 24 * self._test_count * len(self._X)
        while not _reserve_memory(
            self, fixed_bytes + (len(self._matrices) + 1) * 8 * len(self._X) ** 2
        ):
            require(self._matrices, "the kernel matrix exceeds the memory budget")
            self._matrices.popitem()

    @cached_property
    def _pairs(self) -> PairwiseValues:
        is_distance = self._group.estimators[0].kernel == "rbf"
        full_input = self._full_input
        if full_input is None:
            test = _as_float_matrix(self._data.get_input(Subset.TEST))
            require(test.shape[1] == self._X.shape[1], "the subsets differ in their features")
            return PairwiseValues(np.vstack([self._X, test]), is_distance, self._stores_pairs)
        X = full_input.precompute("float64 rows", lambda: _as_float_matrix(full_input.X))
        return full_input.precompute(
            ("pairwise values", is_distance, self._stores_pairs),
            lambda: PairwiseValues(X, is_distance, self._stores_pairs),
            self._charged_bytes if self._stores_pairs else 0,
        )

    def _get_rows(self, subset: Subset) -> Array:
        """The indices of the subset in `_pairs`."""
        if self._full_input is not None:
            return self._data.get_indices(subset)
        if subset is Subset.TRAIN:
            return np.arange(len(self._X))
        return np.arange(len(self._X), self._row_count)

    def _get_full_matrix(self, kernel: Kernel) -> Array:
        assert self._full_input is not None
        build = partial(kernel.build_matrix, self._pairs, np.arange(self._row_count))
        return self._full_input.precompute(kernel, build, self._charged_bytes)

    def _build_training_matrix(self, key: Kernel, kernel: Kernel) -> Array:
        train = self._get_rows(Subset.TRAIN)
        if self._is_shared(key):
            return take_block(self._get_full_matrix(kernel), train, train)
        return kernel.build_matrix(self._pairs, train)

    def _respond(
        self, solver: BaseEstimator, key: Kernel, kernel: Kernel, method: str, subset: Subset
    ) -> Data:
        """Continuous responses come from libsvm's own kernel, so that their ties are the same."""
        model = copy.copy(solver)
        model.kernel = kernel.name
        model.support_vectors_ = self._X[solver.support_]
        model.n_features_in_ = self._X.shape[1]
        set_fitted_gamma(model, kernel.gamma)
        X = _as_float_matrix(self._data.get_input(subset))
        class_count = len(getattr(solver, "classes_", ()))
        has_few_pairs = 0 < class_count**2 <= len(self._X)
        is_vote = method == "predict" and has_few_pairs and not solver.break_ties
        with decline_invalid_input():
            if not (is_vote and subset is Subset.TEST):
                return getattr(model, method)(X)
            labels, is_ambiguous = self._vote(solver, key, kernel)
            if is_ambiguous.any():
                labels[is_ambiguous] = model.predict(X[is_ambiguous])
        return labels

    def _vote(self, solver: BaseEstimator, key: Kernel, kernel: Kernel) -> tuple[Array, Array]:
        """The test labels, and a mask of the rows in which rounding could change a vote."""
        test, support = self._get_rows(Subset.TEST), self._get_rows(Subset.TRAIN)[solver.support_]
        weights = np.abs(solver.dual_coef_).max(axis=0)
        summation_error = (len(support) + 2) * EPSILON
        if self._is_shared(key) and kernel.name == "rbf":
            values = take_block(self._get_full_matrix(kernel), test, support)
            relative_error = kernel.get_rbf_relative_error(self._pairs) + summation_error
            bounds = relative_error * (values @ weights)
        else:
            values, errors = kernel.compute_block(self._pairs, test, support)
            bounds = np.broadcast_to(errors, values.shape) @ weights
            bounds += summation_error * (np.abs(values) @ weights)
        # The second term covers underflow.
        bounds = 2 * bounds + 1e-300 * (1 + weights.sum())
        decisions = _compute_decisions(solver, values)
        is_ambiguous = ~(np.abs(decisions).min(axis=1) > bounds)
        votes = _count_pairwise_votes(decisions, len(solver.classes_))
        return solver.classes_[votes.argmax(axis=1)], is_ambiguous


def _compute_decisions(solver: BaseEstimator, values: Array) -> Array:
    """A column for each pair of classes, positive for the first, from the kernel `values`."""
    stops = np.cumsum(solver.n_support_)
    class_count = len(solver.classes_)
    require(len(stops) == class_count, "the solver dropped a class")
    parts = map(slice, stops - solver.n_support_, stops, strict=True)
    # The contribution of each class's support vectors against each other class.
    sums = np.stack([values[:, part] @ solver.dual_coef_[:, part].T for part in parts], axis=1)
    first, second = np.triu_indices(class_count, 1)
    decisions: Array = sums[:, first, second - 1] + sums[:, second, first] + solver.intercept_
    # scikit-learn negates the coefficients of a binary problem.
    return -decisions if class_count == 2 else decisions
