"""A model of each further objective, from whichever samples have a value of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.arrays import Observations, Rows
from coflab.db.records import Property
from coflab.db.rows import Objective
from coflab.loop.objectives.scores import Scores
from coflab.loop.predictions.training import codes, origins
from coflab.loop.results.common import Prediction
from coflab.surrogate.readiness import FEWEST_CANDIDATES, enough_to_predict
from coflab.wording import counted

if TYPE_CHECKING:
    from coflab.acquisition.hypervolume import TradeOff
    from coflab.loop.predictions.forecast import Forecast
    from coflab.surrogate.ensemble import Model

POOR = 1 / 3  # The share of the pool that the reference beats in each goal.
SAMPLE = 1000  # Candidates that stand for the pool.


class Outlooks:
    def __init__(self, forecast: "Forecast") -> None:
        self._forecast, self._encoding = forecast, forecast.encoding
        self.scores, self.objectives = Scores(forecast.notebook), forecast.pool.problem.objectives
        self._known = [one for one in self.objectives if self.scores.known(one, np.array([1])) is not None]

    @cached_property
    def models(self) -> dict[Objective, "Model"]:
        forecast, first = self._forecast, self.objectives[0]
        models = {first: forecast.model} if forecast.ready else {}
        for objective in self.objectives[1:]:
            records = [one for one in self.scores.records(objective) if isinstance(one, Property)]
            if (
                records
                and objective not in self._known
                and enough_to_predict(seen := self._seen(objective, records))
            ):
                for _ in forecast.track([objective], f"Training the model of {objective.name}"):
                    from coflab.surrogate.ensemble import fit

                    models[objective] = fit(
                        self._encoding.space, seen, model=forecast.kind, seed=forecast.seed
                    )
        return models

    @cached_property
    def steering(self) -> list[Objective]:
        """Those that a batch is chosen for. With the first alone, it is chosen as ever."""
        able = [one for one in self.objectives if one in self.models or one in self._known]
        return able if self._forecast.ready and any(one.is_goal for one in able) else [self.objectives[0]]

    @property
    def is_trade_off(self) -> bool:
        return len(self.objectives) > 1 and len(self.steering) > 1

    @property
    def notes(self) -> list[str]:
        notes, noun = [], self._forecast.pool.noun
        for objective in self.objectives[1:] if self._forecast.ready else ():
            if objective not in self.models and objective not in self._known:
                count = len(self.scores.means(objective))
                lack = (
                    "are all the same"
                    if count >= FEWEST_CANDIDATES
                    else f"cover {counted(count, noun)}, and a model needs {FEWEST_CANDIDATES}"
                )
                notes.append(
                    f"The values of {objective.name} {lack}, so it has no prediction and plays no part yet."
                )
            elif objective in self._known and np.isnan(self._given(objective, self._sample)).any():
                notes.append(
                    f"Where a price is lacking, the {objective.name} is taken as the worst that is known."
                )
        return notes

    def predictions(self, numbers: np.ndarray) -> list[dict[str, Prediction]]:
        """Of every objective, for each of these candidates."""
        columns = {one.name: self.columns(one, numbers).tolist() for one in self.objectives}
        return [
            {
                name: Prediction(*rows[at]) if rows[at][0] == rows[at][0] else Prediction()
                for name, rows in columns.items()
            }
            for at in range(len(numbers))
        ]

    def columns(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        """(n, 3) the prediction and its interval, or NaN."""
        if objective not in self.models:
            return np.tile(self._given(objective, numbers)[:, None], 3)
        found = self.models[objective].predict(self._encoding.rows(numbers))
        return self._within(objective, np.column_stack([found.predicted, found.low, found.high]))

    def values(self, numbers: np.ndarray) -> np.ndarray:
        """(n, steering) as measured, or else as predicted."""
        columns = []
        for objective in self.steering:
            means, expected = self.scores.means(objective), self._expected(objective, numbers)
            columns.append(
                [means.get(number, one) for number, one in zip(numbers.tolist(), expected, strict=True)]
            )
        return np.array(columns, dtype=float).T

    @cached_property
    def made(self) -> np.ndarray:
        """The candidates that have a value of the first objective."""
        return np.array(list(self.scores.means(self.objectives[0])), dtype=int)

    def would_extend(self, numbers: np.ndarray) -> np.ndarray:
        """(n,) bool: whether each would be on the front, if all came out as predicted."""
        ours, theirs = self.values(numbers), self.values(self.made)
        rivals = gains_of(self.steering, theirs[meets(self.steering, theirs)])
        return meets(self.steering, ours) & ~is_beaten(gains_of(self.steering, ours), rivals)

    def trade_off(self, numbers: np.ndarray, explore: float, ordinary: float = 1.0) -> "TradeOff":
        """For these candidates. Uncertainty past the quantile `ordinary` of the pool's earns nothing."""
        from coflab.acquisition.hypervolume import LEVELS, Standing, Target, TradeOff

        sample, targets = self._encoding.rows(self._sample), []
        for objective in self.steering:
            if (model := self.models.get(objective)) is None:
                targets.append(Target(objective, None, self._expected(objective, numbers)))
                continue
            values = self._within(objective, model.real(LEVELS, sample.conditions[[0] * len(LEVELS)]))
            most_sd = float(np.quantile(model.moments(sample)[1], ordinary)) if ordinary < 1 else np.inf
            targets.append(Target(objective, model, values, most_sd))
        return TradeOff(targets, Standing(self.values(self.made), *self._middle), explore)

    @cached_property
    def _middle(self) -> tuple[np.ndarray, np.ndarray]:
        typical, measured = self.values(self._sample), self.values(self.made)
        spread = np.ptp(np.vstack([typical, measured]), axis=0) / 4
        shares = [POOR if one.maximize else 1 - POOR for one in self.steering]
        return np.quantile(typical, shares, axis=0).diagonal(), np.where(spread > 0, spread, 1.0)

    @cached_property
    def _sample(self) -> np.ndarray:
        return np.random.default_rng(0).permutation(self._forecast.numbers)[:SAMPLE]

    def _given(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        given = self.scores.known(objective, numbers)
        return np.full(len(numbers), np.nan) if given is None else given

    def _expected(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        expected = self.columns(objective, numbers)[:, 0]
        if not np.isnan(expected).any():
            return expected
        known = self._given(objective, self._forecast.numbers)
        is_low_good = not objective.maximize or objective.at_most is not None
        worst = (np.max if is_low_good else np.min)(known[~np.isnan(known)], initial=0.0)
        return np.nan_to_num(expected, nan=worst)

    def _within(self, objective: Objective, values: np.ndarray) -> np.ndarray:
        if objective == self.objectives[0]:
            return values
        low, high = self.scores.limits(objective)
        return values.clip(-np.inf if low is None else low, np.inf if high is None else high)

    def _seen(self, objective: Objective, records: Sequence[Property]) -> Observations:
        samples, standard = [one.sample for one in records], self._forecast.notebook.standard
        structures = [self._encoding.structure(one) for one in samples]
        rows: Rows = self._encoding.sample_rows(samples, [standard] * len(samples))
        return Observations(
            rows=rows,
            values=np.array([one.value for one in records], dtype=float),
            below=np.array([one.bound == "<" for one in records], dtype=bool),
            candidate=codes(structures),
            sample=codes(samples),
            source=codes((sample.source for sample in samples), first=[""]),
            round=np.array([one.round for one in records], dtype=int),
            memos=(None,) * len(records),
            cuts=self._encoding.cuts(list(dict(zip(structures, samples, strict=True)).values())),
            maximize=objective.maximize,
            floor=self.scores.limits(objective)[0],
            by_power=True,
            origin=origins(records),
        )
