"""Vehicle.ssp in FMPy and OMSimulator, against closed forms."""

import math
import os
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from fmpy.ssp.simulation import simulate_ssp
from fmpy.ssp.ssd import Parameter, ParameterSet, read_ssd

from snippets import run_page, run_shell
from tirefmu import Tire, Vehicle
from tirefmu.cli import main
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Output
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.export.ssp import write_ssp


@pytest.fixture(scope="module")
def ssp(build_fmu, tmp_path_factory):
    path = tmp_path_factory.mktemp("ssp") / "Vehicle.ssp"
    return write_ssp(path, Vehicle, [Tire, Tire], {Vehicle: build_fmu("Vehicle"), Tire: build_fmu("Tire")})


@pytest.fixture(scope="module")
def truck(tmp_path_factory):
    """It coasts at 20 m/s, on other wheels at the front than at the rear."""
    folder = tmp_path_factory.mktemp("truck")
    values = ["initial_velocity=20", "drag_coefficient=0", "rolling_model=none", "radius=[0.4, 0.5, 0.5]"]
    flags = ["--vehicle", "truck", "--platform", "host", "--out", str(folder), *(f"--set={value}" for value in values)]
    assert main(["build", "Tire", "Vehicle", *flags]) == 0
    return folder / "Vehicle.ssp"


@pytest.fixture
def omsimulator():
    return {"PATH": os.pathsep.join([str(Path(os.environ["TIREFMU_OPENMODELICA"], "bin")), os.environ["PATH"]])}


def launch_speed(initial, time=5):
    """Of the default vehicle, with 600 N.m."""
    force, mass, drag = 600 / 0.3, 1400 + 4 / 0.3**2, 1.2041 * 2.5 * 0.4 / 2
    top = math.sqrt(force / drag)
    return top * math.tanh(math.atanh(initial / top) + drag * top * time / mass)


def test_a_launch_in_fmpy(ssp):
    torques = dict.fromkeys(["torque_left_2", "torque_right_2"], lambda time: 300)
    result = simulate_ssp(ssp, stop_time=5, step_size=0.005, input=torques)
    assert result["velocity"][-1] == pytest.approx(launch_speed(0), rel=0.005)
    assert result["slip_right_2"][-1] > 0.005 > abs(result["slip_right_1"][-1])


@pytest.mark.parametrize("step", [0.01, 0.1])
@pytest.mark.parametrize("speed", [0, 1, 30, -5])
def test_a_rolling_start_in_fmpy_loses_no_speed(ssp, speed, step):
    values = ParameterSet(name="coasting")
    for name, value in {"initial_velocity": speed, "drag_coefficient": 0}.items():
        values.parameters.append(Parameter(name=f"body.{name}", value=value))
    result = simulate_ssp(ssp, stop_time=1, step_size=step, parameter_set=values)
    assert result["velocity"] == pytest.approx(speed, abs=1e-6)
    assert result["wheel_speed_left_1"][-1] == pytest.approx(speed / 0.3)


def test_an_input_that_starts_elsewhere_than_at_0_is_no_connector(build_fmu, tmp_path):
    uphill = Vehicle.configured({"slope_percent": 5})
    fmus = {uphill: build_fmu("Vehicle"), Tire: build_fmu("Tire")}
    system = read_ssd(write_ssp(tmp_path / "Vehicle.ssp", uphill, [Tire, Tire], fmus)).system
    names = {connector.name for element in (system, *system.elements) for connector in element.connectors}
    assert "wind_speed" in names and not {"slope_percent", "road_friction"} & names


@pytest.mark.slow
def test_each_axle_has_its_own_tires_in_fmpy(truck):
    with zipfile.ZipFile(truck) as archive:
        assert len([name for name in archive.namelist() if name.endswith(".fmu")]) == 3
    end = simulate_ssp(truck, stop_time=10)[-1]
    assert [end[f"wheel_speed_right_{j}"] for j in (1, 2, 3)] == pytest.approx([50, 40, 40])
    assert end["velocity"] == pytest.approx(20)


@pytest.mark.slow
def test_a_rolling_start_in_omsimulator_loses_no_speed(truck, omsimulator):
    printed = run_shell("OMSimulator Vehicle.ssp 2>&1", truck.parent, omsimulator)
    assert not re.search("warning|error|algebraic", printed, re.IGNORECASE), printed
    header, *rows = (truck.parent / "Vehicle_res.csv").read_text().splitlines()
    result = dict(zip(header.replace('"', "").split(","), np.loadtxt(rows, delimiter=",").T, strict=True))
    assert result["time"][-1] == pytest.approx(10)
    assert result["Vehicle.root.body.velocity"] == pytest.approx(20)
    assert [result[f"Vehicle.root.wheel_speed_left_{j}"][-1] for j in (1, 2, 3)] == pytest.approx([50, 40, 40])


class Motor(Slave):
    """300 N.m, for as long as it is below 100 rad/s."""

    axle_speed = Input("rad/s", "Speed")
    axle_torque = Output("N.m", "Torque")

    def equations(self):
        self.axle_torque = 300 * (self.axle_speed < 100)


@pytest.mark.slow
def test_the_page(ssp, tmp_path, omsimulator):
    write_native_fmu(Motor, tmp_path / "models" / "fmu" / "Motor.fmu", targets_for("host"))
    shutil.copy(ssp, tmp_path / "models" / "fmu")
    printed = run_page("docs/ssp.md", tmp_path, omsimulator).printed
    assert "algebraic" not in printed.lower()
    speeds = [float(re.search(rf"{host}:\s*(\S+)", printed)[1]) for host in ("FMPy", "OMSimulator", "With motors")]
    assert speeds == pytest.approx([launch_speed(0), launch_speed(10), launch_speed(0)], rel=0.01)
