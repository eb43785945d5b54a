"""The neighbor search on integer-valued data, which also serves a single candidate."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from threadpoolctl import threadpool_limits

import foldwise
from foldwise._shortcuts.nearest_rows import find_nearest_rows, get_max_squared_norm
from refitting import assert_equals_refitting, get_search_scores

pytestmark = pytest.mark.filterwarnings("error:A shortcut failed")
X, y = load_digits(return_X_y=True)


@pytest.mark.parametrize("row_count", [300, 511, 512, 4096])
def test_distances_are_exact_up_to_the_norm_limit(row_count):
    limit = int(np.sqrt((get_max_squared_norm(row_count) - 1) / 3))
    rows = np.random.default_rng(0).integers(-limit, limit + 1, (row_count, 3))
    rows[0], rows[-1] = limit, -limit
    distances, neighbors = find_nearest_rows(rows, rows[:9], row_count)
    expected = cdist(rows[:9], rows)
    np.testing.assert_array_equal(distances, np.sort(expected))
    np.testing.assert_array_equal(distances, np.take_along_axis(expected, neighbors, axis=1))


@pytest.mark.parametrize("thread_count", [1, 2])
@pytest.mark.parametrize("container", [np.asarray, np.uint8, pd.DataFrame])
def test_single_candidate_runs_on_digits(thread_count, container):
    with threadpool_limits(thread_count):
        skipped_share = assert_equals_refitting(
            lambda: foldwise.cross_val_predict(KNeighborsClassifier(15), container(X), y)
        )
    assert skipped_share == 1 if container is np.asarray else skipped_share > 0


@pytest.mark.parametrize("thread_count", [1, 2])
@settings(max_examples=10, derandomize=True)
@given(
    seed=st.integers(0, 2**32 - 1),
    value_count=st.sampled_from([2, 3, 9]),
    class_count=st.sampled_from([2, 5, 40]),
    kind=st.sampled_from([KNeighborsClassifier, KNeighborsClassifier, KNeighborsRegressor]),
    counts=st.sampled_from([[4], [1, 2, 3, 6]]),
    weights=st.sampled_from(["uniform", "uniform", "distance"]),
)
def test_ties_equal_refitting(thread_count, seed, value_count, class_count, kind, counts, weights):
    rng = np.random.default_rng(seed)
    features = rng.integers(0, value_count, (500, 16)).astype(float)[rng.integers(0, 500, 640)]
    data, grid = (features, rng.integers(0, class_count, 640)), {"n_neighbors": counts}
    with threadpool_limits(thread_count):
        skipped_share = assert_equals_refitting(
            lambda: get_search_scores(kind(weights=weights), grid, *data, cv=foldwise.KFold(2))
        )
    assert skipped_share > 0


@pytest.mark.parametrize("value", [0.5, 1e6])
def test_test_rows_change_no_other_prediction(value):
    changed = X.copy()
    changed[1:10] += value
    before, after = (
        foldwise.cross_val_predict(KNeighborsClassifier(), each, y, cv=foldwise.KFold(3))
        for each in (X, changed)
    )
    np.testing.assert_array_equal(before[10:599], after[10:599])


def test_single_candidate_declines_fractional_values():
    with foldwise.profile() as profile:
        foldwise.cross_val_score(KNeighborsClassifier(), X / 3, y)
    assert not profile.fits_skipped


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [(np.where(X == 16, np.inf, X), y, "infinity"), (X, y + 0.5, "Unknown label type")],
)
def test_invalid_input_raises_what_the_estimator_does(features, labels, message):
    with pytest.raises(ValueError, match=message):
        foldwise.cross_val_score(KNeighborsClassifier(), features, labels, error_score="raise")
