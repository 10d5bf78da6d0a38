"""Three questions about each candidate: can we get its monomers, will it crystallise, and can it work.

`Supply` answers all three, from the stock list and the syntheses so far. It asks `Vetting` what the chemical
rules say.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from statistics import fmean, median

import numpy as np

from coflab.acquisition import feasibility
from coflab.acquisition.feasibility import distinct
from coflab.arrays import Rows
from coflab.chem.catalogue import MADE, SOLD, papers_using, supply_labels
from coflab.chem.chemical_rules import CRYSTALLISE, MISFIT, WORK, Rule, chemical_rules, rule_bits
from coflab.chem.linkages import UNIT
from coflab.db.rows import Monomer
from coflab.domain.recipes import Recipe
from coflab.domain.records import BandEdges, Measurement
from coflab.loop.outputs.common import Assessment, Objection
from coflab.loop.recipes import family_of
from coflab.loop.state.quick_tests import pending_tests, quick_results
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import Attempt, attempts
from coflab.pool.encoding import Encoding
from coflab.surrogate.success import fit_success

IS_SOLD, TO_MAKE, USED_BEFORE, UNKNOWN = "sold", "has to be made", "used before", "not known"
# By a stock entry's status, or by the label of a built-in monomer.
ROUTES = {
    "shelf": "on the shelf",
    "buy": IS_SOLD,
    "make": TO_MAKE,
    "unavailable": "cannot be had",
    SOLD: IS_SOLD,
    MADE: TO_MAKE,
}

# For the chemical rules.
RULED_OUT = "ruled out"  # The state of an open COF that a rule keeps out of default batches.
LEAST_CHANCE = 0.2  # A rule that leaves less than this rules a COF out.
PRIOR_COFS = 1.5  # A rule's weight as a prior, in COFs. One good result here overturns even the firmest.
OUTSIDE_WEIGHT = 0.25  # Of a COF in another lab's table. It takes two of those to overturn a rule.
FEWEST_TO_COMPARE = 3  # COFs with values, before any of them can be called good or poor.
POOR_SHARE = 0.5  # A COF is good from the median of its source's COFs up, and poor below this share of it.


class Supply:
    """How each of the pool's m monomers can be had, and the chance that a candidate of them works out.

    Its attributes are (m,) arrays. `new` marks the monomers that are neither on the shelf nor used already. A
    `member` is an index into them, and `numbers` (n,) are candidates' ids.
    """

    def __init__(self, snapshot: Snapshot, encoding: Encoding) -> None:
        self.snapshot = snapshot
        self.pool = snapshot.pool
        self._encoding = encoding
        self.stock = [snapshot.stock.get(monomer.key) for monomer in self.pool.monomers]
        self.on_shelf = self._stock_column("status", "") == "shelf"
        self.prices = self._stock_column("price", None).astype(float)
        self.used = last_use(snapshot) > self._stock_column("status_change", 0).astype(int)
        drawn = np.array(
            [self.pool.is_library and monomer.role == UNIT for monomer in self.pool.monomers], dtype=bool
        )
        self.new = ~(self.on_shelf | self.used) & ~drawn
        self.vetting = Vetting(snapshot)
        self._routes = np.array(
            [supply_route(snapshot, monomer) for monomer in self.pool.monomers], dtype=object
        )
        # Using such a monomer does not put it on the shelf: a chemist makes enough for a few COFs.
        self.to_make = self._routes == TO_MAKE
        self.ease = self._ease()
        # A user's pool with no stock list is a list of things that can all be had.
        self.matters = self.pool.is_library or bool(snapshot.stock)
        self._tried, self._blame = _synthesis_outcomes(snapshot)
        self._worked = np.isnan(self._blame)
        self._solids = _solids(snapshot)
        # How many syntheses with each monomer worked, and how many of its candidates failed.
        self.worked = self._uses(self._tried[self._worked])
        self.failed = self._uses(self._tried[~self._worked])

    @cached_property
    def late(self) -> np.ndarray:
        """Return (m,) whether each monomer has to be bought, and would not arrive within a round."""
        days = self._stock_column("lead_days", None).astype(float)  # NaN where it is not known.
        return self.new & (days > feasibility.ROUND_DAYS)

    @cached_property
    def unpublished(self) -> np.ndarray:
        """Return (m,) whether each is in no paper of CURATED-COFs. The user's own are exempt."""
        if self.pool.setup.library != "built-in":
            return np.zeros(len(self.stock), dtype=bool)
        monomers = self.pool.monomers
        indexed = {monomer.role for monomer in monomers if papers_using(monomer.key)}
        judged = [monomer.role in indexed and monomer.usage in ("known", "rare") for monomer in monomers]
        unused = [
            not (entry or papers_using(monomer.key))
            for monomer, entry in zip(monomers, self.stock, strict=True)
        ]
        return np.logical_and(judged, unused)

    @cached_property
    def is_repeated(self) -> np.ndarray:
        """Return (m,) whether each monomer has two or more assays under the standard conditions."""
        counted = filter(self.snapshot.counts, self.snapshot.measurements)
        return self._uses(np.array([record.sample.candidate for record in counted], dtype=int)) > 1

    def route(self, member: int) -> str:
        """Return how a monomer is had, in words."""
        if self.used[member] and self._routes[member] in (IS_SOLD, UNKNOWN):
            return USED_BEFORE
        return str(self._routes[member])

    def assessment(self, number: int) -> Assessment | None:
        """Return the three answers for a COF. A user's own pool has no chemistry that coflab could judge."""
        if not self.pool.is_library:
            return None
        numbers = np.array([number])
        monomers = self.pool.monomers
        members = [member for member in self.monomers_of(number) if monomers[member].role != UNIT]
        return Assessment(
            supply={monomers[member].short_name: self.route(member) for member in members},
            crystallises=round(float(self.crystallises(numbers)[0]), 3),
            works=round(float(self.vetting.chance(WORK, numbers)[0]), 3),
            objections=self.vetting.objections(number),
        )

    def monomers_of(self, number: int) -> list[int]:
        """Return the indices of one candidate's distinct monomers."""
        return list(dict.fromkeys(self.pool.members(np.array([number]))[0].tolist()))

    def availability(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) how easily a crystalline sample is had, from 0 to 1, whether or not it works."""
        return self.crystallises(numbers) * self.ease_of(numbers)

    def ease_of(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) how easily all of a candidate's monomers are had."""
        return self._product(self.ease, numbers)

    def chance(self, numbers: np.ndarray, *, rough: bool = False) -> np.ndarray:
        """Return (n,) the chance of a working catalyst, once a candidate's monomers are at hand.

        With `rough`, it may be too high, as in `Vetting.chance`.
        """
        return self.crystallises(numbers, rough=rough) * self.vetting.chance(WORK, numbers)

    def crystallises(self, numbers: np.ndarray, *, rough: bool = False) -> np.ndarray:
        """Return (n,) the chance that a candidate forms, once its monomers are at hand."""
        return (
            self.precedent(numbers)
            * self.vetting.chance(CRYSTALLISE, numbers, rough=rough)
            * self.success(numbers)
        )

    def precedent(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the chance of forming, as far as the net, the linkage and the amine go."""
        return self._encoding.feasibility(numbers, self._tried[self._worked])

    def success(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the chance that a synthesis works.

        It is 1 until one fails for a chemical reason, or a quick test gives no solid.
        """
        if self._worked.all() and not self._solids:
            return np.ones(len(numbers))
        chance = self._chance_of_success(self._encoding.monomer_rows(numbers))
        if self.matters:
            return chance * self.track_record(numbers)
        return chance

    @cached_property
    def _chance_of_success(self) -> Callable[[Rows], np.ndarray]:
        wells = np.array(list(self._solids), dtype=int)
        tried = self._encoding.monomer_rows(np.concatenate([self._tried, wells]))
        outcomes = [*np.where(self._worked, 1.0, feasibility.excused(self._blame)), *self._solids.values()]
        in_well = np.arange(len(outcomes)) >= len(self._tried)
        return fit_success(self._encoding.space, tried, np.array(outcomes), in_well)

    def track_record(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) 1, or less if a monomer has failed again and again and never worked."""
        blamed = self._uses(self._tried, np.nan_to_num(self._blame))
        return self._product(feasibility.track_record(self.worked, blamed), numbers)

    def _stock_column(self, field: str, default: object) -> np.ndarray:
        """Return (m,) a field of each monomer's stock entry, or `default` for a monomer that has none."""
        column = np.full(len(self.stock), default, dtype=object)
        for member, entry in enumerate(self.stock):
            if entry:
                column[member] = getattr(entry, field)
        return column

    def _product(self, factors: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the product of the (m,) `factors` over each candidate's distinct monomers."""
        members = self.pool.members(numbers)
        return factors[members].prod(axis=1, where=distinct(members))

    def _uses(self, numbers: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return (m,) how many of these candidates hold each monomer, or the sum of their `weights`."""
        members = self.pool.members(numbers)
        counted = distinct(members)
        if weights is not None:
            weights = np.repeat(weights, counted.sum(axis=1))
        return np.bincount(members[counted], weights, minlength=len(self.stock))

    def _ease(self) -> np.ndarray:
        """Return (m,) how easily each monomer is had, going by the stock list where that has it."""
        ease = self._encoding.ease()
        if self.pool.is_library:
            ease[self.used] = feasibility.USED
        for index, entry in enumerate(self.stock):
            if not entry or entry.status == "make":
                continue
            if entry.status == "shelf":
                ease[index] = 1.0
            elif entry.status != "buy":
                ease[index] = 0.0
            elif self.used[index]:
                ease[index] = feasibility.USED
            else:
                ease[index] = feasibility.purchase_ease(entry.lead_days)
        ease[self.to_make] *= feasibility.HOME_MADE
        return ease


def supply_route(snapshot: Snapshot, monomer: Monomer) -> str:
    """Return how a monomer is had: as the stock list says, or else as coflab's own list does."""
    if entry := snapshot.stock.get(monomer.key):
        return ROUTES[entry.status]
    if not snapshot.pool.is_library:
        return UNKNOWN
    return ROUTES.get(supply_labels().get(monomer.key, ""), UNKNOWN)


def _synthesis_outcomes(snapshot: Snapshot) -> tuple[np.ndarray, np.ndarray]:
    """Return (k,) the candidates of syntheses, and (k,) the monomers' blame, which is NaN for a success.

    However often a candidate fails, that is one failure of its monomers.
    """
    made = attempts(snapshot)
    worked = dict.fromkeys((attempt.candidate, attempt.sample) for attempt in made if attempt.worked)
    blame = _blame_by_candidate(snapshot, made)
    numbers = np.array([*(number for number, _ in worked), *blame], dtype=int)
    return numbers, np.array([*[np.nan] * len(worked), *blame.values()])


def _blame_by_candidate(snapshot: Snapshot, made: Sequence[Attempt]) -> dict[int, float]:
    """Return how far each failed candidate's monomers are to blame, rather than its recipe.

    A candidate that has worked by another recipe is left out.
    """
    failures = [attempt for attempt in made if attempt.failed]
    if not failures:
        return {}

    def procedure(attempt: Attempt) -> Recipe | None:
        return attempt.recipe and attempt.recipe.procedure(family_of(snapshot.pool, attempt.candidate).usual)

    working_recipes: dict[int, set[Recipe]] = defaultdict(set)
    outcomes: dict[Recipe, set[tuple[int, bool]]] = defaultdict(set)
    for attempt in made:
        if (attempt.worked or attempt.failed) and (recipe := procedure(attempt)):
            outcomes[recipe].add((attempt.candidate, attempt.failed))
            if attempt.worked:
                working_recipes[attempt.candidate].add(recipe)
    blame: dict[int, float] = {}
    for attempt in failures:
        recipe = procedure(attempt)
        if working_recipes[attempt.candidate] - {recipe}:
            continue
        share = 1.0
        if recipe:
            share = _blame(snapshot, attempt.candidate, outcomes[recipe])
        blame[attempt.candidate] = max(share, blame.get(attempt.candidate, 0.0))
    return blame


def _solids(snapshot: Snapshot) -> dict[int, float]:
    """Return the share of each tested candidate's quick tests that gave a solid, unless all of them did."""
    gave_solid: dict[int, list[bool]] = defaultdict(list)
    for tier in snapshot.tiers:
        results = quick_results(snapshot, tier)
        # A tier that never lacks a solid, such as a calculation, says nothing about forming.
        if any(test.value is None for test in results):
            for test in results:
                gave_solid[test.sample.candidate or 0].append(test.value is not None)
    return {number: sum(solids) / len(solids) for number, solids in gave_solid.items()}


def _blame(snapshot: Snapshot, number: int, same_recipe: set[tuple[int, bool]]) -> float:
    """Return the monomers' share of the blame for one failure.

    `same_recipe` has each candidate that was tried by this recipe, and whether it failed. Only those of other
    monomers count, or a bad monomer would excuse itself.
    """
    others = np.array(list(same_recipe), dtype=int)
    own = snapshot.pool.members(np.array([number]))
    unrelated = others[~np.isin(snapshot.pool.members(others[:, 0]), own).any(axis=1)]
    return feasibility.blame(int(unrelated[:, 1].sum()), len(unrelated))


def last_use(snapshot: Snapshot, before_round: int | None = None) -> np.ndarray:
    """Return (m,) the last change that made or proposed something from each monomer, or 0 if none has.

    A quick test of any tier counts, so a bottle is paid for once. A status from after that change
    overrides it: the bottle has run out since.
    """
    uses = [
        (number, snapshot.first_change(record), record.round)
        for number, records in snapshot.own.items()
        for record in records
        if not (isinstance(record, BandEdges) and record.computed)
    ]
    uses += [(number, proposal.change, proposal.round) for number, proposal in snapshot.pending.items()]
    uses += [(test.candidate, test.change, test.round) for test in pending_tests(snapshot)]
    numbers, changes, rounds = np.array(uses, dtype=int).reshape(-1, 3).T
    kept = rounds < (before_round or np.inf)
    last = np.zeros(len(snapshot.pool.monomers), dtype=int)
    np.maximum.at(last, snapshot.pool.members(numbers[kept]), changes[kept, None])
    return last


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
