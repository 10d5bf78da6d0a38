"""Commands for quick tests: their tiers, and the plates that they are run on."""

from typing import Annotated

from typer import Argument, Context, Typer

from coflab.commands.context import Reader, Writer
from coflab.commands.options import Reason
from coflab.loop.outputs.quick_outputs import Tiers
from coflab.loop.round_settings import Help
from coflab.report.terminal import quick_views

TierName = Annotated[str, Argument(metavar="NAME", help="What your group calls the test, such as plate.")]

tiers_app = Typer()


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


def _print_tiers(lab: Reader, result: Tiers) -> None:
    lab.emit(result, quick_views.tiers, result.tiers, result.notes)
