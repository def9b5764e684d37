"""Tire as a pythonfmu user would write it: plain `math`, and explicit Euler in sub-steps of 1 ms.

It has the three built-in force laws, constant rolling resistance, the brake and the sticking tread. It leaves out
speed drive, compliance, and the other radius and rolling models, which can only make it faster.
"""

import ctypes
from math import atan, ceil, exp, sin, tanh

from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer, Real

SUBSTEP = 1e-3  # s
TREAD_MEMORY = 0.02  # s
PEAK, CONSTANT, LOAD_DEPENDENT = 1, 2, 3

INPUTS = {"Fz": 3000.0, "axle_torque": 0.0, "hub_velocity": 0.0, "brake_torque": 0.0, "road_friction": 1.0}
OUTPUTS = {"slip": 0.0, "hub_force": 0.0, "wheel_speed": 0.0, "reaction_torque": 0.0}
PARAMETERS = {
    "parameterization": PEAK, "rolling_model": 1, "radius": 0.3, "inertia": 1.0,
    "VXLOW": 1.0, "KPUMIN": -1.5, "KPUMAX": 1.5, "velocity_threshold": 0.1,
    "rated_load": 3000.0, "peak_force": 3500.0, "peak_slip_percent": 10.0,
    "B": 10.0, "C": 1.9, "D": 1.0, "E": 0.97,
    "FNOMIN": 4000.0, "PCX1": 1.685, "PDX1": 1.21, "PDX2": -0.037, "PEX1": 0.344, "PEX2": 0.095, "PEX3": -0.02,
    "PKX1": 21.51, "PKX2": -0.163, "PKX3": 0.245, "PHX1": -0.002, "PHX2": 0.002,
    "rolling_coefficient": 0.015, "rolling_threshold": 0.001,
}  # fmt: skip


def smooth_maximum(x: float, floor: float, width: float) -> float:
    if x >= floor + width / 2:
        return x
    return floor + width * max((x - floor) / width + 0.5, 0.0) ** 2 / 2


def near_zero(x: float, reach: float) -> float:
    return 0.0 if abs(x) >= reach else (1 - (x / reach) ** 2) ** 2


class PlainTire(Fmi2Slave):
    def __init__(self, **arguments: object) -> None:
        super().__init__(**arguments)
        # At each instantiation pythonfmu's loader drops a reference to these, and would in the end crash the host.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(globals()))
        self.stuck_slip = 0.0
        self.declare(INPUTS, Fmi2Causality.input, Fmi2Variability.continuous)
        self.declare(OUTPUTS, Fmi2Causality.output, Fmi2Variability.continuous)
        self.declare(PARAMETERS, Fmi2Causality.parameter, Fmi2Variability.fixed)

    def declare(self, starts: dict[str, float], causality: Fmi2Causality, variability: Fmi2Variability) -> None:
        for name, start in starts.items():
            setattr(self, name, start)
            kind = Integer if isinstance(start, int) else Real
            self.register_variable(kind(name, causality=causality, variability=variability))

    def exit_initialization_mode(self) -> None:
        self.wheel_speed = self.hub_velocity / self.radius

    def curve(self, load: float) -> tuple[float, float, float, float, float]:
        """B, C, D, E and the horizontal shift, for a unit load."""
        if self.parameterization == PEAK:
            z = min(3 * load / self.rated_load, 8.0)
            C, D_over_z = 1.65, 1144 - 21.3 * z
            B = 1103 / self.peak_slip_percent * (49.6 * z + 226) * exp(-0.069 * z) / (C * D_over_z)
            D = self.peak_force / 3240.3 * 3 / self.rated_load * D_over_z
            return B, C, D, (0.056 - 0.006 * z) * z + 0.486, 0.0
        if self.parameterization == CONSTANT:
            return self.B, self.C, self.D, self.E, 0.0
        dfz = load / self.FNOMIN - 1
        C, D = self.PCX1, self.PDX1 + self.PDX2 * dfz
        B = (self.PKX1 + self.PKX2 * dfz) * exp(self.PKX3 * dfz) / (C * D)
        return B, C, D, min(self.PEX1 + (self.PEX2 + self.PEX3 * dfz) * dfz, 1.0), self.PHX1 + self.PHX2 * dfz

    def do_step(self, current_time: float, step_size: float) -> bool:
        # The inputs are held, so what depends on them alone stays out of the loop.
        load, v, r, width = max(self.Fz, 0.0), self.hub_velocity, self.radius, self.velocity_threshold
        B, C, D, E, shift = self.curve(load)
        B, peak_force = B / max(self.road_friction, 1e-9), D * self.road_friction * load
        slow, V = near_zero(v, self.VXLOW), smooth_maximum(abs(v), self.VXLOW, width)
        shift, peak_slip = shift * (1 - slow), 3 / (B * C)

        def tire(omega: float, stuck_slip: float) -> tuple[float, float]:
            slip = smooth_maximum((r * omega - v) / V + stuck_slip, self.KPUMIN, width)
            slip = -smooth_maximum(-slip, -self.KPUMAX, width)
            Bx = B * (slip + shift)
            return slip, peak_force * sin(C * atan(Bx - E * (Bx - atan(Bx))))

        substeps = ceil(step_size / SUBSTEP - 1e-9)
        h, omega, stuck_slip = step_size / substeps, self.wheel_speed, self.stuck_slip
        slip, Fx = tire(omega, stuck_slip)
        for _ in range(substeps):
            free_torque = self.axle_torque - r * Fx
            brake = min(max(free_torque + self.inertia * omega / h, -self.brake_torque), self.brake_torque)
            kept = 0.0
            if sticks := slow and slow * near_zero(r * omega, self.VXLOW):
                kept = sticks * (slip + sticks * (min(max(slip, -peak_slip), peak_slip) - slip))
            stuck_slip += h * (kept - stuck_slip) / TREAD_MEMORY
            omega += h * (free_torque - brake) / self.inertia
            slip, Fx = tire(omega, stuck_slip)

        self.slip, self.wheel_speed, self.stuck_slip = slip, omega, stuck_slip
        self.hub_force, self.reaction_torque = Fx, r * Fx + brake
        if self.rolling_model == 2:
            self.hub_force -= self.rolling_coefficient * load * tanh(4 * v / self.rolling_threshold)
        return True
