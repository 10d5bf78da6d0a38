"""What is looked through: lists of candidates, one monomer, the work that is pending, a fitted line."""

from dataclasses import dataclass

from coflab.domain.rates import Rate
from coflab.domain.recipes import Recipe
from coflab.loop.results.common import Prediction
from coflab.loop.results.inventory import StockEntry
from coflab.loop.results.rounds import Awaited
from coflab.pool.candidates import Candidate, Molecule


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
