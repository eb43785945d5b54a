"""The splitter and the metrics that `evaluate` uses unless it is given others."""

from collections.abc import Iterable

from sklearn.base import BaseEstimator, is_classifier, is_regressor

from .._errors import ArgumentError
from .._inputs.labels import encode_classes
from .._inputs.parameters import make_random
from .._report.model_result import is_binary
from .._splitters.check import has_class_labels
from .._splitters.kfold import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold
from .._splitters.leave_out import LeaveOneGroupOut
from .._splitters.repeated import (
    RepeatedGroupKFold,
    RepeatedKFold,
    RepeatedStratifiedGroupKFold,
    RepeatedStratifiedKFold,
)
from .._types import CrossValidator, Data, Seed

_FOLD_COUNT = 5
_REPEAT_COUNT = 5
# Accuracy hides a class that has under this fraction of the largest one's rows.
_RARE_CLASS_RATIO = 1 / 4
_SCORE_METHODS = ("decision_function", "predict_proba")


def make_shuffled_splitter(
    n_splits: int | None, is_stratified: bool, group_count: int | None, random_state: Seed
) -> CrossValidator:
    """`n_splits` shuffled folds, or repeated folds if `n_splits` is None."""
    make_random(random_state)  # Validates the seed even where it is not used.
    if n_splits is None and group_count is not None and group_count <= _FOLD_COUNT:
        return LeaveOneGroupOut()
    single, repeated = {
        (False, False): (KFold, RepeatedKFold),
        (True, False): (StratifiedKFold, RepeatedStratifiedKFold),
        (False, True): (GroupKFold, RepeatedGroupKFold),
        (True, True): (StratifiedGroupKFold, RepeatedStratifiedGroupKFold),
    }[is_stratified, group_count is not None]
    if n_splits is None:
        return repeated(n_splits=_FOLD_COUNT, n_repeats=_REPEAT_COUNT, random_state=random_state)
    return single(n_splits, shuffle=True, random_state=random_state)


def find_response_method(
    model: BaseEstimator, methods: Iterable[str] = _SCORE_METHODS
) -> str | None:
    return next((method for method in methods if hasattr(model, method)), None)


def choose_scoring(models: list[BaseEstimator], y: Data, tests_single_rows: bool) -> list[str]:
    if all(map(is_regressor, models)):
        return ["neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"]
    if not all(map(is_classifier, models)):
        raise ArgumentError(
            "scoring is needed, as the models are not all classifiers or all regressors."
        )
    if not has_class_labels(y):
        return ["f1_macro", "accuracy"]
    smallest, largest = encode_classes("y", y).partition.size_range()
    if smallest < _RARE_CLASS_RATIO * largest:
        names = ["balanced_accuracy", "accuracy", "f1_macro"]
    else:
        names = ["accuracy", "balanced_accuracy", "f1_macro"]
    if is_binary(y) and not tests_single_rows and all(map(find_response_method, models)):
        names.append("roc_auc")
    return names
