"""Tables as people save them give the numbers of a clean one, or a message that names the cause."""

import numpy as np
import openpyxl
import pytest

from tirefmu.core.errors import ModelError
from tirefmu.files import tables
from tirefmu.files.row_filter import rows_where
from tirefmu.files.tables import read_table

SAME_TABLE = {
    "clean": "time [s],speed [km/h]\n0,-4.5\n1,1800\n",
    "windows": "\ufefftime (s),speed (km/h)\r\n0,-4.5\r\n\r\n1,1800\r\n,\r\n",
    "old mac": "time_s,speed_kph\r0,-4.5\r1,1800",
    "titles": 'A "test\nRate,100\n\nTime,Speed\nsecs,KPH\n0,-4.5\n1,1800\n',
    "german": "sep=;\ntime in s;speed / km/h\n0;-4,5\n1;1.800,0\n",
    "quoted commas": '"time, s","speed, km/h"\n0,"-4,5"\n1,1800\n',
    "thousands": 'time [s],speed [km/h]\n0,\N{MINUS SIGN}4.5\n1,"1,800"\n',
    "spaces": "# time [s] speed [km/h]\n   0    -4.5\n   1    1.8e3\n",
    "joined headings": 'US06.TXT\tA schedule\n"Time, secs Speed, km/h"\t\n0\t-4.5\n1\t1800\n',
    "wrapped headings": '"time\n[s]","speed\n[km/h]"\n0,-4.5\n1,1800\n',
    "units in cells": "time,speed\n0 s,-4.5 km/h\n1 s,1800 km/h\n",
    "groups and an index": ",Clock,Car\n,time [s],speed [km/h]\n0,0,-4.5\n1,1,1800\n",
}
REFUSED = {
    "speed\tx\n1,234\t1\n": "row 2: the comma in '1,234'.*--decimal",
    "t,speed\n0,1\n": "unit is not stated.*--unit",
    "t,speed [N]\n0,1\n": "N cannot be converted to m/s",
    "t,speed [mph]\n0,1 km/h\n": "both as km/h and as mph",
    "t,speed [m/s]\n0,1\n\n1,\n": "row 4, .*missing",
    "t,speed [m/s]\n0,about 1\n1,2\n": "row 2, .*'about 1' is not",
    "t,speed [m/s]\n0,1\n1,inf\n": "row 3, .*not a finite",
    "t;speed [m/s]\n0;1.5\n1;2,5\n": "row 3, .*--decimal",
    "t,speed [m/s]\n0,1\n1,2,5\n": "row 3 has more cells",
    "t,speed [m/s]\n" + "0,1\n" * 400 + "1,2,5\n": "402",
    "speed [m/s],Speed [mph]\n1,2\n": "could each be speed.*--column",
    "t,v\n0,1\n": "no column 'speed'.*'t', 'v'",
    "t,speed\n": "no rows of numbers",
    "": "no rows of numbers",
    "t\0,\0": "not UTF-8",
}


@pytest.fixture
def table(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return read_table(tmp_path / "table.csv", **options)

    return read


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_numbers(table, form):
    read = table(SAME_TABLE[form])
    assert read.column("time").numbers("s").tolist() == [0, 1]
    assert read.column("speed").numbers("m/s") == pytest.approx([-1.25, 500])


@pytest.mark.parametrize(("text", "message"), REFUSED.items(), ids=range(len(REFUSED)))
def test_a_refusal_names_the_cause(table, text, message):
    with pytest.raises(ModelError, match=f"table.csv.*{message}"):
        table(text).column("speed").numbers("m/s")


def test_options_settle_what_the_file_leaves_open(table):
    text = "A title\n1,234\t5\n"
    assert table(text, decimal="comma").column("1").numbers("m", unit="km") == pytest.approx([1234])
    assert table(text, decimal="point").column("1").numbers() == pytest.approx([1234])


def test_too_many_rows_are_refused_before_they_are_parsed(table, monkeypatch):
    monkeypatch.setattr(tables.pd, "read_csv", None)
    with pytest.raises(ModelError, match="more than 10,000,000 rows"):
        table("0\n" * 10_001_000)


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "road.xlsx"
    book.active.append(["Notes only"])
    sheet = book.create_sheet("road")
    for row in (["A title"], [], [None, "distance", "slope"], [None, "km", "%"], [None, 1.5, 0.05], [None, "2,5", 0.1]):
        sheet.append(row)
    sheet["C5"].number_format = sheet["C6"].number_format = "0%"
    book.save(path)
    assert read_table(path).column("distance").numbers("m").tolist() == [1500, 2500]
    assert read_table(path).column("slope").numbers("%").tolist() == [5, 10]

    book.create_sheet("other").append([1, 2])
    book.save(path)
    with pytest.raises(ModelError, match=r"'road', 'other'.*--sheet"):
        read_table(path)
    assert read_table(path, sheet="road").row_numbers.tolist() == [5, 6]
    path.write_text("1,2")
    with pytest.raises(ModelError, match="not an xlsx"):
        read_table(path)


def test_cycles_as_found(shared_data):
    cycles = shared_data / "cycles"
    clean = read_table(cycles / "us06.csv").column("speed").numbers("m/s")
    for name in ("us06.txt", "us06_bom_quoted.csv"):
        speed = read_table(cycles / "as-found" / name).column("target speed").numbers("m/s")
        assert speed == pytest.approx(clean, abs=1e-3)
    wltc = read_table(cycles / "as-found" / "carculator_driving_cycles.csv").column("WLTC")
    assert np.nansum(wltc.numbers("m/s", unit="km/h", gaps=True)) == pytest.approx(23266, rel=1e-3)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("ET > 10 and abs(slip_angle) < 5", [3]),
        ("5 < et <= 20 or row == 2", [2, 3, 4]),
        ("not -'slip angle' / 2 + 1 > 2", [2, 4]),
    ],
)
def test_conditions_choose_rows(table, condition, rows):
    read = table("ET,slip angle [deg]\n0,1\n15,-4\n20,9\n")
    assert read.row_numbers[rows_where(read, condition)].tolist() == rows


@pytest.mark.parametrize("condition", ["print(1)", "ET.real > 0", "ET = 1", "ET", "9**9**9 > 1", "no > 1", "(" * 300])
def test_conditions_are_never_run(table, condition):
    with pytest.raises(ModelError, match="--where"):
        rows_where(table("ET,SA\n0,1\n"), condition)
