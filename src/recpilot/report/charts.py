"""Draw a chart as inline SVG: no scripts, so it works offline, in print and in mail."""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recpilot.arrays import Floats
from recpilot.report.blocks import Chart, Series
from recpilot.stats.intervals import Interval

# Okabe and Ito's colours, each with a marker of its own for print.
_COLORS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
_MARKERS = "osD^vPX"
_GRAY = "#555555"
_WIDTH = 4.9  # inches: narrow, so that the text is still legible when scaled to a phone
_LOCK = threading.Lock()  # matplotlib's settings are global


def draw(chart: Chart) -> str:
    look = {
        "svg.fonttype": "none",
        "svg.hashsalt": chart.title,
        "text.parse_math": False,  # a user's "$" is a dollar
        "font.size": 10.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#999999",
        "axes.axisbelow": True,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
    }
    names = list(dict.fromkeys(x for s in chart.series for x in s.x if isinstance(x, str)))
    with _LOCK, style.context(["default", look]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser picks the fonts
        count = len(chart.series)
        columns = 2 if all(len(series.name) < 22 for series in chart.series) else 1
        height = 0.8 + len(names) * (0.3 + 0.08 * count) if names else 2.9
        # A file's name can be one long word, and what tells two apart may be at its end.
        labels = ["\n".join(textwrap.wrap(series.name, 36)) for series in chart.series]
        lines = -(-count // columns) + sum(label.count("\n") for label in labels)
        height += 0.24 * lines * (count > 1)
        figure = Figure((_WIDTH, height), layout="constrained")
        axes = figure.subplots()
        if names:
            _rows(axes, chart, names)
        else:
            _lines(axes, chart)
        _values_axis(axes, chart, across=bool(names))
        if count > 1:
            handles: list[Any] = list(axes.containers if names else axes.lines[:count])
            figure.legend(handles[-count:], labels, loc="outside lower center", ncols=columns)
        text = io.StringIO()
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    # Several charts share a page, so the ids that nothing refers to must go.
    return re.sub(r'<g id="[^"]*"', "<g", text.getvalue()[text.getvalue().index("<svg") :])


def _ends(values: Sequence[float] | Sequence[Interval]) -> Floats:
    """Three rows: estimate, low, high."""
    rows = [(v.estimate, v.low, v.high) if isinstance(v, Interval) else (v, v, v) for v in values]
    return np.array(rows, float).reshape(-1, 3).T


def _look(place: int) -> tuple[str, str]:
    return _COLORS[place % len(_COLORS)], _MARKERS[place % len(_MARKERS)]


def _lines(axes: Axes, chart: Chart) -> None:
    for place, series in enumerate(chart.series):
        (color, marker), (middle, low, high) = _look(place), _ends(series.y)
        x, size = np.array(series.x, float), 4 * (len(series.x) <= 25)
        axes.plot(x, middle, "--" if series.dashed else "-", c=color, marker=marker, ms=size)
        axes.fill_between(x, low, high, color=color, alpha=0.14, linewidth=0)
    axes.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
    if chart.log_x:
        axes.set_xscale("log")
        first, last = axes.get_xlim()
        axes.xaxis.set_major_locator(
            ticker.LogLocator(subs=(1, 3) if last < 3000 * first else (1,))
        )
        axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.9g}"))
    axes.set_xlabel(textwrap.fill(chart.x_label, 50))
    axes.set_ylabel(textwrap.fill(chart.y_label, 30))


def _rows(axes: Axes, chart: Chart, names: list[str]) -> None:
    step = 0.7 / len(chart.series)
    for place, series in enumerate(chart.series):
        _row_series(axes, chart, series, names, place, step)
    axes.set_yticks(range(len(names)), [textwrap.fill(name, 22, max_lines=3) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel(textwrap.fill(chart.y_label, 40))
    axes.locator_params(axis="x", nbins=5)


def _row_series(
    axes: Axes, chart: Chart, series: Series, names: list[str], place: int, step: float
) -> None:
    (color, marker), (middle, low, high) = _look(place), _ends(series.y)
    at = np.array([names.index(str(name)) for name in series.x]) + (place + 0.5) * step - 0.35
    errors = np.maximum([middle - low, high - middle], 0)
    if chart.bars:
        axes.barh(at, middle, step, color=color)
        axes.hlines(at, low, high, color="black", linewidth=1)
    else:
        axes.errorbar(middle, at, xerr=errors, fmt=marker, color=color, ms=5.5, elinewidth=2)


def _values_axis(axes: Axes, chart: Chart, across: bool) -> None:
    axis, rule = (axes.xaxis, axes.axvline) if across else (axes.yaxis, axes.axhline)
    axis.grid(True)
    if chart.percent:
        axis.set_major_formatter(ticker.FuncFormatter(_percent))
        rule(0, color="#999999", linewidth=0.8)
    else:
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.6g}"))
    if chart.target is not None:
        rule(chart.target, color=_GRAY, linewidth=1, linestyle=":")
        where = (
            ((chart.target, 1), ("data", "axes fraction")),
            ((1.01, chart.target), ("axes fraction", "data")),
        )
        point, system = where[not across]
        align = "center" if across else "left"
        lift = 0, 2 if across else -3
        axes.annotate("target", point, lift, system, "offset points", c=_GRAY, ha=align, size=9.5)


def _percent(fraction: float, _: int) -> str:
    return f"{round(100 * fraction, 6) + 0.0:,g}%".replace("-", "−")
