"""`lab explain`, on made-up values with known causes."""

from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import toy_pool
from bench import ALDEHYDES, AMINES, rate, write

from coflab import Campaign

SVG = "{http://www.w3.org/2000/svg}"


def enter(lab, values, *words):
    lab(
        "import",
        write("values.csv", "id,value", *(f"{key},{value}" for key, value in values.items())),
        *("--map", "id=id"),
        *words,
    )


def noisy(rule, ids, seed=0):
    random = np.random.default_rng(seed)
    return {one: round(rule(one) * random.lognormal(0, 0.12), 1) for one in ids}


@pytest.fixture
def toy(empty):
    """A library of 24 × 18 substituted monomers, and 40 of its ids."""
    empty("init", "--monomers", write("m.csv", "smiles", *toy_pool.AMINES, *toy_pool.ALDEHYDES))
    return empty, (toy_pool.some(40) + 1).tolist()


def holders(smarts, role):
    slot = ("amine", "aldehyde").index(role)
    return toy_pool.has(smarts, (toy_pool.AMINES, toy_pool.ALDEHYDES)[slot])[toy_pool.PARTS[:, slot]]


@pytest.mark.parametrize(
    ("name", "smarts", "role", "factor"),
    [("nitrile", "C#N", "amine", 3), ("thiophene", "s", "aldehyde", 0.4)],
)
def test_a_planted_group_comes_first(toy, name, smarts, role, factor):
    (lab, ids), planted = toy, holders(smarts, role)
    enter(lab, noisy(lambda number: 1000 * factor ** int(planted[number - 1]), ids))
    first = lab.json("explain")["features"][0]
    assert (first["name"], first["label"], first["component"], first["evidence"]) == (
        name,
        name,
        role,
        "clear",
    )
    assert first["direction"] == ("raises" if factor > 1 else "lowers")
    assert first["holders"] == planted[np.array(ids) - 1].sum()
    assert toy_pool.has(first["smarts"], toy_pool.AMINES + toy_pool.ALDEHYDES).sum() in (6, 7)
    shares, held = np.array(first["contributions"]), np.array(first["values"]) > 0
    assert shares[held].mean() - shares[~held].mean() == pytest.approx(1000 * (factor - 1), rel=0.3)
    assert lab("explain").splitlines()[3].startswith(name)


def test_noise_is_no_finding(toy):
    lab, ids = toy
    enter(lab, noisy(lambda _: 1000, ids))
    found = lab.json("explain")
    assert not {"clear", "likely"} & {one["evidence"] for one in found["features"]}
    assert found["findings"][0].startswith("No finding")


def test_groups_that_always_come_together_are_one_finding(lab):
    enter(lab, noisy(lambda number: 3000 if number % 6 == 0 else 1000, range(1, 25)))
    found = lab.json("explain")
    first = found["features"][0]
    assert (first["name"], first["alike"], first["holders"], first["molecules"]) == (
        "fluoro",
        ["halogen"],
        4,
        1,
    )
    assert [one["evidence"] for one in found["features"] if one["evidence"] in ("clear", "likely")] == [
        "likely"
    ]


def test_tp_is_explained_by_its_linkage(lab):
    enter(lab, noisy(lambda number: 3000 if number % 6 == 2 else 1000, range(1, 25)))
    features = lab.json("explain", 2)["features"]
    assert (features[0]["name"], features[0]["value"]) == ("β-ketoenamine linkage", 1)
    assert not [one for one in features if one["name"].startswith(("hydroxyl", "amino", "formyl"))]


@pytest.mark.parametrize("model", ["ensemble", "nets"])
def test_contributions_add_up_to_the_prediction(trained, model):
    explained = trained.json("explain", 10, "--model", model)
    total = explained["baseline"] + sum(feature["contribution"] for feature in explained["features"])
    assert total == pytest.approx(trained.json("predict", 10, "--model", model)["predicted"], rel=1e-6)
    assert {one["name"] for one in explained["features"][:2]} == {"triazine", "thiophene"}


