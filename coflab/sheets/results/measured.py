"""Which columns of a results sheet hold what was measured."""

import re
from math import isclose
from statistics import fmean
from typing import NamedTuple

from coflab.domain.numbers import infer_decimal
from coflab.domain.rates import RATE_UNIT, is_rate_unit, rate_factor, split_rate
from coflab.domain.raw_assay import is_concentration_unit
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import keyword, quoted
from coflab.domain.units import MASS, parse_unit, without_product
from coflab.errors import LabError
from coflab.sheets.formats.grid import StoredNumber
from coflab.sheets.results.fields import ABSORBANCE, BANDS, PROPERTY, Expected, spelt
from coflab.sheets.results.heading import SCALE, Part, holds_unit, read_part
from coflab.sheets.results.labels import names_the_rate
from coflab.sheets.table.headings import Column, Field
from coflab.sheets.table.reading import NOTE, conditions_or_note, question
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values.conditions import is_percent

ROUNDING = 0.02  # How far a mean, or a value in another unit, may be from the one that we work out.

_MEAN = re.compile(r"(?<![a-z])(mean|average|avg)")
_SAYS_RATE = re.compile(r"rate|hpr|h2o2|peroxide|activity|productivity")
_REFINED = re.compile(r"correct|normali|(?<![a-z])(net|final)")
_NOT_OURS = re.compile(
    r"predict|expect|(?<![a-z])(target|lit|literature|published|reported|ref|reference|oer"
    r"|((?<!h2)o2|oxygen) (evol|prod|rate)\w*|decomp\w+|blank|background|control|dark|lod"
    r"|limit|sd|std|error|low|high|min|max)(?![a-z0-9]|.?(correct|subtract))"
)


class Result(NamedTuple):
    """One column of results, by its key among the sheet's columns."""

    key: str
    error: str  # The key of its error, if it has one.
    part: Part
    is_mean: bool = False  # Of the others, so it counts only in a row that has none of them.


def settle_results(sheet: Sheet, *, pool: bool, expected: Expected) -> list[Result]:
    reaction = expected.reaction
    rates, levels, absorbances = (
        [one._replace(unit=without_product(one.unit, reaction)) for one in sheet.candidates.pop(key, [])]
        for key in ("rate", "h2o2", ABSORBANCE)
    )
    sheet.drop("rate", "h2o2", ABSORBANCE)
    if any(one.field.exact for one in absorbances):
        rates, levels = [], [one for one in absorbances if one.field.exact]
    if named := [column for column in rates + levels if column.field.exact]:
        is_raw = "time" in sheet.columns and (named[0] in levels or _is_raw(named[0]))
        rates, levels = ([], named) if is_raw else (named, [])
    elif pool:
        own = [column for column in rates if column.field.names == spelt(expected.objective)]
        is_named = any(map(sheet.is_filled, own)) and expected.objective != "value"
        rates = [column for column in rates if column in own or column.part or not is_named]
    else:
        # A yield in % or mg is that of the synthesis.
        rates = [
            c for c in rates if not (is_percent(c.unit) or MASS.accepts(c.unit) or _is_anothers(c, reaction))
        ]
        if not all(column.part for column in rates):  # Then "O2 (µmol/h/g)" is a product, and no atmosphere.
            rates = [column for column in rates if not (column.field.vague and keyword(column.part) == "o2")]
        levels = [c for c in levels if "time" in sheet.columns and not _is_product_mass(c, reaction)]
        if "time" in sheet.columns and not any(map(sheet.is_filled, rates + levels)):
            levels = [column for column in absorbances if column.understood] or levels
        if any(map(sheet.is_filled, levels)):
            rates = [column for column in rates if not column.field.vague]  # Such as the slope.
    rates = [column for column in rates if column.field.exact or not sheet.is_hidden(column)] or rates
    rates = [_answered(sheet, column) for column in rates]
    _find_words(sheet, rates, reaction)
    if len(filled := [column for column in levels if sheet.is_filled(column)]) > 1:
        raise two_results(sheet, *filled[:2])
    if levels:
        sheet.columns["h2o2"] = (filled or levels)[0]
    else:
        sheet.drop("time")
    # "R1" may be a substituent, and "Batch 1" a date.
    rates = [c for c in rates if not c.field.needs_part or any(one is not None for one in numbers(sheet, c))]
    if len(rates) > 1:  # A lone "R2" beside a rate is how well a line fitted.
        numbered = [column for column in rates if column.field.needs_part]
        if len(numbered) == 1 and keyword(numbered[0].heading) in ("r2", "r^2"):
            rates.remove(numbered[0])
    if not rates:
        sheet.drop("error", "bound")
        return []
    chosen, mean = _choose(sheet, sorted(filter(sheet.is_filled, rates)) or rates[:1], pool=pool)
    _check_spill(sheet, chosen[-1])
    return _keyed(sheet, chosen, mean)


