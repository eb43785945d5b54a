"""The arguments that all drivers share, checked and turned into a dataset and its splits."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import NamedTuple

from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from .._data.dataset import Dataset, SampleParams, make_dataset
from .._errors import ArgumentError
from .._scoring.scoring import Scoring
from .._sklearn_compat import is_routing_enabled
from .._splitters.resolve import resolve_cv
from .._splitters.validation import CheckedSplits
from .._types import CVLike, Data, ErrorScore, Params, Scorer


class RoutedParams(NamedTuple):
    fit: Params
    score: Params
    split: Params
    # For a search's callbacks, by the name of their hook.
    callbacks: Mapping[str, Params]


def check_estimator(estimator: object) -> None:
    if isinstance(estimator, type) or not callable(getattr(estimator, "fit", None)):
        raise ArgumentError(f"estimator must be an object with a fit method, got {estimator!r}.")


def get_groups(groups: Data, params: Params | None) -> Data:
    """The groups, from wherever scikit-learn's routing mode puts them."""
    if params is not None and not isinstance(params, dict):
        raise ArgumentError(f"params must be a dict, got {type(params).__name__}.")
    if not is_routing_enabled():
        return groups
    if groups is not None:
        raise ValueError("With metadata routing on, pass groups as params={'groups': ...}.")
    return (params or {}).get("groups")


def prepare_dataset(
    estimator: BaseEstimator, X: Data, y: Data, groups: Data, cv: CVLike
) -> Dataset:
    check_estimator(estimator)
    dataset = make_dataset(X, y, groups, is_classifier(estimator))
    return replace(dataset, splitter=resolve_cv(cv, dataset.y, is_classifier(estimator), groups))


def make_scoring(scorer: Scorer, error_score: ErrorScore, dataset: Dataset) -> Scoring:
    is_raise = isinstance(error_score, str) and error_score == "raise"
    if not (is_raise or isinstance(error_score, Real)):
        raise ArgumentError(f"error_score must be 'raise' or a number, got {error_score!r}.")
    return Scoring(scorer, error_score, dataset.y)


def route_params(
    router: MetadataRouter,
    estimator: BaseEstimator,
    dataset: Dataset,
    scorer: Scorer | None,
    params: Params,
    fit_method: str = "fit",
) -> RoutedParams:
    """Hands out `params` as each consumer requests."""

    def map_to(method: str) -> MethodMapping:
        return MethodMapping().add(caller="fit", callee=method)

    router.add(splitter=dataset.splitter, method_mapping=map_to("split"))
    router.add(estimator=estimator, method_mapping=map_to(fit_method))
    if scorer is not None:
        router.add(scorer=scorer, method_mapping=map_to("score"))
    routed = process_routing(router, "fit", **params)
    return RoutedParams(
        routed["estimator"][fit_method],
        {} if scorer is None else routed["scorer"]["score"],
        dict(routed["splitter"]["split"]),
        routed.get("callback") or {},
    )


def apply_params(dataset: Dataset, routed: RoutedParams) -> tuple[Dataset, CheckedSplits]:
    assert dataset.splitter is not None
    splits = CheckedSplits(dataset.splitter, dataset.X, dataset.y, dataset.groups, routed.split)
    if routed.fit or routed.score:
        fit_params = SampleParams.from_params(routed.fit, dataset.X, dataset.y)
        score_params = SampleParams.from_params(routed.score, dataset.X, dataset.y)
        dataset = replace(dataset, fit_params=fit_params, score_params=score_params)
    return dataset, splits


def route_driver_params(
    driver: str,
    estimator: BaseEstimator,
    dataset: Dataset,
    scorer: Scorer | None,
    params: Params | None,
    fit_method: str = "fit",
) -> RoutedParams:
    """Without metadata routing, all of `params` go to the estimator."""
    if not is_routing_enabled():
        return RoutedParams(params or {}, {}, {"groups": dataset.groups}, {})
    router = MetadataRouter(owner=driver)
    return route_params(router, estimator, dataset, scorer, params or {}, fit_method)


def prepare_inputs(
    driver: str,
    estimator: BaseEstimator,
    X: Data,
    y: Data,
    *,
    groups: Data,
    cv: CVLike,
    params: Params | None,
    scorer: Scorer | None,
    fit_method: str = "fit",
) -> tuple[Dataset, CheckedSplits]:
    dataset = prepare_dataset(estimator, X, y, get_groups(groups, params), cv)
    routed = route_driver_params(driver, estimator, dataset, scorer, params, fit_method)
    return apply_params(dataset, routed)
