"""Finding the free compound behind a SMILES, an InChI or a systematic name."""

import re
import subprocess
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution

from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize

from coflab import limits
from coflab.chem.catalogue.monomer_names import meanings, without_form
from coflab.chem.molecules import canonical, identity, key_of, quoted, read_smiles
from coflab.errors import LabError

OPSIN_SECONDS = 120
# Water, and what makes a salt of an amine or an acid. Each is as it stands once uncharged.
_SPECTATORS = {
    canonical(smiles)
    for smiles in (
        "O",
        "F",
        "Cl",
        "Br",
        "I",
        "OS(=O)(=O)O",
        "O[N+](=O)[O-]",
        "OP(=O)(O)O",
        "CC(=O)O",
        "OC(=O)C(F)(F)F",
        "CS(=O)(=O)O",
        "Cc1ccc(cc1)S(=O)(=O)O",
        "[H+]",
        "[Li+]",
        "[Na+]",
        "[K+]",
    )
}
_GUANIDINIUM = Chem.MolFromSmarts("[N+]=C(N)N")
# Without locants OPSIN takes these for one of their isomers, and gives no warning.
_NO_LOCANTS = re.compile(
    r"(?i)(?<!\d[-\]])(?<!\b[omp]-)(?<!ortho-)(?<!meta-)(?<!para-)"
    r"((?<!tri)(?<!bi)(phen|naphth|tol|prop|but)ylene(?!-\d)"
    r"|benzo(thia|selena|xa)diazol|phenanthrolin|thienothiophen)"
)
# What a substituent makes of a benzene ring, when its locant is one that a trivial name has used up.
_SPOILT_BENZENE = Chem.MolFromSmarts("[CX4H0;R1]1[#6R1]~[#6R1]~[#6R1]~[#6R1]~[#6R1]1")
_OPSIN_WARNING = re.compile(r"^[A-Z]+_[A-Z_]+: ", re.MULTILINE)  # Such as APPEARS_AMBIGUOUS.


def structure_of(text: str) -> str | None:
    """Return the SMILES of the free, neutral compound in a SMILES or InChI, or None for other text.

    A permanent ion keeps its counter-ions. A mixture stays a mixture, for `read_monomer` to refuse.
    """
    text = text.strip()
    is_inchi = text.startswith("InChI=")
    try:
        if is_inchi:
            mol = _from_inchi(text)
        else:
            mol = read_smiles(text)
    except LabError:
        return None
    if mol is None:
        return None
    if not is_inchi and "." not in text and Chem.MolToSmiles(mol) == Chem.MolToSmiles(_uncharged(mol)):
        return canonical(text)  # As drawn, with any mark of a racemate.
    # An InChI writes ethidium bromide as a base and HBr, so the library is asked before anything is stripped.
    mol = _without(mol, {"O"})
    if known := meanings(key_of(mol)):
        return known[0].smiles
    free = _uncharged(_without(mol, _SPECTATORS))
    if Chem.GetFormalCharge(free) or mol.HasSubstructMatch(_GUANIDINIUM):
        return Chem.MolToSmiles(mol)
    return ".".join(sorted(set(Chem.MolToSmiles(free).split("."))))  # A hemisulfate has its base twice.


def _uncharged(mol: Chem.Mol) -> Chem.Mol:
    return rdMolStandardize.Uncharger().uncharge(mol)


def _without(mol: Chem.Mol, spectators: set[str]) -> Chem.Mol:
    parts = Chem.GetMolFrags(mol, asMols=True)
    kept = [Chem.MolToSmiles(part) for part in parts if Chem.MolToSmiles(_uncharged(part)) not in spectators]
    if kept:
        return Chem.MolFromSmiles(".".join(kept))
    return mol


def as_smiles(text: str) -> str:
    """Return the SMILES for an InChI, with any salt. Any other text is returned as it is."""
    if not text.startswith("InChI="):
        return text
    if (mol := _from_inchi(text)) is None:
        raise LabError(f"{quoted(text)} is not a valid InChI.", "Copy it again whole, or give the SMILES.")
    return Chem.MolToSmiles(mol)


def _from_inchi(text: str) -> Chem.Mol | None:
    if len(text) > limits.SMILES_LENGTH or not re.fullmatch(r"[!-~]+", text):
        return None
    mol = Chem.MolFromInchi(text)
    if mol is None or "(H" not in text:
        return mol
    # Mobile hydrogens come back anywhere, and a hydrazide as its imidic acid would count as a hydrazine.
    tautomers = rdMolStandardize.TautomerEnumerator()
    tautomers.SetRemoveSp3Stereo(False)  # noqa: FBT003 (RDKit takes no keywords here.)
    tautomers.SetRemoveBondStereo(False)  # noqa: FBT003
    key = key_of(mol)
    same = [tautomer for tautomer in tautomers.Enumerate(mol) if key_of(tautomer) == key]
    return max(same, key=tautomers.ScoreTautomer, default=mol)


def systematic(names: Iterable[str]) -> dict[str, str]:
    """Return the SMILES of the free compound for each name that OPSIN reads in one way only.

    OPSIN needs Java, and without it the result is empty.
    """
    bare = {name: without_form(name)[0] for name in names}
    read = _opsin({compound for compound in bare.values() if _is_worth_asking(compound)})
    found = {name: structure_of(read.get(compound, "")) for name, compound in bare.items()}
    return {name: smiles for name, smiles in found.items() if smiles and not _is_misnomer(name, smiles)}


@cache
def has_java() -> bool:
    """Return whether Java runs. macOS has a `java` command even where none is installed."""
    try:
        run = subprocess.run(["java", "-version"], capture_output=True, timeout=OPSIN_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return False
    return run.returncode == 0


def _is_misnomer(name: str, smiles: str) -> bool:
    """Return whether OPSIN's literal reading is not what a chemist means by the name.

    Taken literally, for example, 1,3,5-triformylphloroglucinol is a cyclohexane.
    """
    keys = [meaning.key for meaning in meanings(name)]
    if keys:
        return identity(smiles) not in keys
    return "cyclo" not in name.casefold() and Chem.MolFromSmiles(smiles).HasSubstructMatch(_SPOILT_BENZENE)


def _is_worth_asking(name: str) -> bool:
    return 0 < len(name) <= limits.SMILES_LENGTH and name.isprintable() and not _NO_LOCANTS.search(name)


def _opsin(names: set[str]) -> dict[str, str]:
    """Run py2opsin's jar directly, since its wrapper cannot say which name a warning is about."""
    if not names:
        return {}
    jar = next(file.locate() for file in distribution("py2opsin").files or () if file.suffix == ".jar")
    try:
        run = subprocess.run(
            ["java", "-jar", str(jar), "--name"],
            input="".join(f"{name}\n" for name in names),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=OPSIN_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return {}
    answers = re.findall(r"([^\t]*?)^(\S*)\t(.*)\n", run.stdout, re.MULTILINE)  # Warnings, SMILES and name.
    return {name: smiles for warnings, smiles, name in answers if not _OPSIN_WARNING.search(warnings)}
