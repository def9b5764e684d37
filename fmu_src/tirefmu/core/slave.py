"""The base class of every model: a pythonfmu slave that is run from its declarations and equations."""

import json
import sys
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, NoReturn, Self
from xml.etree.ElementTree import Element

import pythonfmu

from tirefmu.core import loader_faults
from tirefmu.core.description import describe, fmi_attributes, identity
from tirefmu.core.errors import ModelError
from tirefmu.core.interpreter import Interpreter
from tirefmu.core.layout import as_number, element_names, layout_of, unknown_name
from tirefmu.core.review import review
from tirefmu.core.variables import Declaration
from tirefmu.physics.maths import Value

_Metaclass: Any = loader_faults.KeepsEntryScript  # as Any, or mypy takes a mix of our models for a list of objects


class Slave(pythonfmu.Fmi2Slave, metaclass=_Metaclass):  # type: ignore[misc, metaclass]
    """Subclass this, declare the variables as class attributes, and write `equations`.

    `equations`, `start`, `check` and `before_step` run once, on symbols; use the functions of `physics.maths` in them.
    An instance is also a plain object: set attributes, call `do_step`, and read attributes. Elements of arrays and of
    parts go by their FMI names, as in `car["tire[1].radius"]`.
    """

    start_values: ClassVar[Mapping[str, float]] = {}
    """Start values of parameters and inputs, by FMI name, in place of the declared ones."""

    part_models: ClassVar[Mapping[str, type]] = {}
    """Subclasses that stand in for a part's declared class, by the prefix of its parameters, such as `tire[1]`."""

    default_experiment = pythonfmu.DefaultExperiment(start_time=0.0, stop_time=10.0, step_size=0.01)

    der: Any
    """`equations` assigns each state's derivative to the attribute of its name."""

    def equations(self) -> None:
        """Assign every output, and `self.der.NAME` for every state."""
        raise NotImplementedError

    def start(self) -> None:
        """Assign the states that do not start at their declared value."""

    def check(self) -> None:
        """State the rules that tie parameters and inputs together, with `require`."""

    def before_step(self, step: Value) -> None:
        """Update memory and states at the start of a communication step. Model Exchange and parts have none."""

    def shortest_substep(self) -> Value:
        """A sub-step that follows the fastest motion, which bounds a step's work (core/budget.py). 0 for no bound."""
        return 0.0

    def require(self, holds: Value, message: str) -> None:
        """Fail with `message` unless `holds`. In it, `{radius}` becomes "radius = 0.3", and `{step}` likewise."""
        self._scope.require(holds, message)

    @classmethod
    def configured(cls, start_values: Mapping[str, float] | None = None, **sizes: int) -> type[Self]:
        """This model with other start values, or arrays of another length: `Vehicle.configured(axles=3)`."""
        for name in sizes:
            if not isinstance(getattr(cls, name, None), int):
                raise ModelError(f"{cls.__name__} has no {name}")
        return cls.extended(start_values={**cls.start_values, **(start_values or {})}, **sizes)

    @classmethod
    def extended(cls, *mixins: type, **members: Any) -> type[Self]:
        """A subclass of the same name. An FMU keeps its mixins, `start_values`, `part_models` and whole numbers."""
        return type(cls.__name__, (*mixins, cls), {"__doc__": cls.__doc__, "__module__": cls.__module__, **members})

    def __init_subclass__(cls) -> None:
        if cls.__doc__ is None and Slave in cls.__bases__:
            cls.__doc__ = ""  # else the FMU would be described by this class's docstring

    def __init__(
        self, instance_name: str = "", resources: str | None = None, visible: bool = False, logger: object = None
    ) -> None:
        if logger is None:  # else it was reviewed when it was packed
            review(type(self), Slave)
        super().__init__(instance_name=instance_name, resources=resources, visible=visible)
        self._hosted = logger is not None  # only pythonfmu's loader passes one
        self._layout = layout_of(type(self))
        self._interpreter = Interpreter(self._layout)
        self._scope: Any = _Attributes(self)
        self._references: dict[bool, set[int]] = {False: set(), True: set()}
        for variable in self._layout.public:
            name, is_integer = variable.name, variable.declaration.is_integer
            access = {"getter": partial(self.__getitem__, name), "setter": partial(self.__setitem__, name)}
            kind = pythonfmu.Integer if is_integer else pythonfmu.Real
            self.register_variable(kind(name, **fmi_attributes(variable), **access), nested=False)
            self._references[is_integer].add(variable.slot)

    def verify(self) -> None:
        """Raise a ModelError if the present parameters and inputs break a rule."""
        self._interpreter.check()

    def __getitem__(self, name: str) -> float:
        variable = self._variable(name)
        (value,) = self._interpreter.get([variable.slot])
        return int(value) if variable.declaration.is_integer else value

    def __setitem__(self, name: str, value: float | str) -> None:
        variable = self._variable(name)
        self._interpreter.set([variable.slot], [as_number(name, variable.declaration, value)])

    def _variable(self, name: str) -> Any:
        if name not in self._layout.variables:
            raise unknown_name(name, f"a variable of {type(self).__name__}", self._layout.variables)
        return self._layout.variables[name]

    # What follows is called by pythonfmu.

    def to_xml(self, model_options: Mapping[str, Any] | None = None) -> Element:
        return describe(type(self))

    def exit_initialization_mode(self) -> None:
        try:
            self._interpreter.initialize()
        except ModelError as error:
            self._fail(str(error))

    def do_step(self, current_time: float, step_size: float) -> bool:
        try:
            self._interpreter.step(step_size)
        except ModelError as error:
            self._fail(str(error))
        return True

    def get_real(self, vrs: list[int]) -> list[float]:
        if not self._references[False].issuperset(vrs):
            self._refuse_references(vrs, is_integer=False)
        return self._interpreter.get(vrs)

    def get_integer(self, vrs: list[int]) -> list[int]:
        if not self._references[True].issuperset(vrs):
            self._refuse_references(vrs, is_integer=True)
        return [int(value) for value in self._interpreter.get(vrs)]

    def set_real(self, vrs: list[int], values: list[float], is_integer: bool = False) -> None:
        if not self._references[is_integer].issuperset(vrs):
            self._refuse_references(vrs, is_integer)
        try:
            self._interpreter.set(vrs, values)
        except ModelError as error:
            self._fail(str(error))

    def set_integer(self, vrs: list[int], values: list[int]) -> None:
        self.set_real(vrs, list(values), is_integer=True)

    def get_boolean(self, vrs: list[int], values: object = None) -> list[Any]:
        if vrs:
            self._fail("this model has only Real and Integer variables")
        return []

    get_string = set_boolean = set_string = get_boolean

    @cached_property
    def _identity(self) -> str:
        return identity(type(self))

    def _get_fmu_state(self) -> dict[str, Any]:
        run = self._interpreter
        return {"model": self._identity, "state": [run.values.tolist(), run.initialized, run.outputs_stale]}

    def _set_fmu_state(self, state: dict[str, Any]) -> None:
        if state.get("model") != self._identity:
            self._fail("the state is cut short, or is from another model")
        self._interpreter.restore(*state["state"])

    @staticmethod
    def _fmu_state_from_bytes(state: bytes) -> dict[str, Any]:
        try:
            return dict(json.loads(state))
        except (ValueError, TypeError):
            return {}  # the loader would not survive an exception here; _set_fmu_state refuses this

    def _refuse_references(self, vrs: list[int], is_integer: bool) -> NoReturn:
        unknown = min(set(vrs) - self._references[is_integer])
        self._fail(f"no {'Integer' if is_integer else 'Real'} variable has the value reference {unknown}")

    def _fail(self, message: str) -> NoReturn:
        """pythonfmu turns the exception into fmi2Fatal, and drops its message unless logging is on.

        It is not put in the log's queue: the loader would call the host's logger while the exception is pending.
        """
        if not self._hosted:
            raise ModelError(message) from None
        self._interpreter.has_failed = True
        print(f"{self.instance_name}: {message}", file=sys.stderr, flush=True)
        loader_faults.survive_exception(self, self.log_queue)
        raise _HostedError(message) from None


class _HostedError(ModelError):
    def __repr__(self) -> str:
        """What the loader logs, after a line of its own."""
        return str(self)


class _Attributes:
    """A running instance's declared attributes. An array reads as a tuple, and is assigned whole."""

    def __init__(self, slave: Slave) -> None:
        self.slave = slave

    def read(self, name: str) -> Any:
        values = tuple(self.slave[element] for element in self._elements(name))
        return values if getattr(type(self.slave), name).per else values[0]

    def write(self, name: str, value: Any) -> None:
        elements, values = self._elements(name), list(value) if getattr(type(self.slave), name).per else [value]
        if len(values) != len(elements):
            raise ModelError(f"{name} takes {len(elements)} values, not {len(values)}")
        for element, number in zip(elements, values, strict=True):
            self.slave[element] = number

    def _elements(self, name: str) -> list[str]:
        declaration = getattr(type(self.slave), name)
        if not isinstance(declaration, Declaration):
            raise AttributeError(
                f'{name} is a part: use its FMI names, as in model["{declaration.parameters}[1].NAME"]'
            )
        return element_names(type(self.slave), declaration)
