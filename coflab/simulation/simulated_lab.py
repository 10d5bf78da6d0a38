"""A made-up lab for the demo. Its rule is only plausible: no number here describes a real material."""

import math

import numpy as np

from coflab.chem.linking.linkages import IMINE
from coflab.domain.conditions import NEUTRAL_PH, PURE_WATER, Conditions
from coflab.domain.properties import Named, Quantity
from coflab.domain.rates import Rate
from coflab.loop.records.record import Extras
from coflab.loop.state.snapshot import Snapshot
from coflab.pool.encoding import Known
from coflab.progress import Track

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


class SimulatedLab:
    def __init__(self, snapshot: Snapshot, seed: int, track: Track) -> None:
        pool = snapshot.pool
        encoding = pool.encode(Known(snapshot.standard, track=track))
        self._random = np.random.default_rng(seed)
        numbers = pool.numbers[pool.routes(pool.numbers) == IMINE]  # They come first.
        rows = encoding.rows(numbers)
        log_p, disparity = (encoding.column(rows, key) for key in ("logp_per_atom", "charge_disparity"))
        odds = TYPICAL + DISPARITY * _standard(disparity) + LOG_P * _standard(log_p)
        donors = encoding.trait("donor", numbers).T
        for (role, motifs), at in zip(MOTIFS.items(), pool.positions(numbers).T, strict=True):
            merits = np.array([motifs.get(encoding.family(one), 0.0) for one in pool.by_role[role]])
            odds += (merits + self._random.normal(0, QUIRK, len(merits)))[at]
        paired = donors[0] * donors[1] < 0
        odds += CONTRAST * _standard(paired * np.abs(donors[0] - donors[1]))
        precedent = encoding.feasibility(numbers)
        odds += DISORDER * (1 - precedent)
        lasting = np.array([STURDY[one] for one in pool.geometries(numbers)["linkage"]])
        frailties = np.array([FRAGILE.get(encoding.family(one), 0.0) for one in pool.monomers])
        self._kept = 1 / (1 + np.exp(-lasting - frailties[pool.indices(numbers)[:, :2]].sum(axis=1)))
        self._rates = CEILING / (1 + np.exp(-odds))
        self._chances = np.interp(precedent, (0, 1), CRYSTALLISES)

    def true_rate(self, number: int) -> float:
        return float(self._rates[number - 1])

    def chance_of_crystals(self, number: int) -> float:
        return float(self._chances[number - 1])

    def crystallises(self, number: int) -> bool:
        return self._random.random() < self.chance_of_crystals(number)

    def assay(self, number: int, conditions: Conditions = PURE_WATER, cycle: int = 1) -> float:
        acidity = [
            math.exp(-(((ph - BEST_PH) / PH_WIDTH) ** 2)) for ph in (conditions.ph or NEUTRAL_PH, NEUTRAL_PH)
        ]
        factor = AGENTS.get(conditions.agent or "", 1.0) * acidity[0] / acidity[1]
        factor *= self._kept[number - 1] ** ((cycle - 1) / (CYCLES - 1))
        return float(round(self.true_rate(number) * factor * self._random.lognormal(0, NOISE)))

    def failure(self) -> tuple[str, str]:
        """A reason and a note."""
        return FAILURES[self._random.integers(len(FAILURES))]

    def characterisation(self) -> Extras:
        solvent, area = self._random.choice(SOLVENTS), 10.0 * self._random.integers(40, 180)
        return Extras(
            [Quantity(Named("BET"), Rate(area), "")], f"{solvent} 1:1, 120 °C, 3 days", "crystalline"
        )


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()
