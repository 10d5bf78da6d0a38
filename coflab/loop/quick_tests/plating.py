"""Laying pending quick tests out on plates or racks, with the volumes to pipette, and discarding a plate.

Start at `plate`. `_lay_out` gives each test its well, and `_pipetting` works out the volumes and the stock
solutions.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from coflab import limits
from coflab.arguments import Id, Typed, checked_seed, several, whole_number
from coflab.chem.catalogue import reagent_of
from coflab.db.rows import Monomer, Plate, QuickProposal, Tier, Well
from coflab.db.store import Store
from coflab.domain.plates import (
    BLANK,
    REFERENCE,
    TEST,
    Aliquot,
    Format,
    MappedWell,
    PlateMap,
    StockSolution,
    parse_format,
)
from coflab.domain.spelling import as_text, keyword, quoted, split_quantity
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.quick_outputs import Plates, Workload
from coflab.loop.state.quick_tests import drifts, find_tier, pending_tests, result_of, waiting_wells, wells_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.supply import IS_SOLD, TO_MAKE, UNKNOWN, last_use, supply_route
from coflab.wording import counted, exact

# The layout.
USUAL_FORMAT = "96"
REPLICATES = 3  # Of the blank and of each reference, on a plate of more than `SMALL` wells.
SMALL = 24  # A smaller plate has one fewer of each.
MOST_REPLICATES = 12

# The volumes.
MILLIMOLAR = 25.0
SPARE = 1.2  # A stock is made up to this many times what the wells take...
DEAD_UL = 100  # ...and this much more, which a pipette cannot reach.
LEAST_MG = 2.0  # Less cannot be weighed to a few per cent.
LEAST_UL = 2.0
# Each unit of scale, as the unit that the pool takes and a factor.
_SCALES = {"mg": ("mg", 1.0), "ug": ("mg", 0.001), "umol": ("mmol", 0.001), "mmol": ("mmol", 1.0)}
_CONCENTRATIONS = {"": 1.0, "mm": 1.0, "mmol/l": 1.0, "m": 1000.0, "mol/l": 1000.0, "um": 0.001}
_TO_GET = {IS_SOLD: "To buy.", TO_MAKE: "Has to be made.", UNKNOWN: "To buy or make."}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How tests are to be laid out. None follows the tier's last plate, or else takes the default."""

    format: str | int | None = None
    seed: int | None = None
    reference: Id | None = None
    references: int | None = None  # How many wells each reference has.
    blanks: int | None = None
    add: Sequence[Id] | None = None  # Candidates to test besides those that were proposed.
    scale: Typed = None
    concentration: Typed = None

    @property
    def moves_wells(self) -> bool:
        """Whether an option was given that affects which well holds what."""
        return replace(self, scale=None, concentration=None, add=self.add or None) != Layout()


class _Pipetting(NamedTuple):
    """What goes into the wells of one plate."""

    aliquots: dict[str, list[Aliquot]]  # By well.
    well_ul: float | None  # The volume that every well is brought to.
    stocks: list[StockSolution]
    basis: str
    notes: list[str]


