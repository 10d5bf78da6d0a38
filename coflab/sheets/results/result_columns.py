"""Deciding which columns of a results sheet hold what was measured, and in what unit.

The unit is taken from wherever the sheet gives one. Clues that disagree become a question.
"""

import re
from collections.abc import Callable, Iterator
from itertools import compress
from math import isclose
from statistics import fmean, median
from typing import NamedTuple

from coflab.domain.raw_assay import is_concentration_unit
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import infer_decimal, is_blank, keyword, plain, quoted
from coflab.domain.units import (
    MASS,
    RATE_UNIT,
    find_unit,
    is_rate_unit,
    looks_like_unit,
    parse_unit,
    product_unit,
    rate_factor,
    split_rate,
    without_product,
)
from coflab.errors import LabError
from coflab.sheets.formats.grid import StoredNumber
from coflab.sheets.results.fields import (
    ABSORBANCE,
    BANDS,
    PROPERTY,
    SCALE,
    CampaignFacts,
    RunSetting,
    holds_unit,
    name_pattern,
    names_the_rate,
    read_part,
)
from coflab.sheets.table.layout import FROM_OPTION, Column, Field
from coflab.sheets.table.questions import NOTE, conditions_or_note, question
from coflab.sheets.table.sheet import Remark, Sheet
from coflab.sheets.values.assay_conditions import is_percent
from coflab.sheets.values.free_text import about_other_work

ROUNDING = 0.02  # How far a mean, or a value in another unit, may be from the one that we work out.

_MEAN = re.compile(r"(?<![a-z])(mean|average|avg)")
_SAYS_RATE = re.compile(r"rate|hpr|h2o2|peroxide|activity|productivity")
# A heading that marks the finished rate, which is preferred to a raw one beside it.
_REFINED = re.compile(r"correct|normali|(?<![a-z])(net|final)")
# Words of a heading for a prediction, a paper's value, a blank, an error or another product.
_NOT_OURS = re.compile(
    r"predict|expect|(?<![a-z])(target|lit|literature|published|reported|ref|reference|oer"
    r"|((?<!h2)o2|oxygen) (evol|prod|rate)\w*|decomp\w+|blank|background|control|dark|lod"
    r"|limit|sd|std|error|low|high|min|max)(?![a-z0-9]|.?(correct|subtract))"
)

ASSUMED = "assumed"
MILLIMOLAR = 100  # Next to no rate in mmol/h/g is above this, and few sheets in µmol/h/g are all below it.
_CLEARLY_LARGE = re.compile(r"[1-9][0-9]{2,}([.,][0-9]+)?")  # At least that, whichever mark is the decimal.
ALIKE = 30  # A rate quoted in a note is a clue if the column's numbers are within this factor of it.

_QUANTITY = re.compile(r"([0-9]+(?:[.,][0-9]+)?) ?$")
_TIME_UNIT = re.compile(r"(?i)\btimes? (?:are |is )?(?:in |/ ?|\()(h|hours?|s|sec(?:onds)?|min(?:utes)?)\b")
# An amount such as "mmol" with no number before it, and no rest of a unit after it.
_BARE_AMOUNT = re.compile(r"(?<![0-9] )(?<![\w/])([umn]mol)\b(?! ?[/·]| (?:per|[ghl]|h2o2|min|mg)\b)")
# A remark that the numbers are on another scale.
_SCALED = re.compile(r"(?i)\bin [mn]mol\b|[x×] ?(10\^?-?3|1,?000)\b|\b10\^-?3 ?[umn]?mol|\bin thousands")


class Result(NamedTuple):
    """One column of results, by its key among the sheet's columns."""

    key: str
    error: str  # The key of its error, if it has one.
    part: RunSetting
    is_mean: bool = False  # Of the others, so it counts only in a row that has none of them.


