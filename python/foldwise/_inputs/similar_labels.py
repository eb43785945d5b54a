"""Text labels that differ only in case or surrounding whitespace."""

from numbers import Number
from typing import Any
from unicodedata import normalize

from .. import _core
from .columns import as_array, get_columns, get_dictionary_codes
from .containers import get_library
from .labels import is_missing


def describe_similar_labels(name: str, values: object) -> str | None:
    """Return a sentence that quotes two near-duplicate labels in `values`, or None.

    Invalid input also gives None: the code that encodes it reports the error.
    """
    if values is None or get_library(values) == "scipy" or _has_numeric_dtype(values):
        return None
    try:
        pairs = [_find_similar_pair(column) for column in get_columns(name, values)]
    except ValueError, TypeError, NotImplementedError:
        return None
    pair = next(filter(None, pairs), None)
    if pair is None:
        return None
    return (
        f"{name} has the labels {pair[0]!r} and {pair[1]!r}, which differ only in case, "
        "surrounding whitespace or Unicode form, and are treated as distinct. If they mean the "
        "same, normalize them first."
    )


def _has_numeric_dtype(values: object) -> bool:
    return getattr(getattr(values, "dtype", None), "kind", "O") in "biufcmM"


def _find_similar_pair(column: Any) -> tuple[str, str] | None:
    labels = [
        label if isinstance(label, str) else label.decode(errors="surrogateescape")
        for label in _list_text_candidates(column)
        if isinstance(label, (str, bytes))
    ]
    keys = [normalize("NFC", label).strip().casefold() for label in labels]
    # Tidy labels are their own keys, which avoids hashing them again.
    if keys == labels:
        return None
    first_spellings: dict[str, str] = {}
    for key, label in zip(keys, labels, strict=True):
        first_spelling = first_spellings.setdefault(key, label)
        if first_spelling != label:
            return first_spelling, label
    return None


def _list_text_candidates(column: Any) -> list[Any]:
    """The distinct values of `column`, or none if it holds numbers."""
    if _has_numeric_dtype(column) or not len(column):
        return []
    if (dictionary := get_dictionary_codes(column)) is not None:
        codes, take_values = dictionary
        column = take_values(_core.encode_numbers(codes)[0].first_rows())
    values = column if type(column) is list else as_array("labels", column)
    if isinstance(values[0], Number) and not is_missing(values[0]):
        return []
    if isinstance(values, list) or values.dtype.kind in "OT":
        return list(dict.fromkeys(values if isinstance(values, list) else values.tolist()))
    if values.dtype.kind in "US":
        return list(values[_core.encode_text(values).first_rows()].tolist())
    return []