def two_results(sheet: Sheet, first: Column, second: Column) -> LabError:
    one, other = quoted(first.heading), quoted(second.heading)
    if one == other:
        return LabError(
            f"{sheet.name} has several columns headed {one}.",
            f"If they are replicates, pass {first.mapped_to('rate')}. Otherwise name the result by its "
            f'place, as with $column "column {second.place + 1}".',
        )
    fix = (
        "Name the right one with $column, or for replicates each with $map HEADING=rate. If they differ in "
        'their conditions, say so in the headings, as in "rate in seawater".'
    )
    return LabError(f"{sheet.name} has two columns that could be the result, {one} and {other}.", fix)


def numbers(sheet: Sheet, column: Column) -> list[float | None]:
    """Each cell's number as written, where it has one: enough to compare columns by."""
    cells = sheet.values(column)
    mark = sheet.decimal or infer_decimal({cell for cell in cells if type(cell) is str}, None)

    def number(cell: str) -> float | None:
        try:
            return split_rate(cell, "." if type(cell) is StoredNumber else mark)[0].value if cell else None
        except LabError:
            return None

    return list(map(number, cells))


def says_rate(column: Column) -> bool:
    return is_rate_unit(column.unit) or bool(_SAYS_RATE.search(keyword(column.heading)))


def _answered(sheet: Sheet, column: Column) -> Column:
    """The column, once its owner has said what the words left over in its heading mean."""
    words = column.leftover
    if not words or not sheet.is_filled(column):
        return column
    if column.unit and not is_rate_unit(column.unit):
        return column  # It is refused for that.
    if meaning := sheet.asked.meaning_of(words):
        return (
            column
            if meaning == NOTE
            else column._replace(part=", ".join(filter(None, [column.part, meaning])))
        )
    if column.field.exact and re.fullmatch(r"[^\W\d]{3,}[ #.]*1?[0-9]", words):
        return column  # A replicate, in any language.
    cause = f"In {sheet.name}, the heading {quoted(column.heading)} says {quoted(words)}, which"
    is_of_unit = SCALE.search(words) or (holds_unit(words) and not re.search(r"[0-9]", words))
    if is_of_unit or (not column.unit and "mol" in words):
        if sheet.asked.now.unit or sheet.asked.before.unit or column.field.unit:
            return column
        fix = 'Say what a 1 in this column stands for, as with $unit mmol/h/g or $unit "10^2 µmol/h/g".'
        raise LabError(f"{cause} is no unit of rate, and may change the size of its numbers.", fix)
    fix = f"{conditions_or_note(words)} To leave the column out, pass {column.mapped_to('ignore')}."
    raise question(words, f"{cause} is not understood.", fix)


def _check_spill(sheet: Sheet, last: Column) -> None:
    """A heading merged over replicates leaves all but the first without one, once saved as CSV."""
    beside = Column(last.place + 1, "")
    if not any(column == beside for column, _ in sheet.unused()):
        return
    pairs = zip(numbers(sheet, last), numbers(sheet, beside), strict=True)
    if any(one and other and isclose(one, other, rel_tol=0.5) for one, other in pairs):
        fix = f'Head replicates "run 1", "run 2" and so on. Otherwise pass {beside.mapped_to("ignore")}.'
        raise LabError(f"In {sheet.name}, {beside.name} has numbers and no heading.", fix)


def _choose(sheet: Sheet, rates: list[Column], *, pool: bool) -> tuple[list[Column], Column | None]:
    """The columns to read, and the one that gives their mean."""
    if len(rates) == 1 or rates[0].field.exact:
        return rates, None
    parts = [column for column in rates if column.part]
    whole = [column for column in rates if not column.part]
    fit = max((_fit(column, pool=pool) for column in whole), default=0)
    best = [column for column in whole if _fit(column, pool=pool) == fit]
    if not parts:
        best = [column for column in best if not _is_mean(column)] or best
        for rival in best[1:]:
            if not _same_in_another_unit(sheet, best[0], rival):
                raise two_results(sheet, best[0], rival)
        return best[:1], None
    replicates = [column for column in parts if read_part(column.part) == Part()]
    for column in whole if len(replicates) > 1 else []:
        if _averages(sheet, column, replicates):
            return parts, column
    best = [column for column in best if fit > 1 or fit >= _fit(parts[0], pool=pool)]
    if not best or (_is_mean(best[0]) and all(column.unit for column in parts)):
        return parts, None
    # "Rate" and "rate 2", or "rate" and "rate (dark)".
    is_first = len(best) == 1 and not any(c.field.needs_part and c in replicates for c in parts)
    if not is_first or _is_mean(best[0]):
        raise two_results(sheet, parts[0], best[0])
    return sorted(parts + best), None


def _fit(column: Column, *, pool: bool) -> int:
    """How surely the column is the result. A name and a unit each count."""
    heading = keyword(column.heading)
    if not column.understood or "predict" in heading:
        return 0
    if pool:
        return 2
    if _REFINED.search(heading):
        return 3
    unit = parse_unit(column.unit)
    named = not column.field.vague and bool(_SAYS_RATE.search(heading) or unit)
    return 1 + named + bool(unit and "mass" in unit.per)


