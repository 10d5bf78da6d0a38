"""Ranking candidates by the model's predictions, and screening the whole pool by that.

`screen_pool` is the step behind `lab screen`. The pages and the report share its `Ranking`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from coflab import limits
from coflab.acquisition.feasibility import Purchases
from coflab.acquisition.shortlist import LowRankModel, first_sample, is_large, shortlist
from coflab.arguments import File, amount, one_of, several, whole_number
from coflab.arrays import Rows
from coflab.chem.chemical_rules import WORK
from coflab.chem.linkages import UNIT, read_linkage
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.common import Estimate
from coflab.loop.outputs.model_outputs import Ranked, Screened, TopMonomer
from coflab.loop.parallel import run_all
from coflab.loop.propose.new_candidates import with_points
from coflab.loop.propose.priced_candidates import PricedCandidates
from coflab.loop.propose.selection import partial_search_note, with_defaults
from coflab.loop.round_settings import Settings
from coflab.loop.state.transactions import Transactions
from coflab.loop.supply import Supply
from coflab.loop.training.forecast import ESTIMATES, Forecast, KnownValues
from coflab.pool.base import Pool, within_pore_limits
from coflab.sheets.writing import Row, check_destination, write_long_table

if TYPE_CHECKING:
    import pandas as pd

    from coflab.surrogate.ensemble import Model

ORDERS = ("mean", "deviation", "upper", "score")
COLUMNS: tuple[str, ...] = (*ESTIMATES, "mean", "sd")
WITHOUT_SD: tuple[str, ...] = ("predicted", "mean")  # With many values, the others are most of the work.
CHUNK = 50_000  # Rows in one task: enough to outweigh sending it to a worker.
TOP_MONOMERS = 10
# Of each role in a large library: those that are scored with more partners, and then those with every one.
HOPEFUL_MONOMERS, MORE_PARTNERS, CHECKED_MONOMERS = 150, 50, 14
UNMODELLED_SAMPLE = 100_000


def screen_pool(
    transactions: Transactions,
    *,
    monomers: Sequence[str] = (),
    substructure: str | None = None,
    linkage: str | None = None,
    min_availability: float = 0.0,
    min_pore: float | None = None,
    max_pore: float | None = None,
    sort: str = "mean",
    csv: File | None = None,
    model: str = Settings.model,
    seed: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    top: int | None = None,
) -> Screened:
    """Rank every candidate that passes the filters. `top_monomers` has the best of each role.

    With `top`, only so many come back. A very large library is then searched, unless there is a `csv`.
    """
    if top is not None:
        top = whole_number(top, "top", 1, limits.CANDIDATES)
    order = one_of(sort, "order", ORDERS)
    least = amount(min_availability, "min_availability", 1)
    if csv is not None:
        check_destination(Path(csv), force=force)
    snapshot = transactions.read()
    required = several(monomers)
    linkages = [read_linkage(name) for name in several(linkage)]
    if linkages:
        snapshot.problem.need_frameworks("linkages")
    snapshot, _ = with_points(snapshot, seed)
    forecast = Forecast(snapshot, transactions.track, model, seed, linkages=linkages)
    pool = snapshot.pool
    numbers = _filtered(forecast, required, substructure, linkages)
    numbers = numbers[within_pore_limits(pool, numbers, min_pore, max_pore)]
    ranking = Ranking(forecast, numbers, scheduler, all_intervals=csv is not None or top is None)
    if least:
        ranking.numbers = ranking.numbers[ranking.availability(ranking.numbers) >= least]
    numbers = ranking.numbers
    if not len(numbers):
        raise LabError(f"No {pool.noun} passes those filters.", "Loosen one.")
    is_exact = csv is not None or not ranking.is_searched(numbers, top)
    searched_for = None if is_exact else top
    ranked = ranking.best(numbers, order, top=searched_for)
    if csv is not None:
        write_long_table(Path(csv), "screen", _table_rows(ranking, ranked), len(ranked), force=force)
    best = top_monomers(pool, ranking.monomer_means(numbers, exact=is_exact))
    notes = [f"With {pool.molecule(pool.find_monomer(text))}." for text in required] + forecast.notes
    notes += forecast.untested(ranked[:TOP_MONOMERS])
    if not is_exact:
        notes.append(
            f"{partial_search_note(forecast, len(numbers))} `lab screen --csv FILE` ranks every one."
        )
    return Screened(
        tabulate=lambda: ranking.table(ranked[:top]).reset_index(drop=True),
        first=partial(_first_ranked, ranking, ranked[:top]),
        screened=len(numbers),
        exhaustive=is_exact,
        top_monomers=best,
        about=build_outputs.about(forecast.snapshot),
        notes=notes,
    )


def _table_rows(ranking: Ranking, ranked: np.ndarray) -> Iterator[Row]:
    """Yield the table's rows a chunk at a time, since millions of them would not fit in memory."""
    decimals = dict.fromkeys(ranking.forecast.encoding.properties, 4)
    for place, some in enumerate(ranking.forecast.track(_chunks(ranked, CHUNK), "Writing the table")):
        rows: Any = ranking.table(some, 1 + place * CHUNK).round(decimals).to_dict("records")
        yield from rows


