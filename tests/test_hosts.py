"""Each model's scenario in every host, against FMPy, an independent answer, and the tables in docs/hosts.md."""

from functools import partial

import pytest
from fmpy.fmi1 import FMICallException
from pytest import approx

from hosts import runs
from hosts.point_mass import point_mass
from hosts.scenario import Scenario
from hosts.scenarios import (
    BODY,
    HANDLING_CAR,
    ON_A_CIRCLE,
    SCENARIOS,
    STANDING,
    UNDERSTEER,
    UNDERSTEER_GRADIENT,
    parameters,
)
from snippets import table_rows
from tirefmu import HandlingCar, write_tir
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.files.parameters import Settings
from tirefmu.files.tir import default_tire
from tirefmu.slaves.catalog import MODELS

FMPY, PYFMI, LIBCOSIM = "FMPy 0.3.32", "PyFMI 2.21", "libcosimpy 0.0.6"
OMSIMULATOR, OMC = "OMSimulator of OpenModelica 1.27.1", "omc 1.27.1, `importFMU`"
MATRIX = {
    (FMPY, "native, CS"): runs.in_fmpy,
    (FMPY, "native, ME"): partial(runs.in_fmpy, kind="ModelExchange"),
    (OMSIMULATOR, "native, CS"): runs.in_omsimulator,
    (OMC, "native, ME"): runs.in_omc,
    (PYFMI, "native, CS"): runs.in_pyfmi,
    (PYFMI, "native, ME"): partial(runs.in_pyfmi, kind="ME"),
    (LIBCOSIM, "native, CS"): runs.in_libcosimpy,
    ("a bare C program", "native, CS"): runs.in_c,
    ("that program for Windows, under wine 8", "native DLL, CS"): runs.in_wine,
    (FMPY, "pythonfmu, CS"): runs.in_fmpy,
    (PYFMI, "pythonfmu, CS"): runs.in_pyfmi,
    (LIBCOSIM, "pythonfmu, CS"): runs.in_libcosimpy,
    (OMSIMULATOR, "pythonfmu, CS"): runs.in_omsimulator_with_python,
}
FIGURES = table_rows("docs/hosts.md", "model | output")


def cases(models, rows):
    """FMPy's are quick, but for the pythonfmu runs of the cars that turn."""

    def is_quick(model, host, kind):
        return host == FMPY and not ("pythonfmu" in kind and model in ("HandlingCar", "FullCar"))

    every = [(model, *row) for model in models for row in rows]
    return [pytest.param(*case, marks=() if is_quick(*case) else pytest.mark.slow) for case in every]


def assert_agree(result, reference, share):
    """Within a share of the largest value that the reference has for the output."""
    for time, outputs in reference.items():
        for name, value in outputs.items():
            peak = max(abs(other[name]) for other in reference.values())
            assert result[time][name] == approx(value, abs=share * peak), (time, name)


def assert_answers(result, answer, share=0.005):
    for time, outputs in answer.items():
        assert {name: result[time][name] for name in outputs} == approx(outputs, rel=share, abs=1e-6), time


def test_the_docs_list_exactly_the_runs_that_are_made():
    listed = [
        (host, kind) for host, kinds, _ in table_rows("docs/hosts.md", "host | FMU") for kind in kinds.split("; ")
    ]
    assert sorted(listed) == sorted(MATRIX)
    assert {model for model, *_ in FIGURES} == set(SCENARIOS)


@pytest.mark.parametrize(("model", "host", "kind"), cases(SCENARIOS, MATRIX))
def test_scenario(model, host, kind, build_fmu, tmp_path):
    if "DLL" in kind:
        fmu = write_native_fmu(MODELS[model], tmp_path / f"{model}.fmu", ["x86_64-windows"])
    else:
        fmu = build_fmu(model, "python" if "pythonfmu" in kind else "native")
    scenario, answer = SCENARIOS[model]
    result = MATRIX[host, kind](scenario, fmu, tmp_path)

    assert_agree(result, runs.in_fmpy(scenario, build_fmu(model), tmp_path), 0.002)
    expected = answer(result)
    assert_answers(result, expected)
    for _, output, time, in_hosts, independent in (row for row in FIGURES if row[0] == model):
        found = [values[float(time)][output.split("`")[1]] for values in (result, expected)]
        assert found == approx([float(in_hosts), float(independent)], rel=1e-3), output


