"""The pool of a new campaign, and of a stored one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from coflab.chem.linking.linkages import linkages_of
from coflab.db.rows import Block, Monomer, Name, PoolRow, Setup
from coflab.db.store import Store
from coflab.errors import LabError
from coflab.pool.base import Growth, Pool
from coflab.pool.cofs.library import CofPool
from coflab.pool.cofs.numbering import COFS, builtin_library, own_library
from coflab.pool.plan import Plan
from coflab.pool.problem import Problem
from coflab.pool.table.founding import first_rows, on_known, problem_of, read_founding
from coflab.pool.table.ranges import RangePool
from coflab.pool.table.table_pool import TablePool
from coflab.sheets.monomers import read_monomers
from coflab.sheets.pool import CandidateRow, Columns
from coflab.sheets.table.reading import Asked
from coflab.sheets.table.table import Table


class Draft(NamedTuple):
    library: str  # As in `Setup`.
    problem: Problem
    contents: Growth


def draft(
    pool: object, plan: Plan, monomers: Sequence[Path], asked: Asked, *, skip_unusable: bool = False
) -> Draft:
    if skip_unusable and not monomers:
        raise LabError("Only a list of monomers can have rows skipped.", "Leave out $skip_unusable.")
    if (pool is not None or plan.ranges) and monomers:
        raise LabError("A campaign has monomers or a pool, not both.", "Give $monomers or $pool.")
    if pool is not None:
        return table_draft(pool, plan, asked)
    if plan.columns.named or not (plan.maximize or plan.ranges):
        raise LabError("Named columns and minimising belong to a pool.", "Give one with $pool.")
    if not monomers and asked != Asked():
        raise LabError("Those options say how to read a file.", "Give one with $monomers or $pool.")
    if plan.ranges:
        problem = problem_of(plan, Columns())
        return Draft("pool", problem, Growth(notes=on_known(problem)))
    if plan.objectives:
        fix = "Give one with $pool. In a campaign of COFs, use `lab objectives add`."
        raise LabError("Objectives are named at the start only for a pool.", fix)
    return library_draft(monomers, asked, skip_unusable=skip_unusable)


def library_draft(
    monomers: Sequence[Path] = (), asked: Asked | None = None, *, skip_unusable: bool = False
) -> Draft:
    if monomers:
        contents = own_library([read_monomers(file, asked) for file in monomers], skip_unusable=skip_unusable)
        routes = dict.fromkeys(block.route for block in contents.ids if isinstance(block, Block))
        linkages = tuple(linkage for route in routes for linkage in linkages_of(route))
        return Draft("own", replace(COFS, linkages=linkages), contents)
    return Draft("built-in", COFS, builtin_library())


def table_draft(
    source: object,
    plan: Plan,
    asked: Asked,
    sift: Callable[[Table[CandidateRow]], Table[CandidateRow]] = lambda table: table,
) -> Draft:
    """`sift` sees the rows as they were read, and gives those to keep."""
    table, problem, notes = read_founding(source, asked, plan)
    contents = first_rows(sift(table), problem)
    return Draft("pool", problem, replace(contents, notes=[*contents.notes, *notes, *on_known(problem)]))


def load_pool(store: Store) -> Pool:
    setup, problem, monomers = store.read(Setup)[0], Problem.load(store), store.read(Monomer)
    if setup.library == "pool":
        return (RangePool if problem.ranges else TablePool)(setup, problem, monomers, store.read(PoolRow))
    return CofPool(setup, problem, monomers, store.read(Block), store.read(Name))
