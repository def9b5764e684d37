"""A run's recorded cases as one table."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra

with needing_extra("studies"):
    import pandas as pd

    from tirefmu.files.sweep_folder import HEADER, Run, runs_in


def read_sweep(folder: str | Path) -> Any:
    """The pandas table of a run's folder, such as `results/run-2`, with the cases that have ended so far.

    The folder above will do while it holds only one run.
    """
    runs = [Run(Path(folder))] if Path(folder, HEADER).exists() else list(runs_in(Path(folder)).values())
    if not runs:
        raise ModelError(f"{folder} holds no results of a sweep")
    if len(runs) > 1:
        raise ModelError(f"the study has changed, so choose one of {', '.join(str(run.folder) for run in runs)}")
    return table_of(runs[0])


def table_of(run: Run) -> Any:
    units = {varied["name"]: varied["unit"] for varied in run.header["varied"]}
    # Only a case's last line counts. Figures come in the order of the cases, whichever ended first.
    last = {record["case"]: line for line, record in enumerate(run.records())}
    rows = {case: row for row, case in enumerate(sorted(last))}
    columns: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows))
    first_seen: dict[str, tuple[int, int]] = {}
    for line, record in enumerate(run.records()):
        if last.get(record["case"]) == line:
            figures = {f"result.{name}" if name in units else name: x for name, x in record.get("figures", {}).items()}
            for place, name in enumerate(figures):
                first_seen[name] = min(first_seen.get(name, (record["case"], place)), (record["case"], place))
            values = {name: json.dumps(x) if isinstance(x, list | dict) else x for name, x in record["values"].items()}
            remarks = {"notes": " ".join(record.get("notes", ())), "error": record.get("error", "")}
            for name, cell in {"case": record["case"], **values, **figures, **remarks}.items():
                columns[name][rows[record["case"]]] = cell
    figure_names = sorted(first_seen, key=first_seen.__getitem__)
    table = pd.DataFrame({name: columns[name] for name in ("case", *units, *figure_names, "notes", "error")})
    table.attrs = {"units": units, "figures": figure_names}
    return table
