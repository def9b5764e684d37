"""Drive cycles: tracking, energies, roads, outside powertrains and the command."""

import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hosts.modelica import Workspace
from tirefmu import Input, ModelError, Output, Parameter, Slave, State, measure_performance, read_cycle, run_cycle
from tirefmu.cli import main
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.files.cycles import Cycle, Road
from tirefmu.files.tir import default_tire, write_tir
from tirefmu.studies.results import csv_text

G = 9.81


def cycle_through(times, speeds, slopes=0.0):
    times, speeds = np.array(times, dtype=float), np.array(speeds, dtype=float)
    distance = np.append(0, np.cumsum(np.diff(times) * (speeds[1:] + speeds[:-1]) / 2))
    return Cycle("test", times, speeds, distance, np.broadcast_to(slopes, times.shape))


OUT_AND_STOP = cycle_through([0, 2, 17, 30, 45, 48], [0, 0, 20, 20, 0, 0])


def assert_followed_and_balanced(summary):
    assert summary["max_speed_error_kmh"] < 0.5
    assert summary["distance_m"] == pytest.approx(summary["target_distance_m"], rel=1e-3)
    assert abs(summary["energy_balance_error_percent"]) < 0.1


@pytest.mark.parametrize("vehicle", ["hatchback", "electric_car", "bmw_320i", {}])
@pytest.mark.parametrize("name", ["udds", "hwfet", "us06", "wltc"])
def test_the_standard_cycles(name, vehicle):
    result = run_cycle(name, vehicle)
    assert_followed_and_balanced(result.summary)
    assert result.table["velocity"].to_numpy() == pytest.approx(read_cycle(name).speed, abs=0.5 / 3.6)
    assert result.notes == []


def test_a_tir_file_without_rolling_terms_leaves_the_presets_resistance(tmp_path):
    write_tir(default_tire().replace(QSY1=0, QSY3=0, QSY4=0), tmp_path / "bare.tir")
    result = run_cycle(OUT_AND_STOP, ["hatchback", {"tire": tmp_path / "bare.tir"}])
    assert result.summary["energy_rolling_kJ"] == pytest.approx(0.010 * 1300 * G * 560 / 1e3, rel=2e-3)
    assert any("gives no rolling resistance" in note for note in result.notes)


def test_the_speed_is_kept_between_samples_too():
    us06 = read_cycle("us06")
    times = np.arange(0, 600.01, 0.1)
    fine = run_cycle(cycle_through(times, np.interp(times, us06.time, us06.speed)), "hatchback").summary
    assert_followed_and_balanced(fine)
    assert fine["energy_traction_kJ"] == pytest.approx(
        run_cycle(us06, "hatchback").summary["energy_traction_kJ"], rel=1e-3
    )


def test_udds_energies_are_those_of_fastsim():
    """FASTSim 3.1.0's 2012 Ford Fusion. It has no tire slip."""
    body = {"mass": 1644.27, "drag_coefficient": 0.393, "frontal_area": 2.12, "gravity": 9.8}
    tire = {"radius": 0.326, "inertia": 0.82, "rolling_model": "constant", "rolling_coefficient": 0.007}
    summary = run_cycle("udds", body | {"air_model": "density", "air_density": 1.17285, "tire": tire}).summary
    assert summary["energy_drag_kJ"] == pytest.approx(1283.9, rel=2e-3)
    assert summary["energy_rolling_kJ"] == pytest.approx(1352.5, rel=1e-3)
    assert 5283.1 < summary["energy_traction_kJ"] < 1.01 * 5283.1


@pytest.mark.parametrize(
    "change",
    [
        {"slope_percent": -8, "wind_speed": 10, "external_force": -300, "payload_mass": 400},
        {"compliance": "on", "radius_model": "load_and_speed", "rolling_model": "magic_formula", "QSY2": 0.01},
        {"drive": "speed"},
        {"road_friction": 0.1, "slip_limit": 0},
        {"road_friction_left[2]": 0.1, "differential_damping": [0, 50]},
    ],
)
def test_the_balance_closes(change):
    assert abs(run_cycle(OUT_AND_STOP, ["electric_car", change]).summary["energy_balance_error_percent"]) < 0.1


def test_regeneration_takes_its_fraction_of_the_braking():
    summary = run_cycle(OUT_AND_STOP, "electric_car").summary
    assert summary["energy_regeneration_kJ"] / summary["energy_brakes_kJ"] == pytest.approx(0.6 / 0.4, rel=0.01)


