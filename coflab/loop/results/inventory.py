"""What a campaign works with: its pool, stock, exclusions and standard conditions."""

from dataclasses import dataclass, field

from coflab.domain.conditions import Conditions
from coflab.domain.recipes import Recipe
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Molecule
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
