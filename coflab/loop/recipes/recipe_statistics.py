"""What the campaign's graded syntheses say of the recipes for one family of linkages."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from coflab.chem.linking.linkages import LINKAGES, route_of
from coflab.domain.recipes import CRYSTALLINE, Recipe
from coflab.loop.outputs.record_outputs import Tally
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import Attempt, attempts
from coflab.pool.base import Pool
from coflab.sheets.values.reagents import CATALYSTS, METHODS, SOLVENTS
from coflab.sheets.values.recipe_text import doses_of, shares_of
from coflab.surrogate.recipe_model import RecipeModel, Trials

# Each of these changes counts about as much as another solvent does.
CELSIUS_STEP = 60.0
TIME_FACTOR = 30.0
STRENGTH_FACTOR = 10.0
SWAP = 0.5
_KINDS = [reagent.kind for table in (SOLVENTS, CATALYSTS) for reagent in table.values()]
_COLUMNS = {name: at for at, name in enumerate(dict.fromkeys([*SOLVENTS, *CATALYSTS, *METHODS, *_KINDS]))}


class Family(NamedTuple):
    """COFs that are made in the same way: imines and their kin, say, or thiazoles from a dithiol."""

    name: str
    usual: Recipe | None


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
    if closing and (making := pool.making(number)) and making.recipe == closing.recipe:
        return Family(f"{name} closed", closing.recipe)
    return Family(route_of(name), LINKAGES[name].recipe)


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


@lru_cache(maxsize=8)
def experience(snapshot: Snapshot, family: Family) -> Experience:
    """Return the `Experience` of a family, which is kept so that its model is fitted only once."""
    return Experience(snapshot, family)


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
