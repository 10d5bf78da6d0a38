"""The models of every objective, retrained from a snapshot. torch is imported only once it is needed."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.arguments import checked_seed, one_of
from coflab.arrays import Observations, Rows
from coflab.chem.linking.linkages import DRAWN, IMINE, linkages_of, route_of
from coflab.db.rows import Objective
from coflab.domain.conditions import Conditions
from coflab.domain.records import BandEdges, Property, Sample
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import Scores
from coflab.loop.outputs.common import Estimate, Prediction
from coflab.loop.records import remarks
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.observations import TrainingData, codes, origins
from coflab.pool.encoding import Known
from coflab.progress import Track
from coflab.surrogate.readiness import FEWEST_CANDIDATES, MODELS, enough_to_predict
from coflab.wording import counted

if TYPE_CHECKING:
    from coflab.acquisition.hypervolume import TradeOff

    pass
    from coflab.surrogate.ensemble import Model

POOR = 1 / 3  # The share of the pool that the reference beats in each goal.
SAMPLE = 1000  # Candidates that stand for the pool.


class Outlooks:
    def __init__(self, forecast: "Forecast") -> None:
        self._forecast, self._encoding = forecast, forecast.encoding
        self.scores, self.objectives = Scores(forecast.snapshot), forecast.pool.problem.objectives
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
        samples, standard = [one.sample for one in records], self._forecast.snapshot.standard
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


if TYPE_CHECKING:
    from coflab.surrogate.ensemble import Model

ESTIMATES = ("predicted", "low", "high", "deviation")
CONVINCING_LOG_ODDS = 2.0  # That an outside table follows structure: about 7 to 1.


class Forecast:
    def __init__(
        self,
        snapshot: Snapshot,
        track: Track,
        model: str = "ensemble",
        seed: int | None = None,
        asked: Sequence[tuple[Sample, Conditions]] = (),
        linkages: Sequence[str] = (),
    ) -> None:
        """It covers what is `asked`, these `linkages`, those that are searched, and those already tried."""
        self.snapshot, self.pool, self.track = snapshot, snapshot.pool, track
        self.kind, self.seed = one_of(model, "model", MODELS), checked_seed(seed)
        self._routes = {*in_play(snapshot), *map(route_of, linkages)}
        records = snapshot.instructive, snapshot.of_kind(BandEdges)
        others = snapshot.of_kind(Property) if snapshot.problem.objectives[1:] else []
        asked = [*asked, *((one.sample, snapshot.standard) for one in others if one.sample.source)]
        self.encoding = self.pool.encode(Known(snapshot.standard, *records, asked, track, self._routes))
        self.data = TrainingData(snapshot, self.encoding)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The candidates that it covers and that are worth making."""
        covered = self.pool.of_linkages(
            [DRAWN, *(name for route in self._routes for name in linkages_of(route))]
        )
        return np.flatnonzero(self.pool.proposable() & covered) + 1

    @cached_property
    def outlooks(self) -> Outlooks:
        """Of every objective."""
        return Outlooks(self)

    def covers(self, later: Snapshot) -> bool:
        """Whether its arrays still serve, whatever has been recorded since."""
        same = (later.pool.size, later.standard) == (self.pool.size, self.snapshot.standard)
        return same and later.problem == self.pool.problem and in_play(later) <= self._routes

    def untested(self, numbers: np.ndarray) -> list[str]:
        """A note if any of these has a linkage that the model has seen no value of."""
        if not self.ready:
            return []
        samples = {record.sample for record in self.data.believed}
        seen = np.array([one.candidate for one in samples if one.candidate], dtype=int)
        asked, tested = (self.pool.geometries(some).get("linkage", some[:0]) for some in (numbers, seen))
        outside = [IMINE] * any(one.amine and not one.candidate for one in samples)
        if not (lacking := np.setdiff1d(asked, [*tested, *outside]).tolist()):
            return []
        return [
            f"The {' and '.join(lacking)} linkage{'s are' if lacking[1:] else ' is'} untested: with no "
            "value yet, the prediction is borrowed from like cores in other linkages, and its level may be "
            "well off."
        ]

    @cached_property
    def ready(self) -> bool:
        return bool(self.data.believed) and enough_to_predict(self.data.observations)

    @cached_property
    def model(self) -> "Model":
        if not self.ready:
            raise LabError(self.waiting, "Enter results with `lab record`.")
        for _ in self.track([self.kind], "Training the model"):
            from coflab.surrogate.ensemble import fit

            model = fit(self.encoding.space, self.data.observations, model=self.kind, seed=self.seed)
        return model

    @property
    def waiting(self) -> str:
        return " ".join([*self.doubts, self._shortage])

    @property
    def _shortage(self) -> str:
        materials = len({self.encoding.structure(record.sample) for record in self.data.believed})
        if materials >= FEWEST_CANDIDATES:
            return "There is no prediction yet: the values so far are all the same. Record some that differ."
        return (
            f"There is no prediction yet: the model needs values for "
            f"{counted(FEWEST_CANDIDATES, self.pool.noun)}, and has {materials or 'none'}."
        )

    @property
    def notes(self) -> list[str]:
        """What a reader of the predictions should know."""
        if not self.ready:
            return [self.waiting]
        notes = [*self.doubts, *self.model.notes]
        for source in self.model.dropped_sources:
            notes.append(
                f"The values from {self.data.name_of(source)} show no link to structure, so the model leaves "
                "them out for now. Check that its rows and columns line up."
            )
        if not self.snapshot.measured:
            evidence = self.model.source_evidence.values()
            if evidence and max(evidence) > CONVINCING_LOG_ODDS:
                advice = "so trust the order of the predictions more than their size."
            else:
                advice = (
                    "and the other values do not yet show that they can predict a new structure. So take "
                    "the order as a hint, and the size as less."
                )
            notes.append(f"Nothing has been measured here under the standard conditions yet, {advice}")
        return notes

    @property
    def doubts(self) -> list[str]:
        """Which values look like slips, and how to settle each."""
        return remarks.on_slips(self.snapshot, list(self.snapshot.slips))

    def estimates(self, rows: Rows) -> list[Estimate]:
        if not self.ready:
            return [Estimate()] * len(rows)
        prediction = self.model.predict(rows)
        return list(map(Estimate, *(getattr(prediction, key).tolist() for key in ESTIMATES)))


def in_play(snapshot: Snapshot) -> set[str]:
    """The routes that are searched, or that anything was proposed or made by."""
    touched = np.array([*snapshot.latest_proposal, *snapshot.own], dtype=int)
    return {*snapshot.pool.routes(touched).tolist(), *map(route_of, snapshot.problem.linkages)}


def forecast_for(
    transactions: Transactions,
    snapshot: Snapshot,
    model: str = "ensemble",
    seed: int | None = None,
    linkages: Sequence[str] = (),
) -> Forecast:
    """Return a forecast of the snapshot. The last one is kept, with whatever it has fitted."""
    key = (snapshot.revision, snapshot.pool, model, seed or 0, *linkages)
    forecast = transactions.remembered(
        Forecast, key, lambda: Forecast(snapshot, transactions.track, model, seed, linkages=linkages)
    )
    forecast.track = transactions.track
    return forecast
