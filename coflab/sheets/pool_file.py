"""Reading a user's own table of candidates."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from coflab.domain.spelling import keyword, quoted, split_quantity
from coflab.domain.units import looks_like_unit
from coflab.errors import LabError, Line
from coflab.sheets.monomer_list import checked_smiles
from coflab.sheets.table.layout import Column, Field, Layout, recognise, unit_within
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table, read_table
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.values.assay_conditions import is_fraction_unit, is_percent, parse_fraction

_AVAILABILITY = Field("availability", "availability", is_fraction_unit)
_FIELDS = [Field("id", r"(candidate )?id|identifier"), _AVAILABILITY]
# What people write for "no molecule here".
_NOTHING = re.compile(
    r"|-+|/|none|n/?a|n\.a|nan|nil|null|nothing|blank|\(blank\)|neat|(no|without|w/o)[ _-]\D+|without"
)
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+ ?%?")
_ANY_SMILES = Field("smiles", r".*smiles.*")
_ANY_HEADING = Field("column", r".*[^\W\d].*", is_fallback=True)


@dataclass(frozen=True)
class Columns:
    """What each of a table's columns holds, by the name that the user gave or else by its heading."""

    smiles: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    known: Sequence[str] = ()  # Numbers that are an objective, and no input.
    results: Sequence[str] = ()  # Of a finished table.
    optional: Sequence[str] = ()  # The categories that nobody asked for, which a table may lack.
    names: Mapping[str, str] = field(default_factory=dict)  # The column that names each column of SMILES.
    notes: Sequence[str] = ()  # On what was worked out rather than asked for.

    @property
    def inputs(self) -> list[str]:
        """The columns that describe a candidate to the model."""
        return [*self.smiles, *self.categorical, *self.numeric]

    @property
    def named(self) -> list[str]:
        """The inputs, and the columns of objectives."""
        return [*self.inputs, *self.known, *self.results]


# A function that decides what every column holds. It is given the columns that the user named, and the
# cells, by heading, of those and of all that have no meaning yet.
Settle = Callable[[Columns, Mapping[str, Sequence[str]]], Columns]


@dataclass(frozen=True)
class CandidateRow:
    """One candidate as its file gives it. Each mapping is keyed by the names in `Columns`."""

    line: Line
    id: str
    molecules: dict[str, str]  # Each a SMILES, an InChI, a blank or words for "none".
    numbers: dict[str, float]  # With those that are known.
    availability: float | None = None
    results: dict[str, float] = field(default_factory=dict)  # Those that are filled.
    labels: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # Of the molecules.

    @property
    def parts(self) -> dict[str, str | float]:
        """The candidate's molecules, categories and numbers, by column."""
        return {**self.molecules, **self.labels, **self.numbers}


def read_pool(
    path: str | Path,
    asked: ReadingOptions | None = None,
    named: Columns = Columns(),
    settle: Settle = lambda named, cells: named,
) -> tuple[Table[CandidateRow], Columns]:
    """Return the candidates, and what their columns hold.

    If no column of SMILES is named, every column whose heading holds "smiles" is a molecule.
    """
    if len({keyword(name) for name in named.named}) < len(named.named):
        raise LabError("A column is named twice.", "Name each once.")
    needed = [name for name in named.named if name not in named.optional]
    is_headless = False
    settled: list[Columns] = []  # The first worksheet decides what the columns hold, for all of them.

    def advice(keys: set[str]) -> tuple[str, str]:
        nonlocal is_headless
        if missing := [quoted(name) for name in needed if f":{name}" not in keys]:
            return f"has no column {' or '.join(missing)}.", "Check the spelling."
        is_headless = True
        return "has no row of headings.", "Give each column a heading in words."

    def usable(keys: set[str]) -> bool:
        telling = {f":{name}" for name in named.named} or {"smiles", "column"}
        return {f":{name}" for name in needed} <= keys and bool(keys & telling)

    def read(sheet: Sheet) -> list[CandidateRow]:
        present = _present(sheet, named)
        if not settled:
            _check_headings(sheet)
            cells = {name: sheet.values(sheet.columns[f":{name}"]) for name in present}
            smiles = named.smiles or [name for name in present if name not in named.named]
            spare = {heading: sheet.values(column) for heading, column in _spare(sheet).items()}
            settled.append(settle(replace(named, smiles=smiles), spare | cells))
        _adopt(sheet, settled[0])
        return _candidates(sheet, settled[0])

    fields = [*(_field(name, named) for name in named.named), *_FIELDS]
    if named.smiles:
        first_smiles = named.smiles[0]
    else:
        first_smiles = "smiles"
        fields.append(_ANY_SMILES)
    layout = Layout(
        fields=fields,
        identities=["id", "smiles", "column", *(f":{name}" for name in named.inputs)],
        is_usable=usable,
        advice=advice,
        worksheets="pool|candidates",
        is_certain=lambda columns: False,
        smi_headings=[first_smiles, "id"],
    )
    try:
        return read_table(path, layout, asked, read), settled[0]
    except LabError:
        if not is_headless:
            raise
    # With no heading to look for, the header is the first row of words.
    return read_table(path, replace(layout, fields=[*fields, _ANY_HEADING]), asked, read), settled[0]


def means_nothing(text: str) -> bool:
    """Return whether a cell for a molecule says that there is none, as "no additive" does."""
    return bool(_NOTHING.fullmatch(keyword(text)))


