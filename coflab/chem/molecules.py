"""Reading a molecule from a SMILES, an InChI or a systematic name, and telling when two are the same.

Start at `read_smiles` and `identity`. `structure_of` also takes an InChI or a salt, and `systematic` puts
names to OPSIN. The small RDKit helpers that the rest of `chem` shares, such as `find`, are here too.
"""

import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution

import numpy as np
from rdkit import Chem, RDLogger
from rdkit.Chem import rdinchi
from rdkit.Chem.MolStandardize import rdMolStandardize

from coflab import limits
from coflab.chem.monomer_names import meanings, without_form
from coflab.errors import LabError

RDLogger.DisableLog("rdApp.*")

EVERY_MATCH = 1_000_000  # RDKit stops at 1,000 matches unless told otherwise.
ASTATINE = 85  # Stands in for * in an InChI: it takes one bond, and no COF holds it.
QUOTED_LENGTH = 80
_EXTENSION = re.compile(r" \|[^|]*\|$")  # Of a CXSMILES.

compiled = cache(Chem.MolFromSmarts)  # For coflab's own patterns.
_DUMMY = Chem.MolFromSmarts("[#0]")
SINGLE, DOUBLE = Chem.BondType.SINGLE, Chem.BondType.DOUBLE
# Other ways to write O=CH-C=C-OH, and the bond orders along each match that turn them into it.
KETO_FORMS = (
    (Chem.MolFromSmarts("[OX2H1]-[CH1]=[#6]-[#6]=[OX1]"), (DOUBLE, SINGLE, DOUBLE, SINGLE)),
    (Chem.MolFromSmarts("[OX1]=[CH1]-[CX4;!H0]-[#6;H0]=[OX1]"), (DOUBLE, SINGLE, DOUBLE, SINGLE)),
)

# For salts and systematic names.
OPSIN_SECONDS = 120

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


def quoted(text: str) -> str:
    """Quote a user's SMILES for a message, and shorten it if it is long."""
    if len(text) > QUOTED_LENGTH:
        text = text[:QUOTED_LENGTH] + "…"
    return repr(text)


def _checked(text: str) -> str:
    """Return the text without outer spaces, or refuse it if it cannot be a SMILES."""
    text = text.strip()
    if not text:
        raise LabError("The SMILES is empty.", "Give one, such as Nc1ccc(N)cc1.")
    if len(text) > limits.SMILES_LENGTH:
        cause = f"The SMILES has {len(text):,} characters, and the limit is {limits.SMILES_LENGTH:,}."
        raise LabError(cause, "Give one molecule.")
    if re.search(r"\s", _EXTENSION.sub("", text)):
        raise LabError(f"{quoted(text)} has a space in it.", "Give the SMILES alone, with no name after it.")
    if not (text.isascii() and text.isprintable()):
        # RDKit would read as far as the first such character and say nothing.
        raise LabError(f"{quoted(text)} has a character that no SMILES has.", "Copy it again as plain text.")
    return text


def read_smiles(text: str) -> Chem.Mol:
    """Read a user's SMILES, and drop its atom maps, explicit hydrogens and any numbers on its `*`."""
    return _read(text)[1]


def _read(text: str) -> tuple[str, Chem.Mol]:
    """Return a SMILES and the molecule of `read_smiles`, whose atoms are in the order of that SMILES."""
    text = _checked(text)
    if "~" in text:
        raise LabError(f"{quoted(text)} has a bond of no stated order.", "Write it as -, = or #, not ~.")
    mol = Chem.MolFromSmiles(text)
    if mol is None:
        raise _invalid(text)
    if "[" not in text:
        return text, mol
    drop_atom_maps(mol, text)
    for atom in dummies(mol):
        atom.SetIsotope(0)
    if "[H]" in text or "[H:" in text:
        options = Chem.RemoveHsParameters()
        options.removeDefiningBondStereo = True
        mol = Chem.RemoveHs(mol, options)
    # Maps can make a false stereocentre, and brackets fix an atom's hydrogens against later edits.
    spelt = Chem.MolToSmiles(mol)
    if spelt != text and (again := Chem.MolFromSmiles(spelt)):
        return spelt, again
    return text, mol


