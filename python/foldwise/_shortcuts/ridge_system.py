"""Ridge by the estimator's own arithmetic, which is exact at any condition number."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from sklearn.base import is_classifier
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.class_weight import compute_sample_weight

from .._data.split_data import SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._types import Array
from .base import Group, decline_invalid_input, require
from .centering import LinearInput, center_data, check_weights, decline_raised_warnings


def encode_labels(y: Array) -> tuple[Array, Array]:
    """The classes, and targets of 1 and -1: a column per class, or one for two classes."""
    require(y.ndim == 1, "y has more than one dimension")
    binarizer = LabelBinarizer(neg_label=-1)
    with decline_invalid_input(), decline_raised_warnings():
        targets = binarizer.fit_transform(y)
    require(len(binarizer.classes_) > 1, "y has only one class")
    return binarizer.classes_, targets


class RidgeSystem:
    """The normal equations of one training set, which serve every `alpha`.

    The operations, their order and the memory layouts must stay those of scikit-learn's Cholesky
    solver, so that the results are equal bit for bit.
    """

    def __init__(self, group: Group, data: SplitData) -> None:
        estimator = group.estimators[0]
        self._input = LinearInput(group, data)
        X, y, weights = self._input.read_training_data()
        self.classes: Array | None = None
        if is_classifier(estimator):
            self.classes, targets = encode_labels(y)
            weights = np.ones(len(X), X.dtype) if weights is None else weights
            if estimator.class_weight:
                with decline_invalid_input():
                    class_weights = compute_sample_weight(estimator.class_weight, y)
                weights = (weights * class_weights).astype(X.dtype)
                check_weights(weights, len(X))
            y = targets
        require(y.dtype.kind in "biuf", f"y has dtype {y.dtype}")
        X, y, self._x_mean, self._y_mean = center_data(X, y, weights, estimator.fit_intercept)
        y = y.reshape(len(y), -1)
        # With more columns than rows, the estimator solves the dual problem.
        self._dual_basis = X.T if X.shape[1] > len(X) else None
        if self._dual_basis is None:
            self._gram, self._right_side = X.T @ X, X.T @ y
        else:
            self._gram, self._right_side = X @ X.T, y
        is_finite = np.isfinite(self._gram).all() and np.isfinite(self._right_side).all()
        require(is_finite, "the Gram matrix is not finite")
        # Invalid test rows must decline before the fit counts as done.
        self._input.get_input(Subset.TEST)

    def solve(self, alpha: float) -> Callable[[Subset], Array]:
        """Returns the decision function."""
        system = self._gram.copy()
        system.flat[:: len(system) + 1] += system.dtype.type(alpha)
        try:
            with decline_raised_warnings():
                solution = linalg.solve(
                    system, self._right_side, assume_a="pos", overwrite_a=True, check_finite=False
                )
        except linalg.LinAlgError as error:
            raise ShortcutUnsupportedError("the columns are collinear") from error
        coef = solution if self._dual_basis is None else self._dual_basis @ solution
        coef = coef.ravel() if coef.shape[1] == 1 else coef
        intercept = self._y_mean - self._x_mean @ coef
        return lambda subset: self._input.get_input(subset) @ coef + intercept
