"""What is known of each objective, the trade-off front, and which measured candidate leads.

`Scores` holds the values, from which `front` finds the Pareto front and `headline` the leader.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean

import numpy as np

from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.db.rows import Objective
from coflab.domain.conditions import Conditions
from coflab.domain.properties import COST, CRYSTALLINITY, KNOWN, RETENTION, Named, read_name
from coflab.domain.recipes import GRADES
from coflab.domain.records import Measurement, Property, QuickTest, Record, Synthesis
from coflab.loop.outputs.common import Basis, Front, Goal, Headline, Leader, Placed
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import attempts, best_made
from coflab.wording import exact

GRADE = "grade"


class Scores:
    """The values of every objective in one snapshot. The means leave out what came after `through_round`."""

    def __init__(self, snapshot: Snapshot, through_round: int | None = None) -> None:
        self.snapshot = snapshot
        self.through_round = through_round
        self.problem = snapshot.problem
        self._records: dict[Objective, list[Measurement] | list[Property]] = {}
        self._means: dict[Objective, dict[int, float]] = {}
        self._limited: dict[Objective, set[int]] = {}

    def records(self, objective: Objective) -> list[Measurement] | list[Property]:
        """Return the records that a model of an objective learns from, other labs' included."""
        if objective not in self._records:
            self._records[objective] = self._find_records(objective)
        return self._records[objective]

    def means(self, objective: Objective) -> dict[int, float]:
        """Return this lab's mean value of an objective, by candidate."""
        if objective not in self._means:
            self._means[objective] = self._find_means(objective)
        return self._means[objective]

    def limited(self, objective: Objective) -> set[int]:
        """Return the candidates whose mean of an objective is only an upper limit."""
        if objective not in self._limited:
            self._limited[objective] = self._find_limited(objective)
        return self._limited[objective]

    @property
    def first_runs(self) -> Mapping[int, list[Measurement]]:
        """The values of the first objective that count, by candidate, best first."""
        return self.snapshot.ranked_runs(self.through_round)

    def named(self, objective: Objective) -> Named:
        """Return an objective's property. An AQY with no wavelength takes the one that most values have."""
        named = read_name(objective.name, known=bool(self.problem.conditions))
        wavelengths = Counter(
            record.wavelength for record in self._typed[named.key] if not record.sample.source
        )
        if named.wavelength or not wavelengths:
            return named
        return named._replace(wavelength=wavelengths.most_common(1)[0][0])

    def unit(self, objective: Objective) -> str:
        """Return the unit that an objective was given, or else that of its first value."""
        if objective.unit or objective == self.problem.objective:
            return objective.unit
        return next((record.unit for record in self.records(objective) if isinstance(record, Property)), "")

    def limits(self, objective: Objective) -> tuple[float | None, float | None]:
        """Return the lowest and the highest value that a prediction may take, each None if there is none."""
        if self.unit(objective) == GRADE:
            return 0.0, len(GRADES) - 1.0
        if not self.problem.conditions:
            return None, None
        name = self.named(objective).name
        if name not in KNOWN:
            return None, None
        if name == RETENTION:  # Nothing is to be gained by hoping to keep more than all of a rate.
            return 0.0, max([100.0, *self.means(objective).values()])
        return 0.0, None

    def known(self, objective: Objective, numbers: np.ndarray) -> np.ndarray | None:
        """Return (n,) values that need no experiment, or None if the objective must be measured.

        They are a column of the pool, or for the cost the sum of the monomers' prices, with NaN where one is
        lacking.
        """
        pool, stock = self.snapshot.pool, self.snapshot.stock
        if objective == self.problem.objective:
            return None
        given = pool.known(objective.name, numbers)
        if given is not None:
            return given
        if self.named(objective).key != COST or self._typed[COST]:
            return None
        if all(entry.price is None for entry in stock.values()):
            return None
        price_of = {key: entry.price for key, entry in stock.items()}
        prices = np.array([price_of.get(monomer.key) for monomer in pool.monomers], dtype=float)
        members = pool.members(numbers)
        is_distinct = np.diff(members, prepend=-1) != 0  # A monomer that is listed twice is bought once.
        return prices[members].sum(axis=1, where=is_distinct)

    def _find_records(self, objective: Objective) -> list[Measurement] | list[Property]:
        snapshot = self.snapshot
        if objective == self.problem.objective:
            return snapshot.instructive
        named = self.named(objective)
        found = [record for record in self._typed[named.key] if record.wavelength == named.wavelength]
        if self.problem.conditions and named.name == RETENTION:
            typed = {record.sample for record in found if self._compares(record)}
            found += [record for record in self._retentions if record.sample not in typed]
        may_be_graded = named.key == CRYSTALLINITY and objective.unit in ("", GRADE)
        if self.problem.linkages and may_be_graded and not found:
            found = [
                _derived(record, CRYSTALLINITY, float(record.grade or 0), GRADE) for record in self._grades
            ]
        found = [
            record
            for record in found
            if record.sample.source or (record.sample.candidate and self._compares(record))
        ]
        if not found:
            return found
        return best_made(snapshot, found)

    def _find_means(self, objective: Objective) -> dict[int, float]:
        if objective == self.problem.objective:
            return {number: fmean([run.value for run in runs]) for number, runs in self.first_runs.items()}
        values = defaultdict(list)
        for record in self._ours(objective):
            values[record.sample.candidate or 0].append(record.value)
        kinds = {number: {record.kind for record in records} for number, records in self.snapshot.own.items()}
        made = np.array([number for number in kinds if kinds[number] != {QuickTest.kind}], dtype=int)
        given = self.known(objective, made)
        means = {}
        if given is not None:
            means = dict(zip(made.tolist(), given.tolist(), strict=True))
        means |= {number: fmean(measured) for number, measured in values.items()}
        return {number: mean for number, mean in means.items() if not math.isnan(mean)}

    def _find_limited(self, objective: Objective) -> set[int]:
        if objective == self.problem.objective:
            return {number for number, runs in self.first_runs.items() if any(run.bound for run in runs)}
        return {record.sample.candidate or 0 for record in self._ours(objective) if record.bound}

    def _ours(self, objective: Objective) -> list[Measurement | Property]:
        """Return this lab's records of an objective, up to `through_round`."""
        last = math.inf
        if self.through_round is not None:
            last = self.through_round
        records: Sequence[Measurement | Property] = self.records(objective)
        return [record for record in records if not record.sample.source and record.round <= last]

    def _compares(self, record: Property) -> bool:
        """Return whether it was measured in the standard liquid and gas.

        An AQY has its own light and loading.
        """
        setting = replace(record.conditions, light=None, loading=None)
        return record.conditions == Conditions() or self.snapshot.is_standard(setting)

    @cached_property
    def _typed(self) -> dict[str, list[Property]]:
        """The properties that were entered as values, by the key of their name."""
        by_key = defaultdict(list)
        for record in self.snapshot.of_kind(Property):
            by_key[record.named.key].append(record)
        return by_key

    @cached_property
    def _grades(self) -> list[Synthesis]:
        """The record of the best grade that each candidate reached here, and then other labs' grades."""
        ours = [attempt.graded for attempt in attempts(self.snapshot) if attempt.graded]
        ours.sort(key=lambda record: record.grade or 0)
        best = {record.sample.candidate: record for record in ours}
        theirs = [
            record
            for record in self.snapshot.of_kind(Synthesis)
            if record.sample.source and record.grade is not None
        ]
        return [*best.values(), *theirs]

    @cached_property
    def _retentions(self) -> list[Property]:
        """The retention in each powder's longest series of cycles, as if it had been entered."""
        return [
            replace(_derived(retention.last, RETENTION, retention.percent, "%"), bound=retention.last.bound)
            for number in self.snapshot.own
            for retention in self.snapshot.retentions(number)
            if retention.is_longest
        ]

    @property
    def measured(self) -> list[str]:
        """The names of all the properties that have a value."""
        names = [str(record.named) for records in self._typed.values() for record in records]
        if self._retentions:
            names.append(RETENTION)
        if any(record.grade is not None for record in self.snapshot.of_kind(Synthesis)):
            names.append(CRYSTALLINITY)
        return list(dict.fromkeys(names))


