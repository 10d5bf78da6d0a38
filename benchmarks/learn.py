"""Fits the constants in coflab/data/learned.json to the hits found on random slices of many tables.

Every campaign runs with all the constants nudged at random. A regression of its hits on the nudges, with a
slope and a curvature for each, says where to go, and the next generation is nudged about that point. The
same regression without one source's campaigns gives the constants that this source is scored with, in
left_out.json. The generations are centred with every source's help, which flatters those a little.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from harness.campaigns import Protocol, Table
from harness.catalogue import CREDIT, LEARNED_FILE, MOST_ROWS, SIMULATED, Task, sources
from tasks import LEFT_OUT_FILE

from coflab.learned import LEARNED, Learned

# Where the search for each constant starts, and the sd of a nudge to its logarithm.
START = {
    "rank_share": (0.58, 0.2), "convexity": (0.1, 0.7), "signal": (1.7, 0.4), "noise": (0.019, 0.7),
    "additive": (0.6, 0.8), "slopes": (0.09, 0.8),
    "molecule_odds": (1.15, 0.5), "number_odds": (0.7, 0.6), "property_odds": (0.27, 0.8),
    "descriptors": (0.1, 0.8), "layout": (0.17, 0.7), "levels": (0.21, 0.7), "fragments": (0.38, 0.6),
    "linear_descriptors": (0.03, 1.0), "linear_fragments": (0.01, 1.0),
    "descriptors_length": (0.9, 0.4), "layout_length": (2.0, 0.4), "levels_length": (1.2, 0.4),
    "number_length": (1.7, 0.5),
    "boldness": (1.7, 0.3), "by_distance": (0.2, 0.7), "by_skew": (0.12, 0.7), "last_share": (0.17, 0.6),
    "payback": (45, 0.4), "usual_length": (60, 0.2), "usual_rest": (5, 0.8), "long_shot": (1.8, 0.35),
}  # fmt: skip
FIRST, NUDGES = np.array(list(START.values())).T
# How often each is run. Most users give no plan, and those campaigns are scored halfway too.
PROTOCOLS = {
    Protocol(64): 0.68,
    Protocol(128): 0.05,
    Protocol(32, is_planned=True): 0.15,
    Protocol(64, is_planned=True): 0.09,
    Protocol(128, is_planned=True): 0.03,
}
NOISY, HALFWAY = 0.25, 0.3  # The share of campaigns with 20% noise, and the weight of the halfway score.
BEST_WEIGHT = 2.0  # A best value that is 0.01 higher is worth 2% more hits.
SEEDS, EACH = 6, 8  # On a slice: first batches, and campaigns that share one. Their differences are the data.
# In per cent of the hits for a squared nudge. A slope that may be luck must not be followed far.
LEAST_CURVATURE, FURTHEST = 0.45, 1.5


class Trial(NamedTuple):
    source: str
    nudges: np.ndarray  # (SEEDS, EACH, constants) from `START`, in sds
    scores: np.ndarray  # (SEEDS, EACH) in per cent


def constants(nudges: np.ndarray) -> Learned:
    values = dict(zip(START, (float(f"{one:.3g}") for one in FIRST * np.exp(NUDGES * nudges)), strict=True))
    shares = {name: min(values[name], 1.0) for name in ("rank_share", "last_share")}
    return replace(LEARNED, **values | shares)


def trials(found: dict[str, list[Task]], centre: np.ndarray, random: np.random.Generator) -> Iterator[Trial]:
    """A small table is soon exhausted, so a source is drawn by the square root of its rows."""
    weights = np.sqrt([min(len(tasks[0].gain), MOST_ROWS) for tasks in found.values()])
    while True:
        tasks = found[source := str(random.choice(list(found), p=weights / weights.sum()))]
        is_main = source != SIMULATED and random.random() < 0.5
        table = Table(tasks[0 if is_main else random.integers(len(tasks))].sliced(random))
        protocol = list(PROTOCOLS)[random.choice(len(PROTOCOLS), p=list(PROTOCOLS.values()))]
        protocol = protocol._replace(noise=0.2 * (random.random() < NOISY))
        half = random.standard_normal((SEEDS, EACH // 2, len(START))).clip(-2.2, 2.2)
        nudges = centre + np.concatenate([half, -half], axis=1)
        seeds = random.integers(1000, 10**9, SEEDS).repeat(EACH).tolist()
        picks = table.replay([constants(one) for one in np.concatenate(nudges)], seeds, protocol)
        hits = table.worth[picks].cumsum(axis=1)[:, [protocol.experiments // 2 - 1, -1]]
        halfway = 0.0 if protocol.is_planned else HALFWAY
        score = hits / (hits.mean(axis=0) + 0.5) @ [halfway, 1 - halfway]
        yield Trial(
            source, nudges, 100 * (score + BEST_WEIGHT * table.best[picks].max(1)).reshape(SEEDS, EACH)
        )


def summit(done: Sequence[Trial], centre: np.ndarray) -> np.ndarray:
    """One damped Newton step from `centre`, on the parabolas that fit these trials."""
    nudges = np.concatenate([one.nudges for one in done]) - centre
    terms, scores = np.concatenate([nudges, nudges**2], axis=2), np.concatenate([one.scores for one in done])
    terms, scores = (np.concatenate(one - one.mean(axis=1, keepdims=True)) for one in (terms, scores))
    slope, curvature = np.split(np.linalg.lstsq(terms, scores)[0], 2)
    return centre + (slope / (2 * np.maximum(-curvature, LEAST_CURVATURE))).clip(-FURTHEST, FURTHEST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--generations", type=int, default=3)
    parser.add_argument(
        "--slices", type=int, default=200, help=f"in a generation, of {SEEDS * EACH} campaigns"
    )
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    found, random, done = sources(options.data), np.random.default_rng(0), list[Trial]()
    centres = [np.zeros(len(START))]
    for _ in range(options.generations):
        coming = trials(found, centres[-1], random)
        done += [next(coming) for _ in range(options.slices)]
        middle = np.mean(centres, axis=0)
        centres.append(summit(done, middle))
        without = {name: summit([one for one in done if one.source != name], middle) for name in found}
        fitted = {name: asdict(constants(nudges)) for name, nudges in without.items()}
        made = f"benchmarks/learn.py, from {len(done) * SEEDS * EACH:,} campaigns"
        shipped = {"made_by": made, "tables": CREDIT, "constants": asdict(constants(centres[-1]))}
        LEARNED_FILE.write_text(json.dumps(shipped, indent=1) + "\n", encoding="utf-8")
        LEFT_OUT_FILE.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")
        print(made, shipped["constants"], flush=True)


if __name__ == "__main__":
    main()
