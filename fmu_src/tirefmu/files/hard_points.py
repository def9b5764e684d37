"""The hard points of one corner in a vehicle file, as a linkage. See docs/suspension.md."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.physics.linkage import Array, Link, Linkage, Rocker, Strut, Wishbone, length, unit

SAME_POINT = 1e-3  # m
LARGEST_CORNER = 3.0  # m
TRAILING = 0.1  # m
"""How far outside its other end a trailing link may meet the body."""

_LOWER, _UPPER = ((f"{arm}_front", f"{arm}_rear", f"{arm}_outer") for arm in ("lower_arm", "upper_arm"))
_TIE_ROD = ("tie_rod_inner", "tie_rod_outer")
_STRUT = ("strut_top", "strut_bottom")
_LINKS = {f"link_{n}": (f"link_{n}_inner", f"link_{n}_outer") for n in range(1, 5)}
_SPRING = ("spring_fixed", "spring_moving")
_ROCKER = ("pushrod_outer", "pushrod_inner", "rocker_pivot")

MEMBERS: dict[str, dict[str, tuple[str, ...]]] = {
    "macpherson": {"lower_arm": _LOWER, "strut": _STRUT, "tie_rod": _TIE_ROD},
    "double_wishbone": {"lower_arm": _LOWER, "upper_arm": _UPPER, "tie_rod": _TIE_ROD},
    "five_link": {**_LINKS, "tie_rod": _TIE_ROD},
}
"""For each type of linkage, the points of its members."""

MOUNTS = ("carrier", "lower_arm", "upper_arm", *_LINKS)
POINTS = (
    "wheel_centre",
    *_LOWER,
    *_UPPER,
    *_STRUT,
    *sum(_LINKS.values(), ()),
    *_TIE_ROD,
    *_SPRING,
    *_ROCKER,
    "rocker_axis",
)


def linkage_from(kind: str, mount: str, given: Mapping[str, Array]) -> Linkage:
    if mount not in ("carrier", *MEMBERS[kind]):
        raise ModelError(f"mounted_on = {mount!r}, but a {kind} has no such member")
    points = dict(given)
    has_rocker = any(name in points for name in (*_ROCKER, "rocker_axis"))
    if kind == "macpherson" and mount == "carrier" and not has_rocker:
        for spring, strut in zip(_SPRING, _STRUT, strict=True):
            if strut in points:
                points.setdefault(spring, points[strut])
    groups = [*MEMBERS[kind].values(), _SPRING, *([_ROCKER] if has_rocker else [])]
    _check(kind, points, groups)

    members = {name: _member(name, [points[point] for point in ends]) for name, ends in MEMBERS[kind].items()}
    carrying = members.get(mount)
    assert not isinstance(carrying, Strut)
    spring_fixed, spring_moving = (points[name] for name in _SPRING)
    rocker = _rocker(points) if has_rocker else None
    return Linkage(points["wheel_centre"], tuple(members.values()), spring_fixed, spring_moving, carrying, rocker)


def _check(kind: str, points: Mapping[str, Array], groups: list[tuple[str, ...]]) -> None:
    needed = ["wheel_centre", *sum(groups, ())]
    if stray := [name for name in points if name not in (*needed, "rocker_axis")]:
        raise ModelError(f"a {kind} has no {', '.join(stray)}")
    if missing := [name for name in needed if name not in points]:
        raise ModelError(f"a {kind} needs {', '.join(missing)}")
    if partial := [name for name, point in points.items() if np.isnan(point).any()]:
        raise ModelError(f"{partial[0]} needs all of x, y and z")
    centre = points["wheel_centre"]
    if centre[1] <= 0:
        raise ModelError(
            "wheel_centre must have y above 0: give the left corner, with y to the left of the centre line"
        )
    if centre[1] > LARGEST_CORNER:
        raise ModelError(
            f'wheel_centre is {centre[1]:g} m from the centre line: for millimetres, add point_unit = "mm"'
        )
    for name, point in points.items():
        if length(point - centre) > LARGEST_CORNER:
            raise ModelError(f"{name} is {length(point - centre):g} m from wheel_centre, over {LARGEST_CORNER:g} m")
    for group in (*groups, ("rocker_pivot", "rocker_axis")):
        for a, b in combinations([name for name in group if name in points], 2):
            if length(points[a] - points[b]) < SAME_POINT:
                raise ModelError(f"{a} and {b} are at the same place")


def doubts_about(points: Mapping[str, Any]) -> Iterator[str]:
    """Points that contradict their names. They can be solved, but may come from a tool with other axes."""
    for front, rear, _ in (_LOWER, _UPPER):
        if {front, rear} <= points.keys() and points[front][0] < points[rear][0]:
            yield f"{front} lies behind {rear}. x must point forward: if yours points backward, turn its sign"
    for inner, outer in (_TIE_ROD, *_LINKS.values()):
        if {inner, outer} <= points.keys() and points[inner][1] > points[outer][1] + TRAILING:
            yield f"{inner} lies farther out than {outer}: are they swapped? The inner one is on the body"


def _member(name: str, points: list[Array]) -> Link | Wishbone | Strut:
    if name.endswith("arm"):
        return Wishbone(*points)
    return Strut(*points) if name == "strut" else Link(points[0], points[1], on_rack=name == "tie_rod")


def _rocker(points: Mapping[str, Array]) -> Rocker:
    rod_outer, rod_inner, pivot = (points[name] for name in _ROCKER)
    if "rocker_axis" in points:
        return Rocker(pivot, unit(points["rocker_axis"] - pivot), rod_inner, rod_outer)
    normal = np.cross(unit(rod_inner - pivot), points["spring_moving"] - pivot)
    if length(normal) < SAME_POINT:
        raise ModelError("pushrod_inner, rocker_pivot and spring_moving are in line, so rocker_axis must be given")
    return Rocker(pivot, unit(normal), rod_inner, rod_outer)
