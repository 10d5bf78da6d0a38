"""The recipe and the outcome of a sample, from the words that were typed or stood in a sheet."""

import re
from typing import Any

from coflab.domain.recipes import Recipe
from coflab.domain.records import FailedSynthesis, Sample, Synthesis
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.loop.recipes.house_recipes import USUAL, house_recipes, starting
from coflab.loop.recipes.recipe_statistics import family_of, linkage_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE
from coflab.sheets.recipes.grades import grade_of
from coflab.sheets.recipes.parsing import parse_recipe

_BUT = re.compile(r"(?i)[,;]? but |[,;] ")
_USUAL = re.compile(r"(as |the )?usual( recipe| practice)?")
_RECORD = re.compile(r"(?:as )?record ([0-9]{1,9})")


def recipe_of(snapshot: Snapshot, sample: Sample, words: str) -> Recipe | None:
    """Words, or a name that changes may follow: "usual, but 5 d". With none, a screen's for that sample."""
    if is_blank(words):
        return _of_screen(snapshot, sample)
    snapshot.problem.need_frameworks("recipes and PXRD")
    name, *changes = _BUT.split(words, maxsplit=1)
    meant = [] if sample.source or not sample.candidate else _called(snapshot, sample, keyword(name))
    if not meant:
        return parse_recipe(words)
    readings = [parse_recipe("".join(changes)).over(one) for one in meant]
    stored = _settled(snapshot, sample)
    return next((one for one in readings if one in stored), readings[0])


def synthesis_of(
    snapshot: Snapshot, sample: Sample, recipe: str, pxrd: str, **details: Any
) -> Synthesis | None:
    """None if there is nothing to keep."""
    made, pxrd = recipe_of(snapshot, sample, recipe), "" if is_blank(pxrd) else pxrd
    if not (made or pxrd):
        return None
    found = Synthesis(
        sample=sample, recipe=made, grade=grade_of(pxrd) if pxrd else None, reason=pxrd, **details
    )
    if is_blank(recipe) and not pxrd:  # A screen's recipe need not be stored with every later assay.
        stored = [one.finding for one in _made(snapshot, sample) if one.recipe]
        return None if stored and found.finding not in stored else found
    return found


def _made(snapshot: Snapshot, sample: Sample) -> list[Synthesis | FailedSynthesis]:
    records, name = snapshot.own.get(sample.candidate or 0, []), sample.name.casefold()
    return [
        one
        for one in records
        if isinstance(one, Synthesis | FailedSynthesis) and one.sample.name.casefold() == name
    ]


def _settled(snapshot: Snapshot, sample: Sample) -> list[Recipe | None]:
    """Stored recipes that a name goes on meaning, so that a sheet can come in again after the name changed.

    A sample with no name may be a new synthesis, unless it was imported and has not been asked for again.
    """
    number = sample.candidate or 0
    proposal = snapshot.latest_proposal.get(number)
    asked = max(snapshot.retried.get(number, 0), proposal.change if proposal else 0)
    made = ((one.recipe, snapshot.changes[snapshot.first_change(one)]) for one in _made(snapshot, sample))
    return [recipe for recipe, by in made if sample.name or (by.action == "import" and by.id > asked)]


def _of_screen(snapshot: Snapshot, sample: Sample) -> Recipe | None:
    if not (sample.name and snapshot.tasks) or sample.source:
        return None
    asked = RECIPE, sample.candidate, sample.name.casefold()
    for task in snapshot.tasks:
        if (task.kind, task.candidate, task.sample.casefold()) == asked and task.id not in snapshot.dropped:
            # Once the chemist has said that it was made otherwise, the plan no longer holds.
            is_kept = all(one.recipe in (None, task.recipe) for one in _made(snapshot, sample))
            return task.recipe if is_kept else None
    return None


def _called(snapshot: Snapshot, sample: Sample, name: str) -> list[Recipe]:
    """What a name means today, and then what it has meant. Nothing, if it is no name."""
    if cited := _RECORD.fullmatch(name):
        versions = snapshot.versions.get(int(cited[1]), [])
        if not (found := [recipe for one in reversed(versions) if (recipe := getattr(one, "recipe", None))]):
            raise LabError(
                f"Record {cited[1]} gives no recipe.", "See `lab recipes`, or write the recipe out."
            )
        return found
    is_usual, pool, number = _USUAL.fullmatch(name), snapshot.pool, sample.candidate or 0
    ever = [one for one in snapshot.house_recipes if is_usual or keyword(one.name) == name]
    if not (is_usual or ever):
        return []
    linkage = linkage_of(pool, number)
    past = [one.recipe for one in ever if one.recipe and (one.linkage == linkage or not is_usual)]
    if is_usual:
        usual = family_of(pool, number).usual
        past += filter(None, [usual])
        today = {starting(snapshot, linkage, usual).recipe}
    else:
        # Another linkage's will do, if the name means one thing.
        held = {
            other: one.recipe
            for other in {row.linkage for row in ever}
            for one in house_recipes(snapshot, other)
            if keyword(one.name) == name
        }
        today = {held[linkage]} if linkage in held else {*held.values()}
    if len(today) == 1 and (recipe := today.pop()):
        return [recipe, *past]
    if any(one in past for one in _settled(snapshot, sample)):
        return past
    raise LabError(
        f"{quoted(USUAL if is_usual else name)} names no one recipe for the {linkage} linkage.",
        "See `lab recipes`, or write the recipe out.",
    )
