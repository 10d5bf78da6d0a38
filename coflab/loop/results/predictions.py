"""What the model says."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coflab.fitted import Score
from coflab.loop.results.common import About, Estimate, Proposed, Scale
from coflab.loop.results.records import Entry
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate, Making, Molecule
from coflab.pool.chemistry import Chemistry

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NoFramework:
    """The released keys that a candidate of a user's pool has nothing for."""

    linkage: None = None
    formula: None = None
    repeat_unit: None = None


@dataclass(frozen=True)
class Shown:
    candidate: Inline[Candidate]
    made_of: list[Molecule]
    making: Inline[Making | None]
    chemistry: Inline[Chemistry | NoFramework]
    state: str
    availability: float
    proposal: Proposed | None
    records: list[Entry]
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Predicted:
    candidate: Inline[Candidate]
    made_of: list[Molecule]
    chemistry: Inline[Chemistry | None]
    conditions: str | None
    estimate: Inline[Estimate]
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Ranked:
    rank: int
    candidate: Candidate
    estimate: Estimate
    availability: float
    state: str


@dataclass(frozen=True)
class TopMonomer:
    molecule: Inline[Molecule]
    predicted: float


@dataclass(frozen=True)
class Screened:
    """`table` has every candidate that passed, which may be a million, and `first(n)` gives the top n."""

    table: Hidden["pd.DataFrame"]
    first: Hidden[Callable[[int], list[Ranked]]]
    top_monomers: dict[str, list[TopMonomer]]
    about: Inline[About]
    notes: list[str]


@dataclass(frozen=True)
class Validated:
    scores: list[Score]
    trusted: bool
    verdict: str
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    label: str
    component: str


@dataclass(frozen=True)
class Contribution:
    feature: Inline[Feature]
    value: float | None
    contribution: float


@dataclass(frozen=True)
class Explanation:
    """One candidate's SHAP values, largest first. With the baseline they sum to the prediction."""

    candidate: Inline[Candidate]
    baseline: float
    predicted: float
    features: list[Contribution]


@dataclass(frozen=True)
class Importance:
    """A feature's mean absolute contribution, and whether more of it "raises" or "lowers"."""

    feature: Inline[Feature]
    importance: float
    direction: str | None
    values: list[float | None]
    contributions: list[float]


@dataclass(frozen=True)
class Overall:
    explained: int
    features: list[Importance]


@dataclass(frozen=True)
class Explained:
    account: Inline[Explanation | Overall]
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Relative:
    name: str
    smiles: str
    similarity: float  # 1 where the idea is a built-in monomer that this campaign lacks.


@dataclass(frozen=True)
class Suggestion:
    smiles: str
    role: str
    parent: Molecule
    edit: str
    change: str
    partner: str | None  # A nitrile needs none.
    partner_name: str | None
    linkage: str
    estimate: Inline[Estimate]
    sa_score: float  # From 1 (easy) to 10.
    nearest: Relative
    adopt: str  # The command.
    simulated: bool
    status: str = "untested idea"


@dataclass(frozen=True)
class Suggested:
    suggestions: list[Suggestion]
    scale: Inline[Scale]
    notes: list[str]
