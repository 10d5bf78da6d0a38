"""`Campaign`: one open campaign, with every step of the loop as a method.

Scripts, the commands and the web pages all call these methods. Each hands its arguments to a function in
`coflab.loop`, which does the work. Start with `propose` and `record`.

A method imports its step on its first line. That says where to read on, and a command then loads only the
steps that it runs.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from coflab.arguments import (
    ConditionWords,
    File,
    Id,
    ImportWords,
    ReadingWords,
    Series,
    Track,
    Typed,
    several,
    untracked,
)
from coflab.chem.linkages import UNIT
from coflab.db.file import CampaignFile, check_free
from coflab.domain.reactions import read_reaction
from coflab.domain.recipes import SCREEN_SIZE, USUAL_NAME
from coflab.loop.round_settings import BATCH_SIZE, Settings
from coflab.loop.state.transactions import Transactions, start
from coflab.plain_values import Result, as_frame, field_as_frame, plain

if TYPE_CHECKING:
    import pandas as pd

    from coflab.loop.outputs.batch_outputs import Awaited, Batch, Picked, PlanProgress, Recipes
    from coflab.loop.outputs.characterisation_outputs import PatternReading, SpectrumReading, Structure
    from coflab.loop.outputs.model_outputs import (
        Explained,
        Predicted,
        Replayed,
        Screened,
        Shown,
        Suggested,
        Validated,
    )
    from coflab.loop.outputs.quick_outputs import Plates, Tiers
    from coflab.loop.outputs.record_outputs import (
        Audit,
        Calibrations,
        Confirmed,
        History,
        Imported,
        Recorded,
        Retracted,
        Retried,
    )
    from coflab.loop.outputs.round_outputs import Assays, Claimed, Report, SheetWritten, Status, Variations
    from coflab.loop.outputs.setup_outputs import (
        Bans,
        CandidatesAdded,
        Goals,
        Linkages,
        MonomersAdded,
        Names,
        Restored,
        Rules,
        StandardChange,
        Stocked,
        StockEntry,
    )
    from coflab.pool import declaration
    from coflab.pool.candidates import Molecule

# The columns that a table has even when it has no rows.
HISTORY_COLUMNS = ("id", "value", "bound")
AUDIT_COLUMNS = ("when", "who", "action", "what", "why")
SUGGESTION_COLUMNS = ("smiles", "partner", "predicted", "low", "high")
TIER_COLUMNS = ("name", "cost", "agreement")
STOCK_COLUMNS = (
    "id",
    "role",
    "abbreviation",
    "name",
    "smiles",
    "groups",
    "status",
    "price",
    "lead_days",
    "note",
)


class Campaign:
    """One campaign, kept in one SQLite file. Get one from `create` or `open`.

        campaign = Campaign.create("lab.db")
        batch = campaign.propose(8)
        campaign.record(batch["id"][0], 1250)

    Every method either stores all of its change, or raises `LabError` and stores nothing. Tables come back
    as DataFrames, with any remarks in `attrs["notes"]`, and everything else as a dict of plain values.
    An `id` may be an id such as "COF-343", monomers such as "TAPB+TFB", or a name. A `reason` is kept in the
    history, and a `dry_run` stores nothing.

    The commands and the pages draw dataclasses rather than plain values. They take those from a dict's
    `typed` attribute, or for a table from the method's sibling, such as `propose_typed`.
    """

    def __init__(self, transactions: Transactions) -> None:
        if not isinstance(transactions, Transactions):
            raise TypeError("Use Campaign.open(path) or Campaign.create(path).")
        self.transactions = transactions  # Reads snapshots of the file, and writes to it under a lock.

    def __repr__(self) -> str:
        return f"Campaign.open({str(self.path)!r})"

    # The loop: propose a batch, make it, and record what was measured.

    def propose(
        self,
        n: int | None = None,
        seed: int | None = None,
        *,
        dry_run: bool = False,
        effort: float | None = None,
        assays: int | None = None,
        model: str = Settings.model,
        acquisition: str = Settings.acquisition,
        explore: float | None = None,
        availability_weight: float = Settings.availability_weight,
        monomer_cost: float | None = None,
        experiments_left: int | None = None,
        in_stock_only: bool = False,
        max_new_monomers: int | None = None,
        budget: float | None = None,
        linkage: list[str] | None = None,
        novel_only: bool = False,
        min_pore: float | None = None,
        max_pore: float | None = None,
        keep: list[str] | None = None,
        without: list[str] | None = None,
        accept: str | None = None,
    ) -> pd.DataFrame:
        """Retrain the model, choose `n` candidates to make next, and store them as a new round.

        Args:
            n: How many candidates to propose, by default 8.
            seed: The same campaign and seed give the same batch.
            dry_run: Return the batch without storing it.
            effort: Instead of `n`, spend the effort of this many full experiments on those and on quick
                tests. Each row's `tier` then names its test, and is None for a full experiment.
            assays: Propose this many assays of powders that exist already, and no synthesis.
            model: "ensemble", or "nets" or "gp" alone.
            acquisition: The acquisition rule, such as "ucb", "logei" or "thompson".
            explore: UCB's weight on the standard deviation (the square root of beta), which other rules
                ignore. 0 only exploits, and None lets the model decide. Every eighth pick explores more.
            availability_weight: The weight on the chance that a COF forms and its monomers can be had.
            monomer_cost: The penalty for each monomer that is not on the shelf, in standard deviations.
            experiments_left: How many syntheses remain, counting these. By default it follows from `plan`.
            in_stock_only: Use only monomers that are on the shelf.
            max_new_monomers: The most monomers to buy.
            budget: The most to spend, at the prices of the stock list.
            linkage: Propose only these linkages.
            novel_only: Leave out COFs that are known to be published.
            min_pore: Propose only COFs whose estimated pore is at least this wide, in nm.
            max_pore: The same, for at most this wide.
            keep: Candidates that must be in the batch.
            without: Candidates that must not be in it.
            accept: The `attrs["draft"]` of a dry run with the same arguments. Exactly that batch is stored,
                or else the refusal says who has changed what since.

        Returns:
            A row for each proposal. `low` and `high` bound the 80% interval around `predicted`, and all three
            are NaN until there is a model.
        """
        settings = Settings(
            n=n,
            seed=seed,
            dry_run=dry_run,
            effort=effort,
            assays=assays,
            model=model,
            acquisition=acquisition,
            explore=explore,
            availability_weight=availability_weight,
            monomer_cost=monomer_cost,
            experiments_left=experiments_left,
            in_stock_only=in_stock_only,
            max_new_monomers=max_new_monomers,
            budget=budget,
            linkage=linkage,
            novel_only=novel_only,
            min_pore=min_pore,
            max_pore=max_pore,
            keep=keep,
            without=without,
            accept=accept,
        )
        if assays is None:
            frame = field_as_frame(self.propose_typed(settings), "batch")
        else:
            frame = field_as_frame(self.propose_assays_typed(settings), "assays")
        return frame.astype({"predicted": float, "low": float, "high": float})

    def propose_typed(self, settings: Settings) -> Batch:
        """Propose a batch of syntheses as `propose` does, and return the typed result."""
        from coflab.loop.propose.propose import propose

        return propose(self.transactions, settings)

    def propose_assays_typed(self, settings: Settings) -> Assays:
        """Propose assays as `propose(assays=...)` does, and return the typed result."""
        from coflab.loop.assays.propose_assays import propose_assays

        return propose_assays(self.transactions, settings)

    def record(
        self,
        id: Id,
        value: Typed | Mapping[str, Typed] = None,
        *,
        also: Mapping[str, Typed] | None = None,
        tier: str | None = None,
        recipe: str = "",
        pxrd: str = "",
        sample: str = "",
        note: str = "",
        plain_note: bool = False,
        cycle: int = 1,
        replicate: bool = False,
        confirm: bool = False,
        times: Series = None,
        h2o2: Series = None,
        volume: Typed = None,
        mass: Typed = None,
        made: Series = None,
        absorbance: Series = None,
        blank: Series = None,
        dilution: Series = None,
        calibration: str = "",
        leave_out: Series = None,
        wavelength: Typed = None,
        power: Typed = None,
        intensity: Typed = None,
        area: Typed = None,
        electrons: Typed = None,
        **conditions: Unpack[ConditionWords],
    ) -> Result[Recorded]:
        """Store what was measured for one candidate, and return the stored record.

        `value` is a number, or text such as "6.94 mmol/g/h", "1360 ± 30" or "<50". A rate with no unit is in
        µmol/h/g. Other properties go by name in `also`, or in a `value` that is a mapping or a Series.
        `sample` names the synthesis, `recipe` says how it was made, and `pxrd` how it came out. A `cycle`
        above 1 belongs to a recycling run.

        A raw assay may stand in for the value: `times` in min, `h2o2` or `made` in µM, `volume` in mL and
        `mass` in mg. An `absorbance`, with its `blank`, `dilution` and `calibration` curve, may stand in for
        the concentrations. With a `wavelength` in nm and a `power` in mW (or an `intensity` and an `area`),
        the apparent quantum yield is stored instead of the rate. One reading that is far off the line is left
        out with a warning, unless `leave_out` numbers others (from 1) or is "none".

        Conditions that are left out are the campaign's standard ones. Conditions in the `note` are used too,
        unless it is a `plain_note`. `replicate` accepts a repeat with the very same value, and `confirm`
        accepts a value that looks like a slip of unit.

        With a `tier`, the value is the result of that quick test, in its unit, or "no solid".
        """
        from coflab.loop.records.record import record

        result = record(
            self.transactions,
            id,
            value,
            also=also,
            tier=tier,
            recipe=recipe,
            pxrd=pxrd,
            sample=sample,
            note=note,
            plain_note=plain_note,
            cycle=cycle,
            replicate=replicate,
            confirm=confirm,
            times=times,
            h2o2=h2o2,
            volume=volume,
            mass=mass,
            made=made,
            absorbance=absorbance,
            blank=blank,
            dilution=dilution,
            calibration=calibration,
            leave_out=leave_out,
            wavelength=wavelength,
            power=power,
            intensity=intensity,
            area=area,
            electrons=electrons,
            **conditions,
        )
        return Result(result)

    def record_cycles(
        self,
        id: Id,
        rates: str | Sequence[float | str],
        *,
        also: Mapping[str, Typed] | None = None,
        recipe: str = "",
        pxrd: str = "",
        sample: str = "",
        note: str = "",
        plain_note: bool = False,
        replicate: bool = False,
        confirm: bool = False,
        **conditions: Unpack[ConditionWords],
    ) -> Result[Recorded]:
        """Store a whole recycling run: the rate of each cycle, from the first one on.

        `rates` is a list, or text such as "1500 1480 1390". The other arguments are those of `record`.
        """
        from coflab.loop.records.record import record_cycles

        result = record_cycles(
            self.transactions,
            id,
            rates,
            also=also,
            recipe=recipe,
            pxrd=pxrd,
            replicate=replicate,
            sample=sample,
            note=note,
            plain_note=plain_note,
            confirm=confirm,
            **conditions,
        )
        return Result(result)

    def fail(
        self,
        id: Id,
        reason: str = "",
        *,
        outcome: str | None = None,
        mishap: bool | None = None,
        recipe: str = "",
        sample: str = "",
        note: str = "",
    ) -> Result[Recorded]:
        """Store a failed synthesis. It is a status, and never counts as a rate of zero.

        `outcome` is a name such as "amorphous" or "no-solid", and `mishap` says whether it was an accident
        rather than the chemistry. Where they are left out, the words of the `reason` decide.
        """
        from coflab.loop.records.record import fail

        result = fail(
            self.transactions,
            id,
            reason,
            outcome=outcome,
            mishap=mishap,
            recipe=recipe,
            sample=sample,
            note=note,
        )
        return Result(result)

    def import_file(
        self,
        path: File,
        *,
        source: str | None = None,
        column: str | None = None,
        amend: bool = False,
        replicate: bool = False,
        confirm: bool = False,
        grow: bool = False,
        forget: bool = False,
        dry_run: bool = False,
        reason: str = "",
        calibration: str = "",
        **reading: Unpack[ImportWords],
    ) -> Result[Imported]:
        """Store the results in a spreadsheet: this lab's own, or with `source` those of another.

        A sheet that has grown may be imported again. A row whose value has changed is refused, unless `amend`
        takes it as a correction or `replicate` as a further assay. `column` names the result column, `grow`
        adds unknown rows to your own pool, and `forget` drops what was said earlier about how to read this
        file.

        With a `tier` or a `plate`, the file holds quick results: a list, or a plate reader's grid.
        """
        from coflab.loop.imports.importing import import_file
        from coflab.loop.quick_tests.importing_tests import import_tests, is_of_quick_tests, reading_words

        if is_of_quick_tests(self.transactions, path, reading, source):
            tests = import_tests(
                self.transactions,
                path,
                column=column,
                amend=amend,
                replicate=replicate,
                confirm=confirm,
                dry_run=dry_run,
                reason=reason,
                calibration=calibration,
                **reading,
            )
            return Result(tests)
        result = import_file(
            self.transactions,
            path,
            source=source,
            column=column,
            amend=amend,
            replicate=replicate,
            confirm=confirm,
            grow=grow,
            forget=forget,
            dry_run=dry_run,
            reason=reason,
            calibration=calibration,
            **reading_words(reading),
        )
        return Result(result)

    def status(self) -> Result[Status]:
        """Return the campaign's counts, the best candidate so far, and what is pending."""
        from coflab.loop.bench.status import status

        found = status(self.transactions.read())
        return Result(replace(found, warnings=self.transactions.file.warnings()))

    def report(
        self,
        round: int | None = None,
        *,
        html: File | None = None,
        figures: File | None = None,
        force: bool = False,
        cofs: Id | Sequence[Id] | None = None,
    ) -> Result[Report]:
        """Return what was proposed, predicted and measured in each round, or in one `round`.

        `html` writes the report as one page, and `figures` writes its figures into a folder. `force`
        overwrites files that were edited or are not from coflab. The folder also gets the figures and tables
        for a paper on the `cofs`, by default the best few and any others that were studied further.
        """
        from coflab.loop.bench.status import report

        snapshot = self.transactions.read()
        result = report(snapshot, round)
        if isinstance(cofs, int):
            chosen = [cofs]
        else:
            chosen = several(cofs)
        if html is not None or figures is not None or chosen:
            from coflab.report.html.publishing import publish

            written, paper = publish(
                self.transactions, snapshot, round, _path(html), _path(figures), cofs=chosen, force=force
            )
            result = replace(result, written=written, paper=paper)
        return Result(result)

    # Starting a campaign, and opening one.

    @classmethod
    def create(
        cls,
        path: File,
        pool: pd.DataFrame | File | None = None,
        smiles: Sequence[str] = (),
        numeric: Sequence[str] = (),
        maximize: bool = True,  # noqa: FBT001, FBT002 (released as positional)
        *,
        categorical: Sequence[str] = (),
        known: Sequence[str] = (),
        ranges: declaration.Ranges | None = None,
        objectives: declaration.Goals | None = None,
        monomers: File | Sequence[File] | None = None,
        skip_unusable: bool = False,
        reaction: str | None = None,
        user: str | None = None,
        progress: Track | None = None,
        **reading: Unpack[ReadingWords],
    ) -> Self:
        """Start a campaign on the built-in library, on files of `monomers`, or on your own `pool`.

        `smiles`, `numeric`, `categorical` and `known` name a pool's columns. `ranges` gives each continuous
        setting its two ends, and `objectives` gives each result "max" or "min". `user` and `progress` are as
        in `open`. An existing file is never overwritten.
        """
        from coflab.pool.declaration import Plan
        from coflab.pool.loading import draft
        from coflab.sheets.table.questions import ReadingOptions, parse_answers

        asked = ReadingOptions(parse_answers(**reading))
        monomer_files = [Path(file) for file in several(monomers)]
        check_free(Path(path))
        plan = Plan.of(smiles, numeric, categorical, known, ranges, objectives, maximize=maximize)
        drafted = draft(pool, plan, monomer_files, asked, skip_unusable=skip_unusable)
        if reaction is not None:
            drafted.problem.need_frameworks("reactions")
            drafted = drafted._replace(problem=replace(drafted.problem, reaction=read_reaction(reaction)))
        file = start(Path(path), drafted, user)
        file.watch()
        return cls(Transactions(file, user, progress))

    @classmethod
    def open(
        cls, path: File, *, user: str | None = None, progress: Track | None = None, warn: bool = True
    ) -> Self:
        """Open an existing campaign.

        `user` is noted on every change, and `progress(steps, description)` may wrap each slow loop. Signs
        that a sync client has lost records are issued as warnings, unless `warn` is false.
        """
        file = CampaignFile.open(Path(path))
        file.watch()
        if warn:
            for warning in [*file.news, *file.warnings()]:
                warnings.warn(warning.removeprefix("Warning: "), stacklevel=2)
        return cls(Transactions(file, user, progress))

    @property
    def path(self) -> Path:
        """The campaign's SQLite file."""
        return self.transactions.file.path

    def opening_notes(self) -> list[str]:
        """Return what was noticed in the files that the campaign was started from."""
        return self.transactions.read().changes[1].why.splitlines()

    # Work at the bench.

    def sheet(
        self, path: File | None = None, *, round: int | None = None, scale: str = "30 mg", force: bool = False
    ) -> Result[SheetWritten]:
        """Write the bench sheet of a round, by default the latest with anything pending.

        The amounts are worked out for a `scale` in mg of COF, or in mmol of links.
        """
        from coflab.loop.bench.sheet_contents import write_sheet

        return Result(write_sheet(self.transactions.read(), _path(path), round, str(scale), force=force))

    def plate(
        self,
        number: int | None = None,
        *,
        tier: str | None = None,
        format: str | int | None = None,
        reference: Id | None = None,
        references: int | None = None,
        blanks: int | None = None,
        add: Sequence[Id] | None = None,
        seed: int | None = None,
        scale: Typed = None,
        concentration: Typed = None,
        sheet: File | None = None,
        dry_run: bool = False,
        force: bool = False,
    ) -> Result[Plates]:
        """Lay the pending quick tests out on plates, or return plate `number` or those that wait to be read.

        `format` is 96, 48, 24, "rack" or such as "5x10". Each plate has `blanks` blank wells and `references`
        wells of the `reference`, and `add` names further candidates to test. The volumes follow from one
        well's `scale` and the stocks' `concentration`. `sheet` writes a workbook to print and fill in.
        """
        from coflab.loop.quick_tests.plating import Layout, plate

        layout = Layout(
            format=format,
            seed=seed,
            reference=reference,
            references=references,
            blanks=blanks,
            add=add,
            scale=scale,
            concentration=concentration,
        )
        result = plate(
            self.transactions, number, tier, layout, sheet=_path(sheet), dry_run=dry_run, force=force
        )
        return Result(result)

    def discard_plate(self, number: int, *, reason: str = "") -> Result[Plates]:
        """Give a plate up and retract its results, so that its tests can go on another."""
        from coflab.loop.quick_tests.plating import discard

        return Result(discard(self.transactions, number, reason=reason))

    def pick(self, id: Id, *, reason: str = "") -> Result[Picked]:
        """Add your own choice to the latest round, and return what the model expects of it."""
        from coflab.loop.propose.propose import pick

        return Result(pick(self.transactions, id, reason=reason))

    def claim(self, *ids: Id, release: bool = False, force: bool = False) -> pd.DataFrame:
        """Put your name on pending candidates, or `release` them. `force` overrules another's claim."""
        result = self.claim_typed(*ids, release=release, force=force)
        return as_frame(result)

    def cancel(
        self,
        *ids: Id,
        round: int | None = None,
        all: bool = False,
        tier: str | None = None,
        reason: str = "",
        force: bool = False,
    ) -> pd.DataFrame:
        """Cancel the pending work of some candidates, of one `round`, or `all` of it.

        Returns the syntheses, assays and recipes that were cancelled. They can be proposed again. Work that
        someone else has claimed is refused, naming them, unless you `force` it. A `tier` keeps it to those
        quick tests, which are otherwise cancelled with the rest.
        """
        result = self.cancel_typed(*ids, round=round, all=all, tier=tier, reason=reason, force=force)
        return as_frame(result)

    def retry(
        self, id: Id, *, reason: str = "", n: int = SCREEN_SIZE, dry_run: bool = False
    ) -> Result[Retried]:
        """Let a candidate that failed be proposed again, and lay out `n` other recipes for a COF."""
        from coflab.loop.bench.retry import retry

        return Result(retry(self.transactions, id, reason=reason, n=n, dry_run=dry_run))

    def bands(
        self,
        id: Id,
        *,
        cb: Typed = None,
        vb: Typed = None,
        gap: Typed = None,
        reference: str | None = None,
        ph: Typed = None,
        computed: bool = False,
        sample: str = "",
        note: str = "",
    ) -> Result[Recorded]:
        """Store a COF's band edges, `cb` and `vb`, or its band `gap`.

        The `reference` of the edges is NHE, RHE (with `ph`), Ag/AgCl, SCE or vacuum. `computed` marks values
        from DFT, which are on a scale of their own.
        """
        from coflab.loop.records.record import bands

        result = bands(
            self.transactions,
            id,
            cb=cb,
            vb=vb,
            gap=gap,
            reference=reference,
            ph=ph,
            computed=computed,
            sample=sample,
            note=note,
        )
        return Result(result)

    def pxrd(
        self,
        id: Id,
        file: File | None = None,
        *,
        sample: str = "",
        confirm: bool = False,
        verdict: str | None = None,
        wavelength: Typed = None,
        column: str | int | None = None,
        record: int | None = None,
        note: str = "",
        plot: File | None = None,
        force: bool = False,
        dry_run: bool = False,
    ) -> Result[PatternReading]:
        """Keep the powder pattern in a `file`, and suggest a verdict from the COF's simulated patterns.

        With no file it takes the latest stored pattern, or the one with that `record` number. `confirm`
        grades the sample by the suggestion, and `verdict` by your own. `wavelength` is in Å or names an
        anode, `column` picks the readings of a table, and `plot` draws the overlay in a file.
        """
        from coflab.loop.characterisation.patterns import pxrd
        from coflab.report.scan_files import check_plot, with_plot

        check_plot(plot, force=force)
        result = pxrd(
            self.transactions,
            id,
            file,
            sample=sample,
            confirm=confirm,
            verdict=verdict,
            wavelength=wavelength,
            column=column,
            record=record,
            note=note,
            dry_run=dry_run,
        )
        return Result(with_plot(result, plot, force=force))

    def uvvis(
        self,
        id: Id,
        file: File | None = None,
        *,
        sample: str = "",
        confirm: bool = False,
        transition: str | None = None,
        fit: str | Sequence[float] | None = None,
        signal: str | None = None,
        column: str | int | None = None,
        record: int | None = None,
        note: str = "",
        plot: File | None = None,
        force: bool = False,
        dry_run: bool = False,
    ) -> Result[SpectrumReading]:
        """Keep the UV-vis spectrum in a `file`, and suggest a gap from its Tauc plot. `confirm` records it.

        `transition` is "direct" or "indirect", `fit` is the range in eV or "auto", and `signal` says what the
        readings are, such as "reflectance". The other arguments are those of `pxrd`.
        """
        from coflab.loop.characterisation.spectra import uvvis
        from coflab.report.scan_files import check_plot, with_plot

        check_plot(plot, force=force)
        result = uvvis(
            self.transactions,
            id,
            file,
            sample=sample,
            confirm=confirm,
            transition=transition,
            fit=fit,
            signal=signal,
            column=column,
            record=record,
            note=note,
            dry_run=dry_run,
        )
        return Result(with_plot(result, plot, force=force))

    # Listing, correcting and copying the records.

    def history(
        self,
        id: Id | None = None,
        *,
        all: bool = False,
        source: str | None = None,
        controls: bool = False,
        properties: bool = False,
        tier: str | None = None,
        find: str | None = None,
    ) -> pd.DataFrame:
        """List this lab's live measurements, of one candidate or of every one.

        `controls` and `properties` list those records instead, `source` lists the rows imported from that
        source, `tier` lists those quick results, and `all` lists every change with who made it and why.
        `find` lists the changes that have all its words, in a name, a sample, a note or a reason.
        """
        from coflab.loop.outputs.record_outputs import Audit

        result = self.history_typed(
            id, all=all, source=source, controls=controls, properties=properties, tier=tier, find=find
        )
        if isinstance(result, Audit):
            return as_frame(result.entries, result.about, AUDIT_COLUMNS)
        return as_frame(result.entries, result.about, HISTORY_COLUMNS)

    def amend(
        self,
        id: Id | None = None,
        value: Typed = None,
        *,
        record: int | None = None,
        reason: str = "",
        move_to: Id | None = None,
        sample: str | None = None,
        note: str | None = None,
        plain_note: bool = False,
        cycle: int | None = None,
        property: str | None = None,
        tier: str | None = None,
        recipe: str | None = None,
        pxrd: str | None = None,
        outcome: str | None = None,
        times: Series = None,
        h2o2: Series = None,
        volume: Typed = None,
        mass: Typed = None,
        made: Series = None,
        absorbance: Series = None,
        blank: Series = None,
        dilution: Series = None,
        calibration: str | None = None,
        leave_out: Series = None,
        cb: Typed = None,
        vb: Typed = None,
        gap: Typed = None,
        reference: str | None = None,
        whole_sample: bool = False,
        restore: bool = False,
        confirm: bool = False,
        version: int | None = None,
        **conditions: Unpack[ConditionWords],
    ) -> Result[Recorded]:
        """Correct the fields of a record that you give, and keep its old version in the history.

        If the candidate has several, `record` (its number in `history`), `property` or `tier` says which. The
        fields are those of `record`, `fail` and `bands`, and "" clears one. `move_to` gives the record to
        another candidate, with the rest of its sample if `whole_sample`. `restore` undoes a retraction.

        If you pass the `version` that you looked at, only what differs from it counts as your correction.
        Whatever others have changed since stays, and a field that you both changed is refused.
        """
        from coflab.loop.records.amend import amend
        from coflab.loop.records.quick_records import record_of

        fields = {
            "value": value,
            "move_to": move_to,
            "sample": sample,
            "note": note,
            "cycle": cycle,
            "recipe": recipe,
            "pxrd": pxrd,
            "outcome": outcome,
            "times": times,
            "h2o2": h2o2,
            "volume": volume,
            "mass": mass,
            "made": made,
            "absorbance": absorbance,
            "blank": blank,
            "dilution": dilution,
            "calibration": calibration,
            "leave_out": leave_out,
            "cb": cb,
            "vb": vb,
            "gap": gap,
            "reference": reference,
            **conditions,
        }
        result = amend(
            self.transactions,
            id,
            fields,
            record=record_of(self.transactions, id, record, tier),
            property=property,
            reason=reason,
            plain_note=plain_note,
            whole_sample=whole_sample,
            restore=restore,
            confirm=confirm,
            version=version,
        )
        return Result(result)

    def confirm(
        self,
        id: Id | None = None,
        *,
        record: int | None = None,
        all: bool = False,
        reason: str = "",
        version: int | None = None,
    ) -> Result[Confirmed]:
        """Accept values that look like slips: those of one candidate, one `record`, or `all`."""
        from coflab.loop.records.remarks import confirm

        result = confirm(self.transactions, id, record=record, all=all, reason=reason, version=version)
        return Result(result)

    def retract(
        self,
        id: Id | None = None,
        *,
        record: int | None = None,
        source: str | None = None,
        reason: str = "",
        property: str | None = None,
        along: str | Sequence[str] | None = None,
        tier: str | None = None,
        version: int | None = None,
    ) -> Result[Retracted]:
        """Withdraw a record, or every row of an outside `source`. It stays in the full history.

        `along` names what goes with it: its later "cycles", its "grade", the "properties" entered with it,
        the "pending" work that it led to, or "all". The result lists what `stays`. `record`, `property`
        and `tier` are as in `amend`. With a `version`, it is refused if someone has changed the record since.
        """
        from coflab.loop.records.amend import retract
        from coflab.loop.records.quick_records import record_of

        result = retract(
            self.transactions,
            id,
            record=record_of(self.transactions, id, record, tier),
            source=source,
            reason=reason,
            property=property,
            along=along,
            version=version,
        )
        return Result(result)

    def export(self, path: File, *, force: bool = False) -> list[Path]:
        """Write the whole campaign as an xlsx workbook or as CSV files, and return their paths."""
        from coflab.loop.bench.export_campaign import export

        return export(self.transactions, path, force=force)

    def template(self, path: File = "literature.xlsx", *, force: bool = False) -> list[Path]:
        """Write an empty table to fill from the literature, for `import_file` with a `source`."""
        from coflab.sheets.writing import write_literature_template

        problem = self.transactions.pool.problem
        problem.need_frameworks("literature templates")
        return write_literature_template(Path(path), problem.reaction, force=force)

    def backup(self, path: File | None = None) -> Path:
        """Make a consistent copy of the campaign, by default beside it, and return the copy's path."""
        return self.transactions.file.backup(_path(path))

    @staticmethod
    def restore(
        path: File, *, backup: File, user: str | None = None, dry_run: bool = False, reason: str = ""
    ) -> Result[Restored]:
        """Put a `backup` in the place of the campaign at `path`, which may be damaged or missing.

        What was there is kept beside it, and the result's `kept` says where. Whoever has the campaign open
        goes on with the restored one.
        """
        from coflab.loop.setup.restoring import restore

        return Result(restore(Path(path), Path(backup), user, dry_run=dry_run, reason=reason))

    # Asking the model.

    def show(self, id: Id) -> Result[Shown]:
        """Return one candidate's structure, bands, state and records."""
        from coflab.loop.predict.show import show

        return Result(show(self.transactions, id))

    def structure(
        self,
        id: Id,
        *,
        stacking: str = "AA",
        net: str | None = None,
        cif: File | None = None,
        force: bool = False,
    ) -> Result[Structure]:
        """Build an idealised model of a 2D COF, and return its cell, pore and reflections for Cu Kα.

        `stacking` is "AA" (eclipsed) or "AB" (staggered). `net` chooses between sql and kgm where the
        monomers can form both. `cif` is a file to write the structure to.
        """
        from coflab.loop.crystal_structure import structure

        return Result(structure(self.transactions, id, stacking=stacking, net=net, cif=cif, force=force))

    def predict(
        self,
        amine: Id,
        aldehyde: str | None = None,
        *,
        model: str = Settings.model,
        seed: int | None = None,
        **conditions: Unpack[ConditionWords],
    ) -> Result[Predicted]:
        """Predict the COF of any two monomers, under the standard conditions or those given.

        Given alone, the first argument is an id, a name or a repeat unit.
        """
        from coflab.loop.predict.show import predict

        result = predict(self.transactions, amine, aldehyde, model=model, seed=seed, **conditions)
        return Result(result)

    def screen(
        self,
        *,
        monomers: Sequence[str] = (),
        substructure: str | None = None,
        linkage: str | None = None,
        min_availability: float = 0.0,
        min_pore: float | None = None,
        max_pore: float | None = None,
        sort: str = "mean",
        csv: File | None = None,
        model: str = Settings.model,
        seed: int | None = None,
        scheduler: str | None = None,
        force: bool = False,
        top: int | None = None,
    ) -> pd.DataFrame:
        """Rank every candidate that passes the filters.

        `attrs["top_monomers"]` has the best monomers of each role. With `top`, only that many rows come back,
        and a very large library is searched rather than scored in full, unless a `csv` of every row is asked
        for. `scheduler` is the address of a Dask cluster to run on.
        """
        result = self.screen_typed(
            monomers=monomers,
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
            top=top,
        )
        table = result.tabulate()
        table.attrs = plain(result)
        return table

    def validate(
        self, *, ablation: bool = False, model: str = Settings.model, seed: int | None = None
    ) -> Result[Validated]:
        """Cross-validate on the campaign's data, in groups, and say whether to trust the model.

        `ablation` also scores a series of simpler models.
        """
        from coflab.loop.explain.explain import validate

        return Result(validate(self.transactions, ablation=ablation, model=model, seed=seed))

    def explain(
        self,
        id: Id | None = None,
        *,
        model: str = Settings.model,
        seed: int | None = None,
        svg: File | None = None,
        force: bool = False,
    ) -> Result[Explained]:
        """Return the groups, properties and conditions behind the predictions, overall or for one candidate.

        `svg` draws that candidate's molecules to a file, coloured by their contributions.
        """
        from coflab.loop.explain.explain import explain

        if svg is None:
            return Result(explain(self.transactions, id, model=model, seed=seed))
        from coflab.report.attribution_svg import check_attribution_svg, write_attribution_svg

        check_attribution_svg(id, Path(svg), force=force)
        explained = explain(self.transactions, id, model=model, seed=seed)
        return Result(write_attribution_svg(explained, Path(svg), force=force))

    def suggest(self, n: int = 5, *, model: str = Settings.model, seed: int | None = None) -> pd.DataFrame:
        """Suggest `n` monomers that are not in the library, each with its best partner among yours."""
        result = self.suggest_typed(n, model=model, seed=seed)
        return field_as_frame(result, "suggestions", SUGGESTION_COLUMNS)

    @staticmethod
    def replay(
        table: File,
        target: declaration.Goals,
        *,
        smiles: Sequence[str] = (),
        numeric: Sequence[str] = (),
        categorical: Sequence[str] = (),
        known: Sequence[str] = (),
        ranges: declaration.Ranges | None = None,
        maximize: bool = True,
        n: int = BATCH_SIZE,
        rounds: int = 7,
        seeds: int = 10,
        first_seed: int = 0,
        methods: Sequence[str] = (),
        noise: float = 0.0,
        tiers: Mapping[str, Typed] | Sequence[str] = (),
        out: File = "replay",
        scheduler: str | None = None,
        progress: Track | None = None,
        force: bool = False,
    ) -> Result[Replayed]:
        """Backtest the loop on a finished `table`, whose `target` columns hold the results.

        The columns are described as in `create`. Each of the `methods` runs once for each seed: a random
        first batch of `n`, and then `rounds` more. The runs are saved in `out`, and a second call resumes.

        `tiers` gives up to three columns of quick results their costs, as in {"plate": 0.1}. The method
        "tiers" then spends an effort of `n` a round on those too. Only full experiments count as finds.
        """
        from coflab.pool.declaration import Plan
        from coflab.simulation.replay import read_backtest, replay

        plan = Plan.of(smiles, numeric, categorical, known, ranges, target, maximize=maximize)
        backtest = read_backtest(Path(table), plan, n, rounds, noise, tiers)
        track = progress or untracked
        result = replay(
            backtest, several(methods), first_seed, seeds, Path(out), scheduler, track, force=force
        )
        return Result(result)

    # What is optimised, and how it is measured.

    def objectives(self) -> pd.DataFrame:
        """List the goals and thresholds. A bare value given to `record` belongs to the first."""
        result = self.objectives_typed()
        return field_as_frame(result, "objectives")

    def add_objective(
        self,
        name: str,
        *,
        unit: str | None = None,
        minimize: bool = False,
        at_least: Typed = None,
        at_most: Typed = None,
        reason: str = "",
    ) -> pd.DataFrame:
        """Make a property a goal, or with `at_least` or `at_most` a threshold, and list them all.

        An objective that exists already is set afresh.
        """
        result = self.add_objective_typed(
            name, unit=unit, minimize=minimize, at_least=at_least, at_most=at_most, reason=reason
        )
        return field_as_frame(result, "objectives")

    def remove_objective(self, name: str, *, reason: str = "") -> pd.DataFrame:
        """Stop optimising a property, and list the objectives that remain. Its values stay."""
        result = self.remove_objective_typed(name, reason=reason)
        return field_as_frame(result, "objectives")

    def tiers(self) -> pd.DataFrame:
        """List the kinds of quick test, each with its cost and its `agreement` with full experiments."""
        return field_as_frame(self.tiers_typed(), "tiers", TIER_COLUMNS)

    def add_tier(self, name: str, cost: Typed, *, unit: str | None = None, reason: str = "") -> pd.DataFrame:
        """Declare a cheaper, rougher test of the first objective, or give one a new cost, and list them all.

        `cost` is a share of one full experiment's, below 1, and `unit` is that of the test's results.
        """
        result = self.add_tier_typed(name, cost=cost, unit=unit, reason=reason)
        return field_as_frame(result, "tiers", TIER_COLUMNS)

    def remove_tier(self, name: str, *, reason: str = "") -> pd.DataFrame:
        """Stop using a quick test, cancel what is pending of it, and list the rest. Its results stay."""
        return field_as_frame(self.remove_tier_typed(name, reason=reason), "tiers", TIER_COLUMNS)

    def plan(self, experiments: int | None = None, *, clear: bool = False) -> Result[PlanProgress]:
        """Return the plan, after setting how many `experiments` it has in all or after you `clear` it.

        The number includes those made so far. The last rounds of a plan explore less.
        """
        from coflab.loop.propose.experiment_plan import plan

        return Result(plan(self.transactions, experiments, clear=clear))

    def conditions(
        self,
        *,
        reset: bool = False,
        clear: Sequence[str] = (),
        dry_run: bool = False,
        reason: str = "",
        **conditions: Unpack[ConditionWords],
    ) -> Result[StandardChange]:
        """Return the standard assay conditions, after changing any that are given.

        `clear` names conditions to unset, and `reset` starts again from the reaction's usual ones. The
        result's `notes` say what the change does to the values that count and to the best so far.
        """
        from coflab.loop.setup.standard import standard_conditions

        result = standard_conditions(
            self.transactions, reset=reset, clear=clear, dry_run=dry_run, reason=reason, **conditions
        )
        return Result(result)

    def vary(
        self, name: str | None = None, *values: Typed, fix: bool = False, reason: str = ""
    ) -> Result[Variations]:
        """Let proposed assays try these values of a condition, or a range such as "3..9".

        `fix` holds the condition at the standard again. With no arguments, this only lists what may vary.
        """
        from coflab.loop.assays.variations import vary

        return Result(vary(self.transactions, name, *values, fix=fix, reason=reason))

    def recipes(
        self,
        *,
        linkage: Sequence[str] = (),
        name: str = USUAL_NAME,
        set: str | None = None,
        remove: bool = False,
    ) -> Result[Recipes]:
        """List the recipes, after you `set` or `remove` the house recipe `name` for each `linkage`."""
        from coflab.loop.recipes import recipes

        result = recipes(self.transactions, linkage=linkage, name=name, set=set, remove=remove)
        return Result(result)

    def calibration(
        self,
        name: str = "",
        *,
        standards: Series = None,
        absorbance: Series = None,
        file: File | None = None,
        slope: Typed = None,
        intercept: Typed = None,
        wavelength: Typed = None,
        reason: str = "",
    ) -> Result[Calibrations]:
        """List the curves that turn an absorbance into a concentration, after storing one if it is given.

        A curve comes from `standards` in µM with their `absorbance`, from a `file` of those, or from a
        `slope` per µM.
        """
        from coflab.loop.records.raw_readings import calibration

        result = calibration(
            self.transactions,
            name,
            standards=standards,
            absorbance=absorbance,
            file=file,
            slope=slope,
            intercept=intercept,
            wavelength=wavelength,
            reason=reason,
        )
        return Result(result)

    # The candidates, and the monomers that they are made from.

    def add(
        self,
        *monomers: Id,
        linkage: str | None = None,
        name: str | None = None,
        ratio: str | None = None,
        repeat_unit: str | None = None,
    ) -> Result[Shown]:
        """Find or create the COF of these monomers, or of a `repeat_unit`, and return it as `show` does.

        New monomers join the library.
        """
        from coflab.loop.setup.pool_changes import add

        result = add(
            self.transactions, *monomers, linkage=linkage, name=name, ratio=ratio, repeat_unit=repeat_unit
        )
        return Result(result)

    def name(
        self, subject: Id | None = None, name: str | None = None, *, forget: str | None = None
    ) -> Result[Names]:
        """Give a COF or a monomer a `name`, or `forget` one. With no arguments, only list the names."""
        from coflab.loop.setup import pool_changes

        return Result(pool_changes.name(self.transactions, subject, name, forget=forget))

    def linkages(self, *, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Result[Linkages]:
        """List the linkages, after changing which of them `propose` draws on by default."""
        from coflab.loop.setup.pool_changes import linkages

        return Result(linkages(self.transactions, add=add, remove=remove))

    def rules(self, *, off: Sequence[str] = (), on: Sequence[str] = (), reason: str = "") -> Result[Rules]:
        """List the rules that keep unsound COFs out of batches, after switching some `off` or `on`."""
        from coflab.loop.setup.decisions import rules

        return Result(rules(self.transactions, off=off, on=on, reason=reason))

    def exclude(
        self,
        id: Id | None = None,
        *,
        monomer: str | None = None,
        substructure: str | None = None,
        lift: bool = False,
        reason: str = "",
    ) -> Result[Bans]:
        """Ban a candidate, a monomer, a pool's label or a substructure, or `lift` the ban.

        With none of them named, this only lists the bans.
        """
        from coflab.loop.setup.decisions import exclude

        result = exclude(
            self.transactions, id, monomer=monomer, substructure=substructure, lift=lift, reason=reason
        )
        return Result(result)

    def monomers(self) -> pd.DataFrame:
        """List the library's monomers, or the molecules of your own pool."""
        return as_frame(self.monomers_typed())

    def add_monomers(
        self,
        smiles: str | None = None,
        *,
        name: str = "",
        abbreviation: str = "",
        file: File | Sequence[File] | None = None,
        skip_unusable: bool = False,
        **reading: Unpack[ReadingWords],
    ) -> Result[MonomersAdded]:
        """Add one monomer, by SMILES or name, or a `file` of them.

        Their pairs get new ids, and no existing id changes.
        """
        from coflab.loop.setup.pool_changes import add_monomers

        result = add_monomers(
            self.transactions,
            smiles,
            name=name,
            abbreviation=abbreviation,
            file=file,
            skip_unusable=skip_unusable,
            **reading,
        )
        return Result(result)

    def add_candidates(
        self, pool: pd.DataFrame | File, **reading: Unpack[ReadingWords]
    ) -> Result[CandidatesAdded]:
        """Add the rows of a table to your own pool, and report those that it has already."""
        from coflab.loop.setup.pool_changes import add_candidates

        return Result(add_candidates(self.transactions, pool, **reading))

    def stock(self) -> pd.DataFrame:
        """List what is known of the monomers' supply: their status, price and lead time."""
        return as_frame(self.stock_typed(), columns=STOCK_COLUMNS)

    def set_stock(
        self,
        *monomers: str,
        status: str | None = None,
        price: Typed = None,
        lead_time: Typed = None,
        note: str = "",
        clear: Sequence[str] = (),
    ) -> Result[Stocked]:
        """Give monomers the `status` "shelf", "buy", "make" or "unavailable", a price or a lead time.

        Whatever is left out stays as it was. `clear` names what to take off: "price", "lead_time" or "note".
        """
        from coflab.loop.setup.stock import set_stock

        result = set_stock(
            self.transactions,
            *monomers,
            status=status,
            price=price,
            lead_time=lead_time,
            note=note,
            clear=clear,
        )
        return Result(result)

    def remove_stock(self, *monomers: str) -> Result[Stocked]:
        """Take monomers off the stock list, so that their supply is estimated again."""
        from coflab.loop.setup.stock import remove_stock

        return Result(remove_stock(self.transactions, *monomers))

    def import_stock(
        self,
        path: File,
        *,
        dry_run: bool = False,
        skip_unknown: bool = False,
        status: str | None = None,
        forget: bool = False,
        **reading: Unpack[ReadingWords],
    ) -> Result[Stocked]:
        """Read an inventory of bottles. Monomers that it does not mention keep their entries.

        `status` applies to the rows that do not give their own, and `skip_unknown` passes over chemicals that
        are not known monomers.
        """
        from coflab.loop.setup.stock import import_stock

        result = import_stock(
            self.transactions,
            path,
            dry_run=dry_run,
            skip_unknown=skip_unknown,
            status=status,
            forget=forget,
            **reading,
        )
        return Result(result)

    # The tables above as typed results, for the commands and the pages.

    def claim_typed(self, *ids: Id, release: bool = False, force: bool = False) -> list[Claimed]:
        """Do what `claim` does, and return the typed result."""
        from coflab.loop.setup.decisions import claim

        return claim(self.transactions, *ids, release=release, force=force)

    def cancel_typed(
        self,
        *ids: Id,
        round: int | None = None,
        all: bool = False,
        tier: str | None = None,
        reason: str = "",
        force: bool = False,
    ) -> list[Awaited]:
        """Do what `cancel` does, and return the typed result."""
        from coflab.loop.setup.decisions import cancel

        return cancel(self.transactions, *ids, round=round, all=all, tier=tier, reason=reason, force=force)

    def history_typed(
        self,
        id: Id | None = None,
        *,
        all: bool = False,
        source: str | None = None,
        controls: bool = False,
        properties: bool = False,
        tier: str | None = None,
        find: str | None = None,
    ) -> History | Audit:
        """Do what `history` does, and return the typed result."""
        from coflab.loop.records.history import history

        return history(
            self.transactions,
            id,
            all=all,
            source=source,
            controls=controls,
            properties=properties,
            tier=tier,
            find=find,
        )

    def screen_typed(
        self,
        *,
        monomers: Sequence[str] = (),
        substructure: str | None = None,
        linkage: str | None = None,
        min_availability: float = 0.0,
        min_pore: float | None = None,
        max_pore: float | None = None,
        sort: str = "mean",
        csv: File | None = None,
        model: str = Settings.model,
        seed: int | None = None,
        scheduler: str | None = None,
        force: bool = False,
        top: int | None = None,
    ) -> Screened:
        """Do what `screen` does, and return the typed result."""
        from coflab.loop.predict.ranking import screen_pool

        return screen_pool(
            self.transactions,
            monomers=monomers,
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
            top=top,
        )

    def suggest_typed(self, n: int = 5, *, model: str = Settings.model, seed: int | None = None) -> Suggested:
        """Do what `suggest` does, and return the typed result."""
        from coflab.loop.predict.suggest import suggest

        return suggest(self.transactions, n, model=model, seed=seed)

    def objectives_typed(self) -> Goals:
        """Do what `objectives` does, and return the typed result."""
        from coflab.loop.setup.objective_setup import objectives

        return objectives(self.transactions)

    def add_objective_typed(
        self,
        name: str,
        *,
        unit: str | None = None,
        minimize: bool = False,
        at_least: Typed = None,
        at_most: Typed = None,
        reason: str = "",
        only_new: bool = False,
    ) -> Goals:
        """Do what `add_objective` does, and return the typed result. `only_new` sets none afresh."""
        from coflab.loop.setup.objective_setup import add_objective

        return add_objective(
            self.transactions,
            name,
            unit=unit,
            minimize=minimize,
            at_least=at_least,
            at_most=at_most,
            reason=reason,
            only_new=only_new,
        )

    def remove_objective_typed(self, name: str, *, reason: str = "") -> Goals:
        """Do what `remove_objective` does, and return the typed result."""
        from coflab.loop.setup.objective_setup import remove_objective

        return remove_objective(self.transactions, name, reason=reason)

    def tiers_typed(self) -> Tiers:
        """Do what `tiers` does, and return the typed result."""
        from coflab.loop.outputs.quick_outputs import Tiers
        from coflab.loop.quick_tests.tiers import tiers

        snapshot = self.transactions.read()
        return self.transactions.remembered(Tiers, snapshot.revision, lambda: tiers(snapshot))

    def add_tier_typed(self, name: str, cost: Typed, *, unit: str | None = None, reason: str = "") -> Tiers:
        """Do what `add_tier` does, and return the typed result."""
        from coflab.loop.quick_tests.tiers import add_tier

        return add_tier(self.transactions, name, cost=cost, unit=unit, reason=reason)

    def remove_tier_typed(self, name: str, *, reason: str = "") -> Tiers:
        """Do what `remove_tier` does, and return the typed result."""
        from coflab.loop.quick_tests.tiers import remove_tier

        return remove_tier(self.transactions, name, reason=reason)

    def monomers_typed(self) -> list[Molecule]:
        """Do what `monomers` does, and return the typed result."""
        pool = self.transactions.pool
        return [pool.molecule(monomer) for monomer in pool.monomers if monomer.role != UNIT]

    def change_shelf_typed(
        self, add: Sequence[str], remove: Sequence[str] = (), *, skip_unknown: bool = False
    ) -> Stocked:
        """Put monomers on the shelf as `set_stock` does and take others off it, in one change."""
        from coflab.loop.setup.stock import change_shelf

        return change_shelf(self.transactions, add, remove, skip_unknown=skip_unknown)

    def stock_typed(self) -> list[StockEntry]:
        """Do what `stock` does, and return the typed result."""
        from coflab.loop.setup.stock import stock_entries

        return stock_entries(self.transactions.read())


def _path(path: File | None) -> Path | None:
    return None if path is None else Path(path)
