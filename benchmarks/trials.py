"""What a change to the search does to its hits, in the harness. Each source runs on its left-out constants.

A figure is a geometric mean over the sources, of one variant's hits over the defaults' on the same seeds.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from harness.campaigns import BATCH, Adviser, Family, Protocol, Round, Table
from harness.catalogue import sources
from harness.families import FAMILIES
from harness.process import Processes
from learn import START
from tasks import left_out
from torch import Tensor

from coflab.learned import Learned

ANCHORS, LESSON_WEIGHT = 16, 0.5
SEEDS = 16  # On each slice.
PAIRS = 2  # Of opposite draws of the hyperparameters.
ARMS = torch.tensor([0.3, 0.7, 1.2, 2.0, 3.0])


class Variant(NamedTuple):
    change: Callable[[Learned], Learned] = lambda one: one
    protocol: Protocol = Protocol()
    adviser: Adviser | None = None
    family: Family | None = None


def lesson(round: Round) -> Tensor:
    """Looking ahead: how far a result would move the rows that may yet turn out to be finds."""
    model = round.model
    doubt = -((model.mean - round.top).clamp_max(0) ** 2) / (2 * model.variance)
    luck = -torch.empty_like(doubt).exponential_(generator=torch.Generator().manual_seed(0)).log()
    anchors = (doubt + luck).where(round.is_open, -torch.inf).topk(ANCHORS)[1]
    moved = (model.covariance(anchors).square().mean(1) / (model.variance + model.fit.noise)).sqrt()
    return LESSON_WEIGHT * round.explore[:, :1] * moved


def averaged(round: Round) -> Tensor:
    """What averaging over draws of the hyperparameters would add to each upper bound."""
    model, moments = round.model, []
    draws = np.random.default_rng(model.rows.shape[1]).standard_normal((PAIRS, len(START)))
    for draw in (*draws, *-draws):
        factors = {name: np.exp(sd * z) for (name, (_, sd)), z in zip(START.items(), draw, strict=True)}
        del factors["rank_share"], factors["convexity"]  # They share one working scale.
        first = model.constants[0]
        drawn = replace(first, **{name: getattr(first, name) * by for name, by in factors.items()})
        other = Processes(model.pool, [drawn] * len(model.rows))
        other.tell(model.rows, model.values, steps=6)  # A whole fit would undo the draw.
        moments.append(torch.stack([other.mean, other.variance]))
    means, variances = torch.stack(moments, 1)
    wider = (variances.mean(0) + means.var(0)).sqrt() - model.variance.sqrt()
    return means.mean(0) - model.mean + round.explore[:, :1] * wider


def falling(round: Round) -> None:
    round.explore.fill_(float(np.interp(round.model.rows.shape[1], [8, 32, 56], [3.1, 2.0, 1.0])))


class Portfolio:
    """Hedge (Hoffman et al., UAI 2011): each pick draws its β by how its past nominees now look."""

    def __call__(self, round: Round) -> None:
        model = round.model
        if model.rows.shape[1] == BATCH:
            self._nominees = torch.empty(len(model.rows), len(ARMS), 0, dtype=torch.long)
        record = model.mean[:, None].take_along_dim(self._nominees, 2).sum(2)
        drawn = record.softmax(1).multinomial(BATCH, True, generator=torch.Generator().manual_seed(0))
        bounds = model.mean[:, None] + ARMS[:, None] * model.variance.sqrt()[:, None]
        nominees = bounds.where(round.is_open[:, None], -torch.inf).argmax(2, True)
        self._nominees = torch.cat([self._nominees, nominees], 2)
        round.explore.copy_(ARMS[drawn])


def changed(**values: float) -> Variant:
    return Variant(lambda one: replace(one, **values))


VARIANTS = {
    "the defaults": Variant(),
    "no additive term": changed(additive=1e-4),
    "no long shots": changed(long_shot=1),
    "β deaf to the model": Variant(
        lambda one: replace(one, boldness=1.2 * one.boldness, by_distance=0, by_skew=0)
    ),
    "β = 1 throughout": changed(boldness=1, by_distance=0, by_skew=0, last_share=1, long_shot=1),
    "looking ahead": Variant(adviser=lesson),
    "a portfolio": Variant(adviser=Portfolio()),
    "β falling from 3.1": Variant(adviser=falling),
    "averaging over hyperparameters": Variant(adviser=averaged),
    **{f"{name} descriptors too": Variant(family=family) for name, family in FAMILIES.items()},
    **{f"a plan of {n}": Variant(protocol=Protocol(n, is_planned=True)) for n in (32, 64)},
    "priors from the table itself": Variant(protocol=Protocol(foresees=True)),
    "results after every two picks": Variant(protocol=Protocol(awaited=2)),
    "128 with no plan": Variant(protocol=Protocol(128)),
    "a plan of 128": Variant(protocol=Protocol(128, is_planned=True)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--slices", type=int, default=4, help=f"of each source, with {SEEDS} seeds each")
    parser.add_argument("--noise", type=float, default=0.0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(1)
    slices = [
        (tasks[turn % len(tasks)].sliced(random), random.integers(1000, 10**9, SEEDS).tolist())
        for tasks in sources(options.data).values()
        for turn in range(0, 5 * options.slices, 5)
    ]
    print("| Variant | Hits after 32 | 64 | 128 | Best at the end |\n|---|---|---|---|---|")
    usual: dict[int, np.ndarray] = {}
    for name in dict.fromkeys(["the defaults", *options.variants]):
        variant, hits, best = VARIANTS[name], [], []
        for task, seeds in slices:
            table, constants = Table(task, variant.family), variant.change(left_out(task.source))
            protocol = variant.protocol._replace(noise=options.noise)
            picks = table.replay([constants] * SEEDS, seeds, protocol, variant.adviser)
            hits.append(table.is_hit[picks].cumsum(axis=1))
            best.append(table.best[picks].max(axis=1))
        cells = []
        for end in (32, 64, 128):
            counts = np.array(hits, float)[..., end - 1 : end].reshape(len(slices) // options.slices, -1)
            cells.append(_ratio(counts, usual.setdefault(end, counts)) if counts.size else "")
        print(f"| {name} | {' | '.join(cells)} | {np.mean(best):.3f} |", flush=True)


def _ratio(counts: np.ndarray, usual: np.ndarray) -> str:
    """Both are (sources, campaigns)."""
    ours, theirs = (one.mean(axis=1, keepdims=True) for one in (counts, usual))
    error = (counts / ours - usual / theirs).std() / counts.size**0.5
    return f"{np.exp(np.log(ours / theirs).mean()):.3f} ± {error:.3f}"


if __name__ == "__main__":
    main()
