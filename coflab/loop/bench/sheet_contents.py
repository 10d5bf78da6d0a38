"""The bench sheet of a round: what to weigh, what to assay, and what to buy."""

from collections import defaultdict
from dataclasses import astuple, replace
from itertools import count
from pathlib import Path

import numpy as np

from coflab.arguments import whole_number
from coflab.chem.catalogue import reagent_of
from coflab.chem.drawing import png
from coflab.chem.linkages import UNIT
from coflab.db.rows import Monomer, Proposal, Task
from coflab.domain.conditions import Conditions
from coflab.domain.properties import CRYSTALLINITY
from coflab.domain.recipes import Recipe
from coflab.domain.units import split_quantity
from coflab.errors import LabError
from coflab.loop import build_outputs, recipes
from coflab.loop.crystal_structure import first_peak_in_words
from coflab.loop.objectives.objective_values import GRADE, Scores
from coflab.loop.outputs.round_outputs import SheetWritten
from coflab.loop.setup.stock import SOLD_AS
from coflab.loop.state.quick_tests import pending_tests
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import CYCLING, RECIPE
from coflab.loop.supply import IS_SOLD, TO_MAKE, UNKNOWN, last_use, supply_route
from coflab.pool.base import Pool
from coflab.sheets.bench_sheet import BenchRow, BenchSheet, Portion, ShoppingRow, write_bench_sheet
from coflab.sheets.writing import holds_work
from coflab.wording import rounded

CYCLES = 5
# What the shopping list says of a monomer that is not there yet.
SHOPPING_WORDS = {IS_SOLD: "buy", TO_MAKE: "has to be made", UNKNOWN: "buy or make"}
DRAWING = (392, 300)  # Pixels: twice the size shown, so that it prints sharply.
SCALES = {"mg": ("mg", 1.0), "g": ("mg", 1000.0), "mmol": ("mmol", 1.0), "umol": ("mmol", 0.001)}
AMOUNT_OF = {"mg": "of COF at full conversion", "mmol": "of each kind of linking group"}


def write_sheet(
    snapshot: Snapshot, path: Path | None, round_number: int | None, scale: str, *, force: bool
) -> SheetWritten:
    """Write the bench sheet to `path`, or to round-N.xlsx, and return what it holds."""
    sheet = bench_sheet(snapshot, round_number, scale)
    path = path or _default_path(sheet.round, may_follow=bool(snapshot.pending_tasks) and not force)
    write_bench_sheet(path, sheet, force=force)
    ids = [row.id for row in sheet.rows if not row.assay]
    assays = sum(bool(row.assay) and row.cycle in (None, 1) for row in sheet.rows)
    return SheetWritten(
        str(path), sheet.round, ids, sheet.scale, assays, build_outputs.barred_notes(snapshot)
    )


def bench_sheet(snapshot: Snapshot, round_number: int | None, scale: str) -> BenchSheet:
    """Return the sheet for a round's pending proposals, and for all pending screens and assays.

    By default the round is the latest that has anything pending. `scale` is such as "30 mg" or "0.3 mmol".
    """
    pool = snapshot.pool
    problem = snapshot.problem
    barred = snapshot.barred
    tasks = [task for task in snapshot.pending_tasks if task not in barred]
    pending = [proposal for proposal in snapshot.pending.values() if proposal not in barred]
    size, unit = _scale(scale)
    if round_number is None:
        round_number = max((proposal.round for proposal in pending), default=snapshot.round)
    whole_number(round_number, "round", 0, snapshot.round)
    proposals = [proposal for proposal in pending if proposal.round == round_number]
    if not (proposals or tasks):
        cause = [
            "Nothing is pending in that round, so there is nothing to weigh.",
            *build_outputs.barred_notes(snapshot),
        ]
        if pending_tests(snapshot):
            fix = "`lab plate` lays out the quick tests."
        else:
            fix = "Run `lab propose`."
        raise LabError(" ".join(cause), fix)
    syntheses: list[Proposal | Task] = [*proposals, *(task for task in tasks if task.kind == RECIPE)]
    # Cycling tests go last, so that no repeat comes in between a first cycle and the second.
    assays = sorted((task for task in tasks if task.kind != RECIPE), key=lambda task: task.kind == CYCLING)
    by_place = bool((pool.positions(np.array([work.candidate for work in syntheses + assays])) < 0).any())
    rows = [_synthesis(snapshot, work, size, unit, by_place=by_place) for work in syntheses]
    amounts = standard = basis = ""  # The sentences above the table.
    if problem.linkages and rows:
        amounts = f"Stoichiometric amounts for {size:g} {unit} {AMOUNT_OF[unit]}."
    if problem.conditions:
        standard = f"Standard conditions for {problem.reaction.product}: {snapshot.standard}."
    if any(row.recipe for row in rows):
        basis = recipes.BASIS
    return BenchSheet(
        campaign=pool.setup.identity,
        round=round_number,
        scale=amounts,
        conditions=standard,
        simulated=pool.setup.simulated,
        rows=rows + [row for task in assays for row in _assay(snapshot, task, by_place=by_place)],
        shopping=_shopping(snapshot, syntheses, rows, round_number),
        pool=not problem.conditions,
        result=problem.quantity.heading,
        objectives=_objectives(snapshot),
        recipes=basis,
    )


