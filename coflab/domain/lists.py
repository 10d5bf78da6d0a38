"""Lists as people type them, where a comma may also belong to a name, a number or a unit."""

import re
from collections.abc import Iterable

from coflab.domain.spelling import plain

_BULLET = re.compile(r"^(?:[-*•]|[0-9]+[.)]) +")
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')
_PRIMES = "'′″‴’\""
# The two sides of a comma between locants, as in 1,3,5-triazine, N,N'-dimethyl and 4,4'-bipyridine.
_LOCANT = rf"(?:[0-9]+(?:[a-h]|(?:λ|lambda)[0-9])?|[NOS][0-9]*|[0-9]+[HRSEZ]|[ompαβω])[{_PRIMES}]*"
_ENDS_IN_LOCANT = re.compile(rf"(?<![^\W_]){_LOCANT}$")
_STARTS_WITH_LOCANTS = re.compile(rf" ?{_LOCANT}(?:[,:] ?{_LOCANT})*[-‐‑–](?![0-9])")
_ENDS_IN_NUMBER = re.compile(r"(?:^|[\s<>~]|\.\.|[0-9]-)[0-9]+$")
# A number has one decimal mark, so 3,5,7 and 1,2.5 are lists.
_NUMBERS = re.compile(r"[0-9]+(?:,[0-9]+){2,}|(?=.*[0-9]\.[0-9])[0-9.]+(?:,[0-9.]+)+")
_UNIT = (
    r"(?:(?:wt|vol|mol)\.? ?)?%|° ?[CF]|K|[€$£¥]|s|min|h|d|[mµu]?(?:g|L|M|mol)|kg|nm|eV|V|bar|atm|rpm|ppm"
    r"|eq|equiv|[^\s/]{1,4}(?:/[^\s/]{1,3})+"
)
_ONLY_UNIT = re.compile(_UNIT)
_ONLY_AMOUNT = re.compile(rf"[~≥>]? ?[0-9][0-9.,]*\+? ?(?:{_UNIT})(?: \(?v/v\)?)?")
_LAMP = re.compile(r"(?i)\b(xe|xenon|leds?|hg|mercury|halogen|laser|sun(light)?|none|dark)\b")
_WAVELENGTH = re.compile(r"[0-9]{3} ?nm")


def split_list(text: str) -> list[str]:
    """Return the items of a list, which new lines, tabs, semicolons or commas separate.

    A comma stays where it is in "1,4-dioxane", "0,5", "ethanol, 10%" and "yield, %", and inside brackets.
    An item in quotation marks is never split.
    """
    items: list[str] = []
    for entry in split_entries(text):
        parts: list[str] = []
        for part in _split_at_commas(entry):
            if parts and _qualifies(part, parts[-1]):
                parts[-1] += f", {part}"
            else:
                parts.append(part)
        items += parts
    return [_unquoted(item) for item in items]


def split_lists(texts: Iterable[str]) -> list[str]:
    """Return the items of several lists, each item once."""
    return list(dict.fromkeys(item for text in texts for item in split_list(text)))


def split_entries(text: str) -> list[str]:
    """Split a list at its new lines, tabs and semicolons alone, and take off any bullets."""
    entries = (_BULLET.sub("", entry.strip()).strip(", ") for entry in re.split(r"[\r\n\t;；]", text))
    return [entry for entry in entries if entry]


def split_lights(text: str) -> list[str]:
    """Return the lights in a list. "Xe, >420 nm" is one light, and "Xe, 455 nm LED" is two."""
    lights: list[str] = []
    for entry in split_entries(text):
        first, *parts = split_list(entry) or [entry]
        lights.append(first)
        for part in parts:
            if _is_another_light(part, lights[-1]):
                lights.append(part)
            else:
                lights[-1] += f", {part}"
    return lights


def _unquoted(item: str) -> str:
    if quoted := _QUOTED.fullmatch(item):
        return quoted[1]
    return item


def _is_another_light(part: str, light: str) -> bool:
    """Return whether `part` starts a new light: it and `light` both name a lamp, or are both wavelengths."""
    if _LAMP.search(part) and _LAMP.search(light):
        return True
    return bool(_WAVELENGTH.fullmatch(part) and _WAVELENGTH.fullmatch(light))


def _split_at_commas(text: str) -> list[str]:
    """Split the text at each comma that ends an item, outside brackets and quotation marks."""
    if _NUMBERS.fullmatch(text):
        return text.split(",")
    parts = []
    start = depth = 0
    for mark in re.finditer(rf"(?:^|(?<=[, ])){_QUOTED.pattern}|[()\[\]{{}},，、]", text):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth = max(depth - 1, 0)
        elif mark[0] in ",，、" and not depth and _separates(text[start : mark.start()], text[mark.end() :]):
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def _separates(before: str, after: str) -> bool:
    """Return whether a comma between these two texts ends an item."""
    if _ENDS_IN_LOCANT.search(before) and _STARTS_WITH_LOCANTS.match(after):
        # In "Pa-1, 2,5-dimethoxyterephthalaldehyde", the 1 ends a name.
        return after.startswith(" ") and bool(re.search(r"[^\W\d]{2}-[0-9]+$", before))
    is_decimal_mark = _ENDS_IN_NUMBER.search(before) and after[:1].isdigit()
    return not is_decimal_mark


def _qualifies(part: str, item: str) -> bool:
    """Return whether `part` is only the unit or the amount of the `item` before it."""
    if _ONLY_AMOUNT.fullmatch(plain(part)):
        return not re.match(r"[~≥>]? ?[0-9][0-9.,]*(?![0-9.,'-])|(?i:none)$", item)
    return bool(_ONLY_UNIT.fullmatch(part))
