"""Looking inside the model: whether to trust it, and why it predicts what it does."""

from collections import defaultdict

import numpy as np

from coflab.arguments import Id
from coflab.db.records import Sample
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.results.predictions import (
    Contribution,
    Explained,
    Explanation,
    Feature,
    Importance,
    Overall,
    Validated,
)
from coflab.loop.rounds.settings import Settings

EXPLAINED = 40  # Candidates behind an overall explanation.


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

    cited = ", ".join(map(forecast.cited, forecast.data.slips))
    left_out = f" Left out as doubtful, until amended or repeated: {cited}." if cited else ""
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
    """SHAP values: for one candidate, or overall."""
    number = None if id is None else desk.pool.find(id)
    notebook = desk.read()
    asked = [(Sample(number), notebook.standard)] if number else []
    forecast = Forecast(notebook, desk.track, model, seed, asked)
    scale, notes = listing.scale(forecast.pool), forecast.notes
    if number is None:
        numbers = representative(forecast)
        return Explained(Overall(len(numbers), overall(contributions(forecast, numbers))), scale, notes)
    return Explained(
        contributions(forecast, np.array([number]))[0], scale, notes + forecast.pool.remarks(number)
    )


def representative(forecast: Forecast) -> np.ndarray:
    """Measured candidates from best to worst, and a draw from the pool for what they do not cover."""
    ranked = np.array([one.number for one in forecast.notebook.ranking()], dtype=int)
    measured = ranked[
        np.unique(np.linspace(0, len(ranked) - 1, min(len(ranked), EXPLAINED // 2)).astype(int))
    ]
    others = np.setdiff1d(forecast.numbers, measured)
    drawn = np.random.default_rng(forecast.seed).permutation(others)[: EXPLAINED - len(measured)]
    return np.concatenate([measured, drawn])


def contributions(forecast: Forecast, numbers: np.ndarray) -> list[Explanation]:
    model = forecast.model
    from coflab.chem.drawing import fragment_label
    from coflab.surrogate.attribution import explain as shap_values

    for _ in forecast.track([numbers], "Working out contributions"):
        found = shap_values(model, forecast.encoding.rows(numbers), seed=forecast.seed)
    # Two Morgan environments can be drawn alike, and a reader can only take them for one fragment.
    columns: dict[Feature, list[int]] = defaultdict(list)
    for index in np.flatnonzero(np.abs(found.contributions).max(axis=0) > 0).tolist():
        one = found.features[index]
        label = fragment_label(one.name) if one.kind == "fragment" else one.name
        columns[Feature(one.kind, one.name, label, one.component)].append(index)
    explained = []
    for number, shares, values, predicted in zip(
        numbers.tolist(), found.contributions, found.values, found.predicted, strict=True
    ):
        sums = (
            (feature, float(values[at].sum()), float(shares[at].sum())) for feature, at in columns.items()
        )
        parts = [
            Contribution(feature, None if np.isnan(value) else value, share) for feature, value, share in sums
        ]
        parts.sort(key=lambda part: -abs(part.contribution))
        explained.append(
            Explanation(forecast.pool.candidate(number), float(found.baseline), float(predicted), parts)
        )
    return explained


def overall(explained: list[Explanation]) -> list[Importance]:
    by_feature: dict[Feature, list[Contribution]] = defaultdict(list)
    for part in (part for one in explained for part in one.features):
        by_feature[part.feature].append(part)
    summary = []
    for feature, parts in by_feature.items():
        shares, given = np.array([part.contribution for part in parts]), [part.value for part in parts]
        values = np.array(given, dtype=float)
        slope = np.sign(np.mean((values - values.mean()) * shares)) if np.ptp(values) > 0 else 0
        direction = {1: "raises", -1: "lowers"}.get(int(slope))
        summary.append(Importance(feature, float(np.abs(shares).mean()), direction, given, shares.tolist()))
    return sorted(summary, key=lambda one: -one.importance)
