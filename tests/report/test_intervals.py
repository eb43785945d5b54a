"""Intervals and p-values for few groups, and for scores without variance."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import foldwise
from foldwise import evaluate

LABELS = np.repeat([0, 1], 10)
SEPARABLE = (LABELS + np.linspace(0, 0.1, 20))[:, None]


def get_limits(report):
    summary = report.summary()
    return summary["low"][0], summary["high"][0]


def get_text(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize("group_count", [3, 8])
def test_interval_covers_skewed_error_with_few_groups(group_count):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(group_count), 5)
    model = DummyRegressor(strategy="constant", constant=0)
    is_covered = []
    for _ in range(200):
        y = rng.normal(size=group_count)[groups] + 0.3 * rng.normal(size=len(groups))
        report = evaluate(model, y[:, None], y, groups=groups, scoring="neg_mean_squared_error")
        low, high = get_limits(report)
        is_covered.append(low <= 1.09 <= high)
    assert np.mean(is_covered) >= 0.9


def test_two_groups_get_no_interval():
    report = evaluate(Ridge(), SEPARABLE, np.arange(20.0), groups=np.arange(20) % 2)
    assert np.isnan(get_limits(report)).all()
    assert "no interval or p-value: the method needs at least 3 groups" in get_text(report)


@pytest.mark.parametrize(("group_count", "is_small"), [(8, True), (30, False)])
def test_interval_formula_depends_on_group_count(group_count, is_small):
    values = np.random.default_rng(0).normal(size=(240, 3))
    groups = np.arange(240) % group_count
    scoring = "neg_mean_absolute_error"
    report = evaluate(Ridge(), values[:, 1:], values[:, 0], groups=groups, scoring=scoring)
    scores = np.array(report.scores()["score"])
    # With few groups some splits come twice, and count once.
    distinct_count = len(np.unique(scores))
    variance = scores.var() * distinct_count / (distinct_count - 1)
    credited_count = 5 if is_small else 25
    standard_error = np.sqrt((1 / credited_count + 1 / 4) * variance)
    degrees_of_freedom = (group_count - 1) / 2 if is_small else 24
    margin = stats.t.ppf(0.975, degrees_of_freedom) * standard_error
    mean = scores.mean()
    expected_high = mean * np.exp(margin / mean) if is_small else mean + margin
    assert get_limits(report) == approx((mean - margin, expected_high))


@pytest.mark.parametrize(
    ("options", "unit_count"),
    [
        ({}, 20),
        ({"groups": np.arange(20) % 5}, 5),
        ({"sample_weight": np.tile([1, 3], 10)}, 16),
    ],
)
def test_perfect_accuracy_gets_binomial_bound(options, unit_count):
    report = evaluate(GaussianNB(), SEPARABLE, LABELS, scoring="accuracy", **options)
    assert get_limits(report) == approx((0.025 ** (1 / unit_count), 1))


def test_constant_accuracy_gets_binomial_interval():
    report = evaluate(DummyClassifier(), SEPARABLE, LABELS, scoring="accuracy")
    assert get_limits(report) == approx(tuple(stats.binomtest(10, 20).proportion_ci()))


@pytest.mark.parametrize("scoring", ["roc_auc", "f1", "balanced_accuracy"])
def test_other_perfect_scores_get_no_interval(scoring):
    report = evaluate(GaussianNB(), SEPARABLE, LABELS, scoring=scoring)
    assert np.isnan(get_limits(report)).all()
    assert "no interval for GaussianNB: the value is the same on every split" in get_text(report)


@pytest.mark.parametrize("cv", [2, None])
def test_constant_difference_gets_no_p_value(cv):
    models = {"bayes": GaussianNB(), "prior": DummyClassifier()}
    report = evaluate(models, SEPARABLE, LABELS, cv=cv)
    comparison = report.compare("bayes", "prior")
    assert comparison[:4] == approx((0.5, np.nan, np.nan, np.nan), nan_ok=True)
    assert "same on every split" in comparison.note
    assert "by 0.500 on every split. These splits cannot tell" in get_text(report)


def test_difference_that_varies_by_rounding_gets_no_p_value():
    y = np.random.default_rng(0).uniform(1, 2, 40)
    models = {str(value): DummyRegressor(strategy="constant", constant=value) for value in (0, 0.1)}
    report = evaluate(models, y[:, None], y, scoring="neg_mean_absolute_error")
    assert report.compare("0", "0.1")[:4] == approx((0.1, np.nan, np.nan, np.nan), nan_ok=True)


def test_tie_has_no_zero_width_interval():
    report = evaluate({"a": GaussianNB(), "b": GaussianNB()}, SEPARABLE, LABELS)
    assert report.compare("a", "b")[:4] == approx((0, np.nan, np.nan, 1), nan_ok=True)
    assert "a ties with b." in get_text(report)


def test_model_without_p_value_is_not_called_worse():
    cv = foldwise.KFold(4)
    fold_scores = {1: [9, 8, 9, 8], 2: [5, 4, 5.1, 4.1], 3: [1, 0, 1, 0]}
    models = {f"m{alpha}": Ridge(alpha) for alpha in fold_scores}

    def look_up_score(model, X, y):
        return fold_scores[model.alpha][int(y[0]) // 5]

    report = evaluate(models, SEPARABLE, np.arange(20.0), cv=cv, scoring=look_up_score)
    assert "Its lead over m3 is not distinguishable" in get_text(report)