def _default_path(round_number: int, *, may_follow: bool) -> Path:
    """Return round-N.xlsx, or a new name if that is filled in already and more work `may_follow` it."""
    path = Path(f"round-{round_number}.xlsx")
    suffixes = count(2)
    while may_follow and path.is_file() and holds_work(path):
        path = Path(f"round-{round_number}-{next(suffixes)}.xlsx")
    return path


def _objectives(snapshot: Snapshot) -> list[str]:
    """Return the headings of the further objectives to be measured. A grade goes under PXRD instead."""
    scores = Scores(snapshot)
    headings = []
    for objective in snapshot.problem.objectives[1:]:
        named = scores.named(objective)
        unit = scores.unit(objective)
        is_graded = snapshot.problem.linkages and named.key == CRYSTALLINITY and unit in ("", GRADE)
        if not is_graded and scores.known(objective, np.array([1])) is None:
            heading = str(named)
            if unit:
                heading += f" ({unit})"
            headings.append(heading)
    return headings


def _scale(text: str) -> tuple[float, str]:
    value, unit = split_quantity(text, None)
    unit = (unit or "mg").casefold().replace("μ", "u")
    if unit not in SCALES or not 0 < value < 1e6:
        raise LabError(
            f"Cannot use the scale '{text}'.", "Give $scale in mg of COF (30 mg) or mmol of links (0.3 mmol)."
        )
    return value * SCALES[unit][1], SCALES[unit][0]


def _synthesis(
    snapshot: Snapshot, work: Proposal | Task, size: float, unit: str, *, by_place: bool
) -> BenchRow:
    pool = snapshot.pool
    number = work.candidate
    candidate = pool.candidate(number)
    portions = []
    pure = 0.0
    millimoles = pool.millimoles(number, size, unit)
    for place, (monomer, mmol) in enumerate(zip(pool.made_of(number), millimoles, strict=True), 1):
        mg = mmol and mmol * reagent_of(monomer.key).molar_mass(monomer.mass or 0.0)
        pure += (mmol or 0.0) * (monomer.mass or 0.0)
        caption = "\n".join(filter(None, [_caption(pool, monomer, mg), _bottle(snapshot, monomer)]))
        drawing = png(monomer.smiles, *DRAWING)
        role = _role(monomer, place, by_place=by_place)
        portions.append(
            Portion(role=role, name=caption, smiles=monomer.smiles, png=drawing, mmol=mmol, mg=mg)
        )
    for name, value in candidate.components[len(portions) :]:
        if not isinstance(value, str):
            value = f"{value:g}"
        portions.append(Portion(role=name, name=value, smiles=""))
    groups = 0.0
    if pure:
        groups = (millimoles[0] or 0.0) / (pool.millimoles(number, 1.0, "mmol")[0] or 1.0)
    linkage = net = sample = ""
    if candidate.geometry:
        linkage, net = astuple(candidate.geometry)
    if isinstance(work, Task):
        sample = work.sample
    prediction = _prediction(work)
    if not prediction and isinstance(work, Proposal):
        prediction = "no prediction yet"
    return BenchRow(
        id=candidate.label,
        linkage=linkage,
        net=net,
        reason="\n".join(filter(None, [candidate.name, work.reason])),
        prediction=prediction,
        portions=portions,
        recipe=_procedure(snapshot, work, pure, groups),
        sample=sample,
        first_peak=first_peak_in_words(pool, number),
    )


def _procedure(snapshot: Snapshot, work: Proposal | Task, mg: float, groups: float) -> str:
    """Write out how to make a COF from `mg` of monomers, with `groups` mmol of each linking group.

    A COF that is converted from its imine gets two steps.
    """

    def with_amounts(recipe: Recipe) -> str:
        if not mg:
            return str(recipe)
        amounts = recipes.amounts(recipe, mg, groups)
        return "\n".join([str(recipe), *(f"• {amount}" for amount in amounts)])

    recipe = None
    label = ""
    if isinstance(work, Task):
        recipe = work.recipe
        label = f"Sample {work.sample}. If you follow it, leave 'recipe used' blank."
    elif (advice := recipes.recipe_advice(snapshot, work.candidate)) and advice.recipe_source:
        recipe = advice.recipe
        label = advice.recipe_source.capitalize()
        if advice.recipe_evidence:
            label += f" ({advice.recipe_evidence})"
        label += f". If you follow it, write '{advice.shorthand}'."
    last_step = ""
    if recipe:
        last_step = f"{with_amounts(recipe)}\n{label}"
    imine = recipes.imine_step(snapshot, work.candidate, recipe)
    if not (imine and imine.recipe):
        return last_step
    first_step = f"the imine COF ({imine.source}): {with_amounts(imine.recipe)}"
    if not recipe:
        return f"Step 1, {first_step}\nStep 2, the conversion: coflab knows no recipe for it."
    if recipes.FROM_IMINE in recipe.text:
        return f"Step 1, {first_step}\nStep 2, the conversion: {last_step}"
    # A group's own recipe need not say what it starts from.
    return f"{last_step}\nUnless that starts from the monomers, first make {first_step}"


