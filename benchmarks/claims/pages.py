"""How long the pages of `lab serve` take, with 100 simulated measurements."""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from html import unescape
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.shared.large_library import write_monomers
from benchmarks.shared.timing import BOTORCH, LAB, import_seconds, pairs_of, write_results
from coflab import Campaign

PAGES = [
    "/bench", "/bench/entry?for={n}", "/progress", "/history", "/settings", "/explore?page={n}",
    "/explore?q=A{n}", "/explore?substructure=c1ccsc1&page={n}", "/cof?id={n}", "/monomer?monomer=A{n}",
]  # fmt: skip


def main() -> None:
    """Start a server on a simulated campaign, and time its pages."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--side", type=int, help="made-up amines, and as many aldehydes. Default: built in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        campaign = Campaign.create(
            folder / "lab.db", monomers=options.side and write_monomers(folder, options.side)
        )
        amines, aldehydes = map(len, pairs_of(campaign))
        write_results(folder / "results.csv", amines, aldehydes, 100)
        campaign.import_file(folder / "results.csv")
        campaign.propose(8)
        yardstick = statistics.median(import_seconds(BOTORCH, folder) for _ in range(options.repeats))
        words, environment = [*LAB, "serve", "--port", "0", "--no-browser"], {**os.environ, "LAB_DB": ""}
        with subprocess.Popen(
            words, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                measure(campaign, server.stdout.readline().split()[-1], yardstick, options.repeats)
            finally:
                server.terminate()


def measure(campaign: Campaign, link: str, yardstick: float, repeats: int) -> None:
    """Print the time of each page of the server at `link`, also as a multiple of `yardstick`."""
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def load(address: str) -> None:
        """Load a page, and wait for any work behind it."""
        with opener.open(urljoin(link, address)) as response:
            if response.status == 202:
                load(unescape(re.findall(r'hx-get="([^"]+)"', response.read().decode())[0]))

    def row(job: str, address: str, before: Callable[[int], object] = int, runs: int = repeats) -> None:
        seconds = []
        for n in range(2, 2 + runs):
            before(n)
            start = time.perf_counter()
            load(address.format(n=n))
            seconds.append(time.perf_counter() - start)
        median = statistics.median(seconds)
        print(f"| {job} | {median:.3f} | {max(seconds):.3f} | {median / yardstick:.3f} |", flush=True)

    def record(n: int) -> None:
        campaign.record(campaign.status()["measurements"] + 1, 1000 + n)

    def record_and_ask(n: int) -> None:
        record(n)
        opener.open(urljoin(link, "/batch")).close()

    print(f"`import botorch` took {yardstick:.2f} s.\n")
    print("| Page | Median, s | Longest, s | ÷ the import |\n|---|---|---|---|")
    load(link)
    row("The first batch, as the server starts", "/batch", runs=1)
    row("The first list", "/explore", runs=1)
    for address in PAGES:
        row(f"`{address}`", address)
    row("A batch with other limits", "/batch?n=8&max_new_monomers={n}")
    row("A batch, straight after a new result", "/batch", record)
    row("The list, straight after a new result", "/explore", record)
    row("A COF's page, straight after a new result", "/cof?id={n}", record)
    row("The bench, while a batch is being chosen", "/bench", record_and_ask)


if __name__ == "__main__":
    main()
