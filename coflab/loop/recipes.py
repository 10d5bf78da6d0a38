"""The recipe that a synthesis starts from, its amounts, and what the graded syntheses say of it.

`recipes` lists and sets the group's own recipes, and `recipe_advice` chooses one for a COF. An `Experience`
holds this lab's graded syntheses of one `Family` of COFs, and the model that is fitted to them.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from coflab.arguments import checked_text, several
from coflab.chem.linkages import IMINE, LINKAGES, read_linkage, route_of
from coflab.db.rows import HouseRecipe
from coflab.domain.recipes import CRYSTALLINE, USUAL_NAME, Recipe
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.errors import LabError
from coflab.loop.outputs.batch_outputs import Advice, Listed, Recipes, Tally
from coflab.loop.state.publications import publications
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import Attempt, attempts
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import Pool
from coflab.sheets.values.recipe_text import (
    CATALYSTS,
    METHODS,
    NO_SOLVENT,
    SOLVENTS,
    Dose,
    doses_of,
    parse_recipe,
    shares_of,
)
from coflab.surrogate.success import RecipeModel, Trials
from coflab.wording import rounded

MG_PER_ML = 20.0  # Of monomers, in the solvents together.
SOLUTION_SHARE = 0.1  # Of a catalyst that is given as a solution, beside the solvents.
BASIS = (
    f"Volumes are for {MG_PER_ML:g} mg of monomers per mL and a tenth of that volume of aqueous catalyst. "
    "These and the other usual amounts are model-labelled. No recipe is a prediction."
)

PRACTICE, HOUSE, WORKED = "usual practice", "house recipe", "worked here"
# The words by which a recipe of a converted COF says what it starts from.
FROM_IMINE = "from the imine"
ONE_POT = re.compile(r"(?i)\bone.pot\b")
CLEAR_GAIN = 0.15  # In the chance of crystallising, before another recipe displaces the usual one.
_NAME = re.compile(r"(?!record\b)(?!.* but\b)[^,;]{1,40}")

# For the model of recipes. Each of these changes counts about as much as another solvent does.
CELSIUS_STEP = 60.0
TIME_FACTOR = 30.0
STRENGTH_FACTOR = 10.0
SWAP = 0.5
_KINDS = [reagent.kind for table in (SOLVENTS, CATALYSTS) for reagent in table.values()]
_COLUMNS = {name: at for at, name in enumerate(dict.fromkeys([*SOLVENTS, *CATALYSTS, *METHODS, *_KINDS]))}


class Start(NamedTuple):
    """A recipe to start from, with the name to type for it and where it comes from."""

    name: str
    source: str
    recipe: Recipe | None


class Family(NamedTuple):
    """COFs that are made in the same way: imines and their kin, say, or thiazoles from a dithiol."""

    name: str
    usual: Recipe | None


def recipes(
    transactions: Transactions,
    *,
    linkage: Sequence[str] = (),
    name: str = USUAL_NAME,
    set: str | None = None,
    remove: bool = False,
) -> Recipes:
    """List the recipes, after you `set` or `remove` the house recipe of that `name` for each `linkage`."""
    chosen = list(dict.fromkeys(read_linkage(typed) for typed in several(linkage)))
    name = " ".join(checked_text(name, "name").split())
    is_change = set is not None or remove
    if set is not None and remove:
        raise LabError("A recipe is either set or removed.", "Give $set or $remove.")
    if is_change and not chosen:
        raise LabError("A house recipe belongs to a linkage.", "Name it, as in $linkage imine.")
    if name != USUAL_NAME and not is_change:
        raise LabError(f"Nothing says what to do with {quoted(name)}.", "Give $set or $remove too.")
    with transactions.write(dry_run=not is_change) as (snapshot, store):
        snapshot.problem.need_frameworks("recipes")
        notes = []
        if is_change:
            if remove:
                _check_held(snapshot, chosen, name)
                recipe = None
                notes.append(f"Removed {quoted(name)}.")
            else:
                recipe = _checked_house_recipe(name, checked_text(set, "recipe"))
                notes.append(f"Set {quoted(name)}.")
            if recipe and recipe.text:
                notes.append(f"Kept as text only: {recipe.text}")
            change = transactions.log(store, "recipes", f"{', '.join(chosen)}, {name}: {recipe or 'removed'}")
            store.append([HouseRecipe(linkage, name, recipe, change) for linkage in chosen])
            snapshot = Snapshot(store, snapshot.pool)
    return Recipes([entry for linkage in chosen or LINKAGES for entry in _listed(snapshot, linkage)], notes)


def _check_held(snapshot: Snapshot, linkages: Sequence[str], name: str) -> None:
    """Refuse unless each of the linkages has a house recipe of this name."""
    for linkage in linkages:
        if keyword(name) not in [keyword(held.name) for held in house_recipes(snapshot, linkage)]:
            raise LabError(
                f"There is no house recipe {quoted(name)} for the {linkage}.", "See `lab recipes`."
            )


def _checked_house_recipe(name: str, words: str) -> Recipe:
    """Read a new house recipe, and refuse a name or words that could not be used."""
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
    """List the house recipes, usual practice, and any other recipe that a graded sample was made by."""
    usual = LINKAGES[linkage].recipe

    def procedure(recipe: Recipe | None) -> Recipe | None:
        return recipe and recipe.procedure(usual)

    made: dict[Recipe | None, list[Attempt]] = {}
    for attempt in attempts(snapshot):
        is_graded = attempt.recipe and attempt.grade is not None
        if is_graded and linkage_of(snapshot.pool, attempt.candidate) == linkage:
            made.setdefault(procedure(attempt.recipe), []).append(attempt)

    house = house_recipes(snapshot, linkage)
    practice_name = "" if house else USUAL_NAME  # With a house recipe, "usual" means that one.
    starts = [*house, Start(practice_name, PRACTICE, usual)]
    known = [procedure(start.recipe) for start in starts]
    for recipe, (first, *_) in made.items():
        if recipe not in known:
            starts.append(Start(f"record {first.record}", "tried here", first.recipe))

    entries = []
    for position, start in enumerate(starts):
        grades = [attempt.grade for attempt in made.get(procedure(start.recipe), [])]
        entries.append(
            Listed(
                linkage=linkage,
                name=start.name,
                source=start.source,
                recipe=start.recipe,
                starting=position == 0,
                tally=Tally(tried=len(grades), crystalline=grades.count(CRYSTALLINE)),
            )
        )
    return entries


def recipe_advice(snapshot: Snapshot, number: int) -> Advice | None:
    """Return the recipe to make a COF by, with this lab's evidence for it.

    It is None for other candidates.
    """
    pool = snapshot.pool
    if not (made := pool.synthesis_notes(number)):
        return None
    start = starting(snapshot, linkage_of(pool, number), made.recipe)
    seen = experience(snapshot, family_of(pool, number))
    evidence = []
    if better := _better_recipe(seen, number, start.recipe):
        if start.recipe and (displaced := seen.tally(start.recipe)).tried:
            rival = start.source
            if rival == HOUSE:
                rival = f"the {HOUSE}"
            evidence.append(f"against {displaced} by {rival}")
        start = better
    if start.recipe and (tally := seen.tally(start.recipe)).tried:
        evidence.insert(0, f"crystalline in {tally} samples here")
        grades = [attempt.grade for attempt in seen.made_by(start.recipe) if attempt.candidate == number]
        if CRYSTALLINE in grades:
            evidence.append("this COF among them")
        elif grades:
            evidence.append("but it did not crystallise this COF")
    source = start.source if start.recipe else None
    return Advice(
        publications(snapshot, number),
        start.recipe,
        recipe_source=source,
        recipe_evidence=", ".join(evidence) or None,
        shorthand=start.name,
    )


def imine_step(snapshot: Snapshot, number: int, conversion: Recipe | None) -> Start | None:
    """Return how to make the imine COF that a COF is converted from, or None if it has no such step.

    It has none if its amine closes the ring by itself, or if the `conversion` is done in one pot.
    """
    pool = snapshot.pool
    linkage = linkage_of(pool, number)
    is_converted = linkage in LINKAGES and LINKAGES[linkage].converts
    closes_itself = is_converted and family_of(pool, number).name != linkage
    if not is_converted or closes_itself or ONE_POT.search(str(conversion)):
        return None
    monomers = pool.made_of(number)
    for tried in snapshot.own:
        is_its_imine = pool.made_of(tried) == monomers and linkage_of(pool, tried) == IMINE
        if is_its_imine and (advice := recipe_advice(snapshot, tried)) and advice.recipe_source:
            return Start(advice.shorthand, advice.recipe_source, advice.recipe)
    return starting(snapshot, IMINE, LINKAGES[IMINE].recipe)


class Experience:
    """This lab's graded syntheses in one family, and a model of which recipes crystallise which COFs."""

    def __init__(self, snapshot: Snapshot, family: Family) -> None:
        self._pool = snapshot.pool
        self._usual = family.usual
        self.graded: list[tuple[Attempt, Recipe]] = [
            (attempt, attempt.recipe)
            for attempt in attempts(snapshot)
            if attempt.recipe
            and attempt.grade is not None
            and family_of(self._pool, attempt.candidate) == family
        ]
        # A recipe whose essentials are only text could be anything.
        self._modelled = [(attempt, recipe) for attempt, recipe in self.graded if not self.same(recipe).text]

    def same(self, recipe: Recipe) -> Recipe:
        """Return the form of a recipe that is equal for all ways of writing the same procedure."""
        return recipe.procedure(self._usual)

    def made_by(self, recipe: Recipe) -> list[Attempt]:
        """Return the graded syntheses that followed this recipe."""
        return self._by_recipe.get(self.same(recipe), [])

    def tally(self, recipe: Recipe) -> Tally:
        """Count the graded samples that were made by this recipe, and the crystalline ones among them."""
        made = self.made_by(recipe)
        return Tally(len(made), sum(attempt.grade == CRYSTALLINE for attempt in made))

    @cached_property
    def successes(self) -> list[tuple[Attempt, Recipe]]:
        """The first crystalline sample of each recipe that gave any."""
        first: dict[Recipe, tuple[Attempt, Recipe]] = {}
        for attempt, recipe in self._modelled:
            if attempt.grade == CRYSTALLINE:
                first.setdefault(self.same(recipe), (attempt, recipe))
        return list(first.values())

    def chances(self, number: int, recipes: Sequence[Recipe]) -> list[float] | None:
        """Return the chance that each recipe crystallises this COF, or None with too little to learn from."""
        if not self._model.ready:
            return None
        return self._model.chances(self._trials([number] * len(recipes), recipes)).tolist()

    def screen(
        self,
        number: int,
        offered: Sequence[Recipe],
        favour: Sequence[float],
        avoided: Sequence[Recipe],
        n: int,
    ) -> list[int]:
        """Return the indices of `n` of the `offered` recipes to try. Those `avoided` are taken to fail."""
        asked = self._trials([number] * (len(avoided) + len(offered)), [*avoided, *offered])
        picks = self._model.screen(asked, n, np.array([*[0.0] * len(avoided), *favour]), len(avoided))
        return [pick - len(avoided) for pick in picks]

    @cached_property
    def _by_recipe(self) -> dict[Recipe, list[Attempt]]:
        grouped: dict[Recipe, list[Attempt]] = {}
        for attempt, recipe in self.graded:
            grouped.setdefault(self.same(recipe), []).append(attempt)
        return grouped

    @cached_property
    def _model(self) -> RecipeModel:
        numbers = [attempt.candidate for attempt, _ in self._modelled]
        recipes = [recipe for _, recipe in self._modelled]
        grades = np.array([attempt.grade for attempt, _ in self._modelled], float)
        return RecipeModel(self._trials(numbers, recipes), grades / CRYSTALLINE)

    def _trials(self, numbers: Sequence[int], recipes: Sequence[Recipe]) -> Trials:
        """Encode pairs of a COF and a recipe for the model.

        The linkage counts as one more monomer, so that COFs with none in common still share a little.
        """
        pool = self._pool
        all_linkages = list(LINKAGES)
        monomers = np.zeros((len(numbers), len(pool.monomers) + len(all_linkages)))
        np.put_along_axis(monomers, pool.members(np.array(numbers, dtype=int)), 1.0, axis=1)
        linkages = np.array([linkage_of(pool, number) for number in numbers], str)
        monomers[:, -len(all_linkages) :] = linkages[:, None] == all_linkages
        features = [_recipe_features(self.same(recipe)) for recipe in recipes]
        return Trials(monomers, np.array(features).reshape(-1, len(_COLUMNS) + 3))


