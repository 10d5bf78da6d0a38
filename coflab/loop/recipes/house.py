"""The recipe that a synthesis starts from: the group's own, usual practice, or one that did better here."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from coflab.arguments import checked_text, several
from coflab.chem.linking.linkages import LINKAGES, read_linkage
from coflab.db.rows import HouseRecipe
from coflab.domain.recipes import CRYSTALLINE, Recipe
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.literature import publications
from coflab.loop.notebook import Notebook
from coflab.loop.recipes.attempts import Attempt, attempts
from coflab.loop.recipes.learning import Experience, experience, family_of, linkage_of
from coflab.loop.results.recipes import Advice, Listed, Recipes, Tally
from coflab.sheets.recipes.parsing import parse_recipe

USUAL = "usual"
PRACTICE, HOUSE, WORKED = "usual practice", "house recipe", "worked here"
CLEAR_GAIN = 0.15  # In the chance of crystallising, before another recipe displaces the usual one.
_NAME = re.compile(r"(?!record\b)(?!.* but\b)[^,;]{1,40}")


class Start(NamedTuple):
    name: str
    source: str
    recipe: Recipe | None


def house_recipes(notebook: Notebook, linkage: str) -> list[Start]:
    """The one that syntheses start from comes first: that called "usual", or else the oldest."""
    latest = {keyword(one.name): one for one in notebook.house_recipes if one.linkage == linkage}
    held = [Start(one.name, HOUSE, one.recipe) for one in latest.values() if one.recipe]
    return sorted(held, key=lambda one: keyword(one.name) != USUAL)


def starting(notebook: Notebook, linkage: str, usual: Recipe | None) -> Start:
    return next(iter(house_recipes(notebook, linkage)), Start(USUAL, PRACTICE, usual))


def recipes(
    desk: Desk,
    *,
    linkage: Sequence[str] = (),
    name: str = USUAL,
    set: str | None = None,
    remove: bool = False,
) -> Recipes:
    """List the recipes, after you `set` or `remove` the house recipe of that `name` for each `linkage`."""
    chosen = list(dict.fromkeys(read_linkage(one) for one in several(linkage)))
    name, is_change = " ".join(checked_text(name, "name").split()), set is not None or remove
    if set is not None and remove:
        raise LabError("A recipe is either set or removed.", "Give $set or $remove.")
    if is_change and not chosen:
        raise LabError("A house recipe belongs to a linkage.", "Name it, as in $linkage imine.")
    if name != USUAL and not is_change:
        raise LabError(f"Nothing says what to do with {quoted(name)}.", "Give $set or $remove too.")
    with desk.write(dry_run=not is_change) as (notebook, store):
        notebook.problem.need_frameworks("recipes")
        notes = []
        if is_change:
            recipe = None if remove else _checked(name, checked_text(set, "recipe"))
            for one in chosen if remove else ():
                if keyword(name) not in [keyword(held.name) for held in house_recipes(notebook, one)]:
                    raise LabError(
                        f"There is no house recipe {quoted(name)} for the {one}.", "See `lab recipes`."
                    )
            what = f"{', '.join(chosen)}, {name}: {recipe or 'removed'}"
            change = desk.log(store, "recipes", what)
            store.append([HouseRecipe(one, name, recipe, change) for one in chosen])
            notebook, notes = (
                Notebook(store, notebook.pool),
                [f"{'Removed' if remove else 'Set'} {quoted(name)}."],
            )
            notes += [f"Kept as text only: {recipe.text}"] if recipe and recipe.text else []
    return Recipes([entry for one in chosen or LINKAGES for entry in _listed(notebook, one)], notes)


def _checked(name: str, words: str) -> Recipe:
    if is_blank(name) or not _NAME.fullmatch(keyword(name)) or not parse_recipe(name).procedure(None).text:
        raise LabError(
            f"{quoted(name)} cannot name a recipe, since it could be read as part of one.",
            "Give $name a short word of your own, with no comma.",
        )
    recipe = parse_recipe(words)
    if not (recipe.solvents or recipe.catalyst or recipe.celsius is not None):
        raise LabError(
            f"{quoted(words)} names no solvent, catalyst or temperature that coflab knows.",
            'Write it like "o-DCB/n-BuOH 1:1, 6 M AcOH, 120 °C, 3 d".',
        )
    return recipe


def _listed(notebook: Notebook, linkage: str) -> list[Listed]:
    """The house recipes, usual practice, and any other that a graded sample was made by."""
    usual, house = LINKAGES[linkage].recipe, house_recipes(notebook, linkage)
    graded = [one for one in attempts(notebook) if one.recipe and one.grade is not None]
    made: dict[Recipe | None, list[Attempt]] = {}

    def same(recipe: Recipe | None) -> Recipe | None:
        return recipe and recipe.procedure(usual)

    for one in graded:
        if linkage_of(notebook.pool, one.candidate) == linkage:
            made.setdefault(same(one.recipe), []).append(one)
    named = [*house, Start("" if house else USUAL, PRACTICE, usual)]
    known = [same(one.recipe) for one in named]
    named += [
        Start(f"record {first.record}", "tried here", first.recipe)
        for recipe, (first, *_) in made.items()
        if recipe not in known
    ]
    grades = [[one.grade for one in made.get(same(start.recipe), [])] for start in named]
    return [
        Listed(linkage, *start, at == 0, Tally(len(some), some.count(CRYSTALLINE)))
        for at, (start, some) in enumerate(zip(named, grades, strict=True))
    ]


def making(notebook: Notebook, number: int) -> Advice | None:
    pool = notebook.pool
    if not (made := pool.making(number)):
        return None
    start = starting(notebook, linkage_of(pool, number), made.recipe)
    seen, evidence = experience(notebook, family_of(pool, number)), []
    if better := _better(seen, number, start.recipe):
        if start.recipe and (displaced := seen.tally(start.recipe)).tried:
            evidence.append(f"against {displaced} by {'the ' * (start.source == HOUSE)}{start.source}")
        start = better
    if start.recipe and (tally := seen.tally(start.recipe)).tried:
        evidence.insert(0, f"crystalline in {tally} samples here")
        own = [one.grade for one in seen.made_by(start.recipe) if one.candidate == number]
        if own:
            evidence.append(
                f"{'this COF among them' if CRYSTALLINE in own else 'but it did not crystallise this COF'}"
            )
    source = start.source if start.recipe else None
    return Advice(
        made.monomer_smiles,
        publications(notebook, number),
        start.recipe,
        source,
        ", ".join(evidence) or None,
        start.name,
    )


def _better(seen: Experience, number: int, usual: Recipe | None) -> Start | None:
    """A recipe that has crystallised this very COF, or that the model clearly prefers for its monomers."""
    own = [
        (one, recipe) for one, recipe in seen.graded if (one.candidate, one.grade) == (number, CRYSTALLINE)
    ]
    if own:
        is_usual = usual and any(seen.same(recipe) == seen.same(usual) for _, recipe in own)
        return None if is_usual else Start(f"record {own[-1][0].record}", WORKED, own[-1][1])
    if not (usual and seen.successes):
        return None
    chances = seen.chances(number, [usual, *(recipe for _, recipe in seen.successes)])
    if not chances or max(chances) < chances[0] + CLEAR_GAIN:
        return None
    best, recipe = seen.successes[chances.index(max(chances)) - 1]
    return Start(f"record {best.record}", WORKED, recipe)
