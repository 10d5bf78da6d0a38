"""The model, retrained from a notebook. torch is imported only once there is enough data to need it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from coflab.arguments import checked_seed, one_of
from coflab.arrays import Rows
from coflab.chem.linking.linkages import DRAWN, IMINE, linkages_of, route_of
from coflab.db.records import BandEdges, Property, Sample
from coflab.domain.conditions import Conditions
from coflab.errors import LabError
from coflab.loop.measurements import remarks
from coflab.loop.notebook import Notebook
from coflab.loop.objectives.models import Outlooks
from coflab.loop.predictions.training import TrainingData
from coflab.loop.results.common import Estimate
from coflab.pool.encoding import Known
from coflab.progress import Track
from coflab.surrogate.readiness import FEWEST_CANDIDATES, MODELS, enough_to_predict
from coflab.wording import counted

if TYPE_CHECKING:
    from coflab.surrogate.ensemble import Model

ESTIMATES = ("predicted", "low", "high", "deviation")
CONVINCING_LOG_ODDS = 2.0  # That an outside table follows structure: about 7 to 1.


class Forecast:
    def __init__(
        self,
        notebook: Notebook,
        track: Track,
        model: str = "ensemble",
        seed: int | None = None,
        asked: Sequence[tuple[Sample, Conditions]] = (),
        linkages: Sequence[str] = (),
    ) -> None:
        """It covers what is `asked`, these `linkages`, those that are searched, and those already tried."""
        self.notebook, self.pool, self.track = notebook, notebook.pool, track
        self.kind, self.seed = one_of(model, "model", MODELS), checked_seed(seed)
        self._routes = {*in_play(notebook), *map(route_of, linkages)}
        records = notebook.instructive, notebook.of_kind(BandEdges)
        others = notebook.of_kind(Property) if notebook.problem.objectives[1:] else []
        asked = [*asked, *((one.sample, notebook.standard) for one in others if one.sample.source)]
        self.encoding = self.pool.encode(Known(notebook.standard, *records, asked, track, self._routes))
        self.data = TrainingData(notebook, self.encoding)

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

    def covers(self, later: Notebook) -> bool:
        """Whether its arrays still serve, whatever has been recorded since."""
        same = (later.pool.size, later.standard) == (self.pool.size, self.notebook.standard)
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
        if not self.notebook.measured:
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
        return remarks.on_slips(self.notebook, list(self.notebook.slips))

    def estimates(self, rows: Rows) -> list[Estimate]:
        if not self.ready:
            return [Estimate()] * len(rows)
        prediction = self.model.predict(rows)
        return list(map(Estimate, *(getattr(prediction, key).tolist() for key in ESTIMATES)))


def in_play(notebook: Notebook) -> set[str]:
    """The routes that are searched, or that anything was proposed or made by."""
    touched = np.array([*notebook.latest_proposal, *notebook.own], dtype=int)
    return {*notebook.pool.routes(touched).tolist(), *map(route_of, notebook.problem.linkages)}
