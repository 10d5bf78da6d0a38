"""The quick look that spares most labels from being parsed must miss no control."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from coflab.sheets.values.free_text import names_a_control, phrase_or_none

WORDS = [
    *("dark", "Darkness", "no light", "lamp off", "light_off", "Xe", "0 sun", "0 W LED", "420 nm"),
    *("N₂", "Ar", "argon", "no O2", "O2-free", "degassed", "0% O2", "0% carbon dioxide", "air", "CO2"),
    *("in", "under", "control", "water", "10% EtOH", "pH 3", "A3+B7", "TAPB"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3), st.sampled_from([" ", ", ", "_", "-"]))
@example(["0 sun"], " ")
def test_it_agrees_with_the_parser(words, separator):
    label = separator.join(words)
    parsed = phrase_or_none(label)
    assert names_a_control(label) == bool(parsed and parsed.control)


def test_well_known_labels():
    labels = ["dark", "under N₂", "air", "TAPB+TFB"]
    assert [names_a_control(label) for label in labels] == [True, True, False, False]
