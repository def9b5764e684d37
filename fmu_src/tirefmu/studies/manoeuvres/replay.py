"""The 3D replay of a report: the run's poses and forces, for templates/replay.js to draw with Plotly."""

from typing import Any

import numpy as np
from markupsafe import Markup

from tirefmu.core.extras import needing_extra
from tirefmu.studies.fmu import Array
from tirefmu.studies.manoeuvres.running import ManoeuvreResult
from tirefmu.studies.report import templates

with needing_extra("drive"):
    from plotly.offline import get_plotlyjs

FRAME_TIME = 0.01  # s
MOST_FRAMES = 6000

_BODY = ("x", "y", "z", "roll", "pitch", "yaw", "velocity", "steering_wheel_angle", "lateral_acceleration")
_WHEEL = ("steer_angle", "inclination", "travel", "road_height", "force", "lateral_force", "Fz")


def replay_html(result: ManoeuvreResult) -> Markup:
    template = templates.get_template("replay.html.jinja")
    return Markup(template.render(plotly=Markup(get_plotlyjs()), scene=_scene(result)))


def _scene(result: ManoeuvreResult) -> dict[str, Any]:
    run, car, ground = result.run, result.car, result.manoeuvre.ground(result.car)
    times = run["time"]
    frames = np.linspace(0.0, times[-1], int(np.clip(round(times[-1] / FRAME_TIME) + 1, 2, MOST_FRAMES)))

    def sampled(values: Array | None, decimals: int = 4) -> Any:
        """A signal that this model lacks is 0."""
        return 0 if values is None else np.interp(frames, times, values).round(decimals).tolist()

    wheels = []
    for (wheel, (x, y)), radius in zip(car.wheels.items(), np.repeat(car.per_axle("tire[{}].radius"), 2), strict=True):
        speed = run[f"wheel_speed_{wheel}"]
        spin = np.append(0.0, np.cumsum((speed[1:] + speed[:-1]) / 2 * np.diff(times)))
        ports = {port: sampled(run.get(f"{port}_{wheel}"), 0 if port in _WHEEL[-3:] else 4) for port in _WHEEL}
        wheels.append({"x": x, "y": y, "radius": radius, "spin": sampled(spin, 3), **ports})
    return {
        "duration": times[-1],
        "body": {name: sampled(run.get(name)) for name in _BODY},
        "height": np.mean(car.per_axle("tire[{}].radius")) + car.laden.z,
        "wheelLoad": car.laden.mass * car.values["gravity"] / len(wheels),
        "wheels": wheels,
        "target": np.round(ground.target, 3).tolist(),
        "cones": np.round(ground.cones, 3).tolist(),
        "slipperySide": ground.slippery_side,
    }
