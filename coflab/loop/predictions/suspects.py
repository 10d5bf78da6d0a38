"""From the evidence on every term to the features that are shown: one sense and place for each name."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from coflab.loop.predictions.terms import ANYWHERE, CONDITION, COUNT, GROUP, LINKAGE, Term, Terms
from coflab.loop.results.predictions import Support
from coflab.surrogate.attribution import Evidence

# The word, the chance that it takes, and the materials that must differ from the rest in the feature.
VERDICTS = (("clear", 0.95, 3), ("likely", 0.75, 2), ("possible", 0.3, 1))
NO_EVIDENCE = "none"
WORTH_PLACING = 0.2  # The chance from which a group is told apart by the monomer that holds it.


class Suspect(NamedTuple):
    term: Term  # The one whose amount is shown.
    amount: int  # Its column.
    columns: list[int]  # Every way in which it may act.
    support: Support


def suspects(terms: Terms, evidence: Evidence, materials: np.ndarray) -> tuple[list[Suspect], np.ndarray]:
    """And (t,) each term's expected squared effect. `materials` are the measured rows, one for each."""
    owned = _owners(terms, evidence)
    chances = np.append(evidence.effects.chances, 0.0)[evidence.kinds] * owned
    by_name = defaultdict(list)
    for column, term in enumerate(terms.terms):
        by_name[term.kind, term.name].append(column)
    found = []
    for columns in by_name.values():
        for chosen in _readings(terms, columns, chances):
            amount = next(column for column in chosen if terms.terms[column].way == COUNT)
            place = terms.terms[amount].place
            credited = [one for one in columns if owned[one] and place in (ANYWHERE, terms.terms[one].place)]
            support = _support(terms, evidence, chances, credited, chosen, amount, materials)
            found.append(Suspect(terms.terms[amount], amount, chosen, support))
    return found, np.append(evidence.effects.squares, 0.0)[evidence.kinds] * owned


def _owners(terms: Terms, evidence: Evidence) -> np.ndarray:
    """(t,) bool. Of terms that cannot be told apart, one gets the credit: that of the likeliest name."""
    kinds = evidence.kinds + 1
    shares = (
        np.append(0.0, evidence.effects.chances)[kinds] * terms.odds / np.bincount(kinds, terms.odds)[kinds]
    )
    names = np.unique([f"{term.kind} {term.name}" for term in terms.terms], return_inverse=True)[1]
    order = np.argsort(-np.bincount(names, shares)[names].round(6), kind="stable")
    owned = np.zeros(len(kinds), bool)
    owned[order[np.unique(kinds[order], return_index=True)[1]]] = True
    return owned


def _readings(terms: Terms, columns: list[int], chances: np.ndarray) -> list[list[int]]:
    """The columns of a name's likeliest sense: those of the whole candidate, or else each role's."""
    senses: dict[str | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        senses[terms.terms[column].smarts][terms.terms[column].place].append(column)
    places = max(senses.values(), key=lambda one: round(chances[np.concatenate([*one.values()])].sum(), 2))
    whole = places.pop(ANYWHERE, [])
    placed = max((chances[some].sum() for some in places.values()), default=0.0)
    return [whole] if whole and placed < max(chances[whole].sum(), WORTH_PLACING) else list(places.values())


def _support(
    terms: Terms,
    evidence: Evidence,
    chances: np.ndarray,
    credited: list[int],
    chosen: list[int],
    amount: int,
    materials: np.ndarray,
) -> Support:
    term, best = terms.terms[amount], max(chosen, key=lambda column: chances[column])
    kinds = evidence.kinds[credited]
    chance = evidence.effects.chance(kinds[kinds >= 0])
    twins = np.flatnonzero((evidence.kinds == evidence.kinds[best]) & (evidence.kinds >= 0))
    own = (term.name, f"{term.name} ({term.place})")
    alike = [name for name in dict.fromkeys(_called(terms, one) for one in twins.tolist()) if name not in own]
    rows = np.arange(materials.max() + 1) if term.kind == CONDITION else materials
    differing = len(rows) - np.unique(terms.amounts[rows, best], return_counts=True)[1].max()
    holders = molecules = None
    if term.kind in (GROUP, LINKAGE):
        holding = materials[terms.amounts[materials, amount] > 0]
        holders = len(holding)
    if term.kind == GROUP:
        molecules = len({part.smiles for row in holding for part, _ in terms.holding(term, row)})
        # Whatever else is peculiar to one molecule would look the same, so that is never clear.
        differing = min(differing, VERDICTS[1][2]) if molecules == 1 else differing
    verdict = next(
        (word for word, least, few in VERDICTS if chance >= least and differing >= few), NO_EVIDENCE
    )
    return Support(verdict, round(chance, 3), len(materials), holders, molecules, alike)


def _called(terms: Terms, column: int) -> str:
    """With its column, in a pool that has several."""
    term = terms.terms[column]
    return f"{term.name} ({term.place})" if term.kind == GROUP and terms.by_column else term.name
