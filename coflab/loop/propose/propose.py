"""Proposing a round: one step of Bayesian optimisation, from the database and back to it.

1. Read. `Transactions.read` gives a `Snapshot` of the campaign.
2. Train. A `Forecast` (loop/training/forecast.py) turns the snapshot into arrays, and fits the surrogate to
   them (`fit` in surrogate/ensemble.py).
3. Acquire. `choose` (selection.py) lists the open candidates and prices them (priced_candidates.py).
   `choose_batch` (acquisition/batch.py) then maximises the acquisition function, one pick at a time.
   Given an effort, `spend` (quick_selection.py) then trades the later picks for quick tests.
4. Store. The round and its proposals, with their predictions, are appended in one transaction.
"""

import json
import platform
from functools import cache
from importlib.metadata import version

import numpy as np

from coflab.arguments import Id, checked_text
from coflab.chem.linkages import DRAWN
from coflab.db.rows import Proposal, QuickProposal, Round
from coflab.db.store import Store
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.batch_outputs import Batch, PickDetails, Picked, UsedSettings
from coflab.loop.propose import drafts
from coflab.loop.propose.experiment_plan import reminder
from coflab.loop.propose.new_candidates import keep_points, linkages_to_encode, with_new_candidates
from coflab.loop.propose.reasons import published
from coflab.loop.propose.selection import Choice, choose, draft_proposals, with_defaults
from coflab.loop.round_settings import Settings
from coflab.loop.state.quick_tests import pending_tests
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.supply import Vetting
from coflab.loop.training.forecast import Forecast, forecast_for
from coflab.pool.base import Growth
from coflab.version import __version__
from coflab.wording import counted

LIBRARIES = ("rdkit", "torch", "gpytorch", "botorch", "numpy", "scipy", "scikit-learn")


def propose(transactions: Transactions, settings: Settings) -> Batch:
    """Fit the surrogate, choose a batch, and store it as a new round unless this is a dry run."""
    asked = settings.checked()
    dry_run = asked.dry_run
    if not dry_run:
        transactions.file.check_writable()

    # `stored` is the campaign as it is on file. `snapshot` also has the candidates that get an id only when
    # they are proposed, and `growth` lists those.
    stored = transactions.read()
    drafts.check_unchanged(stored, asked.accept)
    snapshot, growth = with_new_candidates(stored, asked)

    # Train and acquire outside the lock, so that nobody's record waits for the slow work.
    forecast, settings, choice = _train_and_choose(transactions, snapshot, asked)

    with transactions.write(dry_run=dry_run) as (latest, store):
        drafts.check_unchanged(latest, settings.accept)
        if latest.revision != snapshot.revision:
            # Someone wrote meanwhile, so choose again. The surrogate is refitted only if its values changed.
            stored = latest
            snapshot, growth = with_new_candidates(stored, asked)
            forecast, settings, choice = _train_and_choose(transactions, snapshot, asked)
        proposals = [proposal._replace(round=snapshot.round + 1) for proposal in choice.proposals]
        if snapshot.problem.ranges:
            # Of the points that were drawn from the ranges, only those proposed are stored.
            snapshot, growth, proposals = keep_points(stored, growth, proposals)
        unstored = drafts.unstored(stored, snapshot, [proposal.candidate for proposal in proposals])
        # A dry run shows this code, and `accept` must match it.
        draft = drafts.code_of(latest, [choice, unstored], settings.accept)
        if not dry_run:
            _store_round(
                transactions, store, snapshot, forecast, settings, growth, proposals, choice.details_by_pick
            )

    notes = choice.notes + growth.notes + _note_on_unsearched_linkage(snapshot, settings)
    if asked.experiments_left is None:
        notes += reminder(snapshot, settings.effort or len(proposals))
    notes += _reminders(snapshot, growth, dry_run=dry_run)
    chosen = zip(proposals, choice.details_by_pick, strict=True)
    return Batch(
        batch=[build_outputs.chosen(snapshot, proposal, details) for proposal, details in chosen],
        round=snapshot.round + 1,
        dry_run=dry_run,
        scale=build_outputs.scale(snapshot.pool),
        notes=notes,
        worth_ordering=choice.orders,
        draft=draft,
        unstored=unstored if dry_run else {},
        effort=settings.effort,
        costs=_tier_costs(snapshot),
    )


def _train_and_choose(
    transactions: Transactions, snapshot: Snapshot, asked: Settings
) -> tuple[Forecast, Settings, Choice]:
    """Return the forecast, the settings with their defaults filled in, and the batch that they lead to."""
    linkages = linkages_to_encode(snapshot, asked)
    # The surrogate is fitted on the first use of `forecast.model`.
    forecast = forecast_for(transactions, snapshot, asked.model, asked.seed, linkages)
    settings = with_defaults(asked, forecast)
    return forecast, settings, choose(forecast, settings)


def _store_round(
    transactions: Transactions,
    store: Store,
    snapshot: Snapshot,
    forecast: Forecast,
    settings: Settings,
    growth: Growth,
    proposals: list[Proposal],
    details_by_pick: list[PickDetails],
) -> None:
    """Append an entry in the log, any new candidates, the round, its proposals and its quick tests."""
    experiments = []
    tests = []
    for proposal, details in zip(proposals, details_by_pick, strict=True):
        if details.tier:
            tests.append((proposal, details.tier))
        else:
            experiments.append(proposal)
    labels = [snapshot.pool.label(proposal.candidate) for proposal in experiments]
    if tests:
        labels.append(counted(len(tests), "quick test"))
    change = transactions.log(store, "propose", f"round {snapshot.round + 1}: {', '.join(labels)}")
    growth.save(store)
    _open_round(store, snapshot, forecast, settings, change)
    _store_proposals(store, snapshot, experiments, change)
    quick_proposals = [
        QuickProposal(
            id=id, round=test.round, candidate=test.candidate, tier=tier, reason=test.reason, change=change
        )
        for id, (test, tier) in enumerate(tests, len(snapshot.quick_proposals) + 1)
    ]
    store.append(quick_proposals)


