"""Getting one `sample_weight` to wherever a model takes it."""

from inspect import Parameter, signature

from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from .._search.base import SCORE_WEIGHT, Search
from .._search.grid import GridSearchCV, RandomizedSearchCV
from .._search.halving import HalvingGridSearchCV, HalvingRandomSearchCV
from .._sklearn_compat import BaseSearchCV, is_routing_enabled

_NATIVE_SEARCHES = {
    model_selection.GridSearchCV: GridSearchCV,
    model_selection.HalvingGridSearchCV: HalvingGridSearchCV,
    model_selection.HalvingRandomSearchCV: HalvingRandomSearchCV,
    model_selection.RandomizedSearchCV: RandomizedSearchCV,
}


def find_weight_params(name: str, model: BaseEstimator) -> tuple[BaseEstimator, list[str]]:
    """The model, which must be a private clone, and the names of its fit's weights."""
    if isinstance(model, Pipeline):
        step, last = model.steps[-1]
        last, names = find_weight_params(name, last)
        model.steps = [*model.steps[:-1], (step, last)]
        return model, names if is_routing_enabled() else [f"{step}__{key}" for key in names]
    if isinstance(model, TransformedTargetRegressor) and model.regressor is not None:
        model.regressor, names = find_weight_params(name, model.regressor)
        return model, names
    if isinstance(model, BaseSearchCV):
        model.estimator, names = find_weight_params(name, model.estimator)
        if names == ["sample_weight"]:
            return model, names
        # scikit-learn's searches would score a pipeline without the weights.
        if type(model) in _NATIVE_SEARCHES:
            model = _NATIVE_SEARCHES[type(model)](**model.get_params(deep=False))
        if isinstance(model, Search) and not any(key.endswith(SCORE_WEIGHT) for key in names):
            return model, [*names, SCORE_WEIGHT]
    else:
        accepted = signature(model.fit).parameters.values()
        if any(
            each.name == "sample_weight" or each.kind is Parameter.VAR_KEYWORD for each in accepted
        ):
            return model, ["sample_weight"]
    raise ValueError(f"sample_weight cannot reach the {type(model).__name__} of model {name!r}.")
