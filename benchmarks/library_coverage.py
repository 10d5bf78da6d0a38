"""How many of the monomers that two or more published papers use are in the built-in library.

python benchmarks/library_coverage.py --data DIR
"""

import argparse
import csv
from pathlib import Path

from coflab.chem.catalogue.library import builtin
from coflab.chem.molecules import identity

COMMON_PAPERS, KNOWN_PAPERS = 4, 2


def skeleton(smiles: str) -> str:
    """The identity without stereochemistry, which the published table lacks."""
    return identity(smiles).split("-")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with monomers_curated_cofs.csv")
    with (parser.parse_args().data / "monomers_curated_cofs.csv").open(encoding="utf-8") as file:
        published = list(csv.DictReader(file))
    usage = {skeleton(monomer.smiles): monomer.usage for monomer in builtin()}
    for role in ("amine", "aldehyde"):
        rows = [row for row in published if row["role"] == role]
        wanted = [row for row in rows if int(row["n_papers"]) >= KNOWN_PAPERS]
        missing = [row for row in wanted if skeleton(row["smiles"]) not in usage]
        covered = len(wanted) - len(missing)
        held = sum(skeleton(row["smiles"]) in usage for row in rows)
        print(f"{role}s: {covered} of {len(wanted)} in two or more papers; {held} of all {len(rows)}")
        for row in missing:
            print(f"  missing: {row['smiles']} ({row['n_papers']} papers, as in {row['example_cof']})")
        for row in wanted:
            label = "common" if int(row["n_papers"]) >= COMMON_PAPERS else "known"
            if usage.get(skeleton(row["smiles"]), label) != label:
                print(f"  should be labelled {label}: {row['smiles']}")


if __name__ == "__main__":
    main()
