"""The arrays for a user's table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coflab.arrays import Rows
from coflab.chem.features.pool_space import BALANCES, has_stereoisomers, pool_space, stereo_balances
from coflab.db.records import Sample
from coflab.domain.conditions import Conditions
from coflab.pool.encoding import NONE_MADE, Encoding, Known
from coflab.pool.table.table import TablePool

NOTHING = "[H][H]"  # The model takes "no additive" for the smallest molecule, which shares no fragment.


class TableEncoding(Encoding):
    def __init__(self, pool: TablePool, known: Known) -> None:
        self._pool = pool
        levels = [np.unique(column, return_inverse=True) for column in pool.settings(pool.numbers).T]
        self._parts = np.column_stack(
            [pool.positions(pool.numbers), pool.codes(pool.numbers), *(index for _, index in levels)]
        )
        molecules = {
            role: [monomer.smiles or NOTHING for monomer in monomers]
            for role, monomers in pool.by_role.items()
        }
        space = pool_space(
            molecules,
            {name: values.tolist() for name, (values, _) in zip(pool.problem.numeric, levels, strict=True)},
            known.track,
            {name: len(labels.stored) for name, labels in pool.labels.items()},
            {one.name: (one.low or 0.0, one.high or 0.0) for one in pool.problem.ranges},
        )
        # A fragment is one of hundreds, so a hand that decides the result needs an input of its own.
        self._stereo: dict[str, np.ndarray] = {}
        for (role, smiles), positions in zip(molecules.items(), self._parts.T, strict=False):
            if has_stereoisomers(smiles):
                for name, balances in zip(BALANCES, stereo_balances(smiles).T, strict=True):
                    if np.ptp(balances):
                        self._stereo[f"{name} ({role})"] = balances[positions]
        self.space = replace(space, property_names=tuple(self._stereo))

    def rows(self, numbers: np.ndarray) -> Rows:
        nothing = np.empty((len(numbers), 0))
        properties = np.column_stack([nothing, *(column[numbers - 1] for column in self._stereo.values())])
        return Rows(self._parts[numbers - 1], properties, nothing)

    def sample_rows(self, samples: Sequence[Sample], conditions: Sequence[Conditions]) -> Rows:
        return self.rows(np.array([sample.candidate for sample in samples], dtype=int))

    def feasibility(self, numbers: np.ndarray, made: np.ndarray = NONE_MADE) -> np.ndarray:
        return self._pool.availability[numbers - 1]

    def ease(self) -> np.ndarray:
        return np.ones(len(self._pool.monomers))
