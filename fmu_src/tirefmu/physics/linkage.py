"""Where a left wheel's carrier is, for a given travel and rack position, solved from the linkage's hard points.

The carrier is a rigid body with six freedoms. Links and struts take five, and the travel (the rise of the wheel
centre) the last. Points are NumPy arrays in the body's axes, as they lie at no travel with the rack centred.
Every function takes many positions at once, along the first axis. A position out of the linkage's reach gives NaN.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

LEFT, UP = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0])
STAGES, NEWTON_STEPS = 8, 4
CLOSED = 1e-8  # m: the gap that a joint may keep


class Pose(NamedTuple):
    """A rigid motion: the point `origin` moves to `position`, and all else turns about it by `rotation`."""

    origin: Array
    position: Array
    rotation: Array

    def of(self, point: Array) -> Array:
        return self.position + self.rotation @ (point - self.origin)


class Restraint(NamedTuple):
    """The carrier must move by `gap` along `direction`, at the point `at`."""

    at: Array
    direction: Array
    gap: Array


@dataclass(frozen=True)
class Link:
    """A rod with a ball joint at each end: `inner` on the body, or on the rack, and `outer` on the carrier."""

    inner: Array
    outer: Array
    on_rack: bool = False

    def ends(self, carrier: Pose, rack: Array) -> tuple[Array, Array]:
        return self.inner + self.on_rack * rack[:, None] * LEFT, carrier.of(self.outer)

    def restraints(self, carrier: Pose, rack: Array) -> list[Restraint]:
        inner, outer = self.ends(carrier, rack)
        return [Restraint(outer, unit(outer - inner), length(self.outer - self.inner) - length(outer - inner))]

    def pose(self, carrier: Pose, rack: Array) -> Pose:
        """The rod is taken not to spin about its own length."""
        inner, outer = self.ends(carrier, rack)
        before, after = unit(self.outer - self.inner), unit(outer - inner)
        normal = np.cross(before, after)
        return Pose(self.inner, inner, turned(normal / np.sinc(np.arcsin(length(normal)) / np.pi)[:, None]))


@dataclass(frozen=True)
class Wishbone:
    """An arm that hinges on the body through `front` and `rear`. It acts as two links that meet at `outer`."""

    front: Array
    rear: Array
    outer: Array

    def restraints(self, carrier: Pose, rack: Array) -> list[Restraint]:
        return [Link(inner, self.outer).restraints(carrier, rack)[0] for inner in (self.front, self.rear)]

    def pose(self, carrier: Pose, rack: Array) -> Pose:
        hinge = unit(self.front - self.rear)
        before, after = (np.cross(hinge, end - self.rear) for end in (self.outer, carrier.of(self.outer)))
        angle = np.arctan2(np.cross(before, after) @ hinge, after @ before)
        return Pose(self.rear, self.rear, turned(angle[:, None] * hinge))


@dataclass(frozen=True)
class Strut:
    """MacPherson's strut: a line fixed in the carrier, from `bottom`, slides through the ball joint `top`."""

    top: Array
    bottom: Array

    def restraints(self, carrier: Pose, rack: Array) -> list[Restraint]:
        across = np.linalg.svd((self.top - self.bottom)[None])[2][1:]
        miss, at = self.top - carrier.of(self.top), np.broadcast_to(self.top, carrier.position.shape)
        return [Restraint(at, d, np.vecdot(miss, d)) for d in (carrier.rotation @ normal for normal in across)]


@dataclass(frozen=True)
class Rocker:
    """A lever on the body that turns about `axis` through `pivot`, moved by a pushrod or a pullrod."""

    pivot: Array
    axis: Array
    rod_inner: Array
    rod_outer: Array

    def pose(self, rod_outer: Array) -> Pose:
        """The rod keeps its length where a cos(angle) + b sin(angle) = c. Of the two roots, the built one counts."""
        lever, reach = self.rod_inner - self.pivot, rod_outer - self.pivot
        along, sideways = (lever @ self.axis) * self.axis, np.cross(self.axis, lever)
        a, b = reach @ (lever - along), reach @ sideways
        c = (length(reach) ** 2 + lever @ lever - length(self.rod_outer - self.rod_inner) ** 2) / 2 - reach @ along
        built = np.sign((self.rod_outer - self.pivot) @ sideways)
        with np.errstate(invalid="ignore", divide="ignore"):
            angle = np.arctan2(b, a) - built * np.arccos(c / np.hypot(a, b))
        return Pose(self.pivot, self.pivot, turned(angle[:, None] * self.axis))


