"""A Modelica class that gives back to an FMU what OpenModelica's `importFMU` takes from it.

The import flattens arrays, drops units and the inputs' start values, and makes every output depend on every input.
This adapter is packed in the FMU, so the two always agree. The package in models/modelica builds on it.
"""

import re
from collections.abc import Callable, Iterable, Mapping

import casadi

from tirefmu.core.dependencies import kernels_of
from tirefmu.core.layout import Layout, Variable, layout_of
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Output
from tirefmu.export.templating import templates

INDEX = re.compile(r"\[(\d+)\]")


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
    """A scalar, or all the elements of an array. `tire[j].radius` is the field `radius` of the record array `tire`.

    Modelica's arrays are rectangular. Where an axle lacks a field, or has a shorter table, the gap is filled with a
    value that goes nowhere.
    """

    def __init__(self, name: str, elements: list[Variable], lengths: Mapping[str, int]) -> None:
        self.record, _, self.name = name.rpartition(".")
        self._elements = {tuple(map(int, INDEX.findall(element.name))): element for element in elements}
        self._first, self._declaration = elements[0], elements[0].declaration
        self._own_shape = [lengths[name]] if name in lengths else []
        self._shape = [lengths[self.record], *self._own_shape] if self.record else self._own_shape
        self.size, self.record_size = _size(self._shape), _size(self._shape[:1])
        self.description = _string(self._declaration.description + self._owners())
        self.start = self._value(lambda element: int(element.start) if self._declaration.is_integer else element.start)

    def declared(self) -> str:
        declared, size = self._declaration, _size(self._own_shape)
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
        return self._value(lambda element: sources[element.slot])

    def _value(self, of: Callable[[Variable], object], index: tuple[int, ...] = ()) -> str:
        if len(index) == len(self._shape):
            return str(of(self._elements.get(index, self._first)))
        return "{" + ", ".join(self._value(of, (*index, i + 1)) for i in range(self._shape[len(index)])) + "}"

    def _owners(self) -> str:
        owners = dict.fromkeys(f"{self.record}[{index[0]}]" for index in self._elements if self.record)
        return f" (only {', '.join(owners)})" if self.record and len(owners) < self._shape[0] else ""


def _components(variables: Iterable[Variable]) -> list[Component]:
    elements: dict[str, list[Variable]] = {}
    lengths: dict[str, int] = {}
    for variable in variables:
        elements.setdefault(INDEX.sub("", variable.name), []).append(variable)
        for index in INDEX.finditer(variable.name):
            array = INDEX.sub("", variable.name[: index.start()])
            lengths[array] = max(lengths.get(array, 0), int(index[1]))
    return [Component(name, array, lengths) for name, array in elements.items()]


def _size(shape: list[int]) -> str:
    return str(shape) if shape else ""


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
