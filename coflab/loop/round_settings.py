"""The options of a round. `lab propose` and `Campaign.propose` take theirs from here."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, NamedTuple

from coflab import limits
from coflab.acquisition.rules import RULES
from coflab.arguments import amount, checked_seed, one_of, several, whole_number
from coflab.chem.linkages import read_linkage
from coflab.domain.inventory import parse_typed_price
from coflab.errors import LabError

BATCH_SIZE = 8
BALANCE, BUYING, WHICH = "Balance", "Hard limits on buying", "Which COFs"


class Help(NamedTuple):
    """How an option appears in `--help`: its text, its panel and the name of its value."""

    text: str
    group: str | None = None
    metavar: str = "VALUE"
    parser: Callable[[str], object] | None = None  # Reads a value that may carry a sign, such as "€500".


@dataclass(frozen=True)
class Settings:
    """Retrain, and open a round of `n` candidates. None leaves a choice to the defaults."""

    n: Annotated[int | None, Help(f"How many to propose. Default: {BATCH_SIZE}.")] = None
    seed: Annotated[int | None, Help("The same campaign and seed give the same answer.")] = None
    _: KW_ONLY
    dry_run: Annotated[bool, Help("Show what would happen, and store nothing.")] = False
    effort: Annotated[
        float | None,
        Help("Instead of a number, spend this many experiments' effort, on quick tests too.", metavar="E"),
    ] = None
    assays: Annotated[
        int | None, Help("Propose this many assays of powders that exist, and no synthesis.", metavar="N")
    ] = None
    model: Annotated[str, Help("ensemble; or nets or gp alone.", metavar="NAME")] = "ensemble"
    acquisition: Annotated[str, Help(f"One of {', '.join(RULES)}.", BALANCE, "RULE")] = "ucb"
    explore: Annotated[
        float | None,
        Help("Weight on uncertainty for ucb; 0 only exploits. Default: the model decides.", BALANCE),
    ] = None
    availability_weight: Annotated[
        float, Help("Weight on the chance of forming and on hard-to-get monomers; 0 ignores both.", BALANCE)
    ] = 0.5
    monomer_cost: Annotated[
        float | None,
        Help("Price of a new monomer, in standard deviations; 0 ignores the shelf. Default: 0.3.", BALANCE),
    ] = None
    experiments_left: Annotated[
        int | None, Help("Syntheses left, with these. Default: from `lab plan`.", BALANCE)
    ] = None
    in_stock_only: Annotated[bool, Help("Only monomers on the shelf.", BUYING)] = False
    max_new_monomers: Annotated[int | None, Help("Most monomers to buy.", BUYING)] = None
    budget: Annotated[
        float | None, Help("Most to spend, at the stock list's prices.", BUYING, parser=parse_typed_price)
    ] = None
    linkage: Annotated[
        list[str] | None,
        Help("Only this one; repeat for more. Default: as `lab linkages` lists.", WHICH, "NAME"),
    ] = None
    novel_only: Annotated[
        bool, Help("Leave out those in CURATED-COFs or in your literature tables.", WHICH)
    ] = False
    min_pore: Annotated[float | None, Help("Narrowest estimated pore.", WHICH, "NM")] = None
    max_pore: Annotated[float | None, Help("Widest estimated pore.", WHICH, "NM")] = None
    keep: Annotated[list[str] | None, Help("Put this one in the batch; repeat for more.", WHICH, "ID")] = None
    without: Annotated[list[str] | None, Help("Leave this one out of the batch.", WHICH, "ID")] = None
    accept: Annotated[
        str | None, Help("Store the dry run with this code, or say what has changed since.", metavar="CODE")
    ] = None

    @property
    def size(self) -> int:
        """The most full experiments that the round can have."""
        if self.effort is not None:
            return max(int(self.effort), 1)
        return BATCH_SIZE if self.n is None else self.n

    def checked(self) -> "Settings":
        """Return the settings in their standard form, or refuse one that is out of range."""
        effort = _optional_amount(self.effort, "effort", limits.BATCH)
        n = _optional_count(self.n, "n", 1, limits.BATCH)
        if effort is not None and (n not in (None, self.size) or self.assays is not None):
            raise LabError("The effort already sets the size of the round.", "Give $effort alone.")
        budget = self.budget
        if isinstance(budget, str):
            budget = parse_typed_price(budget)
        accept = self.accept
        if accept is not None:
            accept = str(accept).strip().lower()
        return replace(
            self,
            n=int(self.size),
            effort=effort,
            assays=_optional_count(self.assays, "assays", 1, limits.BATCH),
            seed=checked_seed(self.seed),
            acquisition=one_of(self.acquisition, "acquisition rule", RULES),
            explore=_optional_amount(self.explore, "explore"),
            availability_weight=amount(self.availability_weight, "availability_weight", 100),
            monomer_cost=_optional_amount(self.monomer_cost, "monomer_cost"),
            experiments_left=_optional_count(self.experiments_left, "experiments_left", 1),
            in_stock_only=bool(self.in_stock_only),
            max_new_monomers=_optional_count(self.max_new_monomers, "max_new_monomers", 0),
            budget=_optional_amount(budget, "budget", 1e12),
            linkage=list(dict.fromkeys(map(read_linkage, several(self.linkage)))) or None,
            novel_only=bool(self.novel_only),
            keep=[str(id) for id in several(self.keep)] or None,
            without=[str(id) for id in several(self.without)] or None,
            accept=accept,
        )


def _optional_count(value: int | None, option: str, low: int, high: int = limits.CANDIDATES) -> int | None:
    if value is None:
        return None
    return whole_number(value, option, low, high)


def _optional_amount(value: float | None, option: str, high: float = 100) -> float | None:
    if value is None:
        return None
    return amount(value, option, high)
