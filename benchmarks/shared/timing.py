"""Measuring the CPU time and the peak memory of a process, or of a call in this one. It needs Linux."""

import ctypes
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from coflab import Campaign

LAB = [sys.executable, "-m", "coflab"]  # What the `lab` script runs.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
PRINTED = "printed.txt"  # Where a timed process's standard output goes.
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
TIMER = """
import resource, subprocess, sys
with open(sys.argv[1], "w") as printed:
    code = subprocess.call(sys.argv[2:], stdin=subprocess.DEVNULL, stdout=printed)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(code)
"""


class Timing(NamedTuple):
    """What some work took."""

    seconds: float  # Of CPU, user and system, with that of any workers.
    megabytes: float  # The peak of the largest process.


def environment(folder: Path) -> dict[str, str]:
    """Return the environment of a process that has one thread, and its campaign and cache in `folder`."""
    return {**os.environ, **ONE_THREAD, "LAB_CACHE": str(folder / "cache"), "LAB_DB": ""}


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Let this process work in `folder`, with the cache there. It starts no workers, whose time is missed."""
    with chdir(folder), patch.dict(os.environ, LAB_CACHE=str(folder / "cache"), LOKY_MAX_CPU_COUNT="1"):
        yield


def time_processes(commands: Sequence[Sequence[str]], folder: Path) -> Timing:
    """Run the commands in turn in `folder`, and time them together."""
    timings = []
    for command in commands:
        words = [sys.executable, "-c", TIMER, PRINTED, *command]
        done = subprocess.run(words, cwd=folder, env=environment(folder), capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"Exit code {done.returncode}: {done.stderr.strip()[-500:]}")
        timings.append(Timing(*map(float, done.stdout.split())))
    return Timing(sum(timing.seconds for timing in timings), max(timing.megabytes for timing in timings))


def time_call(call: Callable[[], object]) -> Timing:
    """Time a call, with any threads that it starts. Its memory is the peak above what was held before."""
    ctypes.CDLL(None).malloc_trim(0)  # Or the call would reuse, unseen, what earlier ones have freed.
    Path("/proc/self/clear_refs").write_text("5")  # The kernel's way to count the peak afresh.
    held = peak_megabytes(os.getpid())
    start = time.process_time()
    call()
    return Timing(time.process_time() - start, max(peak_megabytes(os.getpid()) - held, 0))


def peak_megabytes(process: int) -> float:
    """Return the most memory that a running process has held."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(kilobytes) / 1024


def simulated_rates(amines: int, aldehydes: int, seed: int = 0) -> np.ndarray:
    """Return made-up rates for every pair, row by row, from an effect of each monomer and noise."""
    random = np.random.default_rng(seed)
    effects = random.normal(0, 0.7, (amines, 1)) + random.normal(0, 0.7, aldehydes)
    return np.exp(7 + effects + random.normal(0, 0.2, effects.shape)).ravel().round(1)


def pairs_of(campaign: Campaign) -> list[list[str]]:
    """Return the SMILES of the campaign's amines, and those of its aldehydes."""
    listed = campaign.monomers()
    return [listed["smiles"][listed["role"] == role].tolist() for role in ("amine", "aldehyde")]


def write_results(path: Path, amines: int, aldehydes: int, count: int, seed: int = 0) -> None:
    """Write a sheet of `count` random pairs with their `simulated_rates`."""
    rates = simulated_rates(amines, aldehydes, seed)
    rows = np.random.default_rng(seed + 1).choice(len(rates), count, replace=count > len(rates)).tolist()
    lines = (f"A{row // aldehydes + 1}+B{row % aldehydes + 1},{rates[row]}\n" for row in rows)
    path.write_text("id,rate\n" + "".join(lines), encoding="utf-8")
