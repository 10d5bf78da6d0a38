"""Giving a COF that failed another go, with a small screen of other recipes."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from coflab.arguments import Id, checked_text, whole_number
from coflab.db.rows import Retry, Task
from coflab.domain.recipes import CRYSTALLINE, SCREEN_SIZE, Recipe
from coflab.errors import LabError
from coflab.loop import build_outputs, recipes
from coflab.loop.outputs.common import Mean
from coflab.loop.outputs.record_outputs import Retried, Screen, Trial
from coflab.loop.recipes import experience, family_of, linkage_of
from coflab.loop.records.remarks import on_powder
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import attempts
from coflab.loop.state.tasks import RECIPE
from coflab.loop.state.transactions import Transactions
from coflab.paths import data_text
from coflab.sheets.values.recipe_text import parse_recipe, shares_of
from coflab.surrogate.success import FEWEST_SYNTHESES
from coflab.wording import counted, exact, rounded

# Head starts, in the expected grade: a group's own recipe, and each place higher in data/recipes.csv.
HOUSE_FAVOUR = 0.15
RANK_FAVOUR = 0.015
LARGEST_SCREEN = 24


class _Option(NamedTuple):
    recipe: Recipe
    source: str
    favour: float


class Layout(NamedTuple):
    """The samples of a screen of recipes, with notes for the user."""

    waiting: list[Trial]  # From an earlier screen.
    new: list[Trial]
    notes: list[str]


def retry(
    transactions: Transactions, id: Id, *, reason: str = "", n: int = SCREEN_SIZE, dry_run: bool = False
) -> Retried:
    """Let a candidate that failed be proposed again, and lay out `n` other recipes for a COF."""
    n = whole_number(n, "n", 0, LARGEST_SCREEN)
    reason = checked_text(reason, "reason")
    with transactions.write(dry_run=dry_run) as (snapshot, store):
        pool = snapshot.pool
        number = pool.find(id)
        reopened = number in snapshot.failed
        layout = Layout(waiting=[], new=[], notes=[])
        if pool.problem.linkages:
            layout = lay_out(snapshot, number, n)
        if not reopened:
            _check_worth_a_screen(snapshot, number, layout)
        plan = None
        if pool.problem.linkages:
            plan = _screen(snapshot, number, layout, dry_run=dry_run)
        if dry_run:
            return Retried(pool.candidate(number), snapshot.state(number), plan, reopened, stored=False)
        change = transactions.log(store, "retry", pool.label(number), reason)
        if reopened:
            store.append([Retry(number, change)])
        first = max((task.id for task in snapshot.tasks), default=0) + 1
        now = snapshot.round
        tasks = [
            Task(
                id=at,
                round=now,
                candidate=number,
                sample=trial.sample,
                kind=RECIPE,
                conditions=None,
                recipe=trial.recipe,
                predicted=None,
                low=None,
                high=None,
                reason=trial.reason,
                change=change,
            )
            for at, trial in enumerate(layout.new, first)
        ]
        store.append(tasks)
        return Retried(
            pool.candidate(number), Snapshot(store, pool).state(number), plan, reopened, stored=True
        )


def pending_screen(snapshot: Snapshot, number: int) -> list[Task]:
    """Return the recipes that were laid out for a COF and have no outcome yet."""
    return [task for task in snapshot.pending_tasks if (task.kind, task.candidate) == (RECIPE, number)]


def best_grades(snapshot: Snapshot) -> dict[int, int]:
    """Return the best grade of each candidate that has a graded sample, failures aside."""
    best: dict[int, int] = {}
    for attempt in attempts(snapshot):
        if attempt.grade is not None and not attempt.failed:
            best[attempt.candidate] = max(attempt.grade, best.get(attempt.candidate, attempt.grade))
    return best


def lay_out(snapshot: Snapshot, number: int, n: int) -> Layout:
    """Choose `n` untried recipes for a COF. Samples that are still pending count towards `n`."""
    pool = snapshot.pool
    notes = []
    family = family_of(pool, number)
    linkage = linkage_of(pool, number)
    seen = experience(snapshot, family)
    start = recipes.starting(snapshot, linkage, family.usual)
    made = [attempt for attempt in attempts(snapshot) if attempt.candidate == number]
    pending = pending_screen(snapshot, number)
    tried = [attempt.recipe for attempt in made if attempt.recipe]
    # The model knows of graded samples. It has to be told to keep away from the rest.
    avoided = [attempt.recipe for attempt in made if attempt.recipe and attempt.grade is None]
    avoided += [task.recipe for task in pending if task.recipe]
    if start.recipe and any(attempt.recipe is None for attempt in made):
        tried.append(start.recipe)
        avoided.append(start.recipe)
        notes.append(
            f"A sample has no recipe on record, so the screen leaves out the starting one: {start.recipe}."
        )
    options = {seen.same(option.recipe): option for option in reversed(list(_options(snapshot, number)))}
    taken = {seen.same(recipe) for recipe in [*tried, *avoided]}
    offered = [option for recipe, option in options.items() if recipe not in taken]
    needed = max(n - len(pending), 0)
    picks = seen.screen(
        number, [option.recipe for option in offered], [option.favour for option in offered], avoided, needed
    )
    chosen = [offered[pick] for pick in picks]
    chances = seen.chances(number, [option.recipe for option in chosen])
    new = []
    for at, (option, name) in enumerate(zip(chosen, _fresh_names(snapshot, number), strict=False)):
        tally = seen.tally(option.recipe)
        why = [option.source]
        if tally.tried:
            why.append(f"crystalline in {tally} samples here")
        if tried and (changes := _changes(seen.same(tried[-1]), seen.same(option.recipe))):
            why.append(changes)
        chance = None
        if chances:
            chance = round(chances[at], 2)
        new.append(Trial(name, option.recipe, chance, "; ".join(why)))
    if len(new) < needed:
        notes.append(_on_too_few_recipes(len(new), linkage))
    if new and not chances:
        notes.append(
            f"No chance is given yet: that takes {FEWEST_SYNTHESES} graded samples of this chemistry, "
            f"by several recipes, with some crystalline and some not. The campaign has {len(seen.graded)}."
        )
    return Layout([Trial(task.sample, task.recipe, None, task.reason) for task in pending], new, notes)


def _on_too_few_recipes(found: int, linkage: str) -> str:
    known = "no other recipe"
    if found:
        known = f"only {counted(found, 'more recipe')}"
    return f"coflab knows {known} for this {linkage} COF. Add your own with `lab recipes`."


def other_recipes(names: Sequence[str]) -> list[Recipe]:
    """Return the usual recipes for these linkages or families, commonest first. They are model-labelled."""
    lines = data_text("recipes.csv").splitlines()
    return [parse_recipe(words) for name, words in csv.reader(lines) if name in names]


def _options(snapshot: Snapshot, number: int) -> Iterator[_Option]:
    """Yield every recipe worth trying. If one comes twice, its first source is the one to name."""
    family = family_of(snapshot.pool, number)
    linkage = linkage_of(snapshot.pool, number)
    for name, source, recipe in recipes.house_recipes(snapshot, linkage):
        if recipe:
            yield _Option(recipe, f'{source} "{name}"', HOUSE_FAVOUR)
    common = other_recipes([family.name])
    if linkage != family.name and not family.name.endswith("closed"):
        for at, recipe in enumerate(other_recipes([linkage])):
            common.insert(1 + 5 * at, recipe)  # Among the family's, so that they do not fill a screen.
    source = recipes.PRACTICE
    for rank, recipe in enumerate(filter(None, [family.usual, *common])):
        yield _Option(recipe, source, -RANK_FAVOUR * rank)
        source = "a usual alternative"
    for _, recipe in experience(snapshot, family).successes:
        yield _Option(recipe, recipes.WORKED, 0.0)
    for variant in _time_and_heat_variants(family.usual):
        yield _Option(variant, "a variant of usual practice", -RANK_FAVOUR * (len(common) + 1))


def _time_and_heat_variants(usual: Recipe | None) -> list[Recipe]:
    """Return the usual recipe run longer, cooler and hotter. These help where few others are known."""
    if not usual or not usual.hours or usual.celsius is None:
        return []
    variants = [replace(usual, hours=2 * usual.hours)]
    if 80 < usual.celsius < 300:
        variants += [replace(usual, celsius=usual.celsius + step) for step in (-30, 30)]
    return variants


def _fresh_names(snapshot: Snapshot, number: int) -> Iterator[str]:
    used = {record.sample.name.casefold() for versions in snapshot.versions.values() for record in versions}
    used |= {task.sample.casefold() for task in snapshot.tasks}
    return (name for at in count(1) if (name := f"{number}-r{at}") not in used)


def _changes(old: Recipe, new: Recipe) -> str:
    """Say how a new recipe differs from the last one that was tried."""
    said = []
    if old.solvents != new.solvents:
        if shares_of(old).keys() == shares_of(new).keys():
            said.append("another ratio")
        else:
            said.append("other solvents")
    if old.catalyst != new.catalyst:
        said.append("another catalyst or strength")
    for was, now, less, more in (
        (old.celsius, new.celsius, "cooler", "hotter"),
        (old.hours, new.hours, "shorter", "longer"),
    ):
        if was is not None and now is not None and was != now:
            said.append(more if now > was else less)
    if old.method != new.method:
        said.append("another method")
    if said and not old.text:
        return f"what changes: {', '.join(said)}"
    return ""


def _check_worth_a_screen(snapshot: Snapshot, number: int, layout: Layout) -> None:
    """Refuse a screen for a COF that has not failed, unless it came out poorly and never well."""
    made = [attempt for attempt in attempts(snapshot) if attempt.candidate == number and not attempt.failed]
    grade = best_grades(snapshot).get(number)
    cause = f"{snapshot.pool.label(number)} has no chemical failure to retry: it is {snapshot.state(number)}"
    is_poor = grade is not None and grade < CRYSTALLINE
    if is_poor and layout.new:
        return
    if asked := on_powder(snapshot, number):
        raise LabError(f"{cause}. {asked[0]}", "Assay that powder.")
    if waiting := pending_screen(snapshot, number):
        raise LabError(f"{cause}, with {counted(len(waiting), 'recipe')} still to try.", "Run `lab sheet`.")
    if is_poor:
        raise LabError(f"{cause}, and there is no recipe to add.", "Raise $n, or set one with `lab recipes`.")
    fix = "Check the id."
    if grade is not None:
        cause += " and crystalline"
    elif made and snapshot.problem.linkages:
        fix += " If it is poorly crystalline, say so first with `lab record $pxrd`."
    raise LabError(f"{cause}.", fix)


def _screen(snapshot: Snapshot, number: int, layout: Layout, *, dry_run: bool) -> Screen:
    """Return the screen, with what the COF's rate or prediction says of whether it is worth the work."""
    ranking = snapshot.ranking()
    unit = snapshot.problem.objective.unit
    stored = [
        proposal
        for proposal in snapshot.proposals.values()
        if proposal.candidate == number and proposal.predicted is not None
    ]
    expected = build_outputs.prediction(next(reversed(stored), None))
    own = next((mean for mean in ranking if mean.number == number), None)
    measured = None
    if own:
        measured = own.value
        place = f"{ranking.index(own) + 1} of {len(ranking)}"
        promise = f"It gave {_mean(own)} {unit}, which ranks {place} here."
    elif expected.predicted is not None:
        low, high = (rounded(end or 0.0) for end in (expected.low, expected.high))
        promise = f"In round {stored[-1].round} it was predicted at {rounded(expected.predicted)} {unit}"
        promise += f" (80% interval {low} to {high})."
    else:
        promise = (
            "No rate or prediction is stored for it. See `lab predict` for whether it is worth a screen."
        )
    if ranking and (own or stored) and own is not ranking[0]:
        promise += f" The {snapshot.problem.top} so far is {_mean(ranking[0])}."
        if not own and (expected.high or 0.0) < ranking[0].value:
            promise += " That lies above its interval, so a screen may not repay the work."
    return Screen(layout.waiting + layout.new, promise, measured, expected, layout.notes, dry_run)


def _mean(mean: Mean) -> str:
    return exact(float(f"{mean.value:.5g}"), mean.bound)
