"""Rates as papers print them, converted to µmol h⁻¹ g⁻¹."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from coflab import limits
from coflab.domain.numbers import DIGITS, NUMBER, POWER, currency_last, not_a_number, parse_number
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.spelling import keyword, plain, quoted
from coflab.domain.units import exact, in_moles, parse_unit, product_unit, scaled, without_product
from coflab.errors import LabError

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
class Rate:
    """A result. With `bound` "<", the true value is somewhere below `value`."""

    value: float
    error: float | None = None
    bound: str | None = None

    def times(self, factor: Fraction) -> "Rate":
        """Return the result with its value and error multiplied by `factor`."""
        return Rate(scaled(self.value, factor), self.error and scaled(self.error, factor), self.bound)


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
