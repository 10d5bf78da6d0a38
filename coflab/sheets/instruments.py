"""Reading the curves that instruments write: powder patterns and UV-vis spectra.

Start at `read_pattern` or `read_spectrum`. Both find the columns of a text file or a workbook with
`_read_columns`. geddes reads the diffractometer makers' own formats. It gives only the points, so the
wavelength is looked up here.
"""

import io
import re
import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coflab.domain.curves import (
    ABSORBANCE,
    ANODES,
    HC,
    KUBELKA_MUNK,
    LONGEST_WAVELENGTH,
    REFLECTANCE,
    SHORTEST_WAVELENGTH,
    SIGNALS,
    TRANSMITTANCE,
    Curve,
    is_line_in_nm,
)
from coflab.domain.spelling import infer_decimal, is_blank, keyword, parse_number, plain, quoted
from coflab.errors import LabError
from coflab.limits import FILE_BYTES
from coflab.sheets.formats import text as texts
from coflab.sheets.formats.grid import Row, decimal_mark
from coflab.sheets.table.read_table import load, read_bytes
from coflab.sheets.values.outcomes import MAKERS_SUFFIXES
from coflab.wording import counted

# Powder patterns.
COARSEST_STEP = 0.5  # Degrees.
SHORTEST_SCAN = 2.0


class _Axes(NamedTuple):
    """How to know one kind of curve's columns by their headings, and what to call them in a message."""

    x: re.Pattern[str]
    y: re.Pattern[str]
    description: str


PATTERN_AXES = _Axes(
    x=re.compile(r"2.?(theta|θ|th\b)|two.?theta|\btth\b|angle|^pos|角度"),
    y=re.compile(r"^(?!.*(err|esd|sigma|std|calc|back|bkg|time)).*(intens|counts|cps|obs|^i$|psd|强度)"),
    description="2θ in degrees and intensity",
)
_NOT_AN_ANGLE = re.compile(
    r"^(q|d)\b|d.?spacing|\b(1/|/)(nm|å|a)\b|time|temp|wavenumber|wavelength|pressure|\bev\b"
)
_VALUE = r"(?P<between>[^\d\n]{0,32}?)(?P<number>\d[.,]\d+)(?P<unit> ?nm)?"
# In order of trust. A file that lists several lines may give Kβ first.
_WAVELENGTHS = (
    re.compile(rf"(?i)(alpha[-_ ]?1|kα ?1|wl1){_VALUE}"),
    re.compile(rf"(?i)(wave[-_ ]?length|lambda|λ)(?![^\d\n]*beta){_VALUE}"),
)
_ANODE = "|".join(ANODES)
_NAMED_ANODE = re.compile(
    rf"(?i:anode|target|tube|radiation)[^\n]{{0,16}}?\b({_ANODE})\b|\b({_ANODE})[-_ ]?K[-_ ]?(?:α|a\b|alpha)"
)
# Where Bruker's binary files keep Kα1: at a fixed byte in RAW1.01, and in one segment of RAW4.
_RAW1_ALPHA1 = 624
_RAW4_FIRST_SEGMENT, _RAW4_HARDWARE, _RAW4_ALPHA1 = 61, 30, 80


class PatternFile(NamedTuple):
    """A pattern as it was read. Its `wavelength` is in Å, and is None if the file does not state one."""

    curve: Curve
    wavelength: float | None
    notes: list[str]


# UV-vis spectra.
SHORTEST_NM, LONGEST_NM = 150, 3400  # Past either end of any UV-vis-NIR spectrometer.
NARROWEST_NM = 50
HIGHEST_ABSORBANCE = 10  # Spectrometers write this where no light came through.

