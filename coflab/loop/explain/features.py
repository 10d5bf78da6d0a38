"""The named features of materials, and the evidence that each one matters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from coflab.arrays import Rows
from coflab.chem.features.named_groups import (
    LINKAGE_PICTURES,
    PHENOLIC,
    Anatomy,
    Group,
    anatomies,
    named_groups,
)
from coflab.domain.records import Sample
from coflab.loop.outputs.model_outputs import Support
from coflab.loop.training.forecast import Forecast
from coflab.surrogate.attribution import Evidence

GROUP, LINKAGE, DESCRIPTOR, CONDITION = "fragment", "linkage", "descriptor", "condition"
CATEGORY = "category"
ANYWHERE = ""
# How an amount may act, and the share of the prior that each way gets.
PRESENCE, COUNT, PER_LINK, CURVE = "presence", "count", "per link", "curve"
OF_GROUPS = {PRESENCE: 0.5, COUNT: 0.3, PER_LINK: 0.2}
EXPECTED_EFFECTS = 1.0  # Among all groups and properties, before any value.
OTHER_WEIGHT = 0.5  # Of a linkage or a property, beside those of data/groups.csv.
VARIED_ODDS = 0.5  # What someone varies on purpose may well matter.

NO_EVIDENCE = "none"
WORTH_PLACING = 0.2  # The chance from which a group is told apart by the monomer that holds it.


class Verdict(NamedTuple):
    """A word for the strength of the evidence, and what it takes to earn it."""

    word: str
    least_chance: float
    fewest_differing: int  # Materials that differ from the rest in the feature.


VERDICTS = (Verdict("clear", 0.95, 3), Verdict("likely", 0.75, 2), Verdict("possible", 0.3, 1))


class Term(NamedTuple):
    """One column of the regression: a feature, where in the candidate it is, and the way it may act."""

    kind: str
    name: str
    place: str = ANYWHERE  # Or a role.
    way: str = COUNT
    smarts: str | None = None
    picture: str = ""


class Part(NamedTuple):
    """One molecule of a material, with its role and its named groups."""

    role: str
    smiles: str
    anatomy: Anatomy


class Terms:
    """The design matrix of the regression: `amounts` (n, t) for `samples`, with `terms` and prior `odds`.

    `rows` are the samples' inputs to the model. The odds are shared among what varies in the first
    `measured`.
    """

    def __init__(self, forecast: Forecast, samples: Sequence[Sample], rows: Rows, measured: int) -> None:
        self._pool = forecast.pool
        self._encoding = forecast.encoding
        self._samples = samples
        self.by_column = not self._pool.is_library and len(self._pool.problem.roles) > 1
        self._measured = measured
        self.parts = self._parts()
        self.linkages = self._linkages()
        weighted = [*self._groups(), *self._of_linkages(), *self._properties(rows)]
        total = sum(weight for _, weight, column in weighted if np.ptp(column[:measured])) or 1.0
        columns = [(term, EXPECTED_EFFECTS * weight / total, column) for term, weight, column in weighted]
        columns += self._varied(rows)
        self.terms = [term for term, _, _ in columns]
        self.odds = np.array([min(odds, 1.0) for _, odds, _ in columns])
        self.amounts = np.array([column for _, _, column in columns], float).reshape(-1, len(samples)).T
        index: dict[tuple[str, str], int] = {}
        held = []
        for row, parts in enumerate(self.parts):
            held += [(row, index.setdefault((part.role, part.smiles), len(index))) for part in parts]
        where = np.array(held, int).reshape(-1, 2).T
        self.molecules = csr_array((np.ones(len(held)), tuple(where)), (len(samples), len(index)))
        self.roles = np.array([role for role, _ in index], str)

    def holding(self, term: Term, row: int) -> Iterator[tuple[Part, set[int]]]:
        """Yield the row's molecules that hold a group or the linkage, with its atoms in each."""
        for part in self.parts[row]:
            if term.kind == LINKAGE and term.name == f"{self.linkages[row]} linkage":
                yield part, set(part.anatomy.linking)
            elif term.kind == GROUP and term.place in (ANYWHERE, part.role):
                for group, matches in part.anatomy.places.items():
                    if (group.name, group.smarts) == (term.name, term.smarts):
                        yield part, {atom for match in matches for atom in match}

    def _parts(self) -> list[list[Part]]:
        def key(role: str, smiles: str) -> tuple[str, str]:
            # Only in a COF does the role say which groups link.
            if self._pool.is_library:
                return role, smiles
            return "", smiles

        made_of = [self._molecules(sample) for sample in self._samples]
        found = anatomies(key(role, smiles) for some in made_of for role, smiles in some)
        return [[Part(role, smiles, found[key(role, smiles)]) for role, smiles in some] for some in made_of]

    def _molecules(self, sample: Sample) -> list[tuple[str, str]]:
        if sample.candidate:
            molecules = [(monomer.role, monomer.smiles) for monomer in self._pool.made_of(sample.candidate)]
        else:
            given = self._pool.subject(sample).components
            molecules = [(role, str(smiles)) for role, smiles in given] or [("repeat unit", sample.unit)]
        return list(dict.fromkeys(molecules))

    def _linkages(self) -> list[str]:
        numbers = np.array([sample.candidate for sample in self._samples if sample.candidate], int)
        known = dict(zip(numbers.tolist(), self._pool.geometries(numbers).get("linkage", ()), strict=False))

        def outside(sample: Sample) -> str:
            if sample.candidate or sample.unit:
                return ""
            chemistry = self._encoding.chemistry(sample)
            if chemistry and chemistry.stoichiometry:
                return chemistry.stoichiometry.linkage
            return ""

        return [str(known.get(sample.candidate) or outside(sample)) for sample in self._samples]

    def _groups(self) -> Iterator[tuple[Term, float, np.ndarray]]:
        """Yield each group's terms, with their weights and amounts.

        In a pool each column has its own groups, since a methyl on the ligand is not a methyl on the solvent.
        """
        found: dict[Group, dict[str, np.ndarray]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros((2, len(self.parts))))
        )
        for row, parts in enumerate(self.parts):
            for role, _, (places, _, links) in parts:
                for group, matches in places.items():
                    found[group][role][:, row] += len(matches), len(matches) / links
        order = {group: place for place, group in enumerate(named_groups())}
        for group in sorted(found, key=lambda group: (order.get(group, len(order)), group)):
            by_place = {
                role: (1 / len(found[group]), counts) for role, counts in sorted(found[group].items())
            }
            if self._pool.is_library:
                halved = {role: (share / 2, counts) for role, (share, counts) in by_place.items()}
                by_place = {ANYWHERE: (0.5, np.sum(list(found[group].values()), axis=0)), **halved}
            for place, (share, (count, per_link)) in by_place.items():
                if group == PHENOLIC and not self._both_forms(place):
                    continue
                for way, column in ((PRESENCE, 1.0 * (count > 0)), (COUNT, count), (PER_LINK, per_link)):
                    term = Term(GROUP, group.name, place, way, group.smarts, group.picture)
                    yield term, group.weight * share * OF_GROUPS[way], column

    def _both_forms(self, place: str) -> bool:
        """Return whether true hydroxyls and keto forms were both measured. Each alone has a better name."""
        spent = {
            oxygen in part.anatomy.linking
            for parts in self.parts[: self._measured]
            for part in parts
            if place in (ANYWHERE, part.role)
            for (oxygen,) in part.anatomy.places.get(PHENOLIC, ())
        }
        return len(spent) == 2

    def _of_linkages(self) -> Iterator[tuple[Term, float, np.ndarray]]:
        """Yield the linkages, the rarest first: of two, the commoner is the one to compare with."""
        for linkage in sorted(sorted(set(self.linkages) - {""}), key=self.linkages.count):
            term = Term(LINKAGE, f"{linkage} linkage", picture=LINKAGE_PICTURES.get(linkage, ""))
            yield term, OTHER_WEIGHT, 1.0 * (np.array(self.linkages) == linkage)

    def _properties(self, rows: Rows) -> Iterator[tuple[Term, float, np.ndarray]]:
        for name, column in zip(self._encoding.space.property_names, rows.properties.T, strict=True):
            yield Term(DESCRIPTOR, name), OTHER_WEIGHT, _filled(column)

    def _varied(self, rows: Rows) -> Iterator[tuple[Term, float, np.ndarray]]:
        numbers = np.array([sample.candidate or 0 for sample in self._samples])
        settings = np.where(numbers[:, None], self._pool.settings(np.maximum(numbers, 1)), np.nan)
        for name, column in zip(self._pool.problem.numeric, map(_filled, settings.T), strict=True):
            scaled = (column - column[: self._measured].mean()) / (np.ptp(column) or 1)
            yield Term(DESCRIPTOR, name, name), VARIED_ODDS, column
            if len(np.unique(column[: self._measured])) > 2:
                yield Term(DESCRIPTOR, name, name, CURVE), VARIED_ODDS / 2, scaled**2
        for name, labels in self._pool.categories(np.maximum(numbers, 1)).items():
            if len(set(labels)) < 2:
                continue
            # A label that was never measured has no effect to speak of.
            tried, counts = np.unique(labels[: self._measured], return_counts=True)
            for label in tried[np.argsort(counts, kind="stable")]:
                odds = VARIED_ODDS / max(len(tried) / 2, 1)
                yield Term(CATEGORY, f"{name} {label}", name), odds, 1.0 * (labels == label)
        for name, column in zip(self._encoding.space.condition_names, rows.conditions.T, strict=True):
            yield Term(CONDITION, name), VARIED_ODDS, _filled(column)


