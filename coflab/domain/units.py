"""Units, and exact conversion to the ones that coflab keeps."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import isfinite, prod

from coflab.domain.numbers import split_quantity
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.spelling import keyword, plain, quoted
from coflab.errors import LabError

_PREFIXES = {
    "": Fraction(1),
    "k": Fraction(1000),
    **dict.fromkeys(["m", "milli"], Fraction(1, 10**3)),
    **dict.fromkeys(["u", "micro"], Fraction(1, 10**6)),
    **dict.fromkeys(["n", "nano"], Fraction(1, 10**9)),
}
_PREFIX = "(?P<prefix>milli|micro|nano|[kmun]|)"
# Each symbol's dimension, and its size in mol, g, L, h or mol/L. Longer spellings come first.
_SYMBOLS = [
    (re.compile(pattern), dimension, Fraction(size))
    for pattern, dimension, size in [
        ("min(ute)?s?", "time", "1/60"),
        ("hours?|hrs?|h", "time", "1"),
        ("sec(ond)?s?|s", "time", "1/3600"),
        ("days?|d", "time", "24"),
        ("weeks?|wks?|w", "time", "168"),
        ("months?", "time", "720"),
        (_PREFIX + "molar", "molarity", "1"),
        (_PREFIX + "mol(es?)?", "amount", "1"),
        (_PREFIX + "(grams?|g)", "mass", "1"),
        (_PREFIX + "(lit(re|er)s?|l)", "volume", "1"),
        (r"cm\^?-?3|cc", "volume", "1/1000"),
        (r"dm\^?-?3", "volume", "1"),
        (_PREFIX + "m", "molarity", "1"),
    ]
]
_FILLER = re.compile(r"h2o2|(photo)?cat(alyst|al)?|cof|\b(of|per|in)\b")
_BETWEEN = re.compile(r"(?:\^? ?[({]?- ?\^?1(?![0-9])|[ /.·*×()\[\]{},:]|-(?=[a-z]))*")
_MARKUP = re.compile(r"\\\+|\$|</?su[pb]>")  # Origin, LaTeX and HTML.
_OTHER_UNIT = re.compile(r"%|mol|^e?v\b|^°|^[$€£¥]|^(usd|eur|gbp|cny)\b")
_PER_PORTION = re.compile(r"(?<=\S)(?: per | ?/ ?)\(?([0-9]{1,3}(?:\.[0-9]{1,2})?) ?(?=mg(?![a-z]))")
_POWER_OF_TEN = re.compile(r"10\^(-?[0-9]) ")
# After any other sign, such as the ? of a garbled µ, "mol" would be a million times too much.
_STARTS_UNIT = re.compile(
    r"(?i)(?<![^\s(\[{/_,:;=0-9])(?:(?:[umn]|micro|milli|nano)?mol|[umn][gm](?![a-z])|ppm)"
)
_WORD_END = re.compile(r"[^\W_]+[)\]}$]*")
_LONGEST_UNIT = 80


@dataclass(frozen=True)
class Unit:
    """A unit such as µmol/g/h: `of` amount, `per` mass and time, with its `size` in mol, g, L and h."""

    of: str
    per: frozenset[str]
    size: Fraction


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit | None:
    """Read a unit, or return None if any part of it is unknown.

    Every symbol after the first divides. No unit here has two factors on top, and so `µmol/g/h`,
    `µmol/(g·h)`, `µmol g⁻¹ h⁻¹` and a heading's `umol_g_h` need no separate rules. A power of ten may stand
    in front, as in `10^3 µmol/g/h`, and a number before a mass that divides, as in `µmol/h per 5 mg`.
    """
    scale = Fraction(1)
    if power := _POWER_OF_TEN.match(plain(text)):
        scale = Fraction(10) ** int(power[1])
        text = plain(text)[power.end() :]
    text = _MARKUP.sub("", keyword(text)).replace("_", " ").replace("ppm", "mg/l")
    if (portion := _PER_PORTION.search(text)) and Fraction(portion[1]):
        scale /= Fraction(portion[1])
        text = f"{text[: portion.start()]}/{text[portion.end() :]}"
    text = _FILLER.sub(" ", text)
    if len(text) > _LONGEST_UNIT:
        return None
    text = text.lstrip(" ([{/,:")
    found: list[tuple[str, Fraction]] = []
    while text:
        for pattern, dimension, size in _SYMBOLS:
            if symbol := pattern.match(text):
                found.append((dimension, size * _PREFIXES[symbol.groupdict().get("prefix", "")]))
                text = _BETWEEN.sub("", text[symbol.end() :], count=1)
                break
        else:
            return None
    per = dict(found[1:])
    if not found or len(per) < len(found) - 1:
        return None
    of, size = found[0]
    return Unit(of, frozenset(per), scale * size / prod(per.values()))


def find_unit(text: str, fits: Callable[[str], bool], start: int = 0) -> slice | None:
    """Return where the first unit of product that `fits` stands in plain text, with as many words as fit."""
    for first in _STARTS_UNIT.finditer(text, start):
        words = _WORD_END.finditer(text, first.start(), first.start() + _LONGEST_UNIT)
        for word in reversed(list(words)):
            unit = text[first.start() : word.end()]
            # A bracket that closes here may have been opened before the unit.
            while unit[-1] in ")]" and unit.count(")") + unit.count("]") > unit.count("(") + unit.count("["):
                unit = unit[:-1]
            if keyword(word[0]) not in ("in", "of", "per") and fits(unit):
                return slice(first.start(), first.start() + len(unit))
    return None


@lru_cache(maxsize=1024)
def without_product(unit: str, reaction: Reaction) -> str:
    """Drop the product's name from a unit such as "µmol H2/g/h". `parse_unit` itself skips "H2O2"."""
    if reaction == H2O2:
        return unit
    bare, count = re.subn(rf"(?i)[ _(]*(?:of )?{reaction.spelt}\)?(?![a-z0-9])", " ", plain(unit))
    if count and parse_unit(bare):
        return bare.strip()
    return unit


