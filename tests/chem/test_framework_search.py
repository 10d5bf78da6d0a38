"""Substructures across links, against frameworks that are really built."""

from itertools import product

import numpy as np
import pytest
from bench import ALDEHYDES, AMINES

from coflab.chem.framework_search import Frameworks
from coflab.chem.frameworks import condense
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError

SMILES = AMINES | ALDEHYDES | {
    "DETH": "CCOc1cc(C(=O)NN)c(OCC)cc1C(=O)NN",
    "glyoxal": "O=CC=O",
    "TMT": "Cc1nc(C)nc(C)n1",
    "PDAN": "N#CCc1ccc(CC#N)cc1",
    "PMDA": "O=c1oc(=O)c2cc3c(=O)oc(=O)c3cc12",
    "HHTP": "Oc1cc2c3cc(O)c(O)cc3c3cc(O)c(O)cc3c2cc1O",
    "BDBA": "OB(O)c1ccc(B(O)O)cc1",
    "DCB": "N#Cc1ccc(C#N)cc1",
}  # fmt: skip
COFS = [
    *(("imine", *pair) for pair in product(["TAPB", "Pa", "Hz", "DETH"], ["TFB", "Tp"])),
    *(("imine", "TAPT", aldehyde) for aldehyde in ("TDA", "F4", "glyoxal")),
    *((route, "TAPT", "BDA") for route in ("thiazole", "oxazole", "amide", "secondary amine")),
    ("vinylene", "TMT", "BDA"),
    ("cyanovinylene", "PDAN", "TFB"),
    ("imide", "TAPB", "PMDA"),
    ("boronate ester", "HHTP", "BDBA"),
    ("triazine", "DCB", "DCB"),
]


@pytest.fixture(scope="module")
def found():
    indices = np.array([[list(SMILES).index(name) for name in names] for _, *names in COFS])
    routes = np.array([route for route, *_ in COFS])
    frameworks = Frameworks([read_monomer(smiles) for smiles in SMILES.values()], routes, indices)
    return lambda pattern: {" ".join(COFS[at]) for at in np.flatnonzero(frameworks.containing(pattern))}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("c1ccsc1C=Nc1ccccc1", {"imine TAPT TDA"}),
        ("C=NN=C", {"imine Hz TFB"}),
        ("cC(=O)NN=Cc", {"imine DETH TFB"}),
        ("O=CC=CNc", {"imine TAPB Tp", "imine Pa Tp"}),
        ("cN=CC=Nc", {"imine TAPT glyoxal"}),
        ("cC=Nc1ccc(N=Cc2cccc(C=Nc3ccc(N)cc3)c2)cc1", {"imine Pa TFB"}),  # Three links.
        ("C=N[!c]", {"imine Hz TFB", "imine DETH TFB"}),
        ("C=N.F", {"imine TAPT F4"}),
        ("C1=CC=C2SC(C3=CC=CC=C3)=NC2=C1", {"thiazole TAPT BDA"}),
        ("n1cncnc1C=Cc", {"vinylene TMT BDA"}),
        ("c1ccccc1B1OccO1", {"boronate ester HHTP BDBA"}),
        ("n1cncnc1-c1ccc(cc1)-c1ncncn1", {"triazine DCB DCB"}),
        ("[NH2]", set()),
        ("n1ccccc1", set()),  # The stand-in that the pieces are built with.
    ],
)
def test_a_substructure_may_cross_links(found, pattern, expected):
    assert found(pattern) == expected


def test_each_repeat_unit_finds_its_own_framework(found):
    for route, *names in COFS:
        unit = condense(*(SMILES[name] for name in dict.fromkeys(names)), route=route).repeat_unit
        expected = {" ".join([route, *names])}
        if route == "secondary amine":  # Its N–C is a part of the amide's N–C=O.
            expected.add("amide TAPT BDA")
        assert found(unit) == expected


def test_a_pattern_that_could_be_cut_anywhere_is_refused(found):
    with pytest.raises(LabError, match="too general"):
        found("*" + "(*(*)*)*" * 40)
