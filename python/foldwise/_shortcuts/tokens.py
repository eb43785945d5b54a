"""The term counts of every document, made once for all the splits."""

import re
import string
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, count, filterfalse

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from .._data.cache import FullInput
from .._inputs.containers import get_library
from .._types import Data
from .base import decline_invalid_input, require

ANALYZER_PARAMS = (
    "analyzer", "decode_error", "encoding", "lowercase", "ngram_range", "stop_words",
    "strip_accents", "token_pattern",
)  # fmt: skip
DEFAULT_TOKEN_PATTERN = r"(?u)\b\w\w+\b"
# A greedy match of word characters starts and ends at a word boundary anyway.
_WORD_PATTERN = re.compile(r"\w\w+")
_WORD_CHARACTERS = string.ascii_letters + string.digits + "_"
_SEPARATORS_TO_SPACES = bytes(
    code if chr(code) in _WORD_CHARACTERS else ord(" ") for code in range(256)
)
# Estimated storage per character of text and n-gram length.
_BYTES_PER_CHARACTER = {"word": 2, "char": 8, "char_wb": 8}

type _Analyzer = Callable[[str | bytes], Iterable[str]]


def get_term_counts(vectorizer: BaseEstimator, full_input: FullInput) -> sparse.csr_array:
    """A column per term in sorted order. A row stores its terms in order of first occurrence."""
    length = full_input.precompute("text length", lambda: _count_characters(full_input.X))
    shortest, longest = vectorizer.ngram_range
    byte_count = length * int(longest - shortest + 1) * _BYTES_PER_CHARACTER[vectorizer.analyzer]
    key = "term counts", *(repr(getattr(vectorizer, name)) for name in ANALYZER_PARAMS)
    return full_input.precompute(key, lambda: _count_terms(vectorizer, full_input.X), byte_count)


def _count_characters(documents: Data) -> int:
    is_column = isinstance(documents, np.ndarray) or get_library(documents) in ("pandas", "polars")
    is_sequence = type(documents) in (list, tuple) or (is_column and len(documents.shape) == 1)
    require(is_sequence, "the input is not a list, 1-D array or series")
    length = 0
    for document in documents:
        require(isinstance(document, (str, bytes)), "a document is not str or bytes")
        length += len(document)
    return length


def _count_terms(vectorizer: BaseEstimator, documents: Iterable[str | bytes]) -> sparse.csr_array:
    term_ids: defaultdict[str, int] = defaultdict(count().__next__)
    ids, counts, indptr = array("i"), array("i"), array("i", [0])
    with decline_invalid_input():
        analyze = _build_analyzer(clone(vectorizer))
        for document in documents:
            term_counts = Counter(analyze(document))
            ids.fromlist(list(map(term_ids.__getitem__, term_counts)))
            counts.fromlist(list(term_counts.values()))
            indptr.append(len(ids))
    require(term_ids, "the vocabulary is empty")
    columns = np.empty(len(term_ids), np.int32)
    columns[list(map(term_ids.__getitem__, sorted(term_ids)))] = np.arange(len(term_ids))
    arrays = np.asarray(counts), columns[np.asarray(ids)], np.asarray(indptr)
    return sparse.csr_array(arrays, shape=(len(indptr) - 1, len(term_ids)))


def _build_analyzer(vectorizer: BaseEstimator) -> _Analyzer:
    """It yields the same terms in the same order as the vectorizer's own."""
    if vectorizer.analyzer != "word":
        analyzer: _Analyzer = vectorizer.build_analyzer()
        return analyzer
    preprocess, tokenize = vectorizer.build_preprocessor(), vectorizer.build_tokenizer()
    excluded = set(vectorizer.get_stop_words() or ())
    is_consistent = all(excluded.issuperset(tokenize(preprocess(word))) for word in excluded)
    require(is_consistent, "stop_words is inconsistent with the tokenizer")
    if vectorizer.token_pattern == DEFAULT_TOKEN_PATTERN:
        tokenize = _split_words
        excluded.update(_WORD_CHARACTERS)
    shortest, longest = vectorizer.ngram_range

    def analyze(document: str | bytes) -> Iterable[str]:
        text = preprocess(vectorizer.decode(document))
        words = filterfalse(excluded.__contains__, tokenize(text))
        return words if longest == 1 else _join_ngrams(list(words), shortest, longest)

    return analyze


def _split_words(text: str) -> list[str]:
    """The matches of the default pattern, and in ASCII text the one-character words too."""
    if text.isascii():
        return text.encode().translate(_SEPARATORS_TO_SPACES).decode().split()
    return _WORD_PATTERN.findall(text)


def _join_ngrams(words: list[str], shortest: int, longest: int) -> Iterable[str]:
    def join_words(size: int) -> Iterable[str]:
        shifted = [words[start:] for start in range(size)]
        return words if size == 1 else map(" ".join, zip(*shifted, strict=False))

    sizes = range(shortest, min(longest, len(words)) + 1)
    return chain.from_iterable(map(join_words, sizes))
