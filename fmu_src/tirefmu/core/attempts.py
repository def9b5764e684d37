"""The kernel that attempts one sub-step: a model's equations and the integrator, traced together."""

from typing import NamedTuple

import casadi

from tirefmu.core import budget, integrator
from tirefmu.core.jacobian import jacobian
from tirefmu.core.kernel import COSTLY_OPERATIONS, Kernel, Use, Verdict
from tirefmu.core.linear import Row
from tirefmu.core.tracing import Trace, Tracer
from tirefmu.core.variables import Output
from tirefmu.physics.maths import (
    Junction,
    Value,
    absolute,
    all_of,
    any_of,
    following_marks,
    maximum,
    minimum,
    negation,
    where,
)

STALLING_SUBSTEP = 1e-13  # s
TOO_LARGE = 1e300


class _Equations(NamedTuple):
    rates: Row
    """Those that are not zero."""
    outputs: Row
    jacobian: dict[int, Row]
    stiff: set[int]
    is_usual: Value
    """Whether all that the equations mark with `usually` holds."""


def attempt_kernel(tracer: Tracer, assume_the_usual: bool) -> Kernel:
    layout, symbols = tracer.layout, tracer.symbols
    step, remaining, proposal = (symbols[slot] for slot in (layout.step, layout.remaining, layout.substep))
    f, outputs, J, stiff, is_usual = _linearized(tracer, assume_the_usual)
    # Past its budget a step is left to the general kernel, so that the usual one need not know of a floor.
    shortest = budget.shortest_substep(Trace(tracer).model)
    is_spent = budget.is_spent(symbols[layout.attempts], step, shortest)
    hold = all_of(is_usual, negation(is_spent)) if assume_the_usual else True
    floor = budget.Floor(where(is_spent, shortest, 0.0)) if is_spent is not False and not assume_the_usual else None
    proposal = floor.proposal(proposal, remaining) if floor else proposal
    x = {slot: symbols[slot] for slot in f}
    h = integrator.substep_length(remaining, proposal)
    substep = integrator.Substep(h, remaining - h, step)
    declarations = {variable.slot: variable.declaration for variable in layout.states + layout.outputs}
    attempt = integrator.Attempt(x, f, {slot: outputs[slot] for slot in layout.means}, J, substep, declarations)

    at_start = f | outputs
    costly = _costly_calls(tracer.array, list(at_start.values()))
    still_hold, *moved = casadi.substitute(
        [casadi.SX(hold), *at_start.values(), *costly], list(x.values()), list(attempt.states.values())
    )
    at_end = dict(zip(at_start, moved, strict=False))

    means = {slot: symbols[slot] + integral / step for slot, integral in attempt.integrals().items()}
    finish = attempt.finish(at_end, stiff)
    # Outputs are from before the last, tiny correction of the states; but one that is a state shows it as it is.
    shown = {x[slot].element_hash(): state for slot, state in finish.states.items()}
    updates = finish.states | {slot: shown.get(y.element_hash(), at_end[slot]) for slot, y in outputs.items()} | means
    is_finite = absolute(integrator.sum_in_pairs(list(updates.values()))) < TOO_LARGE
    error_squared = where(is_finite, finish.error_squared, TOO_LARGE)
    may_rest = not assume_the_usual and not finish.unrest_squared.is_zero()
    strain = maximum(error_squared, minimum(finish.unrest_squared, 10.0)) if may_rest else error_squared
    passes, next_proposal = error_squared <= 1, integrator.next_proposal(proposal, h, strain)
    if floor:
        passes = any_of(passes, all_of(floor.passes(h), is_finite))
    failure = where(h < STALLING_SUBSTEP, Verdict.STALLED, Verdict.REJECTED)
    opening = where(remaining == step, next_proposal, symbols[layout.opening])
    always = {layout.substep: where(still_hold, next_proposal, proposal)}
    always |= {} if is_spent is False else {layout.attempts: symbols[layout.attempts] + 1}
    always |= {} if assume_the_usual else {layout.unusual: negation(is_usual)}
    return Kernel(
        updates | {layout.remaining: substep.left_after, layout.opening: opening},
        where(still_hold, where(passes, Verdict.ACCEPTED, failure), Verdict.UNUSUAL),
        always,
        applies=hold,
        recurring=list(zip(costly, moved[len(at_start) :], strict=True)),
        use=Use.MOST_STEPS if assume_the_usual else Use.SOME_STEPS,
    )


def _linearized(tracer: Tracer, assume_the_usual: bool) -> _Equations:
    layout = tracer.layout
    with following_marks(assume_the_usual) as marks:
        equations = tracer.run("equations")
    f = {slot: rate for slot, rate in equations.rates().items() if not rate.is_zero()}
    outputs, assumed = equations.values(Output), dict(enumerate(marks.conditions))
    states = {variable.slot: variable.declaration for variable in layout.states}
    stiff = {slot for slot, state in states.items() if state.stiff and (state.usually_stiff or not assume_the_usual)}
    means, x = {slot: outputs[slot] for slot in layout.means}, {slot: tracer.symbols[slot] for slot in f}
    J = jacobian(f | means, x, f, stiff, marks.junctions)
    f, outputs, assumed, *rows = _joined([f, outputs, assumed, *J.values()], marks.junctions)

    # Conditions on parameters alone come first, so that they are joined once and not at each step.
    distinct = {condition.element_hash(): condition for condition in assumed.values()}.values()
    varying = layout.inputs + layout.states + layout.memory
    hold = all_of(*sorted(distinct, key=lambda condition: tracer.depends(condition, varying)))
    return _Equations(f, outputs, dict(zip(J, rows, strict=True)), stiff, hold)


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
