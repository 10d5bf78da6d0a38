"""The purpose of each pick and the reason for it, in a chemist's words.

A reason reads like "to beat the best: predicted above the best so far; all on the shelf". Each phrase is
checked against the numbers. A method that returns a phrase returns "" if it does not apply.
"""

from functools import cached_property

import numpy as np

from coflab.arrays import Rows
from coflab.chem.chemical_rules import CRYSTALLISE
from coflab.db.rows import Proposal
from coflab.domain.records import QuickTest
from coflab.loop.state.publications import publications
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.supply import IS_SOLD, Supply
from coflab.loop.training.forecast import Forecast
from coflab.wording import counted

# The purposes that a pick can have.
BEAT = "beat the best"
LEARN = "learn about a monomer"
FAMILY = "try a family"
COMBINE = "try a combination"
FOLLOW = "follow the outside data"
FOLLOW_TESTS = "follow the quick tests"
EXTEND = "extend the front"

ON_FRONT = "predicted on the front"
AHEAD = "predicted above the best so far"
MOST_MERITS = 2  # A reason has this many phrases on a pick's merits, before any on making it.
NOTABLE = 0.25  # A value is "high" or "low" in the top or bottom quarter of the candidates.
DOUBTFUL = 0.5  # Below this, a rule, a pair's precedent or its chance of success earns a caution.
TOP_SHARES = (0.01, 0.02, 0.05, 0.1, NOTABLE)  # The claims that can be made of a pick's rank.
RANKED = 4096  # Of a larger pool, this many candidates stand for all in working out a rank.


