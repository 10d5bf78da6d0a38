"""Looking inside the model: whether to trust it, and why it predicts what it does."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from coflab.arguments import Id
from coflab.db.records import Sample
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.measurements import remarks
from coflab.loop.predictions.candidate import further_objectives
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.results.predictions import Explained, Validated
from coflab.loop.rounds.settings import Settings

if TYPE_CHECKING:
    from coflab.loop.predictions.contributions import Reasons

FEWEST_EXPLAINED, MOST_EXPLAINED = 24, 100  # Candidates behind an overall explanation.


def validate(
    desk: Desk, *, ablation: bool = False, model: str = Settings.model, seed: int | None = None
) -> Validated:
    """Grouped cross-validation on this campaign's data, with a verdict on whether to trust the model."""
    return validated(Forecast(desk.read(), desk.track, model, seed), ablation)


def validated(forecast: Forecast, ablation: bool = False) -> Validated:
    about = listing.scale(forecast.pool), forecast.doubts
    if not forecast.ready:
        return Validated([], False, forecast.waiting, *about)
    from coflab.surrogate.validation import cross_validate, verdict

    notebook = forecast.notebook
    cited = ", ".join(
        remarks.cited(notebook, record) for record in notebook.slips if notebook.is_held(record)
    )
    left_out = f" Left out as doubtful, until amended or confirmed: {cited}." if cited else ""
    try:
        scores = cross_validate(
            forecast.encoding.space, forecast.data.observations, model=forecast.kind, seed=forecast.seed,
            ablation=ablation, track=lambda folds: forecast.track(folds, "Cross-validating"),
        )  # fmt: skip
    except LabError as too_little:
        return Validated([], False, f"{too_little}{left_out}", *about)
    found = verdict(scores)
    return Validated(scores, bool(found.trusted), found.text + left_out, *about)


def explain(
    desk: Desk, id: Id | None = None, *, model: str = Settings.model, seed: int | None = None
) -> Explained:
    """The groups, properties and conditions behind the predictions: for one candidate, or overall."""
    number = None if id is None else desk.pool.find(id)
    notebook = desk.read()
    asked = [(Sample(number), notebook.standard)] if number else []
    forecast = Forecast(notebook, desk.track, model, seed, asked)
    found = explained(forecast, number)
    others, notes = further_objectives(forecast, number)
    return replace(found, objectives=others, notes=found.notes + notes)


def explained(forecast: Forecast, number: int | None) -> Explained:
    scale, notes = listing.scale(forecast.pool), forecast.notes
    numbers = representative(forecast) if number is None else [number]
    found = reasons(forecast, numbers)
    if number is None:
        return Explained(found.overall(numbers), scale, notes)
    return Explained(found.of(number), scale, notes + forecast.pool.remarks(number))


def representative(forecast: Forecast) -> list[int]:
    """Measured candidates from best to worst, and a draw from the pool if they are few."""
    ranked = [one.number for one in forecast.notebook.ranking()]
    ranked += sorted(forecast.notebook.measured - set(ranked))
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_EXPLAINED)).astype(int)
    others = np.setdiff1d(forecast.numbers, ranked, assume_unique=True)
    drawn = np.random.default_rng(forecast.seed).permutation(others)[: max(FEWEST_EXPLAINED - len(ranked), 0)]
    return [*(ranked[place] for place in places), *drawn.tolist()]


def reasons(forecast: Forecast, numbers: list[int]) -> "Reasons":
    forecast.model  # noqa: B018
    from coflab.loop.predictions.contributions import Reasons

    for _ in forecast.track([numbers], "Working out contributions"):
        found = Reasons(forecast, numbers)
    return found
