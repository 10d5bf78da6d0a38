"""What is known of each objective for each candidate, and the trade-off front of those values."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache, cached_property
from statistics import fmean

import numpy as np

from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.db.rows import Objective
from coflab.domain.conditions import Conditions
from coflab.domain.properties import COST, CRYSTALLINITY, KNOWN, RETENTION, Named, read_name
from coflab.domain.recipes import GRADES
from coflab.domain.records import Measurement, Property, Record, Synthesis
from coflab.loop.outputs.setup_outputs import Front, Goal, Placed
from coflab.loop.state.cycling import retentions
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import attempts, best_made
from coflab.wording import exact

GRADE = "grade"


class Scores:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.problem = snapshot, snapshot.problem
        self.records, self.means = cache(self._records), cache(self._means)

    def named(self, objective: Objective) -> Named:
        """An AQY with no wavelength stands for the one that most values have."""
        named = read_name(objective.name, known=bool(self.problem.conditions))
        seen = Counter(one.wavelength for one in self._typed[named.key] if not one.sample.source)
        return named if named.wavelength or not seen else named._replace(wavelength=seen.most_common(1)[0][0])

    def unit(self, objective: Objective) -> str:
        records = [] if objective == self.problem.objective else self.records(objective)
        return objective.unit or next((one.unit for one in records if isinstance(one, Property)), "")

    def limits(self, objective: Objective) -> tuple[float | None, float | None]:
        """That no prediction passes."""
        if self.unit(objective) == GRADE:
            return 0.0, len(GRADES) - 1.0
        if not (self.problem.conditions and (name := self.named(objective).name) in KNOWN):
            return None, None
        # Nothing is to be gained by hoping to keep more than all of a rate.
        return 0.0, max([100.0, *self.means(objective).values()]) if name == RETENTION else None

    def known(self, objective: Objective, numbers: np.ndarray) -> np.ndarray | None:
        """(n,) values that need no experiment, NaN where a price is lacking. None if it must be measured."""
        pool, stock = self.snapshot.pool, self.snapshot.stock
        if objective == self.problem.objective:
            return None
        if (given := pool.known(objective.name, numbers)) is not None:
            return given
        if (
            self.named(objective).key != COST
            or self._typed[COST]
            or all(e.price is None for e in stock.values())
        ):
            return None
        prices = np.array(
            [stock[m.key].price if m.key in stock else None for m in pool.monomers], dtype=float
        )
        members = pool.members(numbers)
        return prices[members].sum(axis=1, where=np.diff(members, prepend=-1) != 0)

    def _records(self, objective: Objective) -> list[Measurement] | list[Property]:
        """Those that a model of it learns from, other labs' too."""
        snapshot = self.snapshot
        if objective == self.problem.objective:
            return snapshot.instructive
        named = self.named(objective)
        found = [one for one in self._typed[named.key] if one.wavelength == named.wavelength]
        if self.problem.conditions and named.name == RETENTION:
            typed = {one.sample for one in found if self._compares(one)}
            found += [one for one in self._retentions if one.sample not in typed]
        if (
            self.problem.linkages
            and named.key == CRYSTALLINITY
            and not found
            and objective.unit in ("", GRADE)
        ):
            found = [_derived(one, CRYSTALLINITY, float(one.grade or 0), GRADE) for one in self._grades]
        found = [one for one in found if one.sample.source or (one.sample.candidate and self._compares(one))]
        return found and best_made(snapshot, found)

    def _means(self, objective: Objective) -> dict[int, float]:
        """This lab's, by candidate."""
        if objective == self.problem.objective:
            return {one.number: one.value for one in self.snapshot.ranking()}
        values = defaultdict(list)
        for record in self.records(objective):
            if not record.sample.source:
                values[record.sample.candidate or 0].append(record.value)
        made = np.array(list(self.snapshot.own), dtype=int)
        given = self.known(objective, made)
        means = {} if given is None else dict(zip(made.tolist(), given.tolist(), strict=True))
        means |= {number: fmean(some) for number, some in values.items()}
        return {number: mean for number, mean in means.items() if mean == mean}

    def _compares(self, record: Property) -> bool:
        """Whether it was measured in the standard liquid and gas. An AQY has its own light and loading."""
        setting = replace(record.conditions, light=None, loading=None)
        return record.conditions == Conditions() or self.snapshot.is_standard(setting)

    @cached_property
    def _typed(self) -> dict[str, list[Property]]:
        by_key = defaultdict(list)
        for record in self.snapshot.of_kind(Property):
            by_key[record.named.key].append(record)
        return by_key

    @cached_property
    def _grades(self) -> list[Synthesis]:
        """The best that each candidate reached here, and other labs'."""
        ours = sorted(
            filter(None, (one.graded for one in attempts(self.snapshot))), key=lambda one: one.grade or 0
        )
        theirs = [
            one for one in self.snapshot.of_kind(Synthesis) if one.sample.source and one.grade is not None
        ]
        return [*{one.sample.candidate: one for one in ours}.values(), *theirs]

    @cached_property
    def _retentions(self) -> list[Property]:
        found = (one for number in self.snapshot.own for one in retentions(self.snapshot, number))
        return [
            replace(_derived(one.last, RETENTION, one.percent, "%"), bound=one.last.bound)
            for one in found
            if one.is_longest
        ]

    @property
    def measured(self) -> list[str]:
        """The names of all the properties that have a value."""
        names = [str(one.named) for some in self._typed.values() for one in some]
        graded = any(one.grade is not None for one in self.snapshot.of_kind(Synthesis))
        return list(dict.fromkeys(names + [RETENTION] * bool(self._retentions) + [CRYSTALLINITY] * graded))


