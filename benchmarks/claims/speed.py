"""Whole-process times on the built-in library with 100 simulated measurements, and BayBE's."""

import json
from functools import partial
from pathlib import Path

from benchmarks.shared.timing import (
    HEADINGS,
    Job,
    lab,
    pairs_of,
    parser_for,
    report,
    simulated_rates,
    timed,
    write_results,
)
from coflab import Campaign

MEASUREMENTS = 100
LIGHT = "typer, rich, sqlite_utils"


def measured(folder: Path, count: int = MEASUREMENTS) -> tuple[Campaign, list[int]]:
    """Make a campaign with `count` values and an empty cache. Return it, and the measured pairs' indices."""
    campaign = Campaign.create(folder / "lab.db")
    amines, aldehydes = map(len, pairs_of(campaign))
    rows = write_results(folder / "results.csv", amines, aldehydes, count)
    campaign.import_file(folder / "results.csv")
    return campaign, rows


def used_before(folder: Path, count: int = MEASUREMENTS) -> None:
    """Make such a campaign, and fill its cache."""
    measured(folder, count)
    timed(lab("propose --dry-run"), folder)


def with_three_objectives(folder: Path) -> None:
    """Make such a campaign, with values for two more objectives."""
    campaign, rows = measured(folder)
    amines, aldehydes = map(len, pairs_of(campaign))
    more = simulated_rates(aldehydes, amines)  # Other made-up numbers.
    pairs = {row: f"A{row // aldehydes + 1}+B{row % aldehydes + 1}" for row in rows}
    lines = [f"{pair},{more[row]},{100 * more[-row] / more.max()}" for row, pair in pairs.items()]
    (folder / "more.csv").write_text("\n".join(["id,BET (m2/g),retention (%)", *lines]), encoding="utf-8")
    campaign.import_file(folder / "more.csv")
    for name in ("BET", "retention"):
        campaign.add_objective(name)


def for_baybe(folder: Path) -> None:
    """Write the same proposal as a job for baybe_side.py."""
    campaign, rows = measured(folder)
    amines, aldehydes = pairs_of(campaign)
    molecules = {"amine": [a for a in amines for _ in aldehydes], "aldehyde": aldehydes * len(amines)}
    runs = [{"seed": 0, "first": rows, "told": simulated_rates(len(amines), len(aldehydes)).tolist()}]
    job = {"molecules": molecules, "numbers": {}, "batch": 8, "rounds": 1, "runs": runs}
    (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")


PROPOSE = lab("propose --n 8")
JOBS = {
    "record": Job("`lab record`", lab("record COF-343 500"), measured, against=LIGHT),
    "status": Job("`lab status`", lab("status"), measured, against=LIGHT),
    "help": Job("`lab --help`", lab("--help"), measured, against=LIGHT),
    "propose": Job("`lab propose --n 8`", PROPOSE, used_before, "1.5×"),
    "cold": Job("The same with an empty cache", PROPOSE, measured, "1.8×"),
    "objectives": Job("The same with three objectives", PROPOSE, with_three_objectives, "4×, 1 GB"),
    "thousand": Job("`lab propose`, with 1,000 measurements", PROPOSE, partial(used_before, count=1000)),
    "first": Job("The first `lab propose`, in an empty folder", PROPOSE, Path.touch),
    "explain": Job("`lab explain ID`", lab("explain COF-343"), used_before),
    "report": Job("`lab report --html`, with an empty cache", lab("report --html r.html"), measured, "3×"),
}


def main() -> None:
    """Time each job that was asked for."""
    parser = parser_for(__doc__, JOBS, repeats=5)
    parser.add_argument("--baybe", metavar="PYTHON", help="the Python of an environment with baybe[chem]")
    options = parser.parse_args()
    print(HEADINGS)
    for row in options.rows:
        report(JOBS[row], options.repeats)
    if options.baybe:
        command = [options.baybe, str(Path(__file__).resolve().with_name("baybe_side.py")), "job.json"]
        report(Job("BayBE, the same proposal", [command], for_baybe), 1)


if __name__ == "__main__":
    main()
