"""What was found out about a sample. A correction appends a version with the same number."""

import re
from calendar import month_abbr
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.properties import Named
from coflab.domain.raw_assay import Assay
from coflab.domain.recipes import GRADES, Recipe
from coflab.domain.tauc import TaucChoice
from coflab.wording import exact, shown

BANDS = {"cb": "CB {:.4g} V", "vb": "VB {:.4g} V", "gap": "gap {:.4g} eV"}

# For comparing the dates of two runs.
_MONTHS = {name.casefold(): number for number, name in enumerate(month_abbr) if name}
_TIME_OF_DAY = re.compile(r"[ T]+[0-9]{1,2}:[0-9]{2}.*")


class Sample(NamedTuple):
    """One synthesis. Another lab's has a source and, for a COF, a structure in place of a candidate.

    A blank or a reference catalyst has only a name.
    """

    candidate: int | None
    name: str = ""
    source: str = ""
    doi: str = ""
    structure: str = ""  # the identity of the two monomers, or of the repeat unit
    amine: str = ""
    aldehyde: str = ""
    unit: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """What every kind of finding about a sample has in common.

    A draft has only its sample and its finding. It gets a `number`, a `round`, the `proposal` that it answers
    and the `change` that wrote it when it is stored.
    """

    sample: Sample
    conditions: Conditions = Conditions()
    note: str = ""
    made_by: str = ""
    date: str = ""  # Of the assay, as a sheet gave it.
    number: int = 0
    round: int = 0
    proposal: int | None = None
    retracted: bool = False
    change: int = 0

    @property
    def kind(self) -> str:
        """The word for this kind of record, as it is stored and printed."""
        raise NotImplementedError

    @property
    def finding(self) -> Hashable:
        """A key that is equal for records that say the same, to the digits that a spreadsheet keeps."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement(Record):
    """A value of the first objective. For a COF, that is its rate in µmol h⁻¹ g⁻¹."""

    value: float
    error: float | None = None
    bound: str | None = None
    cycle: int = 1  # above 1 for a recycling run
    assay: Assay | None = None
    standard: bool = False  # under the standard conditions of the day it was recorded

    kind = "rate"

    @property
    def finding(self) -> Hashable:
        """The value to ten digits, and whether it is only a limit."""
        return self.kind, _to_digits(self.value, 10), self.bound

    def __str__(self) -> str:
        return shown(self.value, self.bound)


@dataclass(frozen=True, slots=True, kw_only=True)
class QuickTest(Record):
    """The result of a quick test, in its tier's own unit. It has no value if the test gave no solid."""

    tier: str
    value: float | None
    bound: str | None = None

    kind = "quick"

    @property
    def finding(self) -> Hashable:
        """The tier, the value to ten digits, and whether that is only a limit."""
        return self.kind, self.tier, _to_digits(self.value, 10), self.bound

    @property
    def result(self) -> str:
        """The value as it could be typed again, or "no solid"."""
        if self.value is None:
            return "no solid"
        return exact(self.value, self.bound)

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.tier}: {self.result}"
        return f"{self.tier}: {shown(self.value, self.bound)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class BandEdges(Record):
    """Band edges in V against NHE, at the pH of the conditions, and the band gap in eV."""

    cb: float | None = None
    vb: float | None = None
    gap: float | None = None
    computed: bool = False

    kind = "bands"

    @property
    def finding(self) -> Hashable:
        """The levels to four digits, and whether they were computed."""
        return self.kind, *(_to_digits(getattr(self, band), 4) for band in BANDS), self.computed

    def __str__(self) -> str:
        given = [
            form.format(level) for band, form in BANDS.items() if (level := getattr(self, band)) is not None
        ]
        levels = ", ".join(given)
        if self.computed:
            return f"{levels} (DFT)"
        return levels


@dataclass(frozen=True, slots=True, kw_only=True)
class Property(Record):
    """A value of anything but the first objective, such as a BET area or an AQY."""

    quantity: str
    value: float
    unit: str = ""
    error: float | None = None
    bound: str | None = None
    wavelength: float | None = None  # nm

    kind = "property"

    @property
    def named(self) -> Named:
        """The property's name together with its wavelength."""
        return Named(self.quantity, self.wavelength)

    @property
    def finding(self) -> Hashable:
        """The property, its value to ten digits, and whether that is only a limit."""
        return self.kind, self.named.key, self.wavelength, _to_digits(self.value, 10), self.bound

    def __str__(self) -> str:
        return f"{self.named} {shown(self.value, self.bound)} {self.unit}".rstrip().replace(" %", "%")


