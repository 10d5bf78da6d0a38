"""One candidate in full: its structure, its bands, its records, and what the model expects of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar, Unpack

import numpy as np

from coflab.arguments import ConditionWords, Id
from coflab.db.rows import Monomer
from coflab.domain.records import Sample
from coflab.loop import build_outputs
from coflab.loop.outputs.common import Estimate, Prediction
from coflab.loop.outputs.model_outputs import NoFramework, Predicted, Shown
from coflab.loop.recipes import recipe_advice
from coflab.loop.records.entries import entry_of
from coflab.loop.round_settings import Settings
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast, forecast_for, in_play
from coflab.loop.training.observations import Evidence, evidence_for
from coflab.pool.base import NotYetHere, Pool
from coflab.sheets.values.assay_conditions import parse_conditions

Found = TypeVar("Found")


def show(transactions: Transactions, id: Id) -> Shown:
    """Return one candidate's structure, bands, state and records. It need not have an id yet."""
    snapshot, number, notes = _as_if_here(transactions.read(), lambda pool: pool.find(id))
    found = shown(transactions, snapshot, number, notes)
    if notes:
        return replace(found, candidate=replace(found.candidate, id=None), state="not added")
    return found


def shown(transactions: Transactions, snapshot: Snapshot, number: int, notes: list[str]) -> Shown:
    """Return what `show` does, for a candidate that is in this snapshot."""
    pool = snapshot.pool
    proposal = None
    if number in snapshot.latest_proposal:
        proposal = build_outputs.proposed(pool, snapshot.latest_proposal[number])
    forecast = covering(transactions, snapshot, number)
    encoding, supply = forecast.encoding, forecast.supply
    numbers = np.array([number])
    return Shown(
        pool.candidate(number),
        made_of=[pool.molecule(monomer) for monomer in pool.made_of(number)],
        synthesis_notes=recipe_advice(snapshot, number),
        chemistry=encoding.chemistry(Sample(number)) or NoFramework(),
        pore_nm=_if_known(pool.pore_widths(numbers)),
        misfit=_if_known(pool.misfits(numbers)),
        state=supply.vetting.states(numbers)[0],
        availability=round(float(supply.availability(numbers)[0]), 3),
        assessment=supply.assessment(number),
        proposal=proposal,
        records=[entry_of(snapshot, record) for record in snapshot.live if record.sample.candidate == number],
        scale=build_outputs.scale(pool),
        notes=notes + pool.remarks(number),
    )


def _if_known(values: np.ndarray) -> float | None:
    """Return the only value of an array, or None if it is NaN."""
    if np.isnan(values[0]):
        return None
    return round(float(values[0]), 2)


def expected(transactions: Transactions, id: Id) -> tuple[dict[str, Prediction], list[str]]:
    """Return today's prediction of each objective, and what a reader of those should know."""
    snapshot, number, _ = _as_if_here(transactions.read(), lambda pool: pool.find(id))
    forecast = covering(transactions, snapshot, number)
    numbers = np.array([number])
    return forecast.objective_models.predictions(numbers)[0], forecast.notes + forecast.untested(numbers)


def covering(transactions: Transactions, snapshot: Snapshot, number: int) -> Forecast:
    """Return a forecast that covers this candidate: the usual one, unless its linkage is not in play."""
    if snapshot.pool.routes(np.array([number]))[0] in {"", *in_play(snapshot)}:
        return forecast_for(transactions, snapshot)
    return Forecast(snapshot, transactions.track, asked=[(Sample(number), snapshot.standard)])


def _as_if_here(snapshot: Snapshot, find: Callable[[Pool], Found]) -> tuple[Snapshot, Found, list[str]]:
    """Look a COF up. If it has no id yet, use a copy of the pool that has it, and return a note."""
    try:
        return snapshot, find(snapshot.pool), []
    except NotYetHere as missing:
        grown = snapshot.grown(missing.growth())
        return grown, find(grown.pool), [str(missing)]


def predict(
    transactions: Transactions,
    amine: Id,
    aldehyde: str | None = None,
    *,
    model: str = Settings.model,
    seed: int | None = None,
    **conditions: Unpack[ConditionWords],
) -> Predicted:
    """Predict any pair of monomers. Alone, the first argument is an id, a name or a repeat unit."""
    snapshot, sample, missing = _as_if_here(
        transactions.read(), lambda pool: pool.find_sample(amine, aldehyde)
    )
    pool = snapshot.pool
    stated = snapshot.filled_in(parse_conditions(**conditions))
    forecast = Forecast(snapshot, transactions.track, model, seed, [(sample, stated)])
    evidence = Evidence(enough=True, notes=[])
    estimate = Estimate()
    if pool.problem.conditions and (forecast.ready or stated.control):
        evidence = evidence_for(stated, snapshot.standard, snapshot.instructive, pool.problem.reaction)
    if evidence.anchors:
        forecast.data.anchor_on(evidence.anchors)
    notes = list(evidence.notes)
    if evidence.enough:
        notes += forecast.notes
    if sample.candidate:
        notes += forecast.untested(np.array([sample.candidate])) + (missing or pool.remarks(sample.candidate))
    chemistry = forecast.encoding.chemistry(sample)
    if chemistry and chemistry.stoichiometry.net == "chain":
        notes.append("Two ditopic monomers give a chain, not a framework.")
    if evidence.enough:
        (estimate,) = forecast.estimates(forecast.encoding.sample_rows([sample], [stated]))
    under = None
    if pool.problem.conditions:
        under = str(stated)
    subject = pool.subject(sample)
    if missing:
        subject = replace(subject, id=None)
    others, more = further_objectives(forecast, sample.candidate)
    return Predicted(
        candidate=subject,
        made_of=[pool.molecule(monomer) for monomer in _known_monomers(pool, sample)],
        chemistry=chemistry,
        conditions=under,
        estimate=estimate,
        scale=build_outputs.scale(pool),
        notes=notes + more,
        objectives=others,
    )


def _known_monomers(pool: Pool, sample: Sample) -> Sequence[Monomer]:
    """Return those of a sample's monomers that are in the pool."""
    if sample.candidate:
        return pool.made_of(sample.candidate)
    return [pool.by_key[key] for key in sample.structure.split() if key in pool.by_key]


def further_objectives(forecast: Forecast, number: int | None) -> tuple[dict[str, Prediction], list[str]]:
    """Return a candidate's predictions of the objectives after the first, and notes on those."""
    if not number or len(forecast.pool.problem.objectives) < 2:
        return {}, []
    _, *others = forecast.objective_models.predictions(np.array([number]))[0].items()
    return dict(others), forecast.objective_models.notes
