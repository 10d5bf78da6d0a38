"""Choosing a batch for several objectives, by the expected gain in hypervolume.

Picks are made in turn. Each is scored against a few futures of the pending work and the earlier picks, which
is what qEHVI (Daulton et al., 2020) does, with the last step analytic. Shapes: n rows, k objectives, g goals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from botorch.acquisition.multi_objective.analytic import ExpectedHypervolumeImprovement
from botorch.models.model import Model
from botorch.utils.multi_objective.box_decompositions.dominated import DominatedPartitioning
from botorch.utils.multi_objective.box_decompositions.non_dominated import FastNondominatedPartitioning

from coflab.acquisition.batch import TIE_BREAK, Charge, Pick
from coflab.acquisition.conditioning import LEAST_SD, MOST_PENDING, Belief, ConditionedPosterior
from coflab.acquisition.pareto import Aim, gains_of, is_beaten, meets
from coflab.arrays import Rows


def volume(gains: np.ndarray) -> float:
    """The hypervolume between the origin and `gains` (n, g), where more is better."""
    above = gains[(gains > 0).all(axis=1)]
    if not len(above):
        return 0.0
    front = torch.tensor(above[~is_beaten(above, above)], dtype=torch.float64)
    return float(DominatedPartitioning(torch.zeros_like(front[0]), front).compute_hypervolume())


LEVELS = np.linspace(-12, 12, 481)  # On the working scale.
FUTURES = 8
SHORTLIST, SCORED = 3000, 200  # Rows that are narrowed, and those of them that BoTorch scores for each pick.
HOPE = 2.0  # Standard deviations. The scale is matched out to here, since that is where a gain lies.
EFFORT = 2.0  # A price of one standard deviation divides the gain by e to this power.
NO_GAIN = 1e-9  # Below this, candidates go by how near the front they might come.
CHUNK = 2000


@dataclass(frozen=True)
class Target:
    """One objective. It has a `belief`, or is known."""

    aim: Aim
    belief: Belief | None
    values: (
        np.ndarray
    )  # In real units: at each of `LEVELS`, or if known for each row and then each awaited one.
    most_sd: float = np.inf  # Uncertainty beyond this earns nothing.

    def real(self, levels: np.ndarray) -> np.ndarray:
        return np.interp(levels, LEVELS, self.values)

    def chance(self, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """Of meeting its threshold, for a belief on the working scale."""
        if not len(inside := LEVELS[meets([self.aim], self.values[:, None])]):
            inside = LEVELS[[np.abs(self.values - (self.aim.at_least or self.aim.at_most or 0)).argmin()]]
        half = (LEVELS[1] - LEVELS[0]) / 2
        low, high = (torch.tensor((end - mean) / sd) for end in (inside[0] - half, inside[-1] + half))
        return (torch.special.ndtr(-low) - torch.special.ndtr(-high)).numpy()


class Standing(NamedTuple):
    """Where the campaign stands, in real units."""

    measured: np.ndarray  # (m, k) with predictions for what was not measured
    reference: np.ndarray  # (k,) a rather poor candidate. Only what is better in every goal has any volume.
    spread: np.ndarray  # (k,)


class _Outlook(NamedTuple):
    """Gains over the reference, in spreads."""

    mean: np.ndarray  # (n, g)
    sd: np.ndarray  # (n, g)
    chance: np.ndarray  # (n,) of meeting every threshold
    front: np.ndarray  # (m, g)

    def take(self, which: np.ndarray | slice) -> "_Outlook":
        return _Outlook(self.mean[which], self.sd[which], self.chance[which], self.front)

    @property
    def margin(self) -> np.ndarray:
        """(n,) how far beyond the front a lucky result would lie. It is quick, and never flat."""
        hope = self.mean + HOPE * self.sd
        margin = hope.min(axis=1)
        for point in self.front:
            margin = np.minimum(margin, (hope - point).max(axis=1))
        return margin + np.log(self.chance + NO_GAIN) / 4

    @property
    def gain(self) -> np.ndarray:
        """(n,) the expected gain in hypervolume. A lone goal gets a sure second one, which gives its EI."""
        pad = ((0, 0), (0, int(self.mean.shape[1] == 1)))
        mean, front = (np.pad(one, pad, constant_values=1.0) for one in (self.mean, self.front))
        moments = torch.tensor(np.hstack([mean, np.pad(self.sd, pad)]))[:, None]
        origin = torch.zeros(mean.shape[1], dtype=torch.float64)
        cells = FastNondominatedPartitioning(origin, torch.tensor(front))
        expected = ExpectedHypervolumeImprovement(_Stated(), origin.tolist(), cells)
        return self.chance * torch.cat([*map(expected, moments.split(CHUNK))]).clamp_min(0).numpy()


class _Stated(Model):
    """Its inputs are the means and then the standard deviations."""

    def posterior(self, X: torch.Tensor, **options: Any) -> Any:
        mean, sd = X.chunk(2, dim=-1)
        return SimpleNamespace(mean=mean, variance=sd**2)


@dataclass(frozen=True)
class TradeOff:
    targets: Sequence[Target]
    standing: Standing
    explore: float  # A factor on every goal's standard deviation.

    def first_scores(self, rows: Rows, worth: np.ndarray) -> np.ndarray:
        """(n,) as if each row were the first pick, and nothing were pending."""
        outlook = self._unaided(rows)
        return _scored(outlook.gain, outlook.margin, worth)

    def choose(
        self,
        rows: Rows,
        n: int,
        pending: Rows,
        bonus: np.ndarray,
        charge: Charge,
        reserved: np.ndarray,
        seed: int,
    ) -> list[Pick]:
        """As `choose_batch`. `bonus` and `charge` are in standard deviations."""
        random, picks, everything = np.random.default_rng(seed), list[Pick](), np.arange(len(rows))
        bonus = bonus + random.normal(0, TIE_BREAK, len(rows))
        margin = self._unaided(rows).margin

        def merit(among: np.ndarray) -> np.ndarray:
            picked = [pick.index for pick in picks]
            return np.where(np.isin(among, picked), -np.inf, bonus[among] - charge(picked, among))

        while len(picks) < n and (rough := margin + merit(everything)).max() > -np.inf:
            ranked = np.argsort(-rough)[: np.isfinite(rough).sum()]
            among = np.union1d(ranked[:SHORTLIST], ranked[reserved[ranked]][:SHORTLIST])
            awaited = [*range(len(rows), len(rows) + len(pending))][-MOST_PENDING:] + [p.index for p in picks]
            futures = _Futures(
                self, rows + pending, among, np.array(awaited, dtype=int), n - len(picks), random
            )
            while len(picks) < n and (worth := merit(among)).max() > -np.inf:
                outlooks = futures.outlooks()
                margins = np.mean([one.margin for one in outlooks], axis=0)
                best = np.argsort(-(margins + worth))[: min(SCORED, np.isfinite(worth).sum())]
                gains = np.mean([one.take(best).gain for one in outlooks], axis=0)
                scores = _scored(gains, margins[best], worth[best])
                top = int(best[scores.argmax()])
                picks.append(Pick(int(among[top]), *futures.expect(top), float(scores.max())))
        return picks

    def outlook(self, levels: Sequence[np.ndarray], sds: Sequence[np.ndarray], found: np.ndarray) -> _Outlook:
        """`levels` are real values for what is known. `found` (m, k) joins the measured front."""
        middle, lucky = np.empty((2, len(levels[0]), len(self.targets)))
        chance, aims = np.ones(len(middle)), [target.aim for target in self.targets]
        for at, (target, level, sd) in enumerate(zip(self.targets, levels, sds, strict=True)):
            middle[:, at] = lucky[:, at] = level
            if target.belief and target.aim.is_goal:
                middle[:, at], lucky[:, at] = (
                    target.real(level),
                    target.real(level + HOPE * self.explore * sd),
                )
            elif not target.aim.is_goal:
                chance *= target.chance(level, sd) if target.belief else meets([target.aim], level[:, None])

        def gains(values: np.ndarray) -> np.ndarray:
            return gains_of(aims, (values - self.standing.reference) / self.standing.spread)

        points = np.vstack([self.standing.measured, found])
        points = gains(points[meets(aims, points)])
        points = points[(points > 0).all(axis=1) & ~is_beaten(points, points)]
        return _Outlook(gains(middle), (gains(lucky) - gains(middle)) / HOPE, chance, points)

    def _unaided(self, rows: Rows) -> _Outlook:
        moments = [
            one.belief.moments(rows) if one.belief else (one.values[: len(rows)], np.zeros(len(rows)))
            for one in self.targets
        ]
        sds = [np.minimum(sd, one.most_sd) for one, (_, sd) in zip(self.targets, moments, strict=True)]
        return self.outlook([mean for mean, _ in moments], sds, self.standing.measured[:0])


class _Futures:
    """How the results that are awaited might come out, and what would then be believed of `among`."""

    def __init__(
        self,
        trade_off: TradeOff,
        rows: Rows,
        among: np.ndarray,
        awaited: np.ndarray,
        room: int,
        random: np.random.Generator,
    ) -> None:
        self._trade_off, self._count, self._places = trade_off, len(among), np.append(among, awaited)
        self._found = [*range(len(among), len(self._places))]
        self._beliefs = [
            ConditionedPosterior(one.belief, rows[among], rows[awaited], room, np.zeros(len(among)), random)
            if one.belief
            else None
            for one in trade_off.targets
        ]
        luck = random.standard_normal((len(self._beliefs), FUTURES // 2, len(awaited) + room))
        self._luck = np.hstack([luck, -luck])

    def outlooks(self) -> list[_Outlook]:
        targets, levels, sds = self._trade_off.targets, [], []
        for target, belief, luck in zip(
            targets, self._beliefs, self._luck[:, : None if self._found else 1], strict=True
        ):
            if belief:
                levels.append(belief.futures(luck))
                sds.append(belief.sd * np.minimum(target.most_sd / np.maximum(belief.first_sd, LEAST_SD), 1))
            else:
                levels.append(np.tile(target.values[self._places], (len(luck), 1)))
                sds.append(np.zeros(self._count))
        outlooks = []
        for future in np.stack(levels, axis=1):
            awaited = zip(targets, future[:, self._found], strict=True)
            found = np.column_stack([one.real(level) if one.belief else level for one, level in awaited])
            outlooks.append(self._trade_off.outlook(future[:, : self._count], sds, found))
        return outlooks

    def expect(self, place: int) -> tuple[float, float]:
        """Await that row too. Returns its mean and sd in the first objective."""
        beliefs = [belief for belief in self._beliefs if belief]
        moments = float(beliefs[0].mean[place]), float(beliefs[0].sd[place])
        for belief in beliefs:
            belief.expect(np.array([place]))
        self._found.append(place)
        return moments


def _scored(gain: np.ndarray, margin: np.ndarray, worth: np.ndarray) -> np.ndarray:
    return np.log(gain + NO_GAIN * np.exp(margin.clip(-50, 0))) + EFFORT * worth
