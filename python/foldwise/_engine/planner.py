"""Builds the plan, before any fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from .._data.dataset import Dataset, SampleParams
from .._errors import ShortcutUnsupportedError
from .._shortcuts.base import Group, Shortcut, get_qualified_name, require
from .._shortcuts.registry import get_shortcuts
from .._sklearn_compat import (
    TESTED_VERSIONS,
    get_version,
    has_default_output,
    has_valid_parameters,
    is_routing_enabled,
)
from .keys import make_estimator_key, make_key, make_params_key
from .options import Candidate, EvaluationOptions
from .plan import CandidatePlan, Node, NodeKind
from .seeds import get_seed_draws
from .traits import get_final_estimator, inspect_estimator

# The fit parameters that a pipeline puts through its earlier steps by default.
_TRANSFORMED_PARAMS = tuple(Pipeline([]).transform_input or ())


def build_plan(
    dataset: Dataset,
    options: EvaluationOptions,
    candidates: Sequence[Candidate],
    *,
    use_shortcuts: bool,
    is_observed: bool,
) -> list[CandidatePlan]:
    """With `is_observed`, every candidate is one whole fit, which callbacks can follow."""
    planner = _Planner(dataset, options, use_shortcuts)
    plans = [planner.plan_candidate(candidate, is_observed) for candidate in candidates]
    user_counts = Counter(node for plan in plans for node in plan.nodes)

    def simplify(plan: CandidatePlan) -> CandidatePlan:
        is_shared = any(user_counts[node] > 1 for node in plan.nodes)
        if len(plan.nodes) == 1 or is_shared or plan.get_active_groups():
            return plan
        fit_params = planner.get_fit_params(plan.candidate)
        whole = Node(NodeKind.PREDICT, plan.candidate.estimator, None, plan.traits, fit_params)
        return replace(plan, predictor=whole)

    return [simplify(plan) for plan in plans]


def is_identity(step: object) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


@dataclass
class _CandidateState:
    # Why no shortcut may serve this candidate, if none may.
    obstacle: str | None
    allows_rounding: bool
    declines: list[tuple[str, str]] = field(default_factory=list)


class _Planner:
    def __init__(self, dataset: Dataset, options: EvaluationOptions, use_shortcuts: bool) -> None:
        self._dataset = dataset
        self._options = options
        self._use_shortcuts = use_shortcuts
        self._nodes: dict[object, Node] = {}
        self._groups: dict[object, Group] = {}
        self._state = _CandidateState(None, True)
        # A fitted model can be put together only from the steps of the outermost pipeline.
        self._is_deep = not options.needs_estimator and get_version() in TESTED_VERSIONS

    def get_fit_params(self, candidate: Candidate) -> SampleParams:
        return self._dataset.fit_params if candidate.fit_params is None else candidate.fit_params

    def plan_candidate(self, candidate: Candidate, is_observed: bool) -> CandidatePlan:
        estimator, fit_params = candidate.estimator, self.get_fit_params(candidate)
        final = get_final_estimator(estimator)
        seed_draws = get_seed_draws(final, self._dataset.y)
        traits = inspect_estimator(estimator, final if seed_draws else None)
        # Only the whole estimator knows where routed metadata goes.
        is_routed = bool(fit_params or self._dataset.score_params) and is_routing_enabled()
        if is_observed or traits.has_callbacks or is_routed or self._options.incremental:
            predictor = Node(NodeKind.PREDICT, estimator, None, traits, fit_params)
            reason = "metadata is routed" if is_routed else "the fits are observed or incremental"
            declines = [(each.name, reason) for each in get_shortcuts(get_qualified_name(final))]
        else:
            self._state = _CandidateState(self._find_obstacle(), self._allows_rounding(final))
            predictor = self._add_predictor(estimator, None, fit_params, is_outermost=True)
            declines = self._state.declines
        tags = get_tags(estimator)
        is_classifier = tags.estimator_type == "classifier"
        return CandidatePlan(
            candidate,
            predictor,
            traits,
            seed_draws,
            is_classifier,
            tags.input_tags.pairwise,
            declines,
        )

    def _find_obstacle(self) -> str | None:
        if not self._use_shortcuts:
            return "shortcuts are turned off"
        if self._options.needs_estimator:
            return "the fitted estimator is needed"
        if get_version() not in TESTED_VERSIONS:
            return f"scikit-learn {get_version()} is untested"
        if sklearn.get_config()["array_api_dispatch"]:
            return "array API dispatch is on"
        return None

    def _allows_rounding(self, final: BaseEstimator) -> bool:
        scoring = self._options.scoring
        if scoring is None:
            return True
        metrics = scoring.get_metrics(final)
        return metrics is not None and all(
            each.is_native and each.spec and each.spec.is_continuous for each in metrics.values()
        )

    def _add_predictor(
        self,
        estimator: BaseEstimator,
        parent: Node | None,
        params: SampleParams,
        is_outermost: bool = False,
    ) -> Node:
        is_chain = (is_outermost or self._is_deep) and _is_chain(estimator, params)
        if is_chain and not is_identity(estimator.steps[-1][1]):
            name, last = estimator.steps[-1]
            parent = self._add_steps(estimator.steps[:-1], parent, params)
            return self._add_predictor(last, parent, params.select_step(name))
        if self._is_deep and self._dataset.y is not None and _is_target_wrapper(estimator):
            self._state.allows_rounding &= _has_smooth_inverse(estimator)
            target = _replace_regressor(estimator)
            parent = self._intern(NodeKind.TARGET, target, parent, make_estimator_key(target))
            return self._add_predictor(estimator.regressor, parent, params)
        group = self._join_group(estimator, parent, params, is_predictor=True)
        return Node(
            NodeKind.PREDICT, estimator, parent, inspect_estimator(estimator), params, group
        )

    def _add_steps(
        self, steps: Sequence[tuple[str, BaseEstimator]], parent: Node | None, params: SampleParams
    ) -> Node | None:
        for name, step in steps:
            parent = self._add_transformer(step, parent, params.select_step(name))
        return parent

    def _add_transformer(
        self, step: BaseEstimator, parent: Node | None, params: SampleParams
    ) -> Node | None:
        if is_identity(step):
            return parent
        if self._is_deep and _is_chain(step, params) and hasattr(step, "transform"):
            return self._add_steps(step.steps, parent, params)
        key = make_key(step), make_params_key(params)
        is_stack = self._is_deep and not params and _is_stack(step)
        if is_stack:
            branches = self._add_branches(step, parent)
            # The branches differ if one of them cannot be shared.
            return self._intern(NodeKind.STACK, step, parent, (key, branches), branches=branches)
        return self._intern(NodeKind.TRANSFORM, step, parent, key, params)

    def _add_branches(
        self, step: BaseEstimator, parent: Node | None
    ) -> tuple[tuple[str, Node], ...]:
        selections: list[tuple[str, BaseEstimator, object]]
        if type(step) is FeatureUnion:
            selections = [(name, each, None) for name, each in step.transformer_list]
        else:
            keys = [make_key(columns) for _, _, columns in step.transformers]
            selections = [
                (name, each, key)
                for (name, each, _), key in zip(step.transformers, keys, strict=True)
            ]
            selections.append(("remainder", step.remainder, ("remainder", *keys)))
        branches = []
        for name, transformer, key in selections:
            if not (isinstance(transformer, str) and transformer == "drop"):
                selected = self._intern(NodeKind.SELECT, step, parent, key, selection=(name, key))
                last = self._add_transformer(transformer, selected, SampleParams())
                branches.append((name, last or selected))
        return tuple(branches)

    def _intern(
        self,
        kind: NodeKind,
        estimator: BaseEstimator,
        parent: Node | None,
        key: object,
        params: SampleParams | None = None,
        branches: tuple[tuple[str, Node], ...] = (),
        selection: tuple[str, object] = ("", None),
    ) -> Node:
        """The node for this key, which is new unless an earlier candidate has an equal one."""
        key = kind, parent, key
        if key in self._nodes:
            return self._nodes[key]
        params = params or SampleParams()
        is_selection = kind is NodeKind.SELECT
        traits = inspect_estimator(None if is_selection else estimator)
        group = None
        if kind is NodeKind.TRANSFORM:
            group = self._join_group(estimator, parent, params, is_predictor=False)
        node = Node(kind, estimator, parent, traits, params, group, branches, selection)
        if not traits.has_hidden_randomness:
            self._nodes[key] = node
        return node

    def _join_group(
        self,
        estimator: BaseEstimator,
        parent: Node | None,
        params: SampleParams,
        is_predictor: bool,
    ) -> Group | None:
        for shortcut in get_shortcuts(get_qualified_name(estimator)):
            if shortcut.is_transformer == is_predictor:
                continue
            try:
                self._check_shortcut(shortcut, estimator, params)
            except ShortcutUnsupportedError as error:
                self._state.declines.append((shortcut.name, str(error)))
                continue
            fixed = make_estimator_key(estimator, shortcut.varying_params)
            key = shortcut, parent, fixed, make_params_key(params)
            if key not in self._groups:
                absorbed = _find_absorbed_step(shortcut, estimator, parent, params)
                self._groups[key] = Group(len(self._groups), shortcut, params, absorbed)
            self._groups[key].estimators.append(estimator)
            return self._groups[key]
        return None

    def _check_shortcut(
        self, shortcut: type[Shortcut], estimator: BaseEstimator, params: SampleParams
    ) -> None:
        require(self._state.obstacle is None, str(self._state.obstacle))
        require(shortcut.is_transformer or self._dataset.y is not None, "there is no y")
        scoring = self._options.scoring
        is_scorable = shortcut.is_transformer or not scoring or scoring.get_metrics(estimator)
        require(is_scorable, "the estimator's own score method needs a real fit")
        known = shortcut.estimator_types[get_qualified_name(estimator)]
        unknown = sorted(_get_param_names(estimator) - known)
        require(not unknown, f"the parameters {unknown} are not supported")
        for name in params.get_names():
            is_supported = name in shortcut.fit_params and name in params.per_sample
            require(is_supported, f"fit parameter {name!r} is not supported")
        is_sklearn = get_qualified_name(estimator).startswith("sklearn.")
        require(not is_sklearn or has_valid_parameters(estimator), "a parameter is invalid")
        shortcut.check(estimator)
        is_exact_enough = self._state.allows_rounding or not shortcut.is_approximate(estimator)
        require(is_exact_enough, "the metric may not be continuous, so rounding could change it")


_param_names: dict[type, set[str]] = {}


def _get_param_names(estimator: BaseEstimator) -> set[str]:
    if type(estimator) not in _param_names:
        _param_names[type(estimator)] = set(type(estimator)().get_params(deep=False))
    return _param_names[type(estimator)]


def _is_chain(estimator: BaseEstimator, params: SampleParams) -> bool:
    """Whether it is a pipeline that does nothing but apply its steps in turn."""
    if type(estimator) is not Pipeline or estimator.memory is not None or estimator.verbose:
        return False
    if tuple(estimator.transform_input or _TRANSFORMED_PARAMS) != _TRANSFORMED_PARAMS:
        return False
    if not has_valid_parameters(estimator):
        return False
    prefixes = tuple(f"{name}__" for name, _ in estimator.steps)
    return all(
        name.startswith(prefixes) and name.rpartition("__")[2] not in _TRANSFORMED_PARAMS
        for name in params.get_names()
    )


def _is_stack(step: BaseEstimator) -> bool:
    if type(step) not in (ColumnTransformer, FeatureUnion):
        return False
    is_plain = not step.verbose and step.n_jobs in (None, 1) and has_default_output(step)
    branches = step.transformer_list if type(step) is FeatureUnion else step.transformers
    if not (is_plain and has_valid_parameters(step)):
        return False
    names = {branch[0] for branch in branches}
    return names >= set(step.transformer_weights or ())


def _is_target_wrapper(estimator: BaseEstimator) -> bool:
    is_wrapper = type(estimator) is TransformedTargetRegressor and estimator.regressor is not None
    return is_wrapper and has_valid_parameters(estimator)


def _has_smooth_inverse(wrapper: TransformedTargetRegressor) -> bool:
    is_exponential = any(wrapper.inverse_func is each for each in (np.exp, np.expm1))
    return is_exponential or type(wrapper.transformer) is StandardScaler


def _replace_regressor(wrapper: TransformedTargetRegressor) -> TransformedTargetRegressor:
    return TransformedTargetRegressor(**wrapper.get_params(deep=False) | {"regressor": None})


def _find_absorbed_step(
    shortcut: type[Shortcut], estimator: BaseEstimator, parent: Node | None, params: SampleParams
) -> BaseEstimator | None:
    if parent is None or parent.kind is not NodeKind.TRANSFORM or params or parent.fit_params:
        return None
    step = parent.estimator
    return step if shortcut.can_absorb(step, estimator) and has_valid_parameters(step) else None