def plate(
    transactions: Transactions,
    number: int | None,
    tier: str | None,
    layout: Layout,
    *,
    sheet: Path | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> Plates:
    """Lay out the pending tests that are on no plate yet. If there are none, show the plates that wait.

    With a `number`, show that plate. A new scale or concentration is stored with the plates that are shown.
    """
    if sheet and dry_run:
        raise LabError(
            "A dry run lays out no plate, so it has no sheet.", "Lay it out for real, or leave out $sheet."
        )
    if sheet:
        from coflab.sheets.bench_sheet import check_plate_sheet

        check_plate_sheet(sheet, force=force)
    is_reading = number is not None and layout.scale is None and layout.concentration is None
    with transactions.write(dry_run=dry_run or is_reading) as (snapshot, store):
        if layout.scale is not None or layout.concentration is not None:
            snapshot.problem.need_frameworks("stock solutions")
        if number is None:
            new, new_wells, notes = _lay_out(snapshot, tier, layout)
        else:
            new, new_wells, notes = [], [], []
        shown = new or _existing(snapshot, number, tier, layout)
        wells = new_wells or snapshot.wells
        changed = [each for each in shown if each != snapshot.plates.get(each.number)]
        if changed and not dry_run:
            _store(transactions, store, changed, new_wells)
        maps = []
        for each in shown:
            found, remarks = _map(snapshot, each, [well for well in wells if well.plate == each.number])
            maps.append(found)
            notes += remarks
    scale = build_outputs.scale(snapshot.pool)
    if sheet:
        from coflab.sheets.bench_sheet import write_plate_sheet

        write_plate_sheet(sheet, maps, snapshot.pool.setup.identity, simulated=scale.simulated, force=force)
    return Plates(
        plates=maps,
        new=bool(new),
        dry_run=dry_run,
        written=str(sheet) if sheet else None,
        notes=list(dict.fromkeys(notes)),
        scale=scale,
    )


def discard(transactions: Transactions, number: int, *, reason: str = "") -> Plates:
    """Give a plate up, and retract its results. Its tests can then go on another plate."""
    with transactions.write() as (snapshot, store):
        found = find_plate(snapshot, number)
        results = [result_of(snapshot, well) for well in snapshot.wells if well.plate == found.number]
        live = [test for test in results if test and not test.retracted]
        change = transactions.log(store, "plate", f"plate {found.number} discarded", reason)
        store.append([found._replace(removed=True, change=change)])
        store.append_records([replace(test, retracted=True) for test in live], change)
        after = Snapshot(store, snapshot.pool)
    note = f"Discarded plate {found.number}"
    if live:
        note += f", and retracted {counted(len(live), 'result')}"
    notes = [f"{note}."]
    if left := len(_unplated(after, found.tier)):
        notes.append(f"`lab plate` lays out the {counted(left, 'pending test')} again.")
    scale = build_outputs.scale(snapshot.pool)
    return Plates(plates=[], new=False, dry_run=False, written=None, notes=notes, scale=scale)


def workloads(snapshot: Snapshot) -> list[Workload]:
    """Return, for each tier, how many tests are pending and which plates wait to be read."""
    pending = Counter(proposal.tier for proposal in pending_tests(snapshot))
    return [
        Workload(
            tier=tier.name,
            unit=tier.unit,
            pending=pending[tier.name],
            unplated=len(_unplated(snapshot, tier.name)),
            waiting=dict(Counter(well.plate for well in waiting_wells(snapshot, tier.name))),
            plates=[number for number, each in snapshot.plates.items() if each.tier == tier.name],
        )
        for tier in snapshot.tiers.values()
    ]


def _unplated(snapshot: Snapshot, tier: str) -> list[QuickProposal]:
    """Return a tier's pending tests that no well is waiting for."""
    plated = {well.candidate for well in waiting_wells(snapshot, tier)}
    return [test for test in pending_tests(snapshot) if test.tier == tier and test.candidate not in plated]


def find_plate(snapshot: Snapshot, number: object) -> Plate:
    """Return the plate of that number, or refuse one that was never laid out or was discarded."""
    found = snapshot.plates.get(whole_number(number, "plate", 1, limits.ROWS))
    if not found:
        if snapshot.plates:
            fix = f"The plates are: {', '.join(map(str, snapshot.plates))}."
        else:
            fix = "Lay one out with `lab plate`."
        raise LabError(f"There is no plate {number}, or it was discarded.", fix)
    return found


def _lay_out(
    snapshot: Snapshot, name: str | None, layout: Layout
) -> tuple[list[Plate], list[Well], list[str]]:
    """Return the new plates, their wells and notes. There are none if no test is waiting for a well."""
    tier = _tier_to_lay_out(snapshot, name)
    if not tier and layout.add:
        tier = find_tier(snapshot, None)
    if not tier:
        return [], [], []
    tests: dict[int, int | None] = {test.candidate: test.id for test in _unplated(snapshot, tier.name)}
    for typed in several(layout.add):
        tests.setdefault(snapshot.pool.find(typed), None)
    if not tests:
        return [], [], []

    last = next((each for each in reversed(snapshot.plates.values()) if each.tier == tier.name), None)
    size = _format_of(layout, last)
    controls, notes = _controls(snapshot, tier, layout, size, list(tests))
    room = len(size.wells) - len(controls)
    if room < 1:
        raise LabError(
            f"The blanks and references take {len(controls)} wells, and leave none of a {size.title}.",
            "Choose a larger $format, or fewer $blanks or $references.",
        )

    first = max((well.plate for well in snapshot.wells), default=0) + 1
    template = _template(first, tier, size, checked_seed(layout.seed), last)
    # The number goes into the seed, so that a later plate does not have its controls in the same wells.
    random = Random(f"{template.seed} {first}")
    order = random.sample(list(tests), len(tests))
    count = math.ceil(len(order) / room)
    plates, wells = [], []
    for index in range(count):
        contents = [*controls, *((TEST, number) for number in order[index::count])]
        random.shuffle(contents)
        plates.append(_rescaled(template._replace(number=first + index), layout))
        for well, (role, number) in zip(size.wells, contents, strict=False):
            proposal = None
            if number and role == TEST:
                proposal = tests[number]
            wells.append(Well(plate=first + index, well=well, role=role, candidate=number, proposal=proposal))
    return plates, wells, notes


def _tier_to_lay_out(snapshot: Snapshot, name: str | None) -> Tier | None:
    """Return the tier that was named, or else the only one with tests to lay out, if any has."""
    if name is not None or len(snapshot.tiers) < 2:
        return find_tier(snapshot, name)
    tiers = [tier for tier in snapshot.tiers.values() if _unplated(snapshot, tier.name)]
    if len(tiers) > 1:
        names = " and ".join(tier.name for tier in tiers)
        raise LabError(f"Tests of {names} are pending, and a plate is for one tier.", "Say which with $tier.")
    return next(iter(tiers), None)


def _format_of(layout: Layout, last: Plate | None) -> Format:
    """Return the format that was asked for, or else that of the tier's `last` plate, or else the usual."""
    if layout.format is not None:
        return parse_format(layout.format)
    if last:
        return parse_format(last.format)
    return parse_format(USUAL_FORMAT)


def _template(number: int, tier: Tier, size: Format, seed: int, last: Plate | None) -> Plate:
    """Return a new plate with the concentration of the `last`, and its scale too if it is of that format."""
    scale, scale_unit = _parse_scale(size.scale)
    millimolar = MILLIMOLAR
    if last:
        millimolar = last.millimolar
        if last.format == size.name:
            scale, scale_unit = last.scale, last.scale_unit
    return Plate(
        number=number,
        tier=tier.name,
        format=size.name,
        seed=seed,
        scale=scale,
        scale_unit=scale_unit,
        millimolar=millimolar,
    )


def _controls(
    snapshot: Snapshot, tier: Tier, layout: Layout, size: Format, tests: list[int]
) -> tuple[list[tuple[str, int | None]], list[str]]:
    """Return the role and the candidate of each well that every plate has, and notes on the references."""
    blanks = _replicates(layout.blanks, "blanks", size)
    references = _replicates(layout.references, "references", size)
    controls: list[tuple[str, int | None]] = [(BLANK, None)] * blanks
    if not references:
        if layout.reference is not None:
            raise LabError("A reference was named, and given no well.", "Give $references 1 or more.")
        return controls, ["With no reference, drift between plates cannot be corrected."]

    earlier = _last_reference(snapshot, tier)
    if layout.reference is not None:
        number, why = snapshot.pool.find(layout.reference), "as you asked"
    elif best := snapshot.best():
        number, why = best.number, "the best measured so far"
    elif earlier:
        number, why = earlier, "as on the last plate"
    else:
        number = next(iter(snapshot.pending), tests[0])
        why = "only because nothing is measured yet. If you know an active one, name it with --reference"
    controls += [(REFERENCE, number)] * references
    notes = [f"The reference is {snapshot.pool.candidate(number)}, {why}."]
    if earlier and earlier != number:
        controls += [(REFERENCE, earlier)] * references
        notes.append(f"{snapshot.pool.label(earlier)} comes too, to tie this plate to the earlier ones.")
    return controls, notes


def _replicates(asked: int | None, name: str, size: Format) -> int:
    """Return how many wells a control has: as `asked` with the option `name`, or else by the plate's size."""
    if asked is not None:
        return whole_number(asked, name, 0, MOST_REPLICATES)
    if len(size.wells) > SMALL:
        return REPLICATES
    return REPLICATES - 1


def _last_reference(snapshot: Snapshot, tier: Tier) -> int | None:
    """Return the newest reference of a tier's plates that has not been found to give nothing."""
    usable: dict[int, None] = {}
    for well in wells_of(snapshot, tier.name):
        test = result_of(snapshot, well)
        is_usable = not test or (test.value and not test.bound)
        if well.role == REFERENCE and well.candidate and is_usable:
            usable.setdefault(well.candidate)
    return next(reversed(usable), None)


def _existing(snapshot: Snapshot, number: int | None, tier: str | None, layout: Layout) -> list[Plate]:
    """Return the plate of that number or else those that wait, at the scale that was asked for."""
    if number is not None:
        plates = [find_plate(snapshot, number)]
    else:
        names = list(snapshot.tiers)
        if tier is not None:
            names = [find_tier(snapshot, tier).name]
        numbers = {well.plate for name in names for well in waiting_wells(snapshot, name)}
        plates = [snapshot.plates[each] for each in sorted(numbers)]
    if not plates:
        fix = "Run `lab propose $effort 8`, or name your own choices with $add."
        raise LabError("No quick test is pending, so there is nothing to lay out.", fix)
    if layout.moves_wells:
        first = plates[0].number
        fix = f"To lay it out afresh, first run `lab plate {first} $discard`."
        raise LabError(f"Plate {first} is laid out already, and may be in use, so its wells stay.", fix)
    rescaled = [_rescaled(each, layout) for each in plates]
    for old, new in zip(plates, rescaled, strict=True):
        if new != old and any(read == old.number for read, _ in snapshot.readings):
            raise LabError(f"Plate {old.number} has results, so its volumes stay.", "Leave out $scale.")
    return rescaled


def _rescaled(old: Plate, layout: Layout) -> Plate:
    new = old
    if layout.scale is not None:
        scale, unit = _parse_scale(as_text(layout.scale))
        new = new._replace(scale=scale, scale_unit=unit)
    if layout.concentration is not None:
        new = new._replace(millimolar=_parse_millimolar(as_text(layout.concentration)))
    return new


def _store(transactions: Transactions, store: Store, plates: list[Plate], new_wells: list[Well]) -> None:
    """Append new plates with their wells, or new versions of plates whose volumes have changed."""
    if new_wells:
        what = "laid out"
    else:
        what = "given other volumes"
    numbers = ", ".join(str(each.number) for each in plates)
    change = transactions.log(store, "plate", f"plate {numbers} {what}")
    store.append([each._replace(change=change) for each in plates])
    store.append(new_wells)


def _map(snapshot: Snapshot, shown: Plate, wells: list[Well]) -> tuple[PlateMap, list[str]]:
    """Return a plate as the bench needs it, and any warnings on its volumes."""
    size = parse_format(shown.format)
    volumes = _pipetting(snapshot, shown, wells)
    mapped = []
    for well in wells:
        label, title = None, ""
        if well.candidate:
            candidate = snapshot.pool.candidate(well.candidate)
            label, title = candidate.label, candidate.full_title
        aliquots = volumes.aliquots.get(well.well, [])
        solvent = None
        if volumes.well_ul and (aliquots or well.role == BLANK):
            solvent = max(round(volumes.well_ul - sum(part.ul for part in aliquots), 1), 0.0)
        mapped.append(
            MappedWell(
                well=well.well,
                role=well.role,
                id=label,
                title=title,
                aliquots=aliquots,
                solvent_ul=solvent,
                result=_result(snapshot, well),
            )
        )
    drift = drifts(snapshot, shown.tier).get(shown.number)
    tier = snapshot.tiers.get(shown.tier)
    found = PlateMap(
        plate=shown.number,
        tier=shown.tier,
        unit=tier.unit if tier else "",
        format=size.title,
        rows=size.rows,
        columns=size.columns,
        seed=shown.seed,
        basis=volumes.basis,
        waiting=sum(well.role == TEST and well.result is None for well in mapped),
        drift=str(drift) if drift else None,
        wells=mapped,
        stocks=volumes.stocks,
    )
    return found, volumes.notes


def _result(snapshot: Snapshot, well: Well) -> str | None:
    """Return what the map shows as a well's result, or None if it has none yet."""
    if test := result_of(snapshot, well):
        if test.retracted:
            return "retracted"
        return test.result
    if reading := snapshot.readings.get((well.plate, well.well)):
        if reading.reading is None:
            return None
        return exact(reading.reading)
    if well.proposal in snapshot.dropped_tests:
        return "cancelled"
    return None


def solid_mg(snapshot: Snapshot, plate: Plate, number: int) -> float | None:
    """Return the mass of COF in one well at full conversion, where its stoichiometry is known."""
    in_well = snapshot.pool.millimoles(number, plate.scale, plate.scale_unit)[0]
    in_one_mg = snapshot.pool.millimoles(number, 1.0, "mg")[0]
    if in_well and in_one_mg:
        return in_well / in_one_mg
    return None


def _pipetting(snapshot: Snapshot, plate: Plate, wells: list[Well]) -> _Pipetting:
    """Work out a plate's volumes and stocks. A user's own pool has no stoichiometry, and so has neither."""
    pool = snapshot.pool
    aliquots: dict[str, list[Aliquot]] = defaultdict(list)
    taken: dict[Monomer, list[float]] = defaultdict(list)
    for well in wells:
        if not (snapshot.problem.linkages and well.candidate):
            continue
        millimoles = pool.millimoles(well.candidate, plate.scale, plate.scale_unit)
        for monomer, mmol in zip(pool.made_of(well.candidate), millimoles, strict=True):
            if mmol:
                ul = round(1e6 * mmol / plate.millimolar, 1)
                aliquots[well.well].append(Aliquot(pool.monomer_id(monomer), monomer.short_name, ul))
                taken[monomer].append(ul)
    if not aliquots:
        return _Pipetting(aliquots={}, well_ul=None, stocks=[], basis="", notes=[])

    well_ul = round(max(sum(part.ul for part in parts) for parts in aliquots.values()), 1)
    if plate.scale_unit == "mg":
        scale = f"{plate.scale:g} mg of COF at full conversion"
    else:
        scale = f"{1000 * plate.scale:g} µmol of each kind of linking group"
    basis = (
        f"Assumed: {scale} in a well, from stocks of {plate.millimolar:g} mM in your recipe's solvent. "
        f"Every well is brought to {well_ul:g} µL before the catalyst goes in."
    )
    notes = []
    holds = parse_format(plate.format).holds_ul
    if holds and well_ul > holds:
        notes.append(
            f"Warning: {well_ul:g} µL is more than the {holds:g} µL that such a well usually takes. Lower "
            "--scale, or raise --concentration."
        )
    least = min(min(volumes) for volumes in taken.values())
    if least < LEAST_UL:
        notes.append(f"Warning: {least:g} µL is hard to pipette. Raise --scale, or lower --concentration.")
    stocks = _stocks(snapshot, plate, wells, taken)
    return _Pipetting(aliquots=dict(aliquots), well_ul=well_ul, stocks=stocks, basis=basis, notes=notes)


def _stocks(
    snapshot: Snapshot, plate: Plate, wells: list[Well], taken: dict[Monomer, list[float]]
) -> list[StockSolution]:
    """Return the stock solution to make of each monomer. `taken` has the µL that its wells take."""
    pool = snapshot.pool
    asked = {well.proposal for well in wells}
    rounds = [proposal.round for proposal in snapshot.quick_proposals if proposal.id in asked]
    used = last_use(snapshot, min(rounds, default=snapshot.round + 1))
    stocks = []
    for monomer, last_used in zip(pool.monomers, used, strict=True):
        if monomer not in taken or not monomer.mass:
            continue
        reagent = reagent_of(monomer.key)
        mg_per_ml = plate.millimolar * reagent.molar_mass(monomer.mass) / 1000
        needed_ml = max((SPARE * sum(taken[monomer]) + DEAD_UL) / 1000, LEAST_MG / mg_per_ml)
        ml = math.ceil(round(10 * needed_ml, 6)) / 10
        remarks = []
        if reagent.name:
            remarks.append(f"Weighed as {reagent.name}.")
        remarks.append(reagent.caution)
        entry = snapshot.stock.get(monomer.key)
        last_listed = entry.change if entry else 0
        if last_used <= last_listed:  # One that was used since is taken to be at hand.
            remarks.append(_TO_GET.get(supply_route(snapshot, monomer), ""))
        stocks.append(
            StockSolution(
                monomer=pool.monomer_id(monomer),
                name=monomer.short_name,
                smiles=monomer.smiles,
                mg=round(ml * mg_per_ml, 2),
                ml=ml,
                millimolar=plate.millimolar,
                wells=len(taken[monomer]),
                remark=" ".join(remark for remark in remarks if remark),
            )
        )
    return stocks


def _parse_scale(text: str) -> tuple[float, str]:
    """Read the scale of one well, and return it in mg of COF or in mmol of links."""
    fix = "Give $scale for one well, in µmol of links (5 µmol) or in mg of COF (1 mg)."
    try:
        value, unit = split_quantity(text)
    except LabError as error:
        raise LabError(error.cause, fix) from None
    if keyword(unit) not in _SCALES or not 1e-6 < value < 1e5:
        raise LabError(f"Cannot use the scale {quoted(text)}.", fix)
    kept_in, factor = _SCALES[keyword(unit)]
    return value * factor, kept_in


def _parse_millimolar(text: str) -> float:
    """Read the concentration of the stock solutions, which is in mM unless it says otherwise."""
    fix = "Give $concentration of the monomer in each stock, from 0.1 mM to 5 M, as in 25 mM."
    try:
        value, unit = split_quantity(text)
    except LabError as error:
        raise LabError(error.cause, fix) from None
    millimolar = value * _CONCENTRATIONS.get(keyword(unit), math.nan)
    if not 0.1 <= millimolar <= 5000:
        raise LabError(f"Cannot use the concentration {quoted(text)}.", fix)
    return millimolar
