"""`tirefmu drive`"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from tirefmu.cli.study_options import deliver
from tirefmu.cli.tire import pairs
from tirefmu.cli.vehicle_options import add_vehicle_options, vehicle_settings
from tirefmu.core.errors import ModelError

SUMMARY = "drive a vehicle through a manoeuvre, with figures, plots and a 3D replay"
TABLE = "table"


def add_parser(subparsers: Any) -> None:
    # The manoeuvres declare their own options and are slow to import, so all arguments wait for `run`.
    parser = subparsers.add_parser("drive", help=SUMMARY, add_help=False, prefix_chars="\0")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    parser.set_defaults(run=run)


def run(waiting: argparse.Namespace) -> int:
    from tirefmu.studies.manoeuvres.running import CARS, car_model, run_manoeuvre  # isort: skip
    from tirefmu.studies.manoeuvres.catalog import MANOEUVRES, kind_of, manoeuvre_from
    from tirefmu.studies.manoeuvres.own_inputs import OwnInputs
    from tirefmu.studies.manoeuvres.report import tables

    kinds: dict[str, Any] = {**MANOEUVRES, TABLE: OwnInputs}
    arguments = list(waiting.arguments)
    if arguments and arguments[0] != TABLE and not arguments[0].startswith("-"):
        name = next(name for name, kind in kinds.items() if kind is kind_of(arguments[0]))
        arguments[:1] = [name, arguments[0]] if name == TABLE else [name]
    options = _parser(kinds, list(CARS)).parse_args(arguments)

    given = {name: value for name in kinds[options.kind].options() if (value := getattr(options, name)) is not None}
    if options.kind == TABLE:
        if options.out and options.file.resolve() == (options.out / "result.csv").resolve():
            raise ModelError(f"--out {options.out} would overwrite {options.file}")
        columns, units = pairs("--column", options.column), pairs("--unit", options.unit)
        given |= {"sheet": options.sheet, "decimal": options.decimal, "columns": columns, "units": units}
    manoeuvre = manoeuvre_from(options.file if options.kind == TABLE else options.kind, **given)
    # The settings choose the model, and the model decides whether each --set has an effect.
    model = car_model(manoeuvre, vehicle_settings(options, list(CARS.values())), options.model)
    result = run_manoeuvre(manoeuvre, vehicle_settings(options, [model]), options.model)
    if files := [Path(name).name for name in (options.vehicle, options.tire) if name]:
        result = replace(result, title=f"{result.title}: {' on '.join(files)}")
    deliver(result, tables(result), options.out)
    if result.summary["stopped"]:
        print(f"tirefmu: the run stopped {result.summary['stopped']}", file=sys.stderr)
        return 1
    return 0


def _parser(kinds: dict[str, Any], models: list[str]) -> argparse.ArgumentParser:
    epilog = "`tirefmu drive MANOEUVRE --help` lists its options. A table's FILE needs no `table` before it."
    parser = argparse.ArgumentParser(prog="tirefmu drive", description=SUMMARY, epilog=epilog)
    subparsers = parser.add_subparsers(required=True, dest="kind", metavar="MANOEUVRE")
    for name, kind in kinds.items():
        sub = subparsers.add_parser(name, help=kind.__doc__, description=kind.__doc__)
        add_vehicle_options(sub)
        sub.add_argument("--model", choices=models, help="(default: FullCar if there is a suspension or a rough road)")
        sub.add_argument("--out", type=Path, metavar="DIR", help="write result.csv, summary.json and report.html here")
        own = sub.add_argument_group("the manoeuvre", 'A number is in SI units, unless it has a unit: "100 km/h"')
        for option, text in kind.option_help().items():
            own.add_argument(f"--{option.replace('_', '-')}", metavar="VALUE", help=text.replace("%", "%%"))
    table = subparsers.choices[TABLE]
    table.add_argument("file", type=Path, metavar="FILE", help="time, and steering_wheel_angle, speed or other inputs")
    table.add_argument("--column", action="append", default=[], metavar="INPUT=HEADING", help="as in time=1")
    table.add_argument("--unit", action="append", default=[], metavar="INPUT=UNIT", help="as in speed=km/h")
    table.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    table.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    return parser
