"""The command that starts a campaign."""

from pathlib import Path
from typing import Annotated

from coflab.commands.context import DEFAULT_FILE, Writer
from coflab.commands.options import HowToRead, SkipUnusable
from coflab.loop.options import Help
from coflab.report.terminal import starting as view

POOL = "Your own pool"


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
    from coflab.session import Session

    path, columns = lab.named or DEFAULT_FILE, (smiles or (), numeric or ())
    made = Session.create(
        path, pool, *columns, not minimize, categorical=categorical or (), known=known or (), ranges=range,
        objectives=objective, monomers=monomers, skip_unusable=skip_unusable, reaction=reaction, user=lab.by,
        **how.words(),
    )  # fmt: skip
    notes = made.opening_notes()
    lab.emit(made.status(), lambda status: view.started(status, str(path), notes), notes=notes)
