"""What the report says to do next, and how far to trust that. No figure draws on it."""

from typing import NamedTuple

import numpy as np

from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.predictions.explaining import validated
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.results.common import Mean, Proposed
from coflab.loop.results.predictions import Validated
from coflab.loop.rounds.batch import choose, with_defaults
from coflab.loop.rounds.settings import Settings


class Upcoming(NamedTuple):
    """What is pending, or else the batch that `lab propose` would give."""

    suggested: bool
    entries: list[Proposed]
    notes: list[str]
    chance: float | str
    to_beat: Mean | None


class Advice(NamedTuple):
    trust: Validated | str
    upcoming: Upcoming


def advise(forecast: Forecast, waiting: str) -> Advice:
    return Advice(waiting or validated(forecast), _upcoming(forecast, waiting))


def _upcoming(forecast: Forecast, waiting: str) -> Upcoming:
    notebook = forecast.notebook
    proposals, best = list(notebook.pending.values()), notebook.best()
    notes: list[str] = []
    if not proposals:
        try:
            proposals, _, _, notes = choose(forecast, notebook, with_defaults(Settings(), forecast))
        except LabError as nothing_to_propose:
            return Upcoming(True, [], [str(nothing_to_propose)], "There is no batch to judge.", best)
    chance: float | str
    if waiting or not best:
        chance = waiting or "Waiting for a value under the standard conditions, to have a best to beat."
    else:
        rows = forecast.encoding.rows(np.array([proposal.candidate for proposal in proposals]))
        chance = forecast.model.chance_to_beat(rows, best.value)
    entries = [listing.proposed(notebook.pool, proposal) for proposal in proposals]
    return Upcoming(not notebook.pending, entries, notes, chance, best)
