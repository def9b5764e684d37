"""Write the pages and the plot that come from the code: reference/*.md and launch_and_stop.png."""

import tempfile
from pathlib import Path

from matplotlib.figure import Figure

from tirefmu import Tire, Vehicle, cosimulate
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.export.reference import markdown_page
from tirefmu.slaves.catalog import MODELS

DOCS = Path(__file__).parent


def plot_launch_and_stop(path: Path) -> None:
    inputs = {"time": [1, 1.5, 6, 6.2, 7, 7.3], "slope_percent": 5, "axle_torque[1]": [0, 1700, 1700, 0, 0, 0]}
    inputs |= {"brake_torque[1]": [600, 0, 0, 0, 0, 1900], "brake_torque[2]": [300, 0, 0, 0, 0, 800]}
    with tempfile.TemporaryDirectory() as folder:
        fmus = [write_native_fmu(m, Path(folder, f"{m.__name__}.fmu"), targets_for("host")) for m in (Vehicle, Tire)]
        run = cosimulate(*fmus, stop_time=12, inputs=inputs, parameters="hatchback")

    figure = Figure(figsize=(10, 2.8), layout="constrained")
    speed, force, slip = figure.subplots(1, 3)
    speed.plot(run["time"], 3.6 * run["velocity"], color="black")
    for axle, label in ((1, "front"), (2, "rear")):
        force.plot(run["time"], run[f"force_left[{axle}]"] / 1000, label=label)
        slip.plot(run["time"], 100 * run[f"slip_left[{axle}]"])
    force.legend(frameon=False)
    for axes, title in ((speed, "velocity, km/h"), (force, "hub_force, kN"), (slip, "slip, %")):
        axes.set(title=title, xlabel="time, s")
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    for name, model in MODELS.items():
        (DOCS / "reference" / f"{name}.md").write_text(markdown_page(model), encoding="utf-8")
    plot_launch_and_stop(DOCS / "launch_and_stop.png")
