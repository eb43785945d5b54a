"""Successive halving. The `fit` of scikit-learn goes first, and then calls `Search.fit`."""

# isort: off
from sklearn.experimental import enable_halving_search_cv  # noqa: F401

# isort: on
from sklearn import model_selection

from .base import Search


class HalvingGridSearchCV(model_selection.HalvingGridSearchCV, Search):
    """Search a grid in rounds, in which ever fewer candidates get ever more of a resource.

    `resource` is the number of rows, or a parameter such as `n_estimators`. Each round keeps one
    in `factor` of the candidates. The arguments and attributes are scikit-learn's, and `groups`,
    threads and shortcuts work as in `GridSearchCV`.
    """

    __module__ = "foldwise"


class HalvingRandomSearchCV(model_selection.HalvingRandomSearchCV, Search):
    """As `HalvingGridSearchCV`, for `n_candidates` random combinations."""

    __module__ = "foldwise"
