"""What the differential tests share."""

import subprocess
import sys
import textwrap
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def capture_outcome(work):
    """The result or the exception of `work`, and the categories of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = work()
            result = list(result) if isinstance(result, Iterator) else result
        except (ValueError, TypeError, NotImplementedError) as error:
            result = error
    # NumPy's own warnings, and a note about a confusion matrix that the caller never sees.
    noise = ("encountered in", "Mean of empty", "A single label", "The number of unique classes")
    # scikit-learn has no such warning. test_subset_sizes.py checks exactly when it is given.
    noise += ("too rare for these sizes",)
    return result, {w.category for w in caught if not any(text in str(w.message) for text in noise)}


def assert_same_outcome(compute_actual, compute_expected, assert_same):
    (actual, actual_warnings), (expected, expected_warnings) = (
        capture_outcome(compute_actual),
        capture_outcome(compute_expected),
    )
    if isinstance(expected, Exception):
        kind = next(k for k in (ValueError, TypeError, Exception) if isinstance(expected, k))
        assert isinstance(actual, kind), f"expected {expected!r}, got {actual!r}"
    elif isinstance(actual, Exception):
        raise actual
    else:
        assert_same(actual, expected)
        assert actual_warnings == expected_warnings


def assert_same_splits(actual, expected):
    for actual_split, expected_split in zip(actual, expected, strict=True):
        for actual_indices, expected_indices in zip(actual_split, expected_split, strict=True):
            assert actual_indices.dtype == np.int64
            assert np.array_equal(actual_indices, expected_indices)


def assert_close(actual, expected):
    """Counts exactly, and floats to 1e-12; near zero, of the 1 that they were subtracted from."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        actual, expected = tuple(actual.values()), tuple(expected.values())
    if isinstance(expected, tuple):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_close(actual_item, expected_item)
    elif expected is None or isinstance(expected, str):
        assert actual == expected
    else:
        assert np.shape(actual) == np.shape(expected)
        scale = np.abs(np.nan_to_num(expected, posinf=0, neginf=0)).max(initial=1)
        np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=2e-14 * scale)


def run_python(code):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def words(codes):
    """Text that sorts as the codes do."""
    return np.char.add("é", np.char.zfill(codes.astype(str), 6))


def make_unaligned(values):
    array = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype)
    array[:] = values
    return array


def make_read_only(values):
    array = values.copy()
    array.flags.writeable = False
    return array


def _reversed_categories(codes):
    return pd.Categorical(words(codes), ["unused", *np.unique(words(codes))[::-1]], ordered=True)


def _chunked(array):
    return pa.chunked_array([array[:3], array[3:]])


# Each holds non-negative integer codes, below 30,000, as other values with the same order.
NUMBER_CONTAINERS = {
    "int64": lambda codes: codes,
    "int16": lambda codes: codes.astype(np.int16),
    "uint32": lambda codes: codes.astype(np.uint32),
    "float32": lambda codes: codes.astype(np.float32),
    "big-endian": lambda codes: codes.astype(">i4"),
    "strided": lambda codes: np.repeat(codes, 2)[::2],
    "backwards": lambda codes: codes[::-1].copy()[::-1],
    "unaligned": make_unaligned,
    "read-only": make_read_only,
    "unmasked": np.ma.array,
    "column": lambda codes: codes[:, None],
    "object ints": lambda codes: codes.astype(object),
    "list": lambda codes: codes.tolist(),
    "tuple": lambda codes: tuple(codes.tolist()),
    "series": lambda codes: pd.Series(codes, index=np.arange(len(codes))[::-1]),
    "index": pd.Index,
    "frame": pd.DataFrame,
    "nullable": lambda codes: pd.Series(codes, dtype="Int64"),
    "arrow-backed": lambda codes: pd.Series(codes, dtype="int64[pyarrow]"),
    "category of ints": lambda codes: pd.Series(codes, dtype="category"),
    "polars": pl.Series,
    "polars frame": lambda codes: pl.DataFrame({"a": codes}),
    "pyarrow": pa.array,
    "pyarrow chunks": lambda codes: _chunked(pa.array(codes)),
    "pyarrow table": lambda codes: pa.table({"a": codes}),
}
TEXT_CONTAINERS = {
    "text": words,
    "long text": lambda codes: np.char.add("x" * 40, words(codes)),
    "big-endian text": lambda codes: words(codes).astype(">U9"),
    "StringDType": lambda codes: words(codes).astype(np.dtypes.StringDType()),
    "list of text": lambda codes: words(codes).tolist(),
    "object text": lambda codes: pd.Series(words(codes), dtype=object),
    "pandas text": lambda codes: pd.Series(words(codes), dtype="string[pyarrow]"),
    "pandas python text": lambda codes: pd.Series(words(codes), dtype="string[python]"),
    "categorical": _reversed_categories,
    "category series": lambda codes: pd.Series(_reversed_categories(codes)),
    "polars text": lambda codes: pl.Series(words(codes)),
    "polars categorical": lambda codes: pl.Series(words(codes)).cast(pl.Categorical),
    "pyarrow text": lambda codes: _chunked(pa.array(words(codes).tolist())),
    "pyarrow from polars": lambda codes: pa.table(
        pl.DataFrame({"a": words(codes)}).cast(pl.Categorical)
    )["a"],
    "pyarrow dictionary": lambda codes: pa.array(words(codes).tolist()).dictionary_encode(),
}
OTHER_CONTAINERS = {
    "negative": lambda codes: codes - 7,
    "scattered": lambda codes: codes * 1_000_000_007,
    "huge uint64": lambda codes: codes.astype(np.uint64) + np.uint64(2**63 - 2),
    "huge nullable": lambda codes: pd.Series(codes + 2**60, dtype="Int64"),
    "huge list": lambda codes: [2**70 + code for code in codes.tolist()],
    "polars 128": lambda codes: pl.Series(codes).cast(pl.Int128),
    "0-d arrays": lambda codes: list(map(np.array, codes)),
    "huge floats": lambda codes: codes * 1e30,
    "longdouble": lambda codes: codes.astype(np.longdouble),
    "bytes": lambda codes: np.char.encode(words(codes)),
    "dates": lambda codes: codes.astype("datetime64[D]"),
    "zoned dates": lambda codes: pd.Series(pd.to_datetime(codes, unit="D", utc=True)),
    "polars dates": lambda codes: pl.Series(codes.astype("datetime64[D]")),
    "durations": lambda codes: codes.astype("timedelta64[ns]"),
}
CONTAINERS = NUMBER_CONTAINERS | TEXT_CONTAINERS | OTHER_CONTAINERS
