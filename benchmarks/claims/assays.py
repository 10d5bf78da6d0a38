"""How soon `lab propose --assays` finds good conditions, against random choice. All rates are simulated.

Twelve COFs have one standard rate each, with 10% noise. Each agent has its own best pH, and each COF its own
taste in agents.

python -m benchmarks.claims.assays
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from coflab import Campaign

AGENTS = ("none", "ethanol", "methanol", "benzyl alcohol", "triethanolamine")
PH = (1, 3, 5, 7, 9, 11)
LOADINGS = (0.1, 0.2, 0.4, 0.8, 1.6)
SETTINGS = list(product(AGENTS, PH, LOADINGS))
STANDARD = SETTINGS.index(("none", 7, 0.4))
COFS, ROUNDS, BATCH, NOISE = 12, 3, 8, 0.1


def truth(random: np.random.Generator) -> np.ndarray:
    """Draw (COFs, settings) rates. Each agent has its own best pH, and each COF its own taste in agents."""
    agent, ph, loading = np.array([(AGENTS.index(name), *rest) for name, *rest in SETTINGS]).T
    agent = agent.astype(int)
    peaks = random.uniform(1, 11) + random.normal(0, 1.5, len(AGENTS))
    logs = np.append(0, random.normal(0.5, 0.6, len(AGENTS) - 1))[agent] - ((ph - peaks[agent]) / 5) ** 2
    logs -= 0.2 * np.log(loading / random.choice(LOADINGS)) ** 2
    logs = logs + random.normal(0, 0.25, (COFS, len(AGENTS)))[:, agent]
    return 1000 * np.exp(logs - logs[:, [STANDARD]] + random.normal(0, 0.7, (COFS, 1)))


def run(seed: int) -> tuple[float, float, list[bool]]:
    """Return the best true rate that coflab and random choice tried, and whether each interval held.

    Both rates are shares of the highest that there is.
    """
    random = np.random.default_rng(seed)
    rates, found, held = truth(random), [], []
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign.create(Path(folder) / "lab.db")
        campaign.conditions(loading=0.4)
        for name, values in (("agent", AGENTS), ("ph", PH), ("loading", LOADINGS)):
            campaign.vary(name, *values)
        for cof in range(COFS):
            campaign.record(cof + 1, rates[cof, STANDARD] * random.lognormal(0, NOISE))
        for _ in range(ROUNDS):
            for assay in campaign.propose(assays=BATCH, seed=seed).to_dict("records"):
                setting = SETTINGS.index(
                    tuple(assay["conditions"][key] for key in ("agent", "ph", "loading"))
                )
                found.append(rates[int(assay["id"][4:]) - 1, setting])
                value = found[-1] * random.lognormal(0, NOISE)
                campaign.record(
                    assay["id"], value, cycle=5 if assay["kind"] == "cycling" else 1, **assay["conditions"]
                )
                if np.isfinite(assay["predicted"]):
                    held.append(assay["low"] <= value <= assay["high"])
    blind = rates[rates[:, STANDARD].argmax(), random.choice(len(SETTINGS), ROUNDS * BATCH, replace=False)]
    return max(found) / rates.max(), blind.max() / rates.max(), held


def main() -> None:
    """Print the means over the seeds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    ours, blind, held = zip(*map(run, range(parser.parse_args().seeds)), strict=True)
    for name, shares in (("coflab", ours), ("Random settings on the best COF", blind)):
        print(f"{name}: {np.mean(shares):.2f} ± {np.std(shares, ddof=1) / len(shares) ** 0.5:.2f}")
    print(f"Intervals held: {np.concatenate(held).mean():.0%} of {len(np.concatenate(held))}")


if __name__ == "__main__":
    main()
