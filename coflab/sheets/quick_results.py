"""Reading the results of quick tests: a plate reader's grid, or a list by id or by well.

Start at `read_quick_file`. The results stay as text here, since what they mean depends on the tier and on the
plate.

A `Block` is one grid of wells in a file. It has the columns' numbers above it, the rows' letters beside it,
both or neither. It may be turned on its side, and may have further readings of the same wells between its
rows.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from coflab import limits
from coflab.domain.plates import MOST_COLUMNS, ROW_LETTERS, parse_well, says_no_solid, well_name, well_or_none
from coflab.domain.raw_assay import wavelength_in
from coflab.domain.spelling import UNSETTLED, infer_decimal, is_blank, keyword, quoted
from coflab.errors import BadRow, LabError, Line
from coflab.sheets.formats import text as texts
from coflab.sheets.formats.grid import Grid, Row, StoredNumber, Unusable, decimal_mark
from coflab.sheets.table.layout import Field, Layout, no_unit
from coflab.sheets.table.questions import Answers, ColumnReading, Reading, ReadingOptions, WorksheetReading
from coflab.sheets.table.read_table import Contents, load, read_table
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.wording import counted

LISTED_BLOCKS = 8
_ABSORBANCE = r"(a|abs|absorbance|od|optical density|raw data)"
_SAYS_ABSORBANCE = re.compile(
    r"(?i)\b(absorbance|abs|od|optical density|extinction)(?![a-z])|\bA[2-9][0-9]{2}\b"
)
_WAVELENGTH = re.compile(
    r"(?i)(?:wavelengths?|absorbance|\babs|\bod|\bread(?: [0-9]:)?|raw data)"
    r"[^0-9]{0,16}([2-9][0-9]{2})(?![0-9])|\b([2-9][0-9]{2}) ?nm\b"
)
_LIST_HEADINGS = ("id", "cof", "well", "row", "well row")
_STAMP = re.compile(r"(?i)coflab campaign")
_SPACES = re.compile(r"(?i)[ \t]+(?!solid\b|precipitate\b)")
_LACK = (
    "has no grid of wells, and no header row with an id or a well beside a result.",
    'Head the columns "id" or "well", and "value" or "absorbance", or name the results with $column.',
)

# For finding blocks.
SEARCHED_ROWS = 2000
NARROWEST = 2  # Columns.
# Of a block with no column numbers. A list of wells and values is narrower.
FEWEST_ROWS, FEWEST_COLUMNS = 4, 3
_NUMBER = re.compile(r"[<~≤]? ?[-+−]?[.,]?[0-9][0-9.,' ]*([eE][-+]?[0-9]+)?( ?(±|[µμumn]M|%).*)?")
_OVERFLOW = re.compile(
    r"ov(e?r)?(flw|flow|fl|f)?|#?sat(urated)?|max|high|out|range\?|\*{3,}|\+{3,}|> ?[0-9].*"
)
# A well that the reader skipped, or that its user masked, which Gen5 shows between stars.
_NOT_READ = re.compile(r"\?+|mask(ed)?|empty|invalid|x|\*[-0-9.,]+\*")
_COLUMN = re.compile(r"0?([1-9][0-9]?)(?:[.,]0+)?")


@dataclass(frozen=True, kw_only=True)
class QuickRow:
    """One result as the file gives it. Whatever the file does not say is blank."""

    line: Line
    text: str
    decimal: str | None
    unit: str = ""
    is_absorbance: bool = False
    id: str = ""
    monomers: tuple[str, ...] = ()  # An amine and an aldehyde, in place of an id.
    well: str = ""
    plate: str = ""
    tier: str | None = None  # None if the file has no such column.
    record: str = ""  # Its number, in an export.
    sample: str = ""
    note: str = ""
    dilution: str = ""


class Cell(NamedTuple):
    """One well's cell, as the file has it."""

    line: int
    text: str


@dataclass
class Block:
    """One reading of a plate."""

    line: int  # Where it starts.
    cells: dict[str, Cell] = field(default_factory=dict)  # By well.
    rows: int = 0
    columns: int = 0
    # Without letters or numbers, a well is known by its place alone, so the block has to be the whole plate.
    has_letters: bool = True
    has_numbers: bool = True
    label: str = ""  # Any words beside its rows, such as a wavelength.
    is_ragged: bool = False  # A row has more cells than there are columns, as when commas are also decimals.

    @property
    def readings(self) -> int:
        """How many of its cells hold a reading."""
        return sum(is_reading(cell.text) for cell in self.cells.values())