def _derived(record: Record, name: str, value: float, unit: str) -> Property:
    """Return a property that was worked out from `record`. It is never stored."""
    placing = {field: getattr(record, field) for field in ("sample", "conditions", "number", "round")}
    return Property(quantity=name, value=value, unit=unit, **placing)


def front(scores: Scores) -> Front:
    """Sort the measured candidates into the Pareto front, those that may yet join it, and the beaten."""
    objectives = scores.problem.objectives
    numbers, means = _table_of_means(scores)
    values = _settled(scores, numbers, means)
    gains = gains_of(objectives, values)
    allowed = meets(objectives, values)
    is_complete = ~np.isnan(values).any(axis=1)
    unbeaten = allowed & ~is_beaten(gains, gains[is_complete & allowed])

    def placed(mask: np.ndarray) -> list[Placed]:
        return [_placed(scores, numbers[row]) for row in np.flatnonzero(mask).tolist()]

    members = unbeaten & is_complete
    beaten = ~members & ~np.isnan(gains).any(axis=1) & (is_complete | ~allowed)
    if len(objectives) == 1:  # There is no trade-off to draw, and so no need to describe all the others.
        beaten[:] = False
    goals = [described(scores, objective) for objective in objectives]
    return Front(goals, placed(members), placed(unbeaten & ~is_complete), placed(beaten))


