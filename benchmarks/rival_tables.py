"""The two tables of the comparison of architectures, with their folds and each model's view of them."""

from collections.abc import Sequence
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
    """n distinct structures."""

    title: str
    smiles: Sequence[str]  # (n,) what the rivals read: a molecule, or a repeat unit with * at its cuts
    values: np.ndarray  # (n,)
    groups: np.ndarray  # (n,) rows that no split may part
    folds: list[tuple[np.ndarray, np.ndarray]]  # training rows and test rows
    space: Space
    rows: Rows
    cuts: Cuts | None

    def observations(self, train: np.ndarray) -> Observations:
        """These rows, as one lab's single assays."""
        zeros = np.zeros(len(train), int)
        return Observations(
            rows=self.rows[train],
            values=self.values[train],
            below=zeros.astype(bool),
            candidate=train,
            sample=train,
            source=zeros,
            round=zeros,
            memos=(None,) * len(train),
            cuts=self.cuts,
        )


def cof_gaps(folder: Path) -> Table:
    """The rows and folds of bands.py. No band estimate is an input: their constants come from this table."""
    table = pd.read_csv(folder / "cof_dft_band_edges.csv")
    table = table[table["suspect_structure"] == 0].drop_duplicates(["amine_smiles", "aldehyde_smiles"])
    a, amines = pd.factorize(table["amine_smiles"])
    b, aldehydes = pd.factorize(table["aldehyde_smiles"])
    features, doi = CofFeatures(list(amines), list(aldehydes)), table["doi"].to_numpy()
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
    """Encoded as a user's own pool is. A molecule has no cuts, so augmentation changes nothing here."""
    table = pd.read_csv(folder / "molecular_her.csv")
    smiles, each, nothing = list(table["smiles"]), np.arange(len(table)), np.empty((len(table), 0))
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
