"""`tirefmu build`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tirefmu.cli.vehicle_options import add_vehicle_options, name_and_value, settings_of_files
from tirefmu.core.errors import ModelError

if TYPE_CHECKING:
    from tirefmu.core.slave import Slave
    from tirefmu.files.parameters import Settings
    from tirefmu.studies.build import Build


def add_parser(subparsers: Any) -> None:
    summary = "build FMUs in both runtimes, validate them, and prove them by co-simulation in FMPy"
    parser = subparsers.add_parser("build", help=summary, description=summary)
    parser.set_defaults(run=run)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="models, all, or .py files of your own (default: Tire Vehicle Car)"
    )
    add_vehicle_options(parser)
    parser.add_argument("--axles", type=int, metavar="N", help="number of axles (default: as the vehicle lists, or 2)")
    parser.add_argument("--platform", choices=("all", "host"), default="all", help="binaries to compile (default: all)")
    parser.add_argument("--fmi", type=int, choices=(2, 3), default=2, help="FMI version; 3 is native only (default: 2)")
    parser.add_argument("--out", type=Path, default=Path("models/fmu"), metavar="DIR", help="(default: models/fmu)")


def run(options: argparse.Namespace) -> int:
    from rich.console import Console

    from tirefmu.studies.build import build

    models = _models(options.names)
    settings = _settings(options, models)
    for assignment in options.set:
        models = _assign(assignment, models, settings)
    console = Console(markup=False, highlight=False)
    with console.status("") as status:
        announce = status.update if console.is_terminal else console.print
        result = build(models, settings, options.out, options.platform, announce, options.fmi)
    _report(result, console)
    if not result.passed:
        raise ModelError(f"a check failed, so the FMUs in {options.out} were left as they were")
    return 0


def _models(names: list[str]) -> "list[type[Slave]]":
    from tirefmu.core.layout import unknown_name
    from tirefmu.files.own_models import read_models
    from tirefmu.slaves.catalog import DEFAULT_MODELS, MODELS

    models: dict[str, type[Slave]] = {}
    for name in dict.fromkeys(names):
        if name.endswith(".py"):
            found = read_models(Path(name))
        elif name == "all" or name in MODELS:
            found = list(MODELS.values()) if name == "all" else [MODELS[name]]
        else:
            raise unknown_name(name, f"a model ({', '.join(MODELS)}), all, or a .py file", MODELS)
        for model in found:
            if models.setdefault(model.__name__.casefold(), model) is not model:
                raise ModelError(f"two models would be written to {model.__name__}.fmu: rename one class")
    return list(models.values() or DEFAULT_MODELS)


def _settings(options: argparse.Namespace, models: "list[type[Slave]]") -> "Settings":
    """From the files. `_assign` adds --set."""
    from tirefmu.studies.build import takes_settings

    takers = [model for model in models if takes_settings(model)]
    if not takers and (options.vehicle, options.tire, options.axles) != (None, None, None):
        raise ModelError(f"{_listed(models)} would not use --vehicle, --tire or --axles: give values with --set")
    settings = settings_of_files(options, takers)
    if options.axles is not None:
        settings.add({"axles": options.axles})
    return settings


def _assign(assignment: str, models: "list[type[Slave]]", settings: "Settings") -> "list[type[Slave]]":
    """Add it to the settings. Models that take none come back with the value as their own start value."""
    from tirefmu.core.layout import layout_of, unknown_name
    from tirefmu.files.own_models import values_of
    from tirefmu.studies.build import takes_settings

    name, value = name_and_value(assignment)
    takers = [model for model in models if takes_settings(model)]
    own = {m: {v.name: v.declaration for v in layout_of(m).settable} for m in models if m not in takers}
    changed = {m: m.configured(values) for m, known in own.items() if (values := values_of(name, value, known))}
    if not takers and not changed:
        raise unknown_name(name, f"a parameter or input of {_listed(models)}", [n for x in own.values() for n in x])
    if takers and (not changed or name.partition("[")[0] in settings.keys.all):
        given = settings.add({name: value})
        # A vehicle file serves models that are not being built, but a flag without effect is a mistake.
        if given and not changed and not any(settings.reaches(model, given) for model in takers):
            raise ModelError(f"--set {name}: {_listed(models)} would not use it")
    return [changed.get(model, model) for model in models]


def _listed(models: "list[type[Slave]]") -> str:
    return " and ".join(model.__name__ for model in models)


def _report(result: "Build", console: Any) -> None:
    from rich import box
    from rich.table import Table

    for system in dict.fromkeys(system for system, _ in result.checks):
        columns = {runtime: checks for (name, runtime), checks in result.checks.items() if name == system}
        table = Table(system, "unit", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for title in ("closed form", *columns, ""):
            table.add_column(title, justify="right")
        for row in zip(*columns.values(), strict=True):
            numbers = (f"{round(number, 3):g}" for number in (row[0].expected, *(check.result for check in row)))
            passed = all(check.passed for check in row)
            table.add_row(
                row[0].name, row[0].unit, *numbers, "ok" if passed else "FAILED", style=None if passed else "red"
            )
        console.print("", table)
    for line in ("", *result.notes, *(f"Wrote {path}" for path in result.files)):
        console.print(line, soft_wrap=True)
