"""The sizes of three subsets, and classes that are too rare for a subset."""

import warnings
from fractions import Fraction
from itertools import product
from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection

import foldwise
from support import assert_same_splits

POSITIONS = np.arange(1000)
RARE = np.where(POSITIONS < 4, "ill", "well")


def test_train_test_split_names_an_untested_class():
    options = {"test_size": 0.1, "stratify": RARE, "random_state": 0}
    with pytest.warns(UserWarning, match="test set has no row of class 'ill'") as caught:
        actual = foldwise.train_test_split(POSITIONS, **options)
    assert [warning.filename for warning in caught] == [__file__]
    assert np.array_equal(actual[1], model_selection.train_test_split(POSITIONS, **options)[1])


def test_train_val_test_split_names_each_subset_in_one_warning():
    expected = "training set has no row of class 'ill'; the validation set has no row"
    with pytest.warns(UserWarning, match=expected) as caught:
        foldwise.train_val_test_split(POSITIONS, val_size=0.05, test_size=0.9, stratify=RARE)
    assert len(caught) == 1


def test_stratified_shuffle_split_warns_once():
    with pytest.warns(UserWarning, match="test set has no row of class 'ill'") as caught:
        actual = list(foldwise.StratifiedShuffleSplit(random_state=0).split(RARE, RARE))
    assert len(caught) == 1
    expected = model_selection.StratifiedShuffleSplit(random_state=0).split(RARE, RARE)
    assert_same_splits(actual, expected)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_multilabel_shuffle_split_names_an_untested_label(convert):
    y = convert(np.c_[POSITIONS % 2 == 0, POSITIONS < 2, POSITIONS < 0])
    with pytest.warns(UserWarning, match=r"test set has no row of class 1\.") as caught:
        list(foldwise.MultilabelStratifiedShuffleSplit(random_state=0).split(y, y))
    assert len(caught) == 1


@given(
    class_sizes=st.lists(st.integers(3, 40), min_size=1, max_size=4),
    sizes=st.lists(st.integers(5, 25), min_size=2, max_size=3),
    seed=st.integers(0, 99),
)
def test_the_warning_is_given_exactly_when_a_class_is_missing(class_sizes, sizes, seed):
    y = np.repeat(np.arange(len(class_sizes) + 1), [*class_sizes, 80])
    options = dict(zip(["train_size", "test_size", "val_size"], sizes, strict=False))
    split = foldwise.train_val_test_split if len(sizes) == 3 else foldwise.train_test_split
    with warnings.catch_warnings(record=True, action="always") as caught:
        subsets = split(y, stratify=y, random_state=seed, **options)
    assert len(caught) == any(set(subset) != set(y) for subset in subsets)


def test_a_rare_class_in_every_subset_gives_no_warning():
    _, test = foldwise.train_test_split(RARE, stratify=RARE)
    assert list(test).count("ill") == 1


@pytest.mark.parametrize("train_size", [None, 0.7, 7])
def test_ten_rows_keep_seven_for_training(train_size):
    sizes = {"train_size": train_size, "val_size": 0.15, "test_size": 0.15}
    assert list(map(len, foldwise.train_val_test_split(range(10), **sizes))) == [7, 1, 2]


@pytest.mark.parametrize("unused_percent", [None, 0, 3])
def test_each_size_is_within_one_row_of_its_share(unused_percent):
    for row_count, val_percent, test_percent in product(range(15, 120), (7, 15, 20), (10, 15, 33)):
        percents = [100 - val_percent - test_percent - (unused_percent or 0)]
        percents += [val_percent, test_percent]
        subsets = foldwise.train_val_test_split(
            np.arange(row_count),
            train_size=None if unused_percent is None else percents[0] / 100,
            val_size=val_percent / 100,
            test_size=test_percent / 100,
        )
        sizes = list(map(len, subsets))
        shares = [Fraction(row_count * percent, 100) for percent in percents]
        assert all(abs(size - share) < 1 for size, share in zip(sizes, shares, strict=True))
        # Seeded splits are a stored format, so the held-out sets round up wherever they can.
        rounded_up = list(map(ceil, shares[1:]))
        if row_count - sum(rounded_up) > shares[0] - 1:
            assert sizes[1:] == rounded_up
