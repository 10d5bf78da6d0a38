"""Supply, crystallising and working, as a chemist would judge them. Every rate here is made up."""

import csv
from importlib.resources import files

import numpy as np
import openpyxl
import pytest
from bench import write
from rdkit import Chem

from coflab import Campaign
from coflab.chem.catalogue import builtin_monomers
from coflab.chem.chemical_rules import CIRCUMSTANCES, chemical_rules
from coflab.chem.linkages import LINKAGES

FOUR = {"TAPB+TFB": 300, "TAPB+PDA": 500, "Pa-1+Tp": 700, "TAPA+TFB": 900}
# For each rule, a COF to which it should object, and a near relative that it should leave alone.
EXAMPLES = {
    "flexible-linker": ("Ethylenediamine+TFB", "Hz+TFB"),
    "hydrated-aldehyde": ("TAPB+Glyoxal", "TAPB+PzDA"),
    "ortho-dialdehyde": ("Pa-1+Tetraformyl-TTF", "Pa-1+TTF-CHO"),
    "crown-ether": ("TAPB+B18C6-(CHO)2", "TAPB+Benzodioxane-(CHO)2"),
    "inert-amine": ("Melamine+TFB", "Melamine+Tp"),
    "insoluble-amine": ("Melem+Tp", "TAPT+HEP"),
    "ring-closure": ("Pa-(SH)2+TFB", "Pa-(SH)2+TFB (thiazole)"),
    "hindered-amine": ("Pa-Me4+TFB", "Pa-2+TFB"),
    "hinged-linker": ("DDS+Tp", "SA+Tp"),
    "sharp-bend": ("TAPB+IPA", "TAPB+TFB"),
    "misfit": ("ETTA+IPA", "TAPB+IPA"),
    "long-side-chain": ("TAPB+PDA-EG3", "TAPB+PDA-EG1"),
    "boroxine-in-water": ("Pa-1+TFPBx", "Pa-1+TFPB"),
    "boronate-in-water": ("HHTP+BTBA", "TAPB+Dha"),
    "phosphine": ("Pa-1+TFP-phosphine", "Pa-1+TFPA"),
    "oxidisable-group": ("TAPB+BMTTPA", "TAPB+TDA"),
    "colourless": ("Th+TFB", "DETH+TFB"),
    "saturated-link": ("TAA+PDA", "TAPAd+PDA"),
    "saturated-node": ("TAM+PDA", "DAF+Tp"),
    "insulating-arms": ("TAPOT+PDA", "TAPB+DMTP"),
    "unconjugated-link": ("TAPB+PDA (amide)", "TAPB+PDA (thiazole)"),
    "quenching-group": ("Azo+Tp", "Hz+Tp"),
}
SOLD_BY_FAMILY = {
    "N-heteroaromatic": {"TAPT", "TAP-pyridine", "Bpy"},
    "sulfone": {"SA"},
    "quinone": {"DAAQ"},
    "fluorinated": {"Pa-F2", "Pa-F4", "Pa-CF3", "BD-(CF3)2", "BD-F8"},
    "thiophene": {"TDA", "2TDA", "3TDA", "TTDA", "BDT", "BTT", "DTT"},
    "thiazole": {"TzTzDB"},
    "bipyridine": {"BpyDA", "3,3'-BpyDA"},
    "phenanthroline": {"3,8-PhenDA", "2,9-PhenDA"},
    "oligoether": {"PDA-EG1"},
}


@pytest.fixture
def campaign(built_in):
    return Campaign.open("lab.db")


def objections(campaign, cof):
    return {objection["rule"] for objection in campaign.show(cof)["objections"]}


def effect(campaign, name):
    return next(rule["effect"] for rule in campaign.rules()["rules"] if rule["name"] == name)


def record(campaign, rates):
    for cof, value in rates.items():
        campaign.record(cof, value)


