"""How a model declares its variables: once each, as class attributes, with unit, description and limits."""

import copy
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self, TypeVar, overload

LARGEST_INTEGER = 2**31 - 1


class Attribute:
    """On the class, the declaration. On an instance, its value: a number, or a symbol while the class is traced."""

    name: str
    origin: tuple[str, int]
    """The file and line of the declaration."""

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        attribute, caller = super().__new__(cls), sys._getframe(1)
        attribute.origin = caller.f_code.co_filename, caller.f_lineno
        return attribute

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, model: None, owner: type) -> Self: ...
    @overload
    def __get__(self, model: object, owner: type) -> Any: ...
    def __get__(self, model: Any, owner: type) -> Any:
        return self if model is None else model._scope.read(self.name)

    def __set__(self, model: Any, value: Any) -> None:
        model._scope.write(self.name, value)


@dataclass(eq=False)
class Declaration(Attribute):
    unit: str
    description: str
    _: KW_ONLY
    start: float | Callable[[int, int], float] = 0.0
    """For an array it may be a function of the index, from 1, and the length."""
    display: str | None = None
    per: str | None = None
    """Makes it an array: the name of the class attribute that holds its length."""
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None

    is_integer: ClassVar[bool] = False

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value allowed."""
        highest = LARGEST_INTEGER if self.is_integer else math.nextafter(math.inf, 0)
        lowest = -highest if self.at_least is None else self.at_least
        if self.above is not None:
            lowest = math.nextafter(self.above, math.inf)
        return lowest, highest if self.at_most is None else self.at_most

    @property
    def limits(self) -> str:
        named = {"above": self.above, "at least": self.at_least, "at most": self.at_most}
        return " and ".join(f"{words} {limit:g}" for words, limit in named.items() if limit is not None)

    @property
    def rule(self) -> str:
        """What a value must be, to follow "must be"."""
        return ", ".join(filter(None, ["a whole number" if self.is_integer else "a finite number", self.limits]))

    def allows(self, value: float) -> bool:
        lowest, highest = self.bounds
        return lowest <= value <= highest and (not self.is_integer or value == int(value))


class Input(Declaration):
    """Set by the host, and held over each step."""


class Parameter(Declaration):
    """Set by the host before the run."""


@dataclass(eq=False)
class Output(Declaration):
    """Assigned in `equations`."""

    _: KW_ONLY
    mean: bool = False
    """In co-simulation, report the mean over the step instead of the value at its end."""
    within: float | None = None
    """The error that a sub-step may leave in that mean near 0, if the states' own tolerances do not bound it."""


@dataclass(eq=False)
class State(Declaration):
    """Integrated from `self.der.NAME`. A sub-step may leave an error of `within` + `relative` × its size."""

    _: KW_ONLY
    within: float = 1e-6
    relative: float = 1e-5
    stiff: bool = True
    """False makes a sub-step cheaper, but keeps it shorter than the state's fastest motion."""
    usually_stiff: bool = True
    """False does the same in ordinary running only (see `maths.usually`), and not at standstill."""


class Memory(Declaration):
    """A number that `before_step` keeps from one communication step to the next. Hosts do not see it."""

    def __init__(self, description: str) -> None:
        super().__init__("1", description)


class Count(Parameter):
    """A whole number."""

    is_integer = True

    def __init__(self, description: str, **details: Any) -> None:
        super().__init__("1", description, **details)


class Choice(Count):
    """One of some words, as an Integer from 1: some hosts drop enumerations. `Tire.drive["speed"]` is 2."""

    first: ClassVar[int] = 1

    def __init__(self, description: str, *words: str) -> None:
        self.numbers = {word: number for number, word in enumerate(words, self.first)}
        self.legend = ", ".join(f"{number} = {word}" for word, number in self.numbers.items())
        last = self.first + len(words) - 1
        super().__init__(f"{description} ({self.legend})", start=self.first, at_least=self.first, at_most=last)

    def __getitem__(self, word: str) -> int:
        return self.numbers[word]

    @property
    def rule(self) -> str:
        return f"one of {self.legend}"


class Switch(Choice):
    """Off or on, as the Integer 0 or 1: some hosts corrupt Booleans."""

    first = 0

    def __init__(self, description: str, start: bool = False) -> None:
        super().__init__(description, "off", "on")
        self.start = int(start)


@dataclass(eq=False)
class Part(Attribute):
    """An array of another model inside this one, whose `equations` set its inputs and read its outputs.

    Its parameters become `PARAMETERS[j].name`; parts that give the same prefix share them.
    """

    model: type
    _: KW_ONLY
    per: str
    parameters: str
    fixed: Mapping[str, float] = field(default_factory=dict)
    """Parameters that the composite decides, such as a tire's side. Hosts do not see them."""
    name: str = field(init=False)

    def models(self, composite: Any) -> dict[int, type]:
        """The class of each element, by its index from 1."""
        indices = range(1, getattr(composite, self.per) + 1)
        return {j: composite.part_models.get(f"{self.parameters}[{j}]", self.model) for j in indices}


D = TypeVar("D", bound=Declaration)


def repeated(declaration: D, per: str, label: str) -> D:
    """A part's port, offered by the composite once for each such part."""
    array = copy.copy(declaration)
    array.per = per
    array.description = f"{label}: {declaration.description[0].lower()}{declaration.description[1:]}"
    return array


def absent() -> Any:
    """Drop a variable of the base class."""
    return None
