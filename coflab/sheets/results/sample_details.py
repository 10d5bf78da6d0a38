"""What a sheet says of a sample beside its result: other properties, its recipe, and how it came out."""

import re
from dataclasses import replace
from typing import NamedTuple

from coflab.domain.properties import (
    AQY,
    CRYSTALLINITY,
    KNOWN,
    Named,
    Quantity,
    read_name,
    read_quantity,
    split_unit,
    split_wavelength,
    unit_in_heading,
)
from coflab.domain.raw_assay import parse_wavelength
from coflab.domain.spelling import is_blank, keyword, parse_number, plain
from coflab.errors import LabError
from coflab.sheets.results.fields import (
    PROPERTY,
    RECIPE_PARTS,
    CampaignFacts,
    KnownProperty,
    any_unit,
    name_pattern,
    names_the_rate,
)
from coflab.sheets.table.layout import Column, Field
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.values import outcomes

LISTED = 5  # Cells of one column that are named for not being numbers.

_ONE_WAVELENGTH = re.compile(r"(?:λ ?= ?)?([0-9]{3,4}(?:\.[0-9]+)?)(?: ?± ?[0-9]+)?(?: ?nm)?(?: led| laser)?")
# Solvents in which COFs are made, and not assayed.
_OF_A_SYNTHESIS = re.compile(r"dioxane|mesitylene|dcb|dichlorobenzene|\bn-?bu(oh|tanol)|\bnmp\b|\bdmac\b")
# Under the heading "catalyst", these are the synthesis's catalyst, and not the name of a photocatalyst.
_AN_ACID = re.compile(r"acoh|hoac|acid|tfa|ptsa|tsoh|otf|pyrrolidine|aniline|^none$")
# What a heading means once the sheet's solvents show that it tells of the synthesis.
_BARE_PARTS = {
    "synthesis_method": r"method",
    "synthesis_catalyst": r"acid|catalyst",
    "synthesis_temperature": r"(?:reaction )?(?:temperature|temp\.?|t)(?: ?[(/\[] ?(° ?c|c|k)[)\]]?)?",
    "synthesis_time": r"(?:reaction )?(?:time|duration|t) ?[(/\[] ?(h|hours?|d|days?)[)\]]?|time",
}


def settle_properties(sheet: Sheet, *, pool: bool, expected: CampaignFacts) -> None:
    """Give each column of a property a key of its own, with the property's name as its part."""
    found = sheet.candidates.pop(PROPERTY, [])
    sheet.drop(PROPERTY)
    for column in sorted(found, key=lambda column: column.place):
        if column.field.names == PROPERTY and not column.field.is_literal:
            if _lists_properties(sheet, column, pool=pool, expected=expected):
                sheet.columns["named"] = column._replace(field=Field("named", PROPERTY, shown=PROPERTY))
                sheet.candidates["rate"] = [
                    rate._replace(field=replace(rate.field, shown="value"))
                    for rate in sheet.candidates["rate"]
                ]
        # An export lists properties in rows, and its own headings may happen to be their names.
        elif column.field.is_literal or not _is_as_exported(sheet, column):
            headed = _property_of_column(sheet, column, pool=pool, expected=expected)
            if headed:
                named, unit = headed
                sheet.columns[f"{PROPERTY}#{column.place}"] = column._replace(part=str(named), unit=unit)
    if not any(read_name(column.part).name == AQY for column in _property_columns(sheet).values()):
        sheet.drop("wavelength")


def _is_as_exported(sheet: Sheet, column: Column) -> bool:
    """Return whether the column is one that an export wrote. Those stand before its column "record"."""
    if not sheet.is_export or "record" not in sheet.headings:
        return False
    return column.place < sheet.headings.index("record")


def _property_columns(sheet: Sheet) -> dict[str, Column]:
    return {key: column for key, column in sheet.columns.items() if key.startswith(f"{PROPERTY}#")}


def _lists_properties(sheet: Sheet, column: Column, *, pool: bool, expected: CampaignFacts) -> bool:
    """Return whether the column says which property each row's "value" is of."""
    if not any(keyword(rate.heading) in ("value", "result") for rate in sheet.candidates.get("rate", [])):
        return False
    patterns = [name_pattern(kept.name) for kept in expected.properties]
    if not pool:
        patterns += [known.spelt for known in KNOWN.values()]
    cells = {Named(cell).key for cell in set(sheet.values(column))}
    return sheet.is_export or any(re.match(rf"({pattern})\b", cell) for pattern in patterns for cell in cells)


def _property_of_column(
    sheet: Sheet, column: Column, *, pool: bool, expected: CampaignFacts
) -> tuple[Named, str] | None:
    """Return a column's property and unit, or None if it only starts like one, as "retention (min)" does."""
    heading = " ".join(column.heading.split())
    if column.field.is_literal:
        return _mapped_property(sheet, column, heading, pool=pool)
    for kept in expected.properties:
        if column.field.names == name_pattern(kept.name) and not kept.is_known:
            is_whole = Named(heading).key == Named(kept.name).key and "%" not in heading
            named = read_name(kept.name, known=not pool)
            if is_whole:
                return named, ""
            return named, split_unit(heading)[1] or column.unit
    return _known_property(heading)


