"""Which pairs of monomers have been published, from CURATED-COFs (Ongari et al., ACS Cent. Sci. 2019).

scripts/index_published.py makes the index. It holds no structures, only the first block of each monomer's
InChIKey, since the source has no stereochemistry. Needs no RDKit.
"""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Publication:
    name: str
    doi: str


def skeleton(key: str) -> str:
    return key.split("-")[0]


@cache
def index() -> dict[frozenset[str], list[Publication]]:
    """By the skeletons of an amine and an aldehyde, oldest first."""
    found = defaultdict(list)
    with (files("coflab") / "data" / "published.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            found[frozenset((row["amine"], row["aldehyde"]))].append(Publication(row["name"], row["doi"]))
    return dict(found)


def published_as(keys: Iterable[str]) -> list[Publication]:
    """Of the COF that the monomers with these InChIKeys condense to."""
    return index().get(frozenset(map(skeleton, keys)), [])


def papers_using(key: str) -> int:
    """How many papers made a COF of the monomer with this InChIKey."""
    return len(_papers().get(skeleton(key), ()))


@cache
def _papers() -> dict[str, set[str]]:
    papers: dict[str, set[str]] = defaultdict(set)
    for pair, publications in index().items():
        for monomer in pair:
            papers[monomer] |= {one.doi.casefold() for one in publications}
    return papers
