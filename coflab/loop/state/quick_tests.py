"""What a campaign's quick tests have shown, which are still to be run, and how far their plates drifted."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from coflab.db.rows import QuickProposal, Tier, Well
from coflab.domain.plates import REFERENCE, TEST
from coflab.domain.records import QuickTest
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.loop.state.snapshot import Snapshot


class QuickValue(NamedTuple):
    """One quick test of a candidate, as a model may learn from it."""

    candidate: int
    value: float  # In the tier's unit. For a result under the detection limit, it is half that limit.


class Drift(NamedTuple):
    """How one plate's values stand beside those of the average plate."""

    factor: float = 1.0
    offset: float = 0.0  # Takes the place of the factor where values may be negative.

    def corrected(self, value: float) -> float:
        """Return what the average plate would have given."""
        return (value - self.offset) / self.factor

    def __str__(self) -> str:
        if self.offset:
            return f"{self.offset:+.3g}"
        return f"× {self.factor:.2f}"


def find_tier(snapshot: Snapshot, name: object) -> Tier:
    """Return the tier of that name, in any case. None means the campaign's only tier."""
    if not snapshot.tiers:
        raise LabError(
            "This campaign has no quick tests.", "Declare one first, as in `lab tiers add plate $cost 0.1`."
        )
    tiers = [tier for tier in snapshot.tiers.values() if name is None or is_called(tier, str(name))]
    if len(tiers) == 1:
        return tiers[0]
    if name is None:
        cause = "There are several tiers."
    else:
        cause = f"There is no tier called {quoted(str(name))}."
    raise LabError(cause, f"Give $tier one of: {', '.join(snapshot.tiers)}.")


def is_called(tier: Tier, name: str) -> bool:
    """Return whether the name is this tier's, whatever its case and spacing."""
    return keyword(tier.name) == keyword(name)


def quick_results(snapshot: Snapshot, tier: str) -> list[QuickTest]:
    """Return the live results of one tier's tests of candidates, oldest first."""
    return [test for test in snapshot.of_kind(QuickTest) if test.tier == tier and test.sample.candidate]


def quick_values(snapshot: Snapshot, tier: str) -> list[QuickValue]:
    """Return the live values of one tier, oldest first. A test that gave no solid has none.

    They are corrected for the drift of their plates, as the stored values are not.
    """
    plates, corrections = _plate_of_records(snapshot), drifts(snapshot, tier)
    values = []
    for test in quick_results(snapshot, tier):
        if test.value is not None:
            drift = corrections.get(plates.get(test.number, 0), Drift())
            if test.bound and test.value > 0:
                value = test.value / 2
            else:
                value = test.value
            values.append(QuickValue(test.sample.candidate or 0, drift.corrected(value)))
    return values


def tested(snapshot: Snapshot, tier: str) -> set[int]:
    """Return the candidates that have a result of this tier, with or without a value."""
    return {test.sample.candidate or 0 for test in quick_results(snapshot, tier)}


def unanswered_tests(snapshot: Snapshot) -> list[QuickProposal]:
    """Return the proposed tests that have had no result since they were proposed, cancelled or not."""
    answered: dict[tuple[int | None, str], int] = defaultdict(int)
    for test in snapshot.of_kind(QuickTest):
        key = test.sample.candidate, test.tier
        answered[key] = max(answered[key], snapshot.first_change(test))
    latest = {(proposal.candidate, proposal.tier): proposal for proposal in snapshot.quick_proposals}
    return sorted(proposal for key, proposal in latest.items() if answered[key] < proposal.change)


def pending_tests(snapshot: Snapshot) -> list[QuickProposal]:
    """Return the proposed quick tests that are still to be run, in the order that they were proposed."""
    return [
        proposal
        for proposal in unanswered_tests(snapshot)
        if proposal.id not in snapshot.dropped_tests and not _has_lapsed(snapshot, proposal)
    ]


def _has_lapsed(snapshot: Snapshot, proposal: QuickProposal) -> bool:
    """Return whether there is no longer any point in a test, or no way to run it."""
    number = proposal.candidate
    if proposal.tier not in snapshot.tiers or snapshot.excluded[number - 1]:
        return True
    if snapshot.unobtainable[number - 1] or number in snapshot.failed:
        return True
    # A test was to say whether a synthesis is worth it, unless it was asked for beside one, to compare them.
    full = [record for record in snapshot.own.get(number, []) if snapshot.counts(record)]
    return bool(full) and all(
        snapshot.first_change(record) > proposal.change
        and (record.proposal is None or record.round > proposal.round)
        for record in full
    )


