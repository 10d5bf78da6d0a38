"""Commands that read and write files."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from coflab.commands.context import Reader, Writer
from coflab.commands.options import READING, Confirm, DryRun, Force, Forget, HowToRead, Reason
from coflab.loop.options import Help
from coflab.loop.outputs.record_outputs import Imported
from coflab.report.terminal import printing, records, rounds

if TYPE_CHECKING:
    from coflab.session import Session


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
    how: HowToRead,
    unit: Annotated[str | None, Help("Of the results, such as mmol/h/g.", READING)] = None,
    forget: Forget = False,
    dry_run: DryRun = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Read results from a file: all of it or nothing. A grown sheet can be read again."""

    def step(session: "Session", confirmed: bool) -> Imported:
        return session.import_file(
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
            **how.words(unit),
        )

    lab.emit(lab.creating(lab.asking(step, confirm), keep=not dry_run), records.imported)


def template(
    file: Annotated[Path, Argument(metavar="FILE", help="An .xlsx or .csv file.")] = Path("literature.xlsx"),
    *,
    force: Force = False,
    lab: Writer,
) -> None:
    """Write an empty table to fill from the literature."""
    written = lab.creating(lambda session: session.template(file, force=force), keep=False)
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
    written, then = lab.open().export(file, force=force), "lab backup, for a copy that coflab can open"
    lab.emit(written, lambda paths: printing.wrote(paths, then), {"written": written})


def sheet(
    file: Annotated[Path | None, Argument(metavar="FILE", help="Default: round-N.xlsx.")] = None,
    *,
    round: Annotated[int | None, Help("Default: the latest with anything pending.", metavar="N")] = None,
    scale: Annotated[str, Help('Of COF at full conversion, or of links ("0.3 mmol").')] = "30 mg",
    force: Force = False,
    lab: Reader,
) -> None:
    """Write the bench sheet: structures, amounts, a shopping list and room for results."""
    lab.emit(lab.open().sheet(file, round=round, scale=scale, force=force), rounds.sheet)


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
        [copy], lambda paths: printing.wrote(paths, "keep it on another drive; --db opens it"), {"path": copy}
    )
