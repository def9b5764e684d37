"""What a host can rely on in both runtimes: the description, states, reset, and errors."""

import math
import zipfile
from contextlib import ExitStack

import fmpy
import numpy as np
import pytest
from fmpy import fmi2
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

from textbook import worst_error
from tirefmu import cosimulate
from tirefmu.studies.fmu import Fmu

NAMES = ["Tire", "Vehicle", "Car"]
BUSY = {
    "Tire": {"axle_torque": 700.0, "brake_torque": 200.0, "hub_velocity": 0.4, "compliance": 1},
    "Vehicle": {"force_left[1]": 900.0, "slope_percent": 3.0, "initial_velocity": 5.0},
    "Car": {"axle_torque[1]": 2500.0, "brake_torque[2]": 300.0, "road_friction_left[1]": 0.3},
}


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("name", NAMES)
def test_it_is_valid_and_complete(fmu, name):
    assert validate_fmu(str(fmu(name))) == []
    description = fmpy.read_model_description(fmu(name))
    assert not description.coSimulation.needsExecutionTool
    for variable in description.modelVariables:
        assert variable.description
        assert variable.unit if variable.type == "Real" else variable.type == "Integer"
    page = zipfile.ZipFile(fmu(name)).read("documentation/index.html").decode()
    ports = (v.name for v in description.modelVariables if v.causality in ("input", "output"))
    assert all(f"<code>{port.replace('[1]', '[j]').replace('[2]', '[j]')}</code>" in page for port in ports)
    assert fmpy.simulate_fmu(str(fmu(name)))["time"][-1] == 10


@pytest.mark.parametrize("name", NAMES)
def test_both_runtimes_have_the_same_variables(build_fmu, name):
    def variables(runtime):
        described = fmpy.read_model_description(build_fmu(name, runtime)).modelVariables
        return [(v.name, v.valueReference, v.causality, v.unit, v.start, v.min, v.max) for v in described]

    assert variables("native") == variables("python")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("parts", [["Car"], ["Vehicle", "Tire"]], ids=" + ".join)
def test_both_runtimes_give_the_same_results(build_fmu, parts, seed):
    random = np.random.default_rng(seed)
    options = {"parameterization": 1 + seed % 3, "rolling_model": 1 + seed % 4, "radius_model": 1 + seed % 2}
    inputs = {"time": [0, 1, 2, 2.1], "slope_percent": random.uniform(-10, 10), "road_friction_left[1]": 0.5}
    inputs |= {"axle_torque[1]": [0, random.uniform(500, 2000), 0, 0], "brake_torque[1]": [0, 0, 0, 3000]}
    native, python = (
        cosimulate(
            *(build_fmu(part, runtime) for part in parts), stop_time=4, step=0.02, inputs=inputs, parameters=options
        )
        for runtime in ("native", "python")
    )
    for name, signal in python.items():
        if np.ptp(signal) > 1e-9:
            assert worst_error(native[name], signal) < 1e-9, name


def test_declared_dependencies_close_no_loop(fmu):
    def direct(name, attribute):
        unknowns = getattr(fmpy.read_model_description(fmu(name)), attribute)
        return {u.variable.name: {d.name for d in u.dependencies if d.causality == "input"} for u in unknowns}

    for attribute in ("outputs", "initialUnknowns"):
        body = direct("Vehicle", attribute)
        assert body["velocity"] == set()
        assert body["Fz_left[1]"] == {"slope_percent", "wind_speed", "payload_mass"}
        assert "force_left[1]" in body["acceleration"]
        assert "axle_torque" not in direct("Tire", attribute)["wheel_speed"]
        assert "axle_torque[1]" not in direct("Car", attribute)["axle_speed[1]"]


@pytest.mark.parametrize("name", NAMES)
def test_an_input_moves_only_the_outputs_that_declare_it(fmu, name, cleanup):
    model = Fmu(fmu(name), cleanup)
    instance = model.instantiate("x", BUSY[name])
    instance.exit_initialization()
    instance.step(0, 0.1)
    outputs = model.names("output")
    read, moved_any = instance.reader(outputs), False
    for port in model.names("input"):
        instance.set({port: instance.reader([port])()[0]})
        before = read()
        instance.set({port: 0.7})
        moved = {output for output, a, b in zip(outputs, before, read(), strict=True) if a != b}
        declared = {u.variable.name for u in model.description.outputs if port in (d.name for d in u.dependencies)}
        assert moved <= declared
        moved_any |= bool(moved)
    assert moved_any


def advance(instance, steps):
    read, rows = instance.reader(instance.fmu.names("output")), []
    for k, step in enumerate(steps):
        if "hub_velocity" in instance.fmu.variables:
            instance.set({"hub_velocity": 0.1 * k})
        instance.step(0.0, step)
        rows.append(read())
    return rows


