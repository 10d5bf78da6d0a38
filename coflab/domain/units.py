"""Units, rates as papers print them, and exact conversion to the units that coflab keeps.

`parse_unit` reads a unit, a `Measure` reads a quantity such as a volume, and `parse_rate` reads a rate.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import isfinite, prod

from coflab import limits
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.spelling import (
    DIGITS,
    NUMBER,
    POWER,
    currency_last,
    keyword,
    not_a_number,
    parse_number,
    plain,
    quoted,
    split_quantity,
)
from coflab.errors import LabError

# Units.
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

# Rates.
RATE_UNIT = "µmol/h/g"

_PLUS_MINUS = re.compile(r"(?i)\+ ?/? ?-|(?<=\()s\.?[de]\.?m? ?[=:]? ?(?=[0-9])")
_BOUND = re.compile(r"(?i)(?:(?P<below><=?|[≤⩽]|below|less than)|(?P<above>>=?|[≥⩾])|[~∼≈]|ca\.?|about) ?")
_UNIT = r"[^0-9.,± ][^±]*?"
_ERROR = rf"± ?(?P<error>{NUMBER}) ?(?P<percent>%)?"
_FORMS = [
    rf"(?P<value>{NUMBER}) ?\((?P<last>(?P<error>{DIGITS}))\)(?P<power>{POWER})? ?(?P<unit>{_UNIT})?",
    rf"(?P<value>{NUMBER}) ?(?P<unit>{_UNIT})?",
    rf"\((?P<value>{NUMBER}) ?± ?(?P<error>{NUMBER}) ?\)(?P<power>{POWER})? ?(?P<unit>{_UNIT})?",
    rf"(?P<value>{NUMBER}) ?\({_ERROR}\) ?(?P<unit>{_UNIT})?",
    rf"(?P<value>{NUMBER}) ?(?P<first>{_UNIT})? ?{_ERROR} ?(?P<unit>{_UNIT})?",
]
# Nearly every cell of a long sheet has this form, which needs no respelling.
_USUAL = re.compile(r"([0-9][0-9.,]{0,40})(?: ± ([0-9][0-9.,]{0,40}))?(?: ([µμumn].{2,30}))?")
_UNDETECTED = re.compile(r"n\.? ?d|b\.?d\.?l|(< ?|below )?(lod|loq|dl)|not detect.*|below detect.*|traces?")
_COUNT = re.compile(
    r"(?i)[,;]? ?\((?:mean[^)]*, ?)?n ?= ?[0-9]+\)|[,;]? n ?= ?[0-9]+|[,;] ?n ?= ?[0-9]+(?=\))"
)
_SEVERAL = re.compile(r"[0-9][0-9.,]*(?:(?: / |; )[0-9][0-9.,]*)+")
_THE_LIMIT = 'the detection limit, such as "<50"'
_LONGEST = 200  # A rate with its error and unit, spelt out in words, is half of this.


@dataclass(frozen=True)
class Unit:
    """A unit such as µmol/g/h: `of` amount, `per` mass and time, with its `size` in mol, g, L and h."""

    of: str
    per: frozenset[str]
    size: Fraction


@dataclass(frozen=True)
class Rate:
    """A result. With `bound` "<", the true value is somewhere below `value`."""

    value: float
    error: float | None = None
    bound: str | None = None

    def times(self, factor: Fraction) -> "Rate":
        """Return the result with its value and error multiplied by `factor`."""
        return Rate(scaled(self.value, factor), self.error and scaled(self.error, factor), self.bound)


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


def parse_rate(
    text: str,
    *,
    unit: str | None = None,
    decimal: str | None = None,
    volume_ml: float | None = None,
    mass_mg: float | None = None,
    reaction: Reaction = H2O2,
) -> Rate:
    """Read a rate, and convert it to µmol h⁻¹ g⁻¹.

    A unit in the text overrides `unit`. With neither, the rate is taken to be in µmol h⁻¹ g⁻¹ already.
    """
    rate, written_unit = split_rate(text, decimal)
    if (written_unit or unit or RATE_UNIT) != RATE_UNIT:
        rate = rate.times(rate_factor(written_unit or unit, volume_ml, mass_mg, reaction))
    if rate.value < 0:
        fix = f"Check its sign; if no {reaction.product} was found, write 0 or {_THE_LIMIT}."
        raise LabError(f"The rate {quoted(text)} is negative.", fix)
    if rate.bound and rate.value == 0:
        raise LabError(f"No rate is below zero, as {quoted(text)} would be.", f"Write {_THE_LIMIT}.")
    return within_limit(rate)


def parse_value(text: str, *, decimal: str | None = None, own_unit: str = "") -> Rate:
    """Read a result for a user's own pool, which may be negative. It may end in `own_unit`, and no other."""
    rate, unit = split_rate(text, decimal)
    if unit and unit != own_unit:
        raise LabError(f"{quoted(text)} is not a plain number.", "A pool's values have no unit: omit it.")
    if abs(rate.value) > limits.VALUE:
        raise LabError(f"{quoted(text)} is over the limit of {limits.VALUE:g}.", "Record its logarithm.")
    return rate


