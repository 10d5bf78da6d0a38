"""A chemist's objections to a COF, as the table of patterns in `data/chemical_rules.csv`.

The table is model-labelled: its chances are judgements, and none was fitted to a measurement. RDKit is
imported only to match the patterns.
"""

import csv
import re
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from coflab.domain.conditions import Conditions
from coflab.paths import data_text

CRYSTALLISE, WORK = "crystallise", "work"  # The two questions that a rule can bear on.
MISFIT = "misfit"  # The one rule that goes by the angles of both monomers, and not by a pattern in either.
MOST_MISFIT = 25  # Degrees at each link. A porphyrin with a pyrene needs 15, and does crystallise.
STRONG_ACID, STRONG_BASE = 2.5, 11.0  # pH
VISIBLE_FROM = 400  # nm
DRY = 0.99  # A liquid with this fraction of an agent, or more, holds no water to speak of.
# Each phrase of the table's `when` column, and whether it holds under the standard conditions.
CIRCUMSTANCES: dict[str, Callable[[Conditions], bool]] = {
    "": lambda standard: True,
    "in water": lambda standard: (standard.agent_fraction or 0) < DRY,
    "in strong acid": lambda standard: standard.ph is not None and standard.ph <= STRONG_ACID,
    "in strong base": lambda standard: standard.ph is not None and standard.ph >= STRONG_BASE,
    "under oxygen": lambda standard: bool(standard.o2_fraction),
    "under light": lambda standard: standard.control != "dark",
    "under visible light": lambda standard: standard.control != "dark" and not _has_ultraviolet(standard),
}


@dataclass(frozen=True)
class Rule:
    """One objection, which applies to a COF of one of its `linkages` if some monomer holds its `pattern`.

    If either is empty, any linkage or monomer will do. A monomer that holds `unless` clears the whole COF.
    """

    name: str
    question: str
    chance: float  # That a COF to which it objects crystallises, or works, all the same.
    when: str
    linkages: tuple[str, ...]
    pattern: str  # SMARTS
    ditopic: bool  # The pattern counts only in a monomer with two linking groups.
    unless: str  # SMARTS
    reason: str

    def applies_under(self, standard: Conditions) -> bool:
        """Return whether the rule has any bearing on a campaign with these standard conditions."""
        return CIRCUMSTANCES[self.when](standard)


class Matches(NamedTuple):
    """The rules that a molecule matches, as integers with one bit for each of `chemical_rules()`."""

    held: int  # Those whose pattern the molecule holds, or that have none.
    cleared: int  # Those whose `unless` it holds.


@cache
def chemical_rules() -> list[Rule]:
    """Return the rules in the order of the table."""
    return [
        Rule(
            name=row["name"],
            question=row["question"],
            chance=float(row["chance"]),
            when=row["when"],
            linkages=tuple(filter(None, row["linkages"].split("; "))),
            pattern=row["pattern"],
            ditopic=bool(row["ditopic"]),
            unless=row["unless"],
            reason=row["reason"],
        )
        for row in csv.DictReader(_table().splitlines())
    ]


def rule_bits(is_member: Callable[[Rule], bool]) -> int:
    """Return the set of the rules that pass a test, as bits."""
    return sum(1 << place for place, rule in enumerate(chemical_rules()) if is_member(rule))


def rule_matches(by_role: Collection[Sequence[str]]) -> np.ndarray:
    """Return (m, 2) the `Matches` of each molecule of these lists, in turn."""
    from coflab.chem.feature_cache import for_all, for_each

    # The table's checksum is in the name, so that an edit never meets stale results.
    name = f"rule-matches-{zlib.crc32(_table().encode())}"

    def compute() -> dict[str, np.ndarray]:
        return {"bits": np.array([pair for smiles in by_role for pair in for_each(name, smiles, _match)])}

    return for_all(f"library-{name}", chain(*by_role), compute)["bits"]


def _has_ultraviolet(standard: Conditions) -> bool:
    """Return whether the lamp gives UV. It is taken to be cut off at 400 nm unless its name says not."""
    light = (standard.light or "").casefold()
    if wavelengths := re.findall(r"(\d{3})(?= ?(?:nm|[-–]))", light):
        return min(map(int, wavelengths)) < VISIBLE_FROM
    return bool(re.search(r"\b(uv[abc]?|ultraviolet|hg|mercury)\b(?!.*(filter|cut))", light))


def _match(smiles: str) -> Matches:
    from coflab.chem.molecules import holds, in_canonical_order

    molecule = in_canonical_order(smiles)[1]
    return Matches(
        held=rule_bits(lambda rule: not rule.pattern or holds(molecule, rule.pattern)),
        cleared=rule_bits(lambda rule: bool(rule.unless) and holds(molecule, rule.unless)),
    )


@cache
def _table() -> str:
    return data_text("chemical_rules.csv")
