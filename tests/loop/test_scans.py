"""Powder patterns and UV-vis spectra, through the command. Every curve is simulated."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scans import TPPA, pattern, saved, spectrum

from coflab import Campaign

GOOD = (4.7, 4000, 0.5), (8.15, 300, 0.5), (27, 200, 2)
MONOMER = (12.4, 900, 0.12), (17.9, 2500, 0.12), (24.3, 1500, 0.15)
THREE_D = "TAM+BDA"


def kinds(lab, id=TPPA):
    return [entry["kind"] for entry in lab.json("show", id)["records"]]


def test_verdicts(lab):
    campaign = Campaign.open("lab.db")
    shadowed = pattern(start=1)
    cases = [
        (TPPA, pattern(*GOOD), "match", "AA"),
        (TPPA, pattern(*GOOD, *MONOMER), "match", "leftover monomer"),
        (TPPA, pattern((4.7, 900, 1.5)), "match", "order is poor"),
        (TPPA, pattern((3.8, 4000, 0.5)), "other phase", "below"),
        (TPPA, pattern((5.0, 4000, 0.5)), "unclear", "too far"),
        (TPPA, pattern(*MONOMER), "other phase", "leftover monomer"),
        (TPPA, pattern(), "amorphous", "no peak"),
        (TPPA, (shadowed[0], shadowed[1] * np.clip(shadowed[0] - 1, 0, 1) ** 4), "amorphous", "no peak"),
        (TPPA, pattern(level=0.1), "unclear", "noise"),
        (TPPA, pattern(start=5), "unclear", "scan starts"),
        (TPPA, pattern(*GOOD, start=6), "unclear", "scan starts"),
        (THREE_D, pattern((8.8, 3000, 0.3)), "unclear", "d = 10.0 Å"),
        (THREE_D, pattern(), "amorphous", "no peak"),
        (THREE_D, pattern(start=10), "unclear", "scan starts"),
        (THREE_D, pattern(*MONOMER), "other phase", "leftover monomer"),
    ]
    for id, curve, verdict, reason in cases:
        found = campaign.pxrd(id, saved("a.xy", curve), dry_run=True)
        assert (found["verdict"], reason in found["reason"]) == (verdict, True), found["reason"]
    assert kinds(lab) == []


def test_a_pattern_grades_nothing_until_it_is_confirmed(lab):
    lab("pick", TPPA)
    found = lab.json("pxrd", TPPA, saved("a.xy", pattern(*GOOD)), "--sample", "S1", "--plot", "a.png")
    assert (found["first_peak"], found["width"]) == pytest.approx((4.7, 0.5), abs=0.03)
    assert found["expected_peak"] == pytest.approx(4.7, rel=0.05)
    assert found["size_nm"] == pytest.approx(0.9 * 0.15406 / np.radians(0.5), abs=1)
    assert found["wavelength_assumed"] and Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert kinds(lab) == ["pxrd"]

    for _ in range(2):  # The same file again is the same pattern.
        assert lab.json("pxrd", TPPA, "a.xy", "--confirm")["confirmed"] == "crystalline"
    Path("a.xy").unlink()
    assert kinds(lab) == ["pxrd", "synthesis"] and lab.json("status")["pending"] == 1

    assert "lab retry" in lab("pxrd", TPPA, "--verdict", "amorphous")
    assert kinds(lab) == ["pxrd", "failure"] and lab.json("show", TPPA)["state"] == "failed"
    assert "confirmed, as record 3" in " ".join(row["what"] for row in lab.json("history", "--all"))
    lab("retract", "--record", 1, "--along", "result")
    assert kinds(lab) == [] and lab.json("status")["pending"] == 1


def test_a_confirmed_failure_lowers_its_relatives_and_answers_a_screen(lab):
    before = lab.json("show", "Pa+TFB")["availability"]
    lab("pxrd", TPPA, saved("a.xy", pattern()), "--confirm")
    assert lab.json("show", "Pa+TFB")["availability"] < before
    lab("retry", TPPA, "--n", 1)
    (screen,) = lab.json("status")["screens"]
    lab("pxrd", TPPA, saved("b.xy", pattern((4.7, 900, 1.5))), "--sample", screen["sample"])
    assert len(lab.json("status")["screens"]) == 1
    assert lab.error("pxrd", TPPA, "--confirm").fields == ["sample", "record"]
    lab("pxrd", TPPA, "--sample", screen["sample"], "--confirm")
    made = lab.json("history", "--properties")[-1]
    assert made["grade"] == "poorly crystalline" and made["recipe"] and not lab.json("status")["screens"]


def test_an_assayed_powder_is_graded_and_moves_with_its_pattern(lab):
    assert "lab pxrd" in lab("record", TPPA, 300, "--pxrd", "a.xy")
    lab("pxrd", TPPA, saved("a.xy", pattern(*MONOMER)), "--confirm")
    graded = lab.json("history", "--properties")[-1]
    assert (graded["grade"], lab.json("show", TPPA)["state"]) == ("amorphous", "measured")
    lab("amend", "--record", 3, "--move-to", 1)
    assert kinds(lab, 1) == ["pxrd", "synthesis"]


def test_cobalt_is_hinted_at_and_can_be_set(lab):
    found = lab.json("pxrd", TPPA, saved("a.xy", pattern((5.4, 4000, 0.5))))
    assert found["verdict"] == "other phase" and "Co Kα" in found["notes"][0]
    lab("pxrd", TPPA, "--wavelength", "Co")
    found = lab.json("pxrd", TPPA)
    assert (found["verdict"], found["wavelength"], found["wavelength_assumed"]) == ("match", 1.78897, False)


def test_refusals_store_nothing(lab):
    saved("late.xy", pattern(start=8))
    Path("bad.raw").write_bytes(b"RAW4.00\0" + bytes(range(200)))
    assert ("damaged" if find_spec("geddes") else "geddes") in lab.refused("pxrd", TPPA, "bad.raw")
    assert "no PXRD pattern" in lab.refused("pxrd", TPPA)
    assert lab.error("pxrd", TPPA, "late.xy", "--confirm").fields == ["verdict"]
    assert lab.error("pxrd", TPPA, "late.xy", "--verdict", "unclear").fields == ["verdict"]
    assert lab.error("pxrd", TPPA, "late.xy", "--plot", "a.doc").fields == ["plot"]
    assert "lab pxrd" in lab.refused("uvvis", TPPA, "late.xy")
    assert lab.error("uvvis", TPPA, saved("a.txt", spectrum(2.2)), "--fit", "7-8").fields == ["fit"]


@pytest.mark.parametrize(("transition", "power"), [("direct", 0.5), ("indirect", 2)])
def test_the_gap_is_found(lab, transition, power):
    campaign = Campaign.open("lab.db")
    for gap, signal, unit in [(1.9, "reflectance", 1), (2.3, "reflectance", 100), (2.7, "absorbance", 1)]:
        nm, readings = spectrum(gap, power, signal)
        found = campaign.uvvis(1, saved("a.txt", (nm, readings / unit)), transition=transition, dry_run=True)
        assert (found["gap"], found["signal"]) == (pytest.approx(gap, abs=0.02), signal)
    noise = np.random.default_rng(0).normal(0.3, 0.01, len(nm))
    assert campaign.uvvis(1, saved("a.txt", (nm, noise), "nm Abs"), dry_run=True)["gap"] is None


def test_a_confirmed_gap_teaches_the_band_model(lab):
    before = lab.json("show", 2)["gap"]
    lab("uvvis", 1, saved("a.csv", spectrum(1.7), "Wavelength (nm),%R", "{},{}"), "--fit", "550-650 nm")
    assert lab.json("show", 2)["gap"] == before
    found = lab.json("uvvis", 1, "--confirm")
    assert (found["fit_low"], found["fit_high"], found["confirmed"]) == (1.907, 2.254, "gap 1.7 eV")
    assert lab.json("show", 1)["gap"] == 1.7 and lab.json("show", 2)["gap"] < before
    assert "verdict" not in lab("show", 1)
    assert "is still gap 1.7 eV" in lab("uvvis", 1, "--transition", "indirect")
    lab("uvvis", 1, "--confirm")
    assert kinds(lab, 1) == ["uvvis", "bands"]


def test_the_export_has_the_curves_and_can_be_imported(lab):
    angles, counts = pattern(*GOOD)
    lab("pxrd", TPPA, saved("=a.xy", (angles, counts)), "--confirm", "--wavelength", "Cu")
    lab("uvvis", TPPA, saved("a.txt", spectrum(2.1)), "--confirm")
    lab("export", "all.xlsx")
    sheets = pd.read_excel("all.xlsx", None)
    assert sheets["scans"]["file"].tolist() == ["=a.xy", "a.txt"]
    assert sheets["patterns"]["record 1: intensity"].tolist() == counts.tolist()
    assert len(sheets["spectra"]) == 501
    assert "Warning" not in lab("import", "all.xlsx")
    assert kinds(lab) == ["pxrd", "synthesis", "uvvis", "bands"]