def _derived(record: Record, name: str, value: float, unit: str) -> Property:
    placing = {field: getattr(record, field) for field in ("sample", "conditions", "number", "round")}
    return Property(quantity=name, value=value, unit=unit, **placing)


def described(scores: Scores, objective: Objective) -> Goal:
    limits = {"at least": objective.at_least, "at most": objective.at_most}
    words = " and ".join(f"{side} {exact(limit)}" for side, limit in limits.items() if limit is not None)
    is_known = scores.known(objective, np.array([1])) is not None
    goal = words or ("max" if objective.maximize else "min")
    unit, count = scores.unit(objective), len(scores.means(objective))
    return Goal(objective.name, unit, goal, objective.at_least, objective.at_most, count, is_known)


def table(scores: Scores) -> tuple[list[int], np.ndarray]:
    """The candidates that have a value of the first objective, best first, and (n, objectives) with NaN."""
    means = [scores.means(one) for one in scores.problem.objectives]
    values = [[one.get(number, np.nan) for one in means] for number in means[0]]
    return list(means[0]), np.array(values, dtype=float).reshape(-1, len(means))


def front(scores: Scores) -> Front:
    objectives, (numbers, values) = scores.problem.objectives, table(scores)
    gains, allowed = gains_of(objectives, values), meets(objectives, values)
    is_whole = ~np.isnan(values).any(axis=1)
    rivals = gains[is_whole & allowed]
    stands = allowed & ~is_beaten(gains, rivals)

    def placed(which: np.ndarray) -> list[Placed]:
        return [
            Placed(
                scores.snapshot.pool.candidate(numbers[at]),
                {
                    one.name: value if value == value else None
                    for one, value in zip(objectives, values[at].tolist(), strict=True)
                },
                numbers[at],
            )
            for at in np.flatnonzero(which).tolist()
        ]

    members, goals = stands & is_whole, [described(scores, one) for one in objectives]
    beaten = ~members & ~np.isnan(gains).any(axis=1) & (is_whole | ~allowed)
    return Front(goals, placed(members), placed(stands & ~is_whole), placed(beaten))
