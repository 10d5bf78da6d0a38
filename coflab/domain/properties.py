"""Whatever is measured besides the rate: what it is called, and a value of it as people write one."""

import re
from collections.abc import Container, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from coflab import limits
from coflab.domain.spelling import keyword, plain, quoted
from coflab.domain.units import Rate, split_rate
from coflab.errors import LabError

RETENTION, CRYSTALLINITY, AQY, COST = "retention", "crystallinity", "AQY", "cost"
LONGEST_NAME = 60
WAVELENGTHS = (200.0, 1500.0)  # nm


class Known(NamedTuple):
    """A property that coflab knows, such as the BET area.

    It is converted to one unit, however it is given.
    """

    spelt: str  # A pattern for its names.
    unit: str
    factors: Mapping[str, Fraction | int]  # By the unit, without its spaces, carets and dots.
    most: float  # The highest value that is accepted.
    is_assayed: bool = True  # So it depends on the liquid and the gas.


_PERCENT = {"%": 1, "percent": 1, "pct": 1, "fraction": 100}
_AREA: dict[str, Fraction | int] = {
    "m2/g": 1,
    "m2g-1": 1,
    "m2g": 1,
    "cm2/g": Fraction(1, 10_000),
    "cm2g-1": Fraction(1, 10_000),
}
KNOWN = {
    RETENTION: Known(r"((activity|rate|cycling) )?(retention|retained)", "%", _PERCENT, 1000),
    AQY: Known(r"aq[ye]|(apparent |external )?quantum (yield|efficiency)", "%", _PERCENT, 200),
    "SCC": Known(
        r"(scc|stc|sth|solar to (chemical|hydrogen))( conversion)?( efficiency)?", "%", _PERCENT, 100
    ),
    "BET": Known(r"(s ?)?bet( surface)?( area)?|surface area", "m²/g", _AREA, 15_000, is_assayed=False),
}
_WAVELENGTH = re.compile(
    r"(?i)[ ,(_]*(?:(?:@|\bat\b) ?(?:λ ?= ?)?(\d{3,4})(?: ?nm)?|(?:λ ?= ?)?(\d{3,4}) ?nm)\)?"
)
_AFTER_CYCLES = re.compile(r"(?i)(after|over|at) (\d+ ?(cycles?|runs?|h)|cycle \d+)|\d+ cycles|N2,? 77 ?K")
_WITH_UNIT = re.compile(r"(.+?)[ ,_]*(?:\((.*)\)|\[(.*)\]| / (.+)|(%))")
_AFTER_NAME = re.compile(r"(?i)^(aq[ye])[ _]?(\d{3,4})$")


class Named(NamedTuple):
    """The name of a property, with its wavelength if it is an AQY."""

    name: str
    wavelength: float | None = None

    @property
    def key(self) -> str:
        """The name without case or punctuation, which is equal for all of its spellings."""
        return _name_key(self.name)

    def __str__(self) -> str:
        if self.wavelength:
            return f"{self.name} at {self.wavelength:g} nm"
        return self.name


class Quantity(NamedTuple):
    """One value of a property. A blank unit is the one that the campaign has for it."""

    named: Named
    reading: Rate
    unit: str


@lru_cache(maxsize=1024)
def read_name(text: str, *, known: bool = True) -> Named:
    """Read a property's name, so that "quantum yield at 420 nm" gives AQY and its wavelength.

    Without `known`, as in a user's pool, every name is taken as it is written.
    """
    name = " ".join(text.split())
    has_letter = re.search(r"[^\W\d_]", name)
    if not has_letter or len(name) > LONGEST_NAME or not name.isprintable() or "=" in name:
        fix = f"Use a word such as retention, of at most {LONGEST_NAME} characters and with no =."
        raise LabError(f"{quoted(text)} cannot be the name of a property.", fix)
    rest, wavelength = split_wavelength(_AFTER_NAME.sub(r"\1 @\2", name))
    key = Named(rest).key
    usual = next((usual for usual, entry in KNOWN.items() if re.fullmatch(entry.spelt, key)), None)
    if known and usual and (usual == AQY or not wavelength):
        return Named(usual, wavelength)
    return Named(name)


