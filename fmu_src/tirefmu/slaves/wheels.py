"""The wheels of a Vehicle on separate Tires. Their ports go by Car's names, so that the two can be swapped."""

from typing import NamedTuple

from tirefmu.slaves.car import INPUTS_OF_A_WHEEL, OUTPUTS_OF_A_WHEEL
from tirefmu.slaves.cornering_car import MOTION_OF_A_HUB


class Wheel(NamedTuple):
    side: str
    axle: int

    def port(self, tire_port: str) -> str:
        """The name that Car gives to a Tire's port."""
        renamed = {own: port for port, own in (INPUTS_OF_A_WHEEL | OUTPUTS_OF_A_WHEEL | MOTION_OF_A_HUB).items()}
        return f"{renamed.get(tire_port, tire_port)}_{self.side}[{self.axle}]"


def wheels_of(axles: int) -> list[Wheel]:
    return [Wheel(side, axle) for axle in range(1, axles + 1) for side in ("left", "right")]
