"""Conditions and band edges as people type them."""

import pytest

from coflab.domain.conditions import NO_AGENT, Conditions
from coflab.errors import LabError
from coflab.sheets.values.assay_conditions import parse_conditions
from coflab.sheets.values.potentials import Bands, parse_bands


@pytest.mark.parametrize(
    ("text", "agent", "fraction"),
    [
        ("EtOH", "ethanol", None),
        ("BA", "benzyl alcohol", None),
        ("2-Propanol", "isopropanol", None),
        ("Ethanol (EtOH)", "ethanol", None),
        ("10% ethanol", "ethanol", 0.1),
        ("TEOA (10 vol%)", "triethanolamine", 0.1),
        ("10% v/v MeOH in water", "methanol", 0.1),
        ("H₂O/EtOH (9:1)", "ethanol", 0.1),
        ("BA:water = 1:9 v/v", "benzyl alcohol", 0.1),
        ("H2O", NO_AGENT, 0),
        ("none", NO_AGENT, 0),
        ("Furfuryl Alcohol", "furfuryl alcohol", None),
        ("n/a", None, None),
    ],
)
def test_agents(text, agent, fraction):
    assert parse_conditions(agent=text) == Conditions(agent, fraction)
    assert parse_conditions(agent=agent, agent_fraction=fraction) == Conditions(agent, fraction)


@pytest.mark.parametrize(
    ("gas", "share"),
    [("O₂", 1), ("O2-saturated", 1), ("Air", 0.21), ("N2", 0), ("Ar", 0), ("21%", 0.21), (0.21, 0.21),
     ("5% O2 in N2", 0.05), ("O2 (50%)", 0.5)],
)  # fmt: skip
def test_gases(gas, share):
    assert parse_conditions(gas=gas).o2_fraction == share


def test_the_other_conditions():
    stated = parse_conditions(
        agent="IPA", agent_fraction="7 vol%", ph="pH 3", light=" AM  1.5G", loading="200 mg/L"
    )
    assert stated == Conditions("isopropanol", 0.07, None, 3, "AM 1.5G", 0.2)
    assert parse_conditions(ph=0, loading=float("nan")) == Conditions(ph=0)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"agent_fraction": 10}, "write 10%"),
        ({"agent_fraction": "120%"}, "between"),
        ({"agent_fraction": "10 wt%"}, "by volume"),
        ({"agent": "none", "agent_fraction": 0.1}, "does not agree"),
        ({"agent": "5% EtOH", "agent_fraction": 0.1}, "does not agree"),
        ({"agent": "10%"}, "names no"),
        ({"gas": "methane"}, "not known"),
        ({"gas": "20% N2"}, "not known"),
        ({"ph": 70}, "not a pH"),
        ({"loading": "5 mg"}, "not a unit"),
    ],
)
def test_refused_conditions(given, cause):
    with pytest.raises(LabError, match=cause):
        parse_conditions(**given)


@pytest.mark.parametrize(
    ("given", "nhe"),
    [
        ({"cb": -0.5, "reference": "SHE"}, -0.5),
        ({"cb": "−0.5 V vs. RHE", "ph": 7}, -0.914),
        ({"cb": -0.5, "reference": "RHE (pH 0)"}, -0.5),
        ({"cb": -0.5, "reference": "Ag/AgCl"}, -0.303),
        ({"cb": -0.5, "reference": "Ag/AgCl (3 M KCl)"}, -0.29),
        ({"cb": "-500 mV", "reference": "sce"}, -0.259),
        ({"cb": "-3.5 eV", "reference": "vacuum"}, -0.94),
    ],
)
def test_references(given, nhe):
    assert parse_bands(**given).cb == pytest.approx(nhe, abs=5e-4)


def test_a_gap_needs_no_reference():
    assert parse_bands(gap="2,1 eV", reference=None, computed=True) == Bands(None, None, 2.1, computed=True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cb": -0.5}, "no reference"),
        ({"cb": -0.5, "reference": "RHE"}, "pH"),
        ({"cb": -0.5, "reference": "Fc/Fc+"}, "not a known"),
        ({"cb": 2, "vb": -0.5, "reference": "NHE"}, "swapped"),
        ({"vb": 5.8, "reference": "vacuum"}, "sign"),
        ({"vb": -5.8, "reference": "NHE"}, "not plausible"),
        ({"cb": "0.55-", "reference": "NHE"}, "not a number"),
        ({"gap": 0}, "not plausible"),
        ({"gap": 550}, "not plausible"),
        ({}, "No band data"),
    ],
)
def test_refused_bands(given, cause):
    with pytest.raises(LabError, match=cause):
        parse_bands(**given)
