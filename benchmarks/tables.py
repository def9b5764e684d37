"""The races' results as Markdown."""

import math
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from contenders import NATIVE, PLAIN, PYTHON
from modelica_exports import SOLVERS
from race import Race

NOTHING = "-"


def report(races: Sequence[Race], hosts: Sequence[str], runtimes: Sequence[str]) -> Iterator[str]:
    if NATIVE in runtimes:
        yield "### Native FMUs against OpenModelica, µs a step"
        yield against_modelica(races, hosts)
    if PYTHON in runtimes:
        yield "### pythonfmu FMUs against a plain slave, µs a step"
        yield against_plain_slave(races, hosts)
    yield "### Error against the reference, %"
    yield errors(races)
    yield "### Memory: the largest instance, and the most allocations a step"
    yield memory(races)


def against_modelica(races: Sequence[Race], hosts: Sequence[str]) -> str:
    rows = []
    for race in races:
        row = _label(race)
        for host in hosts:
            rival = min(SOLVERS, key=lambda name: _seconds(race, name, host))
            row += [*_duel(race, NATIVE, rival, host), rival if _seconds(race, rival, host) < math.inf else NOTHING]
        rows.append(row)
    columns = [title for host in hosts for title in (f"ours, {host}", "theirs", "ratio", "solver")]
    return markdown(["case", "step", *columns], rows)


def against_plain_slave(races: Sequence[Race], hosts: Sequence[str]) -> str:
    rows = [_label(race) + [cell for host in hosts for cell in _duel(race, PYTHON, PLAIN, host)] for race in races]
    columns = [title for host in hosts for title in (f"ours, {host}", "plain", "ratio")]
    return markdown(["case", "step", *columns], rows)


def errors(races: Sequence[Race]) -> str:
    def percent(race: Race, name: str) -> str:
        if name not in race.results:
            return NOTHING
        error = race.results[name].error
        return f"{100 * error:.4f}" if error < 1 else "unstable"

    names = list(dict.fromkeys(name for race in races for name in race.results))
    rows = [_label(race) + [percent(race, name) for name in names] for race in races]
    return markdown(["case", "step", *names], rows)


def memory(races: Sequence[Race]) -> str:
    """Compiled FMUs only: Python has an allocator of its own, which the host cannot see into."""
    rows = []
    for model in dict.fromkeys(race.case.model for race in races):
        for name in (NATIVE, *SOLVERS):
            runs = [race.results[name] for race in races if race.case.model == model and name in race.results]
            if timed := [run for run in runs if run.seconds]:
                kilobytes = max(run.instance_bytes for run in timed) / 1000
                rows.append([model, name, f"{kilobytes:.1f}", f"{max(run.allocations_a_step for run in timed):g}"])
    return markdown(["model", "FMU", "kB", "allocations"], rows)


def _label(race: Race) -> list[str]:
    return [f"{race.case.model}, {race.case.name}", f"{1000 * race.step:g} ms"]


def _seconds(race: Race, name: str, host: str) -> float:
    return race.results[name].seconds.get(host, math.inf) if name in race.results else math.inf


def _duel(race: Race, ours: str, theirs: str, host: str) -> list[str]:
    our_time, their_time = _seconds(race, ours, host), _seconds(race, theirs, host)
    if their_time == math.inf:
        return [microseconds(our_time), NOTHING, NOTHING]
    return [microseconds(our_time), microseconds(their_time), f"**{their_time / our_time:.2f}x**"]


def microseconds(seconds: float) -> str:
    return f"{float(f'{1e6 * seconds:.3g}'):g}"  # three digits, with no exponent


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    console = Console(width=200, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return captured.get().strip()
