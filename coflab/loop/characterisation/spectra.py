"""A sample's UV-vis spectrum: its Tauc plot, and the gap that the chemist confirms from it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coflab.arguments import File, Id, checked_text, one_of
from coflab.domain.curves import Curve
from coflab.domain.records import BandEdges, Record, Sample, Spectrum
from coflab.domain.spelling import as_text
from coflab.domain.tauc import POWERS, TaucChoice, parse_range, tauc_plot
from coflab.errors import LabError
from coflab.loop.characterisation import scans
from coflab.loop.outputs.characterisation_outputs import SpectrumReading
from coflab.loop.records.new_records import draft
from coflab.loop.records.samples import cited
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.instruments import parse_signal, read_spectrum
from coflab.sheets.values.potentials import parse_bands

ANOTHER_RANGE = "Give $fit the straight part of the plot, such as 2.2-2.5."


def uvvis(
    transactions: Transactions,
    id: Id,
    file: File | None = None,
    *,
    sample: str = "",
    record: int | None = None,
    transition: str | None = None,
    fit: str | Sequence[float] | None = None,
    signal: str | None = None,
    column: str | int | None = None,
    confirm: bool = False,
    note: str = "",
    dry_run: bool = False,
) -> SpectrumReading:
    """Read a spectrum from a `file`, or else a stored one, and fit its Tauc plot.

    The `transition`, the range to `fit` and the `signal` are kept with it. Only `confirm` records the gap.
    """
    snapshot, named = scans.subject(transactions, id, sample)
    signal = parse_signal(signal) if signal else None
    old: Spectrum | None
    notes: list[str] = []
    if file is None:
        old = spectrum = scans.stored(snapshot, Spectrum, named, record)
        curve = scans.curve_of(transactions, spectrum)
    else:
        if record is not None:
            raise LabError("A file is a new spectrum, and a record is a stored one.", "Leave out $record.")
        curve, stated, notes = read_spectrum(Path(file), as_text(column), signal)
        name = checked_text(Path(file).name, "file name")
        new = Spectrum(sample=named, curve=curve.digest, file=name, quantity=stated)
        old = scans.same_as(snapshot, new)
        spectrum = old or new
        if old:
            notes = [f"It was on record already, as {cited(old)}."]
    spectrum = replace(
        spectrum,
        quantity=signal or spectrum.quantity,
        fit=_chosen(spectrum.fit, transition, fit),
        note=checked_text(note, "note") or spectrum.note,
    )

    reading = _reading(snapshot, spectrum, curve)
    if reading.gap is None and (confirm or (fit is not None and not reading.fit_automatic)):
        raise LabError(" ".join(reading.tauc.doubts), ANOTHER_RANGE)
    result = None
    if confirm:
        result = _measured_gap(spectrum, reading)
    if dry_run:
        notes.append("This was a dry run, so nothing was stored.")
    elif result is not None or spectrum != old:
        snapshot, spectrum, stored_notes = scans.keep(transactions, id, old, spectrum, curve, result)
        notes += stored_notes
    reading = _reading(snapshot, spectrum, curve)
    return replace(reading, notes=[*reading.notes, *notes])


def stored_spectra(transactions: Transactions, snapshot: Snapshot, sample: Sample) -> list[SpectrumReading]:
    """Return a sample's live spectra, oldest first, each with its Tauc plot."""
    return [
        _reading(snapshot, spectrum, scans.curve_of(transactions, spectrum))
        for spectrum in scans.scans_of(snapshot, Spectrum, sample)
    ]


def _chosen(choice: TaucChoice, transition: str | None, fit: str | Sequence[float] | None) -> TaucChoice:
    """Return how to fit. A range that suited one transition is not carried over to the other."""
    if transition is not None:
        word = one_of(transition.strip(), "transition", POWERS)
        if word != choice.transition:
            choice = TaucChoice(word)
    if fit is not None:
        if isinstance(fit, list | tuple):
            words = " ".join(map(str, fit))
        else:
            words = str(fit)
        choice = TaucChoice(choice.transition, *parse_range(words))
    return choice


def _reading(snapshot: Snapshot, spectrum: Spectrum, curve: Curve) -> SpectrumReading:
    plot = tauc_plot(curve, spectrum.quantity, spectrum.fit)
    gap = _rounded_if_known(plot.gap, 2)
    notes = [f"Warning: {doubt[0].lower()}{doubt[1:]}" for doubt in plot.doubts]
    if abs(plot.baseline) >= 0.005:
        notes.append(f"The flat absorption of {plot.baseline:.2g} below the edge was taken off first.")
    result = scans.result_of(snapshot, spectrum)
    if isinstance(result, BandEdges) and result.gap != gap:
        notes.append(f"Warning: what is on record is still {cited(result)}, until this fit is confirmed.")
    return SpectrumReading(
        filed=scans.filed(snapshot, spectrum),
        gap=gap,
        transition=spectrum.fit.transition,
        fit_low=plot.low,
        fit_high=plot.high,
        fit_automatic=spectrum.fit.low is None,
        r_squared=_rounded_if_known(plot.r_squared, 4),
        signal=spectrum.quantity,
        tauc=plot,
        notes=notes,
    )


def _rounded_if_known(value: float | None, places: int) -> float | None:
    if value is None:
        return None
    return round(value, places)


def _measured_gap(spectrum: Spectrum, reading: SpectrumReading) -> Record:
    how = f"{reading.transition}, fitted from {reading.fit_low:g} to {reading.fit_high:g} eV"
    return draft(parse_bands(gap=reading.gap), spectrum.sample, note=f"Tauc plot of {spectrum.file} ({how})")
