"""A scenario for each model, and beside it an answer that owes nothing to tirefmu.

An answer holds some of the outputs, by the time at which their phase ends.
"""

from math import atan, cos, exp, hypot, sin

import numpy as np

from hosts.point_mass import point_mass
from hosts.scenario import Scenario
from textbook import DRAG_FACTOR, G, magic_formula, radau
from tirefmu.core.layout import layout_of
from tirefmu.files.parameters import Settings
from tirefmu.slaves.catalog import MODELS

WHEELS = [f"{side}[{j}]" for j in (1, 2) for side in ("left", "right")]
LOADS = [f"Fz_{wheel}" for wheel in WHEELS]
STEER_ANGLES = [f"steer_angle_{wheel}" for wheel in WHEELS]
MOTION = ["velocity", "yaw_rate", "lateral_acceleration", "position", "y", "yaw", *LOADS]
STANDING = {"velocity": 0, "yaw_rate": 0}

BODY = {"mass": 1600, "axle_x": [1.2, -1.6], "com_z": 0.25, "roll_stiffness": [3, 2], "initial_velocity": 20}
UNDERSTEER = {"parameterization": "constant", "lateral_B": [10, 14]}
UNDERSTEER_GRADIENT = (1 / 10 - 1 / 14) / (1.3 * G)
BRAKES = {"brake_torque[1]": 1300, "brake_torque[2]": 700}


def parameters(model, vehicle=None, **values):
    """What a vehicle file and these values change, by the FMU's names and with its types, for the host to set."""
    settings = Settings()
    if vehicle:
        settings.add_vehicle(vehicle)
    settings.add(values)
    types = {v.name: int if v.declaration.is_integer else float for v in layout_of(MODELS[model]).parameters}
    return {name: types[name](value) for name, value in settings.start_values(types).items()}


def single_track_turn(speed, steer):
    """The steady turn of the linear model, on a wheelbase of 2.8 m and the tires of UNDERSTEER."""
    yaw_rate = steer * speed / (2.8 + UNDERSTEER_GRADIENT * speed**2)
    return {"velocity": speed, "yaw_rate": yaw_rate, "lateral_acceleration": speed * yaw_rate}


def wheel_loads(X=0, Y=0):
    """Of BODY, by statics, under the tires' forces."""
    axles = (1600 * G * np.array([1.6, 1.2]) + 0.55 * X * np.array([-1, 1])) / 2.8
    shifts = 0.55 * Y * np.array([0.6, 0.4]) / 1.9
    return dict(zip(LOADS, np.ravel([axles / 2 - shifts, axles / 2 + shifts], "F"), strict=True))


CAR = Scenario(
    "Car",
    {"mass": 1600.0, "initial_velocity": 10.0, "tire[1].parameterization": 3, "tire[2].inertia": 1.5},
    [(4, {"axle_torque[1]": 1000}), (10, {"axle_torque[1]": 0} | BRAKES)],
    ["velocity", "slip_left[1]", "position"],
)


def car_answer(result):
    (_, speed), (distance, _) = point_mass(1600, 5, 10, [(4, 1000), (6, -2000)])
    return {4: {"velocity": speed}, 10: {"velocity": 0, "position": distance}}


HANDLING_CAR = Scenario(
    "HandlingCar",
    parameters("HandlingCar", **BODY, **UNDERSTEER),
    [(0.5, {}), (3, {"steering_wheel_angle": 0.16}), (9, BRAKES), (15, {})],
    MOTION,
)


def handling_car_answer(result):
    (_, speed), (distance, _) = point_mass(1600, 4, 20, [(3, 0), (6, -2000)])
    turn = single_track_turn(speed, 0.16 / 16)
    turn |= wheel_loads(Y=1600 * turn["lateral_acceleration"])
    return {3: turn, 15: STANDING | {"position": distance} | wheel_loads()}


FULL_CAR = Scenario(
    "FullCar",
    parameters("FullCar", "road_car", static_toe=[0, 0], initial_velocity=20, **UNDERSTEER),
    [
        (0.5, {}),
        (0.64, {"steering_wheel_angle": 0.16, "road_height_left[1]": 0.02, "road_height_right[1]": 0.02}),
        (3, {"road_height_left[2]": 0.02, "road_height_right[2]": 0.02}),
        (9, BRAKES),
        (15, {}),
    ],
    [*MOTION, *STEER_ANGLES, "z", "roll", "pitch"],
)


