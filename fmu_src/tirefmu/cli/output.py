"""Where commands put their results: files that must not be inputs, and tables in the terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tirefmu.core.errors import ModelError


def check_outputs(outputs: dict[str, tuple[Path, str]], inputs: Iterable[str | Path | None]) -> None:
    for flag, (path, suffix) in outputs.items():
        if path.suffix.lower() != suffix:
            raise ModelError(f"{flag} {path} must end in {suffix}")
        if any(source and Path(source).resolve() == path.resolve() for source in inputs):
            raise ModelError(f"{flag} {path} would overwrite an input")


def print_sections(sections: Sequence[Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    for section in sections:
        console.print(section.title, style="bold")
        if section.table:
            first, *others = section.table[0]
            headings = (Column(first, no_wrap=True), *(Column(heading, overflow="fold") for heading in others))
            table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False)
            for row in section.table[1:]:
                table.add_row(*row)
            console.print(table)
        for note in section.notes:
            console.print(f" {note}", soft_wrap=True)
        console.print()
