"""Commands that steer the rounds."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from coflab.commands.context import Reader, Writer, contracted
from coflab.commands.options import Force, Id, Reason
from coflab.loop.options import Help, Settings
from coflab.report.terminal import goals, rounds


def propose(settings: Settings, lab: Writer) -> None:
    """Retrain, and say what to make next. This opens a new round."""
    if settings.assays is not None:
        assays = lab.open().assays(settings)
        return lab.emit(assays, goals.assays, assays.assays, assays.notes)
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


def plan(
    experiments: Annotated[
        int | None, Argument(metavar="N", help="In all, counting those so far. Without it, shows the plan.")
    ] = None,
    *,
    clear: Annotated[bool, Help("Go back to an open end.")] = False,
    lab: Writer,
) -> None:
    """Say how many syntheses you mean to run, so that the last rounds play safe."""
    lab.emit(lab.open().plan(experiments, clear=clear), rounds.plan)


def claim(
    ids: Annotated[list[str], Argument(metavar="ID", help="Pending ones.")],
    *,
    release: Annotated[bool, Help("Give them up.")] = False,
    force: Annotated[bool, Help("Overrule someone else's claim.")] = False,
    lab: Writer,
) -> None:
    """Say that you are making or assaying these."""
    lab.emit(lab.open().claim(*ids, release=release, force=force), rounds.claimed)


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
