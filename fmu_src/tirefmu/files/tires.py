"""Reading a tire of any law."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tirefmu.files.parameters import Settings
from tirefmu.files.presets import find_file
from tirefmu.files.tir import is_tir, read_tir
from tirefmu.files.tire_data import TireData
from tirefmu.slaves.tire_laws import Law


@dataclass(frozen=True)
class TomlTire(TireData):
    law: Law = field(repr=False)
    parameters: Mapping[str, float]
    notes: tuple[str, ...]


def read_tire(file_or_preset: str | Path) -> TireData:
    """The tire of a .tir file, a TOML file or a preset."""
    path = find_file("tire", file_or_preset)
    if is_tir(path):
        return read_tir(path)
    settings = Settings()
    settings.add_tire(path)
    return TomlTire(settings.law(), settings.values, tuple(settings.notes))
