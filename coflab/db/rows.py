"""The rows of the campaign's tables, as values whose fields are named after the columns.

Tables are append-only, so a setting is changed by adding a row. A `change` field is the id of the `Change`
that wrote the row. Measurements and other findings are in `coflab.domain.records`.
"""

from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.recipes import Recipe


class Setup(NamedTuple):
    """The one row that says which campaign this is, and where its candidates came from."""

    identity: str
    library: str  # "built-in", "own" (a monomer file) or "pool"
    simulated: bool


class Objective(NamedTuple):
    """A quantity to optimise or, if it has a limit, a threshold to meet. The latest row for a name holds."""

    name: str
    unit: str
    maximize: bool
    at_least: float | None = None
    at_most: float | None = None
    removed: bool = False

    @property
    def is_goal(self) -> bool:
        """Whether it is to be optimised, and is not a threshold."""
        return self.at_least is None and self.at_most is None


class ReactionRow(NamedTuple):
    """The reaction that the campaign is for. A campaign with no such row makes H2O2."""

    name: str
    product: str
    electrons: float | None
    molar_mass: float | None


class Parameter(NamedTuple):
    """An input of the problem: a molecule, a category, a number or a condition."""

    name: str
    kind: str  # as in pool/problem.py
    low: float | None = None  # of a range
    high: float | None = None


class Linkage(NamedTuple):
    """Whether batches draw on a linkage without being asked to. The latest row for a name holds."""

    name: str
    searched: bool = True


class Change(NamedTuple):
    """One acknowledged write: who did what, when and why."""

    id: int
    at: str
    who: str
    action: str
    what: str
    why: str


class Monomer(NamedTuple):
    """A monomer of the library, or a molecule of a user's pool (which has no linking groups)."""

    role: str
    position: int  # from 0, within its role
    smiles: str
    key: str
    name: str = ""
    abbreviation: str = ""
    kind: str = ""
    groups: int = 0
    shape: str = ""
    mass: float | None = None
    usage: str = ""

    @property
    def short_name(self) -> str:
        """The abbreviation, or else the name, or else the SMILES."""
        return self.abbreviation or self.name or self.smiles


class Block(NamedTuple):
    """A run of ids from `first`, over every way to take one monomer from each list, row by row."""

    first: int
    route: str  # as in chem/linkages.py
    choices: list[list[str]]  # monomers, by id
    ratio: list[int]  # of each in the repeat unit, where two share a role


class Name(NamedTuple):
    """The group's name for a COF or a monomer. The latest row holds, and a blank subject forgets it."""

    kind: str  # "COF" or "monomer"
    name: str
    subject: str  # the COF's number, or the monomer's key


class PoolRow(NamedTuple):
    """One candidate of a user's own pool."""

    number: int
    id: str
    parts: list[float]  # the position of each molecule, then the numbers
    availability: float


class Round(NamedTuple):
    """One call of `propose`, with the seed, settings and package versions that would repeat it."""

    number: int
    seed: int
    settings: str  # JSON, as is the model
    versions: dict[str, str]
    model: str
    change: int


class Proposal(NamedTuple):
    """A candidate that was put forward for synthesis, with the prediction of that day."""

    id: int
    round: int
    candidate: int
    own: bool = False  # The chemist chose it, and not the search.
    predicted: float | None = None
    low: float | None = None  # `low` and `high` bound the 80% interval.
    high: float | None = None
    availability: float = 1.0
    reason: str = ""
    memo: dict[str, float] | None = None
    change: int = 0


class ExperimentPlan(NamedTuple):
    """How many experiments are planned in all. The latest row holds."""

    experiments: int | None
    change: int


class Tier(NamedTuple):
    """A cheaper, rougher way to measure the first objective. The latest row of a name holds."""

    name: str
    cost: float  # as a share of one full experiment's
    unit: str
    removed: bool
    change: int


class QuickProposal(NamedTuple):
    """A quick test that a round asked for."""

    id: int
    round: int
    candidate: int
    tier: str
    reason: str
    change: int


class DroppedTest(NamedTuple):
    """A proposed quick test that was cancelled."""

    test: int
    change: int


