"""BayBE's side of a comparison. It runs in BayBE's own environment, and knows nothing of coflab.

    python baybe_side.py JOB.json

The job has `molecules` and `numbers` (column name to a value for each row), `batch`, `rounds`, and `runs`:
for each, a `seed`, the `first` rows and the value `told` for every row (more is better). One line of JSON
is printed for each run, with the rows picked and the CPU seconds that picking them took.

A job with a `cost` is a funnel, and its runs have each row's `quick` value in place of `first` rows.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from baybe import Campaign
from baybe.parameters import NumericalDiscreteParameter, SubstanceParameter, TaskParameter
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget
from baybe.utils.random import set_random_seed

TASK = "tier"
TEST_WEIGHT = 1.5  # On the standard deviation, in ranking rows for a quick test.


def search_space(job: dict[str, Any]) -> tuple[pd.DataFrame, Any]:
    """Return the job's table, with labels for its molecules, and BayBE's search space of it."""
    table = pd.DataFrame(job["numbers"] | job["molecules"])
    parameters = [
        NumericalDiscreteParameter(name, sorted(set(column))) for name, column in job["numbers"].items()
    ]
    for name in job["molecules"]:
        codes, distinct = pd.factorize(table[name])
        table[name] = [f"{name}{code}" for code in codes]
        parameters.append(
            SubstanceParameter(name, {f"{name}{i}": smiles for i, smiles in enumerate(distinct)})
        )
    if "cost" in job:
        table[TASK] = "full"
        parameters.append(TaskParameter(TASK, values=["full", "quick"], active_values=["full"]))
    return table, SearchSpace.from_dataframe(table, parameters)


def recommended(campaign: Any, table: pd.DataFrame, count: int) -> list[int]:
    """Return the rows of the table that BayBE asks for next."""
    chosen = campaign.recommend(count)[table.columns]
    return pd.MultiIndex.from_frame(table).get_indexer(pd.MultiIndex.from_frame(chosen)).tolist()


def plain(campaign: Any, table: pd.DataFrame, job: dict[str, Any], run: dict[str, Any]) -> list[int]:
    """Follow the first rows with rounds of full experiments."""
    picks, latest = list(run["first"]), run["first"]
    for _ in range(job["rounds"]):
        campaign.add_measurements(table.iloc[latest].assign(y=[run["told"][row] for row in latest]))
        latest = recommended(campaign, table, job["batch"])
        picks += latest
    return picks


def funnel(campaign: Any, table: pd.DataFrame, job: dict[str, Any], run: dict[str, Any]) -> list[int]:
    """Spend half of every round but the last on quick tests, which BayBE learns from as another task."""
    half = job["batch"] // 2
    picks: list[int] = []
    tested: list[int] = []
    for _ in range(job["rounds"] - 1):
        made = recommended(campaign, table, half)
        if picks:
            mean, sd = campaign.posterior_stats(table).to_numpy().T
            ranked = np.argsort(-mean - TEST_WEIGHT * sd)
        else:
            ranked = np.random.default_rng(run["seed"]).permutation(len(table))
        tests = ranked[~np.isin(ranked, tested + picks + made)][: int(half / job["cost"])].tolist()
        campaign.add_measurements(table.iloc[made].assign(y=[run["told"][row] for row in made]))
        quick = {TASK: "quick", "y": [run["quick"][row] for row in tests]}
        campaign.add_measurements(table.iloc[tests].assign(**quick))
        picks += made
        tested += tests
    return picks + recommended(campaign, table, job["batch"])


def main() -> None:
    """Run the job that is named on the command line."""
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    table, space = search_space(job)
    for run in job["runs"]:
        start = time.process_time()
        set_random_seed(run["seed"])
        campaign = Campaign(
            space, NumericalTarget("y").to_objective(), allow_recommending_already_measured=False
        )
        protocol = funnel if "cost" in job else plain
        picks = protocol(campaign, table, job, run)
        seconds = time.process_time() - start
        print(json.dumps({"seed": run["seed"], "picks": picks, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main()
