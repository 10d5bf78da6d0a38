"""The campaign as it stood at one moment, and the state of each candidate that follows from it.

The rules for slips, recycling runs, varied conditions and tasks are functions of plain values in the modules
beside this one. The snapshot only hands them its records, and keeps their answers.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from statistics import fmean
from typing import Any, TypeGuard, TypeVar

import numpy as np

from coflab.db import rows
from coflab.db.rows import Proposal, Task
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.domain.properties import RETENTION
from coflab.domain.recipes import CRYSTALLINE
from coflab.domain.records import FailedSynthesis, Measurement, Property, Record, Sample, Synthesis
from coflab.errors import Conflict, LabError
from coflab.loop.outputs.common import Mean
from coflab.loop.state.cycling import Retention, describe_decay, find_retentions
from coflab.loop.state.likely_slips import Slip, Value, among_numbers, among_rates
from coflab.loop.state.tasks import CYCLING, RECIPE, answers, belongs, is_variation, varied_values
from coflab.pool.base import Growth, Pool

Kind = TypeVar("Kind", bound=Record)


class Snapshot:
    """Everything that a campaign's file held in one transaction. It does not change afterwards.

    Candidates go by their number, from 1, so an array over the pool has candidate `n` at index `n - 1`.
    """

    def __init__(self, store: Store, pool: Pool) -> None:
        self.pool = pool
        self.problem = pool.problem
        self.standards = store.standards()
        self.standard = self.standards[-1]
        self.changes = {change.id: change for change in store.read(rows.Change)}
        self.rounds = store.read(rows.Round)
        self.proposals = {proposal.id: proposal for proposal in store.read(Proposal)}
        self.cancelled = {row.proposal: row.change for row in store.read(rows.Cancellation)}
        self.retried = {row.candidate: row.change for row in store.read(rows.Retry)}
        self._confirmed = {(row.record, row.value) for row in store.read(rows.Confirmation)}
        stock = {row.monomer: row for row in store.read(rows.Stock)}
        self.stock = {key: entry for key, entry in stock.items() if not entry.removed}
        self.revision = store.revision()
        self.claims = {row.candidate: row for row in store.read(rows.Claim)}
        plans = store.read(rows.ExperimentPlan)
        self.planned: int | None = None
        if plans:
            self.planned = plans[-1].experiments
        self.tasks = store.read(rows.Task)
        self.dropped = {row.task for row in store.read(rows.DroppedTask)}
        tiers = {row.name: row for row in store.read(rows.Tier)}
        self.tiers = {name: tier for name, tier in tiers.items() if not tier.removed}
        self.quick_proposals = store.read(rows.QuickProposal)
        self.dropped_tests = {row.test for row in store.read(rows.DroppedTest)}
        plates = {row.number: row for row in store.read(rows.Plate)}
        self.plates = {number: plate for number, plate in plates.items() if not plate.removed}
        self.wells = store.read(rows.Well)
        self.readings = {(row.plate, row.well): row for row in store.read(rows.WellReading)}
        self._declared = store.read(rows.Variation)
        self.variations = {row.name: row.words for row in self._declared}
        self.house_recipes = store.read(rows.HouseRecipe)
        self.calibrations = {row.name: row for row in store.read(rows.Calibration)}
        latest = {(row.kind, row.subject): row for row in store.read(rows.Exclusion)}
        self.exclusions = [row for row in latest.values() if not row.lifted]
        switches = {row.rule: row.active for row in store.read(rows.RuleSwitch)}
        self.rules_off = {rule for rule, active in switches.items() if not active}
        self._records = store.records()  # Every version, oldest first.

    @cached_property
    def versions(self) -> dict[int, list[Record]]:
        """Every version of every record by the record's number, oldest first."""
        versions: dict[int, list[Record]] = {}
        for record in self._records:
            versions.setdefault(record.number, []).append(record)
        return versions

    @cached_property
    def _first_versions(self) -> dict[int, Record]:
        return {record.number: record for record in reversed(self._records)}

    @cached_property
    def is_standard(self) -> Callable[[Conditions], bool]:
        """A cached test of whether a run under some conditions counts as under the standard."""
        # It does not refer to the snapshot, whose records can then be freed as soon as it is dropped.
        standard, varied = self.standard, self._varied
        return cache(lambda run: standard.matches(run) and not is_variation(run, standard, varied))

    def is_variation(self, conditions: Conditions) -> bool:
        """Return whether these set something that the standard leaves open, and that this lab varies."""
        return is_variation(conditions, self.standard, self._varied)

    @cached_property
    def _varied(self) -> set[tuple[str, str | float]]:
        return varied_values(self.measurements, self.standard, self._declared, self.first_change)

    def grown(self, growth: Growth) -> "Snapshot":
        """Return a snapshot of the same records, with a pool that has gained `growth`."""
        grown = self._uncached_copy()
        grown.pool = self.pool.grown(growth)
        return grown

    def under(self, standard: Conditions) -> "Snapshot":
        """Return the snapshot as it would be with another standard."""
        later = self._uncached_copy()
        later.standards = [*self.standards, standard]
        later.standard = standard
        return later

    def including(self, new: Sequence[Record], confirmed: Sequence[Measurement] = ()) -> "Snapshot":
        """Return the snapshot as it would be after one change that adds these records and confirmations."""
        later = self._uncached_copy()
        later._records = list(self._records)
        change = self.next_change
        for record in new:
            if record.change == change:
                later._records.append(record)
            else:
                later._records.append(replace(record, change=change))
        later._confirmed = self._confirmed | {(record.number, record.value) for record in confirmed}
        return later

    def _uncached_copy(self) -> "Snapshot":
        """Return a shallow copy that has forgotten all its cached properties."""
        fresh = copy(self)
        for name, member in vars(Snapshot).items():
            if isinstance(member, cached_property):
                vars(fresh).pop(name, None)
        return fresh

    @property
    def next_change(self) -> int:
        """The id that the next change will get."""
        return len(self.changes) + 1

    @property
    def round(self) -> int:
        """The number of the latest round, which is 0 before the first."""
        return len(self.rounds)

    @cached_property
    def live(self) -> list[Record]:
        """The current version of every record that is not retracted, other labs' included."""
        latest = {record.number: record for record in self._records}
        return [record for record in latest.values() if not record.retracted]

    @cached_property
    def own(self) -> dict[int, list[Record]]:
        """This lab's live records, by candidate."""
        by_candidate: dict[int, list[Record]] = {}
        for record in self.live:
            if not record.sample.source and record.sample.candidate:
                by_candidate.setdefault(record.sample.candidate, []).append(record)
        return by_candidate

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        """Return the live records of one type, other labs' included."""
        return [record for record in self.live if isinstance(record, kind)]

    @cached_property
    def measurements(self) -> list[Measurement]:
        """This lab's live values of candidates, under any conditions."""
        return [run for run in self.of_kind(Measurement) if run.sample.candidate and not run.sample.source]

    @cached_property
    def controls(self) -> list[Measurement]:
        """This lab's live control runs: blanks, reference catalysts, and runs without light or gas."""
        return [run for run in self.of_kind(Measurement) if not run.sample.source and self.control(run)]

    @cached_property
    def instructive(self) -> list[Measurement]:
        """The values that a model may learn from: no controls, held slips or later cycles.

        A recycling run says how a sample ages, not how good it is.
        """
        return [run for run in self._runs if run.cycle == 1 and not self.is_held(run)]

    @cached_property
    def _runs(self) -> list[Measurement]:
        """Every live value but the controls, other labs' included."""
        return [run for run in self.of_kind(Measurement) if not self.control(run)]

    @cached_property
    def slips(self) -> dict[Measurement, Slip]:
        """The values that look like slips, and that no one has confirmed."""
        # A raw assay gives its loading to the milligram, which would set every run apart.
        # Settings go by number, which is many times quicker to compare.
        settings: dict[Conditions, int] = {}
        setting_of = cache(lambda stated: settings.setdefault(replace(stated, loading=None), len(settings)))
        values = []
        for run in self._runs:
            setting = None  # Another lab's rows have too many set-ups for each to be a yardstick.
            if not run.sample.source:
                setting = setting_of(run.conditions)
            values.append(
                Value(
                    number=run.number,
                    value=0.0 if run.bound else run.value,
                    material=run.sample.candidate or run.sample.structure,
                    entry=self._entered(run),
                    source=run.sample.source,
                    setting=setting,
                    cycle=run.cycle,
                    is_confirmed=(run.number, run.value) in self._confirmed,
                )
            )
        if usual := self.problem.quantity.usual:
            found = among_rates(values, usual)
        else:
            found = among_numbers(values, maximize=self.problem.objective.maximize)
        return {run: found[run.number] for run in self._runs if run.number in found}

    def _entered(self, run: Measurement) -> int:
        """Return the change that gave a record its present value."""
        if run is self._first_versions[run.number]:
            return run.change
        versions = self.versions[run.number]
        return next(version.change for version in versions if getattr(version, "value", None) == run.value)

    @cached_property
    def _held(self) -> set[int]:
        return {run.number for run, slip in self.slips.items() if slip.is_held}

    def is_held(self, record: Record) -> bool:
        """Return whether a value is left out of the best so far and of the model until it is confirmed."""
        return record.number in self._held

    def ranks(self, record: Record) -> TypeGuard[Measurement]:
        """Return whether a record `counts` for the best so far, and is not held as a likely slip."""
        return self.counts(record) and not self.is_held(record)

    def control(self, record: Record) -> str:
        """Return what makes a run a control, or "" if it is not one.

        A control trains nothing and is never best. If the standard is itself dark, a dark run is no control.
        """
        if not (record.sample.candidate or record.sample.source):
            return "not a candidate"
        reaction = self.problem.reaction
        control = reaction.control(record.conditions)
        if control and control == reaction.control(self.standard):
            return ""
        return control

    def counts(self, record: Record) -> TypeGuard[Measurement]:
        """Return whether a record says how good a candidate is: our own first cycle, under the standard."""
        return isinstance(record, Measurement) and self.would_count(
            record.sample, record.conditions, record.cycle
        )

    def would_count(self, sample: Sample, conditions: Conditions, cycle: int) -> bool:
        """Return whether a value of this sample, under these conditions and in this cycle, `counts`."""
        is_ours = sample.candidate is not None and not sample.source
        return is_ours and cycle == 1 and self.is_standard(conditions)

    def filled_in(self, stated: Conditions) -> Conditions:
        """Return the conditions of one of this lab's runs, with what it left unstated taken from the
        standard.
        """
        if stated != Conditions():
            self.problem.need_conditions()
        return stated.beside(self.standard).over(self.standard)

    @cached_property
    def measured(self) -> set[int]:
        """The candidates that have a value from this lab under the standard conditions."""
        return {number for number, records in self.own.items() if any(map(self.counts, records))}

    @cached_property
    def failures(self) -> list[FailedSynthesis]:
        """This lab's chemical failures, since each candidate's last retry."""
        return [
            failure
            for failure in self.of_kind(FailedSynthesis)
            if failure.chemical
            and not failure.sample.source
            and self.first_change(failure) > self.retried.get(failure.sample.candidate or 0, 0)
        ]

    @cached_property
    def failed(self) -> set[int]:
        """The candidates that have a chemical failure, and no crystalline sample to make up for it.

        A sample makes up for a failure if it came no earlier, or if both were in a screen of recipes.
        """
        screened = {(task.candidate, task.sample.casefold()) for task in self.tasks if task.kind == RECIPE}

        def is_made_up_for(failure: FailedSynthesis) -> bool:
            number = failure.sample.candidate or 0
            was_screened = (number, failure.sample.name.casefold()) in screened
            return any(
                self.first_change(success) >= self.first_change(failure)
                or (was_screened and (number, success.sample.name.casefold()) in screened)
                for success in self.crystals(number)
            )

        return {failure.sample.candidate or 0 for failure in self.failures if not is_made_up_for(failure)}

    def crystals(self, number: int) -> list[Synthesis]:
        """Return the record of each of a candidate's samples whose latest outcome is crystalline."""
        latest = {
            record.sample.name.casefold(): record
            for record in self.own.get(number, [])
            if (isinstance(record, Synthesis) and record.grade is not None)
            or (isinstance(record, FailedSynthesis) and record.chemical)
        }
        return [
            record
            for record in latest.values()
            if isinstance(record, Synthesis) and record.grade == CRYSTALLINE
        ]

    def unassayed(self, number: int) -> Sample | None:
        """Return a candidate's crystalline sample if its rates, if any, are all of poorer samples."""
        if not (crystals := self.crystals(number)):
            return None
        records = self.own[number]
        graded = {
            record.sample.name.casefold()
            for record in records
            if isinstance(record, Synthesis) and record.grade
        }
        poor = graded - {record.sample.name.casefold() for record in crystals}
        assayed = {record.sample.name.casefold() for record in records if self.counts(record)}
        if assayed <= poor:
            return crystals[-1].sample
        return None

    @cached_property
    def latest_proposal(self) -> dict[int, Proposal]:
        """The last proposal of each candidate that has ever had one."""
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
        return {run.sample.candidate or 0 for run in self.measurements} | {*self.failed, *self.pending}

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
        numbers: set[int] = set()
        for task in self.tasks:
            if task.id in self.dropped:
                continue
            takes_several = task.kind in (CYCLING, RECIPE)
            is_done = False
            for record in self.own.get(task.candidate, []):
                if self.first_change(record) <= task.change or not belongs(record, task):
                    continue
                if not is_done or (takes_several and answers(record, task)):
                    numbers.add(record.number)
                is_done |= answers(record, task)
        return numbers

    @property
    def barred(self) -> list[Proposal | Task]:
        """The pending work on candidates that have been excluded since."""
        waiting: list[Proposal | Task] = [*self.pending.values(), *self.pending_tasks]
        return [work for work in waiting if self.excluded[work.candidate - 1]]

    def owner(self, number: int) -> str | None:
        """Return who has claimed a candidate. A claim lapses with the work that was pending at the time."""
        claim = self.claims.get(number)
        if claim is None:
            return None
        for work in [self.pending.get(number), *self.pending_tasks]:
            if work and work.candidate == number and work.change < claim.change:
                return claim.owner or None
        return None

    def check_version(self, number: int | None, version: int | None) -> None:
        """Refuse to go on if a record has changed since this `version` of it was looked at."""
        if version is None:
            return
        if number is None:
            raise LabError("A version is of one record.", "Give its number with $record.")
        if (versions := self.versions.get(number)) and len(versions) != version:
            now = versions[-1]
            who = self.changes[now.change].who
            done = "retracted" if now.retracted else "changed"
            cause = f"{who} has {done} record {number} meanwhile, and it now reads {now}."
            raise Conflict(cause, "Look at it again before you correct it.")

    def first_change(self, record: Record) -> int:
        """Return the id of the change that first stored a record. Ids rise with time."""
        return self._first_versions[record.number].change

    def placed(self, record: Kind, number: int, **placing: Any) -> Kind:
        """Return `record` with its number, in the round that proposed its candidate or else the latest.

        `placing` gives further fields, such as its `change`.
        """
        if not record.sample.source:
            placing["round"], placing["proposal"] = self.round_and_proposal(record.sample)
            if isinstance(record, Measurement):
                placing["standard"] = self.counts(record)
        return replace(record, number=number, **placing)

    def round_and_proposal(self, sample: Sample) -> tuple[int, int | None]:
        """Return the round that a new finding about a sample joins, and the proposal that it answers."""
        if sample.source:
            return 0, None
        proposal = self.latest_proposal.get(sample.candidate or 0)
        if proposal:
            return (proposal.round, proposal.id)
        return (self.round, None)

    def judged(self, record: Kind, **changes: Any) -> Kind:
        """Return `record` with `changes`, and marked as being under today's standard or not."""
        record = replace(record, **changes)
        if isinstance(record, Measurement):
            return replace(record, standard=self.counts(record))
        return record

    def mean(self, records: list[Measurement]) -> Mean:
        """Return the mean of one candidate's values. It is an upper limit if any of them is."""
        number = records[0].sample.candidate or 0
        is_limit = any(record.bound for record in records)
        return Mean(
            candidate=self.pool.candidate(number),
            value=fmean(record.value for record in records),
            bound="<" if is_limit else None,
            count=len(records),
            number=number,
            decay=self._decay(number),
        )

    def retentions(self, number: int) -> list[Retention]:
        """Return how much of its rate a candidate kept in each of its series of recycling runs."""
        runs = [
            record
            for record in self.own.get(number, [])
            if isinstance(record, Measurement) and not self.is_held(record) and not self.control(record)
        ]
        return find_retentions(runs, self.is_standard, self.first_change)

    def _decay(self, number: int) -> str | None:
        typed = [
            record
            for record in self.own.get(number, [])
            if isinstance(record, Property)
            and (record.quantity, record.unit) == (RETENTION, "%")
            and not self.control(record)
        ]
        return describe_decay(self.retentions(number), typed, self.is_standard)

    def ranking(self, through_round: int | None = None) -> list[Mean]:
        """Return the candidates' means, best first.

        One with only upper limits has no rank, unless low is good.
        """
        if through_round not in self._rankings:
            self._rankings[through_round] = list(map(self.mean, self.ranked_runs(through_round).values()))
        return list(self._rankings[through_round])

    def best(self, through_round: int | None = None) -> Mean | None:
        """Return the best mean so far, or as of `through_round`. It is None until a candidate has a rank."""
        return next(map(self.mean, self.ranked_runs(through_round).values()), None)

    def ranked_runs(self, through_round: int | None = None) -> Mapping[int, list[Measurement]]:
        """Return the values behind `ranking` by candidate, in its order. This describes no candidate."""
        if through_round not in self._ranked_runs:
            ranked = self._ranked(through_round)
            self._ranked_runs[through_round] = {runs[0].sample.candidate or 0: runs for runs in ranked}
        return self._ranked_runs[through_round]

    @cached_property
    def _rankings(self) -> dict[int | None, list[Mean]]:
        return {}

    @cached_property
    def _ranked_runs(self) -> dict[int | None, dict[int, list[Measurement]]]:
        return {}

    def _ranked(self, through_round: int | None) -> list[list[Measurement]]:
        maximize = self.problem.objective.maximize
        by_candidate = defaultdict(list)
        for record in filter(self.ranks, self.measurements):
            if through_round is None or record.round <= through_round:
                by_candidate[record.sample.candidate].append(record)
        groups = list(by_candidate.values())
        if maximize:
            groups = [runs for runs in groups if not all(run.bound for run in runs)]

        def merit(runs: list[Measurement]) -> tuple[float, bool]:
            return fmean([run.value for run in runs]), not any(run.bound for run in runs)

        return sorted(groups, key=merit, reverse=maximize)

    def state(self, number: int) -> str:
        """Return "open" if a candidate may be proposed, or else a word or two for why it may not."""
        if number in self.pending:
            return "pending"
        if number in self.measured:
            return "measured"
        if number in self.failed:
            return "failed"
        if self.excluded[number - 1]:
            return "excluded"
        if not self._proposable[number - 1]:
            return self.pool.never_proposed
        if self.unobtainable[number - 1]:
            return "unavailable"
        if self.eligible[number - 1]:
            return "open"
        return "twin"

    def states(self, numbers: np.ndarray) -> np.ndarray:
        """Return the (n,) `state` of each candidate."""
        at = numbers - 1
        touched = np.isin(numbers, [*self.pending, *self.measured, *self.failed])
        # Untouched candidates with the same flags have the same state, so it is found once for them all.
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
        """A (size,) mask of the candidates that may be proposed."""
        eligible = self._proposable & ~self.excluded & ~self.unobtainable
        return self.pool.without(eligible, np.array([*self.pending, *self.measured, *self.failed], dtype=int))

    @cached_property
    def excluded(self) -> np.ndarray:
        """A (size,) mask of the candidates that are banned, themselves or through a monomer or label."""
        pool = self.pool
        subjects: dict[str, set[str]] = defaultdict(set)
        for exclusion in self.exclusions:
            subjects[exclusion.kind].add(exclusion.subject)
        banned = np.array([monomer.key in subjects["monomer"] for monomer in pool.monomers], dtype=bool)
        for pattern in subjects["substructure"]:
            from coflab.chem.molecules import matches

            banned |= matches([monomer.smiles for monomer in pool.monomers], pattern)
        excluded = self._made_with(banned)
        if subjects["monomer"]:  # A category's label is banned as a monomer is.
            for name, labels in pool.categories(pool.numbers).items():
                excluded |= np.isin(f"{name}=" + labels, [*subjects["monomer"]])
        excluded[[int(number) - 1 for number in subjects["candidate"]]] = True
        return excluded

    @cached_property
    def unobtainable(self) -> np.ndarray:
        """A (size,) mask of the candidates that need a monomer which the stock list says cannot be had."""
        lacking = {key for key, entry in self.stock.items() if entry.status == "unavailable"}
        return self._made_with(
            np.array([monomer.key in lacking for monomer in self.pool.monomers], dtype=bool)
        )

    @cached_property
    def _proposable(self) -> np.ndarray:
        return self.pool.proposable()

    def _made_with(self, monomers: np.ndarray) -> np.ndarray:
        """Turn a mask over the monomers into a (size,) mask of the candidates that use any of them."""
        if not monomers.any():
            return np.zeros(self.pool.size, dtype=bool)
        return monomers[self.pool.members(self.pool.numbers)].any(axis=1)
