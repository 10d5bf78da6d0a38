"""Simulated patterns and spectra for the tests, in which every peak and gap is known."""

from pathlib import Path

import numpy as np

TPPA = "Pa+Tp"  # TpPa-1, whose first peak is published at 4.7°.


def pattern(*peaks, start=2.0, level=200, seed=0):
    """Counts on a falling background with a halo. Each peak is a position, a height and a full width."""
    angles = np.round(np.arange(start, 32, 0.02), 2)
    counts = level * (1 + 30 / angles**2 + np.exp(-(((angles - 23) / 6) ** 2)))
    for position, height, width in peaks:
        counts += height * 0.5 ** ((2 * (angles - position) / width) ** 2)
    return angles, np.random.default_rng(seed).poisson(counts).astype(float)


def spectrum(gap, power=0.5, signal="reflectance"):
    """An edge that follows Tauc's law for 1 eV. `power` is ½ for a direct gap and 2 for an indirect one."""
    nm = np.arange(800.0, 299, -1)
    energies = 1239.84 / nm
    alpha = 2 * np.clip(energies - gap, 0, 1) ** power / energies + 0.05
    if signal == "absorbance":
        return nm, alpha
    return nm, 100 * (1 + alpha - np.sqrt(alpha**2 + 2 * alpha))  # Kubelka–Munk, solved for R.


def saved(name, curve, head="", line="{} {}"):
    rows = [line.format(round(x, 4), round(y, 4)) for x, y in np.transpose(curve).tolist()]
    Path(name).write_text("\n".join([*head.splitlines(), *rows, ""]), encoding="utf-8")
    return Path(name)
