"""The records of properties: one name and one unit for each, however they were written."""

import re
from collections.abc import Sequence
from typing import Any

from coflab.domain.conditions import Conditions
from coflab.domain.properties import KNOWN, Named, Quantity, read_name, split_unit, unit_key
from coflab.domain.records import Property, Sample
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.loop.state.snapshot import Snapshot

FRACTION = 1.0  # A retention of at most this many percent was more likely meant as a fraction.
_QUALIFIER = re.compile(r"^\d(?!/)|[a-z]{5}|^(?!USD|EUR|GBP|CNY)[A-Z]{2,}$")  # (420 nm), (crude), (DLS)


class Properties:
    """Drafts records. A property's first value fixes its unit, unless an objective has."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self.has_known = snapshot, bool(snapshot.problem.conditions)
        self._names: dict[str, str] = {}
        self._units: dict[str, str] = {}
        for one in snapshot.problem.objectives:
            self._note(read_name(one.name, known=self.has_known), one.unit, fixes=bool(one.unit))
        for record in snapshot.of_kind(Property):
            self._note(record.named, record.unit)

    def unit_of(self, named: Named) -> str | None:
        """None if nothing has fixed it yet."""
        usual = KNOWN.get(named.name) if self.has_known else None
        return usual.unit if usual else self._units.get(named.key)

    def draft(self, quantity: Quantity, sample: Sample, stated: Conditions, **details: Any) -> Property:
        named, reading, unit = quantity
        self._note(named, unit)
        kept = self.unit_of(named) or ""
        if unit and unit_key(unit) != unit_key(kept):
            cause = (
                f"{named} is kept {f'in {kept}' if kept else 'with no unit'} here, and not in {quoted(unit)}."
            )
            raise LabError(cause, "Convert it, or give it another name.")
        usual = KNOWN.get(named.name) if self.has_known else None
        conditions = Conditions()
        if usual and usual.is_assayed:
            conditions = stated if sample.source else self._snapshot.filled_in(stated)
        name = named.name if usual else self._names[named.key]
        return Property(
            sample=sample, quantity=name, wavelength=named.wavelength,
            unit=kept, conditions=conditions, **vars(reading), **details,
        )  # fmt: skip

    def _note(self, named: Named, unit: str, *, fixes: bool = True) -> None:
        self._names.setdefault(named.key, named.name)
        if fixes:
            self._units.setdefault(named.key, unit)


def name_and_unit(snapshot: Snapshot, typed: str) -> tuple[str, str]:
    """A name may end in its unit, as "pore size (nm)" does, unless the campaign has it whole."""
    problem, (name, unit) = snapshot.problem, split_unit(" ".join(typed.split()))
    if not unit or _QUALIFIER.search(unit):
        return typed, ""
    names = [*(one.name for one in problem.objectives), *problem.numeric, *problem.known]
    taken = {Named(one).key for one in [*names, *(one.quantity for one in snapshot.of_kind(Property))]}
    is_whole = Named(typed).key in taken or Named(name).key == Named(problem.objective.name).key
    return (typed, "") if is_whole else (name, unit)


def remarks(snapshot: Snapshot, new: Sequence[Property]) -> list[str]:
    """`snapshot` lacks them."""
    seen = {one.named.key for one in snapshot.of_kind(Property)}
    seen |= {
        read_name(one.name, known=bool(snapshot.problem.conditions)).key
        for one in snapshot.problem.objectives
    }
    notes = [
        f"{one.quantity} is new here. `lab objectives add` can make it an objective."
        for one in new
        if one.named.key not in seen
    ]
    for one in new if snapshot.problem.conditions else ():
        if one.quantity == "retention" and 0 < one.value <= FRACTION:
            notes.append(f"Warning: {one} was stored. If you meant {100 * one.value:g}%, amend it.")
        if one.quantity == "AQY" and not one.wavelength:
            notes.append(
                'Warning: an AQY means little without its wavelength. Write it like "AQY at 420 nm".'
            )
    return list(dict.fromkeys(notes))
