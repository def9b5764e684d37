"""A Modelica class that gives back to an FMU what OpenModelica's `importFMU` takes from it.

The import flattens arrays, drops units and the inputs' start values, and makes every output depend on every input.
This adapter is packed in the FMU, so the two always agree. The package in models/modelica builds on it.
"""

import re
from collections.abc import Iterable, Mapping

import casadi

from tirefmu.core.dependencies import kernels_of
from tirefmu.core.layout import Layout, Variable, layout_of
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Output
from tirefmu.export.templating import templates


def modelica_adapter(model: type[Slave]) -> str:
    layout = layout_of(model)
    state_vector = {state.slot: f"fmu.fmi_states[{i}]" for i, state in enumerate(layout.states, 1)}
    sources = {output.slot: f"fmu.{_imported_name(output)}" for output in layout.outputs} | state_vector
    sources |= {output: state_vector[state] for output, state in _outputs_that_are_states(layout)}
    return templates.get_template("adapter.mo.jinja").render(
        name=model.__name__,
        inputs=_components(layout.inputs),
        parameters=_components(layout.parameters),
        outputs=_components(layout.outputs),
        states=_components(layout.states),
        sources=sources,
        bindings={_imported_name(variable): _passed_value(variable) for variable in layout.settable},
    )


class Component:
    """A scalar, or all the elements of an array. `tire[j].radius` is the field `radius` of the record array `tire`."""

    def __init__(self, name: str, elements: list[Variable]) -> None:
        self.record, _, self.name = name.rpartition(".")
        self._elements, self._declaration = elements, elements[0].declaration
        self.size = f"[{len(elements)}]" if "[" in elements[0].name else ""
        self.description = _string(self._declaration.description)
        self.start = self._value(int(e.start) if self._declaration.is_integer else e.start for e in elements)

    def declared(self, as_field: bool = False) -> str:
        declared, size = self._declaration, "" if as_field else self.size
        has_unit = not declared.is_integer and declared.unit != "%"  # Modelica has no unit for percent
        attributes = {
            "unit": _string(declared.unit) if has_unit else None,
            "displayUnit": declared.display and _string(declared.display),
            **({"min": declared.at_least, "max": declared.at_most} if isinstance(declared, Input) else {}),
        }
        each = "each " if size else ""
        listed = ", ".join(f"{each}{key} = {value}" for key, value in attributes.items() if value is not None)
        return f"{'Integer' if declared.is_integer else 'Real'} {self.name}{size}{listed and f'({listed})'}"

    def read_from(self, sources: Mapping[int, str]) -> str:
        return self._value(sources[element.slot] for element in self._elements)

    def _value(self, elements: Iterable[object]) -> str:
        listed = ", ".join(map(str, elements))
        return f"{{{listed}}}" if self.size else listed


def _components(variables: Iterable[Variable]) -> list[Component]:
    elements: dict[str, list[Variable]] = {}
    for variable in variables:
        elements.setdefault(re.sub(r"\[\d+\]", "", variable.name, count=1), []).append(variable)
    return [Component(name, array) for name, array in elements.items()]


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _imported_name(variable: Variable) -> str:
    return re.sub(r"\W", "_", variable.name)


def _passed_value(variable: Variable) -> str:
    """A solver's trial steps overshoot an input's limits, which the FMU would refuse. Modelica warns of real ones."""
    value, declared = variable.name, variable.declaration
    if isinstance(declared, Input):
        for function, limit in (("max", declared.at_least), ("min", declared.at_most)):
            value = value if limit is None else f"{function}({value}, {limit})"
    return value


def _outputs_that_are_states(layout: Layout) -> list[tuple[int, int]]:
    """Read from the solver's state vector, these can be fed back to an input without an algebraic loop."""
    kernels = kernels_of(layout)
    return [
        (slot, state.slot)
        for slot, value in kernels.equations.values(Output).items()
        for state in layout.states
        if casadi.is_equal(casadi.SX(value), kernels.symbols[state.slot])
    ]
