"""What the steps return about records and recipes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import Assay
from coflab.domain.recipes import Recipe
from coflab.errors import Line
from coflab.loop.outputs.common import About, Mean, Prediction, Scale
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate, Making
from coflab.sheets.table.reading import Reading


@dataclass(frozen=True)
class Advice(Making):
    """With the recipe that this campaign starts from, which is never a prediction."""

    recipe_source: str | None  # Usual practice, a house recipe, or one that worked here.
    recipe_evidence: str | None
    shorthand: Hidden[str]  # What to type for it.


@dataclass(frozen=True)
class Tally:
    tried: int  # Graded samples.
    crystalline: int

    def __str__(self) -> str:
        return f"{self.crystalline} of {self.tried}"


@dataclass(frozen=True)
class Listed:
    linkage: str
    name: str  # What to type for it.
    source: str
    recipe: Recipe | None
    starting: bool
    tally: Inline[Tally]


@dataclass(frozen=True)
class Recipes:
    recipes: list[Listed]
    notes: list[str]


@dataclass(frozen=True)
class Trial:
    """One sample of a screen."""

    sample: str
    recipe: Recipe | None
    chance: float | None  # That it is crystalline, once there is enough to learn from.
    reason: str


@dataclass(frozen=True)
class Screen:
    screen: list[Trial]
    promise: str
    rate: float | None
    prediction: Inline[Prediction]  # As stored when it was proposed.
    notes: list[str]
    dry_run: bool


@dataclass(frozen=True)
class Retried:
    candidate: Inline[Candidate]
    state: str
    plan: Inline[Screen | None]  # A user's pool has no recipes.
    reopened: Hidden[bool]
    stored: Hidden[bool]


@dataclass(frozen=True)
class Measured:
    """Every entry has these keys, so those of other kinds of record have the defaults."""

    value: float | None = None
    bound: str | None = None
    error: float | None = None
    cycle: int = 1
    assay: Assay | None = None
    control: str | None = None
    slip: str | None = None  # "held" or "believed", while it looks like one and is not confirmed.

    @property
    def doubt(self) -> str:
        """The same in words."""
        return {"held": "left out until confirmed", "believed": "counted, but not confirmed"}.get(
            self.slip or "", ""
        )


@dataclass(frozen=True)
class Edges:
    cb: float | None
    vb: float | None
    gap: float | None
    computed: bool


@dataclass(frozen=True)
class Setback:
    outcome: str
    reason: Hidden[str]
    chemical: Hidden[bool]


@dataclass(frozen=True)
class Trait:
    """A property's value. Its keys are its own, so that `value` is only ever a rate."""

    property: str
    property_value: float
    property_unit: str
    wavelength: float | None


@dataclass(frozen=True)
class Made:
    recipe: Recipe | None
    grade: str | None


@dataclass(frozen=True)
class Origin:
    source: str
    doi: str
    repeat_unit: str


@dataclass(frozen=True)
class Entry:
    candidate: Inline[Candidate]
    record: int
    kind: str
    finding: str
    measured: Inline[Measured]
    edges: Inline[Edges | None]
    setback: Inline[Setback | None]
    trait: Inline[Trait | None]
    made: Inline[Made | None]
    origin: Inline[Origin | None]
    round: int
    own: bool
    prediction: Inline[Prediction]
    sample: str
    conditions: str
    standard: bool
    setting: Inline[Conditions | None]
    note: str
    by: str
    recorded: str
    measured_on: str  # As the sheet wrote it, if it did.
    version: Hidden[int]  # From 1, and one more for each correction.
    scale: Inline[Scale]


@dataclass(frozen=True)
class Recorded:
    entry: Inline[Entry]
    best: Mean | None
    notes: list[str]
    state: str | None = None  # The candidate's, after a failure.
    was: str | None = None  # Before a correction.
    also: list[Entry] = field(default_factory=list)  # What was stored with it.


@dataclass(frozen=True)
class Confirmed:
    confirmed: list[Entry]
    best: Mean | None
    notes: list[str]


@dataclass(frozen=True)
class Retracted:
    retracted: list[Entry]
    best: Mean | None


@dataclass(frozen=True, kw_only=True)
class AuditRow:
    """One version of a record, or a change that wrote none."""

    change: int
    when: str
    who: str
    action: str
    id: str | None = None
    record: int | None = None
    value: float | None = None
    bound: str | None = None
    source: str | None = None
    live: bool | None = None
    what: str
    why: str
    simulated: bool


@dataclass(frozen=True)
class History:
    entries: list[Entry]
    about: About
    of_properties: Hidden[bool] = False


@dataclass(frozen=True)
class Audit:
    entries: list[AuditRow]
    about: About


@dataclass(frozen=True)
class ImportedRow:
    candidate: Inline[Candidate]
    finding: str
    was: str | None
    conditions: str  # Blank for the standard ones.
    is_extra: Hidden[bool] = False  # A property or a synthesis.
    line: Hidden[Line | None] = None


@dataclass(frozen=True)
class Imported:
    file: str
    source: str | None
    dry_run: bool
    added: int
    amended: int
    unchanged: int
    blank: int
    ignored: list[str]
    reading: Reading
    unit: str
    rows: list[ImportedRow]
    notes: list[str]
    # Those stored or corrected. The counts above take a row's properties as details of its result.
    properties: int = 0
    syntheses: int = 0
    has_slips: Hidden[bool] = False


@dataclass(frozen=True)
class Fitted:
    """A calibration curve: absorbance = slope × µM + intercept, from `low` to `high` µM."""

    name: str
    wavelength: float | None
    slope: float
    intercept: float
    standards: Sequence[Sequence[float]]
    r_squared: float | None
    low: float | None
    high: float | None

    def __str__(self) -> str:
        return f"A = {self.slope:.5g} × µM {'−' if self.intercept < 0 else '+'} {abs(self.intercept):.4g}"


@dataclass(frozen=True)
class Calibrations:
    curves: list[Fitted]
    product: str
    stored: str | None = None  # The name of the one that was just given.
    notes: list[str] = field(default_factory=list)
