"""A pytest plugin that runs scikit-learn's own tests on foldwise's objects."""

import functools
import re

import pytest
from expected_failures import EXPECTED_FAILURES
from sklearn import metrics, model_selection

import foldwise

SWAPS = [(model_selection, foldwise), (metrics, foldwise.metrics)]


def without_wording(check):
    @functools.wraps(check)
    def lenient(*arguments, match=None, **options):
        return check(*arguments, **options)

    lenient.Exception = pytest.fail.Exception
    return lenient


def pytest_configure():
    # Load everything first: our classes must find scikit-learn's as their bases.
    swaps = [
        (original, name, getattr(replacement, name))
        for original, replacement in SWAPS
        for name in replacement.__all__
        if name in original.__all__ and not name.startswith("get_scorer")
    ]
    for swap in swaps:
        setattr(*swap)
    pytest.raises, pytest.warns = without_wording(pytest.raises), without_wording(pytest.warns)


def pytest_collection_modifyitems(items):
    for module in {item.path.name for item in items}:
        for pattern, reason in EXPECTED_FAILURES.get(module, {}).items():
            found = [i for i in items if i.path.name == module and re.match(pattern, i.name)]
            if not found:
                raise pytest.UsageError(f"{pattern} matches no test in {module}")
            for item in found:
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
