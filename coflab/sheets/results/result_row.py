"""One result as a sheet gives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from coflab.domain.conditions import Conditions
from coflab.domain.properties import Quantity
from coflab.domain.raw_assay import Assay
from coflab.domain.units import Rate
from coflab.errors import Line
from coflab.sheets.values.outcomes import Failure
from coflab.sheets.values.potentials import Bands


@dataclass(slots=True)  # Not frozen, which would make each row of a long sheet several times slower to build.
class ResultRow:
    """One result, before it is matched to a candidate. With no rate or failure, it is still pending."""

    line: Line
    id: str = ""
    amine: str = ""
    aldehyde: str = ""
    monomers: tuple[str, ...] = ()  # Of any role. A cell may hold several, joined by +.
    places: tuple[int, ...] = ()  # The column of each of those cells that is filled.
    ratio: str = ""
    unit: str = ""  # The repeat unit, as SMILES.
    linkage: str = ""
    name: str = ""
    control: str = ""  # What was run in place of a candidate, such as "blank" or "g-C3N4".
    parts: Mapping[str, str | float] = field(default_factory=dict)  # Under a pool's own columns.
    rate: Rate | None = None
    assay: Assay | None = None
    conditions: Conditions = field(default_factory=Conditions)
    sample: str = ""
    note: str = ""
    cycle: int | None = None
    failure: Failure | None = None
    bands: Bands | None = None
    properties: tuple[Quantity, ...] = ()
    recipe: str = ""
    pxrd: str = ""
    doi: str = ""
    by: str = ""
    date: str = ""
    record: int | None = None  # Its number in the campaign that exported it.
