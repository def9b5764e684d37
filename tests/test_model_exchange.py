"""Model Exchange: the same motion as Co-Simulation, exact derivatives, and values that come after initialization."""

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException

from native import Host, native_fmu

both_versions = pytest.mark.parametrize("fmi", [2, 3])


@both_versions
def test_a_launch_and_stop_agrees_with_co_simulation(fmi):
    columns = ["time", "axle_torque", "brake_torque", "hub_velocity"]
    rows = [(0, 700, 0, 10), (0.5, 700, 0, 10), (0.5, 0, 2000, 10), (1, 0, 2000, 10)]
    table = np.array(rows, dtype=[(name, float) for name in columns])
    options = {"input": table, "stop_time": 1, "output_interval": 0.01, "relative_tolerance": 1e-8}
    exchange, stepped = (
        fmpy.simulate_fmu(native_fmu("Tire", fmi), fmi_type=kind, record_events=False, **options)
        for kind in ("ModelExchange", "CoSimulation")
    )
    assert stepped["wheel_speed"][[0, -1]] == pytest.approx([10 / 0.3, 0], abs=1e-6)
    speeds = np.interp(stepped["time"], exchange["time"], exchange["wheel_speed"])
    assert speeds == pytest.approx(stepped["wheel_speed"], abs=0.01)


def running(host):
    host.initialize().enterContinuousTimeMode()
    return host


@both_versions
def test_mean_outputs_are_instantaneous(fmi):
    host = Host("Tire", fmi, exchange=True)
    host.set(parameterization=2, hub_velocity=10.0)
    running(host).setContinuousStates(*host.array([35.0] + [0.0] * (len(host.states) - 1)))
    B, C, D, E, slip = 10, 1.9, 1, 0.97, (0.3 * 35 - 10) / 10
    force = 3000 * D * np.sin(C * np.arctan(B * slip - E * (B * slip - np.arctan(B * slip))))
    assert host["hub_force"] == pytest.approx(force)
    assert host["der(spin)"] == pytest.approx(-0.3 * force)


