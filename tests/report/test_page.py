"""`lab report --html` and `--figures` on small campaigns. All values are made up."""

from itertools import product
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import pytest
from bench import CHAINS, FRAMEWORKS, numbers, rate, write
from report.pages import Page, table

from coflab import Campaign
from coflab.loop.report_data import assembly, landscape
from coflab.report import words
from coflab.report.figures import sections
from coflab.report.html import publishing
from coflab.surrogate import ensemble, validation

RATE = " (µmol h⁻¹ g⁻¹)"
NASTY = "</script><b>$x^$"


def report(lab, *options):
    lab("report", "--html", "report.html", *options)
    return Page("report.html")


def test_an_empty_campaign_waits_and_suggests_without_storing(lab):
    Path("lab.db").chmod(0o444)
    before = Path("lab.db").read_bytes()
    page = report(lab, "--figures", "figures")
    assert Path("lab.db").read_bytes() == before
    assert page.figures == set()
    assert page.waiting >= {"best", "taught", "rounds", "progress", "map", "bands", "chance", "shap-summary"}
    assert all(lab.json("validate")["verdict"] in page[part] for part in ("trust", "chance", "heat-map"))
    assert "Suggestion only" in page["next"] and 'class="bar"' not in page.source
    assert all(entry["id"] in page["next"] for entry in lab.json("propose", "--dry-run"))
    assert [path.name for path in Path("figures").iterdir()] == ["captions.csv"]
    assert {row["written"] for row in table("figures/captions.csv")} == {"no"}
    assert "imulated" not in page.source.partition("<body>")[2]


def test_the_parts_of_a_report_share_one_fit_and_one_validation(trained, monkeypatch):
    fits, fit = [], ensemble.fit
    validations, validate = [], validation.cross_validate
    monkeypatch.setattr(ensemble, "fit", lambda *some, **more: fits.append(1) or fit(*some, **more))
    monkeypatch.setattr(
        validation, "cross_validate", lambda *some, **more: validations.append(1) or validate(*some, **more)
    )
    campaign = Campaign.open("lab.db")
    campaign.propose(2, dry_run=True)
    for name in ("first.html", "second.html"):
        campaign.report(html=name)
    assert (len(fits), len(validations)) == (1, 1)
    assert Page("first.html").source == Page("second.html").source


def test_with_many_values_fewer_cells_have_an_interval_but_the_tables_have_all(trained, monkeypatch):
    whole = report(trained).expected
    monkeypatch.setattr(landscape, "MANY_VALUES", 3)
    monkeypatch.setattr(landscape, "FEWER_SCATTERED", 2)
    page = report(trained, "--force")
    tips = page.expected
    bare = {key for key, tip in tips.items() if "(" not in tip}
    assert bare and bare < tips.keys() and "a sample of the others show an interval" in page["heat-map"]
    assert tips == {key: tip.split(" (")[0] if key in bare else tip for key, tip in whole.items()}
    monkeypatch.setattr(sections, "IMAGES", ())
    trained("report", "--figures", "figures")
    predicted = {row["id"]: float(row[f"predicted{RATE}"]) for row in table("figures/heat-map.csv")}
    assert {id: words.estimate(value) for id, value in predicted.items()} == {
        id: tip.split(" (")[0] for id, tip in whole.items()
    }


def test_a_pool_with_a_range_is_drawn(empty):
    empty(
        "init", "--pool", write("p.csv", "id,base", "a,KOH", "b,CsF", "c,DBU", "d,NaH"), "--range", "T=20..80"
    )
    for value, entry in enumerate(empty.json("propose", "--n", 3), 1):
        empty("record", entry["id"], value)
    assert {"progress", "trends"} <= report(empty).figures


def test_one_value_or_equal_values_draw_no_trend(lab):
    first, *others = numbers(lab.json("propose", "--n", 6))
    lab("record", first, 0, "--note", NASTY)
    page = report(lab)
    assert page.waiting >= {"progress", "trends"} and page.facts("trends") == [3, 1]
    assert page.facts("next")[0] == 5 and page.states("best", f"COF-{first}", 0)
    assert NASTY in page["round-1"] and NASTY not in page.source
    for number in others:
        lab("record", number, 0)
    page = report(lab)
    assert all("all the same" in page[part] for part in ("progress", "trends", "heat-map"))
    assert lab.json("validate")["verdict"] in page["trust"]


def test_the_answers_come_from_comparable_values_alone(lab):
    lab("record", 1, 100)
    lab("record", 2, 400)
    lab("pick", 8)
    lab("pick", 9)
    lab("record", 8, 900)
    lab("record", 8, 1100)
    lab("record", 1, 9999, "--agent", "ethanol", "--agent-fraction", "10%")
    lab("fail", 9, "--reason", "amorphous")
    page = report(lab)
    assert page.states("best", "COF-8", 1000, 2)
    new_best, swap = ["COF-8", 1000, "COF-2", 400, 2.5], [400, "COF-2", 1000, "COF-8"]
    assert page.facts("taught") == [1, *new_best, *swap, 1, "COF-9"]
    assert page["taught"].index("TAPT") < page["taught"].index("TAPB") and "amorphous" in page["taught"]
    assert page.states("round-1", 900, 1100) and page.states("round-1", 9999, 10)
    assert 9999 not in page.facts("answers") + page.facts("progress") and page.facts("progress")[-1] == 1
    assert "coflab has proposed nothing yet" in page["methods"]


