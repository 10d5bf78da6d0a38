"""coflab's Gaussian process for b campaigns at once, each with constants of its own.

It is the model of coflab/surrogate/gp for single values from one lab, less the trends, in single precision.
A test holds the two together. Shapes: n values told, N rows in the table, m values of a component.
"""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from coflab.arrays import Component, Rows, Space
from coflab.learned import Learned
from coflab.surrogate import gaussian_process, kernel
from coflab.surrogate.fitting import minimise
from coflab.surrogate.model_inputs import FARTHEST
from coflab.surrogate.similarity import SMOOTH, Slot, matern, squared_distances
from coflab.surrogate.target_transform import STEEPEST

TRIAL_SHARE = 0.15  # For a further family of descriptors, of what the constant leaves.


def tensor(values: object) -> Tensor:
    return torch.tensor(np.asarray(values), dtype=torch.float32)


def each(constants: Sequence[Learned], name: str) -> Tensor:
    """(b, 1)"""
    return tensor([getattr(one, name) for one in constants])[:, None]


class Part:
    """One component's base kernels other than the constant, for any lengthscales."""

    def __init__(self, component: Component, at: np.ndarray, trial: np.ndarray | None) -> None:
        self.slot = slot = Slot.of(component)
        self.at, self.slopes = torch.tensor(at), tensor(slot.slopes(slot))
        apart, fixed = [squared_distances(one, one) for one in slot.families], slot.kernels(slot)[1:]
        self._on_trial = False
        if slot.fragments is None:
            apart, fixed = ([], fixed) if slot.is_category else (apart * 2, fixed[:0])
        else:
            fixed = fixed[len(SMOOTH) :]
            if trial is not None:
                family, self._on_trial = Slot.of(Component("", trial, None)).families[0], True
                fixed = np.array([*fixed, matern(squared_distances(family, family))])
        self._apart = (
            tensor(5 * np.reshape(apart, (-1, len(slot), len(slot)))).sqrt().transpose(0, 1).contiguous()
        )
        self._fixed = tensor(fixed).transpose(0, 1).contiguous()
        self.diagonals = torch.cat([torch.ones(len(apart), len(slot)), self._fixed.diagonal(dim1=0, dim2=2)])

    def shares(self, learned: Learned) -> np.ndarray:
        shares = self.slot.shares(learned)
        if not self._on_trial:
            return shares
        return np.array([shares[0], *(1 - TRIAL_SHARE) * shares[1:], TRIAL_SHARE * (1 - shares[0])])

    def lengths(self, constants: Sequence[Learned]) -> Tensor:
        return tensor([self.slot.lengths(one)[: self._apart.shape[1]] for one in constants])[:, None, :, None]

    def bases(self, rows: Tensor, lengths: Tensor) -> Tensor:
        """(b, J, q, m) between these rows (b, q) and every value."""
        r = self._apart[self.at[rows]] / lengths
        return torch.cat([(1 + r * (1 + r / 3)) * (-r).exp(), self._fixed[self.at[rows]]], 2).transpose(1, 2)


class Pool:
    def __init__(self, space: Space, rows: Rows, trials: Sequence[np.ndarray] = ()) -> None:
        """`trials` has further descriptors (m, d) for the leading components."""
        self.parts = [Part(*one) for one in zip_longest(space.components, rows.parts.T, trials)]
        self.properties, self.size = tensor(rows.properties), len(rows)


class Fit(NamedTuple):
    signal: Tensor  # (b, 1, 1)
    additive: Tensor  # (b, 1, 1)
    noise: Tensor  # (b, 1)
    constants: Tensor  # (factors, b, 1, 1) each factor's constant share
    shares: list[Tensor]  # (b, J) the others


