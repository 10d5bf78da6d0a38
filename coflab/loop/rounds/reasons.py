"""What a pick is for and why, in a chemist's words. Every phrase is read off the numbers that picked it."""

import numpy as np

from coflab.arrays import Rows
from coflab.db.rows import Proposal
from coflab.loop.inventory.availability import Supply
from coflab.loop.predictions.forecast import Forecast
from coflab.pool.base import Pool
from coflab.wording import counted

BEAT, LEARN, FAMILY, COMBINE = "beat the best", "learn about a monomer", "try a family", "try a combination"
EXTEND, ON_FRONT = "extend the front", "predicted on the front"
AHEAD = "predicted above the best so far"
PHRASES = 2  # On a pick's merits, between its purpose and what it takes to make.
NOTABLE = 0.25  # A value is "high" or "low" in the top or bottom quarter of the candidates.
DOUBTFUL = 0.5  # Below this, a pair's precedent or its chance of success earns a caution.


def published(pool: Pool, number: int) -> str:
    papers = making.published if (making := pool.making(number)) else []
    return f"already published as {papers[0]}" if papers else ""


class Reasons:
    """Call it on a batch's picks in order, since only the first of a family is there to try it."""

    def __init__(self, forecast: Forecast, supply: Supply, offered: Rows) -> None:
        self._forecast, self._supply, self._pool = forecast, supply, forecast.pool
        self._encoding, self._best = forecast.encoding, forecast.notebook.best()
        self._sign = 1 if self._pool.problem.objective.maximize else -1
        self._values = [self._sign * one.value for one in forecast.notebook.ranking()]
        self._tried = supply.worked + supply.failed > 0
        self._families = set(map(self._family, np.flatnonzero(self._tried).tolist()))
        signed = {
            one.praise: one.direction * self._encoding.column(offered, one.key)
            for one in self._encoding.trends
        }
        self._notable = {
            praise: values > np.quantile(values, 1 - NOTABLE) for praise, values in signed.items()
        }

    def __call__(self, proposal: Proposal, index: int) -> tuple[str, str]:
        """The purpose, and the reason that starts with it. `index` is the candidate's among those offered."""
        number = proposal.candidate
        members = self._supply.monomers_of(number)
        untested = [one for one in members if not self._tried[one]]
        by_family = {self._family(one): one for one in untested}
        pioneers = [one for family, one in by_family.items() if family and family not in self._families]
        self._families |= set(map(self._family, members))
        purpose, pairing = self._purpose(proposal, untested, pioneers), self._encoding.pairing(number)
        novelty = self._novelty(untested, pioneers)
        if not self._forecast.ready:
            merits = [novelty, pairing, self._virtues(index)]
        elif self._forecast.outlooks.is_trade_off:
            is_ahead = bool(self._forecast.outlooks.would_extend(np.array([number]))[0])
            purpose = EXTEND if is_ahead or purpose in (BEAT, COMBINE) else purpose
            merits = [
                ON_FRONT * is_ahead,
                novelty,
                self._kinship(number),
                pairing,
                "uncertain, and could reach it" * (not is_ahead and purpose == EXTEND),
            ]
        elif (outlook := self._outlook(proposal)) == AHEAD:
            merits = [outlook, self._kinship(number), novelty, pairing]
        else:
            merits = [novelty, self._kinship(number), pairing, outlook]
        phrases = [phrase for phrase in merits if phrase][:PHRASES]
        phrases += [self._caution(number, members), self._supplies(members), published(self._pool, number)]
        return purpose, f"to {purpose}: {'; '.join(filter(None, phrases))}".removesuffix(": ")

    def _purpose(self, proposal: Proposal, untested: list[int], pioneers: list[int]) -> str:
        if self._best and self._forecast.ready:
            (predicted, hope), best = self._expected(proposal), self._sign * self._best.value
            # An unknown monomer makes any interval wide, so there the prediction itself has to be high.
            promising = not untested or predicted >= np.quantile(self._values, 1 - NOTABLE / 2)
            if predicted > best or (hope > best and promising and not pioneers):
                return BEAT
        return FAMILY if pioneers else LEARN if untested else COMBINE

    def _expected(self, proposal: Proposal) -> tuple[float, float]:
        """The prediction and the better end of its interval, signed so that more is better."""
        predicted, *ends = (
            self._sign * (value or 0.0) for value in (proposal.predicted, proposal.low, proposal.high)
        )
        return predicted, max(ends)

    def _outlook(self, proposal: Proposal) -> str:
        if self._best is None:
            return "ranked high by the outside data"
        (predicted, hope), best = self._expected(proposal), self._sign * self._best.value
        if predicted > best:
            return AHEAD
        if predicted >= np.quantile(self._values, 1 - NOTABLE):
            return "predicted among the best"
        if hope > best:
            return "uncertain, and could be the best"
        return "predicted above average" if predicted > np.median(self._values) else "a long shot"

    def _kinship(self, number: int) -> str:
        if not self._best:
            return ""
        pool, of_best = self._pool, self._pool.made_of(self._best.number)
        shared = [monomer.role for monomer in pool.made_of(number) if monomer in of_best]
        if not shared or len(of_best) == 1:
            return ""
        return f"keeps the {' and '.join(dict.fromkeys(shared))} of {pool.label(self._best.number)}"

    def _novelty(self, untested: list[int], pioneers: list[int]) -> str:
        if pioneers:
            firsts = (f"{self._family(one)} monomer ({self._name(one)})" for one in pioneers)
            return f"the first {' and '.join(firsts)}"
        return f"tries untested {self._names(untested)}" if untested else ""

    def _virtues(self, index: int) -> str:
        return " and ".join(praise for praise, notable in self._notable.items() if notable[index])

    def _caution(self, number: int, members: list[int]) -> str:
        supply, numbers = self._supply, np.array([number])
        if failing := [one for one in members if supply.failed[one] and not supply.worked[one]]:
            records = (f"{self._name(one)} has {counted(supply.failed[one], 'failure')}" for one in failing)
            return f"caution: {' and '.join(records)} and no success"
        if supply.success(numbers)[0] < DOUBTFUL:
            return "caution: similar syntheses failed"
        if self._pool.problem.linkages and self._encoding.feasibility(numbers)[0] < DOUBTFUL:
            return "caution: may not crystallise (rare net or weak amine)"
        return ""

    def _supplies(self, members: list[int]) -> str:
        supply = self._supply
        if not (supply.matters and members):
            return ""
        if supply.on_shelf[members].all():
            return "all on the shelf"
        if new := [one for one in members if supply.new[one]]:
            # Without a stock list, nobody knows that it is not in the cupboard.
            return f"{'buy' if supply.notebook.stock else 'needs'} {' and '.join(map(self._purchase, new))}"
        if not supply.notebook.stock:
            return "no new monomer needed"
        used = [one for one in members if not supply.on_shelf[one]]
        return f"nothing to buy if you still have {self._names(used)}"

    def _purchase(self, member: int) -> str:
        entry = self._supply.stock[member]
        wait = f" (lead time {entry.lead_days:g} days)" if entry and entry.lead_days else ""
        return self._name(member) + wait

    def _family(self, member: int) -> str:
        return self._encoding.family(self._pool.monomers[member])

    def _name(self, member: int) -> str:
        return self._pool.monomers[member].short_name

    def _names(self, members: list[int]) -> str:
        return " and ".join(map(self._name, members))
