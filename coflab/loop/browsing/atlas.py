"""Every candidate with its prediction, worked out once, and then searched, sorted and paged."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from coflab.arguments import checked_text, one_of
from coflab.chem.catalogue.spellings import spelling
from coflab.chem.molecules import matches
from coflab.db.rows import Monomer, Objective
from coflab.errors import LabError, Line
from coflab.loop.dossier.embedding import ChemicalMap, chemical_map
from coflab.loop.dossier.landscape import Landscape, landscape
from coflab.loop.dossier.roster import Roster
from coflab.loop.inventory.stock import stock_entries
from coflab.loop.predictions import screening
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.results.browsing import Listed, MonomerPage, Page, Query
from coflab.pool.base import UnknownName
from coflab.tables.monomers import MonomerRow

PAGE, PARTNERS = 25, 12
SORTS = ("predicted", "measured", "score", "deviation", "availability", "id")


class Atlas:
    def __init__(self, forecast: Forecast, numbers: np.ndarray | None = None) -> None:
        self.forecast, self.pool, self.notebook = forecast, forecast.pool, forecast.notebook
        self.roster, self._order = Roster(self.pool), cache(self._sorted)
        self._others = {f"of {one.name}": one for one in self.pool.problem.objectives[1:]}
        # Whatever was made is there too, even a chain that would never be proposed.
        if numbers is None:
            numbers = np.union1d(forecast.numbers, np.array([*self.notebook.own], dtype=int))
        self.table = screening.screen(forecast, numbers)

    @cached_property
    def landscape(self) -> Landscape | str:
        if not self.forecast.ready:
            return self.forecast.waiting
        return landscape(self.forecast, self.table[self.table.index.isin(self.forecast.numbers)])

    @cached_property
    def map(self) -> ChemicalMap | str:
        return chemical_map(self.forecast, self.roster)

    def page(self, query: Query) -> Page:
        order = self._order(query.sort if query.sort in self._others else one_of(query.sort, "order", SORTS))
        passes = np.ones(len(self.table), dtype=bool)
        if text := checked_text(query.text, "search"):
            passes &= self._called(text)
        if pattern := checked_text(query.substructure, "substructure"):
            try:
                passes &= self._made_with(matches([one.smiles for one in self.pool.monomers], pattern))
            except LabError as error:
                raise LabError(error.cause, "Draw it, or give $substructure a SMILES or SMARTS.") from None
        if query.linkage:
            passes &= self.pool.of_linkages([query.linkage])[self._numbers - 1]
        if query.state:
            codes, states = self._states
            passes &= (states == query.state)[codes]
        if query.on_shelf:
            shelf = {key for key, entry in self.notebook.stock.items() if entry.status == "shelf"}
            passes &= ~self._made_with(
                np.array([one.key not in shelf for one in self.pool.monomers], dtype=bool)
            )
        found = order[passes[order]]
        pages = max(-(-len(found) // PAGE), 1)
        page = min(max(query.page, 1), pages)
        return Page(
            self._listed(self.table.iloc[found[(page - 1) * PAGE : page * PAGE]]),
            len(found),
            page,
            pages,
            self.forecast.notes,
        )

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
        rows, stock = (
            self.table[holds],
            [entry for key, entry in self.notebook.stock.items() if key == monomer.key],
        )
        is_open = rows["state"] == "open"
        made = rows[rows["state"].isin(["measured", "pending", "failed"])]
        return MonomerPage(
            self.pool.molecule(monomer), False, next(iter(stock_entries(self.notebook, stock)), None),
            self._listed(rows[is_open][:PARTNERS]), self._listed(made[:PAGE]), self.forecast.notes,
        )  # fmt: skip

    def _stranger(self, typed: str) -> MonomerPage:
        growth = self.pool.growing.with_monomers([], MonomerRow(Line(0), typed))
        grown, monomer = self.notebook.grown(growth), growth.monomers[0]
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
        atlas = Atlas(Forecast(grown, self.forecast.track, linkages=linkages), numbers)
        rows = atlas.table[:PARTNERS]
        best = [replace(one, candidate=replace(one.candidate, id=None)) for one in atlas._listed(rows)]
        notes = atlas.forecast.notes + atlas.forecast.untested(rows.index.to_numpy())
        return MonomerPage(grown.pool.molecule(monomer), True, None, best, [], notes)

    def _listed(self, rows: pd.DataFrame) -> list[Listed]:
        facts = zip(
            rows.index.tolist(),
            screening.estimates_in(rows),
            rows["availability"],
            rows["state"],
            strict=True,
        )
        others = pd.DataFrame(
            {one.name: self._predicted(one, rows.index.to_numpy()) for one in self._others.values()},
            rows.index,
        )
        return [
            Listed(
                self.pool.candidate(n), found, ease, state, self._means.get(n), dict(others.loc[n].dropna())
            )
            for n, found, ease, state in facts
        ]

    def _predicted(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        return self.forecast.outlooks.columns(objective, numbers)[:, 0] if len(numbers) else np.empty(0)

    def _sorted(self, sort: str) -> np.ndarray:
        """Places in the table, best first. It is in the order of the predictions already."""
        if sort in ("predicted", "id"):
            return np.arange(len(self.table)) if sort == "predicted" else np.argsort(self._numbers)
        if other := self._others.get(sort):
            is_low_good = not other.maximize or other.at_most is not None
            return np.argsort(
                self._predicted(other, self._numbers) * (1 if is_low_good else -1), kind="stable"
            )
        if sort != "measured":
            return np.argsort(-self.table[sort].to_numpy(float), kind="stable")
        ranks = np.full(self.pool.size + 1, len(self._means))
        ranks[list(self._means)] = np.arange(len(self._means))
        return np.argsort(ranks[self._numbers], kind="stable")

    def _called(self, text: str) -> np.ndarray:
        """The COF that the text names, and all that have a monomer for each of its parts."""
        named = [
            int(one.subject) for one in self.pool.names_of("COF") if spelling(text) in spelling(one.name)
        ]
        found = np.ones(len(self.table), dtype=bool)
        for part in filter(None, map(str.strip, text.split("+"))):
            labelled = [np.strings.lower(one.astype(str)) == part.lower() for one in self._categories]
            found &= np.any([self._made_with(self._monomers_called(part)), *labelled], axis=0)
        with suppress(LabError):
            if not found.any() or " " not in text:
                named.append(self.pool.find(text))
        return found | np.isin(self._numbers, named)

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
    def _numbers(self) -> np.ndarray:
        return self.table.index.to_numpy()

    @cached_property
    def _indices(self) -> np.ndarray:
        return self.pool.indices(self._numbers)

    @cached_property
    def _categories(self) -> list[np.ndarray]:
        return [*self.pool.categories(self._numbers).values()]

    @cached_property
    def _states(self) -> tuple[np.ndarray, np.ndarray]:
        return pd.factorize(self.table["state"].to_numpy())

    @cached_property
    def _means(self) -> dict[int, float]:
        return {one.number: one.value for one in self.notebook.ranking()}