# Each is looked for in this order, since "F(R)" and "reflectance (Kubelka-Munk)" name reflectance too.
_SIGNAL_WORDS = {
    KUBELKA_MUNK: r"kubelka|\bk[-/]?m\b|\bk/s\b|\bf ?\(r",
    ABSORBANCE: r"\babs(\b|orb|orp)|^a$|log ?\(1/r\)|\bo\.?d\b|吸光",
    REFLECTANCE: r"reflect|reflex|% ?r\b|\br ?[(\[]?%|^r$|反射",
    TRANSMITTANCE: r"transmi|% ?t\b|\bt ?[(\[]?%",
}
_STATED_MODE = re.compile(
    r"(?im)^\W*(?:y ?units?|y ?mode|(?:photometric|data|ordinate) ?(?:mode|type))\W+?(%?\w.*)"
)
SPECTRUM_AXES = _Axes(
    x=re.compile(r"wave ?length|wellenl|\bnm\b|lambda|λ|energy|\bev\b|波长"),
    y=re.compile("|".join(_SIGNAL_WORDS.values())),
    description="wavelength in nm and reflectance or absorbance",
)
_NOT_A_WAVELENGTH = re.compile(r"wavenumber|cm.?-1|1/cm|theta|θ|angle|time|temp|pressure|binding|raman")


class SpectrumFile(NamedTuple):
    """A spectrum as it was read, against nm. Its `signal` is one of `SIGNALS`."""

    curve: Curve
    signal: str
    notes: list[str]


# Any table of readings.
FEWEST_POINTS, MOST_POINTS = 20, 200_000
LARGEST_READING = 1e30
SHORTEST_RUN = 4  # Fewer rows of numbers than this in a row are settings in the preamble.
TRIAL_LINES = 1000
HEADING_ROWS = 4  # A heading, and under it perhaps a unit and a comment, as Origin writes them.
_SEPARATORS = ("\t", ";", " ", ",", "|")  # Commas come late, since they may be decimal marks.
_NUMBER = re.compile(r"[-+]?(\d+([.,' ]\d+)*\.?|\.\d+)([eE][-+]?\d+)? ?%?")
_COMMENT = ("#", "!", "//", "%", ";", "'", "*")


@dataclass(frozen=True)
class _Columns:
    """The two columns that were read, with the words around them."""

    curve: Curve
    x_heading: str
    y_heading: str
    remarks: str  # Every line that is not data, which is where an instrument states its settings.
    notes: list[str]


def read_pattern(path: Path, column: str = "") -> PatternFile:
    """Read a powder pattern, or refuse a file that is damaged or holds something else."""
    if path.suffix.casefold() in MAKERS_SUFFIXES:
        if column:
            raise LabError(f"{path.name} has no columns to choose from.", "Leave out $column.")
        found = _read_makers_file(path)
    else:
        table = _read_columns(path, PATTERN_AXES, column)
        heading = keyword(table.x_heading)
        if _NOT_AN_ANGLE.search(heading) and not PATTERN_AXES.x.search(heading):
            cause = (
                f"{path.name} is not a pattern against 2θ: its column is headed {quoted(table.x_heading)}."
            )
            raise LabError(
                cause, f"Give a table of {PATTERN_AXES.description}. A spectrum goes to `lab uvvis`."
            )
        found = PatternFile(table.curve, _stated_wavelength(table.remarks), table.notes)
    check_angles(path.name, found.curve.x)
    return found


def _read_makers_file(path: Path) -> PatternFile:
    try:
        import geddes
    except ImportError:  # It does not come with coflab on Linux for Arm.
        raise LabError(
            f"Reading {path.name} takes the package geddes, which is not installed.",
            "Export the pattern as two columns of text.",
        ) from None

    data = read_bytes(path)
    try:
        wavelength = _wavelength_in(path.name, data)
        pattern = geddes.read_bytes(data, path.name.casefold())
    except LabError:
        raise
    except Exception as error:  # Damage shows as errors of many kinds.
        cause = (
            f"{path.name} is damaged, or is not a {path.suffix} file that can be read: {quoted(str(error))}."
        )
        raise LabError(
            cause, "Copy it from the instrument again, or export it as two columns of text."
        ) from None
    try:
        geddes.read_bytes(data, path.name.casefold(), index=1)
        notes = [f"Warning: {path.name} holds several scans, and only the first was read."]
    except ValueError:
        notes = []
    return PatternFile(in_order(path.name, np.array(pattern.x), np.array(pattern.y)), wavelength, notes)