@dataclass(frozen=True)
class Linkage:
    wheel_centre: Array
    members: tuple[Link | Wishbone | Strut, ...]
    spring_fixed: Array
    spring_moving: Array
    """On the rocker, if there is one."""
    mount: Link | Wishbone | None = None
    """What carries the spring's moving end, or the pushrod. None is the carrier."""
    rocker: Rocker | None = None

    def carrier(self, travel: Array, rack: Array) -> Pose:
        """Newton's method, in stages from the design position, so that it stays with the linkage as it was built."""
        count = len(travel)
        pose = Pose(self.wheel_centre, np.tile(self.wheel_centre, (count, 1)), np.tile(np.eye(3), (count, 1, 1)))
        handedness = np.sign(np.linalg.det(self._closure(pose, 0 * travel, 0 * rack)[0]))
        reached = np.full(count, True)
        for share in np.linspace(0, 1, STAGES + 1)[1:]:
            for _ in range(NEWTON_STEPS):
                lines, gaps = self._closure(pose, share * travel, share * rack)
                # The determinant changes sign where the linkage passes through a dead point.
                reached &= np.linalg.det(lines) * handedness > 1e-9
                lines[~reached], gaps[~reached] = np.eye(6), 0.0
                move: Array = np.linalg.solve(lines, gaps[..., None])[..., 0].astype(float)
                pose = Pose(pose.origin, pose.position + move[:, :3], turned(move[:, 3:]) @ pose.rotation)
        reached &= np.abs(self._closure(pose, travel, rack)[1]).max(axis=1) < CLOSED
        pose.position[~reached] = np.nan
        return pose

    def _closure(self, pose: Pose, travel: Array, rack: Array) -> tuple[Array, Array]:
        """Six equations in the carrier's small shift and turn: each restraint's line, and its gap."""
        rise = self.wheel_centre[2] + travel - pose.position[:, 2]
        restraints = [Restraint(pose.position, np.broadcast_to(UP, pose.position.shape), rise)]
        restraints += [restraint for member in self.members for restraint in member.restraints(pose, rack)]
        at, direction, gaps = (np.stack(column, axis=1) for column in zip(*restraints, strict=True))
        return np.concatenate([direction, np.cross(at - pose.position[:, None], direction)], axis=2), gaps

    def spring_path(self, carrier: Pose, rack: Array) -> list[Array]:
        """The pushrod's outer and inner end, if there is one, and last the spring's moving end."""
        mount = self.mount.pose(carrier, rack) if self.mount else carrier
        if not self.rocker:
            return [mount.of(self.spring_moving)]
        rod_outer = mount.of(self.rocker.rod_outer)
        rocker = self.rocker.pose(rod_outer)
        return [rod_outer, rocker.of(self.rocker.rod_inner), rocker.of(self.spring_moving)]

    def compression(self, carrier: Pose, rack: Array) -> Array:
        moved = self.spring_path(carrier, rack)[-1]
        return length(self.spring_moving - self.spring_fixed) - length(moved - self.spring_fixed)

    def motion(self, travel: Array, rack: Array, static_toe: float, static_camber: float) -> dict[str, Array]:
        """The changes from the design position that `wheel_maps` describes."""
        carrier = self.carrier(travel, rack)
        wheel = (
            carrier.rotation @ turned(np.array([0.0, 0.0, -static_toe])) @ turned(np.array([-static_camber, 0.0, 0.0]))
        )
        x, y, _ = (carrier.position - self.wheel_centre).T
        return {
            "x": x,
            "y": y,
            "toe": np.arctan2(wheel[:, 0, 1], wheel[:, 1, 1]) - static_toe,
            "camber": -np.arcsin(wheel[:, 2, 1]) - static_camber,
            "caster": np.arctan2(wheel[:, 2, 0], wheel[:, 2, 2]),
            "spring": self.compression(carrier, rack),
        }


def length(vector: Array) -> Array:
    return np.asarray(np.linalg.norm(vector, axis=-1))


def unit(vector: Array) -> Array:
    return vector / length(vector)[..., None]


def turned(rotation_vector: Array) -> Array:
    """The matrix of a turn about the vector, by its length (Rodrigues' formula)."""
    angle = length(rotation_vector)[..., None, None]
    cross = np.cross(np.eye(3), rotation_vector[..., None, :])
    return np.asarray(
        np.eye(3) + np.sinc(angle / np.pi) * cross + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * cross @ cross
    )
