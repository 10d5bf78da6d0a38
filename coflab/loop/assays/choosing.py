"""Proposing assays of powders that exist already. Each takes an afternoon, where a synthesis takes a week."""

from dataclasses import fields
from itertools import chain, zip_longest

from coflab.db.rows import Task
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.assays.standing import pending_assays, planned
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.results.assays import Assays
from coflab.loop.rounds.settings import Settings
from coflab.wording import counted

POWDERS = 5  # The best, on which other conditions are tried.


def propose_assays(desk: Desk, settings: Settings) -> Assays:
    """They join the latest round, and are pending until a result or `cancel`."""
    settings, usual = settings.checked(), Settings().checked()
    own = ("assays", "seed", "dry_run", "model")
    if others := [
        f"${one.name}"
        for one in fields(Settings)
        if one.name not in own and getattr(settings, one.name) != getattr(usual, one.name)
    ]:
        raise LabError(
            "Assays are proposed apart from syntheses.", f"Leave out {' and '.join(others)}, or $assays."
        )
    notebook = desk.read()
    tasks = _choose(desk, notebook, settings)
    with desk.write(settings.dry_run) as (latest, store):
        if latest.revision != notebook.revision:
            tasks = _choose(desk, latest, settings)
        tasks = [
            task._replace(id=at, round=latest.round) for at, task in enumerate(tasks, len(latest.tasks) + 1)
        ]
        if not settings.dry_run:
            labels = ", ".join(dict.fromkeys(latest.pool.label(task.candidate) for task in tasks))
            change = desk.log(store, "propose", f"{counted(len(tasks), 'assay')} of {labels}")
            store.append([task._replace(change=change) for task in tasks])
    notes = []
    if len(tasks) < (settings.assays or 0):
        notes.append(
            f"Only {len(tasks)} of the {settings.assays} asked for would tell you much. {_more(latest)}"
        )
    if earlier := len(pending_assays(latest)):
        notes.append(
            f"{counted(earlier, 'earlier assay is', 'earlier assays are')} still pending (`lab status`)."
        )
    return Assays(
        [planned(latest, task) for task in tasks], settings.dry_run, listing.scale(latest.pool), notes
    )


def _choose(desk: Desk, notebook: Notebook, settings: Settings) -> list[Task]:
    """After first assays, other conditions get every second place, and repeats and cycling tests the rest."""
    from coflab.loop.assays.confirming import cycling_tests, first_assays, powder_of, repeats
    from coflab.loop.assays.exploring import explore

    notebook.problem.need_conditions()
    n, firsts = settings.assays or 0, first_assays(notebook)
    if not notebook.ranking() and (tasks := firsts + repeats(notebook)):
        return tasks[:n]
    if not notebook.ranking():
        raise LabError(
            "No powder has a rate under the standard conditions yet.", "Enter one with `lab record`."
        )
    forecast = desk.forecast(notebook, settings.model, settings.seed)
    leaders = [one.number for one in forecast.notebook.ranking() if not notebook.excluded[one.number - 1]]
    powders = [powder_of(notebook, number) for number in leaders[:POWDERS] if not notebook.unassayed(number)]
    others = explore(notebook, powders, forecast.data.believed, n, forecast.seed) if powders else []
    checks = _in_turn(repeats(notebook), cycling_tests(notebook, forecast))
    if not (tasks := (firsts + _in_turn(others, checks))[:n]):
        raise LabError("No further assay would tell you much.", _more(notebook))
    return tasks


def _in_turn(*queues: list[Task]) -> list[Task]:
    return [task for task in chain(*zip_longest(*queues)) if task]


def _more(notebook: Notebook) -> str:
    more = "more " * any(notebook.variations.values())
    return f"`lab conditions vary NAME VALUE...` says what {more}may vary."
