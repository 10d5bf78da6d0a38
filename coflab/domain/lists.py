"""Lists of words and of numbers, as people type them or paste them from a spreadsheet.

`split_list` reads a list of words, and `split_numbers` a list of readings.
"""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from coflab import limits
from coflab.domain.spelling import counts_up, plain, quoted
from coflab.errors import LabError

# Lists of words.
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

# Lists of numbers.
# Marks that part the items beyond doubt, the strongest first. Inside such an item, a space groups digits.
_SEPARATORS = (r"\r\n|[\r\n]", ";", r"\t", r",\s")
# A space starts a new item if a number follows that is no error, exponent or part of a unit.
_SPACE = re.compile(r"(?<![-/^±(<≤~≈]) (?=[<≤~≈]|-?[.,]?[0-9])(?!10 ?\^)(?<![^\W\d] (?=-1(?: |$)))")
_GROUPED = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?: [0-9]{3})+(?![0-9])")
_THREE_DIGITS = re.compile(r"[0-9]{3}(?![0-9])")
_LEADING_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
# A list is asked about if reading its spaces as thousands marks takes this factor out of its ups and downs.
# It lets "0 10 100" pass, and stops "1 500".
SMOOTHER = 15.0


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
    if match := _QUOTED.fullmatch(item):
        return match[1]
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


def split_numbers(text: str) -> list[str]:
    """Return the items of a list in plain spelling. An empty cell gives "", and so does an empty list.

    A list that could be read in two ways, as "1 500 1 480" can, is refused.
    """
    if len(text) > limits.TEXT_LENGTH:
        raise LabError(f"The list {quoted(text)} is too long to type.", "Import it from a file.")
    text = text.strip().rstrip(";,").strip()
    for separator in _SEPARATORS:
        if re.search(separator, text):
            return _cells(text, separator)
    # Commas part the items only where nothing else does: in "0 12,5 25" they are decimal marks.
    line = plain(text)
    if _SPACE.search(line):
        items = _SPACE.split(line)
    else:
        items = line.split(",")
    _check_for_thousands(line, items)
    return items


def with_first_cell(text: str) -> str:
    """Rewrite a pasted row or column with semicolons if its first cell is empty, so trimming keeps it."""
    if not (re.match(r"\t|\r?\n", text) and re.search(r"[\t\n]", text.strip())):
        return text
    is_column = "\n" in text.strip()
    separator = r"\r?\n" if is_column else r"\t"
    return "; ".join(re.split(separator, text.rstrip()))


def _cells(text: str, separator: str) -> list[str]:
    """Split the text at `separator`, and refuse it if it is a table rather than one row or column."""
    cells = [cell.strip().rstrip(";,") for cell in re.split(separator, text)]
    for cell in cells:
        ungrouped = _GROUPED.sub("0", plain(cell))
        if re.search("[\t;]", cell) or _SPACE.search(ungrouped):
            raise LabError(
                f"{quoted(cell)} is more than one number, where the list should have one.",
                "Paste one column or one row, or put a semicolon after every number.",
            )
    items = [plain(cell) for cell in cells]
    if counts_up([_first_group(item) for item in items]):
        joined = "; ".join(item.replace(" ", "") for item in items)
        raise LabError(
            f"In {quoted('; '.join(items))}, the 1, 2 and so on may be thousands, or may number the rows.",
            f"Write {quoted(joined)}, or leave out the numbers of the rows.",
        )
    return items


def _first_group(item: str) -> int | None:
    """Return the 2 of "2 480", or None if the item's digits are not grouped by spaces."""
    if _GROUPED.fullmatch(item):
        return int(item.split()[0])
    return None


def _check_for_thousands(line: str, items: list[str]) -> None:
    """Refuse a list in which a space or a comma may be a thousands mark, and offer both readings."""
    joined = min((_with_thousands(items, digits) for digits in (1, 2)), key=_roughness)
    has_stray_zero = any(re.fullmatch("0[0-9]{2}", item) for item in items)
    if has_stray_zero:
        joined = _with_thousands(items, 2)
    is_smoother = _roughness(items) - _roughness(joined) > math.log(SMOOTHER)
    if joined != items and (has_stray_zero or is_smoother):
        raise LabError(
            f"{quoted(line)} could be {len(joined)} or {len(items)} numbers.",
            f"Write {quoted('; '.join(joined))} or {quoted('; '.join(items))}, whichever you mean.",
        )


def _with_thousands(items: list[str], digits: int) -> list[str]:
    """Join each number of at most so many `digits` to three digits that follow it."""
    joined: list[str] = []
    for item in items:
        if joined and re.fullmatch(f"[1-9][0-9]{{0,{digits - 1}}}", joined[-1]) and _THREE_DIGITS.match(item):
            joined[-1] += item
        else:
            joined.append(item)
    return joined


def _roughness(items: list[str]) -> float:
    """Return the sum of the steps from each positive number to the next, on a log scale."""
    sizes = [float(number[0]) for item in items if (number := _LEADING_NUMBER.match(item))]
    logs = [math.log(size) for size in sizes if 0 < size < math.inf]
    return sum(abs(after - before) for before, after in pairwise(logs))
