"""How cost grows with the library and with the rows of an import. All rates are simulated."""

import shutil
import tempfile
from functools import cache, partial
from pathlib import Path

from benchmarks.shared.large_library import write_monomers
from benchmarks.shared.timing import HEADINGS, Job, lab, pairs_of, parser_for, report, timed, write_results
from coflab import Campaign

START = lab("init --monomers monomers.csv", "import results.csv", "propose --n 8")


def files(side: int, folder: Path) -> None:
    """Write a library of `side` × `side` monomers, and 100 results."""
    write_monomers(folder, side)
    write_results(folder / "results.csv", side, side, 100)


@cache
def _started(side: int) -> tempfile.TemporaryDirectory[str]:
    kept = tempfile.TemporaryDirectory()
    files(side, Path(kept.name))
    timed([*START[:-1], *lab("propose --dry-run")], Path(kept.name))
    return kept


def started(side: int, folder: Path) -> None:
    """Copy in a campaign with 100 values, whose features are cached and which has made no report."""
    shutil.copytree(_started(side).name, folder, dirs_exist_ok=True)


def long_sheet(rows: int, folder: Path) -> None:
    """Make a campaign on the built-in library, and a sheet of this many results."""
    amines, aldehydes = map(len, pairs_of(Campaign.create(folder / "lab.db")))
    write_results(folder / "results.csv", amines, aldehydes, rows)


def starting(side: int, target: str = "") -> Job:
    """Return the job of starting a campaign of `side` × `side` monomers."""
    title = f"{side:,} × {side:,}: `init`, import 100 values and `propose`, with an empty cache"
    return Job(title, START, partial(files, side), target)


def later(side: int, words: str, target: str = "") -> Job:
    """Return the job of running one command in a campaign that has been used before."""
    return Job(f"{side:,} × {side:,}: a later `lab {words}`", lab(words), partial(started, side), target)


def importing(rows: int) -> Job:
    """Return the job of importing this many rows."""
    return Job(f"`lab import` of {rows:,} rows", lab("import results.csv"), partial(long_sheet, rows))


JOBS = {
    "ten-thousand": starting(100),
    "million": starting(1000),
    "million-propose": later(1000, "propose"),
    "million-screen": later(1000, "screen --top 100", "5×"),
    "million-report": later(1000, "report --html r.html", "10×"),
    "ten-million": starting(3163, "30×, 2 GB"),
    "ten-million-propose": later(3163, "propose", "5×"),
    "ten-million-screen": later(3163, "screen --top 100"),
    "ten-million-report": later(3163, "report --html r.html"),
    "import": importing(10_000),
    "long-import": importing(100_000),
}


def main() -> None:
    """Time each job that was asked for."""
    options = parser_for(__doc__, JOBS, repeats=3).parse_args()
    print(HEADINGS)
    for row in options.rows:
        report(JOBS[row], options.repeats)


if __name__ == "__main__":
    main()
