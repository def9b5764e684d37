"""A sweep's results on disk: a numbered run for each version of the study. docs/sweeps.md states the format."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout

from tirefmu.core.errors import ModelError

FORMAT = 1
HEADER, JOURNAL = "run.json", "cases.jsonl"

Record: TypeAlias = dict[str, Any]
"""A finished case: its number `case` and its `values`; then `figures` and `notes`, or an `error`."""


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def header(self) -> dict[str, Any]:
        try:
            header = dict(json.loads((self.folder / HEADER).read_bytes()))
            is_later = header["format"] > FORMAT
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            raise ModelError(f"{self.folder} has no readable {HEADER}") from None
        if is_later:
            raise ModelError(f"{self.folder} needs a later release of tirefmu")
        return header

    def records(self) -> Iterator[Record]:
        """In the order that they finished. A line that a kill cut short is passed over."""
        with suppress(FileNotFoundError), (self.folder / JOURNAL).open("rb") as journal:
            for line in journal:
                with suppress(ValueError):
                    if isinstance(record := json.loads(line), dict) and record.keys() >= {"case", "values"}:
                        yield record

    def append(self, record: Record) -> None:
        with (self.folder / JOURNAL).open("a+b") as journal:
            journal.seek(max(journal.tell() - 1, 0))
            after_a_cut = journal.read(1) not in (b"", b"\n")
            journal.write(b"\n" * after_a_cut + json.dumps(record, default=str).encode() + b"\n")


def runs_in(out: Path) -> dict[int, Run]:
    """By number, the oldest first."""
    numbered = (re.fullmatch(r"run-([0-9]+)", path.name) for path in out.glob("run-*"))
    return {int(name[1]): Run(out / name[0]) for name in sorted(filter(None, numbered), key=lambda name: int(name[1]))}


@contextmanager
def opened_run(out: Path, header: Mapping[str, Any]) -> Iterator[Run]:
    """The run that has the header's `inputs` and `code`, or else a new one. No other sweep can use `out` meanwhile."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise ModelError(f"another sweep is writing to {out}") from None
    with lock:
        yield _same_run(out, header) or _new_run(out, header)


def _same_run(out: Path, header: Mapping[str, Any]) -> Run | None:
    for run in runs_in(out).values():
        with suppress(ModelError):  # what cannot be read is left alone
            if all(run.header.get(key) == header[key] for key in ("inputs", "code")):
                return run
    return None


def _new_run(out: Path, header: Mapping[str, Any]) -> Run:
    draft = out / ".new-run"
    draft.mkdir(exist_ok=True)
    (draft / HEADER).write_text(
        json.dumps({"format": FORMAT, **header}, indent=2, default=str) + "\n", encoding="utf-8"
    )
    return Run(draft.rename(out / f"run-{max(runs_in(out), default=0) + 1}"))
