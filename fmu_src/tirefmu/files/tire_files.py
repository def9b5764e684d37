"""What a tire's file, .tir or TOML, adds to a vehicle's settings. See docs/tires.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes
from tirefmu.files.tir import is_tir, read_tir
from tirefmu.files.tire_tables import read_table_law
from tirefmu.files.toml_files import naming, read_toml
from tirefmu.slaves.cornering_tire import CorneringTire
from tirefmu.slaves.tire_laws import FialaLaw, Law

ROLLING_TERMS = frozenset(f"QSY{n}" for n in range(1, 7))
ROLLING_FORMULA = ROLLING_TERMS | {"QSY7", "QSY8", "LMY", "rolling_FNOMIN", "rolling_LONGVL"}

_TABLE_KEYS = ("longitudinal", "lateral")


class TireFile(NamedTuple):
    table: Mapping[str, Any]
    law: Law | None = None
    """None for a file that only changes some values."""
    notes: Sequence[str] = ()
    lacks_rolling_terms: bool = False
    """Of a .tir file. Fitting tools write zeros for what was not measured, so those count as absent."""


def read_tire_file(path: Path) -> TireFile:
    return _read_tir(path) if is_tir(path) else _read_toml(path)


def _read_tir(path: Path) -> TireFile:
    tire = read_tir(path)
    if not tire.coefficients["PKX1"]:
        raise ModelError(f"{path}: PKX1 is 0 or absent: with no longitudinal force, a wheel could not roll")
    if any(tire.coefficients[name] for name in ROLLING_TERMS):
        return TireFile(tire.parameters, tire.law, tire.notes)
    note = "It gives no rolling resistance (QSY1 to QSY6 are 0 or absent), so the vehicle's applies, if it has one."
    return TireFile(tire.parameters, tire.law, [*tire.notes, note], lacks_rolling_terms=True)


def _read_toml(path: Path) -> TireFile:
    with naming(path):
        table = read_toml(path)
        if list(table) == ["tire"] and isinstance(table["tire"], dict):
            table = table["tire"]  # cut from a vehicle file, with its heading
        notes: list[str] = []
        word = table.pop("law", None)
        match word.strip().lower() if isinstance(word, str) else word:
            case None if table.keys() & _TABLE_KEYS:
                raise ModelError('longitudinal and lateral need the line law = "table"')
            case None:
                return TireFile(table)
            case "ellipse":
                law = Law()
            case "fiala":
                law = Law(FialaLaw)
            case "table":
                if not all(isinstance(table.get(key), str) for key in _TABLE_KEYS):
                    raise ModelError(
                        'the table law needs two files: longitudinal = "NAME.csv" and lateral = "NAME.csv"'
                    )
                longitudinal, lateral = (path.parent / table.pop(key) for key in _TABLE_KEYS)
                law = read_table_law(longitudinal, lateral, notes)
            case _:
                raise ModelError(f'law = {word!r:.40} must be "ellipse", "fiala" or "table"; or give a .tir file')
        known, ours = attributes(CorneringTire), attributes(law.on(CorneringTire))
        for key in table.keys() & known.keys() - ours.keys():
            raise ModelError(f"{key} has no effect with this law")
        return TireFile(table, law, notes)
