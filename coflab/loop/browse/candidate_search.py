"""Searching, sorting and paging through the candidates, for the web pages.

Start at `CandidateSearch.page`. The functions after that class read the names in a search.
"""

import math
import re
import weakref
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from coflab.acquisition.shortlist import shortlist
from coflab.arguments import checked_text, one_of
from coflab.chem import catalogue
from coflab.chem.framework_search import Frameworks
from coflab.chem.linkages import LINKAGES
from coflab.chem.molecules import matches
from coflab.chem.monomer_names import library_compounds, spelling
from coflab.db.rows import Objective
from coflab.domain.records import Measurement
from coflab.domain.spelling import cof_number
from coflab.errors import LabError, Line
from coflab.loop.outputs.common import Prediction
from coflab.loop.outputs.model_outputs import Listed, MonomerPage, Namesake, Page, Query
from coflab.loop.predict.ranking import ORDERS, Ranking
from coflab.loop.propose.selection import partial_search_note
from coflab.loop.report_data.landscape import ChemicalMap, Grid, Roster, chemical_map, heat_map_grid
from coflab.loop.setup.stock import stock_entries
from coflab.loop.supply import TO_MAKE, supply_route
from coflab.loop.training.forecast import Forecast
from coflab.pool.base import NotYetHere, Pool, UnknownName, within_pore_limits
from coflab.sheets.monomer_list import MonomerRow

PAGE = 25  # Rows.
PARTNERS = 12  # The best COFs that a monomer's page lists.
LISTED = 1000  # If very many candidates match, only this many of the best are listed.
KEPT_LISTS = 32
SORTS = ("predicted", "measured", "score", "deviation", "availability", "id")

# The words of a search.
MOST_WORDS = 60  # Three systematic names have about 40, since each locant counts.
FILLERS = {"and", "with", "plus", "x", "cof", "cofs"}
_WORD = re.compile(r"[^\s+,;:/\\|&_·×‐‑‒–—−-]+")


class _Term(NamedTuple):
    """A run of words that names something, with a mask of the pool's monomers that it can mean."""

    text: str
    monomers: np.ndarray
    is_whole_name: bool