def _wavelength_in(name: str, data: bytes) -> float | None:
    if data.startswith(b"RAW"):
        return _bruker_wavelength(data)
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in archive.infolist()) > FILE_BYTES:
            raise LabError(
                f"{name} unpacks to over {FILE_BYTES // 10**6} MB, which is the limit.", "Export one scan."
            )
        data = b"\n".join(archive.read(part) for part in archive.namelist() if part.endswith(".xml"))
    return _stated_wavelength(data.decode(errors="replace"))


def _bruker_wavelength(data: bytes) -> float | None:
    place = None
    if data.startswith(b"RAW1.01"):
        place = _RAW1_ALPHA1
    start = _RAW4_FIRST_SEGMENT
    while data.startswith(b"RAW4") and place is None:
        kind, length = struct.unpack_from("<II", data, start)
        if kind == _RAW4_HARDWARE:
            place = start + _RAW4_ALPHA1
        elif not (kind and length):  # The first scan starts here.
            break
        start += length
    if place is None:
        return None
    return _if_plausible(struct.unpack_from("<d", data, place)[0])


def _stated_wavelength(text: str) -> float | None:
    """Return the wavelength in Å that a header gives as a number, or else by naming the anode."""
    for pattern in _WAVELENGTHS:
        for found in pattern.finditer(text):
            number = float(found["number"].replace(",", "."))
            if found["unit"] or re.search(r"\bnm\b", found["between"]) or is_line_in_nm(number):
                number *= 10
            if wavelength := _if_plausible(number):
                return wavelength
    named = _NAMED_ANODE.search(text)
    if not named:
        return None
    return ANODES[named[1] or named[2]]


def _if_plausible(wavelength: float) -> float | None:
    if SHORTEST_WAVELENGTH <= wavelength <= LONGEST_WAVELENGTH:
        return round(wavelength, 6)
    return None


def check_angles(name: str, angles: np.ndarray) -> None:
    """Refuse rising angles that cannot be those of a powder pattern."""
    first, last, step = angles[0], angles[-1], np.median(np.diff(angles))
    if first < -5 or last > 180 or last - max(first, 0) < SHORTEST_SCAN or step > COARSEST_STEP:
        raise LabError(
            f"{name} is not a powder pattern: it runs from {first:g} to {last:g} in steps of {step:.3g}.",
            f"Give a scan of {PATTERN_AXES.description}. A spectrum goes to `lab uvvis`.",
        )


def read_spectrum(path: Path, column: str = "", signal: str | None = None) -> SpectrumFile:
    """Read a spectrum, or refuse a file that holds something else. `signal` overrules the file's headings."""
    table = _read_columns(path, SPECTRUM_AXES, column)
    curve = _against_nm(path.name, table)
    notes = list(table.notes)
    signal = signal or _named_signal(table)
    if signal is None:
        signal = _signal_from_shape(path.name, curve)
        notes.append(
            f"Warning: {path.name} does not say what its readings are. From their shape they are taken "
            f"for {signal}, which --signal changes."
        )
    return SpectrumFile(curve, signal, notes)


def parse_signal(text: str) -> str:
    """Return the one of `SIGNALS` that words such as "reflectance", "%R" or "F(R)" name."""
    if signal := _signal_in(text):
        return signal
    raise LabError(f"{quoted(text)} is not a kind of reading.", f"Give $signal one of {', '.join(SIGNALS)}.")


def _signal_in(text: str) -> str | None:
    return next((signal for signal, words in _SIGNAL_WORDS.items() if re.search(words, keyword(text))), None)


def _named_signal(table: _Columns) -> str | None:
    """Return what the column's heading names, or else a setting in the preamble, or else the last title."""
    settings = _STATED_MODE.findall(table.remarks)
    titles = [line for line in table.remarks.splitlines() if SPECTRUM_AXES.x.search(keyword(line))]
    return next(filter(None, map(_signal_in, [table.y_heading, *settings, *titles[-1:]])), None)


