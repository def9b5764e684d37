"""Road slope, in percent: the rise over 100 m of level distance."""

from tirefmu.physics.maths import Value, clamp, sqrt

STEEPEST_SINE = 1 - 5e-9
"""It gives a slope of about a million percent, which stands for a wall."""


def sine_and_cosine(slope_percent: Value) -> tuple[Value, Value]:
    tangent = slope_percent / 100
    cosine = 1 / sqrt(1 + tangent**2)
    return tangent * cosine, cosine


def gravity_shares(slope_percent: Value, bank_percent: Value) -> tuple[Value, Value, Value]:
    """Gravity over g in the axes of a plane that rises by `slope_percent` ahead and by `bank_percent` to the left."""
    sine, cosine = sine_and_cosine(slope_percent)
    bank_sine, bank_cosine = sine_and_cosine(bank_percent * cosine)
    return -sine, -cosine * bank_sine, -cosine * bank_cosine


def steepest_slope_percent(force: Value, weight: Value) -> Value:
    """100 tan asin(force/weight): the slope on which `force` just carries `weight`."""
    sine = clamp(force / weight, -STEEPEST_SINE, STEEPEST_SINE)
    return 100 * sine / sqrt(1 - sine**2)