def settle_results(sheet: Sheet, *, pool: bool, expected: CampaignFacts) -> list[Result]:
    """Choose the columns of results and enter them in the sheet, under "rate", "rate#2" and so on.

    A column of raw readings goes under "h2o2", whatever the product is, and is not among those returned.
    """
    reaction = expected.reaction
    rates, levels = _possible_results(sheet, pool=pool, expected=expected)
    rates = [column for column in rates if column.field.is_literal or not sheet.is_hidden(column)] or rates
    rates = [_with_answer(sheet, column) for column in rates]
    _take_out_word_columns(sheet, rates, reaction)
    if len(filled := [column for column in levels if sheet.is_filled(column)]) > 1:
        raise two_results(sheet, *filled[:2])
    if levels:
        sheet.columns["h2o2"] = (filled or levels)[0]
    else:
        sheet.drop("time")
    # "R1" may be a substituent, and "Batch 1" a date.
    rates = [column for column in rates if not column.field.needs_part or _has_numbers(sheet, column)]
    if len(rates) > 1:  # A lone "R2" beside a rate is how well a line fitted.
        numbered = [column for column in rates if column.field.needs_part]
        if len(numbered) == 1 and keyword(numbered[0].heading) in ("r2", "r^2"):
            rates.remove(numbered[0])
    if not rates:
        sheet.drop("error", "bound")
        return []
    chosen, mean = _choose_results(sheet, sorted(filter(sheet.is_filled, rates)) or rates[:1], pool=pool)
    _check_unheaded_replicates(sheet, chosen[-1])
    return _enter_results(sheet, chosen, mean)


def _possible_results(
    sheet: Sheet, *, pool: bool, expected: CampaignFacts
) -> tuple[list[Column], list[Column]]:
    """Take out of the sheet the columns that may hold finished results, and those that may hold readings."""
    reaction = expected.reaction

    def take(key: str) -> list[Column]:
        columns = sheet.candidates.pop(key, [])
        return [column._replace(unit=without_product(column.unit, reaction)) for column in columns]

    rates = take("rate")
    levels = take("h2o2")
    absorbances = take(ABSORBANCE)
    sheet.drop("rate", "h2o2", ABSORBANCE)
    if any(column.field.is_literal for column in absorbances):
        rates = []
        levels = [column for column in absorbances if column.field.is_literal]
    if named := [column for column in rates + levels if column.field.is_literal]:
        if "time" in sheet.columns and (named[0] in levels or _is_raw(named[0])):
            return [], named
        return named, []
    if pool:
        own = [column for column in rates if column.field.names == name_pattern(expected.objective)]
        is_named = any(map(sheet.is_filled, own)) and expected.objective != "value"
        return [column for column in rates if column in own or column.part or not is_named], levels
    # A yield in % or mg is that of the synthesis.
    rates = [
        column
        for column in rates
        if not (is_percent(column.unit) or MASS.accepts(column.unit) or _is_other_quantity(column, reaction))
    ]
    if not all(column.part for column in rates):  # Then "O2 (µmol/h/g)" is a product, and no atmosphere.
        rates = [
            column for column in rates if not (column.field.is_fallback and keyword(column.part) == "o2")
        ]
    has_times = "time" in sheet.columns
    levels = [column for column in levels if has_times and not _is_product_mass(column, reaction)]
    if has_times and not any(map(sheet.is_filled, rates + levels)):
        levels = [column for column in absorbances if column.understood] or levels
    if any(map(sheet.is_filled, levels)):
        rates = [column for column in rates if not column.field.is_fallback]  # Such as the slope.
    return rates, levels


def _has_numbers(sheet: Sheet, column: Column) -> bool:
    return any(number is not None for number in column_numbers(sheet, column))