@pytest.mark.parametrize(
    ("picked", "value", "headline", "facts"),
    [
        (7, 150, "A new best", ["COF-7", 150, "COF-2", 100, 50]),
        (7, 50, "The best stands", ["COF-7", 50]),
        (2, 10, "The lead changed hands", ["COF-1", 90, "COF-2", 100]),
    ],
)
def test_a_round_is_judged_against_the_best_before_it(lab, monkeypatch, picked, value, headline, facts):
    monkeypatch.setattr(assembly, "chemical_map", lambda *_: "Slow, and tested elsewhere.")
    monkeypatch.setattr(
        sections, "charts_of", lambda _: {part: [] for part in ("front", "progress", "landscape", "why")}
    )
    lab("record", 1, 90)
    lab("record", 2, 100)
    lab("pick", picked)
    lab("record", picked, value)
    page = report(lab)
    assert headline in page["taught"] and page.states("taught", 1, *facts)


def test_the_figures_agree_with_the_commands(trained):
    trained("bands", 7, "--cb", "-0.7", "--vb", "1.8", "--reference", "NHE")
    trained("bands", 8, "--vb", "1.55", "--reference", "RHE", "--ph", 0)
    write("paper.csv", "name,smiles,rate", "CTF-x,*c1ccc(-c2nc(*)nc(*)n2)cc1,300")
    trained("import", "paper.csv", "--source", NASTY)
    written = trained.json("report", "--html", "out/report.html", "--figures", "out")["written"]
    assert written == [str(Path("out/report.html")), "out"]
    page, cells = Page("out/report.html"), table("out/heat-map.csv")
    screened = {
        entry["id"]: entry["predicted"] for entry in trained.json("screen", "--top", 36)["candidates"]
    }
    frameworks = [cell for cell in cells if numbers([cell])[0] in FRAMEWORKS]
    assert {cell["id"]: float(cell["predicted" + RATE]) for cell in frameworks} == pytest.approx(screened)
    assert set(numbers(cell for cell in cells if "chain" in cell["state"])) == CHAINS
    for side in ("row rank", "column rank"):
        means = [fmean(screened[c["id"]] for c in frameworks if c[side] == str(rank)) for rank in range(1, 7)]
        assert means == sorted(means, reverse=True)
    assert table("out/top-amines.csv")[0]["label"] == "TAPT"
    shares = table("out/contributions-1.csv")
    assert shares[0]["id"] == "COF-8"
    assert sum(float(row["SHAP value" + RATE]) for row in shares) == pytest.approx(
        screened["COF-8"], rel=1e-4
    )
    bands = {row["id"]: row for row in table("out/bands.csv")}["COF-7"]
    assert (float(bands["cb (V)"]), bands["cb origin"]) == (-0.7, "measured")
    assert bands["scale"] == "measured" and "DFT scale" not in page["bands"]
    acidities = {row["id"]: (float(row["pH"]), row["pH assumed"]) for row in table("out/bands.csv")}
    assert (acidities["COF-7"], acidities["COF-8"]) == ((7, "yes"), (0, "no"))
    assert page.facts("bands")[-1] == 7
    assert [row["id"] for row in table("out/map.csv") if row["group"] == "literature"] == ["CTF-x"]
    assert f"literature: {NASTY}" in page.hover["figures"]["map"]["remarks"]
    assert trained.json("validate")["verdict"] in page["trust"]


def test_a_past_round_keeps_its_predictions_and_its_best(trained):
    first = trained.json("propose", "--n", 3, "--model", "gp", "--acquisition", "greedy", "--seed", 7)
    for number in numbers(first):
        trained("record", number, rate(number))
    then = report(trained, "--round", 1)
    (later,) = numbers(trained.json("propose", "--n", 1))
    trained("record", later, 77777)
    now = report(trained, "--round", 1)
    assert now["round-1"] == then["round-1"] and "round-2" not in now and "round-0" not in now
    stored = [float(f"{entry['predicted']:.3g}") for entry in first]
    assert set(stored) <= set(now.facts("round-1"))
    for part in ("taught", "progress", "predicted-against-measured", "intervals"):
        assert now[part] == then[part]
    assert now.facts("best")[0] == 1 and 77777 not in now.facts("best") and 77777 in now.facts("chance")
    assert all("today's model" in now[part] for part in ("trust", "next", "chance", "landscape", "why"))
    assert "today's model" not in then["trust"]
    methods = now["methods"]
    assert "Gaussian process" in methods and now.states("methods", 1, 12)  # The round, and its assays.
    assert "neural" not in methods
    assert "by the predicted mean" in methods and "upper confidence" not in methods


