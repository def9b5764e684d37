"""What a vehicle's suspension tables decide: FullCar's maps, and defaults for the simpler models' geometry."""

from collections.abc import Mapping
from statistics import fmean

from tirefmu.core.errors import ModelError
from tirefmu.files.suspension import AxleSuspension, Stance, axle_suspension
from tirefmu.files.suspension_tables import AXLES, SuspensionTables
from tirefmu.physics.carrier import roll_centre_height
from tirefmu.physics.springs import axle_roll_stiffness
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.vehicle import Vehicle

ACKERMANN_AT = 0.5
"""The share of full lock at which HandlingCar's `ackermann` matches the linkage."""


class Suspensions:
    """Both axles' suspensions, solved. `values` are the vehicle's other settings, by FMI name."""

    def __init__(self, tables: SuspensionTables, values: Mapping[str, float]) -> None:
        self._values = values
        body = Vehicle.configured({f"axle_x[{j}]": values[f"axle_x[{j}]"] for j in AXLES if f"axle_x[{j}]" in values})()
        self.wheelbase: float = body.axle_x[0] - body.axle_x[1]
        self.axles: dict[int, AxleSuspension] = {}
        for j, place in AXLES.items():
            table = tables.of_axle.get(j, {})
            track = (
                2 * table["wheel_centre"][1] if "wheel_centre" in table else values.get("track_width", body.track_width)
            )
            statics = (values.get(f"static_{angle}[{j}]", 0.0) for angle in ("toe", "camber"))
            stance = Stance(self._of_tire(j, "radius"), values.get(f"track[{j}]") or track, *statics)
            try:
                self.axles[j] = axle_suspension(table, stance, is_front=j == 1)
            except ModelError as error:
                raise ModelError(f"suspension[{j}], the {place} left and right corners: {error}") from None

    def _of_tire(self, axle: int, name: str) -> float:
        return self._values.get(f"tire[{axle}].{name}", self._values.get(name, getattr(Tire, name).start))

    def start_values(self) -> dict[str, float]:
        """Only what the tables speak of, so that a table with one key changes one thing in a built FMU."""
        values: dict[str, float] = {}
        for j, axle in self.axles.items():
            p, (radius, track, _, _) = axle.parameters, axle.stance
            values |= {f"suspension[{j}].{name}": getattr(p, name) for name in sorted(axle.decided)}
            if "y_1_0" in axle.decided:
                values[f"roll_centre_height[{j}]"] = roll_centre_height(axle.carrier(0.0), radius, track)
            if any({"wheel_rate", "anti_roll_stiffness"} & other.decided for other in self.axles.values()):
                tire_rate = self._of_tire(j, "count") * self._of_tire(j, "VERTICAL_STIFFNESS")
                values[f"roll_stiffness[{j}]"] = axle_roll_stiffness(
                    p.wheel_rate, p.anti_roll_stiffness, tire_rate, track
                )
            if axle.linkage:
                values[f"track[{j}]"] = track
                values["track_width"] = fmean(other.stance.track for other in self.axles.values())
        front = self.axles[1]
        if front.linkage:
            values["ackermann"] = front.steering(ACKERMANN_AT * front.parameters.rack_travel, self.wheelbase).ackermann
        if front.steering_ratio:
            values["steering_ratio"] = front.steering_ratio
        return values
