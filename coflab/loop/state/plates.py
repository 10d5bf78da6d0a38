"""The plates that quick tests were laid out on: which wells still wait, and how far each plate drifted."""

from typing import NamedTuple

import numpy as np

from coflab.db.rows import Well
from coflab.domain.plates import REFERENCE, TEST
from coflab.domain.records import QuickTest
from coflab.loop.state.snapshot import Snapshot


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


def plate_of_records(snapshot: Snapshot) -> dict[int, int]:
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