@pytest.mark.parametrize("given_by", ["time", "distance", "road", "both"])
def test_a_hill_costs_its_height(given_by):
    cycle = cycle_through([100, 150, 200], [10, 10, 10], {"road": 0, "both": [0, 4, 0]}.get(given_by, [0, 10, 0]))
    road = Road(cycle.distance, np.array([0, 10, 0]) - cycle.slope_percent, np.ones(3))
    result = run_cycle(
        replace(cycle, by_distance=given_by == "distance"), road=road if road.slope_percent.any() else None
    )
    height = 1000 * (np.sqrt(1 + 0.1**2) - 1) / 0.1
    assert result.summary["energy_slope_kJ"] == pytest.approx(1.4 * G * height, rel=1e-3)
    assert result.table["slope_percent"].max() == pytest.approx(10, abs=0.01)
    assert_followed_and_balanced(result.summary)


def test_ice_on_the_road_is_met_at_its_place():
    road = Road(np.array([0, 50, 50]), np.zeros(3), np.array([1, 1, 0.1]))
    result = run_cycle(OUT_AND_STOP, "hatchback", road=road)
    table = result.table.set_index("time")
    assert table["acceleration"][9] == pytest.approx(20 / 15, rel=0.01)
    assert table["acceleration"][14] == pytest.approx(G * (0.11 * 0.59 - 0.01) - 0.06, rel=0.1)
    assert "off the target" in result.notes[0]


def test_a_weak_drive_is_reported():
    result = run_cycle("us06", ["hatchback", {"max_power": "30 kW"}])
    assert result.summary["max_wheel_power_kW"] == pytest.approx(30)
    assert "throttle is full" in result.notes[0]


def test_standing_still_and_endless_cycles():
    assert run_cycle(cycle_through([0, 5], [0, 0])).summary["energy_balance_error_percent"] is None
    with pytest.raises(ModelError, match="10,000,000 samples"):
        run_cycle(cycle_through([0, 1e12], [0, 1]))


class Motor(Slave):
    """Its names, units and signs are not the car's."""

    pedal = Input("%", "Accelerator")
    n = Input("1/s", "Axle speed, which is really in rpm")
    peak = Parameter("N.m", "Torque at full pedal", start=1.0)
    load = Output("N.m", "Torque, which is really in kN.m and positive backward")
    turns = Output("1", "Of the axle so far")
    counted = State("1", "Turns")

    def equations(self):
        self.load, self.turns, self.der.counted = -self.pedal / 100 * self.peak / 1000, self.counted, self.n / 60


PORTS = """
[ports]
throttle = "pedal"
axle_speed = {name = "n", unit = "rpm"}
axle_torque = {name = "load", unit = "kN.m", sign = -1}
[parameters]
peak = 2400
"""


@pytest.fixture(scope="module")
def motors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("motors")
    for fmi in (2, 3):
        write_native_fmu(Motor, folder / f"motor{fmi}.fmu", targets_for("host"), fmi)
    return folder


def powertrain_file(motors, text, fmi=2):
    (motors / "motor.toml").write_text(f'fmu = "motor{fmi}.fmu"\n{text}')
    return motors / "motor.toml"


@pytest.mark.parametrize("fmi", [2, 3])
def test_a_powertrain_is_mapped_and_converted(motors, fmi):
    vehicle = ["hatchback", {"max_power": 0}]
    result, ideal = (
        run_cycle(OUT_AND_STOP, vehicle, powertrain=powertrain_file(motors, PORTS, fmi)),
        run_cycle(OUT_AND_STOP, vehicle),
    )
    assert_followed_and_balanced(result.summary)
    assert result.table["throttle"][10] == pytest.approx(ideal.table["throttle"][10], rel=0.01)
    assert result.summary["energy_brakes_kJ"] == pytest.approx(ideal.summary["energy_brakes_kJ"], rel=0.01)
    assert result.table["powertrain.turns"].iloc[-1] == pytest.approx(560 / (2 * np.pi * 0.307), rel=0.01)


def test_the_friction_brakes_make_up_what_a_powertrain_does_not_brake(motors):
    """This gives the motor half of a signed demand, so the driver asks for twice as much when driving."""
    ports = PORTS.replace('throttle = "pedal"', 'torque_demand = {name = "pedal", unit = "N.m"}').replace("2400", "50")
    summary = run_cycle(OUT_AND_STOP, "hatchback", powertrain=powertrain_file(motors, ports)).summary
    assert summary["energy_regeneration_kJ"] == pytest.approx(summary["energy_brakes_kJ"], rel=0.02)


