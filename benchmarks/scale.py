"""How cost grows with the library and with the rows of an import. All rates are simulated."""

import itertools
import shutil
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from processes import HEADINGS, Job, lab, pairs_of, parser_for, report, timed, write_results

from coflab import Campaign
from coflab.chem.molecules import identity

# Made-up monomers of a realistic size (15 to 50 heavy atoms): a core, and arms that end in the linking group.
CORES = [
    "c1c({0})cc({0})cc1{0}",
    "n1c({0})nc({0})nc1{0}",
    "N({0})({0}){0}",
    "c1cc({0})ccc1{0}",
    "s1c({0})ccc1{0}",
    "c1cc({0})ncc1{0}",
    "c1c({0})c({0})cc({0})c1{0}",
]
SPACERS = ["", "C#C", "C=C", "O"]
SUBSTITUENTS = ["[H]", "F", "Cl", "Br", "C", "OC", "C#N", "SC", "CC"]
MORE_SUBSTITUENTS = ["OCC", "C(F)(F)F"]  # For the largest library only.
START = lab("init --monomers monomers.csv", "import results.csv", "propose --n 8")


def made_up_monomers(group: str) -> Iterator[str]:
    seen = set()
    for substituents in (SUBSTITUENTS, SUBSTITUENTS + MORE_SUBSTITUENTS):
        for first, second, spacer, core in itertools.product(substituents, substituents, SPACERS, CORES):
            smiles = core.format(f"{spacer}c2cc({first})c({group})cc2{second}")
            if (key := identity(smiles)) not in seen:
                seen.add(key)
                yield smiles


@cache
def made_up_library(side: int) -> list[str]:
    return [one for group in ("N", "C=O") for one in itertools.islice(made_up_monomers(group), side)]


def write_monomers(folder: Path, side: int) -> Path:
    (folder / "monomers.csv").write_text("\n".join(["smiles", *made_up_library(side)]), encoding="utf-8")
    return folder / "monomers.csv"


def files(side: int, folder: Path) -> None:
    write_monomers(folder, side)
    write_results(folder / "results.csv", side, side, 100)


@cache
def _started(side: int) -> tempfile.TemporaryDirectory[str]:
    kept = tempfile.TemporaryDirectory()
    files(side, Path(kept.name))
    timed([*START[:-1], *lab("propose --dry-run")], Path(kept.name))
    return kept


def started(side: int, folder: Path) -> None:
    """With 100 values, and the monomers' features in the cache. No report has been made."""
    shutil.copytree(_started(side).name, folder, dirs_exist_ok=True)


def long_sheet(rows: int, folder: Path) -> None:
    amines, aldehydes = map(len, pairs_of(Campaign.create(folder / "lab.db")))
    write_results(folder / "results.csv", amines, aldehydes, rows)


def starting(side: int, target: str = "") -> Job:
    title = f"{side:,} × {side:,}: `init`, import 100 values and `propose`, with an empty cache"
    return Job(title, START, partial(files, side), target)


def later(side: int, words: str, target: str = "") -> Job:
    return Job(f"{side:,} × {side:,}: a later `lab {words}`", lab(words), partial(started, side), target)


def importing(rows: int) -> Job:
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
    options = parser_for(__doc__, JOBS, repeats=3).parse_args()
    print(HEADINGS)
    for row in options.rows:
        report(JOBS[row], options.repeats)


if __name__ == "__main__":
    main()
