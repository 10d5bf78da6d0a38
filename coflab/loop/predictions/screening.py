"""Ranking the whole pool by the model's mean and deviation."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from coflab.acquisition.purchases import Purchases
from coflab.arguments import File, amount, one_of, several
from coflab.arrays import Rows
from coflab.chem.linking.linkages import UNIT, read_linkage
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.cluster import run_all
from coflab.loop.desk import Desk
from coflab.loop.inventory.availability import Supply
from coflab.loop.inventory.points import with_points
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.forecast import ESTIMATES, Forecast
from coflab.loop.results.common import Estimate
from coflab.loop.results.predictions import Ranked, Screened, TopMonomer
from coflab.loop.rounds.batch import with_defaults
from coflab.loop.rounds.offer import Offer
from coflab.loop.rounds.settings import Settings
from coflab.pool.base import Pool
from coflab.tables.export import check_destination, write_tables

if TYPE_CHECKING:
    import pandas as pd

    from coflab.surrogate.ensemble import Model

ORDERS = ("mean", "deviation", "upper", "score")
CHUNK = 50_000  # Rows in one task: enough to outweigh sending it to a worker.
TOP_MONOMERS = 10


def screen_pool(
    desk: Desk,
    *,
    monomers: Sequence[str] = (),
    substructure: str | None = None,
    linkage: str | None = None,
    min_availability: float = 0.0,
    sort: str = "mean",
    csv: File | None = None,
    model: str = Settings.model,
    seed: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> Screened:
    """Rank every candidate that passes the filters. `top_monomers` has the best of each role."""
    order, least = one_of(sort, "order", ORDERS), amount(min_availability, "min_availability", 1)
    if csv is not None:
        check_destination(Path(csv), force)
    notebook, wanted, linkages = desk.read(), several(monomers), [*map(read_linkage, several(linkage))]
    if linkages:
        notebook.problem.need_frameworks("linkages")
    notebook, _ = with_points(notebook, seed)
    forecast, pool = Forecast(notebook, desk.track, model, seed, linkages=linkages), notebook.pool
    ranked = screen(forecast, _filtered(forecast, wanted, substructure, linkages), order, least, scheduler)
    if csv is not None:
        cells = ranked.round(dict.fromkeys(forecast.encoding.properties, 4))
        rows: Any = cells.to_dict("records")
        write_tables(Path(csv), {"screen": rows}, force=force)
    notes = [f"With {pool.molecule(pool.find_monomer(one))}." for one in wanted] + forecast.notes
    notes += forecast.untested(ranked.index.to_numpy()[:TOP_MONOMERS])
    best, about = top_monomers(pool, monomer_means(pool, ranked)), listing.about(forecast.notebook)
    return Screened(ranked.reset_index(drop=True), partial(_first, pool, ranked), best, about, notes)


def _filtered(
    forecast: Forecast, monomers: Sequence[str], substructure: str | None, linkages: Sequence[str]
) -> np.ndarray:
    """The numbers of the candidates worth making that pass the filters."""
    pool, numbers = forecast.pool, forecast.numbers
    wanted = [pool.find_monomer(text) for text in monomers]
    for role in {monomer.role for monomer in wanted}:
        # Several monomers of one role are alternatives; those of different roles must all be there.
        found = np.array([one.role == role and one in wanted for one in pool.monomers])
        numbers = numbers[found[pool.indices(numbers)].any(axis=1)]
    if substructure is not None:
        from coflab.chem.molecules import matches

        found = matches([monomer.smiles for monomer in pool.monomers], substructure)
        numbers = numbers[found[pool.indices(numbers)].any(axis=1)]
    if linkages:
        if not (linked := pool.of_linkages(linkages)).any():
            cause = f"No {linkages[0]} has an id in this campaign."
            raise LabError(cause, "`lab linkages $add LINKAGE` gives them all ids, and `lab add` gives one.")
        numbers = numbers[linked[numbers - 1]]
    return numbers


def screen(
    forecast: Forecast,
    numbers: np.ndarray,
    order: str = "mean",
    min_availability: float = 0,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """One row for each of `numbers`, best first, indexed by number."""
    import pandas as pd

    pool, encoding = forecast.pool, forecast.encoding
    supply = Supply(forecast.notebook, encoding)
    available = supply.availability(numbers).round(3)
    numbers, available = numbers[available >= min_availability], available[available >= min_availability]
    if not len(numbers):
        raise LabError(f"No {pool.noun} passes those filters.", "Loosen one.")
    rows = encoding.rows(numbers)
    labels = [pool.label(number) for number in numbers.tolist()]
    frame = pd.DataFrame({"id": labels, **pool.described(numbers)}, index=numbers)
    estimates, moments = np.hsplit(_estimates(forecast, rows, scheduler), [len(ESTIMATES)])
    frame[list(ESTIMATES)] = estimates
    for objective in pool.problem.objectives[1:]:
        keys = [f"{objective.name} {key}" for key in ESTIMATES[:3]]
        frame[keys] = forecast.outlooks.columns(objective, numbers)
    scores = (
        _scores(forecast, supply, numbers, *moments.T) if forecast.ready else np.full(len(numbers), np.nan)
    )
    if "score" not in frame:  # A pool's column of that name keeps it.
        frame["score"] = scores.round(4)
    frame["availability"] = available
    frame["state"] = _states(forecast.notebook, numbers)
    frame[list(encoding.properties)] = rows.properties
    if encoding.band_scale:
        frame["band_scale"] = encoding.band_scale
    if pool.setup.simulated:
        frame["simulated"] = True
    if not forecast.ready:
        merit = np.exp(encoding.promise(numbers, rows)) * available
    elif order == "score":
        merit = scores
    elif order == "deviation":
        merit = frame["deviation"].to_numpy()
    else:
        merit = frame[
            "predicted" if order == "mean" else "high" if pool.problem.objective.maximize else "low"
        ].to_numpy()
        merit = merit if pool.problem.objective.maximize else -merit
    frame = frame.iloc[np.argsort(-merit, kind="stable")]
    frame.insert(0, "rank", np.arange(1, len(frame) + 1))
    return frame


def monomer_means(pool: Pool, frame: pd.DataFrame) -> dict[str, pd.Series[float]]:
    """For each role, the mean prediction by monomer position, best first."""
    import pandas as pd

    indices, values = pool.indices(frame.index.to_numpy()), frame["predicted"].to_numpy()
    rows, slots = np.nonzero(np.diff(indices, prepend=-1))  # Not the repeats that fill up a row.
    means = pd.Series(values[rows]).groupby(indices[rows, slots]).mean().dropna()
    means = means.sort_values(ascending=not pool.problem.objective.maximize, kind="stable")
    monomers = [pool.monomers[index] for index in means.index]
    means.index = pd.Index([one.position for one in monomers], dtype=int)
    of_role = {role: means[[one.role == role for one in monomers]] for role in pool.by_role if role != UNIT}
    return {role: some for role, some in of_role.items() if len(some) or role in pool.problem.roles}


def top_monomers(pool: Pool, means: Mapping[str, pd.Series[float]]) -> dict[str, list[TopMonomer]]:
    return {
        role: [
            TopMonomer(pool.molecule(pool.by_role[role][at]), by_position[at].item())
            for at in by_position.index[:TOP_MONOMERS]
        ]
        for role, by_position in means.items()
    }


def estimates_in(frame: pd.DataFrame) -> list[Estimate]:
    rows = frame[list(ESTIMATES)].to_numpy().tolist()
    return [Estimate() if math.isnan(row[0]) else Estimate(*row) for row in rows]


def _first(pool: Pool, frame: pd.DataFrame, count: int) -> list[Ranked]:
    head = frame.head(count)
    candidates, estimates = map(pool.candidate, head.index), estimates_in(head)
    return list(map(Ranked, head["rank"], candidates, estimates, head["availability"], head["state"]))


def _scores(
    forecast: Forecast, supply: Supply, numbers: np.ndarray, mean: np.ndarray, sd: np.ndarray
) -> np.ndarray:
    settings = with_defaults(Settings(), forecast)
    purchases = Purchases(
        forecast.pool.members(numbers), supply.new, supply.prices, settings.monomer_cost or 0.0
    )
    return Offer.of(forecast, settings, supply, numbers, purchases).scores(mean, sd)


def _estimates(forecast: Forecast, rows: Rows, scheduler: str | None) -> np.ndarray:
    estimates = np.full((len(rows), len(ESTIMATES) + 2), np.nan)
    if forecast.ready:
        chunks = [rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)]
        results = run_all(_predict, forecast.model, chunks, scheduler)
        for _, (index, values) in zip(forecast.track(chunks, "Screening"), results, strict=True):
            estimates[index * CHUNK : (index + 1) * CHUNK] = values
    return estimates


def _predict(model: Model, rows: Rows) -> np.ndarray:
    prediction = model.predict(rows)
    return np.column_stack([getattr(prediction, key) for key in (*ESTIMATES, "mean", "sd")])


def _states(notebook: Notebook, numbers: np.ndarray) -> np.ndarray:
    states = np.full(len(numbers), "open", dtype=object)
    closed = ~notebook.eligible[numbers - 1]
    states[closed] = [notebook.state(number) for number in numbers[closed].tolist()]
    return states
