"""The Python runtime: the loop over a model's kernels. export/shim/instance.h is its native twin."""

import math
from array import array
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NoReturn

from tirefmu.core.errors import ModelError
from tirefmu.core.evaluator import Program, program_for
from tirefmu.core.kernel import Verdict
from tirefmu.core.kernels import MOST_ATTEMPTS
from tirefmu.core.layout import Layout, Variable
from tirefmu.core.variables import Parameter

NO_SOLUTION = "the equations have no finite solution that can be followed; check the inputs and parameters"
UNUSUAL, STALLED = float(Verdict.UNUSUAL), float(Verdict.STALLED)


class Interpreter:
    """One instance of a model: its numbers, and the loop over its kernels."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.variables = list(layout.variables.values())
        self.values = array("d", (variable.start for variable in self.variables))
        self.initialized = False
        self.outputs_stale = True
        self._bounds = [variable.declaration.bounds for variable in layout.inputs]
        self._kernels = _BoundOnFirstUse(lambda name: self._program().bind(name, self.values))
        self._first_computed = len(layout.settable)
        self._first_derivative = self._first_computed + len(layout.outputs)

    def set(self, slots: Sequence[int], numbers: Sequence[float]) -> None:
        values, bounds, inputs = self.values, self._bounds, len(self._bounds)
        self.outputs_stale = True
        for n, slot in enumerate(slots):
            value = numbers[n]
            if slot >= inputs:
                self._admit_parameter(self.variables[slot], value)
            elif not bounds[slot][0] <= value <= bounds[slot][1]:
                raise ModelError(self.variables[slot].refusal(value))
            values[slot] = value

    def _admit_parameter(self, variable: Variable, value: float) -> None:
        if not isinstance(variable.declaration, Parameter):
            raise ModelError(f"{variable.name} is computed, and cannot be set")
        if self.initialized and value != self.values[variable.slot]:
            raise ModelError(f"{variable.name} is a parameter, and cannot change after initialization")
        if not variable.declaration.allows(value):
            raise ModelError(variable.refusal(value))
        if value != self.values[variable.slot]:
            self._kernels.clear()

    def get(self, slots: list[int]) -> list[float]:
        values, last = self.values, max(slots) if slots else 0
        if last >= self._first_computed:
            if self.outputs_stale:
                self._refresh()
            if last >= self._first_derivative:
                self._kernels["derivatives"]()
        return [values[slot] for slot in slots]

    def _refresh(self) -> None:
        if not self.initialized:
            self._kernels["start"]()
        self._kernels["outputs"]()
        self.outputs_stale = False

    def check(self) -> None:
        if broken_rule := self._kernels["check"]():
            self._refuse(broken_rule)

    def initialize(self) -> None:
        self.check()
        self._refresh()
        if not all(map(math.isfinite, self.values)):
            raise ModelError(NO_SOLUTION)
        self.initialized = True

    def step(self, length: float) -> None:
        if not 0 < length < math.inf:
            raise ModelError(f"step = {length:g} must be a finite number, above 0")
        if not self.initialized:
            self.initialize()
        values, remaining, kernels = self.values, self.layout.remaining, self._kernels
        values[self.layout.step] = length
        if broken_rule := kernels["begin"]():
            self._refuse(broken_rule)
        attempts = 0
        while values[remaining]:
            verdict = kernels["usual_attempt"]()
            if verdict == UNUSUAL:
                verdict = kernels["attempt"]()
            attempts += 1
            if verdict == STALLED or attempts > MOST_ATTEMPTS:
                raise ModelError(NO_SOLUTION)
        self.outputs_stale = False
        if self._has_rules_on_states and (broken_rule := kernels["end"]()):
            self._refuse(broken_rule)

    def restore(self, values: list[float], initialized: bool, outputs_stale: bool) -> None:
        if any(values[v.slot] != self.values[v.slot] for v in self.layout.parameters):
            self._kernels.clear()
        self.values[:] = array("d", values)
        self.initialized, self.outputs_stale = initialized, outputs_stale

    def _refuse(self, broken_rule: float) -> NoReturn:
        rule = self._program().kernels.rules[int(broken_rule) - 1]
        numbers = [f"{self.values[slot]:g}" for slot in rule.slots]
        raise ModelError("".join(piece + number for piece, number in zip(rule.pieces, [*numbers, ""], strict=True)))

    @cached_property
    def _has_rules_on_states(self) -> bool:
        return bool(self._program().kernels.rules_on_states)

    def _program(self) -> Program:
        choices = tuple((v.slot, self.values[v.slot]) for v in self.layout.parameters if v.declaration.is_integer)
        return program_for(self.layout, choices)


class _BoundOnFirstUse(dict[str, Callable[[], float]]):
    def __init__(self, bind: Callable[[str], Callable[[], float]]) -> None:
        self._bind = bind

    def __missing__(self, name: str) -> Callable[[], float]:
        return self.setdefault(name, self._bind(name))
