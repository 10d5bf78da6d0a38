"""What networks add to the Gaussian process, and the weight that the paper's ten should start with.

Campaigns are run in the harness. At each round, every method ranks the same contenders, and is scored by the
hits among its first eight. A figure is a geometric mean over the sources, of those hits over the process's.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from harness import in_context
from harness.campaigns import BATCH, Protocol, Round, Table
from harness.catalogue import LEARNED_FILE, Task, sources
from harness.process import standard, tensor
from tasks import LEFT_OUT_FILE, left_out
from torch import Tensor, nn

from coflab.arrays import Component, Observations, Space
from coflab.chem.features.descriptors import NAMES
from coflab.surrogate.calibration import NETS_SHARES
from coflab.surrogate.ensemble import fit
from coflab.surrogate.fitting import minimise
from coflab.surrogate.model_inputs import common_fragments

CONTENDERS, SEEDS = 64, 8
ASKED_AFTER = (16, 32, 48)  # Experiments. The networks are too slow to ask at every round.
WEIGHTS = np.array([0, 0.1, 0.2, 0.3, 0.5, 1])
WIDTH, FRAGMENTS = 24, 1024
Parts = dict[str, list[Tensor]]


def pretrained(component: Component) -> Component:
    """RDKit's descriptors give way to the hidden layer of a network that learned them all from fragments."""
    if component.fragments is None:
        return component
    counts = tensor(component.fragments[:, common_fragments(component.fragments, FRAGMENTS)].toarray()).sqrt()
    goal, counts = standard(tensor(component.descriptors).T).T.clamp(-4, 4), counts - counts.mean(0)
    torch.manual_seed(0)
    body, head = nn.Sequential(nn.Linear(counts.shape[1], WIDTH), nn.Tanh()), nn.Linear(WIDTH, goal.shape[1])
    parameters = [*body.parameters(), *head.parameters()]
    minimise(
        lambda: (head(body(counts)) - goal).square().mean(), [*parameters],
        steps=150, rate=0.02, momentum=0.9, damping=1e-8,
    )  # fmt: skip
    hidden = body(counts).detach().numpy()
    return replace(component, descriptors=np.hstack([component.descriptors[:, : len(NAMES)], hidden]))


def networks(task: Task, space: Space, told: np.ndarray, asked: np.ndarray) -> np.ndarray:
    zeros = np.zeros(len(told), int)
    seen = Observations(
        task.rows[told], task.gain[told], zeros > 0, told, told, zeros, zeros, (None,) * len(told)
    )
    return fit(space, seen, model="nets").moments(task.rows[asked])[0] if np.ptp(seen.values) else 0 * asked


def watch(task: Task, seeds: list[int], every: Parts, asked: Parts) -> None:
    """Adds (b, contenders) arrays to the lists of `every` round, and of those with networks `asked`."""
    table = Table(task)
    taught = replace(task.space, components=tuple(map(pretrained, task.space.components)))

    def look(round: Round) -> None:
        model = round.model
        bounds = (model.mean + round.explore[:, :1] * model.variance.sqrt()).where(round.is_open, -torch.inf)
        rows = bounds.topk(CONTENDERS)[1]
        seen = {"worth": tensor(table.worth)[rows], "mean": model.mean.gather(1, rows)}
        for name, values in (seen | {"inputs": in_context.inputs(round, rows)}).items():
            every[name].append(values)
        if model.rows.shape[1] in ASKED_AFTER:
            for name, space in (("plain", task.space), ("pre-trained", taught)):
                pairs = zip(model.rows.numpy(), rows.numpy(), strict=True)
                seen[name] = tensor([networks(task, space, *pair) for pair in pairs])
            for name, values in seen.items():
                asked[name].append(values)

    table.replay([left_out(task.source)] * len(seeds), seeds, Protocol(), look)


def hits(scores: Tensor, worth: Tensor) -> float:
    return worth.gather(1, scores.topk(BATCH)[1]).mean().item()


def best_weight(gains: np.ndarray) -> float:
    """The peak of a parabola through the mean of (sources, WEIGHTS) log gains, within the allowed range."""
    weights = np.linspace(*NETS_SHARES, 46)
    curve = np.polynomial.Polynomial.fit(WEIGHTS[:-1], gains.mean(axis=0)[:-1], 2)
    return round(float(weights[curve(weights).argmax()]), 2)


def figure(gains: np.ndarray) -> str:
    return f"{np.exp(gains.mean()):.3f} ± {gains.std(ddof=1) / len(gains) ** 0.5:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--slices", type=int, default=3, help=f"of each source, with {SEEDS} seeds each")
    parser.add_argument("--write", action="store_true", help="store the weight with the learned constants")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    random, every, asked = np.random.default_rng(2), {}, {}
    for source, tasks in sources(options.data).items():
        lists: tuple[Parts, Parts] = defaultdict(list), defaultdict(list)
        for turn in range(0, 5 * options.slices, 5):
            watch(
                tasks[turn % len(tasks)].sliced(random), random.integers(1000, 10**9, SEEDS).tolist(), *lists
            )
        every[source], asked[source] = (
            {name: torch.cat(some) for name, some in one.items()} for one in lists
        )

    gains = {}
    for name in ("plain", "pre-trained"):
        found = [
            [hits(one["mean"].lerp(one[name], w), one["worth"]) for w in WEIGHTS] for one in asked.values()
        ]
        gains[name] = np.log(found) - np.log(found)[:, :1]
        for weight, column in zip(WEIGHTS[1:], gains[name].T[1:], strict=True):
            print(f"Ten {name} networks, with weight {weight}: {figure(column)}")
    for name, reach in (("the process's belief", in_context.BELIEFS), ("the results too", None)):
        ratios = []
        for source, ours in every.items():
            inputs, worth = (
                torch.cat([one[key] for other, one in every.items() if other != source])
                for key in ("inputs", "worth")
            )
            network = in_context.trained(inputs[..., :reach], worth)
            ratios.append(
                hits(network(ours["inputs"][..., :reach]), ours["worth"]) / hits(ours["mean"], ours["worth"])
            )
        print(f"An in-context network that reads {name}: {figure(np.log(ratios))}")
    print(f"The networks' best weight: {best_weight(gains['plain'])}")
    if options.write:
        shipped, without = (
            json.loads(one.read_text(encoding="utf-8")) for one in (LEARNED_FILE, LEFT_OUT_FILE)
        )
        shipped["constants"]["nets_share"] = best_weight(gains["plain"])
        for place, source in enumerate(asked):
            without[source]["nets_share"] = best_weight(np.delete(gains["plain"], place, axis=0))
        for file, contents in ((LEARNED_FILE, shipped), (LEFT_OUT_FILE, without)):
            file.write_text(json.dumps(contents, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
