"""What a study gives, and how it is saved: all files or none, with users' text kept as text."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tirefmu.core.extras import needing_extra
from tirefmu.files.writing import write_files

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True, eq=False)
class Result:
    title: str
    table: Any = field(repr=False)
    """A pandas DataFrame, in SI units unless a column's name says otherwise."""
    summary: dict[str, float | str | bool | None]
    """The figures, by names that end in their units. None stands for one that does not exist."""
    report: Callable[["Result"], str] = field(repr=False)
    """Draws the page. It is only called by `write`, so a result that is not saved costs no plots."""
    notes: Sequence[str] = ()
    """What was assumed, or went wrong."""

    def write(self, out: str | Path) -> list[Path]:
        """Write result.csv, summary.json and report.html into the folder `out`."""
        summary = json.dumps({**self.summary, "notes": list(self.notes)}, indent=2, allow_nan=False) + "\n"
        texts = {"result.csv": csv_text(self.table), "summary.json": summary, "report.html": self.report(self)}
        return write_files(Path(out), texts)


def data_frame(columns: Mapping[str, Any]) -> Any:
    with needing_extra("studies"):
        import pandas as pd
    return pd.DataFrame(columns, copy=False)


def csv_text(table: Any) -> str:
    """A table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(_as_text)
    return str(safe.rename(columns=_as_text).to_csv(index=False, float_format="%.10g", lineterminator="\n"))


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