def two_results(sheet: Sheet, first: Column, second: Column) -> LabError:
    """Return the refusal of a sheet in which either of two columns could be the result."""
    heading = quoted(first.heading)
    other = quoted(second.heading)
    if heading == other:
        return LabError(
            f"{sheet.name} has several columns headed {heading}.",
            f"If they are replicates, pass {first.mapped_to('rate')}. Otherwise name the result by its "
            f'place, as with $column "column {second.place + 1}".',
        )
    fix = (
        "Name the right one with $column. For replicates, pass $map HEADING=rate for each. If they differ in "
        'their conditions, say so in the headings, as in "rate in seawater".'
    )
    return LabError(f"{sheet.name} has two columns that could be the result, {heading} and {other}.", fix)


def column_numbers(sheet: Sheet, column: Column) -> list[float | None]:
    """Return each cell's number as written, or None. No unit is converted: it serves to compare columns."""
    cells = sheet.values(column)
    mark = sheet.decimal or infer_decimal({cell for cell in cells if type(cell) is str}, None)

    def number(cell: str) -> float | None:
        if not cell:
            return None
        decimal = "." if type(cell) is StoredNumber else mark
        try:
            return split_rate(cell, decimal)[0].value
        except LabError:
            return None

    return list(map(number, cells))


def says_rate(column: Column) -> bool:
    """Return whether the column's unit or heading is plainly that of a rate."""
    return is_rate_unit(column.unit) or bool(_SAYS_RATE.search(keyword(column.heading)))


def _with_answer(sheet: Sheet, column: Column) -> Column:
    """Apply the user's answer about the words left over in a heading, or ask what they mean."""
    words = column.leftover
    if not words or not sheet.is_filled(column):
        return column
    if column.unit and not is_rate_unit(column.unit):
        return column  # It is refused for that.
    if meaning := sheet.asked.meaning_of(words):
        if meaning == NOTE:
            return column
        return column._replace(part=", ".join(filter(None, [column.part, meaning])))
    if column.field.is_literal and re.fullmatch(r"[^\W\d]{3,}[ #.]*1?[0-9]", words):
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


def _check_unheaded_replicates(sheet: Sheet, last: Column) -> None:
    """Refuse numbers with no heading that stand beside the results and look like them.

    A heading merged over replicates leaves all but the first without one, once it is saved as CSV.
    """
    beside = Column(last.place + 1, "")
    if not any(column == beside for column, _ in sheet.unused()):
        return
    pairs = zip(column_numbers(sheet, last), column_numbers(sheet, beside), strict=True)
    if any(number and other and isclose(number, other, rel_tol=0.5) for number, other in pairs):
        fix = f'Head replicates "run 1", "run 2" and so on. Otherwise pass {beside.mapped_to("ignore")}.'
        raise LabError(f"In {sheet.name}, {beside.name} has numbers and no heading.", fix)


def _choose_results(sheet: Sheet, rates: list[Column], *, pool: bool) -> tuple[list[Column], Column | None]:
    """Return the columns to read, and the column that gives their mean if there is one."""
    if len(rates) == 1 or rates[0].field.is_literal:
        return rates, None
    parts = [column for column in rates if column.part]
    whole = [column for column in rates if not column.part]
    fit = max((_likeness_to_result(column, pool=pool) for column in whole), default=0)
    best = [column for column in whole if _likeness_to_result(column, pool=pool) == fit]
    if not parts:
        best = [column for column in best if not _is_mean(column)] or best
        for rival in best[1:]:
            if not _same_in_another_unit(sheet, best[0], rival):
                raise two_results(sheet, best[0], rival)
        return best[:1], None
    replicates = [column for column in parts if read_part(column.part) == RunSetting()]
    if len(replicates) > 1:
        for column in whole:
            if _is_average_of(sheet, column, replicates):
                return parts, column
    best = [column for column in best if fit > 1 or fit >= _likeness_to_result(parts[0], pool=pool)]
    if not best or (_is_mean(best[0]) and all(column.unit for column in parts)):
        return parts, None
    # "Rate" and "rate 2", or "rate" and "rate (dark)".
    is_first = len(best) == 1 and not any(
        column.field.needs_part and column in replicates for column in parts
    )
    if not is_first or _is_mean(best[0]):
        raise two_results(sheet, parts[0], best[0])
    return sorted(parts + best), None


