"""One case at one step size: check each contender's answer, then time them in turn."""

import math
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from c_host import CHost, HostError
from cases import Case, Table
from contenders import NATIVE, PYTHON, Contender
from fmpy_host import FmpyHost

C, FMPY = "C", "FMPy"
TOLERANCE = 0.01
REFERENCE_STEP = 1e-5  # s
TURN = 0.02  # s of CPU time: short, so that all contenders meet the same load on the machine


@dataclass
class Result:
    error: float = math.inf
    instance_bytes: float = math.nan
    allocations_a_step: float = math.nan
    seconds: dict[str, float] = field(default_factory=dict)
    """A step's best time in each host. A baseline with a wrong answer is not timed."""


@dataclass
class Race:
    case: Case
    step: float
    results: dict[str, Result]


def race(
    case: Case, step: float, contenders: Sequence[Contender], hosts: Collection[str], rounds: int, program: Path
) -> Race:
    native = next(contender for contender in contenders if contender.name == NATIVE)
    with closing(CHost(program, native, case, step, substeps=round(step / REFERENCE_STEP))) as fine:
        reference = fine.outputs

    results = {contender.name: Result() for contender in contenders}
    runners: dict[tuple[str, str], CHost | FmpyHost] = {}
    with ExitStack() as stack:
        for contender in contenders:
            name, ours = contender.name, contender.name in (NATIVE, PYTHON)
            try:
                from_c = stack.enter_context(closing(CHost(program, contender, case, step)))
            except HostError:
                if name == "Euler":  # at a long step it can diverge until it fails
                    continue
                raise
            error = relative_error(case, from_c.outputs, reference)
            results[name] = Result(error, from_c.instance_bytes, from_c.allocations_a_step)
            if ours or error <= TOLERANCE:
                if C in hosts:
                    runners[name, C] = from_c
                if FMPY in hosts:
                    runners[name, FMPY] = stack.enter_context(closing(FmpyHost(contender, case, step)))

        for _ in range(rounds):
            for (name, host), runner in runners.items():
                best = results[name].seconds
                best[host] = min(best.get(host, math.inf), runner.seconds_a_step(TURN))
    return Race(case, step, results)


def relative_error(case: Case, outputs: Table, reference: Table) -> float:
    """The RMS error of the worst checked output, over that output's own RMS."""
    checked = [case.outputs.index(name) for name in case.checked]
    errors = np.linalg.norm(outputs - reference, axis=0) / np.linalg.norm(reference, axis=0)
    return float(np.nan_to_num(errors[checked], nan=math.inf, posinf=math.inf).max())
