"""`lab demo`: the real loop, run against a simulated lab in a file of its own."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from coflab.arguments import checked_seed, whole_number
from coflab.db.file import CampaignFile
from coflab.db.rows import Change, Setup
from coflab.domain.properties import RETENTION
from coflab.domain.rates import Rate
from coflab.errors import LabError
from coflab.loop.assays import propose_assays, variations
from coflab.loop.bench import status
from coflab.loop.options import Settings
from coflab.loop.outputs.round_outputs import Demo
from coflab.loop.propose import propose
from coflab.loop.records import record
from coflab.loop.setup import objective_setup
from coflab.loop.state.tasks import CYCLING
from coflab.loop.state.transactions import Transactions, start
from coflab.pool.drafts import library_draft
from coflab.progress import Track
from coflab.report.html.publishing import page_for
from coflab.sheets.output import check_replaceable, make_folder, replacing, scratch_file
from coflab.sheets.values.outcomes import Failure
from coflab.simulation.simulated_lab import AGENTS, CYCLES, DETECTION_LIMIT, SimulatedLab

CAMPAIGN, PAGE = "demo.db", "demo.html"
MOST_ROUNDS = 30  # Over half a year at the bench, and some minutes here.
CHEMIST = "simulated lab"
MISHAP_ROUND = 3
STABILITY_ROUND = 2  # After it, retention is an objective too.
ASSAYS = 10


def run_demo(folder: Path, rounds: int, seed: int | None, track: Track, force: bool = False) -> Demo:
    """Run `rounds` rounds and open one more. An earlier demo is only replaced once this one is whole."""
    rounds, seed = whole_number(rounds, "rounds", 1, MOST_ROUNDS), checked_seed(seed)
    path = folder / CAMPAIGN
    make_folder(folder)
    _check_replaceable(path)
    with replacing(folder / PAGE, force) as page, scratch_file(folder, ".db") as draft:
        file = start(draft, library_draft(), CHEMIST, simulated=True)
        transactions = Transactions(file, CHEMIST)
        lab = SimulatedLab(transactions.read(), seed, track)
        for number in track(range(1, rounds + 2), "Running simulated rounds"):
            propose.propose(transactions, Settings(seed=seed))
            if number <= rounds:
                _work_through(transactions, lab, number)
            if number == STABILITY_ROUND <= rounds:
                objective_setup.add_objective(
                    transactions, RETENTION, reason="Simulated: a fast COF has to last too."
                )
                variations.vary(transactions, "agent", "none", *AGENTS)
                variations.vary(transactions, "ph", "4", "7", "10")
            if STABILITY_ROUND <= number <= rounds:
                _assay_powders(transactions, lab, seed)
        snapshot = transactions.read()
        page.write_text(page_for(snapshot, track), encoding="utf-8")
        check_replaceable([folder / PAGE], force)
        _check_replaceable(path)
        file.path.replace(path)
    return Demo(replace(status.report(snapshot), written=[str(folder / PAGE), str(path)]), seed)


def _check_replaceable(path: Path) -> None:
    """A campaign's own history shows whether anyone has worked in it. No --force gets past this."""
    if not os.path.lexists(path):
        return
    try:
        file = CampaignFile.open(path, migrate=False)
        with file.reading() as store, file.decoding():
            simulated, changes = store.read(Setup)[0].simulated, store.read(Change)
    except LabError:
        simulated = False
    if not simulated:
        raise LabError(
            f"{path} is not from an earlier demo, so it was left untouched.", "Choose another $folder."
        )
    if any(change.who != CHEMIST for change in changes[1:]):
        raise LabError(
            f"{path} has been worked in since the demo made it, and a campaign is never overwritten.",
            "Delete it, or choose another $folder.",
        )


def _work_through(transactions: Transactions, lab: SimulatedLab, round: int) -> None:
    """Make and assay the pending batch, and assay a new leader again."""
    before = transactions.read()
    batch = list(before.pending)
    # Even the shortest demo shows a failure and a value below the detection limit.
    doomed = min(batch, key=lab.chance_of_crystals) if round == 1 else None
    dull = min(set(batch) - {doomed}, key=lab.true_rate) if round == 1 else None
    for number in batch:
        label = before.pool.label(number)
        if round == MISHAP_ROUND and number == batch[-1]:
            cracked = Failure("the tube cracked in the oven", chemical=False)
            record.store_finding(transactions, label, cracked, note="Simulated mishap.")
        elif number == dull:
            _record(
                transactions,
                label,
                0.0,
                "Simulated: the pores collapsed on drying, and no H2O2 was detected.",
            )
        elif number == doomed or not lab.crystallises(number):
            reason, note = lab.failure()
            record.store_finding(transactions, label, Failure(reason, chemical=True), note=note)
        else:
            _record(transactions, label, lab.assay(number), "Simulated.", extras=lab.characterisation())
    best = transactions.read().best()
    if best and best.number in batch:
        again = lab.assay(best.number)
        _record(
            transactions, before.pool.label(best.number), again, "Simulated repeat assay of the new leader."
        )


def _assay_powders(transactions: Transactions, lab: SimulatedLab, seed: int) -> None:
    propose_assays.propose_assays(transactions, Settings(seed=seed, assays=ASSAYS))
    snapshot = transactions.read()
    for task in snapshot.pending_tasks:
        label, conditions = snapshot.pool.label(task.candidate), task.conditions or snapshot.standard
        for cycle in (3, CYCLES) if task.kind == CYCLING else (1,):
            value = lab.assay(task.candidate, conditions, cycle)
            _record(transactions, label, value, "", stated=conditions, cycle=cycle)


def _record(transactions: Transactions, label: str, value: float, note: str, **details: Any) -> None:
    rate = Rate(value) if value >= DETECTION_LIMIT else Rate(DETECTION_LIMIT, bound="<")
    record.store_finding(transactions, label, rate, note=note, replicate=True, **details)
