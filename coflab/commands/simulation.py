"""Commands that run the loop against a simulated lab or a finished table."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from coflab.commands.context import Output
from coflab.commands.options import Force, Scheduler
from coflab.loop.options import Help, Settings
from coflab.report.terminal import printing
from coflab.report.terminal import rounds as view
from coflab.report.terminal.replay import replayed


def demo(
    *,
    rounds: Annotated[int, Help("Rounds of 8 to run. One more is then left pending.")] = 5,
    seed: Annotated[int, Help("The same seed gives the same simulated campaign.")] = 0,
    folder: Annotated[Path, Help("Where demo.db and demo.html go.", metavar="DIR")] = Path(),
    force: Force = False,
    output: Output,
) -> None:
    """Run some rounds against a simulated lab, and write their report. No real campaign is touched."""
    from coflab.simulation.demo import run_demo

    output.emit(run_demo(folder, rounds, seed, printing.progress, force), view.demo)


def replay(
    table: Annotated[Path, Argument(metavar="TABLE", help="CSV, TSV or xlsx, with a result on every row.")],
    *,
    target: Annotated[list[str], Help("The result column; repeat for more.", metavar="COLUMN[:min]")],
    smiles: Annotated[
        list[str] | None, Help('Repeat for more. Default: those with "smiles" in the name.', metavar="COLUMN")
    ] = None,
    numeric: Annotated[
        list[str] | None, Help("A column of settings; repeat for more.", metavar="COLUMN")
    ] = None,
    categorical: Annotated[
        list[str] | None, Help("A column of labels; repeat for more.", metavar="COLUMN")
    ] = None,
    range: Annotated[
        list[str] | None, Help("A column of settings, and the rows to keep.", metavar="COLUMN=LOW..HIGH")
    ] = None,
    known: Annotated[
        list[str] | None, Help("A target, such as a cost, that needs no experiment.", metavar="COLUMN")
    ] = None,
    minimize: Annotated[bool, Help("Look for the lowest value.")] = False,
    n: Annotated[int, Help("Experiments in a round.")] = Settings.n,
    rounds: Annotated[int, Help("Rounds after the random first one.")] = 7,
    seeds: Annotated[int, Help("How many times to repeat.")] = 10,
    first_seed: Annotated[int, Help("Where the seeds start.")] = 0,
    method: Annotated[
        list[str] | None, Help("coflab, greedy, nets or random; repeat for more. Default: all.")
    ] = None,
    noise: Annotated[float, Help("Relative noise to add, such as 0.2.")] = 0.0,
    out: Annotated[Path, Help("For the curves, and the runs to resume from.", metavar="DIR")] = Path(
        "replay"
    ),
    scheduler: Scheduler = None,
    force: Force = False,
    output: Output,
) -> None:
    """Backtest the loop on a finished table. Run it again to resume."""
    from coflab.session import Session

    result = Session.replay(
        table, target, smiles=smiles or (), numeric=numeric or (), maximize=not minimize, n=n, rounds=rounds,
        seeds=seeds, first_seed=first_seed, methods=method or (), noise=noise, out=out, scheduler=scheduler,
        categorical=categorical or (), known=known or (), ranges=range, progress=printing.progress,
        force=force,
    )  # fmt: skip
    output.emit(result, replayed)
