"""CSV, TSV and the like."""

import csv
import io
import re
from itertools import islice

from coflab import limits
from coflab.errors import LabError
from coflab.tables.grid import FORMULA_START, Grid, Row, printable

SEPARATORS = ",;\t|"
_TRIAL_LENGTH = 500_000  # Characters in which a header must be found.

# How each legacy encoding spells the µ of µmol and µM. A short table has too little else to tell them by.
_MICRO = {
    "gb18030": rb"\xa6\xcc[mM]",
    "cp932": rb"\x83\xca[mM]",
    "cp949": rb"\xa5\xec[mM]",
    "cp1252": rb"(?<![\x80-\xff])\xb5[mM]",
}
_WORD_IN_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")
_OLD_MAC = re.compile(rb"\r(?!\n)|[\x81\x8d\x8f\x90\x9d]")  # Its line end, or letters that Windows lacks.
_DECLARED = re.compile(r'\A"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_DECORATION = re.compile(r"```\w*|# \D.*|:?-{3,}:?")  # A code fence, a comment or a rule.


def decode(name: str, data: bytes) -> str:
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        text = _decode_legacy(data)
    if not text or text.count("\0") > len(text) // 4 or text.startswith("%PDF"):
        raise LabError(f"{name} is not a table that can be read. Save it as CSV (UTF-8) or xlsx.")
    return printable(text)


def _decode_legacy(data: bytes) -> str:
    from charset_normalizer import from_bytes

    likely = [encoding for encoding, micro in _MICRO.items() if re.search(micro, data)]
    if not likely:
        likely = [*_MICRO, "cp1251"] if _WORD_IN_ANOTHER_SCRIPT.search(data) else ["cp1252"]
    elif "cp1252" in likely and _WORD_IN_ANOTHER_SCRIPT.search(data):
        likely.append("cp1251")  # It has µ in the same place.
    if likely == ["cp1252"] and _OLD_MAC.search(data):
        likely.append("mac_roman")
    unicode = ["utf_16", "utf_32"] if b"\0" in data else []
    # SMILES look like noise to the library, so it is told never to give up for that reason.
    best = from_bytes(data, threshold=10, cp_isolation=[*unicode, *likely]).best()
    return str(best or "")


def separators(text: str) -> str:
    """The separators to try: the one that a first line such as `sep=;` declares, or all the usual ones."""
    declared = _DECLARED.match(text)
    return declared[1] if declared and declared[1] != '"' else SEPARATORS


def split(name: str, text: str, separator: str, first: int | None = None) -> Grid:
    """The rows of the text. With `first`, only so many, and unchecked, to try out a separator."""
    text = text if first is None else text[:_TRIAL_LENGTH]
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    spans: list[tuple[int, int, list[str]]] = []
    guarded, end = "'" in text, 0
    try:
        for raw in reader if first is None else islice(filter(any, reader), first):
            line, end = end + 1, reader.line_num
            if end > line:
                spans.append((line, end, raw))
            cells = list(map(str.strip, raw))
            if not any(cells) or (_DECORATION.fullmatch(cells[0]) and not any(cells[1:])):
                continue
            if guarded:
                cells = [c[1:] if c[:1] == "'" and FORMULA_START.match(c) else c for c in cells]
            rows.append((line, cells))
            if len(rows) > limits.ROWS + 1:
                raise too_many_rows(name)
    except csv.Error:
        if first is None:
            raise _open_quote(name, end + 1) from None
    if spans and first is None:
        _check_quotes(name, io.StringIO(text, newline=None).readlines(), separator, spans)
    return Grid(rows, separator)


def too_many_rows(name: str) -> LabError:
    return LabError(f"{name} has more than {limits.ROWS:,} rows, which is the limit. Split it into parts.")


def _check_quotes(
    name: str, lines: list[str], separator: str, spans: list[tuple[int, int, list[str]]]
) -> None:
    """Refuse a stray quotation mark, such as a ditto, which would swallow the rows after it."""
    closing_space = re.compile(f'" +(?={re.escape(separator)}|$)')
    for start, end, cells in spans:
        # Between two dittos lie the end of one row and the start of the next.
        edges = (separator, "\n")
        if any(
            c.startswith(edges) and c.endswith(edges) and c.count(separator) >= len(cells) - 1 for c in cells
        ):
            raise _open_quote(name, start)
        record = [closing_space.sub('"', line) for line in lines[start - 1 : end]]
        try:
            list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise _open_quote(name, start) from None


def _open_quote(name: str, line: int) -> LabError:
    return LabError(
        f"{name}, line {line}: a cell is far too long, or a quotation mark is never closed "
        "and takes in the rows after it. Remove the mark, or shorten the cell."
    )
