"""Commands that steer the rounds, and say how a COF is to be made."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument

from coflab.commands.context import Reader, Writer
from coflab.commands.options import DryRun, Force, Id, Reason
from coflab.domain.recipes import SCREEN_SIZE, USUAL_NAME
from coflab.loop.round_settings import Help, Settings


def propose(settings: Settings, lab: Writer) -> None:
    """Retrain, and say what to make next. This opens a new round."""
    from coflab.report.terminal import batch_views

    if settings.assays is not None:
        from coflab.report.terminal import objective_views

        assays = lab.open().propose_assays_typed(settings)
        return lab.emit(assays, objective_views.assays, assays.assays, objective_views.assay_notes(assays))
    result = lab.creating(lambda campaign: campaign.propose_typed(settings), keep=not settings.dry_run)
    lab.emit(result, batch_views.batch, result.batch, batch_views.batch_notes(result))


def status(lab: Reader) -> None:
    """Counts, the best so far, and what is pending."""
    from coflab.report.terminal import round_views

    lab.emit(lab.open().status(), round_views.status)


def report(
    *,
    round: Annotated[int | None, Help("Only this round.", metavar="N")] = None,
    html: Annotated[Path | None, Help("Write one self-contained page.", metavar="FILE")] = None,
    figures: Annotated[
        Path | None, Help("Write the figures, those for a paper too, with their data.", metavar="DIR")
    ] = None,
    cof: Annotated[
        list[str] | None, Help("A COF for the paper's figures and tables. Repeat it for more.", metavar="ID")
    ] = None,
    force: Force = False,
    lab: Reader,
) -> None:
    """Round by round: proposed, predicted, measured, best so far."""
    from coflab.report.terminal import round_views

    result = lab.open().report(round, html=html, figures=figures, force=force, cofs=cof)
    lab.emit(result, round_views.report)


def pick(id: Id, *, reason: Reason = "", lab: Writer) -> None:
    """Add your own choice to the latest round."""
    from coflab.report.terminal import batch_views

    lab.emit(lab.open().pick(id, reason=reason), batch_views.picked)


def plan(
    experiments: Annotated[
        int | None, Argument(metavar="N", help="In all, with those so far and quick tests at their cost.")
    ] = None,
    *,
    clear: Annotated[bool, Help("Go back to an open end.")] = False,
    lab: Writer,
) -> None:
    """Say how many experiments you mean to run, so that the last rounds play safe."""
    from coflab.report.terminal import round_views

    lab.emit(lab.open().plan(experiments, clear=clear), round_views.plan)


def claim(
    ids: Annotated[list[str], Argument(metavar="ID", help="Pending ones.")],
    *,
    release: Annotated[bool, Help("Give them up.")] = False,
    force: Annotated[bool, Help("Overrule someone else's claim.")] = False,
    lab: Writer,
) -> None:
    """Say that you are making or assaying these."""
    from coflab.report.terminal import round_views

    step = partial(lab.open().claim_typed, *ids, release=release)
    lab.emit(lab.overruling(step, force=force), round_views.claimed)


def cancel(
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="The proposals to release.")] = None,
    *,
    round: Annotated[int | None, Help("All that is pending from this round.", metavar="N")] = None,
    all: Annotated[bool, Help("All that is pending.")] = False,
    force: Annotated[bool, Help("Even if someone else has claimed it.")] = False,
    tier: Annotated[str | None, Help("Only this tier's quick tests.", metavar="NAME")] = None,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Release pending proposals that will not be made."""
    from coflab.report.terminal import round_views

    step = partial(lab.open().cancel_typed, *(ids or ()), round=round, all=all, tier=tier, reason=reason)
    lab.emit(lab.overruling(step, force=force), round_views.cancelled)


def recipes(
    *,
    linkage: Annotated[list[str] | None, Help("Only this linkage; repeat for more.", metavar="NAME")] = None,
    set: Annotated[
        str | None,
        Help('A house recipe, such as "o-DCB/n-BuOH 1:1, 6 M AcOH, 120 °C, 3 d".', metavar="WORDS"),
    ] = None,
    remove: Annotated[bool, Help("Remove a house recipe.")] = False,
    name: Annotated[
        str, Help("Which house recipe. Syntheses start from the usual one.", metavar="NAME")
    ] = USUAL_NAME,
    lab: Writer,
) -> None:
    """List the recipes, or set your group's own."""
    from coflab.report.terminal import objective_views

    lab.emit(
        lab.open().recipes(linkage=linkage or (), name=name, set=set, remove=remove),
        objective_views.recipes,
    )


def retry(
    id: Id,
    *,
    n: Annotated[int, Help("How many other recipes to lay out; 0 for none.")] = SCREEN_SIZE,
    dry_run: DryRun = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Give a failed or poorly crystalline COF another go."""
    from coflab.report.terminal import objective_views

    lab.emit(lab.open().retry(id, reason=reason, n=n, dry_run=dry_run), objective_views.retried)
