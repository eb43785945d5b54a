"""Results as table rows, and as the tables and charts of docs/performance.md."""

import re
from importlib.metadata import version
from pathlib import Path

from harness import Result

DOCS = Path(__file__).resolve().parent.parent / "docs"
HEADER = (
    "| work | rows | baseline | its time | foldwise | floor | ratio | target |\n"
    "| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |"
)


def format_duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def format_ratio(ratio: float) -> str:
    return f"{ratio:.{1 + (ratio < 1)}f}x" if ratio < 30 else f"{ratio:,.0f}x"


def format_row(result: Result) -> str:
    case = result.case
    is_met = result.foldwise_seconds <= case.limit if case.limit else result.ratio >= case.target
    cells = [
        case.name,
        f"{case.rows:,}",
        result.baseline,
        format_duration(result.baseline_seconds),
        format_duration(result.foldwise_seconds),
        format_duration(result.floor_seconds),
        format_ratio(result.ratio),
        (format_duration(case.limit) or f"{case.target:g}x") + ("" if is_met else " **missed**"),
    ]
    return f"| {' | '.join(cells)} |"


def write_table(suite: str, results: list[Result]) -> None:
    write_lines("performance.md", suite, [HEADER, *map(format_row, results)])


def write_extremes(suite: str, results: list[Result], worst: int, best: int) -> None:
    ordered = sorted(results, key=lambda result: result.ratio)
    under = [sum(result.ratio < bound for result in results) for bound in (1, 2)]
    summary = (
        f"Of {len(results):,} cells, {under[0]} are under 1x and {under[1]} under 2x. The median "
        f"is {format_ratio(ordered[len(ordered) // 2].ratio)}. "
        f"The worst {worst}, then the best {best}:"
    )
    rows = map(format_row, ordered[:worst] + ordered[-best:])
    write_lines("performance.md", suite, [summary, "", HEADER, *rows])


def write_lines(name: str, marker: str, lines: list[str]) -> None:
    page = DOCS / name
    start, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    table = "\n".join([start, *lines, end])
    text, result = re.subn(f"(?s){start}.*{end}", lambda _: table, page.read_text("utf-8"))
    if not result:
        raise SystemExit(f"{page} needs the markers {start} and {end}")
    page.write_text(text, "utf-8")


def write_chart(suite: str, title: str, speedups: list[tuple[str, float]]) -> None:
    """Draw one bar for each (name, ratio) pair."""
    import matplotlib
    from matplotlib.figure import Figure

    names, ratios = zip(*sorted(speedups, key=lambda pair: pair[1]), strict=True)
    figure = Figure(figsize=(7.5, 1 + 0.26 * len(names)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, ratios, color="#2b6cb0", log=True)
    axes.bar_label(bars, [format_ratio(ratio) for ratio in ratios], padding=3)
    axes.set(
        xlim=(min(1, 0.8 * min(ratios)), 2 * max(ratios)),
        xlabel=f"times as fast as scikit-learn {version('scikit-learn')} (log scale)",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": suite}):
        figure.savefig(DOCS / f"{suite}.svg", metadata={"Date": None, "Creator": None})
