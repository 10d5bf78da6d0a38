"""What the name of a monomer can mean, however it is spelt. It needs no RDKit."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from coflab.paths import data_text

SUGGESTIONS = 3
LIKENESS = 0.7  # The least similarity, by difflib, of a name that is suggested.

_MARKS = str.maketrans(
    dict.fromkeys("’‘′‵`´ʹʼ", "'")
    | dict.fromkeys('"”“″ʺ', "''")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\ufeff®™", "")
)
_LOCANTS = r"(?<![\d,'])(\d[\d,']*)"
_RINGS = (
    r"(benzene|biphenyl|naphthalene|anthracene|pyrene|stilbene|adamantane|furan|thiophene|pyridine|pyrazine"
    r"|pyrimidine|pyridazine|acridine|phenazine|\d[\d,']*(?:bipyridine|bithiophene|phenanthroline|triazine))"
)
# Rewritings that bring the variants of a name to one spelling. They run in order: the first few
# need the gaps between words, which are then closed.
_RULES = (
    (r"</?(?:i|em|sub|sup)>", ""),
    (r"\(-\)", "minus"),
    (r"(?<![a-z])(?:(o)rtho|(m)eta|(p)ara)(?=[- ]|phenylene)", r"\1\2\3"),
    (r"(?<![a-z])o[- ]*(?=phenylenediamine)", " 1,2"),
    (r"(?<![a-z])m[- ]*(?=phenylenediamine)", " 1,3"),
    (r"(?<![a-z])p[- ]*(?=phenylenediamine)", " 1,4"),
    (r"(?<![a-z])(?<!tri-)s(?:ym)?-(?=triazin)", "1,3,5"),
    (r"(?<=')[ ](?=')", ""),
    (r"(?<=[\d'])[-\s_,.;()\[\]{}^]+(?=\d)", "\0"),  # 1,3 is not 13.
    (r"[-\s_,.;()\[\]{}^]", ""),
    (r"\0", ","),
    (r"sulph", "sulf"),
    (r"carbox[y]?aldehyde", "carbaldehyde"),
    (r"(di|tri|tetra)aldehyde", r"\1carbaldehyde"),
    (r"phthal(?:dicarbal)?dehyde", "phthalaldehyde"),
    (r"tetramin", "tetraamin"),
    (r"benzenamine", "aniline"),
    (r"bis(?=aniline$|benzaldehyde$)", "di"),
    (r"(?:(tri)s|(tetra)kis)(?=aniline$|benzaldehyde$)", r"\1\2"),
    (r",?1,2(eth[ey]ne)diyl", r"\g<1>1,2diyl"),
    (r"(?<=\w)ethylene$", "ethene"),
    (r"(?:21h,?23h)?porph(?:ine|yrine?)$", "porphyrin"),
    (r"bipyridyl", "bipyridine"),
    (r"(?<![\d,'])1,1'(?=biphenyl)", ""),
    (r"phenylenediamine$", "benzenediamine"),
    # 1,4-benzenediamine and 1,4-diaminobenzene are benzene-1,4-diamine.
    (rf"{_LOCANTS}{_RINGS}((?:di|tri|tetra)(?:amine|carbaldehyde|carbohydrazide))$", r"\2\1\3"),
    (rf"{_LOCANTS}(di|tri|tetra)amino{_RINGS}$", r"\3\1\2amine"),
    (rf"{_LOCANTS}(di|tri|tetra)formyl{_RINGS}$", r"\3\1\2carbaldehyde"),
)

# Parents that an index names systematically, and most lists do not. Both number the ring alike.
_TRIVIAL_PARENTS = {
    "benzene1,4dicarbaldehyde": "terephthalaldehyde",
    "benzene1,3dicarbaldehyde": "isophthalaldehyde",
    "biphenyl4,4'diamine": "benzidine",
}

_SALT = (
    r"(?:hemi|mono|sesqui|di|tri|tetra|penta|hexa)?-?"
    r"(?:hydrochloride|hydrobromide|hydrate|sul(?:f|ph)ate|(?:sodium|potassium) salt)(?: salt)?"
)
_SUPPLIERS = (
    r"(?:sigma[- ]?)?aldrich|sigma|merck|fluka|vetec|tci(?: america| europe| chemicals)?|alfa(?: aesar)?"
    r"|acros(?: organics)?|(?:thermo )?(?:fisher|scientific)(?: scientific)?(?: chemicals?)?|vwr|abcr|strem"
    r"|fluorochem|bld ?(?:pharm)?|ambeed|combi-blocks|aladdin|macklin|adamas|j&k|wako|carl roth|ossila"
)
# What suppliers, indexes and people add to a name. None of it may change which compound is meant.
_GRADE = (
    r"(?:(?:min\.?|ca\.|approx\.?|n2h4|purity:?|assay:?) ?)?[≥>~=]* ?\d+(?:[.,]\d+)?"
    r"(?: ?- ?\d+(?:\.\d+)?)?\+? ?(?:wt\.? ?)?%\+?(?: ?\([a-z ,/+]{1,24}\))*"
    r"|(?:min\.? ?)?[≥>~=]* ?9\d(?:[.,]\d+)?\+? ?%\+?[ ,;(|].*"  # At that purity, no other compound follows.
    r"|(?:acs |analytical |laboratory )?reagent(?: grade|plus)?|for (?:cof )?(?:synthesis|analysis)|for cofs?"
    r"|(?:technical|analytical|synthesis|hplc)(?: grade)?|(?:trace metals |n2h4 )?basis"
    r"|acs|ar|gr|gc|nmr|tech\.?|purum|puriss\.?|p\.a\.|(?:extra )?pure"
    r"|purified(?: by sublimation)?|sublimed|zone[- ]refined|analytical standard"
    r"|recrystalli[sz]ed|anhydrous|free base|powder|flakes?|crystals|crystalline|solid|liquid|granular"
    r"|(?:aqueous )?(?:solution|soln\.?)|in (?:water|h2o)|aq\.?|w/w"
    r"|(?:\d ?[x×] ?)?(?:[1-9]\d*(?:[.,]\d+)?|0[.,]0*[1-9]\d*) ?(?:mg|g|kg|ml|l)"
    rf"|(?:from )?(?:{_SUPPLIERS})(?: #?[a-z]{{0,3}}\d[\w-]{{3,}})?"
    r"|cas(?: no\.?| rn)?:? ?\d+-\d\d-\d|(?:lot|batch|bottle|no\.) ?#? ?\w{0,3}\d[\w-]*|#\d+"
    r"|(?:old|new|spare|second)(?: bottle| batch)?|home-?made|in-house|synthesi[sz]ed|commercial"
    r"|[6-9a]ci|ca index name|\d:\d"
)
_FORM = (
    rf"(?i)(?:[ ,;(\[]+(?:{_GRADE})|[ ,;(\[-]+{_SALT}"
    r"|(?: ?[·•∙⋅.*×] ?| x ?|[ ,(-]+)(?:(?:\d(?:\.\d)?|x|n) ?)?(?:hcl|hbr|h2o|h2so4))[)\] ]*$"
)


def plain(name: str) -> str:
    """Return the name with keyboard primes, dashes and digits, single spaces, and Greek letters spelt out."""
    text = unicodedata.normalize("NFKC", name.translate(_MARKS)).translate(_MARKS)
    return " ".join(re.sub("[α-ωΑ-Ω]", lambda letter: _greek(letter[0]), text).split())


def _greek(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[-1].lower().replace("lamda", "lambda")


def spelling(name: str) -> str:
    """Return a form in which the variants of a name are equal. Locants, primes and stereodescriptors stay."""
    text = plain(name).casefold()
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text


def shortenings(name: str) -> Iterator[str]:
    """Yield the name, and then what is left as each salt, hydrate or grade is taken off its end."""
    name = plain(name)
    yield name
    while (form := re.search(_FORM, name)) and form.start():
        name = name[: form.start()]
        yield name


def uninverted(name: str) -> list[str]:
    """Return the usual word orders of a CAS index name such as "1,4-Benzenediamine, 2,5-dimethyl-".

    Any other name gives an empty list.
    """
    parts = re.fullmatch(r"(.+?), (.+)-", name)
    if parts is None:
        return []
    parents = [parts[1]]
    if trivial := _TRIVIAL_PARENTS.get(spelling(parts[1])):
        parents.append(trivial)
    return [f"{parts[2]}-{parent}" for parent in parents]


def without_form(name: str) -> tuple[str, str]:
    """Split a name into the compound and any salt, hydrate or grade, as in ("Hydrazine", "hydrate, 98%")."""
    names = list(shortenings(name))
    return names[-1], names[0].removeprefix(names[-1]).lstrip(" ,;-·•∙⋅.*×")


def is_cas(text: str) -> bool:
    """Return whether the text has the shape of a CAS number, and the right check digit."""
    number = re.fullmatch(r"([1-9][0-9]{1,6})-([0-9]{2})-([0-9])", plain(text))
    if number is None:
        return False
    digits = reversed(number[1] + number[2])
    return sum(place * int(digit) for place, digit in enumerate(digits, 1)) % 10 == int(number[3])


class Meaning(NamedTuple):
    """A compound that a name can mean, with its `identity` as `key`."""

    name: str
    abbreviation: str
    smiles: str
    key: str

    @property
    def in_library(self) -> bool:
        """Whether it is a built-in monomer. Only those have an abbreviation."""
        return bool(self.abbreviation)


def meanings(name: str) -> list[Meaning]:
    """Return each compound that a name, abbreviation or InChIKey can mean. With several, ask the user."""
    for shorter in shortenings(re.sub(r"^[≥>]? ?[0-9.]+ ?% ", "", name)):  # A purity may come first.
        for ordered in (shorter, *uninverted(shorter)):
            if found := _listed(ordered) or _glossed(ordered):
                return found
    return []


def did_you_mean(name: str, other_names: Iterable[str] = ()) -> list[str]:
    """Return the nearest known names, best first and one for each compound.

    They may be isomers of what was meant, so offer them and never assume one.
    """
    known = {spelt: entries[0] for spelt, entries in _index().items()}
    known |= {spelling(other): (other, other) for other in other_names}
    typed = spelling(without_form(name)[0])
    # Two swapped letters are the likeliest slip, but leave little of an abbreviation for difflib to match.
    swaps = [typed[:i] + typed[i + 1] + typed[i] + typed[i + 2 :] for i in range(len(typed) - 1)]
    swapped = [spelt for spelt in swaps if spelt in known]
    nearest: dict[str, str] = {}
    for spelt in swapped + get_close_matches(typed, known, 5 * SUGGESTIONS, LIKENESS):
        written, compound = known[spelt]
        nearest.setdefault(compound, written)
    return list(nearest.values())[:SUGGESTIONS]


def library_compounds() -> list[Meaning]:
    """Return the compounds that are built-in monomers."""
    return [compound for compound in _compounds().values() if compound.in_library]


@cache
def names_by_key() -> dict[str, list[str]]:
    """Return every listed name of each compound, by its `identity`."""
    names = defaultdict(list)
    for _, written, key in _rows("name_index.csv"):
        if written != key:
            names[key].append(written)
    return dict(names)


def library_keys() -> list[str]:
    """Return the `identity` of each built-in monomer."""
    return [compound.key for compound in library_compounds()]


def _listed(name: str) -> list[Meaning]:
    """Return the compounds that the index lists under this name's spelling."""
    entries = _index().get(spelling(name.removeprefix("InChIKey=")), [])
    # Tp is one compound and TP is two, so capitals count where they match a listed name.
    exact = [key for written, key in entries if _letters(written) == _letters(name)]
    return [_compounds()[key] for key in dict.fromkeys(exact or (key for _, key in entries))]


def _glossed(name: str) -> list[Meaning]:
    """Return what both parts of a name such as "terephthalaldehyde (PDA)" can mean."""
    parts = re.fullmatch(r"(.+?) \((.+)\)", name)
    if parts is None:
        return []
    return [meaning for meaning in meanings(parts[1]) if meaning in _listed(parts[2])]


def _letters(name: str) -> str:
    return re.sub("[^A-Za-z]", "", plain(name))


@cache
def _index() -> dict[str, list[tuple[str, str]]]:
    """Return, for each spelling, the names as they are listed and the keys of their compounds."""
    index = defaultdict(list)
    for spelt, written, key in _rows("name_index.csv"):
        index[spelt].append((written, key))
    return dict(index)


@cache
def _compounds() -> dict[str, Meaning]:
    return {meaning.key: meaning for meaning in map(Meaning._make, _rows("compound_index.csv"))}


def _rows(table: str) -> list[list[str]]:
    return list(csv.reader(data_text(table).splitlines()))[1:]
