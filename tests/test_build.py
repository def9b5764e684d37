"""`tirefmu build`, as users run it."""

import os
import shutil
import struct
import subprocess
import sys
import zipfile

import fmpy
import pytest

from snippets import ROOT, run_page
from tirefmu import cosimulate
from tirefmu.cli import main
from tirefmu.core.errors import ModelError
from tirefmu.studies import proof


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start_values(fmu):
    return {v.name: float(v.start) for v in fmpy.read_model_description(fmu).modelVariables if v.start is not None}


def run(*command, cwd, **environment):
    variables = {name: value for name, value in (os.environ | environment).items() if value is not None}
    finished = subprocess.run([*map(str, command)], cwd=cwd, env=variables, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_the_default_build_is_proved_and_written(tmp_path, capsys):
    assert main(["build", "--platform", "host", "--out", str(tmp_path)]) == 0
    fmus = {f"{folder}{name}.fmu" for folder in ("", "python/") for name in ("Tire", "Vehicle", "Car")}
    assert set(contents(tmp_path)) == fmus | {"Vehicle.ssp"}
    printed = capsys.readouterr().out
    assert "Car: compiling" in printed
    assert printed.count(" ok\n") == 10


def test_a_failed_check_fails_the_command_and_keeps_earlier_fmus(tmp_path, capsys, monkeypatch):
    (tmp_path / "Tire.fmu").write_bytes(b"earlier")
    widest = proof.Check("Pitch moment of the loads", "N.m", -392400.123, -92400.123, 1.0)
    monkeypatch.setattr(proof.LaunchAndStop, "checks", lambda *_: [widest])
    monkeypatch.setenv("COLUMNS", "200")
    assert main(["build", "Tire", "--platform", "host", "--out", str(tmp_path)]) == 1
    assert contents(tmp_path) == {"Tire.fmu": b"earlier"}
    printed = capsys.readouterr()
    assert "a check failed" in printed.err
    (row,) = (line for line in printed.out.splitlines() if "FAILED" in line)
    assert len(row) <= 80


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("Tyre", "the nearest is 'Tire'"),
        ("--vehicle lorry", "neither a file nor a vehicle preset ("),
        ("--tire truck", "neither a file nor a tire preset"),
        ("--axles 0", "axles = 0 must be"),
        ("--vehicle truck --axles 2", "for each of the 2 axles, not 3"),
        ("--set mass", "NAME=VALUE"),
        ("--set mas=1", "the nearest is 'mass'"),
        ("--set mass=1,5", "ambiguous"),
        ("--set radius=-1", "radius = -1 must be"),
        ("--set com_x=2", "com_x = 2"),
        ("Tire --set KPUMIN=2", "KPUMIN = 2 must be below KPUMAX = 1.5"),
        ("Tire --set tire[2].inertia=0", "inertia = 0 must be above 0"),
        ("Tire --set mass=1500", "Tire would not use it"),
    ],
)
def test_bad_arguments_are_named_before_anything_is_written(tmp_path, capsys, arguments, message):
    assert main(["build", *arguments.split(), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_every_flag_reaches_the_fmus(tmp_path):
    flags = ["--vehicle", "truck", "--tire", "repeat", "--axles", "3", "--set", "mass=20 t", "--set", "tire[3].count=1"]
    run(sys.executable, ROOT / "build_fmu.py", *flags, "--platform", "host", "--out", "größe 1", cwd=tmp_path)
    for folder in (tmp_path / "größe 1", tmp_path / "größe 1" / "python"):
        tire, vehicle, car = (start_values(folder / f"{name}.fmu") for name in ("Tire", "Vehicle", "Car"))
        assert (tire["radius"], tire["inertia"]) == (0.52, 0.75)
        assert (vehicle["mass"], vehicle["axle_x[3]"], vehicle["wheel_radius"]) == (20000, -2.15, 0.52)
        assert [car[f"tire[{j}].count"] for j in (1, 2, 3)] == [1, 2, 1]
        weight = fmpy.simulate_fmu(folder / "Car.fmu", stop_time=0.01, output=[f"Fz_axle[{j}]" for j in (1, 2, 3)])
        assert sum(weight[0].tolist()[1:]) == pytest.approx(20000 * 9.81)


@pytest.mark.slow
def test_fmi_3_is_native_only_and_gives_the_results_of_fmi_2(tmp_path, capsys, build_fmu):
    assert main(["build", "--fmi", "3", "--platform", "host", "--out", str(tmp_path)]) == 0
    assert set(contents(tmp_path)) == {"Tire.fmu", "Vehicle.fmu", "Car.fmu"}
    assert capsys.readouterr().out.count(" ok\n") == 10
    assert fmpy.read_model_description(tmp_path / "Car.fmu").fmiVersion == "3.0"

    case = {"stop_time": 1, "inputs": {"axle_torque[2]": 500}, "parameters": {"axle_x[2]": -1, "axle_group[2]": 5}}
    for names in (["Car"], ["Vehicle", "Tire"]):
        three = cosimulate(*(tmp_path / f"{name}.fmu" for name in names), **case)
        two = cosimulate(*map(build_fmu, names), **case)
        assert {name: list(values) for name, values in three.items()} == {name: list(two[name]) for name in two}
    with pytest.raises(ModelError, match=r"brake_torque\[2\] = -1 must be"):
        cosimulate(tmp_path / "Car.fmu", stop_time=1, inputs={"brake_torque[2]": -1})


@pytest.mark.slow
def test_a_value_for_the_first_axle_alone_is_proved(tmp_path):
    assert main(["build", "Tire", "--set", "tire[1].radius=0.4", "--platform", "host", "--out", str(tmp_path)]) == 0


@pytest.mark.slow
def test_a_model_with_no_proof_runs_its_default_experiment(tmp_path, capsys):
    assert main(["build", "CorneringTire", "--platform", "host", "--out", str(tmp_path)]) == 0
    assert "CorneringTire is valid, and ran 10 s in FMPy" in capsys.readouterr().out


@pytest.mark.slow
def test_the_page_on_parameters(tmp_path):
    run_page("docs/parameters.md", tmp_path)
    tire = start_values(tmp_path / "fmus" / "Tire.fmu")
    assert [tire[name] for name in ("pressure", "inertia", "rolling_coefficient")] == [320000, 0.75, 0.009]


@pytest.mark.slow
def test_all_platforms_give_the_same_bytes_from_anywhere(tmp_path):
    """The second build has its own copy of the package, a cold cache, and another order of sets."""
    shutil.copytree(ROOT / "fmu_src", tmp_path / "copy" / "fmu_src")
    build = [sys.executable, "-m", "tirefmu", "build", "Tire", "Vehicle", "--out"]
    run(*build, "first", cwd=tmp_path, PYTHONHASHSEED="1")
    elsewhere = {"PYTHONPATH": str(tmp_path / "copy" / "fmu_src"), "TIREFMU_CACHE": str(tmp_path / "cache")}
    run(*build, "second", cwd=tmp_path / "copy", PYTHONHASHSEED="2", TZ="Asia/Tokyo", **elsewhere)
    first, second = contents(tmp_path / "first"), contents(tmp_path / "copy" / "second")
    assert [name for name in first if first[name] != second[name]] == []

    with zipfile.ZipFile(tmp_path / "first" / "Tire.fmu") as fmu:
        assert fmu.read("binaries/linux64/Tire.so").startswith(b"\x7fELF")
        assert fmu.read("binaries/win64/Tire.dll").startswith(b"MZ")
        universal = fmu.read("binaries/darwin64/Tire.dylib")
    assert struct.unpack_from(">II", universal) == (0xCAFEBABE, 2)
    x86_64, arm64, mach_o_64, dylib = 0x01000007, 0x0100000C, 0xFEEDFACF, 6
    for entry, expected in ((8, x86_64), (28, arm64)):
        processor, subtype, offset, size, alignment = struct.unpack_from(">5I", universal, entry)
        assert processor == expected
        assert offset % 2**alignment == 0 and offset + size <= len(universal)
        assert struct.unpack_from("<4I", universal, offset) == (mach_o_64, processor, subtype, dylib)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere(tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        requirement = f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "pip", "install", "--no-compile", requirement, cwd=tmp_path, PYTHONPATH=None)
    run(scripts / "tirefmu", "build", "Car", "--vehicle", "truck", "--platform", "host", cwd=tmp_path, PYTHONPATH=None)
    for path in ("Car.fmu", "python/Car.fmu"):
        assert start_values(tmp_path / "models" / "fmu" / path)["tire[3].count"] == 2