def _filled(column: np.ndarray) -> np.ndarray:
    """Return a column with its mean in place of each missing value."""
    known = np.isfinite(column)
    if not known.any():
        return np.zeros(len(column))
    return np.where(known, column, column[known].mean())


class NamedFeature(NamedTuple):
    """A feature as the chemist sees it, made of one or more of the regression's terms."""

    term: Term  # The one whose amount is shown.
    amount: int  # Its column.
    columns: list[int]  # Every way in which it may act.
    support: Support


def named_features(
    terms: Terms, evidence: Evidence, materials: np.ndarray
) -> tuple[list[NamedFeature], np.ndarray]:
    """Merge the regression's terms into one named feature for each group, to show to the user.

    Also return (t,) each term's expected squared effect. `materials` holds one measured row for each
    material.
    """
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
            credited = [at for at in columns if owned[at] and place in (ANYWHERE, terms.terms[at].place)]
            support = _support(terms, evidence, chances, credited, chosen, amount, materials)
            found.append(NamedFeature(terms.terms[amount], amount, chosen, support))
    return found, np.append(evidence.effects.squares, 0.0)[evidence.kinds] * owned


def _owners(terms: Terms, evidence: Evidence) -> np.ndarray:
    """Return (t,) which terms get the credit. Of those that cannot be told apart, the likeliest name does."""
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
    """Return the columns that make up each feature to show for one name.

    A name may stand for several SMARTS patterns, and the likeliest is taken. It is one feature of the whole
    candidate, unless the evidence points to one role. Then each role has a feature of its own.
    """
    senses: dict[str | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        senses[terms.terms[column].smarts][terms.terms[column].place].append(column)
    places = max(
        senses.values(), key=lambda sense: round(chances[np.concatenate([*sense.values()])].sum(), 2)
    )
    whole = places.pop(ANYWHERE, [])
    placed = max((chances[some].sum() for some in places.values()), default=0.0)
    if whole and placed < max(chances[whole].sum(), WORTH_PLACING):
        return [whole]
    return list(places.values())


def _support(
    terms: Terms,
    evidence: Evidence,
    chances: np.ndarray,
    credited: list[int],
    chosen: list[int],
    amount: int,
    materials: np.ndarray,
) -> Support:
    """Return how strongly the measured values bear a feature out, and what it cannot be told from."""
    term = terms.terms[amount]
    best = max(chosen, key=lambda column: chances[column])
    kinds = evidence.kinds[credited]
    chance = evidence.effects.chance(kinds[kinds >= 0])
    twins = np.flatnonzero((evidence.kinds == evidence.kinds[best]) & (evidence.kinds >= 0))
    own = (term.name, f"{term.name} ({term.place})")
    alike = [
        name for name in dict.fromkeys(_called(terms, twin) for twin in twins.tolist()) if name not in own
    ]
    if term.kind == CONDITION:
        rows = np.arange(materials.max() + 1)
    else:
        rows = materials
    differing = len(rows) - np.unique(terms.amounts[rows, best], return_counts=True)[1].max()
    holders = molecules = None
    if term.kind in (GROUP, LINKAGE):
        holding = materials[terms.amounts[materials, amount] > 0]
        holders = len(holding)
    if term.kind == GROUP:
        molecules = len({part.smiles for row in holding for part, _ in terms.holding(term, row)})
        # Whatever else is peculiar to one molecule would look the same, so that is never clear.
        if molecules == 1:
            differing = min(differing, VERDICTS[1].fewest_differing)
    return Support(
        evidence=_verdict_on(chance, differing),
        chance=round(chance, 3),
        materials=len(materials),
        holders=holders,
        molecules=molecules,
        alike=alike,
    )


def _verdict_on(chance: float, differing: int) -> str:
    """Return the strongest verdict that this chance and this many differing materials allow."""
    for verdict in VERDICTS:
        if chance >= verdict.least_chance and differing >= verdict.fewest_differing:
            return verdict.word
    return NO_EVIDENCE


def _called(terms: Terms, column: int) -> str:
    """Return a term's name, with its column in a pool that has several."""
    term = terms.terms[column]
    if term.kind == GROUP and terms.by_column:
        return f"{term.name} ({term.place})"
    return term.name
