"""Each synthesis that this lab made, put together from its records."""

from dataclasses import dataclass
from functools import lru_cache

from coflab.db.records import FailedSynthesis, Measurement, Record, Synthesis
from coflab.loop.notebook import Notebook
from coflab.tables.recipes.grades import grade_of
from coflab.tables.values.outcomes import Failure, outcome_of
from coflab.tables.values.recipes import AMORPHOUS, CRYSTALLINE, GRADES, NO_SOLID, POOR, Recipe


@dataclass
class Attempt:
    candidate: int
    sample: str
    recipe: Recipe | None = None
    record: int = 0  # The one that gave the recipe.
    grade: int | None = None
    measured: bool = False
    failed: bool = False

    @property
    def worked(self) -> bool:
        return not self.failed and (self.measured or self.grade == CRYSTALLINE)


@lru_cache(maxsize=1)
def attempts(notebook: Notebook) -> list[Attempt]:
    """Oldest first. Samples often go unnamed, so a failure ends an attempt, and a new recipe starts one."""
    found: list[Attempt] = []
    current: dict[tuple[int, str], Attempt] = {}
    for record in notebook.live:
        number, is_failure = record.sample.candidate, isinstance(record, FailedSynthesis) and record.chemical
        if (
            not number
            or record.sample.source
            or not (is_failure or isinstance(record, Measurement | Synthesis))
        ):
            continue
        key = number, record.sample.name.casefold()
        if key not in current or not _continues(current[key], record):
            current[key] = Attempt(number, record.sample.name)
            found.append(current[key])
        _add(current[key], record)
    return found


def _continues(attempt: Attempt, record: Record) -> bool:
    recipe = getattr(record, "recipe", None)
    if attempt.failed or (isinstance(record, FailedSynthesis) and attempt.worked):
        return False
    return not (recipe and attempt.recipe) or recipe.procedure == attempt.recipe.procedure


def _add(attempt: Attempt, record: Record) -> None:
    if isinstance(record, Synthesis | FailedSynthesis) and record.recipe and not attempt.recipe:
        attempt.recipe, attempt.record = record.recipe, record.number
    if isinstance(record, FailedSynthesis):
        attempt.failed, attempt.grade = True, _grade(record)
    elif isinstance(record, Synthesis):
        attempt.grade = attempt.grade if record.grade is None else record.grade
    else:
        attempt.measured = True


def _grade(failure: FailedSynthesis) -> int:
    """A solid that is not the framework counts as amorphous, whatever else it is."""
    if outcome_of(Failure(failure.reason, True)) == GRADES[NO_SOLID]:
        return NO_SOLID
    return POOR if grade_of(failure.reason) == POOR else AMORPHOUS
