"""`tirefmu suspension`"""

import argparse
from pathlib import Path
from typing import Any

from tirefmu.cli.output import check_outputs, print_sections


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
    from tirefmu.studies.report import report_html, write_whole
    from tirefmu.studies.suspension_report import plots, summary

    check_outputs({"--out": (options.out, ".html")}, [options.vehicle])
    settings = Settings()
    settings.add_vehicle(options.vehicle)
    suspensions = settings.suspensions()
    sections = [summary(suspensions)]
    write_whole(
        options.out, report_html(f"Suspension of {Path(options.vehicle).name}", [*sections, *plots(suspensions)])
    )
    print_sections(sections)
    print(f"Wrote {options.out}")
    return 0
