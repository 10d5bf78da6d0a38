"""Commands that ask the model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from coflab import limits
from coflab.chem.linking.linkages import LINKAGES
from coflab.commands.context import Reader, contracted
from coflab.commands.options import Assayed, Force, Id, ModelName, Scheduler, Seed
from coflab.loop.options import Help, Settings
from coflab.plain import plain
from coflab.report.terminal import candidates
from coflab.report.terminal import model as view

FILTERS = "Filters"


def show(id: Id, lab: Reader) -> None:
    """One COF: monomers, repeat unit, bands and records."""
    result = lab.open().show(id)
    lab.emit(result, candidates.shown, contracted(result))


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
    min_availability: Annotated[float, Help("From 0 to 1.", FILTERS)] = 0.0,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    lab: Reader,
) -> None:
    """Rank the whole library, and list the top monomers."""
    result = lab.open().screen(
        monomers=monomer or (), substructure=substructure, linkage=linkage, min_availability=min_availability,
        sort=sort, csv=csv, model=model, seed=seed, scheduler=scheduler, force=force,
        top=min(top, limits.CANDIDATES),
    )  # fmt: skip
    head = result.table
    rows = head.astype(object).where(head.notna(), None).to_dict("records")
    data = {"candidates": rows, **plain(result)}
    lab.emit(result, lambda screened: candidates.ranking(screened, top, csv), data)


def predict(
    amine: Annotated[
        str, Argument(metavar="AMINE", help="Its SMILES or name. Alone: an id, or a repeat unit with *.")
    ],
    aldehyde: Annotated[str | None, Argument(metavar="ALDEHYDE", help="Its SMILES or name.")] = None,
    *,
    under: Assayed,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    lab: Reader,
) -> None:
    """Predict any pair of monomers, under conditions that your values cover."""
    lab.emit(lab.open().predict(amine, aldehyde, model=model, seed=seed, **under.words), candidates.predicted)


def validate(
    *,
    ablation: Annotated[bool, Help("Also score the paper's ladder of simpler models.")] = False,
    model: ModelName = Settings.model,
    seed: Seed = 0,
    lab: Reader,
) -> None:
    """Cross-validate on your data: can the model be trusted yet?"""
    lab.emit(lab.open().validate(ablation=ablation, model=model, seed=seed), view.validated)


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
    lab.emit(lab.open().explain(id, model=model, seed=seed, svg=svg, force=force), view.explained)
