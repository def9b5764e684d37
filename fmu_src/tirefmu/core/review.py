"""A user's class is traced once under watch, so that what tracing would get wrong is refused instead."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import casadi

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes, element_names, layout_of, unknown_name
from tirefmu.core.mistakes import NOT_A_NUMBER, Mistake, at_the_running_line, is_users, pointing_at_the_line
from tirefmu.core.tracing import Trace, Tracer
from tirefmu.core.variables import Declaration, Input, Memory, Output, State

METHODS = {"equations": (Output, Input), "start": (State, Output), "before_step": (State, Memory), "check": (Output,)}
"""What each may assign. A subclass may change an input before it calls its base's equations."""

_MODELICA = """algorithm and annotation block break class connect connector constant constrainedby der discrete each
    else elseif elsewhen encapsulated end enumeration equation expandable extends external false final flow for function
    if import impure in initial inner input loop model not operator or outer output package parameter partial protected
    public pure record redeclare replaceable return stream then time true type when while within
    Boolean Integer Real String"""
_PYTHONFMU = (
    "author copyright description guid instance_name license log_queue modelName resources vars version visible"
)
RESERVED = dict.fromkeys(_MODELICA.split(), "Modelica") | dict.fromkeys(_PYTHONFMU.split(), "pythonfmu")

_FLOAT_LOCK = threading.RLock()


def _review(model: Any, base: type) -> None:
    """Raise a ModelError for the first mistake in `model`, a subclass of `base`. Our own classes pass at once."""
    own = [cls for cls in model.__mro__ if is_users(cls.__module__)]
    if not own:
        return
    _review_class(model, own, base)
    for name, declaration in attributes(model).items():
        if isinstance(declaration, Declaration) and (problem := _fault(model, name, declaration, base)):
            raise Mistake(*declaration.origin, problem)
    for method in METHODS:
        if _traced(model, method) != _traced(model, method):
            raise _at_method(
                model,
                method,
                "This gives other equations each time it runs, so it keeps a value in Python, or draws one at random. "
                "An FMU runs no Python between steps: keep values in a State, or in a Memory that before_step updates",
            )


review: Callable[[type, type], None] = lru_cache(maxsize=128)(_review)


def _review_class(model: Any, own: list[type], base: Any) -> None:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", model.__name__) or model.__name__ in _MODELICA.split():
        raise ModelError(f"the class {model.__name__} names the FMU: use ASCII letters and digits, and no keyword")
    if model.equations is base.equations:
        raise ModelError(f"{model.__name__} has no method `equations`; start its name with _ if it is only a base")
    for cls in own:
        for name, member in vars(cls).items():
            if hasattr(member, "__code__") and (name == "__init__" or hasattr(base.__base__, name)):
                problem = f"A native FMU would not run {name}. Declare variables on the class, and write"
                raise _at_method(cls, name, f"{problem} {', '.join(METHODS)}")


def _fault(model: Any, name: str, declared: Declaration, base: type) -> str | None:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        return f"Rename {name}: a name is an ASCII letter, and then such letters, digits and _"
    if name in RESERVED or hasattr(base, name):
        return f"Rename {name}: {RESERVED.get(name, 'the base class')} reserves that name"
    if declared.name != name:
        return f"{name} and {declared.name} share one declaration: give each its own"
    if not all(isinstance(text, str) for text in (declared.unit, declared.description)):
        return 'The unit and the description come first, as in Parameter("m", "Radius", start=0.3)'
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", declared.unit + declared.description):
        return "The text has a control character, which XML cannot hold: double the backslash"
    if declared.per is not None and not (type(length := getattr(model, str(declared.per), 0)) is int and length > 0):
        return f'per={declared.per!r} must name the class attribute with the length, as in cells = 4 and per="cells"'
    if not callable(declared.start) and not isinstance(declared.start, int | float):
        return "start must be a number, or for an array a function of the index and the length"
    return None


