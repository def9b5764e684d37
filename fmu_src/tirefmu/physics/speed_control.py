"""How a driver works the pedals: following a speed, and turning one signed torque into drive and brakes."""

from collections.abc import Sequence
from typing import NamedTuple

from tirefmu.physics.maths import Value, absolute, clamp, maximum, minimum, sign, where

CRAWLING_SPEED = 0.5  # m/s
"""Below it the driver may change between forward and reverse, and regeneration fades out."""

HOLDING_DECELERATION = 3.0  # m/s²
"""What the brakes could give at rest beyond the slope's need."""

WINDUP_MARGIN = 0.2  # m/s²
"""The integral stops once the car gets this much less than the driver asks for."""


class Torques(NamedTuple):
    """At all wheels together."""

    propelling: Value
    """At least 0, in the direction of travel."""
    braking: Value
    """At least 0, of friction and regeneration together."""


def wanted_acceleration(error: Value, feedforward: Value, trim: Value, response_time: Value) -> Value:
    return feedforward + error / response_time + trim


def trim_rate(error: Value, shortfall: Value, response_time: Value) -> Value:
    """The integral that damps the loop critically. `shortfall` is the acceleration asked for, but not given."""
    freedom = where(error * shortfall > 0, maximum(1 - absolute(shortfall) / WINDUP_MARGIN, 0.0), 1.0)
    return freedom * error / (2 * response_time) ** 2


def travel_direction(velocity: Value, intent: Value) -> Value:
    """1 forward and -1 in reverse. A car that is to turn back is first braked to a crawl."""
    return sign(where(absolute(velocity) > CRAWLING_SPEED, velocity, intent))


def pedal_torques(demand: Value, direction: Value) -> Torques:
    return Torques(maximum(direction * demand, 0.0), maximum(-direction * demand, 0.0))


def available_torque(most_torque: Value, most_power: Value, wheel_speed: Value) -> Value:
    """Constant torque, and then constant power. A power of 0 is no limit."""
    power = most_torque * absolute(wheel_speed)
    return where((most_power > 0) * power > most_power, most_power / absolute(wheel_speed), most_torque)


def regeneration(wanted: Value, available: Value, velocity: Value) -> Value:
    """The drive's braking torque, positive against forward motion. It cannot hold a car at rest."""
    return minimum(wanted, available) * clamp(velocity / CRAWLING_SPEED, -1.0, 1.0)


def axle_shares(ratios: Sequence[Value], loads: Sequence[Value]) -> list[Value]:
    """In the given ratios or, where all are 0, in those of the axles' loads."""
    even = [(load + 1.0) / (sum(loads) + len(loads)) for load in loads]  # the newton is for a car in the air
    return [where(sum(ratios) > 0, ratio / sum(ratios), share) for ratio, share in zip(ratios, even, strict=True)]


def slip_relief(slip: Value, limit: Value) -> Value:
    """The share of its torque that a wheel keeps: all up to 0.8 `limit`, and none from 1.2 `limit`."""
    return where(slip <= 0.8 * limit, 1.0, where(slip >= 1.2 * limit, 0.0, 3 - 2.5 * slip / limit))
