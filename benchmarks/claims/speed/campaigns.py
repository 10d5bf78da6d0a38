"""The campaigns that jobs are timed on, and the files that they read. Every value here is made up."""

import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.shared.labs import Lab, Monomers
from benchmarks.shared.large_library import write_monomers
from benchmarks.shared.timing import pairs_of, working_in, write_results
from coflab import Campaign

FILE = "lab.db"
# COFs that rows can name, since no seed gives them a value.
STUDIED, SLIPPED, FAILED = "TAPB+TFB", "TAPT+TFB", "TAPA+TFB"
PENDING, UNTRIED, SPARE = "TAPB+BTT", "TAPT+BTT", "TAPA+BTT"
NAMED = [STUDIED, SLIPPED, FAILED, PENDING, UNTRIED, SPARE]
ASSAY_RECORD, SLIP_RECORD, PATTERN_RECORD, SPECTRUM_RECORD = 1, 2, 3, 4  # As `_work` stores them.
RAW_ASSAY = {"times": "0 15 30 60", "made": "0 31 59 122", "volume": "20", "mass": "5"}
TIER = "plate"
SHORT_SHEET = 24  # Rows.
REPLAYED = 200  # Rows of the table that is replayed.
PAPER = 3  # Rows of the literature table that share a paper.


class Simulation:
    """One simulated lab's values for every pair of a library that forms a framework, in random order."""

    def __init__(self, listed: pd.DataFrame, kind: str, seed: int) -> None:
        self.seed = seed
        monomers, random = Monomers(listed), np.random.default_rng(seed)
        lab = Lab(monomers, kind, seed)
        amine, aldehyde = random.permutation(np.argwhere(monomers.frameworks)).T
        about = listed.set_index("id").loc[monomers.ids]
        smiles, short = about.smiles.to_numpy(), about.abbreviation.fillna("").to_numpy()
        # The other two objectives follow rules of their own.
        area, lasting = (Lab(monomers, other, seed + 1).assays for other in ("properties", "bottleneck"))
        quick = 0.05 * lab.rates[amine, aldehyde] * random.lognormal(0, 0.4, len(amine))
        self.pairs = pd.DataFrame(
            {
                "id": monomers.ids[amine] + "+" + monomers.ids[aldehyde],
                "amine": smiles[amine],
                "aldehyde": smiles[aldehyde],
                "rate": lab.assays[amine, aldehyde],
                "value": quick,
                "BET (m2/g)": 40 * np.sqrt(area[amine, aldehyde]),
                "retention (%)": 100 * lasting[amine, aldehyde] / (200 + lasting[amine, aldehyde]),
            }
        ).round(1)
        self.measured = self.pairs[~np.isin(short[amine] + "+" + short[aldehyde], NAMED)]


class Setup(NamedTuple):
    """A kind of campaign. `build` makes it in the working folder, with a given number of values."""

    title: str
    build: Callable[[Simulation, int], object]
    values: int | None = None  # None takes each of the sizes that are asked for.
    cache: bool = True  # Whether it starts with the features that an earlier campaign has cached.


class Campaigns:
    """Builds each campaign once, in a scratch folder, and hands out copies of it."""

    def __init__(self, scratch: Path, kind: str, seed: int) -> None:
        self.kind = kind
        self._scratch, self._numbers = scratch, count()
        self._built: dict[tuple[Setup, int], Path] = {}
        self._files = self.new_folder()
        self._used = self.new_folder()
        with working_in(self._used):
            self.monomers = Campaign.create("blank.db").monomers()
        self.simulation = Simulation(self.monomers, kind, seed)
        with working_in(self._files):
            _write_inputs(self.simulation)

    def new_folder(self) -> Path:
        """Make an empty folder."""
        folder = self._scratch / str(next(self._numbers))
        folder.mkdir()
        return folder

    def warm_up(self) -> None:
        """Use a small campaign of other values, which fills the cache and does this process's imports."""
        with working_in(self._used):
            campaign = Campaign.create(FILE)
            _import(campaign, self.simulation.measured[["id", "rate"]].tail(SHORT_SHEET), "other.csv")
            campaign.propose(8)
            campaign.suggest()
            campaign.sheet()
            campaign.report(html="report.html")

    def copy(self, setup: Setup, values: int) -> Path:
        """Return a new folder that holds this campaign, its cache and the input files."""
        if (setup, values) not in self._built:
            folder = shutil.copytree(self._files, self.new_folder(), dirs_exist_ok=True)
            if setup.cache and (self._used / "cache").exists():
                shutil.copytree(self._used / "cache", folder / "cache")
            with working_in(folder):
                setup.build(self.simulation, values)
            if not setup.cache:
                shutil.rmtree(folder / "cache", ignore_errors=True)
            self._built[setup, values] = folder
        return shutil.copytree(self._built[setup, values], self.new_folder(), dirs_exist_ok=True)


def _write_inputs(simulation: Simulation) -> None:
    """Write the small files that rows name."""
    last = simulation.measured.tail(SHORT_SHEET)
    last[["id", "rate"]].to_csv("more.csv", index=False)
    last[["id", "value"]].to_csv("tests.csv", index=False)
    _as_pool(last).to_csv("candidates.csv", index=False)
    finished = simulation.measured.head(REPLAYED)
    _as_pool(finished).assign(rate=finished.rate).to_csv("finished.csv", index=False)
    Path("bottles.csv").write_text("name,status\nTAPB,shelf\nTAPT,shelf\nBTT,buy\n", encoding="utf-8")
    random = np.random.default_rng(simulation.seed)
    angles = np.arange(2, 30, 0.02)
    counts = random.poisson(200 + 4000 * np.exp(-(((angles - 5.7) / 0.3) ** 2)))
    pd.DataFrame({"2theta": angles.round(2), "intensity": counts}).to_csv("pattern.csv", index=False)
    wavelengths = np.arange(300, 801)
    absorbance = 0.02 + 1 / (1 + np.exp((wavelengths - 480) / 15)) + random.normal(0, 0.002, len(wavelengths))
    spectrum = pd.DataFrame({"wavelength (nm)": wavelengths, "absorbance": absorbance.round(4)})
    spectrum.to_csv("spectrum.csv", index=False)