def _traced(model: Any, method: str) -> str:
    """The method's results, as text that is equal for equal equations."""
    tracer = Tracer(layout_of(model))
    trace = Trace(tracer)
    for twin in trace.twins:
        _watch(twin, method, is_part=twin is not trace.model)
    arguments = [tracer.value("clock.step")] if method == "before_step" else []
    declarations = [found for found in attributes(model).values() if isinstance(found, Declaration)]
    for output in (found for found in declarations if arguments and isinstance(found, Output)):
        values = [tracer.value(name) for name in element_names(model, output)]
        setattr(trace.model, output.name, values if output.per else values[0])
    states = trace.values(State)
    try:
        with pointing_at_the_line(), _refusing_floats():
            getattr(trace.model, method)(*arguments)
    except Mistake:
        raise
    except Exception as error:  # in our code, on what the user's gave it
        problem = f"{model.__name__}.{method} fails: {error}"
        raise ModelError(f"{problem}. Each method that it overrides must return what its base's does") from error

    results = [rule.holds for rule in trace.rules]
    if trace.rules and method in ("equations", "start"):
        raise _at_method(model, method, "`require` has no effect here: move it to `check` or `before_step`")
    try:
        results += [*trace.values(State).values(), *trace.values(Memory).values()]
        if method == "equations":
            results += [*trace.values(Output).values(), *trace.rates().values()]
    except ModelError as error:
        raise _at_method(model, method, str(error)) from None
    if State not in METHODS[method] and not all(map(casadi.is_equal, states.values(), trace.values(State).values())):
        raise _at_method(model, method, "This changes an element of a state: assign self.der.NAME a list of rates")
    function = casadi.Function("results", [tracer.array], results or [0], {"allow_free": True})
    return f"{function.has_free()} {function.serialize()}"


def _at_method(model: Any, method: str, problem: str) -> Mistake:
    code = getattr(model, method).__code__
    return Mistake(code.co_filename, code.co_firstlineno, problem)


@contextmanager
def _refusing_floats() -> Iterator[None]:
    """CasADi would give NaN for `float(symbol)`, and so for `math.sin(symbol)`, without a word."""
    refusals: list[ModelError] = []

    def to_float(value: Any) -> float:
        if not value.is_constant():
            refusals.append(at_the_running_line(NOT_A_NUMBER))
            raise refusals[-1]
        return float(original(value))

    with _FLOAT_LOCK:
        original, casadi.SX.__float__ = casadi.SX.__float__, to_float
        try:
            yield
        except ValueError:
            if not refusals:
                raise
        finally:
            casadi.SX.__float__ = original
    if refusals:  # even if the user's code, or NumPy, caught it
        raise refusals[0]


def _watch(twin: Any, method: str, is_part: bool) -> None:
    model = type(twin)
    declared = {name: found for name, found in attributes(model).items() if isinstance(found, Declaration)}
    states = {name: found for name, found in declared.items() if isinstance(found, State)}

    def assign(self: Any, name: str, value: Any) -> None:
        if is_users(sys._getframe(1).f_globals.get("__name__", "")):
            if name not in declared:
                unknown = unknown_name(name, f"a variable of {model.__name__}", declared)
                raise ModelError(f"{unknown}. Declare it on the class, or use a local name: `self` keeps nothing else")
            if not isinstance(declared[name], METHODS[method] + ((Input,) if is_part else ())):
                places = " or ".join(other for other, kinds in METHODS.items() if isinstance(declared[name], kinds))
                fix = f"Assign it in {places}" if places else "Use a local name"
                rate = f", or give its rate as self.der.{name}" if name in states else ""
                raise ModelError(f"{method} cannot change the {type(declared[name]).__name__} {name}. {fix}{rate}")
            _review_value(model, declared[name], value)
        object.__setattr__(self, name, value)

    class Rates:
        def __getattr__(self, name: str) -> Any:
            raise AttributeError(f"self.der.{name} has not been assigned")

        def __setattr__(self, name: str, value: Any) -> None:
            if name not in states:
                raise unknown_name(name, f"a State of {model.__name__}", states)
            if method != "equations" and is_users(sys._getframe(1).f_globals.get("__name__", "")):
                raise ModelError("Rates are assigned in `equations`")
            _review_value(model, states[name], value)
            vars(self)[name] = value

    twin.der = Rates()
    twin.__class__ = type(model.__name__, (model,), {"__setattr__": assign})


def _review_value(model: type, declared: Declaration, value: Any) -> None:
    length = len(element_names(model, declared))
    try:
        elements = list(value) if declared.per else [value]
        fits = len(elements) == length and all(not isinstance(x, str) and casadi.SX(x).numel() == 1 for x in elements)
    except Exception:  # CasADi raises a bare Exception for some types
        fits = False
    if not fits:
        raise ModelError(f"{declared.name} takes {f'a list of {length} values' if declared.per else 'one value'}")
