"""The run that proves a build: a launch and a stop on level road, against closed forms."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tirefmu.core.variables import Parameter
from tirefmu.files.parameters import Settings
from tirefmu.physics.axle_loads import axle_loads
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.vehicle import Vehicle
from tirefmu.studies.cosimulation import cosimulate
from tirefmu.studies.fmu import Array

STEP = 0.005
LAUNCH_AT, BRAKE_AT, STOP_AT = 0.5, 5.5, 13.0  # s
SETTLING_TIME = 1.0  # s, for the slip to turn from driving to braking
HIGHEST_ACCELERATION = 2.0  # m/s²
SHARE_OF_GRIP = 0.3
MOST_LOAD_TRANSFER = 0.4  # of an axle's load

# The closed forms hold for these, whatever the FMU was built with.
_CONDITIONS = {
    "initial_velocity": 0,
    "slope_percent": 0,
    "wind_speed": 0,
    "external_force": 0,
    "payload_mass": 0,
    "load_transfer_time": 0.02,
    "drive": "torque",
    "radius_model": "constant",
    "compliance": "off",
    "initial_wheel_speed": 0,
    "hold_at_standstill": "on",
    "VXLOW": 1,
}
_WHEEL_INPUTS = {"torque": 0.0, "brake_torque": 0.0, "road_friction": 1.0}


class Check(NamedTuple):
    name: str
    unit: str
    expected: float
    result: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return abs(self.result - self.expected) <= self.tolerance


class LaunchAndStop:
    """Equal drive and brake torques, shared as the weight is, and well within the grip."""

    def __init__(self, settings: Settings) -> None:
        self.parameters: list[dict[str, Any]] = [settings.values | {"axles": settings.axles}, dict(_CONDITIONS)]
        built_in = settings.configure(Tire).start_values
        for j in range(1, settings.axles + 1):
            built = settings.configure(Tire, j)()
            # Tire.fmu has axle 1's values, also where this axle keeps the default.
            own = (name for name in built_in if isinstance(getattr(type(built), name, None), Parameter))
            self.parameters[0] |= {f"tire[{j}].{name}": built[name] for name in own}
            self.parameters[1] |= {
                f"tire[{j}].inertia": built.inertia or Tire.inertia.start,
                f"tire[{j}].rolling_model": min(built.rolling_model, Tire.rolling_model["constant"]),
            }
        conditions = Settings()
        for layer in self.parameters:
            conditions.add(layer)
        self.body: Any = conditions.configure(Vehicle)()
        self.tires: list[Any] = [conditions.configure(Tire, j)() for j in range(1, settings.axles + 1)]

        self.loads = np.array(self.body.Fz_axle)
        self.radii = np.array([tire.radius for tire in self.tires])
        self.rolling = np.array(
            [(tire.rolling_model == Tire.rolling_model["constant"]) * tire.rolling_coefficient for tire in self.tires]
        )
        gripping = SHARE_OF_GRIP * self.body.gravity * self._least_grip()
        self.acceleration = min(HIGHEST_ACCELERATION, gripping, self._unloading_acceleration())

    def _unloading_acceleration(self) -> float:
        """That which takes MOST_LOAD_TRANSFER off some axle, in the launch or in the stop."""
        body = self.body
        weight, height = body.mass * body.gravity, max(body.wheel_radius, *self.radii) + body.com_z
        probe = 1e-3  # m/s²
        moment = weight * body.com_x + body.mass * probe * height
        shift = np.abs(axle_loads(weight, moment, body.axle_positions, body.axle_stiffness) - self.loads)
        loaded = self.loads > 0
        return float(probe * MOST_LOAD_TRANSFER / max(np.max(shift[loaded] / self.loads[loaded]), 1e-9))

    def _least_grip(self) -> float:
        """Peak friction on the road of the run, less what a wheel that carries more than its share has to spare."""
        for tire in self.tires:
            tire.road_friction = _WHEEL_INPUTS["road_friction"]
        pairs = zip(self.tires, self.loads, strict=True)
        lighter_side = 1 - 2 * abs(self.body.com_y) / self.body.track_width
        return float(lighter_side * min(tire.force_law(load / 2 / tire.count).peak for tire, load in pairs))

    def run(self, fmu: Path, tire: Path | None = None) -> dict[str, Array]:
        """The drive torque also makes up for the rolling resistance at rest."""
        brakes = self.acceleration / self.body.gravity * self.loads * self.radii
        drives = brakes + self.rolling * self.loads * self.radii
        inputs: dict[str, Any] = {"time": [LAUNCH_AT, LAUNCH_AT, BRAKE_AT, BRAKE_AT]}
        for j, (drive, brake) in enumerate(zip(drives, brakes, strict=True), 1):
            inputs |= {f"axle_torque[{j}]": [0, drive, drive, 0], f"brake_torque[{j}]": [0, 0, 0, brake]}
            inputs |= {f"{name}_{side}[{j}]": x for name, x in _WHEEL_INPUTS.items() for side in ("left", "right")}
        return cosimulate(fmu, tire, stop_time=STOP_AT, step=STEP, inputs=inputs, parameters=self.parameters)

    def checks(self, fmu: Path, tire: Path | None = None) -> list[Check]:
        run, body = self.run(fmu, tire), self.body
        launched, braking, stopped = np.searchsorted(run["time"], [BRAKE_AT, BRAKE_AT + SETTLING_TIME, STOP_AT - 1.0])
        speed, position = run["velocity"][launched], run["position"]
        axles = range(1, body.axles + 1)

        # M dv/dt = ±F - k v², where M includes what turns.
        turning = 2 * np.array([wheel.inertia for wheel in self.tires])
        if tire is None:
            turning += [self.parameters[0].get(f"driveline_inertia[{j}]", 0.0) for j in axles]
        M = body.mass + np.sum(turning / self.radii**2)
        downforce = body.density / 2 * np.array(body.downforce_area)
        k = body.density / 2 * body.frontal_area * body.drag_coefficient + self.rolling @ downforce
        F = body.mass * self.acceleration
        launch_speed = _speed_after(BRAKE_AT - LAUNCH_AT, F, k, M)
        distance = _stopping_distance(run["velocity"][braking], F + self.rolling @ self.loads, k, M)

        weight, height = body.mass * body.gravity, body.wheel_radius + body.com_z
        if tire is None:
            height = np.mean(self.radii) + body.com_z
        loads = np.array([run[f"Fz_axle[{j}]"] for j in axles]).T
        arms = np.array(body.axle_x) - body.com_x
        pitch = -height * (body.mass * run["acceleration"][launched] + run["loss_aero"][launched] / (speed or 1.0))
        moment = (loads[launched] - downforce * speed**2) @ arms
        return [
            Check("Weight on the axles", "N", weight, loads[0].sum(), 1e-9 * weight),
            Check("Speed after the launch", "m/s", launch_speed, speed, 0.01 * launch_speed + 1e-6),
            Check("Pitch moment of the loads", "N.m", pitch, moment, 0.01 * abs(pitch) + 1e-6 * weight),
            Check("Braking distance", "m", distance, position[-1] - position[braking], 0.01 * distance + 1e-3),
            Check("Creep in the last second", "mm", 0.0, 1000 * abs(position[-1] - position[stopped]), 0.2),
        ]


def _speed_after(time: float, F: float, k: float, M: float) -> float:
    if F * k <= 0:
        return F / M * time
    return math.sqrt(F / k) * math.tanh(math.sqrt(F * k) * time / M)


def _stopping_distance(speed: float, F: float, k: float, M: float) -> float:
    if F == 0:
        return 0.0
    return M / (2 * k) * math.log1p(k * speed**2 / F) if k else M * speed**2 / (2 * F)
