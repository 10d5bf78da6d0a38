"""The results of the steps that predict, explain, search and replay."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from coflab.domain.recipes import Recipe
from coflab.loop.outputs.batch_outputs import Awaited
from coflab.loop.outputs.common import About, Assessment, Estimate, Mean, Prediction, Proposed, Scale
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.outputs.setup_outputs import StockEntry
from coflab.model_summary import Score
from coflab.plain_values import Hidden, Inline
from coflab.pool.candidates import Candidate, Molecule, SynthesisNotes
from coflab.pool.encoding import Chemistry

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NoFramework:
    """Stands in for `Chemistry` for a candidate of a user's pool, so that these keys are null."""

    linkage: None = None
    formula: None = None
    repeat_unit: None = None


@dataclass(frozen=True)
class Shown:
    """The result of `show`: all that is known about one candidate without training a model."""

    candidate: Inline[Candidate]
    made_of: list[Molecule]
    synthesis_notes: Inline[SynthesisNotes | None]  # Where it was published, and the recipe to start from.
    chemistry: Inline[Chemistry | NoFramework]
    pore_nm: float | None  # Estimated from the monomers' arms. It is None unless they form a flat net.
    misfit: float | None  # By how many degrees each link is off what that net needs.
    state: str  # Such as "open", "pending", "measured" or "failed".
    availability: float
    assessment: Inline[Assessment | None]  # What the chemical rules say about a COF.
    proposal: Proposed | None
    records: list[Entry]
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Predicted:
    """The result of `predict`: the current model's prediction for one candidate."""

    candidate: Inline[Candidate]
    made_of: list[Molecule]
    chemistry: Inline[Chemistry | None]
    conditions: str | None  # The conditions that the prediction is for, in words.
    estimate: Inline[Estimate]
    scale: Inline[Scale]
    notes: list[str]
    objectives: dict[str, Prediction]  # For each objective after the first, under the standard conditions.


@dataclass(frozen=True)
class Ranked:
    """One candidate in a ranking by prediction. The best has rank 1."""

    rank: int
    candidate: Candidate
    estimate: Estimate
    availability: float
    state: str


@dataclass(frozen=True)
class TopMonomer:
    """A monomer, with the mean prediction over the candidates that contain it."""

    molecule: Inline[Molecule]
    predicted: float


@dataclass(frozen=True)
class Screened:
    """The result of `screen`: the candidates that passed the filters, ranked by prediction."""

    tabulate: Hidden[Callable[[], "pd.DataFrame"]]  # Lists those candidates, or only the best of very many.
    first: Hidden[Callable[[int], list[Ranked]]]  # `first(n)` returns the top n.
    screened: int  # How many candidates passed the filters.
    exhaustive: bool  # Whether every one of them was scored.
    top_monomers: dict[str, list[TopMonomer]]  # The best monomers in each role.
    about: Inline[About]
    notes: list[str]


@dataclass(frozen=True)
class Validated:
    """The result of `validate`: the scores of a grouped cross-validation, and the verdict on them."""

    scores: list[Score]  # One for each model that was compared.
    trusted: bool
    verdict: str
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Support:
    """The evidence for a feature in the measured values, whatever the model makes of it."""

    evidence: str | None = None  # "clear", "likely", "possible" or "none"
    chance: float | None = None  # The probability that it, or one of those `alike`, has an effect.
    materials: int | None = None  # How many materials were measured.
    holders: int | None = None  # How many of those contain the group or linkage.
    molecules: int | None = None  # How many distinct molecules bring it to them.
    alike: list[str] = field(default_factory=list)  # The features that always come with it.


@dataclass(frozen=True)
class Feature:
    """A named cause in an explanation, such as a functional group, a descriptor or a condition."""

    kind: str
    name: str
    label: str  # The name that is shown to the user.
    component: str  # The part of the candidate that it belongs to.
    smarts: str | None = None
    support: Inline[Support] = field(default_factory=Support)
    picture: Hidden[str] = ""  # A SMILES to draw for it.
    where: Hidden[str] = ""  # The component as a sentence names it, if that is worth saying.

    def __str__(self) -> str:
        if self.where:
            return f"{self.label} in the {self.where}"
        return self.label

    @property
    def is_structural(self) -> bool:
        """Whether it is a group or a linkage, which a candidate either contains or lacks."""
        return self.support.holders is not None

    @property
    def is_rest(self) -> bool:
        """Whether it stands for what no named feature accounts for."""
        return self.support.evidence is None


@dataclass(frozen=True)
class Contribution:
    """What one feature adds to one candidate's prediction: its SHAP value."""

    feature: Inline[Feature]
    value: float | None  # How much of the feature the candidate has.
    contribution: float  # In the unit of the objective.
    usual: float | None = None  # The mean of `value` over what has been measured.


@dataclass(frozen=True)
class Coloured:
    """A molecule to draw, with a weight for each atom from the contributions of its groups."""

    molecule: Molecule
    weights: dict[int, float]  # From -1 to 1, by atom index.


@dataclass(frozen=True)
class Explanation:
    """One candidate's prediction, as a baseline and the contributions that add up to it."""

    candidate: Inline[Candidate]
    baseline: float  # A typical prediction.
    predicted: float
    features: list[Contribution]  # The largest first. The last stands for all that has no name.
    coloured: Hidden[list[Coloured]]


@dataclass(frozen=True)
class Importance:
    """How much one feature moves the predictions over a set of candidates."""

    feature: Inline[Feature]
    importance: float  # Its mean absolute contribution.
    direction: str | None  # Whether more of it "raises" or "lowers" the prediction.
    values: list[float | None]  # How much of it each candidate has.
    contributions: list[float]  # What it adds to each candidate's prediction.


