"""The estimator after a transformer shortcut gets exactly what scikit-learn would give it."""

import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import foldwise
from foldwise._inputs.containers import count_rows

SEEDS = st.integers(0, 2**32 - 1)
run_examples = settings(max_examples=50, deadline=None, derandomize=True, database=None)


def describe_input(X):
    """A value that is equal only for inputs that no estimator can tell apart."""
    if sparse.issparse(X):
        arrays = X.data, X.indices, X.indptr
        return type(X), X.shape, bool(X.has_sorted_indices), *map(describe_input, arrays)
    values = repr(X.tolist()) if X.dtype == object else X.tobytes()
    return type(X), X.dtype, X.shape, X.flags.c_contiguous, X.flags.f_contiguous, values


class InputRecorder(RegressorMixin, BaseEstimator):
    inputs: ClassVar[list] = []

    def fit(self, X, y):
        self.inputs.append(describe_input(X))
        self.is_fitted_ = True
        return self

    def predict(self, X):
        self.inputs.append(describe_input(X))
        return np.zeros(X.shape[0])


def record_search(module, step, grid, X, splits):
    """Return the model's inputs, the warnings, and the error if there is one."""
    model = Pipeline([("step", step), ("model", InputRecorder())])
    grid = {f"step__{name}": values for name, values in grid.items()}
    search = module.GridSearchCV(
        model,
        grid,
        cv=splits,
        scoring="neg_mean_squared_error",
        refit=False,
        error_score="raise",
        return_train_score=True,
    )
    InputRecorder.inputs.clear()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            search.fit(X, np.arange(count_rows("X", X)) % 3)
        except (ValueError, TypeError, AttributeError, ZeroDivisionError) as error:
            return set(), set(), (type(error), str(error))
    messages = {str(each.message) for each in caught}
    return set(InputRecorder.inputs), messages, None


def assert_same_inputs(step, X, grid=None):
    """Compare with scikit-learn on shuffled splits, and return the profile."""
    splitter = model_selection.ShuffleSplit(2, test_size=0.3, random_state=0)
    splits = list(splitter.split(np.arange(count_rows("X", X))))
    with foldwise.profile() as profile:
        inputs, messages, error = record_search(foldwise, step, grid or {}, X, splits)
    expected = record_search(model_selection, step, grid or {}, X, splits)
    assert (messages, error) == expected[1:]
    differing_count = len(inputs ^ expected[0])
    assert differing_count == 0
    return profile


def choose(rng, *options):
    return options[rng.integers(len(options))]


def make_strings(rng, missing_values=(np.nan,), row_count=30):
    values = np.array(["b", *missing_values, "a", "", "é", "none", "Z", "zz"], dtype=object)
    weights = 0.6 ** np.arange(len(values))
    return rng.choice(values, (row_count, rng.integers(1, 4)), p=weights / weights.sum())


def convert_strings(rng, strings):
    frame = pd.DataFrame(strings, dtype=object).add_prefix("c")
    columns = {
        name: [each if isinstance(each, str) else None for each in column]
        for name, column in frame.items()
    }
    return choose(
        rng,
        strings,
        np.asfortranarray(strings),
        strings.astype(str),
        strings.tolist(),
        frame,
        pd.DataFrame(strings, dtype=object, copy=False),
        frame.astype("str"),
        frame.astype("string"),
        frame.astype("category"),
        pl.DataFrame(columns),
        pl.DataFrame(columns).cast(pl.Categorical),
        frame.assign(number=rng.choice([1, 2, 2.5, np.nan], len(frame)), flag=frame.c0 == "b"),
        frame.assign(number=pd.array(rng.choice([1, 2, None], len(frame)), "Int64")),
        frame.assign(number=pd.Categorical(rng.choice([3, 1, None], len(frame)), [3, 1])),
    )


def make_encoder(rng):
    limits = {
        "min_frequency": choose(rng, None, None, 2, 4, 0.2),
        "max_categories": choose(rng, None, None, 1, 2, 3),
        "dtype": choose(rng, np.float64, np.float64, np.float32, np.int64),
    }
    if rng.random() < 0.6:
        return OneHotEncoder(
            drop=choose(rng, None, None, "first", "if_binary"),
            handle_unknown=choose(rng, "ignore", "ignore", "infrequent_if_exist", "warn", "error"),
            sparse_output=choose(rng, False, True),
            **limits,
        )
    unknown_value = choose(rng, None, -1, -1, np.nan, 3, 99)
    return OrdinalEncoder(
        handle_unknown="error" if unknown_value is None else "use_encoded_value",
        unknown_value=unknown_value,
        encoded_missing_value=choose(rng, np.nan, -2, 2),
        **limits,
    )