def _signal_from_shape(name: str, curve: Curve) -> str:
    """Tell reflectance from absorbance: a semiconductor reflects long wavelengths and absorbs short ones."""
    short, _, long = (np.median(third) for third in np.array_split(curve.y, 3))
    if long > short and curve.y.max() < 150:
        return REFLECTANCE
    if long < short and curve.y.max() <= HIGHEST_ABSORBANCE:
        return ABSORBANCE
    raise LabError(
        f"{name} does not say what its readings are.", f"Give $signal one of {', '.join(SIGNALS)}."
    )


def _against_nm(name: str, table: _Columns) -> Curve:
    x, y = table.curve
    fix = f"Give a table of {SPECTRUM_AXES.description}. A powder pattern goes to `lab pxrd`."
    if _NOT_A_WAVELENGTH.search(keyword(table.x_heading)):
        raise LabError(
            f"{name} is not a UV-vis spectrum: its column is headed {quoted(table.x_heading)}.", fix
        )
    if x[0] > 0 and re.search(r"(?i)energy|\bev\b|hν", table.x_heading):
        x, y = np.round(HC / x[::-1], 4), y[::-1]
    if x[0] < SHORTEST_NM or x[-1] > LONGEST_NM or x[-1] - x[0] < NARROWEST_NM:
        span = f"{table.curve.x[0]:g} to {table.curve.x[-1]:g}"
        raise LabError(
            f"{name} is not a UV-vis spectrum in nm: it runs from {span}.",
            f"{fix} Head a column of energies eV.",
        )
    return Curve(x, y)


def _read_columns(path: Path, axes: _Axes, column: str = "") -> _Columns:
    """Read a curve from a table. `column` chooses the readings by heading or number, if there are several."""
    rows = _rows(path)
    start, stop = _data_span(path.name, rows, axes)
    body = _body(path.name, rows[:start], rows[start:stop])
    filled = _filled_columns(body)
    headings = _headings(rows[:start], filled)
    x, y, notes = _choose(path.name, headings, body, axes, column)
    pairs = [(line, _cell(cells, x), _cell(cells, y)) for line, cells in body]
    complete = [pair for pair in pairs if not any(map(is_blank, pair[1:]))]
    if lacking := len(pairs) - len(complete):
        notes.append(f"Left out {counted(lacking, 'row')} with no reading.")
    values = _values(path.name, complete)
    return _Columns(
        curve=in_order(path.name, values[:, 0], values[:, 1]),
        x_heading=headings[x],
        y_heading=headings[y],
        remarks="\n".join(" ".join(cells) for _, cells in [*rows[:start], *rows[stop:]]),
        notes=notes,
    )


def in_order(name: str, x: np.ndarray, y: np.ndarray) -> Curve:
    """Return readings as a curve with rising x, or refuse them if they are not those of one scan."""
    if len(x) > MOST_POINTS:
        raise LabError(f"{name} has over {MOST_POINTS:,} points, which is the limit.", "Export one scan.")
    if not (np.abs([x, y]) < LARGEST_READING).all():
        raise LabError(f"{name} is damaged: it has values that are no readings.", "Export the scan again.")
    places, place_of, repeats = np.unique(x, return_inverse=True, return_counts=True)
    if len(places) < FEWEST_POINTS:
        raise LabError(
            f"{name} has only {counted(len(places), 'point')}.", "Give the whole scan, not a list of peaks."
        )
    if len(places) < 0.9 * len(x):
        cause = f"{name} has the same positions several times, so it holds several scans or too few digits."
        raise LabError(cause, "Export one scan, with all its digits.")
    if np.ptp(y) == 0:
        raise LabError(f"Every reading in {name} is {y[0]:g}.", "Check that the right column was exported.")
    return Curve(places, np.bincount(place_of, y) / repeats)