def no_headings(name: str, first_row: Sequence[str]) -> LabError:
    """Return the refusal of a table whose first row is a candidate."""
    shown = ", ".join(quoted(cell) for cell in first_row[:6] if cell)
    return LabError(
        f"{name} has no headings: its first row ({shown}) looks like a candidate.",
        "Add a first row that names each column.",
    )


def _check_headings(sheet: Sheet) -> None:
    """Refuse a first row that is like the rows under it: numbers over numbers, or words that come again."""
    columns = [
        (heading, sheet.values(Column(place, heading))) for place, heading in enumerate(sheet.headings)
    ]
    columns = [(heading, cells) for heading, cells in columns if heading and any(cells)]
    recurring = sum(heading in cells for heading, cells in columns)
    over_numbers = [heading for heading, cells in columns if all(map(_NUMBER.fullmatch, filter(None, cells)))]
    are_numbers = bool(over_numbers) and all(map(_NUMBER.fullmatch, over_numbers))
    is_known = any(key in ("id", "smiles") or key.startswith(":") for key in sheet.columns)
    if not is_known and (are_numbers or (recurring and 2 * recurring >= len(columns))):
        raise no_headings(sheet.name, sheet.headings)


def heads(heading: str, name: str) -> bool:
    """Return whether the heading is this name, with or without a unit."""
    found = recognise(-1, heading, [Field("", name, looks_like_unit, is_literal=True)])
    return bool(found and found.understood)


def _field(name: str, columns: Columns) -> Field:
    # Keys start with a colon, so that a user's column "note" or "campaign" is only a column.
    if name in (*columns.numeric, *columns.known, *columns.results):
        return Field(f":{name}", name, looks_like_unit, is_literal=True)
    return Field(f":{name}", name, None, is_literal=True)


def _present(sheet: Sheet, named: Columns) -> list[str]:
    """Return the named columns that the sheet has, and those headed as SMILES."""
    if "id" in sheet.columns and not sheet.is_filled(sheet.columns["id"]):
        sheet.drop("id")
    sheet.drop("smiles", "column")
    for column in sorted(sheet.candidates.pop("smiles", []), key=lambda column: column.place):
        if sheet.columns.setdefault(f":{column.heading}", column) != column:
            raise LabError(f"{sheet.name} has two columns headed {quoted(column.heading)}.", "Rename one.")
    return [key[1:] for key in sheet.columns if key.startswith(":")]


def _spare(sheet: Sheet) -> dict[str, Column]:
    """Return the unused columns by heading, without any whose heading comes twice."""
    unused = [(" ".join(column.heading.split()), column) for column, _ in sheet.unused()]
    counts = Counter(keyword(heading) for heading, _ in unused)
    counts.update(keyword(key[1:]) for key in sheet.columns if key.startswith(":"))
    return {heading: column for heading, column in unused if heading and counts[keyword(heading)] == 1}


def _adopt(sheet: Sheet, columns: Columns) -> None:
    """Give their meanings to the unused columns that `columns` names."""
    spare = {keyword(heading): column for heading, column in _spare(sheet).items()}
    for name in [*columns.named, *columns.names.values()]:
        if f":{name}" in sheet.columns:
            continue
        if column := spare.get(keyword(name)):
            field = _field(name, columns)
            sheet.columns[field.key] = column._replace(field=field, unit=unit_within(column.heading, field))
        elif name in columns.named and name not in columns.optional:
            raise LabError(f"{sheet.name} has no column {quoted(name)}.", "Choose worksheets with $sheet.")


def _candidates(sheet: Sheet, columns: Columns) -> list[CandidateRow]:
    units = sheet.units
    suffixes: dict[str, str] = {}

    def number(record: FilledRow, name: str) -> float:
        key = f":{name}"
        if key not in record.cells:
            raise LabError(f"The number under {quoted(name)} is missing.", "Fill it in, or delete the row.")
        value, unit = split_quantity(record.cells[key], record.decimals[key])
        # Nothing is converted, so a column may carry a unit only if it is the same throughout.
        if unit and is_percent(units[key]) and is_percent(unit):
            unit = ""
        if suffixes.setdefault(key, unit) != unit or (unit and not looks_like_unit(unit)):
            cause = f"{quoted(record.cells[key])} under {quoted(name)} is not a plain number."
            raise LabError(cause, "Leave out the unit.")
        return value

    def molecule(record: FilledRow, name: str) -> str:
        text = record.cells.get(f":{name}", "")
        if means_nothing(text):
            return text
        return checked_smiles(text, name)

    def candidate(record: FilledRow) -> CandidateRow:
        identity = record.cells.get("id", "")
        if "id" in sheet.columns and not identity:
            raise LabError("The id is missing.", "Fill it in, or delete the row.")
        availability = None
        if share := record.stated("availability"):
            availability = parse_fraction(share, units["availability"], record.decimals["availability"])
        return CandidateRow(
            line=record.line,
            id=identity,
            molecules={name: molecule(record, name) for name in columns.smiles},
            numbers={name: number(record, name) for name in (*columns.numeric, *columns.known)},
            availability=availability,
            results={name: number(record, name) for name in columns.results if record.stated(f":{name}")},
            # Labels are taken as they stand, since "Na" is sodium and not a blank.
            labels={name: record.cells.get(f":{name}", "") for name in columns.categorical},
            names={role: record.stated(f":{name}") for role, name in columns.names.items()},
        )

    return sheet.read(candidate)
