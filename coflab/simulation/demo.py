"""The demo: the real loop, run against a simulated lab.

Start at `run_demo`. `_SimulatedLab` makes up the results of full experiments, and `_SimulatedPlates` those of
a quick test on real plate layouts. The constants that they follow, such as that test's cost and its errors,
are assumptions.
"""

import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from coflab.arguments import Track, checked_seed, whole_number
from coflab.chem.linkages import IMINE
from coflab.db.file import CampaignFile
from coflab.db.rows import Change, Setup
from coflab.domain.conditions import NEUTRAL_PH, PURE_WATER, Conditions
from coflab.domain.plates import NO_SOLID, MappedWell, PlateMap
from coflab.domain.properties import RETENTION, Named, Quantity
from coflab.domain.units import Rate
from coflab.errors import LabError
from coflab.loop.assays import propose_assays, variations
from coflab.loop.bench import status
from coflab.loop.outputs.round_outputs import Demo
from coflab.loop.propose import propose
from coflab.loop.quick_tests import plating
from coflab.loop.quick_tests.importing_tests import import_tests
from coflab.loop.quick_tests.tiers import add_tier, tiers
from coflab.loop.records import record
from coflab.loop.records.record import Extras
from coflab.loop.round_settings import BATCH_SIZE, Settings
from coflab.loop.setup import objective_setup, stock
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import CYCLING
from coflab.loop.state.transactions import Transactions, start
from coflab.paths import DEMO, QUICK_DEMO, scratch_file
from coflab.pool.encoding import Known
from coflab.pool.loading import library_draft
from coflab.report.html.publishing import page_for
from coflab.sheets.values.outcomes import Failure
from coflab.sheets.writing import check_replaceable, make_folder, replacing

MOST_ROUNDS = 30  # Over half a year at the bench, and some minutes here.
CHEMIST = "simulated lab"
MISHAP_ROUND = 3
STABILITY_ROUND = 2  # After it, retention is an objective too.
ASSAYS = 10
SHELF = (
    *("TAPB", "TAPA", "TAPT", "PyTTA", "ETTA", "Pa-1", "Pa-2", "BD", "Azo", "Pa-Py", "DAAQ", "SA"),
    *("Tp", "TFB", "TFPB", "TFPT", "TFPA", "BTT", "TTDA", "Dha", "DMTP", "TFTA", "BpyDA", "TDA"),
)

# The simulated lab.
DETECTION_LIMIT = 50.0  # µmol h⁻¹ g⁻¹
CEILING = 14_000.0  # Light and oxygen supply limit even the best material.
TYPICAL = -3.7  # The log-odds of the ceiling that an average COF reaches.
# What each of these adds to those log-odds: the published trends, and motifs that the loop has to find.
CONTRAST, DISPARITY, LOG_P = 0.3, 0.15, -0.2  # For each standard deviation over the library.
MOTIFS = {
    "amine": {"triazine": 1.3, "sulfone": 1.0, "heptazine": 0.9, "pyridine": 0.7, "quinone": 0.5},
    "aldehyde": {"thiophene": 1.6, "thiazole": 1.1, "benzothiadiazole": 1.0, "bipyridine": 0.8},
}
DISORDER = -1.5  # For a pair with no precedent: a poorly ordered solid moves charge badly.
QUIRK = 0.2  # The spread of what is peculiar to each monomer.
NOISE = 0.1  # Relative, of one assay.
CRYSTALLISES = (0.55, 0.96)  # The chance for a pair with no precedent, and for one with plenty.
FAILURES = (
    ("amorphous", "Simulated: no PXRD reflections after 3 days at 120 °C."),
    ("no solid", "Simulated: the mixture stayed clear, and only oligomers formed."),
)
# The log-odds of keeping a rate for five cycles. What makes a COF fast here also makes it fragile.
STURDY = {"imine": 0.9, "β-ketoenamine": 2.6, "hydrazone": 1.5, "azine": 0.6}
FRAGILE = {"thiophene": -1.6, "thiazole": -0.5, "quinone": -0.8, "triazine": 0.4}
AGENTS = {"ethanol": 1.8, "benzyl alcohol": 3.2}  # Factors on the rate.
BEST_PH, PH_WIDTH = 4.0, 5.0
CYCLES = 5
SOLVENTS = ("mesitylene/dioxane", "o-DCB/n-BuOH", "DMAc/mesitylene")

