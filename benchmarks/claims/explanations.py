"""How often `lab explain` puts a planted group first after 40 simulated values, and what it makes of noise.

The groups are planted by patterns of their own, matched on the monomers as bought, and not by coflab's table.
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from rdkit import Chem

from benchmarks.shared.timing import pairs_of
from coflab import Campaign

VALUES, BATCH, TYPICAL = 40, 8, 1000.0
FEWEST = 3  # COFs with the group, and without. With fewer, the values hardly show it.
QUIRK = 0.15  # The spread of a log effect of each monomer's own, in half of the labs.
HOLDERS = 5  # Of the 40, where they are "mixed": most groups are too rare to turn up by chance.
WAYS = ("random", "proposed", "mixed")
PLANTED = {
    "triazine": "c1ncncn1",
    "thiophene": "c1ccsc1",
    "methoxy": "cO[CH3]",
    "hydroxyl": "c[OH]",
    "fluoro": "F",
    "pyridine": "c1ccncc1",
    "alkyne": "C#C",
    "methyl": "c[CH3]",
    "triarylamine": "[NX3](c)(c)c",
    "benzene ring": "c1ccccc1",
    "bipyridine": "c1ccnc(c1)-c1ccccn1",
    "benzothiadiazole": "c1ccc2nsnc2c1",
    "sulfone": "[#6]S(=O)(=O)[#6]",
    "pyrene": "c1cc2ccc3cccc4ccc(c1)c2c34",
    "nitrile": "C#N",
}
# Planted on the monomers as bought, a hydroxyl is also Tp's, which is a C=O in the COF.
ALSO_RIGHT = {"hydroxyl": "hydroxyl or its keto form"}
NOTHING = ("noise", "noise and quirks")


class Lab(NamedTuple):
    """A simulated lab with one planted group."""

    amounts: np.ndarray  # Of the planted group, for each pair, row by row.
    rates: np.ndarray  # With their noise.


class Trial(NamedTuple):
    """What `explain` made of one lab."""

    group: str
    way: str
    shown: bool  # Whether enough of the measured COFs differ in the group.
    first: bool
    twin: bool  # The first is another, and names the planted group as one that it cannot be told from.
    wrong: int  # Features called clear or likely that are not the planted group, nor name it as a twin.


def simulated(group: str, monomers: list[list[str]], random: np.random.Generator) -> Lab:
    """Plant a group, which acts in either monomer or both, by presence or count, as a factor or a sum."""
    pattern = Chem.MolFromSmarts(PLANTED.get(group, "[U]"))
    amine, aldehyde = (
        np.array([len(Chem.MolFromSmiles(smiles).GetSubstructMatches(pattern)) for smiles in role])
        for role in monomers
    )
    places = [(1, 1)]
    if amine.any():
        places.append((1, 0))
    if aldehyde.any():
        places.append((0, 1))
    in_amine, in_aldehyde = places[random.integers(len(places))]
    counts = in_amine * amine[:, None] + in_aldehyde * aldehyde
    by_count = random.random() < 0.5 or group == "benzene ring"  # Nearly every COF has one.
    amounts = counts / np.median(counts[counts > 0]) if by_count and counts.any() else 1.0 * (counts > 0)
    strength = random.uniform(2, 4)
    factor = strength ** np.minimum(amounts, 2.5) if random.random() < 0.5 else 1 + (strength - 1) * amounts
    logs = np.log(factor) * random.choice([-1, 1]) + random.normal(0, random.uniform(0.1, 0.2), counts.shape)
    if group == NOTHING[1] or (group in PLANTED and random.random() < 0.5):
        logs += random.normal(0, QUIRK, (len(amine), 1)) + random.normal(0, QUIRK, len(aldehyde))
    return Lab(amounts.ravel(), (TYPICAL * np.exp(logs)).ravel().round(1))


def measure(campaign: Campaign, lab: Lab, way: str, frameworks: np.ndarray, seed: int) -> None:
    """Record the lab's rates for 40 COFs, chosen in this `way`."""
    drawn = np.random.default_rng([seed, int(lab.rates.sum())]).permutation(frameworks)
    if way == "mixed":
        holding = drawn[lab.amounts[drawn] > 0][:HOLDERS]
        drawn = np.append(holding, drawn[~np.isin(drawn, holding)])
    pairs = list(product(*pairs_of(campaign)))
    for some in drawn[:VALUES].reshape(-1, BATCH):
        for place in places(campaign, campaign.propose(BATCH, seed=seed)) if way == "proposed" else some:
            campaign.record("+".join(pairs[place]), lab.rates[place])


