"""Write coflab/data/precomputed.zip: what would be cached for the built-in library on its first use.

Run it after changing the built-in monomers, a feature, a drawing, coflab's version, or the pin of RDKit or
scikit-learn: python scripts/precompute.py
"""

import argparse
import os
import tempfile
from pathlib import Path

from coflab import Campaign, cache
from coflab.chem.drawing import symbols
from coflab.chem.features.named_groups import anatomies
from coflab.report.html.page import DRAWING


def fill_cache(folder: Path) -> None:
    """Use a new campaign in `folder` in every way that leaves an entry in the cache."""
    campaign = Campaign.create(folder / "lab.db")
    campaign.propose(8)
    campaign.report(html=folder / "report.html")  # For its map.
    monomers = campaign.monomers()
    list(symbols(dict(zip(monomers["id"], monomers["smiles"], strict=True)), *DRAWING))
    anatomies(zip(monomers["role"], monomers["smiles"], strict=True))


def main() -> None:
    """Fill an empty cache, and export it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=cache.PRECOMPUTED)
    file = parser.parse_args().file
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(LAB_CACHE=scratch, LAB_LEDGER=str(folder / "ledger"))
        cache.PRECOMPUTED = folder / "nothing"
        fill_cache(folder)
        cache.export(file)


if __name__ == "__main__":
    main()
