"""Which pairs of monomers have been published, from CURATED-COFs (Ongari et al., ACS Cent. Sci. 2019).

scripts/index_published.py makes the index. It holds no structures, only the first block of each monomer's
InChIKey, since the source has no stereochemistry. Needs no RDKit.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from coflab.chem.catalogue.monomer_names import library_compounds, meanings, plain, spelling
from coflab.chem.linking.linkages import IMINE
from coflab.domain.spelling import is_doi
from coflab.paths import data_text

LONGEST_GENERIC = 3  # Letters and digits in a name, beside "COF".
_OUR_ID = re.compile(r"(cof)?\d+(cof)?")
_OWNER = re.compile(r"^[A-Z][a-z]+('s |_)(?=\w+-COF)")  # As in Liao's Por-COF and Gao_PT-COF.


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


def skeleton(key: str) -> str:
    """Return the first block of an InChIKey, which leaves out the stereochemistry."""
    return key.split("-")[0]


@cache
def index() -> dict[tuple[str, frozenset[str]], list[Publication]]:
    """Return the publications of each route and set of monomer skeletons, oldest first."""
    found: dict[tuple[str, frozenset[str]], list[Publication]] = defaultdict(list)
    for cof in _cofs():
        known = found[cof.route, frozenset(cof.monomers)]
        if cof.doi or not known:
            known.append(Publication(cof.name, cof.doi))
    return dict(found)


def published_as(keys: Iterable[str], route: str = IMINE) -> list[Publication]:
    """Return the publications of the COF that the monomers with these InChIKeys form."""
    return index().get((route, frozenset(map(skeleton, keys))), [])


def papers_using(key: str) -> int:
    """Count the papers in CURATED-COFs that made an imine, or a related linkage, of this InChIKey."""
    return len(_papers().get(skeleton(key), ()))


@cache
def _papers() -> dict[str, set[str]]:
    papers: dict[str, set[str]] = defaultdict(set)
    for row in _rows("published.csv"):
        for role in ("amine", "aldehyde"):
            papers[row[role]].add(row["doi"].casefold())
    return papers


def named(name: str) -> list[NamedCof]:
    """Return the COFs published under this name, one for each pair of monomers. A bare id names none."""
    spelt = _spelt(name)
    if _OUR_ID.fullmatch(spelt):
        return []
    is_monomer = bool(meanings(name))  # TAPB is not short for TAPB-COF.
    pairs: dict[object, NamedCof] = {}
    for cof in _names().get(spelt, ()):
        if not is_monomer or _spelt(cof.name) == spelt:
            pairs.setdefault((cof.monomers, cof.route), cof)
    return list(pairs.values())


def is_generic(name: str) -> bool:
    """Return whether a name is so short that unrelated papers are likely to share it, as with TT-COF."""
    return len(re.sub(r"cof|[\W_]", "", name.casefold())) <= LONGEST_GENERIC


def known_names() -> list[str]:
    """Return the name of every published COF in the index."""
    return [cof.name for cof in _cofs()]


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
def _cofs() -> list[NamedCof]:
    cofs = [
        NamedCof(row["name"], row["doi"], (row["amine"], row["aldehyde"])) for row in _rows("published.csv")
    ]
    keys = {compound.abbreviation: compound.key for compound in library_compounds()}
    for row in _rows("cof_names.csv"):  # It gives built-in monomers, by their abbreviations.
        monomers = tuple(skeleton(keys[word]) for word in row["monomers"].split(" + "))
        cofs.append(NamedCof(row["name"], row["doi"] or None, monomers, row["route"]))
    return cofs


@cache
def _names() -> dict[str, list[NamedCof]]:
    names = defaultdict(list)
    for cof in _cofs():
        for variant in set().union(*map(_variants, {cof.name, _OWNER.sub("", cof.name)})):
            names[variant].append(cof)
    return dict(names)


def _rows(table: str) -> list[dict[str, str]]:
    return list(csv.DictReader(data_text(table).splitlines()))
