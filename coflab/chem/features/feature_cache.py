"""Results for each molecule of a list, kept on disk in runs so that a longer list reuses a shorter one's."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from coflab.cache import Arrays, cached_groups
from coflab.chem.molecules import RDKIT_VERSION
from coflab.progress import Track

# Part of every key here: raise it whenever a feature, trait, group, drawing or reading of a monomer changes.
VERSION = "6"
SHORTEST_RUN = 16
GROWTH = 8  # A run is an eighth of all before it, so that 10,000 monomers fit in some fifty files.


def for_each(
    name: str,
    smiles: Sequence[str],
    compute: Callable[[str], Any],
    track: Track | None = None,
    *,
    here: bool = False,
) -> list[Any]:
    """`compute` of each SMILES, as it comes back from JSON."""
    runs, start = [], 0
    while start < len(smiles):
        runs.append(smiles[start : start + max(SHORTEST_RUN, start // GROWTH)])
        start += len(runs[-1])
    return _of_runs(name, runs, compute, track, here=here)


def one_by_one(name: str, smiles: Sequence[str], compute: Callable[[str], Any]) -> list[Any]:
    """The same for a selection that differs from one use to the next, so each has an entry of its own."""
    return _of_runs(name, [[one] for one in smiles], compute, None, here=True)


def _of_runs(
    name: str,
    runs: Sequence[Sequence[str]],
    compute: Callable[[str], Any],
    track: Track | None,
    *,
    here: bool,
) -> list[Any]:
    stored = cached_groups(
        name, [RDKIT_VERSION, VERSION], runs, partial(_compute, compute=compute), track, here=here
    )
    return [result for run in stored for result in json.loads(run["json"].tobytes())]


def _compute(run: Sequence[str], compute: Callable[[str], Any]) -> Arrays:
    text = json.dumps([compute(one) for one in run], separators=(",", ":"))
    return {"json": np.frombuffer(text.encode(), np.uint8)}
