"""What the tables hold, as values. Fields are named after the columns."""

from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.recipes import Recipe


class Setup(NamedTuple):
    identity: str
    library: str  # "built-in", "own" (a monomer file) or "pool"
    simulated: bool


class Objective(NamedTuple):
    """The latest row for a name holds. With a limit it is a threshold, and no goal."""

    name: str
    unit: str
    maximize: bool
    at_least: float | None = None
    at_most: float | None = None
    removed: bool = False

    @property
    def is_goal(self) -> bool:
        return self.at_least is None and self.at_most is None


class ReactionRow(NamedTuple):
    """A campaign with none makes H2O2."""

    name: str
    product: str
    electrons: float | None
    molar_mass: float | None


class Parameter(NamedTuple):
    name: str
    kind: str  # as in pool/problem.py
    low: float | None = None  # of a range
    high: float | None = None


class Linkage(NamedTuple):
    """The latest row for a name says whether batches draw on that linkage unasked."""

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
        return self.abbreviation or self.name or self.smiles


class Block(NamedTuple):
    """A run of ids from `first`, over every way to take one monomer from each list, row by row."""

    first: int
    route: str  # as in chem/linking/linkages.py
    choices: list[list[str]]  # monomers, by id
    ratio: list[int]  # of each in the repeat unit, where two share a role


class Name(NamedTuple):
    """What the group calls something. The latest row for a name holds, and a blank subject forgets it."""

    kind: str  # "COF" or "monomer"
    name: str
    subject: str  # the COF's number, or the monomer's key


class PoolRow(NamedTuple):
    number: int
    id: str
    parts: list[float]  # the position of each molecule, then the numbers
    availability: float


class Round(NamedTuple):
    number: int
    seed: int
    settings: str  # JSON, as is the model
    versions: dict[str, str]
    model: str
    change: int


class Proposal(NamedTuple):
    id: int
    round: int
    candidate: int
    own: bool
    predicted: float | None
    low: float | None
    high: float | None
    availability: float
    reason: str
    memo: dict[str, float] | None
    change: int


class Horizon(NamedTuple):
    """The latest row says how many experiments are planned in all."""

    experiments: int | None
    change: int


class Cancellation(NamedTuple):
    proposal: int
    change: int


class Task(NamedTuple):
    """Something proposed for one sample: an assay of a powder, or another way to make a COF."""

    id: int
    round: int
    candidate: int
    sample: str
    kind: str  # "conditions", "repeat", "cycling" or "recipe"
    conditions: Conditions | None
    recipe: Recipe | None
    predicted: float | None
    low: float | None
    high: float | None
    reason: str
    change: int


class DroppedTask(NamedTuple):
    task: int
    change: int


class Claim(NamedTuple):
    """Who is working on a candidate. The latest row holds, and a blank owner gives it up."""

    candidate: int
    owner: str
    change: int


class Submission(NamedTuple):
    """A form that was stored, so that it is not stored again."""

    key: str


class Variation(NamedTuple):
    """What a condition may be in an assay. The latest row for a name holds, and no words fix it."""

    name: str
    words: list[str]
    change: int


class HouseRecipe(NamedTuple):
    """The latest row for a linkage and name holds, and one with no recipe removes it."""

    linkage: str
    name: str
    recipe: Recipe | None
    change: int


class Calibration(NamedTuple):
    """Absorbance = slope × µM + intercept. The latest row for a name holds."""

    name: str
    wavelength: float | None
    slope: float
    intercept: float
    points: list[list[float]]  # The standards, each as µM and absorbance.
    change: int


class Retry(NamedTuple):
    candidate: int
    change: int


class Confirmation(NamedTuple):
    """Someone's word that a value which looks like a slip is right. It lapses if the value is amended."""

    record: int
    value: float
    change: int


class SheetRow(NamedTuple):
    """Ties a row of an imported file to its record, so that the file can come in again."""

    sheet: str
    key: str
    record: int


class SheetAnswers(NamedTuple):
    """What the user said of how to read a file. The latest for a sheet holds."""

    sheet: str
    answers: str  # JSON
    rows: str  # JSON: some of its rows, by which it is known under any name


class Exclusion(NamedTuple):
    kind: str  # "candidate", "monomer" or "substructure"
    subject: str
    lifted: bool
    change: int


class RuleSwitch(NamedTuple):
    """The latest for a chemical rule holds."""

    rule: str
    active: bool
    change: int


class Stock(NamedTuple):
    monomer: str  # its key
    status: str  # "shelf", "buy", "make" or "unavailable"
    price: float | None
    lead_days: float | None
    note: str
    change: int
