"""Reading a recipe from words, with the solvents, catalysts and methods that it may name.

Start at `parse_recipe`. In `SOLVENTS`, `CATALYSTS` and `METHODS`, a spelling is a pattern for lower-case
text, besides the name itself, and the entries are in the order of a written recipe.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from coflab.domain.recipes import SEALED, TEXT_MARK, Recipe, in_hours
from coflab.domain.spelling import plain, quoted
from coflab.errors import LabError

NO_SOLVENT = "no solvent"
NO_CATALYST = "no catalyst"

# The kinds of solvent.
AROMATIC = "aromatic"
ETHER = "ether"
ALCOHOL = "alcohol"
POLAR = "polar aprotic"

# The kinds of catalyst.
WEAK_ACID = "weak acid"
STRONG_ACID = "strong acid"
LEWIS_ACID = "Lewis acid"
BASE = "base"
METHODS = {
    "microwave": r"mw|uw|microwaved|microwave[- ](assisted|heating|reactor)",
    "sonication": r"sonochemical|ultrasound|ultrasonic",
    "mechanochemical": r"ball[- ]?mill(ed|ing)?|grinding|ground|mortar",
    "ionothermal": "",
    "interfacial": "",
    "hydrothermal": "",
    "solvothermal": r"solvothermally",
    "reflux": r"reflux(ed|ing)",
    SEALED: r"(flame[- ])?sealed( (pyrex|glass))?( tube| ampo?ule)?|(pyrex|schlenk|pressure) tube|ampo?ule",
    "autoclave": r"teflon[- ]lined autoclave",
    "tube furnace": "",
    "open vial": r"open (flask|vessel)",
    "closed vial": r"(capped|sealed) vial",
    "stirred": r"stirring",
}


class Solvent(NamedTuple):
    """A solvent's kind, and a pattern for its other spellings."""

    kind: str
    spelt: str = ""


class Catalyst(NamedTuple):
    """A catalyst, or any other reagent that is not a monomer, with its usual amount."""

    kind: str
    spelt: str = ""
    molar_mass: float | None = None
    equivalents: float | None = None  # The usual amount for each linking group.
    share: float | None = None  # For a neat liquid, the usual volume for each volume of solvent.


