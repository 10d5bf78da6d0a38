"""What the name of a monomer can mean. Needs no RDKit: scripts/index_names.py has worked out the keys."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from coflab.chem.catalogue.spellings import plain, shortenings, spelling, uninverted, without_form

SUGGESTIONS, LIKENESS = 3, 0.7


class Meaning(NamedTuple):
    """A compound, with its `identity` as `key`. One outside the built-in library has no abbreviation."""

    name: str
    abbreviation: str
    smiles: str
    key: str

    @property
    def in_library(self) -> bool:
        return bool(self.abbreviation)


def meanings(name: str) -> list[Meaning]:
    """Each compound that a name, abbreviation or InChIKey can mean. More than one is a question to ask."""
    for shorter in shortenings(re.sub(r"^[≥>]? ?[0-9.]+ ?% ", "", name)):  # A purity may come first.
        for ordered in (shorter, *uninverted(shorter)):
            if found := _listed(ordered) or _glossed(ordered):
                return found
    return []


def did_you_mean(name: str, other_names: Iterable[str] = ()) -> list[str]:
    """The nearest known names, best first and one for a compound. They may be isomers: ask, never assume."""
    known = {spelt: entries[0] for spelt, entries in _index().items()}
    known |= {spelling(other): (other, other) for other in other_names}
    nearest: dict[str, str] = {}
    for spelt in get_close_matches(spelling(without_form(name)[0]), known, 5 * SUGGESTIONS, LIKENESS):
        written, compound = known[spelt]
        nearest.setdefault(compound, written)
    return list(nearest.values())[:SUGGESTIONS]


def library_compounds() -> list[Meaning]:
    return [compound for compound in _compounds().values() if compound.in_library]


def library_keys() -> list[str]:
    return [compound.key for compound in library_compounds()]


def _listed(name: str) -> list[Meaning]:
    entries = _index().get(spelling(name.removeprefix("InChIKey=")), [])
    # Tp is one compound and TP is two, so capitals count where they match a listed name.
    exact = [key for written, key in entries if _letters(written) == _letters(name)]
    return [_compounds()[key] for key in dict.fromkeys(exact or (key for _, key in entries))]


def _glossed(name: str) -> list[Meaning]:
    """Of "terephthalaldehyde (PDA)": what both parts can mean."""
    parts = re.fullmatch(r"(.+?) \((.+)\)", name)
    if parts is None:
        return []
    return [meaning for meaning in meanings(parts[1]) if meaning in _listed(parts[2])]


def _letters(name: str) -> str:
    return re.sub("[^A-Za-z]", "", plain(name))


@cache
def _index() -> dict[str, list[tuple[str, str]]]:
    """By spelling: the name as it is listed, and the key of a compound."""
    index = defaultdict(list)
    for spelt, written, key in _rows("name_index.csv"):
        index[spelt].append((written, key))
    return dict(index)


@cache
def _compounds() -> dict[str, Meaning]:
    return {meaning.key: meaning for meaning in map(Meaning._make, _rows("compound_index.csv"))}


def _rows(table: str) -> list[list[str]]:
    with (files("coflab") / "data" / table).open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]
