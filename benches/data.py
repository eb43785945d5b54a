"""Seeded inputs for the suites."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

SMALL, MILLION, LARGE = 1_000, 1_000_000, 10_000_000


def codes(rows: int, distinct: int, seed: int = 0) -> np.ndarray:
    """Equally many rows of each value, in random order."""
    return np.random.default_rng(seed).permutation(np.arange(rows) % distinct)


def words(values: np.ndarray) -> np.ndarray:
    return np.array([f"label_{value}" for value in range(values.max() + 1)])[values]


def table(rows: int, columns: int = 20) -> np.ndarray:
    return np.random.default_rng(0).random((rows, columns))


# Containers for a column of labels.
CONTAINERS: dict[str, Callable[[np.ndarray], Any]] = {
    "bool": lambda values: values % 2 == 0,
    "int8": lambda values: values.astype(np.int8),
    "float32": lambda values: values.astype(np.float32),
    "sorted": np.sort,
    "strided": lambda values: np.repeat(values, 2)[::2],
    "scattered ids": lambda values: values * 1_000_000_007,
    "list": lambda values: values.tolist(),
    "list of str": lambda values: words(values).tolist(),
    "NumPy str": words,
    "pandas int": pd.Series,
    "pandas nullable": lambda values: pd.Series(values, dtype="Int64"),
    "pandas object": lambda values: pd.Series(words(values), dtype=object),
    "polars int": pl.Series,
    "pyarrow int": pa.array,
    "pandas str": lambda values: pd.Series(words(values)),
    "pandas category": lambda values: pd.Series(words(values), dtype="category"),
    "polars str": lambda values: pl.Series(words(values)),
    "pyarrow str": lambda values: pa.array(words(values).tolist()),
}
NUMERIC_CONTAINERS: dict[str, Callable[[np.ndarray], Any]] = {
    **{name: CONTAINERS[name] for name in ("int8", "float32", "sorted", "strided", "list")},
    "tied": lambda values: (values / 20).round(),
    "skewed": lambda values: values**8,
    "pandas": pd.Series,
    "pandas nullable": lambda values: pd.Series(values, dtype="Float64"),
    "polars": pl.Series,
    "pyarrow": pa.array,
}


def mixed_frame(values: np.ndarray) -> pd.DataFrame:
    frame = pd.DataFrame(values)
    for column in range(0, 20, 4):
        frame[column] = (frame[column] * 100).astype(np.int32)
    frame[1] = frame[0].astype("category")
    return frame


TABLES: dict[str, Callable[[np.ndarray], Any]] = {
    "float64": np.asarray,
    "float32": lambda values: values.astype(np.float32),
    "int8": lambda values: (values * 99).astype(np.int8),
    "Fortran order": np.asfortranarray,
    "strided": lambda values: values[:, ::2],
    "list": lambda values: values[:, 0].tolist(),
    "sparse": lambda values: sparse.csr_array(values * (values < 0.2)),
    "pandas": pd.DataFrame,
    "pandas by column": lambda values: pd.DataFrame(dict(enumerate(values.T))),
    "pandas mixed": mixed_frame,
    "polars": pl.DataFrame,
    "pyarrow": lambda values: pl.DataFrame(values).to_arrow(),
}
