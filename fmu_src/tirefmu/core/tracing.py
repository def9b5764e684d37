"""Running a model's methods on symbols, which records its equations as CasADi expressions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from string import Formatter
from types import SimpleNamespace
from typing import Any

import casadi

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import Layout, Variable, attributes, element_names, part_prefix, unknown_name
from tirefmu.core.variables import Declaration, Input, Memory, Output, Part, State
from tirefmu.physics.maths import Value


@dataclass(frozen=True)
class Rule:
    """Something that must hold, and what to say if it does not: `pieces` with the values in `slots` between them."""

    holds: Value
    pieces: tuple[str, ...]
    slots: tuple[int, ...]


class SymbolicScope:
    """The attributes of one model, or of one of its parts, during a trace."""

    def __init__(self, tracer: "Tracer", rules: list[Rule], model: type, names: Mapping[str, list[str]]) -> None:
        self.tracer, self.rules, self.model = tracer, rules, model
        self.names = names
        """For each attribute that is stored, the full names of its elements."""
        self.values: dict[str, Any] = {}
        for name, attribute in attributes(model).items():
            if isinstance(attribute, Declaration) and not isinstance(attribute, Output):
                if name in names:
                    elements = [tracer.value(full_name) for full_name in names[name]]
                    self.values[name] = elements if attribute.per else elements[0]
                elif isinstance(attribute, Input | Memory):
                    self.values[name] = attribute.start

    def read(self, name: str) -> Any:
        if name not in self.values:
            raise ModelError(f"{self.model.__name__} has not assigned its output {name}: write self.{name} = ...")
        return self.values[name]

    def write(self, name: str, value: Any) -> None:
        self.values[name] = value

    def require(self, holds: Value, message: str) -> None:
        pieces, slots = [""], []
        for text, name, _, _ in Formatter().parse(message):
            pieces[-1] += text
            if name:
                if name not in self.names and name != "step":
                    raise unknown_name(name, f"a variable of {self.model.__name__}", self.names)
                full_name = "clock.step" if name == "step" else self.names[name][0]
                pieces[-1] += f"{full_name.removeprefix('clock.')} = "
                pieces.append("")
                slots.append(self.tracer.layout.variables[full_name].slot)
        self.rules.append(Rule(casadi.SX(holds), tuple(pieces), tuple(slots)))

    def by_slot(self, name: str, value: Any) -> dict[int, Value]:
        elements = value if getattr(self.model, name).per else [value]
        slots = (self.tracer.layout.variables[full_name].slot for full_name in self.names[name])
        return {slot: casadi.SX(element) for slot, element in zip(slots, elements, strict=True)}


class Trace:
    """One run of a model's method on symbols: what it assigned, by slot, and the rules that it stated."""

    def __init__(self, tracer: "Tracer") -> None:
        self.rules: list[Rule] = []
        self.twins: list[Any] = []
        """The model and its parts, with symbols for attributes."""
        model = tracer.layout.model
        declared = attributes(model)
        own = {name: element_names(model, found) for name, found in declared.items() if isinstance(found, Declaration)}
        self.model = self._twin(tracer, model, own)
        for name, part in declared.items():
            if isinstance(part, Part):
                twins = [self._twin(tracer, cls, _part_names(part, cls, j)) for j, cls in part.models(model).items()]
                for twin in twins:
                    twin._scope.values |= part.fixed
                setattr(self.model, name, twins)

    def _twin(self, tracer: "Tracer", model: type, names: Mapping[str, list[str]]) -> Any:
        twin: Any = object.__new__(model)
        twin._scope = SymbolicScope(tracer, self.rules, model, names)
        twin.der = SimpleNamespace()
        self.twins.append(twin)
        return twin

    def values(self, kind: type) -> dict[int, Value]:
        """The present value of every stored variable of a kind."""
        found: dict[int, Value] = {}
        for twin, name in self._stored(kind):
            found |= twin._scope.by_slot(name, getattr(twin, name))
        return dict(sorted(found.items()))

    def rates(self) -> dict[int, Value]:
        """The derivative of each state, by the state's slot."""
        found: dict[int, Value] = {}
        for twin, name in self._stored(State):
            if not hasattr(twin.der, name):
                raise ModelError(f"{type(twin).__name__}.equations does not assign self.der.{name}")
            found |= twin._scope.by_slot(name, getattr(twin.der, name))
        return dict(sorted(found.items()))

    def _stored(self, kind: type) -> list[tuple[Any, str]]:
        stored = ((twin, name) for twin in self.twins for name in twin._scope.names)
        return [(twin, name) for twin, name in stored if isinstance(getattr(type(twin), name), kind)]


def _part_names(part: Part, model: type, index: int) -> dict[str, list[str]]:
    return {
        name: [prefix + element for element in element_names(model, found)]
        for name, found in attributes(model).items()
        if isinstance(found, Declaration) and (prefix := part_prefix(part, index, found))
    }


class Tracer:
    """Symbols for a model's array of numbers. The slots in `known` are traced as constants instead."""

    def __init__(self, layout: Layout, known: Mapping[int, float] | None = None) -> None:
        self.layout, self.known = layout, known or {}
        self.array = casadi.SX.sym("v", len(layout.variables))
        self.symbols: list[Value] = casadi.vertsplit(self.array)

    def value(self, name: str) -> Value:
        slot = self.layout.variables[name].slot
        # Not a float: `usually` must see the same conditions in both runtimes, so that they take the same kernel.
        return casadi.SX(self.known[slot]) if slot in self.known else self.symbols[slot]

    def depends(self, expression: Value, variables: Iterable[Variable]) -> bool:
        symbols = [self.symbols[variable.slot] for variable in variables]
        return bool(symbols and casadi.depends_on(expression, casadi.vertcat(*symbols)))

    def run(self, method: str, *arguments: Value) -> Trace:
        trace = Trace(self)
        getattr(trace.model, method)(*arguments)
        return trace
