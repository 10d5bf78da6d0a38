"""The stock solutions of a plate, and the volume of each that goes into a well."""

import math
from collections import defaultdict
from typing import NamedTuple

from coflab.chem.catalogue.builtin_monomers import reagent_of
from coflab.db.rows import Monomer, Plate, Well
from coflab.domain.numbers import split_quantity
from coflab.domain.plates import Aliquot, StockSolution, parse_format
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.supply.availability import IS_SOLD, TO_MAKE, UNKNOWN, last_use, supply_route

MILLIMOLAR = 25.0
SPARE = 1.2  # A stock is made up to this many times what the wells take...
DEAD_UL = 100  # ...and this much more, which a pipette cannot reach.
LEAST_MG = 2.0  # Less cannot be weighed to a few per cent.
LEAST_UL = 2.0
# Each unit of scale, as the unit that the pool takes and a factor.
_SCALES = {"mg": ("mg", 1.0), "ug": ("mg", 0.001), "umol": ("mmol", 0.001), "mmol": ("mmol", 1.0)}
_CONCENTRATIONS = {"": 1.0, "mm": 1.0, "mmol/l": 1.0, "m": 1000.0, "mol/l": 1000.0, "um": 0.001}
_TO_GET = {IS_SOLD: "To buy.", TO_MAKE: "Has to be made.", UNKNOWN: "To buy or make."}


class Pipetting(NamedTuple):
    """What goes into the wells of one plate."""

    aliquots: dict[str, list[Aliquot]]  # By well.
    well_ul: float | None  # The volume that every well is brought to.
    stocks: list[StockSolution]
    basis: str
    notes: list[str]


def parse_scale(text: str) -> tuple[float, str]:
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


def parse_millimolar(text: str) -> float:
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


def solid_mg(snapshot: Snapshot, plate: Plate, number: int) -> float | None:
    """Return the mass of COF in one well at full conversion, where its stoichiometry is known."""
    in_well = snapshot.pool.millimoles(number, plate.scale, plate.scale_unit)[0]
    in_one_mg = snapshot.pool.millimoles(number, 1.0, "mg")[0]
    if in_well and in_one_mg:
        return in_well / in_one_mg
    return None


def pipetting(snapshot: Snapshot, plate: Plate, wells: list[Well]) -> Pipetting:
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
        return Pipetting(aliquots={}, well_ul=None, stocks=[], basis="", notes=[])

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
    return Pipetting(aliquots=dict(aliquots), well_ul=well_ul, stocks=stocks, basis=basis, notes=notes)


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
