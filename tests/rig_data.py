"""Synthetic measurements of a known tire."""

import numpy as np
import scipy.io

OUTPUTS = ("Fx", "Fy", "Mx", "Mz")


def scattered(tire, count, seed):
    """Loads from 0.2 to 2 times the nominal one, with a quarter of the points on each axis of slip."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(4, size=count)
    return {
        "Fz": tire.nominal_load * rng.uniform(0.2, 2, count),
        "slip": 0.7 * rng.uniform(-1, 1, count) * rng.uniform(0, 1, count) * (kind != 0),
        "slip_angle": 0.45 * rng.uniform(-1, 1, count) * rng.uniform(0, 1, count) * (kind != 1),
        "camber": rng.uniform(-0.1, 0.1, count),
        "pressure": tire.nominal_pressure * rng.uniform(0.77, 1.25, count),
    }


def sweeps(tire, count, seed, kind, loads=(0.3, 0.65, 1, 1.4), cambers=(0, 2, 4), pressures=(0.83, 1, 1.17)):
    """A rig's programme, with its jitter: "cornering", or "drive" at three slip angles."""
    rng = np.random.default_rng(seed)
    sweep = rng.uniform(-1, 1, count)
    return {
        "Fz": tire.nominal_load * (rng.choice(loads, count) + rng.normal(0, 0.02, count)),
        "slip": 0.25 * sweep * (kind == "drive"),
        "slip_angle": np.radians(12 * sweep if kind == "cornering" else rng.choice([0, 3, 6], count)),
        "camber": np.radians(rng.choice(cambers, count) + rng.normal(0, 0.03, count)),
        "pressure": tire.nominal_pressure * (rng.choice(pressures, count) + rng.normal(0, 0.006, count)),
    }


def measure(tire, points, noise=0.02):
    """The points with their forces, and noise whose standard deviation is that share of each one's peak."""
    rng, forces = np.random.default_rng(len(points["Fz"])), tire.forces(**points)
    exact = {name: getattr(forces, name) for name in OUTPUTS}
    return points | {name: x + rng.normal(0, noise * np.abs(x).max(), x.shape) for name, x in exact.items()}


def errors(fitted, true, points):
    """By output: the largest and the root-mean-square error, as shares of the peak."""
    found, expected = fitted.forces(**points), true.forces(**points)
    shares = {
        name: (getattr(found, name) - getattr(expected, name)) / (np.abs(getattr(expected, name)).max() or 1)
        for name in OUTPUTS
    }
    return {name: (np.abs(share).max(), np.sqrt(np.mean(share**2))) for name, share in shares.items()}


def consortium_run(data, us_units=False):
    """{channel: (unit, values)} as the FSAE tire consortium gives them: SAE axes, and SR beside SL."""
    force, moment, pressure, speed, length = (
        [("lb", 4.4482216), ("ft-lb", 1.3558179), ("psi", 6894.757), ("mph", 0.44704), ("in", 0.0254)]
        if us_units
        else [("N", 1), ("Nm", 1), ("kPa", 1e3), ("kph", 1 / 3.6), ("cm", 0.01)]
    )
    degrees, count = ("deg", np.pi / 180), len(data["Fz"])
    channels = {
        "ET": (("sec", 1), 0.01 * np.arange(count)),
        "V": (speed, np.full(count, 11.2)),
        "N": (("rpm", 1), np.full(count, 470.0)),
        "SA": (degrees, -data["slip_angle"]),
        "IA": (degrees, data["camber"]),
        "RL": (length, 0.23 - data["Fz"] / 1e5),
        "P": (pressure, data["pressure"]),
        "FX": (force, data["Fx"]),
        "FY": (force, -data["Fy"]),
        "FZ": (force, -data["Fz"]),
        "MX": (moment, data["Mx"]),
        "MZ": (moment, -data["Mz"]),
        "RST": (("deg c", 1), np.full(count, 25.0)),
        "SR": (("none", 1), 0.95 * (1 + data["slip"]) - 1),
        "SL": (("none", 1), data["slip"]),
    }
    return {name: (unit, values / size) for name, ((unit, size), values) in channels.items()}


def write_run(path, run):
    units, columns = zip(*run.values(), strict=True)
    if path.suffix == ".mat":
        legend = {"name": np.array(list(run), object), "units": np.array(units, object)}
        vectors = dict(zip(run, columns, strict=True))
        scipy.io.savemat(path, {"channel": legend, "tireid": "16x7.5-10, 7 inch rim", **vectors}, oned_as="column")
    else:
        header = "\n".join(["Project=1; Run=7; Tire_Name=16x7.5-10; Rim_Width=7.0", "\t".join(run), "\t".join(units)])
        np.savetxt(path, np.column_stack(columns), "%.8g", "\t", header=header, comments="")
    return path