def read_quantity(
    named: Named, text: str, unit: str = "", decimal: str | None = None, *, known: bool = True
) -> Quantity:
    """Read a value of a property, and convert a known one to its usual unit.

    A unit in the text overrides `unit`.
    """
    if known and named.name == AQY:
        text, wavelength = split_wavelength(text)
        if wavelength and named.wavelength not in (None, wavelength):
            raise LabError(f"{named} is given at {wavelength:g} nm too.", "Keep one wavelength.")
        named = named._replace(wavelength=wavelength or named.wavelength)
    try:
        reading, written_unit = split_rate(text, decimal)
    except LabError as error:
        raise LabError(f"{named}: {error.cause}", error.fix) from None
    if abs(reading.value) > limits.VALUE:
        raise LabError(f"{quoted(text)} is over the limit of {limits.VALUE:g}.", "Record its logarithm.")
    written_unit = re.sub(r"^u(?=[a-zA-Z]($|\W)|mol)", "µ", written_unit) or unit
    if not known or named.name not in KNOWN:
        return Quantity(named, reading, written_unit)
    usual = KNOWN[named.name]
    reading = reading.times(unit_factor(named, written_unit))
    if not 0 <= reading.value <= usual.most:
        cause = f"{named} cannot be {reading.value:g} {usual.unit}."
        raise LabError(cause, f"Give a value from 0 to {usual.most:,g} {usual.unit}.")
    return Quantity(named, reading, usual.unit)


def split_unit(heading: str) -> tuple[str, str]:
    """Split a heading such as "pore size (nm)" into its name and its unit ("" if it has none)."""
    parts = _WITH_UNIT.fullmatch(heading)
    if not parts:
        return heading, ""
    name, *units = parts.groups()
    return name, next(filter(None, units), "").strip()


def unit_factor(named: Named, unit: str) -> Fraction:
    """Return the factor that converts a known property from `unit` to its usual one."""
    usual = KNOWN[named.name]
    key = unit_key(unit).replace("_", "/")
    if unit and key not in usual.factors:
        raise LabError(f"{quoted(unit)} is not a unit of {named}.", f"Give it in {usual.unit}.")
    return Fraction(usual.factors.get(key, 1))


def unit_in_heading(name: str, rest: str) -> str | None:
    """Return the unit in the words after a known property's name, or None if they say something else."""
    words = rest
    if name == AQY:  # A bare number after it is the wavelength.
        words = _WAVELENGTH.sub(" ", re.sub(r"^[ (]*(\d{3,4})(?!\d| ?nm)", r"@\1", rest))
    unit = _AFTER_CYCLES.sub(" ", words).strip(" ,_/()[]").removeprefix("in ")
    units: Container[str] = ("%", "grade")
    if name in KNOWN:
        units = KNOWN[name].factors
    if not unit or unit_key(unit).replace("_", "/") in units:
        return unit
    return None


@lru_cache(maxsize=256)
def _name_key(name: str) -> str:
    return " ".join(re.split(r"[\W_]+", keyword(name))).strip()


@lru_cache(maxsize=256)
def unit_key(unit: str) -> str:
    """Return a key that is equal for two spellings of one unit. Case counts in a prefix: mS is not MS."""
    return re.sub(r"[ ^·.]", "", plain(unit)).replace("M2", "m2").replace("/G", "/g")


def split_wavelength(text: str) -> tuple[str, float | None]:
    """Return the text without its wavelength, and that wavelength in nm (None if it has none)."""
    if not (found := _WAVELENGTH.search(text)):
        return text, None
    wavelength = float(found[1] or found[2])
    if not WAVELENGTHS[0] <= wavelength <= WAVELENGTHS[1]:
        raise LabError(f"{wavelength:g} nm is no wavelength of light for a photocatalyst.", "Check it.")
    return _WAVELENGTH.sub("", text, count=1).strip(), wavelength