def _better_recipe(seen: Experience, number: int, usual: Recipe | None) -> Start | None:
    """Return a recipe that has crystallised this very COF, or that the model clearly prefers to `usual`."""
    own = [
        (attempt, recipe)
        for attempt, recipe in seen.graded
        if (attempt.candidate, attempt.grade) == (number, CRYSTALLINE)
    ]
    if own:
        if usual and any(seen.same(recipe) == seen.same(usual) for _, recipe in own):
            return None
        latest, recipe = own[-1]
        return Start(f"record {latest.record}", WORKED, recipe)
    if not (usual and seen.successes):
        return None
    chances = seen.chances(number, [usual, *(recipe for _, recipe in seen.successes)])
    if not chances or max(chances) < chances[0] + CLEAR_GAIN:
        return None
    best, recipe = seen.successes[chances.index(max(chances)) - 1]
    return Start(f"record {best.record}", WORKED, recipe)


def amounts(recipe: Recipe, mg: float, groups: float) -> list[str]:
    """Return how much of each solvent and catalyst to use, or nothing if the recipe gives its own volumes.

    The batch has `mg` of monomers, with `groups` mmol of each linking group.
    """
    if re.search(r"(?i)\d ?[mµμu]l\b", recipe.text):
        return []
    shares = {name: share for name, share in shares_of(recipe).items() if name != NO_SOLVENT}
    volume = 0.0
    if shares:
        volume = mg / MG_PER_ML
    solvents = [f"{_volume(volume * share)} {name}" for name, share in shares.items()]
    catalysts = [_amount(dose, volume, groups) for dose in doses_of(recipe)]
    return solvents + [words for words in catalysts if words]