def _filtered(
    forecast: Forecast, monomers: Sequence[str], substructure: str | None, linkages: Sequence[str]
) -> np.ndarray:
    """Return the numbers of the candidates that are worth making and pass the filters."""
    pool = forecast.pool
    numbers = forecast.numbers
    required = [pool.find_monomer(text) for text in monomers]
    for role in {monomer.role for monomer in required}:
        # Several monomers of one role are alternatives; those of different roles must all be there.
        found = np.array([other.role == role and other in required for other in pool.monomers])
        numbers = numbers[found[pool.indices(numbers)].any(axis=1)]
    if substructure is not None:
        from coflab.chem.molecules import matches

        found = matches([monomer.smiles for monomer in pool.monomers], substructure)
        numbers = numbers[found[pool.indices(numbers)].any(axis=1)]
    if linkages:
        linked = pool.of_linkages(linkages)
        if not linked.any():
            cause = f"No {linkages[0]} has an id in this campaign."
            raise LabError(
                cause, "Give them all ids with `lab linkages $add LINKAGE`, or one with `lab add`."
            )
        numbers = numbers[linked[numbers - 1]]
    return numbers


def top_monomers(pool: Pool, means: Mapping[str, Mapping[int, float]]) -> dict[str, list[TopMonomer]]:
    """Return the leading monomers of each role, from the result of `Ranking.monomer_means`."""
    return {
        role: [
            TopMonomer(pool.molecule(pool.by_role[role][at]), mean)
            for at, mean in islice(by_position.items(), TOP_MONOMERS)
        ]
        for role, by_position in means.items()
    }


def _first_ranked(ranking: Ranking, ranked: np.ndarray, count: int) -> list[Ranked]:
    """Return the leading candidates for the terminal, which needs neither their scores nor pandas."""
    numbers = ranked[:count]
    candidates = map(ranking.forecast.pool.candidate, numbers.tolist())
    availability = ranking.availability(numbers).tolist()
    states = ranking.supply.vetting.states(numbers).tolist()
    return list(
        map(Ranked, range(1, count + 1), candidates, ranking.estimates(numbers), availability, states)
    )


