"""The paper's ensemble of dense networks, trained together as one batched tensor."""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from coflab.arrays import Cuts, slices
from coflab.surrogate.fitting import Points, common_fragments, informative_fragments, minimise
from coflab.surrogate.similarity import Slot
from coflab.surrogate.training_rows import Training

WIDTH = 24  # The units in each of the two hidden layers.
FUSED_FRAGMENTS, PLAIN_FRAGMENTS = 96, 1024
DESCRIPTOR_AXES = 24  # Principal axes kept of each component's descriptors.
BATCH, EPOCHS, FEWEST_STEPS, MOST_STEPS = 64, 30, 50, 500
RATE = 0.02
FIRST_SPREADS = (0.3, 0.2, 0.05)  # The sd of each layer's weights before training.
DECAY = 0.1  # The penalty on the squared weights, which is added to the sum of squared errors.
BLOCK = 512  # Rows scaled or predicted at a time, so that their values stay in the processor's cache.
UNTESTED_NOISE = 0.3  # The error variance assumed until left-out rows say otherwise.


class NetworkDesign(NamedTuple):
    """The paper's three steps, which its ablation adds in turn: an ensemble, augmentation and fusion.

    Augmentation trains on several cuts of each repeat unit. Fusion joins selected fragments to descriptors.
    """

    members: int = 10
    augmented: bool = True
    fused: bool = True
    most_steps: int = MOST_STEPS


