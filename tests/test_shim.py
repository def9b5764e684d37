"""The native FMUs answer wrong calls as the FMI 2.0 and 3.0 texts say: with a status and a message."""

import math

import pytest
from fmpy.fmi1 import FMICallException

from native import Host

WARNING, DISCARD, ERROR = 1, 2, 3

pytestmark = pytest.mark.parametrize("fmi", [2, 3])


def refused(host, words, call, *arguments, **named):
    host.log.clear()
    with pytest.raises(FMICallException) as caught:
        call(*arguments, **named)
    ((status, category, text),) = host.log
    assert (caught.value.status, status, category) == (ERROR, ERROR, "logStatusError")
    assert words in text


def test_a_wrong_guid_is_refused(fmi):
    with pytest.raises(RuntimeError, match="is not this binary's"):
        Host("Tire", fmi, guid="another")


CALLS = {
    "begin": Host.begin,
    "exit": lambda host: host.exitInitializationMode(),
    "step": lambda host: host.doStep(0, 0.01),
    "set": lambda host: host.set(Fz=1.0),
    "terminate": lambda host: host.terminate(),
    "continue": lambda host: host.enterContinuousTimeMode(),
    "event": lambda host: host.enterEventMode(),
    "time": lambda host: host.setTime(0),
    "complete": lambda host: host.completedIntegratorStep(),
    "states": Host.continuous_states,
}
EXCHANGING = {"set", "terminate", "event", "time", "states"}
ALLOWED_AFTER = {
    (False, ()): {"begin", "set"},
    (False, ("begin",)): {"exit", "set"},
    (False, ("begin", "exit")): {"step", "set", "terminate"},
    (False, ("begin", "exit", "terminate")): set(),
    (True, ()): {"begin", "set"},
    (True, ("begin",)): {"exit", "set", "states"},
    (True, ("begin", "exit")): EXCHANGING | {"continue"},
    (True, ("begin", "exit", "continue")): EXCHANGING | {"complete"},
    (True, ("begin", "exit", "terminate")): {"states"},
}


@pytest.mark.parametrize(("exchange", "history"), ALLOWED_AFTER)
def test_each_mode_allows_its_own_calls_only(fmi, exchange, history):
    host = Host("Tire", fmi, exchange)
    for name in CALLS.keys() - ({"step"} if exchange else {"continue", "event", "time", "complete", "states"}):
        host.reset()
        for earlier in history:
            CALLS[earlier](host)
        if name in ALLOWED_AFTER[exchange, history]:
            CALLS[name](host)
        else:
            refused(host, "cannot be called", CALLS[name], host)


def test_the_other_interfaces_calls_are_refused(fmi):
    stepping, exchanging = Host("Tire", fmi).initialize(), Host("Tire", fmi, exchange=True).initialize()
    stepping.fmu.component, exchanging.fmu.component = exchanging.component, stepping.component
    refused(exchanging, "event mode of Model Exchange", stepping.doStep, 0, 0.01)
    refused(stepping, "between the steps of Co-Simulation", exchanging.setTime, 1.0)
    refused(stepping, "is for Co-Simulation", exchanging.continuous_states)


def test_an_error_lasts_until_a_reset_or_a_restored_state(fmi):
    host = Host("Tire", fmi).initialize()
    saved = host.save()
    for recover in (lambda: host.restore(saved), lambda: (host.reset(), host.initialize())):
        refused(host, "brake_torque = -1 must be", host.set, brake_torque=-1.0)
        refused(host, "after an error", host.doStep, 0, 0.01)
        assert host["brake_torque"] == 0
        recover()
        host.doStep(0, 0.01)


def test_unknown_value_references_and_wrong_types(fmi):
    host = Host("Tire", fmi)
    setter = host.setReal if fmi == 2 else host.setFloat64
    for reference in (len(host.variables), 2**32 - 1, *host.references(["drive"])):
        refused(host, f"has the value reference {reference}", host.read, [reference])
        host.reset()
        refused(host, f"has the value reference {reference}", setter, [reference], [1.0])
    refused(host, "no variables of that type", host.getBoolean, [0])


@pytest.mark.parametrize(
    ("values", "words"),
    [({"slip": 0.1}, "slip is computed"), ({"radius": 0.4}, "cannot change after"), ({"Fz": math.nan}, "a finite")],
)
def test_what_cannot_be_set(fmi, values, words):
    host = Host("Tire", fmi).initialize()
    refused(host, words, host.set, **values)


@pytest.mark.parametrize("step", [0.0, -0.01, math.nan, math.inf])
def test_a_step_must_be_positive(fmi, step):
    host = Host("Tire", fmi).initialize()
    refused(host, "must be a finite number, above 0", host.doStep, 0, step)


def test_no_step_begins_after_the_stop_time(fmi):
    host = Host("Tire", fmi).initialize(stop_time=1.0)
    host.doStep(0, 1.1)
    refused(host, "past the stop time", host.doStep, 1.1, 0.1)


def test_a_serialized_state_continues_in_another_instance(fmi):
    first, second = Host("Tire", fmi), Host("Tire", fmi)
    first.set(radius=0.4, hub_velocity=5.0, axle_torque=2000.0)
    first.initialize().doStep(0, 0.01)
    second.restore(second.deserializeFMUState(first.to_bytes()))
    for host in (first, second):
        host.doStep(0.01, 0.01)
    assert second["wheel_speed"] == first["wheel_speed"] > 15


def test_spoiled_and_foreign_states_are_refused(fmi):
    tire, vehicle = Host("Tire", fmi).initialize(), Host("Vehicle", fmi).initialize()
    whole, foreign = tire.to_bytes(), vehicle.to_bytes()
    for blob in (whole[:1], whole[:-1], whole[:99] + b"?" + whole[100:], foreign, foreign * 9):
        refused(tire, "cut short, or is from another model", tire.deserializeFMUState, blob)
    refused(tire, "from another model", tire.restore, vehicle.save())
    refused(tire, "cannot pass between", tire.restore, Host("Tire", fmi, exchange=True).save())


def test_errors_are_logged_unless_their_category_is_switched_off(fmi):
    host = Host("Tire", fmi)
    host.setDebugLogging(True, ["logEverything"])
    assert host.log == [(WARNING, "logStatusError", "the only log category is logStatusError")]
    host.setDebugLogging(False, [])
    refused(host, "cannot be called", host.terminate)
    host.setDebugLogging(False, ["logStatusError"])
    with pytest.raises(FMICallException):
        host.doStep(0, 1)
    assert len(host.log) == 1


def test_the_time_reached_is_reported(fmi):
    host = Host("Tire", fmi).initialize()
    result = host.doStep(0, 0.25)
    if fmi == 3:
        assert (*result, host["time"]) == (False, False, False, 0.25, 0.25)
    else:
        assert host.getRealStatus(2) == 0.25
        with pytest.raises(FMICallException) as caught:
            host.getStatus(0)
        assert caught.value.status == DISCARD
        host.doStep(0.25, 0.25)
