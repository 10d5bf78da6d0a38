"""Reactions, their units and conditions, calibration curves and photons. Every number is made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import CalibrationCurve, fit_line, parse_beam
from coflab.domain.reactions import H2O2, read_reaction, stored_reaction
from coflab.domain.units import parse_rate
from coflab.errors import LabError
from coflab.sheets.values.assay_conditions import parse_conditions
from coflab.sheets.values.free_text import parse_phrase, read_note

H2 = read_reaction("h2")


@pytest.mark.parametrize(
    ("text", "product", "electrons"),
    [
        ("H₂O₂", "H2O2", 2),
        ("hydrogen peroxide", "H2O2", 2),
        ("HER", "H2", 2),
        ("hydrogen evolution", "H2", 2),
        ("CO2", "CO", 2),
        ("co2:CH4", "CH4", 8),
        ("CO2 to methanol", "CH3OH", 6),
        ("ammonia", "ammonia", None),
        ("NH3, 3 electrons, 17.03 g/mol", "NH3", 3),
        ("2,5-diformylfuran, 4 e", "2,5-diformylfuran", 4),
    ],
)
def test_a_reaction_is_read_and_stored(text, product, electrons):
    found = read_reaction(text)
    assert (found.product, found.electrons) == (product, electrons)
    assert stored_reaction(found.name, found.product, found.electrons, found.molar_mass) == found


@pytest.mark.parametrize("text", ["", "42", "h202", "co2:gold", "h2, 4 e", "ammonia, lots", "x" * 99, 7])
def test_what_is_no_reaction_is_refused(text):
    with pytest.raises(LabError):
        read_reaction(text)


@pytest.mark.parametrize(
    ("reaction", "text", "rate"),
    [
        ("h2", "9 mmol H2/g/h", 9000),
        ("h2", "9 mmol(H₂) g⁻¹ h⁻¹", 9000),
        ("h2", "2.01588 mg/g/h", 1000),
        ("co2", "2.80101 mg CO/g/h", 100),
        ("co2", "5 µmol/g COF/h", 5),
        ("ammonia, 17 g/mol", "170 µg/g/h", 10),
    ],
)
def test_a_rate_is_in_moles_of_the_product(reaction, text, rate):
    assert parse_rate(text, reaction=read_reaction(reaction)).value == approx(rate)


@pytest.mark.parametrize(
    ("reaction", "text"),
    [
        ("h2", "9 mmol H2O2/g/h"),
        ("h2o2", "9 mmol H2/g/h"),
        ("h2", "2 mL/g/h"),
        ("h2", "9 ppm/h"),
        ("ammonia", "170 µg/g/h"),
    ],
)
def test_a_rate_that_cannot_be_converted_is_refused(reaction, text):
    with pytest.raises(LabError):
        parse_rate(text, volume_ml=10, mass_mg=5, reaction=read_reaction(reaction))


def test_each_reaction_has_its_own_controls():
    under = [parse_conditions(gas=gas) for gas in ("N2", "air", "CO2")] + [Conditions(light="dark")]
    reactions = H2O2, H2, read_reaction("co2"), read_reaction("ammonia")
    assert [[bool(reaction.control(run)) for run in under] for reaction in reactions] == [
        [True, False, True, True],
        [False, False, False, True],
        [True, True, False, True],
        [False, False, False, True],
    ]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ({"agent": "0.1M AA"}, "0.1 M ascorbic acid"),
        ({"agent": "ascorbic acid (100 mM)"}, "0.1 M ascorbic acid"),
        ({"agent": "0,1 mol L⁻¹ of ascorbic acid in water"}, "0.1 M ascorbic acid"),
        ({"agent": "TEOA", "agent_fraction": "1e-2 mol/L"}, "0.01 M triethanolamine"),
        ({"agent": "0 M ascorbic acid"}, "pure water"),
        ({"agent": "0.35 M Na2S/0.25 M Na2SO3"}, "0.35 m na2s/0.25 m na2so3"),
        ({"gas": "CO₂-saturated"}, "CO2"),
        ({"gas": "CO2 (1 atm)"}, "CO2"),
        ({"gas": "15% CO2 in N2"}, "15% CO2"),
        ({"gas": "CO2-free"}, "no O2"),
        ({"cocatalyst": "platinum (3 wt.%)"}, "3 wt% Pt"),
        ({"cocatalyst": "0,5wt%Pd"}, "0.5 wt% Pd"),
        ({"cocatalyst": "mos2 5%"}, "5 wt% MoS2"),
        ({"cocatalyst": "0 wt% Pt"}, "no cocatalyst"),
        ({"cocatalyst": "1 wt% Pt + 2 wt% Pd"}, "1 wt% Pt + 2 wt% Pd"),
    ],
)
def test_typed_conditions(words, meant):
    assert str(parse_conditions(**words)) == meant


@pytest.mark.parametrize(
    "words",
    [
        *(
            {"agent": text}
            for text in ("-0.1 M TEOA", "100 M TEOA", "0.1 M", "0.1 M water", "0.1 M 10% TEOA")
        ),
        {"agent": "0.1 M TEOA", "agent_fraction": "0.2 M"},
        {"agent": "10% TEOA", "agent_fraction": "0.2 M"},
        *({"gas": text} for text in ("CO2/Ar", "CO2 + air", "150% CO2")),
        *({"cocatalyst": text} for text in ("3", "3 wt%", "Pt 3", "-3 wt% Pt", "300 wt% Pt", "yes")),
    ],
)
def test_unclear_conditions_are_refused(words):
    with pytest.raises(LabError):
        parse_conditions(**words)


@pytest.mark.parametrize(
    "note", ["5 wt% loss on heating", "6 M acetic acid", "AA", "Pt", "supercritical CO2"]
)
def test_other_notes_give_no_conditions(note):
    assert read_note(note).conditions == Conditions()


amounts = st.integers(1, 999).map(lambda thousandths: thousandths / 1000)
agents = st.sampled_from(["ascorbic acid", "triethanolamine", "sodium sulfide"])
liquids = st.just({"agent": "none", "agent_fraction": 0.0}) | st.one_of(
    st.fixed_dictionaries({"agent": agents, key: amounts}) for key in ("agent_molarity", "agent_fraction")
)
gases = st.sampled_from(
    [{"o2_fraction": share} for share in (0.0, 0.21, 1.0)]
    + [{"o2_fraction": 0.0, "co2_fraction": share} for share in (0.15, 1.0)]
)
cocatalysts = st.sampled_from([{}, {"cocatalyst": "none"}, {"cocatalyst": "Pt"}]) | st.fixed_dictionaries(
    {"cocatalyst": st.sampled_from(["Pt", "Co", "Ni(OH)2", "WS2"]), "cocatalyst_wt": amounts}
)


@given(liquids, gases, cocatalysts, st.sampled_from([None, "455 nm LED"]))
def test_conditions_read_back_as_they_are_printed(liquid, gas, cocatalyst, light):
    conditions = Conditions(**liquid, **gas, **cocatalyst, ph=3.5, light=light, loading=0.25)
    assert parse_phrase(str(conditions), trusted=True).beside(Conditions()) == conditions


scraps = [
    "0.1",
    "3",
    "-",
    ",",
    "M",
    "mM",
    "%",
    "wt%",
    "Pt",
    "CO2",
    "co2:",
    "(",
    ")",
    " ",
    "/",
    "e",
    "1e999",
    "in",
]


@given(st.lists(st.sampled_from(scraps), max_size=7).map("".join))
def test_any_words_are_read_within_range_or_refused(text):
    readers = [lambda key=key: parse_conditions(**{key: text}) for key in ("agent", "gas", "cocatalyst")]
    for read in [*readers, lambda: parse_phrase(text), lambda: read_reaction(text).standard]:
        try:
            found = read()
        except LabError:
            continue
        assert 0 < (found.agent_molarity or 1) <= 56 and 0 < (found.cocatalyst_wt or 1) <= 100
        assert 0 < (found.co2_fraction or 1) <= 1


@given(st.floats(1e-4, 0.2), st.floats(0, 0.2), st.floats(0, 0.2), st.floats(0, 100))
def test_a_blank_is_subtracted_once(slope, then, now, micromolar):
    standards = [(level, then + slope * level) for level in (0, 20, 50, 100)]
    curve = CalibrationCurve("", None, *fit_line(standards), standards)
    assert curve.micromolar(now + slope * micromolar, blank=now) == approx(micromolar, abs=1e-5)
    assert curve.micromolar(then + slope * micromolar) == approx(micromolar, abs=1e-5)


@pytest.mark.parametrize(
    "light",
    [
        ("20", "", ""),
        ("0.02 W", "", ""),
        ("", "10", "2"),
        ("", "100 W m⁻²", "200 mm²"),
        ("10 mW/cm2", "", "2"),
    ],
)
def test_photons_from_a_power_or_an_intensity(light):
    # A mole of 420 nm photons is 284.82 kJ, and 20 mW is 72 J an hour.
    assert parse_beam("420 nm", *light).photons == approx(72 / 284_820 * 1e6, rel=1e-4)