def within_limit(rate: Rate) -> Rate:
    """Return the rate, or refuse one that is far too high to be real."""
    if not rate.value <= limits.RATE:
        cause = f"A rate of {rate.value:.4g} µmol h⁻¹ g⁻¹ is over the limit of {limits.RATE:,.0f}"
        raise LabError(f"{cause}, far above any published rate.", "Check the unit and the decimal mark.")
    return rate


@lru_cache(maxsize=1024)
def is_rate_unit(unit: str, reaction: Reaction = H2O2) -> bool:
    """Return whether the unit is product per time, though it may still need a volume or a mass."""
    parsed = product_unit(unit, reaction)
    return parsed is not None and {"time"} <= parsed.per <= {"time", "mass", "volume"}


@lru_cache(maxsize=1024)
def rate_factor(
    unit: str, volume_ml: float | None = None, mass_mg: float | None = None, reaction: Reaction = H2O2
) -> Fraction:
    """Return the factor that converts a rate in `unit` to µmol h⁻¹ g⁻¹."""
    parsed = product_unit(unit, reaction)
    shown = quoted(re.sub(r"\bu(?=[mMg])", "µ", unit))
    if not parsed or not is_rate_unit(unit, reaction):
        raise _not_a_rate_unit(unit, shown, reaction)
    factor = in_moles(parsed, reaction) * 10**6
    missing = []
    if "volume" in parsed.per:
        if volume_ml and 0 < volume_ml < float("inf"):
            factor *= exact(volume_ml) / 1000
        else:
            missing.append("the volume")
    if "mass" not in parsed.per:
        if mass_mg and 0 < mass_mg < float("inf"):
            factor /= exact(mass_mg) / 1000
        else:
            missing.append("the catalyst mass")
    if missing:
        pronoun = "them" if len(missing) > 1 else "it"
        fix = f"Give {pronoun}, or write the rate in {RATE_UNIT}."
        raise LabError(f"A rate in {shown} cannot be converted without {' and '.join(missing)}.", fix)
    return factor


def _not_a_rate_unit(unit: str, shown: str, reaction: Reaction) -> LabError:
    """Return the refusal for a unit that cannot be converted, with the likeliest cause."""
    if reaction.is_gas:
        parsed = parse_unit(without_product(unit, reaction))
        if parsed and parsed.of == "volume":
            cause = f"A rate in {shown} depends on the temperature and pressure of the gas."
            return LabError(
                cause, "Convert it: at 1 atm, 1 mL is 40.87 µmol at 25 °C and 44.61 µmol at 0 °C."
            )
    if reaction.rival_in(keyword(unit)):
        return LabError(f"{shown} is not of {reaction.product}, which this campaign is for.", "Check it.")
    fix = "Use one like µmol/h/g or mmol g-1 h-1."
    if not unit.isascii():
        fix += " If its letters look wrong, give $encoding."
    return LabError(f"{shown} is not a unit of rate.", fix)


