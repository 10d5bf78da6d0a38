"""Reading a UV-vis spectrum from a table, and telling what its readings are."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coflab.domain.curves import ABSORBANCE, HC, KUBELKA_MUNK, REFLECTANCE, SIGNALS, TRANSMITTANCE, Curve
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.sheets.instruments.columns import Axes, Columns, read_columns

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
SPECTRUM_AXES = Axes(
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


def read_spectrum(path: Path, column: str = "", signal: str | None = None) -> SpectrumFile:
    """Read a spectrum, or refuse a file that holds something else. `signal` overrules the file's headings."""
    table = read_columns(path, SPECTRUM_AXES, column)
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


def _named_signal(table: Columns) -> str | None:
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


def _against_nm(name: str, table: Columns) -> Curve:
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
