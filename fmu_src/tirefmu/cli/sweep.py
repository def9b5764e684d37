"""`tirefmu sweep`"""

import argparse
from pathlib import Path
from typing import Any

from tirefmu.cli.output import print_sections


def add_parser(subparsers: Any) -> None:
    summary = "run a cycle or a manoeuvre over a grid or random samples of parameters"
    parser = subparsers.add_parser("sweep", help=summary, description=f"{summary}. Run it again to resume")
    parser.set_defaults(run=run)
    parser.add_argument("study", type=Path, metavar="STUDY.toml", help="what to run and to vary: see docs/sweeps.md")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: STUDY-results, beside the study")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--cores", type=int, metavar="N", help="default: all of this machine's")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster, as in tcp://HOST:8786")
    parser.add_argument("--retry-failed", action="store_true", help="run the cases that failed again")


def run(options: argparse.Namespace) -> int:
    from tirefmu.studies.sweeps.running import run_sweep

    from tirefmu.studies.sweeps.report import overview  # isort: skip (the first import names a missing extra)

    out = options.out or options.study.with_name(f"{options.study.stem}-results")
    table = run_sweep(
        options.study, out, cores=options.cores, scheduler=options.scheduler, retry_failed=options.retry_failed
    )
    print_sections(overview(table))
    print(f"Ran {table.attrs['ran']:,} of the {len(table):,} cases in {table.attrs['folder']}")
    print(f"Wrote {out / 'sweep.csv'} and {out / 'sweep.html'}")
    return int((table["error"] != "").all())
