"""Commands that start a campaign and steer its rounds."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from coflab.commands.context import DEFAULT_FILE, Reader, Writer, contracted
from coflab.commands.options import Force, HowToRead, Id, Reason
from coflab.loop.rounds.settings import Help, Settings
from coflab.report.terminal import rounds, supplies

POOL = "Your own pool"


def init(
    *,
    monomers: Annotated[
        list[Path] | None,
        Help("Your monomers: a smiles column, and optionally name; repeat for more.", metavar="FILE"),
    ] = None,
    pool: Annotated[Path | None, Help("Any table of candidates, one a row.", POOL, "FILE")] = None,
    smiles: Annotated[
        list[str] | None, Help("A column of molecules; repeat for more.", POOL, "COLUMN")
    ] = None,
    numeric: Annotated[
        list[str] | None, Help("A column of numbers; repeat for more.", POOL, "COLUMN")
    ] = None,
    minimize: Annotated[bool, Help("Look for the lowest value.", POOL)] = False,
    how: HowToRead,
    lab: Writer,
) -> None:
    """Start a campaign, on the built-in library or your own."""
    from coflab.session import Session

    path, columns = lab.named or DEFAULT_FILE, (smiles or (), numeric or ())
    made = Session.create(path, pool, *columns, not minimize, monomers=monomers, user=lab.by, **how.words())
    notes = made.opening_notes()
    lab.emit(made.status(), lambda status: rounds.started(status, str(path), notes), notes=notes)


def propose(settings: Settings, lab: Writer) -> None:
    """Retrain, and say what to make next. This opens a new round."""
    result = lab.creating(lambda session: session.propose(settings), keep=not settings.dry_run)
    lab.emit(result, rounds.batch, [*map(contracted, result.batch)], rounds.batch_notes(result))


def status(lab: Reader) -> None:
    """Counts, the best so far, and what is pending."""
    lab.emit(lab.open().status(), rounds.status)


def report(
    *,
    round: Annotated[int | None, Help("Only this round.", metavar="N")] = None,
    html: Annotated[Path | None, Help("Write one self-contained page.", metavar="FILE")] = None,
    figures: Annotated[
        Path | None, Help("Write the figures as SVG and PNG, with their data as CSV.", metavar="DIR")
    ] = None,
    force: Force = False,
    lab: Reader,
) -> None:
    """Round by round: proposed, predicted, measured, best so far."""
    lab.emit(lab.open().report(round, html=html, figures=figures, force=force), rounds.report)


def pick(id: Id, *, reason: Reason = "", lab: Writer) -> None:
    """Add your own choice to the latest round."""
    lab.emit(lab.open().pick(id, reason=reason), rounds.picked)


def cancel(
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="The proposals to release.")] = None,
    *,
    round: Annotated[int | None, Help("All that is pending from this round.", metavar="N")] = None,
    all: Annotated[bool, Help("All that is pending.")] = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Release pending proposals that will not be made."""
    lab.emit(lab.open().cancel(*ids or (), round=round, all=all, reason=reason), rounds.cancelled)


def retry(id: Id, *, reason: Reason = "", lab: Writer) -> None:
    """Give a COF that failed another go."""
    lab.emit(lab.open().retry(id, reason=reason), supplies.retried)
