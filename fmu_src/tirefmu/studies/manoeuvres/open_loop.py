"""Manoeuvres in which the steering wheel follows the clock."""

import math
from dataclasses import dataclass

import numpy as np

from tirefmu.core.variables import Parameter
from tirefmu.studies.fmu import Array
from tirefmu.studies.manoeuvres import signals
from tirefmu.studies.manoeuvres.manoeuvre import (
    LEAD_IN,
    Curve,
    G,
    Manoeuvre,
    Metric,
    Plan,
    Run,
    from_origin,
    option,
    optional,
    speed_option,
    steered,
    steering,
    times_until,
)
from tirefmu.studies.manoeuvres.track_car import TrackCar


@dataclass(frozen=True, kw_only=True)
class STurn(Manoeuvre):
    """Pull away, steer left, right and back, and brake to a stop."""

    title = "S-turn"

    speed: float = option(Parameter("m/s", "Speed at the start", at_least=0.0, at_most=150.0, display="km/h"))
    steer: float = option(steering("Steering wheel angle of the first turn", 135.0))
    drive_level: float = option(Parameter("m/s2", "Drive torque over mass and wheel radius", start=2.0, at_least=0.0))
    brake_level: float = option(Parameter("m/s2", "Brake torque over mass and wheel radius", start=3.0, at_least=0.0))

    def plan(self, car: TrackCar) -> Plan:
        times = times_until(12.0)
        angles = self.steer * np.interp(times, [2.0, 2.5, 5.0, 6.0, 7.5, 8.0], [0, 1, 1, -1, -1, 0])
        level = np.select([times < 1.0, times < 6.0], [0.0, self.drive_level], -self.brake_level)
        torque = level * car.laden.mass * np.mean(car.per_axle("tire[{}].radius"))
        pedals = {"follow_speed": 0.0, "torque_command": torque}
        return Plan(times, {**from_origin(self.speed), **steered(times, angles), **pedals})

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        found = [Metric(f"Peak speed along {axis}", signals.peak(run[f"velocity_{axis}"]), "m/s") for axis in "xy"]
        if car.is_sprung:
            found.append(Metric("Peak speed along z", signals.peak(run["vertical_velocity"]), "mm/s"))
            found.append(Metric("Range of z", float(np.ptp(run["z"])), "mm"))
        return found

    def curves(self, car: TrackCar, run: Run) -> list[Curve]:
        along = [("x", "m", "velocity_x"), ("y", "m", "velocity_y"), ("z", "mm", "vertical_velocity")]
        time, known = ("time", "s", run["time"]), [entry for entry in along if entry[0] in run]
        return [
            *(Curve(time, (f"distance along {axis}", unit, run[axis])) for axis, unit, _ in known),
            *(Curve(time, (f"speed along {axis}", f"{unit}/s", run[speed])) for axis, unit, speed in known),
        ]