@dataclass(frozen=True, kw_only=True)
class QuickFile:
    """A file's results, and what it says of itself."""

    name: str
    rows: list[QuickRow]
    reading: Reading
    problems: list[BadRow] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    campaign: str | None = None
    block: Block | None = None  # If it is a grid.
    wavelength: float | None = None


class Signs(NamedTuple):
    """What suggests that a file holds quick results and not full ones."""

    names_tier: bool = False  # In a column "tier".
    has_grid: bool = False  # With row letters and column numbers.
    has_wells: bool = False  # A column "well".


def read_quick_file(path: Path, answers: Answers, result_names: Sequence[str], grid: int | None) -> QuickFile:
    """Read a grid if the file holds one, and otherwise a list.

    `result_names` are further headings that a column of results may have, and `grid` says which of several
    grids is meant, from 1.
    """
    contents = load(path)
    grids = _grids(contents, answers)
    is_ours = any(
        _STAMP.match(cells[0]) or cells[0] == "campaign" for each in grids for _, cells in each.rows[:3]
    )
    found = []
    if not (is_ours or answers.columns):
        found = _blocks(contents, grids)
    if found and (found[0][1].has_numbers or not _has_header(found[0][0])):
        return _from_block(contents, answers, *_chosen(path.name, found, grid))
    if grid is not None:
        raise LabError(f"{path.name} holds no grid of wells.", "Leave out $grid.")
    if len(contents.grids) > 1:  # A list with no header has a file to itself.
        return _from_list(path, answers, result_names)
    for each in grids:
        if rows := _unheaded(each, answers):
            columns = [ColumnReading(1, "", "id or well"), ColumnReading(2, "", "result")]
            return QuickFile(name=path.name, rows=rows, reading=_reading(contents, answers, each, columns))
    return _from_list(path, answers, result_names)


def signs_of_quick_tests(path: Path, tiers: Collection[str]) -> Signs:
    """Look a file over. A whole exported campaign shows none, since its first table has the full results."""
    contents = load(path)
    if any(grid.title == "measurements" for grid in contents.grids):
        return Signs()
    grids = _grids(contents, Answers())
    names = set(map(keyword, tiers))
    return Signs(
        names_tier=any(keyword(cell) in names for grid in grids for cell in _cells_under(grid, "tier")),
        has_grid=any(block.has_letters and block.has_numbers for _, block in _blocks(contents, grids)),
        has_wells=any(well_or_none(cell) for grid in grids for cell in _cells_under(grid, "well")),
    )


def _cells_under(grid: Grid, heading: str) -> Iterator[str]:
    for index, (_, headings) in enumerate(grid.rows[: limits.HEADER_ROWS]):
        for place in (place for place, cell in enumerate(headings) if keyword(cell) == heading):
            yield from (cells[place] for _, cells in grid.rows[index + 1 :] if cells[place:])


def _grids(contents: Contents, answers: Answers) -> list[Grid]:
    """Return a workbook's worksheets, or a text split in each way that it can be."""
    if contents.format != "text":
        if named := set(map(keyword, answers.sheets)):
            return [grid for grid in contents.grids if keyword(grid.title) in named]
        return [grid for grid in contents.grids if not grid.hidden]
    name = contents.path.name
    if not (encoding := answers.encoding or contents.detected):
        return []
    text = texts.decode(name, contents.data, encoding)
    grids = []
    for separator in texts.separators(text):
        with suppress(LabError):  # A quotation mark in the preamble may spoil one way and not the others.
            grids.append(texts.split(name, text, separator))
    lines = enumerate(text.splitlines()[: limits.ROWS], 1)
    return [*grids, Grid([(at, _SPACES.split(line.strip())) for at, line in lines if line.strip()], " ")]


def _blocks(contents: Contents, grids: list[Grid]) -> list[tuple[Grid, Block]]:
    """Return the blocks of every worksheet, or those of the way to split a text that makes most sense."""
    by_grid = [[(grid, block) for block in _find_blocks(grid)] for grid in grids]
    if contents.format != "text":
        found = [pair for pairs in by_grid for pair in pairs]
        return [pair for pair in found if pair[1].has_numbers] or found

    def merit(pairs: list[tuple[Grid, Block]]) -> tuple[bool, bool, bool, int]:
        grid, first = pairs[0]
        return first.has_numbers, grid.separator != " ", grid.separator != ",", first.readings

    return max(filter(None, by_grid), key=merit, default=[])


