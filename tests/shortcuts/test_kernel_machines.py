"""Support vector machines on a shared kernel matrix."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

import foldwise
from foldwise._shortcuts import kernel_machines
from foldwise._shortcuts.distances import PairwiseValues
from foldwise._shortcuts.kernels import Kernel
from refitting import assert_equals_refitting, get_search_scores

pytestmark = pytest.mark.filterwarnings("error:A shortcut failed")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 60))
LABELS = np.digitize(X[:, 0] + RNG.normal(size=120), [-0.5, 0.5])
KERNELS = ["linear", "poly", "rbf", "sigmoid"]
HAZARDS = {
    "none": lambda X: X,
    "integers": np.rint,
    "tenths": lambda X: X.round(1),
    "duplicate rows": lambda X: X[np.arange(len(X)) // 2],
    "duplicate columns": lambda X: X[:, np.arange(X.shape[1]) // 2],
    "constant column": lambda X: np.column_stack([X, np.full(len(X), 0.3)]),
    "rows 1e-7 apart": lambda X: X[np.arange(len(X)) // 2] + 1e-7 * X,
    "float32": lambda X: X.astype(np.float32),
    "offset": lambda X: X + 3,
}


@pytest.fixture
def any_size(monkeypatch):
    monkeypatch.setattr(kernel_machines.KernelMachines, "_check_gain", lambda *_: None)


def predict(model, features=X, y=LABELS, **options):
    return foldwise.cross_val_predict(model, features, y, **{"cv": 3} | options)


def get_declines(compute):
    with foldwise.profile() as profile:
        compute()
    assert not profile.fits_skipped
    return " ".join(reason for _, reason in profile.declines)


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR])
@pytest.mark.parametrize("kernel", KERNELS)
@settings(max_examples=12, derandomize=True)
@given(
    seed=st.integers(0, 2**32 - 1),
    hazard=st.sampled_from(list(HAZARDS)),
    feature_count=st.sampled_from([2, 7, 60]),
    gamma=st.sampled_from(["scale", "auto", 0.02]),
    class_count=st.sampled_from([2, 4]),
)
def test_responses_are_identical(kind, kernel, seed, hazard, feature_count, gamma, class_count):
    rng = np.random.default_rng(seed)
    features = HAZARDS[hazard](rng.normal(size=(72, feature_count)))
    y = rng.permutation(72) % class_count
    model = kind(kernel=kernel, gamma=gamma, coef0=rng.choice([0, 0.3]), degree=rng.integers(4))
    if kernel == "poly" and hazard == "offset":
        # The solver takes long to converge on such a kernel.
        model.set_params(degree=1)
    if rng.integers(2):
        model = make_pipeline(StandardScaler(), model)
    for method in {"predict", "decision_function"} & set(dir(kind)):
        with foldwise.config_context(shortcuts=False):
            try:
                expected = predict(model, features, y, method=method)
            except ValueError:
                # NuSVC has no finite solution on a degenerate kernel.
                return
        with pytest.MonkeyPatch.context() as patch, foldwise.profile() as profile:
            patch.setattr(kernel_machines.KernelMachines, "_check_gain", lambda *_: None)
            np.testing.assert_array_equal(predict(model, features, y, method=method), expected)
        # Many dot products of tenths cancel to near zero, where no float32 is certain.
        may_decline = hazard == "tenths" and kernel != "rbf" and feature_count < 60
        assert profile.fits_skipped["kernel machines"] == 3 or may_decline


@pytest.mark.parametrize("name", KERNELS)
def test_values_that_round_ambiguously_are_recomputed(name):
    kernel, indices = Kernel(name, 0.02, 0.3, 3), np.arange(len(X))
    pairs = PairwiseValues(X, name == "rbf", is_stored=False)
    rows, columns = np.divmod(np.arange(len(X) ** 2), len(X))
    expected = kernel._compute_as_libsvm(pairs, rows, columns).reshape(len(X), -1)
    values, errors = kernel.compute_block(pairs, indices, indices)
    assert (np.abs(values - expected) <= errors).all()
    matrix = kernel.build_matrix(pairs, indices)
    np.testing.assert_array_equal(matrix.astype(np.float32), expected.astype(np.float32))
    np.testing.assert_array_equal(matrix.diagonal(), expected.diagonal())


def test_offset_that_amplifies_rounding_keeps_responses_identical(any_size):
    features = np.random.default_rng(0).normal(size=(900, 7)) + 25
    model, y = SVR(gamma=0.1), features[:, 0]
    assert assert_equals_refitting(lambda: predict(model, features, y)) == 1


def test_runs_on_digits():
    digits, labels = load_digits(return_X_y=True)
    grid = {"C": [1, 10], "gamma": [1e-3, "auto"]}
    data = digits[:600], labels[:600]
    assert assert_equals_refitting(lambda: get_search_scores(SVC(), grid, *data, cv=3)) == 1


@pytest.mark.parametrize("scoring", ["accuracy", "top_k_accuracy"])
def test_weights_and_tie_breaking(any_size, scoring):
    grid = {"class_weight": [None, "balanced", {0: 3, 1: 0.5}], "break_ties": [False, True]}
    options = {"params": {"sample_weight": np.linspace(0.1, 2, 120)}, "scoring": scoring}
    skipped_share = assert_equals_refitting(
        lambda: get_search_scores(SVC(), grid, X, LABELS, return_train_score=True, **options)
    )
    assert skipped_share == 1


def test_pairwise_decision_function(any_size):
    model = SVC(decision_function_shape="ovo")
    assert assert_equals_refitting(lambda: predict(model, method="decision_function")) == 1


@pytest.mark.parametrize("kernel", KERNELS)
def test_rows_on_the_decision_boundary_keep_their_labels(any_size, kernel):
    half = X[:20, :5] + np.array([4, 0, 0, 0, 0])
    mirror = np.array([-1, 1, 1, 1, 1])
    features = np.vstack([half, half * mirror, X[40:, :5] * (mirror > 0)])
    y, cv = np.arange(120) // 20 % 2, [(np.arange(40), np.arange(40, 120))]
    model = SVC(kernel=kernel, gamma=0.1, C=1e-3)
    skipped_share = assert_equals_refitting(
        lambda: foldwise.cross_val_score(model, features, y, cv=cv)
    )
    assert skipped_share == 1


def test_class_with_one_row(any_size):
    y, cv = np.where(np.arange(120) == 7, 9, LABELS).astype(str), foldwise.KFold(3)
    assert assert_equals_refitting(lambda: predict(SVC(), y=y, cv=cv)) == 1


@pytest.mark.parametrize(
    "container",
    [np.asfortranarray, pd.DataFrame, pl.DataFrame, np.ndarray.tolist, np.int8, lambda X: X > 0],
)
def test_containers(any_size, container):
    assert assert_equals_refitting(lambda: predict(SVC(), container(X))) == 1


@pytest.mark.parametrize("gamma", ["scale", 0.01])
def test_test_rows_change_no_other_prediction(any_size, gamma):
    changed = X.copy()
    changed[:10] *= 3
    options = {"cv": foldwise.KFold(3), "method": "decision_function"}
    before, after = (predict(SVC(gamma=gamma), each, **options) for each in (X, changed))
    np.testing.assert_array_equal(before[10:40], after[10:40])


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_global_generator_advances_as_in_refitting(kind):
    features, y = np.tile(X, (5, 1)), np.random.default_rng(0).integers(0, 2, 600)

    def search():
        np.random.seed(0)
        get_search_scores(kind(gamma=0.02), {"C": [1, 2]}, features, y, cv=3)
        return np.random.random(1)

    assert assert_equals_refitting(search) == 1


@pytest.mark.filterwarnings("ignore:The `probability`")
@pytest.mark.parametrize(
    ("model", "features", "params", "reason"),
    [
        (SVC(probability=True), X, {}, "probability is set"),
        (SVC(kernel="precomputed"), X @ X.T, {}, "precomputed"),
        (SVC(), sparse.csr_array(X), {}, "sparse"),
        (SVC(), X + 1e5, {}, "too large to bound rounding"),
        (SVC(), X, {"sample_weight": np.arange(120) % 7}, "sample_weight is not positive"),
    ],
)
def test_declines(any_size, model, features, params, reason):
    assert reason in get_declines(lambda: predict(model, features, params=params))


def test_declines_few_support_vectors():
    features, y = make_blobs(3000, centers=[[0, 0], [9, 9]], random_state=0)
    assert "too few kernel values" in get_declines(lambda: predict(SVC(gamma=0.1), features, y))


def test_declines_beyond_the_memory_budget(any_size, monkeypatch):
    monkeypatch.setattr(kernel_machines, "_MAX_BYTE_COUNT", 10_000)
    assert "memory budget" in get_declines(lambda: predict(SVC()))


def test_warnings_and_errors_are_the_estimators(any_size):
    with pytest.warns(ConvergenceWarning):
        predict(SVC(max_iter=2))
    with pytest.raises(ValueError, match="NaN"):
        predict(SVC(), np.where(X > 3, np.nan, X))
    with pytest.raises(ValueError, match="break_ties must be False"):
        predict(SVC(break_ties=True, decision_function_shape="ovo"))