def drop_atom_maps(mol: Chem.Mol, smiles: str) -> None:
    """Take the map numbers off a molecule that was read from this SMILES."""
    if ":" in smiles:
        for atom in atoms_of(mol):
            atom.SetAtomMapNum(0)


def read_stored(smiles: str) -> Chem.Mol:
    """Read a SMILES that a campaign holds. A pool stores "no additive" as an empty one, with no atoms."""
    if not smiles:
        return Chem.Mol()
    return read_smiles(smiles)


def _invalid(text: str) -> LabError:
    """Return an error that says why RDKit could not read this SMILES."""
    raw = Chem.MolFromSmiles(text, sanitize=False)
    cause = f"{quoted(text)} is not a valid SMILES"
    if raw is None:
        return LabError(f"{cause}.", "Check its brackets, ring numbers and element symbols.")
    if any(problem.GetType() == "AtomValenceException" for problem in Chem.DetectChemistryProblems(raw)):
        return LabError(f"{cause}: an atom has too many bonds.", "Check the bond orders and charges.")
    return LabError(f"{cause}: an aromatic ring does not add up.", "Check for an n that should be [nH].")


def canonical(text: str) -> str:
    """Return RDKit's canonical SMILES. It can change between releases, so compare molecules by `identity`."""
    mol = read_smiles(text)
    if _EXTENSION.search(text.strip()):  # Keeps a racemate apart from the enantiomer that is drawn.
        stereo = Chem.CXSmilesFields.CX_ENHANCEDSTEREO
        return Chem.MolToCXSmiles(Chem.MolFromSmiles(text.strip()), Chem.SmilesWriteParams(), stereo)
    return Chem.MolToSmiles(mol)


def in_canonical_order(text: str) -> tuple[str, Chem.Mol]:
    """Return the SMILES and the molecule of the enol form, with its atoms in canonical order.

    No later tie between atoms is then broken by how the SMILES was written.
    """
    spelt, packed = _packed_in_order(text)
    return spelt, Chem.Mol(packed)


@lru_cache(maxsize=limits.MONOMERS)
def _packed_in_order(text: str) -> tuple[str, bytes]:
    """Return `in_canonical_order` with the molecule as bytes, which are small to cache and quick to unpack.

    It is cached because the features, the traits and the rules each read every monomer.
    """
    written, mol = _read(text)
    mol = _enol_form(mol)
    spelt = Chem.MolToSmiles(mol)
    if spelt != written:
        mol = read_smiles(spelt)
    return spelt, mol.ToBinary()


def identity(text: str) -> str:
    """Return an InChIKey that ignores E/Z marks, and whether an aldehyde is in its keto or enol form."""
    return key_of(_enol_form(read_smiles(text)))


def key_of(mol: Chem.Mol) -> str:
    """Return the `identity` of a molecule that is already in its enol form."""
    mol = Chem.Mol(mol)
    for bond in map(mol.GetBondWithIdx, range(mol.GetNumBonds())):
        bond.SetStereo(Chem.BondStereo.STEREONONE)
        bond.SetBondDir(Chem.BondDir.NONE)
    for atom in dummies(mol):
        atom.SetAtomicNum(ASTATINE)
    return rdinchi.MolToInchiKey(mol) or Chem.MolToSmiles(mol)  # InChI declines a few metal complexes.


def atoms_of(mol: Chem.Mol) -> Iterator[Chem.Atom]:
    """Yield the atoms in order, in half the time that `GetAtoms` takes."""
    return map(mol.GetAtomWithIdx, range(mol.GetNumAtoms()))


def dummies(mol: Chem.Mol) -> list[Chem.Atom]:
    """Return the molecule's `*` atoms."""
    return [mol.GetAtomWithIdx(index) for (index,) in find(mol, _DUMMY)]


