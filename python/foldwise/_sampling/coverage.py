"""The warning for a stratified subset that gets no row of some class."""

from collections.abc import Sequence

from .._errors import warn

_MAX_NAMED_CLASSES = 5


def warn_missing_classes(name: str, missing: dict[str, Sequence[object]]) -> bool:
    """Warn once about the classes that each subset lacks. Return whether any lacks one."""
    clauses = [
        f"the {subset} set has no row of {_list_classes(classes)}"
        for subset, classes in missing.items()
        if classes
    ]
    if clauses:
        warn(
            f"Some classes in {name} are too rare for these sizes: {'; '.join(clauses)}. "
            "Use a larger set, or a stratified k-fold splitter."
        )
    return bool(clauses)


def _list_classes(classes: Sequence[object]) -> str:
    listed = ", ".join(map(repr, classes[:_MAX_NAMED_CLASSES]))
    if len(classes) == 1:
        return f"class {listed}"
    unlisted_count = len(classes) - _MAX_NAMED_CLASSES
    return f"classes {listed}" + (f" and {unlisted_count} more" if unlisted_count > 0 else "")
