"""`tirefmu tire show` and `tirefmu tire fit`"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tirefmu.cli.output import check_outputs, print_sections
from tirefmu.core.errors import ModelError


def add_parser(subparsers: Any) -> None:
    summary = "look at tires, and fit them to measurements"
    commands = subparsers.add_parser("tire", help=summary, description=summary)
    actions = commands.add_subparsers(required=True, metavar="ACTION")

    summary = "sum up tires, point out what is implausible, and plot their curves over each other"
    parser = actions.add_parser("show", help=summary, description=summary)
    parser.set_defaults(run=show)
    parser.add_argument("files", nargs="+", metavar="FILE|PRESET", help="a .tir or .toml file, or a preset")
    parser.add_argument("--load", help='for all tires: 4000, "900 lbf" (default: the nominal load of each)')
    parser.add_argument("--out", type=Path, default=Path("tire.html"), metavar="FILE.html", help="(default: tire.html)")

    summary = "fit the Magic Formula to measurements, and write a .tir file and a report"
    parser = actions.add_parser("fit", help=summary, description=summary)
    parser.set_defaults(run=fit)
    parser.add_argument(
        "data", nargs="+", type=Path, metavar="DATA", help="CSV, xlsx, or the consortium's .dat or .mat"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("fitted.tir"), metavar="FILE.tir", help="(default: fitted.tir)"
    )
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="(default: beside the .tir file)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--base", type=Path, metavar="FILE.tir", help="supplies what the data cannot identify")
    start.add_argument("--version", choices=("5.2", "6.1"), default="6.1", help="of the Magic Formula (default: 6.1)")
    parser.add_argument("--where", metavar="CONDITION", help='the rows to use, in the files\' terms: "ET > 120"')
    parser.add_argument("--radius", help='the unloaded radius: 0.23, "9 in"')
    parser.add_argument(
        "--axes",
        choices=("iso", "sae", "adapted-iso", "adapted-sae"),
        help="of the data (default: sae where the load is negative, else iso)",
    )
    for flag, value, example in (("--column", "HEADING", "Fz=wheel_load"), ("--unit", "UNIT", "slip_angle=deg")):
        parser.add_argument(flag, action="append", default=[], metavar=f"CHANNEL={value}", help=f"such as {example}")
    parser.add_argument("--sheet", metavar="NAME", help="where a workbook has several with numbers")
    parser.add_argument("--decimal", choices=("point", "comma"), help="where the numbers leave it open")


def show(options: argparse.Namespace) -> int:
    from tirefmu.files.tires import read_tire
    from tirefmu.files.writing import write_file
    from tirefmu.studies.report import Section, report_html
    from tirefmu.studies.tire_plots import tire_figure
    from tirefmu.studies.tire_summary import doubts, figures

    check_outputs({"--out": (options.out, ".html")}, options.files)
    load = _positive("--load", options.load, "N")
    short = len({Path(file).name for file in options.files}) == len(options.files)
    tires = {Path(file).name if short else file: read_tire(file) for file in options.files}
    columns = [figures(tire, load or tire.nominal_load) for tire in tires.values()]
    sections = [Section("Summary", [("", *tires), *((row, *(c[row] for c in columns)) for row in columns[0])])]
    for name, tire in tires.items():
        findings = [f"Implausible: {doubt}" for doubt in doubts(tire)] or ["Nothing implausible was found."]
        sections.append(Section(name, notes=[*findings, *tire.notes]))
    print_sections(sections)
    sections.insert(1, Section("Curves", figure=tire_figure(tires, load)))
    write_file(options.out, report_html(", ".join(tires), sections))
    print(f"Wrote {options.out}")
    return 0


def fit(options: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import Progress

    from tirefmu import __version__
    from tirefmu.files.rig import Reading, read_measurements
    from tirefmu.files.tir import read_tir, write_tir
    from tirefmu.files.writing import write_file
    from tirefmu.studies.fitting.fit import fit_tire
    from tirefmu.studies.fitting.report import details, summary
    from tirefmu.studies.report import Section, report_html
    from tirefmu.studies.tire_summary import doubts

    report = options.report or options.out.parent / f"{options.out.stem}.html"
    check_outputs({"--out": (options.out, ".tir"), "--report": (report, ".html")}, [*options.data, options.base])
    columns, units = pairs("--column", options.column), pairs("--unit", options.unit)
    reading = Reading(options.where, options.axes, columns, units, options.sheet, options.decimal)
    base, radius = options.base and read_tir(options.base), _positive("--radius", options.radius, "m")

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=1)
        data = read_measurements(options.data, reading)
        result = fit_tire(
            data.channels,
            base,
            radius=radius,
            version=options.version,
            progress=lambda text, done: bar.update(task, description=text, completed=done),
        )
    sections = summary(result, data.notes, options.base.name if base else "the defaults")
    if found := doubts(result.tire):
        sections.append(Section("Implausible", notes=found))
    page = report_html(f"Fit of {options.out.name}", [*sections, *details(result)])

    remarks = [f"Fitted by tirefmu {__version__} to {', '.join(path.name for path in options.data)}."]
    remarks += [f"Not identified, in {stage}: {' '.join(names)}" for stage, names in result.kept.items() if names]
    write_file(report, page)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    write_tir(result.tire, options.out, "\n".join(remarks))
    print_sections(sections)
    print(f"Wrote {options.out} and {report}")
    return 0


def _positive(flag: str, text: str | None, unit: str) -> float | None:
    from tirefmu.core.variables import Parameter
    from tirefmu.files.quantities import number_for

    return None if text is None else number_for(flag, Parameter(unit, flag, start=1.0, above=0.0), text)


def pairs(flag: str, assignments: Sequence[str]) -> dict[str, str]:
    for assignment in assignments:
        if "=" not in assignment:
            raise ModelError(f"{flag} {assignment!r} must have the form CHANNEL=VALUE")
    return {name.strip(): value.strip() for name, value in (assignment.split("=", 1) for assignment in assignments)}
