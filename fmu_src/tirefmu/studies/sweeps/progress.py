"""A sweep's progress: a bar in a terminal or a notebook, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

LOG_EVERY = 10.0  # s


@contextmanager
def showing_progress(
    label: str, total: int, done: int, failed: int, is_shown: bool
) -> Iterator[Callable[[int, Mapping[str, Any] | None], None]]:
    """Gives a function of the number of cores at work, and of the case that has just ended, if one has."""
    console = Console(stderr=True, quiet=not is_shown, markup=False, emoji=False, highlight=False, soft_wrap=True)
    has_bar, logged = is_shown and (console.is_terminal or console.is_jupyter), time.monotonic()
    console.print(f"{label}: {total:,} cases" + (f", of which {done:,} were done before" if done else ""))
    columns = (BarColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
    with Progress(*columns, console=console, disable=not has_bar, refresh_per_second=4) as bar:
        task = bar.add_task("compiling, if need be", total=total, completed=done)

        def show(cores: int, record: Mapping[str, Any] | None) -> None:
            nonlocal done, failed, logged
            if record:
                done, failed = done + 1, failed + ("error" in record)
            where = f"on {cores} core{'s' * (cores > 1)}" if cores else "waiting for workers"
            text = f"{done:,} of {total:,} done, {failed:,} failed, {where}"
            bar.update(task, completed=done, description=text)
            if not has_bar and (done == total or time.monotonic() > logged + LOG_EVERY):
                console.print(text)
                logged = time.monotonic()

        yield show