def _assay(snapshot: Snapshot, task: Task, *, by_place: bool) -> list[BenchRow]:
    """Return an assay's rows. Nothing is weighed, but the SMILES keep a row from going to another COF."""
    portions = [
        Portion(_role(monomer, place, by_place=by_place), monomer.short_name, monomer.smiles)
        for place, monomer in enumerate(snapshot.pool.made_of(task.candidate), 1)
    ]
    first = BenchRow(
        id=snapshot.pool.label(task.candidate),
        linkage="",
        net="",
        reason=f"Assay: {task.reason}",
        prediction=_prediction(task),
        portions=portions,
        sample=task.sample,
        assay=task.conditions or Conditions(),
    )
    if task.kind != CYCLING:
        return [first]
    again = replace(first, reason="The same powder again", prediction="")
    return [replace(first, cycle=1), *(replace(again, cycle=cycle) for cycle in range(2, CYCLES + 1))]


def _role(monomer: Monomer, place: int, *, by_place: bool) -> str:
    """Return a monomer's heading. With `by_place` it is "monomer 1" and so on, as the rows' roles differ."""
    if by_place and monomer.role != UNIT:
        return f"monomer {place}"
    return monomer.role


def _prediction(work: Proposal | Task) -> str:
    if work.predicted is None:
        return ""
    if work.low is None or work.high is None:
        return rounded(work.predicted)
    return f"{rounded(work.predicted)} ({rounded(work.low)} to {rounded(work.high)})"


def _bottle(snapshot: Snapshot, monomer: Monomer) -> str:
    """Return a warning if the group's bottle may not hold the form that is weighed."""
    entry = snapshot.stock.get(monomer.key)
    if not entry:
        return ""
    form = entry.note.partition(SOLD_AS)[2]
    if not form or reagent_of(monomer.key).name:
        return ""
    return f"The amount is of the pure monomer, but your bottle says {form}: allow for that."


def _caption(pool: Pool, monomer: Monomer, mg: float | None) -> str:
    """Return the monomer's names and, if there is an amount, what it is an amount of."""
    reagent = reagent_of(monomer.key)
    name = _name(pool, monomer)
    if not mg or not (reagent.name or reagent.caution):
        return name
    form = ""
    if reagent.name:
        pure = mg * (monomer.mass or 0.0) / reagent.molar_mass(monomer.mass or 0.0)
        amount = f"{mg:.1f} mg"
        if reagent.density:
            amount += f" or {mg / reagent.density:.1f} µL"
        form = f"Weighed as {reagent.name}: {amount}, which holds {pure:.1f} mg of the monomer."
    return "\n".join(filter(None, [name, form, reagent.caution]))


def _name(pool: Pool, monomer: Monomer) -> str:
    """Return a monomer's names. One that has none goes by its id, its molar mass and its SMILES."""
    names = ": ".join(dict.fromkeys(filter(None, [monomer.abbreviation, monomer.name])))
    if names or not monomer.smiles:
        return names
    mass = ""
    if monomer.mass:
        mass = f", {monomer.mass:.2f} g/mol"
    return f"{pool.monomer_id(monomer)} (no name{mass}): {monomer.smiles}"


def _shopping(
    snapshot: Snapshot, proposals: list[Proposal | Task], rows: list[BenchRow], round_number: int
) -> list[ShoppingRow]:
    pool = snapshot.pool
    used_before = dict(zip(pool.monomers, last_use(snapshot, round_number), strict=True))
    needs: dict[Monomer, list[tuple[str, float | None]]] = defaultdict(list)
    for proposal, row in zip(proposals, rows, strict=True):
        for monomer, portion in zip(pool.made_of(proposal.candidate), row.portions, strict=False):
            if monomer.role != UNIT:
                needs[monomer].append((row.id, portion.mg))
    shopping = []
    for monomer, uses in needs.items():
        price, lead_days, status_change = None, None, 0
        if entry := snapshot.stock.get(monomer.key):
            price, lead_days, status_change = entry.price, entry.lead_days, entry.status_change
        route = supply_route(snapshot, monomer)
        status = SHOPPING_WORDS.get(route, route)
        if route in SHOPPING_WORDS and used_before[monomer] > status_change:
            status = "used before: check the bottle"
        needed = sum(mg or 0.0 for _, mg in uses) or None
        shopping.append(
            ShoppingRow(
                monomer=pool.monomer_id(monomer),
                name=_caption(pool, monomer, needed),
                smiles=monomer.smiles,
                mg=needed,
                status=status,
                price=price,
                lead_days=lead_days,
                used_in=", ".join(dict.fromkeys(label for label, _ in uses)),
            )
        )
    return sorted(shopping, key=lambda row: row.status not in SHOPPING_WORDS.values())
