"""How many of the monomers and pairs in CURATED-COFs are in the built-in library.

python -m benchmarks.claims.library_coverage --data DIR
"""

import argparse
import csv
from pathlib import Path

from coflab.chem.molecules import identity

COMMON_PAPERS, KNOWN_PAPERS = 4, 2
DATA = Path(__file__).parents[2] / "coflab" / "data"
LIBRARY = sorted(DATA.glob("*monomers.csv"))


def skeleton(smiles: str) -> str:
    """Return the identity without stereochemistry, which the published table lacks."""
    return identity(smiles).split("-")[0]


def read(path: Path) -> list[dict[str, str]]:
    """Return the rows of a CSV file."""
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def report_pairs(table: list[dict[str, str]]) -> None:
    """Print how many published pairs are covered. Each counts once, and a suspect structure not at all."""
    linkages = {
        frozenset((skeleton(row["amine_smiles"]), skeleton(row["aldehyde_smiles"]))): row["linkage"]
        for row in table
        if row["suspect_structure"] == "0"
    }
    hydrazones = [pair for pair, linkage in linkages.items() if "hydrazone" in linkage]
    kinds = {"pairs": list(linkages), "hydrazones and azines": hydrazones}
    kinds["those without hydrazine"] = [pair for pair in hydrazones if skeleton("NN") not in pair]
    for tables, paths in (("monomers.csv", [DATA / "monomers.csv"]), ("the whole library", LIBRARY)):
        held = {skeleton(row["smiles"]) for path in paths for row in read(path)}
        for kind, pairs in kinds.items():
            covered = sum(pair <= held for pair in pairs)
            print(f"{kind} in {tables}: {covered} of {len(pairs)} ({covered / len(pairs):.0%})")


def main() -> None:
    """Print the coverage of the pairs and of the monomers, and name those that are missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with CURATED-COFs")
    folder = parser.parse_args().data
    report_pairs(read(folder / "curated_cof_pairs.csv"))
    published = read(folder / "monomers_curated_cofs.csv")
    usage = {skeleton(row["smiles"]): row["usage"] for path in LIBRARY for row in read(path)}
    for role in ("amine", "aldehyde"):
        rows = [row for row in published if row["role"] == role]
        well_known = [row for row in rows if int(row["n_papers"]) >= KNOWN_PAPERS]
        missing = [row for row in well_known if skeleton(row["smiles"]) not in usage]
        covered = len(well_known) - len(missing)
        held = sum(skeleton(row["smiles"]) in usage for row in rows)
        print(f"{role}s: {covered} of {len(well_known)} in two or more papers; {held} of all {len(rows)}")
        for row in missing:
            print(f"  missing: {row['smiles']} ({row['n_papers']} papers, as in {row['example_cof']})")
        for row in well_known:
            label = "common" if int(row["n_papers"]) >= COMMON_PAPERS else "known"
            if usage.get(skeleton(row["smiles"]), label) != label:
                print(f"  should be labelled {label}: {row['smiles']}")


if __name__ == "__main__":
    main()
