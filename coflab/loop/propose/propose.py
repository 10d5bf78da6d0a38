"""Proposing a round: retrain, choose a batch, and store it with the predictions as they stand."""

import json
import platform
from functools import cache
from importlib.metadata import version

import numpy as np

from coflab.arguments import Id, checked_seed, checked_text
from coflab.chem.linking.linkages import DRAWN, IMINE, route_of
from coflab.db.rows import Proposal, Round
from coflab.db.store import Store
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.objectives.objective_values import Scores, front
from coflab.loop.options import Settings
from coflab.loop.outputs.round_outputs import Batch, Picked, Used
from coflab.loop.propose.planning import reminder
from coflab.loop.propose.reasons import published
from coflab.loop.propose.selection import choose, draft_proposals, with_defaults
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.supply.availability import Supply
from coflab.loop.supply.vetting import Vetting
from coflab.loop.training.forecast import Forecast, forecast_for
from coflab.pool.base import Growth
from coflab.version import __version__
from coflab.wording import counted

LEADERS = 4  # The best so far, around which points are drawn more closely.


def with_points(snapshot: Snapshot, seed: int | None, batch: int = 1) -> tuple[Snapshot, Growth]:
    """Each round draws others. A pool with no ranges stays as it is."""
    if not snapshot.problem.ranges:
        return snapshot, Growth()
    near = [one.number for one in snapshot.ranking()[:LEADERS]]
    if near and snapshot.problem.objectives[1:]:
        near += [one.number for one in front(Scores(snapshot)).members]
    drawn = snapshot.pool.drawn([checked_seed(seed), snapshot.round], near, batch)
    return snapshot.grown(drawn), drawn


def keep_points(
    snapshot: Snapshot, drawn: Growth, proposals: list[Proposal]
) -> tuple[Snapshot, Growth, list[Proposal]]:
    """`snapshot` with only those of the `drawn` that are proposed, and the proposals numbered to match."""
    size = snapshot.pool.size
    new = [one.candidate for one in proposals if one.candidate > size]
    growth, moved = snapshot.pool.kept(drawn, new), {old: at for at, old in enumerate(new, size + 1)}
    renumbered = [one._replace(candidate=moved.get(one.candidate, one.candidate)) for one in proposals]
    return snapshot.grown(growth), growth, renumbered


LIBRARIES = ("rdkit", "torch", "gpytorch", "botorch", "numpy", "scipy", "scikit-learn")


def propose(transactions: Transactions, settings: Settings) -> Batch:
    settings = settings.checked()
    seed, dry_run = settings.seed, settings.dry_run
    if not dry_run:
        transactions.file.check_writable()
    stored = transactions.read()
    snapshot, growth = _widened(stored, settings)
    forecast = forecast_for(transactions, snapshot, settings.model, seed, settings.linkage or ())
    is_planned, settings = settings.experiments_left is None, with_defaults(settings, forecast)
    # Nobody's record should wait for the slow work, so it is redone under the lock only if it has to be.
    choice = choose(forecast, snapshot, settings)
    with transactions.write(dry_run=dry_run) as (latest, store):
        if latest.revision == snapshot.revision:
            latest = snapshot
        else:
            stored = latest
            latest, growth = _widened(stored, settings)
            if latest.problem.ranges or not forecast.covers(latest):
                forecast = Forecast(
                    latest, transactions.track, settings.model, seed, linkages=settings.linkage or ()
                )
            choice = choose(forecast, latest, settings)
        proposals = [proposal._replace(round=latest.round + 1) for proposal in choice.proposals]
        if latest.problem.ranges:
            latest, growth, proposals = keep_points(stored, growth, proposals)
        if not dry_run:
            labels = ", ".join(latest.pool.label(proposal.candidate) for proposal in proposals)
            change = transactions.log(store, "propose", f"round {latest.round + 1}: {labels}")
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


def _widened(snapshot: Snapshot, settings: Settings) -> tuple[Snapshot, Growth]:
    """With ids for every COF of the linkages that are wanted, or with points from the ranges."""
    if settings.linkage:
        snapshot.problem.need_frameworks("linkages")
    others = settings.linkage or [one for one in snapshot.problem.linkages if route_of(one) != IMINE]
    if not others:
        return with_points(snapshot, settings.seed, settings.n)
    growth = snapshot.pool.growing.with_linkages(others)
    return snapshot.grown(growth) if growth else snapshot, growth


def _unsearched(snapshot: Snapshot, settings: Settings) -> list[str]:
    best = snapshot.best()
    if settings.linkage or not best or not best.candidate.geometry or best.candidate.route == DRAWN:
        return []
    if (linkage := best.candidate.geometry.linkage) in snapshot.problem.linkages:
        return []
    return [
        f"Your best so far, {best.candidate}, has the {linkage} linkage, which this batch did not draw on. "
        f'`lab linkages --add "{linkage}"` brings it in.'
    ]


def pick(transactions: Transactions, id: Id, *, reason: str = "") -> Picked:
    """Add the chemist's own choice to the latest round, with what the model expects of it."""
    snapshot, why = transactions.read(), checked_text(reason, "reason")
    number = snapshot.pool.find(id)
    _check_pick(snapshot, number)
    forecast = Forecast(snapshot, transactions.track, asked=[(Sample(number), snapshot.standard)])
    (proposal,) = draft_proposals(forecast, Supply(snapshot, forecast.encoding), np.array([number]))
    with transactions.write() as (latest, store):
        _check_pick(latest, number)
        change = transactions.log(store, "pick", latest.pool.label(number), why)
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


def _check_pick(snapshot: Snapshot, number: int) -> None:
    label = snapshot.pool.label(number)
    refusal = {
        "pending": ("is already pending.", ""),
        "failed": ("has failed before.", f"Run `lab retry {label}` first."),
        "excluded": ("is excluded.", "`lab exclude` lists the bans, and $lift removes one."),
    }.get(snapshot.state(number))
    if refusal:
        raise LabError(f"{label} {refusal[0]}", refusal[1])


def _open_round(
    store: Store, snapshot: Snapshot, forecast: Forecast, settings: Settings, change: int
) -> None:
    used = json.dumps(vars(Used(**vars(settings), conditions=str(snapshot.standard))))
    summary = json.dumps(forecast.model.summary.as_json() if forecast.ready else {})
    store.append([Round(snapshot.round + 1, forecast.seed, used, versions(), summary, change)])


def _store(store: Store, snapshot: Snapshot, proposals: list[Proposal], change: int) -> None:
    first = len(snapshot.proposals) + 1
    store.append([proposal._replace(id=first + i, change=change) for i, proposal in enumerate(proposals)])


@cache
def versions() -> dict[str, str]:
    return {
        "coflab": __version__,
        "python": platform.python_version(),
        **{name: version(name) for name in LIBRARIES},
    }
