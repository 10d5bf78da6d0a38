"""The surrogates of every objective, fitted to a snapshot.

Start at `Forecast`, which `forecast_for` reuses between steps. torch is imported only once a model is fitted.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.arguments import Track, checked_seed, one_of
from coflab.arrays import (
    FEWEST_CANDIDATES,
    MODELS,
    Observations,
    Rows,
    Space,
    can_be_modelled,
    enough_to_predict,
    is_same,
)
from coflab.chem.linkages import DRAWN, IMINE, linkages_of, route_of
from coflab.db.rows import Objective
from coflab.domain.conditions import Conditions
from coflab.domain.records import BandEdges, Property, Sample
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import Scores
from coflab.loop.outputs.common import Estimate, Prediction
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.supply import Supply
from coflab.loop.training.observations import TrainingData, codes, origins
from coflab.pool.base import Pool
from coflab.pool.encoding import Known
from coflab.wording import counted

if TYPE_CHECKING:
    from coflab.acquisition.hypervolume import TradeOff
    from coflab.surrogate.ensemble import Model
    from coflab.surrogate.quick_trend import QuickGuide
    from coflab.surrogate.similarity import Prior

Value = TypeVar("Value")

POOR = 1 / 3  # The share of the pool that the hypervolume's reference point beats in each goal.
SAMPLE = 1000  # Candidates that stand for the pool.

ESTIMATES = ("predicted", "low", "high", "deviation")
CONVINCING_LOG_ODDS = 2.0  # These log odds, about 7 to 1, show that an outside table follows structure.


class _Fit(NamedTuple):
    observations: Observations
    options: tuple[str, int]  # The kind of model and the seed.
    model: Model


def forecast_for(
    transactions: Transactions,
    snapshot: Snapshot,
    model: str = "ensemble",
    seed: int | None = None,
    linkages: Sequence[str] = (),
) -> Forecast:
    """Return a forecast of the snapshot. The last one is reused, with whatever it has fitted."""
    key = (snapshot.revision, snapshot.pool, model, seed or 0, *linkages)
    fits = transactions.remembered(LatestFits, None, LatestFits)
    forecast = transactions.remembered(
        Forecast,
        key,
        lambda: Forecast(snapshot, transactions.track, model, seed, linkages=linkages, fits=fits),
    )
    forecast.track = transactions.track
    return forecast


class Forecast:
    """The training data of one snapshot, and the surrogate that is fitted to it on first use.

    `encoding` turns candidates into arrays, `data` holds the observations, `model` is the first objective's
    surrogate, and `objective_models` has those of all the objectives.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        track: Track,
        model: str = "ensemble",
        seed: int | None = None,
        asked: Sequence[tuple[Sample, Conditions]] = (),
        linkages: Sequence[str] = (),
        fits: LatestFits | None = None,
    ) -> None:
        """`asked` adds samples to encode, and `linkages` adds to those that the campaign works with."""
        self.snapshot = snapshot
        self.pool = snapshot.pool
        self.track = track
        self.kind = one_of(model, "model", MODELS)
        self.seed = checked_seed(seed)
        self._fits = fits or LatestFits()
        self._routes = {*in_play(snapshot), *map(route_of, linkages)}
        records = snapshot.instructive, snapshot.of_kind(BandEdges)
        if len(snapshot.problem.objectives) > 1:  # Other labs' values of those need their structures encoded.
            outside = [record.sample for record in snapshot.of_kind(Property) if record.sample.source]
            asked = [*asked, *((sample, snapshot.standard) for sample in outside)]
        self.encoding = self.pool.encode(Known(snapshot.standard, *records, asked, track, self._routes))
        # Components are scaled once for as long as they live, so equal ones are not kept twice.
        self.encoding.space = self._fits.earlier_copy(self.encoding.space)
        # Nothing that it holds refers back to it, so its models are freed as soon as it is replaced.
        self._numbers = cache(partial(_worth_making, self.pool, self._routes))
        self.data = TrainingData(snapshot, self.encoding, self._numbers)
        self._rough = KnownValues(width=2)

    @property
    def numbers(self) -> np.ndarray:
        """Return (n,) the ids of the candidates that it covers and that are worth making."""
        return self._numbers()

    @cached_property
    def objective_models(self) -> ObjectiveModels:
        """Return the surrogates and predictions of every objective."""
        return ObjectiveModels(weakref.proxy(self))

    @cached_property
    def supply(self) -> Supply:
        """Return how easily the monomers are had, and the chance that a synthesis works."""
        return Supply(self.snapshot, self.encoding)

    def untested(self, numbers: np.ndarray) -> list[str]:
        """Return a note if any of these has a linkage that the model has seen no value of."""
        if not self.ready:
            return []
        samples = {record.sample for record in self.data.believed}
        seen = np.array([sample.candidate for sample in samples if sample.candidate], dtype=int)
        tested = list(self._linkages_of(seen))
        if any(sample.amine and not sample.candidate for sample in samples):  # A pair outside the pool.
            tested.append(IMINE)
        lacking = np.setdiff1d(self._linkages_of(numbers), tested).tolist()
        if not lacking:
            return []
        subject = "linkage is"
        if len(lacking) > 1:
            subject = "linkages are"
        return [
            f"The {' and '.join(lacking)} {subject} untested: with no value yet, the prediction is borrowed "
            "from like cores in other linkages, and its level may be well off."
        ]

    def _linkages_of(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the linkage of each candidate, or an empty array if the pool has none."""
        return self.pool.geometries(numbers).get("linkage", numbers[:0])

    @cached_property
    def ready(self) -> bool:
        """Return whether there are enough values to fit a surrogate. This does not fit it."""
        return can_be_modelled(self.data.candidates, self.data.values)

    @cached_property
    def model(self) -> Model:
        """Fit the first objective's surrogate and return it, or refuse if there are too few values."""
        if not self.ready:
            raise LabError(self.waiting, "Enter results with `lab record`.")
        return self.fitted(self.pool.problem.objective, self.data.observations, "Training the model")

    def fitted(self, objective: Objective, observations: Observations, description: str) -> Model:
        """Return an objective's surrogate of these observations, showing progress under this description."""
        for _ in self.track([objective], description):  # It runs once.
            model = self._fits.model(objective, self.encoding.space, observations, self.kind, self.seed)
        return model

    @cached_property
    def guide(self) -> Model | QuickGuide | None:
        """Return what a batch is chosen by: the `model`, or else the quick tests alone, or else None."""
        if self.ready:
            return self.model
        if not self.data.quick:
            return None
        from coflab.surrogate.ensemble import fit_guide

        return fit_guide(self.encoding.space, self.data.observations)

    def rough_moments(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, 2) the `guide`'s mean of each candidate, and its sd or an upper bound on that."""
        guide = self.guide or self.model
        return self._rough.of(
            numbers, lambda fresh: np.column_stack(guide.moments(self.encoding.rows(fresh), rough=True))
        )

    @property
    def prior(self) -> Prior:
        """Return what a batch is chosen by when there is no `guide`."""
        from coflab.surrogate.similarity import Prior, ProspectingPrior

        # A library's extremes are its strangest monomers, and the published trends say more than they do.
        if self.encoding.trends:
            return Prior(self.encoding.space)
        return ProspectingPrior(self.encoding.space)

    @property
    def waiting(self) -> str:
        """Return the message that says why there is no prediction yet."""
        return " ".join([*self.doubts, self._shortage])

    @property
    def _shortage(self) -> str:
        materials = len(np.unique(self.data.candidates))
        if materials >= FEWEST_CANDIDATES:
            return "There is no prediction yet: the values so far are all the same. Record some that differ."
        return (
            f"There is no prediction yet: the model needs values for "
            f"{counted(FEWEST_CANDIDATES, self.pool.noun)}, and has {materials or 'none'}."
        )

    @property
    def notes(self) -> list[str]:
        """Return what a reader of the predictions should know."""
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
        """Return notes on the values that look like slips, and on how to settle each."""
        if not self.snapshot.slips:
            return []
        from coflab.loop.records import remarks

        return remarks.on_slips(self.snapshot, list(self.snapshot.slips))

    def estimates(self, rows: Rows) -> list[Estimate]:
        """Return each row's prediction and interval in real units. With no model, they are empty."""
        if not self.ready:
            return [Estimate()] * len(rows)
        prediction = self.model.predict(rows)
        columns = [getattr(prediction, key).tolist() for key in ESTIMATES]
        return [Estimate(*values) for values in zip(*columns, strict=True)]


class ObjectiveModels:
    """One surrogate for each objective that needs one. Some, such as a price, are known in advance."""

    def __init__(self, forecast: Forecast) -> None:
        self._forecast = forecast
        self._encoding = forecast.encoding
        self.scores = Scores(forecast.snapshot)
        self.objectives = forecast.pool.problem.objectives
        self._with_intervals = {objective: KnownValues(width=3) for objective in self.objectives}
        self._alone = {objective: KnownValues(width=1) for objective in self.objectives}
        self._known = [
            objective
            for objective in self.objectives
            if self.scores.known(objective, np.array([1])) is not None
        ]

    @cached_property
    def models(self) -> dict[Objective, Model]:
        """Fit and return the surrogate of each objective that has enough values."""
        forecast = self._forecast
        models = {}
        if forecast.ready:
            models[self.objectives[0]] = forecast.model
        for objective in self.objectives[1:]:
            records = [record for record in self.scores.records(objective) if isinstance(record, Property)]
            if not records or objective in self._known:
                continue
            seen = self._observations(objective, records)
            if enough_to_predict(seen):
                models[objective] = forecast.fitted(
                    objective, seen, f"Training the model of {objective.name}"
                )
        return models

    @cached_property
    def steering(self) -> list[Objective]:
        """Return the objectives that a batch is chosen for: those that are modelled or known."""
        usable = [
            objective for objective in self.objectives if objective in self.models or objective in self._known
        ]
        if self._forecast.ready and any(objective.is_goal for objective in usable):
            return usable
        return [self.objectives[0]]

    @property
    def is_trade_off(self) -> bool:
        """Return whether a batch is chosen for several objectives, and so by hypervolume."""
        return len(self.objectives) > 1 and len(self.steering) > 1

    @property
    def notes(self) -> list[str]:
        """Return notes on the further objectives that have no model yet, or lack a price."""
        if not self._forecast.ready:
            return []
        notes = []
        noun = self._forecast.pool.noun
        for objective in self.objectives[1:]:
            if objective not in self.models and objective not in self._known:
                count = len(self.scores.means(objective))
                if count >= FEWEST_CANDIDATES:
                    lack = "are all the same"
                else:
                    lack = f"cover {counted(count, noun)}, and a model needs {FEWEST_CANDIDATES}"
                notes.append(
                    f"The values of {objective.name} {lack}, so it has no prediction and plays no part yet."
                )
            elif objective in self._known and np.isnan(self._given(objective, self._sample)).any():
                notes.append(
                    f"Where a price is lacking, the {objective.name} is taken as the worst that is known."
                )
        return notes

    def predictions(self, numbers: np.ndarray) -> list[dict[str, Prediction]]:
        """Return for each of these candidates its prediction of every objective, by name."""
        predictions: list[dict[str, Prediction]] = [{} for _ in numbers]
        for objective in self.objectives:
            for by_name, row in zip(predictions, self.columns(objective, numbers).tolist(), strict=True):
                if np.isnan(row[0]):
                    by_name[objective.name] = Prediction()
                else:
                    by_name[objective.name] = Prediction(*row)
        return predictions

    def columns(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        """Return (n, 3) the prediction and the ends of its interval, or NaN where there is none."""
        if objective not in self.models:
            return np.tile(self._given(objective, numbers)[:, None], 3)

        def predict(fresh: np.ndarray) -> np.ndarray:
            found = self.models[objective].predict(self._encoding.rows(fresh))
            return np.column_stack([found.predicted, found.low, found.high])

        return self._within(objective, self._with_intervals[objective].of(numbers, predict))

    def predicted(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the first of the `columns`, without the others where those take long."""
        if objective not in self.models or not self.models[objective].is_costly:
            return self.columns(objective, numbers)[:, 0]

        def predict(fresh: np.ndarray) -> np.ndarray:
            return self.models[objective].predicted(self._encoding.rows(fresh))[:, None]

        return self._within(objective, self._alone[objective].of(numbers, predict)[:, 0])

    def values(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, k) the `steering` objectives as measured, or else as predicted."""
        columns = []
        for objective in self.steering:
            means = self.scores.means(objective)
            expected = self._expected(objective, numbers)
            columns.append(
                [means.get(number, value) for number, value in zip(numbers.tolist(), expected, strict=True)]
            )
        return np.array(columns, dtype=float).T

    @cached_property
    def made(self) -> np.ndarray:
        """Return the ids of the candidates that have a value of the first objective."""
        return np.array(list(self.scores.means(self.objectives[0])), dtype=int)

    @cached_property
    def _values_made(self) -> np.ndarray:
        return self.values(self.made)

    def would_extend(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) whether each would be on the Pareto front, if all came out as predicted."""
        ours, theirs = self.values(numbers), self._values_made
        rivals = gains_of(self.steering, theirs[meets(self.steering, theirs)])
        return meets(self.steering, ours) & ~is_beaten(gains_of(self.steering, ours), rivals)

    def trade_off(self, numbers: np.ndarray, explore: float, ordinary: float = 1.0) -> TradeOff:
        """Return the acquisition function for these candidates under several objectives.

        Uncertainty past the quantile `ordinary` of the pool's earns nothing.
        """
        from coflab.acquisition.hypervolume import LEVELS, Baseline, Target, TradeOff

        sample = self._encoding.rows(self._sample)
        targets = []
        for objective in self.steering:
            model = self.models.get(objective)
            if model is None:
                targets.append(Target(objective, surrogate=None, values=self._expected(objective, numbers)))
                continue
            values = self._within(objective, model.real(LEVELS, sample.conditions[[0] * len(LEVELS)]))
            most_sd = np.inf
            if ordinary < 1:
                most_sd = float(np.quantile(model.moments(sample)[1], ordinary))
            targets.append(Target(objective, surrogate=model, values=values, most_sd=most_sd))
        reference, spread = self._reference_and_spread
        return TradeOff(targets, Baseline(self._values_made, reference, spread), explore)

    @cached_property
    def _reference_and_spread(self) -> tuple[np.ndarray, np.ndarray]:
        """Return (k,) the hypervolume's reference point, and (k,) each objective's unit."""
        typical = self.values(self._sample)
        measured = self._values_made
        spread = np.ptp(np.vstack([typical, measured]), axis=0) / 4
        shares = np.where([objective.maximize for objective in self.steering], POOR, 1 - POOR)
        return np.quantile(typical, shares, axis=0).diagonal(), np.where(spread > 0, spread, 1.0)

    @cached_property
    def _sample(self) -> np.ndarray:
        """The ids of a fixed random sample of the candidates."""
        return np.random.default_rng(0).permutation(self._forecast.numbers)[:SAMPLE].copy()

    def _given(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the values that need no experiment, with NaN where there is none."""
        given = self.scores.known(objective, numbers)
        if given is None:
            return np.full(len(numbers), np.nan)
        return given

    def _expected(self, objective: Objective, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the predictions. A known objective that lacks a value takes the worst known."""
        expected = self.predicted(objective, numbers)
        if not np.isnan(expected).any():
            return expected
        known = self._given(objective, self._forecast.numbers)
        is_low_good = not objective.maximize or objective.at_most is not None
        known = known[~np.isnan(known)]
        if is_low_good:
            worst = known.max(initial=0.0)
        else:
            worst = known.min(initial=0.0)
        return np.nan_to_num(expected, nan=worst)

    def _within(self, objective: Objective, values: np.ndarray) -> np.ndarray:
        """Clip a further objective's values to its limits."""
        if objective == self.objectives[0]:
            return values
        low, high = self.scores.limits(objective)
        if low is not None:
            values = np.maximum(values, low)
        if high is not None:
            values = np.minimum(values, high)
        return values

    def _observations(self, objective: Objective, records: Sequence[Property]) -> Observations:
        """Return the training data of a further objective."""
        samples = [record.sample for record in records]
        standard = self._forecast.snapshot.standard
        structures = [self._encoding.structure(sample) for sample in samples]
        rows: Rows = self._encoding.sample_rows(samples, [standard] * len(samples))
        return Observations(
            rows=rows,
            values=np.array([record.value for record in records], dtype=float),
            below=np.array([record.bound == "<" for record in records], dtype=bool),
            candidate=codes(structures),
            sample=codes(samples),
            source=codes((sample.source for sample in samples), first=[""]),
            round=np.array([record.round for record in records], dtype=int),
            memos=(None,) * len(records),
            cuts=self._encoding.cuts(list(dict(zip(structures, samples, strict=True)).values())),
            maximize=objective.maximize,
            floor=self.scores.limits(objective)[0],
            by_power=True,
            origin=origins(records),
        )


def _worth_making(pool: Pool, routes: set[str]) -> np.ndarray:
    """Return the ids of the candidates that these routes cover and that may be proposed."""
    covered = pool.of_linkages([DRAWN, *(name for route in routes for name in linkages_of(route))])
    return np.flatnonzero(pool.proposable() & covered) + 1


def in_play(snapshot: Snapshot) -> set[str]:
    """Return the synthetic routes that are searched, or that anything was proposed or made by."""
    tested = [proposal.candidate for proposal in snapshot.quick_proposals]
    touched = np.array([*snapshot.latest_proposal, *snapshot.own, *tested], dtype=int)
    return {*snapshot.pool.routes(touched).tolist(), *map(route_of, snapshot.problem.linkages)}


class LatestFits:
    """The latest surrogate of each objective, so that a change refits only what it bears on.

    Nothing is taken over unless all its inputs are equal, so a fit never depends on the earlier ones.
    """

    def __init__(self) -> None:
        self._latest: dict[str, _Fit] = {}

    def earlier_copy(self, space: Space) -> Space:
        """Return the space of a latest surrogate if that is equal to `space`, or else `space` itself."""
        return _earlier_copy(space, [fit.model.space for fit in list(self._latest.values())])

    def model(
        self, objective: Objective, space: Space, observations: Observations, kind: str, seed: int
    ) -> Model:
        """Return the surrogate of these observations, which is the latest one if they have not changed."""
        from coflab.surrogate.ensemble import fit

        latest = self._latest.get(objective.name)
        if latest and is_same(latest.model.space, space):
            if latest.options == (kind, seed) and is_same(latest.observations, observations):
                return latest.model
            # The tiers' models are kept while these objects live.
            quick = [_earlier_copy(results, latest.observations.quick) for results in observations.quick]
            observations = replace(observations, quick=tuple(quick))
        # The old surrogate is freed first, or two would be held at once.
        del latest
        self._latest.pop(objective.name, None)
        model = fit(space, observations, model=kind, seed=seed)
        self._latest[objective.name] = _Fit(observations, (kind, seed), model)
        return model


def _earlier_copy(value: Value, earlier: Sequence[Value]) -> Value:
    """Return the object among `earlier` that holds the same as `value`, or else `value` itself."""
    for known in earlier:
        if is_same(value, known):
            return known
    return value


class KnownValues:
    """A row of `width` values for each candidate that has been asked about."""

    def __init__(self, width: int) -> None:
        self._known = np.empty(0, int), np.empty((0, width))

    def of(self, numbers: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return (n, width) the values of these candidates. `compute` gets the new ids, in rising order."""
        known, values = self._known
        is_new = np.searchsorted(known, numbers) == np.searchsorted(known, numbers, "right")
        fresh = np.sort(numbers[is_new])
        if len(fresh):
            known = np.append(known, fresh)
            order = np.argsort(known, kind="stable")
            known, values = known[order], np.vstack([values, compute(fresh)])[order]
            self._known = known, values  # In one assignment, since the pages' threads share it.
        return values[np.searchsorted(known, numbers)]
