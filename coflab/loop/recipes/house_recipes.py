"""The recipe that a synthesis starts from, and how much of everything it takes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from coflab.arguments import checked_text, several
from coflab.chem.linking.linkages import LINKAGES, read_linkage
from coflab.db.rows import HouseRecipe
from coflab.domain.recipes import CRYSTALLINE, Recipe
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Advice, Listed, Recipes, Tally
from coflab.loop.recipes.recipe_statistics import Experience, experience, family_of, linkage_of
from coflab.loop.state.publications import publications
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import Attempt, attempts
from coflab.loop.state.transactions import Transactions
from coflab.sheets.recipes.parsing import Dose, doses_of, parse_recipe, shares_of
from coflab.sheets.recipes.reagents import CATALYSTS, NO_SOLVENT
from coflab.wording import rounded

MG_PER_ML = 20.0  # Of monomers, in the solvents together.
SOLUTION_SHARE = 0.1  # Of a catalyst that is given as a solution, beside the solvents.
BASIS = (
    f"Volumes are for {MG_PER_ML:g} mg of monomers per mL and a tenth of that volume of aqueous catalyst. "
    "These and the other usual amounts are model-labelled. No recipe is a prediction."
)


def amounts(recipe: Recipe, mg: float, groups: float) -> list[str]:
    """For `mg` of monomers with `groups` mmol of each linking group. None, if the recipe has its own."""
    if re.search(r"(?i)\d ?[mµμu]l\b", recipe.text):
        return []
    shares = {name: share for name, share in shares_of(recipe).items() if name != NO_SOLVENT}
    volume = mg / MG_PER_ML if shares else 0.0
    solvents = [f"{_volume(volume * share)} {name}" for name, share in shares.items()]
    return solvents + [said for dose in doses_of(recipe) if (said := _amount(dose, volume, groups))]


def _amount(dose: Dose, volume: float, groups: float) -> str:
    catalyst = CATALYSTS[dose.name]
    if dose.molarity:
        millilitres = (
            dose.equivalents * groups / dose.molarity if dose.equivalents else volume * SOLUTION_SHARE
        )
        return f"{_volume(millilitres)} {dose.molarity:g} M {dose.name}" if millilitres else ""
    if (equivalents := dose.equivalents or catalyst.equivalents) and catalyst.molar_mass:
        return f"{rounded(equivalents * groups * catalyst.molar_mass, 2)} mg {dose.name}"
    return f"{_volume(volume * catalyst.share)} {dose.name}" if catalyst.share and volume else ""


def _volume(millilitres: float) -> str:
    return f"{rounded(millilitres, 2)} mL" if millilitres >= 0.1 else f"{rounded(1000 * millilitres, 2)} µL"


USUAL = "usual"
PRACTICE, HOUSE, WORKED = "usual practice", "house recipe", "worked here"
CLEAR_GAIN = 0.15  # In the chance of crystallising, before another recipe displaces the usual one.
_NAME = re.compile(r"(?!record\b)(?!.* but\b)[^,;]{1,40}")


class Start(NamedTuple):
    name: str
    source: str
    recipe: Recipe | None


def house_recipes(snapshot: Snapshot, linkage: str) -> list[Start]:
    """The one that syntheses start from comes first: that called "usual", or else the oldest."""
    latest = {keyword(one.name): one for one in snapshot.house_recipes if one.linkage == linkage}
    held = [Start(one.name, HOUSE, one.recipe) for one in latest.values() if one.recipe]
    return sorted(held, key=lambda one: keyword(one.name) != USUAL)


def starting(snapshot: Snapshot, linkage: str, usual: Recipe | None) -> Start:
    return next(iter(house_recipes(snapshot, linkage)), Start(USUAL, PRACTICE, usual))


def recipes(
    transactions: Transactions,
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
    with transactions.write(dry_run=not is_change) as (snapshot, store):
        snapshot.problem.need_frameworks("recipes")
        notes = []
        if is_change:
            recipe = None if remove else _checked(name, checked_text(set, "recipe"))
            for one in chosen if remove else ():
                if keyword(name) not in [keyword(held.name) for held in house_recipes(snapshot, one)]:
                    raise LabError(
                        f"There is no house recipe {quoted(name)} for the {one}.", "See `lab recipes`."
                    )
            what = f"{', '.join(chosen)}, {name}: {recipe or 'removed'}"
            change = transactions.log(store, "recipes", what)
            store.append([HouseRecipe(one, name, recipe, change) for one in chosen])
            snapshot, notes = (
                Snapshot(store, snapshot.pool),
                [f"{'Removed' if remove else 'Set'} {quoted(name)}."],
            )
            notes += [f"Kept as text only: {recipe.text}"] if recipe and recipe.text else []
    return Recipes([entry for one in chosen or LINKAGES for entry in _listed(snapshot, one)], notes)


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


def _listed(snapshot: Snapshot, linkage: str) -> list[Listed]:
    """The house recipes, usual practice, and any other that a graded sample was made by."""
    usual, house = LINKAGES[linkage].recipe, house_recipes(snapshot, linkage)
    graded = [one for one in attempts(snapshot) if one.recipe and one.grade is not None]
    made: dict[Recipe | None, list[Attempt]] = {}

    def same(recipe: Recipe | None) -> Recipe | None:
        return recipe and recipe.procedure(usual)

    for one in graded:
        if linkage_of(snapshot.pool, one.candidate) == linkage:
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


def making(snapshot: Snapshot, number: int) -> Advice | None:
    pool = snapshot.pool
    if not (made := pool.making(number)):
        return None
    start = starting(snapshot, linkage_of(pool, number), made.recipe)
    seen, evidence = experience(snapshot, family_of(pool, number)), []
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
        publications(snapshot, number),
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
