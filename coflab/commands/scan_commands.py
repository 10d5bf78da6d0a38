"""Commands that read an instrument's file: a powder pattern, or a UV-vis spectrum."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from coflab.commands.context import Writer
from coflab.commands.options import DryRun, Force, Id
from coflab.loop.round_settings import Help

ScanFile = Annotated[Path | None, Argument(metavar="[FILE]", help="Leave it out for the one that is stored.")]
SampleName = Annotated[str, Help("Your name for this synthesis.", metavar="NAME")]
RecordNumber = Annotated[int | None, Help("A stored scan, if not the latest.", metavar="N")]
Column = Annotated[str | None, Help("The column of readings, by heading or number.", metavar="NAME")]
Note = Annotated[str, Help("Anything worth keeping with the scan.", metavar="TEXT")]
Plot = Annotated[Path | None, Help("Draw it, as .png, .svg or .pdf.", metavar="FILE")]


def pxrd(
    id: Id,
    file: ScanFile = None,
    *,
    sample: SampleName = "",
    confirm: Annotated[bool, Help("Grade the sample by the suggested verdict.")] = False,
    verdict: Annotated[
        str | None,
        Help("Or by your own: match, poorly crystalline, amorphous or other phase.", metavar="WORDS"),
    ] = None,
    wavelength: Annotated[
        str | None, Help("In Å, or an anode such as Co. Default: the file's, else Cu Kα.")
    ] = None,
    column: Column = None,
    record: RecordNumber = None,
    note: Note = "",
    plot: Plot = None,
    force: Force = False,
    dry_run: DryRun = False,
    lab: Writer,
) -> None:
    """Keep a powder pattern, and compare it with the COF's simulated ones."""
    from coflab.report.terminal import scan_views

    result = lab.open().pxrd(
        id,
        file,
        sample=sample,
        confirm=confirm,
        verdict=verdict,
        wavelength=wavelength,
        column=column,
        record=record,
        note=note,
        plot=plot,
        force=force,
        dry_run=dry_run,
    )
    lab.emit(result, scan_views.pattern)


def uvvis(
    id: Id,
    file: ScanFile = None,
    *,
    sample: SampleName = "",
    confirm: Annotated[bool, Help("Record the gap, which teaches the band model.")] = False,
    transition: Annotated[str | None, Help("direct (the default) or indirect.", metavar="KIND")] = None,
    fit: Annotated[
        str | None, Help('The range to fit: 2.2-2.5 in eV, "500-560 nm", or auto.', metavar="RANGE")
    ] = None,
    signal: Annotated[
        str | None,
        Help("reflectance, absorbance, Kubelka-Munk or transmittance. Default: the file's.", metavar="KIND"),
    ] = None,
    column: Column = None,
    record: RecordNumber = None,
    note: Note = "",
    plot: Plot = None,
    force: Force = False,
    dry_run: DryRun = False,
    lab: Writer,
) -> None:
    """Keep a UV-vis spectrum, and find the band gap from its Tauc plot."""
    from coflab.report.terminal import scan_views

    result = lab.open().uvvis(
        id,
        file,
        sample=sample,
        confirm=confirm,
        transition=transition,
        fit=fit,
        signal=signal,
        column=column,
        record=record,
        note=note,
        plot=plot,
        force=force,
        dry_run=dry_run,
    )
    lab.emit(result, scan_views.spectrum)
