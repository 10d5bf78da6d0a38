"""Building records from what was found, whether it was typed, imported or corrected.

A draft has no number or round yet: `Snapshot.placed` gives it those. Two kinds of record depend on what the
campaign holds, and are built by `Properties.draft` (a property and its unit) and `synthesis_of` (a recipe).
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from coflab.domain.conditions import Conditions
from coflab.domain.properties import AQY, KNOWN, RETENTION, Named, Quantity, read_name, split_unit, unit_key
from coflab.domain.raw_assay import Assay
from coflab.domain.recipes import USUAL_NAME, Recipe
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Sample, Synthesis
from coflab.domain.spelling import is_blank, keyword, quoted
from coflab.domain.units import Rate
from coflab.errors import LabError
from coflab.loop.recipes import family_of, house_recipes, linkage_of, starting
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE
from coflab.sheets.values.outcomes import Failure, grade_of
from coflab.sheets.values.potentials import Bands
from coflab.sheets.values.recipe_text import parse_recipe

# Properties.
FRACTION = 1.0  # A retention of at most this many percent was more likely meant as a fraction.
_QUALIFIER = re.compile(r"^\d(?!/)|[a-z]{5}|^(?!USD|EUR|GBP|CNY)[A-Z]{2,}$")  # (420 nm), (crude), (DLS)

# The names by which a recipe may be given.
_BUT = re.compile(r"(?i)[,;]? but |[,;] ")
_USUAL = re.compile(r"(as |the )?usual( recipe| practice)?")
_RECORD = re.compile(r"(?:as )?record ([0-9]{1,9})")


def draft(finding: Rate | Failure | Bands, sample: Sample, **details: Any) -> Record:
    """Return the record of a finding about `sample`. `details` are its other fields, such as `note`."""
    if isinstance(finding, Rate):
        return Measurement(sample=sample, **_rate_fields(finding), **details)
    if isinstance(finding, Failure):
        return FailedSynthesis(sample=sample, reason=finding.reason, chemical=finding.chemical, **details)
    return BandEdges(
        sample=sample,
        conditions=Conditions(ph=finding.ph),
        cb=finding.cb,
        vb=finding.vb,
        gap=finding.gap,
        computed=finding.computed,
        **details,
    )


def with_rate(old: Measurement, rate: Rate, assay: Assay | None) -> Measurement:
    """Return a measurement with a corrected rate, and the raw assay that gave that rate, if one did."""
    return replace(old, **_rate_fields(rate), assay=assay)


def redraft_synthesis(stored: Synthesis, sample: Sample) -> Synthesis:
    """Return a draft for `sample` with the recipe and grade of a stored record, as an export repeats them."""
    return Synthesis(sample=sample, recipe=stored.recipe, grade=stored.grade, reason=stored.reason)


def _rate_fields(rate: Rate) -> dict[str, Any]:
    return {"value": rate.value, "error": rate.error, "bound": rate.bound}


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


def remarks_on_properties(snapshot: Snapshot, new: Sequence[Property]) -> list[str]:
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


def recipe_of(snapshot: Snapshot, sample: Sample, words: str) -> Recipe | None:
    """Read a recipe that is written out, or a name with any changes after it, as in "usual, but 5 d".

    With no words, return the recipe that a screen proposed for this sample, if one did.
    """
    if is_blank(words):
        return _screen_recipe(snapshot, sample)
    snapshot.problem.need_frameworks("recipes and PXRD")
    if sample.source or not sample.candidate:  # Our names for recipes apply only to our own samples.
        return parse_recipe(words)
    name, *changes = _BUT.split(words, maxsplit=1)
    meanings = _recipes_called(snapshot, sample, keyword(name))
    if not meanings:
        return parse_recipe(words)
    readings = [parse_recipe("".join(changes)).over(meaning) for meaning in meanings]
    stored = _settled_recipes(snapshot, sample)
    return next((recipe for recipe in readings if recipe in stored), readings[0])


def synthesis_of(
    snapshot: Snapshot, sample: Sample, recipe: str, pxrd: str, **details: Any
) -> Synthesis | None:
    """Return the record of how a sample was made and how it came out, or None if there is nothing to keep."""
    made = recipe_of(snapshot, sample, recipe)
    if is_blank(pxrd):
        pxrd = ""
    if not (made or pxrd):
        return None
    grade = grade_of(pxrd) if pxrd else None
    found = Synthesis(sample=sample, recipe=made, grade=grade, reason=pxrd, **details)
    if is_blank(recipe) and not pxrd:  # A screen's recipe need not be stored with every later assay.
        stored = [record.finding for record in _stored_syntheses(snapshot, sample) if record.recipe]
        if stored and found.finding not in stored:
            return None
    return found


def _stored_syntheses(snapshot: Snapshot, sample: Sample) -> list[Synthesis | FailedSynthesis]:
    records = snapshot.own.get(sample.candidate or 0, [])
    name = sample.name.casefold()
    return [
        record
        for record in records
        if isinstance(record, Synthesis | FailedSynthesis) and record.sample.name.casefold() == name
    ]


def _settled_recipes(snapshot: Snapshot, sample: Sample) -> list[Recipe | None]:
    """Return the sample's stored recipes, which a recipe's name still stands for if it once did.

    This lets a sheet be imported again after a house recipe has changed. A sample with no name may be a new
    synthesis, so its recipes count only if they were imported and it has not been asked for since.
    """
    number = sample.candidate or 0
    last_asked = snapshot.retried.get(number, 0)
    if proposal := snapshot.latest_proposal.get(number):
        last_asked = max(last_asked, proposal.change)
    recipes = []
    for record in _stored_syntheses(snapshot, sample):
        change = snapshot.changes[snapshot.first_change(record)]
        if sample.name or (change.action == "import" and change.id > last_asked):
            recipes.append(record.recipe)
    return recipes


def _screen_recipe(snapshot: Snapshot, sample: Sample) -> Recipe | None:
    """Return the recipe that a screen proposed for a sample of this name."""
    if not (sample.name and snapshot.tasks) or sample.source:
        return None
    asked = RECIPE, sample.candidate, sample.name.casefold()
    for task in snapshot.tasks:
        if (task.kind, task.candidate, task.sample.casefold()) == asked and task.id not in snapshot.dropped:
            # Once the chemist has said that it was made otherwise, the plan no longer holds.
            if any(
                record.recipe not in (None, task.recipe) for record in _stored_syntheses(snapshot, sample)
            ):
                return None
            return task.recipe
    return None


def _recipes_called(snapshot: Snapshot, sample: Sample, name: str) -> list[Recipe]:
    """Return the recipe that a name means today, and then those it has meant. Other words give none."""
    if cited := _RECORD.fullmatch(name):
        return _recipes_of_record(snapshot, cited[1])
    is_usual = _USUAL.fullmatch(name)
    rows = [row for row in snapshot.house_recipes if is_usual or keyword(row.name) == name]
    if not (is_usual or rows):
        return []
    number = sample.candidate or 0
    linkage = linkage_of(snapshot.pool, number)
    past = [row.recipe for row in rows if row.recipe and (row.linkage == linkage or not is_usual)]
    if is_usual:
        usual = family_of(snapshot.pool, number).usual
        if usual:
            past.append(usual)
        today = {starting(snapshot, linkage, usual).recipe}
    else:
        # A house recipe of another linkage will do, if all those of this name are the same.
        held = {
            other: start.recipe
            for other in {row.linkage for row in rows}
            for start in house_recipes(snapshot, other)
            if keyword(start.name) == name
        }
        if linkage in held:
            today = {held[linkage]}
        else:
            today = {*held.values()}
    if len(today) == 1 and (recipe := today.pop()):
        return [recipe, *past]
    if any(settled in past for settled in _settled_recipes(snapshot, sample)):
        return past
    if is_usual:
        name = USUAL_NAME
    raise LabError(
        f"{quoted(name)} names no one recipe for the {linkage} linkage.",
        "See `lab recipes`, or write the recipe out.",
    )


def _recipes_of_record(snapshot: Snapshot, number: str) -> list[Recipe]:
    """Return the recipe in each version of a record, the latest first."""
    versions = snapshot.versions.get(int(number), [])
    recipes = [recipe for version in reversed(versions) if (recipe := getattr(version, "recipe", None))]
    if not recipes:
        raise LabError(f"Record {number} gives no recipe.", "See `lab recipes`, or write the recipe out.")
    return recipes
