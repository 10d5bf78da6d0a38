import pytest
from bench import ALDEHYDES, AMINES

from coflab.chem.drawing import svg
from coflab.chem.features.named_groups import LINKAGE_PICTURES, anatomy, named_groups


def counts(smiles, role=""):
    """By each name's first sense."""
    return {group.name: len(found) for group, found in reversed(anatomy(smiles, role).places.items())}


@pytest.mark.parametrize(
    ("smiles", "role", "expected"),
    [
        (AMINES["TAPT"], "amine", {"triazine": 1, "benzene ring": 3, "aromatic nitrogen": 3}),
        (AMINES["TAPA"], "amine", {"triarylamine": 1, "benzene ring": 3}),
        (AMINES["Hz"], "amine", {}),
        (ALDEHYDES["Tp"], "aldehyde", {"hydroxyl or its keto form": 3}),
        (ALDEHYDES["TDA"], "aldehyde", {"thiophene": 1, "sulfur": 1}),
        (ALDEHYDES["F4"], "aldehyde", {"fluoro": 4, "halogen": 4, "benzene ring": 1}),
        (
            "O=Cc1cc(O)c(C=O)cc1O",
            "aldehyde",
            {"hydroxyl": 2, "hydroxyl or its keto form": 2, "benzene ring": 1},
        ),
        ("O=Cc1ccc(C=O)nc1", "aldehyde", {"pyridine": 1, "aromatic nitrogen": 1}),
        ("Nc1ccc(C=O)cc1", "", {"amino": 1, "formyl": 1, "carbonyl": 1, "benzene ring": 1}),
        ("*N=Cc1ccc(*)cc1", "repeat unit", {"imine": 1, "benzene ring": 1}),
        ("[Cs+].[F-]", "", {"caesium": 1, "fluoride": 1}),
    ],
)
def test_groups_are_those_left_in_the_material(smiles, role, expected):
    assert counts(smiles, role) == expected


def test_the_links_of_tp_take_in_its_oxygens():
    found = anatomy(ALDEHYDES["Tp"], "aldehyde")
    assert (found.links, len(found.linking)) == (3, 15)


def test_each_group_is_found_in_its_own_picture():
    for name, picture in {group.name: group.picture for group in named_groups() if group.picture}.items():
        on_rings = picture.replace("*", "c9ccccc9", 1).replace("*", "c8ccccc8")
        assert name in counts(on_rings), name


def test_every_picture_can_be_drawn():
    for picture in {group.picture for group in named_groups()} - {""} | set(LINKAGE_PICTURES.values()):
        assert "<path" in svg(picture, 100, 60)
