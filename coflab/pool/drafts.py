"""The pool of a new campaign."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from coflab.chem.linking.linkages import linkages_of
from coflab.db.rows import Block
from coflab.errors import LabError
from coflab.pool.base import Growth
from coflab.pool.cofs.numbering import COFS, builtin_library, own_library
from coflab.pool.problem import Problem
from coflab.pool.table.building import checked_pool, read_candidates
from coflab.tables.monomers import read_monomers
from coflab.tables.pool import PoolRow
from coflab.tables.sheets.reading import Asked
from coflab.tables.sheets.table import Table


class Draft(NamedTuple):
    library: str  # As in `Setup`.
    problem: Problem
    contents: Growth


def draft(
    pool: object,
    smiles: Sequence[str],
    numeric: Sequence[str],
    maximize: bool,
    monomers: Sequence[Path],
    asked: Asked,
) -> Draft:
    if pool is not None and monomers:
        raise LabError("A campaign has monomers or a pool, not both.", "Give $monomers or $pool.")
    if pool is not None:
        return table_draft(read_candidates(pool, smiles, numeric, asked), maximize)
    if len(smiles) or len(numeric) or not maximize:
        raise LabError(
            "SMILES columns, numeric columns and minimising belong to a pool.", "Give one with $pool."
        )
    if not monomers and asked != Asked():
        raise LabError("Those options say how to read a file.", "Give one with $monomers or $pool.")
    return library_draft(monomers, asked)


def library_draft(monomers: Sequence[Path] = (), asked: Asked | None = None) -> Draft:
    if monomers:
        contents = own_library([read_monomers(file, asked) for file in monomers])
        routes = dict.fromkeys(block.route for block in contents.ids if isinstance(block, Block))
        linkages = tuple(linkage for route in routes for linkage in linkages_of(route))
        return Draft("own", replace(COFS, linkages=linkages), contents)
    return Draft("built-in", COFS, builtin_library())


def table_draft(table: Table[PoolRow], maximize: bool) -> Draft:
    contents, first = checked_pool(table), table.rows[0]
    return Draft("pool", Problem.of_table(list(first.molecules), list(first.numbers), maximize), contents)
