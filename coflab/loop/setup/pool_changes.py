"""Adding to the pool, naming what is in it, and choosing its linkages. No id ever moves."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from coflab.arguments import File, Id, ReadingWords, checked_text, several
from coflab.chem.linking.linkages import LINKAGES, ROLES, read_linkage, route_of, sides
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
from coflab.loop.recipes.house_recipes import starting
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import Pool
from coflab.sheets.monomers import MonomerRow, read_monomers
from coflab.sheets.table.reading import Asked, parse_answers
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
    typed = None if smiles is None else MonomerRow(Line(0), smiles, name, abbreviation)
    files: list[File] = several(file)
    if (typed is None) != bool(files):
        raise LabError("Monomers come as one SMILES or as a file.", "Give either a SMILES or $file.")
    asked = Asked(parse_answers(**reading))
    tables = [read_monomers(Path(one), asked) for one in files]
    with transactions.write() as (snapshot, store):
        growth = snapshot.pool.growing.with_monomers(tables, typed, skip_unusable=skip_unusable)
        if new := growth.monomers:
            transactions.log(store, "add monomers", counted(len(new), "monomer") if tables else new[0].smiles)
            growth.save(store)
    pool = snapshot.pool.grown(growth)
    added, known = ([*map(pool.molecule, some)] for some in (new, map(pool.find_monomer, growth.known)))
    first, last = (pool.label(snapshot.pool.size + 1), pool.label(pool.size)) if growth.ids else (None, None)
    return MonomersAdded(added, known, first, last, pool.size, growth.ignored, growth.notes)


def add_candidates(
    transactions: Transactions, pool: "pd.DataFrame | File", **reading: Unpack[ReadingWords]
) -> CandidatesAdded:
    """Add the rows of a table to your own pool. Those that it has already are reported."""
    with transactions.write() as (snapshot, store):
        growth = snapshot.pool.with_candidates(pool, Asked(parse_answers(**reading)))
        if growth.ids:
            transactions.log(store, "add candidates", counted(len(growth.ids), "candidate"))
            growth.save(store)
    grown = snapshot.pool.grown(growth)
    added = [row.id for row in growth.ids if isinstance(row, PoolRow)]
    return CandidatesAdded(
        added, list(growth.known), grown.size, growth.ignored, growth.readings[0], growth.notes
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
    words = [checked_text(one, "monomer") for one in monomers]
    if bool(words) == (repeat_unit is not None) or (ratio and not words):
        raise LabError(
            "A COF is given by its monomers, or drawn whole.", "Give either those or $repeat_unit."
        )
    given = {"linkage": linkage, "ratio": ratio, "repeat_unit": repeat_unit, "name": name}
    texts = {field: checked_text(text, field.replace("_", " ")) for field, text in given.items()}
    if blank := next((field for field, text in given.items() if text is not None and not texts[field]), ""):
        raise LabError(f"The {blank.replace('_', ' ')} is blank.", f"Fill in ${blank}, or leave it out.")
    with transactions.write() as (snapshot, store):
        snapshot.problem.need_frameworks("linkages")
        growth, number = snapshot.pool.growing.with_cof(words, **texts)
        after = transactions.grow(snapshot, store, growth, "add", snapshot.pool.grown(growth).label(number))
    is_new = number > snapshot.pool.size
    return shown(
        transactions, after, number, [f"Added as {after.pool.label(number)}."] * is_new + growth.notes
    )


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
        pool, notes = snapshot.pool, []
        if forget is not None:
            growth = pool.growing.without_name(said := checked_text(forget, "name"))
            pool = transactions.grow(snapshot, store, growth, "forget name", said).pool
        elif name is not None:
            what, said = checked_text(subject, "subject"), checked_text(name, "name")
            if not (what and said):
                raise LabError("The name or its subject is blank.", "Give both.")
            growth = pool.growing.with_name(what, said)
            pool, notes = (
                transactions.grow(snapshot, store, growth, "name", f"{what}: {said}").pool,
                growth.notes,
            )
    return Names(given_names(pool), notes)


def given_names(pool: Pool) -> list[GivenName]:
    cofs = [(one, pool.candidate(int(one.subject))) for one in pool.names_of("COF")]
    monomers = [(one, pool.molecule(pool.by_key[one.subject])) for one in pool.names_of("monomer")]
    return [GivenName(one.name, one.kind, cof.label, cof.monomers) for one, cof in cofs] + [
        GivenName(one.name, one.kind, molecule.id, str(molecule)) for one, molecule in monomers
    ]


def linkages(transactions: Transactions, *, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Linkages:
    """List the linkages, after changing which of them batches draw on unasked."""
    changes = {read_linkage(one): True for one in several(add)}
    changes |= {read_linkage(one): False for one in several(remove)}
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
            snapshot, notes = snapshot.grown(growth), growth.notes
    return Linkages(_entries(snapshot, searched), notes)


def _entries(snapshot: Snapshot, searched: list[str]) -> list[LinkageEntry]:
    pool = snapshot.pool
    proposable = pool.proposable()
    offered = {name: int(np.count_nonzero(proposable & pool.of_linkages([name]))) for name in LINKAGES}
    measured = Counter(pool.geometries(np.array(sorted(snapshot.measured), dtype=int))["linkage"].tolist())
    return [
        LinkageEntry(
            name, [ROLES[role].group for role in sides(route_of(name))], one.leaves,
            starting(snapshot, name, one.recipe).recipe, name in searched, offered[name], measured[name],
        )
        for name, one in LINKAGES.items()
    ]  # fmt: skip