SOLVENTS = {
    "NMP": Solvent(POLAR, r"(n|1)-methyl-?(2-)?pyrrolid(in)?one"),
    "DMAc": Solvent(POLAR, r"dma|(n,n-)?dimethyl ?acetamide"),
    "DMF": Solvent(POLAR, r"(n,n-)?dimethyl ?formamide"),
    "DMSO": Solvent(POLAR, r"dimethyl ?sul(f|ph)oxide"),
    "DMI": Solvent(POLAR, r"1,3-dimethyl-2-imidazolidinone"),
    "mesitylene": Solvent(AROMATIC, r"mes|mesit|1,3,5-trimethylbenzene"),
    "o-DCB": Solvent(AROMATIC, r"(o-?|ortho-|1,2-)?(dcb|dichlorobenzene)"),
    "toluene": Solvent(AROMATIC, r"tol|phme"),
    "xylene": Solvent(AROMATIC, r"xylenes"),
    "chlorobenzene": Solvent(AROMATIC, r"phcl"),
    "1,2,4-trichlorobenzene": Solvent(AROMATIC, r"1,2,4-tcb"),
    "nitrobenzene": Solvent(AROMATIC, r"phno2"),
    "benzonitrile": Solvent(AROMATIC, r"phcn"),
    "anisole": Solvent(AROMATIC, r"phome"),
    "m-cresol": Solvent(ALCOHOL, r"meta-cresol"),
    "1,4-dioxane": Solvent(ETHER, r"(p-|1[.,]4[- ]?)?diox(ane?)?"),
    "THF": Solvent(ETHER, r"tetrahydrofuran"),
    "n-butanol": Solvent(ALCOHOL, r"(n-?|1-)?(buoh|butanol|butyl alcohol)|butan-1-ol"),
    "tert-butanol": Solvent(ALCOHOL, r"(t-?|tert-)(buoh|butanol|butyl alcohol)"),
    "n-hexanol": Solvent(ALCOHOL, r"(1-)?hexanol"),
    "benzyl alcohol": Solvent(ALCOHOL, r"bnoh"),
    "isopropanol": Solvent(ALCOHOL, r"ipa|i-?proh|2-propanol|isopropyl alcohol"),
    "ethanol": Solvent(ALCOHOL, r"etoh"),
    "methanol": Solvent(ALCOHOL, r"meoh|ch3oh"),
    "ethylene glycol": Solvent(ALCOHOL),
    "acetonitrile": Solvent(POLAR, r"mecn|acn|ch3cn"),
    "acetone": Solvent(POLAR),
    "ethyl acetate": Solvent(ETHER, r"etoac"),
    "chloroform": Solvent("chlorinated", r"chcl3"),
    "dichloromethane": Solvent("chlorinated", r"dcm|ch2cl2"),
    "1,2-dichloroethane": Solvent("chlorinated", r"dce|dichloroethane"),
    "water": Solvent("water", r"h2o"),
    NO_SOLVENT: Solvent("none", r"solvent[- ]?(free|less)|without solvent"),
}
CATALYSTS = {
    "NaClO2": Catalyst("oxidant", r"sodium chlorite", 90.44, 11),
    "NaBH4": Catalyst("reductant", r"sodium borohydride", 37.83, 38),
    "S8": Catalyst("oxidant", r"(elemental )?sul(f|ph)ur"),
    "air as the oxidant": Catalyst("oxidant"),
    "acetic acid": Catalyst(WEAK_ACID, r"acoh|hoac|hac|ch3cooh|ch3co2h", 60.05, share=0.1),
    "formic acid": Catalyst(WEAK_ACID, r"hcooh|hco2h", 46.03, share=0.1),
    "benzoic anhydride": Catalyst(WEAK_ACID, r"bz2o", 226.23, 1),
    "benzoic acid": Catalyst(WEAK_ACID, r"phcooh|phco2h", 122.12, 1),
    "terephthalic acid": Catalyst(WEAK_ACID, "", 166.13, 1),
    "trifluoroacetic acid": Catalyst(STRONG_ACID, r"tfa|cf3cooh|cf3co2h", 114.02, share=0.2),
    "triflic acid": Catalyst(STRONG_ACID, r"tfoh|hotf|cf3so3h|trifluoromethanesulfonic acid", 150.08, 0.5),
    "PTSA": Catalyst(STRONG_ACID, r"p-?tsa|(p-?)?tsoh|(p-)?toluenesul(f|ph)onic acid", 172.2, 3),
    "HCl": Catalyst(STRONG_ACID, r"hydrochloric acid"),
    "Sc(OTf)3": Catalyst(LEWIS_ACID, r"scandium( ?\(iii\))? triflate", 492.16, 0.02),
    "BF3·OEt2": Catalyst(LEWIS_ACID, r"bf3[·.* -]?(oet2|et2o)", 141.93, 1),
    "ZnCl2": Catalyst(LEWIS_ACID, r"zinc chloride", 136.3, 2.5),
    "P2O5": Catalyst(LEWIS_ACID, r"phosphorus pentoxide", 141.94),
    "KOH": Catalyst(BASE, r"potassium hydroxide", 56.11, 1),
    "NaOH": Catalyst(BASE, r"sodium hydroxide", 40.0, 1),
    "Cs2CO3": Catalyst(BASE, r"ca?esium carbonate", 325.82, 1.5),
    "K2CO3": Catalyst(BASE, r"potassium carbonate", 138.21, 1.5),
    "NaOEt": Catalyst(BASE, r"etona|sodium ethoxide", 68.05, 1),
    "KOtBu": Catalyst(BASE, r"t-?buok|potassium tert-butoxide", 112.21, 1),
    "DBU": Catalyst(BASE, "", 152.24, 2),
    "piperidine": Catalyst(BASE, "", 85.15, 2),
    "pyrrolidine": Catalyst(BASE, "", 71.12, share=0.1),
    "dimethylamine": Catalyst(BASE, r"me2nh|hnme2", 45.08, 2),
    "triethylamine": Catalyst(BASE, r"et3n|net3", 101.19, 2),
    "isoquinoline": Catalyst(BASE, "", 129.16, share=0.05),
    "benzimidazole": Catalyst(BASE, "", 118.14, 1.5),
    "aniline": Catalyst("modulator", r"phnh2", 93.13, 1),
    "benzaldehyde": Catalyst("modulator", r"phcho", 106.12, 1),
    "2-methyl-2-butene": Catalyst("scavenger", "", 70.13, 100),
    NO_CATALYST: Catalyst("none", r"catalyst[- ]?free|without (catalyst|acid)|no acid|uncataly[sz]ed"),
}

