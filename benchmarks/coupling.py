"""Print the tables of docs/coupling.md: a Vehicle and four Tires, as five FMUs, at each communication step."""

import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from coupled_drive import STEPS, Figures, drive, figures, follow_wheel_speed, launch_through_shaft
from tables import markdown
from tirefmu import Tire, Vehicle
from tirefmu.export.native import targets_for, write_native_fmu

CASES = [{"mass": mass, "slope": s, "direction": d} for mass, s, d in product((250, 1400, 20000), (0, 15), (1, -1))]
HEADER = ["step", "sag, mm", "creep, mm", "shake, mm/s", "distance, %"]


def worst_rows(results: dict[str, list[Figures]]) -> list[list[str]]:
    rows = []
    for name, cases in results.items():
        sag, creep, shake, *_ = 1000 * np.max(cases, axis=0)
        errors = (abs(case.distance / fine.distance - 1) for case, fine in zip(cases, results["1 ms"], strict=True))
        rows.append([name, f"{sag:.1f}", f"{creep:.3f}", f"{shake:.3f}", f"{100 * max(errors):.2f}"])
    return rows


def both_masters(jacobi: list[list[str]], gauss_seidel: list[list[str]]) -> list[list[str]]:
    pairs = zip(jacobi, gauss_seidel, strict=True)
    return [[a[0], *(f"{x} ({y})" for x, y in zip(a[1:], b[1:], strict=True))] for a, b in pairs]


def shaft_rows(fmus: Sequence[Path], master: str) -> list[list[str]]:
    runs = {ms: launch_through_shaft(fmus, ms / 1000, master) for ms in (1, 5, 10, 20)}
    return [
        [
            f"{ms} ms",
            f"{100 * (run['velocity'][-1] / runs[1]['velocity'][-1] - 1):.2f}",
            f"{np.ptp(run['axle_torque[1]'][run['time'] > 4]):.0f}",
        ]
        for ms, run in runs.items()
    ]


def main() -> None:
    masters = ("jacobi", "gauss_seidel")
    with tempfile.TemporaryDirectory() as folder:
        fmus = [write_native_fmu(m, Path(folder, f"{m.__name__}.fmu"), targets_for("host")) for m in (Vehicle, Tire)]
        torque = (
            worst_rows({n: [figures(drive(fmus, h, master=m, **case)) for case in CASES] for n, h in STEPS.items()})
            for m in masters
        )
        speed = (worst_rows({n: [figures(follow_wheel_speed(fmus, h, m))] for n, h in STEPS.items()}) for m in masters)
        shaft = (shaft_rows(fmus, master) for master in masters)
        print(markdown(HEADER, both_masters(*torque)), markdown(HEADER, both_masters(*speed)), sep="\n\n", end="\n\n")
        print(markdown(["step", "speed after 5 s, %", "swing of the torque, N.m"], both_masters(*shaft)))


if __name__ == "__main__":
    main()
