"""Commands that set what a campaign works with: exclusions, monomers and stock."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Typer

from coflab.commands.context import Reader, Writer
from coflab.commands.options import DryRun, Forget, HowToRead, Reason, SkipUnusable
from coflab.loop.options import Help
from coflab.report.terminal import supplies as view

monomers_app = Typer()
stock_app = Typer()
pool_app = Typer(help="Add to your own pool.", no_args_is_help=True)
TABLES = (".csv", ".tsv", ".txt", ".smi", ".gz", ".xlsx", ".xls", ".ods")


def exclude(
    id: Annotated[str | None, Argument(metavar="ID", help="One COF.")] = None,
    *,
    monomer: Annotated[str | None, Help("By id, name or SMILES; or a pool's label, as base=KOH.")] = None,
    substructure: Annotated[str | None, Help("SMILES or SMARTS found in a monomer.")] = None,
    lift: Annotated[bool, Help("Remove the ban.")] = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Ban a COF, a monomer or a substructure; or list the bans."""
    result = lab.open().exclude(id, monomer=monomer, substructure=substructure, lift=lift, reason=reason)
    lab.emit(result, view.exclusions)


@monomers_app.callback(invoke_without_command=True)
def monomers(context: Context, lab: Reader) -> None:
    """List the monomers, or add to them."""
    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        lab.emit(lab.open().monomers(), view.monomers)


@monomers_app.command("add")
def add_monomers(
    smiles: Annotated[str | None, Argument(metavar="SMILES", help="Or a name. The role is detected.")] = None,
    *,
    name: Annotated[str, Help("Its name.")] = "",
    abbreviation: Annotated[str, Help("Its short name, for tables.")] = "",
    file: Annotated[
        list[Path] | None, Help("Several at once: a smiles column, and optionally name.", metavar="FILE")
    ] = None,
    skip_unusable: SkipUnusable = False,
    how: HowToRead,
    lab: Writer,
) -> None:
    """Extend the library. The new pairs get new ids, and no id moves."""
    if smiles and not file and smiles.casefold().endswith(TABLES):
        file, smiles = [Path(smiles)], None
    result = lab.open().add_monomers(
        smiles, name=name, abbreviation=abbreviation, file=file, skip_unusable=skip_unusable, **how.words()
    )
    lab.emit(result, view.added)


@pool_app.command("add")
def add_candidates(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with the pool's columns.")],
    how: HowToRead,
    lab: Writer,
) -> None:
    """Add candidates. Those that the pool has already are reported, and no id moves."""
    lab.emit(lab.open().add_candidates(file, **how.words()), view.grown)


@stock_app.callback(invoke_without_command=True)
def stock(context: Context, lab: Reader) -> None:
    """List, set or import what is on the shelf and what can be bought."""
    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        lab.emit(lab.open().stock(), view.stock)


@stock_app.command("set")
def set_stock(
    monomers: Annotated[list[str], Argument(metavar="MONOMER", help="By id (A3), name, SMILES or InChI.")],
    *,
    status: Annotated[
        str | None, Help("Default: as it was, else buy.", metavar="shelf|buy|make|unavailable")
    ] = None,
    price: Annotated[str | None, Help("Of one order, in any one currency.")] = None,
    lead_time: Annotated[str | None, Help('In days, or such as "3 weeks".')] = None,
    note: Annotated[str, Help("Such as the supplier.")] = "",
    lab: Writer,
) -> None:
    """Say what is known of some monomers. This overrides the estimate."""
    result = lab.open().set_stock(*monomers, status=status, price=price, lead_time=lead_time, note=note)
    lab.emit(result, view.stocked)


@stock_app.command("import")
def import_stock(
    file: Annotated[Path, Argument(metavar="FILE", help="A list of names, or a table of bottles.")],
    *,
    skip_unknown: Annotated[bool, Help("Pass over chemicals that are no known monomers.")] = False,
    status: Annotated[
        str | None, Help("For the rows that do not give their own.", metavar="shelf|buy")
    ] = None,
    how: HowToRead,
    forget: Forget = False,
    dry_run: DryRun = False,
    lab: Writer,
) -> None:
    """Read a stock list: all of it or nothing."""
    result = lab.open().import_stock(
        file, dry_run=dry_run, skip_unknown=skip_unknown, status=status, forget=forget, **how.words()
    )
    lab.emit(result, view.stocked)
