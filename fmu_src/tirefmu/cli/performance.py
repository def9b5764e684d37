"""`tirefmu performance`"""

import argparse
from typing import Any

from tirefmu.cli.study_options import add_study_options, deliver, powertrain_of
from tirefmu.cli.vehicle_options import add_vehicle_options, vehicle_settings


def add_parser(subparsers: Any) -> None:
    summary = "0 to 100 km/h, top speed, gradeability, braking distances and coast-down coefficients"
    parser = subparsers.add_parser("performance", help=summary, description=summary)
    parser.set_defaults(run=run)
    add_vehicle_options(parser)
    add_study_options(parser)


def run(options: argparse.Namespace) -> int:
    from tirefmu.studies.performance import measure_performance
    from tirefmu.studies.performance_report import tables
    from tirefmu.studies.straight_run import MeteredCar

    result = measure_performance(vehicle_settings(options, [MeteredCar]), powertrain=powertrain_of(options))
    deliver(result, tables(result), options.out)
    return 0