class CandidateSearch:
    """The candidates with one model's predictions, which are worked out once and then reused.

    `numbers` are the candidates to search. By default they are all that can be proposed, and all that were
    made.
    """

    def __init__(self, forecast: Forecast, numbers: np.ndarray | None = None) -> None:
        self.forecast = forecast
        self.pool = forecast.pool
        self.snapshot = forecast.snapshot
        self.roster = Roster(self.pool)
        # Weakly, so that a search that has been replaced frees its model at once.
        self._list = lru_cache(KEPT_LISTS)(partial(CandidateSearch._found, weakref.proxy(self)))
        # The objectives after the first, by the name of the order that sorts by each.
        self._others = {f"of {goal.name}": goal for goal in self.pool.problem.objectives[1:]}
        # Whatever was made is there too, even a chain that would never be proposed.
        if numbers is None:
            made = np.array(sorted(self.snapshot.own), dtype=int)
            made = made[~np.isin(made, forecast.numbers)]
            numbers = np.insert(forecast.numbers, np.searchsorted(forecast.numbers, made), made)
        self.numbers = numbers
        self.ranking = Ranking(forecast, numbers)
        self._list(Query())  # The first page is then ready.

    @cached_property
    def grid(self) -> Grid | str:
        """The predictions for the heat map, or a sentence that says why there are none."""
        if self.forecast.ready:
            return heat_map_grid(self.ranking)
        return self.forecast.waiting

    @cached_property
    def map(self) -> ChemicalMap | str:
        """The t-SNE map, or a sentence that says why there is none."""
        return chemical_map(self.forecast, self.roster)

    def page(self, query: Query) -> Page:
        """Return one page of the candidates that match. A page number out of range gives the nearest."""
        found, total, notes = self._list(replace(query, page=1))
        pages = max(math.ceil(len(found) / PAGE), 1)
        page = min(max(query.page, 1), pages)
        rows = self._listed(found[(page - 1) * PAGE : page * PAGE])
        unlisted = None
        if not total:
            unlisted = self._unlisted(query.text)
        return Page(
            rows=rows,
            total=total,
            page=page,
            pages=pages,
            notes=self.forecast.notes + notes,
            namesake=namesake(self.pool, cof_number(query.text)),
            unlisted=unlisted,
        )

    def _unlisted(self, text: str) -> str | None:
        """Return how to look up the one candidate that a search names, though the list does not have it."""
        terms = _read_terms(self.pool, text, self._labels) or []
        for typed in filter(None, [text, " + ".join(term.text for term in terms)]):
            try:
                self.pool.find(typed)
            except NotYetHere:  # It has no id yet, but it has a page.
                return typed
            except LabError:
                continue
            return typed
        return None

    def _found(self, query: Query) -> tuple[np.ndarray, int, list[str]]:
        """Return the candidates to list, how many match, and a note if those are more."""
        if query.sort in self._others:
            sort = query.sort
        else:
            sort = one_of(query.sort, "order", SORTS)
        numbers = self.numbers[self._passes(query)]
        if not self.ranking.is_searched(numbers, LISTED):
            return self._sorted(numbers, sort), len(numbers), []
        note = f"Only the first {LISTED:,} are listed: narrow the search to see others."
        if sort not in ("id", "availability"):
            note += f" {partial_search_note(self.forecast, len(numbers))}"
        return self._sorted(self._leading(numbers, sort), sort)[:LISTED], len(numbers), [note]

    def _passes(self, query: Query) -> np.ndarray:
        """Return a mask over `numbers` of the candidates that pass the query's filters."""
        passes = within_pore_limits(self.pool, self.numbers, query.min_pore, query.max_pore)
        if text := checked_text(query.text, "search"):
            passes &= self._called(text)
        if pattern := checked_text(query.substructure, "substructure"):
            try:
                passes &= self._containing(pattern)
            except LabError as error:
                raise LabError(error.cause, "Draw it, or give $substructure a SMILES or SMARTS.") from None
        if query.linkage:
            passes &= self.pool.of_linkages([query.linkage])[self.numbers - 1]
        if query.state:
            passes &= self._states == query.state
        if query.on_shelf:
            shelf = {key for key, entry in self.snapshot.stock.items() if entry.status == "shelf"}
            lacking = np.array([monomer.key not in shelf for monomer in self.pool.monomers], dtype=bool)
            passes &= ~self._made_with(lacking)
        return passes

    def monomer(self, typed: str) -> MonomerPage:
        """Return the page of one of the campaign's monomers, or of any that could join it."""
        typed = checked_text(typed, "monomer")
        try:
            monomer = self.pool.find_monomer(typed)
        except UnknownName:
            if not self.pool.is_library:
                raise
            return self._new_monomer(typed)
        holds = self._made_with(np.array([other.key == monomer.key for other in self.pool.monomers]))
        numbers = self._sorted(self.numbers[holds], "predicted")
        states = self.ranking.supply.vetting.states(numbers)
        stock = [entry for key, entry in self.snapshot.stock.items() if key == monomer.key]
        partners = numbers[states == "open"]
        made = numbers[np.isin(states, ["measured", "pending", "failed"])]
        return MonomerPage(
            molecule=self.pool.molecule(monomer),
            is_new=False,
            stock=next(iter(stock_entries(self.snapshot, stock)), None),
            best=self._listed(partners[:PARTNERS]),
            made=self._listed(made[:PAGE]),
            notes=self.forecast.notes,
            has_to_be_made=supply_route(self.snapshot, monomer) == TO_MAKE,
        )

    def _new_monomer(self, typed: str) -> MonomerPage:
        """Predict the COFs of a monomer that the campaign lacks, in a copy of the pool that has it."""
        growth = self.pool.growing.with_monomers([], MonomerRow(Line(0), typed))
        grown = self.snapshot.grown(growth)
        numbers = grown.pool.numbers[self.pool.size :]
        numbers = numbers[grown.pool.proposable()[numbers - 1]]
        best: list[Listed] = []
        if len(numbers):
            linkages = np.unique(grown.pool.geometries(numbers)["linkage"]).tolist()
            search = CandidateSearch(Forecast(grown, self.forecast.track, linkages=linkages), numbers)
            leaders = search.ranking.best(numbers, top=PARTNERS)
            best = [
                replace(row, candidate=replace(row.candidate, id=None)) for row in search._listed(leaders)
            ]
            notes = search.forecast.notes + search.forecast.untested(leaders)
        else:
            notes = ["No monomer here forms a framework with it."]
        molecule = grown.pool.molecule(growth.monomers[0])
        return MonomerPage(molecule=molecule, is_new=True, stock=None, best=best, made=[], notes=notes)

    def _listed(self, numbers: np.ndarray) -> list[Listed]:
        others: dict[str, list[list[float]]] = {}
        if len(numbers):
            models = self.forecast.objective_models
            others = {goal.name: models.columns(goal, numbers).tolist() for goal in self._others.values()}
        facts = zip(
            numbers.tolist(),
            self.ranking.estimates(numbers),
            self.ranking.availability(numbers).tolist(),
            self.ranking.supply.vetting.states(numbers),
            strict=True,
        )
        listed = []
        for at, (number, estimate, availability, state) in enumerate(facts):
            measured = None
            if runs := self._runs(number):
                measured = self.snapshot.mean(runs)
            predictions = {
                name: Prediction(*rows[at]) for name, rows in others.items() if not np.isnan(rows[at][0])
            }
            listed.append(
                Listed(
                    candidate=self.pool.candidate(number),
                    prediction=estimate,
                    availability=availability,
                    state=state,
                    measured=measured,
                    others=predictions,
                    has_namesake=namesake(self.pool, number) is not None,
                )
            )
        return listed

    def _predicted(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        if len(numbers):
            return self.forecast.objective_models.predicted(objective, numbers)
        return np.empty(0)

    def _leading(self, numbers: np.ndarray, sort: str) -> np.ndarray:
        """Return enough of the best of very many candidates to fill the list, in order of number."""
        if sort == "id":
            return numbers[:LISTED]
        other = self._others.get(sort)
        has_no_model = other is not None and other not in self.forecast.objective_models.models
        if sort == "availability" or has_no_model:  # Every candidate can be scored cheaply.
            return np.sort(numbers[np.argsort(-self._merit(numbers, sort), kind="stable")[:LISTED]])
        if other is not None:
            places = shortlist(lambda at: self._merit(numbers[at], sort), self.pool.indices(numbers), LISTED)
            return numbers[places]
        order = sort if sort in ORDERS else "mean"
        best = self.ranking.best(numbers, order, LISTED)
        if sort == "measured":
            return np.union1d(best, numbers[np.isin(numbers, self._measured)])
        return np.unique(best)

    def _sorted(self, numbers: np.ndarray, sort: str) -> np.ndarray:
        """Return the candidates best first, with ties in the order of their predictions."""
        if sort == "id" or not len(numbers):
            return numbers
        numbers = self.ranking.best(numbers)
        if sort == "predicted":
            return numbers
        return numbers[np.argsort(-self._merit(numbers, sort), kind="stable")]

    def _merit(self, numbers: np.ndarray, sort: str) -> np.ndarray:
        """Return the value to sort each candidate by, where higher is better."""
        if other := self._others.get(sort):
            if other.maximize and other.at_most is None:
                return self._predicted(other, numbers)
            return -self._predicted(other, numbers)
        if sort == "measured":
            ranks = {number: rank for rank, number in enumerate(self._measured)}
            return -np.array([ranks.get(number, len(ranks)) for number in numbers.tolist()])
        if sort == "deviation":
            return self.ranking.predicted(numbers, sort)
        if sort == "score":
            return self.ranking.scores(numbers)
        return self.ranking.availability(numbers)

    def _called(self, text: str) -> np.ndarray:
        """Return a mask of the candidates that the text names, and of those that fit each of its terms."""
        named = [
            int(given.subject)
            for given in self.pool.names_of("COF")
            if spelling(text) in spelling(given.name)
        ]
        found = np.zeros(len(self.numbers), dtype=bool)
        if terms := _read_terms(self.pool, text, self._labels):
            found |= np.all([self._fitting(term) for term in terms], axis=0)
        with suppress(LabError):
            if not found.any() or " " not in text:
                named.append(self.pool.find(text))
        if (published := namesake(self.pool, cof_number(text))) and published.id:
            named.append(self.pool.find(published.id))
        return found | np.isin(self.numbers, named)

    def _fitting(self, term: _Term) -> np.ndarray:
        """Return a mask of the candidates that have a monomer, label or linkage that the term can mean."""
        fits = self._made_with(term.monomers)
        for column in self._categories:
            fits |= column == term.text.lower()
        if self.pool.problem.linkages and term.text in LINKAGES:
            fits |= self.pool.of_linkages([term.text])[self.numbers - 1]
        return fits

    def _containing(self, pattern: str) -> np.ndarray:
        """Return a mask of the candidates with this substructure, in a monomer or in the linked framework."""
        found = self._made_with(matches([monomer.smiles for monomer in self.pool.monomers], pattern))
        if self.pool.problem.linkages:
            found |= self._frameworks.containing(pattern)
        return found

    def _made_with(self, monomers: np.ndarray) -> np.ndarray:
        """Turn a mask over the monomers into a mask of the candidates that contain any of them."""
        return monomers[self._indices].any(axis=1)

    @cached_property
    def _frameworks(self) -> Frameworks:
        return Frameworks(self.pool.monomers, self.pool.routes(self.numbers), self._indices)

    @cached_property
    def _indices(self) -> np.ndarray:
        return self.pool.indices(self.numbers)

    @cached_property
    def _categories(self) -> list[np.ndarray]:
        return [
            np.strings.lower(column.astype(str)) for column in self.pool.categories(self.numbers).values()
        ]

    @cached_property
    def _labels(self) -> set[str]:
        """The words besides monomers that a search may hold: linkages, or the labels of a pool."""
        if self.pool.problem.linkages:
            return set(LINKAGES)
        return {label for column in self._categories for label in np.unique(column).tolist()}

    @cached_property
    def _states(self) -> np.ndarray:
        return self.ranking.supply.vetting.states(self.numbers)

    def _runs(self, number: int) -> list[Measurement]:
        """Return the values that make up a candidate's measured mean."""
        return list(filter(self.snapshot.ranks, self.snapshot.own.get(number, [])))

    @cached_property
    def _measured(self) -> list[int]:
        """The candidates with a measured mean, best first. Those that have only limits come last."""
        ranked = self.snapshot.ranked_runs()
        only_limits = [number for number in self.snapshot.own if number not in ranked and self._runs(number)]
        return [*ranked, *only_limits]


def namesake(pool: Pool, number: int | None) -> Namesake | None:
    """Return the published COF whose name is this id of ours, or None if there is none or it is ours."""
    if not (number and pool.problem.linkages):
        return None
    description = catalogue.published_namesake(number)
    if number not in _published_by_number():
        if not description:
            return None
        return Namesake(pool.label(number), description)
    skeletons, paper = _published_by_number()[number]
    known = {catalogue.skeleton(monomer.key): monomer.smiles for monomer in library_compounds()}
    known |= {catalogue.skeleton(monomer.key): monomer.smiles for monomer in pool.monomers}
    id = None
    monomers = None
    if skeletons <= known.keys():
        monomers = " + ".join(known[skeleton] for skeleton in sorted(skeletons))
        with suppress(NotYetHere):
            id = pool.label(pool.find(monomers))
    if id == pool.label(number):
        return None
    return Namesake(pool.label(number), description, doi=paper.doi, id=id, monomers=monomers)


@cache
def _published_by_number() -> dict[int, tuple[frozenset[str], catalogue.Publication]]:
    """Return the monomers and the first paper of each COF that was published as COF-<number>."""
    found: dict[int, tuple[frozenset[str], catalogue.Publication]] = {}
    for (_, skeletons), papers in catalogue.published_index().items():
        for paper in papers:
            if paper.name.startswith("COF") and (number := cof_number(paper.name)):
                found.setdefault(number, (skeletons, paper))
    return found


def _read_terms(pool: Pool, text: str, labels: Collection[str]) -> list[_Term] | None:
    """Split a search into names of monomers, parts of such names, and lower-case `labels`, or return None.

    What separates two names also occurs inside them, as in "TAPB, benzene-1,3,5-tricarbaldehyde". So every
    split is tried, and the one with the fewest partial names wins, and then the one with the fewest terms.
    """
    words = list(_WORD.finditer(text))
    if len(words) > MOST_WORDS:
        raise LabError(f"That search has over {MOST_WORDS} words.", "Give the names of up to three monomers.")

    @cache
    def best_from(start: int) -> list[_Term] | None:
        if start == len(words):
            return []
        splits = []
        if words[start][0].casefold() in FILLERS and (rest := best_from(start + 1)) is not None:
            splits.append(rest)
        for end in range(start, len(words)):
            rest = best_from(end + 1)
            if rest is None:
                continue
            if term := _term(pool, text[words[start].start() : words[end].end()], labels):
                splits.append([term, *rest])
        return min(splits, key=_split_cost, default=None)

    if whole := _term(pool, text, labels):  # A label may begin or end with a separator, as "Na+" does.
        return [whole]
    return best_from(0) or None


def _term(pool: Pool, typed: str, labels: Collection[str]) -> _Term | None:
    """Return what these words name, or None. A whole name hides the longer names that contain it."""
    if keys := {monomer.key for monomer in pool.known_as(typed)}:
        return _Term(typed, np.array([monomer.key in keys for monomer in pool.monomers]), is_whole_name=True)
    part = typed.casefold()
    if part not in labels:
        part = part.strip("()")
    holders = np.zeros(len(pool.monomers), dtype=bool)
    if any(map(str.isalpha, part)):  # A number alone is an id, and not a locant.
        holders[:] = [
            part in f"{monomer.abbreviation}\n{monomer.name}".casefold() for monomer in pool.monomers
        ]
    if part in labels or holders.any():
        return _Term(part, holders, is_whole_name=part in labels)
    return None


def _split_cost(terms: list[_Term]) -> tuple[int, int]:
    """Return the number of partial names in a split, and the number of its terms."""
    return sum(not term.is_whole_name for term in terms), len(terms)
