"""The data sets of the jobs suite. Each loader returns (X, y)."""

import ast
import os
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

type Data = tuple[Any, Any]

DOCUMENTS_PER_PACKAGE = 800
MIN_DOCUMENT_LENGTH = 301


class MissingDataError(Exception):
    """A data file that is not part of the repository was not found."""


@cache
def load_digits() -> Data:
    return datasets.load_digits(return_X_y=True)


@cache
def load_breast_cancer() -> Data:
    return datasets.load_breast_cancer(return_X_y=True)


@cache
def load_synthetic() -> Data:
    return datasets.make_classification(
        n_samples=20_000, n_features=40, n_informative=15, flip_y=0.05, random_state=0
    )


@cache
def load_ames() -> Data:
    """House sales with numeric and text columns, without identifiers; y is the log price."""
    directory = os.environ.get("FOLDWISE_DATA")
    if not directory or not (path := Path(directory, "Ames.csv")).is_file():
        raise MissingDataError("set FOLDWISE_DATA to a directory that contains Ames.csv")
    sales = pd.read_csv(path).drop(columns=["PID", "GeoRefNo", "Prop_Addr"])
    log_price = np.log(sales.pop("SalePrice"))
    return sales, log_price


def read_long_docstrings(package_name: str) -> Iterator[str]:
    root = Path(find_spec(package_name).origin).parent
    for path in sorted(root.rglob("*.py")):
        if "tests" in path.relative_to(root).parts:
            continue
        nodes = ast.walk(ast.parse(path.read_bytes()))
        definitions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
        docstrings = filter(None, map(ast.get_docstring, definitions))
        yield from (text for text in docstrings if len(text) >= MIN_DOCUMENT_LENGTH)


@cache
def load_docstrings() -> Data:
    """A text corpus that needs no download: docstrings, labeled with their package."""
    documents, labels = [], []
    for package_name in ("numpy", "pandas", "scipy", "sklearn"):
        for text in islice(read_long_docstrings(package_name), DOCUMENTS_PER_PACKAGE):
            documents.append(text)
            labels.append(package_name)
    return documents, np.array(labels)
