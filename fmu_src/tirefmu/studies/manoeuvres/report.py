"""A manoeuvre's tables and plots."""

from typing import Any

import numpy as np

from tirefmu.slaves.turning_body import SIDES
from tirefmu.studies.manoeuvres import signals
from tirefmu.studies.manoeuvres.manoeuvre import Metric, as_text, in_unit
from tirefmu.studies.manoeuvres.running import ManoeuvreResult
from tirefmu.studies.report import Section, number, panels, report_html

_BODY = {
    "steering_wheel_angle": "deg",
    "velocity": "km/h",
    "yaw_rate": "deg/s",
    "lateral_acceleration": "m/s2",
    "sideslip": "deg",
    "acceleration": "m/s2",
    "roll": "deg",
    "pitch": "deg",
    "steering_wheel_torque": "N.m",
}
_WHEELS = {"Fz": "N", "force": "N", "lateral_force": "N", "slip": "%", "slip_angle": "deg", "travel": "mm"}
_LABELS = {"Fz": "wheel load", "force": "longitudinal force", "acceleration": "longitudinal acceleration"}
_DECIMALS = {"N": 0, "mm": 1, "%": 1, "km/h": 1, "s": 3, "1/s": 4, "deg/g": 3}


def tables(result: ManoeuvreResult) -> list[Section]:
    rows = [[metric.label, _shown(metric), metric.unit] for metric in result.metrics]
    return [
        Section("Conditions", notes=[_conditions(result), *result.notes]),
        Section("Figures", [["figure", "value", "unit"], *rows]),
    ]


def page(result: ManoeuvreResult) -> str:
    from tirefmu.studies.manoeuvres.replay import replay_html  # the terminal's tables need no Plotly

    conditions, figures = tables(result)
    sections = [
        conditions,
        Section("Replay", embedded=replay_html(result)),
        figures,
        Section("Path", figure=_path(result)),
        *([Section(result.manoeuvre.title, figure=own)] if (own := _own_curves(result)) else []),
        Section("Body", figure=_body(result)),
        Section("Wheels", figure=_wheels(result)),
    ]
    return report_html(result.title, sections)


def _conditions(result: ManoeuvreResult) -> str:
    values = ((name, x, getattr(result.manoeuvre, name)) for name, x in result.manoeuvre.options().items())
    unused = result.manoeuvre.outranked
    given = [f"{name} = {as_text(x, value)}" for name, x, value in values if value is not None and name not in unused]
    driven = " and ".join(str(j) for j, share in enumerate(result.car.per_axle("drive_share[{}]"), 1) if share)
    drive = f"driving axle {driven}" if driven else "driving every axle (it gives no drive_share)"
    return ", ".join([f"{result.summary['model']} of {result.car.laden.mass:.0f} kg", drive, *given]) + "."


def _shown(metric: Metric) -> str:
    if isinstance(metric.value, bool):
        return "yes" if metric.value else "no"
    return number(metric.reported, _DECIMALS.get(metric.unit, 2))


def _path(result: ManoeuvreResult) -> Any:
    run, ground = result.run, result.manoeuvre.ground(result.car)
    figure, (axes,) = panels([("x [m]", "y [m]")])
    axes.set_position([0.07, 0.16, 0.92, 0.78])
    if ground.target:
        axes.plot(*np.transpose(ground.target), color="0.75", linewidth=3, label="target")
    if ground.cones:
        axes.plot(*np.transpose(ground.cones), "^", color="tab:orange", label="cones")
    axes.plot(run["x"], run["y"], label="centre of mass")
    if np.ptp(run["y"]) > 10:  # a smaller swerve only shows when it is stretched
        axes.set_aspect("equal", adjustable="datalim")
    _widen(axes, 1.0)
    axes.legend(fontsize="small")
    return figure


def _own_curves(result: ManoeuvreResult) -> Any:
    curves = result.manoeuvre.curves(result.car, result.run)
    if not curves:
        return None
    figure, axes = panels([(f"{x[0]} [{x[1]}]", f"{y[0]} [{y[1]}]") for x, y in curves])
    for panel, curve in zip(axes, curves, strict=True):
        x, y = (in_unit(values, unit) for _, unit, values in curve)
        panel.plot(x, y, marker="o" if len(x) < 100 else "", markersize=3, linewidth=1)
    return figure


def _body(result: ManoeuvreResult) -> Any:
    table = result.table.assign(sideslip=signals.sideslip_in_motion(result.table))
    shown = {name: unit for name, unit in _BODY.items() if name in table}
    figure, axes = _over_time(shown)
    for panel, (name, unit) in zip(axes, shown.items(), strict=True):
        panel.plot(table["time"], in_unit(table[name], unit), linewidth=1)
        _widen(panel, 0.1)
    return figure


def _wheels(result: ManoeuvreResult) -> Any:
    table = result.table
    shown = {port: unit for port, unit in _WHEELS.items() if f"{port}_left[1]" in table}
    figure, axes = _over_time(shown)
    for panel, (port, unit) in zip(axes, shown.items(), strict=True):
        for wheel in result.car.wheels:
            panel.plot(table["time"], in_unit(table[f"{port}_{wheel}"], unit), linewidth=1)
        _widen(panel, 0.1)
    places = ["front", "rear"] if len(result.car.axles) == 2 else [f"axle {j}" for j in result.car.axles]
    labels = [f"{place} {side}" for place in places for side in SIDES]
    figure.legend(axes[0].lines, labels, loc="upper center", ncols=min(len(labels), 8), frameon=False, borderpad=0)
    return figure


def _over_time(units: dict[str, str]) -> tuple[Any, list[Any]]:
    return panels(
        [("time [s]", f"{_LABELS.get(name, name).replace('_', ' ')} [{unit}]") for name, unit in units.items()]
    )


def _widen(axes: Any, least: float) -> None:
    """So that a constant looks constant, and its rounding does not fill the plot."""
    low, high = axes.get_ylim()
    if high - low < least:
        axes.set_ylim((low + high - least) / 2, (low + high + least) / 2)
    axes.ticklabel_format(useOffset=False)
