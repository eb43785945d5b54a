"""train_test_split, shuffle and permutation."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection, utils

import foldwise
from support import CONTAINERS, assert_same_outcome, assert_same_splits


def make_mixed_frame(table):
    frame = pd.DataFrame(table, index=pd.Index(np.arange(len(table))[::-1] * 2, name="id"))
    whole = (table[:, 0] * 9).astype(int)
    for dtype in ("int8", "bool", "Int64", "category", "str", "object", "datetime64[s]"):
        frame[dtype] = pd.Series(whole, frame.index).astype(dtype)
    frame["object text"] = frame["str"].astype(object)
    frame = frame.rename(columns={1: 0}).rename_axis(columns="field")
    frame.attrs["source"] = "test"
    return frame


TABLES = {
    "C order": lambda table: table,
    "Fortran order": np.asfortranarray,
    "every other column": lambda table: table[:, ::2],
    "backwards": lambda table: table[::-1, ::-1],
    "broadcast": lambda table: np.broadcast_to(table[0], table.shape),
    "no columns": lambda table: table[:, :0],
    "3-D": lambda table: table.reshape(-1, 3, 4).transpose(0, 2, 1),
    "big-endian": lambda table: table.astype(">f4"),
    "objects": lambda table: table.astype(object),
    "records": lambda table: np.rec.fromarrays(table.T),
    "masked": lambda table: np.ma.masked_less(table, 0.5),
    "nested lists": lambda table: table.tolist(),
    "range": lambda table: range(len(table)),
    "coo_matrix": sparse.coo_matrix,
    "csc_array": sparse.csc_array,
    "pandas": pd.DataFrame,
    "pandas by row": lambda table: pd.DataFrame(table, copy=False),
    "pandas reordered": lambda table: pd.DataFrame(table)[[3, 2, 1]],
    "pandas sliced": lambda table: pd.DataFrame(np.repeat(table, 2, axis=0))[::2],
    "pandas mixed": make_mixed_frame,
    "named series": lambda table: pd.Series(table[:, 0], name="y").rename_axis("row"),
    "polars": pl.DataFrame,
    "pyarrow": lambda table: pa.table({"a": table[:, 0]}),
}


def assert_identical(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(actual, (pd.DataFrame, pd.Series)):
        kind = "frame" if actual.ndim == 2 else "series"
        getattr(pd.testing, f"assert_{kind}_equal")(actual, expected, check_exact=True)
        assert actual.attrs == expected.attrs
    elif sparse.issparse(actual):
        assert (actual != expected).nnz == 0
    elif isinstance(actual, np.ndarray):
        np.testing.assert_array_equal(actual, expected, strict=True)
        assert actual.flags.c_contiguous or not expected.flags.c_contiguous
    else:
        assert actual.equals(expected) if hasattr(actual, "equals") else actual == expected


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("row_count", [40, 60_000])
def test_containers_come_back_as_from_scikit_learn(kind, row_count):
    X = TABLES[kind](np.random.default_rng(0).random((row_count, 12)))
    found = foldwise.train_test_split(X, random_state=0)
    for actual, expected in zip(
        found, model_selection.train_test_split(X, random_state=0), strict=True
    ):
        assert_identical(actual, expected)
    assert_identical(foldwise.shuffle(X, random_state=1), utils.shuffle(X, random_state=1))


@pytest.mark.parametrize(
    "kind", [kind for kind in CONTAINERS if kind not in ("index", "pyarrow from polars")]
)
def test_columns_come_back_as_from_scikit_learn(kind):
    codes = np.arange(40) % 4
    y = CONTAINERS[kind](codes)
    found = foldwise.train_test_split(y, stratify=y, random_state=0)
    expected = model_selection.train_test_split(y, stratify=codes, random_state=0)
    for actual_subset, expected_subset in zip(found, expected, strict=True):
        assert_identical(actual_subset, expected_subset)


def test_an_index_stays_an_index():
    assert_identical(foldwise.shuffle(pd.Index([5, 6, 7]), random_state=0), pd.Index([7, 6, 5]))


def test_a_read_only_memmap(tmp_path):
    np.save(tmp_path / "X.npy", np.arange(60.0).reshape(20, 3))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_identical(foldwise.shuffle(X, random_state=0), utils.shuffle(X, random_state=0))


sizes = st.none() | st.integers(-1, 60) | st.floats(-0.1, 1.1) | st.sampled_from([0.07, 0.7])


@given(st.integers(0, 120), sizes, sizes, st.booleans(), st.booleans(), st.integers(0, 99))
def test_train_test_split_options_match_scikit_learn(
    row_count, test_size, train_size, shuffle, stratified, seed
):
    X = np.arange(row_count)
    options = {"test_size": test_size, "train_size": train_size, "shuffle": shuffle}
    options |= {"random_state": seed, "stratify": X % 3 if stratified else None}
    assert_same_outcome(
        lambda: [foldwise.train_test_split(X, **options)],
        lambda: [model_selection.train_test_split(X, **options)],
        assert_same_splits,
    )


def test_threads_copy_the_same_rows(backend):
    X = np.random.default_rng(0).random((200_000, 13))
    for held in (X, pd.DataFrame(X)):
        assert_identical(
            foldwise.shuffle(held, random_state=0), utils.shuffle(held, random_state=0)
        )


def test_numpys_false_does_not_shuffle():
    assert foldwise.train_test_split([1, 2, 3, 4], shuffle=np.False_) == [[1, 2, 3], [4]]


def test_a_run_of_rows_keeps_a_range_index():
    train, test = foldwise.train_test_split(pd.Series(range(20)), shuffle=False)
    assert type(train.index) is type(test.index) is pd.RangeIndex


def test_results_are_copies():
    X = np.zeros((8, 2))
    frame = pd.DataFrame(X, copy=False)
    for subset in foldwise.train_test_split(X, frame, shuffle=False):
        assert not np.shares_memory(np.asarray(subset), X)


def test_a_class_of_one_row_is_named():
    with pytest.raises(ValueError, match=r"only 1 \(1 in all\): 'rare'"):
        foldwise.train_test_split(range(9), stratify=["a"] * 8 + ["rare"])


@pytest.mark.parametrize("data", [{"a": [1], "b": [2]}, {1, 2}, 3, None, iter([1, 2])])
def test_inputs_without_rows_are_rejected(data):
    with pytest.raises(TypeError, match="an array, a data frame or a"):
        foldwise.train_test_split(data)


def test_shuffle_keeps_n_samples():
    X, y = np.arange(9), list("abcdefghi")
    actual, expected = (
        f(X, y, random_state=0, n_samples=4) for f in (foldwise.shuffle, utils.shuffle)
    )
    assert (actual[0].tolist(), actual[1]) == (expected[0].tolist(), expected[1])
    with pytest.raises(ValueError, match="n_samples"):
        foldwise.shuffle(X, n_samples=10)


@pytest.mark.parametrize("n", [0, 1, 2, 255, 256, 257, 1025, 65_536, 65_537, 300_000])
def test_permutation_is_numpys(n, backend):
    assert_identical(foldwise.permutation(n, 4), np.random.RandomState(4).permutation(n))
    actual, expected = np.random.default_rng(4), np.random.default_rng(4)
    assert_identical(foldwise.permutation(n, actual), expected.permutation(n))
    assert actual.random() == expected.random()


@given(
    seed=st.integers(0, 99),
    density=st.sampled_from([0, 0.1, 1]),
    index_dtype=st.sampled_from([np.int32, np.int64]),
)
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csr_matrix])
def test_sparse_rows_keep_their_entries_and_order(container, seed, density, index_dtype):
    matrix = container(sparse.random_array((30, 7), density=density, rng=seed, dtype=np.float32))
    matrix = matrix[:, ::-1]
    matrix.indices, matrix.indptr = (
        matrix.indices.astype(index_dtype),
        matrix.indptr.astype(index_dtype),
    )
    actual = foldwise.train_test_split(matrix, random_state=seed)
    expected = model_selection.train_test_split(matrix, random_state=seed)
    for subset, reference in zip(actual, expected, strict=True):
        assert (type(subset), subset.shape, subset.dtype) == (
            container,
            reference.shape,
            np.float32,
        )
        for name in ("data", "indices", "indptr"):
            np.testing.assert_array_equal(getattr(subset, name), getattr(reference, name))


def test_large_arrow_table_keeps_its_schema_and_nulls():
    values = np.arange(60_000)
    columns = {
        "chunked": pa.chunked_array([values[:7], values[7:]]),
        "float": values.astype(np.float32),
        "null": pa.array(values, mask=values % 3 == 0),
        "text": values.astype(str),
    }
    table = pa.table(columns, metadata={"source": "test"})
    *subsets, train, test = foldwise.train_test_split(table, values, random_state=0)
    for subset, rows in zip(subsets, (train, test), strict=True):
        assert subset.equals(table.take(rows), check_metadata=True)
