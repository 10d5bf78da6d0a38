"""Patterns and spectra as instruments and people save them. Every curve is simulated."""

import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scans import pattern, saved, spectrum

from coflab import LabError
from coflab.domain.curves import parse_wavelength
from coflab.sheets.instruments import read_pattern, read_spectrum

CURVE = ANGLES, COUNTS = pattern((4.7, 3000, 0.4))
pytestmark = pytest.mark.usefixtures("empty")


def assert_is_the_curve(found):
    assert found.curve.x == pytest.approx(ANGLES, abs=1e-4)
    assert found.curve.y.tolist() == COUNTS.tolist()


@pytest.mark.parametrize(
    ("head", "line", "wavelength"),
    [
        ("", "{}\t{}", None),
        ('\'Id: "a" Anode: "Cu" Wavelength: "1.5406" X: "9999', "  {}   {}", 1.5406),
        ("# lambda = 0.07093 nm\n# 2theta I sigma", "{} {} 3.5", 0.7093),
        ("Sample 4, Co Kα\n40 40\n\n2θ (°),Intensity", "{},{},,", 1.78897),
        (
            "K-Beta wavelength,1.39\nK-Alpha1 wavelength,1.540598\nAngle, TimePerStep, Intensity, ESD",
            "{}, 30.0, {}, 9",
            1.540598,
        ),
        ('"counts";"2-theta"', '"{1}";"{0}"', None),
    ],
)
def test_text_in_any_dress(head, line, wavelength):
    found = read_pattern(saved("a.txt", CURVE, head, line))
    assert_is_the_curve(found)
    assert found.wavelength == wavelength


@pytest.mark.parametrize("separator", [";", "\t", " "])
def test_decimal_commas_in_utf_16_from_high_to_low(separator):
    lines = [f"{x:.3f}{separator}{y:.0f}".replace(".", ",") for x, y in zip(*CURVE, strict=True)]
    Path("a.csv").write_text("\r\n".join(lines[::-1]), encoding="utf-16")
    assert_is_the_curve(read_pattern(Path("a.csv")))


def test_a_workbook_with_numbered_rows():
    book = openpyxl.Workbook()
    for row in [("No.", "x", "y"), *zip(range(1, len(ANGLES) + 1), *CURVE, strict=True)]:
        book.active.append(row)
    book.save("a.xlsx")
    assert_is_the_curve(read_pattern(Path("a.xlsx")))


def makers_files():
    counts = " ".join(f"{y:.0f}" for y in COUNTS)
    Path("a.xrdml").write_text(
        '<xrdMeasurements><xrdMeasurement><usedWavelength><kAlpha1 unit="Angstrom">1.78901</kAlpha1>'
        '</usedWavelength><scan><dataPoints><positions axis="2Theta" unit="deg"><startPosition>2'
        f"</startPosition><endPosition>{ANGLES[-1]}</endPosition></positions><intensities>{counts}"
        "</intensities></dataPoints></scan></xrdMeasurement></xrdMeasurements>"
    )
    with zipfile.ZipFile("a.rasx", "w") as archive:
        archive.write(saved("a.txt", CURVE, line="{}\t{}\t1"), "Data0/Profile0.txt")
        parts = '<ContentHashList Name="Profile0.txt"/><ContentHashList Name="MesurementConditions0.xml"/>'
        archive.writestr("root.xml", f'<Root><Data0 Type="Profile">{parts}</Data0></Root>')
        lines = "<WavelengthKbeta>1.62</WavelengthKbeta>\n<WavelengthKalpha1>1.78901</WavelengthKalpha1>"
        archive.writestr("Data0/MesurementConditions0.xml", f"<Conditions>{lines}</Conditions>")
    raw = bytearray(b"RAW1.01".ljust(712 + 304, b"\0"))
    fields = [("I", 12, 1), ("d", 624, 1.78901), ("I", 712, 304), ("I", 716, len(ANGLES)), ("d", 728, 2)]
    for kind, place, value in [*fields, ("d", 888, 0.02), ("I", 964, 4)]:
        struct.pack_into(f"<{kind}", raw, place, value)
    Path("a.RAW").write_bytes(raw + COUNTS.astype("<f4").tobytes())
    return [Path("a.xrdml"), Path("a.rasx"), Path("a.RAW")]