@pytest.mark.parametrize("name", NAMES)
def test_saved_states_and_reset_are_exact(fmu, name, cleanup):
    model, steps = Fmu(fmu(name), cleanup), [0.05, 0.001, 0.02, 0.003]
    instance, other = model.instantiate("first", BUSY[name]), model.instantiate("second", {})
    instance.exit_initialization()
    beginning = advance(instance, steps)
    state = instance.slave.getFMUstate()
    blob = instance.slave.serializeFMUstate(state)
    sequel = advance(instance, steps[1:])

    instance.slave.setFMUstate(state)
    assert advance(instance, steps[1:]) == sequel
    other.slave.setFMUstate(other.slave.deSerializeFMUstate(blob))
    assert advance(other, steps[1:]) == sequel

    instance.slave.reset()
    instance.set(BUSY[name])
    instance.slave.enterInitializationMode()
    instance.exit_initialization()
    assert advance(instance, steps) == beginning


@pytest.fixture
def refusal(fmu, runtime, capfd, cleanup):
    """refusal(name, values) runs an FMU with logging off, and gives the message of the call that must fail."""

    def run(name, values, later=None, step=0.01):
        model, messages = Fmu(fmu(name), cleanup), []
        slave = fmi2.FMU2Slave(guid=model.description.guid, modelIdentifier=name, unzipDirectory=model.folder)
        callbacks = fmi2.fmi2CallbackFunctions.from_buffer_copy(fmi2.defaultCallbacks)
        callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(lambda *arguments: messages.append(arguments[-1].decode()))
        slave.instantiate(callbacks=callbacks, loggingOn=False)

        def set_all(values):
            for key, value in values.items():
                getattr(slave, f"set{model.variables[key].type}")([model.variables[key].valueReference], [value])

        with pytest.raises(FMICallException) as failure:
            set_all(values)
            slave.enterInitializationMode()
            slave.exitInitializationMode()
            set_all(later or {})
            slave.doStep(0.0, step)
        assert failure.value.status == (fmi2.fmi2Error if runtime == "native" else fmi2.fmi2Fatal)
        message = messages[0] if runtime == "native" else capfd.readouterr().err
        with pytest.raises(FMICallException):
            slave.doStep(0.0, 0.01)
        slave.freeInstance()
        return message

    return run


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("Tire", {"Fz": math.nan}, "Fz = nan must be a finite number"),
        ("Tire", {"axle_torque": -math.inf}, "axle_torque = -inf must be a finite number"),
        ("Tire", {"radius": -0.3}, "radius = -0.3 must be a finite number, above 0"),
        ("Tire", {"radius": 0.0}, "radius = 0 must be a finite number, above 0"),
        ("Tire", {"brake_torque": -1.0}, "brake_torque = -1 must be a finite number, at least 0"),
        ("Tire", {"KPUMIN": 2.0}, "KPUMIN = 2 must be below KPUMAX = 1.5"),
        ("Tire", {"KPUMAX": 0.0}, "must lie on either side of 0"),
        ("Tire", {"drive": 3}, "drive = 3 must be one of 1 = torque, 2 = speed"),
        ("Tire", {"inertia": 0.0}, "choose speed drive"),
        ("Tire", {"slip": 0.1}, "slip is computed"),
        ("Tire", {"Fz": 1e308, "hub_velocity": 9.0, "peak_force": 1e300, "start_rolling": 0}, "no finite solution"),
        ("Vehicle", {"com_x": 1.6}, "com_x = 1.6, must lie between the first and the last axle"),
        ("Vehicle", {"com_y": -1.0}, "com_y = -1, must lie between the wheels"),
        ("Vehicle", {"axle_group[2]": 1}, "at least two axles apart"),
        ("Car", {"tire[2].KPUMIN": 2.0}, "tire[2].KPUMIN = 2 must be below tire[2].KPUMAX = 1.5"),
        ("Car", {"tire[1].parameterization": 4}, "tire[1].parameterization = 4 (inputs) is refused"),
    ],
)
def test_bad_values_are_named(refusal, name, values, message):
    assert message in refusal(name, values)


def test_what_goes_wrong_during_a_run_is_named(refusal):
    assert "payload_mass = 5000 at payload_x = -3" in refusal("Car", {"payload_x": -3.0}, {"payload_mass": 5000.0})
    assert "mass is a parameter" in refusal("Vehicle", {}, {"mass": 900.0})
    assert "no finite solution" in refusal("Vehicle", {}, {"external_force": 1e308})
    for step in (0.0, -0.1, math.nan):
        assert "must be a finite number, above 0" in refusal("Tire", {}, step=step)


def test_the_python_fmu_survives_many_instances(build_fmu, cleanup):
    model = Fmu(build_fmu("Tire", "python"), cleanup)
    for _ in range(150):
        slave = fmi2.FMU2Slave(guid=model.description.guid, modelIdentifier="Tire", unzipDirectory=model.folder)
        slave.instantiate()
        assert slave.getReal([model.variables["Fz"].valueReference]) == [3000]
        slave.freeInstance()