def published(snapshot: Snapshot, number: int) -> str:
    """Return the words that flag a COF as published, or nothing."""
    papers = publications(snapshot, number)
    if not papers:
        return ""
    return f"already published as {papers[0]}"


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
        is_maximised = self._pool.problem.objective.maximize
        self._sign = 1 if is_maximised else -1
        self._values = [self._sign * mean.value for mean in forecast.snapshot.ranking()]
        self._tried = supply.worked + supply.failed > 0  # For each monomer.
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
        """Return a pick's purpose, and its reason. `index` is its place among the offered rows."""
        number = proposal.candidate
        members = self._supply.monomers_of(number)
        untested = [member for member in members if not self._tried[member]]
        by_family = {self._family(member): member for member in untested}
        first_of_family = [
            member for family, member in by_family.items() if family and family not in self._families
        ]
        self._families |= set(map(self._family, members))
        purpose = self._purpose(proposal, untested, first_of_family)
        novelty = self._novelty(members, untested, first_of_family)
        if self._forecast.ready:
            purpose, merits = self._merits_by_model(proposal, purpose, novelty)
            merits.insert(1, self._quick_rank(number))
        else:
            purpose, merits = self._merits_without_model(number, index, purpose, novelty)
        phrases = [phrase for phrase in merits if phrase][:MOST_MERITS]
        phrases += [
            self._caution(number, members),
            *self._supplies(members),
            published(self._supply.snapshot, number),
        ]
        return purpose, f"to {purpose}: {'; '.join(phrase for phrase in phrases if phrase)}"

    def of_test(self, number: int, purpose: str) -> str:
        """Return the reason for a quick test: its purpose, any caution, and what has to be bought."""
        members = self._supply.monomers_of(number)
        phrases = [f"to {purpose}", self._caution(number, members), *self._supplies(members)]
        return "; ".join(phrase for phrase in phrases if phrase)

    def _merits_by_model(self, proposal: Proposal, purpose: str, novelty: str) -> tuple[str, list[str]]:
        """Return a predicted pick's final purpose, and the phrases on its merits with the strongest first."""
        number = proposal.candidate
        pairing = self._encoding.pairing(number)
        shared = self._shared_with_best(number)
        models = self._forecast.objective_models
        if models.is_trade_off:
            if models.would_extend(np.array([number]))[0]:
                return EXTEND, [ON_FRONT, novelty, shared, pairing]
            if purpose in (BEAT, COMBINE):
                return EXTEND, [novelty, shared, pairing, "not predicted on it"]
            return purpose, [novelty, shared, pairing, "not predicted on the front"]
        if not self._best:
            precedent = self._precedent(self._supply.monomers_of(number))
            return purpose, [self._rank(proposal), precedent, novelty, pairing]
        comparison = self._comparison(proposal)
        if comparison == AHEAD:
            return purpose, [comparison, shared, novelty, pairing]
        return purpose, [comparison, novelty, shared, pairing]

    def _merits_without_model(
        self, number: int, index: int, purpose: str, novelty: str
    ) -> tuple[str, list[str]]:
        """Return the same as `_merits_by_model`, while there are too few full results to predict from."""
        pairing = self._encoding.pairing(number)
        if self._forecast.guide:
            return FOLLOW_TESTS, [self._quick_rank(number) or "not tested itself", novelty, pairing]
        merits = [novelty, pairing, self._favourable_trends(index)]
        if not any(merits):
            return purpose, ["chosen for variety"]
        return purpose, merits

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
        """Return a pick's purpose as judged by the first objective, and by what is new in it."""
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
        if untested:
            return LEARN
        return COMBINE

    def _expected(self, proposal: Proposal) -> tuple[float, float]:
        """Return the prediction and the better end of its interval, signed so that more is better."""
        predicted, low, high = (
            self._sign * (value or 0.0) for value in (proposal.predicted, proposal.low, proposal.high)
        )
        return predicted, max(low, high)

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
        predicted, _ = self._expected(proposal)
        tolerance = 1e-9 * np.abs(others).max()
        share = float(np.mean(others >= predicted - tolerance))
        if len(others) == len(self._forecast.numbers):
            return share
        return share + 3 * np.sqrt((share + 1 / len(others)) / len(others))  # Three standard errors.

    @cached_property
    def _sampled_predictions(self) -> np.ndarray:
        numbers = np.random.default_rng(0).choice(
            self._forecast.numbers, min(RANKED, len(self._forecast.numbers)), replace=False
        )
        return self._sign * self._forecast.model.predicted(self._encoding.rows(numbers))

    @cached_property
    def _has_outside_rows(self) -> bool:
        return any(record.sample.source for record in self._forecast.data.believed)

    @cached_property
    def _outside_uses(self) -> np.ndarray:
        """For each monomer, how many materials in the outside data hold it."""
        samples = (record.sample for record in self._forecast.data.believed if record.sample.source)
        uses = np.zeros(len(self._pool.monomers), dtype=int)
        by_structure = {self._encoding.structure(sample): sample for sample in samples}
        for sample in by_structure.values():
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
        """Say which monomers a pick has in common with the best COF so far."""
        if not self._best:
            return ""
        pool = self._pool
        of_best = pool.made_of(self._best.number)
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
            records = (
                f"{self._name(member)} has {counted(supply.failed[member], 'failure')}" for member in failing
            )
            return f"caution: {' and '.join(records)} and no success"
        tests = [record for record in supply.snapshot.own.get(number, []) if isinstance(record, QuickTest)]
        if tests and all(test.value is None for test in tests):
            return "caution: its quick test gave no solid"
        if supply.success(numbers)[0] < DOUBTFUL:
            return "caution: similar syntheses failed"
        for objection in supply.vetting.objections(number):
            if objection.chance < DOUBTFUL:
                if objection.question == CRYSTALLISE:
                    return f"caution: may not crystallise, since {objection.reason}"
                return f"caution: may not work, since {objection.reason}"
        if self._pool.problem.linkages and supply.precedent(numbers)[0] < DOUBTFUL:
            return "caution: may not crystallise (rare net or weak amine)"
        return ""

    def _supplies(self, members: list[int]) -> list[str]:
        """Say what has to be bought or made. Without a stock list, a bottle may well be in the cupboard."""
        supply = self._supply
        is_listed = bool(supply.snapshot.stock)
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
            if is_listed:
                phrases.append(f"nothing to buy if you still have {self._names(used)}")
            else:
                phrases.append("no new monomer needed")
        return phrases

    def _making(self, member: int) -> str:
        if self._supply.new[member]:
            return f"make {self._name(member)} first, which takes weeks"
        return f"uses more of the {self._name(member)} that you had to make"

    def _purchase(self, member: int) -> str:
        entry = self._supply.stock[member]
        if entry and entry.lead_days:
            return f"{self._name(member)} (lead time {entry.lead_days:g} days)"
        return self._name(member)

    def _family(self, member: int) -> str:
        return self._encoding.family(self._pool.monomers[member])

    def _name(self, member: int) -> str:
        return self._pool.monomers[member].short_name

    def _names(self, members: list[int]) -> str:
        return " and ".join(map(self._name, members))
