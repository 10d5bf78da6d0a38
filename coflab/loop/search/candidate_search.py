"""The candidates with their predictions, each worked out once, and then searched, sorted and paged."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from coflab.acquisition.shortlist import shortlist
from coflab.arguments import checked_text, one_of
from coflab.chem.catalogue.monomer_names import spelling
from coflab.chem.molecules import matches
from coflab.db.rows import Monomer, Objective
from coflab.errors import LabError, Line
from coflab.loop.outputs.model_outputs import Listed, MonomerPage, Page, Query
from coflab.loop.predict.ranking import ORDERS, Ranking
from coflab.loop.propose.selection import caveat
from coflab.loop.report_data.landscape import ChemicalMap, Landscape, Roster, chemical_map, landscape
from coflab.loop.setup.stock import stock_entries
from coflab.loop.supply.availability import TO_MAKE, supply_route
from coflab.loop.training.forecast import Forecast
from coflab.pool.base import UnknownName
from coflab.sheets.monomers import MonomerRow

PAGE, PARTNERS = 25, 12
LISTED = 1000  # Of very many that match, the best so many are searched for.
KEPT_LISTS = 32
SORTS = ("predicted", "measured", "score", "deviation", "availability", "id")


class CandidateSearch:
    def __init__(self, forecast: Forecast, numbers: np.ndarray | None = None) -> None:
        self.forecast, self.pool, self.snapshot = forecast, forecast.pool, forecast.snapshot
        self.roster, self._list = Roster(self.pool), lru_cache(KEPT_LISTS)(self._found)
        self._others = {f"of {one.name}": one for one in self.pool.problem.objectives[1:]}
        # Whatever was made is there too, even a chain that would never be proposed.
        if numbers is None:
            made = np.array(sorted(self.snapshot.own), dtype=int)
            made = made[~np.isin(made, forecast.numbers)]
            numbers = np.insert(forecast.numbers, np.searchsorted(forecast.numbers, made), made)
        self.numbers, self.ranking = numbers, Ranking(forecast, numbers)
        self._list(Query())

    @cached_property
    def landscape(self) -> Landscape | str:
        return landscape(self.ranking) if self.forecast.ready else self.forecast.waiting

    @cached_property
    def map(self) -> ChemicalMap | str:
        return chemical_map(self.forecast, self.roster)

    def page(self, query: Query) -> Page:
        found, total, notes = self._list(replace(query, page=1))
        pages = max(-(-len(found) // PAGE), 1)
        page = min(max(query.page, 1), pages)
        rows = self._listed(found[(page - 1) * PAGE : page * PAGE])
        return Page(rows, total, page, pages, self.forecast.notes + notes)

    def _found(self, query: Query) -> tuple[np.ndarray, int, list[str]]:
        """Those to list, how many match, and why those differ."""
        sort = query.sort if query.sort in self._others else one_of(query.sort, "order", SORTS)
        numbers = self.numbers[self._passes(query)]
        if not self.ranking.is_searched(numbers, LISTED):
            return self._sorted(numbers, sort), len(numbers), []
        note = f"Only the first {LISTED:,} are listed: narrow the search to see others."
        note += f" {caveat(self.forecast, len(numbers))}" * (sort not in ("id", "availability"))
        return self._sorted(self._leading(numbers, sort), sort)[:LISTED], len(numbers), [note]

    def _passes(self, query: Query) -> np.ndarray:
        passes = np.ones(len(self.numbers), dtype=bool)
        if text := checked_text(query.text, "search"):
            passes &= self._called(text)
        if pattern := checked_text(query.substructure, "substructure"):
            try:
                passes &= self._made_with(matches([one.smiles for one in self.pool.monomers], pattern))
            except LabError as error:
                raise LabError(error.cause, "Draw it, or give $substructure a SMILES or SMARTS.") from None
        if query.linkage:
            passes &= self.pool.of_linkages([query.linkage])[self.numbers - 1]
        if query.state:
            passes &= self._states == query.state
        if query.on_shelf:
            shelf = {key for key, entry in self.snapshot.stock.items() if entry.status == "shelf"}
            passes &= ~self._made_with(
                np.array([one.key not in shelf for one in self.pool.monomers], dtype=bool)
            )
        return passes

    def monomer(self, typed: str) -> MonomerPage:
        """One of the campaign's, or any that could join it, whose partners are then predicted afresh."""
        typed = checked_text(typed, "monomer")
        try:
            monomer = self.pool.find_monomer(typed)
        except UnknownName:
            if not self.pool.is_library:
                raise
            return self._stranger(typed)
        holds = self._made_with(np.array([one.key == monomer.key for one in self.pool.monomers]))
        numbers = self._sorted(self.numbers[holds], "predicted")
        states = self.ranking.supply.vetting.states(numbers)
        stock = [entry for key, entry in self.snapshot.stock.items() if key == monomer.key]
        partners, made = (
            numbers[states == "open"],
            numbers[np.isin(states, ["measured", "pending", "failed"])],
        )
        return MonomerPage(
            self.pool.molecule(monomer), False, next(iter(stock_entries(self.snapshot, stock)), None),
            self._listed(partners[:PARTNERS]), self._listed(made[:PAGE]), self.forecast.notes,
            has_to_be_made=supply_route(self.snapshot, monomer) == TO_MAKE,
        )  # fmt: skip

    def _stranger(self, typed: str) -> MonomerPage:
        growth = self.pool.growing.with_monomers([], MonomerRow(Line(0), typed))
        grown, monomer = self.snapshot.grown(growth), growth.monomers[0]
        numbers = grown.pool.numbers[self.pool.size :]
        numbers = numbers[grown.pool.proposable()[numbers - 1]]
        if not len(numbers):
            return MonomerPage(
                grown.pool.molecule(monomer),
                True,
                None,
                [],
                [],
                ["No monomer here forms a framework with it."],
            )
        linkages = np.unique(grown.pool.geometries(numbers)["linkage"]).tolist()
        candidate_search = CandidateSearch(Forecast(grown, self.forecast.track, linkages=linkages), numbers)
        rows = candidate_search.ranking.best(numbers, top=PARTNERS)
        best = [
            replace(one, candidate=replace(one.candidate, id=None)) for one in candidate_search._listed(rows)
        ]
        notes = candidate_search.forecast.notes + candidate_search.forecast.untested(rows)
        return MonomerPage(grown.pool.molecule(monomer), True, None, best, [], notes)

    def _listed(self, numbers: np.ndarray) -> list[Listed]:
        others = {one.name: self._predicted(one, numbers).tolist() for one in self._others.values()}
        facts = zip(
            numbers.tolist(),
            self.ranking.estimates(numbers),
            self.ranking.availability(numbers).tolist(),
            self.ranking.supply.vetting.states(numbers),
            strict=True,
        )
        return [
            Listed(
                self.pool.candidate(number), found, ease, state, self._means.get(number),
                {name: values[at] for name, values in others.items() if not np.isnan(values[at])},
            )
            for at, (number, found, ease, state) in enumerate(facts)
        ]  # fmt: skip

    def _predicted(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        return self.forecast.outlooks.columns(objective, numbers)[:, 0] if len(numbers) else np.empty(0)

    def _leading(self, numbers: np.ndarray, sort: str) -> np.ndarray:
        """Enough of very many to fill the list, by number."""
        if sort == "id":
            return numbers[:LISTED]
        if sort == "availability" or (
            sort in self._others and self._others[sort] not in self.forecast.outlooks.models
        ):
            return np.sort(numbers[np.argsort(-self._merit(numbers, sort), kind="stable")[:LISTED]])
        if sort in self._others:
            return numbers[
                shortlist(lambda at: self._merit(numbers[at], sort), self.pool.indices(numbers), LISTED)
            ]
        best = self.ranking.best(numbers, sort if sort in ORDERS else "mean", LISTED)
        return np.union1d(best, numbers[np.isin(numbers, list(self._means))] if sort == "measured" else best)

    def _sorted(self, numbers: np.ndarray, sort: str) -> np.ndarray:
        """Best first, and then in the order of the predictions."""
        if sort == "id" or not len(numbers):
            return numbers
        numbers = self.ranking.best(numbers)
        return (
            numbers
            if sort == "predicted"
            else numbers[np.argsort(-self._merit(numbers, sort), kind="stable")]
        )

    def _merit(self, numbers: np.ndarray, sort: str) -> np.ndarray:
        if other := self._others.get(sort):
            is_low_good = not other.maximize or other.at_most is not None
            return self._predicted(other, numbers) * (-1 if is_low_good else 1)
        if sort == "measured":
            ranks = {number: rank for rank, number in enumerate(self._means)}
            return -np.array([ranks.get(number, len(ranks)) for number in numbers.tolist()])
        if sort == "deviation":
            return self.ranking.predicted(numbers, sort)
        return self.ranking.scores(numbers) if sort == "score" else self.ranking.availability(numbers)

    def _called(self, text: str) -> np.ndarray:
        """The COF that the text names, and all that have a monomer for each of its parts."""
        named = [
            int(one.subject) for one in self.pool.names_of("COF") if spelling(text) in spelling(one.name)
        ]
        found = np.ones(len(self.numbers), dtype=bool)
        for part in filter(None, map(str.strip, text.split("+"))):
            labelled = [np.strings.lower(one.astype(str)) == part.lower() for one in self._categories]
            found &= np.any([self._made_with(self._monomers_called(part)), *labelled], axis=0)
        with suppress(LabError):
            if not found.any() or " " not in text:
                named.append(self.pool.find(text))
        return found | np.isin(self.numbers, named)

    def _monomers_called(self, text: str) -> np.ndarray:
        exact: list[Monomer] = self.pool.known_as(text)
        keys, part = {one.key for one in exact}, text.casefold()
        is_meant = [
            one.key in keys if keys else part in f"{one.abbreviation} {one.name}".casefold()
            for one in self.pool.monomers
        ]
        return np.array(is_meant, dtype=bool)

    def _made_with(self, monomers: np.ndarray) -> np.ndarray:
        return monomers[self._indices].any(axis=1)

    @cached_property
    def _indices(self) -> np.ndarray:
        return self.pool.indices(self.numbers)

    @cached_property
    def _categories(self) -> list[np.ndarray]:
        return [*self.pool.categories(self.numbers).values()]

    @cached_property
    def _states(self) -> np.ndarray:
        return self.ranking.supply.vetting.states(self.numbers)

    @cached_property
    def _means(self) -> dict[int, float]:
        return {one.number: one.value for one in self.snapshot.ranking()}
