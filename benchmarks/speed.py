"""Whole-process times on the built-in library with 100 simulated measurements, and BayBE's."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from processes import LAB, Timing, pairs_of, simulated_rates, timed, write_results

from coflab import Campaign

MEASUREMENTS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--baybe", metavar="PYTHON", help="the Python of an environment with baybe[chem]")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), options.repeats, options.baybe)


def measure(folder: Path, repeats: int, baybe: str | None) -> None:
    file, filled = folder / "lab.db", folder / "filled.db"
    campaign = Campaign.create(filled)
    amines, aldehydes = pairs_of(campaign)
    rates = simulated_rates(len(amines), len(aldehydes))
    rows = write_results(folder / "results.csv", len(amines), len(aldehydes), MEASUREMENTS)
    campaign.import_file(folder / "results.csv")

    def reset(campaign: bool, cache: bool) -> None:
        file.unlink(missing_ok=True)
        if campaign:
            shutil.copy(filled, file)
        if not cache:
            shutil.rmtree(folder / "cache", ignore_errors=True)

    def row(
        job: str, words: str, yardstick: Timing | None = None, campaign: bool = True, cache: bool = True
    ) -> None:
        timing = timed([LAB, *words.split()], folder, repeats, lambda: reset(campaign, cache))
        ratio = f"{timing.median / yardstick.median:.2f}×" if yardstick else ""
        print(f"| `lab {words}`{job} | {timing} | {ratio} |", flush=True)

    def importing(modules: str) -> Timing:
        timing = timed([sys.executable, "-c", f"import {modules}"], folder, repeats)
        print(f"| `import {modules}` | {timing} | |", flush=True)
        return timing

    print("| Job | Seconds: median (range) | Peak MB | Against the import above it |\n|---|---|---|---|")
    light = importing("typer, rich, sqlite_utils")
    for words in ("record COF-343 500", "status", "--help"):
        row("", words, light)
    row(", empty folder, no cache", "propose --n 8", campaign=False, cache=False)
    row(", no cache", "report --html report.html", cache=False)
    row("", "explain COF-343")
    heavy = importing("botorch")
    row("", "propose --n 8", heavy)
    row(", no cache", "propose --n 8", heavy, cache=False)
    more = simulated_rates(len(aldehydes), len(amines))  # Other made-up numbers.
    pairs = {row: f"A{row // len(aldehydes) + 1}+B{row % len(aldehydes) + 1}" for row in rows}
    lines = [f"{pair},{more[row]},{100 * more[-row] / more.max()}" for row, pair in pairs.items()]
    (folder / "more.csv").write_text("\n".join(["id,BET (m2/g),retention (%)", *lines]), encoding="utf-8")
    campaign.import_file(folder / "more.csv")
    for name in ("BET", "retention"):
        campaign.add_objective(name)
    row(", three objectives", "propose --n 8", heavy)
    if baybe:
        molecules = {"amine": [a for a in amines for _ in aldehydes], "aldehyde": aldehydes * len(amines)}
        runs = [{"seed": 0, "first": rows, "told": rates.tolist()}]
        job = {"molecules": molecules, "numbers": {}, "batch": 8, "rounds": 1, "runs": runs}
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        timing = timed([baybe, str(Path(__file__).resolve().with_name("baybe_side.py")), "job.json"], folder)
        print(f"| BayBE, the same proposal | {timing} | {timing.median / heavy.median:.0f}× |")


if __name__ == "__main__":
    main()
