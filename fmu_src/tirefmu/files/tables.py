"""The one reader of users' tables: CSV, other delimited text and xlsx, with named columns and units."""

import csv
import re
import warnings
import zipfile
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra
from tirefmu.files import table_layout as layout
from tirefmu.files.table_units import convert_spelled, is_unit

with needing_extra("studies"):
    import pandas as pd

MOST_ROWS = 10_000_000
DECIMAL_MARKS = {"point": ".", "comma": ","}
_SAMPLE_ROWS = 300  # the layout is judged from these


@dataclass(frozen=True)
class Column:
    source: str
    heading: str
    name: str
    unit: str | None
    cells: Any
    """A pandas Series, indexed by the file's row numbers."""
    decimal: str = "."

    def numbers(
        self, to_unit: str | None = None, *, unit: str | None = None, option: str = "--unit", gaps: bool = False
    ) -> NDArray[np.float64]:
        """The cells in `to_unit`, or as they stand.

        `unit` is what the user gave with `option`, for a column that states none. With `gaps`, empty cells give NaN.
        """
        values, cell_unit = self._parse()
        bad = np.isinf(values) | (np.isnan(values) & (self.cells.notna().to_numpy() | (not gaps)))
        if bad.any():
            raise self._bad_cell(int(bad.argmax()))
        if to_unit is None:
            return values
        units = [given for given in (cell_unit, self.unit, unit) if given]
        if not units and to_unit != "1":
            raise self.error(f"its unit is not stated; add it to the heading, or give it with {option}")
        try:
            if len({round(float(convert_spelled(1.0, given, to_unit)), 12) for given in units}) > 1:
                raise ModelError(f"its unit is given both as {' and as '.join(dict.fromkeys(units))}")
            return np.asarray(convert_spelled(values, units[0], to_unit)) if units else values
        except ModelError as error:
            raise self.error(str(error)) from None

    @property
    def stated_unit(self) -> str | None:
        """In the heading, or in the cells."""
        return self.unit or self._parse()[1]

    def error(self, problem: str, position: int | None = None) -> ModelError:
        """An error that names the file, this column and, for a position in `numbers`, the row."""
        row = "" if position is None else f"row {self.cells.index[position]}, "
        return ModelError(f"{self.source}, {row}column {self.heading!r}: {problem}")

    def _parse(self) -> tuple[NDArray[np.float64], str | None]:
        """The numbers, with NaN for whatever is none, and the unit that all the cells carry, if they do."""
        if pd.api.types.is_numeric_dtype(self.cells):
            return self.cells.to_numpy(float), None
        parts = self.cells.astype(str).str.normalize("NFKC").str.extract(rf"^\s*{layout.NUMBER_AND_UNIT.pattern}\s*$")
        text, units = parts[0].str.replace("\N{MINUS SIGN}", "-"), parts[1].dropna()
        unit = units.mode()[0] if len(units) else ""
        unit = unit if unit and is_unit(unit) else ""
        thousands = ". '" if self.decimal == "," else ", '"
        grouped = text.str.fullmatch(layout.GROUPED.format(marks=thousands) + rf"(?:[{self.decimal}]\d*)?", na=False)
        text = text.where(~grouped, text.str.replace(f"[{thousands}]", "", regex=True))
        readable = (parts[1] == unit) & ~text.str.contains(f"[{thousands}]", na=False)
        values = pd.to_numeric(text.where(readable).str.replace(",", "."), errors="coerce")
        return values.to_numpy(float), unit or None

    def _bad_cell(self, position: int) -> ModelError:
        cell = self.cells.iloc[position]
        if pd.isna(cell):
            return self.error("the value is missing", position)
        other_mark = re.fullmatch(r"\s*[-+]?\d*[.,]\d+\s*", str(cell))
        hint = f" with {self.decimal!r} as the decimal mark; see --decimal" if other_mark else ""
        return self.error(f"{str(cell)[:40]!r} is not a finite number{hint}", position)


@dataclass(frozen=True)
class Table:
    source: str
    columns: tuple[Column, ...]
    """A table without headings has the columns "1", "2" and so on."""

    @property
    def row_numbers(self) -> NDArray[np.int64]:
        return np.asarray(self.columns[0].cells.index)

    def find(self, *names: str, option: str = "--column") -> Column | None:
        """The column with one of these names, whatever its case, spaces and underscores. Two are ambiguous."""
        keys = set(map(_key, names))
        found = [column for column in self.columns if {_key(column.name), _key(column.heading)} & keys]
        if len(found) > 1:
            rivals = " and ".join(repr(column.heading) for column in found)
            raise ModelError(f"{self.source}: {rivals} could each be {names[0]}; choose one with {option}")
        return found[0] if found else None

    def column(self, *names: str, option: str = "--column") -> Column:
        """`find`, for a column that must be there. A whole number that is no name counts the columns from 1."""
        found = self.find(*names, option=option)
        if found is None and names[0].isdecimal() and 1 <= int(names[0]) <= len(self.columns):
            return self.columns[int(names[0]) - 1]
        if found is None:
            present = ", ".join(repr(column.heading) for column in self.columns[:40])
            raise ModelError(f"{self.source} has no column {names[0]!r}; choose with {option} from {present}")
        return found


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def read_table(path: Path | str, *, sheet: str | None = None, decimal: str | None = None) -> Table:
    """The table in a file. `sheet` and `decimal` (point or comma) are needed only where the file leaves them open."""
    path = Path(path)
    mark = DECIMAL_MARKS[decimal] if decimal else None
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _read_workbook(path, sheet, mark)
        return _read_text(path, mark)
    except (ModelError, csv.Error) as error:
        raise ModelError(f"{path}: {str(error).strip()}") from None


