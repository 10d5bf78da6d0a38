"""The recipe and the outcome of a sample, from the words that were typed or stood in a sheet."""

from typing import Any

from coflab.db.records import Sample, Synthesis
from coflab.loop.notebook import Notebook
from coflab.tables.values.recipes import GRADES, Recipe


def recipe_of(notebook: Notebook, sample: Sample, words: str) -> Recipe | None:
    return Recipe(method=words) if words else None


def synthesis_of(
    notebook: Notebook, sample: Sample, recipe: str, pxrd: str, **details: Any
) -> Synthesis | None:
    """None if there is nothing to keep."""
    made, grade = recipe_of(notebook, sample, recipe), GRADES.index(pxrd) if pxrd in GRADES else None
    return (
        Synthesis(sample=sample, recipe=made, grade=grade, reason=pxrd, **details) if made or pxrd else None
    )
