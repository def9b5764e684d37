"""A report: one HTML page of tables, notes and figures, which works offline. All its text is escaped."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
from markupsafe import Markup

from tirefmu import __version__
from tirefmu.core.extras import needing_extra

with needing_extra("plot"):
    from matplotlib.figure import Figure

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tirefmu.studies"), autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
)
_ACROSS, _PANEL_INCHES = 3, (4.2, 3.3)
_STRIP_INCHES = 2.3


@dataclass(frozen=True)
class Section:
    title: str
    table: Sequence[Sequence[str]] = ()
    """Rows of cells. The first holds the headings."""
    notes: Sequence[str] = ()
    figure: Figure | None = None
    embedded: Markup | None = None
    """HTML from another of our templates."""


def panels(labels: Sequence[tuple[str, str]]) -> tuple[Figure, list[Any]]:
    """A figure with one pair of axes for each (x label, y label), three to a row."""
    down, (width, height) = math.ceil(len(labels) / _ACROSS), _PANEL_INCHES
    figure = Figure(figsize=(width * _ACROSS, height * down))
    # Fixed margins, because a layout engine draws every figure twice.
    margins = {"left": 0.07, "right": 0.99, "bottom": 0.16 / down, "top": 1 - 0.08 / down}
    grid = figure.add_gridspec(down, _ACROSS, wspace=0.27, hspace=0.32, **margins)
    for place, (x, y) in enumerate(labels):
        figure.add_subplot(grid[place], xlabel=x, ylabel=y).grid(color="0.9")
    return figure, list(figure.axes)


def strips(x: str, labels: Sequence[str]) -> tuple[Figure, list[Any]]:
    """A figure with one wide pair of axes for each y label, one above the other, on the same x axis."""
    down = len(labels)
    figure = Figure(figsize=(_PANEL_INCHES[0] * _ACROSS, _STRIP_INCHES * down))
    margins = {"left": 0.07, "right": 0.98, "bottom": 0.22 / down, "top": 1 - 0.05 / down, "hspace": 0.1}
    for axes, y in zip(
        figure.subplots(down, sharex=True, squeeze=False, gridspec_kw=margins)[:, 0], labels, strict=True
    ):
        axes.set(ylabel=y, xmargin=0)
        axes.grid(color="0.9")
    figure.axes[-1].set_xlabel(x)
    return figure, list(figure.axes)


def figure_rows(summary: Mapping[str, Any], formats: Mapping[str, tuple[str, str, int]]) -> list[list[str]]:
    """A table of a summary's figures, from the label, the unit and the number of decimals of each."""
    rows = [[label, number(summary[key], decimals), unit] for key, (label, unit, decimals) in formats.items()]
    return [["figure", "value", "unit"], *rows]


def number(value: float | None, decimals: int) -> str:
    return "none" if value is None else f"{value:z,.{decimals}f}"


def plain(text: str) -> str:
    """Users' text as a label that Matplotlib neither takes for a formula nor hides."""
    return text.replace("$", r"\$").replace("_", " _", text.startswith("_"))


def report_html(title: str, sections: Sequence[Section]) -> str:
    page = templates.get_template("report.html.jinja")
    return page.render(title=title, sections=sections, png=_png, version=__version__)


def _png(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return base64.b64encode(image.getvalue()).decode()
