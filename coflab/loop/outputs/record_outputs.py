"""The results of the steps that record, correct and import, and that retry a failure."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import Assay, Fit
from coflab.domain.recipes import Recipe
from coflab.errors import Line
from coflab.loop.outputs.common import About, Headline, Mean, Prediction, Scale
from coflab.plain_values import Hidden, Inline
from coflab.pool.candidates import Candidate
from coflab.sheets.table.questions import Reading


@dataclass(frozen=True)
class Trial:
    """One sample of a recipe screen."""

    sample: str
    recipe: Recipe | None
    chance: float | None  # That it will be crystalline. None until there is enough to learn from.
    reason: str


@dataclass(frozen=True)
class Screen:
    """A recipe screen: several recipes to try for one COF that has not come out crystalline."""

    screen: list[Trial]
    promise: str  # A sentence on how promising the COF is.
    rate: float | None  # Its measured rate, if it has one.
    prediction: Inline[Prediction]  # As stored when it was proposed.
    notes: list[str]
    dry_run: bool


@dataclass(frozen=True)
class Retried:
    """The result of `retry`: the candidate's state, and the recipe screen that is planned for it."""

    candidate: Inline[Candidate]
    state: str
    plan: Inline[Screen | None]  # None for a user's pool, which has no recipes.
    reopened: Hidden[bool]  # Whether it stopped counting as failed.
    stored: Hidden[bool]  # False for a dry run.


@dataclass(frozen=True)
class Measured:
    """The part of an `Entry` that describes a measurement. Other kinds of record have the defaults."""

    value: float | None = None
    bound: str | None = None  # "<" if the value is only a detection limit.
    error: float | None = None
    cycle: int = 1  # Its place in a recycling run.
    assay: Assay | None = None  # The raw readings that the value was worked out from.
    control: str | None = None  # What makes it a control experiment, if it is one.
    slip: str | None = None  # "held" or "believed", while it looks like a mistake and is unconfirmed.

    @property
    def doubt(self) -> str:
        """What is done with a value that looks like a slip, in words. It is blank for any other."""
        phrases = {"held": "left out until confirmed", "believed": "counted, but not confirmed"}
        return phrases.get(self.slip or "", "")


@dataclass(frozen=True)
class Edges:
    """The part of an `Entry` that gives band edges, in V against NHE, and the band gap, in eV."""

    cb: float | None
    vb: float | None
    gap: float | None
    computed: bool  # They were calculated, and not measured.


@dataclass(frozen=True)
class Setback:
    """The part of an `Entry` that describes a failed synthesis."""

    outcome: str  # Such as "amorphous" or "mishap".
    reason: Hidden[str]
    chemical: Hidden[bool]  # Whether chemistry was at fault. The model learns nothing from a mishap.


@dataclass(frozen=True)
class PropertyValue:
    """The part of an `Entry` that gives a property, such as the BET area.

    It has keys of its own, so that `value` in the JSON is only ever a rate.
    """

    property: str
    property_value: float
    property_unit: str
    wavelength: float | None


@dataclass(frozen=True)
class Quick:
    """The part of an `Entry` that gives a quick test's result. Like a property, it has keys of its own."""

    tier: str
    quick_value: float | None  # None if the test gave no solid.
    quick_bound: str | None
    quick_unit: str


@dataclass(frozen=True)
class Made:
    """The part of an `Entry` that says how a sample was made, and how crystalline it was."""

    recipe: Recipe | None
    grade: str | None
    pxrd: Hidden[str] = ""  # The chemist's own words for the grade.


@dataclass(frozen=True)
class Origin:
    """The part of an `Entry` that says where another lab's value came from."""

    source: str
    doi: str
    repeat_unit: str


@dataclass(frozen=True)
class Entry:
    """One record of any kind, as `history` lists it.

    The parts from `edges` to `origin` are None unless they apply to the record.
    """

    candidate: Inline[Candidate]
    record: int  # The record's number, which `amend` and `retract` take.
    kind: str
    finding: str  # What was found, in words.
    measured: Inline[Measured]
    edges: Inline[Edges | None]
    setback: Inline[Setback | None]
    trait: Inline[PropertyValue | None]
    quick: Inline[Quick | None]
    made: Inline[Made | None]
    origin: Inline[Origin | None]
    round: int
    own: bool  # Whether the chemist chose it, and not coflab.
    prediction: Inline[Prediction]  # As stored when the candidate was proposed.
    sample: str
    conditions: str  # The assay conditions in words. `setting` has them as values.
    standard: bool  # Whether those are the standard conditions.
    setting: Inline[Conditions | None]
    note: str
    by: str
    recorded: str  # When it was first stored.
    measured_on: str  # As the sheet wrote it, if it did.
    version: int  # From 1, and one more for each correction.
    scale: Inline[Scale]


