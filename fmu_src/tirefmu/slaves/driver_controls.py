"""What Driver and the driven cars share: the pedals and the steering wheel. Both read the car by its outputs' names."""

from functools import reduce
from typing import Any

from tirefmu.core.variables import Input, Output, Parameter, State
from tirefmu.physics import path_following, slope, speed_control
from tirefmu.physics.maths import Value, absolute, all_of, atan, clamp, cos, maximum, minimum, sign, sin, where

HANDS_TIME = 0.05  # s
"""The lag with which the steering wheel follows the driver's wish."""


class Pedals:
    """The driver's pedals."""

    follow_speed = Input("1", "1 follows target_speed; 0 passes the commands on", start=1.0, at_least=0.0, at_most=1.0)
    target_speed = Input("m/s", "Speed to follow, negative in reverse", display="km/h")
    target_acceleration = Input("m/s2", "Rate of target_speed")
    throttle_command = Input("1", "Open loop: the accelerator, negative in reverse", at_least=-1.0, at_most=1.0)
    brake_command = Input("1", "Open loop: the brake pedal", at_least=0.0, at_most=1.0)
    torque_command = Input("N.m", "Open loop: torque at all wheels together; positive drives, negative brakes")

    throttle = Output("1", "Accelerator pedal, from 0 to 1")
    brake = Output("1", "Brake pedal, from 0 to 1")
    direction = Output("1", "1 forward, -1 in reverse")
    torque_demand = Output("N.m", "Torque asked of all wheels together, positive forward")
    drive_torque_demand = Output("N.m", "The drive's part of it, regeneration included, positive forward")
    brake_torque_demand = Output("N.m", "The friction brakes' part of it, at least 0")
    wheel_speed_demand = Output("rad/s", "Wheel speed that gives target_speed (speed drive)", display="rpm")

    max_drive_torque = Parameter("N.m", "At all wheels together, at full throttle; 0 gives 1 g", at_least=0.0)
    max_power = Parameter("W", "At the wheels, at full throttle; 0 is no limit", at_least=0.0)
    max_brake_torque = Parameter("N.m", "At all wheels together, at full pedal; 0 gives 1.5 g", at_least=0.0)
    regen_fraction = Parameter("1", "Share of the braking that the drive takes", at_least=0.0, at_most=1.0)
    drive_share = Parameter("1", "Axle's share of the drive, as a ratio; all 0: by load", at_least=0.0, per="axles")
    brake_share = Parameter("1", "Axle's share of the brakes, as a ratio; all 0: by load", at_least=0.0, per="axles")
    speed_response_time = Parameter("s", "Time in which the driver makes up an error in speed", start=0.25, above=0.0)

    speed_trim = State("m/s2", "Acceleration that the driver has learnt to add", within=1e-3, relative=1e-3)

    def work_pedals(self: Any, target: Value, mass: Value, radius: Value, wheel_speed: Value) -> None:
        """Assign the pedals and the demands, for a car of this mass whose driven wheels have this radius and speed."""
        v, per_acceleration = self.velocity, mass * radius
        one_g = per_acceleration * self.gravity
        most_drive = where(self.max_drive_torque > 0, self.max_drive_torque, one_g)
        most_brake = where(self.max_brake_torque > 0, self.max_brake_torque, 1.5 * one_g)
        available = speed_control.available_torque(most_drive, self.max_power, wheel_speed)

        feedforward = self.target_acceleration + self.gravity * slope.sine_and_cosine(self.slope_percent)[0]
        wanted = speed_control.wanted_acceleration(target - v, feedforward, self.speed_trim, self.speed_response_time)
        # The speed at the step's start keeps a target that ends on 0, give or take rounding, from reversing.
        intent = where(self.target_speed == 0, self.target_acceleration, target + 1e-6 * self.target_speed)
        direction = where(self.follows_speed, speed_control.travel_direction(v, intent), sign(self.throttle_command))
        following = speed_control.pedal_torques(per_acceleration * wanted, direction)
        holding = 0.0, per_acceleration * (absolute(wanted) + speed_control.HOLDING_DECELERATION)
        commanded = (
            absolute(self.throttle_command) * available + maximum(self.torque_command, 0.0),
            self.brake_command * most_brake + maximum(-self.torque_command, 0.0),
        )
        propelling, braking = (
            where(self.follows_speed, where(self.holds, held, followed), command)
            for followed, held, command in zip(following, holding, commanded, strict=True)
        )
        self.torque_demand = where(self.follows_speed, per_acceleration * wanted, direction * (propelling - braking))

        propelling, braking = minimum(propelling, available), minimum(braking, most_brake)
        regenerating = speed_control.regeneration(self.regen_fraction * braking, available, v)
        self.throttle, self.brake, self.direction = propelling / available, braking / most_brake, direction
        self.drive_torque_demand = direction * propelling - regenerating
        self.brake_torque_demand = braking - absolute(regenerating)
        self.wheel_speed_demand = where(self.holds, 0.0, (target + self.speed_response_time * self.speed_trim) / radius)

    def learn_speed(self: Any, target: Value, drive: Value, brakes: Value, per_acceleration: Value) -> None:
        """`drive` and `brakes` are the torques that the wheels do get."""
        shortfall = (self.torque_demand - drive + self.direction * brakes) / per_acceleration
        rate = speed_control.trim_rate(target - self.velocity, shortfall, self.speed_response_time)
        self.der.speed_trim = where(self.follows_speed, where(self.holds, 0.0, rate), 0.0)

    @property
    def drive_shares(self: Any) -> list[Value]:
        return speed_control.axle_shares(self.drive_share, self.Fz_axle)

    @property
    def brake_shares(self: Any) -> list[Value]:
        return speed_control.axle_shares(self.brake_share, self.Fz_axle)

    @property
    def follows_speed(self) -> Value:
        return self.follow_speed > 0.5

    @property
    def holds(self) -> Value:
        return all_of(self.target_speed == 0, self.target_acceleration == 0)


