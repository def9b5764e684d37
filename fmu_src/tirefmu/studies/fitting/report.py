"""A fit against its data: errors, curves, and where each coefficient comes from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tirefmu.files.rig import CHANNELS, Channels
from tirefmu.studies.fitting.coverage import SMALL_SLIP, at_rows, level_gaps, levels, near_zero, sample
from tirefmu.studies.fitting.fit import CONDITIONS, Fit
from tirefmu.studies.fitting.stages import STAGES, Stage
from tirefmu.studies.report import Section, panels

_SHOWN = {
    "Fz": ("load", "N", 1.0),
    "slip": ("slip", "%", 100.0),
    "slip_angle": ("slip angle", "°", 180 / np.pi),
    "camber": ("camber", "°", 180 / np.pi),
    "pressure": ("pressure", "kPa", 1e-3),
}
_MOST_DOTS, _MOST_CURVES = 3000, 5


def summary(fit: Fit, data_notes: Sequence[str], source_of_kept: str) -> list[Section]:
    ranges = [
        (name, *(f"{scale * limit(fit.data[key]) + 0:.4g} {unit}" for limit in (np.min, np.max)))
        for key, (name, unit, scale) in _SHOWN.items()
    ]
    kept = [
        f"{stage}: {', '.join(names)}" + ("" if fit.fitted[stage] else " (all)")
        for stage, names in fit.kept.items()
        if names
    ]
    rest = "Rolling resistance, rolling radius, relaxation and the scale factors are never fitted."
    return [
        Section("Data", [("", "lowest", "highest"), *ranges], data_notes),
        Section("Errors", [("", "points", "peak", "rms error", "of peak"), *_errors(fit)], fit.notes),
        Section(f"Not identified by the data, so from {source_of_kept}", notes=[*kept, rest]),
    ]


def _errors(fit: Fit) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for output in fit.outputs:
        data, unit = _measured(fit, output), CHANNELS[output].unit
        peak, rms = np.abs(data[output]).max(), np.sqrt(np.mean((fit.predicted(output, data) - data[output]) ** 2))
        rows.append((output, f"{len(data['Fz']):,}", f"{peak:.5g} {unit}", f"{rms:.3g} {unit}", f"{rms / peak:.2%}"))
    return rows


def _measured(fit: Fit, output: str) -> Channels:
    return at_rows(fit.data, np.isfinite(fit.data[output]))


def details(fit: Fit) -> list[Section]:
    legend = (
        "Lines are the fit, without camber and at the nominal pressure. Each dot is a measurement, moved along the "
        "fit to the conditions of the nearest line, so its distance from that line is its error."
    )
    values = fit.tire.coefficients
    fitted = [(stage, ", ".join(f"{n} = {values[n]:.4g}" for n in names)) for stage, names in fit.fitted.items()]
    return [
        Section("Data against fit", notes=[legend]),
        *(Section(output, figure=_figure(fit, output)) for output in fit.outputs),
        Section("Fitted coefficients", [("stage", "values"), *(row for row in fitted if row[1])]),
    ]


def _figure(fit: Fit, output: str) -> Any:
    data, label = _measured(fit, output), f"{output} ({CHANNELS[output].unit})"
    stages = [stage for stage in STAGES if stage.output == output and fit.fitted[stage.title]]
    figure, axes = panels(
        [*(("{} ({})".format(*_SHOWN[stage.swept[0]]), label) for stage in stages), (f"measured {label}", "fitted")]
    )
    for stage, panel in zip(stages, axes, strict=False):
        _plot_stage(fit, stage, data, panel)
    dots = sample(data, _MOST_DOTS)
    axes[-1].plot(dots[output], fit.predicted(output, dots), ".", markersize=2, alpha=0.5)
    axes[-1].axline((0, 0), slope=1, color="black", linewidth=0.8)
    return figure


def _plot_stage(fit: Fit, stage: Stage, data: Channels, panel: Any) -> None:
    """Curves along the stage's first slip: one for each load or, in combined slip, for each size of the other."""
    along, output = stage.swept[0], stage.output
    family = stage.swept[1] if stage.combined else "Fz"
    both_slips = np.all([np.abs(data[slip]) > SMALL_SLIP for slip in stage.swept], axis=0)
    dots = sample(at_rows(data, both_slips) if stage.combined else near_zero(data, stage.without), _MOST_DOTS)
    errors = dots[output] - fit.predicted(output, dots)

    gap = SMALL_SLIP if stage.combined else level_gaps(dots, fit.tire)["Fz"]
    steps = np.array(levels(dots[family], max(gap, np.ptp(dots[family]) / _MOST_CURVES)))
    nearest = np.abs(dots[family][:, None] - steps).argmin(axis=1)
    usual = dict.fromkeys(CONDITIONS, 0.0) | {"Fz": fit.tire.nominal_load, "pressure": fit.tire.nominal_pressure}
    (_, unit, scale), x_scale = _SHOWN[family], _SHOWN[along][2]
    for index in range(len(steps)):
        x, level = dots[along][nearest == index], np.median(dots[family][nearest == index])
        sweep = np.linspace(dots[along].min(), dots[along].max(), 200)
        moved, curve = (fit.predicted(output, usual | {family: level, along: at}) for at in (x, sweep))
        panel.plot(x * x_scale, moved + errors[nearest == index], ".", markersize=2, alpha=0.35, color=f"C{index}")
        panel.plot(
            sweep * x_scale, curve, color=f"C{index}", label=f"{float(f'{level * scale:.3g}'):g} {unit}", zorder=3
        )
    panel.set_title(stage.title, fontsize="medium")
    panel.legend(title=_SHOWN[family][0], fontsize="x-small", title_fontsize="x-small")