def _has_header(grid: Grid) -> bool:
    """Return whether the rows of numbers are those of a list, whose ids or columns are numbers too."""
    return any(
        keyword(cell) in _LIST_HEADINGS for _, cells in grid.rows[: limits.HEADER_ROWS] for cell in cells
    )


def _chosen(name: str, found: list[tuple[Grid, Block]], number: int | None) -> tuple[Grid, Block]:
    if number is None and len(found) == 1:
        return found[0]
    if number is not None and 1 <= number <= len(found):
        return found[number - 1]
    listed = "; ".join(
        f"{place}: {_described(grid, block)}" for place, (grid, block) in enumerate(found[:LISTED_BLOCKS], 1)
    )
    cause = f"{name} holds {counted(len(found), 'grid')} of wells ({listed})."
    raise LabError(cause, "Say which to read with $grid N.")


def _described(grid: Grid, block: Block) -> str:
    """Return where a block stands, and the words beside it or else those just above it."""
    above = [cells for line, cells in grid.rows if line < block.line]
    words = block.label
    if above and not words:
        words = " ".join(filter(None, above[-1]))
    where = str(Line(block.line, grid.title))
    if words:
        return f"{where}, {quoted(words)}"
    return where


def _from_block(contents: Contents, answers: Answers, grid: Grid, block: Block) -> QuickFile:
    name = contents.path.name
    if block.is_ragged:
        raise LabError(
            f"In {name}, the rows under line {block.line} do not have one cell for each column.",
            "Save it with tabs or semicolons between the wells, or as xlsx.",
        )
    lines = {cell.line for cell in block.cells.values()}
    preamble = "\n".join([*(" ".join(cells) for line, cells in grid.rows if line not in lines), block.label])
    is_absorbance = _SAYS_ABSORBANCE.search(preamble) is not None
    own = wavelength_in(block.label)
    if own:
        wavelengths = {own}
    else:
        wavelengths = {float("".join(found)) for found in _WAVELENGTH.findall(preamble)}
    decimal = _decimal(grid, answers, [cell.text for cell in block.cells.values()])
    rows = [
        QuickRow(
            line=Line(cell.line),
            text=cell.text,
            decimal=decimal_mark(cell.text, decimal),
            is_absorbance=is_absorbance,
            well=well,
        )
        for well, cell in block.cells.items()
    ]
    mark = decimal if decimal != UNSETTLED else None
    heading = f"a grid of {block.rows} × {block.columns} from line {block.line}"
    return QuickFile(
        name=name,
        rows=rows,
        reading=_reading(
            contents, answers, grid, [ColumnReading(1, heading, "wells", decimal=mark)], block.rows
        ),
        block=block,
        wavelength=_only_wavelength(wavelengths),
    )


def _only_wavelength(wavelengths: Collection[float | None]) -> float | None:
    """Return the wavelength that a file names, or None if it names several or none."""
    if len(wavelengths) != 1:
        return None
    return next(iter(wavelengths))


def _decimal(grid: Grid, answers: Answers, cells: list[str]) -> str | None:
    typed = [cell for cell in cells if not isinstance(cell, StoredNumber)]
    if answers.decimal:
        return answers.decimal
    if grid.separator == ",":
        return infer_decimal(typed, None)
    return infer_decimal(typed, UNSETTLED)


def _unheaded(grid: Grid, answers: Answers) -> list[QuickRow]:
    """Return the rows of a list that has no header: each a well or an id, and then its result."""
    pairs = [(line, [cell for cell in cells if cell]) for line, cells in grid.rows]
    if answers.columns or not pairs or len(pairs[0][1]) != 2 or any(len(cells) > 2 for _, cells in pairs):
        return []
    results = [cells[1] for _, cells in pairs if cells[1:]]
    has_spaces = grid.separator == "," and any(re.search(r"[;\t ]", cells[0]) for _, cells in pairs)
    if has_spaces or not (is_reading(results[0]) or is_unread(results[0])):
        return []
    decimal = _decimal(grid, answers, results)
    return [
        QuickRow(
            line=Line(line),
            text=cells[1] if len(cells) > 1 else "",
            decimal=decimal_mark(cells[-1], decimal),
            id=cells[0],
            well=well_or_none(cells[0]) or "",
        )
        for line, cells in pairs
    ]


