"""Timing whole processes, and filling campaigns with simulated rates to time them on."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from coflab import Campaign

LAB = [sys.executable, "-m", "coflab"]  # What the `lab` script runs.
BOTORCH = "botorch"
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
HEADINGS = (
    "| Job | Seconds: median (range) | CPU seconds | Peak MB | The import, s | ÷ the import | Target |\n"
    "|---|---|---|---|---|---|---|"
)


class Timing(NamedTuple):
    """What running some commands took."""

    seconds: float
    cpu_seconds: float  # With the workers'.
    megabytes: float  # Of the largest process.


class Job(NamedTuple):
    """Commands that are timed together, in a folder that `prepare` fills afresh for each run."""

    title: str
    commands: Sequence[Sequence[str]]
    prepare: Callable[[Path], object]
    target: str = ""
    against: str = BOTORCH  # The modules whose import it is compared with.


def lab(*lines: str) -> list[list[str]]:
    """Return the arguments that run each of these lines as a `lab` command."""
    return [[*LAB, *line.split()] for line in lines]


def timed(commands: Sequence[Sequence[str]], folder: Path) -> Timing:
    """Time the commands together. They run in `folder`, which holds the feature cache too."""
    environment = {**os.environ, "LAB_CACHE": str(folder / "cache"), "LAB_DB": ""}
    printed = [
        subprocess.check_output([sys.executable, "-c", TIMER, *command], cwd=folder, env=environment)
        for command in commands
    ]
    seconds, cpu_seconds, resident = np.array([line.split() for line in printed], float).T
    unit = 1024**2 if sys.platform == "darwin" else 1024
    return Timing(seconds.sum(), cpu_seconds.sum(), resident.max() / unit)


def import_seconds(modules: str, folder: Path) -> float:
    """Time a process that only imports these modules."""
    return timed([[sys.executable, "-c", f"import {modules}"]], folder).seconds


def report(job: Job, repeats: int) -> None:
    """Time a job and print its row. The import is timed around every run, since a machine's speed drifts."""
    timings, imports = [], []
    for repeat in range(repeats):
        with tempfile.TemporaryDirectory() as scratch:
            job.prepare(folder := Path(scratch))
            if repeat == 0:
                imports.append(import_seconds(job.against, folder))
            timings.append(timed(job.commands, folder))
            imports.append(import_seconds(job.against, folder))
    seconds, cpu_seconds, megabytes = zip(*timings, strict=True)
    span = f" ({min(seconds):.2f} to {max(seconds):.2f})" if repeats > 1 else ""
    ratio = f"{median(seconds) / median(imports):.2f}×"
    if job.against != BOTORCH:
        ratio += f" `{job.against}`"
    figures = f"{median(seconds):.2f}{span} | {median(cpu_seconds):.2f} | {max(megabytes):.0f}"
    print(f"| {job.title} | {figures} | {median(imports):.2f} | {ratio} | {job.target} |", flush=True)


def parser_for(description: str | None, rows: Collection[str], repeats: int) -> argparse.ArgumentParser:
    """Return a parser with the options that choose the rows and the repeats."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", nargs="+", choices=rows, default=list(rows), help="Default: all")
    parser.add_argument("--repeats", type=int, default=repeats)
    return parser


def simulated_rates(amines: int, aldehydes: int) -> np.ndarray:
    """Return made-up rates for every pair, row by row, from an effect of each monomer and noise."""
    random = np.random.default_rng(0)
    effects = random.normal(0, 0.7, (amines, 1)) + random.normal(0, 0.7, aldehydes)
    return np.exp(7 + effects + random.normal(0, 0.2, effects.shape)).ravel().round(1)


def pairs_of(campaign: Campaign) -> list[list[str]]:
    """Return the SMILES of the campaign's amines, and those of its aldehydes."""
    listed = campaign.monomers()
    return [listed["smiles"][listed["role"] == role].tolist() for role in ("amine", "aldehyde")]


def write_results(path: Path, amines: int, aldehydes: int, count: int) -> list[int]:
    """Write a sheet of `count` random pairs with their `simulated_rates`, and return their indices."""
    rates = simulated_rates(amines, aldehydes)
    rows = np.random.default_rng(1).choice(len(rates), count, replace=count > len(rates)).tolist()
    lines = (f"A{row // aldehydes + 1}+B{row % aldehydes + 1},{rates[row]}\n" for row in rows)
    path.write_text("id,rate\n" + "".join(lines), encoding="utf-8")
    return rows
