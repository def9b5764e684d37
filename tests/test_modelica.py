"""The Modelica package in omc, against a point mass and against the same FMU in FMPy."""

import re
import shutil
import zipfile

import fmpy
import numpy as np
import pytest

from hosts.modelica import Workspace, value_at
from hosts.point_mass import point_mass
from snippets import ROOT, blocks
from tirefmu import Car, FullCar, cosimulate, write_tir
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.files.parameters import Settings
from tirefmu.files.tir import default_tire
from tirefmu.slaves.catalog import MODELS

STAND_INS = """
package Library "Declared the way of the Modelica Standard Library: typed connectors, and preferred states"
  type Angle = Real(final quantity = "Angle", final unit = "rad", displayUnit = "deg");
  type Torque = Real(final quantity = "Torque", final unit = "N.m");
  type Position = Real(final quantity = "Length", final unit = "m");
  type Force = Real(final quantity = "Force", final unit = "N");
  connector Turning Angle phi; flow Torque tau; end Turning;
  connector Sliding Position s; flow Force f; end Sliding;

  model Rotor
    Turning flange; input Torque torque;
    Angle phi(stateSelect = StateSelect.prefer) = flange.phi; Real w(stateSelect = StateSelect.prefer) = der(phi);
  equation 0.05*der(w) = torque + flange.tau;
  end Rotor;
  model Gear
    Turning a, b;
  equation a.phi = 9*b.phi; 0 = 9*a.tau + b.tau;
  end Gear;
  model Mass
    Sliding flange; Real v(start = 10, fixed = true) = der(flange.s);
  initial equation flange.s = 0;
  equation 400*der(v) = flange.f;
  end Mass;
end Library;
"""


@pytest.fixture
def workspace(build_fmu, tmp_path):
    return Workspace(tmp_path, map(build_fmu, ("Car", "Tire", "Vehicle")))


@pytest.mark.parametrize("name", ["Tire", "Vehicle", "Car", "FullCar"])
def test_the_adapter_passes_on_every_parameter_and_input(build_fmu, name):
    adapter = zipfile.ZipFile(build_fmu(name)).read(f"extra/tirefmu/{name}_FMU.mo").decode()
    passed = re.findall(r"final (\w+) = (?:min\(|max\()*([^,\s]+)", adapter)
    variables = fmpy.read_model_description(build_fmu(name)).modelVariables
    names = [variable.name for variable in variables if variable.causality in ("parameter", "input")]
    assert passed == [(name.translate(str.maketrans("[].", "___")), name) for name in names]


@pytest.mark.slow
@pytest.mark.parametrize("example", ["RigidGear", "DampedShaft", "UndampedShaft"])
def test_example(workspace, example):
    result = workspace.simulate(f"TireFMU.Examples.{example}")
    (_, speed), (distance, _) = point_mass(1500, 4 + 0.05 * 9**2, 0, [(5, 900), (5, -1600)])
    assert value_at(result, "car.velocity", 5) == pytest.approx(speed, rel=0.002)
    assert result["car.position"][-1] == pytest.approx(distance, rel=0.002)
    assert abs(result["car.velocity"][-1]) < 1e-4
    if example != "RigidGear":
        carried = 900 - 0.05 * 9**2 * value_at(result, "car.acceleration", 4.9) / 0.3
        assert value_at(result, "shaft.twist", 4.9) == pytest.approx(carried / 1e4, rel=0.005)


CHOICES = {
    "air_model": 2,
    "tire[1].parameterization": 3,
    "tire[1].rolling_model": 4,
    "tire[1].radius_model": 2,
    "tire[2].parameterization": 2,
    "tire[2].rolling_model": 3,
    "tire[2].count": 2,
    "tire[2].initial_wheel_speed": 40.0,
    "tire[3].rolling_model": 2,
    "tire[3].compliance": 1,
    "tire[3].start_rolling": 0,
    "axle_group[3]": 2,
    "initial_velocity": 15.0,
    "initial_position": 7.0,
    "com_y": 0.1,
    "com_z": 0.3,
    "driveline_inertia[1]": 3.0,
    "differential_damping[1]": 50.0,
}
INPUTS = {
    "slope_percent": 3.0,
    "wind_speed": 4.0,
    "payload_mass": 200.0,
    "axle_torque[1]": 900.0,
    "torque_left[2]": 80.0,
    "torque_right[3]": 60.0,
    "brake_torque[3]": 150.0,
    "brake_torque_right[2]": 40.0,
    "road_friction_left[1]": 0.2,
}


