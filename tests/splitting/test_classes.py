"""The splitters as objects, their arguments, and where they depart from scikit-learn."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn import base, model_selection

import foldwise
from support import assert_same_splits

SEEDED = {"shuffle": True, "random_state": 7}
ARGUMENTS = {
    "KFold": SEEDED,
    "StratifiedKFold": SEEDED,
    "GroupKFold": SEEDED,
    "StratifiedGroupKFold": SEEDED,
    "RepeatedKFold": {"n_repeats": 2, "random_state": 7},
    "RepeatedStratifiedKFold": {"n_repeats": 2, "random_state": 7},
    "ShuffleSplit": {"random_state": 7},
    "StratifiedShuffleSplit": {"random_state": 7},
    "GroupShuffleSplit": {"random_state": 7},
    "TimeSeriesSplit": {"gap": 1},
    "LeaveOneOut": {},
    "LeavePOut": {"p": 2},
    "LeaveOneGroupOut": {},
    "LeavePGroupsOut": {"n_groups": 2},
    "PredefinedSplit": {"test_fold": np.arange(30) % 4 - 1},
}
ROWS = np.arange(30)
every_splitter = pytest.mark.parametrize("name", ARGUMENTS)


def make(library, name):
    return getattr(library, name)(**ARGUMENTS[name])


def make_data(cv):
    return ROWS, ROWS % 2, ROWS // 3 if "Group" in type(cv).__name__ else None


def splits(cv):
    return cv.split(*make_data(cv))


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@every_splitter
def test_splitter_interface_matches_scikit_learn(name):
    actual, expected = make(foldwise, name), make(model_selection, name)
    assert isinstance(actual, type(expected))
    assert repr(actual) == repr(expected)
    assert vars(actual).keys() == vars(expected).keys()
    assert not hasattr(actual, "__iter__")
    assert actual.get_n_splits(*make_data(actual)) == len(list(splits(expected)))
    assert str(actual.get_metadata_routing()) == str(expected.get_metadata_routing())
    for method in ("__init__", "split", "get_n_splits"):
        assert parameters(getattr(actual, method)) == parameters(getattr(expected, method))


@every_splitter
def test_copies_give_the_same_folds(name):
    cv = make(foldwise, name)
    for copy in (pickle.loads(pickle.dumps(cv)), base.clone(cv, safe=False)):
        assert type(copy) is type(cv)
        assert_same_splits(splits(copy), splits(make(model_selection, name)))


def test_stored_splitters_open_and_give_their_stored_folds():
    stored = pickle.loads((Path(__file__).parents[1] / "stored/splitters-0.1.pickle").read_bytes())
    assert len(stored) == len(ARGUMENTS)
    for cv, first_splits in stored:
        assert_same_splits(list(splits(cv))[:3], first_splits)


def test_parameters_are_read_when_splitting():
    cv = foldwise.KFold()
    cv.n_splits, cv.shuffle, cv.random_state = 3, True, 7
    assert_same_splits(splits(cv), splits(model_selection.KFold(3, **SEEDED)))


def test_a_subclass_may_override_scikit_learns_hooks():
    class FirstRowOnly(foldwise.KFold):
        def _iter_test_indices(self, X, y=None, groups=None):
            yield [0]

    patched, repeated = foldwise.KFold(), foldwise.RepeatedKFold(n_repeats=1)
    patched._iter_test_indices, repeated.cv = FirstRowOnly()._iter_test_indices, FirstRowOnly
    for cv in (FirstRowOnly(), patched, repeated):
        assert [test.tolist() for _, test in cv.split(ROWS)] == [[0]]


@pytest.mark.parametrize("name", [name for name in ARGUMENTS if "Group" not in name])
def test_ignored_groups_warn_at_the_callers_line(name):
    with pytest.warns(UserWarning, match=f"ignored by {name}") as caught:
        make(foldwise, name).split(ROWS, ROWS % 2, ROWS)
    assert caught[0].filename == __file__


@every_splitter
def test_unequal_lengths_are_rejected(name):
    cv = make(foldwise, name)
    _, y, groups = make_data(cv)
    with pytest.raises(ValueError, match="must match"):
        list(cv.split(np.arange(200), y, groups))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: foldwise.KFold(1), "n_splits must be"),
        (lambda: foldwise.KFold(2.5), "n_splits must be"),
        (lambda: foldwise.KFold(10**30), "more than the number of rows"),
        (lambda: foldwise.KFold(shuffle="no"), "shuffle must be"),
        (lambda: foldwise.KFold(random_state=0), "random_state does nothing"),
        (lambda: foldwise.KFold(shuffle=True, random_state=-1), "random_state must be"),
        (lambda: foldwise.ShuffleSplit(random_state=2**32), "random_state must be"),
        (lambda: foldwise.ShuffleSplit(random_state="1"), "random_state must be"),
        (lambda: foldwise.ShuffleSplit(0), "n_splits must be"),
        (lambda: foldwise.ShuffleSplit(test_size=float("nan")), "test_size must be"),
        (lambda: foldwise.ShuffleSplit(test_size=0.6, train_size=0.6), "ask for more"),
        (lambda: foldwise.ShuffleSplit(train_size=0.01), "training set empty"),
        (lambda: foldwise.TimeSeriesSplit(3, gap=-3), "gap must be"),
        (lambda: foldwise.TimeSeriesSplit(3, test_size=-3), "test_size must be"),
        (lambda: foldwise.TimeSeriesSplit(3, max_train_size=-3), "max_train_size must be"),
        (lambda: foldwise.LeavePOut(0), "p must be"),
        (lambda: foldwise.LeavePGroupsOut(-1), "n_groups must be"),
        (lambda: foldwise.PredefinedSplit([0, 1] * 10), "test_fold has 20 rows but X has 30"),
        (lambda: foldwise.PredefinedSplit([0.2, 0.7]), "whole numbers"),
        (lambda: foldwise.PredefinedSplit(["a", "b"]), "whole numbers"),
        (lambda: foldwise.PredefinedSplit([0, np.nan]), "missing values"),
    ],
)
def test_bad_arguments_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        list(splits(build()))


def test_stratified_group_kfold_leaves_no_fold_empty():
    sizes = [22, 25, 13, 22, 11]
    y, groups = np.repeat([0, 1, 2, 0, 1], sizes), np.repeat(range(5), sizes)
    tests = [test for _, test in foldwise.StratifiedGroupKFold(5).split(y, y, groups)]
    assert sorted(map(len, tests)) == sorted(sizes)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([0, 1], "StratifiedKFold"),
        (np.array([0, 1], object), "StratifiedKFold"),
        ([[0.0], [1.0]], "StratifiedKFold"),
        ([0.5, 1], "KFold"),
        (np.eye(2), "KFold"),
        (None, "KFold"),
    ],
)
def test_check_cv_stratifies_one_column_of_classes(y, expected):
    assert type(foldwise.check_cv(3, y, classifier=True)) is getattr(foldwise, expected)
    assert type(foldwise.check_cv(3, y)) is foldwise.KFold
