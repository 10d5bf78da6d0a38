"""What the chemical rules say of this campaign's COFs, given its conditions, switches and results."""

from collections import defaultdict
from functools import cached_property
from statistics import fmean, median

import numpy as np

from coflab.chem.chemical_rules import CRYSTALLISE, MISFIT, WORK, Rule, chemical_rules, rule_bits
from coflab.domain.records import Measurement
from coflab.loop.outputs.setup_outputs import Objection
from coflab.loop.state.snapshot import Snapshot

RULED_OUT = "ruled out"  # The state of an open COF that a rule keeps out of default batches.
LEAST_CHANCE = 0.2  # A rule that leaves less than this rules a COF out.
PRIOR_COFS = 1.5  # A rule's weight as a prior, in COFs. One good result here overturns even the firmest.
OUTSIDE_WEIGHT = 0.25  # Of a COF in another lab's table. It takes two of those to overturn a rule.
FEWEST_TO_COMPARE = 3  # COFs with values, before any of them can be called good or poor.
POOR_SHARE = 0.5  # A COF is good from the median of its source's COFs up, and poor below this share of it.


class Vetting:
    """The chemical rules as they apply to one snapshot.

    The rules are priors. Results can raise a rule's chance, but the model learns from poor ones itself.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._pool = snapshot.pool
        self.rules: list[Rule] = []
        if snapshot.pool.is_library:
            self.rules = chemical_rules()
        self._chances: dict[Rule, float] = {}

    def is_switched_off(self, rule: Rule) -> bool:
        """Return whether the group has switched this rule off."""
        return rule.name in self._snapshot.rules_off

    def is_in_force(self, rule: Rule) -> bool:
        """Return whether the rule is switched on and bears on the standard conditions."""
        return not self.is_switched_off(rule) and rule.applies_under(self._snapshot.standard)

    def chance_under(self, rule: Rule) -> float:
        """Return the chance that a COF to which the rule objects does well, given the results.

        Ask only where it matters, since the rule on misfit has to measure the monomers of every result.
        """
        if rule not in self._chances:
            good, poor = self.results(rule)
            posterior = (PRIOR_COFS * rule.chance + good) / (PRIOR_COFS + good + poor)
            self._chances[rule] = max(rule.chance, posterior)
        return self._chances[rule]

    def results(self, rule: Rule) -> tuple[float, float]:
        """Return the weighted counts of the COFs to which the rule objects that did well, and poorly."""
        numbers, weights, is_good = self._outcomes[rule.question]
        objected = self.objects_to(rule, numbers)
        return float(weights[objected & is_good].sum()), float(weights[objected & ~is_good].sum())

    def objects_to(self, rule: Rule, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) whether the rule's patterns fit each candidate, be it in force or not."""
        return self._pool.rule_flags(numbers, 1 << self.rules.index(rule)) != 0

    def chance(self, question: str, numbers: np.ndarray, *, rough: bool = False) -> np.ndarray:
        """Return (n,) the product of the chances of the rules on this question that object to each.

        With `rough`, the rule on misfit is left out, so that no monomer has to be measured.
        """
        chance = np.ones(len(numbers))
        if not self.rules:
            return chance

        def counts(rule: Rule) -> bool:
            if rough and rule.name == MISFIT:
                return False
            return rule.question == question and self.is_in_force(rule)

        flags = self._flags(numbers, rule_bits(counts))
        raised = int(np.bitwise_or.reduce(flags))
        for place, rule in enumerate(self.rules):
            if raised & (1 << place):
                chance[(flags & (1 << place)) != 0] *= self.chance_under(rule)
        return chance

    def ruled_out(self, numbers: np.ndarray, asked_linkages: list[str] | None = None) -> np.ndarray:
        """Return (n,) whether a rule keeps each candidate out of a batch.

        Whoever asks for a linkage by name has overruled the rules that object to nothing but that linkage.
        """
        if not self.rules:
            return np.zeros(len(numbers), dtype=bool)

        def is_binding(rule: Rule) -> bool:
            is_about_linkage = not (rule.pattern or rule.unless)
            return self.rules_out(rule) and not (is_about_linkage and asked_linkages)

        return self._flags(numbers, rule_bits(is_binding)) != 0

    def rules_out(self, rule: Rule) -> bool:
        """Return whether this rule, as things stand, keeps COFs out of default batches."""
        return self.is_in_force(rule) and rule.chance < LEAST_CHANCE and not self.is_overturned(rule)

    def is_overturned(self, rule: Rule) -> bool:
        """Return whether results have lifted a rule that would otherwise rule COFs out."""
        return rule.chance < LEAST_CHANCE <= self.chance_under(rule)

    def objections(self, number: int) -> list[Objection]:
        """Return what the rules in force say against one candidate, the gravest first."""
        flags = int(self._flags(np.array([number]), rule_bits(self.is_in_force))[0])
        found = [
            Objection(
                rule.name, rule.question, round(self.chance_under(rule), 2), self.rules_out(rule), rule.reason
            )
            for place, rule in enumerate(self.rules)
            if flags & (1 << place)
        ]
        return sorted(found, key=lambda objection: objection.chance)

    def states(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) each candidate's state, with the open ones that are ruled out marked as such."""
        states = self._snapshot.states(numbers)
        states[(states == "open") & self.ruled_out(numbers)] = RULED_OUT
        return states

    def _flags(self, numbers: np.ndarray, asked: int) -> np.ndarray:
        """Return (n,) those of the `asked` rules that still object to each candidate, as bits."""
        return self._pool.rule_flags(numbers, asked, self._waived)

    @cached_property
    def _waived(self) -> np.ndarray:
        """For each monomer, the rules on patterns that it has disproved, in a COF that did well here."""
        waived = np.zeros(len(self._pool.monomers), dtype=np.int64)
        for place, rule in enumerate(self.rules):
            numbers, weights, is_good = self._outcomes[rule.question]
            if rule.pattern:
                proofs = numbers[is_good & (weights == 1) & self.objects_to(rule, numbers)]
                waived[self._pool.indices(proofs)] |= 1 << place
        return waived

    @cached_property
    def _outcomes(self) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Candidates, their weights and whether each did well, for either question.

        A rate alone does not show that a solid was crystalline, but a good rate settles the objection.
        """
        snapshot = self._snapshot
        rated = self._rated()
        formed = {key: True for key, is_good in rated.items() if is_good}
        formed |= {("", number): False for number in snapshot.failed if ("", number) not in formed}
        formed |= {("", number): True for number in snapshot.own if snapshot.crystals(number)}
        return {WORK: _as_arrays(rated), CRYSTALLISE: _as_arrays(formed)}

    def _rated(self) -> dict[tuple[str, int], bool]:
        """Return whether each COF did well or poorly in each source. One in between is left out."""
        snapshot = self._snapshot
        values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for record in snapshot.instructive:
            if record.sample.candidate and self._is_comparable(record):
                value = 0 if record.bound else record.value
                values[record.sample.source][record.sample.candidate].append(value)
        rated = {}
        for source, by_cof in values.items():
            if len(by_cof) < FEWEST_TO_COMPARE:
                continue
            means = {number: fmean(assays) for number, assays in by_cof.items()}
            middle = median(means.values())
            for number, mean in means.items():
                if mean >= middle and mean > 0:
                    rated[source, number] = True
                elif mean <= POOR_SHARE * middle:
                    rated[source, number] = False
        return rated

    def _is_comparable(self, record: Measurement) -> bool:
        """Return whether an assay can show that a COF does well under the standard conditions.

        A sacrificial agent lifts any rate, so another lab's value counts only with our agent, or none stated.
        """
        if record.sample.source:
            return record.conditions.agent in (None, self._snapshot.standard.agent)
        return self._snapshot.counts(record)


def _as_arrays(outcomes: dict[tuple[str, int], bool]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    numbers = np.array([number for _, number in outcomes], dtype=int)
    weights = np.array([OUTSIDE_WEIGHT if source else 1.0 for source, _ in outcomes])
    return numbers, weights, np.array(list(outcomes.values()), dtype=bool)
