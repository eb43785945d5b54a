"""scikit-learn's plots of the curves, computed by foldwise's drivers."""

from math import nan
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn import model_selection
from sklearn.base import BaseEstimator

from .._sklearn_compat import get_score_label, get_scorer_parts
from .._types import CVLike, Data, ErrorScore, Params, ScoringLike, Seed
from .curves import DEFAULT_TRAIN_SIZES, learning_curve, validation_curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _make_label(score_name: str | None, scoring: ScoringLike, negate_score: bool) -> str:
    # scikit-learn reads `__name__`, which the result of `make_scorer` lacks.
    if parts := get_scorer_parts(scoring):
        scoring = "neg_" * (parts.sign < 0) + getattr(parts.metric, "__name__", "score")
    return str(get_score_label(score_name, scoring, negate_score))


class LearningCurveDisplay(model_selection.LearningCurveDisplay):
    """A plot of training and test scores against the number of training rows."""

    __module__ = "foldwise"

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: Data,
        y: Data,
        *,
        groups: Data = None,
        train_sizes: Data = DEFAULT_TRAIN_SIZES,
        cv: CVLike = None,
        scoring: ScoringLike = None,
        exploit_incremental_learning: bool = False,
        n_jobs: int | None = None,
        pre_dispatch: int | str = "all",
        verbose: int = 0,
        shuffle: bool = False,
        random_state: Seed = None,
        error_score: ErrorScore = nan,
        fit_params: Params | None = None,
        ax: Axes | None = None,
        negate_score: bool = False,
        score_name: str | None = None,
        score_type: str = "both",
        std_display_style: str | None = "fill_between",
        line_kw: Params | None = None,
        fill_between_kw: Params | None = None,
        errorbar_kw: Params | None = None,
    ) -> Self:
        """Run `learning_curve` and draw it. The arguments from `ax` on are those of `plot`."""
        label = _make_label(score_name, scoring, negate_score)
        sizes, train_scores, test_scores = learning_curve(
            estimator,
            X,
            y,
            groups=groups,
            train_sizes=train_sizes,
            cv=cv,
            scoring=scoring,
            exploit_incremental_learning=exploit_incremental_learning,
            n_jobs=n_jobs,
            pre_dispatch=pre_dispatch,
            verbose=verbose,
            shuffle=shuffle,
            random_state=random_state,
            error_score=error_score,
            params=fit_params,
        )
        display = cls(
            train_sizes=sizes, train_scores=train_scores, test_scores=test_scores, score_name=label
        )
        display.plot(
            ax,
            negate_score=negate_score,
            score_type=score_type,
            std_display_style=std_display_style,
            line_kw=line_kw,
            fill_between_kw=fill_between_kw,
            errorbar_kw=errorbar_kw,
        )
        return display


class ValidationCurveDisplay(model_selection.ValidationCurveDisplay):
    """A plot of training and test scores against the value of one parameter."""

    __module__ = "foldwise"

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: Data,
        y: Data,
        *,
        param_name: str,
        param_range: Data,
        groups: Data = None,
        cv: CVLike = None,
        scoring: ScoringLike = None,
        n_jobs: int | None = None,
        pre_dispatch: int | str = "all",
        verbose: int = 0,
        error_score: ErrorScore = nan,
        fit_params: Params | None = None,
        ax: Axes | None = None,
        negate_score: bool = False,
        score_name: str | None = None,
        score_type: str = "both",
        std_display_style: str | None = "fill_between",
        line_kw: Params | None = None,
        fill_between_kw: Params | None = None,
        errorbar_kw: Params | None = None,
    ) -> Self:
        """Run `validation_curve` and draw it. The arguments from `ax` on are those of `plot`."""
        label = _make_label(score_name, scoring, negate_score)
        train_scores, test_scores = validation_curve(
            estimator,
            X,
            y,
            param_name=param_name,
            param_range=param_range,
            groups=groups,
            cv=cv,
            scoring=scoring,
            n_jobs=n_jobs,
            pre_dispatch=pre_dispatch,
            verbose=verbose,
            error_score=error_score,
            params=fit_params,
        )
        display = cls(
            param_name=param_name,
            param_range=np.asarray(param_range),
            train_scores=train_scores,
            test_scores=test_scores,
            score_name=label,
        )
        display.plot(
            ax,
            negate_score=negate_score,
            score_type=score_type,
            std_display_style=std_display_style,
            line_kw=line_kw,
            fill_between_kw=fill_between_kw,
            errorbar_kw=errorbar_kw,
        )
        return display
