"""The few traced functions that make up a running model. Both runtimes call the same ones, in the same order.

A kernel reads the model's array of numbers, writes some of them, and returns a verdict.
"""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import casadi

from tirefmu.core import integrator
from tirefmu.core.jacobian import jacobian
from tirefmu.core.layout import Variable, element_names
from tirefmu.core.linear import Row
from tirefmu.core.tracing import Rule, Trace, Tracer
from tirefmu.core.variables import Memory, Output, State
from tirefmu.physics.maths import Junction, Value, absolute, all_of, following_marks, where

MOST_ATTEMPTS = 10_000_000
SHORTEST_SUBSTEP = 1e-13  # s
LONGEST_SUBSTEP = 1e9  # s

NEGLIGIBLE = 1e-7
"""A state under this share of its tolerance becomes 0, so that a decay ends instead of reaching slow denormals."""

_COSTLY = "acos acosh asin asinh atan atan2 atanh cos cosh erf exp expm1 hypot log log1p pow sin sinh tan tanh"
COSTLY_OPERATIONS = {getattr(casadi, f"OP_{name.upper()}"): name for name in _COSTLY.split()}
COSTLY_OPERATIONS[casadi.OP_CONSTPOW] = "pow"


class Verdict(IntEnum):
    """Of an attempt at a sub-step. `check`, `begin` and `end` return 0, or the number of the broken rule, from 1."""

    ACCEPTED = 0
    REJECTED = 1
    UNUSUAL = 2
    STALLED = 3


@dataclass
class Kernel:
    updates: Row
    """Written where the verdict is 0."""
    verdict: Value = 0.0
    always: Row = field(default_factory=dict)
    """Written whatever the verdict."""
    applies: Value = True
    """Where this is false, nothing is written and the verdict is UNUSUAL."""
    recurring: list[tuple[Value, Value]] = field(default_factory=list)
    """Pairs of costly calls. The first mostly has the argument that the second had in the call before."""
    is_hot: bool = False
    """Worth compiling a second time, for wider instructions."""