@dataclass(frozen=True, kw_only=True)
class StepSteer(Manoeuvre):
    """Turn the steering wheel quickly and hold it, at constant speed (after ISO 7401)."""

    title = "Step steer"

    speed: float = speed_option(80)
    steer: float | None = optional(steering("Steering wheel angle; by default that which gives lateral_acceleration"))
    lateral_acceleration: float = option(Parameter("m/s2", "Steady value to aim at, positive to the left", start=4.0))
    steer_time: float = option(Parameter("s", "Time to turn the wheel", start=0.1, at_least=0.01, at_most=10.0))
    hold_time: float = option(Parameter("s", "Time that it is held", start=6.0, at_least=2.0))

    @property
    def outranked(self) -> dict[str, str]:
        return {} if self.steer is None else {"lateral_acceleration": "steer"}

    def plan(self, car: TrackCar) -> Plan:
        angle = car.steering_for(self.lateral_acceleration, self.speed) if self.steer is None else self.steer
        times = times_until(self._end)
        angles = np.interp(times, [LEAD_IN, LEAD_IN + self.steer_time], [0.0, angle])
        return Plan(times, {**from_origin(self.speed), **steered(times, angles)})

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        settled = self._has_settled(run)

        def steady(values: Array) -> float:
            return float(values[run["time"] >= self._end - 1].mean()) if settled else math.nan

        yaw_rate, ay = steady(run["yaw_rate"]), steady(run["lateral_acceleration"])
        found = [
            Metric("Steady yaw rate", yaw_rate, "deg/s"),
            Metric("Steady lateral acceleration", ay, "m/s2"),
            Metric("Steady sideslip", steady(run["sideslip"]), "deg"),
            Metric("Yaw rate gain", yaw_rate / steady(run["steering_wheel_angle"]), "1/s"),
            Metric("Understeer gradient", steady(car.understeer_angle(run)) / ay, "deg/g"),
            *([Metric("Roll gradient", steady(run["roll"]) / ay, "deg/g")] if car.is_sprung else []),
        ]
        since_half_steer = run["time"] - LEAD_IN - self.steer_time / 2
        for label, name, final in (("Yaw rate", "yaw_rate", yaw_rate), ("Lateral", "lateral_acceleration", ay)):
            share = run[name] / final
            overshoot = float(share.max()) - 1
            peak_time = since_half_steer[share.argmax()] if overshoot > 0.005 else math.nan
            found += [
                Metric(f"{label} response time", signals.first_reaching(since_half_steer, share, 0.9), "s"),
                Metric(f"{label} peak time", peak_time, "s"),
                Metric(f"{label} overshoot", overshoot, "%"),
            ]
        return found

    def notes(self, car: TrackCar, run: Run) -> list[str]:
        unsettled = "The run did not end in a steady turn, so it has no steady figures or response times."
        return [] if self._has_settled(run) else [unsettled]

    @property
    def _end(self) -> float:
        return LEAD_IN + self.steer_time + self.hold_time

    def _has_settled(self, run: Run) -> bool:
        if run["time"][-1] < self._end - 1e-6 or abs(run["steering_wheel_angle"][-1]) < 1e-5:
            return False
        last = (run[name][run["time"] >= self._end - 1] for name in ("yaw_rate", "lateral_acceleration"))
        return all(np.ptp(values) < 0.02 * abs(values.mean()) for values in last)


@dataclass(frozen=True, kw_only=True)
class SineWithDwell(Manoeuvre):
    """Coast through one sine of steering that pauses at its second peak (after FMVSS 126)."""

    title = "Sine with dwell"

    speed: float = speed_option(80, "Speed at the start of steering")
    steer: float | None = optional(steering("Steering wheel amplitude; by default that of steer_factor"))
    steer_factor: float = option(
        Parameter("1", "Amplitude over the angle for 0.3 g; negative goes right first", start=3.5)
    )
    frequency: float = option(Parameter("Hz", "Frequency of the sine", start=0.7, at_least=0.1, at_most=3.0))
    dwell: float = option(Parameter("s", "Pause at the second peak", start=0.5, at_least=0.0))

    @property
    def outranked(self) -> dict[str, str]:
        return {} if self.steer is None else {"steer_factor": "steer"}

    def plan(self, car: TrackCar) -> Plan:
        amplitude = self.steer_factor * car.steering_for(0.3 * G, self.speed) if self.steer is None else self.steer
        times = times_until(self._completion + 4.0)
        pause = LEAD_IN + 0.75 / self.frequency
        cycles = np.interp(times, [LEAD_IN, pause, pause + self.dwell, self._completion], [0.0, 0.75, 0.75, 1.0])
        coasting = {"follow_speed": (times < LEAD_IN).astype(float)}
        return Plan(times, from_origin(self.speed) | steered(times, amplitude * np.sin(2 * np.pi * cycles)) | coasting)

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        times = run["time"]
        first_side = np.sign(signals.value_at(times, run["steering_wheel_angle"], LEAD_IN + 0.25 / self.frequency))
        swing_back = -first_side * run["yaw_rate"]
        crest = signals.first_crest(swing_back[times >= LEAD_IN + 0.5 / self.frequency])
        early, late = (signals.value_at(times, swing_back, self._completion + delay) / crest for delay in (1.0, 1.75))
        before, after = (signals.value_at(times, run["y"], LEAD_IN + delay) for delay in (0.0, 1.07))
        displacement = first_side * (after - before)
        return [
            Metric("Yaw rate after reversal", crest, "deg/s"),
            Metric("Yaw rate ratio at 1000 ms", early, "%"),
            Metric("Yaw rate ratio at 1750 ms", late, "%"),
            Metric("Lateral displacement", displacement, "m"),
            Metric("Stable", bool(early <= 0.35 and late <= 0.20)),
            Metric("Responsive", bool(displacement >= (1.83 if car.laden.mass <= 3500 else 1.52))),
        ]

    @property
    def _completion(self) -> float:
        """When the steering wheel is back at the centre."""
        return LEAD_IN + 1 / self.frequency + self.dwell
