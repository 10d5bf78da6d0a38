"""The model, retrained from a notebook. torch is imported only once there is enough data to need it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from coflab.arrays import Rows
from coflab.conditions import Conditions
from coflab.db.rows import Sample
from coflab.errors import LabError
from coflab.loop.arguments import checked_seed, one_of
from coflab.loop.cof_encoding import CofEncoding
from coflab.loop.encoding import Encoding, TableEncoding
from coflab.loop.notebook import Notebook
from coflab.loop.pools import CofPool, TablePool
from coflab.progress import Track
from coflab.surrogate.readiness import FEWEST_CANDIDATES, MODELS, enough_to_predict
from coflab.wording import counted

if TYPE_CHECKING:
    from coflab.surrogate.ensemble import Model

ESTIMATES = ("predicted", "low", "high", "deviation")


class Forecast:
    def __init__(
        self,
        notebook: Notebook,
        track: Track,
        model: str = "ensemble",
        seed: int | None = None,
        asked: Sequence[Sample] = (),
        asked_conditions: Sequence[Conditions] = (),
    ) -> None:
        self.notebook, self.pool, self.track = notebook, notebook.pool, track
        self.kind, self.seed = one_of(model, "model", MODELS), checked_seed(seed)
        self.encoding: Encoding
        if isinstance(self.pool, TablePool):
            self.encoding = TableEncoding(notebook, self.pool, track)
        elif isinstance(self.pool, CofPool):
            self.encoding = CofEncoding(notebook, self.pool, track, asked, asked_conditions)

    @cached_property
    def ready(self) -> bool:
        return bool(self.encoding.records) and enough_to_predict(self.encoding.observations)

    @cached_property
    def model(self) -> "Model":
        if not self.ready:
            raise LabError(self.waiting)
        for _ in self.track([self.kind], "Training the model"):
            from coflab.surrogate.ensemble import fit

            model = fit(self.encoding.space, self.encoding.observations, model=self.kind, seed=self.seed)
        return model

    @property
    def waiting(self) -> str:
        materials = len({self.encoding.structure(record.sample) for record in self.encoding.records})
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
        notes = list(self.model.notes)
        if not self.notebook.measured:
            notes.append(
                "Nothing has been measured here under the standard conditions yet, so trust the order of the "
                "predictions more than their size."
            )
        return notes

    def estimates(self, rows: Rows) -> list[dict[str, float | None]]:
        """For each row, the prediction, its 80% interval and its deviation; None while there is no model."""
        if not self.ready:
            return [dict.fromkeys(ESTIMATES) for _ in range(len(rows))]
        prediction = self.model.predict(rows)
        return [{key: float(getattr(prediction, key)[i]) for key in ESTIMATES} for i in range(len(rows))]
