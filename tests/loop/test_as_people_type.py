"""Values, lists and searches as people type or paste them. All values are made up."""

import pandas as pd
import pytest
from bench import write

from coflab import Campaign, LabError


def test_a_pools_value_may_be_a_percentage(empty):
    campaign = Campaign.create("lab.db", pd.DataFrame({"id": ["a", "b"], "heat": [1, 2]}), numeric=["heat"])
    campaign.record("a", "80%")
    campaign.record("b", "<5 %")
    assert empty.values() == [("a", 80), ("b", 5)]
    with pytest.raises(LabError, match="plain number"):
        campaign.record("a", "80 mg")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_bottle_file_may_be_one_line(lab, separator):
    stocked = Campaign.open("lab.db").import_stock(
        write("bottles.csv", separator.join(["TAPB", "TFB", "Tp"]))
    )
    assert len(stocked.typed.stock) == 3


@pytest.mark.parametrize("separator", ["\t", "\n", "\r\n"])
def test_an_empty_first_cell_moves_no_number_up(lab, separator):
    campaign = Campaign.open("lab.db")
    with pytest.raises(LabError, match="Cycle 1 has no rate"):
        campaign.record_cycles(1, separator.join(["", "900", "800"]))
    times, made = separator.join(["0", "30", "60", ""]), separator.join(["", "50", "100", "150"])
    with pytest.raises(LabError, match=r"Cell 1 of .* is empty"):
        campaign.record(1, times=times, made=made, volume=20, mass=5)
    assert lab.values() == []


def test_the_history_is_searched_by_command_and_by_a_published_name(built_in):
    built_in("record", "ILCOF-1", 1100, "--note", "orange")
    built_in("record", "TAPB+PDA", 600, "--note", "orange")
    assert [row["value"] for row in built_in.json("history", "--find", "orange")] == [1100, 600]
    assert [row["value"] for row in built_in.json("history", "--find", "ilcof-1 orange")] == [1100]
    assert [row["value"] for row in built_in.json("history", "TAPB+PDA", "--find", "orange")] == [600]
    with pytest.raises(LabError, match="every kind"):
        Campaign.open("lab.db").history(find="orange", controls=True)