def proposal_of(snapshot: Snapshot, test: QuickTest) -> QuickProposal | None:
    """Return the latest proposal of this test that came before its result, if a round asked for it."""
    if test.number in snapshot.versions:
        stored = snapshot.first_change(test)
    else:
        stored = snapshot.next_change
    for proposal in reversed(snapshot.quick_proposals):
        is_same_test = proposal.candidate == test.sample.candidate and proposal.tier == test.tier
        if is_same_test and proposal.change < stored:
            return proposal
    return None


def wells_of(snapshot: Snapshot, tier: str) -> list[Well]:
    """Return the wells of a tier's plates, oldest plate first. Discarded plates are left out."""
    plates = {number for number, plate in snapshot.plates.items() if plate.tier == tier}
    return [well for well in snapshot.wells if well.plate in plates]


def result_of(snapshot: Snapshot, well: Well) -> QuickTest | None:
    """Return the latest version of the record of a well, which may be retracted, if it has one."""
    reading = snapshot.readings.get((well.plate, well.well))
    if not (reading and reading.record):
        return None
    record = snapshot.versions[reading.record][-1]
    if not isinstance(record, QuickTest):
        return None
    return record


def waiting_wells(snapshot: Snapshot, tier: str) -> list[Well]:
    """Return the wells of a tier's tests that have not been read, and were not cancelled."""
    return [
        well
        for well in wells_of(snapshot, tier)
        if well.role == TEST
        and (well.plate, well.well) not in snapshot.readings
        and well.proposal not in snapshot.dropped_tests
    ]


def _plate_of_records(snapshot: Snapshot) -> dict[int, int]:
    """Return the plate of each result that came from one, by the record's number."""
    return {reading.record: reading.plate for reading in snapshot.readings.values() if reading.record}


def drifts(snapshot: Snapshot, tier: str) -> dict[int, Drift]:
    """Return the drift of each of a tier's plates that shares a reference with another.

    The logarithm of a reference's value is fitted as the sum of an effect of the reference and an effect of
    the plate. If a reference averages 100 on one plate and 400 on another, their factors are 0.5 and 2. Where
    the tier has negative values, the values themselves are fitted, and the effects are offsets.
    """
    readings = []
    for well in wells_of(snapshot, tier):
        if well.role != REFERENCE:
            continue
        test = result_of(snapshot, well)
        if test and not (test.retracted or test.bound) and test.value is not None:
            readings.append((well.plate, test.sample.candidate or 0, test.value))
    if not readings:
        return {}
    is_signed = any(test.tier == tier and (test.value or 0) < 0 for test in snapshot.of_kind(QuickTest))
    if is_signed:
        return {plate: Drift(offset=effect) for plate, effect in _plate_effects(readings).items()}
    logarithms = [(plate, reference, np.log(value)) for plate, reference, value in readings if value > 0]
    return {plate: Drift(float(np.exp(effect))) for plate, effect in _plate_effects(logarithms).items()}


def _plate_effects(readings: list[tuple[int, int, float]]) -> dict[int, float]:
    """Return the effects of the plates, which sum to zero, from (plate, reference, value) for each well.

    They are shrunk by the share of their variance that the scatter of replicates explains, so that a noisy
    reference does not put its noise into every other well.
    """
    if not readings:
        return {}
    on_plate, of_reference, values = (np.array(column) for column in zip(*readings, strict=True))
    plates, references = np.unique(on_plate), np.unique(of_reference)
    design = (on_plate[:, None] == plates).astype(float)
    for reference in references:
        own = of_reference == reference
        design[own] -= design[own].mean(axis=0)
        values[own] -= values[own].mean()
    # Of the solutions that fit equally well, this is the smallest: the one whose effects sum to zero.
    effects, _, rank, _ = np.linalg.lstsq(design, values, rcond=1e-9)
    if not rank or not effects.any():
        return {}
    spare = len(values) - len(references) - rank
    if spare:
        scatter = ((values - design @ effects) ** 2).sum() / spare
    else:
        scatter = 0.0
    noise = scatter * np.trace(np.linalg.pinv(design.T @ design, rcond=1e-9))
    kept = max(1 - noise / (effects**2).sum(), 0.0)
    is_compared = np.abs(design).sum(axis=0) > 1e-9
    return dict(zip(plates[is_compared].tolist(), (kept * effects[is_compared]).tolist(), strict=True))
