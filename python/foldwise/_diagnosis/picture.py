"""The picture of a splitter's splits."""

from itertools import islice, pairwise
from typing import Any

import numpy as np

from .._inputs.labels import Labels, encode_groups
from .._inputs.times import Timeline
from .._plotting import axes, literal
from .._splitters.by_time import TimeSplitter
from .._types import Array
from .subject import (
    check_row_count,
    extract_quantities,
    generate_splits,
    infer_classes,
    resolve_splitter,
)

_MAX_PLOTTED_SPLITS, _MAX_PLOTTED_LABELS = 30, 5
# The pixels of one band.
_WIDTH, _HEIGHT = 500, 40
_ROLES = {"test": "#e66100", "train": "#5d8fc9", "unused": "#e8e8e8", "both": "#000000"}
_CLASSES = [
    "#1b7837",
    "#e6c229",
    "#762a83",
    "#a6dba0",
    "#e78ac3",
    "#8c6d31",
    "#333333",
    "#b2182b",
    "#17becf",
    "#999999",
]


def plot_splits(cv: Any, X: Any, y: Any = None, groups: Any = None, *, ax: Any = None) -> Any:
    """Draw a band for each of the first 30 splits, then for the target and the groups.

    Where rows outnumber the pixels, each column of a band stacks its rows by their shares. For a
    splitter by time, the rows are put in order of time, and above 500 rows, in order of any groups.
    Returns the matplotlib axes, `ax` if given.

    Examples
    --------
    >>> foldwise.plot_splits(foldwise.KFold(3), np.arange(30)).get_title()
    'KFold'
    """
    row_count, classes = check_row_count({"X": X, "y": y, "groups": groups}), infer_classes(y, cv)
    cv = resolve_splitter(cv, y, classes, groups)
    splits = generate_splits(cv, X, y, groups, None, row_count)
    times = Timeline("groups", groups).ranks.ids() if isinstance(cv, TimeSplitter) else None
    units = encode_groups("groups", groups).ids() if groups is not None and times is None else None
    # Scattered groups would blur once rows share a pixel.
    by, key = (
        ("time", times) if times is not None else ("group", units if row_count > _WIDTH else None)
    )
    order: Any = slice(None) if key is None else np.argsort(key, kind="stable")
    roles = []
    for train, test in islice(splits, _MAX_PLOTTED_SPLITS):
        role = np.full(row_count, 2, np.uint8)
        role[train] = 1
        role[test] = np.where(role[test] == 1, 3, 0)
        roles.append(_make_band(role[order]))
    if not roles:
        raise ValueError("cv gave no splits. A generator can be read only once.")
    others = _make_target_bands(y, classes)
    if times is not None:
        others.append(("time", times / times.max(initial=1), "viridis"))
    elif units is not None:
        others.append(("group", units % 20, "tab20"))
    has_key = classes is not None and classes.partition.n_parts <= len(_CLASSES)
    lines = max(
        len(roles) + len(others), classes.partition.n_parts + 1 if classes and has_key else 0
    )

    ax = axes(ax, 8, 1.1 + 0.26 * lines)
    from matplotlib import colormaps, colors, patches

    palette = colors.ListedColormap(list(_ROLES.values()))
    bands = [(f"split {number}", palette(role)) for number, role in enumerate(roles)]
    schemes = {"classes": colors.ListedColormap(_CLASSES)} | {
        n: colormaps[n] for n in ("tab20", "viridis")
    }
    bands += [(name, schemes[scheme](_make_band(values[order]))) for name, values, scheme in others]
    for index, (_, pixels) in enumerate(bands):
        extent = (0, row_count, index - 0.4, index + 0.4)
        ax.imshow(pixels, extent=extent, aspect="auto", interpolation="nearest")
    legend = {
        name: palette(index)
        for index, name in enumerate(_ROLES)
        if (np.array(roles) == index).any()
    }
    handles = [patches.Patch(color=color, label=name) for name, color in legend.items()]
    if classes and has_key:
        handles += [
            patches.Patch(color=_CLASSES[index], label=literal(label))
            for index, label in enumerate(classes.classes())
        ]
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    name = type(cv).__name__
    title = ("Splits" if name.startswith("_") else name) + (
        "" if next(splits, None) is None else f", the first {_MAX_PLOTTED_SPLITS} splits"
    )
    ax.set_yticks(range(len(bands)), [name for name, _ in bands])
    ax.set(title=title, xlim=(0, row_count), ylim=(len(bands) - 0.5, -0.5))
    ax.set_xlabel("row" if key is None else f"row, in order of {by}")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.locator_params("x", integer=True, nbins=6)
    ax.spines[:].set_visible(False)
    ax.tick_params(left=False)
    return ax


def _make_target_bands(y: Any, classes: Labels | None) -> list[tuple[str, Array, str]]:
    """The name, each row's color and the color map of each band."""
    if classes is not None:
        return [("class", classes.partition.ids() % len(_CLASSES), "classes")]
    if y is None:
        return []
    values = extract_quantities(y)[:, :_MAX_PLOTTED_LABELS]
    columns = (values if isinstance(values, np.ndarray) else values.toarray().astype(float)).T
    # Clipping keeps a long tail from taking all the colors.
    bounds = [np.quantile(column, [0.01, 0.99]) for column in columns]
    return [
        (
            f"y[{index}]" if len(columns) > 1 else "y",
            np.interp(column, [low, high + (high == low)], [0, 1]),
            "viridis",
        )
        for index, (column, (low, high)) in enumerate(zip(columns, bounds, strict=True))
    ]


def _make_band(values: Array) -> Array:
    """A band whose columns hold the quantiles of their rows, lowest at the bottom."""
    edges = np.linspace(0, len(values), min(len(values), _WIDTH) + 1).astype(int)
    levels = np.linspace(1, 0, _HEIGHT)
    runs = (np.sort(values[start:end]) for start, end in pairwise(edges))
    return np.column_stack([run[np.rint(levels * (len(run) - 1)).astype(int)] for run in runs])