def _as_pool(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[["amine", "aldehyde"]].assign(id=[f"P{row}" for row in pairs.index])


def _import(campaign: Campaign, table: pd.DataFrame, name: str, **how: str) -> None:
    table.to_csv(name, index=False)
    campaign.import_file(name, confirm=True, **how)  # type: ignore[arg-type]


def _rates(simulation: Simulation, values: int, campaign: Campaign | None = None) -> Campaign:
    campaign = campaign or Campaign.create(FILE)
    _import(campaign, simulation.measured[["id", "rate"]].head(values), "results.csv")
    return campaign


def _asked_before(simulation: Simulation, values: int) -> None:
    """Ask for monomers just before the last rate comes in, which caches the features of those tried."""
    campaign = _rates(simulation, values - 1)
    campaign.suggest()
    _rates(simulation, values, campaign)


def _work(simulation: Simulation, values: int) -> None:
    """Beside the rates, store one of everything that a job can show, correct or take away."""
    campaign = Campaign.create(FILE)
    campaign.propose(8, simulation.seed, keep=[PENDING], without=[cof for cof in NAMED if cof != PENDING])
    campaign.record(STUDIED, **RAW_ASSAY)  # type: ignore[arg-type]
    campaign.record(SLIPPED, 5e6)
    campaign.pxrd(STUDIED, "pattern.csv")
    campaign.uvvis(STUDIED, "spectrum.csv", confirm=True)
    campaign.record_cycles(STUDIED, [480, 465, 440], sample="recycled")
    campaign.fail(FAILED, outcome="amorphous")
    campaign.set_stock("TAPB", "TFB", status="shelf")
    campaign.vary("agent", "none", "ethanol")
    _rates(simulation, values, campaign)
    campaign.backup("backup.db")


def _three_sources(simulation: Simulation, values: int) -> None:
    """Store a fifth of the values as rates, a fifth as literature, and the others as quick results."""
    campaign = Campaign.create(FILE)
    campaign.add_tier(TIER, 0.1, unit="µM")
    spared = [*NAMED, *simulation.measured.id.tail(SHORT_SHEET)]
    plated = campaign.propose(seed=simulation.seed, effort=8, without=spared)
    campaign.plate()
    unplated = campaign.propose(seed=simulation.seed, effort=4, without=spared)
    # The tests of both rounds stay pending, however many values there are.
    pending = pd.concat([plated, unplated])
    pairs = simulation.measured
    pairs = pairs[~(pairs.amine + pairs.aldehyde).isin(pending.amine + pending.aldehyde)]
    fifth = values // 5
    _import(campaign, pairs[["id", "rate"]].head(fifth), "results.csv")
    papers = pairs[["amine", "aldehyde", "rate"]].iloc[values - fifth : values]
    dois = [f"10.5555/simulated-{row // PAPER + 1}" for row in range(fifth)]
    _import(campaign, papers.assign(doi=dois), "papers.csv", source="simulated")
    _import(campaign, pairs[["id", "value"]].head(values - 2 * fifth), "quick.csv", tier=TIER)


def _three_objectives(simulation: Simulation, values: int) -> None:
    campaign = Campaign.create(FILE)
    table = simulation.measured[["id", "rate", "BET (m2/g)", "retention (%)"]]
    _import(campaign, table.head(values), "results.csv")
    campaign.add_objective("BET")
    campaign.add_objective("retention")


def _own_pool(simulation: Simulation, values: int) -> None:
    rows = simulation.measured.head(2 * values)
    pool = _as_pool(rows)
    campaign = Campaign.create(FILE, pool, smiles=["amine", "aldehyde"])
    _import(campaign, pool[["id"]].assign(value=rows.rate).head(values), "results.csv")


def _long_sheet(simulation: Simulation, values: int) -> None:
    amines, aldehydes = map(len, pairs_of(Campaign.create(FILE)))
    write_results(Path("results.csv"), amines, aldehydes, values, simulation.seed)


def long_sheet(rows: int) -> Setup:
    """Return an empty campaign, beside a sheet of this many results."""
    return Setup(f"a sheet of {rows:,} rows", _long_sheet, rows)


def made_up(side: int) -> tuple[Setup, Setup]:
    """Return the files for `side` × `side` made-up monomers with 100 rates, and a campaign used on them."""

    def write(simulation: Simulation, values: int) -> None:
        write_monomers(Path(), side)
        write_results(Path("results.csv"), side, side, values, simulation.seed)

    def start(simulation: Simulation, values: int) -> None:
        write(simulation, values)
        campaign = Campaign.create(FILE, monomers="monomers.csv")
        campaign.import_file("results.csv")
        campaign.propose(8, dry_run=True)

    title = f"{side:,} × {side:,} monomers"
    return Setup(f"{title}, empty cache", write, 100, cache=False), Setup(title, start, 100)


NOTHING = Setup("no campaign", lambda simulation, values: None, 0)
RATES = Setup("rates", _rates)
ASKED_BEFORE = Setup("rates, asked one value earlier", _asked_before)
UNCACHED = Setup("rates, empty cache", _rates, cache=False)
WORKED = Setup("worked in", _work)
QUICK = Setup("quick tests", _three_sources)
OBJECTIVES = Setup("three objectives", _three_objectives)
POOL = Setup("own pool", _own_pool)
