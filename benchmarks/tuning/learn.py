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

from benchmarks.shared.public_tables import LEFT_OUT_FILE
from benchmarks.tuning.harness import Protocol, Scores, replay
from benchmarks.tuning.tasks import CREDIT, LEARNED_FILE, MOST_ROWS, SIMULATED, Task, draw_seeds, sources
from coflab.search_defaults import LEARNED, Learned

# Where the search for each constant starts, and the sd of a nudge to its logarithm.
START = {
    "rank_share": (0.58, 0.2),
    "convexity": (0.1, 0.7),
    "signal": (1.7, 0.4),
    "noise": (0.019, 0.7),
    "additive": (0.6, 0.8),
    "slopes": (0.09, 0.8),
    "molecule_odds": (1.15, 0.5),
    "number_odds": (0.7, 0.6),
    "property_odds": (0.27, 0.8),
    "descriptors": (0.1, 0.8),
    "layout": (0.17, 0.7),
    "levels": (0.21, 0.7),
    "fragments": (0.38, 0.6),
    "linear_descriptors": (0.03, 1.0),
    "linear_fragments": (0.01, 1.0),
    "descriptors_length": (0.9, 0.4),
    "layout_length": (2.0, 0.4),
    "levels_length": (1.2, 0.4),
    "number_length": (1.7, 0.5),
    "ucb_weight": (1.7, 0.3),
    "by_distance": (0.2, 0.7),
    "by_skew": (0.12, 0.7),
    "last_share": (0.17, 0.6),
    "payback": (45, 0.4),
    "usual_length": (60, 0.2),
    "usual_rest": (5, 0.8),
    "long_shot": (1.8, 0.35),
}
FIRST, NUDGES = np.array(list(START.values())).T
# How often each is run. Most users give no plan, and those campaigns are scored halfway too.
PROTOCOLS = {
    Protocol(64): 0.68,
    Protocol(128): 0.05,
    Protocol(32, is_planned=True): 0.15,
    Protocol(64, is_planned=True): 0.09,
    Protocol(128, is_planned=True): 0.03,
}
NOISY = 0.25  # The share of campaigns with 20% noise.
HALFWAY = 0.3  # The weight of the halfway score.
BEST_WEIGHT = 2.0  # A best value that is 0.01 higher is worth 2% more hits.
SEEDS = 6  # First batches on each slice.
EACH = 8  # Campaigns that share a first batch. The regression reads the differences between them.
# A slope that may be luck must not be followed far.
LEAST_CURVATURE = 0.45  # In per cent of the hits, for a squared nudge.
FURTHEST = 1.5  # The longest step, in nudges.


class Trial(NamedTuple):
    """The campaigns on one slice: how each one's constants were nudged, and what it scored."""

    source: str
    nudges: np.ndarray  # (SEEDS, EACH, constants) from `START`, in sds
    scores: np.ndarray  # (SEEDS, EACH) in per cent


def constants(nudges: np.ndarray) -> Learned:
    """Return the constants that lie these nudges away from `START`."""
    values = dict(
        zip(START, (float(f"{value:.3g}") for value in FIRST * np.exp(NUDGES * nudges)), strict=True)
    )
    shares = {name: min(values[name], 1.0) for name in ("rank_share", "last_share")}
    return replace(LEARNED, **values | shares)


def trials(found: dict[str, list[Task]], centre: np.ndarray, random: np.random.Generator) -> Iterator[Trial]:
    """Yield trials about `centre` without end.

    A small table is soon exhausted, so a source is drawn by the square root of its rows.
    """
    weights = np.sqrt([min(len(tasks[0].gain), MOST_ROWS) for tasks in found.values()])
    while True:
        source = str(random.choice(list(found), p=weights / weights.sum()))
        tasks = found[source]
        is_main = source != SIMULATED and random.random() < 0.5
        task = tasks[0 if is_main else random.integers(len(tasks))].sliced(random)
        protocol = list(PROTOCOLS)[random.choice(len(PROTOCOLS), p=list(PROTOCOLS.values()))]
        protocol = protocol._replace(noise=0.2 if random.random() < NOISY else 0.0)
        half = random.standard_normal((SEEDS, EACH // 2, len(START))).clip(-2.2, 2.2)
        nudges = centre + np.concatenate([half, -half], axis=1)
        picks = [
            replay(task, constants(nudge), seed, protocol)
            for seed, of_seed in zip(draw_seeds(SEEDS, random), nudges, strict=True)
            for nudge in of_seed
        ]
        yield Trial(source, nudges, _scores(task, np.array(picks), protocol).reshape(SEEDS, EACH))


def _scores(task: Task, picks: np.ndarray, protocol: Protocol) -> np.ndarray:
    """Score (campaigns, experiments) picks in per cent, by their hits against the mean and by their best."""
    scores = Scores(task.gain)
    hits = scores.soft_hit[picks].cumsum(axis=1)[:, [protocol.experiments // 2 - 1, -1]]
    halfway = 0.0 if protocol.is_planned else HALFWAY
    relative_hits = hits / (hits.mean(axis=0) + 0.5) @ [halfway, 1 - halfway]
    return 100 * (relative_hits + BEST_WEIGHT * scores.best[picks].max(axis=1))


def newton_step(done: Sequence[Trial], centre: np.ndarray) -> np.ndarray:
    """Take one damped Newton step from `centre`, on the parabolas that fit these trials."""
    nudges = np.concatenate([trial.nudges for trial in done]) - centre
    terms = np.concatenate([nudges, nudges**2], axis=2)
    scores = np.concatenate([trial.scores for trial in done])
    # Only differences between campaigns with one first batch count.
    terms, scores = (np.concatenate(array - array.mean(axis=1, keepdims=True)) for array in (terms, scores))
    slope, curvature = np.split(np.linalg.lstsq(terms, scores)[0], 2)
    return centre + (slope / (2 * np.maximum(-curvature, LEAST_CURVATURE))).clip(-FURTHEST, FURTHEST)


def main() -> None:
    """Run the generations, and write both files of constants after each."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--generations", type=int, default=3)
    parser.add_argument(
        "--slices", type=int, default=200, help=f"in a generation, of {SEEDS * EACH} campaigns"
    )
    options = parser.parse_args()
    found = sources(options.data)
    random = np.random.default_rng(0)
    done: list[Trial] = []
    centres = [np.zeros(len(START))]
    for _ in range(options.generations):
        coming = trials(found, centres[-1], random)
        done += [next(coming) for _ in range(options.slices)]
        middle = np.mean(centres, axis=0)
        centres.append(newton_step(done, middle))
        without = {
            name: newton_step([trial for trial in done if trial.source != name], middle) for name in found
        }
        fitted = {name: asdict(constants(nudges)) for name, nudges in without.items()}
        made = f"benchmarks/tuning/learn.py, from {len(done) * SEEDS * EACH:,} campaigns"
        shipped = {"made_by": made, "tables": CREDIT, "constants": asdict(constants(centres[-1]))}
        LEARNED_FILE.write_text(json.dumps(shipped, indent=1) + "\n", encoding="utf-8")
        LEFT_OUT_FILE.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")
        print(made, shipped["constants"], flush=True)


if __name__ == "__main__":
    main()
