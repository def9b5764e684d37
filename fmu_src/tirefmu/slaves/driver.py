"""Driver: targets and the car's motion in, pedals, torques and steering out."""

from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Output
from tirefmu.slaves import turning_body, vehicle  # not the classes: pythonfmu would take one for this file's model
from tirefmu.slaves.driver_controls import Pedals, Steering


class Driver(Pedals, Steering, Slave):
    """A driver who follows a speed and a path, or passes open-loop commands on.

    Its inputs from the car and its outputs to the car have the car's names, and it takes the car's vehicle file.
    With e = target_speed - velocity, τ = `speed_response_time` and θ the slope:

        torque_demand = mass wheel_radius (target_acceleration + g sin θ + e/τ + ∫e dt/(2τ)²)

    A demand along the direction of travel opens the throttle, and one against it brakes. A target of 0 with a rate
    of 0 holds the car on its brakes.

    The path is the arc through (`path_x`, `path_y`), so a line or a circle needs constant inputs only. With n the
    `path_error`, s the distance driven and L = `look_ahead_time` |velocity|, the driver steers for the curvature

        path_curvature + path_curvature_rate preview_distance - 2 (n + L dn/ds)/L²

    and makes up for understeer from the yaw rate, and by an integral.
    """

    axles = 2

    velocity = Input("m/s", "The car's forward speed", display="km/h")
    lateral_velocity = Input("m/s", "The car's speed to the left")
    x = Input("m", "The car's position")
    y = Input("m", "The car's position")
    yaw = Input("rad", "The car's heading", display="deg")
    yaw_rate = Input("rad/s", "The car's yaw rate")
    Fz_axle = Input("N", "Load on the axle, by which torques are shared unless shares are given", per="axles")
    slope_percent = vehicle.Vehicle.slope_percent

    axle_torque = Output("N.m", "Drive torque of the axle, positive forward", per="axles")
    brake_torque = Output("N.m", "Brake torque of the axle", per="axles")

    mass = vehicle.Vehicle.mass
    gravity = vehicle.Vehicle.gravity
    wheel_radius = vehicle.Vehicle.wheel_radius
    axle_x = vehicle.Vehicle.axle_x
    com_x = vehicle.Vehicle.com_x
    steering_ratio = turning_body.TurningBody.steering_ratio

    def equations(self) -> None:
        target = self.target_speed
        self.work_pedals(target, self.mass, self.wheel_radius, self.velocity / self.wheel_radius)
        self.axle_torque = [share * self.drive_torque_demand for share in self.drive_shares]
        self.brake_torque = [share * self.brake_torque_demand for share in self.brake_shares]
        self.learn_speed(target, self.drive_torque_demand, self.brake_torque_demand, self.mass * self.wheel_radius)
        self.steering_wheel_angle = self.steering_command + self.hands
        self.follow_the_path()
