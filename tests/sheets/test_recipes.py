"""Recipes and PXRD grades from the words that chemists type."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coflab.chem.linkages import LINKAGES
from coflab.domain.recipes import Recipe
from coflab.errors import LabError
from coflab.loop.bench.retry import other_recipes
from coflab.sheets.values.outcomes import grade_of
from coflab.sheets.values.recipe_text import CATALYSTS, METHODS, SOLVENTS, doses_of, parse_recipe, shares_of

DCB = Recipe("o-DCB/n-butanol 1:1", "6 M acetic acid", 120, 72)
MES = "mesitylene/1,4-dioxane"


@pytest.mark.parametrize(
    ("words", "recipe"),
    [
        ("o-DCB/n-BuOH 1:1, 6 M AcOH, 120 °C, 3 d", DCB),
        ("nBuOH:oDCB (5:5 v/v) with 6M aq. HOAc at 120 ℃ for three days", DCB),
        ("1/1 1,2-dichlorobenzene/1-butanol; acetic acid (6 mol/L); 120C/72 h.", DCB),
        ("o-DCB + BuOH, 1:1, 6 M AcOH, in a sealed tube (393.15 K, 3 days)",
         replace(DCB, method="sealed tube")),
        ("dioxane/mesitylene 4:1, microwave, 100 oC, 20 min",
         Recipe(f"{MES} 1:4", "", 100, 0.333333, "microwave")),
        ("MeCN, Sc(OTf)₃ 2 mol%, room temperature, 1 week",
         Recipe("acetonitrile", "2 mol% Sc(OTf)3", 25, 168)),
        ("5 eq aniline, 6 M AcOH, 0 °C", Recipe("", "6 M acetic acid and 5 equiv aniline", 0)),
        ("solvent-free, TsOH, grinding", Recipe("no solvent", "PTSA", method="mechanochemical")),
        ("mesitylene, dioxane", Recipe(MES)),
        ("0.5 mL mes, 1500 µL dioxane", Recipe(f"{MES} 1:3", text="0.5 mL mes, 1500 µL dioxane")),
        ("mes/diox/6 M AcOH 5:5:1", Recipe(f"{MES} 1:1", "6 M acetic acid", text="mes/diox/6 M AcOH 5:5:1")),
        ("mes/diox 1:2:3", Recipe(MES, text="mes/diox 1:2:3")),
        ("DMF, RT overnight", Recipe("DMF", celsius=25, text="overnight")),
        ("DMF, washed with THF, acetone, 80 °C", Recipe("DMF", text="washed with THF, acetone, 80 °C")),
        ("Cyrene/toluene 1:1, 90 °C", Recipe(celsius=90, text="Cyrene/toluene 1:1")),
        ("DMF, RT 1 h then 120 °C 3 d", Recipe("DMF", text="RT 1 h then 120 °C 3 d")),
        *[
            (words, Recipe(text=words))
            for words in (
                "aniline hydrochloride", "no AcOH", "DMF or DMSO", "3 to 5 d", "3-5 d", "1,5 h", "water bath",
                "diethylene glycol", "100 to 120 °C", "=SUM(A1) [bold]", "with",
            )
        ],
    ],
)  # fmt: skip
def test_recipes_as_chemists_type_them(words, recipe):
    assert parse_recipe(words) == recipe
    assert parse_recipe(str(recipe)) == recipe


@pytest.mark.parametrize("words", ["DMF, 1200 °C", "DMF, 0 h", "900 d"])
def test_an_impossible_heat_or_time_is_refused(words):
    with pytest.raises(LabError):
        parse_recipe(words)


def test_every_name_and_built_in_recipe_reads_as_itself():
    for field, names in (("solvents", SOLVENTS), ("catalyst", CATALYSTS), ("method", METHODS)):
        assert [parse_recipe(name) for name in names] == [Recipe(**{field: name}) for name in names]
    usual = [linkage.recipe for linkage in LINKAGES.values() if linkage.recipe]
    usual += [linkage.closing.recipe for linkage in LINKAGES.values() if linkage.closing]
    others = other_recipes([*LINKAGES, "thiazole closed", "oxazole closed"])
    assert [parse_recipe(str(recipe)) for recipe in usual + others] == usual + others
    assert all(recipe.celsius and recipe.hours and doses_of(recipe) for recipe in others)


WORDS = st.sampled_from(
    [*SOLVENTS, *CATALYSTS, *METHODS]
    + ["1:1", "3:7", "(4:1 v/v)", "1:2:0.5", "6 M", "0.25 mL", "2 mol%", "excess", "aq.", "glacial", "3 eq"]
    * 5
    + ["120 °C", "RT", "-20 C", "300 K", "3 d", "45 min", "100 min", "7 s", "and", "note:", "washed", "no"]
    * 3
)
GLUE = st.sampled_from([" ", " ", ", ", ", ", "/", "; ", " + ", ""])


@settings(max_examples=400)
@given(st.lists(st.tuples(WORDS | WORDS | WORDS | st.text(max_size=4), GLUE), max_size=9))
def test_any_recipe_reads_back_as_itself(pieces):
    try:
        recipe = parse_recipe("".join(word + glue for word, glue in pieces))
    except LabError:
        return
    assert parse_recipe(str(recipe)) == recipe
    assert sum(shares_of(recipe).values()) == pytest.approx(1 if recipe.solvents else 0)


@given(st.lists(st.tuples(WORDS, GLUE), max_size=4), st.lists(st.tuples(GLUE, WORDS), max_size=4))
def test_an_unknown_word_is_never_dropped(before, after):
    words = "".join(map("".join, before)) + "Zyx" + "".join(map("".join, after))
    assert "Zyx" in parse_recipe(words).text


@pytest.mark.parametrize(
    ("grade", "said"),
    [
        (0, "no solid|No precipitate."),
        (1, "amorphous|not crystalline|non-crystalline|no peaks|broad hump|amorphous, no sharp peaks"),
        (2, "broad|weak, broad|poorly crystalline|semi-crystalline|low crystallinity|poor|not very sharp"),
        (3, "sharp|Crystalline|highly crystalline|very good|sharp low-angle peak|PXRD good|good, sharp"),
        (None, "see file|good yield|not amorphous|sharp but weak|crystalline?|sharp, starting material|3"),
        (None, "high background|no broad peaks|lost crystallinity|not good|pending|isn't crystalline"),
    ],
)
def test_pxrd_words(grade, said):
    assert {words: grade_of(words) for words in said.split("|")} == dict.fromkeys(said.split("|"), grade)