def full_car_answer(result):
    """The linkages steer as the body rolls, so the turn is that of the angles which the wheels report."""
    rolling = 0.01 * 1500 * G * 0.32
    (_, speed), (distance, _) = point_mass(1500, 4.8, 20, [(3, -rolling), (6, -2000 - rolling)], 0.32, 2.2 * 0.28)
    steer = np.dot([result[3][name] for name in STEER_ANGLES], [0.5, 0.5, -0.5, -0.5])
    loads = dict(zip(LOADS, 1500 * G / 2 * np.array([1.48, 1.48, 1.32, 1.32]) / 2.8, strict=True))
    return {3: single_track_turn(speed, steer) | {"z": 0.02}, 15: STANDING | {"position": distance} | loads}


CORNERING_TIRE = Scenario(
    "CorneringTire",
    parameters("CorneringTire", parameterization="constant", combination="weighted", lateral_B=12, side="right"),
    [
        (0.5, {"Fz": 4000, "hub_velocity": 20, "hub_lateral_velocity": 1}),
        (1, {"hub_lateral_velocity": 0, "axle_torque": 600}),
        (2, {"hub_lateral_velocity": -5, "axle_torque": 0, "brake_torque": 3000}),
    ],
    ["hub_force", "lateral_force", "slip_angle", "wheel_speed"],
)


def cornering_tire_answer(result):
    def sideways(tangent):
        return -4000 * magic_formula(atan(tangent), 12, 1.3, 1, -1)

    sliding = hypot(1, 0.25)
    locked = {"hub_force": 4000 * magic_formula(-1, 10, 1.9, 1, 0.97) / sliding, "wheel_speed": 0}
    return {
        0.5: {"lateral_force": sideways(0.05), "slip_angle": atan(0.05), "wheel_speed": 20 / 0.3},
        1: {"hub_force": 600 / 0.3, "lateral_force": 0},
        2: locked | {"lateral_force": sideways(-0.25) * 0.25 / sliding},
    }


CORNERING_VEHICLE = Scenario(
    "CorneringVehicle",
    parameters("CorneringVehicle", yaw_inertia=2500, **BODY),
    [
        (1, {"lateral_force_right[1]": 1700, "lateral_force_right[2]": 1000, "Mz_left[1]": -50}),
        (3, {"force_left[1]": -700, "force_right[1]": -1100}),
    ],
    MOTION,
)


def cornering_vehicle_answer(result):
    def rates(state, X, N):
        u, v, r, yaw, _ = state
        return (X - DRAG_FACTOR * u**2) / 1600 + r * v, 2700 / 1600 - r * u, N / 2500, r, u * sin(yaw) + v * cos(yaw)

    moment = 1.2 * 1700 - 1.6 * 1000 - 50
    turning = radau(lambda _, state: rates(state, 0, moment), [20, 0, 0, 0, 0], [0, 1])[:, -1]
    braked = radau(lambda _, state: rates(state, -1800, moment - 0.95 * 400), turning, [1, 3])[:, -1]
    return {
        time: {"velocity": u, "yaw_rate": r, "yaw": yaw, "y": y} | wheel_loads(X, 2700)
        for time, X, (u, _, r, yaw, y) in ((1, 0, turning), (3, -1800, braked))
    }


ON_A_CIRCLE = {"follow_path": 1, "path_curvature": 0.01}
DRIVER = Scenario(
    "Driver",
    parameters("Driver", mass=1600, steering_ratio=15, drive_share=[0, 1], brake_share=[2, 1]),
    [
        (0.1, ON_A_CIRCLE | {"velocity": 20, "yaw_rate": 0.2, "target_speed": 20.2}),
        (2, {}),
        (3, {"target_speed": 19.5}),
    ],
    ["axle_torque[2]", "brake_torque[1]", "steering_wheel_angle"],
)


def driver_answer(result):
    def torque(error, integral):
        return 1600 * 0.3 * (error / 0.25 + integral / 0.5**2)

    steering = 15 * atan(3 * 0.01)
    return {
        0.1: {"axle_torque[2]": torque(0.2, 0.02), "steering_wheel_angle": steering * (1 - exp(-0.1 / 0.05))},
        2: {"axle_torque[2]": torque(0.2, 0.4), "brake_torque[1]": 0, "steering_wheel_angle": steering},
        3: {"axle_torque[2]": 0, "brake_torque[1]": -2 / 3 * torque(-0.5, -0.1)},
    }


SCENARIOS = {
    scenario.model: (scenario, answer)
    for scenario, answer in (
        (CAR, car_answer),
        (HANDLING_CAR, handling_car_answer),
        (FULL_CAR, full_car_answer),
        (CORNERING_TIRE, cornering_tire_answer),
        (CORNERING_VEHICLE, cornering_vehicle_answer),
        (DRIVER, driver_answer),
    )
}
