"""Throwaway campaigns on the built-in library, with or without a literature table."""

import shutil
from itertools import count
from pathlib import Path

import pandas as pd

from benchmarks.shared.labs import Monomers
from coflab import Campaign


class Bench:
    """A source of new campaigns, which are all kept in one scratch folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, count()
        self._blank = Campaign.create(folder / "blank.db")
        self.monomers = Monomers(self._blank.monomers())

    def new_path(self) -> Path:
        """Return a path that no campaign has yet."""
        return self._folder / f"{next(self._numbers)}.db"

    def library(self, table: pd.DataFrame | None) -> Campaign:
        """Return a new campaign on the built-in library, with this literature table if there is one."""
        return self.with_table(Path(shutil.copy(self._blank.path, self.new_path())), table)

    def with_table(self, path: Path, table: pd.DataFrame | None) -> Campaign:
        """Open a campaign, and import this literature table if there is one."""
        campaign = Campaign.open(path)
        if table is not None:
            table.to_csv(sheet := self._folder / "papers.csv", index=False)
            campaign.import_file(sheet, source="simulated")
        return campaign

    def pairs(self, cofs: pd.DataFrame) -> tuple[list[int], list[int]]:
        """Return the places of these COFs in a lab's tables."""
        index = self.monomers.index
        return [index[smiles] for smiles in cofs.amine], [index[smiles] for smiles in cofs.aldehyde]
