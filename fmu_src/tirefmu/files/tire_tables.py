"""Measured curves from a table file, as the arrays of the table law. See docs/tires.md."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.physics.measured_curves import cubic, monotone_slopes
from tirefmu.slaves.tire_laws import Law, TableLaw

if TYPE_CHECKING:
    from tirefmu.files.tables import Column

MOST_LOADS = 8
MOST_POINTS = 41
"""Of a curve in the FMU. A file with more keeps those that matter most."""
MOST_POINTS_READ = 2000
CLOSE_ENOUGH = 1e-4  # of the peak

_NAMES = {
    "Fz": ("Fz", "load"),
    "slip": ("slip", "slip_ratio", "kappa", "SL"),
    "slip_angle": ("slip_angle", "alpha", "SA"),
}
_UNITS = {"Fz": "N", "slip": "1", "slip_angle": "rad", "Fx": "N", "Fy": "N", "Mz": "N.m"}
_ISO_SLOPES = {"Fx": 1, "Fy": -1, "Mz": 1}
_HINT = "its heading"


def read_table_law(longitudinal: Path, lateral: Path, notes: list[str]) -> Law:
    sizes = {"Mz_cells": 0}
    arrays: dict[str, Any] = {}
    for path, slip, names in ((longitudinal, "slip", ["Fx"]), (lateral, "slip_angle", ["Fy", "Mz"])):
        loads, knots, tables = _read_curves(path, slip, names, notes)
        sizes |= {f"{names[0]}_loads": len(loads), f"{names[0]}_points": len(knots)}
        sizes |= {f"{name}_cells": table.size for name, table in tables.items()}
        arrays |= {f"{names[0]}_table_load": loads, f"{names[0]}_table_{slip}": knots}
        arrays |= {f"{name}_table": table.ravel() for name, table in tables.items()}
    elements = {f"{name}[{j}]": float(x) for name, array in arrays.items() for j, x in enumerate(array, 1)}
    return Law(TableLaw, sizes, elements)


def _read_curves(path: Path, slip: str, names: list[str], notes: list[str]) -> tuple[Any, Any, dict[str, Any]]:
    """The loads, the slips that all their curves share, and for each name a row of values for each load."""
    from tirefmu.files.tables import read_table  # it needs an extra

    if not path.is_file():
        raise ModelError(f"there is no file {path}")
    table = read_table(path)
    given = ["Fz", slip, names[0], *(name for name in names[1:] if table.find(name, option=_HINT))]
    columns = {name: table.column(*_NAMES.get(name, [name]), option=_HINT) for name in given}
    Fz, x, *values = (column.numbers(_UNITS[name], option=_HINT) for name, column in columns.items())
    used = [column.heading for column in columns.values()]
    if unused := [repr(column.heading) for column in table.columns if column.heading not in used]:
        notes.append(f"{path.name}: only {', '.join(['Fz', slip, *names])} are read, and not {', '.join(unused)}.")

    loads = np.unique(Fz)
    if loads[0] <= 0:
        raise columns["Fz"].error("a load must be above 0", int(Fz.argmin()))
    if len(loads) > MOST_LOADS:
        raise columns["Fz"].error(
            f"it has {len(loads)} different loads, and a table may have {MOST_LOADS}: give each curve its nominal "
            "load, or fit raw measurements with `tirefmu tire fit`"
        )
    if np.abs(x).max() > np.pi / 2 + 1e-3:
        raise columns[slip].error("it is too large: is its unit, % or deg, missing?", int(np.abs(x).argmax()))
    if len(np.unique(x)) > MOST_POINTS_READ:
        raise columns[slip].error(
            f"it has more than {MOST_POINTS_READ} different values: `tirefmu tire fit` takes that"
        )

    curves = [[_curve(columns[slip], x, y, np.flatnonzero(Fz == load)) for load in loads] for y in values]
    knots = np.unique(np.concatenate([own for own, _ in curves[0]]))
    tables = {}
    for name, of_loads in zip(given[2:], curves, strict=True):
        rows = np.array([_through(*curve, knots) for curve in of_loads])
        near = np.sort(np.abs(knots))[min(4, len(knots) - 1)]
        rise = sum(np.interp(near, knots, row) - np.interp(-near, knots, row) for row in rows)
        if rise == 0 and name != "Mz":
            raise columns[name].error(f"it does not change with {slip}")
        if rise * _ISO_SLOPES[name] < 0:
            notes.append(f"{path.name}: {name} has the other sign than in ISO axes, and is turned.")
            rows = -rows
        tables[name] = rows
    kept = _knots_that_matter(knots, np.concatenate(list(tables.values())), path, notes)
    return loads, knots[kept], {name: rows[:, kept] for name, rows in tables.items()}


def _curve(column: "Column", x: Any, y: Any, rows: Any) -> tuple[Any, Any]:
    """One load's points in order. A curve that is given on one side of zero is odd."""
    rows = rows[np.argsort(x[rows], kind="stable")]
    x, y = x[rows], y[rows]
    if (repeats := np.flatnonzero(np.diff(x) == 0)).size:
        raise column.error("this load has that point twice", int(rows[repeats[0] + 1]))
    if len(x) < 3:
        raise column.error("the curve at this load has fewer than 3 points", int(rows[0]))
    if x[0] < 0 < x[-1]:
        return x, y
    away = x != 0
    both = np.concatenate([x[away], [0.0], -x[away]]), np.concatenate([y[away], [y[~away].sum()], -y[away]])
    order = np.argsort(both[0])
    return both[0][order], both[1][order]


def _through(x: Any, y: Any, at: Any) -> Any:
    return cubic(x.tolist(), list(zip(y.tolist(), monotone_slopes(x.tolist(), y.tolist()), strict=True)), at)


def _knots_that_matter(knots: Any, rows: Any, path: Path, notes: list[str]) -> Any:
    """All of them if they fit. Otherwise add the point that the curves miss most, one at a time."""
    if len(knots) <= MOST_POINTS:
        return np.arange(len(knots))
    kept = np.unique([0, np.abs(knots).argmin(), len(knots) - 1])
    peaks = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9)
    while True:
        misses = (np.abs([_through(knots[kept], row[kept], knots) for row in rows] - rows) / peaks).max(axis=0)
        if len(kept) == MOST_POINTS or misses.max() < CLOSE_ENOUGH:
            notes.append(
                f"{path.name}: {len(kept)} of the {len(knots)} points of each curve are kept. "
                f"The others lie within {100 * misses.max():.2g} % of its peak."
            )
            return kept
        kept = np.union1d(kept, [misses.argmax()])
