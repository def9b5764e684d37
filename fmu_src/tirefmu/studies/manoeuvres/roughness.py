"""Random roads by the classes of ISO 8608, and the weighting of ISO 2631-1 for the vibration that they cause."""

import numpy as np

from tirefmu.studies.fmu import Array

CLASS_A = 16e-6  # m3
"""The spectral density of height at REFERENCE, in the middle of class A. Each further class has four times as much."""

REFERENCE, LOWEST, HIGHEST = 0.1, 0.011, 2.83  # cycles/m
SPACING = 0.01  # m
COHERENCE_DECAY = 4.0


def wheel_tracks(density: float, length: float, track: float, seed: int) -> tuple[Array, Array, Array]:
    """Distances, and the heights of the left and the right track, each with Gd(n) = density (n/REFERENCE)^-2.

    Long waves lift both tracks and short ones do not: their correlation at n is exp(-COHERENCE_DECAY track n).
    """
    points = round(max(length, 2 / LOWEST) / SPACING)
    n = np.fft.rfftfreq(points, SPACING)
    band = (n >= LOWEST) & (n <= HIGHEST)
    amplitude = np.sqrt(2 * density * (REFERENCE / n[band]) ** 2 * n[1])
    random = np.random.default_rng(seed)
    phase = random.uniform(0, 2 * np.pi, len(amplitude))
    # A normal difference in phase of variance σ² leaves the correlation exp(-σ²/2), and each track's spectrum exact.
    difference = random.normal(0.0, np.sqrt(2 * COHERENCE_DECAY * track * n[band]))
    spectra = np.zeros((2, len(n)), complex)
    spectra[:, band] = amplitude * np.exp(1j * (phase + np.outer([0.5, -0.5], difference)))
    left, right = np.fft.irfft(spectra, points) * points / 2
    return np.arange(points, dtype=np.float64) * SPACING, left, right


def comfort_weighting(frequency: Array) -> Array:
    """Wk, for vertical acceleration at the seat, at frequencies in Hz."""

    def second_order(corner: float, quality: float) -> Array:
        return np.asarray(1 + 1j * frequency / (quality * corner) - (frequency / corner) ** 2)

    band = (frequency / 0.4) ** 2 / second_order(0.4, 0.5**0.5) / second_order(100.0, 0.5**0.5)
    transition = (1 + 1j * frequency / 12.5) / second_order(12.5, 0.63)
    upward_step = second_order(2.37, 0.91) / second_order(3.35, 0.91) * (2.37 / 3.35) ** 2
    return np.asarray(np.abs(band * transition * upward_step))


def weighted(acceleration: Array, step: float) -> Array:
    if len(acceleration) < 2:
        return acceleration
    weights = comfort_weighting(np.fft.rfftfreq(len(acceleration), step).astype(float))
    return np.fft.irfft(np.fft.rfft(acceleration) * weights, len(acceleration))
