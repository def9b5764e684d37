"""The runs that measure and test coupling, and their figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tirefmu import cosimulate
from tirefmu.studies.fmu import Array

Run = dict[str, Array]
Step = float | Sequence[float]

G = 9.81
LAUNCH, COAST, BRAKE, END = 12.0, 17.0, 19.0, 38.0
STEPS = {f"{n} ms": n / 1000 for n in (1, 10, 20, 50, 100)} | {
    "uneven": np.random.default_rng(1).choice([1e-6, 0.001, 0.01, 0.02, 0.05, 0.1], 200),
    "100 and 1 ms in turn": [0.1, 0.001],
}


class Figures(NamedTuple):
    """In m and m/s. Creep and shake are the worse of the two holds, over their last 5 s."""

    sag: float
    creep: float
    shake: float
    distance: float
    rebound: float


def scaled_vehicle(mass: float) -> dict[str, Any]:
    """Tires, wheels and drag in proportion to the mass."""
    scale = mass / 1400
    radius = 0.3 * scale**0.2
    tire = {"radius": radius, "inertia": scale * (radius / 0.3) ** 2, "rated_load": 3000 * scale}
    return {"mass": mass, "frontal_area": 2.5 * scale**0.5, "tire": tire | {"peak_force": 3500 * scale}}


def drive(
    fmus: Sequence[Path],
    step: Step,
    mass: float = 1400,
    slope: float = 0,
    direction: int = 1,
    braking: float = 4.0,
    braked: Sequence[int] = (1, 2),
    parameters: Sequence[Mapping[str, Any]] = (),
    master: str = "jacobi",
) -> Run:
    """Hold, launch, coast, stop, hold."""
    vehicle = scaled_vehicle(mass)
    torque_per_acceleration = mass * vehicle["tire"]["radius"]
    gravity_along = G * np.sin(np.arctan(slope / 100))
    drive_torque = torque_per_acceleration * (gravity_along + 2.0 * direction) / 2
    coast_torque = torque_per_acceleration * gravity_along / 2
    brake = torque_per_acceleration * (abs(gravity_along) + braking) / len(braked)
    inputs = {"time": [LAUNCH, LAUNCH, COAST, COAST, BRAKE, BRAKE], "slope_percent": slope}
    for j in (1, 2):
        inputs[f"axle_torque[{j}]"] = [0, drive_torque, drive_torque, coast_torque, coast_torque, 0]
        inputs[f"brake_torque[{j}]"] = np.array([1, 0, 0, 0, 0, 1]) * brake * (j in braked)
    return cosimulate(*fmus, stop_time=END, step=step, inputs=inputs, parameters=[vehicle, *parameters], master=master)


def follow_wheel_speed(fmus: Sequence[Path], step: Step, master: str = "jacobi") -> Run:
    """The same manoeuvre on a slope of 10 %, with the speed of every wheel given."""
    speeds = {f"drive_speed_{side}[{j}]": [0, 10 / 0.3, 10 / 0.3, 0] for side in ("left", "right") for j in (1, 2)}
    inputs = {"time": [LAUNCH, COAST, BRAKE, BRAKE + 3], "slope_percent": 10} | speeds
    return cosimulate(*fmus, stop_time=END, step=step, inputs=inputs, parameters={"drive": "speed"}, master=master)


def launch_through_shaft(fmus: Sequence[Path], step: float, master: str = "jacobi") -> Run:
    """A motor of 4 kg.m2 at the axle gives 900 N.m through a shaft, and sees the axle's speed once a step."""
    stiffness, damping = 8000.0, 60.0
    twist = motor_speed = 0.0

    def powertrain(_: float, car: Mapping[str, float]) -> dict[str, float]:
        nonlocal twist, motor_speed
        torque = stiffness * twist + damping * (motor_speed - car["axle_speed[1]"])
        motor_speed += (900 - torque) / 4 * step
        twist += (motor_speed - car["axle_speed[1]"]) * step
        return {"axle_torque[1]": torque}

    return cosimulate(*fmus, stop_time=5, step=step, controller=powertrain, master=master)


def figures(run: Run) -> Figures:
    time, position, velocity = run["time"], run["position"], run["velocity"]
    holds = [(time >= end - 5) & (time <= end) for end in (LAUNCH, END)]
    driven = position[time >= LAUNCH] - position[holds[0]][-1]
    return Figures(
        sag=np.abs(position[time <= LAUNCH]).max(),
        creep=max(np.ptp(position[hold]) for hold in holds),
        shake=max(np.abs(velocity[hold]).max() for hold in holds),
        distance=abs(driven[-1]),
        rebound=np.abs(driven).max() - abs(driven[-1]),
    )
