"""Opening a round: retrain, choose a batch, and store it with the predictions as they stand."""

import json
import platform
from functools import cache
from importlib.metadata import version

import numpy as np

from coflab import __version__
from coflab.arguments import Id, checked_text
from coflab.chem.linking.linkages import DRAWN, IMINE, route_of
from coflab.db.records import Sample
from coflab.db.rows import Proposal, Round
from coflab.db.store import Store
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.inventory.availability import Supply
from coflab.loop.inventory.points import keep_points, with_points
from coflab.loop.inventory.vetting import Vetting
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.results.rounds import Batch, Picked, Used
from coflab.loop.rounds.batch import choose, draft_proposals, with_defaults
from coflab.loop.rounds.planning import reminder
from coflab.loop.rounds.reasons import published
from coflab.loop.rounds.settings import Settings
from coflab.pool.base import Growth
from coflab.wording import counted

LIBRARIES = ("rdkit", "torch", "gpytorch", "botorch", "numpy", "scipy", "scikit-learn")


def propose(desk: Desk, settings: Settings) -> Batch:
    settings = settings.checked()
    seed, dry_run = settings.seed, settings.dry_run
    if not dry_run:
        desk.file.check_writable()
    stored = desk.read()
    notebook, growth = _widened(stored, settings)
    forecast = desk.forecast(notebook, settings.model, seed, settings.linkage or ())
    is_planned, settings = settings.experiments_left is None, with_defaults(settings, forecast)
    # Nobody's record should wait for the slow work, so it is redone under the lock only if it has to be.
    choice = choose(forecast, notebook, settings)
    with desk.write(dry_run) as (latest, store):
        if latest.revision == notebook.revision:
            latest = notebook
        else:
            stored = latest
            latest, growth = _widened(stored, settings)
            if latest.problem.ranges or not forecast.covers(latest):
                forecast = Forecast(latest, desk.track, settings.model, seed, linkages=settings.linkage or ())
            choice = choose(forecast, latest, settings)
        proposals = [proposal._replace(round=latest.round + 1) for proposal in choice.proposals]
        if latest.problem.ranges:
            latest, growth, proposals = keep_points(stored, growth, proposals)
        if not dry_run:
            labels = ", ".join(latest.pool.label(proposal.candidate) for proposal in proposals)
            change = desk.log(store, "propose", f"round {latest.round + 1}: {labels}")
            growth.save(store)
            _open_round(store, latest, forecast, settings, change)
            _store(store, latest, proposals, change)
    notes = choice.notes + growth.notes + _unsearched(latest, settings)
    notes += reminder(latest, len(proposals)) if is_planned else []
    if growth and dry_run:
        nouns, parts = ("points", "settings") if latest.problem.ranges else ("COFs", "monomers")
        notes.append(
            f"Warning: these {nouns} get their ids only when a round is opened, so note their {parts}."
        )
    if latest.pending:
        verb = "is" if len(latest.pending) == 1 else "are"
        notes.append(
            f"{counted(len(latest.pending), 'earlier proposal')} {verb} still pending (`lab status`)."
        )
    batch = [listing.chosen(latest, *one) for one in zip(proposals, choice.aims, strict=True)]
    return Batch(batch, latest.round + 1, dry_run, listing.scale(latest.pool), notes, choice.orders)


def _widened(notebook: Notebook, settings: Settings) -> tuple[Notebook, Growth]:
    """With ids for every COF of the linkages that are wanted, or with points from the ranges."""
    if settings.linkage:
        notebook.problem.need_frameworks("linkages")
    others = settings.linkage or [one for one in notebook.problem.linkages if route_of(one) != IMINE]
    if not others:
        return with_points(notebook, settings.seed, settings.n)
    growth = notebook.pool.growing.with_linkages(others)
    return notebook.grown(growth) if growth else notebook, growth


def _unsearched(notebook: Notebook, settings: Settings) -> list[str]:
    best = notebook.best()
    if settings.linkage or not best or not best.candidate.geometry or best.candidate.route == DRAWN:
        return []
    if (linkage := best.candidate.geometry.linkage) in notebook.problem.linkages:
        return []
    return [
        f"Your best so far, {best.candidate}, has the {linkage} linkage, which this batch did not draw on. "
        f'`lab linkages --add "{linkage}"` brings it in.'
    ]


def pick(desk: Desk, id: Id, *, reason: str = "") -> Picked:
    """Add the chemist's own choice to the latest round, with what the model expects of it."""
    notebook, why = desk.read(), checked_text(reason, "reason")
    number = notebook.pool.find(id)
    _check_pick(notebook, number)
    forecast = Forecast(notebook, desk.track, asked=[(Sample(number), notebook.standard)])
    (proposal,) = draft_proposals(forecast, Supply(notebook, forecast.encoding), np.array([number]))
    with desk.write() as (latest, store):
        _check_pick(latest, number)
        change = desk.log(store, "pick", latest.pool.label(number), why)
        if not latest.rounds:
            _open_round(store, latest, forecast, Settings(n=0), change)
        own = f"the chemist's own pick{': ' + why if why else ''}"
        reason = "; ".join(filter(None, [own, published(latest, number)]))
        proposal = proposal._replace(round=max(latest.round, 1), own=True, reason=reason)
        _store(store, latest, [proposal], change)
    notes = [*forecast.notes, *forecast.untested(np.array([number])), *latest.pool.remarks(number)]
    if latest.state(number) != "open":
        notes.append(f"coflab would not have proposed it: its state was '{latest.state(number)}'.")
    for objection in Vetting(latest).objections(number):
        if objection.rules_out:
            notes.append(f"The rule {objection.rule} keeps it out of batches: {objection.reason}.")
    return Picked(listing.proposed(latest.pool, proposal), listing.scale(latest.pool), notes)


def _check_pick(notebook: Notebook, number: int) -> None:
    label = notebook.pool.label(number)
    refusal = {
        "pending": ("is already pending.", ""),
        "failed": ("has failed before.", f"Run `lab retry {label}` first."),
        "excluded": ("is excluded.", "`lab exclude` lists the bans, and $lift removes one."),
    }.get(notebook.state(number))
    if refusal:
        raise LabError(f"{label} {refusal[0]}", refusal[1])


def _open_round(
    store: Store, notebook: Notebook, forecast: Forecast, settings: Settings, change: int
) -> None:
    used = json.dumps(vars(Used(**vars(settings), conditions=str(notebook.standard))))
    summary = json.dumps(forecast.model.summary.as_json() if forecast.ready else {})
    store.append([Round(notebook.round + 1, forecast.seed, used, versions(), summary, change)])


def _store(store: Store, notebook: Notebook, proposals: list[Proposal], change: int) -> None:
    first = len(notebook.proposals) + 1
    store.append([proposal._replace(id=first + i, change=change) for i, proposal in enumerate(proposals)])


@cache
def versions() -> dict[str, str]:
    return {
        "coflab": __version__,
        "python": platform.python_version(),
        **{name: version(name) for name in LIBRARIES},
    }
