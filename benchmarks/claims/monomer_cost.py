"""The trade that charging for new monomers makes: fewer distinct monomers, for how many hits?"""

import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.shared.public_tables import arguments, load, seeds_of, spread
from coflab.loop.propose.selection import MONOMER_COST
from coflab.loop.round_settings import Settings
from coflab.loop.state.transactions import Transactions, start
from coflab.simulation.replay import Backtest, run_loop


def hits_and_monomers(backtest: Backtest, seed: int, cost: float) -> tuple[float, float]:
    """Replay a table at this cost, and count the hits and the distinct monomers used."""
    with tempfile.TemporaryDirectory() as folder:
        transactions = Transactions(start(Path(folder) / "lab.db", backtest.pool, None))
        picks = run_loop(transactions, backtest, seed, Settings(monomer_cost=cost)).picks
        monomers = {monomer.key for row in picks for monomer in transactions.pool.made_of(row + 1)}
    return float(backtest.is_hit[picks].sum()), len(monomers)


def main() -> None:
    """Print a row for each task and cost."""
    parser = arguments(__doc__, ["ir", "copoly"])
    parser.add_argument("--costs", type=float, nargs="+", default=[MONOMER_COST])
    options = parser.parse_args()
    print(
        "| Task | Cost | Hits | Distinct monomers | Hits kept | Monomers saved |\n|---|---|---|---|---|---|"
    )
    for name in options.tasks:
        backtest, free = load(options.data, name), None
        for cost in [0.0, *options.costs]:
            hits, monomers = map(
                list, zip(*(hits_and_monomers(backtest, s, cost) for s in seeds_of(options)), strict=True)
            )
            free = free or (fmean(hits), fmean(monomers))
            trade = f"{fmean(hits) / free[0]:.0%} | {1 - fmean(monomers) / free[1]:.0%}"
            print(f"| {name} | {cost:g} | {spread(hits)} | {spread(monomers)} | {trade} |", flush=True)


if __name__ == "__main__":
    main()
