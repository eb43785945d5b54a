"""One call signature for every driver, so that a test can be parametrized over all of them.

A runner takes `(library, model, X, y, **options)` and returns the test score of each split.
`library` is `foldwise` or `sklearn.model_selection`. With `vary=(parameter, values)`, the
searches and validation curves return one row per value, and the other drivers ignore it.
"""

from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import model_selection
from sklearn.base import BaseEstimator, TransformerMixin, is_classifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.pipeline import make_pipeline

import foldwise

SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


class IdentityTransformer(TransformerMixin, BaseEstimator):
    """Gives a validation curve a numeric parameter that has no effect."""

    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y=None):
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return X


def make_search(name, library, model, grid, **options):
    """Return a search over all of `grid`. With two candidates or fewer, halving uses all rows."""
    candidate_count = len(model_selection.ParameterGrid(grid))
    defaults = {
        "GridSearchCV": {},
        "RandomizedSearchCV": {"n_iter": candidate_count, "random_state": 0},
        "HalvingGridSearchCV": {"random_state": 0},
        "HalvingRandomSearchCV": {
            "n_candidates": candidate_count,
            "min_resources": "exhaust",
            "random_state": 0,
        },
    }
    return getattr(library, name)(model, grid, **defaults[name] | options)


def get_split_scores(search):
    """Return the test scores, of shape (candidates, splits)."""
    results = search.cv_results_
    keys = [key for key in results if key.startswith("split") and key.endswith("_test_score")]
    return np.column_stack([results[key] for key in keys])


def run_search(name, library, model, X, y, *, vary=None, groups=None, params=None, **options):
    search = make_search(name, library, model, dict([vary] if vary else []), **options)
    scores = get_split_scores(search.fit(X, y, groups=groups, **params or {}))
    return scores if vary else scores[0]


def run_cross_validate(library, model, X, y, *, vary=None, **options):
    return library.cross_validate(model, X, y, **options)["test_score"]


def run_cross_val_score(library, model, X, y, *, vary=None, **options):
    return library.cross_val_score(model, X, y, **options)


def run_cross_val_predict(library, model, X, y, *, vary=None, scoring=None, **options):
    """Return predictions instead of scores."""
    return library.cross_val_predict(model, X, y, **options)


def run_validation_curve(library, model, X, y, *, vary=None, display=False, **options):
    if vary is None:
        model = make_pipeline(IdentityTransformer(), model)
    options["param_name"], options["param_range"] = vary or ("identitytransformer__level", [1, 2])
    if display:
        options["ax"] = Figure().subplots()
        scores = library.ValidationCurveDisplay.from_estimator(model, X, y, **options).test_scores
    else:
        scores = library.validation_curve(model, X, y, **options)[1]
    return scores if vary else scores[0]


def run_learning_curve(library, model, X, y, *, vary=None, display=False, **options):
    """Return the scores at the size of the first training set."""
    if display:
        # The Display needs two points to choose the scale of its axis.
        options |= {"train_sizes": [0.9, 1.0], "ax": Figure().subplots()}
        return library.LearningCurveDisplay.from_estimator(model, X, y, **options).test_scores[-1]
    return library.learning_curve(model, X, y, train_sizes=[1.0], **options)[2][0]


def run_permutation_test(library, model, X, y, *, vary=None, **options):
    """Return the mean score on the original labels."""
    return library.permutation_test_score(model, X, y, n_permutations=1, **options)[0]


def run_evaluate(library, model, X, y, *, vary=None, scoring=None, params=None, **options):
    if library is model_selection:
        return library.cross_val_score(model, X, y, scoring=scoring, params=params, **options)
    scoring = scoring or ("accuracy" if is_classifier(model) else "r2")
    report = foldwise.evaluate(model, X, y, scoring=scoring, **options, **params or {})
    # A report shows losses as positive numbers.
    return np.array(report.scores()["score"]) * (-1 if str(scoring).startswith("neg_") else 1)


RUNNERS = {
    "cross_validate": run_cross_validate,
    "cross_val_score": run_cross_val_score,
    "cross_val_predict": run_cross_val_predict,
    **{name: partial(run_search, name) for name in SEARCHES},
    "validation_curve": run_validation_curve,
    "ValidationCurveDisplay": partial(run_validation_curve, display=True),
    "learning_curve": run_learning_curve,
    "LearningCurveDisplay": partial(run_learning_curve, display=True),
    "permutation_test_score": run_permutation_test,
    "evaluate": run_evaluate,
}


def parametrize_drivers(*names, exclude=()):
    """Parametrize the argument `run` over the named drivers, or over all by default."""
    names = [name for name in names or RUNNERS if name not in exclude]
    return pytest.mark.parametrize("run", [RUNNERS[name] for name in names], ids=names)


def assert_scores_equal(actual, expected):
    """Compare to 1e-9, the accuracy that shortcuts guarantee. NaN equals NaN."""
    assert np.shape(actual) == np.shape(expected)
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)
    else:
        np.testing.assert_array_equal(actual, expected)


def assert_matches_sklearn(run, model, X, y, **options):
    expected = run(model_selection, model, X, y, **options)
    assert_scores_equal(run(foldwise, model, X, y, **options), expected)