class Ranking:
    """The predictions for the candidates `numbers`, which are in rising order.

    Nothing is predicted until it is needed. Candidates are ranked without their intervals, unless
    `all_intervals` says that those will be shown too. Shapes: n candidates, m monomers.
    """

    def __init__(
        self,
        forecast: Forecast,
        numbers: np.ndarray,
        scheduler: str | None = None,
        *,
        all_intervals: bool = False,
    ) -> None:
        self.forecast = forecast
        self.numbers = numbers
        self._scheduler = scheduler
        self._pool = forecast.pool
        maximize = forecast.pool.problem.objective.maximize
        self._sign = 1 if maximize else -1
        self._all_intervals = all_intervals
        self._known = {names: KnownValues(len(names)) for names in (COLUMNS, WITHOUT_SD)}

    @cached_property
    def supply(self) -> Supply:
        """Return how easily the monomers are had, as of the forecast's snapshot."""
        return self.forecast.supply

    def is_searched(self, numbers: np.ndarray, top: int | None = 1) -> bool:
        """Return whether the `top` of these are found without scoring them all."""
        if not (top and self._pool.is_library):
            return False
        return is_large(len(numbers)) and 2 * top < len(numbers)

    def estimates(self, numbers: np.ndarray) -> list[Estimate]:
        """Return each candidate's prediction and interval. With no model, they are empty."""
        estimates = []
        for row in self._columns(numbers, ESTIMATES).tolist():
            if math.isnan(row[0]):
                estimates.append(Estimate())
            else:
                estimates.append(Estimate(*row))
        return estimates

    def predicted(self, numbers: np.ndarray, key: str = "predicted") -> np.ndarray:
        """Return (n,) one of `COLUMNS`, or NaN with no model."""
        return self._columns(numbers, [key])[:, 0]

    def availability(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) how easily a crystalline sample of each is had, from 0 to 1."""
        found = [self.supply.availability(some) for some in _chunks(numbers, 20 * CHUNK)]
        return np.concatenate(found).round(3)

    def scores(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) each candidate's acquisition score as the first pick of a batch."""
        mean, sd = self._columns(numbers, ("mean", "sd")).T
        if not self.forecast.ready:
            return mean
        places = _chunks(np.arange(len(numbers)), 10 * CHUNK)
        return np.concatenate([self._priced(numbers[at]).scores(mean[at], sd[at]) for at in places])

    def best(self, numbers: np.ndarray, order: str = "mean", top: int | None = None) -> np.ndarray:
        """Return the numbers, best first. Given `top`, return only so many, searching if need be."""
        if top and self.is_searched(numbers, top):
            numbers = numbers[self._contenders(numbers, order, top)]
        return numbers[np.argsort(-self._merit(numbers, order), kind="stable")[:top]]

    def table(self, numbers: np.ndarray, first_rank: int = 1) -> pd.DataFrame:
        """Return a table with one row for each candidate, in this order and indexed by number."""
        import pandas as pd

        forecast = self.forecast
        pool = self._pool
        encoding = self.forecast.encoding
        labels = [pool.label(number) for number in numbers.tolist()]
        frame = pd.DataFrame({"id": labels, **pool.described(numbers)}, index=numbers)
        frame[list(ESTIMATES)] = self._columns(numbers, ESTIMATES)
        for objective in pool.problem.objectives[1:]:
            keys = [f"{objective.name} {key}" for key in ESTIMATES[:3]]
            frame[keys] = forecast.objective_models.columns(objective, numbers)
        if "score" not in frame:  # A pool's column of that name keeps it.
            frame["score"] = self.scores(numbers).round(4)
        frame["availability"] = self.availability(numbers)
        frame["state"] = self.supply.vetting.states(numbers)
        if pool.problem.linkages:
            frame["pore_nm"] = pool.pore_widths(numbers)
        if encoding.properties:
            frame[list(encoding.properties)] = encoding.rows(numbers).properties
        if encoding.band_scale:
            frame["band_scale"] = encoding.band_scale
        if pool.setup.simulated:
            frame["simulated"] = True
        frame.insert(0, "rank", np.arange(first_rank, first_rank + len(frame)))
        return frame

    def monomer_means(self, numbers: np.ndarray, *, exact: bool = False) -> dict[str, dict[int, float]]:
        """Return for each role the mean prediction by monomer position, best first.

        Of very many, unless `exact`, only the leading monomers' means are exact. They come first.
        """
        pool = self._pool
        if not self.forecast.ready:
            return {role: {} for role in pool.problem.roles}
        indices = pool.indices(numbers)
        if exact or not self.is_searched(numbers):
            return self._by_role(self._means(indices, self.predicted(numbers)))
        # Estimate every mean from a few partners, the hopeful ones' from more, and the leaders' from all.
        sample = first_sample(indices)
        hopeful = self._leading(self._rough_means(numbers, indices, sample), HOPEFUL_MONOMERS)
        rows = np.flatnonzero(hopeful[indices].any(axis=1))
        sample = np.union1d(sample, sampled(rows, MORE_PARTNERS * hopeful.sum()))
        rough = self._rough_means(numbers, indices, sample)
        checked = self._leading(rough, CHECKED_MONOMERS)
        rows = np.flatnonzero(checked[indices].any(axis=1))
        sure = self._by_role(
            np.where(checked, self._means(indices[rows], self.predicted(numbers[rows])), np.nan)
        )
        rest = self._by_role(np.where(checked, np.nan, rough))
        return {role: means | rest.get(role, {}) for role, means in sure.items()}

    def _columns(self, numbers: np.ndarray, keys: Sequence[str]) -> np.ndarray:
        """Return (n, k) these of `COLUMNS`, or NaN with no model."""
        if not self.forecast.ready:
            return np.full((len(numbers), len(keys)), np.nan)
        names = COLUMNS
        if {*keys} <= {*WITHOUT_SD} and not self._all_intervals:
            names = WITHOUT_SD
        known = self._known[names].of(numbers, partial(self._predict, names))
        return known[:, [names.index(key) for key in keys]]

    def _merit(self, numbers: np.ndarray, order: str) -> np.ndarray:
        """Return (n,) what one of `ORDERS` ranks by, with more being better. With no model, it is a guess."""
        if not self.forecast.ready:
            encoding = self.forecast.encoding
            promise = np.exp(encoding.promise(numbers, encoding.rows(numbers)))
            return promise * self.availability(numbers) * self.supply.vetting.chance(WORK, numbers)
        if order == "score":
            return self.scores(numbers)
        if order == "deviation":
            return self.predicted(numbers, order)
        if order == "mean":
            return self._sign * self.predicted(numbers)
        better_end = "high" if self._sign > 0 else "low"
        return self._sign * self.predicted(numbers, better_end)

    def _contenders(self, numbers: np.ndarray, order: str, top: int) -> np.ndarray:
        """Return the places in `numbers` of the candidates that a search for the `top` finds."""
        if not self.forecast.ready:
            return sampled(np.arange(len(numbers)), max(UNMODELLED_SAMPLE, top))
        members = self._pool.indices(numbers)
        if order == "score" and self.forecast.objective_models.is_trade_off:
            # A gain in hypervolume is too far from a sum to be searched by, so more are kept.
            size = max(top, CHUNK // 2)
            return shortlist(lambda at: self._priced(numbers[at]).rough_scores(), members, size)
        return shortlist(lambda at: _less_skewed(self._merit(numbers[at], order), order), members, top)

    def _rough_means(self, numbers: np.ndarray, indices: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """Estimate `_means` from the rows `sample`, on the transformed scale, where effects add up."""
        levels, values = (self.predicted(numbers[sample], key) for key in ("mean", "predicted"))
        knots = np.argsort(levels)[np.linspace(0, len(sample) - 1, 64).astype(int)]
        estimates = LowRankModel(indices[sample], levels).estimate(indices, np.arange(len(numbers)))
        return self._means(indices, np.interp(estimates, levels[knots], values[knots]))

    def _leading(self, means: np.ndarray, count: int) -> np.ndarray:
        """Return (m,) whether each monomer is among the best `count` of its role."""
        order = np.argsort(-self._sign * means)
        roles = np.array([monomer.role for monomer in self._pool.monomers])
        leading = np.zeros(len(means), bool)
        for role in self._pool.by_role:
            leading[order[roles[order] == role][:count]] = True
        return leading

    def _means(self, indices: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return (m,) the mean of `values` over the candidates that hold each monomer, or NaN."""
        totals, counts = np.zeros((2, len(self._pool.monomers)))
        for slot, column in enumerate(indices.T):
            own: np.ndarray | slice = slice(None)
            if slot:  # A row with fewer monomers is filled up with repeats, which do not count.
                own = column != indices[:, slot - 1]
            totals += np.bincount(column[own], values[own], len(totals))
            counts += np.bincount(column[own], minlength=len(totals))
        return totals / np.where(counts, counts, np.nan)

    def _by_role(self, means: np.ndarray) -> dict[str, dict[int, float]]:
        """Return the (m,) `means` by role and monomer position, best first and without the NaNs."""
        pool = self._pool
        found: dict[str, dict[int, float]] = {role: {} for role in pool.by_role}
        for at in np.argsort(-self._sign * means, kind="stable")[: np.isfinite(means).sum()].tolist():
            found[pool.monomers[at].role][pool.monomers[at].position] = means[at].item()
        return {
            role: some
            for role, some in found.items()
            if role in pool.problem.roles or (some and role != UNIT)
        }

    def _priced(self, numbers: np.ndarray) -> PricedCandidates:
        """Return these candidates with their costs, as a round with the default settings would see them."""
        settings = with_defaults(Settings(), self.forecast)
        supply = self.supply
        purchases = Purchases(
            self._pool.members(numbers), supply.new, supply.prices, settings.monomer_cost or 0.0
        )
        return PricedCandidates.of(self.forecast, settings, supply, numbers, purchases, self.numbers)

    def _predict(self, names: Sequence[str], numbers: np.ndarray) -> np.ndarray:
        """Return (n, k) these columns, predicted a chunk at a time, on a cluster if there is one."""
        forecast = self.forecast
        values = np.empty((len(numbers), len(names)))
        tasks = _chunks(numbers, CHUNK)
        results = run_all(
            partial(_predict, names),
            forecast.model,
            map(forecast.encoding.rows, tasks),
            self._scheduler,
        )
        for _, (index, found) in zip(forecast.track(tasks, "Screening"), results, strict=True):
            values[index * CHUNK : (index + 1) * CHUNK] = found
        return values


def _chunks(numbers: np.ndarray, size: int) -> list[np.ndarray]:
    """Split the numbers into consecutive pieces of at most this size."""
    return np.split(numbers, range(size, len(numbers), size))


def sampled(numbers: np.ndarray, most: int) -> np.ndarray:
    """Return a random sample of at most `most` numbers, in their own order, and the same every time."""
    places = np.random.default_rng(0).choice(len(numbers), min(most, len(numbers)), replace=False)
    return numbers[np.sort(places)]


def _less_skewed(merit: np.ndarray, order: str) -> np.ndarray:
    """Return merits in the same order. Rates are skewed, and their logarithms are nearer to a sum."""
    if order == "score":
        return merit
    return np.arcsinh(merit)


def _predict(names: Sequence[str], model: Model, rows: Rows) -> np.ndarray:
    """Return (n, k) either the `COLUMNS` or those `WITHOUT_SD`."""
    if names == WITHOUT_SD:
        mean = model.means(rows)
        return np.column_stack([model.real(mean, rows.conditions), mean])
    prediction = model.predict(rows)
    return np.column_stack([getattr(prediction, key) for key in COLUMNS])
