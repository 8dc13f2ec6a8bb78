"""A finding's chart as inline SVG."""

import io
import re
import textwrap

import matplotlib
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from clv_tasks.findings import Chart

# Okabe and Ito's palette, which colour-blind readers can tell apart. Dashes do so in print.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
_DASHES = ["-", "--", ":", "-."]
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "clv",
    "text.parse_math": False,  # users' text may hold dollar signs
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
_WIDTH_INCHES = 5.2


def draw(chart: Chart, table: pd.DataFrame) -> Markup:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(_WIDTH_INCHES, 3.2), layout="constrained")
        axes = figure.subplots()
        {"line": _lines, "bar": _bars, "interval": _intervals}[chart.kind](axes, chart, table)
        if chart.kind != "interval" and len(chart.y) > 1:
            longest = max(map(len, chart.y))
            columns = int(np.clip(56 // (longest + 7), 1, 4))
            figure.legend(loc="outside upper center", ncols=columns, fontsize=9)
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    # matplotlib escapes the text. Its group ids would repeat from chart to chart.
    text = svg.getvalue()
    return Markup(re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :]))


def _lines(axes: Axes, chart: Chart, table: pd.DataFrame) -> None:
    x = table[chart.x]
    if x.astype(str).str.fullmatch(r"\d{4}-\d\d(-\d\d)?").all():
        x = pd.to_datetime(x)
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    elif pd.api.types.is_numeric_dtype(x):
        _number_axis(axes.xaxis, x)
    for index, name in enumerate(chart.y):
        axes.plot(
            x,
            table[name].astype(float),
            label=name,
            color=_COLOURS[index % len(_COLOURS)],
            linestyle=_DASHES[index % len(_DASHES)],
            marker="o" if len(table) <= 12 else None,
            markersize=4,
        )
    _number_axis(axes.yaxis)
    axes.set(xlabel=chart.x_label, ylabel=textwrap.fill(chart.y_label, 32))


def _bars(axes: Axes, chart: Chart, table: pd.DataFrame) -> None:
    height = 0.8 / len(chart.y)
    for index, name in enumerate(chart.y):
        positions = np.arange(len(table)) - 0.4 + (index + 0.5) * height
        colour = _COLOURS[index % len(_COLOURS)]
        axes.barh(positions, table[name].astype(float), height, label=name, color=colour)
    _label_rows(axes, chart, table)


def _intervals(axes: Axes, chart: Chart, table: pd.DataFrame) -> None:
    estimate, low, high = (table[name].astype(float) for name in chart.y)
    axes.hlines(range(len(table)), low, high, color=_COLOURS[0])
    axes.plot(estimate, range(len(table)), "o", color=_COLOURS[0])
    if low.min() <= 0 <= high.max():
        axes.axvline(0, color="#555555", linewidth=0.8)
    _label_rows(axes, chart, table)


def _label_rows(axes: Axes, chart: Chart, table: pd.DataFrame) -> None:
    """Categories run down the side, where long names stay readable on a phone."""
    labels = [
        textwrap.fill(str(label), 28, max_lines=2, placeholder="…") for label in table[chart.x]
    ]
    row_inches = 0.36 if any("\n" in label for label in labels) else 0.26
    axes.figure.set_size_inches(_WIDTH_INCHES, max(2.0, 1.0 + row_inches * len(table)))  # type: ignore[union-attr]
    axes.set_yticks(range(len(table)), labels)
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=textwrap.fill(chart.y_label, 40))
    if max(map(len, labels)) < 12:  # longer labels speak for themselves
        axes.set_ylabel(textwrap.fill(chart.x_label, 32))
    _number_axis(axes.xaxis)


def _number_axis(axis: matplotlib.axis.Axis, values: pd.Series | None = None) -> None:
    is_whole = values is not None and pd.api.types.is_integer_dtype(values)
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=is_whole))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 9) + 0:,.10g}"))
    axis.grid(True)
