"""Writing files without replacing anyone's work, and tables in which text never becomes a formula.

Every file goes out through `replacing`, and tables through `write_tables`. A file is ours to replace if its
digest is in the ledger of what coflab wrote for this user. A digest inside the file would travel to
colleagues, but a CSV has no room for one that other programs would pass over.
"""

import csv
import hashlib
import io
import math
import numbers
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from coflab.domain.reactions import Reaction
from coflab.domain.spelling import unmistakable
from coflab.errors import LabError
from coflab.paths import scratch_file, state_folder
from coflab.sheets.formats.grid import is_formula, printable

_SQLITE_SIGNATURE = b"SQLite format 3\0"

# Excel's own limits.
CELL_LENGTH = 32_767
WORKSHEET_ROWS = 1_048_576
WORKSHEET_NAME_LENGTH = 31

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_COLUMN_WIDTHS = (8, 50)  # In characters.

NOT_READ_BACK = (
    "Importing an export does not bring back rounds, proposals, tasks, other labs' rows, retracted or "
    "earlier values, confirmations, retries, exclusions, stock, calibration curves or settings. A copy from "
    "`lab backup` holds everything."
)

Cell = str | int | float | bool | None
Row = Mapping[str, Cell]


class _InFull(float):
    """A float that is written with all its digits. xlsxwriter keeps 16, and some numbers need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


@contextmanager
def replacing(path: str | Path, *, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which takes the place of `path` if the block succeeds."""
    with _replacing_all([Path(path)], force=force) as (draft,):
        yield draft


@contextmanager
def _replacing_all(paths: Sequence[Path], *, force: bool = False) -> Iterator[list[Path]]:
    """Do as `replacing` does for several files. None takes its place until all are written."""
    check_replaceable(paths, force=force)
    targets = [_target(path) for path in paths]
    with ExitStack() as stack, _explained(paths[0]):
        drafts = [stack.enter_context(scratch_file(target.parent, target.suffix)) for target in targets]
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        check_replaceable(paths, force=force)  # Someone may have saved one of them while we worked.
        _enter_in_ledger(drafts)
        for path, target, draft in zip(paths, targets, drafts, strict=True):
            with _explained(path):
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)


def check_replaceable(paths: Iterable[Path], *, force: bool = False) -> None:
    """Refuse what `replacing` would refuse. Call it before slow work."""
    theirs = []
    for path in paths:
        with _explained(path):
            _check_place(path)
            if not force and holds_work(path):
                theirs.append(str(path))
    if theirs:
        exists, it = "exists", "it"
        if len(theirs) > 1:
            exists, it = "exist", "them"
        cause = f"{', '.join(theirs)} already {exists}, and may hold results: coflab has no record of {it}"
        cause += " as its own unedited output. Nothing was written."
        fix = f"Choose another name, or pass $force to overwrite {it}."
        try:
            _append_to_ledger(b"")
        except OSError as error:
            cause += f" That record cannot be kept in {_ledger().parent}: {error.strerror}."
            fix += " Set LAB_LEDGER to a folder that you can write to."
        raise LabError(cause, fix)


def holds_work(path: Path) -> bool:
    """Return whether replacing the file could lose something.

    That is so if it exists, is not empty, and is not coflab's own unedited output.
    """
    if not path.exists() or not path.stat().st_size:
        return False
    digest = _digest(path)
    with suppress(OSError):
        return digest not in _ledger().read_bytes()
    return True


