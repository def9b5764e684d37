"""The keys of a vehicle file: which there are, what their lists and indices mean, and how many axles they imply."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes, unknown_name
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Count, Declaration, Input, Parameter
from tirefmu.files.quantities import number_for
from tirefmu.slaves.catalog import MODELS
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.tire_laws import EVERY_LAW
from tirefmu.slaves.vehicle import MOST_AXLES, Vehicle

_AXLES = Count("Number of axles", at_least=2, at_most=MOST_AXLES)
_KEY = re.compile(r"(?P<tire>tire(?:\[(?P<axle>\d{1,9})\])?\.)?(?P<name>\w+)(?:\[(?P<element>\d{1,9})\])?")


@dataclass
class AxleCount:
    """What the entries so far say of the number of axles."""

    stated: int | None = None
    lengths: dict[str, int] = field(default_factory=dict)
    """Of each list, by its key."""
    indices: dict[str, int] = field(default_factory=dict)

    def state(self, value: Any) -> None:
        self.stated = int(number_for("axles", _AXLES, value))

    def agreed(self) -> int:
        count = self.stated or max([Vehicle.axles, *(self.lengths or self.indices).values()])
        for key, length in self.lengths.items():
            if length != count:
                raise ModelError(f"{key} must list one value for each of the {count} axles, not {length}")
        for key, index in self.indices.items():
            if index > count:
                raise ModelError(f"{key} names axle {index}, but the vehicle has {count}")
        return int(number_for("axles", _AXLES, count))


class Keys:
    """The parameters and inputs of our models, and of users' subclasses of them."""

    def __init__(self, own_models: Iterable[type[Slave]] = ()) -> None:
        of_laws = (item for mixin in EVERY_LAW for item in attributes(mixin).items())
        self.tire: dict[str, Declaration] = {key: x for key, x in of_laws if isinstance(x, Parameter) and not x.per}
        self.body: dict[str, Declaration] = {}
        for model in (*MODELS.values(), *own_models):
            settable = {name: x for name, x in attributes(model).items() if isinstance(x, Input | Parameter)}
            (self.tire if issubclass(model, Tire) else self.body).update(settable)

    @property
    def all(self) -> dict[str, Declaration]:
        return self.tire | self.body

    def scalars(self, key: str, value: Any, axles: AxleCount) -> Iterator[tuple[str, float]]:
        """The FMI names and the numbers of one entry. `axles` learns what its form says of their number."""
        parts = _KEY.fullmatch(key)
        name = parts["name"] if parts else key
        tire, body = self.tire, self.body
        if name == "tire":
            raise ModelError(f'{key} is no key: give each axle\'s tire in a list, as in tire = ["repeat", "repeat"]')
        is_list = isinstance(value, list | tuple)
        if parts and parts["tire"] and name not in tire:
            raise unknown_name(name, "a parameter or input of a tire", tire)
        if not parts or name not in tire | body:
            raise unknown_name(name, "a parameter or input of any model", [*tire, *body, "axles", "tire", "suspension"])
        if parts["axle"] and parts["element"]:
            raise ModelError(f"{key} has two indices")
        index = parts["axle"] or parts["element"]
        for_tire = bool(parts["tire"]) or name not in body or (name in tire and not index and not is_list)
        declaration = tire[name] if for_tire else body[name]
        pattern = f"tire[{{}}].{name}" if for_tire else f"{name}[{{}}]"
        has_elements = isinstance(declaration, Parameter) if for_tire else bool(declaration.per)

        if (index or is_list) and (not has_elements or (index and is_list)):
            raise ModelError(f"{key} takes one value, not a list" if is_list else f"{name} has no index")
        if is_list:
            axles.lengths[name] = len(value)
            yield from (
                (pattern.format(j), number_for(pattern.format(j), declaration, x)) for j, x in enumerate(value, 1)
            )
        elif index:
            if int(index) == 0:
                raise ModelError(f"{key}: axles count from 1, at the front")
            axles.indices[key] = int(index)
            yield pattern.format(int(index)), number_for(key, declaration, value)
        elif has_elements and not for_tire:
            raise ModelError(f"{name} has a value for each axle: give a list, or one axle's as {name}[1]")
        else:
            axles.lengths.pop(name, None)
            yield name, number_for(key, declaration, value)
