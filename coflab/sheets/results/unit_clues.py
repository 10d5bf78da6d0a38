"""The unit of the results, from wherever the sheet gives one. Clues that disagree become a question."""

import re
from collections.abc import Callable, Iterator
from itertools import compress
from statistics import median
from typing import NamedTuple

from coflab.domain.rates import RATE_UNIT, is_rate_unit
from coflab.domain.spelling import is_blank, keyword, plain, quoted
from coflab.domain.units import find_unit, looks_like_unit, parse_unit, product_unit
from coflab.errors import LabError
from coflab.sheets.results.fields import ABSORBANCE, Expected
from coflab.sheets.results.measured import numbers
from coflab.sheets.table.headings import FROM_OPTION, Column, Field
from coflab.sheets.table.sheet import Remark, Sheet
from coflab.sheets.values.free_text import about_other_work

ASSUMED = "assumed"
MILLIMOLAR = 100  # Next to no rate in mmol/h/g is above this, and few sheets in µmol/h/g are all below it.
ALIKE = 30  # A rate quoted in a note is a clue if the column's numbers are within this factor of it.

_QUANTITY = re.compile(r"([0-9]+(?:[.,][0-9]+)?) ?$")
_TIME_UNIT = re.compile(r"(?i)\btimes? (?:are |is )?(?:in |/ ?|\()(h|hours?|s|sec(?:onds)?|min(?:utes)?)\b")
_BARE_AMOUNT = re.compile(r"(?<![0-9] )(?<![\w/])([umn]mol)\b(?! ?[/·]| (?:per|[ghl]|h2o2|min|mg)\b)")
_SCALED = re.compile(r"(?i)\bin [mn]mol\b|[x×] ?(10\^?-?3|1,?000)\b|\b10\^-?3 ?[umn]?mol|\bin thousands")


class _Clue(NamedTuple):
    remark: Remark
    unit: str
    number: float | None  # Where a quantity is quoted.


def settle_units(sheet: Sheet, *, pool: bool) -> None:
    for key, column in list(sheet.columns.items()):
        if key.partition("#")[0] not in ("rate", "h2o2") or column.field.key == ABSORBANCE:
            continue
        named = {unit for remark in sheet.remarks() for unit, _ in _units_in(remark.text, is_rate_unit)}
        _check_sections(sheet)
        if given := sheet.asked.answer("unit", "; ".join([column.heading, *sorted(named)])):
            column = column._replace(unit=given, unit_from=FROM_OPTION)
        elif pool:
            column = column._replace(unit=column.unit or _common_suffix(sheet, column))
        elif key == "h2o2":
            column = _weighed(sheet, column, _is_concentration, "µM")
        else:
            column = _weighed(sheet, column, is_rate_unit, RATE_UNIT)
        is_rate = not pool and key != "h2o2"
        if is_rate and column.unit and not is_rate_unit(column.unit) and sheet.is_filled(column):
            fix = "Give one with $unit, such as $unit mmol/h/g, or name another column with $column."
            if not sheet.title and not plain(column.unit).isascii():
                fix += " If its letters look wrong, give $encoding."
            raise LabError(f"In {sheet.name}, the heading {quoted(column.heading)} has no unit of rate.", fix)
        if is_rate:
            _check_mass(sheet, column)
        sheet.columns[key] = column


def _check_mass(sheet: Sheet, column: Column) -> None:
    """Ask once for the catalyst mass, if all the rates of a column need it and the sheet has none."""
    unit = product_unit(column.unit)
    if not unit or unit.per != {"time"} or sheet.columns.keys() & {"mass", "unit"}:
        return
    if any(cell[-1:].isdigit() and not _units_in(cell, is_rate_unit) for cell in sheet.values(column)):
        raise LabError(
            f"In {sheet.name}, rates in {quoted(column.unit)} cannot be converted without the catalyst mass.",
            f'Add a column "catalyst (mg)". If every run had the same mass, pass $unit "{column.unit} per … '
            'mg", with that mass in place of the dots.',
        )


def time_in_title(sheet: Sheet) -> tuple[str, str] | None:
    """The unit of the times, and where it is given."""
    said = ((_TIME_UNIT.search(r.text), r.where) for r in sheet.remarks() if r.scope != "elsewhere")
    return next(((found[1], where) for found, where in said if found), None)


def _check_sections(sheet: Sheet) -> None:
    subtitles = [r for r in sheet.remarks() if r.scope == "aside" and r.where.startswith("line")]
    named = {parse_unit(c.unit): c.remark.where for c in _clues(subtitles, is_rate_unit) if c.number is None}
    if len(named) > 1:
        both = " and ".join(list(named.values())[:2])
        fix = 'Give each row\'s in a column "unit", and take them out of those lines.'
        raise LabError(f"In {sheet.name}, {both} give different units.", fix)


def _clues(remarks: list[Remark], fits: Callable[[str], bool]) -> list[_Clue]:
    return [_Clue(remark, *mention) for remark in remarks for mention in _units_in(remark.text, fits)]


