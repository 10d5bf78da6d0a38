"""A small campaign with everything that a paper shows. All values are made up."""

import numpy as np
from bench import write, write_monomers

from coflab import Campaign

TIMES = [0, 15, 30, 60]


def pattern_file(first_peak, start=2.0):
    """A simulated scan of a hexagonal layer, with its stacking peak, a background and counting noise."""
    angles = np.arange(start, 30, 0.04)
    counts = 400 + 2000 / angles
    for place, height in (first_peak, 9000), (3**0.5 * first_peak, 900), (2 * first_peak, 600), (25.5, 300):
        counts += height * np.exp(-((angles - place) ** 2) / (0.08 if place < 20 else 1))
    noisy = np.random.default_rng(0).poisson(counts)
    return write(
        "simulated.xy", *(f"{angle:.2f} {count}" for angle, count in zip(angles, noisy, strict=True))
    )


def spectrum_file(edge):
    """A simulated absorbance that falls from 0.8 to nothing, and is halfway at `edge` nm."""
    rows = (f"{nm},{0.8 / (1 + np.exp((nm - edge) / 20)):.5f}" for nm in range(300, 801, 2))
    return write("simulated.csv", "wavelength (nm),absorbance", *rows)


def studied(path="lab.db"):
    """COF-10 has every kind of record, COF-8 some under other conditions, and COF-2 only a limit."""
    campaign = Campaign.create(path, monomers=write_monomers())
    for slope in (9, 10, 11):  # µM/min in 25 mL with 5 mg, so 2700, 3000 and 3300 µmol/h/g.
        made = [slope * time for time in TIMES]
        campaign.record(10, times=TIMES, made=made, volume=25, mass=5, sample="A")
    campaign.record(
        10, sample="A", recipe="mesitylene/dioxane 1:1, 6 M AcOH, 120 °C, 72 h", also={"BET": 1200}
    )
    campaign.record_cycles(10, [2800, 2660, 2520], sample="A", loading=0.2)
    for wavelength, percent in (420, 4.0), (420, 5.0), (500, 2.0), (600, "<0.1"):
        campaign.record(10, also={f"AQY at {wavelength} nm": percent}, sample="A")
    campaign.record(10, "<5", light="dark", sample="A")
    campaign.record(10, 150, gas="N2", sample="A")
    campaign.record(10, 600, agent="1 mM benzoquinone", sample="A")
    campaign.record(10, 7000, agent="10% ethanol", sample="A")
    campaign.record(10, 3500, ph=3, sample="A")
    campaign.bands(10, cb="-0.7 V vs NHE", gap=2.4, ph=7)
    campaign.uvvis(10, spectrum_file(520), sample="A")

    campaign.record(8, "1500 ± 40")
    campaign.record(8, times=TIMES, made=[0, 150, 300, 600], volume=10, mass=4, agent="10% ethanol")
    campaign.record_cycles(8, [1600, 800, "<100"], agent="10% methanol")
    campaign.record(8, also={"AQY at 420 nm": 9.0}, agent="10% ethanol")
    campaign.pxrd(8, pattern_file(5.7), wavelength="Cu")
    campaign.record(2, "<50")
    campaign.pxrd(2, pattern_file(9.0), wavelength="Co")
    campaign.import_file(write("blank.csv", "name,rate", "blank,<2", "g-C3N4,60"))
    papers = write(
        "papers.csv",
        "name,amine,aldehyde,rate,sacrificial agent,gas,AQY at 420 nm (%),DOI",
        "Made-up-1,TAPB,TFB,900,none,O2,1.5,10.0000/made-up.1",
        "Made-up-2,TAPT,Tp,8000,10% ethanol,O2,,10.0000/made-up.2",
        "Made-up-3,TAPA,TFB,<400,,,,",
    )
    campaign.import_file(papers, source="papers")
    return campaign