ROOM_CELSIUS = 25.0
COLDEST = -200.0  # °C.
HOTTEST = 1000.0
MOST_CHARACTERS = 1000  # Anything longer is a whole procedure, and is kept as text.
SHORTEST = 1 / 3600  # Hours.
LONGEST = 24.0 * 365

_NUMBER = r"(?:\d{1,6}(?:\.\d{1,6})?|0,\d{1,6})"
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7}
_HOURS = {"s": 1 / 3600, "m": 1 / 60, "h": 1.0, "d": 24.0, "w": 168.0}
# An amount or a strength of a chemical, such as "6 M", "0.5 mL" or "glacial".
_AMOUNT = (
    rf"excess|glacial|aq(?:ueous|\.)?|({_NUMBER}) ?"
    r"(mol ?%|mol ?/ ?l|mmol|m[lg]|ul|m|eq(?:uiv(?:alents?)?)?\.?)(?![a-z0-9])"
)
_PLAIN_AMOUNT = _AMOUNT.replace(f"({_NUMBER})", _NUMBER).replace("(mol", "(?:mol")
_BY_VOLUME = r"(?:,? ?\(?(?:v[/:]v(?:[/:]v)?|by volume)\)?)?"
_RATIO = rf"{_NUMBER}(?: ?[:/] ?{_NUMBER})+"
# Where a piece may end. A comma between digits, as in 1,4-dioxane, is not such a place.
_ENDS = r"(?=$|[ ;]|,(?!\d)|(?<!\d),|\.(?: |$))"
# Words that start the work-up, after which nothing is part of the synthesis.
_WORK_UP = r"\b(wash|soxhlet|dried|drying|rins|filt[er]|activat|extract|work-?up|centrifug|exchang)"
_DENIAL = r"\b(not|no|without|instead|than|except|or|omit\w*|replac\w*)\b"
# The pattern of each kind of piece that needs no list of chemicals.
_SIMPLE = {
    "heat": rf"(?:t ?= ?)?(-?{_NUMBER}) ?(℃|[°o˚] ?c?|deg(?:rees?|\.)? ?c?|c|k)|r\.?t\.?"
    r"|(?:room|ambient) temp(?:erature|\.)?",
    "time": rf"(?:t ?= ?)?(0\.\d{{1,9}}|{_NUMBER}|(?:{'|'.join(_COUNTS)})(?= ))[ -]?"
    r"(s|sec(?:ond)?s?|min(?:ute)?s?|h|hrs?|hours?|d|days?|wks?|weeks?)",
    # These have no field, and cast no doubt on the words beside them.
    "remark": r"dry|anhydrous|degassed|overnight|undisturbed|static"
    r"|(?:[1-9] ?[x×] ?)?freeze-pump-thaw(?: cycles)?"
    r"|(?:under|in) (?:n2|nitrogen|ar|argon|vacuum|air)",
    "filler": r"in(?: an?)?|at|for|with|and|by|[+&@/]|heated|(?:as )?(?:the )?(?:solvents?|catalyst):?|cat\.",
}


class _Piece(NamedTuple):
    """A stretch of a recipe's text, and the kind of thing that it states."""

    kind: str  # One of `_SIMPLE`, "method", "mixture", "break" or "text".
    start: int
    end: int
    said: str


class _Chemical(NamedTuple):
    """One chemical of a mixture."""

    name: str
    strength: list[str]  # What holds at any scale, such as "6 M".
    millilitres: Fraction | None
    is_weighed: bool  # It has an amount that holds at one scale only.


class Dose(NamedTuple):
    """One of a recipe's catalysts, with its molarity and equivalents where they are stated."""

    name: str
    molarity: float | None
    equivalents: float | None


