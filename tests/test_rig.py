"""Rig files in every form give the same measurements, in SI units and ISO axes."""

import numpy as np
import pytest

from rig_data import consortium_run, measure, scattered, write_run
from tirefmu.core.errors import ModelError
from tirefmu.files.rig import Reading, read_measurements
from tirefmu.files.tir import default_tire

DATA = measure(default_tire().replace(QSX3=0.03), scattered(default_tire(), 60, seed=1))


@pytest.mark.parametrize("suffix", [".dat", ".mat"])
@pytest.mark.parametrize("us_units", [False, True])
def test_consortium_runs(tmp_path, suffix, us_units):
    path = write_run(tmp_path / f"run{suffix}", consortium_run(DATA, us_units))
    channels = read_measurements([path], Reading(where="ET > 0.095 and FZ < 0")).channels
    for name, values in DATA.items():
        assert channels[name] == pytest.approx(values[10:], rel=1e-6), name
    assert channels["velocity"] == pytest.approx(11.2)


def test_sr_is_not_taken_for_sl(tmp_path):
    run = consortium_run(DATA)
    del run["SL"]
    path = write_run(tmp_path / "run.dat", run)
    with pytest.raises(ModelError, match=r"loaded radius.*--column slip=SR"):
        read_measurements([path], Reading())
    assert read_measurements([path], Reading(columns={"slip": "SR"})).channels["slip"] == pytest.approx(run["SR"][1])
    write_run(path, run | {"SR": ("none", 0 * DATA["slip"])})  # a free-rolling run
    assert not read_measurements([path], Reading()).channels["slip"].any()


def test_files_may_have_different_channels(tmp_path):
    (tmp_path / "a.csv").write_text("load [kN],slip [%],Fx [kN]\n4,5,3\n0,5,0\n")
    (tmp_path / "b.csv").write_text("Fz,alpha,Fy\n3000,0.1,-2500\n")
    read = read_measurements([tmp_path / "a.csv", tmp_path / "b.csv"], Reading())
    expected = {"Fz": [4000, 3000], "slip": [0.05, 0], "slip_angle": [0, 0.1], "camber": [0, 0]}
    np.testing.assert_equal(read.channels, expected | {"Fx": [3000, np.nan], "Fy": [np.nan, -2500]})
    assert "1 of 2 rows" in read.notes[0]
    assert "SI" in read.notes[1]


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        ("Fz [N],alpha,Fy [N]\n4000,1,-900\n", "not stated.*--unit slip_angle", {"units": {"slip_angle": "deg"}}),
        ("Fz,alpha,Fy\n4000,8,-900\n", "8 rad is not plausible", {"units": {"slip_angle": "deg"}}),
        ("Fz [N],slip,Fx [N]\n4000,20,900\n", "20 is not plausible", {"units": {"slip": "%"}}),
        ("W [N],slip,Fx [N]\n4000,0.1,900\n", "--column Fz=HEADING", {"columns": {"Fz": "W"}}),
        ("Fz [N],k,Fx [N]\n4000,0.1,900\n", "needs slip and Fx", {"columns": {"slip": "2"}}),
        ("Fz,alpha,Fy\n" + "4000,0.1,900\n" * 30, "aid the sliding.*--axes", {"axes": "adapted-iso"}),
        ("Fz,alpha,Fy\n4000,0.1,-900\n4000,,0\n", "row 3.*missing", {"where": "row < 3"}),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(tmp_path, text, message, remedy):
    path = tmp_path / "rig.csv"
    path.write_text(text)
    with pytest.raises(ModelError, match=message):
        read_measurements([path], Reading())
    assert read_measurements([path], Reading(**remedy)).channels["Fz"][0] == 4000


def test_a_broken_mat_file(tmp_path):
    (tmp_path / "run.mat").write_text("no")
    with pytest.raises(ModelError, match=r"run\.mat cannot be read"):
        read_measurements([tmp_path / "run.mat"], Reading())
