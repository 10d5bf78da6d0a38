"""Opening a file, and finding the table in it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coflab import limits
from coflab.errors import LabError
from coflab.tables import delimited
from coflab.tables.grid import Grid
from coflab.tables.headings import Column, Field, looks_like_unit, recognise
from coflab.tables.spelling import is_blank, plain, quoted

HEADER_SEARCH = 60  # Rows. An instrument's preamble is shorter.
_WIDEST_HEADER = 2_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Layout:
    """A kind of table: its fields, which of them make a header, and what to say when none is found."""

    fields: Sequence[Field]
    usable: Callable[[set[str]], bool]
    advice: Callable[[set[str]], str]
    worksheets: str  # A pattern for the names of the worksheets to look in first.


@dataclass(frozen=True)
class Header:
    start: int  # Among the grid's rows...
    stop: int  # ...with a row of units, if there is one.
    headings: list[str]
    columns: list[Column]

    @property
    def keys(self) -> set[str]:
        return {column.field.key for column in self.columns}


@dataclass(frozen=True)
class Source:
    name: str
    grid: Grid
    header: Header
    other_worksheets: list[str]


def open_table(path: str | Path, layout: Layout) -> Source:
    name, data = Path(path).name, _read(Path(path))
    if data.startswith(_WORKBOOK_SIGNATURES):
        return _from_workbook(name, data, layout)
    text = delimited.decode(name, data)
    trials = [delimited.split(name, text, mark, HEADER_SEARCH) for mark in delimited.separators(text)]
    headers = [(_find_header(trial, layout), trial.separator or ",") for trial in trials]
    header, separator = max(headers, key=lambda found: _merit(found[0], layout))
    if not layout.usable(header.keys):
        raise _no_header(name, header, layout)
    return Source(name, delimited.split(name, text, separator), header, [])


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise LabError(f"{path} is a folder. Name a CSV or xlsx file.")
        with path.open("rb") as file:
            data = b"" if path.stat().st_size > limits.FILE_BYTES else file.read(limits.FILE_BYTES + 1)
        if max(path.stat().st_size, len(data)) > limits.FILE_BYTES:
            raise LabError(
                f"{path.name} is over the limit of {limits.FILE_BYTES // 10**6} MB. Split it into parts."
            )
    except LabError:
        raise
    except FileNotFoundError:
        raise LabError(f"There is no file {path}. Check its name and folder.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LabError(
            f"{path} cannot be read ({cause}). Check that no other program has it locked."
        ) from None
    if not data.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):
        raise LabError(f"{path.name} is empty. Save the table again.")
    return data


def _from_workbook(name: str, data: bytes, layout: Layout) -> Source:
    from coflab.tables.workbook import Workbook

    book = Workbook(name, data)
    titles = sorted(book.visible, key=lambda title: not re.fullmatch(layout.worksheets, title, re.IGNORECASE))
    nearest, found = Header(0, 0, [], []), []
    for title in titles:
        grid = book.grid(title)
        header = _find_header(grid, layout)
        nearest = max(nearest, header, key=lambda header: _merit(header, layout))
        if layout.usable(header.keys):
            found.append((title, grid, header))
            if re.fullmatch(layout.worksheets, title, re.IGNORECASE):
                break
    if not found:
        raise _no_header(name, nearest, layout)
    filled = [entry for entry in found if len(entry[1].rows) > entry[2].stop]
    title, grid, header = (filled or found)[0]
    unread = tuple(
        f"Only worksheet {quoted(title)} was read, though {quoted(other)} holds a table too. "
        "To import that, save it as a file of its own."
        for other, _, _ in filled[1:]
    )
    others = [f"worksheet {quoted(other)}" for other in book.titles if other != title]
    return Source(name, replace(grid, warnings=grid.warnings + unread), header, others)


def _merit(header: Header, layout: Layout) -> tuple[bool, int, int]:
    return layout.usable(header.keys), len(header.columns), sum(map(bool, header.headings))


def _find_header(grid: Grid, layout: Layout) -> Header:
    """The first row that will do as a header, or else the one that comes nearest."""
    best = Header(0, 0, [], [])
    for index in range(min(len(grid.rows), HEADER_SEARCH)):
        found = layout.usable(best.keys)
        # A title, or the row of group names just above the header, can pass for one.
        if found and index > best.stop and len(best.columns) > 1:
            break
        header = _header_at(grid, index, layout.fields)
        if found and index > best.stop and set(header.columns) >= set(best.columns):
            break  # A second table: what lies above it is data, not a title.
        compared = 2 if found else 3
        if _merit(header, layout)[:compared] > _merit(best, layout)[:compared]:
            best = header
    return best


def _header_at(grid: Grid, index: int, fields: Sequence[Field]) -> Header:
    def header(headings: list[str], stop: int) -> Header:
        columns = (
            recognise(place, heading, fields) for place, heading in enumerate(headings[:_WIDEST_HEADER])
        )
        return Header(index, stop, headings, [column for column in columns if column])

    alone = header(grid.rows[index][1], index + 1)
    if alone.stop == len(grid.rows) or not (units := _units_under(alone, grid.rows[alone.stop][1])):
        return alone
    pairs = zip(alone.headings, units, strict=False)
    return header([_joined(heading, unit) for heading, unit in pairs], index + 2)


def _joined(heading: str, unit: str) -> str:
    is_new = heading and unit and not plain(heading).endswith((f"({unit})", f"[{unit}]"))
    return f"{heading} ({unit})" if is_new else heading


def _units_under(header: Header, cells: list[str]) -> list[str]:
    """The cells without their brackets if they are a row of units, and otherwise nothing."""
    units = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", plain(cell)) for cell in cells] + [""] * len(header.headings)
    units = ["" if is_blank(unit) or unit.casefold() in ("unit", "units") else unit for unit in units]
    # A row of data names something, or holds a number.
    if any(units[column.place] for column in header.columns if not column.field.takes):
        return []
    if any(re.match(r"[<>~-]? ?[0-9.,]+( |$)", unit) for unit in units):
        return []
    return units if any(looks_like_unit(unit) for unit in units if unit) else []


def _no_header(name: str, nearest: Header, layout: Layout) -> LabError:
    headings = [quoted(heading) for heading in nearest.headings if heading.strip(delimited.SEPARATORS + " ")]
    if not headings:
        return LabError(f"{name} is empty. Save the table again.")
    shown = ", ".join(headings[:20]) + (", …" if len(headings) > 20 else "")
    return LabError(f"{name} {layout.advice(nearest.keys)} Its headings seem to be {shown}.")
