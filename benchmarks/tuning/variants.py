"""What a change to the search does to its hits. Each source runs on the constants fitted without it.

A figure is a geometric mean over the sources, of one variant's hits over the defaults' on the same seeds.

These ideas gained nothing, and have no code here:

- A portfolio of five βs, looking ahead to what a result would teach, and averaging over hyperparameters each
  changed the hits by 2% or less.
- So did electronic descriptors of the reactive atoms, and steric ones from a conformer.
- Exploring hard at the start lost 8% of the hits after 32.
- Pre-trained networks, and an in-context network trained on other campaigns, only matched the Gaussian
  process.
- Even priors fitted to 500 of a table's own values added only 3 to 6%.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.shared.public_tables import left_out
from benchmarks.tuning.harness import Protocol, Scores, replay
from benchmarks.tuning.tasks import Slice, slices_of, sources
from coflab.search_defaults import Learned

CHECKPOINTS = (32, 64, 128)  # The experiments after which hits are counted.


class Variant(NamedTuple):
    """A change to the constants, to the protocol, or to both."""

    change: Callable[[Learned], Learned] = lambda constants: constants
    protocol: Protocol = Protocol()


def with_constants(**values: float) -> Variant:
    """Return the variant that sets these constants."""
    return Variant(change=lambda constants: replace(constants, **values))


def _without_distance_and_skew(constants: Learned) -> Learned:
    """Drop both terms, and raise β by a fifth in their place."""
    return replace(constants, ucb_weight=1.2 * constants.ucb_weight, by_distance=0, by_skew=0)


DEFAULTS = "the defaults"
VARIANTS = {
    DEFAULTS: Variant(),
    "no additive term": with_constants(additive=1e-4),
    "no long shots": with_constants(long_shot=1),
    "β without distance and skew": Variant(change=_without_distance_and_skew),
    "β = 1 throughout": with_constants(ucb_weight=1, by_distance=0, by_skew=0, last_share=1, long_shot=1),
    "a plan of 32": Variant(protocol=Protocol(32, is_planned=True)),
    "a plan of 64": Variant(protocol=Protocol(64, is_planned=True)),
    "results after every two picks": Variant(protocol=Protocol(refit_every=2)),
    "128 with no plan": Variant(protocol=Protocol(128)),
    "a plan of 128": Variant(protocol=Protocol(128, is_planned=True)),
}


def run(variant: Variant, slices: list[Slice], noise: float) -> tuple[np.ndarray, float]:
    """Return the (campaigns, experiments) hits so far, and the mean of the campaigns' best values."""
    protocol = variant.protocol._replace(noise=noise)
    hits, best = [], []
    for task, seeds in slices:
        scores = Scores(task.gain)
        constants = variant.change(left_out(task.source))
        for seed in seeds:
            picks = replay(task, constants, seed, protocol)
            hits.append(scores.is_hit[picks].cumsum())
            best.append(scores.best[picks].max())
    return np.array(hits, float), float(np.mean(best))


def ratio(hits: np.ndarray, reference: np.ndarray) -> str:
    """Format the ratio of two (sources, campaigns) counts, as a geometric mean with its error."""
    ours = hits.mean(axis=1, keepdims=True)
    theirs = reference.mean(axis=1, keepdims=True)
    error = (hits / ours - reference / theirs).std() / hits.size**0.5
    return f"{np.exp(np.log(ours / theirs).mean()):.3f} ± {error:.3f}"


def main() -> None:
    """Print a row for each variant."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--slices", type=int, default=4, help="of each source")
    parser.add_argument("--seeds", type=int, default=16, help="on each slice")
    parser.add_argument("--noise", type=float, default=0.0)
    options = parser.parse_args()
    random = np.random.default_rng(1)
    by_source = sources(options.data)
    slices = [
        piece
        for tasks in by_source.values()
        for piece in slices_of(tasks, options.slices, options.seeds, random)
    ]
    print("| Variant | Hits after 32 | 64 | 128 | Best at the end |\n|---|---|---|---|---|")
    references: dict[int, np.ndarray] = {}  # At each checkpoint, the first variant that ran so long.
    for name in dict.fromkeys([DEFAULTS, *options.variants]):
        hits, best = run(VARIANTS[name], slices, options.noise)
        cells = []
        for end in CHECKPOINTS:
            if end > hits.shape[1]:
                cells.append("")
                continue
            counts = hits[:, end - 1].reshape(len(by_source), -1)
            cells.append(ratio(counts, references.setdefault(end, counts)))
        print(f"| {name} | {' | '.join(cells)} | {best:.3f} |", flush=True)


if __name__ == "__main__":
    main()
