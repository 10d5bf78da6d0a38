"""A small screen of other recipes for one COF."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import count
from typing import NamedTuple

from coflab.db.rows import Task
from coflab.domain.recipes import Recipe
from coflab.loop.assays.tasks import RECIPE
from coflab.loop.notebook import Notebook
from coflab.loop.recipes import house
from coflab.loop.recipes.attempts import attempts
from coflab.loop.recipes.learning import experience, family_of, linkage_of
from coflab.loop.results.recipes import Trial
from coflab.sheets.recipes.parsing import parse_recipe, shares_of
from coflab.surrogate.crystallising import FEWEST_SYNTHESES
from coflab.wording import counted

# Head starts, in the expected grade: a group's own recipe, and each place higher in data/recipes.csv.
HOUSE_FAVOUR, RANK_FAVOUR = 0.15, 0.015


class _Option(NamedTuple):
    recipe: Recipe
    source: str
    favour: float


class Layout(NamedTuple):
    waiting: list[Trial]  # From an earlier screen.
    new: list[Trial]
    notes: list[str]


def pending_screen(notebook: Notebook, number: int) -> list[Task]:
    return [task for task in notebook.pending_tasks if (task.kind, task.candidate) == (RECIPE, number)]


def lay_out(notebook: Notebook, number: int, n: int) -> Layout:
    """Samples that are still pending count towards `n`."""
    pool, notes = notebook.pool, []
    family, linkage = family_of(pool, number), linkage_of(pool, number)
    seen, start = experience(notebook, family), house.starting(notebook, linkage, family.usual)
    made, pending = (
        [one for one in attempts(notebook) if one.candidate == number],
        pending_screen(notebook, number),
    )
    tried = [one.recipe for one in made if one.recipe]
    # The model knows of graded samples. It has to be told to keep away from the rest.
    avoided = [one.recipe for one in made if one.recipe and one.grade is None]
    avoided += [task.recipe for task in pending if task.recipe]
    if start.recipe and any(one.recipe is None for one in made):
        tried.append(start.recipe)
        avoided.append(start.recipe)
        notes.append(
            f"A sample has no recipe on record, so the screen leaves out the starting one: {start.recipe}."
        )
    options = {seen.same(one.recipe): one for one in reversed(list(_options(notebook, number)))}
    taken = {seen.same(one) for one in [*tried, *avoided]}
    offered = [one for recipe, one in options.items() if recipe not in taken]
    wanted = max(n - len(pending), 0)
    picks = seen.screen(
        number, [one.recipe for one in offered], [one.favour for one in offered], avoided, wanted
    )
    chosen = [offered[pick] for pick in picks]
    chances = seen.chances(number, [one.recipe for one in chosen])
    last, new = seen.same(tried[-1]) if tried else None, []
    for at, (one, name) in enumerate(zip(chosen, _fresh_names(notebook, number), strict=False)):
        tally = seen.tally(one.recipe)
        why = [one.source, f"crystalline in {tally} samples here" * bool(tally.tried)]
        why.append(_changes(last, seen.same(one.recipe)) if last else "")
        new.append(
            Trial(name, one.recipe, round(chances[at], 2) if chances else None, "; ".join(filter(None, why)))
        )
    if len(new) < wanted:
        known = f"only {counted(len(new), 'more recipe')}" if new else "no other recipe"
        notes.append(f"coflab knows {known} for this {linkage} COF. Add your own with `lab recipes`.")
    if new and not chances:
        notes.append(
            f"No chance is given yet: that takes {FEWEST_SYNTHESES} graded samples of this chemistry, "
            f"by several recipes, with some crystalline and some not. The campaign has {len(seen.graded)}."
        )
    return Layout([Trial(task.sample, task.recipe, None, task.reason) for task in pending], new, notes)


def other_recipes(names: Sequence[str]) -> list[Recipe]:
    """Usual alternatives for these linkages or families, the commonest first. They are model-labelled."""
    lines = files("coflab").joinpath("data", "recipes.csv").read_text("utf-8").splitlines()
    return [parse_recipe(words) for name, words in csv.reader(lines) if name in names]


def _options(notebook: Notebook, number: int) -> Iterator[_Option]:
    """Of two that are the same recipe, the first is the one to name."""
    family, linkage = family_of(notebook.pool, number), linkage_of(notebook.pool, number)
    for name, source, recipe in house.house_recipes(notebook, linkage):
        yield from [_Option(recipe, f'{source} "{name}"', HOUSE_FAVOUR)] if recipe else []
    is_own = not family.name.endswith("closed") and linkage != family.name
    common = other_recipes([family.name])
    for at, recipe in enumerate(other_recipes([linkage] * is_own)):
        common.insert(1 + 5 * at, recipe)  # Among the family's, so that they do not fill a screen.
    for rank, recipe in enumerate(filter(None, [family.usual, *common])):
        yield _Option(recipe, "a usual alternative" if rank else house.PRACTICE, -RANK_FAVOUR * rank)
    for _, recipe in experience(notebook, family).successes:
        yield _Option(recipe, house.WORKED, 0.0)
    # Where few others are known, more time and heat are what is left to vary.
    if (usual := family.usual) and usual.hours and usual.celsius is not None:
        varied = [replace(usual, hours=2 * usual.hours)]
        varied += [
            replace(usual, celsius=usual.celsius + step) for step in (-30, 30) if 80 < usual.celsius < 300
        ]
        yield from (
            _Option(one, "a variant of usual practice", -RANK_FAVOUR * (len(common) + 1)) for one in varied
        )


def _fresh_names(notebook: Notebook, number: int) -> Iterator[str]:
    used = {one.sample.name.casefold() for versions in notebook.versions.values() for one in versions}
    used |= {task.sample.casefold() for task in notebook.tasks}
    return (name for at in count(1) if (name := f"{number}-r{at}") not in used)


def _changes(old: Recipe, new: Recipe) -> str:
    said = []
    if old.solvents != new.solvents:
        said.append("another ratio" if shares_of(old).keys() == shares_of(new).keys() else "other solvents")
    said += ["another catalyst or strength"] * (old.catalyst != new.catalyst)
    for was, now, words in (
        (old.celsius, new.celsius, ("cooler", "hotter")),
        (old.hours, new.hours, ("shorter", "longer")),
    ):
        if was is not None and now is not None and was != now:
            said.append(words[now > was])
    said += ["another method"] * (old.method != new.method)
    return f"what changes: {', '.join(said)}" if said and not old.text else ""
