"""Commands for quick tests and their plates, and for an instrument's powder pattern or spectrum."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Context, Typer

from coflab.arguments import QuickWords
from coflab.commands.context import Reader, Writer
from coflab.commands.options import DryRun, Force, Id, Reason
from coflab.errors import LabError
from coflab.loop.round_settings import Help

if TYPE_CHECKING:
    from coflab.loop.outputs.quick_outputs import Tiers

LAYOUT = "The layout"
VOLUMES = "The volumes"
QUICK = "Quick tests"
TierName = Annotated[str, Argument(metavar="NAME", help="What your group calls the test, such as plate.")]

tiers_app = Typer()

# The options that `pxrd` and `uvvis` share.
ScanFile = Annotated[Path | None, Argument(metavar="[FILE]", help="Leave it out for the one that is stored.")]
SampleName = Annotated[str, Help("Your name for this synthesis.", metavar="NAME")]
RecordNumber = Annotated[int | None, Help("A stored scan, if not the latest.", metavar="N")]
Column = Annotated[str | None, Help("The column of readings, by heading or number.", metavar="NAME")]
Note = Annotated[str, Help("Anything worth keeping with the scan.", metavar="TEXT")]
Plot = Annotated[Path | None, Help("Draw it, as .png, .svg or .pdf.", metavar="FILE")]


@dataclass(frozen=True)
class QuickResults:
    """The options of `lab import` that are for the results of quick tests."""

    tier: Annotated[str | None, Help("The file holds results of this quick test.", QUICK, "NAME")] = None
    plate: Annotated[int | None, Help("Its plate, if several wait.", QUICK, "N")] = None
    grid: Annotated[int | None, Help("Which of several grids in the file.", QUICK, "N")] = None
    no_solid: Annotated[str | None, Help('The wells in which nothing formed: "B7 C3".', QUICK, "WELLS")] = (
        None
    )
    blank: Annotated[str | None, Help("Its absorbance. Default: from the blank wells.", QUICK)] = None
    dilution: Annotated[str | None, Help("The factor before reading, such as 10.", QUICK)] = None
    time: Annotated[str | None, Help("Of the assay in min, for a rate from absorbances.", QUICK)] = None
    volume: Annotated[str | None, Help("Of the liquid in one well, in mL. Likewise.", QUICK)] = None
    mass: Annotated[str | None, Help("Of the solid in mg. Default: at full conversion.", QUICK)] = None

    @property
    def words(self) -> QuickWords:
        """Those that were given, as keyword arguments for `Campaign.import_file`."""
        return cast(QuickWords, {name: given for name, given in vars(self).items() if given is not None})


@tiers_app.callback(invoke_without_command=True)
def tiers(context: Context, lab: Reader) -> None:
    """List the quick tests and how far each can be trusted, or declare one."""
    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        _print_tiers(lab, lab.open().tiers_typed())


@tiers_app.command("add")
def add_tier(
    name: TierName,
    *,
    cost: Annotated[str, Help("As a share of one full experiment's, such as 0.1 or 1/10.", metavar="SHARE")],
    unit: Annotated[str | None, Help("Of its results, such as µM or µmol/h/g.")] = None,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Declare a cheaper, rougher test of the first objective, or give one a new cost."""
    _print_tiers(lab, lab.open().add_tier_typed(name, cost=cost, unit=unit, reason=reason))


@tiers_app.command("remove")
def remove_tier(name: TierName, *, reason: Reason = "", lab: Writer) -> None:
    """Stop using a quick test, and cancel what is pending of it. Its results stay in the history."""
    _print_tiers(lab, lab.open().remove_tier_typed(name, reason=reason))


def _print_tiers(lab: Reader, result: "Tiers") -> None:
    from coflab.report.terminal import quick_views

    lab.emit(result, quick_views.tiers, result.tiers, result.notes)


def plate(
    number: Annotated[
        int | None,
        Argument(metavar="N", help="A plate to show again. Without it, pending tests are laid out."),
    ] = None,
    *,
    tier: Annotated[str | None, Help("Whose tests, if several tiers have some.", metavar="NAME")] = None,
    sheet: Annotated[Path | None, Help("Write a workbook to print and fill in.", metavar="FILE")] = None,
    format: Annotated[
        str | None, Help("96, 48, 24, rack, or such as 5x10. Default: as last time, or 96.", LAYOUT, "SIZE")
    ] = None,
    reference: Annotated[str | None, Help("A known COF. Default: the best measured.", LAYOUT, "ID")] = None,
    references: Annotated[int | None, Help("Wells of it. Default: 3, or 2 of 24.", LAYOUT, "N")] = None,
    blanks: Annotated[int | None, Help("Wells with no monomer. Default: likewise.", LAYOUT, "N")] = None,
    add: Annotated[
        list[str] | None, Help("Your own choice to test too; repeat for more.", LAYOUT, "ID")
    ] = None,
    seed: Annotated[int | None, Help("The same seed gives the same positions.", LAYOUT)] = None,
    scale: Annotated[
        str | None, Help('In one well: links ("5 µmol", the default of 96) or COF ("1 mg").', VOLUMES)
    ] = None,
    concentration: Annotated[str | None, Help("Of each stock solution. Default: 25 mM.", VOLUMES)] = None,
    discard: Annotated[bool, Help("Give plate N up, and retract its results.")] = False,
    reason: Reason = "",
    dry_run: DryRun = False,
    force: Force = False,
    lab: Writer,
) -> None:
    """Lay pending quick tests out on a plate or a rack: a map, stock solutions and volumes."""
    from coflab.report.terminal import quick_views

    if not discard:
        result = lab.open().plate(
            number,
            tier=tier,
            format=format,
            reference=reference,
            references=references,
            blanks=blanks,
            add=add,
            seed=seed,
            scale=scale,
            concentration=concentration,
            sheet=sheet,
            dry_run=dry_run,
            force=force,
        )
    elif number is None or dry_run:
        raise LabError(
            "Discarding takes one plate, and has no dry run.", "Write it as in `lab plate 2 $discard`."
        )
    else:
        result = lab.open().discard_plate(number, reason=reason)
    lab.emit(result, quick_views.plates)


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
    from coflab.report.terminal import characterisation_views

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
    lab.emit(result, characterisation_views.pattern)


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
    from coflab.report.terminal import characterisation_views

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
    lab.emit(result, characterisation_views.spectrum)
