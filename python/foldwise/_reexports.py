"""The names of `sklearn.model_selection` that stay scikit-learn's own objects."""

from sklearn.model_selection import (
    BaseCrossValidator,
    BaseShuffleSplit,
    FixedThresholdClassifier,
    ParameterGrid,
    ParameterSampler,
)

__all__ = [
    "BaseCrossValidator",
    "BaseShuffleSplit",
    "FixedThresholdClassifier",
    "ParameterGrid",
    "ParameterSampler",
]