def _mapped_property(sheet: Sheet, column: Column, heading: str, *, pool: bool) -> tuple[Named, str]:
    """Return the property and unit of a column that the user mapped, to a name or just to "property"."""
    target = sheet.asked.columns[column.field.names]
    name, unit = split_unit(target)
    unit = unit or split_unit(heading)[1]
    if keyword(name) == PROPERTY:
        if not heading:
            raise LabError(
                f"In {sheet.name}, {column.name} has no heading to name a property by.", "Add one."
            )
        if not pool and (known := _known_property(heading)):
            return known
        return read_name(split_unit(heading)[0], known=not pool), unit
    if not pool and (known := _known_property(target)):
        named, mapped_unit = known
        wavelength = None
        if named.name == AQY:
            _, wavelength = split_wavelength(heading)
        if wavelength:  # Then the heading's brackets hold that, and no unit.
            unit = ""
        return named._replace(wavelength=named.wavelength or wavelength), mapped_unit or unit
    return read_name(name, known=not pool), unit


def _known_property(heading: str) -> tuple[Named, str] | None:
    """Return the property and unit that a heading names, if it is a property that coflab knows."""
    text = re.sub(r"(?i)(?<=aq[ye])(?=[0-9])", " ", plain(heading))
    names = {name: known.spelt for name, known in KNOWN.items()}
    names[CRYSTALLINITY] = "(degree of )?crystallinity( index)?"
    for end in reversed([word.end() for word in re.finditer(r"[^\W_]+", text)]):
        for name, pattern in names.items():
            if re.fullmatch(pattern, Named(text[:end]).key):
                # "Solar-to-chemical conversion (SCC) efficiency" names it twice.
                rest = re.sub(rf"(?i)^\W*({pattern})\)( efficiency)?", "", text[end:])
                if (unit := unit_in_heading(name, rest)) is None:
                    return None
                if name != AQY:
                    return Named(name), unit
                _, wavelength = split_wavelength(re.sub(r"^[ _(]*([0-9]{3,4})(?![0-9])", r" @\1", rest))
                return Named(name, wavelength), unit
    return None


def settle_recipe(sheet: Sheet) -> None:
    """Beside a "solvent" such as dioxane, take a "temperature" and a "time" for those of the synthesis."""
    unused = sheet.unused()
    for column, texts in unused:
        is_solvent = re.fullmatch(r"solvents?( system| mixture)?( \(.*\))?", keyword(column.heading))
        if is_solvent and any(_OF_A_SYNTHESIS.search(keyword(text)) for text in texts):
            sheet.columns.setdefault(
                "synthesis_solvent", column._replace(field=Field("synthesis_solvent", ""))
            )
            break
    else:
        return
    others = [column for column, _ in unused]
    for column in sheet.candidates.get("name", []):
        cells = {keyword(cell) for cell in sheet.values(column) if not is_blank(cell)}
        if keyword(column.heading) == "catalyst" and cells and all(map(_AN_ACID.search, cells)):
            others.append(column)
            if sheet.columns.get("name") == column:
                sheet.drop("name")
    for column in others:
        for key, names in _BARE_PARTS.items():
            if found := re.fullmatch(names, keyword(column.heading)):
                sheet.columns.setdefault(key, _recipe_column(column, key, found))
                break


def _recipe_column(column: Column, key: str, heading: re.Match[str]) -> Column:
    """Return the column as a part of a recipe. A part that is a number has a group for its unit."""
    if not heading.groups():
        return column._replace(field=Field(key, ""), unit="")
    unit = heading[1] or ""
    if unit.endswith("c"):
        unit = "°C"
    elif unit == "k":
        unit = "K"
    return column._replace(field=Field(key, "", any_unit), unit=unit)


class SampleDetails(NamedTuple):
    """What one row says of its sample, beside the result."""

    properties: tuple[Quantity, ...] = ()
    recipe: str = ""
    pxrd: str = ""
    note: str = ""


_NO_DETAILS = SampleDetails()