def test_conditions_and_other_labs_materials_are_explained(trained):
    for number in (1, 3, 19, 22):
        trained("record", number, 20 * rate(number), "--agent", "benzyl alcohol", "--agent-fraction", "10%")
    rows = f"Nc1ccc(N)c(I)c1,{ALDEHYDES['Tp']},,500", ",,*c1ccc(-c2nc(*)nc(*)n2)cc1,900"
    trained("import", write("paper.csv", "amine,aldehyde,smiles,rate", *rows), "--source", "survey")
    found = trained.json("explain")
    by_name = {one["name"]: one for one in found["features"]}
    agent = by_name["benzyl alcohol"]
    assert (agent["direction"], agent["evidence"], agent["alike"]) == ("raises", "clear", ["agent fraction"])
    assert max(agent["contributions"]) < 0
    assert (agent["materials"], by_name["triazine"]["holders"]) == (14, 4)  # Three of ours, and theirs.


def test_a_pool_is_explained_by_its_columns_groups_and_numbers(empty):
    rows = list(product(AMINES.values(), ALDEHYDES.values(), (20, 50, 80)))
    write("pool.csv", "id,a,b,heat", *(f"R{n},{a},{b},{heat}" for n, (a, b, heat) in enumerate(rows)))
    campaign = Campaign.create("lab.db", pool="pool.csv", smiles=["a", "b"], numeric=["heat"])
    enter(
        empty,
        {
            f"R{n}": 9 * ("s" in b) - heat / 10 + n % 5 / 9
            for n, (_, b, heat) in enumerate(rows)
            if n % 4 == 0
        },
    )
    first = {one["name"]: (one["component"], one["direction"]) for one in campaign.explain()["features"][:2]}
    assert first == {"thiophene": ("b", "raises"), "heat": ("heat", "lowers")}
    heat = next(one for one in campaign.explain("R2")["features"] if one["name"] == "heat")
    assert (heat["value"], heat["contribution"]) == (80, pytest.approx(-3, abs=0.5))


@pytest.mark.parametrize(
    ("column", "cells"), [("smiles", [f"C1{'C' * n}C1" for n in range(5, 15)]), ("numeric", range(10))]
)
def test_a_pool_with_no_group_to_name_still_adds_up(empty, column, cells):
    write("pool.csv", "id,x", *(f"R{n},{cell}" for n, cell in enumerate(cells)))
    campaign = Campaign.create("lab.db", pool="pool.csv", **{column: ["x"]})
    enter(empty, {f"R{n}": n for n in range(9)})
    found = campaign.explain("R9", svg="why.svg")
    assert found["baseline"] + sum(one["contribution"] for one in found["features"]) == pytest.approx(
        found["predicted"]
    )
    assert "everything else" in empty("explain")


def test_the_picture_colours_the_groups_that_matter(lab):
    factors = {3: 4, 5: 0.25}  # The thiophene and the fluorinated aldehyde.
    enter(lab, noisy(lambda number: 1000 * factors.get((number - 1) % 6, 1), range(1, 25)))
    for number, atoms, blue in ((4, 5, True), (6, 4, False)):
        lab("explain", number, "--svg", "why.svg")
        _, aldehyde, *_ = ElementTree.parse("why.svg").findall(f"{SVG}g")
        discs = [
            bytes.fromhex(shape.get("style").partition("fill:#")[2][:6])
            for shape in aldehyde
            if "fill:#" in shape.get("style") and "C" in shape.get("d")
            for _ in range(shape.get("d").count("M"))
        ]
        assert [b > r for r, _, b in discs if abs(b - r) > 60] == [blue] * atoms


def test_a_picture_needs_an_id_and_overwrites_nobodys_work(trained):
    write("mine.svg", "<svg/>")
    for words in (["--svg", "why.svg"], [10, "--svg", "why.png"], [10, "--svg", "mine.svg"]):
        trained.refused("explain", *words)
    assert (Path("mine.svg").read_text(), list(Path().glob("why.*"))) == ("<svg/>\n", [])
    trained("explain", 10, "--svg", "mine.svg", "--force")
    assert "COF-10" in Path("mine.svg").read_text("utf-8")
