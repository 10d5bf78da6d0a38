"""The campaign as it stood at one moment, and the state of each candidate that follows from it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from statistics import fmean
from typing import Any, TypeGuard, TypeVar

import numpy as np

from coflab.db import rows
from coflab.db.rows import Proposal, Task
from coflab.db.store import Store
from coflab.domain.conditions import OPTIONAL, Conditions
from coflab.domain.recipes import CRYSTALLINE
from coflab.domain.records import FailedSynthesis, Measurement, Record, Sample, Synthesis
from coflab.errors import Conflict, LabError
from coflab.loop.outputs.common import Mean
from coflab.loop.state.cycling import decay
from coflab.loop.state.slips import Slip, Value, among_numbers, among_rates
from coflab.loop.state.tasks import CYCLING, RECIPE, answers, belongs, levels
from coflab.pool.base import Growth, Pool

Kind = TypeVar("Kind", bound=Record)


class Snapshot:
    def __init__(self, store: Store, pool: Pool) -> None:
        self.pool, self.problem = pool, pool.problem
        self.standards = store.standards()
        self.standard = self.standards[-1]
        self.changes = {change.id: change for change in store.read(rows.Change)}
        self.rounds = store.read(rows.Round)
        self.proposals = {proposal.id: proposal for proposal in store.read(Proposal)}
        self.cancelled = {row.proposal: row.change for row in store.read(rows.Cancellation)}
        self.retried = {row.candidate: row.change for row in store.read(rows.Retry)}
        self._confirmed = {(row.record, row.value) for row in store.read(rows.Confirmation)}
        self.stock = {row.monomer: row for row in store.read(rows.Stock)}
        self.revision = store.revision()
        self.claims = {row.candidate: row for row in store.read(rows.Claim)}
        self.planned = next((row.experiments for row in store.read(rows.Horizon)[::-1]), None)
        self.tasks = store.read(rows.Task)
        self.dropped = {row.task for row in store.read(rows.DroppedTask)}
        self._declared = store.read(rows.Variation)
        self.variations = {row.name: row.words for row in self._declared}
        self.house_recipes = store.read(rows.HouseRecipe)
        self.calibrations = {row.name: row for row in store.read(rows.Calibration)}
        latest = {(row.kind, row.subject): row for row in store.read(rows.Exclusion)}
        self.exclusions = [row for row in latest.values() if not row.lifted]
        switches = {row.rule: row.active for row in store.read(rows.RuleSwitch)}
        self.rules_off = {rule for rule, active in switches.items() if not active}
        self.versions: dict[int, list[Record]] = {}
        for record in store.records():
            self.versions.setdefault(record.number, []).append(record)

    @cached_property
    def is_standard(self) -> Callable[[Conditions], bool]:
        return cache(
            lambda conditions: self.standard.matches(conditions) and not self.is_variation(conditions)
        )

    def is_variation(self, conditions: Conditions) -> bool:
        """Whether these set something that the standard leaves open, and that this lab varies."""
        if not conditions.named.keys() <= self.standard.named.keys():
            return True
        return any(conditions.has(name, value) for name, value in self._varied | self._compared)

    @cached_property
    def _compared(self) -> set[tuple[str, str | float]]:
        """Each pH, light or loading that is one of a series for some candidate, but for the commonest.

        Such runs are no repeats. A run that states none belongs to a series only within one entry.
        """
        counts = Counter(record.conditions for record in self.measurements)
        matching = {conditions for conditions in counts if self.standard.matches(conditions)}
        found = set()
        for name in OPTIONAL:
            usage: Counter[Any] = Counter()
            for conditions in filter(matching.__contains__, counts):
                usage[getattr(conditions, name)] += counts[conditions]
            if getattr(self.standard, name) is not None or len(usage) < 2:
                continue
            usual = Conditions(**{name: max(usage, key=lambda value: (usage[value], value is None))})
            for first, *others in self._series(name, matching):
                if not all(Conditions(**{name: value}).has(name, first) for value in others):
                    values = {first, *others} - {None}
                    found |= {(name, value) for value in values if not usual.has(name, value)}
        return found

    def _series(self, name: str, matching: set[Conditions]) -> set[tuple[Any, ...]]:
        """The values of one condition that a candidate was assayed under, where it has several."""
        series: dict[tuple[int | None, int | None], dict[Any, None]] = defaultdict(dict)
        for record in self.measurements:
            if record.conditions in matching:
                value = getattr(record.conditions, name)
                series[record.sample.candidate, self.first_change(record)][value] = None
                if value is not None:
                    series[record.sample.candidate, None][value] = None
        return {tuple(values) for values in series.values() if len(values) > 1}

    @cached_property
    def _varied(self) -> set[tuple[str, str | float]]:
        """Every such value, even if fixed since, but not one that most runs until then had."""
        found = set()
        for name in (one for one in OPTIONAL if getattr(self.standard, one) is None):
            if not (declared := [row for row in self._declared if row.name == name]):
                continue
            earlier = Counter(
                one.conditions
                for one in self.measurements
                if self.first_change(one) < declared[0].change and self.standard.matches(one.conditions)
            )
            for value in {getattr(one, name) for row in declared for one in levels(name, row.words)} - {None}:
                if (
                    2 * sum(count for one, count in earlier.items() if one.has(name, value))
                    <= earlier.total()
                ):
                    found.add((name, value))
        return found

    def grown(self, growth: Growth) -> "Snapshot":
        """The same records, with a pool that has gained this."""
        grown = self._afresh()
        grown.pool = self.pool.grown(growth)
        return grown

    def including(self, new: Sequence[Record], confirmed: Sequence[Measurement] = ()) -> "Snapshot":
        """The snapshot as it would stand after one more change, with these records and confirmations."""
        later = self._afresh()
        later.versions, change = dict(self.versions), len(self.changes) + 1
        for record in new:
            later.versions[record.number] = [
                *self.versions.get(record.number, []),
                replace(record, change=change),
            ]
        later._confirmed = self._confirmed | {(record.number, record.value) for record in confirmed}
        return later

    def _afresh(self) -> "Snapshot":
        """A copy that has worked nothing out yet."""
        fresh = copy(self)
        for name, member in vars(Snapshot).items():
            if isinstance(member, cached_property):
                vars(fresh).pop(name, None)
        return fresh

    @property
    def round(self) -> int:
        return len(self.rounds)

    @cached_property
    def live(self) -> list[Record]:
        """The current version of every record that is not retracted, other labs' included."""
        return [versions[-1] for versions in self.versions.values() if not versions[-1].retracted]

    @cached_property
    def own(self) -> dict[int, list[Record]]:
        """This lab's live records, by candidate."""
        by_candidate: dict[int, list[Record]] = {}
        for record in self.live:
            if not record.sample.source and record.sample.candidate:
                by_candidate.setdefault(record.sample.candidate, []).append(record)
        return by_candidate

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [record for record in self.live if isinstance(record, kind)]

    @cached_property
    def measurements(self) -> list[Measurement]:
        """This lab's live values of candidates, under any conditions."""
        return [one for one in self.of_kind(Measurement) if one.sample.candidate and not one.sample.source]

    @cached_property
    def controls(self) -> list[Measurement]:
        return [one for one in self.of_kind(Measurement) if not one.sample.source and self.control(one)]

    @cached_property
    def instructive(self) -> list[Measurement]:
        """What a model may learn from. A recycling run says how a sample ages, not how good it is."""
        return [run for run in self._runs if run.cycle == 1 and not self.is_held(run)]

    @cached_property
    def _runs(self) -> list[Measurement]:
        """Every live value but the controls, other labs' included."""
        return [run for run in self.of_kind(Measurement) if not self.control(run)]

    @cached_property
    def slips(self) -> dict[Measurement, Slip]:
        """The values that look like slips, and that no one has confirmed."""
        # A raw assay gives its loading to the milligram, which would set every run apart.
        setting_of = cache(lambda conditions: replace(conditions, loading=None))
        values = [
            Value(
                number=run.number,
                value=0.0 if run.bound else run.value,
                material=run.sample.candidate or run.sample.structure,
                entry=self._entered(run),
                source=run.sample.source,
                # Another lab's rows have too many set-ups for each to be a yardstick.
                setting=None if run.sample.source else setting_of(run.conditions),
                cycle=run.cycle,
                is_confirmed=(run.number, run.value) in self._confirmed,
            )
            for run in self._runs
        ]
        if usual := self.problem.quantity.usual:
            found = among_rates(values, usual)
        else:
            found = among_numbers(values, maximize=self.problem.objective.maximize)
        return {run: found[run.number] for run in self._runs if run.number in found}

    def _entered(self, run: Measurement) -> int:
        """The change that gave a record its value."""
        versions = self.versions[run.number]
        return next(version.change for version in versions if getattr(version, "value", None) == run.value)

    @cached_property
    def _held(self) -> set[int]:
        return {run.number for run, slip in self.slips.items() if slip.is_held}

    def is_held(self, record: Record) -> bool:
        """Whether a value is left out of the best so far and of the model until it is confirmed."""
        return record.number in self._held

    def ranks(self, record: Record) -> TypeGuard[Measurement]:
        """Whether a record `counts`, and is believed."""
        return self.counts(record) and not self.is_held(record)

    def control(self, record: Record) -> str:
        """What makes a run a control, which trains nothing and is never best. The standard never does."""
        if not (record.sample.candidate or record.sample.source):
            return "not a candidate"
        control, usual = map(self.problem.reaction.control, (record.conditions, self.standard))
        return "" if control == usual else control

    def counts(self, record: Record) -> TypeGuard[Measurement]:
        """Whether a record says how good a candidate is: a fresh run of ours, under the standard."""
        ours = isinstance(record, Measurement) and record.cycle == 1 and not record.sample.source
        return ours and record.sample.candidate is not None and self.is_standard(record.conditions)

    def filled_in(self, stated: Conditions) -> Conditions:
        """What this lab leaves unstated is its standard."""
        if stated != Conditions():
            self.problem.need_conditions()
        return stated.beside(self.standard).over(self.standard)

    @cached_property
    def measured(self) -> set[int]:
        return {number for number, records in self.own.items() if any(map(self.counts, records))}

    @cached_property
    def failures(self) -> list[FailedSynthesis]:
        """This lab's chemical failures, since each candidate's last retry."""
        return [
            one
            for one in self.of_kind(FailedSynthesis)
            if one.chemical
            and not one.sample.source
            and self.first_change(one) > self.retried.get(one.sample.candidate or 0, 0)
        ]

    @cached_property
    def failed(self) -> set[int]:
        """Candidates with such a failure, unless its screen, or a later sample, gave crystals."""
        screened = {(task.candidate, task.sample.casefold()) for task in self.tasks if task.kind == RECIPE}

        def stands(failure: FailedSynthesis) -> bool:
            number, name = failure.sample.candidate or 0, failure.sample.name.casefold()
            return not any(
                self.first_change(one) >= self.first_change(failure)
                or {(number, name), (number, one.sample.name.casefold())} <= screened
                for one in self.crystals(number)
            )

        return {one.sample.candidate or 0 for one in self.failures if stands(one)}

    def crystals(self, number: int) -> list[Synthesis]:
        """The record of each sample whose latest outcome is crystalline."""
        latest = {
            one.sample.name.casefold(): one
            for one in self.own.get(number, [])
            if (isinstance(one, Synthesis) and one.grade is not None)
            or (isinstance(one, FailedSynthesis) and one.chemical)
        }
        return [one for one in latest.values() if isinstance(one, Synthesis) and one.grade == CRYSTALLINE]

    def unassayed(self, number: int) -> Sample | None:
        """A crystalline powder of a candidate whose rates, if any, are all of poorer ones."""
        if not (crystals := self.crystals(number)):
            return None
        records = self.own[number]
        graded = {one.sample.name.casefold() for one in records if isinstance(one, Synthesis) and one.grade}
        poor = graded - {one.sample.name.casefold() for one in crystals}
        assayed = {one.sample.name.casefold() for one in records if self.counts(one)}
        return crystals[-1].sample if assayed <= poor else None

    @cached_property
    def latest_proposal(self) -> dict[int, Proposal]:
        return {proposal.candidate: proposal for proposal in self.proposals.values()}

    @cached_property
    def pending(self) -> dict[int, Proposal]:
        """The proposals that still wait for an outcome, by candidate."""
        answered = {record.proposal for record in self.of_kind(FailedSynthesis)} | {
            record.proposal
            for record in self.of_kind(Measurement)
            if self.counts(record) or (record.standard and self.control(record) != "dark")
        }
        return {
            number: proposal
            for number, proposal in self.latest_proposal.items()
            if proposal.id not in answered and proposal.id not in self.cancelled
        }

    @cached_property
    def started(self) -> set[int]:
        """The candidates that have cost a synthesis, or are about to."""
        return {one.sample.candidate or 0 for one in self.measurements} | {*self.failed, *self.pending}

    @cached_property
    def pending_tasks(self) -> list[Task]:
        """The assays and recipes that still wait for an outcome."""
        return [
            task
            for task in self.tasks
            if task.id not in self.dropped
            and not any(
                self.first_change(record) > task.change and answers(record, task)
                for record in self.own.get(task.candidate, [])
            )
        ]

    @cached_property
    def asked(self) -> set[int]:
        """The numbers of the records that a proposed assay or recipe led to."""
        found: set[int] = set()
        for task in (one for one in self.tasks if one.id not in self.dropped):
            later = (one for one in self.own.get(task.candidate, []) if self.first_change(one) > task.change)
            is_done, goes_on = False, task.kind in (CYCLING, RECIPE)
            for record in (one for one in later if belongs(one, task)):
                if not is_done or (goes_on and answers(record, task)):
                    found.add(record.number)
                is_done |= answers(record, task)
        return found

    @property
    def barred(self) -> list[Proposal | Task]:
        """The pending work on candidates that have been excluded since."""
        waiting: list[Proposal | Task] = [*self.pending.values(), *self.pending_tasks]
        return [one for one in waiting if self.excluded[one.candidate - 1]]

    def owner(self, number: int) -> str | None:
        """A claim lapses with the work that was pending when it was made."""
        claim, waiting = self.claims.get(number), [self.pending.get(number), *self.pending_tasks]
        is_live = claim and any(
            one and one.candidate == number and one.change < claim.change for one in waiting
        )
        return claim.owner or None if claim and is_live else None

    def check_version(self, number: int | None, version: int | None) -> None:
        """Refuse to go on if a record has changed since this `version` of it was looked at."""
        if version is None:
            return
        if number is None:
            raise LabError("A version is of one record.", "Give its number with $record.")
        if (versions := self.versions.get(number)) and len(versions) != version:
            now, who = versions[-1], self.changes[versions[-1].change].who
            done = "retracted" if now.retracted else "changed"
            cause = f"{who} has {done} record {number} meanwhile, and it now reads {now}."
            raise Conflict(cause, "Look at it again before you correct it.")

    def first_change(self, record: Record) -> int:
        return self.versions[record.number][0].change

    def placed(self, record: Kind, number: int) -> Kind:
        """`record` under its number, in the round that proposed its candidate, or else the latest round."""
        if record.sample.source:
            return replace(record, number=number)
        proposal = self.latest_proposal.get(record.sample.candidate or 0)
        round, answers = (proposal.round, proposal.id) if proposal else (self.round, None)
        return self.judged(record, number=number, round=round, proposal=answers)

    def judged(self, record: Kind, **changes: Any) -> Kind:
        """`record` with `changes`, and marked as being under today's standard or not."""
        record = replace(record, **changes)
        return replace(record, standard=self.counts(record)) if isinstance(record, Measurement) else record

    def mean(self, records: list[Measurement]) -> Mean:
        number, bound = records[0].sample.candidate or 0, "<" if any(one.bound for one in records) else None
        value, caution = fmean(one.value for one in records), decay(self, number)
        return Mean(self.pool.candidate(number), value, bound, len(records), number, caution)

    def ranking(self, through_round: int | None = None) -> list[Mean]:
        """Candidates by their mean value, best first. Limits alone give no rank, unless low is good."""
        return [self.mean(records) for records in self._ranked(through_round)]

    def best(self, through_round: int | None = None) -> Mean | None:
        return next(map(self.mean, self._ranked(through_round)), None)

    def _ranked(self, through_round: int | None) -> list[list[Measurement]]:
        grouped, maximize = defaultdict(list), self.problem.objective.maximize
        for record in filter(self.ranks, self.measurements):
            if through_round is None or record.round <= through_round:
                grouped[record.sample.candidate].append(record)
        ranked = [some for some in grouped.values() if not (maximize and all(one.bound for one in some))]

        def merit(records: list[Measurement]) -> tuple[float, bool]:
            return fmean(one.value for one in records), not any(one.bound for one in records)

        return sorted(ranked, key=merit, reverse=maximize)

    def state(self, number: int) -> str:
        for name, members in (
            ("pending", self.pending),
            ("measured", self.measured),
            ("failed", self.failed),
        ):
            if number in members:
                return name
        if self.excluded[number - 1]:
            return "excluded"
        if not self._proposable[number - 1]:
            return self.pool.never_proposed
        if self.unobtainable[number - 1]:
            return "unavailable"
        return "open" if self.eligible[number - 1] else "twin"

    def states(self, numbers: np.ndarray) -> np.ndarray:
        """(n,) `state` of each. It is asked once for all that are closed for the same reasons."""
        at, touched = numbers - 1, np.isin(numbers, [*self.pending, *self.measured, *self.failed])
        flags = self.eligible, self.excluded, self.unobtainable, self._proposable
        reasons = sum(flag[at] * np.int8(2**bit) for bit, flag in enumerate(flags))
        states = np.empty(len(numbers), dtype=object)
        for reason in np.flatnonzero(np.bincount(reasons)):
            if len(alike := np.flatnonzero((reasons == reason) & ~touched)):
                states[alike] = self.state(numbers[alike[0]])
        states[touched] = [self.state(number) for number in numbers[touched].tolist()]
        return states

    @cached_property
    def eligible(self) -> np.ndarray:
        """(size,) bool: what may be proposed."""
        eligible = self._proposable & ~self.excluded & ~self.unobtainable
        return self.pool.without(eligible, np.array([*self.pending, *self.measured, *self.failed], dtype=int))

    @cached_property
    def excluded(self) -> np.ndarray:
        """(size,) bool"""
        pool = self.pool
        subjects: dict[str, set[str]] = defaultdict(set)
        for exclusion in self.exclusions:
            subjects[exclusion.kind].add(exclusion.subject)
        banned = np.array([monomer.key in subjects["monomer"] for monomer in pool.monomers], dtype=bool)
        for pattern in subjects["substructure"]:
            from coflab.chem.molecules import matches

            banned |= matches([monomer.smiles for monomer in pool.monomers], pattern)
        excluded = self._made_with(banned)
        for name, labels in pool.categories(pool.numbers).items() if subjects["monomer"] else ():
            excluded |= np.isin(f"{name}=" + labels, [*subjects["monomer"]])
        excluded[[int(number) - 1 for number in subjects["candidate"]]] = True
        return excluded

    @cached_property
    def unobtainable(self) -> np.ndarray:
        """(size,) bool: needs a monomer that the stock list says cannot be had."""
        lacking = {key for key, entry in self.stock.items() if entry.status == "unavailable"}
        return self._made_with(np.array([m.key in lacking for m in self.pool.monomers], dtype=bool))

    @cached_property
    def _proposable(self) -> np.ndarray:
        return self.pool.proposable()

    def _made_with(self, monomers: np.ndarray) -> np.ndarray:
        if not monomers.any():
            return np.zeros(self.pool.size, dtype=bool)
        return monomers[self.pool.members(self.pool.numbers)].any(axis=1)
