"""The rows of a user's table as arrays for the surrogate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coflab.arrays import Rows
from coflab.chem.features.pool_space import BALANCES, has_stereoisomers, pool_space, stereo_balances
from coflab.domain.conditions import Conditions
from coflab.domain.records import Sample
from coflab.pool.encoding import NONE_MADE, Encoding, Known
from coflab.pool.table.candidate_table import CandidateTable

NOTHING = "[H][H]"  # The model takes "no additive" for the smallest molecule, which shares no fragment.


class TableEncoding(Encoding):
    """Encodes each molecule, category and number of a row as one component of the model's space."""

    def __init__(self, pool: CandidateTable, known: Known) -> None:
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
            {span.name: (span.low or 0.0, span.high or 0.0) for span in pool.problem.ranges},
        )
        # A fragment is one of hundreds, so stereochemistry that decides the result needs its own input.
        self._stereo: dict[str, np.ndarray] = {}
        for (role, smiles), positions in zip(molecules.items(), self._parts.T, strict=False):
            if has_stereoisomers(smiles):
                for name, balances in zip(BALANCES, stereo_balances(smiles).T, strict=True):
                    if np.ptp(balances):
                        self._stereo[f"{name} ({role})"] = balances[positions]
        self.space = replace(space, property_names=tuple(self._stereo))

    def rows(self, numbers: np.ndarray) -> Rows:
        """Return the rows of these candidates. Their only properties are those of stereochemistry."""
        nothing = np.empty((len(numbers), 0))
        properties = np.column_stack([nothing, *(column[numbers - 1] for column in self._stereo.values())])
        return Rows(self._parts[numbers - 1], properties, nothing)

    def sample_rows(self, samples: Sequence[Sample], conditions: Sequence[Conditions]) -> Rows:
        """Return the rows of the samples' candidates. A table has no assay conditions."""
        return self.rows(np.array([sample.candidate for sample in samples], dtype=int))

    def feasibility(self, numbers: np.ndarray, made: np.ndarray = NONE_MADE) -> np.ndarray:
        """Return (n,) the availability that the user gave each row."""
        return self._pool.availability[numbers - 1]

    def ease(self) -> np.ndarray:
        """Return (m,) ones, since all of a table's molecules count as equally easy to get."""
        return np.ones(len(self._pool.monomers))
