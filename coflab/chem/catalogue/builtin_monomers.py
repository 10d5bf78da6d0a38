"""The built-in monomers and the forms in which they are sold. Only `reagent_of` loads RDKit."""

import csv
from functools import cache
from typing import NamedTuple

from coflab.chem.catalogue.monomer_names import library_compounds
from coflab.paths import data_text

SOLD, MADE = "sold", "made"

WATER, HCL = 18.015, 36.461  # g/mol

# Published COFs that their makers named COF-<number>. None is the candidate with that number here.
_NAMESAKES = {
    1: "the boroxine framework of benzene-1,4-diboronic acid",
    5: "the boronate ester of hexahydroxytriphenylene and benzene-1,4-diboronic acid",
    6: "the boronate ester of hexahydroxytriphenylene and benzene-1,3,5-triboronic acid",
    8: "a 2D boronate ester of hexahydroxytriphenylene",
    10: "the boronate ester of hexahydroxytriphenylene and biphenyl-4,4'-diboronic acid",
    42: "the hydrazone of 2,5-diethoxyterephthalohydrazide and triformylbenzene",
    43: "the hydrazone of 2,5-diethoxyterephthalohydrazide and 1,3,5-tris(4-formylphenyl)benzene",
    66: "a porphyrin boronate ester",
    102: "a 3D boroxine with tetraphenylmethane nodes",
    103: "a 3D boroxine with tetraphenylsilane nodes",
    105: "a 3D boronate ester with tetraphenylsilane nodes",
    108: "a 3D boronate ester with tetraphenylmethane nodes",
    202: "a 3D borosilicate",
    300: "the 3D imine of tetrakis(4-aminophenyl)methane and terephthalaldehyde",
    303: "the 3D imine of p-phenylenediamine and tetrakis(4-formylphenyl)methane",
    316: "a dioxin-linked framework of hexahydroxytriphenylene",
    318: "a dioxin-linked framework of hexahydroxytriphenylene",
    320: "the 3D imine of tetrakis(4-aminophenyl)methane and biphenyl-4,4'-dicarbaldehyde",
    366: "the imine of tetrakis(4-aminophenyl)porphyrin and terephthalaldehyde",
    367: "the imine of tetrakis(4-aminophenyl)porphyrin and biphenyl-4,4'-dicarbaldehyde",
    432: "a water-harvesting imine of tetrakis(4-aminophenyl)ethene and triformylbenzene",
    505: "a woven imine of benzidine and a copper bis(phenanthroline) complex",
    701: "an olefin-linked framework of 2,4,6-trimethyltriazine",
    909: "an imine of p-phenylenediamine and a terpyridine tetraaldehyde",
    999: "a polyamine-bearing olefin framework that captures CO2 from air",
}


# Each file's COFs are numbered before the next one's, so a file never changes once it is released.
EDITIONS = ("monomers.csv", "more_monomers.csv", "other_monomers.csv")


class LibraryMonomer(NamedTuple):
    """A row of the built-in library. `usage` is "common", "known" or "rare" in published COFs."""

    name: str
    abbreviation: str
    smiles: str
    usage: str


@cache
def editions() -> list[list[LibraryMonomer]]:
    """Return the monomers of each file in `EDITIONS`."""
    tables = (data_text(name) for name in EDITIONS)
    return [[LibraryMonomer(**row) for row in csv.DictReader(table.splitlines())] for table in tables]


def builtin() -> list[LibraryMonomer]:
    """Return all the built-in monomers, in the order in which they are numbered."""
    return [entry for edition in editions() for entry in edition]


@cache
def supply_labels() -> dict[str, str]:
    """Return `SOLD` or `MADE` for each built-in monomer, by its key. The labels are model-labelled.

    A monomer that is rare in COFs has to be made, and any other is sold, unless `supply.csv` says otherwise.
    """
    table = data_text("supply.csv")
    labels = {entry.abbreviation: SOLD for entry in builtin()}
    labels |= {entry.abbreviation: MADE for entry in builtin() if entry.usage == "rare"}
    labels |= {row["monomer"]: row["supply"] for row in csv.DictReader(table.splitlines())}
    return {compound.key: labels[compound.abbreviation] for compound in library_compounds()}


def published_namesake(number: int) -> str | None:
    """Return a few words on the well-known published COF-<number>, if there is one."""
    return _NAMESAKES.get(number)


class Reagent(NamedTuple):
    """What is in a monomer's bottle. With no `name`, it is weighed as the pure compound."""

    name: str = ""
    bound: float = 0.0  # g of water or acid that come with each mole
    share: float = 1.0  # by weight, of a solution
    density: float | None = None  # g/mL, of a liquid
    caution: str = ""

    def molar_mass(self, pure: float) -> float:
        """Return the grams of this reagent that hold one mole of a monomer weighing `pure` g/mol."""
        return (pure + self.bound) / self.share


_OFTEN_A_SALT = Reagent(caution="Weighed as the free base, but often sold as a salt: check the label.")
_REAGENTS = {
    "NN": Reagent("hydrazine monohydrate (64% N2H4)", bound=WATER, density=1.03),
    "O=CC=O": Reagent("glyoxal, 40 wt% in water", share=0.4, density=1.27),
    # These two free bases darken in air.
    "Nc1cc(O)c(N)cc1O": Reagent(
        "the dihydrochloride", bound=2 * HCL, caution="It brings 2 equivalents of HCl."
    ),
    "Nc1cc(N)cc(N)c1": Reagent(
        "the trihydrochloride", bound=3 * HCL, caution="It brings 3 equivalents of HCl."
    ),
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


def reagent_of(key: str) -> Reagent:
    """Return the form in which the monomer with this `identity` is usually sold."""
    return _reagents_by_key().get(key, Reagent())


@cache
def _reagents_by_key() -> dict[str, Reagent]:
    from coflab.chem.molecules import identity

    return {identity(smiles): reagent for smiles, reagent in _REAGENTS.items()}
