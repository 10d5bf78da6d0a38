"""Simulated literature tables: many papers of one to four rows each. No value or DOI here is real."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.shared.labs import Lab, Monomers

TRIES = 3  # A group publishes the best of this many series, which biases a table towards good results.
NOISE = 0.2  # The sd of the logarithm of one reported value.
# Each liquid and gas, with its share of the papers and the factor by which it raises a rate.
MEDIA = {
    "pure water, O2": (0.50, 1.0),
    "pure water, air": (0.14, 0.6),
    "10% ethanol, O2": (0.14, 3.0),
    "10% isopropanol, O2": (0.08, 3.0),
    "10% benzyl alcohol, O2": (0.08, 8.0),
    "10% methanol, O2": (0.03, 2.0),
    "10% triethanolamine, O2": (0.03, 1.5),
}
LIGHTS = (">420 nm", ">400 nm", "AM1.5", "white LED", "420 nm", "450 nm", "455 nm", "420-700 nm")
LOADINGS = (0.1, 0.2, 0.25, 0.3, 0.5, 1.0, 2.0)  # g/L
RATE, DOI, LIGHT, LOADING = "rate (µmol/h/g)", "DOI", "light", "loading (g/L)"


@dataclass(frozen=True)
class Disagreement:
    """Standard deviations of the logarithm of a rate: between papers, lamps and loadings."""

    papers: float = 0.3
    lights: float = 0.15
    loadings: float = 0.15


def cof_table(
    monomers: Monomers, lab: Lab, papers: int, apart: Disagreement, random: np.random.Generator
) -> pd.DataFrame:
    """Return a sheet of `papers` papers on the lab's COFs, mostly of monomers that real papers often use."""
    fame = np.sqrt(monomers.papers)
    weights = np.outer(fame, fame) * monomers.frameworks
    smiles = list(monomers.index)
    shares = [share for share, _ in MEDIA.values()]
    light_factors = random.lognormal(0, apart.lights, len(LIGHTS))
    loading_factors = random.lognormal(0, apart.loadings, len(LOADINGS))
    rows = []
    for paper in range(papers):
        size = int(random.integers(1, 5))
        tried = [_series(weights, size, random) for _ in range(TRIES)]
        series = max(tried, key=lambda pairs: max(lab.rates[pair] for pair in pairs))
        medium = str(random.choice(list(MEDIA), p=shares))
        light, loading = random.integers(len(LIGHTS)), random.integers(len(LOADINGS))
        factor = MEDIA[medium][1] * light_factors[light] * loading_factors[loading]
        factor *= random.lognormal(0, apart.papers)
        for amine, aldehyde in series:
            rows.append(
                {
                    "amine": smiles[amine],
                    "aldehyde": smiles[aldehyde],
                    RATE: round(lab.rates[amine, aldehyde] * factor * random.lognormal(0, NOISE), 1),
                    "conditions": medium,
                    LIGHT: LIGHTS[light],
                    LOADING: LOADINGS[loading],
                    DOI: _doi(paper),
                }
            )
    return pd.DataFrame(rows)


def pool_table(ids: list[str], values: np.ndarray, papers: int, random: np.random.Generator) -> pd.DataFrame:
    """Return the same shape of sheet for a public table whose higher `values` are better.

    Such values may be negative, so each paper is shifted, by 0.4 of the table's standard deviation.
    """
    rows = []
    for paper in range(papers):
        tried = random.choice(len(values), (TRIES, random.integers(1, 5)), replace=False)
        series = tried[values[tried].max(axis=1).argmax()]
        errors = random.normal(0, 0.4) + random.normal(0, 0.25, len(series))
        for row, value in zip(series, values[series] + values.std() * errors, strict=True):
            rows.append({"id": ids[row], "value": value, DOI: _doi(paper)})
    return pd.DataFrame(rows)


def _series(weights: np.ndarray, size: int, random: np.random.Generator) -> list[tuple[int, int]]:
    """Draw the COFs of one paper, which keep one monomer and vary the other."""
    keeps_amine = random.random() < 0.5
    table = weights if keeps_amine else weights.T
    kept = random.choice(len(table), p=table.sum(axis=1) / table.sum())
    partners = random.choice(len(table), size, replace=False, p=table[kept] / table[kept].sum())
    return [(kept, partner) if keeps_amine else (partner, kept) for partner in partners]


def _doi(paper: int) -> str:
    return f"10.5555/simulated-{paper + 1}"
