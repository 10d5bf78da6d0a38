"""Do the 80% intervals hold early in a campaign? All rates are simulated, and skewed.

Each campaign on the built-in library records a few random COFs, and then the intervals of its next batch are
checked. It has no track record yet, which is the hardest case.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.shared.labs import BATCH, LABS, TYPICAL, Lab
from benchmarks.shared.public_tables import seeds_of
from benchmarks.shared.scratch import Bench

COUNTS = (4, 6, 8, 12, 16)
POWERS = (1.0, 1.8)  # Each lab's rates are also raised to a power, for a log sd of 0.8 and of 1.4.


def main() -> None:
    """Print how often the intervals held, by the skew and the number of values."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=6)
    runs: list[tuple[float, int, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        library = bench.library(None).screen().dropna(subset=["amine", "aldehyde"])
        for seed, kind, power, count in product(seeds_of(parser.parse_args()), LABS, POWERS, COUNTS):
            assays = TYPICAL * (Lab(bench.monomers, kind, 2 * seed).assays / TYPICAL) ** power
            campaign = bench.library(None)
            first = library.sample(count, random_state=np.random.default_rng([seed, count, len(runs)]))
            for id, value in zip(first.id, assays[bench.pairs(first)], strict=True):
                campaign.record(id, float(value), confirm=True)
            batch = campaign.propose(BATCH, seed=seed)
            values = assays[bench.pairs(batch)]
            runs.append((power, count, ((batch.low <= values) & (values <= batch.high)).mean()))
    held = pd.DataFrame(runs, columns=["power", "values", "held"]).groupby(["power", "values"]).held
    print(pd.concat([held.mean(), held.sem()], axis=1, keys=["held", "standard error"]).round(2))


if __name__ == "__main__":
    main()
