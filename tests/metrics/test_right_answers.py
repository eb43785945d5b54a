"""Hard inputs, against exact arithmetic or the known value."""

import tracemalloc
from fractions import Fraction
from math import fsum

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from foldwise import metrics
from support import run_python


def exactly(values):
    return np.array([Fraction(value) for value in np.asarray(values).tolist()])


def close(value):
    return pytest.approx(float(value), rel=1e-13, abs=0)


rng = np.random.default_rng(0)
NOISE = rng.normal(size=(2, 1500))
HARD = {
    "large mean": 1e12 + NOISE,
    "float32": (1000 + NOISE).astype(np.float32),
    "outlier first": np.where(np.arange(1500) == 0, 1e9, 0) * [[1], [0.5]] + NOISE,
    "all magnitudes": NOISE * 10 ** rng.uniform(-9, 9, 1500),
    "huge int64": 2**62 + (NOISE * 50).astype(np.int64),
    "huge uint64": np.uint64(2**64 - 999) + (np.abs(NOISE) * 50).astype(np.uint64),
    "opposite ends": np.array([[2**63 - 1], [-(2**63) + 999]]) - (np.abs(NOISE) * 50).astype(int),
    "int8": (NOISE * 99).clip(-128, 127).astype(np.int8),
}


@pytest.mark.parametrize("kind", HARD)
@pytest.mark.parametrize(
    "weights", [None, rng.random(1500), np.r_[np.tile([1, -1], 256), [1] * 988]]
)
def test_sums_against_exact_arithmetic(kind, weights):
    truth, predicted = HARD[kind]
    t, w = exactly(truth), exactly(np.ones(1500) if weights is None else weights)
    errors = t - exactly(predicted)

    def mean(values):
        return (values * w).sum() / w.sum()

    def variance(values):
        return mean((values - mean(values)) ** 2)

    expected = {
        metrics.mean_squared_error: mean(errors**2),
        metrics.mean_absolute_error: mean(abs(errors)),
        metrics.mean_pinball_loss: mean(abs(errors)) / 2,
        metrics.r2_score: 1 - mean(errors**2) / variance(t),
    }
    if kind != "opposite ends":  # Its errors, near 2^64, are themselves rounded.
        expected[metrics.explained_variance_score] = 1 - variance(errors) / variance(t)
    for metric, value in expected.items():
        assert metric(truth, predicted, sample_weight=weights) == close(value)
    assert metrics.max_error(truth, predicted) == close(abs(errors).max())
    assert metrics.median_absolute_error(truth, predicted) == close(np.median(abs(errors)))
    null = abs(t - np.median(t)).sum()
    assert metrics.d2_absolute_error_score(truth, predicted) == close(1 - abs(errors).sum() / null)


def test_ten_million_terms_do_not_drift():
    values = np.full(10_000_000, 0.1)
    assert metrics.mean_absolute_error(values, np.zeros_like(values)) == close(0.1)


def test_float32_accumulates_in_float64():
    truth = rng.normal(1000, 1, (1_000_000, 2)).astype(np.float32)
    predicted = (truth + rng.normal(0, 0.5, truth.shape)).astype(np.float32)
    assert metrics.r2_score(truth, predicted) == pytest.approx(0.75, abs=2e-3)
    chances = np.full(1_000_000, 0.3, np.float32)
    assert metrics.log_loss(np.arange(1_000_000) % 2, chances) == close(
        -fsum(np.log([float(chances[0]), 1 - float(chances[0])])) / 2
    )


def test_integers_widen_before_subtracting():
    assert metrics.max_error(np.uint32([4, 5]), np.uint32([5, 5])) == 1
    assert metrics.median_absolute_error(np.uint8([4]), np.uint8([5])) == 1
    whole = np.array([20000001, 20000003])
    assert metrics.mean_absolute_error(whole, whole.astype(np.float32)) == 1


def test_integer_labels_never_pass_through_floats():
    labels = pd.Series([2**53, 2**53 + 1], dtype="Int64")
    reversed_labels = labels[::-1].reset_index(drop=True)
    assert metrics.accuracy_score(labels, reversed_labels) == 0
    assert metrics.accuracy_score(labels, labels.astype(float)) == 0.5
    assert metrics.confusion_matrix(labels, reversed_labels).tolist() == [[0, 1], [1, 0]]
    assert metrics.roc_auc_score(labels, labels) == 1


@pytest.mark.parametrize(
    "metric", [metrics.r2_score, metrics.explained_variance_score, metrics.d2_absolute_error_score]
)
def test_a_constant_truth_has_no_variance(metric):
    assert metric([0.1] * 3, [0.1, 0.1, 0.101]) == 0
    assert metric([0.1] * 3, [0.1] * 3) == 1
    assert metric([9, 0.1, 0.1, 0.1], [0, 0.1, 0.1, 0.2], sample_weight=[0, 0.3, 0.7, 1]) == 0


