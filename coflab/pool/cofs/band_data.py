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
        self._unstated = EdgePh(NEUTRAL_PH, assumed=True)
        if standard.ph is not None:
            self._unstated = EdgePh(standard.ph, assumed=True)
        measured = [record for record in records if not record.computed]
        uses = Counter(self._ph_of(record) for record in measured if _has_edge(record))
        self.common = min(uses, key=lambda at: (-uses[at], self._distance(at)), default=self._unstated)
        # Which given values are on the scale of each feature. DFT's count only until any is measured.
        self.sources = dict.fromkeys(BANDS, "computed")
        if any(map(_has_edge, measured)):
            self.sources |= dict.fromkeys(EDGES, "measured")
        if any(map(_gives_gap, measured)):
            self.sources["gap"] = "measured"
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
        given = {}
        for band, source in self.sources.items():
            on_scale = [record for record in records if record.computed == (source == "computed")]
            given[band] = _own_first([record for record in on_scale if getattr(record, band) is not None])
        with_edges = _own_first([record for band in EDGES for record in given[band]])
        at = min(map(self._ph_of, with_edges), key=self._distance, default=self.common)
        for band in EDGES:
            given[band] = [record for record in given[band] if self._ph_of(record).ph == at.ph]
        means = {
            band: fmean(getattr(record, band) for record in given[band]) for band in given if given[band]
        }
        return KnownBands(values=means, at=at)

    def _ph_of(self, record: BandEdges) -> EdgePh:
        ph = record.conditions.ph
        if record.computed:
            return self.common
        if ph is None:
            return self._unstated
        return EdgePh(ph, assumed=False)

    def _distance(self, at: EdgePh) -> tuple[bool, float, float]:
        """Return a key that sorts a stated pH before an assumed one, and then by nearness to the assay's."""
        return at.assumed, abs(at.ph - self._unstated.ph), at.ph


def _has_edge(record: BandEdges) -> bool:
    return record.cb is not None or record.vb is not None


def _gives_gap(record: BandEdges) -> bool:
    return record.gap is not None or (record.cb is not None and record.vb is not None)


def _own_first(records: list[BandEdges]) -> list[BandEdges]:
    """Return this lab's own records, or all of them if it has none."""
    return [record for record in records if not record.sample.source] or records
