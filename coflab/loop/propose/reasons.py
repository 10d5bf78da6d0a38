"""What a pick is for and why, in a chemist's words. Every phrase is read off the numbers that it claims."""

from functools import cached_property

import numpy as np

from coflab.arrays import Rows
from coflab.chem.chemical_rules import CRYSTALLISE
from coflab.db.rows import Proposal
from coflab.domain.records import QuickTest
from coflab.loop.state.publications import publications
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.supply.availability import IS_SOLD, Supply
from coflab.loop.training.forecast import Forecast
from coflab.wording import counted

BEAT, LEARN, FAMILY, COMBINE = "beat the best", "learn about a monomer", "try a family", "try a combination"
FOLLOW, FOLLOW_TESTS = "follow the outside data", "follow the quick tests"
EXTEND, ON_FRONT = "extend the front", "predicted on the front"
AHEAD = "predicted above the best so far"
PHRASES = 2  # On a pick's merits, between its purpose and what it takes to make.
NOTABLE = 0.25  # A value is "high" or "low" in the top or bottom quarter of the candidates.
DOUBTFUL = 0.5  # Below this, a rule, a pair's precedent or its chance of success earns a caution.
TOP_SHARES = (0.01, 0.02, 0.05, 0.1, NOTABLE)  # The claims that can be made of a pick's rank.
RANKED = 4096  # Of a larger pool, this many candidates stand for all in working out a rank.


def published(snapshot: Snapshot, number: int) -> str:
    """Return the words that flag a COF as published, or nothing."""
    papers = publications(snapshot, number)
    return f"already published as {papers[0]}" if papers else ""