def says_undetected(text: str) -> bool:
    """Return whether the text is a word such as "n.d." or "trace", which gives no number."""
    return not text[:1].isdigit() and _UNDETECTED.fullmatch(keyword(text)) is not None


def split_rate(text: str, decimal: str | None = None) -> tuple[Rate, str]:
    """Return the value, error and bound as written, and the unit written with them ("" if there is none)."""
    usual = _USUAL.fullmatch(text)
    if usual and (not usual[3] or is_rate_unit(usual[3])):
        error = None
        if usual[2]:
            error = parse_number(usual[2], decimal)
        return Rate(parse_number(usual[1], decimal), error), usual[3] or ""
    if len(text) > _LONGEST:
        raise not_a_number(text)
    if says_undetected(text):
        raise LabError(f"{quoted(text)} gives no number.", f"Write {_THE_LIMIT}.")
    if _SEVERAL.fullmatch(text):
        fix = 'Give each its own row, or for replicates its own column: "run 1", "run 2".'
        raise LabError(f"{quoted(text)} holds several numbers.", fix)
    rest, bound = _split_bound(text)
    parts = _parts_of(rest)
    unit = parts.get("unit") or parts.get("first", "")
    if not parts or re.match(r"[-/:^]? ?[0-9]", unit) or re.fullmatch(r"-[A-Z][a-z]{2}", unit):
        raise not_a_number(text)
    if "first" in parts and parse_unit(parts["first"]) != parse_unit(unit):
        raise LabError(f"{quoted(text)} has two units.", "Give the value and its error in the same one.")
    value = parse_number(parts["value"] + parts.get("power", ""), decimal)
    return Rate(value, _error(text, parts, value, decimal), bound), unit


def _parts_of(text: str) -> dict[str, str]:
    """Return the named parts of the first of `_FORMS` that fits the text, or none if no form fits."""
    for form in _FORMS:
        if match := re.fullmatch(form, text):
            return {name: part for name, part in match.groupdict().items() if part}
    return {}


def _split_bound(text: str) -> tuple[str, str | None]:
    """Return the text in plain spelling without its leading sign, and "<" if it is an upper limit."""
    rest = _COUNT.sub("", _PLUS_MINUS.sub("±", currency_last(plain(text))))
    sign = _BOUND.match(rest)
    if not sign:
        return rest, None
    if sign["above"]:
        fix = "Dilute the sample and measure again, or record the number itself and say so in the note."
        raise LabError(f"{quoted(text)} is only a lower limit, which cannot be modelled.", fix)
    bound = "<" if sign["below"] else None
    return rest[sign.end() :], bound


def _error(text: str, parts: dict[str, str], value: float, decimal: str | None) -> float | None:
    """Return the absolute error from the `parts` that one of `_FORMS` matched, if they include one."""
    if "error" not in parts:
        return None
    if re.search(POWER, parts["error"]) and not re.search(POWER, parts["value"]):
        cause = f"In {quoted(text)} the power of ten may belong to the error or to both numbers."
        raise LabError(cause, "Use brackets, as in (1.36 ± 0.03)e3.")
    error = parse_number(parts["error"] + parts.get("power", ""), decimal)
    if parts.get("last", "").isdigit():
        # Bare digits in brackets are the value's last ones, so 6.94(20) is 6.94 ± 0.20.
        digits = int(re.sub("[^0-9]", "", parts["value"]))
        whole = abs(parse_number(parts["value"], decimal))
        if digits:
            return scaled(error, exact(whole) / digits)
        return error
    if error < 0:
        raise LabError(f"The error in {quoted(text)} is negative.", "Write it like 1360 ± 30.")
    if "percent" in parts:
        return scaled(error, abs(exact(value)) / 100)
    return error
