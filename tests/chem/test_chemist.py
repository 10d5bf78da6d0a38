"""What a chemist would check first: abbreviations, nets, donors and acceptors, and what is in the bottle."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from chem.spellings import LIBRARY, SMILES
from rdkit import RDConfig

from coflab.chem import catalogue
from coflab.chem.features.monomer_traits import traits_of
from coflab.chem.frameworks import condense
from coflab.chem.molecules import identity
from coflab.chem.monomers import read_monomer

# Each means another compound in some COF papers. Case does not tell them apart when one is typed.
AMBIGUOUS = "TFPPy TAPPy TFPP BPTA BPTCA BTA BTDA BT-DA BDBA TPDA TT Tab TTF-TA MDA DABA Acr DPP DAT TFP TTA"


def test_no_abbreviation_is_one_that_papers_use_for_another_compound():
    assert not {one.abbreviation.casefold() for one in LIBRARY} & set(AMBIGUOUS.casefold().split())


@pytest.mark.parametrize(
    ("amine", "aldehyde", "net"),
    [
        ("DBCTA", "PDA", "kgm"),  # doi:10.1039/C9NR08007D
        ("DBCTA", "TTDA", "kgm"),
        ("ETTA", "BPDA", "kgm"),
        ("PyTTA", "PDA", "sql"),
        ("Hz", "TFPy", "sql"),
        ("Pa-1", "TTF-CHO", "sql"),
        ("TAPBz", "PDA", "sql or kgm"),  # The solvent decides: doi:10.1002/anie.202015130
        ("PerTTA", "PDA", "sql or kgm"),
        ("TAPPDA", "PDA", "sql or kgm"),
        ("Pa-1", "BP-(CHO)4", "sql or kgm"),
        ("ETTA", "TDA", "sql or kgm"),
        ("TAM", "TFPBz", "pts"),
        ("Pa-1", "HFPTP", "acs"),
        ("Pa-1", "HFPCP", "unknown"),  # Layers, not acs: doi:10.1002/anie.202010829
    ],
)
def test_a_net_is_named_only_where_the_core_settles_it(amine, aldehyde, net):
    assert condense(SMILES[amine], SMILES[aldehyde]).net == net


def traits(monomer):
    smiles = SMILES.get(monomer, monomer)
    return traits_of(read_monomer(smiles).role, smiles)


@pytest.mark.parametrize(
    ("monomer", "core", "sign"),
    [
        ("TAPA", "triarylamine", 1),
        ("BTT", "thiophene", 1),
        ("TFPEPy", "pyrene", 1),
        ("TAPT", "triazine", -1),
        ("TVBT", "triazine", -1),
        ("DDS", "sulfone", -1),
        ("DAPTO", "quinone", -1),
        ("EB", "pyridinium", -1),
        ("FBT-DA", "benzothiadiazole", -1),
    ],
)
def test_donors_and_acceptors(monomer, core, sign):
    found = traits(monomer)
    assert found.core == core and sign * found.donor > 0.2


@pytest.mark.parametrize(
    "monomer",
    [
        *("DMTP", "Dha", "DBTA", "Pa-COOH", "TAPB"),  # no more than a substituent
        *("ODH", "Th", "DETH", "NNC(=O)c1ccc(C(=O)NN)s1", "NNc1nc(NN)nc(NN)n1", "Tp"),  # cut at the link
        *("TAPOT", "TFPOT", "Nc1ccc(Sc2nc(C)nc(Sc3ccc(N)cc3)n2)cc1"),  # behind an ether or a thioether
        *("NCc1ccc(CN)s1", "O=CCc1ccc(CC=O)s1", "Nc1ccc(Cc2nnc(Cc3ccc(N)cc3)nn2)cc1"),  # behind a CH2
        "Nc1ccc(NC(=O)c2ccc(C(=O)Nc3ccc(N)cc3)s2)cc1",  # behind an amide
        "Nc1ccc(N)c(C[n+]2ccccc2)c1.[Br-]",  # on a tether
        "BTDT",  # both at once
    ],
)
def test_what_is_neither_to_its_partner(monomer):
    assert traits(monomer)[2::2] == (0, "")


def test_every_form_of_sale_is_that_of_a_library_monomer():
    assert set(catalogue._reagents_by_key()) <= {identity(one.smiles) for one in LIBRARY}


def test_the_sa_score_is_found_where_rdkit_says_that_contrib_is(tmp_path):
    shutil.copytree(Path(RDConfig.RDContribDir, "SA_Score"), tmp_path / "SA_Score")
    program = (
        "import sys; from rdkit import RDConfig; RDConfig.RDContribDir = sys.argv[1];"
        "sys.modules['rdkit.Contrib'] = None; from coflab.chem.features.monomer_traits import traits_of;"
        "print(traits_of('amine', 'Nc1ccc(N)cc1').sa_score)"
    )
    printed = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, check=True)
    assert float(printed.stdout) == traits("Pa-1").sa_score
