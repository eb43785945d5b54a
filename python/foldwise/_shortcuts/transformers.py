"""What the transformer shortcuts have in common."""

from typing import ClassVar, Literal

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from .._data.cache import FullInput
from .._data.split_data import SplitData
from .._inputs.containers import count_rows
from .._sklearn_compat import has_default_output
from .._types import Array, Data
from .base import Shortcut, require

type Order = Literal["C", "F"]


class TransformerShortcut(Shortcut):
    """Its output equals a real fit's in values, dtype, layout and order of stored entries."""

    is_transformer: ClassVar = True

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        require(has_default_output(estimator), "the output is a data frame")
        require(getattr(estimator, "copy", True), "copy is False")


def get_full_input(data: SplitData) -> FullInput:
    """Declines unless a pass over all the samples costs about as much as one over this split."""
    full_input = data.full_input
    require(full_input is not None, "an earlier step transforms the input")
    assert full_input is not None
    row_counts = [len(indices) for indices in data.indices]
    require(min(row_counts) > 0 and row_counts[0] > 1, "the split has too few samples")
    is_large = 2 * sum(row_counts) >= count_rows("X", full_input.X)
    require(is_large, "the split uses less than half of the samples")
    return full_input


def get_input_order(data: SplitData, dtype: np.dtype | None = None) -> Order:
    """The memory order of the array of `dtype` into which an estimator would copy its input."""

    def find_order() -> Order:
        X = data.get_fit_input()
        head = X.head(2) if hasattr(X, "head") else X[:2]
        array = check_array(head, dtype=dtype, ensure_all_finite=False, copy=True)
        return "C" if array.flags.c_contiguous else "F"

    return get_full_input(data).precompute(("input order", str(dtype)), find_order)


def make_sparse_output(arrays: tuple[Array, Array, Array], shape: tuple[int, int]) -> Data:
    """A CSR container of the class that scikit-learn is configured to return."""
    is_array = sklearn.get_config()["sparse_interface"] == "sparray"
    return (sparse.csr_array if is_array else sparse.csr_matrix)(arrays, shape=shape)
