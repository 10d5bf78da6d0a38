"""Timing whole processes, and filling campaigns with simulated rates to time them on."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coflab import Campaign

LAB = str(Path(sys.executable).with_name("lab"))
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Timing(NamedTuple):
    seconds: list[float]
    megabytes: float

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        span = f" ({min(self.seconds):.2f} to {max(self.seconds):.2f})" if len(self.seconds) > 1 else ""
        return f"{self.median:.2f}{span} | {self.megabytes:.0f}"


def timed(
    command: Sequence[str], folder: Path, repeats: int = 1, before: Callable[[], object] = lambda: None
) -> Timing:
    """Wall time and peak memory of `command`, run in `folder` with the feature cache kept there too."""
    seconds, peak = [], 0.0
    for _ in range(repeats):
        before()
        environment = {**os.environ, "LAB_CACHE": str(folder / "cache"), "LAB_DB": ""}
        timer = [sys.executable, "-c", TIMER, *command]
        run = subprocess.run(timer, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE)
        elapsed, resident = map(float, run.stdout.split())
        seconds.append(elapsed)
        peak = max(peak, resident / (1024**2 if sys.platform == "darwin" else 1024))
    return Timing(seconds, peak)


def simulated_rates(amines: int, aldehydes: int) -> np.ndarray:
    """Made-up rates for every pair, row by row: an effect of each monomer, and noise."""
    random = np.random.default_rng(0)
    effects = random.normal(0, 0.7, (amines, 1)) + random.normal(0, 0.7, aldehydes)
    return np.exp(7 + effects + random.normal(0, 0.2, effects.shape)).ravel().round(1)


def pairs_of(campaign: Campaign) -> list[list[str]]:
    """The SMILES of its amines, and of its aldehydes."""
    listed = campaign.monomers()
    return [listed["smiles"][listed["role"] == role].tolist() for role in ("amine", "aldehyde")]


def write_results(path: Path, amines: int, aldehydes: int, count: int) -> list[int]:
    """`count` random pairs with their `simulated_rates`, as a sheet. Returns their places among those."""
    rates = simulated_rates(amines, aldehydes)
    rows = np.random.default_rng(1).choice(len(rates), count, replace=count > len(rates)).tolist()
    lines = (f"A{row // aldehydes + 1}+B{row % aldehydes + 1},{rates[row]}\n" for row in rows)
    path.write_text("id,rate\n" + "".join(lines), encoding="utf-8")
    return rows
