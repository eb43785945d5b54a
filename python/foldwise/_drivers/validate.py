"""Scores of one estimator, split by split."""

from math import nan
from typing import Any

from sklearn.base import BaseEstimator

from .._data.split_data import Subset
from .._engine import Candidate, EvaluationOptions, Evaluator
from .._inputs.parameters import check_bool
from .._scoring.scorers import resolve_scorer, resolve_scorers
from .._types import Array, CVLike, Data, ErrorScore, Params, ScoringLike
from .arguments import make_scoring, prepare_inputs


def cross_validate(
    estimator: BaseEstimator,
    X: Data,
    y: Data = None,
    *,
    groups: Data = None,
    scoring: ScoringLike = None,
    cv: CVLike = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: Params | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    return_train_score: bool = False,
    return_estimator: bool = False,
    return_indices: bool = False,
    error_score: ErrorScore = nan,
) -> dict[str, Any]:
    """Fit a copy of `estimator` on each fold's training rows, and score it on the test rows.

    Parameters
    ----------
    estimator : object with a `fit` method
    X, y : array-like
        The data and the target. Neither is ever altered.
    groups : array-like, optional
        Rows with equal labels are never in both sets of a split, also in an estimator's own `cv`.
    scoring : str, callable, list, dict or None
        A name from `foldwise.metrics.get_scorer_names()`, a function of (estimator, X, y), or
        several of those. None uses the estimator's `score`.
    cv : int, splitter or iterable of (train, test), default=5
        A number of folds is stratified for a classifier, and by group if `groups` is given.
    n_jobs : int, optional
        The number of joblib workers; -1 for all cores, and 1 for one fit at a time. By default,
        fits of thread-safe estimators run concurrently on threads.
    verbose : int, default=0
        Print the number of fits; from 2, a line for each; from 3, with its scores.
    params : dict, optional
        Arguments for `fit`. Those with one value per row are split along with X.
    pre_dispatch : int or str
        How many tasks joblib queues ahead.
    return_train_score, return_estimator, return_indices : bool, default=False
        What to add to the result.
    error_score : number or "raise", default=nan
        The score of a fit that fails.

    Returns
    -------
    dict
        "fit_time", "score_time" and "test_score", each with a value per fold; "test_<name>" for
        several metrics; and if asked "train_...", "estimator" and "indices".

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.arange(10.0).reshape(-1, 1)
    >>> foldwise.cross_validate(LinearRegression(), X, 2 * X, cv=2)["test_score"]
    array([1., 1.])
    """
    scorer = resolve_scorers(estimator, scoring)
    dataset, splits = prepare_inputs(
        "cross_validate", estimator, X, y, groups=groups, cv=cv, params=params, scorer=scorer
    )
    options = EvaluationOptions(
        make_scoring(scorer, error_score, dataset),
        n_jobs,
        pre_dispatch,
        verbose,
        return_train_score=check_bool("return_train_score", return_train_score),
        return_estimator=check_bool("return_estimator", return_estimator),
    )
    kept_splits = list(splits) if check_bool("return_indices", return_indices) else None
    candidate = Candidate.from_params(estimator, {})
    table = Evaluator(dataset, options).evaluate([candidate], kept_splits or splits)
    table.report_problems(estimator)

    results: Params = {
        "fit_time": table.get_fit_times()[0],
        "score_time": table.get_score_times()[0],
    }
    if return_estimator:
        results["estimator"] = [result.estimator for result in table.get_candidate(0)]
    if kept_splits is not None:
        train, test = zip(*(split.get_indices() for split in kept_splits), strict=True)
        results["indices"] = {"train": train, "test": test}
    train_scores = table.get_scores(Subset.TRAIN) if return_train_score else None
    for name, scores in table.get_scores().items():
        results[f"test_{name}"] = scores[0]
        if train_scores:
            results[f"train_{name}"] = train_scores[name][0]
    return results


def cross_val_score(
    estimator: BaseEstimator,
    X: Data,
    y: Data = None,
    *,
    groups: Data = None,
    scoring: ScoringLike = None,
    cv: CVLike = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: Params | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    error_score: ErrorScore = nan,
) -> Array:
    """The test score on each fold: `cross_validate` for one metric.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> foldwise.cross_val_score(DummyClassifier(), np.zeros((8, 1)), [0, 0, 0, 1] * 2, cv=2)
    array([0.75, 0.75])
    """
    scores: Array = cross_validate(
        estimator,
        X,
        y,
        groups=groups,
        scoring={"score": resolve_scorer(estimator, scoring)},
        cv=cv,
        n_jobs=n_jobs,
        verbose=verbose,
        params=params,
        pre_dispatch=pre_dispatch,
        error_score=error_score,
    )["test_score"]
    return scores
