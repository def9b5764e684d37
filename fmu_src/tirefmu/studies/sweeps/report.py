"""A sweep's page: each figure against each parameter, and what failed."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tirefmu.studies.report import Section, panels, plain, report_html

MOST_PANELS, MOST_LINES, MOST_FAILURES, MOST_DOTS = 36, 8, 10, 5000


def page(header: Mapping[str, Any], table: Any, asked: Sequence[str], usual: Sequence[str]) -> str:
    """`asked` are the figures to plot; without any, the `usual`; without those, all that vary."""
    sections = overview(table)
    figures = _numbers(table)
    names = [name for name in asked or usual if name in figures] or [x for x in figures if figures[x].nunique() > 1]
    varied = [item for item in header["varied"] if table[item["name"]].nunique() > 1]
    pairs = [(item, name) for name in names for item in varied]
    notes = [f"{name} is not among the figures that are numbers." for name in asked if name not in figures]
    if len(pairs) > MOST_PANELS:
        notes.append(f"These are the first {MOST_PANELS} of {len(pairs)} plots. The study's `plot` chooses figures.")
    if pairs := pairs[:MOST_PANELS]:
        figure, axes = panels([(plain(_label(item["name"], item["unit"])), plain(name)) for item, name in pairs])
        for ax, (item, name) in zip(axes, pairs, strict=True):
            _draw(ax, table, item, figures[name], [other for other in varied if other is not item])
        sections.insert(0, Section("Plots", notes=notes, figure=figure))
    return report_html(header["title"], sections)


def overview(table: Any) -> list[Section]:
    figures, errors = _numbers(table), table[table["error"] != ""]
    rows = [[name, *(f"{x:.6g}" for x in (cells.min(), cells.mean(), cells.max()))] for name, cells in figures.items()]
    noted = table[table["notes"] != ""]
    notes = [f"{len(noted):,} have notes. Case {row.case}: {row.notes}" for row in noted.head(1).itertuples()]
    if idle := without_effect(table):
        notes.append(
            f"These changed no figure: {', '.join(idle)}. A parameter may count only with another, as "
            'air_density does with air_model = "density".'
        )
    title = f"Figures of {len(table) - len(errors):,} cases"
    sections = [Section(title, [["figure", "least", "mean", "greatest"], *rows], notes)] if rows else []
    if len(errors):
        reasons = [f"Case {row.case}: {row.error}" for row in errors.head(MOST_FAILURES).itertuples()]
        rest = ["The table has the rest."] * (len(errors) > MOST_FAILURES)
        sections.append(Section(f"{len(errors):,} of {len(table):,} cases failed", notes=reasons + rest))
    return sections


def without_effect(table: Any) -> list[str]:
    """The varied names by which alone some cases differ, and whose figures are always the same when they do."""
    sound = table[table["error"] == ""]
    names = [name for name in table.attrs["units"] if sound[name].nunique() > 1]
    if not names or (figures := pd.util.hash_pandas_object(sound[table.attrs["figures"]], index=False)).nunique() == 1:
        return names
    idle = []
    for name in names:
        others = [sound[other] for other in names if other != name]
        if others and sound[name].groupby(others).nunique().max() > 1 and figures.groupby(others).nunique().max() == 1:
            idle.append(name)
    return idle


def _numbers(table: Any) -> Any:
    """The figures that are numbers. True and false count as 1 and 0."""
    return table[table.attrs["figures"]].apply(pd.to_numeric, errors="coerce").astype(float).dropna(axis=1, how="all")


def _label(name: str, unit: str) -> str:
    return name if unit == "1" else f"{name} ({unit})"


def _draw(ax: Any, table: Any, item: Mapping[str, Any], y: Any, others: Sequence[Mapping[str, Any]]) -> None:
    """Lines where the parameter has a grid and at most one other varies; else the cases as dots, and their mean."""
    x, marker, line = table[item["name"]], "o" if len(table) <= 200 else "", "-"
    ax.locator_params(axis="x", nbins=5)
    if not pd.api.types.is_numeric_dtype(x):
        codes, words = pd.factorize(x)
        x, marker, line = pd.Series(codes), "o", ""
        ax.set_xticks(range(len(words)), [plain(str(word)[-24:]) for word in words], fontsize="small")
        ax.set_xlim(-0.5, len(words) - 0.5)
    is_grid = not any(varied["random"] for varied in (item, *others))
    if is_grid and len(others) == 1 and (levels := table[others[0]["name"]]).nunique() <= MOST_LINES:
        for level, cases in y.groupby(levels, sort=False):
            label = f"{level:g}" if isinstance(level, float) else str(level)
            cases = cases.groupby(x).mean()
            ax.plot(cases.index, cases, marker=marker, linestyle=line, markersize=4, label=plain(label))
        ax.legend(title=plain(_label(others[0]["name"], others[0]["unit"])), fontsize="small", title_fontsize="small")
        return
    every = 1 + len(y) // MOST_DOTS
    if others or not is_grid:
        ax.plot(x.sample(frac=1 / every, random_state=0), y.sample(frac=1 / every, random_state=0), ".", alpha=0.4)
    if not item["random"]:
        means = y.groupby(x).mean()
        ax.plot(means.index, means, marker=marker, linestyle=line, markersize=4, label="mean")
        if others:
            ax.legend(fontsize="small")
