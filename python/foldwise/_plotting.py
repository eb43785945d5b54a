"""What the plots share. matplotlib is imported only when one is drawn."""

from typing import Any


def axes(ax: Any, width: float, height: float) -> Any:
    """`ax`, or those of a new figure of this size in inches."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib, which foldwise's extra `plot` installs."
        ) from error
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def literal(text: object) -> str:
    """Users' text in a form that matplotlib does not read as mathematics, or drop from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped
