"""Where a table stands in a file as people save it: its separator, first row of data, headings and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from tirefmu.core.errors import ModelError
from tirefmu.files.table_units import is_unit, split_heading

Rows: TypeAlias = Sequence[Sequence[str]]

NUMBER_AND_UNIT = re.compile(r"([-+\N{MINUS SIGN}]?[.,]?\d(?:[\d.,\s']*\d)?\.?(?:[eE][-+]?\d+)?)\s*([A-Za-z%°/]{0,6})")
GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"
_HEADING_WITH_UNIT = re.compile(r"\S.*?(?:,\s*\S+|\[[^]]*]|\([^)]*\))(?=\s|$)")
_LONGEST_CELL = 200


def split_lines(lines: Sequence[str]) -> tuple[str, Rows]:
    """The separator that finds numbers in most lines, and the lines as rows of cells."""
    splits = {separator: list(rows_of(lines, separator)) for separator in "\t;, "}

    def merit(separator: str) -> int:
        return sum(len(row) > 1 and any(map(_is_number, row)) for row in splits[separator])

    best = max(map(merit, splits))
    # The earlier separator wins, because "1,5;2,5" also holds numbers between its commas.
    separator = next(s for s in splits if merit(s) > best / 2) if best else ";"
    return separator, splits[separator]


def rows_of(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    trimmed = (line.strip() + "\n" for line in lines) if separator == " " else lines
    for row in csv.reader(trimmed, delimiter=separator, skipinitialspace=True):
        yield [" ".join(cell[:_LONGEST_CELL].split()) for cell in row]


def _is_number(cell: str) -> bool:
    return bool(NUMBER_AND_UNIT.fullmatch(cell))


def first_data_row(rows: Rows) -> int | None:
    """The index of the first row that has numbers where the rows below it have them."""
    numbers = Counter(place for row in rows for place, cell in enumerate(row) if _is_number(cell))
    numeric = sorted(place for place, count in numbers.items() if 2 * count >= max(numbers.values()))
    below_headings = False
    for index, row in enumerate(rows if numeric else []):
        found = [place < len(row) and _is_number(row[place]) for place in numeric]
        # A bad first cell must not hide a row of data, nor may "Rate;100" above the headings pass for one.
        if (found[0] and len(row) > numeric[:2][-1]) or (below_headings and 2 * sum(found) > len(found)):
            return index
        below_headings = sum(map(bool, row)) >= len(numeric) if any(row) else below_headings
    return None


def headings(above: Rows, width: int) -> list[tuple[str, str, str | None]]:
    """The heading, name and unit of each column, from the rows above the data. Empty if those hold only titles."""
    filled = [_regrouped(row, width) for row in above if any(row)]
    units = filled.pop() if len(filled) > 1 and _are_units(*filled[-2:]) else []
    names = filled[-1] if filled else []
    if 2 * sum(map(bool, names)) <= width:
        return []
    found = []
    for place, heading in enumerate(names):
        name, unit = split_heading(heading)
        own_row = units[place].strip("[]() ") if place < len(units) else ""
        found.append((heading, name, unit or own_row or None))
    return found


def _regrouped(row: Sequence[str], width: int) -> list[str]:
    """A row of headings that was split at other places than the data, as in "Time, secs Speed, mph", put right."""
    cells = " ".join(row).lstrip("#% ").strip()
    if sum(map(bool, row)) != width:
        for parts in (_HEADING_WITH_UNIT.findall(cells), cells.split() if row[0] in ("#", "%") else []):
            if len(parts) == width:
                return parts
    return [row[0].lstrip("# "), *row[1:]]


def _are_units(names: Sequence[str], cells: Sequence[str]) -> bool:
    units = [cell.strip("[]() ") for cell in cells if cell]
    return sum(map(bool, names)) >= len(units) and 2 * sum(map(is_unit, units)) > len(units)


def decimal_mark(rows: Rows, first_row_number: int) -> str:
    """The decimal mark that the numbers prove. "1,234" alone proves neither."""
    doubtful = None
    for row_number, row in enumerate(rows, first_row_number):
        for match in filter(None, map(NUMBER_AND_UNIT.fullmatch, row)):
            marks = re.findall("[.,]", match[1])
            if marks and not re.fullmatch(GROUPED.format(marks=marks[-1]), match[1]):
                return str(marks[-1])
            if marks[-1:] == [","] and doubtful is None:
                doubtful = f"row {row_number}: the comma in {match[0]!r} may mark decimals or thousands"
    if doubtful:
        raise ModelError(f"{doubtful}; settle it with --decimal comma or --decimal point")
    return "."
