"""Commands that say what is optimised, and under which conditions."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Typer

from coflab.commands.context import Reader, Writer
from coflab.commands.options import Assayed, Reason
from coflab.errors import LabError
from coflab.loop.options import Help
from coflab.report.terminal import goals as view

if TYPE_CHECKING:
    from coflab.loop.outputs.setup_outputs import Goals

objectives_app = Typer()
conditions_app = Typer()
Name = Annotated[str, Argument(metavar="NAME", help='Such as retention, BET, "AQY at 420 nm", or your own.')]


@objectives_app.callback(invoke_without_command=True)
def objectives(context: Context, lab: Reader) -> None:
    """List the goals and thresholds, or change them."""
    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        _list(lab, lab.open().objectives())


@objectives_app.command("add")
def add_objective(
    name: Name,
    *,
    unit: Annotated[str | None, Help("Of a property of your own.")] = None,
    minimize: Annotated[bool, Help("Less is better.")] = False,
    at_least: Annotated[float | None, Help("Makes it a threshold, and no goal.")] = None,
    at_most: Annotated[float | None, Help("Likewise.")] = None,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Make a property a goal or a threshold, or set it afresh."""
    session = lab.open()
    _list(
        lab,
        session.add_objective(
            name, unit=unit, minimize=minimize, at_least=at_least, at_most=at_most, reason=reason
        ),
    )


@objectives_app.command("remove")
def remove_objective(name: Name, *, reason: Reason = "", lab: Writer) -> None:
    """Stop optimising a property. Its values stay."""
    _list(lab, lab.open().remove_objective(name, reason=reason))


def _list(lab: Reader, result: "Goals") -> None:
    lab.emit(result, view.objectives, result.objectives, result.notes)


@conditions_app.callback(invoke_without_command=True)
def conditions(
    context: Context,
    *,
    under: Assayed,
    reset: Annotated[bool, Help("Start again from the reaction's usual conditions.")] = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Show or set the standard conditions, or say what may vary."""
    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        lab.emit(lab.open().conditions(reset=reset, reason=reason, **under.words), view.conditions)
    elif reset or under != Assayed():
        raise LabError("That both sets the standard and says what may vary.", "Do one at a time.")


@conditions_app.command("vary")
def vary(
    name: Annotated[
        str | None,
        Argument(metavar="NAME", help="Such as agent, amount, ph, gas, light or water."),
    ] = None,
    values: Annotated[
        list[str] | None, Argument(metavar="VALUE", help="A list, or a range such as 3..9.")
    ] = None,
    *,
    fix: Annotated[bool, Help("Hold it at the standard again.")] = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Say what `lab propose --assays` may try, or list it."""
    lab.emit(lab.open().vary(name, *values or (), fix=fix, reason=reason), view.variations)
