"""The bench sheet of a round: what to weigh, and what to buy."""

from collections import defaultdict
from dataclasses import astuple
from pathlib import Path

import numpy as np

from coflab.arguments import whole_number
from coflab.chem.catalogue.reagents import reagent_of
from coflab.chem.drawing import png
from coflab.chem.linking.linkages import UNIT
from coflab.db.rows import Monomer, Proposal
from coflab.errors import LabError
from coflab.loop.inventory.availability import last_use
from coflab.loop.inventory.stock import SOLD_AS
from coflab.loop.notebook import Notebook
from coflab.loop.results.rounds import SheetWritten
from coflab.tables.bench_sheet import BenchRow, BenchSheet, Portion, ShoppingRow, write_bench_sheet
from coflab.tables.output import check_replaceable
from coflab.tables.values.units import split_quantity
from coflab.wording import rounded

DRAWING = (392, 300)  # Pixels: twice the size shown, so that it prints sharply.
SCALES = {"mg": ("mg", 1.0), "g": ("mg", 1000.0), "mmol": ("mmol", 1.0), "umol": ("mmol", 0.001)}


def write_sheet(
    notebook: Notebook, path: Path | None, round_number: int | None, scale: str, force: bool
) -> SheetWritten:
    pool = notebook.pool
    size, unit = _scale(scale)
    if round_number is None:
        round_number = max((proposal.round for proposal in notebook.pending.values()), default=notebook.round)
    proposals = [proposal for proposal in notebook.pending.values() if proposal.round == round_number]
    if not proposals:
        whole_number(round_number, "round", 0, notebook.round)
        raise LabError(
            "Nothing is pending in that round, so there is nothing to weigh.", "Run `lab propose`."
        )
    path = path or Path(f"round-{round_number}.xlsx")
    check_replaceable([path], force)
    by_place = bool((pool.positions(np.array([one.candidate for one in proposals])) < 0).any())
    rows = [_row(notebook, proposal, size, unit, by_place) for proposal in proposals]
    shopping = _shopping(notebook, proposals, rows, round_number)
    basis = "of COF at full conversion" if unit == "mg" else "of each kind of linking group"
    sheet = BenchSheet(
        campaign=pool.setup.identity,
        round=round_number,
        scale=f"Stoichiometric amounts for {size:g} {unit} {basis}." if pool.problem.linkages else "",
        conditions=f"Standard conditions: {notebook.standard}." if pool.problem.conditions else "",
        simulated=pool.setup.simulated,
        rows=rows,
        shopping=shopping,
        pool=not pool.problem.conditions,
    )
    write_bench_sheet(path, sheet, force)
    return SheetWritten(str(path), round_number, [row.id for row in rows], sheet.scale)


def _scale(text: str) -> tuple[float, str]:
    value, unit = split_quantity(text, None)
    unit = (unit or "mg").casefold().replace("μ", "u")
    if unit not in SCALES or not 0 < value < 1e6:
        raise LabError(
            f"Cannot use the scale '{text}'.", "Give $scale in mg of COF (30 mg) or mmol of links (0.3 mmol)."
        )
    return value * SCALES[unit][1], SCALES[unit][0]


def _row(notebook: Notebook, proposal: Proposal, size: float, unit: str, by_place: bool) -> BenchRow:
    """`by_place` heads the columns "monomer 1" and so on, since the rows' roles differ."""
    pool, number = notebook.pool, proposal.candidate
    candidate, making, portions = pool.candidate(number), pool.making(number), []
    amounts = zip(pool.made_of(number), pool.millimoles(number, size, unit), strict=True)
    for place, (monomer, mmol) in enumerate(amounts, 1):
        role = f"monomer {place}" if by_place and monomer.role != UNIT else monomer.role
        mg = mmol and mmol * reagent_of(monomer.key).molar_mass(monomer.mass or 0.0)
        caption = "\n".join(filter(None, [_caption(monomer, mg), _bottle(notebook, monomer)]))
        portions.append(Portion(role, caption, monomer.smiles, png(monomer.smiles, *DRAWING), mmol, mg))
    portions += [Portion(name, f"{value:g}", "") for name, value in candidate.components[len(portions) :]]
    prediction = "no prediction yet"
    if proposal.predicted is not None:
        prediction = "{} ({} to {})".format(
            *(rounded(v or 0.0) for v in (proposal.predicted, proposal.low, proposal.high))
        )
    linkage, net = astuple(candidate.geometry) if candidate.geometry else ("", "")
    recipe = making.recipe if making else None
    about = [candidate.name, proposal.reason, f"Usual recipe: {recipe}" if recipe else ""]
    return BenchRow(candidate.label, linkage, net, "\n".join(filter(None, about)), prediction, portions)


def _bottle(notebook: Notebook, monomer: Monomer) -> str:
    """A warning if the group's bottle may not hold the form that is weighed."""
    form = (entry := notebook.stock.get(monomer.key)) and entry.note.partition(SOLD_AS)[2]
    if not form or reagent_of(monomer.key).name:
        return ""
    return f"The amount is of the pure monomer, but your bottle says {form}: allow for that."


def _caption(monomer: Monomer, mg: float | None) -> str:
    """The monomer's names and, if there is an amount, what it is an amount of."""
    reagent, name = reagent_of(monomer.key), _name(monomer)
    if not mg or not (reagent.name or reagent.caution):
        return name
    form = ""
    if reagent.name:
        pure = mg * (monomer.mass or 0.0) / reagent.molar_mass(monomer.mass or 0.0)
        volume = f" or {mg / reagent.density:.1f} µL" if reagent.density else ""
        form = f"Weighed as {reagent.name}: {mg:.1f} mg{volume}, which holds {pure:.1f} mg of the monomer."
    return "\n".join(filter(None, [name or monomer.smiles, form, reagent.caution]))


def _name(monomer: Monomer) -> str:
    return ": ".join(dict.fromkeys(filter(None, [monomer.abbreviation, monomer.name])))


def _shopping(
    notebook: Notebook, proposals: list[Proposal], rows: list[BenchRow], round_number: int
) -> list[ShoppingRow]:
    pool = notebook.pool
    used_before = dict(zip(pool.monomers, last_use(notebook, round_number), strict=True))
    needs: dict[Monomer, list[tuple[str, float | None]]] = defaultdict(list)
    for proposal, row in zip(proposals, rows, strict=True):
        for monomer, portion in zip(pool.made_of(proposal.candidate), row.portions, strict=False):
            if monomer.role != UNIT:
                needs[monomer].append((row.id, portion.mg))
    shopping = []
    for monomer, uses in needs.items():
        entry = notebook.stock.get(monomer.key)
        status = (
            "buy" if entry is None or entry.status == "buy" else entry.status.replace("shelf", "on the shelf")
        )
        if status == "buy" and used_before[monomer] > (entry.change if entry else 0):
            status = "used before: check the bottle"
        needed = sum(mg or 0.0 for _, mg in uses) or None
        shopping.append(
            ShoppingRow(
                pool.monomer_id(monomer),
                _caption(monomer, needed),
                monomer.smiles,
                needed,
                status,
                entry.price if entry else None,
                entry.lead_days if entry else None,
                ", ".join(label for label, _ in uses),
            )
        )
    return sorted(shopping, key=lambda row: row.status != "buy")
