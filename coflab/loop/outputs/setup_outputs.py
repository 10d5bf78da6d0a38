"""What the steps return about a campaign's pool, stock, rules, objectives and conditions."""

from dataclasses import dataclass, field

from coflab.domain.conditions import Conditions
from coflab.domain.recipes import Recipe
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate, Molecule
from coflab.sheets.table.reading import Reading


@dataclass(frozen=True)
class MonomersAdded:
    added: list[Molecule]
    known: list[Molecule]
    first_id: str | None
    last_id: str | None
    candidates: int
    ignored: list[str]
    notes: list[str]


@dataclass(frozen=True)
class CandidatesAdded:
    added: list[str]
    known: list[str]
    candidates: int
    ignored: list[str]
    reading: Reading
    notes: list[str]


@dataclass(frozen=True)
class StockEntry:
    molecule: Inline[Molecule]
    status: str
    price: float | None
    lead_days: float | None
    note: str


@dataclass(frozen=True)
class Stocked:
    stock: list[StockEntry]
    changed: int
    dry_run: bool = False
    ignored: list[str] = field(default_factory=list)
    reading: Reading | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Ban:
    kind: str
    what: str
    who: str
    when: str
    why: str
    subject: Hidden[str]  # As it is typed.


@dataclass(frozen=True)
class Bans:
    exclusions: list[Ban]
    excluded: int
    notes: list[str]


@dataclass(frozen=True)
class Standard:
    setting: Inline[Conditions]
    conditions: str
    changed: bool
    standard_measurements: int
    other_measurements: int


@dataclass(frozen=True)
class GivenName:
    name: str
    kind: str  # "COF" or "monomer"
    id: str
    means: str


@dataclass(frozen=True)
class Names:
    names: list[GivenName]
    notes: list[str]


@dataclass(frozen=True)
class LinkageEntry:
    linkage: str
    groups: list[str]
    leaves: str
    recipe: Recipe | None
    searched: bool
    frameworks: int  # That have ids.
    measured: int


@dataclass(frozen=True)
class Linkages:
    linkages: list[LinkageEntry]
    notes: list[str]


@dataclass(frozen=True)
class Objection:
    """What one chemical rule says against a COF."""

    rule: str
    question: str  # "crystallise" or "work"
    chance: float
    rules_out: bool
    reason: str


@dataclass(frozen=True)
class Assessment:
    """Three separate questions about a COF. The two chances are rules of thumb, updated by results."""

    supply: dict[str, str]  # How each monomer is had, by its name.
    crystallises: float
    works: float
    objections: list[Objection]


@dataclass(frozen=True)
class RuleEntry:
    name: str
    question: str
    reason: str
    when: str
    prior: float
    chance: float  # After this campaign's results.
    effect: str  # "ruled out", "ranked lower", "overturned", "does not apply" or "switched off"
    cofs: int  # That it fits, among those that batches draw on.


@dataclass(frozen=True)
class Rules:
    rules: list[RuleEntry]
    ruled_out: int
    searched: int
    origin: str = "model-labelled"


@dataclass(frozen=True)
class Goal:
    name: str
    unit: str
    goal: str  # "max", "min", or a threshold in words.
    at_least: float | None
    at_most: float | None
    measured: int  # How many candidates have a value.
    known: bool  # Beforehand, for every candidate, so it is not modelled.


@dataclass(frozen=True)
class Goals:
    objectives: list[Goal]
    others: list[str]  # Properties that have values, and are neither goal nor threshold.
    notes: list[str]


@dataclass(frozen=True)
class Placed:
    """A candidate with its mean value of each objective, or None for one that it lacks."""

    candidate: Inline[Candidate]
    values: dict[str, float | None]
    number: Hidden[int]


@dataclass(frozen=True)
class Front:
    objectives: list[Goal]
    members: list[Placed]  # No other is as good in every goal, and each meets the thresholds.
    contenders: list[Placed]  # They lack a value, and no member beats them in those that they have.
    beaten: Hidden[list[Placed]]  # The rest that have a value of every goal.
