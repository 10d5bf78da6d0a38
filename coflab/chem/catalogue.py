"""The built-in monomers, the forms in which they are sold, and the index of published COFs.

scripts/index_published.py makes that index from CURATED-COFs. It holds no structures, only the first block of
each monomer's InChIKey, since the source has no stereochemistry. Only `reagent_of` needs RDKit.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from coflab.chem.linkages import IMINE
from coflab.chem.monomer_names import library_compounds, meanings, plain, spelling
from coflab.domain.spelling import is_doi
from coflab.paths import data_rows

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

# The names of published COFs.
LONGEST_GENERIC = 3  # Letters and digits in a name, beside "COF".
_OUR_ID = re.compile(r"(cof)?\d+(cof)?")
_OWNER = re.compile(r"^[A-Z][a-z]+('s |_)(?=\w+-COF)")  # As in Liao's Por-COF and Gao_PT-COF.


class LibraryMonomer(NamedTuple):
    """A row of the built-in library. `usage` is "common", "known" or "rare" in published COFs."""

    name: str
    abbreviation: str
    smiles: str
    usage: str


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


@dataclass(frozen=True)
class Publication:
    """The name under which a COF was published, and the paper's DOI."""

    name: str
    doi: str | None  # None where the entry is only model-labelled.

    def __str__(self) -> str:
        if not self.doi:
            return self.name
        if is_doi(self.doi):
            return f"{self.name} (doi:{self.doi})"
        return f"{self.name} ({self.doi})"


@dataclass(frozen=True)
class NamedCof:
    """A published COF, with each monomer as its `skeleton`.

    The entries of `cof_names.csv` are model-labelled, and few of them have a DOI.
    """

    name: str
    doi: str | None
    monomers: tuple[str, ...]
    route: str = IMINE


@cache
def editions() -> list[list[LibraryMonomer]]:
    """Return the monomers of each file in `EDITIONS`."""
    return [[LibraryMonomer(**row) for row in data_rows(name)] for name in EDITIONS]


def builtin_monomers() -> list[LibraryMonomer]:
    """Return all the built-in monomers, in the order in which they are numbered."""
    return [entry for edition in editions() for entry in edition]


@cache
def supply_labels() -> dict[str, str]:
    """Return `SOLD` or `MADE` for each built-in monomer, by its key. The labels are model-labelled.

    A monomer that is rare in COFs has to be made, and any other is sold, unless `supply.csv` says otherwise.
    """
    labels = {entry.abbreviation: SOLD for entry in builtin_monomers()}
    labels |= {entry.abbreviation: MADE for entry in builtin_monomers() if entry.usage == "rare"}
    labels |= {row["monomer"]: row["supply"] for row in data_rows("supply.csv")}
    return {compound.key: labels[compound.abbreviation] for compound in library_compounds()}


def published_namesake(number: int) -> str | None:
    """Return a few words on the well-known published COF-<number>, if there is one."""
    return _NAMESAKES.get(number)


def reagent_of(key: str) -> Reagent:
    """Return the form in which the monomer with this `identity` is usually sold."""
    return _reagents_by_key().get(key, Reagent())


@cache
def _reagents_by_key() -> dict[str, Reagent]:
    from coflab.chem.molecules import identity

    return {identity(smiles): reagent for smiles, reagent in _REAGENTS.items()}


def skeleton(key: str) -> str:
    """Return the first block of an InChIKey, which leaves out the stereochemistry."""
    return key.split("-")[0]


@cache
def published_index() -> dict[tuple[str, frozenset[str]], list[Publication]]:
    """Return the publications of each route and set of monomer skeletons, oldest first."""
    found: dict[tuple[str, frozenset[str]], list[Publication]] = defaultdict(list)
    for cof in _published_cofs():
        known = found[cof.route, frozenset(cof.monomers)]
        if cof.doi or not known:
            known.append(Publication(cof.name, cof.doi))
    return dict(found)


def published_as(keys: Iterable[str], route: str = IMINE) -> list[Publication]:
    """Return the publications of the COF that the monomers with these InChIKeys form."""
    return published_index().get((route, frozenset(map(skeleton, keys))), [])


def papers_using(key: str) -> int:
    """Count the papers in CURATED-COFs that made an imine, or a related linkage, of this InChIKey."""
    return len(_papers().get(skeleton(key), ()))


@cache
def _papers() -> dict[str, set[str]]:
    papers: dict[str, set[str]] = defaultdict(set)
    for row in data_rows("published.csv"):
        for role in ("amine", "aldehyde"):
            papers[row[role]].add(row["doi"].casefold())
    return papers


def cofs_named(name: str) -> list[NamedCof]:
    """Return the COFs published under this name, one for each pair of monomers. A bare id names none."""
    spelt = _spelt(name)
    if _OUR_ID.fullmatch(spelt) or spelt not in _cofs_by_name():
        return []
    is_monomer = bool(meanings(name))  # TAPB is not short for TAPB-COF.
    pairs: dict[object, NamedCof] = {}
    for cof in _cofs_by_name()[spelt]:
        if not is_monomer or _spelt(cof.name) == spelt:
            pairs.setdefault((cof.monomers, cof.route), cof)
    return list(pairs.values())


def is_generic(name: str) -> bool:
    """Return whether a name is so short that unrelated papers are likely to share it, as with TT-COF."""
    return len(re.sub(r"cof|[\W_]", "", name.casefold())) <= LONGEST_GENERIC


def published_names() -> list[str]:
    """Return the name of every published COF in the index."""
    return [cof.name for cof in _published_cofs()]


def _spelt(name: str) -> str:
    return re.sub(r"(?<!\d)'|#|:", "", spelling(name))


def _variants(name: str) -> set[str]:
    """Return the spellings of a name with "COF" in front, behind or left out.

    P-COF-1 and N3-COF keep it, since P1 and N3 could be the label of any vial.
    """
    stem = _spelt(re.sub(r"(?<![A-Za-z])COF(?![A-Za-z])", " ", plain(name)))
    variants = {_spelt(name), f"cof{stem}", f"{stem}cof"}
    if re.fullmatch(r"[a-z]?\d*", stem):
        return variants
    return variants | {stem}


@cache
def _published_cofs() -> list[NamedCof]:
    cofs = [
        NamedCof(row["name"], row["doi"], (row["amine"], row["aldehyde"]))
        for row in data_rows("published.csv")
    ]
    keys = {compound.abbreviation: compound.key for compound in library_compounds()}
    for row in data_rows("cof_names.csv"):  # It gives built-in monomers, by their abbreviations.
        monomers = tuple(skeleton(keys[word]) for word in row["monomers"].split(" + "))
        cofs.append(NamedCof(row["name"], row["doi"] or None, monomers, row["route"]))
    return cofs


@cache
def _cofs_by_name() -> dict[str, list[NamedCof]]:
    names = defaultdict(list)
    for cof in _published_cofs():
        for variant in set().union(*map(_variants, {cof.name, _OWNER.sub("", cof.name)})):
            names[variant].append(cof)
    return dict(names)