def test_the_tables_are_well_formed():
    for rule in chemical_rules():
        assert 0 < rule.chance < 1 and rule.when in CIRCUMSTANCES and set(rule.linkages) <= set(LINKAGES)
        assert all(Chem.MolFromSmarts(pattern) for pattern in (rule.pattern, rule.unless) if pattern)
    labelled = csv.DictReader((files("coflab") / "data" / "supply.csv").read_text("utf-8").splitlines())
    assert {row["monomer"] for row in labelled} <= {monomer.abbreviation for monomer in builtin_monomers()}


def test_each_rule_objects_to_its_example_and_not_to_a_relative(campaign):
    assert {rule.name for rule in chemical_rules()} - set(EXAMPLES) == {"imine-in-acid", "imide-in-base"}
    for rule, (unsound, sound) in EXAMPLES.items():
        assert rule in objections(campaign, unsound) - objections(campaign, sound), rule


def test_the_three_questions_are_answered_apart(built_in):
    floppy, boroxine, sound, made = (
        built_in.json("show", cof) for cof in ("Ethylenediamine+TFB", "Pa-1+TFPBx", "TAPT+TDA", "FSA+Tp")
    )
    assert floppy["supply"] == {"Ethylenediamine": "sold", "TFB": "sold"}
    assert floppy["availability"] < sound["availability"] / 5
    assert boroxine["crystallises"] > 0.8 and boroxine["works"] < 0.05
    assert (made["supply"]["FSA"], made["works"], made["state"]) == ("has to be made", 1, "open")
    printed = built_in("show", "Pa-1+TFPBx")
    assert "ruled out" in printed and "fall apart in water" in printed and "model-labelled" in printed


@pytest.mark.parametrize(
    ("conditions", "cof", "rule", "applies"),
    [
        ({"ph": 1}, "TAPB+PDA", "imine-in-acid", True),
        ({"ph": 1}, "Pa-1+Tp", "imine-in-acid", False),
        ({"ph": 13}, "TAPB+PMDA", "imide-in-base", True),
        ({"ph": 7}, "TAPB+PMDA", "imide-in-base", False),
        ({"light": "365 nm"}, "Th+TFB", "colourless", False),
        ({"light": "Xe lamp, >420 nm"}, "Th+TFB", "colourless", True),
        ({"agent": "ethanol", "agent_fraction": "100%"}, "Pa-1+TFPBx", "boroxine-in-water", False),
    ],
)
def test_rules_follow_the_standard_conditions(campaign, conditions, cof, rule, applies):
    campaign.conditions(**conditions)
    assert (rule in objections(campaign, cof)) == applies


def test_rules_follow_the_reaction(empty):
    hydrogen = Campaign.create("lab.db", reaction="h2")
    assert objections(hydrogen, "Pa-1+TFP-phosphine") == set()
    assert objections(hydrogen, "Pa-1+TFPBx") == {"boroxine-in-water"}


def test_a_rule_can_be_switched_off_and_on(empty):
    empty("init", "--monomers", write("m.csv", "smiles", "NCCN", "NN", "O=Cc1cc(C=O)cc(C=O)c1"))

    def offered():
        outcome = empty.run("propose", "--dry-run", "--json")
        return '"COF-1"' in outcome.out, "lab rules" in outcome.err

    assert offered() == (False, True)
    empty("rules", "--off", "flexible-linker", "--off", "saturated-link", "--reason", "we have made it")
    assert offered() == (True, False)
    assert "we have made it" in empty("history", "--all")
    empty("rules", "--on", "saturated-link")
    assert offered() == (False, True)
    assert "flexible-linker" in empty.refused("rules", "--off", "flexible")
    assert empty.json("propose", "--keep", "COF-1", "--dry-run")[0]["id"] == "COF-1"
    assert "saturated-link keeps it out" in empty("pick", "COF-1")


@pytest.mark.parametrize(("value", "expected"), [(19, "ruled out"), (2500, "overturned")])
def test_a_good_result_overturns_a_rule_and_a_dud_does_not(campaign, value, expected):
    record(campaign, FOUR | {"Ethylenediamine+TFPA": value})
    assert effect(campaign, "saturated-link") == effect(campaign, "flexible-linker") == expected
    assert (campaign.show("Ethylenediamine+TFPT")["state"] == "open") == (expected == "overturned")
    assert effect(campaign, "boroxine-in-water") == "ruled out"


