"""Commands that enter, import, list, correct and export records."""

import re
import shlex
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from coflab.campaign import Campaign
from coflab.commands.bench_commands import QuickResults
from coflab.commands.context import Reader, Writer
from coflab.commands.options import (
    READING,
    AssayConditions,
    Confirm,
    DryRun,
    Force,
    Forget,
    HowToRead,
    Id,
    Reason,
    named_values,
)
from coflab.errors import LabError
from coflab.loop.round_settings import Help
from coflab.plain_values import Result, table
from coflab.report.terminal import printing

if TYPE_CHECKING:
    from coflab.loop.outputs.record_outputs import Imported, Recorded

ASSAY = "A raw assay, in place of VALUE"
ONE_WAVELENGTH = "An AQY, from a run under light of one wavelength"
BANDS = "Band edges"
UNITS = 'In µmol/h/g unless it has a unit: 12978.7, "6.94 mmol/g/h", "1360 ± 30", "<50".'
Value = Annotated[list[str] | None, Argument(metavar="VALUE", help=UNITS)]
SampleName = Annotated[str, Help("Which synthesis this is.", metavar="NAME")]
Note = Annotated[str, Help("Anything else.", metavar="TEXT")]
PlainNote = Annotated[bool, Help("Read no conditions from the note.")]
RecipeWords = Annotated[str, Help("How it was made: solvents, catalyst, heat and time.", metavar="WORDS")]
PxrdWords = Annotated[
    str, Help("Such as crystalline or amorphous. A file goes to lab pxrd.", metavar="WORDS")
]
Replicate = Annotated[bool, Help("A repeat that gave the very same value.")]
Also = Annotated[
    list[str] | None,
    Help('Another property, such as BET=850 or "AQY at 420 nm=4.5%"; repeat for more.', metavar="NAME=VALUE"),
]
AnyId = Annotated[str | None, Argument(metavar="ID", help="Such as COF-343.")]
RecordNumber = Annotated[
    int | None, Help("Its number in `lab history`, if the COF has several.", metavar="N")
]
PropertyName = Annotated[str | None, Help("Such as BET, if that is meant and not the rate.", metavar="NAME")]
Version = Annotated[
    int | None, Help("The one that you looked at, if others may have changed it.", metavar="N")
]
LeaveOut = Annotated[
    str | None, Help('Readings by their place, as in "2 5"; or none. Default: one off the line.', ASSAY)
]
ALONG_QUESTION = "Take that along too?"
OfTier = Annotated[str | None, Help("The quick test, if its result is meant.", metavar="NAME")]
OUTCOMES = (
    "amorphous, wrong-phase, no-solid, decomposed or failed; or if chemistry was not at fault, mishap or "
    "not-attempted."
)


