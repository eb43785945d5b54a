"""The same indices, errors, warnings and generator states as scikit-learn."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import model_selection

import foldwise
from support import assert_same_outcome, assert_same_splits, capture_outcome

seeds = st.integers(0, 2**32 - 1)
sizes = st.none() | st.integers(1, 40) | st.floats(0.01, 0.99)
FOLDS = st.fixed_dictionaries({"n_splits": st.integers(2, 9)}) | st.fixed_dictionaries(
    {"n_splits": st.integers(2, 9), "shuffle": st.just(True), "random_state": seeds}
)
REPEATS = st.fixed_dictionaries(
    {"n_splits": st.integers(2, 5), "n_repeats": st.integers(1, 3), "random_state": seeds}
)
SAMPLES = st.fixed_dictionaries(
    {"n_splits": st.integers(1, 3), "test_size": sizes, "train_size": sizes, "random_state": seeds}
)
OPTIONS = {
    "KFold": FOLDS,
    "StratifiedKFold": FOLDS,
    "GroupKFold": FOLDS,
    "StratifiedGroupKFold": FOLDS,
    "RepeatedKFold": REPEATS,
    "RepeatedStratifiedKFold": REPEATS,
    "ShuffleSplit": SAMPLES,
    "StratifiedShuffleSplit": SAMPLES,
    "GroupShuffleSplit": SAMPLES,
    "TimeSeriesSplit": st.fixed_dictionaries(
        {
            "n_splits": st.integers(2, 6),
            "gap": st.integers(0, 9),
            "test_size": st.none() | st.integers(1, 20),
            "max_train_size": st.none() | st.integers(0, 50),
        }
    ),
    "LeaveOneOut": st.just({}),
    "LeaveOneGroupOut": st.just({}),
}
RANDOM = {
    name: {"n_splits": 3} | ({"shuffle": True} if options is FOLDS else {})
    for name, options in OPTIONS.items()
    if options in (FOLDS, REPEATS, SAMPLES)
}


def dataset(row_count, classes, groups, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, row_count, p=rng.dirichlet(np.full(classes, 3.0)))
    return np.empty((row_count, 0)), y, rng.integers(0, groups, row_count)


def splits(library, name, options, X, y, groups):
    return getattr(library, name)(**options).split(X, y, groups if "Group" in name else None)


def assert_parity(name, options, *data):
    assert_same_outcome(
        lambda: splits(foldwise, name, options, *data),
        lambda: splits(model_selection, name, options, *data),
        assert_same_splits,
    )


datasets = st.builds(dataset, st.integers(1, 700), st.integers(1, 20), st.integers(1, 60), seeds)


@pytest.mark.parametrize("name", OPTIONS)
@given(data=datasets, draw=st.data())
def test_small_inputs_match_scikit_learn(name, data, draw):
    options = draw.draw(OPTIONS[name])
    if name == "StratifiedGroupKFold":
        expected, _ = capture_outcome(lambda: splits(model_selection, name, options, *data))
        assume(isinstance(expected, Exception) or all(len(test) for _, test in expected))
    assert_parity(name, options, *data)


@given(row_count=st.integers(1, 9), p=st.integers(1, 4), seed=seeds)
def test_leave_p_out_matches_scikit_learn(row_count, p, seed):
    assert_parity("LeavePOut", {"p": p}, *dataset(row_count, 2, 2))
    assert_parity("LeavePGroupsOut", {"n_groups": p}, *dataset(40, 2, row_count, seed))


@given(st.lists(st.integers(-2, 6), min_size=1, max_size=200))
def test_predefined_split_matches_scikit_learn(folds):
    assert_parity("PredefinedSplit", {"test_fold": folds}, folds, None, None)


@pytest.mark.parametrize("name", RANDOM)
def test_inputs_past_every_threshold(name, backend):
    options = RANDOM[name] | {"random_state": 1} | ({"n_repeats": 2} if "Rep" in name else {})
    data = dataset(450_001, 7, 900)
    assert_parity(name, options, *data)
    if "shuffle" in options and name != "StratifiedGroupKFold":
        assert_parity(name, {}, *data)


@pytest.mark.parametrize(
    ("name", "n_splits", "classes", "groups"),
    [
        ("KFold", 257, 2, 2),
        ("StratifiedKFold", 300, 5, 2),
        ("StratifiedKFold", 3, 3000, 2),
        ("GroupKFold", 300, 2, 70_000),
        ("StratifiedGroupKFold", 3, 9000, 300),
        ("StratifiedGroupKFold", 3, 200, 300),
        ("StratifiedGroupKFold", 20, 1, 300),
        ("StratifiedGroupKFold", 12, 9, 300),
    ],
)
def test_many_folds_classes_or_groups(name, n_splits, classes, groups):
    options = {"n_splits": n_splits, "shuffle": True, "random_state": 2}
    assert_parity(name, options, *dataset(200_000 if groups > 1000 else 60_000, classes, groups))


@pytest.mark.parametrize("name", RANDOM)
@pytest.mark.parametrize("row_count", [300, 30_000])
@pytest.mark.parametrize("source", ["global", "MT19937", "PCG64"])
def test_shared_state_advances_split_by_split(name, row_count, source):
    def draws_between_splits(library):
        np.random.seed(3)
        state = None if source == "global" else np.random.RandomState(getattr(np.random, source)(3))
        drawn = state or np.random
        drawn.standard_normal()  # Leaves a second value cached in the state.
        pending = splits(
            library, name, RANDOM[name] | {"random_state": state}, *dataset(row_count, 3, 40)
        )
        draws = [drawn.randint(2**30)]
        for train, test in pending:
            draws += [train.tolist(), test.tolist(), drawn.randint(2**30)]
        return [*draws, drawn.standard_normal()]

    assert draws_between_splits(foldwise) == draws_between_splits(model_selection)


@pytest.mark.parametrize("name", RANDOM)
def test_a_generator_is_used_and_advanced(name):
    def first_test(generator):
        options = RANDOM[name] | {"random_state": generator}
        rows = np.arange(600)
        return next(splits(foldwise, name, options, rows, rows % 3, rows // 6))[1].tolist()

    generator = np.random.default_rng(0)
    assert first_test(generator) == first_test(np.random.default_rng(0)) != first_test(generator)


@pytest.mark.parametrize("columns", [1, 3])
def test_strata_of_a_table_are_ordered_as_text(columns):
    y = np.random.default_rng(0).choice([2, 10, -1], (900, columns))
    for table in (y, y.tolist(), y / 2):
        assert_parity("StratifiedShuffleSplit", {"random_state": 0}, y, table, None)


@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("options", [{}, {"shuffle": True, "random_state": 5}])
def test_assign_folds_matches_the_classes(stratified, grouped, options):
    X, y, groups = dataset(500, 3, 40)
    name = "Stratified" * stratified + "Group" * grouped + "KFold"
    folds = foldwise.assign_folds(
        500, stratify=y if stratified else None, groups=groups if grouped else None, **options
    )
    for fold, (_, test) in enumerate(splits(model_selection, name, options, X, y, groups)):
        assert np.array_equal(np.flatnonzero(folds == fold), test)


@pytest.mark.parametrize(
    ("n_splits", "dtype"), [(256, "u1"), (257, "u2"), (65_536, "u2"), (65_537, "u4")]
)
def test_assign_folds_uses_the_smallest_type(n_splits, dtype):
    folds = foldwise.assign_folds(70_000, n_splits)
    assert (folds.dtype, folds.max()) == (dtype, n_splits - 1)