def _reading(
    contents: Contents, answers: Answers, grid: Grid, columns: list[ColumnReading], rows: int = 0
) -> Reading:
    sheet = WorksheetReading(grid.title, columns=columns, rows=rows or len(grid.rows))
    others = [
        WorksheetReading(each.title, "it holds no such grid") for each in contents.grids if each is not grid
    ]
    return Reading(
        format=contents.format,
        encoding=answers.encoding or contents.detected or None,
        separator=grid.separator,
        worksheets=[sheet, *others],
        answers=answers,
        remembered=False,
    )


def _layout(result_names: Sequence[str]) -> Layout:
    def any_unit(unit: str) -> bool:
        return not re.fullmatch(r"[a-z ]{5,}|[0-9]+", unit)  # Further words make it another heading.

    def is_wavelength(unit: str) -> bool:
        return wavelength_in(unit) is not None or keyword(unit) in ("au", "a.u", "od")

    spelt = (" ".join(map(re.escape, re.findall(r"[^\W_]+", keyword(name)))) for name in result_names)
    own = "|".join(filter(None, spelt))
    fields = [
        Field("id", r"(cof|candidate)( ?(id|no|nr|number|#))?|id|identifier"),
        Field("id", r"name|material|compound"),
        Field("well", r"(well|vial|position|pos)( (id|name|position))?"),
        Field("row", r"(well )?row"),
        Field("column", r"(well )?(column|col)"),
        Field("plate", r"(plate|rack)( (no|nr|number|id|#))?"),
        Field("tier", "tier"),
        Field("campaign", "campaign"),
        Field("value", r"quick (result|value|test)", any_unit),
        Field("value", rf"(({own}) )?(value|result|rate|conc|concentration|yield|reading|signal)", any_unit),
        Field("value", own, any_unit),
        Field(
            "absorbance",
            rf"{_ABSORBANCE} ?[2-9][0-9]{{2}}( ?nm)?|[2-9][0-9]{{2}}( ?nm)?|{_ABSORBANCE}",
            is_wavelength,
        ),
        Field("dilution", r"dilution( factor)?", no_unit),
        Field("amine", r"amine( smiles)?"),
        Field("aldehyde", r"aldehyde( smiles)?"),
        Field("unit", "units?"),
        Field("record", "record"),
        Field("sample", r"sample( name)?"),
        Field("note", r"notes?|comments?|remarks?"),
    ]

    def is_usable(keys: set[str]) -> bool:
        is_named = bool(keys & {"id", "well"}) or {"row", "column"} <= keys or {"amine", "aldehyde"} <= keys
        return is_named and bool(keys & {"value", "absorbance"})

    return Layout(
        fields=fields,
        identities=["id", "well", "row", "amine"],
        is_usable=is_usable,
        advice=lambda keys: _LACK,
        worksheets="quick tests",
    )


def _from_list(path: Path, answers: Answers, result_names: Sequence[str]) -> QuickFile:
    wavelengths: set[float | None] = set()

    def rows_of(sheet: Sheet) -> list[QuickRow]:
        # A result that was worked out already is preferred to the absorbance that it came from.
        has_values = "value" in sheet.columns and sheet.is_filled(sheet.columns["value"])
        if "absorbance" in sheet.columns and not has_values:
            key = "absorbance"
            sheet.drop("value")
            wavelengths.add(wavelength_in(sheet.columns[key].heading))
        else:
            key = "value"
            sheet.drop("absorbance")
        if not sheet.is_export:
            sheet.drop("record")
        return sheet.read(lambda found: _listed_row(sheet, found, key))

    table = read_table(path, _layout(result_names), ReadingOptions(replace(answers, unit="")), rows_of)
    return QuickFile(
        name=table.name,
        rows=table.rows,
        reading=table.reading,
        problems=table.problems,
        warnings=table.warnings,
        campaign=table.campaign,
        wavelength=_only_wavelength(wavelengths),
    )


