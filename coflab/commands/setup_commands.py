"""Commands that start or serve a campaign, and say what it works with: its library, monomers and stock."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Typer

from coflab.campaign import Campaign
from coflab.chem.linkages import LINKAGES
from coflab.commands.context import DEFAULT_FILE, Db, Reader, Writer
from coflab.commands.options import (
    AssayConditions,
    DryRun,
    Forget,
    HowToRead,
    ModelName,
    Reason,
    Seed,
    SkipUnusable,
)
from coflab.domain.lists import split_list
from coflab.errors import LabError
from coflab.loop.round_settings import Help, Settings
from coflab.report.terminal.printing import say

if TYPE_CHECKING:
    from coflab.loop.outputs.setup_outputs import Goals

POOL = "Your own pool"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".smi", ".gz", ".xlsx", ".xls", ".ods")
ObjectiveName = Annotated[
    str, Argument(metavar="NAME", help='Such as retention, BET, "AQY at 420 nm", or your own.')
]
Monomers = Annotated[list[str], Argument(metavar="MONOMER", help="By id (A3), name, SMILES or InChI.")]

# The commands that have subcommands.
monomers_app = Typer()
stock_app = Typer()
pool_app = Typer(help="Add to your own pool.", no_args_is_help=True)
objectives_app = Typer()
conditions_app = Typer()


def init(
    *,
    monomers: Annotated[
        list[Path] | None,
        Help("Your monomers: a smiles column, and optionally name; repeat for more.", metavar="FILE"),
    ] = None,
    skip_unusable: SkipUnusable = False,
    reaction: Annotated[
        str | None,
        Help('h2o2 (the default), h2, co2, co2:CH4, or such as "ammonia, 3 electrons".', metavar="NAME"),
    ] = None,
    pool: Annotated[Path | None, Help("Any table of candidates, one a row.", POOL, "FILE")] = None,
    smiles: Annotated[
        list[str] | None, Help("A column of molecules; repeat for more.", POOL, "COLUMN")
    ] = None,
    numeric: Annotated[
        list[str] | None, Help("A column of numbers; repeat for more.", POOL, "COLUMN")
    ] = None,
    categorical: Annotated[
        list[str] | None, Help("A column of labels; repeat for more.", POOL, "COLUMN")
    ] = None,
    range: Annotated[
        list[str] | None, Help("Such as temperature=20..120; repeat for more.", POOL, "NAME=LOW..HIGH")
    ] = None,
    known: Annotated[
        list[str] | None, Help("A column, such as a cost, that needs no experiment.", POOL, "COLUMN")
    ] = None,
    objective: Annotated[
        list[str] | None, Help("A result, such as yield or cost:min; repeat for more.", POOL, "NAME[:min]")
    ] = None,
    minimize: Annotated[bool, Help("Look for the lowest value.", POOL)] = False,
    how: HowToRead,
    lab: Writer,
) -> None:
    """Start a campaign, on the built-in library or your own."""
    from coflab.report.terminal import setup_views

    path = lab.named or DEFAULT_FILE
    if objective:  # One option may list several, as in "yield, cost:min".
        objective = [name for text in objective for name in split_list(text)]
    campaign = Campaign.create(
        path,
        pool,
        smiles=smiles or (),
        numeric=numeric or (),
        maximize=not minimize,
        categorical=categorical or (),
        known=known or (),
        ranges=range,
        objectives=objective,
        monomers=monomers,
        skip_unusable=skip_unusable,
        reaction=reaction,
        user=lab.by,
        **how.words(),
    )
    notes = campaign.opening_notes()
    lab.emit(campaign.status(), partial(setup_views.started, path=str(path), notes=notes), notes=notes)


def restore(
    backup: Annotated[Path, Argument(metavar="FILE", help="A copy that `lab backup` or the page made.")],
    *,
    dry_run: DryRun = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Go back to a backup. The campaign as it is now is kept beside it."""
    from coflab.report.terminal import setup_views

    lab.is_missing()  # Refuses if the campaign is in a parent folder.
    path = lab.named or DEFAULT_FILE
    result = Campaign.restore(path, backup=backup, user=lab.by, dry_run=dry_run, reason=reason)
    lab.emit(result, setup_views.restored)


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
    from coflab.report.terminal import candidate_views

    result = lab.open().add(
        *(monomers or ()), linkage=linkage, name=name, ratio=ratio, repeat_unit=repeat_unit
    )
    lab.emit(result, candidate_views.shown)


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
    from coflab.report.terminal import setup_views

    lab.emit(lab.open().name(subject, name, forget=forget), setup_views.names)


