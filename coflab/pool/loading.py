"""Drafting the pool of a new campaign, and loading that of a stored one.

Every command loads a pool, so the readers of files, RDKit and pandas are imported only to draft one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from coflab.chem.linkages import linkages_of
from coflab.db.rows import Block, Monomer, Name, PoolRow, Setup
from coflab.db.store import Store
from coflab.errors import LabError
from coflab.pool.base import Growth, Pool
from coflab.pool.cofs.cof_pool import CofPool
from coflab.pool.problem import Problem

if TYPE_CHECKING:
    from coflab.pool.declaration import Plan
    from coflab.sheets.pool_file import CandidateRow
    from coflab.sheets.table.questions import ReadingOptions
    from coflab.sheets.table.read_table import Table


class Draft(NamedTuple):
    """The problem and the pool of a campaign that is not stored yet."""

    library: str  # As in `Setup`.
    problem: Problem
    contents: Growth


def draft(
    pool: object, plan: Plan, monomers: Sequence[Path], asked: ReadingOptions, *, skip_unusable: bool = False
) -> Draft:
    """Draft a new campaign from a user's table, from ranges, from files of monomers, or from nothing.

    With none of these, the campaign gets the built-in library. Options that do not go together are refused.
    """
    from coflab.sheets.table.questions import ReadingOptions

    if skip_unusable and not monomers:
        raise LabError("Only a list of monomers can have rows skipped.", "Leave out $skip_unusable.")
    if (pool is not None or plan.ranges) and monomers:
        raise LabError("A campaign has monomers or a pool, not both.", "Give $monomers or $pool.")
    if pool is not None:
        return table_draft(pool, plan, asked)
    if plan.columns.named or not (plan.maximize or plan.ranges):
        raise LabError("Named columns and minimising belong to a pool.", "Give one with $pool.")
    if not monomers and asked != ReadingOptions():
        raise LabError("Those options say how to read a file.", "Give one with $monomers or $pool.")
    if plan.ranges:
        from coflab.pool.table.new_table import notes_on_known, problem_of
        from coflab.sheets.pool_file import Columns

        problem = problem_of(plan, Columns())
        return Draft("pool", problem, Growth(notes=notes_on_known(problem)))
    if plan.objectives:
        fix = "Give one with $pool. In a campaign of COFs, use `lab objectives add`."
        raise LabError("Objectives are named at the start only for a pool.", fix)
    return library_draft(monomers, asked, skip_unusable=skip_unusable)


def library_draft(
    monomers: Sequence[Path] = (), asked: ReadingOptions | None = None, *, skip_unusable: bool = False
) -> Draft:
    """Draft a library of COFs from these files of monomers, or the built-in library if there are none."""
    from coflab.pool.cofs.numbering import COFS, builtin_library, own_library
    from coflab.sheets.monomer_list import read_monomers

    if monomers:
        contents = own_library([read_monomers(file, asked) for file in monomers], skip_unusable=skip_unusable)
        routes = dict.fromkeys(block.route for block in contents.ids if isinstance(block, Block))
        linkages = tuple(linkage for route in routes for linkage in linkages_of(route))
        return Draft("own", replace(COFS, linkages=linkages), contents)
    return Draft("built-in", COFS, builtin_library())


def table_draft(
    source: object,
    plan: Plan,
    asked: ReadingOptions,
    sift: Callable[[Table[CandidateRow]], Table[CandidateRow]] = lambda table: table,
) -> Draft:
    """Draft a pool from a file or a DataFrame. `sift` gets the rows as read, and returns those to keep."""
    from coflab.pool.table.new_table import first_rows, notes_on_known, read_first_table

    table, problem, notes = read_first_table(source, asked, plan)
    contents = first_rows(sift(table), problem)
    notes = [*contents.notes, *notes, *notes_on_known(problem)]
    return Draft("pool", problem, replace(contents, notes=notes))


def load_pool(store: Store) -> Pool:
    """Return the pool that a campaign's file holds."""
    setup = store.read(Setup)[0]
    problem = Problem.load(store)
    monomers = store.read(Monomer)
    if setup.library != "pool":
        return CofPool(setup, problem, monomers, store.read(Block), store.read(Name))
    from coflab.pool.table.table_pool import RangePool, TablePool

    if problem.ranges:
        return RangePool(setup, problem, monomers, store.read(PoolRow))
    return TablePool(setup, problem, monomers, store.read(PoolRow))
