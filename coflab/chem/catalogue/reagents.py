"""The forms in which monomers are sold, where that is not the pure compound."""

from typing import NamedTuple

from coflab.chem.molecules import identity

WATER, HCL = 18.015, 36.461  # g/mol


class Reagent(NamedTuple):
    """What is in the bottle. With no `name` it is the pure compound, and the label needs a look."""

    name: str = ""
    bound: float = 0.0  # g of water or acid that come with each mole
    share: float = 1.0  # by weight, of a solution
    density: float | None = None  # g/mL, of a liquid
    caution: str = ""

    def molar_mass(self, pure: float) -> float:
        """The grams of it that hold one mole of a monomer weighing `pure` g/mol."""
        return (pure + self.bound) / self.share


_OFTEN_A_SALT = Reagent(caution="Weighed as the free base, but often sold as a salt: check the label.")
_REAGENTS = {
    "NN": Reagent("hydrazine monohydrate (64% N2H4)", bound=WATER, density=1.03),
    "O=CC=O": Reagent("glyoxal, 40 wt% in water", share=0.4, density=1.27),
    # These two free bases darken in air.
    "Nc1cc(O)c(N)cc1O": Reagent("the dihydrochloride", 2 * HCL, caution="It brings 2 equivalents of HCl."),
    "Nc1cc(N)cc(N)c1": Reagent("the trihydrochloride", 3 * HCL, caution="It brings 3 equivalents of HCl."),
    "Cc1cc(N)ccc1N": _OFTEN_A_SALT,
    "Nc1ccc(N)c(Cl)c1": _OFTEN_A_SALT,
    "COc1cc(N)c(OC)cc1N": _OFTEN_A_SALT,
    "COc1cc(-c2ccc(N)c(OC)c2)ccc1N": _OFTEN_A_SALT,
    "Nc1ccc(N)nc1": _OFTEN_A_SALT,
    "Nc1ccc(C=Cc2ccc(N)cc2)cc1": _OFTEN_A_SALT,
    "Nc1ccc2cc3ccc(N)cc3nc2c1": _OFTEN_A_SALT,
    "NC12CC3(N)CC(N)(C1)CC(N)(C2)C3": _OFTEN_A_SALT,
    "Nc1ccc(-c2ccc(N)cc2S(=O)(=O)O)c(S(=O)(=O)O)c1": Reagent(
        caution="Weighed dry, but often sold wet: check the label for its water content."
    ),
}
_BY_KEY = {identity(smiles): reagent for smiles, reagent in _REAGENTS.items()}


def reagent_of(key: str) -> Reagent:
    """The usual form of the monomer with this `identity`."""
    return _BY_KEY.get(key, Reagent())
