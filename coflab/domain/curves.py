"""A curve from an instrument, and the wavelengths that a diffractometer may use."""

import hashlib
import re
from typing import NamedTuple

import numpy as np

from coflab.domain.spelling import keyword, only_mark, quoted, split_quantity
from coflab.errors import LabError

# The Kα1 line of each anode, in Å.
ANODES = {"Cu": 1.5406, "Co": 1.78897, "Mo": 0.7093, "Cr": 2.2897, "Fe": 1.93604, "Ag": 0.55941}
CU_K_ALPHA = ANODES["Cu"]
SHORTEST_WAVELENGTH, LONGEST_WAVELENGTH = 0.1, 3.0  # Å, from a synchrotron's hard X-rays to past chromium.
HC = 1239.84  # eV nm: a photon's energy times its wavelength.

REFLECTANCE = "reflectance"
ABSORBANCE = "absorbance"
KUBELKA_MUNK = "Kubelka-Munk"
TRANSMITTANCE = "transmittance"
SIGNALS = (REFLECTANCE, ABSORBANCE, KUBELKA_MUNK, TRANSMITTANCE)
DIRECT, INDIRECT = "direct", "indirect"

_ANODE = re.compile(r"([a-z]{2})[-_ ]?(k[-_ ]?(α|a|alpha) ?1?)?")


class Curve(NamedTuple):
    """Readings `y` (n,) at rising `x` (n,), which is 2θ in degrees for a pattern and nm for a spectrum."""

    x: np.ndarray
    y: np.ndarray

    @property
    def digest(self) -> str:
        """A key that is the same for the same readings, whatever file they came in."""
        return hashlib.sha256(np.array(self, dtype="<f8").tobytes()).hexdigest()[:32]


def parse_wavelength(text: str) -> float:
    """Return the wavelength in Å that words such as "Co", "Cu Kα", "0.7093" or "0.15406 nm" give."""
    if (named := _ANODE.fullmatch(keyword(text))) and named[1].title() in ANODES:
        return ANODES[named[1].title()]
    fix = f"Give $wavelength in Å, such as 1.5406, or one of {', '.join(ANODES)}."
    try:
        number, unit = split_quantity(text, only_mark(text))
    except LabError:
        raise LabError(f"{quoted(text)} is not a wavelength.", fix) from None
    if keyword(unit) == "nm" or (not unit and is_line_in_nm(number)):
        number = round(10 * number, 8)
    elif keyword(unit) not in ("", "å", "a", "angstrom", "ångström"):
        raise LabError(f"{quoted(unit)} is not a unit of wavelength.", fix)
    if not SHORTEST_WAVELENGTH <= number <= LONGEST_WAVELENGTH:
        raise LabError(f"{quoted(text)} is not a wavelength of a diffractometer.", fix)
    return number


def anode_of(wavelength: float) -> str | None:
    """Return the anode whose Kα lines have this wavelength in Å, if there is one."""
    return next((anode for anode, line in ANODES.items() if abs(wavelength / line - 1) < 0.004), None)


def is_line_in_nm(number: float) -> bool:
    """Return whether a number with no unit is an anode's line in nm, as 0.15406 is."""
    return anode_of(10 * number) is not None


def radiation(wavelength: float) -> str:
    """Put a wavelength in Å into words, as in "Cu Kα, 1.5406 Å"."""
    anode = anode_of(wavelength)
    if anode:
        return f"{anode} Kα, {wavelength:.5g} Å"
    return f"{wavelength:.5g} Å"