def test_a_monomer_that_has_done_well_is_cleared_before_its_relatives(campaign):
    before = campaign.show("SA+TFB")["crystallises"]
    record(campaign, FOUR | {"TAM+PDA": 2500, "SA+Tp": 600})
    assert (objections(campaign, "TAM+DMTP"), objections(campaign, "TAPAd+DMTP")) == (
        set(),
        {"saturated-node"},
    )
    assert campaign.show("SA+TFB")["crystallises"] == before < 0.8
    campaign.record("SA+TFPA", 600)
    assert campaign.show("SA+TFB")["crystallises"] == 1


def test_crystals_overturn_a_rule_on_crystallising_only(campaign):
    campaign.record("Ethylenediamine+TFPA", 40, pxrd="crystalline")
    assert (effect(campaign, "flexible-linker"), effect(campaign, "saturated-link")) == (
        "overturned",
        "ruled out",
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_first_batch_covers_the_papers_families_with_sold_monomers(campaign, seed):
    batch = campaign.propose(8, seed=seed)
    used = {name for title in batch.title for name in title.split(" + ")}
    assert [family for family, members in SOLD_BY_FAMILY.items() if not used & members] == []
    assert {route for supply in batch.supply for route in supply.values()} == {"sold"}
    assert batch.objections.map(len).sum() == 0


def test_one_assay_does_not_put_a_batch_on_a_monomer_that_has_to_be_made(campaign):
    def picks_with_it():
        batch = campaign.propose(8, dry_run=True)
        return batch[batch.title.str.endswith("HEP")]

    campaign.set_stock(
        "TAPB", "TAPT", "TAPA", "Pa-1", "Pa-2", "BD", "Hz", "TAP-pyridine", "Tp", "TFB", status="shelf"
    )
    record(campaign, {"TAPB+TFB": 300, "TAPB+Tp": 500, "Pa-1+Tp": 700, "TAPA+TFB": 600, "TAPT+TFB": 350})
    campaign.record("TAPT+HEP", 9000)
    assert len(picks := picks_with_it()) == 2
    assert all("HEP that you had to make" in reason for reason in picks.reason)
    campaign.record("TAPT+HEP", 8800, sample="second")
    assert len(picks_with_it()) == 4
    campaign.set_stock("HEP", status="shelf")
    assert len(picks_with_it()) > 4


@pytest.mark.parametrize("seed", range(3))
def test_a_monomer_is_made_only_for_a_promising_cof(campaign, seed):
    values = np.random.default_rng(seed).lognormal(6.5, 0.8, 8)
    record(campaign, dict(zip(campaign.propose(8, seed=seed).id, values, strict=True)))
    batch = campaign.propose(24, seed=seed, explore=3)
    assert (batch.predicted[batch.make.map(bool)] >= np.sort(values)[5]).all()
    assert len({name for names in batch.make for name in names}) <= 3


def test_a_monomer_that_has_to_be_made_is_never_called_buy(built_in):
    built_in("stock", "set", "Tp", "--status", "shelf")
    outcome = built_in.run("propose", "--keep", "FSA+Tp", "--n", 1)
    assert "make FSA" in " ".join(outcome.out.split()) and "buy" not in outcome.out.casefold()
    built_in("sheet", "bench.xlsx")
    shopping = openpyxl.load_workbook("bench.xlsx")["Shopping list"].values
    assert "has to be made" in next(row for row in shopping if "FSA" in str(row))
    built_in("stock", "set", "FSA", "--status", "buy", "--price", 900)
    built_in("stock", "set", "TFB", "--status", "make")
    (pick,) = built_in.json("propose", "--keep", "FSA+TFB", "--n", 1)
    assert (pick["buy"], pick["make"]) == (["FSA"], ["TFB"])