def _likeness_to_result(column: Column, *, pool: bool) -> int:
    """Return how surely the column is the result, from 0 to 3. A name and a unit each count."""
    heading = keyword(column.heading)
    if not column.understood or "predict" in heading:
        return 0
    if pool:
        return 2
    if _REFINED.search(heading):
        return 3
    unit = parse_unit(column.unit)
    fit = 1
    if not column.field.is_fallback and (unit or _SAYS_RATE.search(heading)):
        fit += 1
    if unit and "mass" in unit.per:
        fit += 1
    return fit


def _is_mean(column: Column) -> bool:
    return _MEAN.search(keyword(column.heading)) is not None


def _is_average_of(sheet: Sheet, column: Column, replicates: list[Column]) -> bool:
    """Return whether the column is the mean of the replicates.

    One that calls itself the mean need only be of the same size, since a value may have been set aside.
    """
    rows = zip(
        column_numbers(sheet, column),
        *(column_numbers(sheet, replicate) for replicate in replicates),
        strict=True,
    )
    pairs = []
    for mean, *cells in rows:
        values = [cell for cell in cells if cell is not None]
        if mean is not None and values:
            pairs.append((mean, fmean(values)))
    tolerance = 0.5 if _is_mean(column) else ROUNDING
    return bool(pairs or _is_mean(column)) and all(isclose(*pair, rel_tol=tolerance) for pair in pairs)


def _same_in_another_unit(sheet: Sheet, first: Column, other: Column) -> bool:
    """Return whether `other` only restates the rates of `first`. It may leave out a zero."""
    try:
        factor = rate_factor(other.unit or RATE_UNIT) / rate_factor(first.unit or RATE_UNIT)
    except LabError:
        return False
    for number, restated in zip(column_numbers(sheet, first), column_numbers(sheet, other), strict=True):
        if number is None and restated is None:
            continue
        if number is None or not isclose(number, (restated or 0) * factor, rel_tol=ROUNDING):
            return False
    return True


def _enter_results(sheet: Sheet, chosen: list[Column], mean: Column | None) -> list[Result]:
    """Enter the columns and their errors among the sheet's, each under a key of its own."""
    columns = list(chosen)
    if mean:
        columns.append(mean._replace(part="their mean"))
    errors = list(filter(sheet.is_filled, sheet.candidates.pop("error", [])))
    errors.sort(key=lambda column: not column.field.is_literal)
    sheet.drop("error")
    shared = [column for column in columns if column.unit]
    # One error after a run of replicates is their spread.
    is_spread = len(errors) < len(chosen) and all(read_part(column.part) == RunSetting() for column in chosen)
    results = []
    for index, column in enumerate(columns):
        suffix = f"#{index + 1}" if index else ""
        is_mean = index == len(chosen)
        if not column.unit and len({parse_unit(other.unit) for other in shared}) == 1:
            column = column._replace(unit=shared[0].unit, unit_from=quoted(shared[0].heading))
        sheet.columns[f"rate{suffix}"] = column
        own = [error for error in errors if _result_of_error(sheet, error, columns).place == column.place]
        error_key = ""
        if own and (is_mean or not is_spread):
            error_key = f"error{suffix}"
            sheet.columns[error_key] = own[0]
        part = RunSetting()
        if not is_mean:
            part = read_part(column.part)
        results.append(Result(key=f"rate{suffix}", error=error_key, part=part, is_mean=is_mean))
    return results


