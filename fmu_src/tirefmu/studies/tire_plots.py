"""The curves of one tire, or of several over each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tirefmu.core.extras import needing_extra
from tirefmu.files.tire_data import TireData
from tirefmu.studies.report import panels, plain
from tirefmu.studies.tire_summary import peak_frictions, stiffnesses

with needing_extra("plot"):
    from matplotlib.colors import to_hex

_LOADS = {1.0: "-", 0.5: ":", 1.5: "--"}
_ROAD_FRICTIONS = {1.0: "-", 0.6: "--", 0.3: ":"}
_SLIP, _ANGLE, _LOAD = "slip (%)", "slip angle (°)", "load (kN)"
_PANELS = (
    *((_SLIP, "Fx (kN)"), (_ANGLE, "Fy (kN)"), (_ANGLE, "Mz (N.m)")),
    *((_SLIP, "Fx (kN)"), (_ANGLE, "Fy (kN)"), ("Fx (kN)", "Fy (kN)")),
    *((_LOAD, "peak force (kN)"), (_LOAD, "peak friction"), (_LOAD, "stiffness (kN per % or °)")),
)


def tire_figure(tires: Mapping[str, TireData], load: float | None = None) -> Any:
    """Each tire in its own colour, around `load` or its nominal load."""
    figure, axes = panels(_PANELS)
    for index, tire in enumerate(tires.values()):
        for panel in axes:
            panel.set_prop_cycle(color=[to_hex(f"C{index}")])
        _plot_pure_slip(tire, load or tire.nominal_load, axes[:5])
        _plot_combined_slip(tire, load or tire.nominal_load, axes[5])
        _plot_against_load(tire, load or tire.nominal_load, axes[6:])

    loads = {f"{share:g} × load": style for share, style in sorted(_LOADS.items())}
    roads = {f"road friction {friction:g}": style for friction, style in _ROAD_FRICTIONS.items()}
    combined = {"±2°, ±5°, ±10°": "-", "adhesion ellipse": ":"}
    directions = {"longitudinal": "-", "lateral": "--"}
    for panel, styles in zip(axes, [loads] * 3 + [roads] * 2 + [combined] + [directions] * 3, strict=True):
        panel.legend([panel.plot([], style, color="0.3")[0] for style in styles.values()], styles, fontsize="x-small")
    colours = [axes[0].plot([], color=f"C{index}")[0] for index in range(len(tires))]
    figure.legend(colours, map(plain, tires), loc="upper center", ncols=6, frameon=False, borderaxespad=0)
    return figure


def _plot_pure_slip(tire: TireData, load: float, axes: list[Any]) -> None:
    percent, degrees = np.linspace(-100, 100, 801), np.linspace(-25, 25, 401)
    for share, style in _LOADS.items():
        cornering = tire.forces(share * load, 0, np.radians(degrees))
        axes[0].plot(percent, tire.forces(share * load, percent / 100, 0).Fx / 1e3, style)
        axes[1].plot(degrees, cornering.Fy / 1e3, style)
        axes[2].plot(degrees, cornering.Mz, style)
    for friction, style in _ROAD_FRICTIONS.items():
        axes[3].plot(percent, tire.forces(load, percent / 100, 0, road_friction=friction).Fx / 1e3, style)
        axes[4].plot(degrees, tire.forces(load, 0, np.radians(degrees), road_friction=friction).Fy / 1e3, style)


def _plot_combined_slip(tire: TireData, load: float, panel: Any) -> None:
    forces = tire.forces(load, np.linspace(-1, 1, 801)[:, None], np.radians([-10, -5, -2, 2, 5, 10]))
    panel.plot(forces.Fx / 1e3, forces.Fy / 1e3, linewidth=1)
    turn, (along, across) = np.linspace(0, 2 * np.pi, 200), peak_frictions(tire, load)
    panel.plot(along * load / 1e3 * np.cos(turn), across * load / 1e3 * np.sin(turn), ":")


def _plot_against_load(tire: TireData, load: float, axes: list[Any]) -> None:
    loads = load * np.linspace(0.05, 2, 40)
    per_unit = (0.01, np.radians(1))
    for friction, stiffness, unit, style in zip(
        peak_frictions(tire, loads), stiffnesses(tire, loads), per_unit, ("-", "--"), strict=True
    ):
        for panel, values in zip(axes, (friction * loads / 1e3, friction, stiffness * unit / 1e3), strict=True):
            panel.plot(loads / 1e3, values, style)