class Reasons:
    """The writer of each pick's reason.

    Call it on a batch's picks in order, since only the first of a family is there to try it.
    """

    def __init__(self, forecast: Forecast, supply: Supply, offered: Rows) -> None:
        self._forecast = forecast
        self._supply = supply
        self._pool = forecast.pool
        self._encoding = forecast.encoding
        self._best = forecast.snapshot.best()
        self._sign = 1 if self._pool.problem.objective.maximize else -1
        self._values = [self._sign * mean.value for mean in forecast.snapshot.ranking()]
        self._tried = supply.worked + supply.failed > 0
        plated = [
            test.sample.candidate for test in forecast.snapshot.of_kind(QuickTest) if test.sample.candidate
        ]
        self._tried[self._pool.members(np.array(plated, dtype=int))] = True
        self._families = set(map(self._family, np.flatnonzero(self._tried).tolist()))
        self._notable: dict[str, np.ndarray] = {}
        for trend in self._encoding.trends:
            values = trend.direction * self._encoding.column(offered, trend.key)
            self._notable[trend.praise] = values > np.quantile(values, 1 - NOTABLE)

    def __call__(self, proposal: Proposal, index: int) -> tuple[str, str]:
        """Return the purpose, and the reason that starts with it. `index` is its place among the offered."""
        number = proposal.candidate
        members = self._supply.monomers_of(number)
        untested = [member for member in members if not self._tried[member]]
        by_family = {self._family(member): member for member in untested}
        first_of_family = [
            member for family, member in by_family.items() if family and family not in self._families
        ]
        self._families |= set(map(self._family, members))
        purpose = self._purpose(proposal, untested, first_of_family)
        pairing = self._encoding.pairing(number)
        novelty = self._novelty(members, untested, first_of_family)
        if not self._forecast.ready:
            merits = [novelty, pairing, self._favourable_trends(index)]
            if self._forecast.guide:
                purpose = FOLLOW_TESTS
                merits = [self._quick_rank(number) or "not tested itself", novelty, pairing]
            if not any(merits):
                merits = ["chosen for variety"]
        elif self._forecast.objective_models.is_trade_off:
            if self._forecast.objective_models.would_extend(np.array([number]))[0]:
                purpose = EXTEND
                merits = [ON_FRONT, novelty, self._shared_with_best(number), pairing]
            elif purpose in (BEAT, COMBINE):
                purpose = EXTEND
                merits = [novelty, self._shared_with_best(number), pairing, "not predicted on it"]
            else:
                merits = [novelty, self._shared_with_best(number), pairing, "not predicted on the front"]
        elif not self._best:
            merits = [self._rank(proposal), self._precedent(members), novelty, pairing]
        elif (comparison := self._comparison(proposal)) == AHEAD:
            merits = [comparison, self._shared_with_best(number), novelty, pairing]
        else:
            merits = [comparison, novelty, self._shared_with_best(number), pairing]
        if self._forecast.ready:
            merits.insert(1, self._quick_rank(number))
        phrases = [phrase for phrase in merits if phrase][:PHRASES]
        phrases += [
            self._caution(number, members),
            *self._supplies(members),
            published(self._supply.snapshot, number),
        ]
        return purpose, f"to {purpose}: {'; '.join(filter(None, phrases))}"

    def of_test(self, number: int, purpose: str) -> str:
        """Return the reason for a quick test: its purpose, any caution, and what has to be bought."""
        members = self._supply.monomers_of(number)
        phrases = filter(None, [self._caution(number, members), *self._supplies(members)])
        return "; ".join([f"to {purpose}", *phrases])

    def _quick_rank(self, number: int) -> str:
        """Say where the candidate came in each tier that has tested it, counted from the best."""
        ranks = []
        for results in self._forecast.data.quick:
            tests = results.observations
            # A candidate counts once, though a plate's reference has several wells.
            tested, which = np.unique(tests.candidate, return_inverse=True)
            means = self._sign * np.bincount(which, tests.values) / np.bincount(which)
            if number in tested:
                ahead = np.count_nonzero(means > means[tested == number])
                ranks.append(f"number {ahead + 1} of {len(tested)} in the {results.name} test")
        return " and ".join(ranks)

    def _purpose(self, proposal: Proposal, untested: list[int], first_of_family: list[int]) -> str:
        if self._best and self._forecast.ready:
            predicted, optimistic = self._expected(proposal)
            best = self._sign * self._best.value
            # An unknown monomer makes any interval wide, so there the prediction itself has to be high.
            promising = not untested or predicted >= np.quantile(self._values, 1 - NOTABLE / 2)
            if predicted > best or (optimistic > best and promising and not first_of_family):
                return BEAT
        elif self._forecast.ready and self._has_outside_rows and self._share_ahead(proposal) <= NOTABLE:
            return FOLLOW
        if first_of_family:
            return FAMILY
        return LEARN if untested else COMBINE

    def _expected(self, proposal: Proposal) -> tuple[float, float]:
        """Return the prediction and the better end of its interval, signed so that more is better."""
        predicted, *ends = (
            self._sign * (value or 0.0) for value in (proposal.predicted, proposal.low, proposal.high)
        )
        return predicted, max(ends)

    def _comparison(self, proposal: Proposal) -> str:
        """Compare the prediction with this lab's own values."""
        predicted, optimistic = self._expected(proposal)
        best = max(self._values)
        if predicted > best:
            return AHEAD
        if predicted >= np.quantile(self._values, 1 - NOTABLE):
            return "predicted among your best"
        if optimistic > best:
            return "uncertain, and could be the best"
        if predicted > np.median(self._values):
            return "predicted above your median"
        return "a long shot"

    def _rank(self, proposal: Proposal) -> str:
        """Compare the prediction with the other candidates', while this lab has no best of its own."""
        ahead = self._share_ahead(proposal)
        for share in TOP_SHARES:
            if ahead <= share:
                return f"predicted in the top {share:.0%}"
        return "not among the leading predictions"

    def _share_ahead(self, proposal: Proposal) -> float:
        """Return the share of candidates that are predicted to do as well or better, never understated."""
        others = self._sampled_predictions
        share = float(np.mean(others >= self._expected(proposal)[0] - 1e-9 * np.abs(others).max()))
        if len(others) == len(self._forecast.numbers):
            return share
        return share + 3 * np.sqrt((share + 1 / len(others)) / len(others))  # Three standard errors.

    @cached_property
    def _sampled_predictions(self) -> np.ndarray:
        numbers = np.random.default_rng(0).choice(
            self._forecast.numbers, min(RANKED, len(self._forecast.numbers)), replace=False
        )
        return self._sign * self._forecast.model.predict(self._encoding.rows(numbers), rough=True).predicted

    @cached_property
    def _has_outside_rows(self) -> bool:
        return any(record.sample.source for record in self._forecast.data.believed)

    @cached_property
    def _outside_uses(self) -> np.ndarray:
        """For each monomer, how many materials in the outside data hold it."""
        samples = (record.sample for record in self._forecast.data.believed if record.sample.source)
        uses = np.zeros(len(self._pool.monomers), dtype=int)
        for sample in {self._encoding.structure(sample): sample for sample in samples}.values():
            if sample.candidate:
                uses[self._supply.monomers_of(sample.candidate)] += 1
            else:
                keys = sample.structure.split()
                uses[[monomer.key in keys for monomer in self._pool.monomers]] += 1
        return uses

    def _precedent(self, members: list[int]) -> str:
        """Say how much of the outside data bears directly on the pick's monomers."""
        if not self._has_outside_rows or len(members) < 2:
            return ""
        counts = (f"{self._outside_uses[member] or 'none'} with {self._name(member)}" for member in members)
        return f"the outside data have {' and '.join(counts)}"

    def _shared_with_best(self, number: int) -> str:
        if not self._best:
            return ""
        pool = self._pool
        of_best = self._pool.made_of(self._best.number)
        shared = [monomer.role for monomer in pool.made_of(number) if monomer in of_best]
        if not shared or len(of_best) == 1:
            return ""
        return f"keeps the {' and '.join(dict.fromkeys(shared))} of {pool.label(self._best.number)}"

    def _novelty(self, members: list[int], untested: list[int], first_of_family: list[int]) -> str:
        """Name what is new. If everything in the pick is, that would only repeat its title."""
        if first_of_family:
            firsts = (f"{self._family(member)} monomer ({self._name(member)})" for member in first_of_family)
            return f"the first {' and '.join(firsts)}"
        if 0 < len(untested) < len(members):
            return f"tries untested {self._names(untested)}"
        return ""

    def _favourable_trends(self, index: int) -> str:
        return " and ".join(praise for praise, notable in self._notable.items() if notable[index])

    def _caution(self, number: int, members: list[int]) -> str:
        """Return the gravest warning about making this candidate, or nothing."""
        supply = self._supply
        numbers = np.array([number])
        if failing := [member for member in members if supply.failed[member] and not supply.worked[member]]:
            records = (f"{self._name(at)} has {counted(supply.failed[at], 'failure')}" for at in failing)
            return f"caution: {' and '.join(records)} and no success"
        tests = [record for record in supply.snapshot.own.get(number, []) if isinstance(record, QuickTest)]
        if tests and all(test.value is None for test in tests):
            return "caution: its quick test gave no solid"
        if supply.success(numbers)[0] < DOUBTFUL:
            return "caution: similar syntheses failed"
        for objection in supply.vetting.objections(number):
            if objection.chance < DOUBTFUL:
                risk = "may not crystallise" if objection.question == CRYSTALLISE else "may not work"
                return f"caution: {risk}, since {objection.reason}"
        if self._pool.problem.linkages and supply.precedent(numbers)[0] < DOUBTFUL:
            return "caution: may not crystallise (rare net or weak amine)"
        return ""

    def _supplies(self, members: list[int]) -> list[str]:
        """Say what has to be bought or made. Without a stock list, a bottle may well be in the cupboard."""
        supply = self._supply
        is_listed = bool(self._supply.snapshot.stock)
        if not (supply.matters and members):
            return []
        if supply.on_shelf[members].all():
            return ["all on the shelf"]
        to_make = [member for member in members if supply.to_make[member]]
        new = [member for member in members if supply.new[member] and member not in to_make]
        used = [member for member in members if not supply.new[member] and not supply.on_shelf[member]]
        phrases = [self._making(member) for member in to_make]
        if is_listed:
            sold = [member for member in new if supply.route(member) == IS_SOLD]
            if sold:
                phrases.append(f"buy {' and '.join(map(self._purchase, sold))}")
            if unknown := [member for member in new if member not in sold]:
                phrases.append(f"get {self._names(unknown)}")
        if not (new or to_make):
            phrases.append(
                f"nothing to buy if you still have {self._names(used)}"
                if is_listed
                else "no new monomer needed"
            )
        return phrases

    def _making(self, member: int) -> str:
        if self._supply.new[member]:
            return f"make {self._name(member)} first, which takes weeks"
        return f"uses more of the {self._name(member)} that you had to make"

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
