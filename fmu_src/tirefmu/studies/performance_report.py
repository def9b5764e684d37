"""The tables and plots of a vehicle's performance."""

from typing import Any

import numpy as np

from tirefmu.studies.performance import COAST_DOWN, KMH, SURFACES
from tirefmu.studies.report import Section, figure_rows, number, panels, report_html
from tirefmu.studies.results import Result

_DRIVING = {
    "time_0_to_100_kmh_s": ("0 to 100 km/h", "s", 2),
    "top_speed_kmh": ("Top speed", "km/h", 1),
    "max_slope_percent": ("Steepest slope", "%", 1),
}
_COASTING = dict(zip(COAST_DOWN, [("A", "N", 1), ("B", "N/(m/s)", 3), ("C", "N/(m/s)²", 4)], strict=True))


def tables(result: Result) -> list[Section]:
    summary: dict[str, Any] = result.summary
    stops = [
        [surface, f"{friction:g}", *(number(summary[f"braking_{surface}{way}_m"], 1) for way in ("", "_locked"))]
        for surface, friction in SURFACES.items()
    ]
    climbs = [[number(speed, 0), number(slope, 1)] for speed, slope in result.table.to_numpy()]
    return [
        Section("At full throttle", figure_rows(summary, _DRIVING), result.notes),
        Section("Braking from 100 km/h", [["road", "road_friction", "anti-lock [m]", "no anti-lock [m]"], *stops]),
        Section("Coast-down: force = A + B v + C v²", figure_rows(summary, _COASTING)),
        Section("Gradeability", [["speed [km/h]", "steepest slope [%]"], *climbs]),
    ]


def page(result: Result) -> str:
    summary: dict[str, Any] = result.summary
    labels = [("speed [km/h]", "steepest slope [%]"), ("", "stop from 100 km/h [m]"), ("speed [km/h]", "road load [N]")]
    figure, (climbing, braking, coasting) = panels(labels)
    climbing.plot(result.table["speed_kmh"], result.table["max_slope_percent"], marker=".")
    for offset, way, label in ((-0.2, "", "anti-lock"), (0.2, "_locked", "no anti-lock")):
        distances = [summary[f"braking_{surface}{way}_m"] or np.nan for surface in SURFACES]
        braking.bar(np.arange(len(SURFACES)) + offset, distances, 0.4, label=label, zorder=2)
    braking.set_xticks(range(len(SURFACES)), SURFACES)
    braking.legend()
    speeds = np.linspace(15, 130)
    coasting.plot(speeds, np.polynomial.polynomial.polyval(speeds * KMH, [summary[name] for name in COAST_DOWN]))
    first, *others = tables(result)
    return report_html(result.title, [Section(first.title, first.table, first.notes, figure), *others])
