"""The result of a quick test as people write it, in the unit of its tier."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from coflab import limits
from coflab.domain.rates import RATE_UNIT, is_rate_unit, says_undetected, split_rate
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import keyword, quoted
from coflab.domain.units import in_moles, product_unit
from coflab.errors import LabError

NO_SOLID = "no solid"
_NO_SOLID = re.compile(r"no[-_ ]?(solids?|precipitate|ppt|powder|cof)( formed)?|clear solution|n\.?s")


class QuickResult(NamedTuple):
    """What one quick test gave. There is no `value` if it gave no solid."""

    value: float | None
    bound: str | None = None


def says_no_solid(text: str) -> bool:
    """Return whether the whole text says that nothing formed that could be assayed."""
    return _NO_SOLID.fullmatch(keyword(text)) is not None


def parse_quick(
    text: str, unit: str, reaction: Reaction | None, *, written_in: str = "", decimal: str | None = None
) -> QuickResult:
    """Read a result, and convert it to the tier's `unit`.

    `written_in` is the unit of a number that names none, if that is not the tier's. `reaction` is None for a
    user's own pool, whose values may be negative.
    """
    if says_no_solid(text):
        return QuickResult(None)
    if not (re.search("[0-9]", text) or says_undetected(text)):
        fix = f'Give a number or "{NO_SOLID}". For a test that was lost, give nothing, and it stays pending.'
        raise LabError(f"{quoted(text)} is not the result of a test.", fix)
    found, own_unit = split_rate(text, decimal)
    found = replace(found, error=None).times(unit_factor(own_unit or written_in, unit, reaction))
    if abs(found.value) > limits.VALUE:
        raise LabError(f"{quoted(text)} is over the limit of {limits.VALUE:g}.", "Check its exponent.")
    if reaction and (found.value < 0 or (found.bound and found.value == 0)):
        fix = f'If no {reaction.product} was found, write 0 or the detection limit, such as "<5".'
        raise LabError(f"The result {quoted(text)} is below zero.", fix)
    return QuickResult(found.value, found.bound)


def unit_factor(written: str, unit: str, reaction: Reaction | None) -> Fraction:
    """Return the factor from the `written` unit to the tier's, and refuse one that measures another thing."""
    if not written or keyword(written) == keyword(unit):
        return Fraction(1)
    if reaction:
        target = unit
        if not unit and is_rate_unit(written, reaction):
            target = RATE_UNIT  # Here as everywhere, a rate with no unit is in µmol/h/g.
        given, wanted = product_unit(written, reaction), product_unit(target, reaction)
        if given and wanted and given.per == wanted.per:
            return in_moles(given, reaction) / in_moles(wanted, reaction)
    shown = quoted(re.sub(r"\bu(?=[mMg])", "µ", written))
    if unit:
        raise LabError(f"{shown} cannot be converted to {unit}, the tier's unit.", f"Give it in {unit}.")
    fix = "Leave the unit out, or declare it with `lab tiers add NAME $cost C $unit U`."
    raise LabError(f"The tier has no unit, and the result is in {shown}.", fix)