@run_examples
@given(SEEDS)
def test_encoders_equal_refitting(seed):
    rng = np.random.default_rng(seed)
    strings = make_strings(rng, choose(rng, (), (np.nan,), (None, np.nan, float("nan"))))
    with sklearn.config_context(sparse_interface=choose(rng, "spmatrix", "sparray")):
        assert_same_inputs(make_encoder(rng), convert_strings(rng, strings))


@run_examples
@given(SEEDS)
def test_string_imputer_equals_refitting(seed):
    rng = np.random.default_rng(seed)
    missing_value = choose(rng, np.nan, np.nan, None, "?")
    strings = make_strings(rng, choose(rng, (missing_value,), (missing_value,), (np.nan, None)))
    imputer = SimpleImputer(
        missing_values=missing_value,
        strategy=choose(rng, "constant", "most_frequent"),
        fill_value=choose(rng, None, "none", "0", "ü"),
    )
    step = choose(rng, imputer, make_pipeline(imputer, make_encoder(rng)))
    if rng.random() < 0.3:
        step = make_column_transformer((step, list(range(strings.shape[1]))))
    assert_same_inputs(step, convert_strings(rng, strings))


@run_examples
@given(SEEDS)
def test_numeric_imputer_equals_refitting(seed):
    rng = np.random.default_rng(seed)
    values = [np.nan, 0.1, 0.1 + 1e-7, 0.7, 0.0, choose(rng, -0.0, 3.3), rng.normal()]
    X = rng.choice(values, (choose(rng, 5, 40, 41), 5)).astype(choose(rng, "f4", "f8"))
    frame = pd.DataFrame(X).add_prefix("c")
    X = choose(
        rng,
        X,
        np.asfortranarray(X),
        X.tolist(),
        frame,
        pd.DataFrame(X, copy=False),
        frame.assign(count=np.arange(len(X))),
        frame.astype("Float32"),
        pl.DataFrame(X, orient="row"),
        pl.DataFrame(X, orient="row").fill_nan(None).cast({"column_0": pl.Int16}),
        pl.DataFrame(X, orient="row").fill_nan(None).cast(pl.Int64),
    )
    step = SimpleImputer(strategy=choose(rng, "mean", "median"), add_indicator=rng.random() < 0.4)
    if rng.random() < 0.5:
        columns = choose(rng, [0, 2, 4], [3, 0, 1], [1], slice(1, 4))
        step = make_column_transformer((make_pipeline(step, StandardScaler()), columns))
    assert_same_inputs(step, X)


def make_documents(rng):
    words = ["the", "a", "It's", "x_1", "Café", "cafe", "İZ", "b-c", "42", "ß", "\x1c", "dog.\n"]
    words += [f"word{index}" for index in range(30)]
    return [" ".join(rng.choice(words, rng.integers(0, 9))) for _ in range(20)]


@run_examples
@given(SEEDS)
def test_vectorizers_equal_refitting(seed):
    rng = np.random.default_rng(seed)
    params = {
        "analyzer": choose(rng, "word", "word", "word", "word", "char", "char_wb"),
        "ngram_range": choose(rng, (1, 1), (1, 2), (2, 3)),
        "lowercase": choose(rng, True, False),
        "strip_accents": choose(rng, None, "ascii", "unicode"),
        "stop_words": choose(rng, None, None, None, "english", ["dog"], ["It's"]),
        "binary": choose(rng, False, True),
        "max_df": choose(rng, 1.0, 0.3, 4),
    } | choose(rng, {}, {}, {"token_pattern": r"\S+"}, {"dtype": np.float32})
    weights = {"norm": choose(rng, "l1", "l2", None), "sublinear_tf": choose(rng, False, True)}
    step = choose(rng, CountVectorizer(**params), TfidfVectorizer(**params, **weights))
    documents = make_documents(rng)
    encoded = [document.encode() for document in documents]
    containers = np.array(documents), pd.Series(documents), pl.Series(documents)
    X = choose(rng, documents, encoded, *containers)
    grid = {"min_df": [choose(rng, 0.0, 1, 2, 0.1)], "max_features": [None, 20]}
    with sklearn.config_context(sparse_interface=choose(rng, "spmatrix", "sparray")):
        assert_same_inputs(step, X, grid)