@dataclass(frozen=True, slots=True, kw_only=True)
class Synthesis(Record):
    """How a sample that is not a failure was made, how well it came out, or both."""

    recipe: Recipe | None = None
    grade: int | None = None  # An index into `GRADES`.
    reason: str = ""  # The chemist's own words for the grade.

    kind = "synthesis"

    @property
    def finding(self) -> Hashable:
        """The recipe, the grade and the words for it."""
        return self.kind, self.recipe, self.grade, self.reason

    def __str__(self) -> str:
        outcome = []
        if self.grade is not None:
            outcome.append(GRADES[self.grade])
        if self.reason and self.reason not in outcome:
            outcome.append(self.reason)
        parts = []
        if outcome:
            parts.append(": ".join(outcome))
        if self.recipe:
            parts.append(f"made by {self.recipe}")
        return "; ".join(parts)


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedSynthesis(Record):
    """A synthesis that gave nothing to assay, through its chemistry or by a mishap."""

    reason: str
    recipe: Recipe | None = None
    chemical: bool  # Otherwise it was a mishap, which teaches nothing.

    @property
    def kind(self) -> str:
        """Either "failure", if the chemistry was at fault, or else "mishap"."""
        return "failure" if self.chemical else "mishap"

    @property
    def finding(self) -> Hashable:
        """The kind of failure and its reason."""
        return self.kind, self.reason

    def __str__(self) -> str:
        if self.chemical:
            return f"failed: {self.reason}"
        return f"mishap: {self.reason}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Scan(Record):
    """A curve from an instrument. It says nothing of its sample until the chemist confirms a `result`."""

    curve: str  # The digest by which `Store.curve` finds its points.
    file: str
    result: int | None = None  # The number of the record that confirming it gave.

    called = "scan"  # In a message.

    @property
    def finding(self) -> Hashable:
        """The kind of scan, and its points."""
        return self.kind, self.curve


@dataclass(frozen=True, slots=True, kw_only=True)
class PowderPattern(Scan):
    """A powder X-ray diffraction pattern."""

    wavelength: float | None = None  # Å. It is None if neither the file nor the chemist stated one.

    kind = "pxrd"
    called = "PXRD pattern"

    def __str__(self) -> str:
        if self.wavelength:
            return f"{self.called} {self.file} at {self.wavelength:.5g} Å"
        return f"{self.called} {self.file}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Spectrum(Scan):
    """A UV-vis spectrum, with how its Tauc plot is to be fitted."""

    quantity: str  # What its readings are, such as "reflectance".
    fit: TaucChoice = TaucChoice()

    kind = "uvvis"
    called = "UV-vis spectrum"

    def __str__(self) -> str:
        details = f"{self.quantity}, {self.fit.transition}"
        if self.fit.low is not None:
            details += f", {self.fit.low:g} to {self.fit.high:g} eV"
        return f"{self.called} {self.file} ({details})"


def is_another_run(first: tuple[str, str], second: tuple[str, str]) -> bool:
    """Return whether two (date, person) pairs are of different runs. Only what both state counts."""
    (date, person), (other_date, other_person) = first, second
    if date and other_date and date != other_date and _day(date) != _day(other_date):
        return True
    return bool(person and other_person) and person.casefold().split() != other_person.casefold().split()


def _day(date: str) -> list[int]:
    """Return a date's numbers, sorted, since a spreadsheet saves 2026-01-04 as 04/01/26 or as 1/4/2026."""
    parts = re.findall(r"[0-9]+|[a-z]{3}", _TIME_OF_DAY.sub("", date).casefold())
    numbers = [int(part[-2:]) for part in parts if part.isdigit()]
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    return sorted(numbers + months)


def _to_digits(value: float | None, digits: int) -> float | None:
    return value and float(f"{value:.{digits}g}")
