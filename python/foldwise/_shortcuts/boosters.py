"""LightGBM and XGBoost: the first rounds of the longest fit are the shorter fits."""

from typing import ClassVar

from sklearn.base import BaseEstimator

from .._data.split_data import SplitData, Subset
from .._errors import ShortcutUnsupportedError
from .._inputs.parameters import is_integer
from .._scoring.predictor import Predictor
from .._types import Data, Params
from .base import Group, LargestFit, get_qualified_name, require

# Both libraries also take any keyword. These are known to leave the earlier rounds unchanged, so
# aliases of n_estimators, of the booster type and of early stopping are not among them.
_LIGHTGBM_PARAMS = {
    "bagging_fraction", "bagging_freq", "bagging_seed", "boost_from_average", "boosting_type",
    "cat_l2", "cat_smooth", "class_weight", "colsample_bynode", "colsample_bytree",
    "data_sample_strategy", "deterministic", "extra_trees", "feature_fraction",
    "feature_fraction_bynode", "feature_fraction_seed", "force_col_wise", "force_row_wise",
    "importance_type", "is_unbalance", "lambda_l1", "lambda_l2", "learning_rate", "max_bin",
    "max_delta_step", "max_depth", "metric", "min_child_samples", "min_child_weight",
    "min_data_in_bin", "min_data_in_leaf", "min_gain_to_split", "min_split_gain",
    "min_sum_hessian_in_leaf", "monotone_constraints", "n_estimators", "n_jobs", "num_class",
    "num_leaves", "num_threads", "objective", "path_smooth", "random_state", "reg_alpha",
    "reg_lambda", "scale_pos_weight", "seed", "subsample", "subsample_for_bin", "subsample_freq",
    "verbose", "verbosity", "alpha", "tweedie_variance_power",
}  # fmt: skip
_LIGHTGBM_FRACTIONS = (
    "bagging_fraction", "colsample_bynode", "colsample_bytree", "feature_fraction",
    "feature_fraction_bynode", "subsample",
)  # fmt: skip
_XGBOOST_PARAMS = {
    "alpha", "base_score", "booster", "callbacks", "colsample_bylevel", "colsample_bynode",
    "colsample_bytree", "device", "early_stopping_rounds", "enable_categorical", "eta",
    "eval_metric", "feature_types", "feature_weights", "gamma", "grow_policy", "huber_slope",
    "importance_type", "interaction_constraints", "lambda", "learning_rate", "max_bin",
    "max_cat_threshold", "max_cat_to_onehot", "max_delta_step", "max_depth", "max_leaves",
    "min_child_weight", "min_split_loss", "missing", "monotone_constraints", "multi_strategy",
    "n_estimators", "n_jobs", "nthread", "num_class", "num_parallel_tree", "objective",
    "quantile_alpha", "random_state", "reg_alpha", "reg_lambda", "sampling_method",
    "scale_pos_weight", "seed", "subsample", "tree_method", "tweedie_variance_power",
    "validate_parameters", "verbosity",
}  # fmt: skip
_XGBOOST_DEFAULT_ROUND_COUNT = 100


def _is_lightgbm(estimator: BaseEstimator) -> bool:
    return get_qualified_name(estimator).startswith("lightgbm.")


def _has_random_rounds(params: Params) -> bool:
    """Whether LightGBM's rounds draw rows, features or thresholds."""
    has_fraction = any(params.get(name) not in (None, 1) for name in _LIGHTGBM_FRACTIONS)
    has_strategy = params["boosting_type"] == "goss" or "data_sample_strategy" in params
    return has_fraction or has_strategy or bool(params.get("extra_trees"))


def _check_xgboost(params: Params) -> None:
    require(params["booster"] in (None, "gbtree"), f"booster={params['booster']!r}")
    require(params["device"] in (None, "cpu"), f"device={params['device']!r}")
    for name in ("callbacks", "early_stopping_rounds"):
        require(params[name] is None, f"{name} is set")


class BoostingRounds(LargestFit):
    name = "boosting rounds"
    estimator_types: ClassVar = {
        f"{prefix}{task}": params
        for prefix, params in {
            "lightgbm.sklearn.LGBM": _LIGHTGBM_PARAMS,
            "xgboost.sklearn.XGB": _XGBOOST_PARAMS,
        }.items()
        for task in ("Classifier", "Regressor")
    }
    varying_params: ClassVar = {"n_estimators"}
    fit_params: ClassVar = {"sample_weight"}

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        # None is a fixed seed in both. XGBoost's get_params would draw from a generator.
        seed = estimator.random_state
        require(seed is None or is_integer(seed), "random_state is not an integer")
        params = estimator.get_params(deep=False)
        unknown = sorted(params.keys() - cls.estimator_types[get_qualified_name(estimator)])
        require(not unknown, f"the parameters {unknown} are not supported")
        require(not callable(params["objective"]), "objective is a function")
        size = params["n_estimators"]
        if _is_lightgbm(estimator):
            boosting_type = params["boosting_type"]
            require(boosting_type in ("gbdt", "goss"), f"boosting_type={boosting_type!r}")
        else:
            _check_xgboost(params)
            size = _XGBOOST_DEFAULT_ROUND_COUNT if size is None else size
        require(is_integer(size) and size > 0, f"n_estimators={size!r}")

    @classmethod
    def get_size(cls, estimator: BaseEstimator) -> int:
        return int(estimator.n_estimators or _XGBOOST_DEFAULT_ROUND_COUNT)

    def __init__(self, group: Group, data: SplitData) -> None:
        try:
            super().__init__(group, data)
        except Exception as error:
            # Unlike XGBoost's error, it is not a ValueError.
            if type(error).__name__ != "LightGBMError":
                raise
            raise ShortcutUnsupportedError("LightGBM rejects its parameters or data") from error

    def fit(self, estimator: BaseEstimator) -> Predictor:
        largest, round_count = self.largest, self.get_size(self.largest)
        is_smaller = self.get_size(estimator) < round_count
        if is_smaller and _is_lightgbm(largest) and largest.n_iter_ < round_count:
            # A round without a split leaves no tree. If a later round can draw better rows or
            # features, the trees no longer tell which round they came from.
            is_random = _has_random_rounds(largest.get_params(deep=False))
            require(not is_random, "LightGBM discarded a subsampled round that had no split")
        return super().fit(estimator)

    def derive_response(self, size: int, method: str, subset: Subset) -> Data:
        respond, X = getattr(self.largest, method), self.data.get_input(subset)
        if _is_lightgbm(self.largest):
            return respond(X, num_iteration=size)
        return respond(X, iteration_range=(0, size))