class Plate(NamedTuple):
    """A plate or a rack of one tier's tests. The latest row of a number holds."""

    number: int
    tier: str
    format: str  # as in domain/plates.py
    seed: int
    scale: float  # of one well
    scale_unit: str  # "mg" of COF, or "mmol" of links
    millimolar: float  # of the stock solutions
    removed: bool = False
    change: int = 0


class Well(NamedTuple):
    """What one well of a plate is for."""

    plate: int
    well: str  # such as "B7"
    role: str  # "test", "reference" or "blank"
    candidate: int | None
    proposal: int | None  # the quick proposal that it carries out


class WellReading(NamedTuple):
    """What was read for a well, and the record that it gave. The latest row for a well holds."""

    plate: int
    well: str
    record: int | None  # A blank has none.
    reading: float | None = None  # The number as it came back, before any blank or curve.
    dilution: float = 1.0
    working: str = ""  # How an absorbance was turned into the result.


class Cancellation(NamedTuple):
    """A proposal that was withdrawn, so that its candidate can be proposed again."""

    proposal: int
    change: int


class Task(NamedTuple):
    """Something proposed for one sample: an assay of a powder, or another way to make a COF."""

    id: int
    round: int
    candidate: int
    sample: str
    kind: str  # "conditions", "repeat", "cycling" or "recipe"
    conditions: Conditions | None = None
    recipe: Recipe | None = None
    predicted: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str = ""
    change: int = 0


class DroppedTask(NamedTuple):
    """A task that was cancelled."""

    task: int
    change: int


class Claim(NamedTuple):
    """Who is working on a candidate. The latest row holds, and a blank owner gives it up."""

    candidate: int
    owner: str
    change: int


class Submission(NamedTuple):
    """The key of a web form that was stored, so that sending it twice stores it once."""

    key: str


class Variation(NamedTuple):
    """The values that a condition may take in a proposed assay.

    The latest row for a name holds, and one with no words stops the condition from varying.
    """

    name: str
    words: list[str]
    change: int


class HouseRecipe(NamedTuple):
    """A group's own named recipe for a linkage. The latest row holds, and one with no recipe removes it."""

    linkage: str
    name: str
    recipe: Recipe | None
    change: int


class Calibration(NamedTuple):
    """A calibration curve: absorbance = slope × µM + intercept. The latest row for a name holds."""

    name: str
    wavelength: float | None
    slope: float
    intercept: float
    points: list[list[float]]  # The standards, each as µM and absorbance.
    change: int


class Retry(NamedTuple):
    """A decision to try a candidate again, which sets its earlier failures aside."""

    candidate: int
    change: int


class Confirmation(NamedTuple):
    """Someone's word that a value which looks like a slip is right. It lapses if the value is amended."""

    record: int
    value: float
    change: int


class SheetRow(NamedTuple):
    """The link from a row of an imported file to its record, so that the file can be imported again."""

    sheet: str
    key: str
    record: int


class SheetAnswers(NamedTuple):
    """What the user said of how to read a file. The latest for a sheet holds."""

    sheet: str
    answers: str  # JSON
    rows: str  # JSON: some of its rows, by which it is known under any name


class Exclusion(NamedTuple):
    """A ban on a candidate, a monomer or a substructure. The latest row for a subject holds."""

    kind: str  # "candidate", "monomer" or "substructure"
    subject: str
    lifted: bool
    change: int


class RuleSwitch(NamedTuple):
    """Whether a chemical rule is switched on. The latest row for a rule holds."""

    rule: str
    active: bool
    change: int


class Stock(NamedTuple):
    """How a monomer can be had, at what price and how soon. The latest row for a monomer holds."""

    monomer: str  # its key
    status: str  # "shelf", "buy", "make" or "unavailable"
    price: float | None = None
    lead_days: float | None = None
    note: str = ""
    change: int = 0
    earlier_status: int | None = None  # If this row leaves the status alone, the `status_change` before it.
    removed: bool = False

    @property
    def status_change(self) -> int:
        """The change that last stated the status, or 0 if none has."""
        if self.earlier_status is None:
            return self.change
        return self.earlier_status
