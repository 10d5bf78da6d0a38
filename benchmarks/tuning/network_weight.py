"""What the paper's ten networks add to the Gaussian process, and the weight that they should start with.

Campaigns are replayed with the process alone. At a few rounds, each blend of the two ranks the same
contenders, and is scored by the hits among its first eight. A figure is a geometric mean over the sources, of
those hits over the process's own.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.shared.public_tables import LEFT_OUT_FILE, left_out
from benchmarks.tuning.harness import BATCH, Protocol, Round, Scores, replay
from benchmarks.tuning.tasks import LEARNED_FILE, Task, slices_of, sources
from coflab.surrogate.ensemble import NETS_SHARES, fit

CONTENDERS = 64
ASKED_AFTER = (16, 32, 48)  # Experiments. The networks are too slow to train at every round.
WEIGHTS = np.array([0, 0.1, 0.2, 0.3, 0.5, 1])


def hits_by_weight(task: Task, seed: int) -> list[np.ndarray]:
    """Replay one campaign, and return the (WEIGHTS,) share of hits at each round of `ASKED_AFTER`."""
    soft_hit = Scores(task.gain).soft_hit
    found = []

    def compare(round: Round) -> None:
        if len(round.picks) not in ASKED_AFTER:
            return
        bounds = np.where(round.is_open, round.mean + round.explore[0] * round.sd, -np.inf)
        contenders = np.argsort(-bounds)[:CONTENDERS]
        networks = fit(task.space, task.observations(round.picks, task.gain[round.picks]), model="nets")
        network_mean, _ = networks.moments(task.rows[contenders])
        blends = np.outer(1 - WEIGHTS, round.mean[contenders]) + np.outer(WEIGHTS, network_mean)
        chosen = contenders[np.argsort(-blends, axis=1)[:, :BATCH]]
        found.append(soft_hit[chosen].mean(axis=1))

    replay(task, left_out(task.source), seed, Protocol(max(ASKED_AFTER) + BATCH), compare)
    return found


def best_weight(gains: np.ndarray) -> float:
    """Return the peak of a parabola through the mean of (sources, WEIGHTS) log gains, within bounds."""
    weights = np.linspace(*NETS_SHARES, 46)
    curve = np.polynomial.Polynomial.fit(WEIGHTS[:-1], gains.mean(axis=0)[:-1], 2)
    return round(float(weights[curve(weights).argmax()]), 2)


def write_weights(gains: np.ndarray, source_names: list[str]) -> None:
    """Store the best weight with the shipped constants, and each source's left-out one with its own."""
    shipped = json.loads(LEARNED_FILE.read_text(encoding="utf-8"))
    shipped["constants"]["nets_share"] = best_weight(gains)
    without = json.loads(LEFT_OUT_FILE.read_text(encoding="utf-8"))
    for place, source in enumerate(source_names):
        without[source]["nets_share"] = best_weight(np.delete(gains, place, axis=0))
    for file, contents in ((LEARNED_FILE, shipped), (LEFT_OUT_FILE, without)):
        file.write_text(json.dumps(contents, indent=1) + "\n", encoding="utf-8")


def main() -> None:
    """Print the hits at each weight, and the best weight."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--slices", type=int, default=3, help="of each source")
    parser.add_argument("--seeds", type=int, default=8, help="on each slice")
    parser.add_argument("--write", action="store_true", help="store the weight with the learned constants")
    options = parser.parse_args()
    random = np.random.default_rng(2)
    hits = {}
    for source, tasks in sources(options.data).items():
        rounds = []
        for task, seeds in slices_of(tasks, options.slices, options.seeds, random):
            for seed in seeds:
                rounds += hits_by_weight(task, seed)
        hits[source] = np.mean(rounds, axis=0)
    logs = np.log(list(hits.values()))
    gains = logs - logs[:, :1]
    for weight, column in zip(WEIGHTS[1:], gains.T[1:], strict=True):
        error = column.std(ddof=1) / len(column) ** 0.5
        print(f"Ten networks, with weight {weight}: {np.exp(column.mean()):.3f} ± {error:.3f}")
    print(f"The networks' best weight: {best_weight(gains)}")
    if options.write:
        write_weights(gains, list(hits))


if __name__ == "__main__":
    main()