def _result_of_error(sheet: Sheet, error: Column, results: list[Column]) -> Column:
    """Return the column that an error belongs to, or the error itself if it follows another quantity."""
    before = [column for column in results if column.place < error.place]
    others = {
        other.place: other.heading
        for other, texts in sheet.unused()
        if any(text[0].isdigit() for text in texts)
    }
    others |= {
        other.place: other.heading
        for other in sheet.columns.values()
        if other.field.key in (PROPERTY, *BANDS)
    }
    left = others.get(error.place - 1, "n")
    follows_other = not re.fullmatch(r"n|count|replicates|s[de]m?|std.*", keyword(left))
    is_ours = (
        error.place - 1 in {column.place for column in results} or error.field.is_literal or says_rate(error)
    )
    if follows_other and not is_ours:
        return error
    return max(before, default=results[0])


def _take_out_word_columns(sheet: Sheet, rates: list[Column], reaction: Reaction) -> None:
    """Take a "measurement" or "result" of words out of `rates`: it is a label, or an outcome."""
    if len(rates) <= 1:
        return
    for column in [column for column in rates if not column.field.is_literal]:
        texts = set(sheet.values(column))
        is_outcome = keyword(column.heading) == "result" and not re.search("[0-9]", "".join(texts))
        if "quantity" not in sheet.columns and any(names_the_rate(text, reaction) for text in texts):
            rates.remove(column)
            sheet.columns["quantity"] = column._replace(field=Field("quantity", "measurement"))
        elif is_outcome and "status" not in sheet.columns:
            rates.remove(column)
            sheet.columns["status"] = column._replace(field=Field("status", "result"))


def _is_other_quantity(column: Column, reaction: Reaction) -> bool:
    """Return whether a heading with a rate's unit is that of a prediction, a blank or another product."""
    if column.understood and not (column.field.is_fallback or column.leftover):
        return False
    words = keyword(column.unit).replace("_", " ")
    if column.understood:  # Then the words to judge are those beside the unit.
        words = keyword(column.heading).replace("_", " ").replace(words, " ")
    if read_part(column.part).conditions.control:
        words = words.replace("dark", " ")
    is_other = _NOT_OURS.search(words) is not None and not (reaction.is_own and reaction.is_named_in(words))
    return is_other or reaction.rival_in(words)


def _is_raw(column: Column) -> bool:
    return is_concentration_unit(column.unit) or keyword(column.heading) in ("h2o2", "concentration")


def _is_product_mass(column: Column, reaction: Reaction) -> bool:
    return MASS.accepts(column.unit) and not reaction.is_named_in(keyword(column.heading))


class _Clue(NamedTuple):
    """A unit that a remark mentions."""

    remark: Remark
    unit: str
    number: float | None  # Where a quantity is quoted.


def settle_units(sheet: Sheet, *, pool: bool) -> None:
    """Give each column of results its unit: from the user's answer, the heading, or the text around it."""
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
            column = _with_unit_from_clues(sheet, column, _is_concentration, "µM")
        else:
            column = _with_unit_from_clues(sheet, column, is_rate_unit, RATE_UNIT)
        is_rate = not pool and key != "h2o2"
        if is_rate and column.unit and not is_rate_unit(column.unit) and sheet.is_filled(column):
            fix = "Give one, as with $unit mmol/h/g, or name another column with $column."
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
    if _has_bare_numbers(sheet, column, is_rate_unit):
        raise LabError(
            f"In {sheet.name}, rates in {quoted(column.unit)} cannot be converted without the catalyst mass.",
            f'Add a column "catalyst (mg)". If every run had the same mass, pass $unit "{column.unit} per … '
            'mg", with that mass in place of the dots.',
        )


def _has_bare_numbers(sheet: Sheet, column: Column, fits: Callable[[str], bool]) -> bool:
    """Return whether any cell of the column holds a number with no unit of its own."""
    return any(cell[-1:].isdigit() and not _units_in(cell, fits) for cell in sheet.values(column))


def time_in_title(sheet: Sheet) -> tuple[str, str] | None:
    """Return the unit that a title or a footnote gives for the times, and where it is given."""
    for remark in sheet.remarks():
        if remark.scope != "elsewhere" and (found := _TIME_UNIT.search(remark.text)):
            return found[1], remark.where
    return None


