"""Transformers that rank components or features: fit once, and keep as many as each one needs."""

import copy
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import chi2, f_classif, f_regression, r_regression

from .._data.split_data import SplitData, Subset, TransformedData
from .._types import Data
from .base import Group, decline_invalid_input, require
from .transformers import TransformerShortcut

_PCA_PARAMS = {
    "copy", "iterated_power", "n_components", "n_oversamples", "power_iteration_normalizer",
    "random_state", "svd_solver", "tol", "whiten",
}  # fmt: skip
_EXACT_SOLVERS = ("covariance_eigh", "full")
_SCORE_FUNCTIONS = (chi2, f_classif, f_regression, r_regression)


def _make_output(data: SplitData, fitted: BaseEstimator, fit_output: Data) -> SplitData:
    def transform(subset: Subset) -> Data:
        with decline_invalid_input():
            return fitted.transform(data.get_input(subset))

    return TransformedData(data, fit_output, data.get_fit_target(), transform)


class PrincipalComponents(TransformerShortcut):
    name = "principal components"
    estimator_types: ClassVar = {"sklearn.decomposition.PCA": _PCA_PARAMS}
    varying_params: ClassVar = {"n_components"}

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        solver = estimator.svd_solver
        require(solver in ("auto", *_EXACT_SOLVERS), f"svd_solver is {solver!r}")
        size = estimator.n_components
        require(size not in (0, "mle"), f"n_components is {size!r}")

    def __init__(self, group: Group, data: SplitData) -> None:
        self.data = data
        self.X = data.get_fit_input()
        require(not sparse.issparse(self.X), "the input is sparse")
        with decline_invalid_input():
            self.shape = np.shape(self.X)
        require(len(self.shape) == 2, f"the input has shape {self.shape}")
        # For one shape, "auto" has only one exact solver.
        solvers = [_choose_solver(each, self.shape) for each in group.estimators]
        solvers = [solver for solver in solvers if solver in _EXACT_SOLVERS]
        require(len(solvers) > 1, "fewer than two candidates use an exact solver")
        self.pca = clone(group.estimators[0]).set_params(n_components=None, svd_solver=solvers[0])
        self.projections = None
        with decline_invalid_input():
            if solvers[0] == "full":
                # These come from the left singular vectors, not from a product with X.
                self.projections = self.pca.fit_transform(self.X)
            else:
                self.pca.fit(self.X)

    def fit(self, estimator: BaseEstimator) -> SplitData:
        is_exact = _choose_solver(estimator, self.shape) in _EXACT_SOLVERS
        require(is_exact, "svd_solver='auto' selects the randomized solver")
        size = self._count_components(estimator.n_components)
        # A slice of a wider product can differ in the last bit, so each size has its own product.
        truncated = copy.copy(self.pca)
        truncated.n_components_ = size
        truncated.components_ = self.pca.components_[:size].copy("K")
        truncated.explained_variance_ = self.pca.explained_variance_[:size].copy()
        if self.projections is None:
            return _make_output(self.data, truncated, truncated.transform(self.X))
        return _make_output(self.data, truncated, self.projections[:, :size])

    def _count_components(self, requested: float | None) -> int:
        if requested is None:
            return int(min(self.shape))
        size = int(requested)
        if requested < 1:
            explained = np.cumsum(self.pca.explained_variance_ratio_)
            size = int(np.searchsorted(explained, requested, side="right")) + 1
        require(size <= min(self.shape), "n_components exceeds the number of samples or features")
        return size


def _choose_solver(pca: BaseEstimator, shape: tuple[int, ...]) -> str:
    sample_count, feature_count = shape
    if pca.svd_solver != "auto":
        return str(pca.svd_solver)
    if feature_count <= 1000 and sample_count >= 10 * feature_count:
        return "covariance_eigh"
    is_truncated = 1 <= (pca.n_components or min(shape)) < 0.8 * min(shape)
    return "randomized" if is_truncated and max(shape) > 500 else "full"


class FeatureScores(TransformerShortcut):
    name = "feature scores"
    estimator_types: ClassVar = {"sklearn.feature_selection.SelectKBest": {"k", "score_func"}}
    varying_params: ClassVar = {"k"}

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        is_known = any(estimator.score_func is each for each in _SCORE_FUNCTIONS)
        require(is_known, "score_func is not known to be deterministic")

    def __init__(self, group: Group, data: SplitData) -> None:
        self.data = data
        self.X = data.get_fit_input()
        self.selector = clone(group.estimators[0]).set_params(k="all")
        with decline_invalid_input():
            self.selector.fit(self.X, data.get_fit_target())

    def fit(self, estimator: BaseEstimator) -> SplitData:
        is_in_range = estimator.k == "all" or 0 < estimator.k <= self.selector.n_features_in_
        require(is_in_range, "k is 0 or exceeds the number of features")
        selector = copy.copy(self.selector)
        selector.k = estimator.k
        return _make_output(self.data, selector, selector.transform(self.X))
