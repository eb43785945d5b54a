"""Fits the nodes that transform data, each on the output of its parent."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from joblib import hash as hash_data
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.utils import check_array

from .._data.cache import FullInput
from .._data.split_data import (
    ColumnMajorRows,
    RetargetedData,
    RowData,
    SplitData,
    Subset,
    TransformedData,
)
from .._inputs.containers import get_library
from .._randomness import get_global_state
from .._shortcuts.base import require
from .._sklearn_compat import resolve_columns, select_columns
from .._types import Data
from .plan import Node, NodeKind
from .traits import holds_generator


def fit_transformer(node: Node, step: BaseEstimator, data: SplitData) -> SplitData:
    traits = node.traits
    # A step may edit y in place, and then the later steps see the edit.
    X, y = data.get_fit_input(), data.get_fit_target()
    params = node.fit_params.take(data.get_indices(Subset.TRAIN))
    state = get_global_state() if traits.may_draw else None
    if hasattr(step, "fit_transform"):
        output = step.fit_transform(X, y, **params)
    else:
        output = step.fit(X, y, **params).transform(X)
    if _may_edit_siblings_input(node):
        require(hash_data(X) == hash_data(data.get_fit_input()), "a branch edits its input")
    has_drawn = traits.may_draw and get_global_state() != state
    is_stateful = traits.has_hidden_randomness or (
        not traits.is_library_code and holds_generator(step)
    )
    return TransformedData(
        data,
        output,
        y,
        lambda subset: step.transform(data.get_input(subset)),
        is_repeatable=not (has_drawn or is_stateful),
        may_draw=not traits.is_library_code,
    )


def _may_edit_siblings_input(node: Node) -> bool:
    """A FeatureUnion passes one object to all its branches, so later ones see any edit."""
    parent = node.parent
    if parent is None or parent.kind is not NodeKind.SELECT:
        return False
    may_edit = not node.traits.is_library_code or not getattr(node.estimator, "copy", True)
    return may_edit and type(parent.estimator) is not ColumnTransformer


class _IdentityRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Makes a TransformedTargetRegressor reveal its target, and invert any predictions."""

    def fit(self, X: None, y: Data) -> Self:
        self.target_ = y
        return self

    def predict(self, X: Data) -> Data:
        return X


def fit_target(node: Node, wrapper: BaseEstimator, data: SplitData) -> SplitData:
    """Afterwards `wrapper.predict` takes the inner regressor's predictions."""
    state = get_global_state() if node.traits.may_draw else None
    wrapper.set_params(regressor=_IdentityRegressor()).fit(None, data.get_fit_target())
    has_drawn = node.traits.may_draw and get_global_state() != state
    is_repeatable = not (has_drawn or node.traits.has_hidden_randomness)
    return RetargetedData(data, wrapper.regressor_.target_, is_repeatable)


def select_branch(node: Node, data: SplitData) -> SplitData | None:
    """The input of one branch. None if it has no columns."""
    transformer, (name, key), full_input = node.estimator, node.selection, data.full_input
    if type(transformer) is not ColumnTransformer:
        return data
    if full_input is not None and _selects_by_schema(transformer):

        def select_all_rows() -> _Selection | None:
            columns = resolve_columns(transformer, full_input.X).get(name)
            return None if columns is None else _select_columns_once(full_input, columns)

        selected = full_input.precompute(("columns", key), select_all_rows)
        if selected is None:
            return None
        rows = selected.row_type(selected.full_input, None, data.indices)
        return RetargetedData(rows, data.get_fit_target(), data.is_shareable)
    X = data.get_fit_input()
    columns = resolve_columns(transformer, X).get(name)
    if columns is None:
        return None
    return TransformedData(
        data,
        select_columns(X, columns),
        data.get_fit_target(),
        lambda subset: select_columns(data.get_input(subset), columns),
    )


class _Selection(NamedTuple):
    full_input: FullInput
    row_type: type[RowData]


def _select_columns_once(full_input: FullInput, columns: Data) -> _Selection:
    """Its rows have the memory order that taking rows first gives, on which sums depend."""
    X = full_input.X
    selected, row_type = select_columns(X, columns), RowData
    if type(selected) is np.ndarray and selected.ndim == 2:
        probe = select_columns(np.ascontiguousarray(X[:2]), columns)
        if probe.flags.f_contiguous and not probe.flags.c_contiguous:
            row_type = ColumnMajorRows
    elif _is_strided_by_column(selected):
        selected = selected.copy()
    return _Selection(FullInput(selected, full_input), row_type)


def _is_strided_by_column(X: Data) -> bool:
    """Whether it is a pandas view of some of the columns of a block that is stored by column."""
    if get_library(X) != "pandas" or X.ndim != 2:
        return False
    dtypes = set(X.dtypes)
    if len(dtypes) != 1 or not isinstance(dtypes.pop(), np.dtype):
        return False
    values = X.to_numpy()
    return not values.flags.forc and abs(values.strides[0]) < abs(values.strides[1])


def _selects_by_schema(transformer: ColumnTransformer) -> bool:
    """Whether the columns are the same for any rows, so that no test row can affect them."""
    selectors = (columns for _, _, columns in transformer.transformers if callable(columns))
    return all(type(selector) is make_column_selector for selector in selectors)


def stack_branches(
    node: Node, data: SplitData, branches: Sequence[tuple[str, SplitData]]
) -> SplitData:
    """Joins the branches' outputs as the ColumnTransformer or FeatureUnion would."""
    require(branches, "no branch has any columns")
    y = data.get_fit_target()
    if not node.traits.is_library_code:
        targets = (branch.get_fit_target() for _, branch in branches)
        require(all(np.array_equal(each, y) for each in targets), "a branch edits y")
    weights = [(node.estimator.transformer_weights or {}).get(name) for name, _ in branches]

    def apply_weights(blocks: list[Data]) -> list[Data]:
        pairs = zip(blocks, weights, strict=True)
        return [block if weight is None else block * weight for block, weight in pairs]

    blocks = apply_weights([branch.get_fit_input() for _, branch in branches])
    require(all(len(getattr(block, "shape", ())) == 2 for block in blocks), "an output is not 2-D")
    is_sparse = _is_output_sparse(node.estimator, blocks)

    def transform(subset: Subset) -> Data:
        outputs = [branch.get_input(subset) for _, branch in branches]
        return _join_blocks(apply_weights(outputs), is_sparse)

    fit_output = _join_blocks(blocks, is_sparse)
    return TransformedData(data, fit_output, y, transform, branches=[each for _, each in branches])


def _is_output_sparse(transformer: BaseEstimator, blocks: list[Data]) -> bool:
    if not any(map(sparse.issparse, blocks)):
        return False
    if type(transformer) is not ColumnTransformer:
        return True
    sizes = [block.shape[0] * block.shape[1] for block in blocks]
    pairs = zip(blocks, sizes, strict=True)
    stored_count = sum(block.nnz if sparse.issparse(block) else size for block, size in pairs)
    return bool(stored_count / sum(sizes) < transformer.sparse_threshold)


def _join_blocks(blocks: list[Data], is_sparse: bool) -> Data:
    if is_sparse:
        numeric = [
            block if sparse.issparse(block) else check_array(block, ensure_all_finite=False)
            for block in blocks
        ]
        return sparse.hstack(numeric).tocsr()
    return np.hstack([block.toarray() if sparse.issparse(block) else block for block in blocks])