class Kernels:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.layout, self.symbols = tracer, tracer.layout, tracer.symbols
        self.equations = tracer.run("equations")
        self._before_step = self._trace_before_step()
        self._checks = tracer.run("check").rules
        self.rules = self._checks + self._before_step.rules

    @cached_property
    def start(self) -> Kernel:
        """Give the states their first values."""
        cleared = {variable.slot: variable.start for variable in self.layout.states + self.layout.memory}
        assigned = self._changed(self.tracer.run("start").values(State))
        return Kernel(cleared | assigned | {self.layout.opening: LONGEST_SUBSTEP})

    @cached_property
    def check(self) -> Kernel:
        return Kernel({}, self._first_broken(self._checks))

    @cached_property
    def outputs(self) -> Kernel:
        """Outputs from the present states and inputs. Once a step has been taken, means stay as it left them."""
        outputs, stepped = self.equations.values(Output), self.symbols[self.layout.step] > 0
        return Kernel(outputs | {i: where(stepped, self.symbols[i], outputs[i]) for i in self._mean_slots})

    @cached_property
    def derivatives(self) -> Kernel:
        slots = (variable.slot for variable in self.layout.derivatives)
        return Kernel(dict(zip(slots, self.equations.rates().values(), strict=True)))

    @cached_property
    def begin(self) -> Kernel:
        """Open a communication step, whose length the runtime has stored."""
        on_inputs = [rule for rule in self._checks if self._depends(rule.holds, self.layout.inputs)]
        updates = self._changed(self._before_step.values(Memory))
        for variable, value in zip(self.layout.states, self._before_step.values(State).values(), strict=True):
            updates[variable.slot] = where(absolute(value) < NEGLIGIBLE * variable.declaration.within, 0.0, value)
        updates |= dict.fromkeys(self._mean_slots, 0.0) | {self.layout.remaining: self.symbols[self.layout.step]}
        # Inputs jump at each step's start, so its first sub-step is most like the first of the step before.
        updates[self.layout.substep] = self.symbols[self.layout.opening]
        return Kernel(updates, self._first_broken(on_inputs + self._before_step.rules))

    @cached_property
    def end(self) -> Kernel:
        """Close a communication step."""
        return Kernel({}, self._first_broken(self.rules_on_states))

    @cached_property
    def rules_on_states(self) -> list[Rule]:
        return [rule for rule in self._checks if self._depends(rule.holds, self.layout.states)]

    @cached_property
    def usual_attempt(self) -> Kernel:
        """A sub-step for ordinary running, where all that the equations mark with `usually` holds."""
        return replace(self._attempt(assume_the_usual=True), is_hot=True)

    @cached_property
    def attempt(self) -> Kernel:
        """A sub-step for every case."""
        return self._attempt(assume_the_usual=False)

    def _trace_before_step(self) -> Trace:
        """There the outputs read as the last step left them."""
        trace = Trace(self.tracer)
        for declaration in {variable.declaration for variable in self.layout.outputs}:
            values = [self.tracer.value(name) for name in element_names(self.layout.model, declaration)]
            setattr(trace.model, declaration.name, values if declaration.per else values[0])
        trace.model.before_step(self.symbols[self.layout.step])
        return trace

    def _linearized(self, assume_the_usual: bool) -> tuple[Row, Row, dict[int, Row], Value]:
        """The rates that are not zero, the outputs, their Jacobian, and the condition under which they hold."""
        with following_marks(assume_the_usual) as marks:
            equations = self.tracer.run("equations")
        f = {slot: rate for slot, rate in equations.rates().items() if not rate.is_zero()}
        outputs, assumed = equations.values(Output), dict(enumerate(marks.assumptions or []))
        stiff = {variable.slot for variable in self.layout.states if variable.declaration.stiff}
        means, x = {i: outputs[i] for i in self._mean_slots}, {slot: self.symbols[slot] for slot in f}
        J = jacobian(f | means, x, f, stiff, marks.junctions)
        f, outputs, assumed, *rows = _joined([f, outputs, assumed, *J.values()], marks.junctions)

        # Conditions on parameters alone come first, so that they are joined once and not at each step.
        distinct = {condition.element_hash(): condition for condition in assumed.values()}.values()
        varying = self.layout.inputs + self.layout.states + self.layout.memory
        usual = all_of(*sorted(distinct, key=lambda condition: self._depends(condition, varying)))
        return f, outputs, dict(zip(J, rows, strict=True)), usual

    def _attempt(self, assume_the_usual: bool) -> Kernel:
        layout = self.layout
        step, remaining, proposal = (self.symbols[slot] for slot in (layout.step, layout.remaining, layout.substep))
        f, outputs, J, usual = self._linearized(assume_the_usual)
        x = {slot: self.symbols[slot] for slot in f}
        costly = _costly_calls(self.tracer.array, [*f.values(), *outputs.values()])
        at_start: Row = f | outputs | {-1: casadi.SX(usual)} | {-2 - n: call for n, call in enumerate(costly)}
        at_end: Row = {}

        def at(states: Row) -> Row:
            moved = casadi.substitute(list(at_start.values()), list(x.values()), list(states.values()))
            at_end.update(zip(at_start, moved, strict=True))
            return at_end

        h = integrator.substep_length(remaining, proposal)
        declarations = {variable.slot: variable.declaration for variable in layout.states + layout.outputs}
        substep = integrator.Substep(h, remaining - h, step)
        result = integrator.attempt(x, f, {i: outputs[i] for i in self._mean_slots}, J, substep, declarations, at)

        means = {i: self.symbols[i] + integral / step for i, integral in result.integrals.items()}
        updates = result.states | {slot: at_end[slot] for slot in outputs} | means
        finite = absolute(integrator.sum_in_pairs(list(updates.values()))) < 1e300
        error_squared = where(finite, result.error_squared, 1e300)
        still_usual = at_end[-1]
        verdict = where(
            error_squared <= 1, Verdict.ACCEPTED, where(h < SHORTEST_SUBSTEP, Verdict.STALLED, Verdict.REJECTED)
        )
        next_proposal = integrator.next_proposal(proposal, h, error_squared)
        opening = where(remaining == step, next_proposal, self.symbols[layout.opening])
        return Kernel(
            updates | {layout.remaining: substep.left_after, layout.opening: opening},
            where(still_usual, verdict, Verdict.UNUSUAL),
            always={layout.substep: where(still_usual, next_proposal, proposal)},
            applies=usual,
            recurring=[(call, at_end[-2 - n]) for n, call in enumerate(costly)],
        )

    @property
    def _mean_slots(self) -> list[int]:
        return [variable.slot for variable in self.layout.outputs if variable.declaration.mean]

    def _depends(self, expression: Value, variables: list[Variable]) -> bool:
        symbols = [self.symbols[variable.slot] for variable in variables]
        return bool(symbols and casadi.depends_on(expression, casadi.vertcat(*symbols)))

    def _changed(self, values: Row) -> Row:
        return {slot: value for slot, value in values.items() if not casadi.is_equal(value, self.symbols[slot])}

    def _first_broken(self, rules: list[Rule]) -> Value:
        verdict: Value = 0.0
        for rule in reversed(rules):
            number = next(n for n, candidate in enumerate(self.rules, 1) if candidate is rule)
            verdict = where(rule.holds, verdict, number)
        return verdict


def _joined(rows: list[Row], junctions: list[Junction]) -> list[Row]:
    """The rows with each junction's value in place of its symbol, and equal subexpressions merged."""
    stacked = casadi.vertcat(casadi.SX(0, 1), *(entry for row in rows for entry in row.values()))
    if junctions:
        symbols, values = map(list, zip(*junctions, strict=True))
        _, (stacked,) = casadi.substitute_inplace(symbols, values, [stacked], False)
    entries = iter(casadi.vertsplit(casadi.densify(casadi.cse(stacked))))
    return [{key: next(entries) for key in row} for row in rows]


def _costly_calls(array: Value, expressions: list[Value]) -> list[Value]:
    function = casadi.Function("calls", [array], [casadi.vertcat(*expressions)])
    return [node for node in casadi.vertsplit(function.instructions_sx()) if node.op() in COSTLY_OPERATIONS]
