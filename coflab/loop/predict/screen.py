"""Ranking the whole pool by the model's mean and deviation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from coflab import limits
from coflab.arguments import File, amount, one_of, several, whole_number
from coflab.chem.linking.linkages import read_linkage
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.model_outputs import Ranked, Screened, TopMonomer
from coflab.loop.predict.ranking import CHUNK, ORDERS, TOP_MONOMERS, Ranking, chunks
from coflab.loop.propose.new_candidates import with_points
from coflab.loop.propose.selection import caveat
from coflab.loop.round_settings import Settings
from coflab.loop.state.pore_filter import within_pore_limits
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast
from coflab.pool.base import Pool
from coflab.sheets.export import Row, check_destination, write_long_table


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
    ranking = Ranking(forecast, numbers[within_pore_limits(pool, numbers, min_pore, max_pore)], scheduler)
    if least:
        ranking.numbers = ranking.numbers[ranking.availability(ranking.numbers) >= least]
    numbers = ranking.numbers
    if not len(numbers):
        raise LabError(f"No {pool.noun} passes those filters.", "Loosen one.")
    is_exact = csv is not None or not ranking.is_searched(numbers, top)
    searched_for = None if is_exact else top
    ranked = ranking.best(numbers, order, top=searched_for)
    if csv is not None:
        write_long_table(Path(csv), "screen", _rows(ranking, ranked), len(ranked), force=force)
    best = top_monomers(pool, ranking.monomer_means(numbers, exact=is_exact))
    notes = [f"With {pool.molecule(pool.find_monomer(text))}." for text in required] + forecast.notes
    notes += forecast.untested(ranked[:TOP_MONOMERS])
    if not is_exact:
        notes.append(f"{caveat(forecast, len(numbers))} `lab screen --csv FILE` ranks every one.")
    return Screened(
        tabulate=lambda: ranking.table(ranked[:top]).reset_index(drop=True),
        first=partial(_first, ranking, ranked[:top]),
        screened=len(numbers),
        exhaustive=is_exact,
        top_monomers=best,
        about=build_outputs.about(forecast.snapshot),
        notes=notes,
    )


def _rows(ranking: Ranking, ranked: np.ndarray) -> Iterator[Row]:
    """Yield the table's rows a chunk at a time, since millions of them would not fit in memory."""
    decimals = dict.fromkeys(ranking.forecast.encoding.properties, 4)
    for place, some in enumerate(ranking.forecast.track(chunks(ranked, CHUNK), "Writing the table")):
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


def _first(ranking: Ranking, ranked: np.ndarray, count: int) -> list[Ranked]:
    """Return the leading candidates for the terminal, which needs neither their scores nor pandas."""
    numbers = ranked[:count]
    candidates = map(ranking.forecast.pool.candidate, numbers.tolist())
    availability = ranking.availability(numbers).tolist()
    states = ranking.supply.vetting.states(numbers).tolist()
    return list(
        map(Ranked, range(1, count + 1), candidates, ranking.estimates(numbers), availability, states)
    )
