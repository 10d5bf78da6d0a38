"""The two tables of the comparison of architectures, with their folds and each model's view of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold

from coflab.arrays import Cuts, Observations, Rows, Space
from coflab.chem.features.cof_features import CofFeatures
from coflab.chem.features.pool_space import pool_space
from coflab.chem.frameworks import condense

FOLDS = 5


class Table(NamedTuple):
    """A table of n distinct structures, with its folds and the inputs of every model."""

    title: str
    smiles: Sequence[str]  # (n,) what the rivals read: a molecule, or a repeat unit with * at its cuts
    values: np.ndarray  # (n,)
    groups: np.ndarray  # (n,) rows that no split may part
    folds: list[tuple[np.ndarray, np.ndarray]]  # training rows and test rows
    space: Space
    rows: Rows
    cuts: Cuts | None

    def observations(self, train: np.ndarray) -> Observations:
        """Return these rows as one lab's single assays."""
        return replace(single_assays(self.rows, train, self.values[train]), cuts=self.cuts)


def single_assays(rows: Rows, measured: np.ndarray, values: np.ndarray) -> Observations:
    """Return the rows at the indices `measured`, with their `values`, as one assay each from one lab."""
    zeros = np.zeros(len(measured), int)
    return Observations(
        rows=rows[measured],
        values=values,
        below=zeros.astype(bool),
        candidate=measured,
        sample=measured,
        source=zeros,
        round=zeros,
        memos=(None,) * len(measured),
    )


def cof_gaps(folder: Path) -> Table:
    """Read the COFs' DFT gaps, with the rows and folds of claims/bands.py.

    No band estimate is an input, since the constants of those come from this table.
    """
    table = pd.read_csv(folder / "cof_dft_band_edges.csv")
    table = table[table["suspect_structure"] == 0].drop_duplicates(["amine_smiles", "aldehyde_smiles"])
    a, amines = pd.factorize(table["amine_smiles"])
    b, aldehydes = pd.factorize(table["aldehyde_smiles"])
    features = CofFeatures(list(amines), list(aldehydes))
    doi = table["doi"].to_numpy()
    return Table(
        title=f"DFT band gap, eV: {len(table)} COFs from {len(set(doi))} papers, each paper in one fold",
        smiles=[condense(*pair).repeat_unit for pair in zip(amines[a], aldehydes[b], strict=True)],
        values=table["gap_corrected_eV"].to_numpy(),
        groups=doi,
        folds=list(GroupKFold(FOLDS).split(doi, groups=doi)),
        space=features.space,
        rows=Rows(features.parts(a, b), features.properties(features.parts(a, b)), np.empty((len(table), 0))),
        cuts=features.cuts(a, b, np.arange(len(table))),
    )


def hydrogen_rates(folder: Path) -> Table:
    """Read the molecules' H2 rates, encoded as a user's pool is. Molecules have no cuts to augment with."""
    table = pd.read_csv(folder / "molecular_her.csv")
    smiles = list(table["smiles"])
    each = np.arange(len(table))
    nothing = np.empty((len(table), 0))
    return Table(
        title=f"H2 evolution, µmol/h: {len(table)} molecules, in shuffled folds",
        smiles=smiles,
        values=table["her_umol_per_h"].to_numpy(),
        groups=each,
        folds=list(KFold(FOLDS, shuffle=True, random_state=0).split(each)),
        space=pool_space({"smiles": smiles}, {}),
        rows=Rows(each[:, None], nothing, nothing),
        cuts=None,
    )


TABLES = {"gap": cof_gaps, "her": hydrogen_rates}