class Processes:
    """After `tell`, `mean` and `variance` are (b, N)."""

    def __init__(self, pool: Pool, constants: Sequence[Learned]) -> None:
        self.pool, self.constants, count = pool, constants, pool.properties.shape[1]
        priors = [tensor([part.shares(one) for one in constants]) for part in pool.parts]
        if count:
            priors.append(tensor([kernel.property_shares(count, one.property_odds) for one in constants]))
        self._sizes = [one.shape[1] - 1 for one in priors]
        scales = [each(constants, name) for name in ("signal", "additive", "noise", "noise")]
        odds = [1 / one[:, :1] - 1 for one in priors]
        self._centre = torch.cat([*scales, *odds, *(one[:, 1:] for one in priors)], 1).log()
        sds = [kernel.SIGNAL_SD, kernel.SHARE_SD, gaussian_process.NOISE_SD, gaussian_process.NOISE_SD]
        self._sd = tensor(sds + [kernel.RELEVANCE_SD] * len(priors) + [kernel.SHARE_SD] * sum(self._sizes))
        self._lengths = [part.lengths(constants) for part in pool.parts]
        self._slopes = each(constants, "slopes")[..., None] / len(pool.parts)
        self.rows = torch.empty(len(constants), 0, dtype=torch.long)
        self._seen = self._bases(self.rows)

    def tell(self, rows: Tensor, values: Tensor, steps: int = gaussian_process.STEPS) -> None:
        """`rows` (b, n) go on from those told before."""
        new = self._bases(rows[:, self.rows.shape[1] :])
        self._seen = [torch.cat(pair, 2) for pair in zip(self._seen, new, strict=True)]
        self.rows, self.values, self.target = rows, values, self._warped(values)
        told = self.pool.properties[rows]
        if count := told.shape[2]:
            scores = (self.pool.properties - told.mean(1, True)) / (told.std(1, False, True) + 1e-6)
            self._properties = scores.clamp(-FARTHEST, FARTHEST) / (2 * count) ** 0.5
        measured, free = self._measured(), self._centre.clone().requires_grad_()

        def loss() -> Tensor:
            """Its gradient is that of the marginal likelihood, at a fraction of the cost."""
            covariance = measured(self._unpacked(free))
            whitener = _whitener(covariance.detach())
            precision = whitener.mT @ whitener
            weights = precision @ self.target[..., None]
            pull = torch.baddbmm(precision, weights, weights.mT, beta=0.5, alpha=-0.5).nan_to_num_()
            return (
                covariance.flatten() @ pull.flatten() + ((free - self._centre) / self._sd).square().sum() / 2
            )

        minimise(loss, [free], steps=steps, rate=gaussian_process.RATE, momentum=0.5, damping=0.3)
        self.fitted = free.detach()
        self.fit = self._unpacked(self.fitted)
        self.whitener = _whitener(measured(self.fit))
        self.explained = self.whitener @ self._prior(rows, self._seen)
        self.mean = ((self.whitener @ self.target[..., None]).mT @ self.explained)[:, 0]
        self.variance = (self._diagonal() - self.explained.norm(dim=1) ** 2).clamp_min(1e-6)

    def centre_on(self, other: "Processes") -> None:
        """Start every fit from where one campaign's last fit ended."""
        self._centre = other.fitted.expand_as(self._centre)

    def covariance(self, rows: Tensor) -> Tensor:
        """(b, q, N) after the values told."""
        theirs = self.explained.take_along_dim(rows[:, None], 2)
        return torch.baddbmm(self._prior(rows, self._bases(rows)), theirs.mT, self.explained, alpha=-1)

    def _bases(self, rows: Tensor) -> list[Tensor]:
        return [part.bases(rows, one) for part, one in zip(self.pool.parts, self._lengths, strict=True)]

    def _warped(self, values: Tensor) -> Tensor:
        ranks = ((values[..., None] - values[:, None]).sign().mean(2) + 1) / 2
        share, bend = each(self.constants, "rank_share"), each(self.constants, "convexity")
        levels = standard((1 - share) * standard(values) + share * standard(torch.special.ndtri(ranks)))
        return standard((bend * levels.clamp_max(STEEPEST)).expm1() / bend + (levels - STEEPEST).relu())

    def _unpacked(self, free: Tensor) -> Fit:
        scales, odds, *weights = free.split([4, len(self._sizes), *self._sizes], 1)
        scales, relevance = scales.exp(), odds.sigmoid().T[..., None]
        return Fit(
            scales[:, :1, None],
            scales[:, 1:2, None] / len(self.pool.parts),
            gaussian_process.LEAST_NOISE + scales[:, 2:].sum(1, True),
            1 - relevance[..., None],
            [share * logs.softmax(1) for share, logs in zip(relevance, weights, strict=True)],
        )

    def _measured(self) -> Callable[[Fit], Tensor]:
        """A function for the (b, n, n) covariance of the values told."""
        parts, (b, n) = self.pool.parts, self.rows.shape
        places = [part.at[self.rows] for part in parts]
        tables = [
            one.take_along_dim(at[:, None, None], 3) for one, at in zip(self._seen, places, strict=True)
        ]
        slopes = self._slopes * sum(
            p.slopes[at[..., None], at[:, None]] for p, at in zip(parts, places, strict=True)
        )
        if count := self.pool.properties.shape[1]:
            told = self._properties.take_along_dim(self.rows[..., None], 1)
            lines = 2 * count * told.mT[..., None] * told.mT[:, :, None]
            tables.append(torch.cat([_smooth(told, told)[:, None], lines], 1))
        tables = [one.flatten(2) for one in tables]

        def covariance(fit: Fit) -> Tensor:
            mixed = [(s[:, None] @ table).view(b, n, n) for s, table in zip(fit.shares, tables, strict=True)]
            product = mixed[0] + fit.constants[0]
            for one, constant in zip(mixed[1:], fit.constants[1:], strict=True):
                product = product * (one + constant)
            total = torch.addcmul(product + slopes, fit.additive, sum(mixed[1 : len(parts)], mixed[0]))
            return fit.signal * total + kernel.LEVEL_VARIANCE + fit.noise.expand(b, n).diag_embed()

        return covariance

    def _prior(self, rows: Tensor, bases: list[Tensor]) -> Tensor:
        """(b, q, N)"""
        fit, factors, terms = self.fit, [], []
        for part, table, shares, constant in zip(
            self.pool.parts, bases, fit.shares, fit.constants, strict=False
        ):
            mixed = (shares[..., None, None] * table).sum(1)
            own = fit.additive * mixed + self._slopes * part.slopes[part.at[rows]]
            factors.append((mixed + constant, part.at))
            terms.append((own, part.at))

        def spread(table: Tensor, at: Tensor) -> Tensor:
            return table.flatten(0, 1).index_select(1, at).view(*rows.shape, -1)

        total = spread(*factors[0])
        for factor in factors[1:]:
            total *= spread(*factor)
        if count := self.pool.properties.shape[1]:
            these, shares = self._properties.take_along_dim(rows[..., None], 1), fit.shares[-1][:, None]
            lines = (2 * count * shares[..., 1:] * these) @ self._properties.mT
            total *= lines.addcmul_(_smooth(these, self._properties), shares[..., :1]).add_(fit.constants[-1])
        for term in terms:
            total += spread(*term)
        return total.mul_(fit.signal).add_(kernel.LEVEL_VARIANCE)

    def _diagonal(self) -> Tensor:
        fit, product, rest = self.fit, torch.ones(1), torch.zeros(1)
        for part, shares, constant in zip(self.pool.parts, fit.shares, fit.constants, strict=False):
            mixed = shares @ part.diagonals
            product = product * (mixed + constant[:, 0])[:, part.at]
            rest = (
                rest + (fit.additive[:, 0] * mixed + self._slopes[:, 0] * part.slopes.diagonal())[:, part.at]
            )
        if count := self.pool.properties.shape[1]:
            lines = 2 * count * (self._properties.square() @ fit.shares[-1][:, 1:, None])[..., 0]
            product = product * (fit.constants[-1][:, 0] + fit.shares[-1][:, :1] + lines)
        return fit.signal[:, 0] * (product + rest) + kernel.LEVEL_VARIANCE


def standard(values: Tensor) -> Tensor:
    return (values - values.mean(1, True)) / (values.std(1, False, True) + 1e-9)


def _smooth(these: Tensor, those: Tensor) -> Tensor:
    return torch.cdist(these, those).square_().div_(-2 * kernel.PROPERTY_LENGTHSCALE**2).exp_()


def _whitener(covariance: Tensor) -> Tensor:
    root = torch.linalg.cholesky_ex(covariance)[0]
    return torch.linalg.solve_triangular(root, torch.eye(root.shape[1]), upper=False)
