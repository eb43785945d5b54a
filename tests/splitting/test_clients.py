"""Our splitters as `cv=` in other libraries."""

import lightgbm
import numpy as np
import pytest
import sklearn
from sklearn import model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import RFECV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import foldwise

X, y = load_iris(return_X_y=True)
GROUPS = np.arange(150) % 15
TREE = DecisionTreeClassifier(random_state=0)


def search(cv):
    grid = model_selection.GridSearchCV(TREE, {"max_depth": [1, 3]}, cv=cv, n_jobs=2)
    return grid.fit(X, y).cv_results_["mean_test_score"]


def stack(cv):
    model = StackingClassifier([("tree", TREE), ("bayes", GaussianNB())], cv=cv)
    return model.fit(X, y).predict_proba(X)


@pytest.mark.parametrize(
    "client",
    [
        lambda cv: model_selection.cross_validate(TREE, X, y, cv=cv)["test_score"],
        search,
        stack,
        lambda cv: CalibratedClassifierCV(GaussianNB(), cv=cv).fit(X, y).predict_proba(X),
        lambda cv: RFECV(TREE, cv=cv).fit(X, y).cv_results_["mean_test_score"],
    ],
)
def test_splitters_work_in_scikit_learn_estimators(client):
    actual, expected = (
        client(library.StratifiedKFold(4, shuffle=True, random_state=0))
        for library in (foldwise, model_selection)
    )
    np.testing.assert_array_equal(actual, expected)


def test_groups_are_routed():
    expected = model_selection.cross_val_score(
        TREE, X, y, groups=GROUPS, cv=model_selection.GroupKFold()
    )
    with sklearn.config_context(enable_metadata_routing=True):
        found = model_selection.cross_val_score(
            TREE, X, y, params={"groups": GROUPS}, cv=foldwise.GroupKFold()
        )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("name", ["KFold", "StratifiedKFold"])
def test_splitters_work_in_lightgbm_cv(name):
    def losses(library):
        folds = getattr(library, name)(3, shuffle=True, random_state=0)
        options = {"objective": "multiclass", "num_class": 3, "verbose": -1, "num_threads": 1}
        return lightgbm.cv(options, lightgbm.Dataset(X, y), 3, folds=folds)

    assert losses(foldwise) == losses(model_selection)