def modifiers(values):
    """`tire[1].radius` and `tire[2].radius` become `tire.radius = {…, …}`."""
    arrays = {}
    for name, value in values.items():
        arrays.setdefault(re.sub(r"\[\d+\]", "", name), []).append(str(value))
    return ", ".join(f"{name} = {v[0] if name in values else '{' + ', '.join(v) + '}'}" for name, v in arrays.items())


@pytest.mark.slow
def test_three_axles_with_every_parameter_changed_move_as_in_fmpy(build_fmu, tmp_path):
    car, random = build_fmu("Car", axles=3), np.random.default_rng(1)
    parameters, inputs = {}, {}
    for variable in fmpy.read_model_description(car).modelVariables:
        if variable.causality == "parameter" and not variable.name.endswith(".drive"):
            is_real = variable.type == "Real"
            changed = float(variable.start) * random.uniform(0.9, 0.98) if is_real else int(variable.start)
            parameters[variable.name] = CHOICES.get(variable.name, changed)
        elif variable.causality == "input" and not variable.name.startswith("drive_speed"):
            inputs[variable.name] = INPUTS.get(variable.name, float(variable.start))

    source = f"model Changed TireFMU.Car car({modifiers(parameters | inputs)}); end Changed;"
    result = Workspace(tmp_path, [car]).simulate("Changed", 3, source)
    start_values = parameters | inputs
    expected = fmpy.simulate_fmu(str(car), stop_time=3, output_interval=0.01, start_values=start_values)
    for name in expected.dtype.names[1:]:
        assert result[f"car.{name}"][-1] == pytest.approx(expected[name][-1], rel=1e-3), name
        if "speed" in name:
            assert result[f"car.{name}"][0] == pytest.approx(expected[name][0], rel=1e-3), name


def built(model, folder, vehicle=None, **values):
    settings = Settings()
    if vehicle:
        settings.add_vehicle(vehicle)
    settings.add(values, beside=folder)
    return write_native_fmu(settings.configure(model), folder / f"{model.__name__}.fmu", targets_for("host"))


def assert_ends_as_in_fmpy(result, fmu, start_values):
    stop_time = result["time"][-1]
    expected = fmpy.simulate_fmu(str(fmu), stop_time=stop_time, output_interval=0.001, start_values=start_values)
    for name in expected.dtype.names[1:]:
        column = np.array(expected[name])
        assert result[f"car.{name}"][-1] == pytest.approx(column[-1], abs=0.002 * abs(column).max()), name


@pytest.mark.slow
def test_a_full_car_on_a_tir_file_and_another_law_takes_values_that_one_axle_lacks(tmp_path):
    write_tir(default_tire(), tmp_path / "front.tir")
    car = built(FullCar, tmp_path, "road_car", tire=["front.tir", "ellipse"], initial_velocity=20)
    changes = "tire(LKY = {0.7, -1}, rated_load = {-1, 4500}), suspension(toe_1_0 = {0.2, 0.1}, toe_0_1 = {-5, 0})"
    source = f"model Mixed FullCar_FMU car(steering_wheel_angle = 0.4, {changes}); end Mixed;"
    result = Workspace(tmp_path, [car]).simulate("Mixed", 3, source)
    changed = {"tire[1].LKY": 0.7, "tire[2].rated_load": 4500, "suspension[1].toe_0_1": -5}
    changed |= {"suspension[1].toe_1_0": 0.2, "suspension[2].toe_1_0": 0.1, "steering_wheel_angle": 0.4}
    assert_ends_as_in_fmpy(result, car, changed)


@pytest.mark.slow
def test_a_car_on_measured_tables_of_two_sizes(tmp_path):
    shutil.copytree(ROOT / "models" / "tires", tmp_path / "short")
    curves = tmp_path / "short" / "table_longitudinal.csv"
    curves.write_text("".join(line for line in curves.read_text().splitlines(True) if not line.startswith("2000,")))
    car = built(Car, tmp_path, tire=["short/table.toml", "table"])
    source = "model Measured TireFMU.Car car(axle_torque = {900, 600}); end Measured;"
    result = Workspace(tmp_path, [car]).simulate("Measured", 3, source)
    assert_ends_as_in_fmpy(result, car, {"axle_torque[1]": 900, "axle_torque[2]": 600})


