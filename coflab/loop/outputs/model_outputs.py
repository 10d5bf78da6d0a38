"""What the steps return about predictions, searches and backtests."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from coflab.domain.rates import Rate
from coflab.domain.recipes import Recipe
from coflab.fitted import Score
from coflab.loop.outputs.common import About, Estimate, Prediction, Proposed, Scale
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.outputs.round_outputs import Awaited
from coflab.loop.outputs.setup_outputs import Assessment, StockEntry
from coflab.plain import Hidden, Inline
from coflab.pool.candidates import Candidate, Making, Molecule
from coflab.pool.encoding import Chemistry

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
    assessment: Inline[Assessment | None]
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
    objectives: dict[str, Prediction]  # Those after the first, under the standard conditions.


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
    """`table` has the best of the `screened` that passed, or all of them, and `first(n)` gives the top n."""

    table: Hidden["pd.DataFrame"]
    first: Hidden[Callable[[int], list[Ranked]]]
    screened: int
    exhaustive: bool  # Every one was scored.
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
class Support:
    """What the measured values say of a feature, whatever the model makes of it."""

    evidence: str | None = None  # "clear", "likely", "possible" or "none"
    chance: float | None = None  # That it has an effect, or that one of those `alike` has.
    materials: int | None = None  # How many were measured,
    holders: int | None = None  # those of them that hold the group or linkage,
    molecules: int | None = None  # and the distinct molecules that bring it.
    alike: list[str] = field(default_factory=list)  # What always comes with it in those materials.


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    label: str
    component: str
    smarts: str | None = None
    support: Inline[Support] = field(default_factory=Support)
    picture: Hidden[str] = ""  # A SMILES.
    where: Hidden[str] = ""  # The component in a sentence, if a group's is worth saying.

    def __str__(self) -> str:
        return f"{self.label} in the {self.where}" if self.where else self.label

    @property
    def is_structural(self) -> bool:
        return self.support.holders is not None

    @property
    def is_rest(self) -> bool:
        """Whether it stands for what no named feature accounts for."""
        return self.support.evidence is None


@dataclass(frozen=True)
class Contribution:
    feature: Inline[Feature]
    value: float | None
    contribution: float
    usual: float | None = None  # The mean of `value` over what has been measured.


@dataclass(frozen=True)
class Coloured:
    """A molecule, with the contributions of the groups that each atom is in: from -1 to 1, for a picture."""

    molecule: Molecule
    weights: dict[int, float]


@dataclass(frozen=True)
class Explanation:
    """One candidate's contributions, largest first and the rest last. With the baseline they sum to the
    prediction."""

    candidate: Inline[Candidate]
    baseline: float
    predicted: float
    features: list[Contribution]
    coloured: Hidden[list[Coloured]]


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
    """The features come by importance: those that the values support, then the others, and the rest last."""

    explained: int
    features: list[Importance]
    findings: list[str]


@dataclass(frozen=True)
class Explained:
    account: Inline[Explanation | Overall]
    scale: Inline[Scale]
    notes: list[str]
    written: Hidden[str | None] = None
    objectives: dict[str, Prediction] = field(default_factory=dict)  # One candidate's, after the first.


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


@dataclass(frozen=True)
class Query:
    text: str = ""  # In an id, a COF's name or a monomer's.
    substructure: str = ""
    linkage: str = ""
    state: str = ""
    on_shelf: bool = False
    sort: str = "predicted"  # "of BET" is the prediction of a further objective.
    page: int = 1


@dataclass(frozen=True)
class Listed:
    candidate: Candidate
    prediction: Prediction
    availability: float
    state: str
    measured: float | None
    others: dict[str, float]  # The predictions of those further objectives that have one.


@dataclass(frozen=True)
class Page:
    rows: list[Listed]
    total: int
    page: int
    pages: int
    notes: list[str]


@dataclass(frozen=True)
class MonomerPage:
    molecule: Molecule
    is_new: bool  # The campaign lacks it, so its COFs have no ids.
    stock: StockEntry | None
    best: list[Listed]
    made: list[Listed]
    notes: list[str]
    has_to_be_made: bool = False


@dataclass(frozen=True)
class Work:
    """One thing that is pending."""

    proposed: Awaited
    task: int | None
    conditions: dict[str, str | float]  # Those that differ from the standard, as `record` takes them.
    recipe: Recipe | None
    owner: str | None
    is_excluded: bool  # Since it was proposed.


@dataclass(frozen=True)
class Fit:
    rate: Rate
    points: list[tuple[float, float]]  # min and µM
    used: int
    line: list[tuple[float, float]]  # Its two ends.
    notes: list[str]


@dataclass(frozen=True)
class Point:
    """The mean over seeds after so many experiments. With one seed there is no standard error."""

    method: str
    experiments: int
    hits: float
    hits_error: float | None
    best: float
    best_error: float | None
    # With several targets, the share of the table's hypervolume. The others are then of the first target.
    front: float | None = None
    front_error: float | None = None


@dataclass(frozen=True)
class End(Point):
    coverage: float | None = None


@dataclass(frozen=True)
class Replayed:
    rows: int
    hits_in_table: int
    seeds: int
    noise: float
    resumed: int
    ignored: list[str]
    summary: list[End]
    curves: list[Point]
    written: list[str]
    targets: list[str]
    notes: list[str]
