"""--vehicle, --tire and --set, which every command that takes a vehicle shares."""

import argparse
import contextlib
import tomllib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tirefmu.core.errors import ModelError
from tirefmu.files.presets import presets

if TYPE_CHECKING:
    from tirefmu.core.slave import Slave
    from tirefmu.files.parameters import Settings


def add_vehicle_options(parser: argparse.ArgumentParser) -> None:
    for kind in ("vehicle", "tire"):
        parser.add_argument(f"--{kind}", metavar="FILE|PRESET", help=f"{kind} file, or {', '.join(presets(kind))}")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help='a start value, over those of the files: mass=1500, "pressure=2.4 bar", "tire[2].count=2"',
    )


def settings_of_files(options: argparse.Namespace, models: "Sequence[type[Slave]]") -> "Settings":
    from tirefmu.files.parameters import Settings

    settings = Settings(models)
    if options.vehicle is not None:
        settings.add_vehicle(options.vehicle)
    if options.tire is not None:
        settings.add_tire(options.tire)
    return settings


def name_and_value(assignment: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise ModelError(f"--set {assignment!r} must have the form NAME=VALUE")
    with contextlib.suppress(ValueError):
        return name, tomllib.loads(f"value = {text}")["value"]
    return name, text  # a word, or a number with its unit, needs no quotes


def vehicle_settings(options: argparse.Namespace, models: "Sequence[type[Slave]]") -> "Settings":
    """For a study that runs these models."""
    settings = settings_of_files(options, models)
    for name, value in map(name_and_value, options.set):
        given = settings.add({name: value})
        if given and not any(settings.reaches(model, given) for model in models):
            raise ModelError(f"--set {name}: {' and '.join(model.__name__ for model in models)} would not use it")
    return settings
