"""A cycle's tables and plots."""

from typing import Any

import numpy as np

from tirefmu.studies.report import Section, figure_rows, report_html, strips
from tirefmu.studies.results import Result

_DRIVING = {
    "duration_s": ("Duration", "s", 0),
    "distance_m": ("Distance", "m", 1),
    "target_distance_m": ("Distance of the target", "m", 1),
    "max_speed_error_kmh": ("Largest error in speed", "km/h", 2),
    "rms_speed_error_kmh": ("RMS error in speed", "km/h", 2),
    "max_wheel_torque_Nm": ("Most torque at the wheels, driving", "N.m", 0),
    "min_wheel_torque_Nm": ("Most torque at the wheels, braking", "N.m", 0),
    "max_wheel_power_kW": ("Most power at the wheels, driving", "kW", 1),
    "min_wheel_power_kW": ("Most power at the wheels, braking", "kW", 1),
}
_SPENT = {
    "drag": "Drag",
    "rolling": "Rolling resistance",
    "slope": "Slope",
    "slip": "Tire slip",
    "brakes": "Friction brakes",
    "regeneration": "Taken back by the drive",
    "external": "External force",
}
_ENERGY = {
    "energy_traction_kJ": ("Given by the drive", "kJ", 1),
    **{f"energy_{term}_kJ": (label, "kJ", 1) for term, label in _SPENT.items()},
    "energy_kinetic_kJ": ("Gain in kinetic energy", "kJ", 1),
    "energy_balance_error_percent": ("Not accounted for", "%", 4),
    "net_wheel_energy_Wh_per_km": ("Given less taken back", "Wh/km", 1),
}


def tables(result: Result) -> list[Section]:
    return [
        Section("Driving", figure_rows(result.summary, _DRIVING), result.notes),
        Section("Energy at the wheels", figure_rows(result.summary, _ENERGY)),
    ]


def page(result: Result) -> str:
    return report_html(result.title, [*tables(result), Section("Over time", figure=_plots(result.table))])


def _plots(table: Any) -> Any:
    curves = {
        "error in speed [km/h]": 3.6 * (table["velocity"] - table["target_speed"]),
        "wheel torque [N.m]": table["wheel_torque"],
        "wheel power [kW]": table["wheel_power"] / 1e3,
    }
    for name, label in (("slope_percent", "slope [%]"), ("road_friction", "road friction")):
        if name in table and np.ptp(table[name]):
            curves[label] = table[name]
    figure, (speed, *middle, energy) = strips("time [s]", ["speed [km/h]", *curves, "energy so far [kJ]"])
    time = table["time"]
    speed.plot(time, 3.6 * table["target_speed"], color="0.75", linewidth=3, label="target")
    speed.plot(time, 3.6 * table["velocity"], linewidth=1, label="vehicle")
    for axes, curve in zip(middle, curves.values(), strict=True):
        axes.plot(time, curve, linewidth=1)
    for term, label in {"traction": "Given by the drive", **_SPENT}.items():
        if (joules := table[f"energy_{term}"]).any():
            energy.plot(time, joules / 1e3, color="black" if term == "traction" else None, label=label)
    for axes in (speed, energy):
        axes.legend(loc="upper left", ncols=4, fontsize="small")
    return figure