def record(
    id: Id,
    value: Value = None,
    *,
    also: Also = None,
    tier: Annotated[
        str | None, Help('The quick test that gave VALUE, or "no solid".', metavar="NAME")
    ] = None,
    recipe: RecipeWords = "",
    pxrd: PxrdWords = "",
    sample: SampleName = "",
    note: Note = "",
    plain_note: PlainNote = False,
    replicate: Replicate = False,
    confirm: Confirm = False,
    cycle: Annotated[int, Help("Above 1 for a recycling run, which is kept apart.")] = 1,
    conditions: AssayConditions,
    times: Annotated[str | None, Help('In min: "0 15 30", or one time.', ASSAY)] = None,
    h2o2: Annotated[str | None, Help('In µM: "0 125 250".', ASSAY)] = None,
    volume: Annotated[str | None, Help("Of the liquid, in mL.", ASSAY)] = None,
    mass: Annotated[str | None, Help("Of the catalyst, in mg.", ASSAY)] = None,
    made: Annotated[str | None, Help('Any product, in µM or as "0 4 8 µmol".', ASSAY)] = None,
    absorbance: Annotated[str | None, Help('At each time, in place of µM: "0.02 0.31 0.60".', ASSAY)] = None,
    blank: Annotated[str | None, Help("The absorbance of the blank.", ASSAY)] = None,
    dilution: Annotated[str | None, Help("The factor, such as 10, or one for each time.", ASSAY)] = None,
    calibration: Annotated[str, Help("The curve, if several are stored.", ASSAY, "NAME")] = "",
    leave_out: LeaveOut = None,
    wavelength: Annotated[str | None, Help("Of the light, in nm.", ONE_WAVELENGTH)] = None,
    power: Annotated[str | None, Help("That falls on the sample, in mW.", ONE_WAVELENGTH)] = None,
    intensity: Annotated[str | None, Help("In mW/cm², with --area.", ONE_WAVELENGTH)] = None,
    area: Annotated[str | None, Help("That is lit, in cm².", ONE_WAVELENGTH)] = None,
    electrons: Annotated[
        str | None, Help("For one molecule. Default: the reaction's.", ONE_WAVELENGTH)
    ] = None,
    lab: Writer,
) -> None:
    """Store a measured rate, or other properties. Conditions left out are the standard ones."""
    from coflab.report.terminal import record_views

    typed = _joined(id, value)
    others = named_values(also, "BET=850")

    def step(campaign: Campaign, *, confirmed: bool) -> "Result[Recorded]":
        return campaign.record(
            id,
            typed,
            also=others,
            tier=tier,
            recipe=recipe,
            pxrd=pxrd,
            sample=sample,
            note=note,
            plain_note=plain_note,
            replicate=replicate,
            confirm=confirmed,
            cycle=cycle,
            times=times,
            h2o2=h2o2,
            volume=volume,
            mass=mass,
            made=made,
            absorbance=absorbance,
            blank=blank,
            dilution=dilution,
            calibration=calibration,
            leave_out=leave_out,
            wavelength=wavelength,
            power=power,
            intensity=intensity,
            area=area,
            electrons=electrons,
            **conditions.words,
        )

    lab.emit(lab.creating(lab.asking(step, confirm=confirm)), record_views.recorded)


def cycles(
    id: Id,
    rates: Annotated[list[str], Argument(metavar="RATE", help="Of each cycle in turn: 1500 1480 1390.")],
    *,
    also: Also = None,
    recipe: RecipeWords = "",
    pxrd: PxrdWords = "",
    sample: SampleName = "",
    note: Note = "",
    plain_note: PlainNote = False,
    replicate: Replicate = False,
    confirm: Confirm = False,
    conditions: AssayConditions,
    lab: Writer,
) -> None:
    """Store a whole recycling run, from its first cycle on."""
    from coflab.report.terminal import record_views

    # Quotation marks set the rates apart, as in "1 500" "1 480". Without any, the words are one typed list.
    typed: str | list[str] = rates
    if not any(len(rate.split()) > 1 for rate in rates):
        typed = " ".join(rates)
    others = named_values(also, "BET=850")

    def step(campaign: Campaign, *, confirmed: bool) -> "Result[Recorded]":
        return campaign.record_cycles(
            id,
            typed,
            also=others,
            recipe=recipe,
            pxrd=pxrd,
            sample=sample,
            note=note,
            plain_note=plain_note,
            replicate=replicate,
            confirm=confirmed,
            **conditions.words,
        )

    lab.emit(lab.creating(lab.asking(step, confirm=confirm)), record_views.recorded)


def fail(
    id: Id,
    *,
    outcome: Annotated[str | None, Help(OUTCOMES, metavar="NAME")] = None,
    reason: Annotated[
        str, Help("In your own words, which pick the outcome if none is named.", metavar="TEXT")
    ] = "",
    mishap: Annotated[
        bool | None,
        Option(
            "--mishap/--chemical",
            metavar="",
            help="Whether it was an accident. Default: read from the reason.",
        ),
    ] = None,
    recipe: RecipeWords = "",
    sample: SampleName = "",
    note: Note = "",
    lab: Writer,
) -> None:
    """Note a failed synthesis. This is a status, never a rate of zero."""
    from coflab.report.terminal import record_views

    result = lab.open().fail(
        id, reason, outcome=outcome, mishap=mishap, recipe=recipe, sample=sample, note=note
    )
    lab.emit(result, record_views.recorded)