WITH_A_LOG = [(host, kind) for host, kind in MATRIX if "program" not in host and "native" in kind]


@pytest.mark.parametrize(("model", "host", "kind"), cases(["HandlingCar", "FullCar"], WITH_A_LOG))
def test_a_rollover_fails_the_run_and_says_why(model, host, kind, build_fmu, tmp_path, capfd):
    van = parameters(model, "bmw_320i", com_z=0.8, initial_velocity=25)
    swerve = Scenario(model, van, [(0.5, {}), (5, {"steering_wheel_angle": 2})], ["velocity"])
    with pytest.raises(FMICallException if host == FMPY else AssertionError) as failure:
        MATRIX[host, kind](swerve, build_fmu(model), tmp_path)
    log = str(failure.value) + capfd.readouterr().out
    assert "the vehicle rolls over" in log
    assert "simulation finished successfully" not in log


@pytest.mark.slow
def test_a_car_on_a_tir_file_turns_and_stops_in_omc(tmp_path):
    write_tir(default_tire().replace(PHY1=0.004, PVY1=0.03), tmp_path / "lopsided.tir")
    settings = Settings()
    settings.add(BODY | {"tire": str(tmp_path / "lopsided.tir")})
    fmu = write_native_fmu(settings.configure(HandlingCar), tmp_path / "HandlingCar.fmu", targets_for("host"))
    scenario = HANDLING_CAR._replace(parameters={"tire[1].LKY": 0.8}, outputs=[*HANDLING_CAR.outputs, "Mz_right[1]"])
    result = runs.in_omc(scenario, fmu, tmp_path)
    assert_agree(result, runs.in_fmpy(scenario, fmu, tmp_path), 0.002)
    assert result[3]["yaw_rate"] > 0.02 and result[3]["Mz_right[1]"] < -1
    assert_answers(result, {0.5: {"y": 0}, 15: STANDING})


# FMUs wired together in OMSimulator. A run fails if it reports an algebraic loop.

TIRES = {f"{side}{axle}": (side, axle) for axle in (1, 2) for side in ("left", "right")}


def to_each_tire(sent, returned):
    """The wires, from pairs of the body's and the tire's names. {} stands for a wheel, as in _left[1]."""
    wires = []
    for tire, (side, axle) in TIRES.items():
        wheel = f"_{side}[{axle}]"
        wires += [(f"body.{body.format(wheel)}", f"{tire}.{own}") for body, own in sent.items()]
        wires += [(f"{tire}.{own}", f"body.{body.format(wheel)}") for body, own in returned.items()]
    return wires


def named(component, values):
    return {f"{component}.{name}": value for name, value in values.items()}


@pytest.mark.slow
def test_a_vehicle_on_its_tires_in_omsimulator(build_fmu, tmp_path_factory):
    fmus = {"body": build_fmu("Vehicle")} | dict.fromkeys(TIRES, build_fmu("Tire"))
    wires = to_each_tire({"Fz{}": "Fz", "velocity": "hub_velocity"}, {"force{}": "hub_force"})
    torques = {"left1.axle_torque": 500, "right1.axle_torque": 500}
    scenario = Scenario("Vehicle", {"body.initial_velocity": 10.0}, [(4, torques)], ["body.velocity"])
    result = runs.wired_in_omsimulator(scenario, fmus, wires, tmp_path_factory.mktemp("wired"))
    ((_, speed),) = point_mass(1400, 4, 10, [(4, 1000)])
    assert_answers(result, {4: {"body.velocity": speed}})

    real_loop = [("left2.reaction_torque", "right2.axle_torque"), ("right2.reaction_torque", "left2.axle_torque")]
    with pytest.raises(AssertionError, match=r"Alg\. loop"):
        runs.wired_in_omsimulator(scenario, fmus, wires + real_loop, tmp_path_factory.mktemp("wired"))