def make_folder(folder: Path) -> None:
    """Make the folder if it is missing, and check that a file can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _try_writing(folder)
    except FileExistsError:
        raise LabError(f"{folder} is a file.", "Give the name of a folder.") from None
    except OSError as error:
        cause = f"The folder {folder} cannot be written to ({error.strerror})."
        raise LabError(cause, "Choose another.") from None


def _try_writing(folder: Path) -> None:
    with scratch_file(folder) as probe:  # os.access knows nothing of Windows' permissions.
        probe.touch(exist_ok=False)


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Through a link, not over it.


def _check_place(path: Path) -> None:
    """Refuse the paths that cannot be written even with --force."""
    target = _target(path)
    if not target.parent.is_dir():
        raise LabError(f"There is no folder {path.parent}.", "Make it first, or choose another.")
    if target.exists():
        if not target.is_file():
            raise LabError(f"{path} is a folder or a device.", "Give the name of a file.")
        if not os.access(target, os.W_OK):
            raise LabError(f"{path} is read-only.", "Choose another name.")
        with target.open("rb") as file:
            if file.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE:
                raise LabError(f"{path} is a database, which is never overwritten.", "Choose another name.")
    _try_writing(target.parent)


def _ledger() -> Path:
    return state_folder() / "written.sha256"


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _enter_in_ledger(drafts: Sequence[Path]) -> None:
    """Enter the drafts in the ledger of what coflab wrote."""
    lines = b"".join(_digest(draft) + b"\n" for draft in drafts)
    with suppress(OSError):  # That costs a refusal next time, and never a file.
        _append_to_ledger(lines)


def _append_to_ledger(lines: bytes) -> None:
    _ledger().parent.mkdir(parents=True, exist_ok=True)
    with _ledger().open("ab") as ledger:
        ledger.write(lines)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn an error of the operating system into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        fix = "Close it if it is open in another program, or choose a writable folder that has room."
        raise LabError(f"{path} could not be written ({error.strerror or error}).", fix) from None


def write_tables(
    path: str | Path,
    tables: Mapping[str, Sequence[Row]],
    *,
    columns: Mapping[str, Sequence[str]] | None = None,
    force: bool = False,
) -> list[Path]:
    """Write the tables, and return the files written.

    An xlsx file gets a worksheet for each. CSV and TSV put the first in `path` and each other that has
    rows beside it. `columns` gives a table's headings in order; without it they are its rows' keys.
    """
    path = Path(path)
    _check_format(path)
    headings = {
        name: list((columns or {}).get(name) or dict.fromkeys(key for row in rows for key in row))
        for name, rows in tables.items()
    }
    if path.suffix.lower() == ".xlsx":
        with new_workbook(path, force=force) as book:
            for name, rows in tables.items():
                _write_worksheet(book, name, headings[name], rows)
        return [path]
    files: dict[Path, str] = {}
    for name, rows in tables.items():
        target = path
        if files:
            target = file_beside(path, name)
        # A table that has lost its rows since the last export must not keep them there.
        if rows or not files or (target.is_file() and not holds_work(target)):
            if target in files:
                target = target.with_stem(f"{target.stem}-{len(files)}")
            files[target] = name
    with _replacing_all(list(files), force=force) as drafts:
        for draft, name in zip(drafts, files.values(), strict=True):
            _write_delimited(draft, _SEPARATORS[path.suffix.lower()], headings[name], tables[name])
    return list(files)


def file_beside(path: Path, table: str) -> Path:
    """Return the file that holds a further table of the CSV or TSV export in `path`."""
    label = re.sub(r"[^\w-]+", "-", table)
    return path.with_stem(f"{path.stem}-{label}")


def write_long_table(path: Path, name: str, rows: Iterator[Row], length: int, *, force: bool = False) -> None:
    """Write one table of `length` rows, which must be at least one and all have the same keys.

    For CSV and TSV, the rows are written as they come and are never all in memory.
    """
    if path.suffix.lower() in _SEPARATORS:
        first = next(rows)
        with replacing(path, force=force) as draft:
            _write_delimited(draft, _SEPARATORS[path.suffix.lower()], list(first), chain([first], rows))
    else:
        _check_length(name, length)
        write_tables(path, {name: list(rows)}, force=force)


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse a path that one table could not be written to, before the work of making the table."""
    _check_format(path)
    check_replaceable([path], force=force)


