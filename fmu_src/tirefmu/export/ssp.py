"""SSP 1.0: a Vehicle wired to its Tires, as one file. See docs/ssp.md.

Two habits of FMPy's runner shape it. That applies no parameter bindings, so each kind of tire is an FMU with its own
start values. And it starts every connector at 0, so an input that starts elsewhere is not offered as one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tirefmu.core.layout import Variable, layout_of
from tirefmu.core.slave import Slave
from tirefmu.core.units import base_unit
from tirefmu.export.archive import write_archive
from tirefmu.export.templating import templates
from tirefmu.slaves.wheels import wheels_of

SYSTEM = ""
"""In place of a component's name: a connector of the whole system."""


@dataclass
class Component:
    name: str
    model: type[Slave]
    connectors: dict[str, Variable] = field(default_factory=dict)


class Connection(NamedTuple):
    start_element: str
    start: str
    end_element: str
    end: str


class Wiring:
    def __init__(self, vehicle: type[Slave], tires: Sequence[type[Slave]]) -> None:
        self.connectors: dict[str, Variable] = {}
        self.connections: list[Connection] = []
        body = Component("body", vehicle)
        self.components = [body]
        for wheel in wheels_of(len(tires)):
            tire = Component(f"tire_{wheel.side}_{wheel.axle}", tires[wheel.axle - 1])
            self.components.append(tire)
            self._connect(body, wheel.port("Fz"), tire, "Fz")
            self._connect(body, "velocity", tire, "hub_velocity")
            self._connect(tire, "hub_force", body, wheel.port("hub_force"))
            self._offer(tire, wheel.port)
        self._offer(body, str)

    def _connect(self, start: Component, output: str, end: Component, input_name: str) -> None:
        start.connectors[output] = layout_of(start.model).variables[output]
        end.connectors[input_name] = layout_of(end.model).variables[input_name]
        self.connections.append(Connection(start.name, output, end.name, input_name))

    def _offer(self, component: Component, rename: Callable[[str], str]) -> None:
        """Give the system the outputs, and the inputs that are still free."""
        layout = layout_of(component.model)
        free = [port for port in layout.inputs if port.name not in component.connectors and port.start == 0]
        for port in free + layout.outputs:
            name = rename(port.name).replace("[", "_").replace("]", "")  # OMSimulator takes plain identifiers only
            self.connectors[name] = component.connectors[port.name] = port
            inner, outer = (component.name, port.name), (SYSTEM, name)
            self.connections.append(Connection(*outer, *inner) if port in free else Connection(*inner, *outer))


def write_ssp(path: Path, vehicle: type[Slave], tires: Sequence[type[Slave]], fmus: Mapping[type[Slave], Path]) -> Path:
    """`tires` has a model for each axle, and `fmus` an FMI 2.0 file of a different name for each model."""
    wiring = Wiring(vehicle, tires)
    sources = {model: f"resources/{fmus[model].name}" for model in (vehicle, *tires)}
    units = {variable.declaration.unit for variable in wiring.connectors.values()}
    description = templates.get_template("system.ssd.jinja").render(
        name=path.stem,
        wiring=wiring,
        sources=sources,
        units={unit: base_unit(unit) for unit in sorted(units)},
        experiment=vehicle.default_experiment,
    )
    members = {source: fmus[model].read_bytes() for model, source in sources.items()}
    return write_archive(path, members | {"SystemStructure.ssd": description.encode()})