@dataclass(frozen=True)
class Recorded:
    """The result of `record` and `amend`: the stored entry, and the best candidate so far."""

    entry: Inline[Entry]
    best: Mean | None
    headline: Headline
    notes: list[str]
    state: str | None = None  # The candidate's state, after a failure.
    was: str | None = None  # The finding before a correction.
    also: list[Entry] = field(default_factory=list)  # The other records that were stored with it.


@dataclass(frozen=True)
class Confirmed:
    """The result of `confirm`: the values that looked like slips and are now confirmed."""

    confirmed: list[Entry]
    best: Mean | None
    notes: list[str]


@dataclass(frozen=True)
class Dependent:
    """Things of one kind that rest on a record, and that can be withdrawn along with it."""

    kind: str  # "cycles", "grade", "properties" or "pending", as `along` takes it.
    what: str  # In words, with the number of each record.
    records: list[int]
    tasks: Hidden[list[int]]


@dataclass(frozen=True)
class Retracted:
    """The result of `retract`: the records that no longer count, and the best so far without them."""

    retracted: list[Entry]
    best: Mean | None
    along: list[Dependent] = field(default_factory=list)  # What went with the record that was named.
    stays: list[Dependent] = field(default_factory=list)  # What could have, and did not.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class AuditRow:
    """One line of the audit trail: a version of a record, or a change that wrote no record."""

    change: int  # The number of the change.
    when: str
    who: str
    action: str
    id: str | None = None
    record: int | None = None
    value: float | None = None
    bound: str | None = None
    source: str | None = None
    live: bool | None = None  # Whether this version still counts.
    what: str
    why: str
    simulated: bool
    # Of the record, as this version had them.
    sample: Hidden[str] = ""
    note: Hidden[str] = ""
    title: Hidden[str] = ""
    cycle: Hidden[int] = 1


@dataclass(frozen=True)
class Cycles:
    """One recycling run of a sample."""

    first: list[Entry]  # Empty if the first cycle is not on record.
    later: list[Entry]
    retained: dict[int, float | None]  # Each later cycle's rate, as a percentage of the first's.


@dataclass(frozen=True, kw_only=True)
class SampleRecords:
    """All that is known of one sample, by kind."""

    candidate: Candidate
    name: str  # Blank for the sample that is implied where none was named.
    source: str  # Blank for this lab's own.
    siblings: list[str]  # The names of all this lab's samples of the candidate, with this one.
    made: list[Entry]  # Recipes, grades and failures.
    rates: list[Entry]  # First cycles only.
    fits: dict[int, Fit]  # By the number of the record that has the raw assay.
    cycles: list[Cycles]
    properties: list[Entry]
    bands: list[Entry]
    quick_tests: list[Entry]
    retracted: list[Entry]
    planned: list[str]  # The pending recipes and assays that name it, in words.
    changes: list[AuditRow]


@dataclass(frozen=True)
class History:
    """The result of `history`: live records of one sort, such as this lab's measurements."""

    entries: list[Entry]
    about: About
    of_properties: Hidden[bool] = False  # They are properties and syntheses, and not rates.
    of_tier: Hidden[bool] = False  # They are quick results.


@dataclass(frozen=True)
class Audit:
    """The result of `history --all`: every change, oldest first."""

    entries: list[AuditRow]
    about: About


@dataclass(frozen=True)
class ImportedRow:
    """One finding that an import added or corrected."""

    candidate: Inline[Candidate]
    finding: str
    was: str | None  # The finding before a correction.
    conditions: str  # Blank for the standard ones.
    value: float | None = None  # With all its digits, if the finding is a number.
    is_extra: Hidden[bool] = False  # It is a property or a synthesis.
    line: Hidden[Line | None] = None  # Where it stands in the file.


@dataclass(frozen=True)
class Imported:
    """The result of `import`: how a file was read, and what became of its rows."""

    file: str
    source: str | None  # The origin of outside data, or None for this lab's own.
    dry_run: bool
    added: int
    amended: int
    unchanged: int  # Rows that were already stored.
    blank: int  # Rows that have no result yet.
    ignored: list[str]  # The columns that were not used.
    reading: Reading
    unit: str
    rows: list[ImportedRow]
    notes: list[str]
    # How many were stored or corrected. The counts above take a row's properties as details of its result.
    properties: int = 0
    syntheses: int = 0
    has_slips: Hidden[bool] = False


@dataclass(frozen=True)
class Fitted:
    """A calibration curve: absorbance = slope × µM + intercept, valid from `low` to `high` µM."""

    name: str
    wavelength: float | None
    slope: float
    intercept: float
    standards: Sequence[Sequence[float]]
    r_squared: float | None
    low: float | None
    high: float | None

    def __str__(self) -> str:
        sign = "−" if self.intercept < 0 else "+"
        return f"A = {self.slope:.5g} × µM {sign} {abs(self.intercept):.4g}"


@dataclass(frozen=True)
class Calibrations:
    """The result of `calibration`: the campaign's calibration curves."""

    curves: list[Fitted]
    product: str  # The substance that they measure.
    stored: str | None = None  # The name of the curve that was just stored, if any.
    notes: list[str] = field(default_factory=list)