def places(campaign: Campaign, cofs: pd.DataFrame) -> list[int]:
    """Return the index of each of these COFs among all the pairs."""
    amines, aldehydes = pairs_of(campaign)
    rows = zip(cofs["amine"], cofs["aldehyde"], strict=True)
    return [amines.index(amine) * len(aldehydes) + aldehydes.index(aldehyde) for amine, aldehyde in rows]


def trials(folder: Path, seeds: range, ways: list[str]) -> Iterator[Trial]:
    """Yield a trial for each seed, way of choosing and planted group."""
    for seed, way, (index, group) in product(seeds, ways, enumerate([*PLANTED, *NOTHING])):
        path = folder / f"{seed}-{way}-{group}.db"
        campaign = Campaign.open(path) if path.exists() else Campaign.create(path)
        listed = campaign.monomers()
        roles = [listed[listed["role"] == role] for role in ("amine", "aldehyde")]
        random = np.random.default_rng([seed, index, WAYS.index(way)])
        lab = simulated(group, [list(role["smiles"]) for role in roles], random)
        if not campaign.status()["measurements"]:
            arms = np.maximum.outer(*(role["groups"].to_numpy() for role in roles))
            measure(campaign, lab, way, np.flatnonzero(arms > 2), seed)
        amounts = lab.amounts[places(campaign, campaign.history())]
        shown = len(amounts) - np.unique(amounts, return_counts=True)[1].max() >= FEWEST
        features = campaign.explain()["features"]
        claims = [feature for feature in features if feature["evidence"] in ("clear", "likely")]
        right, top = {group, ALSO_RIGHT.get(group)}, features[0]
        wrong = sum(right.isdisjoint([feature["name"], *feature["alike"]]) for feature in claims)
        remark = "" if shown else ", hardly measured"
        print(f"{path.stem}: {top['name']}, {top['evidence']}{remark}", flush=True)
        first = top["name"] in right
        twin = not first and not right.isdisjoint(top["alike"])
        yield Trial(group=group, way=way, shown=shown, first=first, twin=twin, wrong=wrong)


def line(title: str, some: list[Trial]) -> str:
    """Return the row of the table that counts these trials."""
    counts = sum(t.first for t in some), sum(t.twin for t in some), sum(t.wrong > 0 for t in some)
    return f"| {title} | {len(some)} | {' | '.join(map(str, counts))} |"


def main() -> None:
    """Run the trials, and print their counts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=200)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--keep", type=Path, help="A folder for the campaigns, which a later run reuses.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        done = list(trials(options.keep or Path(scratch), seeds, options.ways))
    planted = [trial for trial in done if trial.group in PLANTED]
    print("| Labs | Count | Planted group first | Named as the first's twin | With a wrong claim |")
    for way, shown in product(options.ways, (True, False)):
        title = f"{way}, {'at least' if shown else 'under'} {FEWEST} COFs differ in the group"
        print(line(title, [trial for trial in planted if (trial.way, trial.shown) == (way, shown)]))
    for group in PLANTED:
        print(line(group, [trial for trial in planted if trial.group == group and trial.shown]))
    for group in NOTHING:
        print(line(group, [trial for trial in done if trial.group == group]))


if __name__ == "__main__":
    main()