def _amount(dose: Dose, volume: float, groups: float) -> str:
    """Say how much of a catalyst goes with `volume` mL of solvent, or return "" if that is not known."""
    catalyst = CATALYSTS[dose.name]
    if dose.molarity:
        if dose.equivalents:
            millilitres = dose.equivalents * groups / dose.molarity
        else:
            millilitres = volume * SOLUTION_SHARE
        if not millilitres:
            return ""
        return f"{_volume(millilitres)} {dose.molarity:g} M {dose.name}"
    if (equivalents := dose.equivalents or catalyst.equivalents) and catalyst.molar_mass:
        return f"{rounded(equivalents * groups * catalyst.molar_mass, 2)} mg {dose.name}"
    if catalyst.share and volume:
        return f"{_volume(volume * catalyst.share)} {dose.name}"
    return ""


def _volume(millilitres: float) -> str:
    if millilitres >= 0.1:
        return f"{rounded(millilitres, 2)} mL"
    return f"{rounded(1000 * millilitres, 2)} µL"


def house_recipes(snapshot: Snapshot, linkage: str) -> list[Start]:
    """Return the group's own recipes for a linkage: the one called "usual" first, and then by age."""
    latest = {keyword(row.name): row for row in snapshot.house_recipes if row.linkage == linkage}
    held = [Start(row.name, HOUSE, row.recipe) for row in latest.values() if row.recipe]
    return sorted(held, key=lambda start: keyword(start.name) != USUAL_NAME)