class Networks:
    """An ensemble of dense networks with two hidden layers, which is trained as it is made.

    A network's inputs are fragment counts, each part's descriptors, and the properties and conditions.
    `noise` is the variance of a measurement about the prediction, estimated on rows that were left out.
    """

    def __init__(
        self,
        points: Points,
        training: Training,
        weights: np.ndarray,
        cuts: Cuts | None,
        design: NetworkDesign,
        seed: int,
    ) -> None:
        """Train them. `weights` (n,) say how far each row is trusted, 1 being a value from this lab."""
        self.design = design
        self._random = np.random.default_rng(seed)
        counts = points.counts()
        if design.fused:
            self.fragments = informative_fragments(counts, weights * training.target, FUSED_FRAGMENTS)
        else:
            self.fragments = common_fragments(counts, PLAIN_FRAGMENTS)
        views = counts[:, self.fragments]
        own = views.toarray()
        centre, spread = own.mean(axis=0), np.sqrt(own.std(axis=0))
        scale = np.where(spread > 1e-6, spread, 1.0) * math.sqrt(spread.dot(spread) or 1.0)
        coordinates = [slot.descriptors @ _axes(slot, fused=design.fused) / 2**0.5 for slot in points.slots]

        # A view is one set of fragment counts for a row: its own, or those of one of its cuts.
        choices = np.arange(len(own))[:, None]
        if design.augmented and cuts is not None:
            choices, used = _choices(training.candidate, cuts.candidate)
            views = vstack([views, cuts.fragments[:, self.fragments][used]], format="csr")
        self.cuts = views.shape[0] - len(own)
        by_part = [descriptors[at] for descriptors, at in zip(coordinates, points.parts.T, strict=True)]
        rest = np.hstack([*by_part, self._whole(points)])
        self.shape = [views.shape[1] + rest.shape[1], WIDTH, WIDTH, 1]

        # Each network leaves out a tenth of the structures: that spreads them, and measures their error.
        structure = np.unique(training.candidate, return_inverse=True)[1]
        folds = self._random.permutation(structure.max() + 1)[structure] % max(design.members, 10)
        left_out = folds == np.arange(design.members)[:, None]
        first, biases, *self._later = self._train(
            _scaled(views, centre, scale), choices, rest, training, weights * ~left_out
        )

        # The first layer is a sum over the parts, so each molecule's term is worked out once.
        ends = np.cumsum([len(self.fragments), *(descriptors.shape[1] for descriptors in coordinates)])
        of_fragments, *of_parts, self._of_whole = np.split(np.hstack([*first.numpy()]), ends)
        of_fragments = of_fragments / scale[:, None]
        self._terms: list[np.ndarray] = []  # For each slot, (m, members × WIDTH).
        for slot, descriptors, of_part in zip(points.slots, coordinates, of_parts, strict=True):
            terms = descriptors @ of_part
            if slot.fragments is not None:
                terms += slot.fragments[:, self.fragments] @ of_fragments
            self._terms.append(terms)
        self._terms[0] += biases.numpy().ravel() - centre @ of_fragments

        # The noise is estimated from each network's errors on the values that it left out.
        tested = left_out * weights * (training.side == 0)
        errors = (tested * (self.members(points).T - training.target) ** 2).sum()
        # About half of one network's error is its own scatter, which the spread of the members covers.
        self.noise = float((errors / 2 + 2 * UNTESTED_NOISE) / (tested.sum() + 2))

    def members(self, points: Points) -> np.ndarray:
        """Return (n, members) each network's prediction, on the transformed scale."""
        found = np.empty((len(points.parts), self.design.members))
        for rows in slices(len(found), BLOCK):
            some = points.take(rows)
            first = self._whole(some) @ self._of_whole
            for terms, at in zip(self._terms, some.parts.T, strict=True):
                first += terms.take(at, axis=0)
            by_member = torch.from_numpy(first).unflatten(1, (-1, WIDTH)).transpose(0, 1)
            found[rows] = _later_layers(by_member, self._later).numpy().T
        return found

    def _whole(self, points: Points) -> np.ndarray:
        """Return (n, w) the inputs that belong to no one part."""
        if self.design.fused:
            return np.hstack([points.properties, points.settings])
        return points.settings

    def _train(
        self,
        views: np.ndarray,
        choices: np.ndarray,
        rest: np.ndarray,
        training: Training,
        weights: np.ndarray,
    ) -> list[torch.Tensor]:
        """Return each layer's trained weights and biases, with the members along the first axis.

        `views` (r, f) are scaled counts, `choices` (n, v) are each row's views, `rest` (n, w) are its other
        inputs, and `weights` are (members, n).
        """
        members, count = weights.shape
        layers = []
        for inputs, outputs, sd in zip(self.shape, self.shape[1:], FIRST_SPREADS, strict=False):
            layers.append(self._random.normal(0, sd, (members, inputs, outputs)))  # The weights.
            layers.append(self._random.normal(0, sd, (members, 1, outputs)))  # The biases.
        parameters = [torch.tensor(layer, dtype=torch.float32, requires_grad=True) for layer in layers]
        goal = np.where(training.side == 0, training.target, training.bound)
        view_of, rest_of, goal_of, side_of, weight_of = (
            np.ascontiguousarray(array, np.float32) for array in (views, rest, goal, training.side, weights)
        )
        is_bounded = training.side.any()

        def loss() -> torch.Tensor:
            batch = self._random.permutation(count)[:BATCH]
            cut = self._random.integers(choices.shape[1], size=(members, len(batch)))
            counts = torch.from_numpy(view_of.take(choices[batch, cut], axis=0))
            inputs = torch.cat([counts, torch.from_numpy(rest_of[batch]).expand(members, -1, -1)], dim=2)
            first = torch.baddbmm(parameters[1], inputs, parameters[0])
            errors = _later_layers(first, parameters[2:]) - torch.from_numpy(goal_of[batch])
            shares = weight_of[:, batch] / len(batch)
            if is_bounded:  # A prediction on the allowed side of a bound is no error.
                shares *= errors.detach().numpy() * side_of[batch] <= 0
            return (torch.from_numpy(shares) * errors * errors).sum()

        steps = min(max(EPOCHS * count // BATCH, FEWEST_STEPS), self.design.most_steps)
        decays = [2 * DECAY / count, 0.0] * len(FIRST_SPREADS)  # The biases have none.
        minimise(loss, parameters, steps=steps, rate=RATE, momentum=0.8, damping=0.003, decays=decays)
        return [parameter.detach().double() for parameter in parameters]


def _scaled(counts: csr_array, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return (r, f) the counts centred and scaled, in single precision and with no other array as large."""
    scaled = np.empty(counts.shape, np.float32)
    for rows in slices(len(scaled), BLOCK):
        scaled[rows] = (counts[rows].toarray() - centre) / scale
    return scaled


def _later_layers(first: torch.Tensor, layers: list[torch.Tensor]) -> torch.Tensor:
    """Return (members, n) the outputs, from the first layer's sums (members, n, WIDTH)."""
    second = torch.baddbmm(layers[1], first.relu_(), layers[0]).relu_()
    return torch.baddbmm(layers[3], second, layers[2]).squeeze(2)


def _axes(slot: Slot, *, fused: bool) -> np.ndarray:
    """Return (d, r) the projection from a slot's descriptors to the networks' inputs."""
    if slot.is_category:
        return np.eye(slot.descriptors.shape[1])  # No label is to be left without an input.
    if slot.fragments is not None and not fused:
        return slot.axes[:, :0]  # Without fusion, a molecule is seen by its fragments alone.
    return slot.axes[:, :DESCRIPTOR_AXES]


def _choices(candidate: np.ndarray, candidate_of_cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (n, v) the views of each row, and the cuts that these use. The rows' own counts come first."""
    used = np.flatnonzero(np.isin(candidate_of_cut, candidate))
    used = used[np.argsort(candidate_of_cut[used], kind="stable")]
    start = np.searchsorted(candidate_of_cut[used], candidate, "left")
    end = np.searchsorted(candidate_of_cut[used], candidate, "right")
    # Each row cycles through its own counts and its cuts, until it has as many views as any row.
    turn = np.arange((end - start).max() + 1) % (end - start + 1)[:, None]
    own_view = np.arange(len(candidate))[:, None]
    cut_views = len(candidate) + start[:, None] + turn - 1
    return np.where(turn == 0, own_view, cut_views), used
