"""Out-of-fold predictions."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from .._data.dataset import Dataset
from .._data.split_data import Subset
from .._engine import Candidate, EvaluationOptions, Evaluator, FitResult, join_class_scores
from .._errors import LeakageError
from .._inputs.columns import get_columns
from .._inputs.containers import get_library
from .._inputs.labels import encode_column
from .._inputs.parameters import check_option
from .._splitters.validation import IndexSplit
from .._types import CVLike, Data, Indices, Params
from .arguments import prepare_inputs

_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def cross_val_predict(
    estimator: BaseEstimator,
    X: Data,
    y: Data = None,
    *,
    groups: Data = None,
    cv: CVLike = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: Params | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    method: str = "predict",
) -> Data:
    """Each row's prediction from the model that did not train on it.

    `cv` must test every row exactly once. `method` may also be "predict_proba",
    "predict_log_proba" or "decision_function", which give a column for each sorted class of `y`.
    The other arguments are those of `cross_validate`.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> foldwise.cross_val_predict(DummyRegressor(), np.zeros((4, 1)), [1, 3, 5, 7], cv=2)
    array([6., 6., 2., 2.])
    """
    check_option("method", method, _METHODS)
    dataset, checked_splits = prepare_inputs(
        "cross_val_predict", estimator, X, y, groups=groups, cv=cv, params=params, scorer=None
    )
    options = EvaluationOptions(None, n_jobs, pre_dispatch, verbose)
    splits = checked_splits.make_repeatable()
    positions = _invert_partition(splits, dataset.sample_count)
    candidate = replace(Candidate.from_params(estimator, {}), response_methods=(method,))

    def predict(dataset: Dataset) -> Data:
        results = Evaluator(dataset, options).evaluate([candidate], splits).get_candidate(0)
        return _join_responses(results, method, dataset.y, positions)

    try:
        return predict(dataset)
    except ValueError as error:
        # scikit-learn always encodes y for these methods, and XGBoost takes no other labels.
        # Encoding first would misdirect parameters that name a class, such as class_weight.
        encoded = None if method == "predict" else _encode_labels(dataset.y)
        if encoded is not None and not isinstance(error, LeakageError):
            with suppress(ValueError):
                return predict(replace(dataset, y=encoded))
        raise


def _invert_partition(splits: Iterable[IndexSplit], sample_count: int) -> Indices:
    """Where each sample is among the concatenated test sets."""
    positions, start = np.full(sample_count, -1), 0
    for split in splits:
        test = split.get_indices()[Subset.TEST]
        positions[test] = np.arange(start, start + len(test))
        start += len(test)
        if start > sample_count:
            break
    if start != sample_count or positions.min(initial=0) < 0:
        raise ValueError("cross_val_predict needs a cv that tests every row exactly once.")
    return positions


def _encode_labels(y: Data) -> Data:
    """The columns of `y` as codes from zero. None if that changes nothing, or `y` has no labels."""
    if y is None or get_library(y) == "scipy":
        return None
    columns = [encode_column("y", column) for column in get_columns("y", y)]
    are_codes = all(each.classes() == list(range(len(each.classes()))) for each in columns)
    if are_codes or not all(each.is_discrete for each in columns):
        return None
    codes = np.column_stack([each.partition.ids() for each in columns]).astype(np.int64)
    return codes.reshape(np.shape(y))


def _join_responses(results: Sequence[FitResult], method: str, y: Data, positions: Indices) -> Data:
    classes = [result.classes for result in results]
    parts = [(result.responses or {})[method] for result in results]
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")[positions].asformat(parts[0].format)
    if method == "predict" or y is None or classes[0] is None or get_library(y) == "scipy":
        return np.concatenate(parts)[positions]
    targets = get_columns("y", y)
    if isinstance(parts[0], list):
        outputs = zip(targets, zip(*classes, strict=True), zip(*parts, strict=True), strict=True)
        return [join_class_scores(method, *output)[positions] for output in outputs]
    if len(targets) > 1:
        return np.concatenate(parts)[positions]
    return join_class_scores(method, targets[0], classes, parts)[positions]
