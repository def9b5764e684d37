"""Study files: what a sweep runs, and what it varies. docs/sweeps.md states the format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.variables import Count
from tirefmu.files.quantities import number_for
from tirefmu.files.study_values import MOST_CASES, RANGE_KEYS
from tirefmu.files.toml_files import section

FORMAT = 1

KINDS = ("cycle", "manoeuvre", "performance")
SOURCES = (*KINDS, "vehicle", "tire", "road", "powertrain", "model")
"""The keys that name a file or a preset, and are read before any case runs."""

_KEYS = ("format", *SOURCES, "samples", "seed", "plot", "set", "grid", "random")


@dataclass(frozen=True)
class Study:
    """Values are as the file has them."""

    beside: Path
    """The folder that paths start from."""
    sources: dict[str, Any]
    fixed: dict[str, Any]
    grid: dict[str, Any]
    random: dict[str, Any]
    samples: int
    seed: int
    plot: list[str]


def study_from(table: Mapping[str, Any], beside: Path) -> Study:
    if number_for("format", Count("", at_least=1), table.get("format", 1)) > FORMAT:
        raise ModelError(f"format = {table['format']} needs a later release of tirefmu")
    for key in (key for key in table if key not in _KEYS):
        error = unknown_name(key, "a key of a study", _KEYS)
        raise ModelError(f"{error}. Parameters go under [set], [grid] or [random]")
    fixed = section(table, "set")
    grid, random = (_once(dotted(section(table, name))) for name in ("grid", "random"))
    # A source may be varied. A vehicle has a `tire`, a rough road has a `seed`, and a powertrain has parameters.
    misplaced = (fixed.keys() - {"tire", "powertrain", "seed"}) | ((grid | random).keys() - {*SOURCES, "seed"})
    misplaced |= {"seed"} if isinstance(random.get("seed"), int) else set()
    for key in (key for key in _KEYS if key in misplaced):
        raise ModelError(f"{key} belongs at the top of the file, above the first [heading]")
    sources = {key: table[key] for key in SOURCES if key in table}
    given = _once([*sources.items(), *grid.items(), *random.items()])
    _once([*dotted(fixed), *grid.items(), *random.items()])

    if sum(kind in given for kind in KINDS) != 1 or given.get("performance", True) is not True:
        raise ModelError('a study needs exactly one of cycle = "NAME", manoeuvre = "NAME" and performance = true')
    if not grid and not random:
        raise ModelError("nothing is varied: add a line such as mass = [1200, 1500] under [grid]")
    if random and "samples" not in table:
        raise ModelError("[random] needs a line such as samples = 100 at the top of the file")
    if not random and table.keys() & {"samples", "seed"}:
        raise ModelError("samples and seed need parameters under [random]")
    samples = number_for("samples", Count("", at_least=1, at_most=MOST_CASES), table.get("samples", 1))
    seed = number_for("seed", Count("", at_least=0), table.get("seed", 0))
    plot = table.get("plot", [])
    plot = [plot] if isinstance(plot, str) else plot
    if not isinstance(plot, list | tuple) or not all(isinstance(name, str) for name in plot):
        raise ModelError('plot must list the names of figures, as in plot = ["distance_m"]')
    return Study(beside, sources, fixed, grid, random, int(samples), int(seed), list(plot))


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `tire.radius = [...]` as a table in a table, just as it reads a range."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value and not value.keys() & RANGE_KEYS:
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _once(entries: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in entries:
        if key in found:
            raise ModelError(f"{key} is given twice: it is either fixed, or under [grid], or under [random]")
        found[key] = value
    return found
