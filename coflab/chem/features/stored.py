"""Results for each molecule of a list, kept on disk in runs so that a longer list reuses a shorter one's."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from coflab.cache import Arrays, cached_groups
from coflab.chem.molecules import RDKIT_VERSION
from coflab.progress import Track

VERSION = "5"  # Part of every cache key here: raise it whenever a feature, trait or motif changes.
SHORTEST_RUN = 16
GROWTH = 8  # A run is an eighth of all before it, so that 10,000 monomers fit in some fifty files.


def for_each(
    name: str,
    smiles: Sequence[str],
    compute: Callable[[str], Any],
    track: Track | None = None,
    here: bool = False,
) -> list[Any]:
    """`compute` of each SMILES, as it comes back from JSON."""
    runs, start = [], 0
    while start < len(smiles):
        runs.append(smiles[start : start + max(SHORTEST_RUN, start // GROWTH)])
        start += len(runs[-1])
    stored = cached_groups(
        name, [RDKIT_VERSION, VERSION], runs, partial(_compute, compute=compute), track, here
    )
    return [result for run in stored for result in json.loads(run["json"].tobytes())]


def _compute(run: Sequence[str], compute: Callable[[str], Any]) -> Arrays:
    text = json.dumps([compute(one) for one in run], separators=(",", ":"))
    return {"json": np.frombuffer(text.encode(), np.uint8)}
