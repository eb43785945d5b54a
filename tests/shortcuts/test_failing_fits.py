"""A fit or prediction that fails in scikit-learn fails alike behind a shortcut."""

import warnings

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Lasso, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import foldwise

X, y = make_classification(300, 12, n_informative=6, flip_y=0.2, random_state=0)
# Only the first test fold has the category "z".
CATEGORIES = np.random.RandomState(0).choice(list("abcd"), (300, 5))
CATEGORIES[0, 0] = "z"


def assert_matches_when_seeded(compute_scores):
    """Compares the scores and the final state of the global generator."""
    outcomes = []
    for library in (foldwise, model_selection):
        np.random.seed(3)
        with warnings.catch_warnings(record=True, action="always") as caught:
            outcomes.append([*compute_scores(library), np.random.random()])
        assert not [each for each in caught if "shortcut" in str(each.message).splitlines()[0]]
    assert np.isnan(outcomes[0][0])
    np.testing.assert_allclose(*outcomes, rtol=1e-9)


@pytest.mark.parametrize(
    "steps",
    [
        [PCA(5), RandomForestClassifier(3)],
        [PCA(5), DecisionTreeClassifier(max_features=1)],
        [RandomForestClassifier(3)],
        [Lasso(0.01)],
        [Ridge()],
        [RidgeClassifier()],
    ],
    ids=str,
)
def test_unknown_category_fails_only_its_own_fold(steps):
    model = make_pipeline(OneHotEncoder(sparse_output=False), *steps)
    assert_matches_when_seeded(lambda library: library.cross_val_score(model, CATEGORIES, y, cv=3))


@pytest.mark.parametrize("grid", [{"oob_score": [True, False]}, {"max_samples": [0.5, None]}])
def test_conflicting_forest_parameters_draw_no_seeds(grid):
    def compute_scores(library):
        search = library.GridSearchCV(
            RandomForestClassifier(3), grid | {"bootstrap": [False, True]}
        )
        return search.fit(X, y).cv_results_["mean_test_score"]

    assert_matches_when_seeded(compute_scores)


def test_warning_raised_as_error_is_not_reported_as_a_shortcut_defect():
    with_constant = np.c_[np.ones(len(X)), X]
    model = make_pipeline(SelectKBest(), DecisionTreeClassifier(random_state=0))
    search = foldwise.GridSearchCV(model, {"selectkbest__k": [2, 3]}, cv=3)
    with warnings.catch_warnings(action="error"), pytest.raises(ValueError, match="6 fits failed"):
        search.fit(with_constant, y)
