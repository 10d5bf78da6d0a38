"""`predict` uses each condition, or gives no number. All rates are made up."""

import pytest
from bench import rate

from coflab.domain.conditions import PURE_WATER
from coflab.domain.records import Measurement, Sample
from coflab.loop.training.observations import evidence_for
from coflab.sheets.values.assay_conditions import parse_conditions


def predicted(lab, *options):
    return lab.json("predict", 10, "--model", "gp", *options)


def test_no_number_under_conditions_that_were_never_tried(trained):
    trained("record", 7, 5, "--gas", "Ar")
    for option, value, words in (
        ("--gas", "Ar", "control (no O2)"),
        ("--light", "dark", "control (dark)"),
        ("--gas", "air", "pure water, air"),
        ("--agent", "10% ethanol", "10% ethanol"),
        ("--ph", 3, "pH 3"),
        ("--light", "blue LED", "blue LED"),
        ("--loading", 2, "2 g/L"),
    ):
        found = predicted(trained, option, value)
        assert [found[key] for key in ("predicted", "low", "high")] == [None] * 3
        assert words in found["notes"][0]


@pytest.mark.parametrize(("option", "value"), [("--ph", 3), ("--light", "blue LED"), ("--loading", 2)])
def test_a_setup_that_was_tried_sets_the_level(trained, option, value):
    usual = predicted(trained)["predicted"]
    for number in (1, 7, 8, 16, 19):
        trained("record", number, 10 * rate(number), option, value)
    assert 4 < predicted(trained, option, value)["predicted"] / usual < 25


def under(**words):
    return parse_conditions(**words).over(PURE_WATER)


ETHANOL, RICH, AIR, ACID = {"agent": "10% ethanol"}, {"agent": "50% ethanol"}, {"gas": "air"}, {"ph": 3}


@pytest.mark.parametrize(
    ("ours", "theirs", "asked", "enough"),
    [
        ([{}], [], {"ph": 6}, True),
        ([{}, ETHANOL], [], ETHANOL, True),
        ([{}, ETHANOL], [], RICH, False),
        ([{}, ETHANOL], [], {"agent": "1% ethanol"}, False),
        ([{}, ETHANOL], [], {"agent": "ethanol"}, False),
        ([{}, ETHANOL, RICH], [], {"agent": "20% ethanol"}, True),
        ([{}, AIR], [], {"gas": "50%"}, True),
        ([{}, AIR], [], {"gas": "5%"}, False),
        ([{}, ETHANOL, AIR], [], ETHANOL | AIR, True),
        ([{}, ETHANOL | AIR], [], ETHANOL, False),  # The agent and the gas only ever changed together.
        ([{}, ETHANOL | ACID], [], ETHANOL, False),
        ([{}, ETHANOL | ACID], [], ACID, False),
        ([{}, ETHANOL, ACID], [], ETHANOL | ACID, True),
        ([{}, {"light": "Xe"}], [], {"light": "LED"}, False),
        ([ACID], [], {}, False),
        ([ETHANOL], [], {}, False),
        ([{}], [ETHANOL], ETHANOL, False),  # Their lamp could be the whole difference.
        ([{}], [{}, ETHANOL], ETHANOL, True),
        ([{}], [{}, ACID], ACID, False),
        ([], [{}], {}, True),
        ([], [ETHANOL], {}, False),
    ],
)
def test_what_the_values_can_speak_for(ours, theirs, asked, enough):
    records = [
        Measurement(sample=Sample(1, source=source), conditions=under(**words), value=1.0)
        for source, tried in (("", ours), ("paper", theirs))
        for words in tried
    ]
    assert evidence_for(under(**asked), PURE_WATER, records).enough == enough


def test_a_paper_that_states_no_conditions_speaks_for_the_standard_alone():
    records = [Measurement(sample=Sample(1, source="paper"), value=1.0)]
    assert evidence_for(PURE_WATER, PURE_WATER, records).enough
    assert not evidence_for(under(**AIR), PURE_WATER, records).enough
