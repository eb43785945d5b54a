"""Searches that evaluate every candidate on every split."""

from sklearn import model_selection

from .base import Search


class GridSearchCV(Search, model_selection.GridSearchCV):
    """Cross-validate every combination of some parameters, and refit the best.

    `param_grid` maps each parameter's name to its values, or is a list of such dicts. `refit` is a
    bool, the name of the deciding metric, or a function of `cv_results_` that returns an index. The
    other arguments are those of `cross_validate`, and the fitted attributes are scikit-learn's:
    `best_params_`, `best_score_`, `best_estimator_`, `cv_results_` and so on.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> X = np.arange(20.0).reshape(-1, 1)
    >>> foldwise.GridSearchCV(Ridge(), {"alpha": [0.1, 99]}).fit(X, X.ravel()).best_params_
    {'alpha': 0.1}
    """

    # Pickles name the public path, which never moves.
    __module__ = "foldwise"


class RandomizedSearchCV(Search, model_selection.RandomizedSearchCV):
    """As `GridSearchCV`, for `n_iter` random combinations.

    `param_distributions` maps each parameter's name to a list, or to a SciPy distribution.
    """

    __module__ = "foldwise"