@pytest.mark.parametrize(("name", "fmi"), [("Tire", 2), ("Tire", 3), ("Car", 2)])
@pytest.mark.parametrize("speed", [0.4, 15.0])
def test_directional_derivatives_match_differences(name, fmi, speed):
    host, random = Host(name, fmi, exchange=True), np.random.default_rng(1)
    options = {"compliance": 1, "rolling_model": 3, "radius_model": 2, "parameterization": 3}
    if name == "Tire":
        host.set(hub_velocity=speed, **options)
    else:
        host.set(initial_velocity=speed, **{f"tire[2].{option}": value for option, value in options.items()})
    running(host)
    inputs = [key for key, variable in host.variables.items() if variable.causality == "input"]
    unknowns = host.references(
        [key for key, variable in host.variables.items() if variable.causality == "output" or variable.derivative]
    )
    nominals = np.array([float(host.variables[state].nominal) for state in host.states])
    sizes = np.concatenate([[max(1, host[key]) for key in inputs], nominals])
    point = np.array([host[key] for key in inputs + host.states]) + 1e-3 * sizes * random.random(len(sizes))

    def unknowns_at(values):
        host.set(**dict(zip(inputs, values, strict=False)))
        host.setContinuousStates(*host.array(values[len(inputs) :]))
        return np.array(host.read(unknowns))

    for seed in random.normal(size=(3, len(sizes))) * sizes:
        difference = (unknowns_at(point + 1e-7 * seed) - unknowns_at(point - 1e-7 * seed)) / 2e-7
        unknowns_at(point)
        exact = host.getDirectionalDerivative(unknowns, host.references(inputs + host.states), seed)
        assert exact == pytest.approx(difference, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("inputs", [{}, {"Fz": 0.0}, {"road_friction": 0.0}, {"brake_torque": 100.0}])
@pytest.mark.parametrize("law", [1, 2, 3, 4])
def test_directional_derivatives_are_finite_at_rest(inputs, law):
    host = Host("Tire", 2, exchange=True)
    host.set(parameterization=law, rolling_model=law, radius_model=2, **inputs)
    knowns = running(host).references(["Fz", "hub_velocity", "road_friction", *host.states])
    unknowns = host.references(["hub_force", *(f"der({state})" for state in host.states)])
    assert np.isfinite(host.getDirectionalDerivative(unknowns, knowns, [1.0] * len(knowns))).all()


@both_versions
def test_during_initialization_the_states_follow_the_inputs(fmi):
    host = Host("Tire", fmi, exchange=True)
    host.begin()
    arguments = host.references(["wheel_speed"]), host.references(["hub_velocity"]), [1.0]
    assert host.getDirectionalDerivative(*arguments) == pytest.approx([1 / 0.3])
    host.exitInitializationMode()
    assert host.getDirectionalDerivative(*arguments) == [0]
    with pytest.raises(FMICallException):
        host.getDirectionalDerivative(arguments[0], host.references(["radius"]), [1.0])
    assert "radius is neither" in host.log[0][2]


@both_versions
def test_the_nominals_are_those_of_the_description(fmi):
    host = Host("Vehicle", fmi, exchange=True)
    values, count = host.array([0] * 3)
    host.getNominalsOfContinuousStates(values, count)
    assert values[:] == [float(host.variables[state].nominal) for state in host.states] == [10, 10, 1000]


def step_to(host, time):
    """Returns whether the FMU asks for an event."""
    host.setTime(time)
    return host.completedIntegratorStep()[0]


def test_late_parameters_count_until_the_first_step():
    host = running(Host("Tire", 2, exchange=True))
    host.set(inertia=0.0)  # against the rules until the drive is chosen too
    host.set(drive=2, initial_wheel_speed=7.0)
    assert host.continuous_states()[0] == 7
    assert not step_to(host, 0)
    host.set(radius=0.5)
    assert not step_to(host, 0.01)
    assert host["rolling_radius"] == 0.5
    host.set(radius=0.5)
    with pytest.raises(FMICallException):
        host.set(radius=0.6)


def test_fmi_3_takes_no_late_parameters():
    with pytest.raises(FMICallException):
        running(Host("Tire", 3, exchange=True)).set(radius=0.5)


def test_late_parameters_are_checked_before_a_solver_sees_them():
    host = running(Host("Tire", 2, exchange=True))
    host.set(inertia=0.0)
    with pytest.raises(FMICallException):
        host.getDerivatives(*host.array([0] * len(host.states)))
    assert "inertia = 0 must be above 0" in host.log[0][2]


def test_a_late_hub_velocity_starts_the_wheel_rolling_at_one_event():
    host = running(Host("Tire", 2, exchange=True))
    assert host.continuous_states()[0] == 0
    host.set(hub_velocity=9.0)
    host.setTime(1e-6)
    host.set(hub_velocity=50.0)  # no longer at the start
    assert step_to(host, 1e-6)
    host.enterEventMode()
    assert host.newDiscreteStates()[3]
    assert host.continuous_states()[0] == pytest.approx(30)
    host.enterContinuousTimeMode()
    assert not step_to(host, 2e-6)


@both_versions
def test_a_rule_on_inputs_holds_at_every_completed_step(fmi):
    host = Host("Vehicle", fmi, exchange=True)
    host.set(payload_x=-5.0)
    assert not step_to(running(host), 1)
    host.set(payload_mass=5000.0)
    with pytest.raises(FMICallException):
        step_to(host, 2)
    assert "payload_mass = 5000" in host.log[0][2]

    rates = host.getDerivatives if fmi == 2 else host.getContinuousStateDerivatives
    with pytest.raises(FMICallException):
        rates(*host.array([0] * len(host.states)))
    assert host.log[1] == host.log[0]
    host.setTime(1.5)
    host.set(payload_mass=0.0)
    rates(*host.array([0] * len(host.states)))
    assert not step_to(host, 1.5)
