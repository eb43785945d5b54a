"""A report's plots. Axes and Displays are untyped, as matplotlib is optional."""

import textwrap
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics

from .._plotting import axes, literal
from .._types import Array
from .inference import Estimate

_SPLIT_COLOR = "#5d8fc9"
_MEAN_COLOR = "#222222"
_HELD_OUT_COLOR = "#e66100"


class PlotData(NamedTuple):
    model: str
    scope: str
    y_true: Array
    y_pred: Array
    weights: Array | None


def plot_scores(
    models: dict[str, tuple[Array, Estimate]], held_out: dict[str, float], label: str, ax: Any
) -> Any:
    ax, legend = axes(ax, 7.5, 1.4 + 0.7 * len(models)), {}
    for position, (name, (scores, estimate)) in enumerate(models.items()):
        scores, line = scores[np.isfinite(scores)], {"color": _SPLIT_COLOR}
        if len(scores) and not isnan(estimate.mean):
            parts = {f"{part}props": line for part in ("box", "whisker", "cap", "median")}
            ax.boxplot(
                scores,
                positions=[position - 0.12],
                widths=0.34,
                orientation="horizontal",
                showfliers=False,
                manage_ticks=False,
                **parts,
            )
            # Steps of the golden ratio spread the points evenly.
            heights = position - 0.24 + 0.24 * (np.arange(len(scores)) * 0.618 % 1)
            legend["each split"] = ax.scatter(
                scores, heights, 14, _SPLIT_COLOR, alpha=0.6, linewidths=0
            )
        mean, low, high = estimate.mean, estimate.low, estimate.high
        margins = None if isnan(low) else [[max(mean - low, 0)], [max(high - mean, 0)]]
        legend["mean" if margins is None else "mean and 95% interval"] = ax.errorbar(
            mean, position + 0.22, xerr=margins, fmt="o", color=_MEAN_COLOR, capsize=3
        )
        if name in held_out:
            legend["held out"] = ax.scatter(
                held_out[name], position + 0.22, 150, _HELD_OUT_COLOR, marker="*", zorder=3
            )
    ax.set_yticks(range(len(models)), [literal(textwrap.fill(name, 24)) for name in models])
    ax.set(xlabel=literal(label), ylim=(len(models) - 0.5, -0.5))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(
        legend.values(), legend, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False
    )
    return ax


def _set_title(display: Any, data: PlotData) -> Any:
    display.ax_.set_title(f"{literal(data.model)}, {data.scope}")
    return display


def _add_axes(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"ax": axes(options.get("ax"), 5.5, 4.8)}


def plot_confusion(data: PlotData, options: dict[str, Any]) -> Any:
    labels = options.get("labels", np.union1d(data.y_true, data.y_pred))
    defaults = {
        "display_labels": [*map(literal, labels)],
        "cmap": "Blues",
        "sample_weight": data.weights,
    }
    draw = metrics.ConfusionMatrixDisplay.from_predictions
    return _set_title(draw(data.y_true, data.y_pred, **defaults | _add_axes(options)), data)


def plot_roc(data: PlotData, pos_label: object, options: dict[str, Any]) -> Any:
    """`data.y_pred` holds the scores of the class `pos_label`."""
    defaults = {"name": literal(data.model), "sample_weight": data.weights}
    draw = metrics.RocCurveDisplay.from_predictions
    display = draw(data.y_true == pos_label, data.y_pred, **defaults | _add_axes(options))
    display.ax_.set(
        xlabel="False positive rate", ylabel=f"True positive rate of {literal(pos_label)}"
    )
    display.ax_.set_title(data.scope.capitalize())
    return display


def plot_predictions(data: PlotData, options: dict[str, Any]) -> Any:
    if data.y_true.dtype.kind not in "biuf":
        raise ValueError(
            f"plot_predictions requires a numeric y; got dtype {data.y_true.dtype}. "
            "For classes, use plot_confusion."
        )
    defaults = {"kind": "actual_vs_predicted", "random_state": 0, "scatter_kwargs": {"s": 12}}
    draw = metrics.PredictionErrorDisplay.from_predictions
    return _set_title(draw(data.y_true, data.y_pred, **defaults | _add_axes(options)), data)
