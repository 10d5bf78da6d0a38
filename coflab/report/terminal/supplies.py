"""Terminal views of what a campaign works with: monomers, stock and exclusions."""

from collections.abc import Sequence

from coflab.loop.outputs import setup_outputs
from coflab.pool.candidates import Molecule
from coflab.report.terminal import printing as out
from coflab.report.terminal import reading
from coflab.wording import counted

LISTED = 30


def monomers(entries: Sequence[Molecule]) -> None:
    rows = [
        [one.id, one.abbreviation, one.groups or "", out.stacked(*filter(None, [one.name, one.smiles]))]
        for one in entries
    ]
    out.table(["id", "short", "groups>", "name and SMILES"], rows)
    out.next_step("lab stock set ID --status shelf, or lab monomers add SMILES")


def added(data: setup_outputs.MonomersAdded) -> None:
    out.say(f"Added {counted(len(data.added), 'monomer')}. No earlier id has moved.", "bold")
    out.facts((one.id, f"{one.role} with {one.groups} groups: {one.smiles}") for one in data.added)
    if data.added:
        out.say(f"The new COFs are {data.first_id} to {data.last_id}.")
    if data.known:
        out.say(f"Already in the library: {len(data.known):,}.")
        out.facts((one.id, one) for one in data.known)
    if data.ignored:
        out.ignored(data.ignored)
    out.notes(data.notes)
    out.next_step(f"lab screen --monomer {(data.added or data.known)[0].id}")


def grown(data: setup_outputs.CandidatesAdded) -> None:
    out.say(f"Added {counted(len(data.added), 'candidate')}, which makes {data.candidates:,}.", "bold")
    reading.show(data.reading)
    lists = {"added": data.added, "known": data.known}
    out.facts((name, ", ".join(ids[:LISTED]) + ", …" * (len(ids) > LISTED)) for name, ids in lists.items())
    out.ignored(data.ignored)
    out.notes(data.notes)
    out.next_step("lab propose")


def stock(entries: Sequence[setup_outputs.StockEntry]) -> None:
    if not entries:
        out.say("No stock is listed, so availability is estimated from the structures.")
        out.next_step("lab stock set MONOMER --status shelf, or lab stock import FILE")
        return
    _stock_table(entries)
    out.next_step("lab propose --in-stock-only, or --max-new-monomers N, or --budget X")


def stocked(data: setup_outputs.Stocked) -> None:
    verb = "Dry run: would update" if data.dry_run else "Updated"
    out.say(f"{verb} the stock of {counted(data.changed, 'monomer')}.", "bold")
    if data.reading:
        reading.show(data.reading)
    _stock_table(data.stock)
    if data.ignored:
        out.ignored(data.ignored)
    out.notes(data.notes)
    out.next_step("lab propose")


def _stock_table(entries: Sequence[setup_outputs.StockEntry]) -> None:
    rows = [
        [
            one.molecule.id,
            out.stacked(one.molecule, one.note),
            one.status,
            "" if one.price is None else f"{one.price:,.2f}",
            "" if one.lead_days is None else f"{one.lead_days:.3g} days",
        ]
        for one in entries
    ]
    out.table(["id", "monomer", "status", "price>", "lead time>"], rows)


def exclusions(data: setup_outputs.Bans) -> None:
    out.notes(data.notes)
    if not data.exclusions:
        out.say("Nothing is excluded.")
    else:
        out.say(f"Excluded: {counted(data.excluded, 'candidate')} in all", "bold")
        rows = [[ban.when[:10], out.stacked(ban.what, ban.why), ban.who] for ban in data.exclusions]
        out.table(["since", "what, and why", "who"], rows)
    out.next_step("lab propose")
