"""The apparent quantum yield: the electrons that went into the product, over the photons that fell on it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from coflab.domain.numbers import split_quantity
from coflab.domain.properties import WAVELENGTHS
from coflab.domain.spelling import plain, quoted
from coflab.errors import LabError

MOLAR_PHOTON = 6.62607015e-34 * 299_792_458 * 6.02214076e23  # h c N_A in J m/mol, exact in the SI.

# The size of each unit, as a multiple of the first in its table. Units are spelt without spaces and carets.
_POWERS = {"mW": 1.0, "W": 1e3, "uW": 1e-3}
_AREAS = {"cm2": 1.0, "mm2": 1e-2, "m2": 1e4}
_INTENSITIES = {
    power + per: size / extent
    for power, size in _POWERS.items()
    for area, extent in _AREAS.items()
    for per in (f"/{area}", f"{area[:-1]}-2")
}


class Beam(NamedTuple):
    """The light of one wavelength that falls on a sample."""

    nanometres: float
    milliwatts: float

    @property
    def photons(self) -> float:
        """The photon flux, in µmol/h."""
        return self.milliwatts * 1e-3 * 3600 * self.nanometres * 1e-9 / MOLAR_PHOTON * 1e6

    def quantum_yield(self, micromoles_an_hour: float, electrons: float) -> float:
        """Return the AQY in percent, for a product that takes this many `electrons` a molecule."""
        return 100 * electrons * micromoles_an_hour / self.photons


def parse_beam(wavelength: str, power: str, intensity: str, area: str) -> Beam:
    """Read the light from typed options, in nm, mW, mW/cm² and cm² unless other units are written."""
    if power and "m" in plain(power).partition("W")[2] and not intensity:
        # A power per area, such as "100 mW/cm2", is an intensity.
        intensity = power
        power = ""
    is_by_power = power and not (intensity or area)
    is_by_intensity = intensity and area and not power
    if not (wavelength and (is_by_power or is_by_intensity)):
        cause = "An AQY needs the wavelength, and the light that fell on the sample given in one way."
        raise LabError(cause, "Give $wavelength, and either $power or both $intensity and $area.")
    if power:
        return Beam(parse_wavelength(wavelength), _positive(power, "power", _POWERS))
    milliwatts = _positive(intensity, "intensity", _INTENSITIES) * _positive(area, "area", _AREAS)
    return Beam(parse_wavelength(wavelength), milliwatts)


def parse_wavelength(text: str) -> float:
    """Read a wavelength in nm, from the ultraviolet to the near infrared."""
    value = _positive(text, "wavelength", {"nm": 1.0})
    if not WAVELENGTHS[0] <= value <= WAVELENGTHS[1]:
        raise LabError(f"{value:g} nm is not ultraviolet, visible or near-infrared light.", "Give it in nm.")
    return value


def _positive(text: str, name: str, units: Mapping[str, float]) -> float:
    """Read a positive quantity, and convert it to the first of `units`."""
    value, unit = split_quantity(text)
    usual = next(iter(units))
    # Megawatts are not meant, whatever the case of the letters.
    sizes = {key.casefold(): size for key, size in units.items()}
    size = sizes.get(re.sub(r"[ ^·.]", "", unit or usual).casefold())
    if size is None:
        raise LabError(f"{quoted(unit)} is not a unit of {name}.", f"Give it in {usual}.")
    if not 1e-9 < value * size < 1e9:
        raise LabError(f"The {name} cannot be {quoted(text)}.", f"Give the measured one, in {usual}.")
    return value * size
