"""Recording and correcting the result of a quick test, which is kept apart from the full values."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real

from coflab.arguments import Id, checked_text
from coflab.db.rows import Well, WellReading
from coflab.domain.plates import NO_SOLID, QuickResult, parse_quick
from coflab.domain.reactions import Reaction
from coflab.domain.records import QuickTest, Sample
from coflab.domain.spelling import keyword
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import headline
from coflab.loop.outputs.record_outputs import Recorded
from coflab.loop.records.entries import entry_of
from coflab.loop.state.quick_tests import (
    find_tier,
    proposal_of,
    quick_results,
    unanswered_tests,
    waiting_wells,
)
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.problem import Problem
from coflab.wording import counted


def record_quick(
    transactions: Transactions,
    id: Id,
    value: object,
    tier: str,
    *,
    sample: str = "",
    note: str = "",
    replicate: bool = False,
    others: Mapping[str, object] | None = None,
) -> Recorded:
    """Store one quick test's `value`, which may be "no solid".

    `others` are the options of a full record, by name. Any that was given is refused rather than dropped.
    """
    for name, given in (others or {}).items():
        is_empty = given is None or (isinstance(given, str | Mapping) and len(given) == 0)
        if not is_empty:
            fix = f"Leave out ${name}. For absorbances, use `lab import FILE $tier NAME`."
            raise LabError("A quick test has one result, and no other details than a sample and a note.", fix)
    sample, note = checked_text(sample, "sample name"), checked_text(note, "note")
    with transactions.unless_simulated().write() as (snapshot, store):
        found = find_tier(snapshot, tier)
        result = read_quick(snapshot.problem, found.unit, value)
        snapshot, notes = transactions.admit(snapshot, store, id)
        number = snapshot.pool.find(id)
        test = QuickTest(
            sample=Sample(number, sample), tier=found.name, value=result.value, bound=result.bound, note=note
        )
        well = next((well for well in waiting_wells(snapshot, found.name) if well.candidate == number), None)
        if well and not sample:
            test = replace(test, sample=sample_in(well))
        if not (replicate or well):
            _refuse_repeat(snapshot, test)
        test = placed(snapshot, test, len(snapshot.versions) + 1)
        change = transactions.log(store, "record", f"{snapshot.pool.label(number)}: {test}")
        store.append_records([test], change)
        if well:
            store.append([WellReading(well.plate, well.well, test.number, test.value)])
        after = Snapshot(store, snapshot.pool)
    notes += after.pool.remarks(number)
    return Recorded(entry=entry_of(after, test), best=after.best(), headline=headline(after), notes=notes)


def sample_in(well: Well) -> Sample:
    """Return the sample that was made in a well, which is named after it."""
    return Sample(well.candidate, f"plate {well.plate}, {well.well}")


def corrected(snapshot: Snapshot, old: QuickTest, value: object) -> QuickTest:
    """Return a test with a new result."""
    tier = snapshot.tiers.get(old.tier)
    unit = tier.unit if tier else ""
    result = read_quick(snapshot.problem, unit, value)
    return replace(old, value=result.value, bound=result.bound)


def record_of(transactions: Transactions, id: Id | None, record: int | None, tier: str | None) -> int | None:
    """Return the number of the record that is meant: the given one, or a candidate's only one of a tier."""
    if tier is None:
        return record
    snapshot = transactions.read()
    tests = [test for test in of_tier(snapshot, tier) if record in (None, test.number)]
    if id is not None:
        tests = [test for test in tests if test.sample.candidate == snapshot.pool.find(id)]
    if len(tests) == 1 and (id is not None or record is not None):
        return tests[0].number
    cause = f"{counted(len(tests), 'live result')} of that tier could be meant."
    raise LabError(cause, "`lab history $tier NAME` lists their numbers. Give one with $record.")


def of_tier(snapshot: Snapshot, tier: str) -> list[QuickTest]:
    """Return the live results of the tier of that name, even if it has been removed."""
    tests = [test for test in snapshot.of_kind(QuickTest) if keyword(test.tier) == keyword(tier)]
    return tests or quick_results(snapshot, find_tier(snapshot, tier).name)


def reaction_of(problem: Problem) -> Reaction | None:
    """Return the reaction whose product the quick tests measure, or None for a user's own pool."""
    if not problem.quantity.has_units:
        return None
    return problem.reaction


def read_quick(problem: Problem, unit: str, value: object) -> QuickResult:
    """Read a quick test's result from a number or from text, and convert it to its tier's `unit`."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        return parse_quick(repr(float(value)), unit, reaction_of(problem), decimal=".")
    if isinstance(value, str) and value.strip():
        return parse_quick(checked_text(value, "value"), unit, reaction_of(problem))
    if value is None:
        cause = "There is no value."
    else:
        cause = f"{value!r} is not the result of a test."
    raise LabError(cause, f'Give a finite number, or "{NO_SOLID}".')


def placed(snapshot: Snapshot, test: QuickTest, number: int) -> QuickTest:
    """Return the test with its record number, in the round that asked for it or else in the latest."""
    test = replace(test, number=number, proposal=None)
    if proposal := proposal_of(snapshot, test):
        return replace(test, round=proposal.round)
    return replace(test, round=snapshot.round)


def _refuse_repeat(snapshot: Snapshot, test: QuickTest) -> None:
    """Refuse the very result that is stored already, unless a round has asked for the test again since."""
    for old in quick_results(snapshot, test.tier):
        is_same_sample = test.sample in (old.sample, old.sample._replace(name=""))
        if is_same_sample and old.finding == test.finding:
            if proposal_of(snapshot, test) in unanswered_tests(snapshot):
                return
            label = snapshot.pool.subject(test.sample).label
            raise LabError(
                f"{label} already has this very record ({old}, record {old.number}).",
                "If this is a second test with the same result, add $replicate.",
            )
