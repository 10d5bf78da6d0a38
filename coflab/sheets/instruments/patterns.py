"""Reading a powder pattern and its wavelength from a diffractometer's file, or from columns of text.

geddes reads the makers' formats. It gives only the points, so the wavelength is looked up here.
"""

import io
import re
import struct
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coflab.domain.curves import ANODES, LONGEST_WAVELENGTH, SHORTEST_WAVELENGTH, Curve, is_line_in_nm
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.limits import FILE_BYTES
from coflab.sheets.instruments.columns import Axes, in_order, read_columns
from coflab.sheets.table.read_table import read_bytes
from coflab.sheets.values.outcomes import MAKERS_SUFFIXES

COARSEST_STEP = 0.5  # Degrees.
SHORTEST_SCAN = 2.0

PATTERN_AXES = Axes(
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


def read_pattern(path: Path, column: str = "") -> PatternFile:
    """Read a powder pattern, or refuse a file that is damaged or holds something else."""
    if path.suffix.casefold() in MAKERS_SUFFIXES:
        if column:
            raise LabError(f"{path.name} has no columns to choose from.", "Leave out $column.")
        found = _read_makers_file(path)
    else:
        table = read_columns(path, PATTERN_AXES, column)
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
