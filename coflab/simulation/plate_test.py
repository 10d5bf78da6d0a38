"""The demo's made-up quick test, run on real plate layouts. Its cost and its errors are assumptions."""

import math
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from coflab.domain.plates import MappedWell, PlateMap
from coflab.domain.quick_values import NO_SOLID
from coflab.loop.quick_tests import plating
from coflab.loop.quick_tests.results import import_tests
from coflab.loop.quick_tests.tiers import add_tier
from coflab.loop.state.transactions import Transactions

TIER, COST, UNIT = "plate", 0.1, "µM"
MICROMOLAR_PER_RATE = 0.05  # What a well reads for each µmol h⁻¹ g⁻¹ of the full experiment.
# Standard deviations of the logarithm of a reading.
MONOMER_BIAS = 0.25  # A monomer errs in the same way in every well, so repeats cannot average this out.
WELL_NOISE = 0.15
PLATE_DRIFT = 0.2
FORGIVING = 0.5  # A well needs only a solid, so it fails half as often as a synthesis fails to crystallise.


class SimulatedPlates:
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