def _check_sections(sheet: Sheet) -> None:
    """Refuse a sheet whose subtitles give different units."""
    subtitles = [
        remark for remark in sheet.remarks() if remark.scope == "aside" and remark.where.startswith("line")
    ]
    named = {
        parse_unit(clue.unit): clue.remark.where
        for clue in _clues(subtitles, is_rate_unit)
        if clue.number is None
    }
    if len(named) > 1:
        both = " and ".join(list(named.values())[:2])
        fix = 'Give each row\'s in a column "unit", and take them out of those lines.'
        raise LabError(f"In {sheet.name}, {both} give different units.", fix)


def _clues(remarks: list[Remark], fits: Callable[[str], bool]) -> list[_Clue]:
    return [_Clue(remark, *mention) for remark in remarks for mention in _units_in(remark.text, fits)]


def _with_unit_from_clues(sheet: Sheet, column: Column, fits: Callable[[str], bool], usual: str) -> Column:
    """Return the column with the unit that the sheet's clues agree on, or with `usual` if there are none."""
    if not column.unit and "unit" not in sheet.columns:
        _find_unit_column(sheet, column, fits)
    if "unit" in sheet.columns or sheet.is_export or not _has_bare_numbers(sheet, column, fits):
        return column
    remarks = [*sheet.remarks(), *_row_remarks(sheet, column, fits)]
    clues = _clues(remarks, fits)
    settled = column
    if not column.unit:
        general = [
            clue for clue in clues if clue.remark.scope in ("title", "footnote") and clue.number is None
        ]
        if general:
            settled = column._replace(unit=general[0].unit, unit_from=general[0].remark.where)
        else:
            settled = column._replace(unit=usual, unit_from=ASSUMED)
    for remark, unit, number in clues:
        is_weak = number is not None or remark.scope == "elsewhere"
        if parse_unit(unit) == parse_unit(settled.unit) or (is_weak and settled.unit_from != ASSUMED):
            continue
        if number is None or (fits is is_rate_unit and _is_of_similar_size(sheet, column, number)):
            raise _which_unit(sheet, settled, remark)
    if fits is is_rate_unit:
        _check_scale(sheet, settled, remarks)
    return settled


def _find_unit_column(sheet: Sheet, column: Column, fits: Callable[[str], bool]) -> None:
    """Take the unused column just after the results for their units, if it holds nothing else."""
    for other, texts in sheet.unused():
        if other.place == column.place + 1 and texts and all(fits(text) or is_blank(text) for text in texts):
            sheet.columns["unit"] = other._replace(field=Field("unit", "unit"))


def _check_scale(sheet: Sheet, settled: Column, remarks: list[Remark]) -> None:
    """Ask for the unit if a remark suggests another scale, as "×1000" and "in mmol" do."""
    for remark in remarks:
        if remark.scope == "elsewhere":
            continue
        scaled = _SCALED.search(plain(remark.text))
        if scaled and (settled.unit_from == ASSUMED or (remark.scope != "aside" and "in " not in scaled[0])):
            raise _which_unit(sheet, settled, remark)
        if not sheet.campaign and _names_another_amount(remark.text, settled):
            raise _which_unit(sheet, settled, remark)


def _names_another_amount(text: str, column: Column) -> bool:
    """Return whether a sentence names mmol or the like with no number, and the column is not in that."""
    if " " not in text or "mol" not in text or about_other_work(text):
        return False
    return any(amount not in keyword(column.unit) for amount in _BARE_AMOUNT.findall(keyword(text)))


