"""Recipes: those that a group starts from, and those to try after a failure."""

from dataclasses import dataclass

from coflab.plain import Inline
from coflab.pool.candidates import Candidate
from coflab.tables.values.recipes import Recipe


@dataclass(frozen=True)
class Starting:
    linkage: str
    recipe: Recipe | None


@dataclass(frozen=True)
class Retried:
    candidate: Inline[Candidate]
    state: str
