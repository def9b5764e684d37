"""`run_sweep`: hand out the cases that are still to do, and record each as it ends."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, nullcontext
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from tirefmu import __version__
from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra
from tirefmu.core.layout import unknown_name
from tirefmu.core.variables import Count
from tirefmu.files.quantities import number_for
from tirefmu.files.study import study_from
from tirefmu.files.toml_files import naming, read_toml
from tirefmu.files.writing import write_files
from tirefmu.studies.results import csv_text
from tirefmu.studies.sweeps.briefing import Briefing
from tirefmu.studies.sweeps.plan import Case, Plan, code_fingerprint
from tirefmu.studies.sweeps.pools import Pool, cluster_pool, local_pool
from tirefmu.studies.sweeps.progress import showing_progress

with needing_extra("studies"):
    from tirefmu.files.sweep_folder import Record, Run, opened_run
    from tirefmu.studies.sweeps.report import page
    from tirefmu.studies.sweeps.table import table_of


def run_sweep(
    study: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    cores: int | None = None,
    scheduler: str | None = None,
    retry_failed: bool = False,
    progress: bool = True,
) -> Any:
    """Run every case of a study. Returns a pandas table with a row for each. See docs/sweeps.md.

    Args:
        study: A study file, or a table of that form.
        out: The folder that keeps the results, and from which a sweep resumes. Without it nothing is kept.
        cores: How many cases run at a time on this machine; by default one for each core.
        scheduler: The address of a Dask scheduler, to run the cases on its workers instead.
        retry_failed: Run again the cases in `out` that failed.
        progress: Show it on standard error.
    """
    if cores is not None:
        cores = int(number_for("cores", Count("", at_least=1), cores))
        if scheduler:
            raise ModelError("with a scheduler, the cluster decides the number of cores")
    plan = plan_of(study)
    title = "Sweep" if isinstance(study, Mapping) else f"Sweep {Path(study).stem}"
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        run = cleanup.enter_context(opened_run(folder, _header(plan, title)))
        failed = {record["case"]: "error" in record for record in run.records()}
        done = {number: has_failed for number, has_failed in failed.items() if not (has_failed and retry_failed)}
        if len(done) < plan.size:
            label = title if out is None else str(run.folder)
            with showing_progress(label, plan.size, len(done), sum(done.values()), progress) as show:
                briefing = pickle.dumps(Briefing.of(plan))
                with cluster_pool(briefing, scheduler) if scheduler else local_pool(briefing, cores) as pool:
                    for record in _records(pool, (case for case in plan.cases() if case.number not in done), show):
                        run.append(record)
                        _check_plot(plan, record)
        table = table_of(run)
        table.attrs |= {"ran": plan.size - len(done), "folder": None if out is None else run.folder}
        if out is not None:
            _publish(plan, run, table)
    return table


def plan_of(study: str | Path | Mapping[str, Any]) -> Plan:
    with nullcontext() if isinstance(study, Mapping) else naming(Path(study)):
        if isinstance(study, Mapping):
            return Plan(study_from(study, Path()))
        return Plan(study_from(read_toml(Path(study)), Path(study).parent))


def _header(plan: Plan, title: str) -> dict[str, Any]:
    units = {name: varied.declaration.unit if varied.declaration else "1" for name, varied in plan.varied.items()}
    return {
        "title": title,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "tirefmu": __version__,
        "code": code_fingerprint(),
        "inputs": plan.fingerprint(),
        "cases": plan.size,
        "varied": [{"name": name, "unit": unit, "random": name in plan.study.random} for name, unit in units.items()],
        "fixed": plan.study.sources | {"set": plan.study.fixed},
    }


def _records(pool: Pool, cases: Iterable[Case], show: Callable[[int, Record | None], None]) -> Iterator[Record]:
    """Two cases for each core are handed out at a time: none waits, and memory does not grow with the study."""
    waiting, running = iter(cases), dict[Future[dict[str, Any]], Case]()
    while True:
        cores = pool.cores()
        for case in islice(waiting, max(2 * max(cores, 1) - len(running), 0)):
            running[pool.submit((case.setup, case.values))] = case
        if not running:
            return
        show(cores, None)
        for future in wait(running, timeout=1.0, return_when=FIRST_COMPLETED).done:
            case = running.pop(future)
            yield (record := {"case": case.number, "values": case.values, **pool.outcome(future)})
            show(cores, record)


def _check_plot(plan: Plan, record: Record) -> None:
    """The figures are known from the first case that succeeds, which is a better time for this than the end."""
    for name in plan.study.plot:
        if "figures" in record and len(plan.setups) == 1 and name not in record["figures"]:
            raise unknown_name(name, f"a figure to plot ({', '.join(record['figures'])})", record["figures"])


def _publish(plan: Plan, run: Run, table: Any) -> None:
    texts = {
        "sweep.csv": csv_text(table),
        "sweep.html": page(run.header, table, plan.study.plot, plan.setups[0].usual_plots),
    }
    for folder in (run.folder, run.folder.parent):
        write_files(folder, texts)
