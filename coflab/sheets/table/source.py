"""Opening a file, and finding the tables in it."""

import gzip
import io
import re
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from coflab import limits
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.sheets.formats import text as texts
from coflab.sheets.formats.grid import Grid
from coflab.sheets.table.header import NO_HEADER, Header, find_header
from coflab.sheets.table.layout import Layout
from coflab.sheets.table.reading import Asked, parse_answers

HOLDS_A_TABLE = "it holds another kind of table, or an earlier copy"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")
_GZIP_SIGNATURE = b"\x1f\x8b"
# Worksheets that restate the others, or whose numbers were not measured here.
_SET_ASIDE = re.compile(
    r"(?i)\b(summary|overview|old(?! [a-z]{3,}\))|backup|copy|template|example|plots?|charts?|figures?"
    r"|pivot|literature|predict\w+|calibration)\b"
)


@dataclass(frozen=True)
class Page:
    """A worksheet, or all of a text file."""

    grid: Grid
    header: Header
    skipped: str = ""  # Why it is not read.


@dataclass(frozen=True)
class Source:
    name: str
    format: str
    pages: list[Page]
    encoding: str | None = None


def open_source(path: Path, layout: Layout, asked: Asked) -> Source:
    data = _read(path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        from coflab.sheets.formats.workbook import read_workbook

        kind, grids = read_workbook(path.name, data)
        return Source(path.name, kind, _worksheets(path.name, grids, layout, asked))
    if asked.now.sheets:
        raise LabError(f"{path.name} is a text file, which has no worksheets.", "Leave out $sheet.")
    detected = texts.detect_encoding(data) or ""
    if not (encoding := asked.answer("encoding", detected) or detected):
        fix = "Save it as CSV (UTF-8) or xlsx, or name its encoding with $encoding."
        raise LabError(f"{path.name} is not a table that can be read.", fix)
    return Source(path.name, "text", [_text(path, texts.decode(path.name, data, encoding), layout)], encoding)


def all_pages(path: Path, layout: Layout, encoding: str | None) -> list[Page]:
    """Also those that lack the columns which `layout` needs."""
    if (data := _read(path)).startswith(_WORKBOOK_SIGNATURES):
        from coflab.sheets.formats.workbook import read_workbook

        return [Page(grid, find_header(grid, layout)) for grid in read_workbook(path.name, data)[1]]
    lenient = replace(layout, usable=lambda keys: True)
    return open_source(path, lenient, Asked(parse_answers(encoding=encoding))).pages


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise LabError(f"{path} is a folder.", "Name a CSV or xlsx file.")
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
        if data.startswith(_GZIP_SIGNATURE) and len(data) <= limits.FILE_BYTES:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise LabError(f"There is no file {path}.", "Check its name and folder.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise LabError(f"{path.name} is damaged or cut short.", "Copy or compress it again.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LabError(f"{path} cannot be read ({cause}).", "Check that no program has it locked.") from None
    if len(data) > limits.FILE_BYTES:
        raise LabError(f"{path.name} is over the limit of {limits.FILE_BYTES // 10**6} MB.", "Split it up.")
    if not data.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):
        raise LabError(f"{path.name} is empty.", "Save the table again.")
    return data


def _text(path: Path, text: str, layout: Layout) -> Page:
    trials = [texts.split(path.name, text, mark, limits.HEADER_ROWS) for mark in texts.separators(text)]
    headers = [(find_header(trial, layout), trial.separator or ",") for trial in trials]
    header, separator = max(headers, key=lambda found: found[0].merit(layout))
    is_table = layout.usable(header.keys) and len(header.headings) > 1
    suffixes = {".smi", ".smiles", ".cxsmiles", *[".txt"] * (not header.columns)}
    if layout.smi and suffixes & set(map(str.lower, path.suffixes)) and not is_table:
        grid = texts.split_smiles(path.name, text, list(layout.smi))
        header = find_header(grid, layout)
    elif layout.bare and not is_table and (listed := texts.split_list(path.name, text)):
        return _page(listed, layout)
    elif layout.usable(header.keys):
        grid = texts.split(path.name, text, separator)
    if not layout.usable(header.keys):
        raise _no_header(path.name, header, layout)
    return Page(grid, header)


def _page(grid: Grid, layout: Layout) -> Page:
    """A single column with no heading is given one, where the layout takes a bare list."""
    header = find_header(grid, layout)
    if layout.bare and not layout.usable(header.keys):
        places = {place for _, cells in grid.rows for place, cell in enumerate(cells) if cell}
        if len(places) == 1:
            headings = [""] * places.pop() + [layout.bare]
            grid = replace(grid, rows=[(0, headings), *grid.rows])
            header = find_header(grid, layout)
    return Page(grid, header)


def _worksheets(name: str, grids: list[Grid], layout: Layout, asked: Asked) -> list[Page]:
    pages = [_page(grid, layout) for grid in grids]
    titles = {keyword(grid.title) for grid in grids}
    for title in asked.now.sheets:
        if keyword(title) not in titles:
            present = ", ".join(quoted(grid.title) for grid in grids)
            cause = f"{name} has no worksheet {quoted(title)}. It has {present}."
            raise LabError(cause, "Name one of those with $sheet.")
    if named := titles & set(map(keyword, asked.now.sheets or asked.before.sheets)):
        chosen = [page for page in pages if keyword(page.grid.title) in named]
        # A worksheet that was added since the choice was made is read too, if it is of the same kind.
        added = set() if asked.now.sheets else titles - set(asked.before.given_for.get("sheets", titles))
        kinds = {_kind(page) for page in chosen}
        new = [page for page in pages if keyword(page.grid.title) in added]
        chosen += [page for page in new if _kind(page) in kinds and not _set_aside(page)]
        asked.given_for["sheets"] = sorted(titles)
    else:
        chosen = _likeliest(name, [page for page in pages if not page.grid.hidden], layout)
    for page in chosen:
        if not layout.usable(page.header.keys):
            raise _no_header(f"Worksheet {quoted(page.grid.title)} of {name}", page.header, layout)
    read = {page.grid.title for page in chosen}

    def why_not(page: Page) -> str:
        if page.grid.hidden and not named:
            return "it is hidden"
        if not layout.usable(page.header.keys) or len(page.grid.rows) <= page.header.stop:
            return "it holds no such table"
        return "it was not named with --sheet" if named else HOLDS_A_TABLE

    return [page if page.grid.title in read else replace(page, skipped=why_not(page)) for page in pages]


def _likeliest(name: str, pages: list[Page], layout: Layout) -> list[Page]:
    """The worksheets to read where none is named: all that are of one kind, such as one for each round."""
    usable = [page for page in pages if layout.usable(page.header.keys)]
    if not usable:
        nearest = max((page.header for page in pages), key=lambda one: one.merit(layout), default=NO_HEADER)
        raise _no_header(name, nearest, layout)
    meant = [page for page in usable if re.match(rf"(?i)({layout.worksheets})\b", page.grid.title)]
    if any(page.header.headings[0] == "campaign" for page in meant):
        return meant  # An export, whose other worksheets restate these rows.
    filled = [page for page in usable if len(page.grid.rows) > page.header.stop] or usable[:1]
    filled = [page for page in filled if not _set_aside(page)] or filled
    sure = [page for page in filled if page in meant or layout.certain(page.header.columns)]
    kinds = {_kind(page) for page in sure or filled}
    if not sure and len(kinds) > 1:
        titles = ", ".join(quoted(page.grid.title) for page in filled)
        cause = f"{name} has tables on several worksheets ({titles}), and their headings differ."
        raise LabError(cause, "Name each one to read with $sheet.")
    return [page for page in filled if _kind(page) in kinds]


def _set_aside(page: Page) -> bool:
    return page.grid.hidden or bool(_SET_ASIDE.search(page.grid.title.replace("_", " ")))


def _kind(page: Page) -> frozenset[str]:
    return frozenset(keyword(column.heading) for column in page.header.columns)


def _no_header(name: str, nearest: Header, layout: Layout) -> LabError:
    headings = [quoted(heading) for heading in nearest.headings if heading.strip(texts.SEPARATORS + " ")]
    if not headings:
        return LabError(f"{name} is empty.", "Save the table again.")
    shown = ", ".join(headings[:20]) + (", …" if len(headings) > 20 else "")
    lack, fix = layout.advice(nearest.keys)
    return LabError(f"{name} {lack} Its headings seem to be {shown}.{layout.hint(nearest.headings)}", fix)
