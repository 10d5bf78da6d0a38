"""What may lie behind the values: the groups behind the predictions, the bands, and simple trends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coflab.db.records import Sample
from coflab.loop.dossier.roster import thinned
from coflab.loop.notebook import Notebook
from coflab.loop.predictions import explaining
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.results.common import Mean
from coflab.loop.results.predictions import Explanation, Overall
from coflab.pool.chemistry import Chemistry
from coflab.pool.encoding import Encoding, Trend

EXPLAINED_LEADERS = 3
BANDS_SHOWN = 12
MOST_TRENDS = 6  # Of a pool's categories and numbers.


class Attributions(NamedTuple):
    keys: list[int]  # In the order of each feature's values.
    overall: Overall
    leaders: dict[int, Explanation]


class Trends(NamedTuple):
    """Measured values beside the properties that have a published trend, or else beside the settings."""

    published: Sequence[Trend]
    means: list[Mean]
    columns: dict[str, np.ndarray]


def attributions(forecast: Forecast) -> Attributions | str:
    leaders = [one.number for one in forecast.notebook.ranking()[:EXPLAINED_LEADERS]]
    # The same candidates as `lab explain`, so that the two agree.
    usual = explaining.representative(forecast)
    found = explaining.reasons(forecast, list(dict.fromkeys([*usual, *leaders])))
    overall = found.overall(usual)
    if not any(one.importance for one in overall.features):
        return f"The model predicts the same for every {forecast.pool.noun} so far. Waiting for more values."
    return Attributions(usual, overall, {number: found.of(number) for number in leaders})


def bands(notebook: Notebook, encoding: Encoding) -> dict[int, Chemistry] | str | None:
    """Of the best COFs, and then of pending ones while there is room."""
    if not encoding.band_scale:
        return None
    numbers = list(dict.fromkeys([*(one.number for one in notebook.ranking()), *notebook.pending]))
    found = {number: one for number in numbers[:BANDS_SHOWN] if (one := encoding.chemistry(Sample(number)))}
    return found or "Waiting for a COF that has been proposed or measured."


def trends(forecast: Forecast, means: list[Mean]) -> Trends | None:
    pool, encoding, means = forecast.pool, forecast.encoding, thinned(means)
    numbers = np.array([one.number for one in means], dtype=int)
    rows = encoding.rows(numbers)
    published = {one.label: encoding.column(rows, one.key) for one in encoding.trends}
    given = [
        *pool.categories(numbers).items(),
        *zip(pool.problem.numeric, pool.settings(numbers).T, strict=True),
    ]
    settings = dict(given[:MOST_TRENDS])
    return Trends(encoding.trends, means, published or settings) if published or settings else None
