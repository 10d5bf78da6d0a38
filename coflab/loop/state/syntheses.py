"""Each synthesis that this lab made, put together from its records."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from coflab.domain.recipes import AMORPHOUS, CRYSTALLINE, GRADES, NO_SOLID, POOR, Recipe
from coflab.domain.records import FailedSynthesis, Measurement, Record, Synthesis
from coflab.loop.state.snapshot import Kind, Snapshot
from coflab.sheets.values.outcomes import Failure, grade_of, outcome_of


@dataclass
class Attempt:
    """One synthesis of a candidate: how it was made, and how it came out."""

    candidate: int
    sample: str
    recipe: Recipe | None = None
    record: int = 0  # The one that gave the recipe.
    grade: int | None = None
    graded: Synthesis | None = None  # The record that gave the grade.
    measured: bool = False
    failed: bool = False

    @property
    def worked(self) -> bool:
        """Whether it gave a crystalline powder, or one that was assayed."""
        return not self.failed and (self.measured or self.grade == CRYSTALLINE)


@lru_cache(maxsize=1)
def attempts(snapshot: Snapshot) -> list[Attempt]:
    """Return this lab's syntheses, oldest first.

    Samples often go unnamed, so a failure ends an attempt, and a new recipe starts one.
    """
    found: list[Attempt] = []
    current: dict[tuple[int, str], Attempt] = {}
    for record in snapshot.live:
        number = record.sample.candidate
        if not number or record.sample.source:
            continue
        is_failure = isinstance(record, FailedSynthesis) and record.chemical
        if not (is_failure or isinstance(record, Measurement | Synthesis)):
            continue
        key = number, record.sample.name.casefold()
        if key not in current or not _continues(current[key], record):
            current[key] = Attempt(number, record.sample.name)
            found.append(current[key])
        _add(current[key], record)
    return found


def best_made(snapshot: Snapshot, records: Sequence[Kind]) -> list[Kind]:
    """Return `records` without those of our samples that came out worse than another of the same COF.

    A sample with no grade is not known to be poor, so its records stay.
    """
    grades = {
        (attempt.candidate, attempt.sample.casefold()): attempt.grade
        for attempt in attempts(snapshot)
        if not attempt.failed
    }

    def grade(record: Record) -> int:
        found = grades.get((record.sample.candidate or 0, record.sample.name.casefold()))
        return CRYSTALLINE if found is None else found

    ours = sorted((record for record in records if not record.sample.source), key=grade)
    best = {record.sample.candidate: grade(record) for record in ours}
    return [
        record for record in records if record.sample.source or grade(record) == best[record.sample.candidate]
    ]


def _continues(attempt: Attempt, record: Record) -> bool:
    recipe = getattr(record, "recipe", None)
    if attempt.failed or (isinstance(record, FailedSynthesis) and attempt.worked):
        return False
    return not (recipe and attempt.recipe) or recipe.procedure(None) == attempt.recipe.procedure(None)


def _add(attempt: Attempt, record: Record) -> None:
    if isinstance(record, Synthesis | FailedSynthesis) and record.recipe and not attempt.recipe:
        attempt.recipe, attempt.record = record.recipe, record.number
    if isinstance(record, FailedSynthesis):
        attempt.failed, attempt.grade = True, _grade(record)
    elif isinstance(record, Synthesis) and record.grade is not None:
        attempt.grade, attempt.graded = record.grade, record
    elif isinstance(record, Measurement):
        attempt.measured = True


def _grade(failure: FailedSynthesis) -> int:
    """Grade a failure. A solid that is not the framework counts as amorphous, whatever else it is."""
    if outcome_of(Failure(failure.reason, chemical=True)) == GRADES[NO_SOLID]:
        return NO_SOLID
    if grade_of(failure.reason) == POOR:
        return POOR
    return AMORPHOUS
