"""Caching a result for each molecule of a list.

The list is stored in runs of molecules, so that a longer list reuses the entries of a shorter one. What
every command reads is also stored for the whole library at once, so that it is read without `rdkit.Chem`.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import rdkit

from coflab.arguments import Track
from coflab.cache import Arrays, cached, cached_groups

RDKIT_VERSION: str = rdkit.__version__
# Part of every key here: raise it whenever a feature, descriptor, trait, group, drawing, edit or reading of a
# monomer changes.
VERSION = "7"
SHORTEST_RUN = 16
GROWTH = 8  # A run is an eighth of all before it, so that 10,000 monomers fit in some fifty files.


class _Decoded(Sequence[Any]):
    """Results that are stored as JSON. Each is decoded when it is asked for, since often only a few are."""

    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: Any) -> Any:
        return json.loads(self._lines[index])


def for_all(name: str, smiles: Iterable[str], compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays of a whole library from one entry. `compute` imports what it needs of RDKit."""
    return cached(name, [RDKIT_VERSION, VERSION, *smiles], compute)


def for_each(
    name: str,
    smiles: Sequence[str],
    compute: Callable[[str], Any],
    track: Track | None = None,
) -> Sequence[Any]:
    """Return `compute` of each SMILES, from the cache where it is there.

    Every result passes through JSON, so tuples come back as lists.
    """
    return _of_runs(name, _runs(smiles), compute, track, in_process=False)


def for_each_run(
    name: str, smiles: Sequence[str], compute: Callable[[Sequence[str]], Arrays]
) -> list[Arrays]:
    """Return the arrays of each run of the list, for results that would make too many objects as JSON."""
    return cached_groups(name, [RDKIT_VERSION, VERSION], _runs(smiles), compute, in_process=True)


def one_by_one(
    name: str, smiles: Sequence[str], compute: Callable[[str], Any], *, in_process: bool = True
) -> Sequence[Any]:
    """Do as `for_each` does, but with an entry for each molecule, for a list that differs on every use.

    Unless `in_process`, many missing molecules are sent to worker processes.
    """
    return _of_runs(name, [[text] for text in smiles], compute, None, in_process=in_process)


def _runs(smiles: Sequence[str]) -> list[Sequence[str]]:
    runs = []
    start = 0
    while start < len(smiles):
        runs.append(smiles[start : start + max(SHORTEST_RUN, start // GROWTH)])
        start += len(runs[-1])
    return runs


def _of_runs(
    name: str,
    runs: Sequence[Sequence[str]],
    compute: Callable[[str], Any],
    track: Track | None,
    *,
    in_process: bool,
) -> Sequence[Any]:
    stored = cached_groups(
        name, [RDKIT_VERSION, VERSION], runs, partial(_compute, compute=compute), track, in_process=in_process
    )
    return _Decoded([line for run in stored for line in run["json"].tobytes().splitlines()])


def _compute(run: Sequence[str], compute: Callable[[str], Any]) -> Arrays:
    text = "\n".join(json.dumps(compute(smiles), separators=(",", ":")) for smiles in run)
    return {"json": np.frombuffer(text.encode(), np.uint8)}