def _listed_row(sheet: Sheet, found: FilledRow, key: str) -> QuickRow | None:
    """Return one row of a list, whose result is in the column with this `key`: "value" or "absorbance"."""
    if not found.cells:
        return None
    well = found.stated("well") or found.stated("row") + found.stated("column")
    monomers: tuple[str, ...] = found.stated("amine"), found.stated("aldehyde")
    if not all(monomers):
        monomers = ()
    unit = ""
    if key == "value":
        unit = found.stated("unit") or sheet.columns[key].unit
    if well:
        well = parse_well(well)
    tier = None
    if "tier" in sheet.columns:
        tier = found.stated("tier")
    return QuickRow(
        line=found.line,
        text=found.cells.get(key, ""),
        decimal=found.decimals.get(key),
        unit=unit,
        is_absorbance=key == "absorbance",
        id=found.stated("id"),
        monomers=monomers,
        well=well,
        plate=found.stated("plate"),
        tier=tier,
        record=found.stated("record"),
        sample=found.stated("sample"),
        note=found.stated("note"),
        dilution=found.stated("dilution"),
    )


def is_overflow(text: str) -> bool:
    """Return whether a cell says that the well was too dark for the reader."""
    return _OVERFLOW.fullmatch(keyword(text)) is not None


def is_unread(text: str) -> bool:
    """Return whether a cell is blank, or says that the well was skipped or masked."""
    return is_blank(text) or _NOT_READ.fullmatch(keyword(text)) is not None


def is_reading(text: str) -> bool:
    """Return whether a cell holds a number, or a word that stands for one."""
    return (
        bool(_NUMBER.fullmatch(text))
        or is_overflow(text)
        or says_no_solid(text)
        or isinstance(text, Unusable)
    )


def _find_blocks(grid: Grid) -> list[Block]:
    """Return every block that holds mostly readings. A map of the samples' names is not one."""
    rows: list[Row] = []
    for line, cells in grid.rows[:SEARCHED_ROWS]:
        searched = enumerate(cells[: 2 * MOST_COLUMNS])
        rows.append((line, ["" if (line, at) in grid.void else cell for at, cell in searched]))
    is_spaced = grid.separator == " "
    for search in (_numbered(rows, is_spaced=is_spaced), _on_its_side(rows), _lettered(rows), _bare(rows)):
        if blocks := [block for block in search if _is_mostly_readings(block)]:
            return blocks
    return []


def _is_mostly_readings(block: Block) -> bool:
    filled = sum(not is_unread(cell.text) for cell in block.cells.values())
    return 2 * block.readings > filled


def _numbered(rows: list[Row], *, is_spaced: bool) -> Iterator[Block]:
    """Yield the blocks that stand under a row of column numbers."""
    headers = {index: columns for index, (_, cells) in enumerate(rows) if (columns := _column_numbers(cells))}
    for index, columns in headers.items():
        stop = next((later for later in headers if later > index), len(rows))
        below = rows[index + 1 : stop]
        if is_spaced and below and min(columns) == 0 and _letter(below[0][1][0]):
            columns = {place + 1: column for place, column in columns.items()}  # The corner was only spaces.
        yield from _under(rows[index][0], columns, below, is_spaced=is_spaced)


def _column_numbers(cells: Sequence[str]) -> dict[int, int]:
    """Return the plate's column, from 0, by its place in a row that counts them. Any other row gives none."""
    numbers = {place: int(found[1]) for place, cell in enumerate(cells) if (found := _COLUMN.fullmatch(cell))}
    start = min(numbers, default=0)
    if len(numbers) < NARROWEST or any(_letter(cell) or is_reading(cell) for cell in cells[:start]):
        return {}
    columns = {}
    for place in range(start, len(cells)):
        if numbers.get(place) != numbers[start] + place - start or numbers[place] > MOST_COLUMNS:
            break
        columns[place] = numbers[place] - 1
    after = cells[start + len(columns) : start + len(columns) + 1]
    if len(columns) >= NARROWEST and not any(map(is_reading, after)):
        return columns
    return {}