@pytest.mark.slow
def test_a_cornering_vehicle_on_its_tires_in_omsimulator_moves_as_handling_car(build_fmu, tmp_path):
    fmus = {"body": build_fmu("CorneringVehicle")} | dict.fromkeys(TIRES, build_fmu("CorneringTire"))
    sent = {f"{name}{{}}": name for name in ("Fz", "hub_velocity", "hub_lateral_velocity")}
    returned = {f"{name}{{}}": name for name in ("lateral_force", "Mx", "Mz")}
    wires = to_each_tire(sent | {"inclination{}": "camber"}, returned | {"force{}": "hub_force"})

    values = named("body", parameters("CorneringVehicle", **BODY))
    for tire, (side, axle) in TIRES.items():
        own = UNDERSTEER | {"lateral_B": UNDERSTEER["lateral_B"][axle - 1], "side": side}
        values |= named(tire, parameters("CorneringTire", **own))
    changes = [
        (
            end,
            {"body.steering_wheel_angle": inputs["steering_wheel_angle"]}
            | {f"{tire}.brake_torque": inputs[f"brake_torque[{axle}]"] / 2 for tire, (_, axle) in TIRES.items()},
        )
        for _, end, inputs in HANDLING_CAR.phases
    ]
    scenario = Scenario("CorneringVehicle", values, changes, [f"body.{name}" for name in HANDLING_CAR.outputs])
    whole = runs.in_fmpy(HANDLING_CAR, build_fmu("HandlingCar"), tmp_path)
    apart = runs.wired_in_omsimulator(scenario, fmus, wires, tmp_path)
    assert_agree(apart, {time: named("body", outputs) for time, outputs in whole.items()}, 0.01)
    assert_answers(apart, {15: named("body", STANDING)})


@pytest.mark.slow
@pytest.mark.parametrize("model", ["HandlingCar", "FullCar"])
def test_a_driver_in_omsimulator_takes_a_car_round_a_circle_and_stops(model, build_fmu, tmp_path):
    seen = ["velocity", "lateral_velocity", "x", "y", "yaw", "yaw_rate", "Fz_axle[1]", "Fz_axle[2]"]
    worked = ["steering_wheel_angle", *(f"{name}_torque[{axle}]" for name in ("axle", "brake") for axle in (1, 2))]
    wires = [(f"car.{name}", f"driver.{name}") for name in seen] + [(f"driver.{n}", f"car.{n}") for n in worked]
    vehicle = BODY | UNDERSTEER | {"initial_velocity": 0, "max_brake_torque": 2000}  # Driver has no anti-lock
    values = named("car", parameters(model, **vehicle)) | named("driver", parameters("Driver", **vehicle))
    changes = [(30, named("driver", ON_A_CIRCLE | {"target_speed": 12})), (45, {"driver.target_speed": 0})]
    outputs = ["car.velocity", "car.yaw_rate", "car.x", "car.y", "driver.steering_wheel_angle"]
    fmus = {"car": build_fmu(model), "driver": build_fmu("Driver")}
    result = runs.wired_in_omsimulator(Scenario(model, values, changes, outputs), fmus, wires, tmp_path)

    steering = 16 * (2.8 + UNDERSTEER_GRADIENT * 12**2) / 100
    circling = {"car.velocity": 12, "car.yaw_rate": 0.12, "driver.steering_wheel_angle": steering}
    assert_answers(result, {30: circling, 45: named("car", STANDING)})
    for at in result.values():
        assert abs(complex(at["car.x"], at["car.y"] - 100)) == approx(100, abs=0.1)
