"""Fits and scores candidates on splits. Other packages import from here alone."""

from .callbacks import CALLBACK_HOOKS, FitCallback, make_hook_arguments
from .checkpoint import Checkpoint
from .evaluator import Evaluator
from .nested_groups import NestedSplitter, fit_with_inner_splits
from .options import Candidate, EvaluationOptions, FitOrder, IncrementalFit
from .profiling import Profile, profile
from .refit import refit_estimator
from .results import ROUNDING_TOLERANCE, FitResult, ResultTable, join_class_scores
from .traits import has_any_callbacks

__all__ = [
    "CALLBACK_HOOKS",
    "ROUNDING_TOLERANCE",
    "Candidate",
    "Checkpoint",
    "EvaluationOptions",
    "Evaluator",
    "FitCallback",
    "FitOrder",
    "FitResult",
    "IncrementalFit",
    "NestedSplitter",
    "Profile",
    "ResultTable",
    "fit_with_inner_splits",
    "has_any_callbacks",
    "join_class_scores",
    "make_hook_arguments",
    "profile",
    "refit_estimator",
]