# The simulated quick test.
TIER, COST, UNIT = "plate", 0.1, "µM"
MICROMOLAR_PER_RATE = 0.05  # What a well reads for each µmol h⁻¹ g⁻¹ of the full experiment.
# Standard deviations of the logarithm of a reading.
MONOMER_BIAS = 0.25  # A monomer errs in the same way in every well, so repeats cannot average this out.
WELL_NOISE = 0.15
PLATE_DRIFT = 0.2
FORGIVING = 0.5  # A well needs only a solid, so it fails half as often as a synthesis fails to crystallise.


def run_demo(
    folder: Path,
    rounds: int,
    seed: int | None,
    track: Track,
    *,
    quick_tests: bool = False,
    force: bool = False,
) -> Demo:
    """Run `rounds` rounds and open one more. An earlier demo is only replaced once this one is whole.

    With `quick_tests`, it is another campaign, in files of its own.
    """
    rounds, seed = whole_number(rounds, "rounds", 1, MOST_ROUNDS), checked_seed(seed)
    if quick_tests:
        path, run = folder / QUICK_DEMO, _run_with_plates
    else:
        path, run = folder / DEMO, _run_with_assays
    report = path.with_suffix(".html")
    make_folder(folder)
    _check_replaceable(path)
    with replacing(report, force=force) as page, scratch_file(folder, ".db") as draft:
        file = start(draft, library_draft(), CHEMIST, simulated=True)
        transactions = Transactions(file, CHEMIST)
        lab = _SimulatedLab(transactions.read(), seed, track)
        run(transactions, lab, rounds, seed, track)
        snapshot = transactions.read()
        page.write_text(page_for(snapshot, track), encoding="utf-8")
        check_replaceable([report], force=force)
        _check_replaceable(path)
        file.path.replace(path)
    verdicts = [tier.verdict for tier in tiers(snapshot).tiers]
    return Demo(replace(status.report(snapshot), written=[str(report), str(path)]), seed, verdicts)


def _run_with_assays(
    transactions: Transactions, lab: "_SimulatedLab", rounds: int, seed: int, track: Track
) -> None:
    """Run full experiments on the whole library, and later on assays for a second objective too."""
    for number in track(range(1, rounds + 2), "Running simulated rounds"):
        propose.propose(transactions, Settings(seed=seed))
        if number <= rounds:
            _make_and_assay_batch(transactions, lab, has_duds=number == 1, has_mishap=number == MISHAP_ROUND)
        if number == STABILITY_ROUND <= rounds:
            objective_setup.add_objective(
                transactions, RETENTION, reason="Simulated: a fast COF has to last too."
            )
            variations.vary(transactions, "agent", "none", *AGENTS)
            variations.vary(transactions, "ph", "4", "7", "10")
        if STABILITY_ROUND <= number <= rounds:
            _assay_powders(transactions, lab, seed)


def _run_with_plates(
    transactions: Transactions, lab: "_SimulatedLab", rounds: int, seed: int, track: Track
) -> None:
    """Share each round's effort between full experiments and a plate, starting from a shelf of monomers."""
    stock.set_stock(transactions, *SHELF, status="shelf", note="Simulated.")
    test = _SimulatedPlates(transactions, lab.true_rate, lab.chance_of_crystals, seed)
    for number in track(range(1, rounds + 2), "Running simulated rounds"):
        batch = propose.propose(transactions, Settings(seed=seed, effort=BATCH_SIZE))
        plates = []
        if batch.tests:
            plates = test.lay_out()
        if number <= rounds:
            for plate in plates:
                test.read(plate)
            _make_and_assay_batch(transactions, lab)


def _check_replaceable(path: Path) -> None:
    """Refuse to replace any file but an untouched demo, whatever --force says."""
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


