"""Adding to the pool, naming what is in it, and choosing its linkages. No id ever moves."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from coflab.arguments import File, Id, ReadingWords, checked_text, several
from coflab.chem.linkages import LINKAGES, ROLES, read_linkage, route_of, sides
from coflab.db.rows import Linkage, PoolRow
from coflab.errors import LabError, Line
from coflab.loop.outputs.model_outputs import Shown
from coflab.loop.outputs.setup_outputs import (
    CandidatesAdded,
    GivenName,
    LinkageEntry,
    Linkages,
    MonomersAdded,
    Names,
)
from coflab.loop.predict.show import shown
from coflab.loop.recipes import starting
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import Pool
from coflab.sheets.monomer_list import MonomerRow, read_monomers
from coflab.sheets.table.questions import ReadingOptions, parse_answers
from coflab.wording import counted

if TYPE_CHECKING:
    import pandas as pd


def add_monomers(
    transactions: Transactions,
    smiles: str | None = None,
    *,
    name: str = "",
    abbreviation: str = "",
    file: File | Sequence[File] | None = None,
    skip_unusable: bool = False,
    **reading: Unpack[ReadingWords],
) -> MonomersAdded:
    """Add one monomer, by SMILES or name, or a `file` of them. Their pairs get new ids, and no id moves."""
    typed = None
    if smiles is not None:
        typed = MonomerRow(Line(0), smiles, name, abbreviation)
    files: list[File] = several(file)
    if (typed is None) != bool(files):
        raise LabError("Monomers come as one SMILES or as a file.", "Give either a SMILES or $file.")
    asked = ReadingOptions(parse_answers(**reading))
    tables = [read_monomers(Path(path), asked) for path in files]
    with transactions.write() as (snapshot, store):
        growth = snapshot.pool.growing.with_monomers(tables, typed, skip_unusable=skip_unusable)
        if new := growth.monomers:
            if tables:
                what = counted(len(new), "monomer")
            else:
                what = new[0].smiles
            transactions.log(store, "add monomers", what)
            growth.save(store)
    pool = snapshot.pool.grown(growth)
    first_id = last_id = None
    if growth.ids:
        first_id, last_id = pool.label(snapshot.pool.size + 1), pool.label(pool.size)
    return MonomersAdded(
        added=[pool.molecule(monomer) for monomer in new],
        known=[pool.molecule(pool.find_monomer(known)) for known in growth.known],
        first_id=first_id,
        last_id=last_id,
        candidates=pool.size,
        ignored=growth.ignored,
        notes=growth.notes,
    )


def add_candidates(
    transactions: Transactions, pool: "pd.DataFrame | File", **reading: Unpack[ReadingWords]
) -> CandidatesAdded:
    """Add the rows of a table to your own pool. Those that it has already are reported."""
    with transactions.write() as (snapshot, store):
        growth = snapshot.pool.with_candidates(pool, ReadingOptions(parse_answers(**reading)))
        if growth.ids:
            transactions.log(store, "add candidates", counted(len(growth.ids), "candidate"))
            growth.save(store)
    grown = snapshot.pool.grown(growth)
    added = [row.id for row in growth.ids if isinstance(row, PoolRow)]
    return CandidatesAdded(
        added=added,
        known=list(growth.known),
        candidates=grown.size,
        ignored=growth.ignored,
        reading=growth.readings[0],
        notes=growth.notes,
    )


def add(
    transactions: Transactions,
    *monomers: Id,
    linkage: str | None = None,
    name: str | None = None,
    ratio: str | None = None,
    repeat_unit: str | None = None,
) -> Shown:
    """Find or create the COF of these monomers, or of a `repeat_unit`. New monomers join the library."""
    words = [checked_text(monomer, "monomer") for monomer in monomers]
    if bool(words) == (repeat_unit is not None) or (ratio and not words):
        raise LabError(
            "A COF is given by its monomers, or drawn whole.", "Give either those or $repeat_unit."
        )
    given = {"linkage": linkage, "ratio": ratio, "repeat_unit": repeat_unit, "name": name}
    texts = {field: checked_text(text, field.replace("_", " ")) for field, text in given.items()}
    for field, text in given.items():
        if text is not None and not texts[field]:
            raise LabError(f"The {field.replace('_', ' ')} is blank.", f"Fill in ${field}, or leave it out.")
    with transactions.write() as (snapshot, store):
        snapshot.problem.need_frameworks("linkages")
        growth, number = snapshot.pool.growing.with_cof(words, **texts)
        after = transactions.grow(snapshot, store, growth, "add", snapshot.pool.grown(growth).label(number))
    notes = list(growth.notes)
    if number > snapshot.pool.size:
        notes.insert(0, f"Added as {after.pool.label(number)}.")
    return shown(transactions, after, number, notes)


def name(
    transactions: Transactions,
    subject: Id | None = None,
    name: str | None = None,
    *,
    forget: str | None = None,
) -> Names:
    """Call a COF or a monomer by this `name` from now on. With nothing given, only list the names."""
    if (subject is None) != (name is None) or (forget is not None and name is not None):
        raise LabError(
            "It is not clear what to name.", "Give a COF or monomer and then its name, or $forget."
        )
    with transactions.write(dry_run=name is None and forget is None) as (snapshot, store):
        snapshot.problem.need_frameworks("names")
        pool = snapshot.pool
        notes = []
        if forget is not None:
            said = checked_text(forget, "name")
            growth = pool.growing.without_name(said)
            pool = transactions.grow(snapshot, store, growth, "forget name", said).pool
        elif name is not None:
            what, said = checked_text(subject, "subject"), checked_text(name, "name")
            if not (what and said):
                raise LabError("The name or its subject is blank.", "Give both.")
            growth = pool.growing.with_name(what, said)
            pool = transactions.grow(snapshot, store, growth, "name", f"{what}: {said}").pool
            notes = growth.notes
    return Names(given_names(pool), notes)


def given_names(pool: Pool) -> list[GivenName]:
    """List the names that the group has given, those of COFs first and then those of monomers."""
    names = []
    for row in pool.names_of("COF"):
        cof = pool.candidate(int(row.subject))
        names.append(GivenName(row.name, row.kind, cof.label, cof.title))
    for row in pool.names_of("monomer"):
        molecule = pool.molecule(pool.by_key[row.subject])
        names.append(GivenName(row.name, row.kind, molecule.id, str(molecule)))
    return names


def linkages(transactions: Transactions, *, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Linkages:
    """List the linkages, after changing which of them are searched by default."""
    changes = {read_linkage(typed): True for typed in several(add)}
    changes |= {read_linkage(typed): False for typed in several(remove)}
    with transactions.write(dry_run=not changes) as (snapshot, store):
        snapshot.problem.need_frameworks("linkages")
        searched = [name for name in LINKAGES if changes.get(name, name in snapshot.problem.linkages)]
        if not searched:
            raise LabError("That would leave nothing to propose.", "Add another linkage first.")
        notes = []
        if changes:
            growth = snapshot.pool.growing.with_linkages(name for name in changes if changes[name])
            transactions.log(store, "linkages", ", ".join(searched))
            growth.save(store)
            store.append([Linkage(*change) for change in changes.items()])
            snapshot = snapshot.grown(growth)
            notes = growth.notes
    return Linkages(_entries(snapshot, searched), notes)


def _entries(snapshot: Snapshot, searched: list[str]) -> list[LinkageEntry]:
    pool = snapshot.pool
    proposable = pool.proposable()
    offered = {name: int(np.count_nonzero(proposable & pool.of_linkages([name]))) for name in LINKAGES}
    measured = Counter(pool.geometries(np.array(sorted(snapshot.measured), dtype=int))["linkage"].tolist())
    return [
        LinkageEntry(
            linkage=name,
            groups=[ROLES[role].group for role in sides(route_of(name))],
            leaves=linkage.leaves,
            recipe=starting(snapshot, name, linkage.recipe).recipe,
            searched=name in searched,
            frameworks=offered[name],
            measured=measured[name],
        )
        for name, linkage in LINKAGES.items()
    ]