class Steering:
    """The driver's steering."""

    follow_path = Input("1", "1 adds the steering that follows the path", at_least=0.0, at_most=1.0)
    steering_command = Input("rad", "Open loop: the steering wheel, positive to the left", display="deg")
    path_x = Input("m", "A point of the path, near the car")
    path_y = Input("m", "A point of the path, near the car")
    path_heading = Input("rad", "Where the car should point there", display="deg")
    path_curvature = Input("1/m", "Curvature there, positive when the centre is on the left")
    path_curvature_rate = Input("1/m2", "Its mean rate of change, per metre, over preview_distance")

    steering_wheel_angle = Output("rad", "Steering wheel, positive to the left", display="deg")
    path_error = Output("m", "Distance of the car to the left of the path")
    preview_distance = Output("m", "Where the driver reads the path's curvature, ahead of the centre of mass")

    preview_time = Parameter("s", "How far ahead the driver reads the path's curvature", start=0.15, at_least=0.0)
    look_ahead_time = Parameter("s", "How far ahead the driver aims to be back on the path", start=0.8, above=0.0)
    max_steering_wheel_angle = Parameter("rad", "Lock, in following a path", start=9.0, above=0.0, display="deg")

    hands = State("rad", "Steering that follows the path", within=1e-4, relative=1e-4)
    curvature_trim = State("1/m", "Curvature that the driver has learnt to add", within=1e-6, relative=1e-3)

    def follow_the_path(self: Any) -> None:
        v, rear = self.velocity, reduce(minimum, self.axle_x)
        wheelbase = reduce(maximum, self.axle_x) - rear
        path = path_following.Arc(self.path_x, self.path_y, self.path_heading, self.path_curvature)
        offset, heading = path_following.offset_and_heading(path, self.x, self.y)
        # The steering bends the rear axle's track, so the preview counts from there.
        self.path_error, self.preview_distance = offset, self.preview_time * v - (self.com_x - rear)

        look_ahead = maximum(self.look_ahead_time * absolute(v), 2 * wheelbase)
        pace = maximum(absolute(v), speed_control.CRAWLING_SPEED)
        drift = (v * sin(self.yaw - heading) + self.lateral_velocity * cos(self.yaw - heading)) / pace
        correction = path_following.correcting_curvature(offset, drift, look_ahead)
        wanted = self.path_curvature + self.path_curvature_rate * self.preview_distance + correction
        lacking = path_following.curvature_for_yaw_rate(wanted * v - self.yaw_rate, v)
        wish = self.steering_ratio * atan(wheelbase * (wanted + lacking + self.curvature_trim))
        reached = clamp(wish, -self.max_steering_wheel_angle, self.max_steering_wheel_angle)

        follows = self.follow_path > 0.5
        learning = correction * absolute(v) / (2 * look_ahead) * (1 - minimum(absolute(wish - reached), 1.0))
        self.der.hands = (where(follows, reached, 0.0) - self.hands) / HANDS_TIME
        self.der.curvature_trim = where(follows, learning, 0.0)