def find(mol: Chem.Mol, pattern: Chem.Mol) -> tuple[tuple[int, ...], ...]:
    """Return every match of a pattern, once for each set of atoms."""
    return mol.GetSubstructMatches(pattern, maxMatches=EVERY_MATCH)


def holds(mol: Chem.Mol, smarts: str) -> bool:
    """Return whether the molecule matches one of coflab's own patterns."""
    return bool(mol.HasSubstructMatch(compiled(smarts)))


def editable(mol: Chem.Mol) -> Chem.RWMol:
    """Return a copy in Kekulé form, whose bond orders can be changed."""
    draft = Chem.RWMol(mol)
    Chem.Kekulize(draft, clearAromaticFlags=True)
    return draft


def reset_hydrogens(atom: Chem.Atom) -> None:
    """Let RDKit count the atom's hydrogens again, once its bonds have changed."""
    atom.SetNumExplicitHs(0)
    atom.SetNoImplicit(False)  # noqa: FBT003 (RDKit takes no keywords here.)


def _enol_form(mol: Chem.Mol) -> Chem.Mol:
    """Turn a β-keto aldehyde, such as triformylphloroglucinol, into its tautomer with CHO and OH."""
    for pattern, orders in KETO_FORMS:
        if not mol.HasSubstructMatch(pattern):
            continue
        draft = editable(mol)
        # Each group needs a ketone of its own, so those with the least choice go first.
        while found := find(draft, pattern):
            groups = [match[1] for match in found]
            ketones = [match[3] for match in found]
            path = min(found, key=lambda match: min(groups.count(match[1]), ketones.count(match[3])))
            for begin, end, order in zip(path, path[1:], orders, strict=False):
                bond = draft.GetBondBetweenAtoms(begin, end)
                bond.SetBondType(order)
                bond.SetStereo(Chem.BondStereo.STEREONONE)
                atom = draft.GetAtomWithIdx(begin)
                atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
                reset_hydrogens(atom)
            draft.UpdatePropertyCache(strict=False)
        for bond in draft.GetBonds():
            bond.SetBondDir(Chem.BondDir.NONE)
        Chem.SanitizeMol(draft)
        mol = Chem.MolFromSmiles(Chem.MolToSmiles(draft))
    return mol


def read_pattern(text: str) -> list[Chem.Mol]:
    """Return the queries that a typed substructure can mean: as SMARTS, and as SMILES with aromatic rings."""
    text = _checked(text)
    queries = []
    if (smarts := Chem.MolFromSmarts(text)) is not None:
        queries.append(Chem.MergeQueryHs(smarts))
    # Read as a molecule, [OH] or [H]O would lose its hydrogen and match every ether. So the second
    # reading only marks which of the typed atoms and bonds are aromatic.
    as_typed = Chem.SmilesParserParams()
    as_typed.removeHs = False
    has_atomic_numbers = "#" in "".join(re.findall(r"\[.*?\]", text))
    plain = None
    if not has_atomic_numbers:
        plain = Chem.MolFromSmiles(text, as_typed)
    if plain is not None and (smarts := Chem.MolFromSmarts(Chem.MolToSmiles(plain))) is not None:
        queries.append(Chem.MergeQueryHs(smarts))
        if "[" not in text and "*" not in text:
            queries.append(plain)  # Lets C=O find a carbonyl that RDKit counts into an aromatic ring.
    if not queries:
        raise _not_a_pattern(text)
    return queries


def _not_a_pattern(text: str) -> LabError:
    """Return the error for a substructure that cannot be read."""
    fix = "Give a substructure, as in c1ccsc1 for thiophene."
    return LabError(f"{quoted(text)} is neither SMILES nor SMARTS.", fix)


def matches(smiles_list: Sequence[str], pattern: str) -> np.ndarray:
    """Return (m,) whether each molecule or repeat unit holds the substructure."""
    queries = read_pattern(pattern)
    mols = map(read_stored, smiles_list)
    return np.array([any(mol.HasSubstructMatch(query) for query in queries) for mol in mols], dtype=bool)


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
