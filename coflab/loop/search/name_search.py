"""What the words of a search mean: monomers in any order, and ids that a published COF has as its name."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from coflab.chem import catalogue
from coflab.chem.catalogue import published_namesake
from coflab.chem.monomer_names import library_compounds
from coflab.domain.spelling import cof_number
from coflab.errors import LabError
from coflab.loop.outputs.model_outputs import Namesake
from coflab.pool.base import NotYetHere, Pool

MOST_WORDS = 60  # Three systematic names have about 40, since each locant counts.
FILLERS = {"and", "with", "plus", "x", "cof", "cofs"}
_WORD = re.compile(r"[^\s+,;:/\\|&_·×‐‑‒–—−-]+")


class Term(NamedTuple):
    """A run of words that names something, with a mask of the pool's monomers that it can mean."""

    text: str
    monomers: np.ndarray
    is_whole_name: bool


def read_terms(pool: Pool, text: str, labels: Collection[str]) -> list[Term] | None:
    """Split a search into names of monomers, parts of such names, and lower-case `labels`, or return None.

    What separates two names also occurs inside them, as in "TAPB, benzene-1,3,5-tricarbaldehyde". So every
    split is tried, and the one with the fewest partial names wins, and then the one with the fewest terms.
    """
    words = list(_WORD.finditer(text))
    if len(words) > MOST_WORDS:
        raise LabError(f"That search has over {MOST_WORDS} words.", "Give the names of up to three monomers.")

    @cache
    def best_from(start: int) -> list[Term] | None:
        if start == len(words):
            return []
        splits = []
        if words[start][0].casefold() in FILLERS and (rest := best_from(start + 1)) is not None:
            splits.append(rest)
        for end in range(start, len(words)):
            rest = best_from(end + 1)
            if rest is None:
                continue
            if term := _term(pool, text[words[start].start() : words[end].end()], labels):
                splits.append([term, *rest])
        return min(splits, key=_split_cost, default=None)

    if whole := _term(pool, text, labels):  # A label may begin or end with a separator, as "Na+" does.
        return [whole]
    return best_from(0) or None


def _term(pool: Pool, typed: str, labels: Collection[str]) -> Term | None:
    """Return what these words name, or None. A whole name hides the longer names that contain it."""
    if keys := {monomer.key for monomer in pool.known_as(typed)}:
        return Term(typed, np.array([monomer.key in keys for monomer in pool.monomers]), is_whole_name=True)
    part = typed.casefold()
    if part not in labels:
        part = part.strip("()")
    holders = np.zeros(len(pool.monomers), dtype=bool)
    if any(map(str.isalpha, part)):  # A number alone is an id, and not a locant.
        holders[:] = [
            part in f"{monomer.abbreviation}\n{monomer.name}".casefold() for monomer in pool.monomers
        ]
    if part in labels or holders.any():
        return Term(part, holders, is_whole_name=part in labels)
    return None


def _split_cost(terms: list[Term]) -> tuple[int, int]:
    """Return the number of partial names in a split, and the number of its terms."""
    return sum(not term.is_whole_name for term in terms), len(terms)


def namesake(pool: Pool, number: int | None) -> Namesake | None:
    """Return the published COF whose name is this id of ours, or None if there is none or it is ours."""
    if not (number and pool.problem.linkages):
        return None
    description = published_namesake(number)
    if number not in _published_by_number():
        if not description:
            return None
        return Namesake(pool.label(number), description)
    skeletons, paper = _published_by_number()[number]
    known = {catalogue.skeleton(monomer.key): monomer.smiles for monomer in library_compounds()}
    known |= {catalogue.skeleton(monomer.key): monomer.smiles for monomer in pool.monomers}
    id = None
    monomers = None
    if skeletons <= known.keys():
        monomers = " + ".join(known[skeleton] for skeleton in sorted(skeletons))
        with suppress(NotYetHere):
            id = pool.label(pool.find(monomers))
    if id == pool.label(number):
        return None
    return Namesake(pool.label(number), description, doi=paper.doi, id=id, monomers=monomers)


@cache
def _published_by_number() -> dict[int, tuple[frozenset[str], catalogue.Publication]]:
    """Return the monomers and the first paper of each COF that was published as COF-<number>."""
    found: dict[int, tuple[frozenset[str], catalogue.Publication]] = {}
    for (_, skeletons), papers in catalogue.index().items():
        for paper in papers:
            if paper.name.startswith("COF") and (number := cof_number(paper.name)):
                found.setdefault(number, (skeletons, paper))
    return found
