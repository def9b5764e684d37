"""Outside powertrains: a small one from pythonfmu for the coupling's rules, and the two that OpenModelica exports."""

import re
from functools import cache
from itertools import takewhile

import numpy as np
import pytest

from hosts.modelica import Workspace
from hosts.point_mass import point_mass
from snippets import table_rows
from tirefmu import Powertrain, cosimulate
from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Output, Parameter, State
from tirefmu.export.native import targets_for, write_native_fmu

VEHICLES = {"Car": ["Car"], "Vehicle with Tires": ["Vehicle", "Tire"]}
MASTERS = {"Jacobi": "jacobi", "Gauss-Seidel": "gauss_seidel"}


class Dynamometer(Slave):
    """Gives the torques that it is asked for, and counts the axle's turning."""

    demand = Input("N.m", "Drive torque")
    axle_speed = Input("rad/s", "Axle speed")
    braking = Parameter("N.m", "Brake torque")
    axle_torque = Output("N.m", "Drive torque")
    brake_torque = Output("N.m", "Brake torque")
    angle = Output("rad", "Axle angle")
    turned = State("rad", "Axle angle")

    def equations(self):
        self.der.turned = self.axle_speed
        self.axle_torque, self.brake_torque, self.angle = self.demand, self.braking, self.turned


@pytest.fixture(scope="module")
def dynamometer(tmp_path_factory):
    return write_native_fmu(Dynamometer, tmp_path_factory.mktemp("outside") / "Dynamometer.fmu", targets_for("host"))


def steady(time, vehicle):
    return {"demand": 900.0}


@pytest.mark.parametrize("vehicle", VEHICLES)
@pytest.mark.parametrize(("master", "speeds_seen"), [("jacobi", slice(0, -2)), ("gauss_seidel", slice(1, -1))])
def test_torques_reach_the_axles_and_the_master_picks_the_speed(dynamometer, build_fmu, vehicle, master, speeds_seen):
    options = {"axle": 2, "brake_shares": [3, 1], "parameters": {"braking": 200}, "master": master}
    with Powertrain(dynamometer, steady, **options) as powertrain:
        run = cosimulate(*map(build_fmu, VEHICLES[vehicle]), stop_time=3, step=[0.002, 0.003], controller=powertrain)
    torques = [run[f"{kind}_torque[{axle}]"][0] for kind in ("axle", "brake") for axle in (1, 2)]
    assert torques == [0, 900, 150, 50]
    assert run["velocity"][-1] == pytest.approx(point_mass(1400, 4, 0, [(3, 700)])[0][1], rel=0.005)
    turned = run["axle_speed[2]"][speeds_seen] @ np.diff(powertrain.results["time"])
    assert powertrain.results["angle"][-1] == pytest.approx(turned, rel=1e-9)


def test_an_fmi_3_powertrains_units_are_converted(build_fmu, tmp_path):
    class InRpm(Dynamometer):
        axle_speed = Input("rpm", "Axle speed")

    with Powertrain(write_native_fmu(InRpm, tmp_path / "InRpm.fmu", targets_for("host"), 3), steady) as powertrain:
        run = cosimulate(build_fmu("Car"), stop_time=1, controller=powertrain)
    assert powertrain.results["angle"][-1] == pytest.approx(run["axle_speed[1]"][:-2].sum() * 0.01 * 30 / np.pi)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axle": 3}, "axle = 3 cannot be driven: the vehicle has 2 axles"),
        ({"brake_shares": [1]}, "must be 2 numbers"),
        ({"brake_shares": [0, 0]}, "not all 0"),
        ({"master": "jacoby"}, "the nearest is 'jacobi'"),
        ({"parameters": {"breaking": 1}}, "the nearest is 'braking'"),
        ({"parameters": {"braking": -400}}, r"brake_torque\[1\] = -200 must be"),
    ],
)
def test_mistakes_are_named(dynamometer, build_fmu, options, message):
    with pytest.raises(ModelError, match=message), Powertrain(dynamometer, steady, **options) as powertrain:
        cosimulate(build_fmu("Car"), stop_time=0.1, controller=powertrain)


def test_a_powertrain_serves_one_run(dynamometer, build_fmu):
    with Powertrain(dynamometer, steady) as powertrain:
        cosimulate(build_fmu("Car"), stop_time=0.1, controller=powertrain)
        with pytest.raises(ModelError, match="one run"):
            cosimulate(build_fmu("Car"), stop_time=0.1, controller=powertrain)


def test_ports_are_checked_by_name_and_unit(build_fmu, tmp_path):
    class Misread(Dynamometer):
        axle_speed = Input("m/s", "Axle speed")

    with pytest.raises(ModelError, match="is in m/s, and must be in rad/s"):
        Powertrain(write_native_fmu(Misread, tmp_path / "Misread.fmu", targets_for("host")), steady)
    with pytest.raises(ModelError, match="'axle_speed' is not an input of"):
        Powertrain(build_fmu("Tire"), steady)


