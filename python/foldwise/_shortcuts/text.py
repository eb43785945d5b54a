"""Vectorizers: a fit selects rows and columns of the term counts of all the documents."""

import re
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

from .._data.split_data import SplitData, Subset, TransformedData
from .._errors import ShortcutUnsupportedError
from .._inputs.parameters import is_integer
from .._types import Array, Data
from .base import Group, require
from .tokens import ANALYZER_PARAMS, DEFAULT_TOKEN_PATTERN, get_term_counts
from .transformers import TransformerShortcut, get_full_input, make_sparse_output

_SELECTION_PARAMS = {"binary", "dtype", "max_df", "max_features", "min_df"}
_WEIGHTING_PARAMS = {"norm", "smooth_idf", "sublinear_tf", "use_idf"}
_UNSUPPORTED_PARAMS = ("preprocessor", "tokenizer", "vocabulary")
_COUNT_PARAMS = {*ANALYZER_PARAMS, *_SELECTION_PARAMS, *_UNSUPPORTED_PARAMS, "input"}
_FLOAT_DTYPES = (np.float64, np.float32)
_COUNT_DTYPES = (*_FLOAT_DTYPES, np.int64, np.int32, int, float)


class TermCounts(TransformerShortcut):
    name = "term counts"
    estimator_types: ClassVar = {
        "sklearn.feature_extraction.text.CountVectorizer": _COUNT_PARAMS,
        "sklearn.feature_extraction.text.TfidfVectorizer": _COUNT_PARAMS | _WEIGHTING_PARAMS,
    }
    varying_params: ClassVar = _SELECTION_PARAMS | _WEIGHTING_PARAMS
    min_group_size: ClassVar = 1

    @classmethod
    def check(cls, estimator: BaseEstimator) -> None:
        super().check(estimator)
        require(estimator.input == "content", f"input is {estimator.input!r}")
        for name in _UNSUPPORTED_PARAMS:
            require(getattr(estimator, name) is None, f"{name} is set")
        dtypes = _FLOAT_DTYPES if type(estimator) is TfidfVectorizer else _COUNT_DTYPES
        require(estimator.dtype in dtypes, f"dtype is {estimator.dtype}")
        _check_analyzer(estimator)

    def __init__(self, group: Group, data: SplitData) -> None:
        self.data = data
        self.counts = get_term_counts(group.estimators[0], get_full_input(data))
        self.train_counts = _sort_by_first_occurrence(self._get_rows(Subset.TRAIN))
        term_count = self.counts.shape[1]
        self.document_counts = np.bincount(self.train_counts.indices, minlength=term_count)

    def _get_rows(self, subset: Subset) -> sparse.csr_array:
        return self.counts[self.data.get_indices(subset)]

    def fit(self, estimator: BaseEstimator) -> SplitData:
        train_counts = _convert_counts(estimator, self.train_counts)
        terms = self._select_terms(estimator, train_counts)
        output = train_counts[:, terms]
        weighting = None
        if type(estimator) is TfidfVectorizer:
            params = {name: getattr(estimator, name) for name in _WEIGHTING_PARAMS}
            weighting = TfidfTransformer(**params).fit(output)

        def apply_weights(counts: Data) -> Data:
            return counts if weighting is None else weighting.transform(counts, copy=False)

        def transform(subset: Subset) -> Data:
            counts = _convert_counts(estimator, self._get_rows(subset))[:, terms]
            counts.sort_indices()
            return apply_weights(counts)

        y = self.data.get_fit_target()
        return TransformedData(self.data, apply_weights(output), y, transform)

    def _select_terms(self, estimator: BaseEstimator, train_counts: Data) -> Array:
        """The columns of the vocabulary, which only the training documents determine."""
        lowest, highest = (
            limit if is_integer(limit) else limit * train_counts.shape[0]
            for limit in (estimator.min_df, estimator.max_df)
        )
        frequencies = self.document_counts
        terms = np.flatnonzero(
            (frequencies > 0) & (frequencies >= lowest) & (frequencies <= highest)
        )
        require(len(terms), "min_df and max_df leave no terms")
        if estimator.max_features is None or len(terms) <= estimator.max_features:
            return terms
        totals = np.asarray(train_counts.sum(axis=0)).ravel()[terms]
        # The default sort is unstable: only the same call on the same dtype breaks ties alike.
        return np.sort(terms[np.argsort(-totals)[: estimator.max_features]])


def _check_analyzer(vectorizer: BaseEstimator) -> None:
    for name in ("analyzer", "strip_accents"):
        require(not callable(getattr(vectorizer, name)), f"{name} is a callable")
    sizes = vectorizer.ngram_range
    is_range = len(sizes) == 2 and all(map(is_integer, sizes)) and 1 <= sizes[0] <= sizes[1]
    require(is_range, f"ngram_range is {sizes}")
    stop_words, pattern = vectorizer.stop_words, vectorizer.token_pattern
    if vectorizer.analyzer != "word":
        is_default = stop_words is None and pattern in (None, DEFAULT_TOKEN_PATTERN)
        require(is_default, "stop_words or token_pattern is set, and analyzer is not 'word'")
        return
    require(all(isinstance(word, str) for word in stop_words or ()), "a stop word is not a string")
    try:
        re.compile(pattern)
    except (re.PatternError, TypeError) as error:
        raise ShortcutUnsupportedError("token_pattern is not a regular expression") from error


def _sort_by_first_occurrence(counts: sparse.csr_array) -> sparse.csr_array:
    """Orders each row as `fit_transform` does: by each term's first occurrence in any row."""
    positions = np.full(counts.shape[1], counts.nnz, np.int32)
    np.minimum.at(positions, counts.indices, np.arange(counts.nnz, dtype=np.int32))
    terms = np.argsort(positions).astype(np.int32)
    ranks = np.empty_like(terms)
    ranks[terms] = np.arange(len(terms))
    ranked = sparse.csr_array(
        (counts.data, ranks.take(counts.indices), counts.indptr), counts.shape
    )
    # Two transpositions sort the rows in linear time.
    ranked = ranked.tocsc().tocsr()
    return sparse.csr_array((ranked.data, terms.take(ranked.indices), ranked.indptr), counts.shape)


def _convert_counts(vectorizer: BaseEstimator, counts: sparse.csr_array) -> Data:
    """Applies `binary` and `dtype`. The `astype` of SciPy would reorder the stored entries."""
    values = np.ones_like(counts.data) if vectorizer.binary else counts.data
    arrays = values.astype(vectorizer.dtype), counts.indices, counts.indptr
    return make_sparse_output(arrays, counts.shape)