def _rows(path: Path) -> list[Row]:
    """Return the rows of the one worksheet with data, or of a text split at the separator that suits it."""
    contents = load(path)
    if contents.format != "text":
        grids = [grid for grid in contents.grids if _count_data(grid.rows) >= FEWEST_POINTS]
        if len(grids) > 1:
            raise LabError(f"{path.name} has several worksheets of numbers.", "Save one of them as CSV.")
        if not grids:
            return []
        return grids[0].rows
    if not contents.detected:
        cause = f"{path.name} is damaged, or is in a format that coflab does not read."
        raise LabError(cause, "Export it from the instrument's program as text, in two columns.")
    lines = texts.decode(path.name, contents.data, contents.detected).splitlines()
    if len(lines) > 2 * MOST_POINTS:
        raise LabError(
            f"{path.name} has over {MOST_POINTS:,} points, which is the limit.", "Export one scan."
        )
    trial = lines[:: 1 + len(lines) // TRIAL_LINES]
    return _split(lines, max(_SEPARATORS, key=lambda separator: _count_data(_split(trial, separator))))


def _split(lines: Sequence[str], separator: str) -> list[Row]:
    """Split each line on its own, because a stray quotation mark in a preamble must not swallow the data."""
    if separator == " ":
        gap = r"\s+"
    else:
        gap = re.escape(separator)
    cell = re.compile(rf'(?:^|{gap}) *(?:"([^"]*)" *(?={gap}|$)|(.*?)(?={gap}|$))')
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        marked = line.strip() if separator == " " else line
        if '"' in marked:
            cells = [(inside or bare).strip() for inside, bare in cell.findall(marked)]
        else:
            cells = [part.strip() for part in re.split(gap, marked)]
        if not any(cells):
            continue
        if not line.isascii():
            cells = list(map(plain, cells))
        rows.append((number, cells))
    return rows


def _is_data(cells: Sequence[str]) -> bool:
    is_comment = cells[0].startswith(_COMMENT)
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return not is_comment and numbers >= 2 and 2 * numbers >= sum(map(bool, cells))


def _starts_with_number(cells: Sequence[str]) -> bool:
    return bool(_NUMBER.fullmatch(next(filter(None, cells))))


def _count_data(rows: Sequence[Row]) -> int:
    return sum(_is_data(cells) for _, cells in rows)


def _data_span(name: str, rows: Sequence[Row], axes: _Axes) -> tuple[int, int]:
    """Return the index of the first row of data, and of the row after the last."""
    kinds = [_is_data(cells) and _starts_with_number(cells) for _, cells in rows]
    runs = [
        [index for index, _ in run]
        for is_data, run in groupby(enumerate(kinds), lambda pair: pair[1])
        if is_data
    ]
    runs = [run for run in runs if len(run) >= SHORTEST_RUN]
    if not runs:
        raise LabError(f"{name} has no columns of numbers.", f"Give a table of {axes.description}.")
    return _last_of_data(rows, runs[0][0], -1), _last_of_data(rows, runs[-1][-1], 1) + 1


def _last_of_data(rows: Sequence[Row], index: int, step: int) -> int:
    """Follow the data outwards across a row that lacks a number, so that no points are lost in silence."""
    width = len(rows[index][1])
    end = len(rows) if step > 0 else -1
    for ahead in range(index + step, end, step):
        cells = rows[ahead][1]
        if len(cells) != width or abs(ahead - index) > 2 or not any(map(_NUMBER.fullmatch, cells)):
            break
        if _starts_with_number(cells):
            index = ahead
    return index


def _body(name: str, above: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Return the rows without comments and repeated headings, and refuse any other text among the data."""
    repeated = [cells for _, cells in above[-HEADING_ROWS:]]
    body = []
    for line, cells in rows:
        if cells[0].startswith(_COMMENT) or cells in repeated:
            continue
        if not (_is_data(cells) or all(is_blank(cell) or _NUMBER.fullmatch(cell) for cell in cells)):
            cause = f"{name}, line {line}: {quoted(' '.join(cells))} is among the readings, and is not one."
            raise LabError(cause, "Mend that line, or export one scan again.")
        body.append((line, cells))
    return body


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _filled_columns(body: Sequence[Row]) -> list[int]:
    """Return the places of the columns that hold a number in many rows."""
    trial = [cells for _, cells in body[:: 1 + len(body) // 100]]
    counts = [
        sum(bool(_NUMBER.fullmatch(_cell(cells, place))) for cells in trial)
        for place in range(max(map(len, trial)))
    ]
    return [place for place, count in enumerate(counts) if count > len(trial) / 4]


def _headings(above: Sequence[Row], filled: list[int]) -> dict[int, str]:
    """Return the words over each filled column. Only rows that line up with the data count."""
    headings = dict.fromkeys(filled, "")
    for _, cells in reversed(above[-HEADING_ROWS:]):
        words = cells[1:] if cells[0] in _COMMENT else cells
        if any(words[max(filled, default=0) + 1 :]) or sum(map(bool, words)) < min(2, len(filled) - 1):
            break
        for place in filled:
            headings[place] = f"{_cell(words, place).lstrip('#! ')} {headings[place]}".strip()
    return headings


def _choose(
    name: str, headings: dict[int, str], body: Sequence[Row], axes: _Axes, asked: str
) -> tuple[int, int, list[str]]:
    """Return the places of the x and y columns, with a note if the choice was not forced."""
    places = list(headings)
    if len(places) > 2 and _counts_rows(body, places[0]) and not axes.x.search(keyword(headings[places[0]])):
        places = places[1:]
    if len(places) < 2:
        raise LabError(
            f"{name} has fewer than two columns of numbers.", f"Give a table of {axes.description}."
        )
    xs = [place for place in places if axes.x.search(keyword(headings[place]))] or places[:1]
    others = [place for place in places if place not in xs] or places[1:]
    labels = {place: _column_label(place, headings[place]) for place in places}
    offer = f"Give $column one of {', '.join(labels[place] for place in others[:20])}."
    if asked:
        ys = [place for place in others if keyword(asked) in (str(place + 1), keyword(headings[place]))]
        if len(ys) != 1:
            raise LabError(f"{name} has no one column of readings called {quoted(asked)}.", offer)
    else:
        ys = [place for place in others if axes.y.search(keyword(headings[place]))] or others[:1]
        if len(ys) > 1:
            raise LabError(f"{name} has several columns of readings.", offer)
    x = max((place for place in xs if place < ys[0]), default=xs[0])
    notes = []
    if len(others) > 1 and not asked:
        notes.append(
            f"Read columns {labels[x]} and {labels[ys[0]]}, and no others. --column picks other readings."
        )
    return x, ys[0], notes


def _column_label(place: int, heading: str) -> str:
    """Name a column in a message, by its number and any heading."""
    if heading:
        return f"{place + 1} ({quoted(heading)})"
    return str(place + 1)


def _counts_rows(body: Sequence[Row], place: int) -> bool:
    numbers = [_cell(cells, place) for _, cells in body[:SHORTEST_RUN]]
    return any(numbers == [str(first + step) for step in range(SHORTEST_RUN)] for first in (0, 1))


def _values(name: str, rows: Sequence[tuple[int, str, str]]) -> np.ndarray:
    """Return (n, 2) the numbers in rows of a line number and two cells."""
    marks = _decimal_marks(rows)
    values = np.empty((len(rows), 2))
    for index, (line, *cells) in enumerate(rows):
        try:
            values[index] = [
                parse_number(cell.rstrip("% "), decimal_mark(cell, mark))
                for cell, mark in zip(cells, marks, strict=True)
            ]
        except LabError as error:
            raise LabError(
                f"{name}, line {line}: {error.cause}", "Mend that line, or export the scan again."
            ) from None
    return values


def _decimal_marks(rows: Sequence[tuple[int, str, str]]) -> list[str | None]:
    """Return each column's decimal mark. One that proves none, such as 1,250, takes the other's."""
    columns = [[x for _, x, _ in rows], [y for _, _, y in rows]]
    proved = [infer_decimal(cells, None) for cells in columns]
    # An angle never reaches a thousand, so where every x is like 2,005, the comma is its decimal mark.
    if all("," in cell for cell in columns[0]):
        usual = ","
    else:
        usual = "."
    return [proved[0] or proved[1] or usual, proved[1] or proved[0] or usual]