def _is_mean(column: Column) -> bool:
    return _MEAN.search(keyword(column.heading)) is not None


def _averages(sheet: Sheet, column: Column, replicates: list[Column]) -> bool:
    """A column that calls itself the mean need only be of the same size: a value may have been set aside."""
    rows = zip(numbers(sheet, column), *(numbers(sheet, one) for one in replicates), strict=True)
    pairs = [
        (mean, fmean(values))
        for mean, *cells in rows
        if mean is not None and (values := [cell for cell in cells if cell is not None])
    ]
    tolerance = 0.5 if _is_mean(column) else ROUNDING
    return bool(pairs or _is_mean(column)) and all(isclose(*pair, rel_tol=tolerance) for pair in pairs)


def _same_in_another_unit(sheet: Sheet, one: Column, other: Column) -> bool:
    try:
        factor = rate_factor(other.unit or RATE_UNIT) / rate_factor(one.unit or RATE_UNIT)
    except LabError:
        return False
    converted = [None if number is None else number * factor for number in numbers(sheet, other)]
    pairs = zip(numbers(sheet, one), converted, strict=True)
    return all(a is b or (a is not None and isclose(a, b or 0, rel_tol=ROUNDING)) for a, b in pairs)


def _keyed(sheet: Sheet, chosen: list[Column], mean: Column | None) -> list[Result]:
    """Enter the columns and their errors among the sheet's, each under a key of its own."""
    columns = [*chosen, *([mean._replace(part="their mean")] if mean else [])]
    errors = list(filter(sheet.is_filled, sheet.candidates.pop("error", [])))
    errors.sort(key=lambda column: not column.field.exact)
    sheet.drop("error")
    shared = [column for column in columns if column.unit]
    # One error after a run of replicates is their spread.
    is_spread = len(errors) < len(chosen) and all(read_part(column.part) == Part() for column in chosen)
    results = []
    for index, column in enumerate(columns):
        key, is_mean = f"#{index + 1}" if index else "", index == len(chosen)
        if not column.unit and len({parse_unit(one.unit) for one in shared}) == 1:
            column = column._replace(unit=shared[0].unit, unit_from=quoted(shared[0].heading))
        sheet.columns[f"rate{key}"] = column
        own = [error for error in errors if _owner(sheet, error, columns).place == column.place]
        if own and (is_mean or not is_spread):
            sheet.columns[f"error{key}"] = own[0]
        part = Part() if is_mean else read_part(column.part)
        error_key = f"error{key}" if f"error{key}" in sheet.columns else ""
        results.append(Result(f"rate{key}", error_key, part, is_mean))
    return results


def _owner(sheet: Sheet, error: Column, results: list[Column]) -> Column:
    """The column that an error belongs to: itself if it follows some other quantity."""
    before = [column for column in results if column.place < error.place]
    others = {c.place: c.heading for c, texts in sheet.unused() if any(text[0].isdigit() for text in texts)}
    others |= {c.place: c.heading for c in sheet.columns.values() if c.field.key in (PROPERTY, *BANDS)}
    left = others.get(error.place - 1, "n")
    follows_other = not re.fullmatch(r"n|count|replicates|s[de]m?|std.*", keyword(left))
    is_ours = error.place - 1 in {column.place for column in results} or error.field.exact or says_rate(error)
    return error if follows_other and not is_ours else max(before, default=results[0])


def _find_words(sheet: Sheet, rates: list[Column], reaction: Reaction) -> None:
    """Beside a rate, a "measurement" or "result" of words says what was measured, or how that ended."""
    for column in [column for column in rates if not column.field.exact] if len(rates) > 1 else []:
        texts = set(sheet.values(column))
        is_outcome = keyword(column.heading) == "result" and not re.search("[0-9]", "".join(texts))
        if "quantity" not in sheet.columns and any(names_the_rate(text, reaction) for text in texts):
            rates.remove(column)
            sheet.columns["quantity"] = column._replace(field=Field("quantity", "measurement"))
        elif is_outcome and "status" not in sheet.columns:
            rates.remove(column)
            sheet.columns["status"] = column._replace(field=Field("status", "result"))


def _is_anothers(column: Column, reaction: Reaction) -> bool:
    """Whether a heading with a rate's unit is that of a prediction, a blank or another product."""
    if column.understood and not (column.field.vague or column.leftover):
        return False
    words = keyword(column.heading if column.understood else column.unit).replace("_", " ")
    if column.understood:
        words = words.replace(keyword(column.unit).replace("_", " "), " ")
    if read_part(column.part).conditions.control:
        words = words.replace("dark", " ")
    is_other = _NOT_OURS.search(words) is not None and not (reaction.is_own and reaction.is_named_in(words))
    return is_other or reaction.rival_in(words)


def _is_raw(column: Column) -> bool:
    return is_concentration_unit(column.unit) or keyword(column.heading) in ("h2o2", "concentration")


def _is_product_mass(column: Column, reaction: Reaction) -> bool:
    return MASS.accepts(column.unit) and not reaction.is_named_in(keyword(column.heading))
