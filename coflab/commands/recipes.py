"""Commands about how a COF is made."""

from typing import Annotated

from coflab.commands.context import Writer
from coflab.commands.options import DryRun, Id, Reason
from coflab.loop.bench.retry import SCREEN
from coflab.loop.options import Help
from coflab.loop.recipes.house_recipes import USUAL
from coflab.report.terminal import recipes as view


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
    ] = USUAL,
    lab: Writer,
) -> None:
    """List the recipes, or set your group's own."""
    lab.emit(lab.open().recipes(linkage=linkage or (), name=name, set=set, remove=remove), view.recipes)


def retry(
    id: Id,
    *,
    n: Annotated[int, Help("How many other recipes to lay out; 0 for none.")] = SCREEN,
    dry_run: DryRun = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Give a failed or poorly crystalline COF another go."""
    lab.emit(lab.open().retry(id, reason=reason, n=n, dry_run=dry_run), view.retried)
