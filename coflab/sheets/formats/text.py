"""Decoding and splitting text files: CSV, TSV and the like, and lists of SMILES or names."""

import csv
import io
import re

from coflab import limits
from coflab.domain import lists
from coflab.errors import LabError
from coflab.sheets.formats.grid import Grid, Row, is_formula, printable, too_many_rows

SEPARATORS = ",;\t|"
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "gb18030", "big5", "cp932", "cp949"),
)
_STRAY = b"\x08\x0b\x0c\x1a\x1b"  # Left by terminals and instruments, and taken for a sign of binary data.
_TRIAL_LENGTH = 500_000  # Characters in which a header must be found.

# Excel's first line that names the separator, such as "sep=;".
_DECLARED = re.compile(r'\A"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_DECORATION = re.compile(r"```\w*|:?-{3,}:?")  # A code fence or a rule.
_BULLET = re.compile(r"^(?:[-*•]|[0-9]+[.)]) +")
# Any comma but one between locants or before a space, and the other separators.
_BETWEEN_CELLS = re.compile(r"[;|]|(?<![0-9NOSHa-f'′″‴’\"αω]),(?! )|,(?![ 0-9NOSa-fαω])|[a-z]{2},(?! )")
# A SMILES, with any CXSMILES extension between bars, and then the rest of the line.
_SMILES_LINE = re.compile(r"(\S+(?: \|[^|]*\|)?)\s*(.*)")


def detect_encoding(data: bytes) -> str | None:
    """Return the likeliest encoding, or None for a file that is not text."""
    import chardet

    text = data.translate(None, _STRAY).rstrip(b"\0")
    found = chardet.detect(text, include_encodings=ENCODINGS, max_bytes=len(data), compat_names=False)
    return found["encoding"]


def decode(name: str, data: bytes, encoding: str) -> str:
    """Return the file's printable text, or refuse a file that is not in this encoding."""
    try:
        return printable(data.decode(encoding))
    except UnicodeError:
        fix = "Name its encoding with $encoding, or save it as CSV (UTF-8)."
        raise LabError(f"{name} is not in {encoding}.", fix) from None


def split_smiles(name: str, text: str, headings: list[str]) -> Grid:
    """Return a .smi file as a grid under `headings`. Each line has a SMILES, and then maybe a name."""
    rows: list[Row] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("#"):
            rows.append((number, [line]))
        elif parts := _SMILES_LINE.fullmatch(line):
            rows.append((number, [parts[1], parts[2].partition("\t")[0]]))
    if len(rows) > limits.ROWS + 1:
        raise too_many_rows(name)
    header_line = 0
    if rows and rows[0][1][0].casefold() == "smiles":
        header_line, _ = rows.pop(0)
    return Grid([(header_line, headings), *rows], " ")


def split_list(name: str, text: str) -> Grid | None:
    """Return a list of names as one column, or None if the text has several. A name may hold commas."""
    lines = split(name, text, "\t").rows
    if len(lines) == 1:  # One line is no table, so whatever parts its cells parts names.
        line, cells = lines[0]
        return Grid([(line, [", ".join(lists.split_lists(cells))])], "\t")
    rows: list[Row] = []
    for line, cells in lines:
        entry = _BULLET.sub("", cells[0]).strip(",; ")
        if any(cells[1:]) or _BETWEEN_CELLS.search(entry):
            return None
        rows.append((line, [entry]))
    return Grid(rows, "\t")


def separators(text: str) -> str:
    """Return the separators to try: the one that a first line such as `sep=;` declares, or the usual ones."""
    declared = _DECLARED.match(text)
    if declared and declared[1] != '"':
        return declared[1]
    return SEPARATORS


def split(name: str, text: str, separator: str, first: int | None = None) -> Grid:
    """Split the text into rows at the separator.

    With `first`, only that many rows are read and quotation marks go unchecked, which serves to try out a
    separator.
    """
    if first is not None:
        text = text[:_TRIAL_LENGTH]
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    spans: list[tuple[int, int, list[str]]] = []
    guarded = "'" in text
    end = 0
    try:
        for raw in reader:
            line = end + 1
            end = reader.line_num
            if end > line:
                spans.append((line, end, raw))
            cells = tuple(map(str.strip, raw))
            if not any(cells) or (_DECORATION.fullmatch(cells[0]) and not any(cells[1:])):
                continue
            rows.append((line, _unguarded(cells) if guarded else cells))
            if len(rows) == first:
                break
            if len(rows) > limits.ROWS + 1:
                raise too_many_rows(name)
    except csv.Error:
        if first is None:
            raise _open_quote(name, end + 1) from None
    if spans and first is None:
        _check_quotes(name, text, separator, spans)
    return Grid(rows, separator)


def _unguarded(cells: tuple[str, ...]) -> tuple[str, ...]:
    """Return the cells without the apostrophe that keeps a text from being run as a formula."""
    bare = list(cells)
    for place, cell in enumerate(cells):
        if cell[:1] == "'" and is_formula(cell):
            bare[place] = cell[1:]
    return tuple(bare)


def _check_quotes(name: str, text: str, separator: str, spans: list[tuple[int, int, list[str]]]) -> None:
    """Refuse a stray quotation mark, such as a ditto, which would swallow the rows after it."""
    closing_space = re.compile(f'" +(?={re.escape(separator)}|$)')
    lines = io.StringIO(text, newline=None).readlines()
    edges = (separator, "\n")
    for start, end, cells in spans:
        # Between two dittos lie the end of one row and the start of the next.
        between = [cell for cell in cells if cell.startswith(edges) and cell.endswith(edges)]
        if any(cell.count(separator) >= len(cells) - 1 for cell in between):
            raise _open_quote(name, start)
        record = [closing_space.sub('"', line) for line in lines[start - 1 : end]]
        try:
            list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise _open_quote(name, start) from None


def _open_quote(name: str, line: int) -> LabError:
    cause = "a cell is far too long, or a quotation mark is never closed and takes in the rows after it."
    return LabError(f"{name}, line {line}: {cause}", "Remove the mark, or shorten the cell.")