@lru_cache(maxsize=1024)
def parse_recipe(words: str) -> Recipe:
    """Return the recipe that the words give. `str` of the result reads back as the same recipe."""
    words, *noted = re.split(rf"(?i)(?<!\S){TEXT_MARK}", " ".join(words.split()), maxsplit=1)
    if len(words) > MOST_CHARACTERS:
        return Recipe(text=", ".join(filter(None, map(str.strip, [words, *noted]))))
    folded = "".join(map(_fold_letter, words))
    pieces = _doubtful_as_text(list(_pieces(folded)))
    solvents, catalyst, partly_read = _chemicals([piece for piece in pieces if piece.kind == "mixture"])
    methods = {_usual_name(piece.said, METHODS) for piece in pieces if piece.kind == "method"}
    kept = _leftover_text(pieces, partly_read, words) + [note.strip() for note in noted]
    return Recipe(
        solvents=solvents,
        catalyst=catalyst,
        celsius=next((_celsius(piece.said) for piece in pieces if piece.kind == "heat"), None),
        hours=next((_hours(piece.said) for piece in pieces if piece.kind == "time"), None),
        method=", ".join(name for name in METHODS if name in methods),
        text=", ".join(filter(None, kept)),
    )


def _fold_letter(letter: str) -> str:
    """Return the letter in plain lower case, unless that would move the places of the letters after it."""
    folded = plain(letter).lower()
    return folded if len(folded) == 1 else letter


def shares_of(recipe: Recipe) -> dict[str, float]:
    """Return each solvent's share of the volume. The shares are equal if the recipe gives no ratio."""
    names = recipe.solvents
    ratio = ""
    if ":" in names:
        names, _, ratio = names.rpartition(" ")
    solvents = [name for name in names.split("/") if name in SOLVENTS]
    if ratio:
        parts = [float(part) for part in ratio.split(":")]
    else:
        parts = [1.0] * len(solvents)
    return {name: part / sum(parts) for name, part in zip(solvents, parts, strict=False)}


def doses_of(recipe: Recipe) -> list[Dose]:
    """Return the recipe's known catalysts with their amounts. A mol% is converted to equivalents."""

    def stated(unit: str, said: str) -> float | None:
        if found := re.search(rf"([\d.e+-]+) {unit} ", said):
            return float(found[1])
        return None

    doses = []
    for said in re.split(", | and ", recipe.catalyst):
        equivalents: float | None
        if percent := stated("mol%", said):
            equivalents = percent / 100
        else:
            equivalents = stated("equiv", said)
        doses += [
            Dose(name, stated("M", said), equivalents)
            for name in CATALYSTS
            if f" {said}".endswith(f" {name}")
        ]
    return doses


@cache
def _spellings() -> dict[str, str]:
    """Return a pattern, with no capturing groups, for all the spellings of each chemical and method."""
    spelt = {name: solvent.spelt for name, solvent in SOLVENTS.items()}
    spelt |= {name: catalyst.spelt for name, catalyst in CATALYSTS.items()}
    spelt |= METHODS
    return {
        name: re.sub(r"(?<!\\)\((?!\?)", "(?:", "|".join(filter(None, [re.escape(name.lower()), pattern])))
        for name, pattern in spelt.items()
    }


def _usual_name(said: str, names: Mapping[str, object]) -> str:
    return next(name for name in names if re.fullmatch(_spellings()[name], said))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    """Return a pattern for each kind of piece. They are compiled late, since most commands read no recipe."""
    chemical = "|".join(_spellings()[name] for name in [*SOLVENTS, *CATALYSTS])
    amounts = rf"(?:{_PLAIN_AMOUNT})(?:,? (?:{_PLAIN_AMOUNT}))*"
    # An amount that follows with no brackets is the next chemical's, if there is one.
    trailing = rf" ?\({amounts}\)| {amounts}(?=$|[,;/]| ?\+| and | at | for )"
    member = rf"(?:(?:{_PLAIN_AMOUNT}) ?(?:of )?)*(?P<name>{chemical})(?![a-z0-9])(?:{trailing})?"
    any_member = member.replace("?P<name>", "?:")
    ratio = rf"\(?(?:v[/:]v ?[=,]? ?)?(?P<RATIO>{_RATIO}){_BY_VOLUME}\)?"
    mixture = (
        rf"(?:{ratio.replace('RATIO', 'before')} )?"
        rf"(?P<members>{any_member}(?:(?: ?[/:+] ?|-| and ){any_member})*)"
        rf"(?:(?:,? | ?= ?|(?=\()){ratio.replace('RATIO', 'after')})?"
    )
    methods = "|".join(_spellings()[name] for name in reversed(METHODS))
    kinds = {"mixture": mixture, "method": methods, **_SIMPLE}
    whole = {kind: re.compile(rf"(?:{pattern}){_ENDS}") for kind, pattern in kinds.items()}
    # "(120 °C, 3 d)" and "120 °C/3 d".
    heat, time = (f"(?:{_SIMPLE[kind]})" for kind in ("heat", "time"))
    return whole | {
        "heat": re.compile(rf"{heat}(?:{_ENDS}|(?=\)|/{time}))"),
        "time": re.compile(rf"{time}(?:{_ENDS}|(?=\)))"),
        "break": re.compile(rf"[,;]|[.)](?=[ ,;]|$)|\((?={heat}[ ,/)])|/(?={time})"),
        "text": re.compile(rf"(?:\([^()]*\)|\S)+?{_ENDS}"),
        "member": re.compile(member),
    }