def test_performance_with_a_powertrain(motors):
    powertrain = powertrain_file(motors, "step = 0.05\n" + PORTS.replace("2400", "150"))
    summary = measure_performance("hatchback", powertrain=powertrain).summary
    drag_factor = 1.204 * 2.2 * 0.3 / 2
    assert summary["top_speed_kmh"] / 3.6 == pytest.approx(np.sqrt((150 / 0.307 - 13 * G) / drag_factor), rel=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no output for axle_torque. Its inputs are: pedal, n. Its outputs are: load, turns"),
        (PORTS.replace('"pedal"', '"gas"'), "no Real input 'gas', for throttle. Its inputs are: pedal, n"),
        (PORTS.replace('throttle = "pedal"', ""), "no input for any of throttle"),
        (PORTS.replace("axle_speed", "#"), "no input for axle_speed"),
        (PORTS.replace("throttle", "throtle"), "the nearest is 'throttle'"),
        (PORTS.replace(', unit = "rpm"', ""), "1/s cannot be converted to rad/s; state its unit"),
        (PORTS.replace("sign = -1", "sign = 2"), "axle_torque must be a port's name"),
        (PORTS.replace("peak", "peek"), "the nearest is 'peak'"),
        (PORTS.replace("2400", '"big"'), "must be a number"),
        (PORTS.replace("sign = -1", "sign = 1"), "does not drive the car forward"),
        ("step = 0" + PORTS, "step = 0 must be"),
        ("step = 1e-9" + PORTS, "10,000,000 steps"),
        ("steps = 1" + PORTS, "the nearest is 'step'"),
    ],
)
def test_mistakes_in_a_powertrain_are_named(motors, text, message):
    with pytest.raises(ModelError, match=message):
        run_cycle(OUT_AND_STOP, powertrain=powertrain_file(motors, text))


def test_a_powertrain_must_be_an_fmu(tmp_path):
    (tmp_path / "drive.fmu").write_text("not an archive")
    with pytest.raises(ModelError, match="is not an FMU"):
        run_cycle(OUT_AND_STOP, powertrain=tmp_path / "drive.fmu")


def test_the_command_keeps_users_names_as_text(tmp_path, capsys):
    heading = "=<b>$x^</b>"
    (tmp_path / "two.csv").write_text(f"time,{heading},other\n0,0,0\n10,36,5\n20,0,0\n")
    out = tmp_path / "out"
    arguments = ["cycle", str(tmp_path / "two.csv"), "--vehicle", "hatchback", "--out", str(out)]
    assert main(arguments) == 1
    assert "--column" in capsys.readouterr().err
    assert not out.exists()

    assert main([*arguments, "--column", heading, "--unit", "km/h", "--set", "mass=1.5 t"]) == 0
    assert "Rolling resistance" in capsys.readouterr().out
    summary, page = json.loads((out / "summary.json").read_text()), (out / "report.html").read_text()
    assert summary["energy_rolling_kJ"] == pytest.approx(1.5 * G * 0.01 * 100, rel=1e-3)
    assert pd.read_csv(out / "result.csv")["velocity"][10] == pytest.approx(10, abs=0.05)
    assert "=&lt;b&gt;$x^" in page
    assert "<b>" not in page
    assert "://" not in page

    before = (out / "result.csv").read_text()
    assert main(["cycle", str(out / "result.csv"), "--out", str(out)]) == 1
    assert "would overwrite" in capsys.readouterr().err
    assert (out / "result.csv").read_text() == before


def test_formulas_stay_text_in_csv():
    rows = list(csv.reader(csv_text(pd.DataFrame({"=A1": ["@SUM(1)", 'a,"b'], "n": [-1.5, 2]})).splitlines()))
    assert rows == [["'=A1", "n"], ["'@SUM(1)", "-1.5"], ['a,"b', "2"]]


@pytest.mark.slow
def test_the_page_with_the_modelica_powertrains(tmp_path):
    session = Workspace(tmp_path, []).run_page("docs/cycles.md")
    electric, engine = (json.loads((tmp_path / name / "summary.json").read_text()) for name in ("electric", "engine"))
    assert_followed_and_balanced(electric)
    battery = pd.read_csv(tmp_path / "electric" / "result.csv")["powertrain.battery_energy"].iloc[-1] / 1e3
    assert battery == pytest.approx(
        electric["energy_traction_kJ"] / 0.9 - 0.9 * electric["energy_regeneration_kJ"], rel=2e-3
    )
    assert engine["rms_speed_error_kmh"] < 0.5
    assert abs(engine["energy_balance_error_percent"]) < 0.1
    assert_followed_and_balanced(session.names["result"].summary)
