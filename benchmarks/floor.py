"""How far a native step is from its floor: the bare force law, times the evaluations that the step needs."""

import tempfile
import time
from contextlib import closing
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np

import contenders
from c_host import CHost, compile_host
from cases import CASES, Case
from race import TURN
from tables import markdown
from tirefmu import Input, Output, Tire
from tirefmu.core.evaluator import Program
from tirefmu.core.pointwise import Pointwise
from tirefmu.slaves.catalog import MODELS

WHEELS = {"Tire": 1, "Car": 4}
ROUNDS, POINTS = 15, 1_000_000


class BareLaw(Tire):
    slip = Input("1", "Longitudinal slip")
    Fx = Output("N", "Longitudinal force")

    def equations(self) -> None:
        self.Fx = self.Fz * self.force_law(self.Fz).friction(self.slip)


def seconds_an_evaluation() -> float:
    """In vector lanes, over independent points: no step can get its forces for less."""
    law, random, times = Pointwise(BareLaw, {}), np.random.default_rng(0), []
    points = {"Fz": random.uniform(2000, 5000, POINTS), "slip": random.uniform(-0.05, 0.05, POINTS)}
    for _ in range(ROUNDS):
        began = time.process_time()
        law(points, ["Fx"])
        times.append(time.process_time() - began)
    return min(times) / POINTS


def attempts_a_step(case: Case, step: float) -> float:
    """Counted in the Python runtime, which takes the same sub-steps."""
    kernels, bind = {}, Program.bind

    def counting(program: Program, name: str, values: object) -> mock.Mock:
        return kernels.setdefault(name, mock.Mock(wraps=bind(program, name, values)))

    model, torques = MODELS[case.model].configured(case.start_values)(), case.lap(step)[:, 0]
    with mock.patch.object(Program, "bind", counting):
        for torque in torques:
            model[case.torque_port] = torque
            model.do_step(0.0, step)
    return sum(kernel.call_count for name, kernel in kernels.items() if name.endswith("attempt")) / len(torques)


def main() -> None:
    law, rows = seconds_an_evaluation(), []
    with tempfile.TemporaryDirectory() as temporary:
        program = compile_host(Path(temporary))
        fmus = {
            name: next(contenders.build(name, [contenders.NATIVE], False, Path(temporary, name))) for name in WHEELS
        }
        for case, step in product((case for case in CASES if case.name == "default"), (0.001, 0.01, 0.1)):
            with closing(CHost(program, fmus[case.model], case, step)) as host:
                ours = min(host.seconds_a_step(TURN) for _ in range(ROUNDS))
            evaluations = WHEELS[case.model] * attempts_a_step(case, step)
            cells = [f"{evaluations:.1f}", f"{1e9 * law * evaluations:.0f}", f"{1e9 * ours:.0f}"]
            rows.append([case.model, f"{1000 * step:g} ms", *cells, f"{ours / (law * evaluations):.0f}x"])
    print(f"One evaluation of the bare law takes {1e9 * law:.1f} ns.\n")
    print(markdown(["model", "step", "evaluations", "floor, ns", "ours, ns", "distance"], rows))


if __name__ == "__main__":
    main()
