"""Errors of the band model on published DFT band edges, with every paper kept within one fold.

python -m benchmarks.claims.bands --data DIR
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from coflab.chem.bands import LINE_COLUMNS, BandData, fit_bands
from coflab.chem.features.cof_features import CofFeatures

NHE_BELOW_VACUUM = 4.44
FEW_ROWS = (1, 3, 10, 30)
DRAWS = 4


def read_table(folder: Path) -> tuple[BandData, np.ndarray]:
    """Return the bands of the distinct clean COFs, and the DOI of each."""
    table = pd.read_csv(folder / "cof_dft_band_edges.csv")
    table = table[table["suspect_structure"] == 0].drop_duplicates(["amine_smiles", "aldehyde_smiles"])
    a, amines = pd.factorize(table["amine_smiles"])
    b, aldehydes = pd.factorize(table["aldehyde_smiles"])
    features = CofFeatures(list(amines), list(aldehydes))
    data = BandData(
        inputs=features.band_inputs(features.parts(a, b)),
        cb=-NHE_BELOW_VACUUM - table["cb_corrected_vs_vacuum_eV"].to_numpy(),
        vb=-NHE_BELOW_VACUUM - table["vb_corrected_vs_vacuum_eV"].to_numpy(),
        gap=table["gap_corrected_eV"].to_numpy(),
        computed=np.ones(len(table), bool),
        group=np.arange(len(table)),
    )
    return data, table["doi"].to_numpy()


def fit_lines(data: BandData) -> list[list[float]]:
    """Fit the constants of the lines for the gap's middle and for its width."""
    levels = np.column_stack([np.ones(len(data.group)), data.inputs[:, LINE_COLUMNS]])
    return np.linalg.lstsq(levels, np.column_stack([(data.cb + data.vb) / 2, data.widths]))[0].T.tolist()


def show(name: str, estimates: np.ndarray, truth: np.ndarray, stated: object = None) -> None:
    """Print one method's RMSE and correlation, and the errors that it `stated`."""
    rmse = " / ".join(f"{value:.3f}" for value in np.sqrt(np.mean((estimates - truth) ** 2, axis=0)))
    r = " / ".join(
        f"{np.corrcoef(estimated, actual)[0, 1]:5.2f}"
        for estimated, actual in zip(estimates.T, truth.T, strict=True)
    )
    claim = "" if stated is None else " / ".join(f"{value:.2f}" for value in np.asarray(stated))
    print(f"{name:<38}{rmse:<24}{r:<24}{claim}")


def main() -> None:
    """Print the errors with no data, a few rows and every row, and then the constants to ship."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with cof_dft_band_edges.csv")
    data, doi = read_table(parser.parse_args().data)
    truth = np.column_stack([data.cb, data.vb, data.gap])
    folds = list(GroupKFold(5).split(truth, groups=doi))
    print(f"{len(truth)} COFs from {len(set(doi))} papers. Each figure is for CB / VB / gap.")
    print(f"{'':<38}{'RMSE, eV':<24}{'r':<24}stated error")

    mean, line, forest = (np.empty_like(truth) for _ in range(3))
    stated = []
    for train, test in folds:
        mean[test] = truth[train].mean(axis=0)
        line[test] = fit_bands(None, fit_lines(data[train])).estimate(data.inputs[test])
        model = fit_bands(data[train], fit_lines(data[train]))
        forest[test] = model.estimate(data.inputs[test])
        stated.append(model.errors)
    shipped = fit_bands(None)
    show("the mean", mean, truth)
    show("no data: shipped line, in sample", shipped.estimate(data.inputs), truth, shipped.errors)
    show("no data: line refitted in each fold", line, truth)
    show("forests", forest, truth, np.mean(stated, axis=0))

    random = np.random.default_rng(0)
    for rows in FEW_ROWS:
        estimates, truths, stated = [], [], []
        for train, test in folds * DRAWS:
            model = fit_bands(data[random.choice(train, rows, replace=False)], fit_lines(data[train]))
            estimates.append(model.estimate(data.inputs[test]))
            truths.append(truth[test])
            stated.append(model.errors)
        show(
            f"given {rows} of the training rows",
            np.vstack(estimates),
            np.vstack(truths),
            np.mean(stated, axis=0),
        )

    print("Constants (middle, then gap):", np.round(fit_lines(data), 3).tolist())
    levels = data.inputs[:, LINE_COLUMNS]
    print("Ranges of the line's inputs:", np.round([levels.min(axis=0), levels.max(axis=0)], 4).T.tolist())
    start = time.process_time()
    model = fit_bands(data)
    fitted = time.process_time()
    model.estimate(data.inputs[random.integers(len(truth), size=1_000_000)])
    print(f"CPU: {fitted - start:.2f} s to fit, {time.process_time() - fitted:.1f} s for a million estimates")


if __name__ == "__main__":
    main()