@dataclass(frozen=True)
class Overall:
    """What moves the predictions over a set of candidates.

    The features that the measured values support come first, then the other named ones, and last those that
    stand for the remainder. Each of these groups is in order of importance.
    """

    explained: int  # How many candidates were explained.
    features: list[Importance]
    findings: list[str]  # The main conclusions, as sentences.


@dataclass(frozen=True)
class Explained:
    """The result of `explain`: an account of one candidate's prediction, or of the model overall."""

    account: Inline[Explanation | Overall]
    scale: Inline[Scale]
    notes: list[str]
    written: Hidden[str | None] = None  # The path of the SVG picture, if one was written.
    # For one candidate: its predictions of the objectives after the first.
    objectives: dict[str, Prediction] = field(default_factory=dict)


@dataclass(frozen=True)
class Relative:
    """The known monomer that is most similar to a suggested one."""

    name: str
    smiles: str
    similarity: float  # 1 where the idea is a built-in monomer that this campaign lacks.


@dataclass(frozen=True)
class Suggestion:
    """An untested idea for a new monomer, made by one edit of a known monomer."""

    smiles: str
    role: str
    parent: Molecule  # The monomer that was edited.
    edit: str  # The name of the edit.
    change: str  # The edit in words.
    partner: str | None  # The SMILES of its best partner. A nitrile needs none.
    partner_name: str | None
    linkage: str
    estimate: Inline[Estimate]  # For the COF that it forms with that partner.
    sa_score: float  # Synthetic accessibility, from 1 (easy) to 10.
    nearest: Relative
    adopt: str  # The command that adds it to the campaign.
    simulated: bool
    status: str = "untested idea"


@dataclass(frozen=True)
class Suggested:
    """The result of `suggest`: ideas for new monomers."""

    suggestions: list[Suggestion]
    scale: Inline[Scale]
    notes: list[str]


@dataclass(frozen=True)
class Query:
    """The filters, order and page of a search through the candidates. A blank filter passes all."""

    text: str = ""  # Looked for in ids, and in the names of COFs and monomers.
    substructure: str = ""  # A SMILES or SMARTS that a monomer or the linked framework must match.
    linkage: str = ""
    state: str = ""
    min_pore: float | None = None  # nm
    max_pore: float | None = None
    on_shelf: bool = False  # Whether every monomer must be on the shelf.
    sort: str = "predicted"  # "of BET", for example, sorts by the prediction of a further objective.
    page: int = 1


@dataclass(frozen=True)
class Listed:
    """One candidate in the results of a search."""

    candidate: Candidate
    prediction: Prediction
    availability: float
    state: str
    measured: Mean | None
    others: dict[str, Prediction]  # The predictions of those further objectives that have one.
    has_namesake: bool  # Whether another COF was published under its id.


@dataclass(frozen=True)
class Namesake:
    """A published COF whose name, such as COF-5, is also the id of another COF here."""

    name: str
    description: str | None
    doi: str | None = None
    id: str | None = None  # Its own id in this campaign, if it has one.
    monomers: str | None = None  # As they can be typed in place of an id, if coflab knows them.


@dataclass(frozen=True)
class Page:
    """One page of the results of a search."""

    rows: list[Listed]
    total: int  # How many candidates match, on all pages.
    page: int
    pages: int
    notes: list[str]
    namesake: Namesake | None  # Of the id that was searched for.
    unlisted: str | None  # If nothing matches, the name of a candidate that the search means all the same.


@dataclass(frozen=True)
class MonomerPage:
    """One monomer, with the candidates that contain it."""

    molecule: Molecule
    is_new: bool  # The campaign lacks it, so its COFs have no ids.
    stock: StockEntry | None
    best: list[Listed]  # The most promising of those that can still be proposed.
    made: list[Listed]  # Those that are measured, pending or failed.
    notes: list[str]
    has_to_be_made: bool = False  # It cannot be bought.


@dataclass(frozen=True)
class Work:
    """One piece of pending work: a synthesis, an assay, or a sample of a recipe screen."""

    proposed: Awaited
    task: int | None  # The id of the task, or None for a proposed synthesis.
    conditions: dict[str, str | float]  # Those that differ from the standard, as `record` takes them.
    recipe: Recipe | None
    owner: str | None  # Who has claimed it.
    is_excluded: bool  # Its candidate has been excluded since it was proposed.


@dataclass(frozen=True)
class Point:
    """One point of a replay's curve: a method's mean over the seeds after so many experiments.

    Each `_error` is a standard error, which is None if there was only one seed.
    """

    method: str
    experiments: int  # Quick tests count at their cost.
    hits: float  # How many rows at or above the table's 98th percentile were found.
    hits_error: float | None
    best: float  # The best value found, from the table's median (0) to its best (1).
    best_error: float | None
    # With several targets, the share of the table's hypervolume. The others are then of the first target.
    front: float | None = None
    front_error: float | None = None


@dataclass(frozen=True)
class End(Point):
    """The last point of a method's curve, with the share of its 80% intervals that held."""

    coverage: float | None = None
    full: float = 0.0  # The mean number of full experiments.
    tests: dict[str, float] = field(default_factory=dict)  # The mean number of tests of each tier.


@dataclass(frozen=True)
class Replayed:
    """The result of `replay`: how each method fared on a finished table."""

    rows: int  # The size of the table.
    hits_in_table: int
    seeds: int
    noise: float  # The relative standard deviation that was added to each value.
    resumed: int  # How many runs were loaded from an earlier replay.
    ignored: list[str]  # The columns that were not used.
    summary: list[End]
    curves: list[Point]
    written: list[str]  # The paths of the table of curves and of its picture.
    targets: list[str]
    notes: list[str]
    tiers: dict[str, float]  # The cost of each quick test, by its column.