def _pieces(folded: str) -> Iterator[_Piece]:
    """Cut the text into pieces, each of the first kind whose pattern fits."""
    at = 0
    patterns = _patterns()
    while True:
        if folded.startswith(" ", at):
            at += 1
        if at >= len(folded):
            return
        matches = ((kind, pattern.match(folded, at)) for kind, pattern in patterns.items())
        kind, found = next((kind, match) for kind, match in matches if match)
        yield _Piece(kind, at, found.end(), found[0])
        at = found.end()


def _doubtful_as_text(pieces: list[_Piece]) -> list[_Piece]:
    """Return the pieces, with those that may not mean what they seem to turned into text."""
    doubted: set[_Piece] = set()
    for _, group in groupby(pieces, lambda piece: piece.kind == "break"):
        clause = list(group)
        unknown = " ".join(piece.said for piece in clause if piece.kind == "text")
        if re.search(_WORK_UP, unknown):  # Its solvents and ovens follow, and are not the synthesis's.
            doubted.update(
                piece for piece in pieces if piece.start >= clause[0].start and piece.kind != "break"
            )
        if re.search(_DENIAL, unknown):
            doubted.update(clause)
        for pair in pairwise(clause):
            kinds = [piece.kind for piece in pair]
            is_range = kinds[0] == "text" and re.search(r"(\d|\bto|[-<>~])$", pair[0].said)
            # "Aniline hydrochloride" is no aniline, and "3 to 5 d" is not 5 d.
            if {*kinds} == {"text", "mixture"} or (is_range and kinds[1] in ("heat", "time")):
                doubted.update(pair)
    stages = [piece for piece in pieces if piece.kind in ("heat", "time") and piece not in doubted]
    if len(stages) > len({piece.kind for piece in stages}):
        doubted.update(stages)
    return _with_kind(pieces, doubted, "text")


def _with_kind(pieces: list[_Piece], chosen: set[_Piece], kind: str) -> list[_Piece]:
    """Return the pieces, with the chosen ones made of this kind."""
    changed = {piece: piece._replace(kind=kind) for piece in chosen}
    return [changed.get(piece, piece) for piece in pieces]


def _leftover_text(pieces: list[_Piece], partly_read: list[_Piece], words: str) -> list[str]:
    """Return the runs of words that no field holds in full, as they were typed."""
    kept = []
    # A full stop between two such runs may be that of "p. 12".
    pieces = _with_kind(pieces, {piece for piece in pieces if piece.said == "."}, "filler")
    for is_kept, group in groupby(
        pieces, lambda piece: piece.kind in ("text", "remark", "filler") or piece in partly_read
    ):
        run = list(group)
        telling = [piece for piece in run if piece.kind != "filler"]
        if is_kept and telling:
            kept.append(words[telling[0].start : telling[-1].end])
    if any(piece.kind not in ("filler", "break") for piece in pieces):
        return kept
    return [words.strip(" ;")]


