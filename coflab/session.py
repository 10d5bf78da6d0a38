"""An open campaign, with every step of the loop as a method. The commands and `Campaign` both call these.

Steps import RDKit and torch where they use them, so that recording a value starts at once.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from coflab.arguments import File, Id, ReadingWords, several
from coflab.chem.linking.linkages import UNIT
from coflab.db.file import CampaignFile, check_free
from coflab.domain.reactions import read_reaction
from coflab.loop.assays import propose_assays, variations
from coflab.loop.bench import export_campaign
from coflab.loop.bench import retry as retrying
from coflab.loop.bench import status as progress
from coflab.loop.explain import explain as explaining
from coflab.loop.imports import importing
from coflab.loop.options import Settings
from coflab.loop.outputs import model_outputs, round_outputs, setup_outputs
from coflab.loop.predict import screen as screening
from coflab.loop.predict import show as candidate
from coflab.loop.predict import suggest as suggesting
from coflab.loop.propose import planning
from coflab.loop.propose import propose as opening
from coflab.loop.recipes import house_recipes
from coflab.loop.records import amend as corrections
from coflab.loop.records import raw_readings, remarks
from coflab.loop.records import record as recording
from coflab.loop.records.history import history
from coflab.loop.setup import decisions, objective_setup, pool_changes
from coflab.loop.setup.pool_changes import linkages
from coflab.loop.setup.stock import import_stock, set_stock, stock_entries
from coflab.loop.state.transactions import Transactions
from coflab.pool.candidates import Molecule
from coflab.pool.plan import Goals, Plan, Ranges
from coflab.progress import Track, untracked
from coflab.sheets.table.reading import Asked, parse_answers

if TYPE_CHECKING:
    import pandas as pd


class Session(Transactions):
    """Each method either stores all of its change, or raises `LabError` and stores nothing."""

    propose, pick, plan = opening.propose, opening.pick, planning.plan
    record, fail, bands = recording.record, recording.fail, recording.bands
    amend, retract, history = corrections.amend, corrections.retract, history
    confirm = remarks.confirm
    import_file, export = importing.import_file, export_campaign.export
    cancel, exclude, claim = decisions.cancel, decisions.exclude, decisions.claim
    retry, recipes, calibration = retrying.retry, house_recipes.recipes, raw_readings.calibration
    objectives, add_objective, remove_objective = (
        objective_setup.objectives,
        objective_setup.add_objective,
        objective_setup.remove_objective,
    )
    conditions = decisions.standard_conditions
    vary, assays = variations.vary, propose_assays.propose_assays
    add_monomers, add_candidates = pool_changes.add_monomers, pool_changes.add_candidates
    add, name, linkages = pool_changes.add, pool_changes.name, linkages
    rules = decisions.rules
    set_stock, import_stock = set_stock, import_stock
    show, predict, screen = candidate.show, candidate.predict, screening.screen_pool
    validate, suggest = explaining.validate, suggesting.suggest

    @classmethod
    def create(
        cls,
        path: File,
        pool: "pd.DataFrame | File | None" = None,
        smiles: Sequence[str] = (),
        numeric: Sequence[str] = (),
        maximize: bool = True,
        *,
        categorical: Sequence[str] = (),
        known: Sequence[str] = (),
        ranges: Ranges | None = None,
        objectives: Goals | None = None,
        monomers: File | Sequence[File] | None = None,
        skip_unusable: bool = False,
        reaction: str | None = None,
        user: str | None = None,
        progress: Track | None = None,
        **reading: Unpack[ReadingWords],
    ) -> "Session":
        """Start a campaign on the built-in library, on files of `monomers`, or on your own `pool`.

        `smiles`, `numeric`, `categorical` and `known` name a pool's columns. `ranges` gives each setting its
        ends, and `objectives` each result "max" or "min". An existing file is never overwritten.
        """
        from coflab.loop.state.transactions import start
        from coflab.pool.loading import draft

        asked, files = Asked(parse_answers(**reading)), [Path(one) for one in several(monomers)]
        check_free(Path(path))
        plan = Plan.of(smiles, numeric, categorical, known, ranges, objectives, maximize=maximize)
        drafted = draft(pool, plan, files, asked, skip_unusable=skip_unusable)
        if reaction is not None:
            drafted.problem.need_frameworks("reactions")
            drafted = drafted._replace(problem=replace(drafted.problem, reaction=read_reaction(reaction)))
        file = start(Path(path), drafted, user)
        file.watch()
        return cls(file, user, progress)

    @classmethod
    def open(cls, path: File, *, user: str | None = None, progress: Track | None = None) -> "Session":
        """`user` is noted on every change. `progress(steps, description)` may wrap each slow loop."""
        file = CampaignFile.open(Path(path))
        file.watch()
        return cls(file, user, progress)

    def opening_notes(self) -> list[str]:
        """What was noticed in the files that the campaign was started from."""
        return self.read().changes[1].why.splitlines()

    def monomers(self) -> list[Molecule]:
        """The library's monomers, or a pool's molecules."""
        pool = self.pool
        return [pool.molecule(monomer) for monomer in pool.monomers if monomer.role != UNIT]

    def stock(self) -> list[setup_outputs.StockEntry]:
        """What is known of the monomers' supply."""
        return stock_entries(self.read())

    def status(self) -> round_outputs.Status:
        """Counts, the best so far, and what is pending."""
        return replace(progress.status(self.read()), warnings=self.file.warnings())

    def explain(
        self,
        id: Id | None = None,
        *,
        model: str = Settings.model,
        seed: int | None = None,
        svg: File | None = None,
        force: bool = False,
    ) -> model_outputs.Explained:
        """The groups behind the predictions, overall or for one candidate, which `svg` draws in colour."""
        if svg is None:
            return explaining.explain(self, id, model=model, seed=seed)
        from coflab.report.attribution_svg import check_attribution_svg, write_attribution_svg

        check_attribution_svg(id, Path(svg), force=force)
        return write_attribution_svg(
            explaining.explain(self, id, model=model, seed=seed), Path(svg), force=force
        )

    def report(
        self,
        round: int | None = None,
        *,
        html: File | None = None,
        figures: File | None = None,
        force: bool = False,
    ) -> round_outputs.Report:
        """The campaign round by round. `html` writes it as one page, and `figures` into a folder."""
        snapshot = self.read()
        report = progress.report(snapshot, round)
        if html is not None or figures is not None:
            from coflab.report.html.publishing import publish

            written = publish(snapshot, self.track, round, _path(html), _path(figures), force=force)
            return replace(report, written=written)
        return report

    def sheet(
        self, path: File | None = None, *, round: int | None = None, scale: str = "30 mg", force: bool = False
    ) -> round_outputs.SheetWritten:
        """Write the bench sheet of the open round, for `scale` mg of COF or mmol of links."""
        from coflab.loop.bench.sheet_contents import write_sheet

        return write_sheet(self.read(), _path(path), round, str(scale), force=force)

    def template(self, path: File = "literature.xlsx", *, force: bool = False) -> list[Path]:
        """Write an empty table to fill from the literature, for `import_file` with a `source`."""
        from coflab.sheets.export import write_literature_template

        self.pool.problem.need_frameworks("literature templates")
        return write_literature_template(Path(path), self.pool.problem.reaction, force=force)

    def backup(self, path: File | None = None) -> Path:
        """Make a consistent copy, by default beside the campaign. Returns where it is."""
        return self.file.backup(_path(path))

    @staticmethod
    def replay(
        table: File,
        target: Goals,
        *,
        smiles: Sequence[str] = (),
        numeric: Sequence[str] = (),
        categorical: Sequence[str] = (),
        known: Sequence[str] = (),
        ranges: Ranges | None = None,
        maximize: bool = True,
        n: int = Settings.n,
        rounds: int = 7,
        seeds: int = 10,
        first_seed: int = 0,
        methods: Sequence[str] = (),
        noise: float = 0.0,
        out: File = "replay",
        scheduler: str | None = None,
        progress: Track | None = None,
        force: bool = False,
    ) -> model_outputs.Replayed:
        """Backtest the loop on a finished table. Runs are saved in `out`, and a second call resumes."""
        from coflab.simulation.replay import read_backtest, replay

        plan = Plan.of(smiles, numeric, categorical, known, ranges, target, maximize=maximize)
        backtest = read_backtest(Path(table), plan, n, rounds, noise)
        return replay(
            backtest,
            several(methods),
            first_seed,
            seeds,
            Path(out),
            scheduler,
            progress or untracked,
            force=force,
        )


def _path(path: File | None) -> Path | None:
    return None if path is None else Path(path)