def headline(snapshot: Snapshot, through_round: int | None = None) -> Headline:
    """Return the candidate that leads today, or as of `through_round`."""
    objectives = snapshot.problem.objectives
    best = snapshot.best(through_round)
    if best is None:
        rounds = [run.round for run in snapshot.measurements if snapshot.ranks(run)]
        if any(through_round is None or number <= through_round for number in rounds):
            return Headline(Basis.ONLY_LIMITS, lead=None, highest=None)
        return Headline(Basis.NOTHING, lead=None, highest=None)
    if len(objectives) == 1:
        name = objectives[0].name
        upper_limits = [name] if best.bound else []
        only = Leader(best, {name: best.value}, upper_limits=upper_limits, misses=[])
        return Headline(Basis.BEST, lead=only, highest=None)

    scores = Scores(snapshot, through_round)
    found = front(scores)
    numbers, values = _table_of_means(scores)
    is_complete = ~np.isnan(_settled(scores, numbers, values)).any(axis=1)
    if found.members and sum(objective.is_goal for objective in objectives) > 1:
        is_member = np.isin(numbers, [member.number for member in found.members])
        basis = Basis.BALANCED
        lead = numbers[_best_balanced(scores, values, is_member, is_complete)]
    elif found.members:
        basis = Basis.WITHIN_THRESHOLDS
        lead = found.members[0].number
    elif found.contenders:
        basis = Basis.INCOMPLETE
        lead = found.contenders[0].number
    else:
        basis = Basis.NONE_QUALIFIES
        lead = None
    leader = highest = None
    if lead is not None:
        leader = _leader(scores, lead)
    if lead != best.number:
        highest = _leader(scores, best.number)
    return Headline(
        basis, lead=leader, highest=highest, compared=int(is_complete.sum()), objectives=found.objectives
    )


