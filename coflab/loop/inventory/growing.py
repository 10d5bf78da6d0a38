"""Adding to the pool. No id ever moves."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from coflab.arguments import File, ReadingWords, several
from coflab.db.rows import PoolRow
from coflab.errors import LabError, Line
from coflab.loop.desk import Desk
from coflab.loop.results.inventory import CandidatesAdded, MonomersAdded
from coflab.sheets.monomers import MonomerRow, read_monomers
from coflab.sheets.table.reading import Asked, parse_answers
from coflab.wording import counted

if TYPE_CHECKING:
    import pandas as pd


def add_monomers(
    desk: Desk,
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
    with desk.write() as (notebook, store):
        growth = notebook.pool.growing.with_monomers(tables, typed, skip_unusable)
        if new := growth.monomers:
            desk.log(store, "add monomers", counted(len(new), "monomer") if tables else new[0].smiles)
            growth.save(store)
    pool = notebook.pool.grown(growth)
    added, known = ([*map(pool.molecule, some)] for some in (new, map(pool.find_monomer, growth.known)))
    first, last = (pool.label(notebook.pool.size + 1), pool.label(pool.size)) if growth.ids else (None, None)
    return MonomersAdded(added, known, first, last, pool.size, growth.ignored, growth.notes)


def add_candidates(
    desk: Desk, pool: "pd.DataFrame | File", **reading: Unpack[ReadingWords]
) -> CandidatesAdded:
    """Add the rows of a table to your own pool. Those that it has already are reported."""
    with desk.write() as (notebook, store):
        growth = notebook.pool.with_candidates(pool, Asked(parse_answers(**reading)))
        if growth.ids:
            desk.log(store, "add candidates", counted(len(growth.ids), "candidate"))
            growth.save(store)
    grown = notebook.pool.grown(growth)
    added = [row.id for row in growth.ids if isinstance(row, PoolRow)]
    return CandidatesAdded(
        added, list(growth.known), grown.size, growth.ignored, growth.readings[0], growth.notes
    )
