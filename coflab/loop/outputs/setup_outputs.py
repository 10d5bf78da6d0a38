"""The results of the steps about a campaign's pool, stock, rules, objectives, conditions and backups."""

from dataclasses import dataclass, field
from pathlib import Path

from coflab.domain.conditions import Conditions
from coflab.domain.recipes import Recipe
from coflab.loop.outputs.common import Goal, Mean
from coflab.plain_values import Hidden, Inline
from coflab.pool.candidates import Molecule
from coflab.sheets.table.questions import Reading


@dataclass(frozen=True)
class MonomersAdded:
    """The result of adding monomers to a COF library."""

    added: list[Molecule]
    known: list[Molecule]  # Those that the library already had.
    first_id: str | None  # The new COFs have the ids from this one to `last_id`.
    last_id: str | None
    candidates: int
    ignored: list[str]  # The file's columns that were not used.
    notes: list[str]


@dataclass(frozen=True)
class CandidatesAdded:
    """The result of adding rows to a user's pool."""

    added: list[str]  # The new ids.
    known: list[str]  # The ids of the rows that the pool already had.
    candidates: int  # How many the pool has now.
    ignored: list[str]
    reading: Reading
    notes: list[str]


@dataclass(frozen=True)
class StockEntry:
    """One monomer of the stock list, with its status, price and lead time."""

    molecule: Inline[Molecule]
    status: str
    price: float | None
    lead_days: float | None
    note: str


@dataclass(frozen=True)
class Stocked:
    """The result of setting or importing stock."""

    stock: list[StockEntry]
    changed: int  # How many monomers were updated.
    dry_run: bool = False
    ignored: list[str] = field(default_factory=list)
    reading: Reading | None = None  # How the file was read, if there was one.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Ban:
    """One exclusion, which keeps candidates from being proposed."""

    kind: str
    what: str  # What is excluded, in words.
    who: str
    when: str
    why: str
    subject: Hidden[str]  # The same, as the user types it.


@dataclass(frozen=True)
class Bans:
    """The result of `exclude`: the exclusions that are in force."""

    exclusions: list[Ban]
    excluded: int  # How many candidates they exclude in all.
    notes: list[str]


@dataclass(frozen=True)
class Standard:
    """The result of `conditions`: the standard conditions, which proposals and the best so far refer to."""

    setting: Inline[Conditions]
    conditions: str  # `setting` in words.
    changed: bool  # Whether this call changed them.
    standard_measurements: int
    other_measurements: int


@dataclass(frozen=True)
class GivenName:
    """A name that the group gave to a COF or a monomer."""

    name: str
    kind: str  # "COF" or "monomer"
    id: str
    means: str  # What it names, in words.


@dataclass(frozen=True)
class Names:
    """The names that the group has given."""

    names: list[GivenName]
    notes: list[str]


@dataclass(frozen=True)
class LinkageEntry:
    """One linkage: its chemistry, and how far this campaign has used it."""

    linkage: str
    groups: list[str]  # The functional groups that react.
    leaves: str  # The small molecule that the reaction loses.
    recipe: Recipe | None
    searched: bool  # Whether batches draw on it.
    frameworks: int  # How many of its COFs have ids.
    measured: int


@dataclass(frozen=True)
class Linkages:
    """The result of `linkages`: every linkage that coflab knows."""

    linkages: list[LinkageEntry]
    notes: list[str]


@dataclass(frozen=True)
class RuleEntry:
    """One chemical rule, with its effect in this campaign."""

    name: str
    question: str  # "crystallise" or "work"
    reason: str
    when: str  # When it applies, in words.
    prior: float  # The chance that a COF which fits it succeeds, before any result.
    chance: float  # The same after this campaign's results.
    effect: str  # "ruled out", "ranked lower", "overturned", "does not apply" or "switched off"
    cofs: int  # How many COFs fit it, among those that batches draw on.


@dataclass(frozen=True)
class Rules:
    """The result of `rules`: the chemical rules, and how many COFs they keep out of batches."""

    rules: list[RuleEntry]
    ruled_out: int
    searched: int  # How many COFs batches draw on.
    origin: str = "model-labelled"


@dataclass(frozen=True)
class Goals:
    """The result of `objectives`: the campaign's objectives, with the main one first."""

    objectives: list[Goal]
    others: list[str]  # Properties that have values, and are neither goal nor threshold.
    notes: list[str]


@dataclass(frozen=True)
class StandardChange(Standard):
    """The standard conditions, with what changing them does to the values that count."""

    dry_run: bool
    before: str  # The standard before, in words.
    leaving: int  # How many values stop counting for the best so far.
    joining: int  # How many start to.
    best_before: Mean | None
    best: Mean | None
    notes: list[str]  # The same, in sentences.


@dataclass(frozen=True)
class LaterChange:
    """A change that the campaign has, and a backup of it lacks."""

    when: str
    who: str
    what: str


@dataclass(frozen=True)
class Restored:
    """The result of `restore`: what the backup holds, and where the campaign as it was is kept."""

    path: Path
    backup: Path
    kept: Path | None  # None in a dry run, and if there was no file to keep.
    dry_run: bool
    simulated: bool
    measurements: int  # In the backup, as are the rounds.
    rounds: int
    lacking: list[LaterChange]
    notes: list[str]
