"""Cycles and roads as people keep them."""

import numpy as np
import openpyxl
import pytest

from tirefmu import ModelError, read_cycle, read_road

TIME, KMH = [0, 1, 2, 3], [0, 4.5, 18, 9]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "mine.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return save


@pytest.mark.parametrize(
    ("name", "seconds", "metres"),
    [("udds", 1369, 11990.4), ("hwfet", 765, 16506.8), ("us06", 600, 12887.6), ("wltc", 1800, 23266.3)],
)
def test_the_shipped_cycles_have_their_published_lengths(name, seconds, metres):
    cycle = read_cycle(name)
    assert (cycle.time[-1], cycle.distance[-1]) == pytest.approx((seconds, metres), abs=0.06)
    assert not cycle.slope_percent.any()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("time [s],speed [km/h]\n0,0\n1,4.5\n2,18\n3,9\n", {}),
        ("Commute\n\nZeit;Tempo\ns;km/h\n0;0\n1;4,5\n2;18\n3;9\n", {}),
        ("v_kph\tt (ms)\trpm\n0\t0\t800\n4.5\t1000\t900\n18\t2000\t950\n9\t3000\t900\n", {}),
        ("cycSecs,cycMps,cycGrade,cycRoadType\n0,0,0,0\n1,1.25,0,0\n2,5,0,0\n3,2.5,0,0\n", {}),
        ("time_seconds,speed_meters_per_second,grade\n0,0,0\n1,1.25,0\n2,5,0\n3,2.5,0\n", {}),
        ("time,target [km/h],actual [km/h]\n0,0,0\n1,4.5,4\n2,18,17\n3,9,9\n", {"column": "target"}),
        ("t,v [km/h],altitude\n0,0,9\n1,4.5,\n2,18,3\n3,9,5\n", {"column": {"elevation": "none"}}),
        ("time,speed [km/h],slope [%]\n0,0,\n1,4.5,\n2,18,\n3,9,\n", {}),
        ("sec,km/h\n0,0\n1,4.5\n2,18\n3,9\n", {}),
        ("time,v [km/h]\n7:59:59,0\n8:00:00,4.5\n8:00:01,18\n8:00:02,9\n", {}),
        ("time,kph\n" + "".join(f"2024-05-01T08:00:0{t}Z,{v}\n" for t, v in zip(TIME, KMH, strict=True)), {}),
        ("0,0\n1,4.5\n2,18\n3,9\n", {"unit": "km/h"}),
        (
            "0,7,0\n4.5,7,1000\n18,7,2000\n9,7,3000\n",
            {"unit": {"speed": "kph", "time": "ms"}, "column": {"speed": 1, "time": 3}},
        ),
    ],
)
def test_each_form_gives_the_clean_result(saved, text, options):
    cycle = read_cycle(saved(text), **options)
    assert cycle.time == pytest.approx(TIME)
    assert 3.6 * cycle.speed == pytest.approx(KMH)
    assert cycle.distance == pytest.approx([0, 0.625, 3.75, 7.5])


def test_a_workbook_of_two_cycles_needs_its_sheet(tmp_path):
    book = openpyxl.Workbook()
    for title, factor in (("town", 1), ("country", 2)):
        sheet = book.create_sheet(title)
        for row in [["My cycle"], ["Time (s)", "Speed (km/h)"], *zip(TIME, np.multiply(KMH, factor), strict=True)]:
            sheet.append(row)
    book.save(path := tmp_path / "cycles.xlsx")
    with pytest.raises(ModelError, match="--sheet"):
        read_cycle(path)
    assert 1.8 * read_cycle(path, sheet="country").speed == pytest.approx(KMH)


def test_files_as_they_were_found(shared_data):
    found = shared_data / "cycles" / "as-found"
    for name in ("us06.txt", "us06_bom_quoted.csv"):
        assert read_cycle(found / name).speed == pytest.approx(read_cycle("us06").speed, abs=1e-3)
    eleven = found / "carculator_driving_cycles.csv"
    with pytest.raises(ModelError, match=r"several columns .* --column NAME from 'WLTC', .*'NEDC'"):
        read_cycle(eleven)
    with pytest.raises(ModelError, match=r"unit is not stated.* --unit"):
        read_cycle(eleven, column="WLTC")
    # Its WLTC is class 3a, which has the first and the last phase of 3b.
    class_3a, class_3b = read_cycle(eleven, "km/h", column="WLTC").speed, read_cycle("wltc").speed
    assert class_3a[np.r_[:590, 1478:1801]] == pytest.approx(class_3b[np.r_[:590, 1478:1801]], abs=1e-3)
    assert len(read_cycle(eleven, "km/h", column="NEDC").time) == 1201