class _SimulatedLab:
    """A made-up lab that synthesises and assays the imine COFs of a library.

    Each COF has a hidden rate, a chance of crystallising and a retention, which follow from the constants
    above. Its methods take a candidate's number, and all chance events come from one seeded generator.
    """

    def __init__(self, snapshot: Snapshot, seed: int, track: Track) -> None:
        pool = snapshot.pool
        encoding = pool.encode(Known(snapshot.standard, track=track))
        self._random = np.random.default_rng(seed)
        numbers = pool.numbers[pool.routes(pool.numbers) == IMINE]  # They come first.
        rows = encoding.rows(numbers)
        log_p, disparity = (encoding.column(rows, key) for key in ("logp_per_atom", "charge_disparity"))
        odds = TYPICAL + DISPARITY * _z_scores(disparity) + LOG_P * _z_scores(log_p)
        donors = encoding.trait("donor", numbers).T
        for (role, motifs), at in zip(MOTIFS.items(), pool.positions(numbers).T, strict=True):
            merits = np.array([motifs.get(encoding.family(monomer), 0.0) for monomer in pool.by_role[role]])
            odds += (merits + self._random.normal(0, QUIRK, len(merits)))[at]
        paired = donors[0] * donors[1] < 0
        odds += CONTRAST * _z_scores(paired * np.abs(donors[0] - donors[1]))
        precedent = encoding.feasibility(numbers)
        odds += DISORDER * (1 - precedent)
        stability = np.array([STURDY[linkage] for linkage in pool.geometries(numbers)["linkage"]])
        fragility = np.array([FRAGILE.get(encoding.family(monomer), 0.0) for monomer in pool.monomers])
        self._retentions = 1 / (1 + np.exp(-stability - fragility[pool.indices(numbers)[:, :2]].sum(axis=1)))
        self._rates = CEILING / (1 + np.exp(-odds))
        self._chances = np.interp(precedent, (0, 1), CRYSTALLISES)

    def true_rate(self, number: int) -> float:
        """Return a COF's rate in pure water, without noise."""
        return float(self._rates[number - 1])

    def chance_of_crystals(self, number: int) -> float:
        """Return the chance that one synthesis of a COF comes out crystalline."""
        return float(self._chances[number - 1])

    def crystallises(self, number: int) -> bool:
        """Draw whether one synthesis of a COF comes out crystalline."""
        return self._random.random() < self.chance_of_crystals(number)

    def assay(self, number: int, conditions: Conditions = PURE_WATER, cycle: int = 1) -> float:
        """Draw one noisy measurement of a COF's rate, under these conditions and in this cycle."""
        ph = conditions.ph or NEUTRAL_PH
        factor = AGENTS.get(conditions.agent or "", 1.0) * _ph_response(ph) / _ph_response(NEUTRAL_PH)
        factor *= self._retentions[number - 1] ** ((cycle - 1) / (CYCLES - 1))
        return float(round(self.true_rate(number) * factor * self._random.lognormal(0, NOISE)))

    def failure(self) -> tuple[str, str]:
        """Draw the reason and the note for a failed synthesis."""
        return FAILURES[self._random.integers(len(FAILURES))]

    def characterisation(self) -> Extras:
        """Draw the BET area and the recipe of a crystalline sample."""
        solvent = self._random.choice(SOLVENTS)
        area = 10.0 * self._random.integers(40, 180)
        return Extras(
            quantities=[Quantity(Named("BET"), Rate(area), unit="")],
            recipe=f"{solvent} 1:1, 120 °C, 3 days",
            pxrd="crystalline",
        )


