"""How much solvent and catalyst a recipe takes at one scale. The usual amounts are model-labelled."""

import re

from coflab.domain.recipes import Recipe
from coflab.sheets.recipes.parsing import Dose, doses_of, shares_of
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