@pytest.fixture(scope="module")
def how_to(build_fmu, tmp_path_factory):
    """The workspace after the how-to has run in it, which exports the powertrains; and that run."""
    workspace = Workspace(tmp_path_factory.mktemp("powertrains"), map(build_fmu, ("Car", "Tire", "Vehicle")))
    return workspace, workspace.run_page("docs/powertrains.md")


@pytest.fixture(scope="module")
def drive(how_to, build_fmu):
    def run(name, vehicle, driver, master="jacobi", start_values=None, **options):
        path = how_to[0].folder / f"models/fmu/powertrains/{name}.fmu"
        with Powertrain(path, driver, master=master, parameters=start_values) as powertrain:
            motion = cosimulate(*map(build_fmu, VEHICLES[vehicle]), controller=powertrain, master=master, **options)
        return motion, powertrain.results

    return run


def pedals(lift_at, brake_at):
    return lambda time, vehicle: {"throttle": 0.7 * (time < lift_at), "brake": 0.4 * (time >= brake_at)}


@pytest.mark.slow
def test_the_how_to(how_to):
    _, session = how_to
    assert "8 passed" in session.printed
    assert not re.search(r"loop|\d errors", session.printed, re.IGNORECASE)
    in_omsimulator = float(re.search(r"after 12 s: (\S+)", session.printed)[1])
    assert in_omsimulator == pytest.approx(session.names["car"]["velocity"][6000], rel=0.005)
    assert set(session.names["engine"].results["ratio"]) == {13, 7.8, 5.3}


@pytest.mark.slow
@pytest.mark.parametrize("speed", [0, 15])
@pytest.mark.parametrize("name", ["ElectricDrive", "EngineDrive"])
def test_cosimulation_agrees_with_one_solver_for_all(how_to, drive, name, speed):
    source = f"""model Whole
      {name} drive(throttle = if time < 12 then 0.7 else 0, brake = if time < 14 then 0 else 0.4,
        axle_speed = car.axle_speed[1]);
      TireFMU.Car car(initial_velocity = {speed}, axle_torque = {{drive.axle_torque, 0}},
        brake_torque = fill(drive.brake_torque/2, 2));
    end Whole;"""
    load = f'runScript("models/modelica/load.mos"); loadFile("models/powertrains/{name}.mo");'
    whole = how_to[0].simulate("Whole", 26, source, load)
    for vehicle in VEHICLES:
        for master in MASTERS.values():
            options = {"stop_time": 26, "step": 0.002, "parameters": {"initial_velocity": speed}}
            motion, _ = drive(name, vehicle, pedals(12, 14), master, **options)
            assert motion["velocity"].max() == pytest.approx(whole["car.velocity"].max(), rel=0.005)
            assert motion["position"][-1] == pytest.approx(whole["car.position"][-1], rel=0.005)
            assert abs(motion["velocity"][-1]) < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("vehicle", VEHICLES)
def test_regeneration_returns_the_kinetic_energy_less_its_losses(drive, vehicle):
    def gently(time, vehicle):
        return {"brake": 0.1}

    coasting = {"initial_velocity": 20, "drag_coefficient": 0}
    motion, electric = drive("ElectricDrive", vehicle, gently, stop_time=15, step=0.002, parameters=coasting)
    kinetic = (1400 + 4 / 0.3**2) * (20**2 - motion["velocity"][-1] ** 2) / 2
    driven_slip = motion["slip_left[1]"][-1]
    assert -electric["battery_energy"][-1] == pytest.approx(0.9 * kinetic * (1 + driven_slip), rel=0.002)
    assert electric["brake_torque"].max() < 1e-6


@pytest.mark.slow
def test_the_table_of_stable_steps(drive):
    @cache
    def variation(road, stiffness, vehicle="Car", master="Gauss-Seidel", milliseconds=0.2):
        friction = {f"road_friction_{side}[1]": {"dry": 1.0, "ice": 0.1}[road] for side in ("left", "right")}
        options = {"stop_time": 11, "step": milliseconds / 1000, "inputs": friction}
        _, engine = drive(
            "EngineDrive", vehicle, pedals(6, 7), MASTERS[master], {"shaft_stiffness": stiffness}, **options
        )
        return np.abs(np.diff(engine["axle_torque"])).sum()

    def longest_stable_step(road, vehicle, master, stiffness):
        def stable(step):
            return variation(road, stiffness, vehicle, master, step) <= 1.8 * variation(road, stiffness)

        # Upward, because a step longer than the shaft's period can be stable by chance.
        steps = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50) if stable(1) else (0.2, 0.3, 0.5, 0.7)
        return str(max(takewhile(stable, steps), default="none"))

    documented = table_rows("docs/powertrains.md", "road | vehicle | master")
    cases = [[road, vehicle, master] for road in ("dry", "ice") for vehicle in VEHICLES for master in MASTERS]
    assert [[*case, *(longest_stable_step(*case, k) for k in (5e3, 2e4, 1e5))] for case in cases] == documented