def _read_text(path: Path, mark: str | None) -> Table:
    _refuse_too_many_rows(path)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = list(islice(file, _SAMPLE_ROWS))
        if any("\0" in line for line in lines):
            raise ModelError("it is not UTF-8 text; save it as CSV UTF-8 or as xlsx")
        separator, rows = layout.split_lines(lines)
        start = layout.first_data_row(rows)
        if start is None:
            raise ModelError("it holds no rows of numbers")
        mark = mark or layout.decimal_mark(rows[start:], start + 1)
        file.seek(0)
        above = list(islice(layout.rows_of(file, separator), start))
        try:
            frame = _parse_rows(file, separator, max(map(len, rows[start:])), mark)
        except pd.errors.ParserError as error:  # pandas counts lines from the first row of data
            raise ModelError(re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + start), str(error))) from None
    return _table(str(path), above, frame.set_axis(frame.index + start + 1), mark)


def _parse_rows(file: TextIO, separator: str, width: int, mark: str) -> Any:
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            file,
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            decimal="." if separator == mark else mark,
            dtype=str if separator == mark else None,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=mark == ".",  # in chunks, one bad cell would mix both marks in a column
        )


def _refuse_too_many_rows(path: Path) -> None:
    line_feeds = returns = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 1 << 22), b""):
            line_feeds, returns = line_feeds + block.count(b"\n"), returns + block.count(b"\r")
            if max(line_feeds, returns) > MOST_ROWS + _SAMPLE_ROWS:
                raise _too_many_rows()


def _too_many_rows() -> ModelError:
    return ModelError(f"it has more than {MOST_ROWS:,} rows")


def _read_workbook(path: Path, sheet: str | None, mark: str | None) -> Table:
    with needing_extra("studies"):
        import openpyxl  # slow to load, and most tables are text

    with path.open("rb") as file:
        try:
            sheets = {s.title: s for s in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets}
        except (zipfile.BadZipFile, KeyError, SyntaxError):
            raise ModelError("it is not an xlsx workbook") from None
        if sheet is not None and sheet not in sheets:
            raise ModelError(f"it has no sheet {sheet!r}; choose with --sheet from {', '.join(map(repr, sheets))}")
        samples = {name: _sheet_rows(sheets[name], _SAMPLE_ROWS) for name in ([sheet] if sheet else sheets)}
        starts = {name: start for name, rows in samples.items() if (start := layout.first_data_row(rows)) is not None}
        if len(starts) > 1:
            raise ModelError(f"the sheets {', '.join(map(repr, starts))} all hold numbers; choose one with --sheet")
        if not starts:
            raise ModelError("it holds no rows of numbers")
        [(name, start)] = starts.items()
        cells = list(sheets[name].iter_rows(min_row=start + 1))
    typed = [[cell.value if isinstance(cell.value, str) else "" for cell in row] for row in cells[:_SAMPLE_ROWS]]
    mark = mark or layout.decimal_mark(typed, start + 1)
    frame = pd.DataFrame([[_cell_text(cell, mark) or None for cell in row] for row in cells])
    return _table(f"{path}, sheet {name!r}", samples[name][:start], frame.set_axis(frame.index + start + 1), mark)


def _sheet_rows(sheet: Any, count: int) -> layout.Rows:
    sheet.reset_dimensions()  # some programs write wrong ones
    return [[_cell_text(cell, ".") for cell in row] for row in islice(sheet.iter_rows(), count)]


def _cell_text(cell: Any, mark: str) -> str:
    if not isinstance(cell.value, int | float):
        return "" if cell.value is None else str(cell.value).strip()
    # A cell that shows 5 % holds 0.05.
    is_percent = re.search(r'(?<!["\\])%(?!")', cell.number_format)
    return (f"{cell.value * 100:.15g}%" if is_percent else repr(+cell.value)).replace(".", mark)


def _table(source: str, above: layout.Rows, frame: Any, mark: str) -> Table:
    frame = frame.dropna(how="all")
    if len(frame) > MOST_ROWS:
        raise _too_many_rows()
    used = [place for place in frame if frame[place].notna().any()]
    # A column that is empty still counts where it has a heading.
    all_are_headed = any(sum(map(bool, row)) == frame.shape[1] for row in above)
    headings = layout.headings(above, frame.shape[1] if all_are_headed else len(used))
    if headings and used[-1] >= len(headings):
        row = frame[used[-1]].first_valid_index()
        raise ModelError(f"row {row} has more cells than there are headings; does a number hold the separator?")
    columns: list[Column] = []
    for place in frame:
        heading, name, unit = headings[place] if place < len(headings) else ("", "", None)
        if heading or place in used:
            number = str(len(columns) + 1)
            columns.append(Column(source, heading or number, name or number, unit, frame[place], mark))
    return Table(source, tuple(columns))
