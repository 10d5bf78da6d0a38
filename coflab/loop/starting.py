"""Creating a campaign file."""

import os
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coflab.conditions import PURE_WATER, Conditions
from coflab.db.file import CampaignFile, already_exists
from coflab.db.rows import Monomer, Setup
from coflab.db.store import Store
from coflab.errors import LabError
from coflab.loop.desk import acting_user
from coflab.loop.library import builtin_monomers, file_monomers, store_monomers
from coflab.loop.pools import COF_ROLES, SIMULATED
from coflab.loop.user_pool import UserPool, read_user_pool
from coflab.tables.monomers import read_monomers


def start(
    path: Path,
    pool: Any,
    smiles: Sequence[str],
    numeric: Sequence[str],
    maximize: bool,
    monomers: Path | None,
    user: str | None,
) -> CampaignFile:
    if os.path.lexists(path):
        raise already_exists(path)
    if pool is not None and monomers is not None:
        raise LabError("Give a monomer file or a pool, not both.")
    if pool is not None:
        return start_pool(path, read_user_pool(pool, smiles, numeric), maximize, user)
    if len(smiles) or len(numeric) or not maximize:
        raise LabError(
            "SMILES columns, numeric columns and minimising belong to a pool. Give one with --pool."
        )
    if monomers is not None:
        table = read_monomers(monomers)
        return start_library(path, file_monomers(table), "own", user, table.ignored)
    return start_library(path, builtin_monomers(), "built-in", user)


def start_library(
    path: Path,
    monomers: list[Monomer],
    library: str,
    user: str | None,
    ignored: Sequence[str] = (),
    simulated: bool = False,
) -> CampaignFile:
    def fill(store: Store) -> None:
        _begin(
            store,
            Setup(_identity(simulated), library, True, simulated, COF_ROLES, []),
            PURE_WATER,
            user,
            ignored,
        )
        store_monomers(store, monomers)

    return CampaignFile.create(path, fill)


def start_pool(path: Path, pool: UserPool, maximize: bool, user: str | None) -> CampaignFile:
    def fill(store: Store) -> None:
        _begin(
            store,
            Setup(_identity(False), "pool", maximize, False, pool.roles, pool.numeric),
            Conditions(),
            user,
            pool.ignored,
        )
        store.append(pool.molecules)
        store.append(pool.rows)

    return CampaignFile.create(path, fill)


def _identity(simulated: bool) -> str:
    return (SIMULATED if simulated else "campaign-") + uuid.uuid4().hex[:12]


def _begin(
    store: Store, setup: Setup, standard: Conditions, user: str | None, ignored: Sequence[str]
) -> None:
    library = "own pool" if setup.library == "pool" else f"{setup.library} library"
    change = store.log(
        acting_user(user), "init", library, f"Ignored columns: {', '.join(ignored)}." if ignored else ""
    )
    store.append([setup])
    store.set_standard(standard, change)