def _chemicals(mixtures: list[_Piece]) -> tuple[str, str, list[_Piece]]:
    """Return the solvents, the catalysts, and the pieces that say more than those two do."""
    parts: list[tuple[str, Fraction | None, object]] = []  # A solvent, its part, and what that is a part of.
    catalysts = []
    partly_read = []
    of_solvents = []
    for piece in mixtures:
        found = _patterns()["mixture"].fullmatch(piece.said)
        assert found
        members = [_parse_chemical(match) for match in _patterns()["member"].finditer(found["members"])]
        ratio = [_number(text) for text in re.findall(_NUMBER, f"{found['before']} {found['after']}")]
        fits = len(ratio) == len(members) and all(ratio) and not (found["before"] and found["after"])
        for at, member in enumerate(members):
            if member.name in CATALYSTS:
                catalysts.append(member)
                continue
            if fits:
                parts.append((member.name, ratio[at], piece))
            else:
                parts.append((member.name, member.millilitres, "mL"))
            of_solvents.append(piece)
        has_lost_ratio = ratio and not (fits and all(member.name in SOLVENTS for member in members))
        has_lost_amount = any(
            member.is_weighed or (member.strength and member.name in SOLVENTS) for member in members
        )
        if has_lost_ratio or has_lost_amount:
            partly_read.append(piece)
    names = [name for name, _, _ in parts]
    has_ratio = all(part for _, part, _ in parts) and len({whole for *_, whole in parts}) == 1
    if not has_ratio and any(part for _, part, _ in parts):
        partly_read += of_solvents
    solvents = [name for name in SOLVENTS if name in names]
    totals = [sum(part or 0 for solvent, part, _ in parts if solvent == name) for name in solvents]
    named = {member.name for member in catalysts}
    if (NO_SOLVENT in solvents and len(solvents) > 1) or (NO_CATALYST in named and len(named) > 1):
        return "", "", mixtures
    solvent_text = "/".join(solvents)
    if has_ratio and len(solvents) > 1:
        solvent_text += f" {_lowest_terms(totals)}"
    return solvent_text, _catalyst_text(catalysts), partly_read


def _catalyst_text(catalysts: list[_Chemical]) -> str:
    """Write the catalysts with their strengths, as in "6 M acetic acid and aniline", in the usual order."""
    order = list(CATALYSTS)
    doses = {(order.index(member.name), " ".join([*member.strength, member.name])) for member in catalysts}
    names = [name for _, name in sorted(doses)]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _parse_chemical(found: re.Match[str]) -> _Chemical:
    """Return a chemical with the amounts that stand before and after its name."""
    before = found.string[found.start() : found.start("name")]
    after = found.string[found.end("name") : found.end()]
    strength = set()
    millilitres = None
    is_weighed = False
    for amount in re.finditer(_AMOUNT, f"{before} {after}"):
        number = _number(amount[1] or "1")
        unit = (amount[2] or "").replace(" ", "")
        if unit in ("ml", "ul", "mg", "mmol"):
            is_weighed = True
            millilitres = {"ml": number, "ul": number / 1000}.get(unit, millilitres)
        elif unit.startswith("eq"):
            strength.add(f"{_decimal(number)} equiv")
        elif unit == "mol%":
            strength.add(f"{_decimal(number)} mol%")
        elif unit:
            strength.add(f"{_decimal(number)} M")
        elif amount[0].startswith("aq"):
            strength.add("aqueous")
        else:
            strength.add(amount[0])
    if any(stated.endswith(" M") for stated in strength):
        strength.discard("aqueous")  # As a molarity is taken to be.
    return _Chemical(
        name=_usual_name(found["name"], SOLVENTS | CATALYSTS),
        strength=sorted(strength),
        millilitres=millilitres,
        is_weighed=is_weighed,
    )


def _number(text: str) -> Fraction:
    return Fraction(text.replace(",", "."))


def _decimal(number: Fraction) -> str:
    return f"{float(number):f}".rstrip("0").rstrip(".")


def _lowest_terms(parts: Sequence[Fraction | int]) -> str:
    common = math.lcm(*(part.denominator for part in parts))
    whole = [int(part * common) for part in parts]
    whole = [part // math.gcd(*whole) for part in whole]
    if max(whole) >= 10**6:
        raise LabError("The ratio of the solvents has too many digits.", "Round it, as in 4:1.")
    return ":".join(map(str, whole))


def _celsius(said: str) -> float:
    found = re.fullmatch(_SIMPLE["heat"], said)
    if not (found and found[1]):
        return ROOM_CELSIUS
    degrees = float(_number(found[1]))
    if found[2] == "k":
        degrees -= 273.15
    celsius = round(degrees, 2) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
    if not COLDEST <= celsius <= HOTTEST:
        raise LabError(f"No COF is made at {celsius:g} °C.", "Check the recipe's temperature.")
    return celsius


def _hours(said: str) -> float:
    found = re.fullmatch(_SIMPLE["time"], said)
    assert found
    hours = in_hours(_COUNTS.get(found[1]) or float(_number(found[1])), _HOURS[found[2][0]])
    if not SHORTEST <= hours <= LONGEST:
        raise LabError(f"{quoted(said)} is not the time of a synthesis.", "Give from a second to a year.")
    return hours