def _under(line: int, columns: dict[int, int], below: list[Row], *, is_spaced: bool) -> list[Block]:
    """Return the block under a header, and one more for each further reading between its rows."""
    first, last = min(columns), max(columns)
    has_letters = bool(below) and any(map(_letter, below[0][1][:first]))
    layers: list[Block] = []
    row = layer = -1
    previous = line
    for at, cells in below:
        letter = ""
        if has_letters:
            letter = next(filter(None, map(_letter, reversed(cells[:first]))), "")
        has_readings = any(is_reading(cell) for cell in cells[first : last + 1])
        if letter and ROW_LETTERS.index(letter) > row:
            row, layer = ROW_LETTERS.index(letter), 0
        elif letter or not has_readings or at > previous + 1:
            break
        elif has_letters and not any(cells[:first]):
            layer += 1
        elif has_letters or row + 1 == len(ROW_LETTERS):
            break
        else:
            row, layer = row + 1, 0
        previous = at
        if layer == len(layers):
            layers.append(Block(line, columns=columns[last] + 1, has_letters=has_letters))
        block = layers[layer]
        block.rows = row + 1
        block.cells |= {
            well_name(row, column): Cell(at, cells[place])
            for place, column in columns.items()
            if place < len(cells)
        }
        beyond = [cell for cell in cells[last + 1 :] if cell]
        block.label = block.label or " ".join(beyond[:1])
        # One cell more is a label, unless it differs from row to row.
        has_extra = bool(beyond) and is_reading(beyond[0]) and beyond[0] != block.label
        is_short = is_spaced and 1 < len(cells) <= last
        block.is_ragged |= has_extra or is_short or sum(map(is_reading, cells[last + 1 : last + 3])) > 1
    return layers


def _on_its_side(rows: list[Row]) -> Iterator[Block]:
    """Yield the blocks that have the letters across their top, and the numbers down their side."""
    for index, (line, cells) in enumerate(rows):
        letters = {place: _letter(cell) for place, cell in enumerate(cells) if _letter(cell)}
        if len(letters) < NARROWEST or "".join(letters.values()) not in ROW_LETTERS or not min(letters):
            continue
        block = Block(line, rows=ROW_LETTERS.index(letters[max(letters)]) + 1)
        for at, below in rows[index + 1 :]:
            number = _COLUMN.fullmatch("".join(below[min(letters) - 1 : min(letters)]))
            if not number or int(number[1]) <= block.columns:
                break
            block.columns = int(number[1])
            for place, letter in letters.items():
                block.cells[f"{letter}{block.columns}"] = Cell(at, "".join(below[place : place + 1]))
        yield block


def _lettered(rows: list[Row]) -> Iterator[Block]:
    """Yield the blocks whose rows start with A, B, C and so on, and that have no column numbers."""
    for index, (_, cells) in enumerate(rows):
        start = next((place for place, cell in enumerate(cells) if cell), 0)
        if _letter(cells[start]) != "A":
            continue
        run = []
        for letter, (at, below) in zip(ROW_LETTERS, rows[index:], strict=False):
            if _letter("".join(below[start : start + 1])) != letter:
                break
            run.append((at, below[start + 1 :]))
        block = _by_place(run, has_letters=True)
        if block.rows >= FEWEST_ROWS and block.columns >= FEWEST_COLUMNS:
            yield block


def _bare(rows: list[Row]) -> Iterator[Block]:
    """Yield each run of rows that holds nothing but readings, as cells pasted from a spreadsheet do."""
    run: list[Row] = []
    for line, cells in [*rows, (0, ["end"])]:
        is_plain = any(map(is_reading, cells)) and all(is_reading(cell) or is_unread(cell) for cell in cells)
        if run and not (is_plain and line == run[-1][0] + 1):
            if FEWEST_ROWS <= len(run) <= len(ROW_LETTERS):
                margin = min(next(at for at, cell in enumerate(filled) if cell) for _, filled in run)
                block = _by_place([(at, filled[margin:]) for at, filled in run], has_letters=False)
                if block.columns >= FEWEST_COLUMNS:
                    yield block
            run = []
        if is_plain:
            run.append((line, cells))


def _by_place(run: list[Row], *, has_letters: bool) -> Block:
    """Return the block whose top left cell is A1."""
    by_column = list(zip_longest(*(cells for _, cells in run), fillvalue=""))
    width = max((place + 1 for place, cells in enumerate(by_column) if any(cells)), default=0)
    block = Block(run[0][0], rows=len(run), columns=width, has_letters=has_letters, has_numbers=False)
    for column, cells in enumerate(by_column[:width]):
        for row, text in enumerate(cells):
            block.cells[well_name(row, column)] = Cell(run[row][0], text)
    return block


def _letter(cell: str) -> str:
    """Return the row that a cell such as "B" or "b" names, or ""."""
    letter = cell.upper().rstrip(":")
    if len(letter) == 1 and letter in ROW_LETTERS[:-3]:
        return letter
    return ""
