"""Air density and the forces of the air on a body."""

from tirefmu.physics.maths import Value, absolute

MOLAR_MASS_OF_AIR = 0.0289644  # kg/mol
GAS_CONSTANT = 8.31447  # J/(mol K)


def dry_air_density(pressure: Value, temperature: Value) -> Value:
    return pressure * MOLAR_MASS_OF_AIR / (GAS_CONSTANT * temperature)


def drag(density: Value, drag_area: Value, airspeed: Value) -> Value:
    """ρ A Cd u |u| / 2, positive backward."""
    return density * drag_area / 2 * airspeed * absolute(airspeed)


def downforce(density: Value, downforce_area: Value, airspeed: Value) -> Value:
    return density * downforce_area / 2 * airspeed**2