def _best_balanced(scores: Scores, values: np.ndarray, is_member: np.ndarray, is_complete: np.ndarray) -> int:
    """Return the row of `values` (n, k) for the front's member whose weakest goal is the least weak.

    Each goal counts as a share of the front's best in it. A rate of 5,600 that keeps 20% has the shares
    1 and 0.22 beside a rate of 3,000 that keeps 90%, with 0.54 and 1, so the second leads.
    """
    shares = np.column_stack(
        [
            _shares(column[is_member], column[is_complete], maximize=objective.maximize)
            for objective, column in zip(scores.problem.objectives, values.T, strict=True)
            if objective.is_goal
        ]
    )
    order = np.lexsort([-shares.sum(axis=1), -shares.min(axis=1)])
    return int(np.flatnonzero(is_member)[order[0]])


def _shares(members: np.ndarray, measured: np.ndarray, *, maximize: bool) -> np.ndarray:
    """Return (m,) how near each member comes to the best of them in one goal, from 0 to 1."""
    if maximize:
        best, worst = members.max(), measured.min()
    else:
        best, worst = members.min(), measured.max()
    if measured.min() >= 0 and best > 0:
        if maximize:
            return members / best
        return best / members
    # A ratio means nothing across zero, so the scale runs from the worst that was measured instead.
    if best == worst:
        return np.ones(len(members))
    return (members - worst) / (best - worst)


def _leader(scores: Scores, number: int) -> Leader:
    """Return a candidate's value of each objective, and the thresholds that it surely misses."""
    objectives = scores.problem.objectives
    placed = _placed(scores, number)
    (values,) = _settled(scores, [number], np.array([[*placed.values.values()]], dtype=float))
    misses = [
        objective.name
        for objective, value in zip(objectives, values, strict=True)
        if not meets([objective], np.array([[value]]))[0]
    ]
    mean = scores.snapshot.mean(scores.first_runs[number])
    return Leader(mean, placed.values, placed.upper_limits, misses)


def described(scores: Scores, objective: Objective) -> Goal:
    """Describe an objective for the user: its unit, its goal or threshold, and how many values it has."""
    if objective.is_goal:
        goal = "max" if objective.maximize else "min"
    else:
        limits = {"at least": objective.at_least, "at most": objective.at_most}
        goal = " and ".join(f"{side} {exact(limit)}" for side, limit in limits.items() if limit is not None)
    return Goal(
        name=objective.name,
        unit=scores.unit(objective),
        goal=goal,
        at_least=objective.at_least,
        at_most=objective.at_most,
        measured=len(scores.means(objective)),
        known=scores.known(objective, np.array([1])) is not None,
    )


def _table_of_means(scores: Scores) -> tuple[list[int], np.ndarray]:
    """Return the candidates that have a value of the first objective, best first, and all their means.

    The means have the shape (n, objectives), with NaN where one is not known.
    """
    columns = [scores.means(objective) for objective in scores.problem.objectives]
    numbers = list(columns[0])
    values = [[column.get(number, np.nan) for column in columns] for number in numbers]
    return numbers, np.array(values, dtype=float).reshape(-1, len(columns))


def _settled(scores: Scores, numbers: Sequence[int], values: np.ndarray) -> np.ndarray:
    """Return `values` (n, objectives) with NaN for each upper limit that leaves a threshold undecided.

    "<90" may or may not be at least 80, whereas "<50" is surely not.
    """
    values = values.copy()
    for column, objective in zip(values.T, scores.problem.objectives, strict=True):
        is_limit = np.isin(numbers, [*scores.limited(objective)])
        if objective.at_least is not None:
            column[is_limit & (column >= objective.at_least)] = np.nan
        elif objective.at_most is not None:
            column[is_limit & (column > objective.at_most)] = np.nan
    return values


def _placed(scores: Scores, number: int) -> Placed:
    """Return a candidate with its mean of each objective."""
    objectives = scores.problem.objectives
    return Placed(
        candidate=scores.snapshot.pool.candidate(number),
        values={objective.name: scores.means(objective).get(number) for objective in objectives},
        number=number,
        upper_limits=[objective.name for objective in objectives if number in scores.limited(objective)],
    )