def _make_and_assay_batch(
    transactions: Transactions, lab: _SimulatedLab, *, has_duds: bool = False, has_mishap: bool = False
) -> None:
    """Make and assay the pending batch, and assay a new leader again."""
    before = transactions.read()
    batch = list(before.pending)
    # Even the shortest demo shows a failure and a value below the detection limit.
    failing = inactive = None
    if has_duds:
        failing = min(batch, key=lab.chance_of_crystals)
        inactive = min(set(batch) - {failing}, key=lab.true_rate)
    for number in batch:
        label = before.pool.label(number)
        if has_mishap and number == batch[-1]:
            cracked = Failure("the tube cracked in the oven", chemical=False)
            record.store_finding(transactions, label, cracked, note="Simulated mishap.")
        elif number == inactive:
            _record(
                transactions,
                label,
                0.0,
                "Simulated: the pores collapsed on drying, and no H2O2 was detected.",
            )
        elif number == failing or not lab.crystallises(number):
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


def _assay_powders(transactions: Transactions, lab: _SimulatedLab, seed: int) -> None:
    """Propose assays of the powders that were made, and record their results."""
    propose_assays.propose_assays(transactions, Settings(seed=seed, assays=ASSAYS))
    snapshot = transactions.read()
    for task in snapshot.pending_tasks:
        label, conditions = snapshot.pool.label(task.candidate), task.conditions or snapshot.standard
        cycles = [1]
        if task.kind == CYCLING:
            cycles = [3, CYCLES]
        for cycle in cycles:
            value = lab.assay(task.candidate, conditions, cycle)
            _record(transactions, label, value, "", stated=conditions, cycle=cycle)


def _record(transactions: Transactions, label: str, value: float, note: str, **details: Any) -> None:
    if value >= DETECTION_LIMIT:
        rate = Rate(value)
    else:
        rate = Rate(DETECTION_LIMIT, bound="<")
    record.store_finding(transactions, label, rate, note=note, replicate=True, **details)


def _ph_response(ph: float) -> float:
    return math.exp(-(((ph - BEST_PH) / PH_WIDTH) ** 2))


def _z_scores(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


class _SimulatedPlates:
    """A tier of the simulated lab: it declares itself, lays its tests out, and imports a reader's grid.

    `true_rate` and `chance_of_crystals` take a candidate's number.
    """

    def __init__(
        self,
        transactions: Transactions,
        true_rate: Callable[[int], float],
        chance_of_crystals: Callable[[int], float],
        seed: int,
    ) -> None:
        self._transactions = transactions
        self._pool = transactions.pool
        self._true_rate = true_rate
        self._chance_of_crystals = chance_of_crystals
        self._seed = seed
        self._random = np.random.default_rng([seed, 1])
        self._biases = self._random.normal(0, MONOMER_BIAS, len(self._pool.monomers))
        reason = "Simulated: its cost and its agreement with full results are assumptions."
        add_tier(transactions, TIER, cost=COST, unit=UNIT, reason=reason)

    def lay_out(self) -> list[PlateMap]:
        """Lay the pending tests out, and return their plates."""
        return plating.plate(self._transactions, None, TIER, plating.Layout(seed=self._seed)).plates

    def read(self, plate: PlateMap) -> None:
        """Draw a reading for every well, and import the grid as a chemist would."""
        drift = self._random.normal(0, PLATE_DRIFT)
        lines = [["", *(str(column + 1) for column in range(plate.columns))]]
        for letter, wells in plate.grid():
            lines.append([letter, *(self._reading(well, drift) for well in wells)])
        with TemporaryDirectory() as folder:
            path = Path(folder) / f"simulated-plate-{plate.plate}.csv"
            path.write_text("\n".join(",".join(line) for line in lines), encoding="utf-8")
            import_tests(
                self._transactions,
                path,
                is_simulated=True,
                tier=TIER,
                plate=plate.plate,
                unit=UNIT,
                confirm=True,
            )

    def _reading(self, well: MappedWell | None, drift: float) -> str:
        if not well:
            return ""
        if not well.id:  # A blank.
            return "0"
        number = self._pool.find(well.id)
        if self._random.random() < FORGIVING * (1 - self._chance_of_crystals(number)):
            return NO_SOLID
        bias = self._biases[self._pool.members(np.array([number]))[0, :2]].sum()
        error = drift + bias + self._random.normal(0, WELL_NOISE)
        return f"{MICROMOLAR_PER_RATE * self._true_rate(number) * math.exp(error):.1f}"
