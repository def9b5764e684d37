"""What `tirefmu suspension` shows: figures at the design position, curves from the FMU's own maps, and drawings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tirefmu.files.suspension import AxleSuspension
from tirefmu.files.suspension_tables import AXLES
from tirefmu.files.suspension_values import Suspensions
from tirefmu.physics.carrier import contact_patch, roll_centre_height
from tirefmu.physics.linkage import Array, Link, Linkage, Strut, Wishbone
from tirefmu.physics.wheel_maps import MAPS
from tirefmu.studies.report import Section, panels

SMALL = 1e-4  # m, for slopes
VIEWS = {"from behind": (1, 2), "from the left": (0, 2), "from above": (1, 0)}
COLOURS = {"arms and links": "0.2", "tie rod": "C3", "carrier": "0.6", "pushrod and rocker": "C0", "spring": "C2"}


def travel_curves(axle: AxleSuspension, travel: Array) -> dict[str, Array]:
    """With both wheels alike, and the rack centred."""
    carrier, (radius, track, _, _) = axle.carrier(travel), axle.stance
    outward = contact_patch(carrier, radius).y - contact_patch(axle.carrier(0.0), radius).y
    return {
        "camber (°)": np.degrees(carrier.camber),
        "toe-in (°)": np.degrees(carrier.toe),
        "track change (mm)": 2000 * outward,
        "motion ratio": axle.motion_ratio * carrier.per_travel.compression,
        "roll centre height (mm)": 1000 * roll_centre_height(carrier, radius, track),
        "wheel centre, forward (mm)": 1000 * carrier.centre.x,
    }


def figures(axle: AxleSuspension, wheelbase: float) -> dict[str, str]:
    p, near = axle.parameters, travel_curves(axle, np.array([-SMALL, 0.0, SMALL]))
    slope = {name: (curve[2] - curve[0]) / (2 * SMALL) for name, curve in near.items()}
    found = {
        "track (mm)": f"{1000 * axle.stance.track:.0f}",
        "camber gain (°/m)": f"{slope['camber (°)']:z.1f}",
        "bump steer, toe-in (°/m)": f"{slope['toe-in (°)']:z.2f}",
        "roll centre height (mm)": f"{near['roll centre height (mm)'][1]:z.1f}",
        "motion ratio": f"{axle.motion_ratio:.3f}",
        "wheel rate (N/mm)": f"{p.wheel_rate / 1000:.1f}",
    }
    if p.rack_travel:
        found |= _steering_axis(axle)
        lock = axle.steering(p.rack_travel, wheelbase)
        found["full lock, inner and outer (°)"] = f"{np.degrees(lock.inner):.1f}, {np.degrees(lock.outer):.1f}"
        found["Ackermann at full lock (%)"] = f"{100 * lock.ackermann:z.0f}"
    if axle.steering_ratio:
        found["steering ratio"] = f"{axle.steering_ratio:.2f}"
    if axle.misfit:
        worst = {unit: max([0, *(e for n, e in axle.misfit.items() if MAPS[n].unit == unit)]) for unit in ("rad", "m")}
        found["worst error of the maps (°, mm)"] = f"{np.degrees(worst['rad']):.3f}, {1000 * worst['m']:.3f}"
    return found


def _steering_axis(front: AxleSuspension) -> dict[str, str]:
    """The line about which the rack turns the wheel, with the spring held at its length."""
    carrier = front.carrier(0.0)
    arm, share = contact_patch(carrier, front.stance.radius), carrier.per_rack.compression
    turn = carrier.per_rack.turn - carrier.per_travel.turn * share
    patch = carrier.per_rack.velocity(arm) - carrier.per_travel.velocity(arm) * share
    return {
        "caster (°)": f"{np.degrees(np.arctan(-turn.x / turn.z)):z.1f}",
        "kingpin inclination (°)": f"{np.degrees(np.arctan(-turn.y / turn.z)):z.1f}",
        "trail (mm)": f"{-1000 * patch.y / turn.z:z.1f}",
        "scrub radius (mm)": f"{-1000 * patch.x / turn.z:z.1f}",
    }


def summary(car: Suspensions, doubts: Sequence[str] = ()) -> Section:
    axles = car.axles
    columns = [figures(axle, car.wheelbase) for axle in axles.values()]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [(name, *(column.get(name, "") for column in columns)) for name in names]
    notes = [
        f"track[{j}] moves the {AXLES[j]} linkage {1000 * shift:z.1f} mm outward from its hard points."
        for j, axle in axles.items()
        if axle.linkage and abs(shift := axle.stance.track / 2 - axle.linkage.wheel_centre[1]) > SMALL
    ]
    notes += [
        f"The {AXLES[j]} axle has no hard points, so it has no drawing{' or steering curves' * (j == 1)}."
        for j, axle in axles.items()
        if not axle.linkage
    ]
    return Section("At the design position", [("", *(AXLES[j] for j in axles)), *rows], [*doubts, *notes])


def plots(car: Suspensions) -> Iterator[Section]:
    axles = car.axles
    yield Section("Travel", figure=_travel_figure(axles))
    if axles[1].parameters.rack_travel:
        note = "Ackermann is (cot outer - cot inner) × wheelbase/track: 0 % is parallel, and 100 % rolls without slip."
        yield Section("Steering", notes=[note], figure=_steering_figure(axles[1], car.wheelbase))
    for j, axle in axles.items():
        if axle.linkage:
            note = "At the design position and, faintly, in full bump."
            yield Section(f"The {AXLES[j]} left corner", notes=[note], figure=_drawing(axle, axle.linkage))


def _travel_figure(axles: Mapping[int, AxleSuspension]) -> Any:
    travels = {j: np.linspace(-a.parameters.rebound_travel, a.parameters.bump_travel, 81) for j, a in axles.items()}
    curves = {j: travel_curves(axle, travels[j]) for j, axle in axles.items()}
    figure, plots = panels([("travel, bump positive (mm)", name) for name in next(iter(curves.values()))])
    for j, of_axle in curves.items():
        for plot, curve in zip(plots, of_axle.values(), strict=True):
            plot.plot(1000 * travels[j], curve.round(9), "-" if j == 1 else "--", color=f"C{j - 1}", label=AXLES[j])
    plots[0].legend()
    return figure


def _steering_figure(front: AxleSuspension, wheelbase: float) -> Any:
    rack = np.linspace(0.05, 1, 60) * front.parameters.rack_travel
    turn = front.steering(rack, wheelbase)
    figure, plots = panels([("rack (mm)", name) for name in ("steer angle (°)", "Ackermann (%)", "camber (°)")])
    wheels = {
        "inner wheel": (turn.inner, turn.inner_camber, "C2"),
        "outer wheel": (turn.outer, turn.outer_camber, "C3"),
    }
    for label, (steer, camber, colour) in wheels.items():
        plots[0].plot(1000 * rack, np.degrees(steer), color=colour, label=label)
        plots[2].plot(1000 * rack, np.degrees(camber), color=colour)
    plots[1].plot(1000 * rack, 100 * turn.ackermann)
    plots[0].legend()
    return figure


def _drawing(axle: AxleSuspension, linkage: Linkage) -> Any:
    figure, plots = panels([(f"{'xyz'[across]} (mm)", f"{'xyz'[up]} (mm)") for across, up in VIEWS.values()])
    figure.set_figheight(4.6)
    poses = [
        (list(_lines(axle, linkage, travel)), alpha) for travel, alpha in ((axle.parameters.bump_travel, 0.2), (0, 1))
    ]
    for plot, (view, (across, up)) in zip(plots, VIEWS.items(), strict=True):
        for lines, alpha in poses:
            for part, line in lines:
                style = {"color": COLOURS[part], "marker": "o", "ms": 3.5} if part else {"color": "0.75", "lw": 1}
                plot.plot(1000 * line[:, across], 1000 * line[:, up], alpha=alpha, label=part * (alpha == 1), **style)
        plot.set_aspect("equal", adjustable="datalim")
        plot.set_title(view, fontsize="medium")
        plot.invert_xaxis()
    handles, labels = plots[0].get_legend_handles_labels()
    by_label = dict(zip(labels, handles, strict=True))
    figure.legend(by_label.values(), by_label, loc="lower center", ncols=len(by_label), frameon=False, borderpad=0)
    return figure


def _lines(axle: AxleSuspension, linkage: Linkage, travel: float) -> Iterator[tuple[str, Array]]:
    """Polylines, each with what it is part of. The wheel's outline has no name."""
    rack = np.zeros(1)
    pose = linkage.carrier(np.array([travel]), rack)
    centre = pose.position[0]
    yield "", centre + _rim(axle, travel)
    for member in linkage.members:
        joint = pose.of(member.bottom if isinstance(member, Strut) else member.outer)[0]
        yield "carrier", np.array([centre, joint])
        if isinstance(member, Wishbone):
            yield "arms and links", np.array([member.front, joint, member.rear])
        elif isinstance(member, Link):
            yield "tie rod" if member.on_rack else "arms and links", np.array([member.inner, joint])
        else:
            yield "arms and links", np.array([member.top, joint])
    path = [point[0] for point in linkage.spring_path(pose, rack)]
    if linkage.rocker:
        yield "pushrod and rocker", np.array([*path, linkage.rocker.pivot, path[1]])
    yield "spring", np.array([path[-1], linkage.spring_fixed])


def _rim(axle: AxleSuspension, travel: float) -> Array:
    axis = np.array([*axle.carrier(travel).axis])
    _, first, second = np.linalg.svd(axis[None])[2]
    around = np.linspace(0, 2 * np.pi, 73)[:, None]
    return np.asarray(axle.stance.radius * (np.cos(around) * first + np.sin(around) * second))
