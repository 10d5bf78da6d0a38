import hashlib
import shutil

import pytest
from chem.spellings import ALDEHYDES, AMINES, LIBRARY

from coflab.chem.catalogue import editions, published_namesake
from coflab.chem.frameworks import condense
from coflab.chem.molecules import identity
from coflab.chem.monomers import read_monomer

# OPSIN does not know triptycene by that name.
SYSTEMATIC = {
    "2,3,6,7,14,15-hexakis(4-formylphenyl)triptycene": "4,5,11,12,17,18-hexakis(4-formylphenyl)"
    "pentacyclo[6.6.6.0^{2,7}.0^{9,14}.0^{15,20}]icosa-2,4,6,9,11,13,15,17,19-nonaene"
}


def test_amines_come_first_and_nothing_comes_twice():
    monomers = [read_monomer(monomer.smiles) for monomer in LIBRARY]
    assert [monomer.role for monomer in monomers[:227]] == ["amine"] * 110 + ["aldehyde"] * 117
    assert len({monomer.key for monomer in monomers}) == len(LIBRARY)
    assert len({monomer.abbreviation.lower() for monomer in LIBRARY}) == len(LIBRARY)
    assert {monomer.usage for monomer in LIBRARY} == {"common", "known", "rare"}


def test_ids_have_not_moved():
    keys = [" ".join(read_monomer(monomer.smiles).key for monomer in edition) for edition in editions()]
    digests = [hashlib.sha256(one.encode()).hexdigest()[:16] for one in keys]
    assert digests == ["ac297925edcbc8c5", "208c42866ba8c76d", "ad454ff576a83b2f"]


@pytest.mark.parametrize("number", [12, 77, 343, 2001])
def test_the_examples_are_frameworks(number):
    amine, aldehyde = divmod(number - 1, 117)
    assert condense(AMINES[amine], ALDEHYDES[aldehyde]).net == "hcb"


@pytest.mark.skipif(not shutil.which("java"), reason="OPSIN needs Java")
def test_every_name_means_its_smiles(tmp_path):
    from py2opsin import py2opsin

    names = [SYSTEMATIC.get(monomer.name, monomer.name) for monomer in LIBRARY]
    parsed = py2opsin(names, tmp_fpath=str(tmp_path / "names.txt"))
    assert [identity(smiles) for smiles in parsed] == [identity(monomer.smiles) for monomer in LIBRARY]


def test_namesakes():
    assert "terephthalaldehyde" in published_namesake(300)
    assert published_namesake(2001) is None
