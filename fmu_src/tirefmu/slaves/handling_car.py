"""HandlingCar: a CorneringVehicle on its CorneringTires, in one FMU."""

from dataclasses import replace

from tirefmu.slaves.cornering_car import CorneringCar
from tirefmu.slaves.planar_body import PlanarBody


class HandlingCar(CorneringCar, PlanarBody):
    """A car that turns, in one FMU: steering and torques in, motion in the road's plane out. It takes any step.

    On two axles it has seven degrees of freedom: surge, sway, yaw and four wheel spins. The body is CorneringVehicle
    and each wheel is a CorneringTire; their equations, signs and names hold here. Drive, brakes and differentials are
    Car's, with all its ports and parameters.

    Load transfer is quasi-static, along and across. A wheel may lift; a rollover stops the run with a message.
    """

    # While the car rolls, a sub-step is a tenth cheaper without these two in its Jacobian.
    lagged_force = replace(PlanarBody.lagged_force, usually_stiff=False, within=5.0)
    lagged_roll_moment = replace(PlanarBody.lagged_roll_moment, usually_stiff=False, within=5.0)

    def move(self) -> None:
        self.read_wheels()
        super().move()