def check_size(sheet: Sheet, expected: CampaignFacts) -> None:
    """Ask for the unit of rates that have none, and whose numbers look like mmol."""
    column = sheet.columns.get("rate")
    if not column or column.unit_from != ASSUMED:
        return
    # Small numbers are usual in some labs, and for products other than H2O2 and H2.
    if expected.reaction.name not in ("h2o2", "h2") or (expected.typical or MILLIMOLAR) < MILLIMOLAR:
        return
    cells = sheet.values(column)
    if any(map(_CLEARLY_LARGE.fullmatch, cells)):
        return
    pairs = zip(column_numbers(sheet, column), cells, strict=True)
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
    """Yield the notes and the unused columns' texts. A unit beside every result speaks for them all."""
    notes = [note for note in sheet.candidates.get("note", []) if not note.field.is_literal]
    if not column.unit:
        spelt = (cell for cell in set(sheet.values(column)) if not cell[-1:].isdigit() or " " in cell)
        yield from (Remark("one of its cells", cell, "aside") for cell in sorted(spelt))
        errors = [error for key, error in sheet.columns.items() if key.startswith("error")]
        yield from (Remark("its error's heading", error.heading, "aside") for error in errors)
    for other in notes + [unused for unused, _ in sheet.unused()]:
        texts = set(compress(sheet.values(other), sheet.values(column)))
        where = other.name
        if other.heading:
            where = f"the column {quoted(other.heading)}"
        if all(_units_in(text, fits) for text in texts):
            yield from (Remark(where, text, "footnote") for text in sorted(texts))
        else:
            yield from (Remark(where, text, "aside") for text in sorted(texts))
        if not other.heading or sheet.is_filled(other):
            continue
        if fits(other.heading):  # A unit that stands alone beside the headings.
            yield Remark("the header", other.heading, "title")
        else:
            yield Remark("the header", other.heading, "elsewhere")


def _units_in(text: str, fits: Callable[[str], bool]) -> list[tuple[str, float | None]]:
    """Return each unit in the text, with the number before it if there is one."""
    if not re.search(r"(?i)mol|[µμum][gm]|ppm", text):
        return []
    text = plain(text)
    found: list[tuple[str, float | None]] = []
    start = 0
    while span := find_unit(text, fits, start):
        number = None
        if quantity := _QUANTITY.search(text, 0, span.start):
            number = float(quantity[1].replace(",", "."))
        found.append((re.sub(r"^u(?=[mMg])", "µ", text[span]), number))
        start = span.stop
    return found


def _is_concentration(unit: str) -> bool:
    """Return whether the unit is per volume. A bare mass or amount is more likely the catalyst's."""
    parsed = product_unit(unit)
    return parsed is not None and parsed.per == {"volume"}


def _is_of_similar_size(sheet: Sheet, column: Column, number: float) -> bool:
    """Return whether a number that a remark quotes is of the size of the column's bare numbers."""
    cells = zip(column_numbers(sheet, column), sheet.values(column), strict=True)
    values = [value for value, cell in cells if value and not _units_in(cell, is_rate_unit)]
    return bool(values) and (number / ALIKE < median(values) < number * ALIKE or number in values)


def _common_suffix(sheet: Sheet, column: Column) -> str:
    """Return the unit that all of a pool's results carry, if they carry one."""
    suffixes = {re.sub(r"^[^a-zA-Zµμ%]*", "", cell) for cell in sheet.values(column) if cell[-1:] not in "-?"}
    if len(suffixes) == 1 and looks_like_unit(suffix := suffixes.pop()):
        return suffix
    return ""


def _which_unit(sheet: Sheet, column: Column, remark: Remark) -> LabError:
    """Return the refusal of a column whose unit a remark puts in doubt."""
    if column.unit_from == ASSUMED:
        said = "names no unit"
    elif column.unit_from == FROM_OPTION:
        said = f"is in {column.unit} by your answer"
    else:
        said = f"is in {column.unit} by {column.unit_from}"
    return LabError(
        f"In {sheet.name}, the column {quoted(column.heading)} {said}, but {remark.where} says "
        f"{quoted(remark.text)}.",
        "Give the column's unit, as in $unit mmol/h/g. A value in another must carry that in its own cell.",
    )
