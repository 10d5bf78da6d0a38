"""The monomer library: checking monomers, numbering them, and growing it without moving an id."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from coflab import limits
from coflab.chem.library import LibraryMonomer, builtin
from coflab.chem.monomers import read_monomer
from coflab.db.rows import IdBlock, Monomer
from coflab.db.store import Store
from coflab.errors import LabError, Problem, refuse_rows
from coflab.loop.arguments import checked_text
from coflab.loop.desk import Desk
from coflab.loop.pools import COF_ROLES, CofPool, cof_pool, load_pool
from coflab.tables.monomers import MonomerRow, read_monomers
from coflab.tables.sheet import Table
from coflab.wording import counted


def builtin_monomers() -> list[Monomer]:
    rows = [MonomerRow(0, entry.smiles, entry.name, entry.abbreviation) for entry in builtin()]
    return _numbered(rows, None)[0]


def file_monomers(table: Table[MonomerRow], pool: CofPool | None = None) -> list[Monomer]:
    """A file loads whole or not at all, since a skipped row would shift every later id."""
    if len(table.rows) > limits.MONOMERS:
        raise LabError(f"{table.name} is over the limit of {limits.MONOMERS:,} monomers. Use fewer.")
    monomers, problems = _numbered(table.rows, pool)
    refuse_rows(table.name, [*table.problems, *problems])
    if not monomers:
        raise LabError(f"{table.name} lists no monomers. Give one SMILES on each row.")
    return monomers


def store_monomers(store: Store, new: list[Monomer], pool: CofPool | None = None) -> None:
    """Append monomers, and give their pairs the next ids."""
    amines, aldehydes = (len(pool.by_role[role]) if pool else 0 for role in COF_ROLES)
    new_amines, new_aldehydes = (sum(monomer.role == role for monomer in new) for role in COF_ROLES)
    size = (amines + new_amines) * (aldehydes + new_aldehydes)
    if size == 0:
        raise LabError(f"The list has no {'aldehyde' if new_amines else 'amine'}. A COF needs one of each.")
    if size > limits.CANDIDATES:
        raise LabError(
            f"That makes {size:,} pairs, over the limit of {limits.CANDIDATES:,}. Use fewer monomers."
        )
    all_aldehydes = aldehydes + new_aldehydes
    blocks = [
        IdBlock(amines * aldehydes + 1, 0, amines, aldehydes, new_aldehydes),
        IdBlock(amines * all_aldehydes + 1, amines, new_amines, 0, all_aldehydes),
    ]
    store.append(new)
    store.append([block for block in blocks if block.amines and block.aldehydes])


def add_monomers(
    desk: Desk, smiles: str | None, name: str, abbreviation: str, file: Path | None
) -> dict[str, Any]:
    if (smiles is None) == (file is None):
        raise LabError("Give either one SMILES or a file of monomers.")
    table = read_monomers(file) if file else None
    with desk.write() as (notebook, store):
        pool = cof_pool(notebook.pool, "monomers to add to")
        if table:
            new = file_monomers(table, pool)
        else:
            row = MonomerRow(0, str(smiles), name, abbreviation)
            new, problems = _numbered([row], pool)
            if problems:
                raise LabError(problems[0].cause)
        store.log(desk.user, "add monomers", counted(len(new), "monomer") if table else new[0].smiles)
        store_monomers(store, new, pool)
        grown = load_pool(store)
    return {
        "added": [grown.describe_monomer(monomer) for monomer in new],
        "first_id": grown.label(pool.size + 1),
        "last_id": grown.label(grown.size),
        "candidates": grown.size,
        "ignored": table.ignored if table else [],
    }


def _numbered(rows: list[MonomerRow], pool: CofPool | None) -> tuple[list[Monomer], list[Problem]]:
    taken = Counter(monomer.role for monomer in (pool.monomers if pool else []))
    seen = {m.key: f"{pool.monomer_id(m)} ({pool.short_name(m)})" for m in pool.monomers} if pool else {}
    monomers, problems = [], []
    for row in rows:
        try:
            found = read_monomer(row.smiles)
            name, abbreviation = (
                checked_text(row.name, "name"),
                checked_text(row.abbreviation, "abbreviation"),
            )
            if found.key in seen:
                raise LabError(f"{row.smiles} is a duplicate of {seen[found.key]}. Leave it out.")
        except LabError as error:
            problems.append(Problem(row.line, str(error)))
            continue
        seen[found.key] = f"the monomer on line {row.line}"
        known = _builtin_by_key().get(found.key)
        if known and not (name or abbreviation):
            name, abbreviation = known.name, known.abbreviation
        chemistry = (found.kind, found.groups, found.shape, found.mass, known.usage if known else "")
        monomers.append(
            Monomer(found.role, taken[found.role], found.smiles, found.key, name, abbreviation, *chemistry)
        )
        taken[found.role] += 1
    return monomers, problems


@cache
def _builtin_by_key() -> dict[str, LibraryMonomer]:
    return {read_monomer(entry.smiles).key: entry for entry in builtin()}
