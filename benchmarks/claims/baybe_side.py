"""BayBE's side of a comparison. It runs in BayBE's own environment, and knows nothing of coflab.

    python baybe_side.py JOB.json

The job has `molecules` and `numbers` (column name to a value for each row), `batch`, `rounds`, and `runs`:
for each, a `seed`, the `first` rows and the value `told` for every row (more is better). One line of JSON
is printed for each run, with the rows picked.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from baybe import Campaign
from baybe.parameters import NumericalDiscreteParameter, SubstanceParameter
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget
from baybe.utils.random import set_random_seed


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
    return table, SearchSpace.from_dataframe(table, parameters)


def main() -> None:
    """Run the job that is named on the command line."""
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    table, space = search_space(job)
    lookup = pd.MultiIndex.from_frame(table)
    for run in job["runs"]:
        set_random_seed(run["seed"])
        campaign = Campaign(
            space, NumericalTarget("y").to_objective(), allow_recommending_already_measured=False
        )
        picks, latest = list(run["first"]), run["first"]
        for _ in range(job["rounds"]):
            campaign.add_measurements(table.iloc[latest].assign(y=[run["told"][row] for row in latest]))
            chosen = campaign.recommend(job["batch"])[table.columns]
            latest = lookup.get_indexer(pd.MultiIndex.from_frame(chosen)).tolist()
            picks += latest
        print(json.dumps({"seed": run["seed"], "picks": picks}), flush=True)


if __name__ == "__main__":
    main()
