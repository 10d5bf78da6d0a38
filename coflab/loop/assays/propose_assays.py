"""Proposing assays of powders that exist already. Each takes an afternoon, where a synthesis takes a week."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import chain, zip_longest

from coflab.db.rows import Task
from coflab.domain.conditions import Conditions
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.assays import variations
from coflab.loop.assays.assay_options import (
    assay_under,
    cycling_tests,
    explore,
    first_assays,
    powder_of,
    repeats,
    tasks_for,
)
from coflab.loop.outputs.round_outputs import Assays
from coflab.loop.propose import drafts
from coflab.loop.round_settings import Settings
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import CONDITIONS, FIRST
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast, forecast_for
from coflab.wording import counted

POWDERS = 5  # The best, on which other conditions are tried.

KEPT = "kept from the preview, though newer results no longer call for it"


def propose_assays(transactions: Transactions, settings: Settings) -> Assays:
    """Choose assays and add them to the latest round, where each is pending until a result comes."""
    settings = settings.checked()
    _refuse_synthesis_options(settings)
    snapshot = transactions.read()
    drafts.check_unchanged(snapshot, settings.accept)
    tasks = _choose(transactions, snapshot, settings)
    with transactions.write(dry_run=settings.dry_run) as (latest, store):
        drafts.check_unchanged(latest, settings.accept)
        if latest.revision != snapshot.revision:
            tasks = _choose(transactions, latest, settings)
        tasks = [
            task._replace(id=at, round=latest.round) for at, task in enumerate(tasks, len(latest.tasks) + 1)
        ]
        draft = drafts.code_of(latest, tasks, settings.accept)
        if not settings.dry_run:
            labels = ", ".join(dict.fromkeys(latest.pool.label(task.candidate) for task in tasks))
            change = transactions.log(store, "propose", f"{counted(len(tasks), 'assay')} of {labels}")
            store.append([task._replace(change=change) for task in tasks])
    notes = []
    keys = [drafts.key_of_assay(latest, task) for task in tasks]
    if lapsed := len(set(settings.keep or []) - set(keys)):
        gone = counted(lapsed, "assay has", "assays have")
        notes.append(f"{gone} left the draft, as done, pending or no longer possible.")
    if len(tasks) < (settings.assays or 0):
        advice = _how_to_vary(latest)
        notes.append(f"Only {len(tasks)} of the {settings.assays} asked for would tell you much. {advice}")
    if earlier := len(variations.pending_assays(latest)):
        notes.append(
            f"{counted(earlier, 'earlier assay is', 'earlier assays are')} still pending (`lab status`)."
        )
    return Assays(
        assays=[variations.planned(latest, task) for task in tasks],
        dry_run=settings.dry_run,
        scale=build_outputs.scale(latest.pool),
        notes=notes,
        draft=draft,
        keys=keys,
    )


def _refuse_synthesis_options(settings: Settings) -> None:
    """Refuse any option that was given and applies only to a batch of syntheses."""
    defaults = Settings().checked()
    allowed = ["assays", "seed", "dry_run", "model", "accept"]
    if all(map(drafts.ASSAY_KEY.fullmatch, settings.keep or [])):
        allowed.append("keep")
    others = [
        f"${option.name}"
        for option in fields(Settings)
        if option.name not in allowed and getattr(settings, option.name) != getattr(defaults, option.name)
    ]
    if others:
        raise LabError(
            "Assays are proposed apart from syntheses.", f"Leave out {' and '.join(others)}, or $assays."
        )


def _choose(transactions: Transactions, snapshot: Snapshot, settings: Settings) -> list[Task]:
    """Choose the assays to propose.

    Those kept from a draft come first, and then first assays. After that, other conditions get every second
    place, and repeats and cycling tests share the rest.
    """

    snapshot.problem.need_conditions()
    n = settings.assays or 0
    firsts = first_assays(snapshot)
    if not snapshot.ranking() and (tasks := firsts + repeats(snapshot)):
        return tasks[:n]
    if not snapshot.ranking():
        raise LabError(
            "No powder has a rate under the standard conditions yet.", "Enter one with `lab record`."
        )
    forecast = forecast_for(transactions, snapshot, settings.model, settings.seed)
    leaders = [mean.number for mean in forecast.snapshot.ranking() if not snapshot.excluded[mean.number - 1]]
    powders = [powder_of(snapshot, number) for number in leaders[:POWDERS] if not snapshot.unassayed(number)]
    others = []
    if powders:
        others = explore(snapshot, powders, forecast.data.believed, n, forecast.seed)
    checks = _in_turn(repeats(snapshot), cycling_tests(snapshot, forecast))
    fresh = firsts + _in_turn(others, checks)
    kept = _kept_assays(snapshot, forecast, settings.keep or [], fresh)
    by_key = {drafts.key_of_assay(snapshot, task): task for task in [*kept, *fresh]}
    if not (tasks := [*by_key.values()][:n]):
        raise LabError("No further assay would tell you much.", _how_to_vary(snapshot))
    return tasks


def _in_turn(*queues: list[Task]) -> list[Task]:
    """Merge the queues by taking one task from each in turn."""
    return [task for task in chain(*zip_longest(*queues)) if task]


def _how_to_vary(snapshot: Snapshot) -> str:
    if any(snapshot.variations.values()):
        return "Say what more may vary with `lab conditions vary NAME VALUE...`."
    return "Say what may vary with `lab conditions vary NAME VALUE...`."


def _kept_assays(
    snapshot: Snapshot, forecast: Forecast, keys: Sequence[str], wanted: Sequence[Task]
) -> list[Task]:
    """Return the assays with these keys, in their order, except any that is done, pending or excluded now.

    `wanted` are the assays that would be considered afresh, whose reasons still hold.
    """
    found = {drafts.key_of_assay(snapshot, task): task for task in wanted}
    powders: dict[Sample, None] = {}
    for key in keys:
        parts = drafts.ASSAY_KEY.fullmatch(key)
        if key in found or not parts or int(parts["number"]) not in snapshot.measured:
            continue
        number, kind = int(parts["number"]), parts["kind"]
        if kind == CONDITIONS and not snapshot.excluded[number - 1]:
            powders[powder_of(snapshot, number)] = None
        elif kind != FIRST:  # A first assay is wanted for as long as it is possible.
            for task in tasks_for(snapshot, kind, {number: KEPT}):
                found.setdefault(drafts.key_of_assay(snapshot, task), task)

    only = _kept_conditions(snapshot, [*powders], keys, forecast.seed)
    if only:
        for task in explore(snapshot, [*powders], forecast.data.believed, len(only), forecast.seed, only):
            found[drafts.key_of_assay(snapshot, task)] = task
    return [found[key] for key in dict.fromkeys(keys) if key in found]


def _kept_conditions(
    snapshot: Snapshot, powders: Sequence[Sample], keys: Sequence[str], seed: int
) -> list[tuple[Sample, Conditions]]:
    """Return the pairs of a powder and its conditions whose assay has one of these keys."""
    kept = []
    for powder in powders:
        for setting in variations.settings(snapshot, seed):
            if drafts.key_of_assay(snapshot, assay_under(powder, setting)) in keys:
                kept.append((powder, setting))
    return kept
