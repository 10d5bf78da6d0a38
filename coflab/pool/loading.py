"""The pool of a stored campaign."""

from coflab.db.rows import Block, Monomer, Name, PoolRow, Setup
from coflab.db.store import Store
from coflab.pool.base import Pool
from coflab.pool.cofs.library import CofPool
from coflab.pool.problem import Problem
from coflab.pool.table.ranges import RangePool
from coflab.pool.table.table import TablePool


def load_pool(store: Store) -> Pool:
    setup, problem, monomers = store.read(Setup)[0], Problem.load(store), store.read(Monomer)
    if setup.library == "pool":
        return (RangePool if problem.ranges else TablePool)(setup, problem, monomers, store.read(PoolRow))
    return CofPool(setup, problem, monomers, store.read(Block), store.read(Name))
