"""Timing whole processes, and filling campaigns with simulated rates to time them on."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

LAB = str(Path(sys.executable).with_name("lab"))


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
        start = time.perf_counter()
        environment = {**os.environ, "LAB_CACHE": str(folder / "cache"), "LAB_DB": ""}
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed")
        seconds.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))
    return Timing(seconds, peak)


def simulated_rates(amines: int, aldehydes: int) -> np.ndarray:
    """Made-up rates for every id: an effect of each monomer, and noise. They just give the model work."""
    random = np.random.default_rng(0)
    effects = random.normal(0, 0.7, (amines, 1)) + random.normal(0, 0.7, aldehydes)
    return np.exp(7 + effects + random.normal(0, 0.2, effects.shape)).ravel().round(1)


def write_results(path: Path, rates: np.ndarray, count: int) -> list[int]:
    """`count` random rows of `rates`, as a sheet. Returns the rows, from 0."""
    rows = np.random.default_rng(1).choice(len(rates), count, replace=count > len(rates)).tolist()
    path.write_text("id,rate\n" + "".join(f"COF-{row + 1},{rates[row]}\n" for row in rows), encoding="utf-8")
    return rows
