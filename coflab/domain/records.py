"""What was found out about a sample. A correction appends a version with the same number."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.properties import Named
from coflab.domain.raw_assay import Assay
from coflab.domain.recipes import GRADES, Recipe
from coflab.wording import exact

BANDS = {"cb": "CB {:.4g} V", "vb": "VB {:.4g} V", "gap": "gap {:.4g} eV"}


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
        """As it is stored and printed."""
        raise NotImplementedError

    @property
    def finding(self) -> Hashable:
        """Equal for records that say the same, to the digits that a spreadsheet keeps."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement(Record):
    value: float
    error: float | None = None
    bound: str | None = None
    cycle: int = 1  # above 1 for a recycling run
    assay: Assay | None = None
    standard: bool = False  # under the standard conditions of the day it was recorded

    kind = "rate"

    @property
    def finding(self) -> Hashable:
        return self.kind, _to_digits(self.value, 10), self.bound

    def __str__(self) -> str:
        return exact(self.value, self.bound)


@dataclass(frozen=True, slots=True, kw_only=True)
class BandEdges(Record):
    """In V against NHE, at the pH of the conditions, and in eV."""

    cb: float | None = None
    vb: float | None = None
    gap: float | None = None
    computed: bool = False

    kind = "bands"

    @property
    def finding(self) -> Hashable:
        return self.kind, *(_to_digits(getattr(self, band), 4) for band in BANDS), self.computed

    def __str__(self) -> str:
        given = [
            form.format(level) for band, form in BANDS.items() if (level := getattr(self, band)) is not None
        ]
        return ", ".join(given) + " (DFT)" * self.computed


@dataclass(frozen=True, slots=True, kw_only=True)
class Property(Record):
    """Anything measured but the first objective."""

    quantity: str
    value: float
    unit: str = ""
    error: float | None = None
    bound: str | None = None
    wavelength: float | None = None  # nm

    kind = "property"

    @property
    def named(self) -> Named:
        return Named(self.quantity, self.wavelength)

    @property
    def finding(self) -> Hashable:
        return self.kind, self.named.key, self.wavelength, _to_digits(self.value, 10), self.bound

    def __str__(self) -> str:
        return f"{self.named} {exact(self.value, self.bound)} {self.unit}".rstrip().replace(" %", "%")


@dataclass(frozen=True, slots=True, kw_only=True)
class Synthesis(Record):
    """How a sample that is not a failure was made, how well it came out, or both."""

    recipe: Recipe | None = None
    grade: int | None = None  # An index into `GRADES`.
    reason: str = ""  # The chemist's own words for the grade.

    kind = "synthesis"

    @property
    def finding(self) -> Hashable:
        return self.kind, self.recipe, self.grade, self.reason

    def __str__(self) -> str:
        words = dict.fromkeys(filter(None, ["" if self.grade is None else GRADES[self.grade], self.reason]))
        return "; ".join(filter(None, [": ".join(words), f"made by {self.recipe}" * bool(self.recipe)]))


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedSynthesis(Record):
    reason: str
    recipe: Recipe | None = None
    chemical: bool  # Otherwise it was a mishap, which teaches nothing.

    @property
    def kind(self) -> str:
        return "failure" if self.chemical else "mishap"

    @property
    def finding(self) -> Hashable:
        return self.kind, self.reason

    def __str__(self) -> str:
        return f"{'failed' if self.chemical else 'mishap'}: {self.reason}"


def _to_digits(value: float | None, digits: int) -> float | None:
    return value and float(f"{value:.{digits}g}")
