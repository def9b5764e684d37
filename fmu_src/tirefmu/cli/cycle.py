"""`tirefmu cycle`"""

import argparse
from collections.abc import Sequence
from typing import Any

from tirefmu.cli.output import check_outputs
from tirefmu.cli.study_options import add_study_options, deliver, powertrain_of
from tirefmu.cli.vehicle_options import add_vehicle_options, vehicle_settings
from tirefmu.files.presets import presets


def add_parser(subparsers: Any) -> None:
    summary = "drive a vehicle through a cycle, and account for its energy"
    parser = subparsers.add_parser("cycle", help=summary, description=summary)
    parser.set_defaults(run=run)
    parser.add_argument("cycle", metavar="CYCLE", help=f"a table by time or distance, or {', '.join(presets('cycle'))}")
    add_vehicle_options(parser)
    parser.add_argument("--road", metavar="FILE", help="a table of slope or elevation, and friction, by distance")
    add_study_options(parser)

    cycle, road = (parser.add_argument_group(f"where the {kind}'s table leaves it open") for kind in ("cycle", "road"))
    repeated: dict[str, Any] = {"action": "append", "default": []}
    cycle.add_argument("--unit", metavar="[ROLE=]UNIT", help="the speed's, or another's: km/h, slope=%%", **repeated)
    cycle.add_argument("--column", metavar="[ROLE=]NAME", help="the speed's heading or number, or time=2", **repeated)
    cycle.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    cycle.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark, of the road's table too")
    cycle.add_argument("--bridge-gaps", action="store_true", help="interpolate over rows missing from even times")
    road.add_argument("--road-unit", metavar="ROLE=UNIT", help="as in distance=km", **repeated)
    road.add_argument("--road-column", metavar="ROLE=NAME", help="as in friction=3", **repeated)
    road.add_argument("--road-sheet", metavar="NAME", help="the workbook's sheet")


def run(options: argparse.Namespace) -> int:
    from tirefmu.files.cycle_columns import ROLES
    from tirefmu.files.cycles import read_cycle, read_road

    def by_role(flags: Sequence[str]) -> dict[str, str]:
        pairs = (flag.partition("=") for flag in flags)
        return dict(
            (role, value) if equals and role in ROLES else ("speed", role + equals + value)
            for role, equals, value in pairs
        )

    if options.out:
        check_outputs({"--out": (options.out / "result.csv", ".csv")}, [options.cycle, options.road])
    cycle = read_cycle(
        options.cycle,
        by_role(options.unit),
        options.sheet,
        by_role(options.column),
        decimal=options.decimal,
        bridge_gaps=options.bridge_gaps,
    )
    road = options.road and read_road(
        options.road,
        by_role(options.road_unit),
        options.road_sheet,
        by_role(options.road_column),
        decimal=options.decimal,
    )

    from tirefmu.studies.cycle import run_cycle
    from tirefmu.studies.cycle_report import tables
    from tirefmu.studies.straight_run import MeteredCar

    result = run_cycle(cycle, vehicle_settings(options, [MeteredCar]), road=road, powertrain=powertrain_of(options))
    deliver(result, tables(result), options.out)
    return 0
