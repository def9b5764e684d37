"""`tirefmu suspension`"""

import argparse
from pathlib import Path
from typing import Any

from tirefmu.cli.output import check_outputs, print_sections
from tirefmu.core.errors import ModelError


def add_parser(subparsers: Any) -> None:
    summary = "solve a vehicle's suspensions, plot their curves, and draw their linkages"
    parser = subparsers.add_parser("suspension", help=summary, description=summary)
    parser.set_defaults(run=run)
    parser.add_argument("vehicle", metavar="FILE|PRESET", help="a vehicle file with [[suspension]] tables")
    parser.add_argument(
        "--out", type=Path, default=Path("suspension.html"), metavar="FILE.html", help="(default: suspension.html)"
    )


def run(options: argparse.Namespace) -> int:
    from tirefmu.files.parameters import Settings
    from tirefmu.files.toml_files import naming
    from tirefmu.files.writing import write_file
    from tirefmu.studies.report import report_html
    from tirefmu.studies.suspension_report import plots, summary

    check_outputs({"--out": (options.out, ".html")}, [options.vehicle])
    settings = Settings()
    settings.add_vehicle(options.vehicle)
    if not settings.suspension_tables.of_axle:
        raise ModelError(f"{options.vehicle} has no [[suspension]] tables; road_car and formula_student are examples")
    with naming(Path(options.vehicle)):
        suspensions = settings.suspensions()
    sections = [summary(suspensions, settings.suspension_tables.doubts(settings.values))]
    write_file(
        options.out, report_html(f"Suspension of {Path(options.vehicle).name}", [*sections, *plots(suspensions)])
    )
    print_sections(sections)
    print(f"Wrote {options.out}")
    return 0
