import pickle

import pytest
from sklearn import metrics as reference
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import TunedThresholdClassifierCV

from foldwise import metrics
from support import assert_close, assert_same_outcome

X, y = load_iris(return_X_y=True)
X = X[:, :2]
PROBLEMS = [
    (LogisticRegression().fit(X, y), X, y),
    (LogisticRegression().fit(X[50:], y[50:]), X[50:], y[50:]),
    (LinearRegression().fit(*load_diabetes(return_X_y=True)), *load_diabetes(return_X_y=True)),
]


def test_all_names_are_there_and_only_clustering_is_delegated():
    names = metrics.get_scorer_names()
    modules = [metrics.get_scorer(name)._score_func.__module__ for name in names]
    assert (len(names), sum(module.startswith("foldwise") for module in modules)) == (58, 49)
    assert all(module.startswith(("foldwise", "sklearn.metrics.cluster")) for module in modules)


@pytest.mark.parametrize("name", reference.get_scorer_names())
def test_scorers_are_scikit_learns_but_for_the_metric(name):
    actual, expected = (
        pickle.loads(pickle.dumps(metrics.get_scorer(name))),
        reference.get_scorer(name),
    )
    assert (type(actual), repr(actual)) == (type(expected), repr(expected))
    for problem in PROBLEMS[: 3 if expected._response_method == "predict" else 2]:
        assert_same_outcome(
            lambda p=problem: actual(*p), lambda p=problem: expected(*p), assert_close
        )


def test_estimators_that_look_inside_a_scorer():
    def fitted(library):
        tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=library.get_scorer("f1"))
        searched = LogisticRegressionCV(
            Cs=3,
            l1_ratios=(0,),
            scoring=library.get_scorer("neg_log_loss"),
            use_legacy_attributes=False,
        )
        return tuned.fit(X, y == 1).best_threshold_, searched.fit(X, y).scores_

    assert_close(fitted(metrics), fitted(reference))


def test_an_unknown_name_is_rejected():
    with pytest.raises(ValueError, match="'acuracy' is not a scorer"):
        metrics.get_scorer("acuracy")
