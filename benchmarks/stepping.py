"""Time set + step + get on Tire and Car, beside OpenModelica's exports and a plain pythonfmu slave.

Prints Markdown tables. docs/performance.md has the method. Each option narrows the run.
"""

import argparse
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from rich.console import Console

import contenders
import openmodelica
import tables
from c_host import compile_host
from cases import CASES
from contenders import NATIVE, PYTHON
from race import FMPY, TOLERANCE, C, Race, race

SELECTIONS = {
    "models": ["Tire", "Car"],
    "cases": ["default", "options"],
    "runtimes": [NATIVE, PYTHON],
    "hosts": [C, FMPY],
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, choices in SELECTIONS.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--steps", nargs="+", type=int, choices=[1, 10, 100], default=[1, 10, 100], help="in ms")
    parser.add_argument("--rounds", type=int, default=7, help="each time is the best of this many (%(default)s)")
    parser.add_argument("--quick", action="store_true", help=f"the same as --runtimes {NATIVE} --hosts {C}")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if sys.platform != "linux":
        parser.error("the C host runs on Linux only")
    if options.quick:
        options.runtimes, options.hosts = [NATIVE], [C]
    return options


def run_races(options: argparse.Namespace, with_modelica: bool) -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as temporary, Console(stderr=True).status("Compiling the host") as status:
        program = compile_host(Path(temporary))
        for model in dict.fromkeys(options.models):
            status.update(f"Building {model}")
            field = list(contenders.build(model, options.runtimes, with_modelica, Path(temporary, model)))
            cases = [case for case in CASES if case.model == model and case.name in options.cases]
            for case, milliseconds in product(cases, options.steps):
                status.update(f"Timing {model}, {case.name}, at {milliseconds} ms")
                yield race(case, milliseconds / 1000, field, options.hosts, options.rounds, program)


def processor() -> str:
    found = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(encoding="utf-8"), re.MULTILINE)
    return found[1] if found else platform.machine()


def main() -> None:
    options = parse_arguments()
    with_modelica = openmodelica.command() is not None
    races = list(run_races(options, with_modelica))

    skipped = f"OpenModelica is skipped: set {openmodelica.PREFIX_VARIABLE} to its conda prefix, or put omc on PATH"
    modelica = f"OpenModelica {openmodelica.version()}" if with_modelica else skipped
    print(f"{processor()}; Python {platform.python_version()}; best of {options.rounds} rounds; {modelica}.\n")
    print(*tables.report(races, options.hosts, options.runtimes), sep="\n\n")

    ours = [result for each in races for name, result in each.results.items() if name in (NATIVE, PYTHON)]
    if any(result.error > TOLERANCE for result in ours):
        sys.exit(f"One of our FMUs is more than {TOLERANCE:.0%} from the reference, so its time does not count.")


if __name__ == "__main__":
    main()
