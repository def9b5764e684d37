"""What a tire must do to stay stable when the body that it carries is in another FMU.

The body's answer to a force arrives up to two communication steps late. A tire that holds its hub is a very stiff
damper, and with that delay it would throw the body back and forth. So it is made no stiffer than the step H can
carry, for the mass Fz/g that rests on it. A wheel that turns freely needs none of this. See docs/coupling.md.
"""

from tirefmu.physics.force_laws import TINY
from tirefmu.physics.maths import Value, clamp, maximum, minimum, near_zero, where
from tirefmu.physics.slip import Softening

GRAVITY = 9.81  # m/s²: it only turns the load into an estimate of the mass

HOLDING_GAIN = 0.5
"""The share of the body's speed that the held tread takes out in one step."""

ROLLING_GAIN = 0.1
"""The same for rolling resistance."""

MEMORY_STEPS = 5.0
"""The held tread's damper hands its force to the spring over this many steps."""

FORGETTING_TIME = 1.0  # s

LONGEST_HOLDING_STEP = 0.125  # s
"""The sag before a tire holds grows with the square of the step. Beyond this it is too large to call a result."""

RESTING_SPEED = 1e-4  # m/s


def longest_recent_step(previous: Value, step: Value) -> Value:
    """H. A force found in a short step may be applied for a long one, so long steps are forgotten slowly."""
    return maximum(step, previous / (1 + step / FORGETTING_TIME))


def share_before(step: Value, H: Value) -> Value:
    """A short step's force is a mean over about the last H, of which this share lies before the step.

    A Jacobi master applies each force for the length of the next step. Whatever those lengths are, the body then
    gets the impulse that the wheel gave. It is 0 when the steps are even.
    """
    return where(step < H, 1 - step / H, 0.0)


def is_slowing(velocity: Value, last_velocity: Value, last_step: Value, H: Value) -> Value:
    """Whether the hub is on its way to rest, within some twenty long steps."""
    return velocity * (last_velocity - velocity) * H > 0.05 * velocity**2 * last_step


def skidding_speed(peak_friction: Value, H: Value) -> Value:
    """Somewhat above the speed at which the held tread's damper alone asks for all the grip."""
    return 1.25 * GRAVITY * peak_friction * H / HOLDING_GAIN


def braked_to_rest(velocity: Value, brake_friction: Value, peak_friction: Value, H: Value) -> Value:
    """1 at rest with the brake on, and 0 where brake and tire are too weak to stop the hub within a few steps."""
    deceleration = GRAVITY * minimum(brake_friction, peak_friction)
    return near_zero(velocity, maximum(2.5 * deceleration * H / HOLDING_GAIN, TINY)) * (deceleration * H > 0)


def too_heavy_to_follow(wheel_mass: Value, load: Value) -> Value:
    """1 for a wheel whose inertia, as a mass at the road, nears the mass that it carries. It holds the hub too."""
    return clamp(4 * wheel_mass * GRAVITY / maximum(load, TINY) - 2, 0.0, 1.0)


def softening(active: Value, holding: Value, arriving: Value, slip_stiffness: Value, H: Value) -> Softening:
    """The tread whose damper is HOLDING_GAIN m/H. A spring wound up during a stop would pull the body back."""
    return Softening(active, holding * GRAVITY * slip_stiffness * H / HOLDING_GAIN, MEMORY_STEPS * H, 1 - arriving)


def least_carcass_damping(stiffness: Value, holding: Value, H: Value) -> Value:
    """A spring that acts 1.5 steps late is a negative damper of 1.5 H × stiffness. This outweighs it."""
    return 3 * H * stiffness * holding


def widest_rolling_threshold(rolling_coefficient: Value, H: Value) -> Value:
    """The threshold at which rolling resistance near rest is a damper of ROLLING_GAIN m/H."""
    return 4 * rolling_coefficient * GRAVITY * H / ROLLING_GAIN
