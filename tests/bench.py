"""What the tests of the loop share: a small library, and the real `lab` command. All rates are made up."""

import io
import json
import re
import sqlite3
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import openpyxl

from coflab.cli import main

AMINES = {
    "TAPB": "Nc1ccc(-c2cc(-c3ccc(N)cc3)cc(-c3ccc(N)cc3)c2)cc1",
    "TAPT": "Nc1ccc(-c2nc(-c3ccc(N)cc3)nc(-c3ccc(N)cc3)n2)cc1",
    "TAPA": "Nc1ccc(N(c2ccc(N)cc2)c2ccc(N)cc2)cc1",
    "TAM": "Nc1ccc(C(c2ccc(N)cc2)(c2ccc(N)cc2)c2ccc(N)cc2)cc1",
    "Pa": "Nc1ccc(N)cc1",
    "Hz": "NN",
}
ALDEHYDES = {
    "TFB": "O=Cc1cc(C=O)cc(C=O)c1",
    "Tp": "O=Cc1c(O)c(C=O)c(O)c(C=O)c1O",
    "BDA": "O=Cc1ccc(C=O)cc1",
    "TDA": "O=Cc1ccc(C=O)s1",
    "DMTP": "COc1cc(C=O)c(OC)cc1C=O",
    "F4": "O=Cc1c(F)c(F)c(C=O)c(F)c1F",
}
CHAINS = {27, 28, 29, 30, 33, 34, 35, 36}  # Pa and Hz with the four dialdehydes.
FRAMEWORKS = set(range(1, 37)) - CHAINS
PROCESS = [sys.executable, "-m", "coflab"]


def rate(number):
    """The triazine amine and the thiophene aldehyde are the good ones, so COF-10 is the best."""
    amine, aldehyde = divmod(number - 1, 6)
    return [400, 2000, 700, 200, 500, 300][amine] * [1.0, 1.5, 0.8, 3.0, 1.2, 0.6][aldehyde]


def numbers(entries):
    return [int(entry["id"].removeprefix("COF-")) for entry in entries]


def write(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def write_monomers():
    return write("monomers.csv", "name,smiles", *(f"{n},{s}" for n, s in (AMINES | ALDEHYDES).items()))


def fill(path, rate_of):
    """Write a rate on each row of a bench sheet."""
    book = openpyxl.load_workbook(path)
    headings, *rows = list(book.active.iter_rows())[6:]
    for row in rows:
        cells = {heading.value: cell for heading, cell in zip(headings, row, strict=True)}
        cells["rate (µmol/h/g)"].value = rate_of({name: cell.value for name, cell in cells.items()})
    book.save(path)
    return path


def dump(path="lab.db"):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def figures(text):
    """The numbers in a message, those of ids too, however it is worded."""
    return [float(one) for one in re.findall(r"\d+(?:\.\d+)?", text)]


class Outcome(NamedTuple):
    code: int
    out: str
    err: str
    error: BaseException | None = None  # What the command refused with.


class Lab:
    """Runs the command's real entry point in this process, so that torch is imported once."""

    def run(self, *words):
        out, err = io.StringIO(), io.StringIO()
        with patch("sys.argv", ["lab", *map(str, words)]), redirect_stdout(out), redirect_stderr(err):
            try:
                main()
            except SystemExit as stop:
                return Outcome(stop.code or 0, out.getvalue(), err.getvalue(), stop.__context__)
        raise AssertionError("the command did not exit")

    def __call__(self, *words):
        outcome = self.run(*words)
        assert outcome.code == 0, outcome.err
        return outcome.out

    def json(self, *words):
        def not_json(word):
            raise AssertionError(f"{word} is not JSON")

        return json.loads(self(*words, "--json"), parse_constant=not_json)

    def refused(self, *words):
        return self._refusal(words).err

    def error(self, *words):
        """The `LabError` behind a refusal."""
        return self._refusal(words).error

    def bad_rows(self, *words):
        """For each line that was refused, the numbers that its cause cites."""
        return {row.line.number: figures(row.cause) for row in self.error(*words).rows}

    def _refusal(self, words):
        """A refusal must leave every campaign file as it was."""
        before = {path: path.read_bytes() for path in Path().glob("*.db") if path.is_file()}
        outcome = self.run(*words)
        assert outcome.code != 0
        assert outcome.out == ""
        assert {path: path.read_bytes() for path in Path().glob("*.db") if path.is_file()} == before
        return outcome

    def values(self):
        return [(entry["id"], entry["value"]) for entry in self.json("history")]

    def measure(self, *chosen):
        self("import", write("measured.csv", "id,rate", *(f"{n},{rate(n)}" for n in chosen)))

    def proposable(self):
        return set(numbers(self.json("propose", "--n", 500, "--dry-run")))
