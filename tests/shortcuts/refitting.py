"""Compares shortcuts with refitting."""

import tracemalloc

import numpy as np

import foldwise

LONE_REDUCER_DECLINES = [
    (name, "no other candidate shares the work")
    for name in ("principal components", "feature scores")
]


def assert_equals_refitting(compute):
    """Return the share of the fits that a shortcut replaced."""
    with foldwise.profile() as profile:
        actual = compute()
    with foldwise.config_context(shortcuts=False):
        expected = compute()
    is_tuple = isinstance(expected, tuple)
    for pair in zip(actual, expected, strict=True) if is_tuple else [(actual, expected)]:
        assert_arrays_close(*pair)
    skipped_count = profile.fits_skipped.total()
    # A lone PCA or SelectKBest is a real fit by design, which says nothing of the later steps.
    declines = [each for each in profile.declines if each not in LONE_REDUCER_DECLINES]
    declined_count = profile.fits_run if declines else 0
    return skipped_count / max(skipped_count + declined_count, 1)


def assert_arrays_close(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    if np.asarray(expected).dtype.kind == "f":
        # A score near zero is held to the size of the others.
        finite = np.abs(np.asarray(expected)[np.isfinite(expected)])
        scale = np.median(finite) if finite.size else 0
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9 * scale)
    else:
        np.testing.assert_array_equal(actual, expected)


def get_search_scores(model, grid, *data, params=None, **options):
    """Return an array by split and candidate for each metric and subset."""
    search = foldwise.GridSearchCV(model, grid, refit=False, **options).fit(*data, **params or {})
    results = search.cv_results_
    suffixes = {key.partition("_")[2] for key in results if key.startswith("split")}
    return tuple(
        np.array([results[f"split{index}_{suffix}"] for index in range(search.n_splits_)])
        for suffix in sorted(suffixes)
    )


def measure_peak_memory(compute):
    tracemalloc.start()
    try:
        compute()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
