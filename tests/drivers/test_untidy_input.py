"""Misaligned pandas indexes, near-duplicate labels and object dtypes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import foldwise
from models import X, y
from runners import assert_scores_equal, parametrize_drivers

FRAME, TARGET = pd.DataFrame(X), pd.Series(X[:, 0] + y)
GROUPS = pd.Series(np.arange(150) % 10)
ORDER = np.random.default_rng(0).permutation(150)


@parametrize_drivers()
@pytest.mark.parametrize("argument", ["y", "groups"])
def test_reordered_index_raises(run, argument):
    inputs = {"y": TARGET, "groups": GROUPS}
    inputs[argument] = inputs[argument].iloc[ORDER]
    with pytest.raises(ValueError, match=rf"(?s)(?=.*\b{argument}\b)(?=.*index)"):
        run(foldwise, Ridge(), FRAME, cv=2, **inputs)


# The Displays take no fit parameters, and the validation curve's runner adds a pipeline.
@parametrize_drivers(exclude=["validation_curve", "ValidationCurveDisplay", "LearningCurveDisplay"])
def test_reordered_sample_weight_raises(run):
    params = {"sample_weight": (GROUPS + 1.0).iloc[ORDER]}
    with pytest.raises(ValueError, match=r"(?s)(?=.*sample_weight)(?=.*index)"):
        run(foldwise, Ridge(), FRAME, TARGET, cv=2, params=params)


@parametrize_drivers("validation_curve")
def test_reordered_sample_weight_raises_in_validation_curve(run):
    params = {"sample_weight": (GROUPS + 1.0).iloc[ORDER]}
    with pytest.raises(ValueError, match=r"(?s)(?=.*sample_weight)(?=.*index)"):
        run(foldwise, Ridge(), FRAME, TARGET, cv=2, params=params, vary=("alpha", [1, 2]))


@parametrize_drivers()
def test_shifted_index_raises(run):
    with pytest.raises(ValueError, match="index"):
        run(foldwise, Ridge(), FRAME.drop(0), TARGET.drop(149), cv=2)


@parametrize_drivers()
def test_splits_given_as_index_labels_raise(run):
    frame, target = FRAME.iloc[ORDER], TARGET.iloc[ORDER]
    first, second = frame.index[:75], frame.index[75:]
    with pytest.raises(ValueError, match=r"position|label"):
        run(foldwise, Ridge(), frame, target, cv=[(first, second), (second, first)])


def match_quoted(*values):
    return "(?s)" + "".join(f"(?=.*['\"]{value}['\"])" for value in values)


@parametrize_drivers()
@pytest.mark.parametrize("variant", ["Yes", "yes "])
def test_labels_that_differ_by_case_or_whitespace_warn(run, variant):
    labels = np.array(["no", "yes", variant])[y]
    options = {"cv": list(model_selection.StratifiedKFold(2).split(X, labels))}
    with pytest.warns(UserWarning, match=match_quoted("yes", variant)):
        actual = run(foldwise, GaussianNB(), X, labels, **options)
    assert_scores_equal(actual, run(model_selection, GaussianNB(), X, labels, **options))


@parametrize_drivers()
def test_group_ids_that_differ_by_case_or_whitespace_warn(run):
    groups = np.array([*(f"P{number}" for number in range(9)), "p7 "])[GROUPS]
    options = {"cv": model_selection.GroupKFold(2), "groups": groups}
    with pytest.warns(UserWarning, match=match_quoted("P7", "p7 ")):
        actual = run(foldwise, Ridge(), X, TARGET, **options)
    assert_scores_equal(actual, run(model_selection, Ridge(), X, TARGET, **options))


@parametrize_drivers()
@pytest.mark.parametrize("labels", [y == 0, y], ids=["bool", "int"])
def test_object_labels_equal_plain_dtype(run, labels):
    cv = model_selection.StratifiedKFold(2)
    expected = run(model_selection, GaussianNB(), FRAME, pd.Series(labels), cv=cv)
    actual = run(foldwise, GaussianNB(), FRAME, pd.Series(labels, dtype=object), cv=cv)
    assert_scores_equal(actual, expected)
