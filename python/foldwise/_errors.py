"""Exceptions and warnings."""

import os
import sys
import warnings
from types import FrameType

_PACKAGE = os.path.dirname(__file__) + os.sep


class ArgumentError(ValueError, TypeError):
    """A bad argument. scikit-learn raises either parent for these, so handlers for both work."""


class IndexAlignmentError(ValueError):
    """The pandas indexes of two arguments show that their rows do not correspond by position."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the line that called foldwise."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


class LeakageError(ValueError):
    """A split would leak test data into training. `error_score` never turns it into a score."""


class ShortcutUnsupportedError(Exception):
    """A shortcut cannot reproduce a real fit, for the reason in the message."""
