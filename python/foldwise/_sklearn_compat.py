"""Every private name of scikit-learn that foldwise uses.

A name that the installed release lacks raises when it is used rather than on import, so that
splitters and metrics work with any release.
"""

import copy
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

import sklearn
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import check_cv
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import validate_data

from ._types import Array, CrossValidator, Data, Metric, Params, Scorer

TESTED_VERSIONS = ("1.9", "1.10")


def get_version() -> str:
    """The installed release, without its patch number."""
    return ".".join(sklearn.__version__.split(".")[:2])


def _raise_missing(name: str) -> NoReturn:
    raise ImportError(
        f"foldwise needs {name}, which scikit-learn {sklearn.__version__} does not have. It is "
        f"tested with scikit-learn {' and '.join(TESTED_VERSIONS)}: install one of those, or "
        "upgrade foldwise."
    )


def _import_private(module: str, name: str) -> Any:
    """The object, or a placeholder class that raises when it is called."""
    try:
        return getattr(import_module(f"sklearn.{module}"), name)
    except ImportError, AttributeError:
        return type(name, (), {"__new__": lambda *_, **__: _raise_missing(f"{module}.{name}")})


def _get_private(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError:
        _raise_missing(f"{type(owner).__name__}.{name}")


# Linear models

descend_on_gram = _import_private("linear_model._cd_fast", "enet_coordinate_descent_gram")

# Splitters

FixedSplits: Any = type(check_cv([]))
UsesGroups = _import_private("model_selection._split", "GroupsConsumerMixin")
SPLITTER_MODULE = FixedSplits.__module__
# Subclasses of scikit-learn's splitters change the folds by overriding these.
SPLITTER_HOOKS = {
    "_find_best_fold",
    "_iter_indices",
    "_iter_test_indices",
    "_iter_test_masks",
    "_make_test_folds",
    "_split",
}


# Scorers

ScorerGroup = _import_private("metrics._scorer", "_MultimetricScorer")
DefaultScorer = _import_private("metrics._scorer", "_PassthroughScorer")
_MetricScorer = _import_private("metrics._scorer", "_Scorer")
get_score_label = _import_private("utils._plotting", "_validate_score_name")


class ScorerParts(NamedTuple):
    metric: Metric
    sign: int
    options: Params
    methods: tuple[str, ...]
    pos_label: object


def get_scorer_parts(scorer: object) -> ScorerParts | None:
    """The arguments of `make_scorer`, if `scorer` came from it."""
    if type(scorer) is not _MetricScorer:
        return None
    methods = _get_private(scorer, "_response_method")
    return ScorerParts(
        _get_private(scorer, "_score_func"),
        _get_private(scorer, "_sign"),
        _get_private(scorer, "_kwargs"),
        (methods,) if isinstance(methods, str) else tuple(methods),
        _get_private(scorer, "_get_pos_label")(),
    )


def get_group_members(scorer: object) -> dict[str, Scorer] | None:
    return _get_private(scorer, "_scorers") if isinstance(scorer, ScorerGroup) else None


def accepts_sample_weight(scorer: Scorer) -> bool:
    return bool(_get_private(scorer, "_accept_sample_weight")())


def is_routing_enabled() -> bool:
    return bool(sklearn.get_config()["enable_metadata_routing"])


# Estimators

_check_column_input = _import_private("compose._column_transformer", "_check_X")
_index_columns = _import_private("utils", "_safe_indexing")


def check_parameters(estimator: BaseEstimator) -> None:
    """Raises what `fit` would for the estimator's own parameters."""
    if type(estimator) is not FeatureUnion:
        _get_private(estimator, "_validate_params")()
    if type(estimator) is Pipeline:
        _get_private(estimator, "_validate_steps")()
    elif type(estimator) in (ColumnTransformer, FeatureUnion):
        _get_private(estimator, "_validate_transformers")()


def has_valid_parameters(estimator: BaseEstimator) -> bool:
    try:
        check_parameters(estimator)
    except ValueError, TypeError, ImportError, AttributeError:
        return False
    return True


def has_callbacks(estimator: object) -> bool:
    return "_skl_callbacks" in getattr(estimator, "__dict__", ())


def has_parent_callback(estimator: object) -> bool:
    return hasattr(estimator, "_parent_callback_ctx")


def has_default_output(transformer: BaseEstimator) -> bool:
    """Whether neither `set_output` nor the configuration asks for data frames."""
    setting = getattr(transformer, "_sklearn_output_config", {}).get("transform")
    return bool((setting or sklearn.get_config()["transform_output"]) == "default")


def get_search_algorithm(neighbors: BaseEstimator) -> str:
    return str(_get_private(neighbors, "_fit_method"))


def set_fitted_gamma(machine: BaseEstimator, gamma: float) -> None:
    """Sets the value that a fitted support vector machine predicts with."""
    machine._gamma = gamma


def resolve_columns(transformer: ColumnTransformer, X: Data) -> dict[str, Data]:
    """The columns of each branch that `transformer` would fit on X, by name."""
    resolved = copy.copy(transformer)
    validate_data(resolved, X=X, skip_check_array=True)
    X = _check_column_input(X)
    _get_private(resolved, "_validate_column_callables")(X)
    _get_private(resolved, "_validate_remainder")(X)
    branches = _get_private(resolved, "_iter")(
        fitted=False, column_as_labels=False, skip_drop=True, skip_empty_columns=True
    )
    return {name: columns for name, _, columns, _ in branches}


def select_columns(X: Data, columns: Data) -> Data:
    return _index_columns(_check_column_input(X), columns, axis=1)


# Searches

BaseSearchCV = _import_private("model_selection._search", "BaseSearchCV")
_fit_context = _import_private("base", "_fit_context")
_iter_param_columns = _import_private(
    "model_selection._search", "_yield_masked_array_for_each_param"
)


class SearchHooks(BaseSearchCV):  # type: ignore[misc, valid-type]
    """The private protocol of scikit-learn's searches, under the names that `_search` uses."""

    def _make_scorer(self) -> Scorer:
        raise NotImplementedError

    def _get_scorers(self) -> tuple[Scorer, str]:
        """The scorer, and the name of the metric that selects the best candidate."""
        scorer = self._make_scorer()
        members = get_group_members(scorer)
        if members is None:
            return scorer, "score"
        check_refit(self, members)
        return scorer, self.refit


def run_fit(search: SearchHooks, fit: Metric) -> None:
    """Validates the search's parameters, and sets up its callbacks, around `fit(search)`."""
    _fit_context(prefer_skip_nested_validation=False)(fit)(search)


def get_search_scorer(search: SearchHooks) -> tuple[Scorer, str]:
    return search._get_scorers()


def get_search_strategy(search: BaseEstimator) -> Metric:
    """The method that passes candidates to its `evaluate_candidates` argument."""
    strategy: Metric = _get_private(search, "_run_search")
    return strategy


def check_refit(search: BaseEstimator, metric_names: Iterable[str]) -> None:
    _get_private(search, "_check_refit_for_multimetric")(metric_names)


def check_search_input(search: BaseEstimator, X: Data, y: Data, cv: CrossValidator) -> None:
    """Also gives a halving search the splitter that it subsamples."""
    search._checked_cv_orig = cv
    _get_private(search, "_check_input_parameters")(X=X, y=y, split_params={})


def clear_search_splitter(search: BaseEstimator) -> None:
    del search._checked_cv_orig


def route_search_params(search: BaseEstimator, params: Params) -> tuple[Params, Params]:
    """The parameters for `fit` and for the scorer, while metadata routing is off."""
    routed = _get_private(search, "_get_routed_params_for_fit")(params)
    return dict(routed.estimator.fit), dict(routed.scorer.score)


def make_callback_router(search: BaseEstimator) -> MetadataRouter:
    """A router that holds the search's callbacks, which request metadata from release 1.10."""
    router = MetadataRouter(owner=type(search).__name__)
    return (
        router if get_version() == "1.9" else _get_private(search, "_add_callback_routing")(router)
    )


def make_callback_context(search: BaseEstimator, max_subtasks: int) -> Any:
    return _get_private(search, "_init_callback_context")(max_subtasks=max_subtasks)


def select_best_index(search: BaseEstimator, metric_name: str, results: Params) -> int:
    index: int = _get_private(search, "_select_best_index")(search.refit, metric_name, results)
    return index


def iter_param_columns(settings: Sequence[Params]) -> Iterator[tuple[str, Array]]:
    """The `param_<name>` columns of `cv_results_`."""
    yield from _iter_param_columns(settings)