def product_unit(text: str, reaction: Reaction = H2O2) -> Unit | None:
    """Read a unit as an amount or a mass of the product. Return None unless it is moles, molarity or mass."""
    words = keyword(text)
    # For a gas, ppm is a share of the headspace, and not mg/L.
    if reaction != H2O2 and ("h2o2" in words or (reaction.is_gas and "ppm" in words)):
        return None
    match parse_unit(without_product(text, reaction)):
        case Unit("molarity", per, size) if "volume" not in per:
            return Unit("amount", per | {"volume"}, size)
        case Unit("amount" | "mass") as unit:
            return unit
    return None


def in_moles(unit: Unit, reaction: Reaction) -> Fraction:
    """Return the size of a unit of the product, with any mass of the product converted to moles."""
    if unit.of == "amount":
        return unit.size
    if not reaction.molar_mass:
        cause = (
            f"The molar mass of {reaction.product} is not known here, so a mass of it cannot be converted."
        )
        raise LabError(cause, "Give it in µmol or mmol.")
    return unit.size / exact(reaction.molar_mass)


def looks_like_unit(text: str) -> bool:
    """Return whether the text is a unit of any kind, including %, eV, degrees and currencies."""
    return bool(parse_unit(text) or _OTHER_UNIT.search(keyword(text)))


def exact(value: float) -> Fraction:
    """Return the decimal that the number prints as, so that 6.94 × 1000 is 6940 and not 6940.000000000001."""
    return Fraction(Decimal(repr(float(value))))


def scaled(value: float, factor: Fraction) -> float:
    """Return `value` times `factor`, rounded only once."""
    if factor.numerator == factor.denominator:
        return value
    product = float(Decimal(repr(float(value))) * factor.numerator / factor.denominator)
    if not isfinite(product):
        raise LabError(f"{value:g} is too large a number for its unit.", "Check its exponent.")
    return product


@lru_cache(maxsize=1024)
def _factor(unit: str, into: str) -> Fraction | None:
    """Return the factor from one unit to the other, or None if they measure different things."""
    given, target = parse_unit(unit), parse_unit(into)
    if given and target and (given.of, given.per) == (target.of, target.per):
        return given.size / target.size
    return None


@dataclass(frozen=True, eq=False)
class Measure:
    """A kind of quantity, and the unit that it is kept in."""

    name: str
    unit: str
    choices: str

    def accepts(self, unit: str) -> bool:
        """Return whether `unit` measures this kind of quantity."""
        return _factor(unit, self.unit) is not None

    def parse(self, text: str, unit: str = "", decimal: str | None = None) -> float:
        """Read a quantity, and convert it to this measure's unit. A unit in the text overrides `unit`."""
        value, own = split_quantity(text, decimal)
        unit = own or unit or self.unit
        if (factor := _factor(unit, self.unit)) is None:
            raise LabError(f"{quoted(unit)} is not a unit of {self.name}.", f"Use {self.choices}.")
        if value < 0:
            raise LabError(f"The {self.name} {quoted(text)} is negative.", "Check its sign.")
        return scaled(value, factor)

    def parse_positive(self, text: str, unit: str = "", decimal: str | None = None) -> float:
        """Read a quantity as `parse` does, but refuse zero."""
        value = self.parse(text, unit, decimal)
        if value == 0:
            raise LabError(f"The {self.name} cannot be zero.", f"Give the real {self.name}, in {self.unit}.")
        return value


TIME = Measure("time", "min", "min, s or h")
VOLUME = Measure("volume", "mL", "mL, µL or L")
MASS = Measure("catalyst mass", "mg", "mg, µg or g")
LOADING = Measure("catalyst loading", "g/L", "g/L, mg/mL or mg/L")
LEAD_TIME = Measure("lead time", "days", "days, weeks or months")