@run_examples
@given(SEEDS)
def test_pca_equals_refitting(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=choose(rng, (200, 9), (30, 9), (12, 20))).astype(choose(rng, "f4", "f8"))
    X[:, 1] = choose(rng, X[:, 0], 1, X[:, 1])
    solver = choose(rng, "auto", "full", "covariance_eigh")
    step = PCA(svd_solver=solver, whiten=choose(rng, False, True))
    X = choose(rng, X, pd.DataFrame(X), X.tolist())
    profile = assert_same_inputs(step, X, {"n_components": [1, 3, 0.8, None]})
    assert profile.fits_skipped["principal components"] == 8


def test_pca_refits_candidates_with_the_randomized_solver():
    X = np.random.default_rng(0).normal(size=(750, 60))
    profile = assert_same_inputs(PCA(random_state=0), X, {"n_components": [5, 50, 60]})
    assert profile.fits_skipped["principal components"] == 4


@pytest.mark.parametrize("score_function", [chi2, f_classif, f_regression])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_select_k_best_equals_refitting(score_function, container):
    X = np.random.default_rng(0).integers(0, 3, (40, 3))[:, [0, 1, 0, 2, 1]]
    grid = {"k": [0, 1, 3, "all", 9]}
    profile = assert_same_inputs(SelectKBest(score_function), container(X), grid)
    assert profile.fits_skipped["feature scores"] == 6


def make_mixed_frame(rng):
    strings = pd.DataFrame(make_strings(rng, row_count=20), dtype="str").add_prefix("c")
    numbers = {name: rng.choice([np.nan, 0.1, 0.7, 3], 20) for name in ("x", "y")}
    return strings.assign(**numbers, text=make_documents(rng))


def make_preprocessor():
    encoder = OneHotEncoder(handle_unknown="ignore")
    return make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), ["c0"]),
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), ["c0"]),
        (TfidfVectorizer(), "text"),
    )


def test_shortcuts_serve_the_branches_of_a_single_candidate():
    profile = assert_same_inputs(make_preprocessor(), make_mixed_frame(np.random.default_rng(0)))
    expected = {"imputer": 4, "one-hot codes": 2, "ordinal codes": 2, "term counts": 2}
    assert profile.fits_skipped == expected


def test_changing_test_rows_changes_no_training_input():
    frame = make_mixed_frame(np.random.default_rng(0))
    changed = frame.copy()
    changed.loc[15:, ["c0", "x", "text"]] = ["A", 1e6, "aardvark word1 the"]
    splits = [(np.arange(15), np.arange(15, 20))]
    inputs = [
        record_search(foldwise, make_preprocessor(), {}, X, splits)[0] for X in (frame, changed)
    ]
    assert len(inputs[0]) == len(inputs[1]) > 1
    # Only the input for the test rows differs.
    assert len(inputs[0] - inputs[1]) == 1


@pytest.mark.parametrize(("handle_unknown", "served_count"), [("error", 0), ("warn", 2)])
def test_unknown_category_is_reported_as_in_a_refit(handle_unknown, served_count):
    X = np.array([[f"id{index}"] for index in range(10)], dtype=object)
    step = make_pipeline(
        SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown=handle_unknown)
    )
    assert assert_same_inputs(step, X).fits_skipped["one-hot codes"] == served_count


@pytest.mark.parametrize(
    ("params", "document"),
    [
        ({}, np.nan),
        ({}, None),
        ({}, b"\xff"),
        ({"min_df": 50}, "ab"),
        ({"ngram_range": (2, 1)}, "ab"),
        ({"token_pattern": "(a)(b)"}, "ab"),
        ({"tokenizer": str.split}, "ab"),
        ({"dtype": np.int64}, "ab"),
    ],
)
def test_vectorizer_declines_input_that_warns_or_fails(params, document):
    documents = [*make_documents(np.random.default_rng(0)), document]
    assert not assert_same_inputs(TfidfVectorizer(**params), documents).fits_skipped