def linkages(
    *,
    add: Annotated[
        list[str] | None, Help("Propose this one too; repeat for more.", metavar="LINKAGE")
    ] = None,
    remove: Annotated[list[str] | None, Help("Stop proposing this one.", metavar="LINKAGE")] = None,
    lab: Writer,
) -> None:
    """List the linkages, or choose those that batches draw on."""
    from coflab.report.terminal import setup_views

    lab.emit(lab.open().linkages(add=add or (), remove=remove or ()), setup_views.linkages)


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
    from coflab.report.terminal import setup_views

    lab.emit(lab.open().rules(off=off or (), on=on or (), reason=reason), setup_views.rules)


def suggest(
    *,
    n: Annotated[int, Help("How many ideas.")] = 5,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    lab: Reader,
) -> None:
    """Ideas for new monomers: small edits of those that do best."""
    from coflab.report.terminal import setup_views

    result = lab.open().suggest_typed(n, model=model, seed=seed)
    lab.emit(result, setup_views.suggested, result.suggestions, result.notes)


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
    from coflab.report.terminal import setup_views

    result = lab.open().exclude(id, monomer=monomer, substructure=substructure, lift=lift, reason=reason)
    lab.emit(result, setup_views.exclusions)


@monomers_app.callback(invoke_without_command=True)
def monomers(context: Context, lab: Reader) -> None:
    """List the monomers, or add to them."""
    from coflab.report.terminal import setup_views

    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        lab.emit(lab.open().monomers_typed(), setup_views.monomers)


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
    from coflab.report.terminal import setup_views

    if smiles and not file and smiles.casefold().endswith(TABLE_SUFFIXES):
        file = [Path(smiles)]
        smiles = None
    result = lab.open().add_monomers(
        smiles,
        name=name,
        abbreviation=abbreviation,
        file=file,
        skip_unusable=skip_unusable,
        **how.words(),
    )
    lab.emit(result, setup_views.added)


@pool_app.command("add")
def add_candidates(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with the pool's columns.")],
    how: HowToRead,
    lab: Writer,
) -> None:
    """Add candidates. Those that the pool has already are reported, and no id moves."""
    from coflab.report.terminal import setup_views

    lab.emit(lab.open().add_candidates(file, **how.words()), setup_views.grown)


@stock_app.callback(invoke_without_command=True)
def stock(context: Context, lab: Reader) -> None:
    """List, set or import what is on the shelf and what can be bought."""
    from coflab.report.terminal import setup_views

    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        lab.emit(lab.open().stock_typed(), setup_views.stock)


@stock_app.command("set")
def set_stock(
    monomers: Monomers,
    *,
    status: Annotated[str | None, Help("Default: as it was.", metavar="shelf|buy|make|unavailable")] = None,
    price: Annotated[str | None, Help("Of one order, in any one currency, such as 45 or €45.")] = None,
    lead_time: Annotated[str | None, Help('In days, or such as "3 weeks".')] = None,
    note: Annotated[str, Help("Such as the supplier.")] = "",
    clear: Annotated[
        list[str] | None, Help("Take this off; repeat for more.", metavar="price|lead-time|note")
    ] = None,
    lab: Writer,
) -> None:
    """Say what is known of some monomers. This overrides the estimate."""
    from coflab.report.terminal import setup_views

    result = lab.open().set_stock(
        *monomers, status=status, price=price, lead_time=lead_time, note=note, clear=clear or ()
    )
    lab.emit(result, setup_views.stocked)