def test_a_pool_that_is_minimised_and_oddly_named(empty):
    molecules = product(["c1ccccc1Br", "c1ccncc1Br", "Brc1cccs1"], ["CCO", "CC#N"], [20, 60, 100])
    rows = [
        f"={index}{NASTY},{aryl},{solvent},{heat}" for index, (aryl, solvent, heat) in enumerate(molecules)
    ]
    write("pool.csv", f"id,a{NASTY},solvent,t{NASTY}", *rows)
    columns = ["--smiles", f"a{NASTY}", "--smiles", "solvent", "--numeric", f"t{NASTY}"]
    empty("init", "--pool", "pool.csv", *columns, "--minimize")
    for index in (0, 2, 4, 7, 9, 11, 12, 16):
        empty("record", f"={index}{NASTY}", 5 - index)
    page = report(empty, "--figures", "figures")
    assert f"=16{NASTY} −11" in page["best"] and "minimised" in page["methods"]
    assert "bands" not in page and "µmol" not in page.source
    assert NASTY not in page.source and len(page.named("script")) == 2
    assert page.expected and all(name.endswith(NASTY) for name in page.expected)
    cells = table("figures/heat-map.csv")
    assert len(cells) == 6 and all(cell["id"].startswith("'=") for cell in cells)
    assert float(cells[0]["predicted"]) < float(cells[-1]["predicted"])
    assert f"t{NASTY}" in ElementTree.parse("figures/trends.svg").getroot().itertext()


def test_a_pool_of_numbers_with_nothing_left(empty):
    write("pool.csv", "id,heat", *(f"r{heat},{heat}" for heat in range(5)))
    empty("init", "--pool", "pool.csv", "--numeric", "heat")
    for heat in range(5):
        empty("record", f"r{heat}", heat**2)
    page = report(empty)
    assert "No candidate is left" in page["next"]
    assert "map" in page.waiting and page.facts("map") == [12, 5]
    assert "heat-map" not in page and {"trends", "shap-summary"} <= page.figures


def test_a_large_campaign_is_thinned_out_and_says_so(trained, monkeypatch):
    monkeypatch.setattr(landscape, "MOST_SIDE", 3)
    monkeypatch.setattr(landscape, "MOST_SCATTERED", 10)
    monkeypatch.setattr("coflab.report.html.page.MOST_CARDS", 4)
    monkeypatch.setattr("coflab.report.html.page.MOST_ROWS", 5)
    monkeypatch.setattr("coflab.report.html.page.MOST_BYTES", 0)
    page = report(trained)
    assert page.states("heat-map", 3, 6, 3, 6)
    shown = len(page.hover["figures"]["mean-against-deviation"]["keys"])
    assert shown < len(FRAMEWORKS) and page.facts("mean-against-deviation")[-2:] == [shown, len(FRAMEWORKS)]
    listed = [fact for fact in page.facts("round-0") if isinstance(fact, str)]
    assert len(listed) == 4 + 5 and page.facts("round-0")[-1] == 12 - len(listed)
    assert page.named("symbol") == [] and "12 molecules are named but not drawn" in page.source


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--html", "nowhere/report.html"], "no folder"),
        (["--html", "lab.db"], "is a database"),
        (["--html", "monomers.csv"], "not a web page"),
        (["--html", "."], "is a folder"),
        (["--html", "report.html", "--figures", "monomers.csv"], "is a file"),
        (["--html", "same", "--figures", "same"], "both the page and a folder"),
        (["--html", "report.html", "--round", 3], "from 0 to 0"),
    ],
)
def test_bad_paths_are_refused_before_any_work(lab, monkeypatch, options, cause):
    monkeypatch.delattr(publishing, "gather")
    assert cause in lab.refused("report", *options)
    assert sorted(path.name for path in Path().iterdir()) == ["lab.db", "monomers.csv"]


@pytest.mark.parametrize(
    ("value", "count", "printed"),
    [
        (12978.7, 1, "12,978.7"),
        (-1234.5, 1, "−1,234.5"),
        (1 / 3, 3, "0.33333"),
        (-0.5, 1, "−0.5"),
        (0, 1, "0"),
    ],
)
def test_values_are_printed_as_entered(value, count, printed):
    assert words.entered(value, None, count) == printed


def test_a_published_candidate_is_placed_on_the_map_without_moving_it(trained):
    def places(group):
        rows = (row for row in table("out/map.csv") if row["group"] == group)
        return {row["id"]: (float(row["t-SNE 1"]), float(row["t-SNE 2"])) for row in rows}

    trained("report", "--figures", "out")
    library = places("library")
    chosen = list(library)[-2:]
    published = [trained.json("show", cof) for cof in chosen]
    lines = [f"{cof['amine']},{cof['aldehyde']},900" for cof in published]
    trained("import", write("paper.csv", "amine,aldehyde,rate", *lines), "--source", "paper")
    trained("report", "--figures", "out", "--force")
    assert places("library") == library
    assert places("literature") == {cof: pytest.approx(library[cof]) for cof in chosen}
