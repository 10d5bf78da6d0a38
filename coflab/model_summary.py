"""What a fitted model reports. `Memo` and `Summary` are stored as JSON, under these field names."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields
from typing import Any, Self


@dataclass(frozen=True)
class _Stored:
    """A dataclass that is kept in the campaign file as JSON."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> Self | None:
        """Read the stored JSON back, or return None where there was no model.

        A missing key takes its default. If it has no default, the result is None as well.
        """
        if not stored:
            return None
        for entry in fields(cls):
            is_required = entry.default is MISSING and entry.default_factory is MISSING
            if is_required and entry.name not in stored:
                return None
        return cls(**{entry.name: stored[entry.name] for entry in fields(cls) if entry.name in stored})

    def as_json(self) -> dict[str, Any]:
        """Return the fields to store, without those that are None."""
        return {key: value for key, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Memo(_Stored):
    """The prediction that is stored with a proposal, from which later models are calibrated.

    Every value is in real units. `under` and `over` are the ends of the uncalibrated 80% interval around
    `centre`. In an ensemble, `gp` and `nets` are each member's own prediction.
    """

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
    cross_validated_rows: int = 0  # the rows that the networks' weight was tested on
    interval_widening: float = 1.0
    calibration_results: int = 0
    disagreement: bool = False  # whether the members' disagreement was added to the process's uncertainty
    agreements: Mapping[str, float] = field(default_factory=dict)  # each tier's, with the full results


@dataclass(frozen=True)
class Score:
    """How well one model predicted the held-out values in cross-validation."""

    name: str
    rmse: float | None
    rank_correlation: float | None  # Spearman's, among candidates measured under the same conditions
    coverage: float | None  # the share of assays inside the 80% interval
    count: int  # candidates scored
