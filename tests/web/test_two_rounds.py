"""What a group meets in its first rounds. All values are made up."""

from pathlib import Path

from bench import write
from web.visitors import Visitor

from coflab.web.server import create_app
from coflab.web.site import Site


def test_a_name_outlasts_a_new_link_and_admits_no_one(lab):
    def server(token):
        application = create_app(Site(Path("lab.db").absolute()), token, ["localhost"])
        application.config["WTF_CSRF_ENABLED"] = False
        return application.test_client()

    before = server("yesterday")
    before.post("/who?token=yesterday", data={"who": "Zoë; 李"})
    after = server("today")
    after.set_cookie("coflab-name", before.get_cookie("coflab-name").decoded_value)
    assert after.get("/who").status_code == 403
    assert 'value="Zoë; 李"' in after.get("/who?token=today").text


def test_the_bench_and_the_sheet_say_what_is_done_and_whose_it_is(lab, ana):
    lab("record", 2, 300, "--agent", "10% ethanol")
    lab("fail", 2, "--reason", "mishap")
    lab("pick", 1)
    lab("pick", 2)
    lab("record", 1, 450, "--agent", "10% ethanol")
    bench = ana.open("/bench").send("claim")
    assert bench.url.endswith("#" + bench.tree.xpath("//article/@id")[0])
    sheet = ana.open("/bench/sheet", **{"as": "page"})
    for page in (bench, sheet):
        made, to_make = page.texts("//article")
        assert "So far: 450 µmol h⁻¹ g⁻¹ in 10% ethanol" in made and "Ana" in made and "To make" not in made
        assert "So far" not in to_make and "Ana" not in to_make


def test_a_typo_is_read_once_and_does_not_name_the_cof(lab, ana):
    sheet = write("runs.csv", "id,rate", "TAPB-DMPT,800", "JW-7,900")
    meanings = {"means:TAPB-DMPT": "TAPB+DMTP", "means:JW-7": "TAPB+TFB"}
    preview = ana.open("/import").send("upload", file=Path(sheet)).send("how", typo="TAPB-DMPT", **meanings)
    done = preview.send("how").send("confirm")
    assert "TAPB-DMPT was read as TAPB + DMTP, and is not kept" in done.text
    assert sorted(lab.values()) == [("COF-1", 900), ("COF-5", 800)]
    assert [given["name"] for given in lab.json("name")["names"]] == ["JW-7"]


def test_a_recycling_run_is_answered_with_its_retention(lab, ana):
    done = ana.entry("COF-1").send("entry", kind="cycles", cycles="900 870 760")
    assert "Later cycles: 870; 760. It kept 84.4% of its rate by cycle 3." in done.text
    done = ana.entry("COF-1").send("entry", value=450, cycle=4)
    assert "It kept 50.0% of its rate by cycle 4." in done.text
    assert "It kept" not in ana.entry("COF-1").send("entry", value=880, sample="another").text


def test_a_monomer_to_buy_is_named_in_full(built_in, link):
    page = Visitor(link).open("/batch", n=1, pin="TAPB + PDA")
    names = ["1,3,5-tris(4-aminophenyl)benzene", "terephthalaldehyde"]
    assert page.texts("//p[contains(@class, 'full-names')]") == [" + ".join(names)]
    assert page.tree.xpath("//article//img/@alt") == names
    assert page.texts("//p[@id='adjusted']")[0].startswith("1 pinned. ")
