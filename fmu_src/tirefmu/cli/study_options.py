"""What `tirefmu cycle` and `tirefmu performance` share: the powertrain, and where the result goes."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tirefmu.cli.output import print_sections
from tirefmu.core.errors import ModelError

if TYPE_CHECKING:
    from tirefmu.files.powertrain_ports import PowertrainFile
    from tirefmu.studies.results import Result


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--powertrain", metavar="FILE", help="an FMU, or a TOML file that names one and maps its ports")
    parser.add_argument("--ports", metavar="FILE.toml", help="the map of ports for the FMU of --powertrain")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write result.csv, summary.json and report.html here")


def powertrain_of(options: argparse.Namespace) -> "PowertrainFile | None":
    from tirefmu.files.powertrain_ports import read_powertrain

    if options.ports and not options.powertrain:
        raise ModelError("--ports needs --powertrain")
    return read_powertrain(options.powertrain, options.ports) if options.powertrain else None


def deliver(result: "Result", tables: Sequence[Any], out: Path | None) -> None:
    paths = [] if out is None else result.write(out)
    print_sections(tables)
    for path in paths:
        print(f"Wrote {path}")