def _weighed(sheet: Sheet, column: Column, fits: Callable[[str], bool], usual: str) -> Column:
    if not column.unit and "unit" not in sheet.columns:
        for other, texts in sheet.unused():
            if other.place == column.place + 1 and texts and all(fits(t) or is_blank(t) for t in texts):
                sheet.columns["unit"] = other._replace(field=Field("unit", "unit"))
    bare = [cell for cell in sheet.values(column) if cell[-1:].isdigit() and not _units_in(cell, fits)]
    if "unit" in sheet.columns or sheet.is_export or not bare:
        return column
    remarks = [*sheet.remarks(), *_row_remarks(sheet, column, fits)]
    clues, settled = _clues(remarks, fits), column
    if not column.unit:
        general = [c for c in clues if c.remark.scope in ("title", "footnote") and c.number is None]
        unit, where = (general[0].unit, general[0].remark.where) if general else (usual, ASSUMED)
        settled = column._replace(unit=unit, unit_from=where)
    for remark, unit, number in clues:
        is_weak = number is not None or remark.scope == "elsewhere"
        if parse_unit(unit) == parse_unit(settled.unit) or (is_weak and settled.unit_from != ASSUMED):
            continue
        if number is None or (fits is is_rate_unit and _is_alike(sheet, column, number)):
            raise _which_unit(sheet, settled, remark)
    for remark in remarks if fits is is_rate_unit else []:
        scaled = _SCALED.search(plain(remark.text)) if remark.scope != "elsewhere" else None
        if scaled and (settled.unit_from == ASSUMED or (remark.scope != "aside" and "in " not in scaled[0])):
            raise _which_unit(sheet, settled, remark)
        if remark.scope != "elsewhere" and not sheet.campaign and _names_another_amount(remark.text, settled):
            raise _which_unit(sheet, settled, remark)
    return settled


def _names_another_amount(text: str, column: Column) -> bool:
    """Whether a sentence names mmol or the like with no number, and the column is not in that."""
    if " " not in text or "mol" not in text or about_other_work(text):
        return False
    return any(amount not in keyword(column.unit) for amount in _BARE_AMOUNT.findall(keyword(text)))


def check_size(sheet: Sheet, expected: Expected) -> None:
    """Ask for the unit of rates that have none, and whose numbers look like mmol."""
    column = sheet.columns.get("rate")
    if not column or column.unit_from != ASSUMED:
        return
    # Small numbers are usual in some labs, and for products other than H2O2 and H2.
    if expected.reaction.name not in ("h2o2", "h2") or (expected.typical or MILLIMOLAR) < MILLIMOLAR:
        return
    cells = sheet.values(column)
    if any(cell.isdigit() and int(cell[:9]) >= MILLIMOLAR for cell in cells):
        return
    pairs = zip(numbers(sheet, column), cells, strict=True)
    values = [value for value, cell in pairs if value and cell[0].isdigit() and cell[-1].isdigit()]
    if not values or max(values) >= MILLIMOLAR:
        return
    if any(value != int(value) for value in values):
        raise LabError(
            f"In {sheet.name}, the column {quoted(column.heading)} names no unit, and its numbers (up to "
            f"{max(values):g}) look more like mmol/h/g than {RATE_UNIT}.",
            f"Say which, with $unit mmol/h/g or $unit {RATE_UNIT}.",
        )


def _row_remarks(sheet: Sheet, column: Column, fits: Callable[[str], bool]) -> Iterator[Remark]:
    """The notes and the unused columns. One that names a unit beside every result speaks for them all."""
    notes = [note for note in sheet.candidates.get("note", []) if not note.field.exact]
    if not column.unit:
        spelt = (cell for cell in set(sheet.values(column)) if not cell[-1:].isdigit() or " " in cell)
        yield from (Remark("one of its cells", cell, "aside") for cell in sorted(spelt))
        errors = [error for key, error in sheet.columns.items() if key.startswith("error")]
        yield from (Remark("its error's heading", error.heading, "aside") for error in errors)
    for other in notes + [one for one, _ in sheet.unused()]:
        texts = set(compress(sheet.values(other), sheet.values(column)))
        is_general = all(_units_in(text, fits) for text in texts)
        where = f"the column {quoted(other.heading)}" if other.heading else other.name
        yield from (Remark(where, text, "footnote" if is_general else "aside") for text in sorted(texts))
        if other.heading and not any(sheet.values(other)):
            yield Remark("the header", other.heading, "title" if fits(other.heading) else "elsewhere")


def _units_in(text: str, fits: Callable[[str], bool]) -> list[tuple[str, float | None]]:
    """Each unit in the text, with the number before it if there is one."""
    found: list[tuple[str, float | None]] = []
    text, start = plain(text) if re.search(r"(?i)mol|[µμum][gm]|ppm", text) else "", 0
    while span := find_unit(text, fits, start):
        quantity = _QUANTITY.search(text, 0, span.start)
        number = float(quantity[1].replace(",", ".")) if quantity else None
        found.append((re.sub(r"^u(?=[mMg])", "µ", text[span]), number))
        start = span.stop
    return found


def _is_concentration(unit: str) -> bool:
    """A bare mass or amount is more likely the catalyst's."""
    parsed = product_unit(unit)
    return parsed is not None and parsed.per == {"volume"}


def _is_alike(sheet: Sheet, column: Column, number: float) -> bool:
    cells = zip(numbers(sheet, column), sheet.values(column), strict=True)
    values = [value for value, cell in cells if value and not _units_in(cell, is_rate_unit)]
    return bool(values) and (number / ALIKE < median(values) < number * ALIKE or number in values)


def _common_suffix(sheet: Sheet, column: Column) -> str:
    """The unit that all of a pool's results carry, if they carry one."""
    suffixes = {re.sub(r"^[^a-zA-Zµμ%]*", "", cell) for cell in sheet.values(column) if cell[-1:] not in "-?"}
    return suffix if len(suffixes) == 1 and looks_like_unit(suffix := suffixes.pop()) else ""


def _which_unit(sheet: Sheet, column: Column, remark: Remark) -> LabError:
    said = "names no unit" if column.unit_from == ASSUMED else f"is in {column.unit} by {column.unit_from}"
    return LabError(
        f"In {sheet.name}, the column {quoted(column.heading)} {said}, but {remark.where} says "
        f"{quoted(remark.text)}.",
        "Give the column's unit, as in $unit mmol/h/g. A value in another must carry that in its own cell.",
    )