def test_by_distance_the_acceleration_is_constant_between_rows(saved):
    cycle = read_cycle(saved("s [km],speed [m/s],slope [deg]\n0,0,0\n0.1,10,45\n0.3,10,0\n0.35,0,-45\n"))
    assert cycle.time == pytest.approx([0, 20, 40, 50])
    assert cycle.slope_percent == pytest.approx([0, 100, 0, -100])


@pytest.mark.parametrize(
    ("heading", "cells", "options"),
    [
        ("grade [%]", (75, 75), {}),
        ("slope_percent", (75, 75), {}),
        ("gradient [permille]", (750, 750), {}),
        ("grade", (0.75, 0.75), {"unit": {"slope": "1"}}),
        ("elevation [m]", (100, 106), {}),
    ],
)
def test_slopes(saved, heading, cells, options):
    cycle = read_cycle(saved(f"time,speed [m/s],{heading}\n0,10,{cells[0]}\n1,10,{cells[1]}\n"), **options)
    assert cycle.slope_percent == pytest.approx([75, 75])


EVEN_BUT_FOR_A_GAP = "time,speed [m/s]\n" + "".join(f"{t},5\n" for t in range(40) if t != 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,speed\n0,0\n1,5\n", "'speed': its unit is not stated.* --unit$"),
        ("0,0,0\n1,5,2\n", "several columns could be the speed; choose with --column NAME from '2', '3'"),
        ("time,a [mph],b [mph]\n0,0,0\n1,5,2\n", "several columns could be the speed"),
        ("speed [mph]\n0\n5\n", "no column is known as the time or distance"),
        ("time,speed [m/s],grade\n0,0,0\n1,5,0.02\n", "'grade': its unit is not stated.* --unit slope="),
        ("time,speed [m/s]\n0,0\n2,5\n1,5\n", "row 4, .*runs backward"),
        ("time,speed [m/s]\n0,0\n1,5\n1,6\n", "row 4, .*same as in the row before"),
        ("time,speed [m/s]\n0,0\n1,\n2,6\n", "row 3, .*missing"),
        ("time,speed [m/s]\n0,0\n1,5\n2,\n", "row 4, .*missing"),
        (EVEN_BUT_FOR_A_GAP, "row 32, .*gap.* --bridge-gaps"),
        ("time,speed [m/s]\n0,0\n", "two rows or more"),
        ("time,speed [m/s]\n0,0\n1,500\n", "row 3, .*is its unit right"),
        ("distance [m],speed [m/s]\n0,0\n10,0\n", "row 3, .*0 here and in the row before"),
        ("distance [m],speed [m/s]\n0,0\n10,-1\n", "row 3, .*cannot reverse"),
    ],
)
def test_it_never_guesses(saved, text, message):
    with pytest.raises(ModelError, match=message):
        read_cycle(saved(text))


def test_a_gap_can_be_bridged_and_uneven_times_are_none(saved):
    assert read_cycle(saved(EVEN_BUT_FOR_A_GAP), bridge_gaps=True).distance[-1] == 195
    corners = np.cumsum(np.resize([11, 4, 8, 5, 21], 30))
    assert len(read_cycle(saved("time,speed [m/s]\n" + "".join(f"{t},5\n" for t in corners))).time) == 30


def test_columns_that_are_not_used_are_named(saved):
    assert (
        "not used: 'Steigung [%]'" in read_cycle(saved("Zeit [s];Tempo [km/h];Steigung [%]\n0;0;1\n1;5;1\n")).notes[0]
    )


def test_too_many_rows_are_refused(saved):
    with pytest.raises(ModelError, match="more than 10,000,000 rows"):
        read_cycle(saved("time,speed [m/s]\n" + "0,0\n" * 10_001_000))


def test_roads(saved):
    road = read_road(saved("distance [km];slope [%];mu\n0;0;1\n0,5;2,5;1\n0,5;2,5;0,3\n"))
    assert np.array([road.distance, road.slope_percent, road.friction]).T.tolist() == [
        [0, 0, 1],
        [500, 2.5, 1],
        [500, 2.5, 0.3],
    ]
    for text, message in {
        "distance,mu\n0,1\n5,1\n": "--road-unit distance=",
        "distance [m],mu\n5,1\n0,1\n": "row 3, .*backward",
        "distance [m],mu\n0,1\n5,-1\n": "row 3, .*at least 0",
        "distance [m],width [m]\n0,1\n5,1\n": "no column is known as the slope, elevation or friction",
    }.items():
        with pytest.raises(ModelError, match=message):
            read_road(saved(text))
