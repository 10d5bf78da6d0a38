"""What a fitted model says of itself. `Memo` and `Summary` are stored as JSON, under these field names."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields
from typing import Any, Self


@dataclass(frozen=True)
class _Stored:
    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> Self | None:
        """None where there was no model. A missing key takes its default, and without one voids the rest."""
        needed = {one.name for one in fields(cls) if one.default is one.default_factory is MISSING}
        if not stored or needed - stored.keys():
            return None
        return cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Memo(_Stored):
    """A proposal's forecast in real units: the uncalibrated interval and, in a blend, each member's own."""

    centre: float
    under: float
    over: float
    gp: float | None = None
    nets: float | None = None


@dataclass(frozen=True)
class Summary(_Stored):
    """What was really fitted in a round, for a methods section."""

    members: Sequence[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    networks: int = 0
    network_shape: Sequence[int] = ()
    fragments: int = 0
    cuts: int = 0
    trends: Sequence[str] = ()
    transform: str = ""
    assays: int = 0
    training_rows: int = 0
    rows_left_out: int = 0
    bounds: int = 0
    outside_sources: int = 0
    papers: int = 0
    cross_validated_rows: int = 0  # that the networks' weight was tested on
    interval_widening: float = 1.0
    calibration_results: int = 0
    disagreement: bool = False  # whether the members' disagreement was added to the process's uncertainty


@dataclass(frozen=True)
class Score:
    name: str
    rmse: float | None
    rank_correlation: float | None  # Spearman's, among candidates measured under the same conditions
    coverage: float | None  # the share of assays inside the 80% interval
    count: int  # candidates scored