@stock_app.command("remove")
def remove_stock(monomers: Monomers, *, lab: Writer) -> None:
    """Take monomers off the stock list. Their supply is then estimated again."""
    from coflab.report.terminal import setup_views

    lab.emit(lab.open().remove_stock(*monomers), setup_views.unstocked)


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
    from coflab.report.terminal import setup_views

    result = lab.open().import_stock(
        file, dry_run=dry_run, skip_unknown=skip_unknown, status=status, forget=forget, **how.words()
    )
    lab.emit(result, setup_views.stocked)


@objectives_app.callback(invoke_without_command=True)
def objectives(context: Context, lab: Reader) -> None:
    """List the goals and thresholds, or change them."""
    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        _print_objectives(lab, lab.open().objectives_typed())


@objectives_app.command("add")
def add_objective(
    name: ObjectiveName,
    *,
    unit: Annotated[str | None, Help("Of a property of your own.")] = None,
    minimize: Annotated[bool, Help("Less is better.")] = False,
    at_least: Annotated[str | None, Help("Such as 80%. Makes it a threshold, and no goal.")] = None,
    at_most: Annotated[str | None, Help("Likewise.")] = None,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Make a property a goal or a threshold, or set it afresh."""
    result = lab.open().add_objective_typed(
        name, unit=unit, minimize=minimize, at_least=at_least, at_most=at_most, reason=reason
    )
    _print_objectives(lab, result)


@objectives_app.command("remove")
def remove_objective(name: ObjectiveName, *, reason: Reason = "", lab: Writer) -> None:
    """Stop optimising a property. Its values stay."""
    _print_objectives(lab, lab.open().remove_objective_typed(name, reason=reason))


def _print_objectives(lab: Reader, result: "Goals") -> None:
    from coflab.report.terminal import objective_views

    lab.emit(result, objective_views.objectives, result.objectives, result.notes)


@conditions_app.callback(invoke_without_command=True)
def conditions(
    context: Context,
    *,
    conditions: AssayConditions,
    reset: Annotated[bool, Help("Start again from the reaction's usual conditions.")] = False,
    clear: Annotated[
        list[str] | None, Help("A condition to unset, such as light; repeat for more.", metavar="NAME")
    ] = None,
    dry_run: DryRun = False,
    reason: Reason = "",
    lab: Writer,
) -> None:
    """Show or set the standard conditions, or say what may vary."""
    from coflab.report.terminal import setup_views

    Reader.given_earlier = lab.named
    if context.invoked_subcommand is None:
        result = lab.open().conditions(
            reset=reset, clear=clear or (), dry_run=dry_run, reason=reason, **conditions.words
        )
        lab.emit(result, setup_views.standard)
    elif dry_run:
        raise LabError("A dry run is for a change of the standard.", "Leave out $dry_run.")
    elif reset or clear or conditions != AssayConditions():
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
    from coflab.report.terminal import objective_views

    lab.emit(lab.open().vary(name, *(values or ()), fix=fix, reason=reason), objective_views.variations)


def serve(
    *,
    port: Annotated[int, Help("0 takes a free one.", metavar="N")] = 8642,
    host: Annotated[str, Help("0.0.0.0 opens it to the lab's network.", metavar="ADDRESS")] = "127.0.0.1",
    url: Annotated[
        str | None, Help("Its address behind a proxy, such as https://lab.example.org.", metavar="URL")
    ] = None,
    no_browser: Annotated[bool, Help("Only print the link.")] = False,
    db: Db = None,
) -> None:
    """Do it all in a browser, alone or as a group."""
    from coflab.web.server import Server

    lab = Reader(db=db)
    if not lab.is_missing():
        lab.open()  # A file that cannot be used is refused here, and not on every page.
    server = Server(lab.named or DEFAULT_FILE, host, port, url, os.environ.get("LAB_TOKEN"))
    print(f"coflab is at {server.link}", flush=True)
    say(
        "Anyone with that link can change the campaign. Leave this window open; Ctrl+C stops it.", stderr=True
    )
    if server.is_exposed:
        say(
            "Warning: on the network this is not encrypted. The manual says how to put it behind TLS.",
            "yellow",
            stderr=True,
        )
    server.run(open_browser=not no_browser)