def bands(
    id: Id,
    *,
    cb: Annotated[str | None, Help("Conduction band edge, in V (eV against vacuum).")] = None,
    vb: Annotated[str | None, Help("Valence band edge.")] = None,
    gap: Annotated[str | None, Help("Band gap, in eV.")] = None,
    reference: Annotated[str | None, Help("NHE, RHE, Ag/AgCl, SCE or vacuum.")] = None,
    ph: Annotated[
        str | None, Help("pH of the measurement, at which the edges are judged. RHE needs it.")
    ] = None,
    computed: Annotated[bool, Help("From DFT, which is a scale of its own.")] = False,
    sample: SampleName = "",
    note: Note = "",
    lab: Writer,
) -> None:
    """Store band edges or a gap, which then teach the band model."""
    from coflab.report.terminal import record_views

    result = lab.open().bands(
        id, cb=cb, vb=vb, gap=gap, reference=reference, ph=ph, computed=computed, sample=sample, note=note
    )
    lab.emit(result, record_views.recorded)


def calibration(
    name: Annotated[str, Argument(metavar="NAME", help="Default: its wavelength.", show_default=False)] = "",
    *,
    standards: Annotated[str | None, Help('In µM: "0 50 100", or "0 0.5 1 mM".')] = None,
    absorbance: Annotated[str | None, Help('Of each standard: "0.01 0.41 0.81".')] = None,
    file: Annotated[Path | None, Help("A table of concentrations and absorbances.", metavar="FILE")] = None,
    slope: Annotated[str | None, Help('Absorbance per µM, or such as "26.4 /mM".')] = None,
    intercept: Annotated[str | None, Help("With --slope. Default: 0.")] = None,
    wavelength: Annotated[str | None, Help("In nm. It ties the curve to a column such as A350.")] = None,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Store, replace or list the curves that turn an absorbance into a concentration."""
    from coflab.report.terminal import record_views

    result = lab.open().calibration(
        name,
        standards=standards,
        absorbance=absorbance,
        file=file,
        slope=slope,
        intercept=intercept,
        wavelength=wavelength,
        reason=reason,
    )
    lab.emit(result, record_views.calibrations)


def history(
    id: AnyId = None,
    *,
    all: Annotated[bool, Help("Every change: who, what, when and why.")] = False,
    source: Annotated[str | None, Help("The rows imported from this source.", metavar="NAME")] = None,
    controls: Annotated[bool, Help("Dark, O2-free, blank and reference runs.")] = False,
    properties: Annotated[bool, Help("BET, AQY and other properties, recipes and PXRD.")] = False,
    tier: Annotated[str | None, Help("The results of this quick test.", metavar="NAME")] = None,
    find: Annotated[str | None, Help("The changes that have all these words.", metavar="WORDS")] = None,
    lab: Reader,
) -> None:
    """List this lab's live measurements."""
    from coflab.report.terminal import record_views

    result = lab.open().history_typed(
        id, all=all, source=source, controls=controls, properties=properties, tier=tier, find=find
    )
    rows = None
    if lab.as_json:
        rows = table(result.entries)
    lab.emit(result, record_views.history, rows)


def amend(
    id: AnyId = None,
    value: Value = None,
    *,
    record: RecordNumber = None,
    reason: Reason = "",
    move_to: Annotated[str | None, Help("The COF that it really belongs to.", metavar="ID")] = None,
    sample: Annotated[str | None, Help("The right sample.", metavar="NAME")] = None,
    note: Annotated[str | None, Help("A note in place of the old one.", metavar="TEXT")] = None,
    cycle: Annotated[int | None, Help("The right cycle.")] = None,
    property: PropertyName = None,
    tier: OfTier = None,
    recipe: Annotated[str | None, Help("The right recipe.", metavar="WORDS")] = None,
    pxrd: Annotated[str | None, Help("How it really came out.", metavar="WORDS")] = None,
    outcome: Annotated[str | None, Help(f"Of a failure: {OUTCOMES}", metavar="NAME")] = None,
    plain_note: PlainNote = False,
    whole_sample: Annotated[bool, Help("Move or rename every record of the sample with it.")] = False,
    restore: Annotated[bool, Help("Bring a retracted record back.")] = False,
    version: Version = None,
    confirm: Confirm = False,
    conditions: AssayConditions,
    times: Annotated[str | None, Help("In min.", ASSAY)] = None,
    h2o2: Annotated[str | None, Help("In µM.", ASSAY)] = None,
    volume: Annotated[str | None, Help("Of the liquid, in mL. The loading follows.", ASSAY)] = None,
    mass: Annotated[str | None, Help("Of the catalyst, in mg. The loading follows.", ASSAY)] = None,
    made: Annotated[str | None, Help("Any product, in µM.", ASSAY)] = None,
    absorbance: Annotated[str | None, Help("At each time, in place of µM.", ASSAY)] = None,
    blank: Annotated[str | None, Help("The absorbance of the blank.", ASSAY)] = None,
    dilution: Annotated[str | None, Help("The factor, or one for each time.", ASSAY)] = None,
    calibration: Annotated[str | None, Help("The right curve.", ASSAY, "NAME")] = None,
    leave_out: LeaveOut = None,
    cb: Annotated[str | None, Help("Conduction band edge, in V.", BANDS)] = None,
    vb: Annotated[str | None, Help("Valence band edge.", BANDS)] = None,
    gap: Annotated[str | None, Help("Band gap, in eV.", BANDS)] = None,
    reference: Annotated[str | None, Help("NHE, RHE, Ag/AgCl, SCE or vacuum.", BANDS)] = None,
    lab: Writer,
) -> None:
    """Correct a record. The old version is kept."""
    from coflab.report.terminal import record_views

    def step(campaign: Campaign, *, confirmed: bool) -> "Result[Recorded]":
        return campaign.amend(
            id,
            _joined(id or "", value),
            record=record,
            reason=reason,
            move_to=move_to,
            sample=sample,
            note=note,
            cycle=cycle,
            property=property,
            tier=tier,
            recipe=recipe,
            pxrd=pxrd,
            outcome=outcome,
            whole_sample=whole_sample,
            restore=restore,
            version=version,
            confirm=confirmed,
            plain_note=plain_note,
            times=times,
            h2o2=h2o2,
            volume=volume,
            mass=mass,
            made=made,
            absorbance=absorbance,
            blank=blank,
            dilution=dilution,
            calibration=calibration,
            leave_out=leave_out,
            cb=cb,
            vb=vb,
            gap=gap,
            reference=reference,
            **conditions.words,
        )

    lab.emit(lab.asking(step, confirm=confirm)(lab.open()), record_views.amended)


def confirm(
    id: AnyId = None,
    *,
    record: RecordNumber = None,
    all: Annotated[bool, Help("Every value that waits, or every one of that id.")] = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Say that a value which looks like a slip is right."""
    from coflab.report.terminal import record_views

    lab.emit(lab.open().confirm(id, record=record, all=all, reason=reason), record_views.confirmed)


def retract(
    id: AnyId = None,
    *,
    record: RecordNumber = None,
    property: PropertyName = None,
    tier: OfTier = None,
    source: Annotated[str | None, Help("Every row imported from this source.", metavar="NAME")] = None,
    along: Annotated[
        list[str] | None,
        Help(
            "What goes with it: cycles, grade, properties, result, pending, all or none; repeat for more.",
            metavar="KIND",
        ),
    ] = None,
    version: Version = None,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Withdraw a record. It stays in the full history."""
    from coflab.loop.records.amend import resting_on
    from coflab.report.terminal import record_views

    campaign = lab.open()
    can_have_dependants = source is None and tier is None
    if not along and can_have_dependants and not lab.as_json and printing.is_watched():
        along = []
        for found in resting_on(campaign.transactions, id, record=record, property=property):
            printing.say(f"This rests on it: {found.what}.", "bold yellow")
            if printing.choose(ALONG_QUESTION, ("yes", "no"), "no") == "yes":
                along.append(found.kind)
    result = campaign.retract(
        id,
        record=record,
        source=source,
        reason=reason,
        property=property,
        tier=tier,
        along=along,
        version=version,
    )
    lab.emit(result, record_views.retracted)


def _joined(id: str, words: list[str] | None) -> str | None:
    """Join the words of a value that was typed without quotes.

    Unknown options arrive here too, because the parser must let negative numbers through.
    """
    for word in [id, *(words or ())]:
        if word.startswith("--"):
            raise LabError(f"There is no option {word.split('=')[0]}.", "See --help.")
    for first, second in pairwise(words or ()):
        if re.fullmatch(r"[-<0-9.,]*[0-9][.,]?", first) and second[:1].isdigit():
            raise LabError(
                f"'{first} {second}' looks like two values.",
                "Record them one at a time, each without spaces.",
            )
    if not words:
        return None
    return " ".join(words)


def import_(
    file: Annotated[
        Path, Argument(metavar="FILE", help="CSV or a workbook: results, raw assays or a bench sheet.")
    ],
    *,
    source: Annotated[
        str | None, Help("Marks the rows as another lab's, or the literature's.", metavar="NAME")
    ] = None,
    column: Annotated[str | None, Help("The result column, if it is not recognised.", metavar="NAME")] = None,
    amend: Annotated[bool, Help("Take changed values as corrections.")] = False,
    replicate: Annotated[bool, Help("Take changed values as further assays.")] = False,
    confirm: Confirm = False,
    grow: Annotated[bool, Help("Add rows that your own pool lacks to it.")] = False,
    calibration: Annotated[str, Help("The curve for a column of absorbances.", metavar="NAME")] = "",
    quick: QuickResults,
    how: HowToRead,
    unit: Annotated[str | None, Help("Of the results, such as mmol/h/g.", READING)] = None,
    forget: Forget = False,
    dry_run: DryRun = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Read results from a file: all of it or nothing. A grown sheet can be read again."""
    from coflab.report.terminal import record_views

    def step(campaign: Campaign, *, confirmed: bool) -> "Result[Imported]":
        return campaign.import_file(
            file,
            source=source,
            column=column,
            amend=amend,
            replicate=replicate,
            confirm=confirmed,
            dry_run=dry_run,
            reason=reason,
            grow=grow,
            calibration=calibration,
            forget=forget,
            **quick.words,
            **how.words(unit),
        )

    lab.emit(lab.creating(lab.asking(step, confirm=confirm), keep=not dry_run), record_views.imported)


def template(
    file: Annotated[Path, Argument(metavar="FILE", help="An .xlsx or .csv file.")] = Path("literature.xlsx"),
    *,
    force: Force = False,
    lab: Writer,
) -> None:
    """Write an empty table to fill from the literature."""
    written = lab.creating(lambda campaign: campaign.template(file, force=force), keep=False)
    then = f"fill in a row for each COF and assay, then lab import {shlex.quote(str(file))} --source papers"
    lab.emit(written, lambda paths: printing.wrote(paths, then), {"written": written})


def export(
    file: Annotated[
        Path, Argument(metavar="FILE", help="An xlsx workbook, or a .csv with the other tables beside it.")
    ] = Path("lab-export.xlsx"),
    *,
    force: Force = False,
    lab: Reader,
) -> None:
    """Write everything as xlsx or CSV."""
    from coflab.sheets.writing import NOT_READ_BACK

    written = lab.open().export(file, force=force)
    then = "lab backup, for a copy that coflab can open"
    notes = [NOT_READ_BACK]
    lab.emit(written, lambda paths: printing.wrote(paths, then, notes), {"written": written, "notes": notes})


def sheet(
    file: Annotated[Path | None, Argument(metavar="FILE", help="Default: round-N.xlsx.")] = None,
    *,
    round: Annotated[int | None, Help("Default: the latest with anything pending.", metavar="N")] = None,
    scale: Annotated[str, Help('Of COF at full conversion, or of links ("0.3 mmol").')] = "30 mg",
    force: Force = False,
    lab: Reader,
) -> None:
    """Write the bench sheet: structures, amounts, a shopping list and room for results."""
    from coflab.report.terminal import round_views

    lab.emit(lab.open().sheet(file, round=round, scale=scale, force=force), round_views.sheet)


def backup(
    file: Annotated[
        Path | None, Argument(metavar="FILE", help="A new file, or a folder. Default: beside the campaign.")
    ] = None,
    *,
    lab: Reader,
) -> None:
    """Make a consistent copy of the campaign, even while others write to it."""
    copy = lab.open().backup(file)
    lab.emit(
        [copy],
        lambda paths: printing.wrote(paths, "keep it on another drive; lab restore goes back to it"),
        {"path": copy},
    )
