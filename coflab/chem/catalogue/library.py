"""The built-in monomers, and published COFs whose names look like our ids. Needs no RDKit."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from coflab.chem.catalogue.names import library_compounds

SOLD, MADE = "sold", "made"

# Each is named by its makers, and has nothing to do with the candidate of the same number here.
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
    """`usage` is "common", "known" or "rare"."""

    name: str
    abbreviation: str
    smiles: str
    usage: str


def editions() -> list[list[LibraryMonomer]]:
    tables = ((files("coflab") / "data" / name).read_text(encoding="utf-8") for name in EDITIONS)
    return [[LibraryMonomer(**row) for row in csv.DictReader(table.splitlines())] for table in tables]


def builtin() -> list[LibraryMonomer]:
    return [entry for edition in editions() for entry in edition]


@cache
def supply_labels() -> dict[str, str]:
    """Return `SOLD` or `MADE` for each built-in monomer, by its key. The labels are model-labelled.

    A monomer that is rare in COFs has to be made, and any other is sold, unless `supply.csv` says otherwise.
    """
    table = (files("coflab") / "data" / "supply.csv").read_text(encoding="utf-8")
    labels = {entry.abbreviation: MADE if entry.usage == "rare" else SOLD for entry in builtin()}
    labels |= {row["monomer"]: row["supply"] for row in csv.DictReader(table.splitlines())}
    return {compound.key: labels[compound.abbreviation] for compound in library_compounds()}


def published_namesake(number: int) -> str | None:
    """A few words on the well-known published COF-<number>, if there is one."""
    return _NAMESAKES.get(number)
