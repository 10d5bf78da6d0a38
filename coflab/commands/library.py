"""Commands that say which COFs a campaign has, and what they are called."""

from typing import Annotated

from typer import Argument

from coflab.chem.linking.linkages import LINKAGES
from coflab.commands.context import Reader, Writer, contracted
from coflab.commands.options import ModelName, Reason, Seed
from coflab.loop.options import Help, Settings
from coflab.report.terminal import candidates
from coflab.report.terminal import library as view


def add(
    monomers: Annotated[
        list[str] | None, Argument(metavar="MONOMER", help="One to three, each by name or SMILES.")
    ] = None,
    *,
    linkage: Annotated[
        str | None,
        Help(f"Detected, unless it is a conversion. One of {', '.join(LINKAGES)}.", metavar="NAME"),
    ] = None,
    name: Annotated[str | None, Help("What your group calls it.", metavar="NAME")] = None,
    ratio: Annotated[str | None, Help("Moles of two monomers that share a role, such as 1:3.")] = None,
    repeat_unit: Annotated[
        str | None, Help("In place of monomers, with * at each cut bond.", metavar="SMILES")
    ] = None,
    lab: Writer,
) -> None:
    """Find or create any COF, and name it."""
    given = {"linkage": linkage, "name": name, "ratio": ratio, "repeat_unit": repeat_unit}
    result = lab.open().add(*monomers or (), **given)
    lab.emit(result, candidates.shown, contracted(result))


def name(
    subject: Annotated[
        str | None, Argument(metavar="WHAT", help="A COF, or a monomer by id, full name or SMILES.")
    ] = None,
    name: Annotated[str | None, Argument(metavar="NAME", help="What your group calls it.")] = None,
    *,
    forget: Annotated[str | None, Help("A name to drop.", metavar="NAME")] = None,
    lab: Writer,
) -> None:
    """Name a COF or a monomer, or list the names."""
    lab.emit(lab.open().name(subject, name, forget=forget), view.names)


def linkages(
    *,
    add: Annotated[
        list[str] | None, Help("Propose this one too; repeat for more.", metavar="LINKAGE")
    ] = None,
    remove: Annotated[list[str] | None, Help("Stop proposing this one.", metavar="LINKAGE")] = None,
    lab: Writer,
) -> None:
    """List the linkages, or choose those that batches draw on."""
    lab.emit(lab.open().linkages(add=add or (), remove=remove or ()), view.linkages)


def rules(
    *,
    off: Annotated[
        list[str] | None, Help("Stop applying this rule; repeat for more.", metavar="RULE")
    ] = None,
    on: Annotated[list[str] | None, Help("Apply this rule again.", metavar="RULE")] = None,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """List the chemical rules that keep unsound COFs out of batches, or switch one off."""
    lab.emit(lab.open().rules(off=off or (), on=on or (), reason=reason), view.rules)


def suggest(
    *,
    n: Annotated[int, Help("How many ideas.")] = 5,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    lab: Reader,
) -> None:
    """Ideas for new monomers: small edits of those that do best."""
    result = lab.open().suggest(n, model=model, seed=seed)
    lab.emit(result, view.suggested, result.suggestions, result.notes)
