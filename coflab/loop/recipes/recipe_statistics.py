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
from coflab.sheets.recipes.parsing import doses_of, shares_of
from coflab.sheets.recipes.reagents import CATALYSTS, METHODS, SOLVENTS
from coflab.surrogate.recipe_model import Crystallising, Trials

# Each of these changes counts about as much as another solvent does.
CELSIUS_STEP, TIME_FACTOR, STRENGTH_FACTOR = 60.0, 30.0, 10.0
SWAP = 0.5
_KINDS = [one.kind for table in (SOLVENTS, CATALYSTS) for one in table.values()]
_COLUMNS = {name: at for at, name in enumerate(dict.fromkeys([*SOLVENTS, *CATALYSTS, *METHODS, *_KINDS]))}


class Family(NamedTuple):
    """COFs that are made in the same way: imines and their kin, say, or thiazoles from a dithiol."""

    name: str
    usual: Recipe | None


def linkage_of(pool: Pool, number: int) -> str:
    return geometry.linkage if (geometry := pool.candidate(number).geometry) else ""


def family_of(pool: Pool, number: int) -> Family:
    name = linkage_of(pool, number)
    closing = LINKAGES[name].closing if name in LINKAGES else None
    if closing and (making := pool.making(number)) and making.recipe == closing.recipe:
        return Family(f"{name} closed", closing.recipe)
    return Family(route_of(name), LINKAGES[name].recipe) if name in LINKAGES else Family(name, None)


class Experience:
    def __init__(self, snapshot: Snapshot, family: Family) -> None:
        self._pool, self._usual = snapshot.pool, family.usual
        self.graded: list[tuple[Attempt, Recipe]] = [
            (one, one.recipe)
            for one in attempts(snapshot)
            if one.recipe and one.grade is not None and family_of(self._pool, one.candidate) == family
        ]
        # A recipe whose essentials are only text could be anything.
        self._placed = [(one, recipe) for one, recipe in self.graded if not self.same(recipe).text]

    def same(self, recipe: Recipe) -> Recipe:
        return recipe.procedure(self._usual)

    def made_by(self, recipe: Recipe) -> list[Attempt]:
        return self._by_recipe.get(self.same(recipe), [])

    def tally(self, recipe: Recipe) -> Tally:
        made = self.made_by(recipe)
        return Tally(len(made), sum(one.grade == CRYSTALLINE for one in made))

    @cached_property
    def successes(self) -> list[tuple[Attempt, Recipe]]:
        """The first crystalline sample of each recipe that gave any."""
        first: dict[Recipe, tuple[Attempt, Recipe]] = {}
        for one, recipe in self._placed:
            if one.grade == CRYSTALLINE:
                first.setdefault(self.same(recipe), (one, recipe))
        return list(first.values())

    def chances(self, number: int, recipes: Sequence[Recipe]) -> list[float] | None:
        """That each gives this COF crystalline. None while there is too little to learn from."""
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
        """Which of `offered` to try. `avoided` are taken to fail."""
        asked = self._trials([number] * (len(avoided) + len(offered)), [*avoided, *offered])
        picks = self._model.screen(asked, n, np.array([*[0.0] * len(avoided), *favour]), len(avoided))
        return [pick - len(avoided) for pick in picks]

    @cached_property
    def _by_recipe(self) -> dict[Recipe, list[Attempt]]:
        grouped: dict[Recipe, list[Attempt]] = {}
        for one, recipe in self.graded:
            grouped.setdefault(self.same(recipe), []).append(one)
        return grouped

    @cached_property
    def _model(self) -> Crystallising:
        tried = self._trials([one.candidate for one, _ in self._placed], [one for _, one in self._placed])
        return Crystallising(tried, np.array([one.grade for one, _ in self._placed], float) / CRYSTALLINE)

    def _trials(self, numbers: Sequence[int], recipes: Sequence[Recipe]) -> Trials:
        """The linkage counts as one more monomer, so that COFs with none in common still share a little."""
        pool, kin = self._pool, list(LINKAGES)
        monomers = np.zeros((len(numbers), len(pool.monomers) + len(kin)))
        np.put_along_axis(monomers, pool.members(np.array(numbers, dtype=int)), 1.0, axis=1)
        monomers[:, -len(kin) :] = np.array([linkage_of(pool, one) for one in numbers], str)[:, None] == kin
        described = [_described(self.same(one)) for one in recipes]
        return Trials(monomers, np.array(described).reshape(-1, len(_COLUMNS) + 3))


@lru_cache(maxsize=8)
def experience(snapshot: Snapshot, family: Family) -> Experience:
    return Experience(snapshot, family)


@lru_cache(maxsize=1024)
def _described(recipe: Recipe) -> np.ndarray:
    """Each chemical has a column, and so has its kind: ethanol is nearer to butanol than to toluene."""
    amounts, doses = np.zeros(len(_COLUMNS)), doses_of(recipe)
    for name, share in shares_of(recipe).items():
        amounts[[_COLUMNS[name], _COLUMNS[SOLVENTS[name].kind]]] += share * 2**0.5
    for dose in doses:
        amounts[[_COLUMNS[dose.name], _COLUMNS[CATALYSTS[dose.name].kind]]] += 1
    amounts[[_COLUMNS[one] for one in recipe.method.split(", ") if one in METHODS]] = 1
    # What neither the recipe nor usual practice states is taken from the commonest recipe of all.
    molarity = next((dose.molarity for dose in doses if dose.molarity), 6.0)
    heat = (120.0 if recipe.celsius is None else recipe.celsius) / CELSIUS_STEP
    scales = heat, math.log(recipe.hours or 72.0, TIME_FACTOR), math.log(molarity, STRENGTH_FACTOR)
    return np.append(SWAP * amounts, scales)
