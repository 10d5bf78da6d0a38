"""Giving a COF that failed, or came out poorly, another go."""

from coflab.arguments import Id, checked_text, whole_number
from coflab.db.rows import Retry, Task
from coflab.domain.recipes import CRYSTALLINE
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.assays.tasks import RECIPE
from coflab.loop.desk import Desk
from coflab.loop.measurements.remarks import on_powder
from coflab.loop.notebook import Notebook
from coflab.loop.recipes.attempts import attempts
from coflab.loop.recipes.screens import Layout, lay_out, pending_screen
from coflab.loop.results.common import Mean
from coflab.loop.results.recipes import Retried, Screen
from coflab.wording import counted, exact, rounded

SCREEN, LARGEST_SCREEN = 4, 24


def retry(desk: Desk, id: Id, *, reason: str = "", n: int = SCREEN, dry_run: bool = False) -> Retried:
    """Let a candidate that failed be proposed again, and lay out `n` other recipes for a COF."""
    n, reason = whole_number(n, "n", 0, LARGEST_SCREEN), checked_text(reason, "reason")
    with desk.write(dry_run) as (notebook, store):
        pool = notebook.pool
        number = pool.find(id)
        reopened = number in notebook.failed
        layout = lay_out(notebook, number, n) if pool.problem.linkages else Layout([], [], [])
        if not reopened:
            _check_worth_a_screen(notebook, number, layout)
        plan = _screen(notebook, number, layout, dry_run) if pool.problem.linkages else None
        if dry_run:
            return Retried(pool.candidate(number), notebook.state(number), plan, reopened, stored=False)
        change = desk.log(store, "retry", pool.label(number), reason)
        store.append([Retry(number, change)] * reopened)
        first, now = max((task.id for task in notebook.tasks), default=0) + 1, notebook.round
        tasks = [
            Task(at, now, number, one.sample, RECIPE, None, one.recipe, None, None, None, one.reason, change)
            for at, one in enumerate(layout.new, first)
        ]
        store.append(tasks)
        return Retried(
            pool.candidate(number), Notebook(store, pool).state(number), plan, reopened, stored=True
        )


def _check_worth_a_screen(notebook: Notebook, number: int, layout: Layout) -> None:
    """A COF that has not failed must have come out poorly, and never well."""
    made = [one for one in attempts(notebook) if one.candidate == number and not one.failed]
    grades = [one.grade for one in made if one.grade is not None]
    cause = f"{notebook.pool.label(number)} has no chemical failure to retry: it is {notebook.state(number)}"
    is_poor = bool(grades) and max(grades) < CRYSTALLINE
    if is_poor and layout.new:
        return
    if asked := on_powder(notebook, number):
        raise LabError(f"{cause}. {asked[0]}", "Assay that powder.")
    if waiting := pending_screen(notebook, number):
        raise LabError(f"{cause}, with {counted(len(waiting), 'recipe')} still to try.", "Run `lab sheet`.")
    if is_poor:
        raise LabError(f"{cause}, and there is no recipe to add.", "Raise $n, or set one with `lab recipes`.")
    is_ungraded = made and not grades and notebook.problem.linkages
    fix = " If it is poorly crystalline, say so first with `lab record` and $pxrd." * bool(is_ungraded)
    raise LabError(f"{cause}{' and crystalline' * bool(grades)}.", f"Check the id.{fix}")


def _screen(notebook: Notebook, number: int, layout: Layout, dry_run: bool) -> Screen:
    ranking, unit = notebook.ranking(), notebook.problem.objective.unit
    stored = [
        one for one in notebook.proposals.values() if one.candidate == number and one.predicted is not None
    ]
    expected = listing.prediction(stored[-1] if stored else None)
    own = next((one for one in ranking if one.number == number), None)
    best = ranking[0].value if ranking else None
    if own:
        place = f"{ranking.index(own) + 1} of {len(ranking)}"
        promise = f"It gave {_mean(own)} {unit}, which ranks {place} here."
    elif expected.predicted is not None:
        low, high = (rounded(one or 0.0) for one in (expected.low, expected.high))
        promise = f"In round {stored[-1].round} it was predicted at {rounded(expected.predicted)} {unit}"
        promise += f" (80% interval {low} to {high})."
    else:
        promise = "No rate or prediction is stored for it. `lab predict` says whether it is worth a screen."
    if best is not None and (own or stored) and own is not ranking[0]:
        promise += f" The best so far is {_mean(ranking[0])}."
        if not own and (expected.high or 0.0) < best:
            promise += " That lies above its interval, so a screen may not repay the work."
    return Screen(
        layout.waiting + layout.new, promise, own.value if own else None, expected, layout.notes, dry_run
    )


def _mean(mean: Mean) -> str:
    return exact(float(f"{mean.value:.5g}"), mean.bound)
