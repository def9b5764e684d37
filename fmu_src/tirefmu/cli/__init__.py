"""The `tirefmu` command. Each subcommand is a module here, which imports what is heavy only when it runs."""

import argparse
import sys
from collections.abc import Sequence

from tirefmu import __version__
from tirefmu.cli import build, cycle, drive, performance, suspension, sweep, tire
from tirefmu.core.errors import ModelError

SUBCOMMANDS = (build, cycle, performance, suspension, sweep, tire, drive)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tirefmu", description="Tire and vehicle FMUs for every FMI host.")
    parser.add_argument("--version", action="version", version=f"tirefmu {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for subcommand in SUBCOMMANDS:
        subcommand.add_parser(subparsers)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except (ModelError, OSError) as error:
        print(f"tirefmu: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
