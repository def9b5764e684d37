"""The run that every host makes: a rolling Car is driven for 4 s, and then braked until it stands.

It needs the standard library alone, because other hosts' Pythons import it.
"""

STEP = 0.01
PARAMETERS = {"mass": 1600.0, "initial_velocity": 10.0, "tire[1].parameterization": 3, "tire[2].inertia": 1.5}
PHASES = (
    (0.0, 4.0, {"axle_torque[1]": 1000.0, "brake_torque[1]": 0.0, "brake_torque[2]": 0.0}),
    (4.0, 10.0, {"axle_torque[1]": 0.0, "brake_torque[1]": 1200.0, "brake_torque[2]": 800.0}),
)
"""Start, end and inputs."""
OUTPUTS = ("velocity", "slip_left[1]", "position")
"""A host returns these at the end of each phase."""


def steps(start, end):
    return round((end - start) / STEP)
