"""A model's declarations, flattened to scalars in one array of numbers. A value reference is an index into it."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tirefmu.core.errors import ModelError
from tirefmu.core.variables import Attribute, Choice, Declaration, Input, Memory, Output, Parameter, Part, State


class Derivative(Declaration):
    """The rate of a state."""


CLOCK = {
    "step": "The communication step; 0 before the first",
    "remaining": "What is left of it",
    "substep": "The length of sub-step to try next",
    "opening": "The length of sub-step to try first in the next communication step",
    "attempts": "At sub-steps in this communication step, where the model has a budget of them",
    "unusual": "1 if the last sub-step began outside ordinary running, so that the next is likely to",
    "verdict": "What the last kernel returned",
}


@dataclass(frozen=True)
class Variable:
    name: str
    declaration: Any
    slot: int
    start: float

    def refusal(self, value: float) -> str:
        return f"{self.name} = {value:g} must be {self.declaration.rule}"


def attributes(model: type) -> dict[str, Attribute]:
    """What the class declares: a base model's first, then its own, then its groups of coefficients."""
    models = [base for base in reversed(model.__mro__) if hasattr(base, "equations")]
    names = (name for base in (*models, *model.__mro__) for name in vars(base))
    return {name: found for name in names if isinstance(found := getattr(model, name, None), Attribute)}


def element_names(model: type, declaration: Declaration) -> list[str]:
    if declaration.per is None:
        return [declaration.name]
    return [f"{declaration.name}[{j}]" for j in range(1, getattr(model, declaration.per) + 1)]


def part_prefix(part: Part, index: int, declaration: Attribute) -> str | None:
    """What goes before the name of a part's variable, or None if the composite does not store it."""
    if isinstance(declaration, Parameter):
        return None if declaration.name in part.fixed else f"{part.parameters}[{index}]."
    return f"{part.name}[{index}]." if isinstance(declaration, State) else None


def _scalars(model: type) -> Iterator[tuple[str, Declaration, float]]:
    for attribute in attributes(model).values():
        if isinstance(attribute, Declaration):
            names, start = element_names(model, attribute), attribute.start
            for j, name in enumerate(names, 1):
                yield name, attribute, start(j, len(names)) if callable(start) else start
        elif isinstance(attribute, Part):
            for j, part_model in attribute.models(model).items():
                for name, declaration, value in _scalars(part_model):
                    if prefix := part_prefix(attribute, j, declaration):
                        yield prefix + name, declaration, value


def unknown_name(name: str, kind: str, known: Iterable[str]) -> ModelError:
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0)
    return ModelError(f"{name!r} is not {kind}" + "".join(f"; the nearest is {by_folded[n]!r}" for n in nearest))


def as_number(name: str, declaration: Declaration, value: float | str) -> float:
    """A choice may be given by its word."""
    if not isinstance(value, str):
        return float(value)
    if not isinstance(declaration, Choice) or value not in declaration.numbers:
        raise ModelError(f"{name} = {value!r} must be {declaration.rule}")
    return float(declaration[value])


class Layout:
    """Inputs, parameters, outputs, derivatives and states, which hosts see, and then memory, which they do not."""

    def __init__(self, model: Any) -> None:
        self.model = model
        scalars = {name: (declaration, start) for name, declaration, start in _scalars(model)}
        for name, (state, _) in list(scalars.items()):
            if isinstance(state, State):
                scalars[f"der({name})"] = Derivative(_per_second(state.unit), f"Rate of {name}"), 0.0
        scalars |= {f"clock.{name}": (Memory(description), 0.0) for name, description in CLOCK.items()}

        self.variables: dict[str, Variable] = {}
        for kind in (Input, Parameter, Output, Derivative, State, Memory):
            for name, (declaration, start) in scalars.items():
                if isinstance(declaration, kind):
                    start = as_number(name, declaration, model.start_values.get(name, start))
                    self.variables[name] = Variable(name, declaration, len(self.variables), start)

        self.inputs, self.parameters, self.outputs = self._of(Input), self._of(Parameter), self._of(Output)
        self.derivatives, self.states, self.memory = self._of(Derivative), self._of(State), self._of(Memory)
        self.means = [variable.slot for variable in self.outputs if variable.declaration.mean]
        self.settable = self.inputs + self.parameters
        self.public = self.settable + self.outputs + self.derivatives + self.states
        clock = (self.variables[f"clock.{name}"].slot for name in CLOCK)
        self.step, self.remaining, self.substep, self.opening, self.attempts, self.unusual, self.verdict = clock

        settable = {variable.name: variable for variable in self.settable}
        for name in model.start_values:
            if name not in settable:
                raise unknown_name(name, f"a parameter or input of {model.__name__}", settable)
        for variable in self.settable:
            if not variable.declaration.allows(variable.start):
                raise ModelError(variable.refusal(variable.start))

    def _of(self, kind: type) -> list[Variable]:
        return [variable for variable in self.variables.values() if isinstance(variable.declaration, kind)]


layout_of: Callable[[type], Layout] = lru_cache(maxsize=128)(Layout)


def _per_second(unit: str) -> str:
    above, _, below = unit.partition("/")
    if below == "s":
        return f"{above}/s2"
    return f"{above}/({below.strip('()')}.s)" if below else f"{above}/s"
