"""The recipe and the outcome of a sample, from the words that were typed or stood in a sheet."""

import re
from typing import Any

from coflab.domain.recipes import USUAL_NAME, Recipe
from coflab.domain.records import FailedSynthesis, Sample, Synthesis
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.loop.recipes.house_recipes import house_recipes, starting
from coflab.loop.recipes.recipe_statistics import family_of, linkage_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE
from coflab.sheets.values.outcomes import grade_of
from coflab.sheets.values.recipe_text import parse_recipe

_BUT = re.compile(r"(?i)[,;]? but |[,;] ")
_USUAL = re.compile(r"(as |the )?usual( recipe| practice)?")
_RECORD = re.compile(r"(?:as )?record ([0-9]{1,9})")


def recipe_of(snapshot: Snapshot, sample: Sample, words: str) -> Recipe | None:
    """Read a recipe that is written out, or a name with any changes after it, as in "usual, but 5 d".

    With no words, return the recipe that a screen proposed for this sample, if one did.
    """
    if is_blank(words):
        return _screen_recipe(snapshot, sample)
    snapshot.problem.need_frameworks("recipes and PXRD")
    if sample.source or not sample.candidate:  # Our names for recipes apply only to our own samples.
        return parse_recipe(words)
    name, *changes = _BUT.split(words, maxsplit=1)
    meanings = _recipes_called(snapshot, sample, keyword(name))
    if not meanings:
        return parse_recipe(words)
    readings = [parse_recipe("".join(changes)).over(meaning) for meaning in meanings]
    stored = _settled_recipes(snapshot, sample)
    return next((recipe for recipe in readings if recipe in stored), readings[0])


def synthesis_of(
    snapshot: Snapshot, sample: Sample, recipe: str, pxrd: str, **details: Any
) -> Synthesis | None:
    """Return the record of how a sample was made and how it came out, or None if there is nothing to keep."""
    made = recipe_of(snapshot, sample, recipe)
    if is_blank(pxrd):
        pxrd = ""
    if not (made or pxrd):
        return None
    grade = grade_of(pxrd) if pxrd else None
    found = Synthesis(sample=sample, recipe=made, grade=grade, reason=pxrd, **details)
    if is_blank(recipe) and not pxrd:  # A screen's recipe need not be stored with every later assay.
        stored = [record.finding for record in _stored_syntheses(snapshot, sample) if record.recipe]
        if stored and found.finding not in stored:
            return None
    return found


def _stored_syntheses(snapshot: Snapshot, sample: Sample) -> list[Synthesis | FailedSynthesis]:
    records = snapshot.own.get(sample.candidate or 0, [])
    name = sample.name.casefold()
    return [
        record
        for record in records
        if isinstance(record, Synthesis | FailedSynthesis) and record.sample.name.casefold() == name
    ]


def _settled_recipes(snapshot: Snapshot, sample: Sample) -> list[Recipe | None]:
    """Return the sample's stored recipes, which a recipe's name still stands for if it once did.

    This lets a sheet be imported again after a house recipe has changed. A sample with no name may be a new
    synthesis, so its recipes count only if they were imported and it has not been asked for since.
    """
    number = sample.candidate or 0
    last_asked = snapshot.retried.get(number, 0)
    if proposal := snapshot.latest_proposal.get(number):
        last_asked = max(last_asked, proposal.change)
    recipes = []
    for record in _stored_syntheses(snapshot, sample):
        change = snapshot.changes[snapshot.first_change(record)]
        if sample.name or (change.action == "import" and change.id > last_asked):
            recipes.append(record.recipe)
    return recipes


def _screen_recipe(snapshot: Snapshot, sample: Sample) -> Recipe | None:
    """Return the recipe that a screen proposed for a sample of this name."""
    if not (sample.name and snapshot.tasks) or sample.source:
        return None
    asked = RECIPE, sample.candidate, sample.name.casefold()
    for task in snapshot.tasks:
        if (task.kind, task.candidate, task.sample.casefold()) == asked and task.id not in snapshot.dropped:
            # Once the chemist has said that it was made otherwise, the plan no longer holds.
            if any(
                record.recipe not in (None, task.recipe) for record in _stored_syntheses(snapshot, sample)
            ):
                return None
            return task.recipe
    return None


def _recipes_called(snapshot: Snapshot, sample: Sample, name: str) -> list[Recipe]:
    """Return the recipe that a name means today, and then those it has meant. Other words give none."""
    if cited := _RECORD.fullmatch(name):
        return _recipes_of_record(snapshot, cited[1])
    is_usual = _USUAL.fullmatch(name)
    rows = [row for row in snapshot.house_recipes if is_usual or keyword(row.name) == name]
    if not (is_usual or rows):
        return []
    number = sample.candidate or 0
    linkage = linkage_of(snapshot.pool, number)
    past = [row.recipe for row in rows if row.recipe and (row.linkage == linkage or not is_usual)]
    if is_usual:
        usual = family_of(snapshot.pool, number).usual
        if usual:
            past.append(usual)
        today = {starting(snapshot, linkage, usual).recipe}
    else:
        # A house recipe of another linkage will do, if all those of this name are the same.
        held = {
            other: start.recipe
            for other in {row.linkage for row in rows}
            for start in house_recipes(snapshot, other)
            if keyword(start.name) == name
        }
        if linkage in held:
            today = {held[linkage]}
        else:
            today = {*held.values()}
    if len(today) == 1 and (recipe := today.pop()):
        return [recipe, *past]
    if any(settled in past for settled in _settled_recipes(snapshot, sample)):
        return past
    if is_usual:
        name = USUAL_NAME
    raise LabError(
        f"{quoted(name)} names no one recipe for the {linkage} linkage.",
        "See `lab recipes`, or write the recipe out.",
    )


def _recipes_of_record(snapshot: Snapshot, number: str) -> list[Recipe]:
    """Return the recipe in each version of a record, the latest first."""
    versions = snapshot.versions.get(int(number), [])
    recipes = [recipe for version in reversed(versions) if (recipe := getattr(version, "recipe", None))]
    if not recipes:
        raise LabError(f"Record {number} gives no recipe.", "See `lab recipes`, or write the recipe out.")
    return recipes