def starting(snapshot: Snapshot, linkage: str, usual: Recipe | None) -> Start:
    """Return the recipe that syntheses start from: the first house recipe, or else `usual` practice."""
    return next(iter(house_recipes(snapshot, linkage)), Start(USUAL_NAME, PRACTICE, usual))


def linkage_of(pool: Pool, number: int) -> str:
    """Return the name of a candidate's linkage, or "" if it is not a COF."""
    if geometry := pool.candidate(number).geometry:
        return geometry.linkage
    return ""


def family_of(pool: Pool, number: int) -> Family:
    """Return the family of COFs whose syntheses say something about this one's."""
    name = linkage_of(pool, number)
    if name not in LINKAGES:
        return Family(name, usual=None)
    closing = LINKAGES[name].closing
    if (
        closing
        and (synthesis_notes := pool.synthesis_notes(number))
        and synthesis_notes.recipe == closing.recipe
    ):
        return Family(f"{name} closed", closing.recipe)
    return Family(route_of(name), LINKAGES[name].recipe)


def experience(snapshot: Snapshot, family: Family) -> Experience:
    """Return the `Experience` of a family, which is kept so that its model is fitted only once."""
    return _experiences(snapshot)(family)


@lru_cache(maxsize=1)  # Any more would keep old snapshots alive in a server.
def _experiences(snapshot: Snapshot) -> Callable[[Family], Experience]:
    return cache(partial(Experience, snapshot))


@lru_cache(maxsize=1024)
def _recipe_features(recipe: Recipe) -> np.ndarray:
    """Return a recipe as a vector: its chemicals and method, then its heat, time and catalyst strength.

    Each chemical has a column, and so has its kind: ethanol is nearer to butanol than to toluene.
    """
    amounts = np.zeros(len(_COLUMNS))
    doses = doses_of(recipe)
    for name, share in shares_of(recipe).items():
        amounts[[_COLUMNS[name], _COLUMNS[SOLVENTS[name].kind]]] += share * 2**0.5
    for dose in doses:
        amounts[[_COLUMNS[dose.name], _COLUMNS[CATALYSTS[dose.name].kind]]] += 1
    amounts[[_COLUMNS[method] for method in recipe.method.split(", ") if method in METHODS]] = 1
    # What neither the recipe nor usual practice states is taken from the commonest recipe of all.
    molarity = next((dose.molarity for dose in doses if dose.molarity), 6.0)
    celsius = recipe.celsius
    if celsius is None:
        celsius = 120.0
    hours = recipe.hours or 72.0
    scales = celsius / CELSIUS_STEP, math.log(hours, TIME_FACTOR), math.log(molarity, STRENGTH_FACTOR)
    return np.append(SWAP * amounts, scales)
