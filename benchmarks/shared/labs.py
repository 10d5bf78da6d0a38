"""Simulated labs that differ in kind. Each is a made-up rule: no number here describes a real material.

The rules read the structures with RDKit alone, so they share no features with the model that searches them.
"""

from collections.abc import Callable
from zlib import crc32

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Crippen, rdFingerprintGenerator, rdMolDescriptors

from coflab.chem.catalogue import MADE, papers_using, supply_labels
from coflab.chem.molecules import identity

MOTIFS = [
    *("c1ncncn1", "s", "c1ccncc1", "[OX2H]c", "[CH3]Oc", "F", "C#C", "[NX3](c)(c)c", "c1ccc2nsnc2c1"),
    *("C(=O)N[NH2]", "S(=O)=O", "[CX4H3]c", "c1cc2ccc3cccc4ccc(c1)c2c34", "[#6][#6](=O)[#6]", "[nH]"),
]
BATCH = 8
TYPICAL, CEILING = 400.0, 14_000.0  # µmol h⁻¹ g⁻¹
SPREAD = 0.8  # Of the logarithm of the rate, over the library.
NOISE = 0.15  # Relative, of one assay.
STUBBORN = 0.1  # The share of monomers that hardly ever give crystals, in a lab with failures.


class Monomers:
    """What the rules may know of each monomer."""

    def __init__(self, listed: pd.DataFrame) -> None:
        listed = listed[listed.role.isin(["amine", "aldehyde"])]
        molecules = [Chem.MolFromSmiles(smiles) for smiles in listed.smiles]
        self.ids, self.roles, self.groups = (listed[key].to_numpy() for key in ("id", "role", "groups"))
        self.index = {smiles: index for index, smiles in enumerate(listed.smiles)}
        self.papers = np.array([papers_using(Chem.MolToInchiKey(mol)) for mol in molecules])
        self.made = np.array([supply_labels().get(identity(smiles)) == MADE for smiles in listed.smiles])
        patterns = [Chem.MolFromSmarts(motif) for motif in MOTIFS]
        self.motifs = np.array([[mol.HasSubstructMatch(p) for p in patterns] for mol in molecules], float)
        properties = np.array([_properties(mol) for mol in molecules])
        self.properties = np.clip((properties - properties.mean(axis=0)) / properties.std(axis=0), -3, 3)
        environments = rdFingerprintGenerator.GetMorganGenerator(radius=1, fpSize=512)
        self.environments = np.array([environments.GetFingerprintAsNumPy(mol) for mol in molecules], float)
        ditopic = self.groups == 2
        self.frameworks = np.outer(self.roles == "amine", self.roles == "aldehyde") & ~np.outer(
            ditopic, ditopic
        )

    def __len__(self) -> int:
        return len(self.ids)

    def commonest(self, count: int, role: str | None = None) -> list[int]:
        """Return the indices of the monomers in most papers, of one role if it is given."""
        order = np.argsort(-self.papers, kind="stable").tolist()
        return [index for index in order if role in (None, self.roles[index])][:count]


def _properties(molecule: Chem.Mol) -> list[float]:
    atoms = molecule.GetNumHeavyAtoms()
    totals = [
        Crippen.MolLogP(molecule),
        rdMolDescriptors.CalcTPSA(molecule),
        rdMolDescriptors.CalcNumHeteroatoms(molecule),
        len(molecule.GetAromaticAtoms()),
    ]
    return [*(total / atoms for total in totals), np.log(atoms)]


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _summed(effects: np.ndarray) -> np.ndarray:
    return _standard(np.add.outer(effects, effects))


def _quirks(monomers: Monomers, random: np.random.Generator) -> np.ndarray:
    """Each monomer has an effect of its own, which its structure says nothing about."""
    return _summed(random.normal(size=len(monomers)))


def _motifs(monomers: Monomers, random: np.random.Generator) -> np.ndarray:
    """Four groups help, and two harm."""
    planted = monomers.motifs[:, random.permutation(len(MOTIFS))[:6]]
    return _summed(planted @ [1.5, 1.1, 0.8, 0.6, -0.6, -0.6]) + 0.35 * _quirks(monomers, random)


def _property(monomers: Monomers, random: np.random.Generator) -> np.ndarray:
    """The rate rises with one mix of polarity and size, and peaks at some value of another."""
    slope, peaked = (_summed(monomers.properties @ random.normal(size=5)) for _ in range(2))
    return slope - 0.3 * (peaked - random.normal()) ** 2 + 0.3 * _quirks(monomers, random)


def _pairs(monomers: Monomers, random: np.random.Generator) -> np.ndarray:
    """What a monomer is worth depends mostly on its partner."""
    left, right = (np.tanh(monomers.properties @ random.normal(size=(5, 2))) for _ in range(2))
    own = random.normal(size=(len(monomers), len(monomers)))
    return _standard(left @ right.T) + 0.4 * own + 0.5 * _motifs(monomers, random)


def _bottleneck(monomers: Monomers, random: np.random.Generator) -> np.ndarray:
    """Every atom environment counts a little, and the worse of the two monomers sets the rate."""
    effects = monomers.environments @ random.normal(size=monomers.environments.shape[1])
    return _standard(np.minimum.outer(effects, effects)) + 0.3 * _quirks(monomers, random)


def _fame(sign: int) -> Callable[[Monomers, np.random.Generator], np.ndarray]:
    """Motifs again, with the best monomers among the most or the least published."""

    def rule(monomers: Monomers, random: np.random.Generator) -> np.ndarray:
        return _motifs(monomers, random) + 0.6 * sign * _summed(np.log1p(monomers.papers))

    return rule


LABS = {
    "motifs": _motifs,
    "properties": _property,
    "quirks": _quirks,
    "pairs": _pairs,
    "common": _fame(1),
    "rare": _fame(-1),
    "bottleneck": _bottleneck,
}


class Lab:
    """A simulated lab, whose tables are indexed by amine and aldehyde. At an odd seed, syntheses can fail."""

    def __init__(self, monomers: Monomers, kind: str, seed: int) -> None:
        random = np.random.default_rng([seed, crc32(kind.encode())])
        merit = LABS[kind](monomers, random)
        among = merit[monomers.frameworks]
        odds = TYPICAL / CEILING * np.exp(SPREAD * (merit - among.mean()) / among.std())
        self.rates = CEILING * odds / (1 + odds)
        self.assays = self.rates * random.lognormal(0, NOISE, merit.shape)
        willing = np.where(monomers.papers > 0, 0.95, 0.85) * np.where(monomers.groups > 4, 0.7, 1)
        willing[random.random(len(monomers)) < STUBBORN] = 0.15
        self.forms = random.random(merit.shape) < (np.outer(willing, willing) if seed % 2 else 1)
        # What choosing at random would give: one COF's rate, and the best of a batch.
        got = (self.rates * self.forms)[monomers.frameworks]
        self.average = float(got.mean())
        self.lucky = float(random.choice(got, (2000, BATCH)).max(axis=1).mean())
