"""The powder pattern and the UV-vis spectrum that stand for each COF in a paper."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coflab.domain.curves import CU_K_ALPHA, Curve
from coflab.domain.records import FailedSynthesis, PowderPattern, Spectrum
from coflab.domain.tauc import absorption
from coflab.loop.characterisation.patterns import stored_patterns
from coflab.loop.characterisation.scans import Kind, curve_of
from coflab.loop.outputs.scan_outputs import PatternReading, Simulated
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import best_made
from coflab.loop.state.transactions import Transactions


class Pattern(NamedTuple):
    """A measured pattern and its model, with their angles at the wavelength of the whole figure."""

    reading: PatternReading  # Its own angles are as measured.
    curve: Curve
    first_peak: float | None
    model: Simulated | None  # The one that fits, or else the likeliest. None if the net is not built.


class Patterns(NamedTuple):
    """The patterns of several COFs, on one scale of angles."""

    by_cof: dict[int, Pattern]
    wavelength: float  # Å: their own if they share one, or else that of Cu Kα.


class Absorption(NamedTuple):
    """A spectrum as absorption against nm, and the record that it comes from."""

    spectrum: Spectrum
    curve: Curve


def patterns(transactions: Transactions, snapshot: Snapshot, numbers: Sequence[int]) -> Patterns:
    """Return a pattern for each of these COFs that has one."""
    readings = {
        number: stored_patterns(transactions, snapshot, scan.sample)[-1]
        for number in numbers
        if (scan := _representative(snapshot, PowderPattern, number))
    }
    wavelengths = {reading.wavelength for reading in readings.values()}
    if len(wavelengths) == 1:
        common = wavelengths.pop()
    else:
        common = CU_K_ALPHA
    return Patterns({number: _at(reading, common) for number, reading in readings.items()}, common)


def spectra(transactions: Transactions, snapshot: Snapshot, numbers: Sequence[int]) -> dict[int, Absorption]:
    """Return a spectrum for each of these COFs that has one."""
    found = {}
    for number in numbers:
        if spectrum := _representative(snapshot, Spectrum, number):
            nanometres, readings = curve_of(transactions, spectrum)
            found[number] = Absorption(spectrum, Curve(nanometres, absorption(readings, spectrum.quantity)))
    return found


def _representative(snapshot: Snapshot, kind: type[Kind], number: int) -> Kind | None:
    """Return the latest scan of a COF's best graded sample, preferring one whose rate was measured."""
    records = snapshot.own[number]
    assayed = {record.sample.name.casefold() for record in records if snapshot.ranks(record)}
    failed = {record.sample.name.casefold() for record in records if isinstance(record, FailedSynthesis)}
    scans = [record for record in records if isinstance(record, kind)]
    usable = [scan for scan in scans if scan.sample.name.casefold() not in failed - assayed]
    return max(
        best_made(snapshot, usable or scans),
        key=lambda scan: (scan.sample.name.casefold() in assayed, scan.number),
        default=None,
    )


def _at(reading: PatternReading, wavelength: float) -> Pattern:
    """Return a pattern with the angles at which its planes would reflect this wavelength, by Bragg's law."""

    def converted(two_theta: np.ndarray | float) -> np.ndarray:
        if wavelength == reading.wavelength:
            return np.asarray(two_theta)
        sines = np.sin(np.radians(two_theta) / 2) * wavelength / reading.wavelength
        return 2 * np.degrees(np.arcsin(np.minimum(sines, 1)))

    fit = reading.net, reading.stacking
    fitting = [model for model in reading.simulated if (model.net, model.stacking) == fit]
    model = next(iter(fitting or reading.simulated), None)
    if model:
        lines = [line._replace(two_theta=float(converted(line.two_theta))) for line in model.lines]
        model = Simulated(model.net, model.stacking, lines)
    first_peak = None
    if reading.first_peak is not None:
        first_peak = float(converted(reading.first_peak))
    angles, counts = reading.profile.curve
    return Pattern(
        reading=reading,
        curve=Curve(converted(angles), counts),
        first_peak=first_peak,
        model=model,
    )