def _check_format(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", *_SEPARATORS):
        raise LabError(f"The format of {path} is not known.", "End its name with .xlsx, .csv or .tsv.")


@contextmanager
def new_workbook(path: Path, *, force: bool = False) -> Iterator[Any]:
    """Yield an xlsxwriter workbook, and save it to `path` if the block succeeds."""
    import xlsxwriter

    with replacing(path, force=force) as temporary:
        content = io.BytesIO()
        book = xlsxwriter.Workbook(content, {"in_memory": True})
        yield book
        book.close()
        temporary.write_bytes(content.getvalue())


def write_cell(worksheet: Any, row: int, column: int, value: Cell, style: Any = None) -> None:
    """Write a number as a number and anything else as text, whatever it starts with."""
    cell = _cell(value)
    if cell is None:
        worksheet.write_blank(row, column, None, style)
    elif isinstance(cell, str):
        text = cell
        if len(cell) > CELL_LENGTH:
            text = cell[: CELL_LENGTH - 1] + "…"
        # xlsxwriter takes text of this form for its own rich-text markup, and writes it unescaped.
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "
        worksheet.write_string(row, column, text, style)
    else:
        worksheet.write_number(row, column, _InFull(cell), style)


def _cell(value: object) -> Cell:
    """Return the value as a plain number or as printable text, or None for a blank."""
    if value is None:
        return None
    if isinstance(value, str):
        return printable(value).encode(errors="replace").decode().strip() or None
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if math.isnan(value):
            return None
        if math.isfinite(value):
            return float(value)
        return str(value)
    if isinstance(value, int | numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return _cell(float(value))
    if isinstance(value, list):  # The SMILES of several molecules make one SMILES.
        return _cell(".".join(value))
    return _cell(str(value))


def _write_delimited(path: Path, separator: str, headings: list[str], rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_guarded, headings))
        writer.writerows([_guarded(row.get(heading)) for heading in headings] for row in rows)


def _guarded(value: Cell) -> str:
    """Return the cell's text, with an apostrophe in front if a spreadsheet would run it as a formula."""
    cell = _cell(value)
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return unmistakable(cell)
    if is_formula(cell):
        return f"'{cell}"
    return cell


def _check_length(name: str, length: int) -> None:
    if length >= WORKSHEET_ROWS:
        raise LabError(f"The table {name} has {length:,} rows, more than a worksheet holds.", "Use .csv.")


def _write_worksheet(book: Any, name: str, headings: list[str], rows: Sequence[Row]) -> None:
    _check_length(name, len(rows))
    taken = {sheet.name.casefold() for sheet in book.worksheets()}
    worksheet = book.add_worksheet(_worksheet_name(name, taken))
    bold = book.add_format({"bold": True, "bottom": 1})
    for column, heading in enumerate(headings):
        write_cell(worksheet, 0, column, heading, bold)
        longest = max(len(str(text)) for text in [heading, *(row.get(heading) for row in rows[:200])])
        worksheet.set_column(column, column, min(max(longest + 2, _COLUMN_WIDTHS[0]), _COLUMN_WIDTHS[1]))
    for place, row in enumerate(rows, 1):
        for column, heading in enumerate(headings):
            if (value := row.get(heading)) is not None:
                write_cell(worksheet, place, column, value)
    worksheet.freeze_panes(1, 0)


def _worksheet_name(name: str, taken: set[str]) -> str:
    stem = re.sub(r"[\[\]:*?/\\'\s]+", " ", printable(name)).strip()[:WORKSHEET_NAME_LENGTH] or "table"
    first = stem
    if stem.casefold() == "history":  # Excel keeps that name for itself.
        first += " log"
    numbered = (f"{stem[: WORKSHEET_NAME_LENGTH - 4]} {number}" for number in count(2))
    return next(title for title in chain([first], numbered) if title.casefold() not in taken)


def write_literature_template(path: Path, reaction: Reaction, *, force: bool) -> list[Path]:
    """Write an empty table for results from papers, in the format of the file's ending."""
    headings = [
        *("name", "amine", "aldehyde", "linkage", f"{reaction.product} rate (µmol/h/g)"),
        *("sacrificial agent", "agent fraction (%)", "gas", "pH", "light", "loading (g/L)"),
    ]
    if reaction.standard.cocatalyst:
        headings.append("cocatalyst")
    headings += ["DOI", "note"]
    return write_tables(path, {"literature": []}, columns={"literature": headings}, force=force)
