"""Write coflab/data/published.csv: the name and DOI of each published pair of monomers, by InChIKey.

python scripts/index_published.py curated_cof_pairs.csv
"""

import re
import sys
from pathlib import Path

import pandas as pd

from coflab.chem.catalogue import skeleton
from coflab.chem.molecules import identity

DISPUTED = ["TPB-TP-COF", "Py-2,3-DHPh-COF", "sonoCOF-H1", "PI-3-COF"]  # A second source has other monomers.
# The source gives these two isomers one pair, with the C=N the wrong way round as in Py-2,3-DHPh-COF.
DISPUTED += ["Py-2,2'-BPyPh-COF", "Py-2,3-BPyPh-COF"]
# What the source adds to a name to tell two crystal structures of one COF apart.
MODEL = re.compile(
    r"( (AA|AB|bnn|gra|antiparallel|ceq|acs|ffc|\d+-fold)|-(quasi-AB|bor|ctn|lp|sp)|_(hydrate|corr))+$"
)


def main() -> None:
    """Write the index from the table named on the command line."""
    table = pd.read_csv(sys.argv[1])
    table = table[(table["suspect_structure"] == 0) & ~table["cof_name"].isin(DISPUTED)]
    index = pd.DataFrame({"name": table["cof_name"].str.strip().str.replace(MODEL, "", regex=True)})
    index["doi"] = table["doi"]
    for role in ("amine", "aldehyde"):
        index[role] = table[f"{role}_smiles"].map(identity).map(skeleton)
    index.drop_duplicates().to_csv(Path(__file__).parents[1] / "coflab/data/published.csv", index=False)


if __name__ == "__main__":
    main()