@pytest.mark.slow
def test_every_model_loads_and_starts(build_fmu, tmp_path):
    source = f"model All {' '.join(f'{name}_FMU the{name};' for name in MODELS)} end All;"
    result = Workspace(tmp_path, map(build_fmu, MODELS)).simulate("All", 1, source)
    for name in MODELS:
        if name.endswith(("Car", "Vehicle")):
            assert result[f"the{name}.Fz_left[2]"][-1] == pytest.approx(1400 * 9.81 / 4, rel=0.001), name


@pytest.mark.slow
def test_the_how_tos_driver_keeps_a_full_car_on_its_circle(build_fmu, tmp_path):
    (source,) = (code for words, code in blocks("docs/openmodelica.md") if "file=Circle.mo" in words)
    result = Workspace(tmp_path, map(build_fmu, ("FullCar", "Driver"))).simulate("Circle", 20, source)
    assert np.hypot(result["car.x"], result["car.y"] - 60)[-500:] == pytest.approx(60, abs=0.05)
    assert result["car.yaw_rate"][-1] == pytest.approx(15 / 60, rel=0.005)


@pytest.mark.slow
def test_flanges_connect_to_the_standard_librarys(workspace):
    source = f"""{STAND_INS}
    model Both
      Library.Rotor motor(torque = 100), hub_motor(torque = if time < 2 then 30 else 0);
      Library.Gear gear, hub_gear;
      Library.Mass quarter;
      TireFMU.Car car(initial_velocity = 10);
      TireFMU.Wheel wheel(Fz = 4000, inertia = 2, brake_torque = if time < 2 then 0 else 800);
    equation
      connect(motor.flange, gear.a); connect(gear.b, car.axle[2]);
      connect(hub_motor.flange, hub_gear.a); connect(hub_gear.b, wheel.axle); connect(wheel.hub, quarter.flange);
    end Both;"""
    result = workspace.simulate("Both", 6, source)
    assert result["motor.w"][0] == result["hub_motor.w"][0] == pytest.approx(300)
    ((_, speed),) = point_mass(1400, 4 + 0.05 * 9**2, 10, [(6, 900)])
    assert result["car.velocity"][-1] == pytest.approx(speed, rel=0.002)
    acceleration = 270 / 0.3 / (400 + (2 + 0.05 * 9**2) / 0.3**2)
    assert value_at(result, "quarter.v", 2) == pytest.approx(10 + 2 * acceleration, rel=0.005)
    assert abs(result["quarter.v"][-1]) < 1e-4


@pytest.mark.slow
def test_a_bad_parameter_is_named_and_an_input_past_its_limit_is_held(workspace):
    log = workspace.omc("""runScript("models/modelica/load.mos");
        loadString("model Light TireFMU.Car car(mass = -3); end Light;");
        loadString("model Pulling TireFMU.Car car(brake_torque = {-100*time, 0}); end Pulling;");
        simulate(Light); simulate(Pulling); print("still: " + String(abs(val(car.velocity, 1)) < 1e-9));""")
    assert "mass = -3 must be a finite number, above 0" in log
    assert "violating min constraint: 0.0 <= car.brake_torque[1]" in log
    assert "still: true" in log


@pytest.mark.slow
def test_loading_before_a_build_says_what_to_do(tmp_path):
    assert "run `tirefmu build`" in Workspace(tmp_path, []).omc('runScript("models/modelica/load.mos");')


@pytest.mark.slow
def test_the_how_to(workspace, build_fmu):
    printed = workspace.run_page("docs/openmodelica.md").printed
    assert float(re.search(r"after 5 s: (\S+)", printed)[1]) == pytest.approx(9.38, abs=0.005)
    assert 24.7 < float(re.search(r"on the hill: (\S+)", printed)[1]) < 25

    split = workspace.simulate("Split", 4, (workspace.folder / "Split.mo").read_text())
    rolling = {"initial_velocity": 10}
    car = cosimulate(build_fmu("Car"), stop_time=4, inputs={"axle_torque[1]": 1000}, parameters=rolling)
    assert split["body.velocity"][-1] == pytest.approx(car["velocity"][-1], rel=1e-3)
