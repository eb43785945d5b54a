"""The shortcuts, by the qualified name of each class that they replace."""

from .base import Shortcut
from .boosters import BoostingRounds
from .categories import OneHotCodes, OrdinalCodes
from .coordinate_descent import CoordinateDescent
from .ensembles import EnsembleSize
from .imputers import Imputer
from .kernel_machines import KernelMachines
from .least_squares import LeastSquares
from .neighbors import Neighbors
from .reducers import FeatureScores, PrincipalComponents
from .ridge_classifier import RidgeClassification
from .text import TermCounts
from .trees import Forests, Trees

SHORTCUTS: list[type[Shortcut]] = [
    LeastSquares,
    RidgeClassification,
    CoordinateDescent,
    Neighbors,
    KernelMachines,
    Forests,
    Trees,
    EnsembleSize,
    BoostingRounds,
    OneHotCodes,
    OrdinalCodes,
    Imputer,
    TermCounts,
    PrincipalComponents,
    FeatureScores,
]


def get_shortcuts(qualified_name: str) -> list[type[Shortcut]]:
    """In order of preference."""
    return [shortcut for shortcut in SHORTCUTS if qualified_name in shortcut.estimator_types]
