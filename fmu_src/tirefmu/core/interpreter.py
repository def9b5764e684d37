"""The Python runtime: it runs a model's kernels in CasADi's evaluator. export/shim/instance.h is its native twin."""

import math
from array import array
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import casadi

from tirefmu.core.errors import ModelError
from tirefmu.core.kernels import MOST_ATTEMPTS, Kernel, Kernels, Verdict
from tirefmu.core.layout import Layout, Variable
from tirefmu.core.tracing import Tracer
from tirefmu.core.variables import Parameter
from tirefmu.physics.maths import all_of, where

NO_SOLUTION = "the equations have no finite solution that can be followed; check the inputs and parameters"
ACCEPTED, UNUSUAL, STALLED = float(Verdict.ACCEPTED), float(Verdict.UNUSUAL), float(Verdict.STALLED)


class Program:
    """A model's kernels for one set of choices. The evaluator has no branches, so choices are traced as numbers."""

    def __init__(self, layout: Layout, choices: tuple[tuple[int, float], ...]) -> None:
        self.kernels = Kernels(Tracer(layout, dict(choices)))
        self._functions: dict[str, Any] = {}

    def function(self, name: str) -> Any:
        """From the whole array to its part after the inputs and parameters."""
        if name not in self._functions:
            kernel: Kernel = getattr(self.kernels, name)
            layout, old = self.kernels.layout, self.kernels.symbols
            accepted = all_of(kernel.applies, casadi.SX(kernel.verdict) == 0)
            new = dict(enumerate(old))
            new |= {slot: where(accepted, value, old[slot]) for slot, value in kernel.updates.items()}
            new |= {slot: where(kernel.applies, value, old[slot]) for slot, value in kernel.always.items()}
            new[layout.verdict] = where(kernel.applies, kernel.verdict, UNUSUAL)
            tail = casadi.densify(casadi.vertcat(*list(new.values())[len(layout.settable) :]))
            self._functions[name] = casadi.Function(name, [self.kernels.tracer.array], [casadi.cse(tail)])
        return self._functions[name]


program_for = lru_cache(maxsize=64)(Program)


class Interpreter:
    """One instance of a model: its numbers, and the loop over its kernels."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.variables = list(layout.variables.values())
        self.values = array("d", (variable.start for variable in self.variables))
        self.initialized = False
        self.outputs_stale = True
        self._bounds = [variable.declaration.bounds for variable in layout.inputs]
        self._bound: dict[str, Callable[[], float]] = {}

    def set(self, slot: int, value: float) -> None:
        if slot < len(self._bounds):
            lowest, highest = self._bounds[slot]
            if not lowest <= value <= highest:
                raise ModelError(self.variables[slot].refusal(value))
        else:
            self._admit_parameter(self.variables[slot], value)
        self.values[slot] = value
        self.outputs_stale = True

    def _admit_parameter(self, variable: Variable, value: float) -> None:
        if not isinstance(variable.declaration, Parameter):
            raise ModelError(f"{variable.name} is computed, and cannot be set")
        if self.initialized and value != self.values[variable.slot]:
            raise ModelError(f"{variable.name} is a parameter, and cannot change after initialization")
        if not variable.declaration.allows(value):
            raise ModelError(variable.refusal(value))
        if variable.declaration.is_integer:
            self._bound.clear()

    def get(self, slots: list[int]) -> list[float]:
        values, derivatives = self.values, self.layout.derivatives
        last = max(slots, default=0)
        if last >= len(self.layout.settable):
            if self.outputs_stale:
                self._refresh()
            if derivatives and last >= derivatives[0].slot:
                self._kernel("derivatives")()
        return [values[slot] for slot in slots]

    def _refresh(self) -> None:
        if not self.initialized:
            self._kernel("start")()
        self._kernel("outputs")()
        self.outputs_stale = False

    def check(self) -> None:
        self._obey(self._kernel("check")())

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
        values, remaining = self.values, self.layout.remaining
        values[self.layout.step] = length
        self._obey(self._kernel("begin")())
        usual_attempt = self._kernel("usual_attempt")
        for _ in range(MOST_ATTEMPTS):
            verdict = usual_attempt()
            if verdict == UNUSUAL:
                verdict = self._kernel("attempt")()
            if values[remaining] == 0:
                self.outputs_stale = False
                return
            if verdict == STALLED:
                break
        raise ModelError(NO_SOLUTION)

    def restore(self, values: list[float], initialized: bool, outputs_stale: bool) -> None:
        before = self._choices()
        self.values[:] = array("d", values)
        self.initialized, self.outputs_stale = initialized, outputs_stale
        if self._choices() != before:
            self._bound.clear()

    def _obey(self, broken_rule: float) -> None:
        if broken_rule:
            rule = program_for(self.layout, self._choices()).kernels.rules[int(broken_rule) - 1]
            numbers = [f"{self.values[slot]:g}" for slot in rule.slots]
            raise ModelError("".join(piece + number for piece, number in zip(rule.pieces, [*numbers, ""], strict=True)))

    def _choices(self) -> tuple[tuple[int, float], ...]:
        return tuple((v.slot, self.values[v.slot]) for v in self.layout.parameters if v.declaration.is_integer)

    def _kernel(self, name: str) -> Callable[[], float]:
        return self._bound.get(name) or self._bound.setdefault(name, self._bind(name))

    def _bind(self, name: str) -> Callable[[], float]:
        values, first, verdict = self.values, len(self.layout.settable), self.layout.verdict
        result = values[first:]
        buffer, evaluate = program_for(self.layout, self._choices()).function(name).buffer()
        buffer.set_arg(0, memoryview(values))
        buffer.set_res(0, memoryview(result))

        def run(_keep_alive: object = buffer) -> float:
            evaluate()
            values[first:] = result
            return values[verdict]

        return run
