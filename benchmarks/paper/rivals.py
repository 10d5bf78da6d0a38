"""The paper's comparison of architectures, and its ablation, with every model on the same five folds.

python -m benchmarks.paper.rivals --data DIR

The ChemBERTa row needs `transformers` and the model's weights, and is marked "not run" without them.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from scipy.stats import spearmanr

from benchmarks.paper import networks
from benchmarks.shared.regression_tables import TABLES, Table
from coflab.surrogate.ensemble import PAPER, Model, fit
from coflab.surrogate.networks import NetworkDesign
from coflab.surrogate.validation import BASELINE, TITLES

CHEMBERTA = "DeepChem/ChemBERTa-77M-MLM"
# The rungs of `lab validate --ablation`, and "augmented", which parts its two steps taken at once.
RUNGS = {
    "plain": ("nets", NetworkDesign(members=1, augmented=False, fused=False)),
    "augmented": ("nets", NetworkDesign(members=1, fused=False)),
    "ten": ("nets", NetworkDesign(fused=False)),
    "nets": ("nets", PAPER),
    "gp": ("gp", PAPER),
}
NAMES = {
    "mean": BASELINE,
    "dense": "dense network",
    "graph": "graph network",
    "transformer": "SMILES Transformer",
    "chemberta": "ChemBERTa",
    "plain": "one plain network",
    "augmented": "one network with augmentation",
    "ten": "ten networks with augmentation",
    **TITLES,
}
SECTIONS = {
    "Architectures": ("mean", "dense", "graph", "transformer", "chemberta", "ensemble"),
    "Ablation": (*RUNGS, "ensemble"),
}
HEADER = "| Model | RMSE | RMSE ÷ the mean's | Rank correlation | CPU, s |\n|---|---|---|---|---|"

Predictor = Callable[[np.ndarray, np.ndarray, int], np.ndarray]  # From training rows, test rows and a seed.


def predictor(model: str, table: Table, encoder: str) -> Predictor:
    """Return a function that trains this model on some rows of the table and predicts others."""
    if model == "mean":
        return lambda train, test, _: np.full(len(test), table.values[train].mean())
    if model == "ensemble" or model in RUNGS:
        return partial(_ours, model, table)
    build = _builder(model, table.smiles, encoder)
    return lambda train, test, seed: networks.trained(
        partial(build, train), train, table.values[train], table.groups[train], seed
    )(test)


def _ours(model: str, table: Table, train: np.ndarray, test: np.ndarray, seed: int) -> np.ndarray:
    if model in RUNGS:
        kind, recipe = RUNGS[model]
        fitted = Model(table.space, table.observations(train), kind, seed, recipe)
    else:
        fitted = fit(table.space, table.observations(train), seed=seed)
    for note in fitted.notes:  # A fallback would otherwise pass for the model that the row names.
        print(f"{NAMES[model]}: {note}", file=sys.stderr)
    return fitted.predict(table.rows[test]).predicted


def _builder(model: str, smiles: Sequence[str], encoder: str) -> Callable[[np.ndarray], torch.nn.Module]:
    """Return a function from the training rows to an untrained rival. The SMILES are read only once."""
    if model == "dense":
        counts = networks.fingerprints(smiles)
        return lambda _: networks.Dense(counts)
    if model == "graph":
        graphs = networks.graphs(smiles)
        return lambda _: networks.GraphNetwork(graphs)
    if model == "transformer":
        sentences = networks.sentences(smiles)
        return lambda _: networks.Transformer(sentences)
    vectors = networks.embeddings(smiles, encoder)
    return lambda train: networks.Dense(networks.standardised(vectors, train))


def scores(table: Table, predict: Predictor, seed: int) -> np.ndarray:
    """Return (folds, 3) the RMSE, its ratio to the training mean's, and Spearman's correlation or NaN."""
    found = []
    for fold, (train, test) in enumerate(table.folds):
        guess, truth = predict(train, test, seed * len(table.folds) + fold), table.values[test]
        rmse, baseline = (
            np.sqrt(np.mean((estimate - truth) ** 2)) for estimate in (guess, table.values[train].mean())
        )
        found.append((rmse, rmse / baseline, spearmanr(guess, truth).statistic if np.ptp(guess) else np.nan))
    return np.array(found)


def line(table: Table, encoder: str, seed: int, model: str) -> str:
    """Return one model's row of a Markdown table. An encoder other than ChemBERTa goes by its own name."""
    name = encoder if model == "chemberta" and encoder != CHEMBERTA else NAMES[model]
    start = time.process_time()
    try:
        columns = scores(table, predictor(model, table, encoder), seed).T
    except networks.Unavailable as reason:
        print(reason, file=sys.stderr)
        return f"| {name} | not run | | | |"
    cells = [
        "–" if np.isnan(column).any() else f"{column.mean():.{places}f} ± {column.std(ddof=1):.{places}f}"
        for column, places in zip(columns, (3, 2, 2), strict=True)
    ]
    return f"| {name} | {' | '.join(cells)} | {time.process_time() - start:.0f} |"


def main(arguments: Sequence[str] | None = None) -> None:
    """Print both comparisons for each table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public tables")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument(
        "--models", nargs="+", choices=[*NAMES, "ours"], default=list(NAMES), help="ours: the whole ablation"
    )
    parser.add_argument("--encoder", default=CHEMBERTA, help="a name on the model hub, or a folder")
    parser.add_argument("--seed", type=int, default=0, help="of the training; the folds never change")
    options = parser.parse_args(arguments)
    chosen = {*options.models, *(SECTIONS["Ablation"] if "ours" in options.models else ())}
    torch.set_num_threads(1)
    print("Each figure is the mean ± standard deviation over the folds.")
    for key in options.tables:
        table = TABLES[key](options.data)
        line_of = cache(partial(line, table, options.encoder, options.seed))
        print(f"\n## {table.title}")
        for section, models in SECTIONS.items():
            if chosen.intersection(models):
                print(f"\n{section}\n\n{HEADER}")
            for model in filter(chosen.__contains__, models):
                print(line_of(model), flush=True)


if __name__ == "__main__":
    main()