def test_the_makers_files_whole_and_cut_short():
    pytest.importorskip("geddes")
    for path in makers_files():
        found = read_pattern(path)
        assert_is_the_curve(found)
        assert (found.wavelength, found.notes) == (1.78901, [])
        for kept in (20, 700, -30):
            Path(f"cut{path.suffix}").write_bytes(path.read_bytes()[:kept])
            with pytest.raises(LabError, match="damaged"):
                read_pattern(Path(f"cut{path.suffix}"))


def test_what_is_no_single_pattern_is_refused():
    whole = saved("a.xy", CURVE).read_text()
    refusals = {
        "line 101": whole.replace("\n4.0 ", "\n4.0 x"),
        "line 2:": whole.replace("\n2.02 ", "\nca.2 "),
        "several scans": whole + whole,
        "not a powder pattern": saved("b.xy", spectrum(2.2)).read_text(),
        "headed": "q (1/nm)\tI\n" + whole.replace(" ", "\t"),
        "list of peaks": "4.7 100\n8.2 10\n12.6 5\n27 8\n",
        "no columns": "id,rate\nCOF-1,800\n",
    }
    for cause, text in refusals.items():
        Path("a.xy").write_text(text)
        with pytest.raises(LabError, match=cause):
            read_pattern(Path("a.xy"))


@given(
    st.binary(max_size=300) | st.text("0123456789.,;-e \t\n", max_size=600).map(str.encode),
    st.sampled_from([".xy", ".raw"]),
)
def test_rubbish_gets_a_refusal(tmp_path_factory, data, suffix):
    path = tmp_path_factory.getbasetemp() / f"rubbish{suffix}"
    path.write_bytes(data)
    with pytest.raises(LabError):
        read_pattern(path)


def test_one_of_several_spectra_must_be_chosen():
    nm, percent = spectrum(2.2)
    path = saved(
        "a.csv",
        (nm, percent),
        "Baseline,,COF,,\nWavelength (nm),%R,Wavelength (nm),%R,",
        "{0},100.1,{0},{1},",
    )
    with pytest.raises(LabError, match="several columns"):
        read_spectrum(path)
    assert read_spectrum(path, "4").curve.y == pytest.approx(percent[::-1], abs=1e-4)


@pytest.mark.parametrize(
    ("head", "signal", "is_guessed"),
    [
        ('"Wavelength nm."\t"R%"', "reflectance", False),
        ("XUNITS\tNANOMETERS\nYUNITS\tABSORBANCE\nNPOINTS\t501\nXYDATA", "absorbance", False),
        ("nm\tF(R)", "Kubelka-Munk", False),
        ("", "reflectance", True),
    ],
)
def test_what_a_spectrums_readings_are(head, signal, is_guessed):
    found = read_spectrum(saved("a.txt", spectrum(2.2), head, "{}\t{}"))
    assert (found.signal, bool(found.notes)) == (signal, is_guessed)


def test_a_spectrum_against_energy_and_a_pattern_that_is_none():
    nm, alpha = spectrum(2.2, signal="absorbance")
    found = read_spectrum(saved("a.csv", (1239.84 / nm, alpha), "Energy (eV),Abs", "{},{}"))
    assert found.curve.x == pytest.approx(np.sort(nm), abs=0.05)
    with pytest.raises(LabError, match="not a UV-vis spectrum"):
        read_spectrum(saved("a.xy", CURVE))


def test_wavelengths_as_they_are_typed():
    for typed in ("Cu", "cu ka", "Cu Kα1", "1.5406", "1,5406 Å", "0.15406 nm", "0.15406"):
        assert parse_wavelength(typed) == pytest.approx(1.5406)
    for typed in ("420", "-1", "nan", "Zn", "1.5 keV"):
        with pytest.raises(LabError):
            parse_wavelength(typed)
