"""One candidate in full: its structure, its bands, its records, and what the model expects of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar, Unpack

import numpy as np

from coflab.arguments import ConditionWords, Id
from coflab.db.records import Sample
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.inventory.availability import Supply
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.evidence import Evidence, evidence_for
from coflab.loop.predictions.forecast import Forecast, in_play
from coflab.loop.recipes.house import making
from coflab.loop.results.common import Estimate, Prediction
from coflab.loop.results.predictions import NoFramework, Predicted, Shown
from coflab.loop.rounds.settings import Settings
from coflab.pool.base import NotYetHere, Pool
from coflab.sheets.values.conditions import parse_conditions

Found = TypeVar("Found")


def show(desk: Desk, id: Id) -> Shown:
    """One candidate: its structure, bands, state and records."""
    notebook, number, notes = _as_if_here(desk.read(), lambda pool: pool.find(id))
    found = shown(desk, notebook, number, notes)
    return replace(found, candidate=replace(found.candidate, id=None), state="not added") if notes else found


def shown(desk: Desk, notebook: Notebook, number: int, notes: list[str]) -> Shown:
    pool, proposal = notebook.pool, notebook.latest_proposal.get(number)
    encoding = covering(desk, notebook, number).encoding
    supply, numbers = Supply(notebook, encoding), np.array([number])
    return Shown(
        pool.candidate(number),
        made_of=[pool.molecule(monomer) for monomer in pool.made_of(number)],
        making=making(notebook, number),
        chemistry=encoding.chemistry(Sample(number)) or NoFramework(),
        state=supply.vetting.states(numbers)[0],
        availability=round(float(supply.availability(numbers)[0]), 3),
        assessment=supply.assessment(number),
        proposal=listing.proposed(pool, proposal) if proposal else None,
        records=[listing.entry(notebook, one) for one in notebook.live if one.sample.candidate == number],
        scale=listing.scale(pool),
        notes=notes + pool.remarks(number),
    )


def expected(desk: Desk, id: Id) -> tuple[dict[str, Prediction], list[str]]:
    """Today's prediction of each objective, and what a reader of those should know."""
    notebook, number, _ = _as_if_here(desk.read(), lambda pool: pool.find(id))
    forecast, numbers = covering(desk, notebook, number), np.array([number])
    return forecast.outlooks.predictions(numbers)[0], forecast.notes + forecast.untested(numbers)


def covering(desk: Desk, notebook: Notebook, number: int) -> Forecast:
    """A forecast with room for this candidate: the desk's own, unless its linkage is not in play."""
    if notebook.pool.routes(np.array([number]))[0] in {"", *in_play(notebook)}:
        return desk.forecast(notebook)
    return Forecast(notebook, desk.track, asked=[(Sample(number), notebook.standard)])


def _as_if_here(notebook: Notebook, find: Callable[[Pool], Found]) -> tuple[Notebook, Found, list[str]]:
    """A COF with no id is worked out in a pool that has it. Only then is there a note."""
    try:
        return notebook, find(notebook.pool), []
    except NotYetHere as missing:
        grown = notebook.grown(missing.growth())
        return grown, find(grown.pool), [str(missing)]


def predict(
    desk: Desk,
    amine: Id,
    aldehyde: str | None = None,
    *,
    model: str = Settings.model,
    seed: int | None = None,
    **conditions: Unpack[ConditionWords],
) -> Predicted:
    """Predict any pair of monomers. Alone, the first argument is an id, a name or a repeat unit."""
    notebook, sample, missing = _as_if_here(desk.read(), lambda pool: pool.find_sample(amine, aldehyde))
    pool, stated = notebook.pool, notebook.filled_in(parse_conditions(**conditions))
    forecast = Forecast(notebook, desk.track, model, seed, [(sample, stated)])
    evidence, estimate = Evidence(True, []), Estimate()
    if pool.problem.conditions and (forecast.ready or stated.control):
        evidence = evidence_for(stated, notebook.standard, notebook.instructive, pool.problem.reaction)
    if evidence.anchors:
        forecast.data.anchor_on(evidence.anchors)
    notes = evidence.notes + (forecast.notes if evidence.enough else [])
    if sample.candidate:
        notes += forecast.untested(np.array([sample.candidate])) + (missing or pool.remarks(sample.candidate))
    chemistry = forecast.encoding.chemistry(sample)
    if chemistry and chemistry.stoichiometry.net == "chain":
        notes.append("Two ditopic monomers give a chain, not a framework.")
    if evidence.enough:
        (estimate,) = forecast.estimates(forecast.encoding.sample_rows([sample], [stated]))
    known = (
        pool.made_of(sample.candidate) if sample.candidate else map(pool.by_key.get, sample.structure.split())
    )
    made_of = [pool.molecule(monomer) for monomer in known if monomer]
    under = str(stated) if pool.problem.conditions else None
    subject = replace(pool.subject(sample), id=None) if missing else pool.subject(sample)
    others, more = further_objectives(forecast, sample.candidate)
    return Predicted(subject, made_of, chemistry, under, estimate, listing.scale(pool), notes + more, others)


def further_objectives(forecast: Forecast, number: int | None) -> tuple[dict[str, Prediction], list[str]]:
    """A candidate's predictions of those after the first, and notes on any that has none."""
    if not (number and forecast.pool.problem.objectives[1:]):
        return {}, []
    _, *others = forecast.outlooks.predictions(np.array([number]))[0].items()
    return dict(others), forecast.outlooks.notes
