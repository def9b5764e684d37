"""A model's reference page, from its docstring and declarations: as HTML inside the FMU, and as Markdown in docs/."""

import inspect
import re
from typing import Any, NamedTuple

from markdown_it import MarkdownIt

from tirefmu.core.layout import Variable, layout_of
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Choice, Output, Part
from tirefmu.export.templating import templates


class Row(NamedTuple):
    name: str
    unit: str
    start: str
    limits: str
    description: str


def markdown_page(model: type[Slave]) -> str:
    layout = layout_of(model)
    tables = {"Inputs": _rows(layout.inputs), "Outputs": _rows(layout.outputs)}
    groups: dict[str, list[Variable]] = {}
    for variable in layout.parameters:
        groups.setdefault(_group(model, variable), []).append(variable)
    tables |= {title: _rows(variables) for title, variables in groups.items()}
    parts = {part.model: None for name in dir(model) if isinstance(part := getattr(model, name), Part)}
    bases = [base for base in model.__mro__ if issubclass(base, Slave) and base is not Slave]
    texts = {cls.__name__: inspect.getdoc(cls) for cls in (*bases, *parts) if cls.__doc__}
    return templates.get_template("reference.md.jinja").render(name=model.__name__, texts=texts, tables=tables)


def html_page(model: type[Slave]) -> str:
    body = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown_page(model))
    return templates.get_template("reference.html.jinja").render(name=model.__name__, body=body)


def _group(model: Any, variable: Variable) -> str:
    """Parameters are grouped by the class of coefficients that declares them: its heading, and then its equations."""
    prefix, dot, _ = variable.name.partition("].")
    if dot:
        parts = (getattr(model, name) for name in dir(model))
        declared = next(p.model for p in parts if isinstance(p, Part) and prefix.startswith(f"{p.parameters}["))
        model = model.part_models.get(f"{prefix}]", declared)
    owner = next(cls for cls in model.__mro__ if variable.declaration.name in vars(cls))
    title = f"Parameters of each {model.__name__}" if dot else "Parameters"
    return title if issubclass(owner, Slave) or not owner.__doc__ else f"{title}: {inspect.getdoc(owner)}"


def _as_text(description: str) -> str:
    """On one line, and with what Markdown would take for markup escaped."""
    return re.sub(r"[\\`*<&]|\b_|_\b|\](?=\()", r"\\\g<0>", " ".join(description.split()))


def _rows(variables: list[Variable]) -> list[Row]:
    """One row for all the elements of an array."""
    elements: dict[str, list[Variable]] = {}
    for variable in variables:
        before, bracket, after = variable.name.partition("[")
        elements.setdefault(f"{before}[j]{after.partition(']')[2]}" if bracket else before, []).append(variable)
    rows = []
    for name, array in elements.items():
        declared = array[0].declaration
        starts = [f"{variable.start:.10g}" for variable in array]
        start = "" if isinstance(declared, Output) else ", ".join(starts if len(set(starts)) > 1 else starts[:1])
        unit = (
            "Integer"
            if declared.is_integer
            else declared.unit + (f" (shown in {declared.display})" if declared.display else "")
        )
        mean = " (mean over the step)" if getattr(declared, "mean", False) else ""
        rows.append(
            Row(
                name,
                unit,
                start,
                "" if isinstance(declared, Choice) else declared.limits,
                _as_text(declared.description) + mean,
            )
        )
    return rows
