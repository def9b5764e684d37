"""Print the table of docs/handling.md: CorneringVehicle on four tires, under a Jacobi master, against HandlingCar."""

import tempfile
from pathlib import Path

import numpy as np

from tables import markdown
from tirefmu import CorneringTire, CorneringVehicle, HandlingCar, cosimulate
from tirefmu.export.native import targets_for, write_native_fmu

VEHICLES = ("bmw_320i", "hatchback")
SIGNALS = {"yaw rate": "yaw_rate", "y": "y", "lateral acceleration": "lateral_acceleration", "wheel load": "Fz_left[1]"}
CURVE_PORTS = ("relaxed_slip_angle", "cornering_stiffness", "lateral_grip", "relaxation_length")


def ramp(height, start, duration):
    return lambda time: height * np.clip((time - start) / duration, 0, 1)


def steering(degrees, duration):
    return {"steering_wheel_angle": ramp(16 * np.radians(degrees), 0.5, duration)}


def braking(duration):
    return {"brake_torque[1]": ramp(1000, 1.5, duration), "brake_torque[2]": ramp(300, 1.5, duration)}


SINE = {"steering_wheel_angle": lambda time: 0.6 * np.sin(np.pi * np.clip(time - 0.5, 0, 2))}
RUNS = {
    "a 2 s sine of 2.1°, 25 m/s": (25, SINE),
    "the same, 6 m/s": (6, SINE),
    "3° in 0.2 s, 20 m/s": (20, steering(3, 0.2)),
    "3° at once": (20, steering(3, 1e-3)),
    "in a turn, 0.35 g of braking in 0.3 s": (20, steering(1.5, 0.2) | braking(0.3)),
    "the same, at once": (20, steering(1.5, 0.2) | braking(1e-3)),
}


def errors(body, tire, car, speed, inputs):
    """The largest on either vehicle, in % of each signal's peak."""
    found = []
    for vehicle in VEHICLES:
        run = {"stop_time": 3.5, "inputs": inputs, "parameters": [vehicle, {"initial_velocity": speed}]}
        apart, whole = cosimulate(body, tire, **run), cosimulate(car, **run)
        found.append([100 * abs(apart[name] - whole[name]).max() / abs(whole[name]).max() for name in SIGNALS.values()])
    return np.max(found, axis=0)


def main():
    models = (CorneringVehicle, CorneringTire, CorneringTire.extended(**dict.fromkeys(CURVE_PORTS, 0.0)), HandlingCar)
    with tempfile.TemporaryDirectory() as folder:
        body, *tires, car = (
            write_native_fmu(model, Path(folder, f"{n}.fmu"), targets_for("host")) for n, model in enumerate(models)
        )
        rows = []
        for name, run in RUNS.items():
            pairs = zip(*(errors(body, tire, car, *run) for tire in tires), strict=True)
            rows.append([name, *(f"{with_curve:.2f} ({without:.1f})" for with_curve, without in pairs)])
    print(markdown(["run", *SIGNALS], rows))


if __name__ == "__main__":
    main()
