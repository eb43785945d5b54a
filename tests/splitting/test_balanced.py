"""The splitters that balance a continuous target, several labels or whole groups; the bootstrap."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from iterstrat import ml_stratifiers
from scipy import sparse
from sklearn.datasets import make_multilabel_classification

import foldwise
from support import assert_same_splits

seeds = st.integers(0, 2**32 - 1)


def get_fold_ids(splits, row_count):
    """The test sets, which must be the folds of a partition, each trained on the rest."""
    splits = list(splits)
    for train, test in splits:
        assert np.array_equal(train, np.setdiff1d(np.arange(row_count), test))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(row_count))
    return [test for _, test in splits]


def shuffled(seed):
    return {"shuffle": True, "random_state": seed} if seed % 3 else {}


def make_patients(seed, count, smallest=50, largest=500):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(count), rng.integers(smallest, largest, count)))
    return groups, rng.random(len(groups)) < rng.uniform(0.1, 0.7, count)[groups]


@given(
    seed=seeds,
    row_count=st.integers(7, 300),
    folds=st.integers(2, 7),
    ties=st.sampled_from([1, 1e9]),
)
def test_regression_folds_share_every_quantile(seed, row_count, folds, ties):
    y = (np.random.default_rng(seed).lognormal(size=row_count) * ties).round()
    cv = foldwise.StratifiedRegressionKFold(folds, **shuffled(seed))
    tests = get_fold_ids(cv.split(y, y), row_count)
    below = np.array([(y[test, None] <= y).sum(axis=0) for test in tests])
    assert np.ptp(below, axis=0).max() <= 2
    assert np.ptp([len(test) for test in tests]) <= 1


@pytest.mark.parametrize("sign", [1, -1])
def test_regression_fold_means_vary_little_and_seeds_differ(sign):
    y = sign * np.random.default_rng(0).lognormal(size=2000)

    def spread(kind):
        cvs = (kind(shuffle=True, random_state=seed) for seed in range(20))
        return np.mean([np.std([y[test].mean() for _, test in cv.split(y, y)]) for cv in cvs])

    assert spread(foldwise.StratifiedRegressionKFold) < spread(foldwise.KFold) / 3
    one, other = (
        next(foldwise.StratifiedRegressionKFold(**shuffled(seed)).split(y, y))[1] for seed in (1, 2)
    )
    assert np.isin(one, other).mean() < 0.35


@given(
    seed=seeds, row_count=st.integers(5, 200), labels=st.integers(2, 12), folds=st.integers(2, 5)
)
def test_multilabel_folds_partition_any_container_alike(seed, row_count, labels, folds):
    rng = np.random.default_rng(seed)
    y = rng.random((row_count, labels)) < rng.random(labels) ** 3
    cv = foldwise.MultilabelStratifiedKFold(folds, **shuffled(seed))
    assert np.ptp([len(test) for test in get_fold_ids(cv.split(y, y), row_count)]) <= 1
    for convert in (sparse.csc_array, pd.DataFrame, pl.from_numpy, np.ndarray.tolist):
        assert_same_splits(cv.split(y, convert(y.astype(int))), cv.split(y, y))


@pytest.mark.parametrize(
    "y",
    [
        make_multilabel_classification(600, n_classes=20, n_labels=3, random_state=0)[1],
        make_multilabel_classification(600, n_classes=8, allow_unlabeled=False, random_state=0)[1],
        np.random.default_rng(0).random((600, 100)) < np.geomspace(0.01, 0.2, 100),
    ],
)
@pytest.mark.parametrize(
    ("name", "options"), [("KFold", {"shuffle": True}), ("ShuffleSplit", {"test_size": 0.25})]
)
@pytest.mark.filterwarnings("ignore:Some classes in y are too rare")
def test_multilabel_shares_are_as_even_as_the_packages(y, name, options):
    def error(library):
        cv = getattr(library, f"MultilabelStratified{name}")(5, random_state=0, **options)
        return np.mean([abs(y[test].mean(axis=0) - y.mean(axis=0)) for _, test in cv.split(y, y)])

    assert error(foldwise) <= error(ml_stratifiers)


def test_multilabel_samples_have_their_sizes_and_differ():
    y = np.random.default_rng(0).random((100, 4)) < 0.3
    cv = foldwise.MultilabelStratifiedShuffleSplit(4, test_size=20, train_size=0.5, random_state=0)
    splits = list(cv.split(y, y))
    assert {(len(a), len(b), len({*a, *b})) for a, b in splits} == {(50, 20, 70)}
    assert len({tuple(test) for _, test in splits}) == 4


REPEATED = [foldwise.RepeatedGroupKFold, foldwise.RepeatedStratifiedGroupKFold]


@pytest.mark.filterwarnings("ignore:The least populated")
@pytest.mark.parametrize("kind", REPEATED)
@given(seed=seeds, count=st.sampled_from([3, 4, 9, 300]), largest=st.sampled_from([4, 40]))
def test_repeats_hold_whole_groups(kind, seed, count, largest):
    groups, y = make_patients(seed, count, 3, largest)
    splits = list(kind(n_splits=3, n_repeats=2, random_state=seed).split(y, y, groups))
    for repeat in (splits[:3], splits[3:]):
        assert sum(len(set(groups[test])) for test in get_fold_ids(repeat, len(y))) == count
        assert min(len(test) for _, test in repeat) > 0


@pytest.mark.parametrize("kind", REPEATED)
@pytest.mark.parametrize(("count", "slack"), [(10, 0.3), (20, 0.1), (400, 0.01)])
def test_repeats_differ_and_are_balanced(kind, count, slack):
    groups, y = make_patients(0, count)
    tests = [test for _, test in kind(random_state=0).split(y, y, groups)]
    assert len({frozenset(map(bytes, tests[at : at + 5])) for at in range(0, 50, 5)}) == 10
    assert max(abs(5 * len(test) / len(y) - 1) for test in tests) < slack
    if "Stratified" in kind.__name__:
        assert max(abs(y[test].mean() - y.mean()) for test in tests) < slack * 0.7


@given(seed=seeds, count=st.integers(2, 9), share=st.sampled_from([0.1, 0.25, 0.5]))
def test_a_holdout_of_groups_is_as_near_its_size_as_any(seed, count, share):
    groups, _ = make_patients(seed, count)
    train, test = foldwise.train_test_split(
        groups, groups=groups, test_size=share, random_state=seed
    )
    assert (len(train) + len(test), set(train) & set(test)) == (len(groups), set())
    possible = (np.array(list(product([0, 1], repeat=count))) @ np.bincount(groups))[1:-1]
    expected = np.ceil(share * len(groups))
    assert abs(len(test) - expected) <= max(abs(possible - expected).min(), len(groups) / 1000)


def test_held_out_groups_are_not_the_small_ones():
    groups, _ = make_patients(0, 300, 1, 100)
    tests = [foldwise.train_test_split(groups, groups=groups, random_state=s)[1] for s in range(20)]
    assert np.mean([len(set(test)) for test in tests]) == pytest.approx(75, rel=0.06)


@pytest.mark.parametrize("by_group", [False, True])
@pytest.mark.parametrize("bins", [None, 10])
@pytest.mark.parametrize("train_size", [None, 0.5])
def test_three_subsets_keep_their_shares_and_groups(by_group, bins, train_size):
    groups, y = make_patients(1, 100)
    y = y + (np.random.default_rng(0).random(len(y)) if bins else 0)
    options = {"stratify": y, "stratify_bins": bins, "groups": groups if by_group else None}
    sets = foldwise.train_val_test_split(
        np.arange(len(y)),
        val_size=0.1,
        test_size=0.2,
        train_size=train_size,
        random_state=0,
        **options,
    )
    shares = [len(rows) / len(y) for rows in sets]
    assert shares == pytest.approx([train_size or 0.7, 0.1, 0.2], abs=0.002)
    assert [y[rows].mean() for rows in sets] == pytest.approx([y.mean()] * 3, abs=0.006)
    units = [set(groups[rows] if by_group else rows) for rows in sets]
    assert sum(map(len, units)) == len(set().union(*units))


def test_unshuffled_groups_keep_their_order():
    groups = list("ccaaaabbdd")
    sets = foldwise.train_test_split(range(10), groups=groups, test_size=0.35, shuffle=False)
    assert sets == [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9]]


@given(seed=seeds, row_count=st.integers(8, 300), zeros=st.floats(0, 1), bins=st.integers(2, 400))
def test_stratify_bins_handle_tied_values(seed, row_count, zeros, bins):
    rng = np.random.default_rng(seed)
    y = rng.lognormal(size=row_count) * (rng.random(row_count) > zeros)
    train, test = foldwise.train_test_split(y, stratify=y, stratify_bins=bins, random_state=seed)
    assert sorted([*train, *test]) == sorted(y)
    if zeros > 0.7 and row_count > 100:
        assert abs((test == 0).sum() - (y == 0).mean() * len(test)) < 2


@given(seed=seeds, count=st.integers(2, 40), by_group=st.booleans())
def test_bootstrap_draws_whole_units_and_tests_the_rest(seed, count, by_group):
    units = make_patients(seed, count, 1, 4)[0] if by_group else np.arange(count)
    cv = foldwise.BootstrapSplit(3, random_state=seed)
    for train, test in cv.split(units, groups=units if by_group else None):
        drawn = np.bincount(train, minlength=len(units))
        assert np.array_equal(test, np.flatnonzero(drawn == 0))
        by_unit = set(zip(units, drawn, strict=True))
        assert (len(by_unit), sum(times for _, times in by_unit), len(test) > 0) == (
            count,
            count,
            True,
        )


def test_bootstrap_is_uniform():
    splits = list(foldwise.BootstrapSplit(2000, random_state=0).split(range(50)))
    assert np.bincount(np.concatenate([train for train, _ in splits])) == pytest.approx(
        2000, rel=0.09
    )
    assert np.mean([len(test) for _, test in splits]) == pytest.approx(50 * 0.98**50, rel=0.01)


ROWS = np.arange(12.0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stratify": ["a"] * 10 + ["rare"] * 2}, "'rare'. Drop or merge"),
        ({"stratify": ROWS / 7}, "stratify_bins"),
        ({"stratify_bins": 3}, "as stratify="),
        ({"stratify": np.where(ROWS, ROWS, np.nan), "stratify_bins": 3}, "stratify has missing"),
        ({"groups": ROWS % 2}, "too few for 3 sets"),
        ({"groups": ROWS // 2, "stratify": ROWS < 4}, "in fewer: 'True'"),
        ({"groups": ROWS[1:]}, "groups has 11"),
        ({"train_size": 0.9}, "do not divide"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        foldwise.train_val_test_split(ROWS, val_size=0.25, test_size=0.25, **options)


@pytest.mark.parametrize("seed", range(5))
def test_every_subset_gets_every_class_where_the_groups_allow(seed):
    groups, _ = make_patients(seed, 10)
    cv = foldwise.RepeatedStratifiedGroupKFold(random_state=seed)
    assert all(len(set(groups[test] % 2)) == 2 for _, test in cv.split(groups, groups % 2, groups))
    groups = np.arange(600) // 20
    options = {"val_size": 0.15, "test_size": 0.15, "groups": groups, "random_state": seed}
    sets = foldwise.train_val_test_split(groups < 3, stratify=groups < 3, **options)
    assert [each.sum() for each in sets] == [20, 20, 20]


def test_three_shares_ignore_float_rounding_error():
    sets = foldwise.train_val_test_split(range(100), val_size=0.07, test_size=0.14, train_size=0.79)
    assert [len(each) for each in sets] == [79, 7, 14]
