"""The records of properties: one name and one unit for each, however they were written."""

import re
from collections.abc import Sequence
from typing import Any

from coflab.domain.conditions import Conditions
from coflab.domain.properties import AQY, KNOWN, RETENTION, Named, Quantity, read_name, split_unit, unit_key
from coflab.domain.records import Property, Sample
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.loop.state.snapshot import Snapshot

FRACTION = 1.0  # A retention of at most this many percent was more likely meant as a fraction.
_QUALIFIER = re.compile(r"^\d(?!/)|[a-z]{5}|^(?!USD|EUR|GBP|CNY)[A-Z]{2,}$")  # (420 nm), (crude), (DLS)


class Properties:
    """Builds the records of properties. A property's first value fixes its unit, unless an objective has."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.has_known = bool(snapshot.problem.conditions)  # In a user's pool, no name has a meaning.
        self._names: dict[str, str] = {}
        self._units: dict[str, str] = {}
        for objective in snapshot.problem.objectives:
            named = read_name(objective.name, known=self.has_known)
            self._remember(named, objective.unit, fixes_unit=bool(objective.unit))
        for record in snapshot.of_kind(Property):
            self._remember(record.named, record.unit)

    def unit_of(self, named: Named) -> str | None:
        """Return the unit that a property is kept in, or None if nothing has fixed it yet."""
        if self._is_known(named):
            return KNOWN[named.name].unit
        return self._units.get(named.key)

    def draft(self, quantity: Quantity, sample: Sample, stated: Conditions, **details: Any) -> Property:
        """Return the record of one value, and refuse it if the property is kept in another unit."""
        named, reading, unit = quantity
        self._remember(named, unit)
        kept = self.unit_of(named) or ""
        if unit and unit_key(unit) != unit_key(kept):
            how = f"in {kept}" if kept else "with no unit"
            cause = f"{named} is kept {how} here, and not in {quoted(unit)}."
            raise LabError(cause, "Convert it, or give it another name.")
        conditions = Conditions()
        if self._is_known(named) and KNOWN[named.name].is_assayed:
            conditions = stated
            if not sample.source:  # Our standard says nothing of another lab's assay.
                conditions = self._snapshot.filled_in(stated)
        if self._is_known(named):
            name = named.name
        else:
            name = self._names[named.key]
        return Property(
            sample=sample,
            quantity=name,
            wavelength=named.wavelength,
            unit=kept,
            conditions=conditions,
            **vars(reading),
            **details,
        )

    def _is_known(self, named: Named) -> bool:
        return self.has_known and named.name in KNOWN

    def _remember(self, named: Named, unit: str, *, fixes_unit: bool = True) -> None:
        """Keep the first spelling of a property's name, and its first unit."""
        self._names.setdefault(named.key, named.name)
        if fixes_unit:
            self._units.setdefault(named.key, unit)


def name_and_unit(snapshot: Snapshot, typed: str) -> tuple[str, str]:
    """Split a name such as "pore size (nm)" from its unit, unless the campaign knows it by the whole text."""
    name, unit = split_unit(" ".join(typed.split()))
    if not unit or _QUALIFIER.search(unit):
        return typed, ""
    problem = snapshot.problem
    in_use = [*(objective.name for objective in problem.objectives), *problem.numeric, *problem.known]
    in_use += [record.quantity for record in snapshot.of_kind(Property)]
    is_in_use = Named(typed).key in {Named(other).key for other in in_use}
    if is_in_use or Named(name).key == Named(problem.objective.name).key:
        return typed, ""
    return name, unit


def remarks(snapshot: Snapshot, new: Sequence[Property]) -> list[str]:
    """Return notes on `new` records of properties. `snapshot` is as it stood before them."""
    has_known = bool(snapshot.problem.conditions)
    seen = {record.named.key for record in snapshot.of_kind(Property)}
    seen |= {read_name(objective.name, known=has_known).key for objective in snapshot.problem.objectives}
    notes = [
        f"{record.quantity} is new here. Make it an objective with `lab objectives add`."
        for record in new
        if record.named.key not in seen
    ]
    if has_known:
        for record in new:
            if record.quantity == RETENTION and 0 < record.value <= FRACTION:
                notes.append(f"Warning: {record} was stored. If you meant {100 * record.value:g}%, amend it.")
            if record.quantity == AQY and not record.wavelength:
                notes.append(
                    'Warning: an AQY means little without its wavelength. Write it like "AQY at 420 nm".'
                )
    return list(dict.fromkeys(notes))
