"""Terminal views of quick tests: their tiers and their plates."""

import math
import shlex
import shutil

from coflab.domain.plates import REFERENCE, MappedWell, PlateMap
from coflab.loop.outputs.quick_outputs import Plates, Tiers, TierSummary
from coflab.report import round_phrases
from coflab.report.terminal import printing
from coflab.wording import counted


def tiers(data: Tiers) -> None:
    """Print each tier with its counts and its agreement, and whether it is worth doing."""
    printing.heading(f"{counted(len(data.tiers), 'tier')} of quick tests", simulated=data.scale.simulated)
    if data.tiers:
        rows = [
            [
                tier.name,
                f"{tier.cost:g}",
                tier.unit or "–",
                tier.tested,
                tier.pending,
                tier.pairs,
                _agreement(tier),
            ]
            for tier in data.tiers
        ]
        printing.table(["name", "cost>", "unit", "tested>", "pending>", "also in full>", "agreement>"], rows)
    for tier in data.tiers:
        printing.say(tier.verdict)
    if data.tiers and data.scale.simulated:
        printing.say(round_phrases.ASSUMED)
    printing.notes(data.notes)
    if not data.tiers:
        printing.next_step("lab tiers add plate --cost 0.1")
    elif any(tier.pending for tier in data.tiers):
        printing.next_step("lab plate, or lab record ID VALUE --tier NAME")
    else:
        printing.next_step("lab propose --effort 8")


def _agreement(tier: TierSummary) -> str:
    if tier.agreement is None:
        return "–"
    if tier.low is None or tier.high is None:
        return f"{tier.agreement:.2f}"
    return f"{tier.agreement:.2f} ({tier.low:.2f} to {tier.high:.2f})"


def plates(data: Plates) -> None:
    """Print each plate's map, its stock solutions and what to pipette, or its results once it has some."""
    for plate in data.plates:
        printing.heading(plate.title, simulated=data.scale.simulated, dry_run=data.dry_run)
        _map(plate)
        if plate.stocks and plate.waiting:
            printing.say()
            printing.say(plate.basis)
            # A monomer's id, such as A3, is left out because it would be taken for a well.
            rows = [
                [
                    printing.stacked(stock.name, stock.remark),
                    f"{stock.mg:.2f}",
                    f"{stock.ml:g}",
                    stock.wells,
                ]
                for stock in plate.stocks
            ]
            printing.table(["stock of", "weigh mg>", "make up to mL>", "wells>"], rows)
        printing.say()
        _wells(plate)
        if plate.drift:
            printing.say(f"By its references, it reads {plate.drift} beside the average plate.")
        printing.say()
    printing.notes(data.notes)
    first = next(iter(data.plates), None)
    if data.dry_run:
        printing.next_step("run it again without --dry-run")
    elif data.written:
        printing.wrote([data.written], f"fill it in, then lab import {shlex.quote(data.written)}")
    elif first and first.waiting:
        then = f"lab import FILE --tier {shlex.quote(first.tier)}"
        printing.next_step(f"lab plate --sheet plate-{first.plate}.xlsx to print it, then {then}")
    elif first:
        printing.next_step("lab tiers")
    else:
        printing.next_step("lab plate")


def _map(plate: PlateMap) -> None:
    """Print the columns that are in use, a few at a time if the screen is too narrow for them all."""
    grid = [(letter, [_map_label(well) for well in wells]) for letter, wells in plate.grid()]
    used = math.ceil(len(plate.wells) / plate.rows)
    widest = max(len(label) for _, labels in grid for label in labels)
    abreast = max((shutil.get_terminal_size().columns - 2) // (widest + 2), 1)
    for start in range(0, used, abreast):
        stop = min(start + abreast, used)
        headings = ["", *(f"{column + 1}>" for column in range(start, stop))]
        printing.table(headings, [[letter, *labels[start:stop]] for letter, labels in grid])
    if any(well.role == REFERENCE for well in plate.wells):
        printing.say("* marks a reference.", "dim")


def _map_label(well: MappedWell | None) -> str:
    if not well:
        return "·"
    label = well.label.removeprefix("COF-")
    if well.role == REFERENCE:
        return f"*{label}"
    return label


def _wells(plate: PlateMap) -> None:
    """Print a row for each well: what to pipette while the plate waits, and any result."""
    if plate.stocks and plate.waiting:
        headings = ["well", "id", "pipette", "solvent µL>"]
        rows = [
            [
                well.well,
                well.label,
                " + ".join(map(str, well.aliquots)) or well.title,
                f"{well.solvent_ul or 0:g}",
            ]
            for well in plate.wells
        ]
    else:
        headings = ["well", "id", "what"]
        rows = [[well.well, well.label, well.title] for well in plate.wells]
    if any(well.result for well in plate.wells):
        headings.append(f"{plate.unit or 'result'}>")
        rows = [[*row, well.result or ""] for row, well in zip(rows, plate.wells, strict=True)]
    printing.table(headings, rows)