def _open_round(
    store: Store, snapshot: Snapshot, forecast: Forecast, settings: Settings, change: int
) -> None:
    """Append the round, with the settings, the model and the library versions that chose it."""
    used = UsedSettings(
        **vars(settings),
        conditions=str(snapshot.standard),
        tier_costs=_tier_costs(snapshot),
        quick_values={results.name: len(results.observations.values) for results in forecast.data.quick},
    )
    summary = {}
    if forecast.ready:
        summary = forecast.model.summary.as_json()
    opened = Round(
        number=snapshot.round + 1,
        seed=forecast.seed,
        settings=json.dumps(vars(used)),
        versions=versions(),
        model=json.dumps(summary),
        change=change,
    )
    store.append([opened])


def _tier_costs(snapshot: Snapshot) -> dict[str, float]:
    return {name: tier.cost for name, tier in snapshot.tiers.items()}


def _store_proposals(store: Store, snapshot: Snapshot, proposals: list[Proposal], change: int) -> None:
    first = len(snapshot.proposals) + 1
    store.append([proposal._replace(id=first + i, change=change) for i, proposal in enumerate(proposals)])


def _reminders(snapshot: Snapshot, growth: Growth, *, dry_run: bool) -> list[str]:
    """Return notes on ids that are not stored yet, and on earlier proposals that are still pending."""
    notes = []
    if growth and dry_run:
        if snapshot.problem.ranges:
            nouns, parts = "points", "settings"
        else:
            nouns, parts = "COFs", "monomers"
        notes.append(
            f"Warning: these {nouns} get their ids only when a round is opened, so note their {parts}."
        )
    if snapshot.pending:
        verb = "is" if len(snapshot.pending) == 1 else "are"
        notes.append(
            f"{counted(len(snapshot.pending), 'earlier proposal')} {verb} still pending (`lab status`)."
        )
    if waiting := len(pending_tests(snapshot)):
        notes.append(
            f"This batch was chosen without the results of {counted(waiting, 'pending quick test')}. "
            "See those with `lab plate`."
        )
    return notes


def _note_on_unsearched_linkage(snapshot: Snapshot, settings: Settings) -> list[str]:
    """Return a note if the best COF so far has a linkage that batches do not draw on."""
    best = snapshot.best()
    if settings.linkage or not best or not best.candidate.geometry or best.candidate.route == DRAWN:
        return []
    linkage = best.candidate.geometry.linkage
    if linkage in snapshot.problem.linkages:
        return []
    return [
        f"Your {snapshot.problem.top} so far, {best.candidate}, has the {linkage} linkage, which this batch "
        f'did not draw on. Add that linkage with `lab linkages --add "{linkage}"`.'
    ]


def pick(transactions: Transactions, id: Id, *, reason: str = "") -> Picked:
    """Add the chemist's own choice to the latest round, with what the model expects of it."""
    snapshot = transactions.read()
    why = checked_text(reason, "reason")
    number = snapshot.pool.find(id)
    _check_pick(snapshot, number)
    forecast = Forecast(snapshot, transactions.track, asked=[(Sample(number), snapshot.standard)])
    (proposal,) = draft_proposals(forecast, forecast.supply, np.array([number]))
    with transactions.write() as (latest, store):
        _check_pick(latest, number)
        change = transactions.log(store, "pick", latest.pool.label(number), why)
        if not latest.rounds:
            _open_round(store, latest, forecast, Settings(n=0), change)
        reason = "the chemist's own pick"
        if why:
            reason += f": {why}"
        if publication := published(latest, number):
            reason += f"; {publication}"
        proposal = proposal._replace(round=max(latest.round, 1), own=True, reason=reason)
        _store_proposals(store, latest, [proposal], change)
    notes = [*forecast.notes, *forecast.untested(np.array([number])), *latest.pool.remarks(number)]
    if latest.state(number) != "open":
        notes.append(f"coflab would not have proposed it: its state was '{latest.state(number)}'.")
    for objection in Vetting(latest).objections(number):
        if objection.rules_out:
            notes.append(f"The rule {objection.rule} keeps it out of batches: {objection.reason}.")
    return Picked(build_outputs.proposed(latest.pool, proposal), build_outputs.scale(latest.pool), notes)


def _check_pick(snapshot: Snapshot, number: int) -> None:
    """Refuse a candidate that is pending, has failed or is excluded."""
    label = snapshot.pool.label(number)
    state = snapshot.state(number)
    if state == "pending":
        raise LabError(f"{label} is already pending.", "")
    if state == "failed":
        raise LabError(f"{label} has failed before.", f"Run `lab retry {label}` first.")
    if state == "excluded":
        raise LabError(f"{label} is excluded.", "Lift the ban with `lab exclude $lift`.")


@cache
def versions() -> dict[str, str]:
    """Return the versions of coflab, Python and the numerical libraries, to store with a round."""
    return {
        "coflab": __version__,
        "python": platform.python_version(),
        **{name: version(name) for name in LIBRARIES},
    }