def test_a_constant_offset_explains_a_constant_truth():
    assert metrics.explained_variance_score([0.3] * 3, [0.1] * 3) == 1


def test_equal_weights_give_the_plain_median():
    errors = np.arange(1000.0)
    assert metrics.median_absolute_error(errors, 0 * errors, sample_weight=[0.1] * 1000) == 499.5


def test_auc_takes_the_greater_label_as_positive():
    assert metrics.roc_auc_score([1, 1, 2, 2], [0.2, 0.6, 0.5, 0.9]) == 0.75


def test_minus_one_marks_an_absent_label():
    truth, predicted = np.array([[1, -1], [-1, 1]]), np.array([[1, 1], [-1, -1]])
    assert metrics.f1_score(truth, predicted, average="micro") == 0.5
    with pytest.raises(ValueError, match="zeros and ones"):
        metrics.f1_score(truth + 2, predicted + 2, average="micro")


def test_untidy_sparse_input_is_read_and_left_alone():
    untidy = sparse.csr_array(([1, 1, 0], [2, 0, 1], [0, 2, 3]), shape=(2, 3))
    assert metrics.accuracy_score(untidy, [[1, 0, 1], [0, 0, 0]]) == 1
    assert untidy.indices.tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.accuracy_score([1, 0], ["1", "0"]), "mix labels of type int and str"),
        (lambda: metrics.f1_score([1, 0], [1, 0], labels=["1"], average="macro"), "mix labels"),
        (lambda: metrics.f1_score([1, 0], [0.3, 0.9]), "y_pred must hold class labels"),
        (lambda: metrics.brier_score_loss(["a", "b"], [0, 1], pos_label="c"), "pos_label"),
        (lambda: metrics.roc_auc_score([0, 1], [0, 1], sample_weight=[1, -1]), "negative"),
        (lambda: metrics.accuracy_score(3 * np.eye(2), 5 * np.eye(2)), "zeros and ones"),
        (lambda: metrics.accuracy_score(*[pd.Series([("a",), ("a", "b")])] * 2), "collections"),
        (lambda: metrics.mean_squared_log_error([1e308], [-0.9]), "overflows"),
        (lambda: metrics.max_error(pd.Series([True, None], dtype="boolean"), [1, 1]), "row 1"),
        (lambda: metrics.roc_auc_score(np.eye(3), np.eye(3)[:, :2]), "a column for each"),
        (lambda: metrics.confusion_matrix(range(10**5), range(10**5)), "32768 classes"),
        (
            lambda: metrics.classification_report(["accuracy"], ["accuracy"], output_dict=True),
            "share a name",
        ),
    ],
)
def test_ambiguous_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_many_classes_need_no_square():
    truth = np.arange(200_000) // 2
    predicted = np.roll(truth, 1)
    assert metrics.f1_score(truth, predicted, average="macro") == 0.5
    assert metrics.balanced_accuracy_score(truth, predicted) == 0.5
    for metric in (metrics.matthews_corrcoef, metrics.cohen_kappa_score):
        assert metric(truth, predicted) == close((0.5 - 1e-5) / (1 - 1e-5))


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i8"])
def test_contiguous_numbers_are_not_copied(dtype):
    values = (np.arange(1_000_000) % 3).astype(dtype)
    table = np.asfortranarray(values.reshape(-1, 4))
    tracemalloc.start()
    metrics.r2_score(table, table), metrics.f1_score(values, values, average="macro")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100_000


def test_metrics_do_not_import_scikit_learn():
    loaded = run_python("""
        import sys
        from foldwise import metrics
        metrics.classification_report(["a", "b"], ["a", "b"]), metrics.r2_score([1, 2], [1, 3])
        metrics.roc_auc_score([0, 1], [0.1, 0.2]), metrics.log_loss([0, 1], [0.1, 0.2])
        print({"sklearn", "scipy"} & set(sys.modules))
    """)
    assert loaded == "set()"


def test_a_light_outlier_costs_no_precision():
    assert metrics.r2_score([1e17, 1, 2, 3], [1e17, 1, 2, 4], sample_weight=[1e-60, 1, 1, 1]) == 0.5


@pytest.mark.parametrize("power", [-1, 1, 1.5, 2, 3])
def test_a_perfect_prediction_has_no_deviance(power):
    assert metrics.mean_tweedie_deviance([100, 2.5e5], [100, 2.5e5], power=power) == 0


@pytest.mark.parametrize("weight", [1e-200, 5e153, 1e200])
def test_auc_ignores_the_scale_of_the_weights(weight):
    found = metrics.roc_auc_score([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8], sample_weight=[weight] * 4)
    assert found == close(0.75)


def test_a_report_names_classes_as_the_truth_does():
    report = metrics.classification_report(
        np.array([True, False]), np.array([1, 0]), output_dict=True
    )
    assert list(report)[:2] == ["False", "True"]
