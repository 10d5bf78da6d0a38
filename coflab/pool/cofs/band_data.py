"""The band values that were recorded, sorted by structure, by scale and by the pH of the measurement."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from statistics import fmean
from typing import NamedTuple

from coflab.chem.bands import NERNST_SLOPE
from coflab.domain.conditions import NEUTRAL_PH, Conditions
from coflab.domain.records import BANDS, BandEdges, Sample

EDGES = ("cb", "vb")


class EdgePh(NamedTuple):
    """The pH at which edges hold. It is `assumed` if their measurement stated none."""

    ph: float
    assumed: bool


class KnownBands(NamedTuple):
    """One structure's recorded bands, by their names in `BANDS`."""

    values: dict[str, float]
    at: EdgePh


class RecordedBands:
    """The recorded bands of each structure. The models see every edge at one pH, which is `common`."""

    def __init__(
        self, records: Sequence[BandEdges], standard: Conditions, structure: Callable[[Sample], Hashable]
    ) -> None:
        self._unstated = EdgePh(NEUTRAL_PH if standard.ph is None else standard.ph, assumed=True)
        measured = [record for record in records if not record.computed]
        uses = Counter(self._ph_of(record) for record in measured if _has_edge(record))
        self.common = min(uses, key=lambda at: (-uses[at], self._distance(at)), default=self._unstated)
        gaps = any(r.gap is not None or None not in (r.cb, r.vb) for r in measured)
        # Which given values are on the scale of each feature. DFT's count only until any is measured.
        self.sources = {
            band: "measured" if flag else "computed"
            for band, flag in zip(BANDS, (bool(uses), bool(uses), gaps), strict=True)
        }
        grouped = defaultdict(list)
        for record in records:
            grouped[structure(record.sample)].append(record)
        self.known = {key: known for key, group in grouped.items() if (known := self._known(group)).values}

    def shift(self, at: EdgePh) -> float:
        """Return what an edge measured `at` one pH gains at the common pH, if it is fixed against RHE."""
        return NERNST_SLOPE * (at.ph - self.common.ph)

    def shift_of(self, record: BandEdges) -> float:
        """Return the `shift` for the pH at which a record was measured."""
        return self.shift(self._ph_of(record))

    def _known(self, records: list[BandEdges]) -> KnownBands:
        """Average one structure's bands, preferring this lab's values and the pH nearest the assay's."""
        given = {
            band: _own_first(
                [r for r in records if getattr(r, band) is not None and r.computed == (source == "computed")]
            )
            for band, source in self.sources.items()
        }
        with_edges = _own_first([record for band in EDGES for record in given[band]])
        at = min(map(self._ph_of, with_edges), key=self._distance, default=self.common)
        for band in EDGES:
            given[band] = [record for record in given[band] if self._ph_of(record).ph == at.ph]
        return KnownBands(
            {band: fmean(getattr(r, band) for r in some) for band, some in given.items() if some}, at
        )

    def _ph_of(self, record: BandEdges) -> EdgePh:
        ph = record.conditions.ph
        if record.computed:
            return self.common
        return self._unstated if ph is None else EdgePh(ph, assumed=False)

    def _distance(self, at: EdgePh) -> tuple[bool, float, float]:
        return at.assumed, abs(at.ph - self._unstated.ph), at.ph


def _has_edge(record: BandEdges) -> bool:
    return record.cb is not None or record.vb is not None


def _own_first(records: list[BandEdges]) -> list[BandEdges]:
    return [record for record in records if not record.sample.source] or records
