"""The powder reflections of a crystal, for X-rays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coflab.domain.curves import CU_K_ALPHA

if TYPE_CHECKING:
    from coflab.chem.crystal.lattice import Crystal

SHORTEST_SPACING = 2.25  # Å, which is 40° for Cu Kα. A COF shows nothing beyond that.
SAME_SPACING = 2e-4  # Planes whose spacings differ by less than this share give one line.
WEAKEST = 0.05  # Of the strongest reflection's 100.
CLEARLY_SEEN = 20.0  # On the same scale.


class Reflection(NamedTuple):
    """One line of a powder pattern. `two_theta` is in degrees, and the strongest `intensity` is 100."""

    two_theta: float
    hkl: tuple[int, int, int]
    intensity: float


def reflections(crystal: Crystal, wavelength: float = CU_K_ALPHA) -> list[Reflection]:
    """Return the lines of an ideal powder by rising angle, for a wavelength in Å.

    A line sums |F|² over all its planes, times the Lorentz–polarisation factor with no monochromator.
    """
    import gemmi

    from coflab.chem.crystal.lattice import small_structure

    structure = small_structure(crystal)
    shortest = max(SHORTEST_SPACING, 0.51 * wavelength)  # No plane closer than half a wavelength reflects.
    planes = gemmi.make_miller_array(structure.cell, gemmi.SpaceGroup("P 1"), shortest)
    spacings = structure.cell.calculate_d_array(planes).astype(float)
    order = np.argsort(-spacings, kind="stable")
    planes, spacings = planes[order], spacings[order]
    calculator = gemmi.StructureFactorCalculatorX(structure.cell)
    factors = np.array(
        [calculator.calculate_sf_from_small_structure(structure, hkl) for hkl in planes.tolist()]
    )
    theta = np.arcsin(wavelength / (2 * spacings))
    strengths = np.abs(factors) ** 2 * (1 + np.cos(2 * theta) ** 2) / (np.sin(theta) ** 2 * np.cos(theta))
    starts = np.flatnonzero(np.r_[True, -np.diff(np.log(spacings)) > SAME_SPACING])
    summed = np.add.reduceat(strengths, starts)
    return [
        Reflection(
            two_theta=round(float(np.degrees(2 * theta[line[0]])), 3),
            hkl=_usual_index(planes[line], strengths[line]),
            intensity=round(float(intensity), 2),
        )
        for line, intensity in zip(
            np.split(np.arange(len(planes)), starts[1:]), 100 * (summed / summed.max()), strict=True
        )
        if intensity >= WEAKEST
    ]


def _usual_index(planes: np.ndarray, strengths: np.ndarray) -> tuple[int, int, int]:
    """Name a line after one of its strong planes, as papers do: (100) rather than (010) or (1-10)."""
    strong = planes[strengths >= strengths.max() / 4]
    h, k, l = max(np.vstack([strong, -strong]).tolist(), key=lambda hkl: (min(*hkl, 0) == 0, hkl))  # noqa: E741
    return h, k, l


def first_peak(lines: Sequence[Reflection]) -> Reflection:
    """Return the reflection at the lowest angle among those that are strong enough to be seen clearly."""
    return next(line for line in lines if line.intensity >= CLEARLY_SEEN)
