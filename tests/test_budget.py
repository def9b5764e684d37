"""The bound on a step's work in the cars that turn, and what it costs in accuracy."""

from contextlib import ExitStack

import numpy as np
import pytest

from tirefmu import ModelError, State, cosimulate, with_driver
from tirefmu.core.layout import layout_of
from tirefmu.files.parameters import Settings
from tirefmu.slaves.catalog import MODELS
from tirefmu.studies.fmu import Fmu

CARS = ["HandlingCar", "FullCar"]
STEP = 0.001


def skid(brake_at):
    """A turn, a stamp on the brake that locks every wheel, rest, and a launch with wheelspin."""

    def brake(t):
        return 4000.0 * (brake_at <= t + 1e-9 < brake_at + 1)

    launch = {"axle_torque[2]": lambda t: 3000.0 * (t + 1e-9 >= brake_at + 1)}
    return {"steering_wheel_angle": 0.6, "brake_torque[1]": brake, "brake_torque[2]": brake} | launch


def attempts_in_each_step(fmu, car, inputs, steps, **parameters):
    """The count is no public variable, but a saved state holds it, before 2 × (states + 1) numbers and a checksum."""
    layout, settings = layout_of(MODELS[car]), Settings()
    from_the_end = len(layout.variables) - layout.attempts + 2 * (len(layout.states) + 1) + 1
    settings.add_vehicle("bmw_320i")
    settings.add(parameters)
    with ExitStack() as cleanup:
        opened = Fmu(fmu, cleanup)
        instance = opened.instantiate("car", settings.start_values(opened.names("parameter")))
        instance.exit_initialization()
        for time in STEP * np.arange(steps):
            instance.set({name: value(time) if callable(value) else value for name, value in inputs.items()})
            instance.step(time, STEP)
            state = instance.slave.getFMUstate()
            yield np.frombuffer(instance.slave.serializeFMUstate(state))[-from_the_end]
            instance.slave.freeFMUstate(state)


@pytest.mark.parametrize("car", CARS)
@pytest.mark.parametrize("speed", [0.3, 2.7, 6.1, -4.0])
def test_a_millisecond_takes_at_most_20_attempts(build_fmu, car, speed):
    attempts = list(attempts_in_each_step(build_fmu(car), car, skid(0.2), 1500, initial_velocity=speed))
    assert 10 < max(attempts) <= 20
    assert np.median(attempts) == 1


@pytest.mark.parametrize("car", CARS)
def test_steps_that_spend_their_budget_stay_right(build_fmu, car):
    run = {"stop_time": 1.4, "inputs": skid(0.2), "parameters": ["bmw_320i", {"initial_velocity": 6.1}]}
    bounded, fine = (cosimulate(build_fmu(car), step=step, **run) for step in (STEP, STEP / 40))
    assert abs(fine["wheel_speed_left[1]"]).min() < 1e-3
    for name in ("x", "y", "velocity", "yaw_rate", "wheel_speed_left[1]", "wheel_speed_right[2]"):
        assert bounded[name] == pytest.approx(fine[name][::40], abs=2e-3 * np.ptp(fine[name]))


@pytest.mark.slow
@pytest.mark.parametrize("driven", [False, True])
def test_a_subclass_with_a_faster_motion_keeps_its_error_control(driven):
    frequency = 5e4  # rad/s: five radians in its base's shortest sub-step

    class Ringing(MODELS["HandlingCar"]):
        sine, cosine = State("1", "Sine"), State("1", "Cosine", start=1.0)

        def equations(self):
            super().equations()
            self.der.sine, self.der.cosine = frequency * self.cosine, -frequency * self.sine

    car = (with_driver(Ringing) if driven else Ringing)()
    car.do_step(0.0, STEP)
    assert (car.sine, car.cosine) == pytest.approx((np.sin(frequency * STEP), np.cos(frequency * STEP)), abs=0.02)


def test_a_rollover_ends_a_long_step_where_it_happens(build_fmu):
    """The tumbling that would follow takes millions of attempts, and has no solution."""
    inputs = {"road_height_left[1]": lambda t: 120.0 * (t > 0)}
    with pytest.raises(ModelError, match="the vehicle rolls over"):
        cosimulate(build_fmu("FullCar"), stop_time=200, step=100, inputs=inputs, parameters="road_car")
