"""Reading a tire of any law."""

from pathlib import Path

from tirefmu.files.presets import find_file
from tirefmu.files.tir import MagicFormulaTire, read_tir


def read_tire(file_or_preset: str | Path) -> MagicFormulaTire:
    return read_tir(find_file("tire", file_or_preset))
