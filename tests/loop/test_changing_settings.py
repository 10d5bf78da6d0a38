"""A setting changes as far as was asked, and lists are read as typed. All values are made up."""

import pytest
from bench import dump, write
from hypothesis import given
from hypothesis import strategies as st

from coflab import Campaign
from coflab.chem.catalogue import builtin_monomers
from coflab.db.rows import Variation
from coflab.domain.lists import split_lights, split_list


@pytest.mark.parametrize(
    ("typed", "items"),
    [
        ("none, ethanol,methanol", "none|ethanol|methanol"),
        ("- TAPB\r\n- TFB;\tTp,\n", "TAPB|TFB|Tp"),
        ("Pa-1,TFB, Pa-2, 2,5-dimethoxyterephthalaldehyde", "Pa-1|TFB|Pa-2|2,5-dimethoxyterephthalaldehyde"),
        ("N,N-dimethylformamide, 1, 4-dioxane", "N,N-dimethylformamide|1, 4-dioxane"),
        ("none, 10% ethanol, methanol, 5%", "none|10% ethanol|methanol, 5%"),
        ("5%,10%, 20%", "5%|10%|20%"),
        ("3,5,7", "3|5|7"),
        ("0.5,1", "0.5|1"),
        ("0,5, 1,5", "0,5|1,5"),
        ("0,1..0,5", "0,1..0,5"),
        ('yield, %, ee (R, S), "cost, total"', "yield, %|ee (R, S)|cost, total"),
    ],
)
def test_a_list_is_split_where_its_writer_meant(typed, items):
    assert split_list(typed) == items.split("|")


def test_a_light_keeps_its_filter():
    assert split_lights("Xe, >420 nm, 455 nm LED; 420 nm, 520 nm") == [
        "Xe, >420 nm",
        "455 nm LED",
        "420 nm",
        "520 nm",
    ]


def test_no_built_in_monomers_name_is_split():
    names = [name for entry in builtin_monomers() for name in (entry.name, entry.abbreviation, entry.smiles)]
    assert [name for name in names if split_list(name) != [name]] == []


@given(st.data(), st.sampled_from([", ", "; ", "\n", "\t", ",\r\n"]))
def test_any_list_of_full_names_comes_apart_again(data, separator):
    names = data.draw(st.lists(st.sampled_from([entry.name for entry in builtin_monomers()]), max_size=5))
    assert split_list(separator.join(names)) == names


def test_a_price_alone_moves_no_bottle(lab):
    def to_buy():
        return lab.json("show", "TAPB+Tp")["supply"]

    lab("stock", "set", "TAPB", "--status", "buy")
    lab("stock", "set", "Tp", "--status", "shelf", "--lead-time", 3, "--note", "top drawer")
    lab("record", "TAPB+TFB", 400)
    before = to_buy()
    assert before == {"TAPB": "used before", "Tp": "on the shelf"}
    lab("stock", "set", "TAPB, Tp", "--price", "€45")
    assert to_buy() == before
    lab("stock", "import", write("prices.csv", "name,price", "TAPB,50", "Tp,60"))
    assert to_buy() == before
    lab("stock", "import", write("names.txt", "Tp, TFB"))
    assert [(row["price"], row["lead_days"], row["note"]) for row in lab.json("stock")] == [
        (50, None, ""),
        (60, 3, "top drawer"),
        (None, None, ""),
    ]
    lab("stock", "set", "TAPB", "--status", "buy")
    assert to_buy()["TAPB"] == "sold"


def test_terms_are_cleared_and_rows_removed(lab):
    campaign = Campaign.open("lab.db")
    campaign.set_stock("Tp", "TFB", status="unavailable", price=5, lead_time=3, note="Acme")
    lab("stock", "set", "Tp", "--price", "none", "--clear", "lead-time")
    lab.refused("stock", "set", "Tp", "--price", 5, "--clear", "price")
    lab.refused("stock", "remove", "TFB", "TAPB")
    lab("stock", "remove", "TFB")
    assert [(row["price"], row["lead_days"], row["note"]) for row in lab.json("stock")] == [
        (None, None, "Acme")
    ]
    campaign.remove_stock("Tp")
    assert campaign.stock().empty and lab.json("show", "TAPB+Tp")["state"] == "open"


def test_every_condition_can_be_cleared_and_the_command_says_what_that_does(lab):
    lab("record", 1, 400)
    before = dump()
    preview = lab.json("conditions", "--ph", 3, "--dry-run")
    assert (preview["leaving"], preview["best_before"]["id"], preview["best"]) == (1, "COF-1", None)
    assert dump() == before
    everything = {"agent": "5% ethanol", "gas": "air", "light": "Xe", "loading": 1, "cocatalyst": "3 wt% Pt"}
    everything |= {"water": "seawater", "other": "stirring: 600 rpm"}
    Campaign.open("lab.db").conditions(**everything)
    said = " ".join(lab("conditions", "--clear", ", ".join([*everything, "ph"])).split())
    assert "now: pure water, O2 " in said and "from nothing to COF-1" in said
    lab("conditions", "--light", "Xe")
    assert lab.json("conditions", "--light", "None")["light"] is None
    assert lab.json("record", 2, 3, "--light", "none")["light"] == "dark"


def test_lists_and_signs_in_commands(lab):
    lab("conditions", "vary", "agent", "none,", "ethanol, methanol")
    assert lab.json("conditions", "vary")["vary"][0]["values"] == ["none", "ethanol", "methanol"]
    assert "one value or two" in str(lab.error("conditions", "vary", "ph", "3,7"))
    lab.refused("conditions", "vary", "ph", "7, 15")
    lab("record", 1, 400, "--also", "cost=€450")
    lab("objectives", "add", "cost", "--at-most", "€500")
    lab("objectives", "add", "BET, AQY")
    lab("objectives", "add", "rate", "--at-least", "1.2 mmol/g/h")
    lab.refused("objectives", "add", "BET", "--at-least", "80%")
    lab.refused("objectives", "add", "cost", "--at-most", "$500")
    limits = [(goal["name"], goal["at_least"] or goal["at_most"]) for goal in lab.json("objectives")]
    assert limits == [("rate", 1200), ("cost", 500), ("BET", None), ("AQY", None)]


def test_values_that_an_earlier_version_stored_do_not_lock_the_campaign(lab):
    transactions = Campaign.open("lab.db").transactions
    with transactions.write() as (_, store):
        change = transactions.log(store, "vary", "")
        store.append([Variation("ph", ["15"], change), Variation("agent", ["none, ethanol"], change)])
    lab("conditions", "--clear", "ph")
    lab("record", 1, 400)
    assert lab.json("conditions", "vary")["vary"][1]["values"] == ["none", "ethanol"]
