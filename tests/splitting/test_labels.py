"""Labels and groups as people hold them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import model_selection

import foldwise
from support import CONTAINERS, assert_same_splits

GROUP_SPLITTERS = [
    foldwise.GroupKFold(2),
    foldwise.GroupKFold(2, shuffle=True, random_state=0),
    foldwise.StratifiedGroupKFold(2),
    foldwise.GroupShuffleSplit(random_state=0),
    foldwise.LeaveOneGroupOut(),
    foldwise.LeavePGroupsOut(2),
]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(("row_count", "distinct"), [(60, 6), (5000, 300)])
def test_every_container_gives_the_folds_of_plain_integers(container, row_count, distinct):
    codes = np.random.default_rng(0).permutation(row_count) % distinct
    held = CONTAINERS[container](codes)
    for name, argument in [("StratifiedKFold", "y"), ("GroupKFold", "groups")]:
        actual, expected = (
            getattr(library, name)(3, shuffle=True, random_state=0)
            for library in (foldwise, model_selection)
        )
        assert_same_splits(
            actual.split(held, **{argument: held}), expected.split(codes, **{argument: codes})
        )


@pytest.mark.parametrize("container", ["int64", "scattered", "text", "long text", "float32"])
@pytest.mark.parametrize("distinct", [10, 20_000])
def test_threads_encode_as_one_does(container, distinct, backend):
    codes = np.random.default_rng(0).integers(0, distinct, 450_000)
    assert_same_splits(
        foldwise.GroupKFold(2).split(codes, groups=CONTAINERS[container](codes)),
        model_selection.GroupKFold(2).split(codes, groups=codes),
    )


@pytest.mark.parametrize(
    ("groups", "distinct"),
    [
        (pd.Series(2**60 + 100 * np.arange(12), dtype="Int64"), 12),
        (pd.DataFrame({"id": 2**60 + np.arange(12), "weight": 0.5}), 12),
        ([2**60, 2**60 + 1, 0.0], 3),
        ([[2**60, 0.5], [2**60 + 1, 0.5]], 2),
        (np.array([0.0, -0.0, 0.5]), 2),
        (np.array([0, 1, 2], np.uint8).view(bool), 2),
        (np.array([1, 2, 2], np.float16), 2),
        ([Decimal("1.5"), Decimal("1.50"), Decimal(2)], 2),
        (pa.DictionaryArray.from_arrays([0, 1, 2], ["a", "b", "a"]), 2),
        (pa.chunked_array([pa.array(pd.Categorical(range(k, k + 99))) for k in (0, 99)]), 198),
        (pd.MultiIndex.from_arrays([[1, 1, 1], ["a", "b", "a"]]), 2),
    ],
)
def test_distinct_values_stay_distinct(groups, distinct):
    assert foldwise.LeaveOneGroupOut().get_n_splits(groups=groups) == distinct


@pytest.mark.parametrize("cv", GROUP_SPLITTERS, ids=repr)
@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ndarray.tolist,
        pd.DataFrame,
        pl.DataFrame,
        pl.Series,
        lambda pairs: pl.Series(pairs.tolist()),
        lambda pairs: pl.DataFrame(pairs).to_struct(),
        lambda pairs: pl.DataFrame(pairs).to_struct().to_arrow(),
    ],
)
def test_each_distinct_row_is_one_group(cv, convert):
    rows = np.arange(24)
    pairs = np.column_stack([rows % 3, rows % 2])
    assert_same_splits(
        cv.split(rows, rows // 12, convert(pairs)), cv.split(rows, rows // 12, pairs @ [2, 1])
    )


def insert_missing(present, gap, repeats):
    return [present, present, gap, present, gap, present] * repeats


GAPS = {
    "floats": lambda n: np.array(insert_missing(1.0, np.nan, n)),
    "objects": lambda n: np.array(insert_missing(1, np.nan, n), object),
    "None": lambda n: insert_missing("a", None, n),
    "nullable": lambda n: pd.Series(insert_missing(1, None, n), dtype="Int64"),
    "boolean": lambda n: pd.Series(insert_missing(True, None, n), dtype="boolean"),
    "string": lambda n: pd.Series(insert_missing("a", None, n), dtype="string"),
    "category": lambda n: pd.Series(insert_missing("a", None, n), dtype="category"),
    "dates": lambda n: np.array(insert_missing("2020-01-01", "NaT", n), "datetime64[D]"),
    "masked": lambda n: np.ma.masked_equal(insert_missing(1, 0, n), 0),
    "polars": lambda n: pl.Series(insert_missing(1, None, n)),
    "polars text": lambda n: pl.Series(insert_missing("a", None, n)),
    "pyarrow text": lambda n: pa.array(insert_missing("a", None, n)),
    "pyarrow dictionary": lambda n: pa.array(insert_missing("a", None, n)).dictionary_encode(),
    "second column": lambda n: pd.DataFrame({"a": 1, "b": insert_missing(1, None, n)}),
    "tuples": lambda n: pd.Series(insert_missing((1, 2), (1, None), n)),
}


@pytest.mark.parametrize("kind", GAPS)
@pytest.mark.parametrize("repeats", [1, 1000])
def test_missing_groups_are_counted_and_located(kind, repeats):
    rows = np.arange(6 * repeats)
    message = f"groups has missing values: {2 * repeats} of {6 * repeats} rows, the first at row 2"
    for cv in GROUP_SPLITTERS:
        with pytest.raises(ValueError, match=message):
            list(cv.split(rows, rows % 2, GAPS[kind](repeats)))


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        ([1, "a", "1", 1], TypeError, "type int and str"),
        ([1, "a", "1", 1], ValueError, "type int and str"),
        ([0.5, 0.5, 1, 1], ValueError, "continuous"),
        (np.array([0.5, 0.5, 1, 1]), ValueError, "continuous"),
        (np.array([np.inf, np.inf, 1, 1]), ValueError, "infinite values"),
        ([np.inf, np.inf, 1, 1], ValueError, "infinite values"),
        (np.array([1j, 1j, 1, 1]), ValueError, "complex numbers"),
        (np.eye(4), ValueError, "one column"),
        (np.zeros((4, 1, 1)), ValueError, "1 or 2 dimensions"),
        ([[1], [1, 2], [1], [1]], ValueError, "different lengths"),
        ([{}, {}, {}, {}], TypeError, "cannot be labels"),
        (sparse.csr_array(np.ones((4, 1))), TypeError, "dense"),
        ({1, 2, 3, 4}, TypeError, "one value per row"),
        (None, ValueError, "required"),
        ([0, 1], ValueError, "X has 4 rows but y has 2"),
    ],
)
def test_bad_labels_are_named(y, error, message):
    with pytest.raises(error, match=message):
        list(foldwise.StratifiedKFold(2).split(range(4), y))


@pytest.mark.parametrize(
    "values",
    [
        [at * 7919 % 3001 for at in range(3000)],
        [2**63 - 9 + at for at in range(3000)][::-1],
        [f"é{at}" for at in range(3000)],
        [f"{at // 2}" + "\0" * (at % 2) for at in range(3000)],
    ],
)
def test_many_python_objects_keep_their_order(values):
    tests = [test.item() for _, test in foldwise.LeaveOneGroupOut().split(values, groups=values)]
    assert [values[at] for at in tests] == sorted(values)
