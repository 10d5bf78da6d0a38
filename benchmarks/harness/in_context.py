"""A small network that has seen many campaigns, and says from one's results which candidates are hits.

It reads what the Gaussian process believes, and the results that share each part with a candidate. Those
are pooled over the parts, so that one network serves every table.
"""

import torch
from torch import Tensor, nn

from harness.campaigns import Round

BELIEFS = 4  # The leading inputs, which only restate the process's belief.
WIDTH, STEPS, ROUNDS_A_STEP = 24, 500, 64
ABSENT = 20.0  # Far outside the working scale.


def inputs(round: Round, rows: Tensor) -> Tensor:
    """(b, k, features) of the candidates `rows` (b, k)."""
    model, told = round.model, round.model.target[:, None]
    short, sd = model.mean.gather(1, rows) - round.top, model.variance.sqrt().gather(1, rows)
    precision = model.whitener.mT @ model.whitener
    surprise = told @ precision / precision.diagonal(dim1=1, dim2=2)[:, None]
    shared = torch.stack([p.at[rows][..., None] == p.at[model.rows][:, None] for p in model.pool.parts])

    def record(kin: Tensor) -> Tensor:
        count = kin.sum(-1)
        ends = told.where(kin, -ABSENT).amax(-1), told.where(kin, ABSENT).amin(-1)
        means = ((kin * one).sum(-1) / (count + 1) for one in (told, surprise))
        return torch.stack([count.log1p(), *(end * (count > 0) for end in ends), *means], -1)

    by_part, neighbours = record(shared), record((~shared).sum(0) == 1)
    beliefs = [short, sd.log(), short / sd, torch.full_like(sd, told.shape[2] / 32).log()]
    overall = [round.top - told.amax(2), surprise.square().mean(2), model.fit.noise.sqrt()]
    plain = torch.stack([*beliefs, *(one.expand_as(sd) for one in overall)], 2)
    return torch.cat([plain, neighbours, by_part.mean(0), by_part.amin(0), by_part.amax(0)], 2).clamp(-6, 6)


def trained(features: Tensor, worth: Tensor) -> nn.Module:
    """On (rounds, k, features), to tell hits and to rank the candidates of one round."""
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(features.shape[2], WIDTH), nn.SiLU(), nn.Linear(WIDTH, 1), nn.Flatten(1)
    )
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.02, weight_decay=0.3)
    fading = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, STEPS)
    for some in torch.randint(len(features), (STEPS, ROUNDS_A_STEP)):
        logits, truth = network(features[some]), worth[some]
        ranking = -(truth * logits.log_softmax(1)).sum() / truth.sum()
        optimiser.zero_grad()
        (ranking + 2 * nn.functional.binary_cross_entropy_with_logits(logits, truth)).backward()
        optimiser.step()
        fading.step()
    return network.requires_grad_(False)