class SampleDetailsReader:
    """Reads the properties, the recipe and the PXRD from the rows of one worksheet."""

    def __init__(self, sheet: Sheet, *, pool: bool, expected: CampaignFacts) -> None:
        self._sheet = sheet
        self._is_cof = not pool
        self._expected = expected
        self._named = {
            key: read_name(column.part, known=not pool) for key, column in _property_columns(sheet).items()
        }
        self._recipe = [key for key in ("recipe", *RECIPE_PARTS) if key in sheet.columns]
        self._objectives = {self._key(kept) for kept in expected.properties if kept.is_objective}
        self._unread = dict.fromkeys(self._named, 0)
        self.has_columns = bool(self._named or self._recipe or sheet.columns.keys() & {"pxrd", "named"})

    def take_named(self, record: FilledRow) -> None:
        """In a table with a row for each property, set aside a value that is not the result."""
        cells = record.cells
        name = record.cells["named"]
        is_first = Named(name).key == Named(self._expected.objective).key
        if is_first or (self._is_cof and names_the_rate(name, self._expected.reaction)):
            del cells["named"]
        elif "rate" in cells:
            cells["named_value"] = cells.pop("rate")

    def take_amorphous(self, record: FilledRow) -> None:
        """Move a status of "amorphous" to the PXRD: beside a rate, it is not a failure."""
        if outcomes.only_amorphous(record.cells["status"]):
            words = record.cells.pop("status"), record.stated("pxrd")
            record.cells["pxrd"] = "; ".join(dict.fromkeys(filter(None, words)))

    def read(self, record: FilledRow, *, is_failure: bool) -> SampleDetails:
        """Return the row's details. A failure has no sample to hold its PXRD, so the note gets that too."""
        if not (self.has_columns or "pxrd" in record.cells):
            if "note" in record.cells:
                return SampleDetails(note=record.cells["note"])
            return _NO_DETAILS
        quantities = []
        pxrd = [record.stated("pxrd")]
        notes = [record.cells.get("note", "")]
        for key, named in self._named.items():
            if outcomes.is_pending(text := record.cells.get(key, "")):
                continue
            if self._is_cof and named.key == CRYSTALLINITY and text[0].isalpha():
                pxrd.append(text)
            elif quantity := self._quantity(record, key):
                quantities.append(quantity)
            elif named.name == "BET":
                notes.append(f"{named}: {text}")
        if not outcomes.is_pending(record.cells.get("named_value", "")):
            quantities.append(self._listed_quantity(record))
        words = "; ".join(filter(None, pxrd))
        if words and is_failure:
            notes.append(f"PXRD: {words}")
        recipe = ", ".join(filter(None, (self._recipe_part(record, key) for key in self._recipe)))
        return SampleDetails(
            properties=tuple(quantities), recipe=recipe, pxrd=words, note="; ".join(filter(None, notes))
        )

    def _quantity(self, record: FilledRow, key: str) -> Quantity | None:
        """Return the cell's quantity, or None for a remark in a column that nobody asked for.

        Such a remark must not hold up the results.
        """
        named = self._named[key]
        column = self._sheet.columns[key]
        text = record.cells[key]
        try:
            quantity = read_quantity(named, text, column.unit, record.decimals[key], known=self._is_cof)
        except LabError as error:
            is_wanted = column.field.is_literal or named.key in self._objectives
            if (is_wanted or re.match(r"-?[0-9]", text)) and not (self._is_cof and named.name == "BET"):
                raise LabError(error.cause, f"{error.fix} Or pass {column.mapped_to('ignore')}.") from None
            self._unread[key] += 1
            if self._unread[key] <= LISTED:
                self._sheet.warnings.append(f"Warning: on {record.line}, a value was left out. {error.cause}")
            return None
        return self._at_wavelength(quantity, record)

    def _listed_quantity(self, record: FilledRow) -> Quantity:
        """Return the quantity of a row in a table that has a row for each property."""
        written = record.cells["named"]
        # An export has a column for the unit, and the brackets after an AQY hold its wavelength.
        if self._sheet.is_export or (self._is_cof and read_name(written).name == AQY):
            unit = ""
        else:
            written, unit = split_unit(written)
        name = read_name(written, known=self._is_cof)
        unit = record.stated("unit") or unit
        quantity = read_quantity(
            name, record.cells["named_value"], unit, record.decimals["rate"], known=self._is_cof
        )
        reading = quantity.reading
        if error := record.stated("error"):
            reading = replace(reading, error=abs(parse_number(error, record.decimals["error"])))
        if record.stated("bound") == "<":
            reading = replace(reading, bound="<")
        return self._at_wavelength(quantity._replace(reading=reading), record)

    def _at_wavelength(self, quantity: Quantity, record: FilledRow) -> Quantity:
        """Give an AQY with no wavelength that of its row, from the column for it or else from the lamp."""
        if not self._is_cof or quantity.named != Named(AQY) or self._sheet.is_export:
            return quantity
        text = record.stated("wavelength")
        if not text and (lamp := _ONE_WAVELENGTH.fullmatch(keyword(record.stated("light")))):
            text = lamp[1]
        if text:
            return quantity._replace(named=Named(AQY, parse_wavelength(text)))
        return quantity

    def _recipe_part(self, record: FilledRow, key: str) -> str:
        text = record.stated(key)
        column = self._sheet.columns[key]
        if column.field.accepts_unit and column.unit and text[-1:].isdigit():
            return f"{text} {column.unit}"
        return text

    def _key(self, kept: KnownProperty) -> str:
        return read_name(kept.name, known=self._is_cof).key
