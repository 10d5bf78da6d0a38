"""Commands that ask the model, or run it against a simulated lab or a finished table."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from coflab import limits
from coflab.campaign import Campaign
from coflab.chem.linkages import LINKAGES
from coflab.commands.context import Output, Reader
from coflab.commands.options import AssayConditions, Force, Id, ModelName, Scheduler, Seed
from coflab.loop.round_settings import BATCH_SIZE, Help, Settings
from coflab.plain_values import plain
from coflab.report.terminal import printing
from coflab.sheets.values.assay_conditions import parse_fraction

FILTERS = "Filters"


def show(id: Id, lab: Reader) -> None:
    """One COF: monomers, repeat unit, bands and records."""
    from coflab.report.terminal import candidate_views

    result = lab.open().show(id)
    lab.emit(result, candidate_views.shown)


def structure(
    id: Id,
    *,
    stacking: Annotated[str, Help("AA (eclipsed) or AB (staggered).", metavar="AA|AB")] = "AA",
    net: Annotated[
        str | None, Help("sql or kgm, where both can form. Default: the likelier.", metavar="NAME")
    ] = None,
    cif: Annotated[Path | None, Help("Write the structure.", metavar="FILE")] = None,
    force: Force = False,
    lab: Reader,
) -> None:
    """An idealised model of a 2D COF: cell, pore, PXRD peaks and CIF."""
    from coflab.report.terminal import characterisation_views

    result = lab.open().structure(id, stacking=stacking, net=net, cif=cif, force=force)
    lab.emit(result, characterisation_views.structure)


def screen(
    *,
    top: Annotated[int, Option(min=1, metavar="VALUE", help="How many to print.")] = 20,
    sort: Annotated[
        str, Help("mean, deviation, upper (the interval's better end) or score.", metavar="BY")
    ] = "mean",
    csv: Annotated[Path | None, Help("Write every row that passes the filters.", metavar="FILE")] = None,
    force: Force = False,
    monomer: Annotated[list[str] | None, Help("By id, name or SMILES; repeat for more.", FILTERS)] = None,
    substructure: Annotated[str | None, Help("SMILES or SMARTS found in a monomer.", FILTERS)] = None,
    linkage: Annotated[str | None, Help(f"One of {', '.join(LINKAGES)}.", FILTERS)] = None,
    min_availability: Annotated[
        float, Help("From 0 to 1, or such as 80%.", FILTERS, parser=parse_fraction)
    ] = 0.0,
    min_pore: Annotated[float | None, Help("Narrowest estimated pore.", FILTERS, "NM")] = None,
    max_pore: Annotated[float | None, Help("Widest estimated pore.", FILTERS, "NM")] = None,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    lab: Reader,
) -> None:
    """Rank the whole library, and list the top monomers."""
    from coflab.report.terminal import candidate_views

    result = lab.open().screen_typed(
        monomers=monomer or (),
        substructure=substructure,
        linkage=linkage,
        min_availability=min_availability,
        min_pore=min_pore,
        max_pore=max_pore,
        sort=sort,
        csv=csv,
        model=model,
        seed=seed,
        scheduler=scheduler,
        force=force,
        top=min(top, limits.CANDIDATES),
    )
    data = None
    if lab.as_json:
        table = result.tabulate()
        # JSON has no NaN, so a missing number becomes None.
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        data = {"candidates": rows, **plain(result)}
    lab.emit(result, lambda screened: candidate_views.ranking(screened, top, csv), data)


def predict(
    amine: Annotated[
        str, Argument(metavar="AMINE", help="Its SMILES or name. Alone: an id, or a repeat unit with *.")
    ],
    aldehyde: Annotated[str | None, Argument(metavar="ALDEHYDE", help="Its SMILES or name.")] = None,
    *,
    conditions: AssayConditions,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    lab: Reader,
) -> None:
    """Predict any pair of monomers, under conditions that your values cover."""
    from coflab.report.terminal import candidate_views

    lab.emit(
        lab.open().predict(amine, aldehyde, model=model, seed=seed, **conditions.words),
        candidate_views.predicted,
    )


def validate(
    *,
    ablation: Annotated[bool, Help("Also score the paper's ladder of simpler models.")] = False,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    lab: Reader,
) -> None:
    """Cross-validate on your data: can the model be trusted yet?"""
    from coflab.report.terminal import model_views

    lab.emit(lab.open().validate(ablation=ablation, model=model, seed=seed), model_views.validated)


def explain(
    id: Annotated[str | None, Argument(metavar="ID", help="Default: the model overall.")] = None,
    *,
    svg: Annotated[
        Path | None, Help("Draw the ID's molecules, coloured by contribution.", metavar="FILE")
    ] = None,
    force: Force = False,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    lab: Reader,
) -> None:
    """Which groups, properties and conditions drive the predictions."""
    from coflab.report.terminal import model_views

    lab.emit(lab.open().explain(id, model=model, seed=seed, svg=svg, force=force), model_views.explained)


def demo(
    *,
    rounds: Annotated[int, Help("Rounds of 8 to run. One more is then left pending.")] = 5,
    seed: Annotated[int, Help("The same seed gives the same simulated campaign.")] = 0,
    quick_tests: Annotated[bool, Help("Run one with plates on a shelf of 24, as demo-quick.db.")] = False,
    folder: Annotated[Path, Help("Where demo.db and demo.html go.", metavar="DIR")] = Path(),
    force: Force = False,
    output: Output,
) -> None:
    """Run some rounds against a simulated lab, and write their report. No real campaign is touched."""
    from coflab.report.terminal import round_views
    from coflab.simulation.demo import run_demo

    result = run_demo(folder, rounds, seed, printing.progress, quick_tests=quick_tests, force=force)
    output.emit(result, round_views.demo)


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
    tier: Annotated[
        list[str] | None, Help("A quick test's results and cost; up to three.", metavar="COLUMN=COST")
    ] = None,
    minimize: Annotated[bool, Help("Look for the lowest value.")] = False,
    n: Annotated[int, Help("Experiments in a round, or their effort.")] = BATCH_SIZE,
    rounds: Annotated[int, Help("Rounds after the random first one.")] = 7,
    seeds: Annotated[int, Help("How many times to repeat.")] = 10,
    first_seed: Annotated[int, Help("Where the seeds start.")] = 0,
    method: Annotated[
        list[str] | None, Help("coflab, greedy, nets or random, or tiers with --tier; repeat for more.")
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
    from coflab.report.terminal import model_views

    result = Campaign.replay(
        table,
        target,
        smiles=smiles or (),
        numeric=numeric or (),
        maximize=not minimize,
        n=n,
        rounds=rounds,
        seeds=seeds,
        first_seed=first_seed,
        methods=method or (),
        noise=noise,
        tiers=tier or (),
        out=out,
        scheduler=scheduler,
        categorical=categorical or (),
        known=known or (),
        ranges=range,
        progress=printing.progress,
        force=force,
    )
    output.emit(result, model_views.replayed)
