"""Write name_index.csv and compound_index.csv in coflab/data, so that a name is looked up without RDKit.

Run it after changing a *monomers.csv, synonyms.csv or the rules in monomer_names.py:

python scripts/index_names.py
"""

import csv
from collections.abc import Iterator
from pathlib import Path

from rdkit import Chem
from rdkit.Chem.rdEnumerateStereoisomers import StereoisomerEnumerator

from coflab.chem.molecules import identity
from coflab.chem.monomer_names import Meaning, spelling

DATA = Path(__file__).parents[1] / "coflab" / "data"


def read(path: Path) -> list[dict[str, str]]:
    """Return the rows of a CSV file."""
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def inchi_keys(compound: Meaning) -> Iterator[str]:
    """Yield a compound's InChIKey, and those of its E and Z forms, which are one monomer here."""
    yield compound.key
    isomers = StereoisomerEnumerator(Chem.MolFromSmiles(compound.smiles))
    for isomer in iter(isomers.next, None):
        if identity(Chem.MolToSmiles(isomer)) == compound.key:
            yield Chem.MolToInchiKey(isomer)


def tables() -> dict[str, list[tuple[str, ...]]]:
    """Return the rows of each index, headings first, by file name."""
    library = {
        row["abbreviation"]: Meaning(row["name"], row["abbreviation"], row["smiles"], identity(row["smiles"]))
        for path in sorted(DATA.glob("*monomers.csv"))
        for row in read(path)
    }
    compounds = {compound.key: compound for compound in library.values()}
    # These go first, so that the library's own meaning of an abbreviation is the first of its meanings.
    names = [(compound.abbreviation, key) for key, compound in compounds.items()]
    for row in read(DATA / "synonyms.csv"):
        if row["smiles"]:
            key = identity(row["smiles"])
            compounds.setdefault(key, Meaning(row["monomer"], "", row["smiles"], key))
        else:
            key = library[row["monomer"]].key
        names += [(name, key) for name in row["names"].split("|")]
    for key, compound in compounds.items():
        names += [(name, key) for name in (compound.name, *sorted(inchi_keys(compound)))]
    index = [(spelling(name), name, key) for name, key in dict.fromkeys(names)]
    return {
        "compound_index.csv": [Meaning._fields, *compounds.values()],
        "name_index.csv": [("spelling", "name", "key"), *sorted(index, key=lambda row: row[0])],
    }


def main() -> None:
    """Write both indexes."""
    for name, rows in tables().items():
        with (DATA / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
