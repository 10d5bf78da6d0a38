"""A clean sheet, dressed up as people would, gives its records or a question, and never other records."""

import csv
from dataclasses import dataclass, field
from random import Random

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from coflab.errors import LabError, refuse_rows
from coflab.sheets.results.reader import read_results

SEEDS = 600
# How each setting is written, and what must come out: the agent, its share, the O2, the pH and the water.
USUAL = (None, None, None, None, None)
SETTINGS = {
    ("ethanol", 0.1, None, None, None): ["10% EtOH", "H2O/EtOH (9:1)", "10 vol% ethanol"],
    ("benzyl alcohol", 0.05, None, None, None): ["5% benzyl alcohol", "5% BnOH"],
    (None, None, 0.21, None, None): ["under air", "air-saturated"],
    (None, None, None, 3, None): ["pH 3", "pH = 3"],
    (None, None, None, None, "seawater"): ["seawater", "natural sea water"],
}
WORDINGS = ["{}", "{}", "measured in {}", "Conditions: {}", "this time {} for a change", "{} (as Lee did)"]
HARMLESS_NOTES = ["", "", "orange powder", "washed with EtOH", "repeat", "no activity in the dark"]
HARMLESS_TITLES = ["Photocatalysis, spring 2026", "Operator: AB", "Synthesised under N2", "Table 2"]
UNITS = {"µmol/h/g": 1, "umol g-1 h-1": 1, "mmol/g/h": 1000, "mmol g⁻¹ h⁻¹": 1000, "×10³ µmol/g/h": 1000}
HEADINGS = ["Rate ({})", "H2O2 rate [{}]", "{} H2O2", "Rate ({}) at 420 nm", "Xe lamp, rate ({})", "HPR / {}"]


@dataclass
class Dressed:
    records: list  # Each as its id, its rate and its setting.
    columns: dict  # The cells under each heading.
    above: list = field(default_factory=list)
    below: list = field(default_factory=list)
    subtitles: dict = field(default_factory=dict)  # By the row that each stands above.
    may_ask: bool = False

    def rows(self):
        rows = [[line] for line in self.above] + [[], list(self.columns)]
        for place, cells in enumerate(zip(*self.columns.values(), strict=True)):
            if place in self.subtitles:
                rows.append([self.subtitles[place]])
            rows.append(list(cells))
        return rows + [[line] for line in self.below]


def clean(random):
    cofs = sorted(random.choices(range(500, 520), k=random.randint(2, 7)))
    levels = {cof: random.randrange(200, 20_000) for cof in cofs}
    records = [[f"COF-{cof}", levels[cof] + 7 * place, USUAL] for place, cof in enumerate(cofs)]
    unit = random.choice(list(UNITS))
    columns = {random.choice(["id", "COF", "COF ID"]): [record[0] for record in records]}
    columns[random.choice(HEADINGS).format(unit)] = [record[1] / UNITS[unit] for record in records]
    return Dressed(records, columns)


def with_conditions(sheet, random):
    """Put some rows under other conditions, and say so in one of the places where people do."""
    setting = random.choice(list(SETTINGS))
    wording = random.choice(WORDINGS)
    words = wording.format(random.choice(SETTINGS[setting]))
    place = random.choice(["title", "footnote", "mark", "subtitle", "note", "column", "once", "heading"])
    count = len(sheet.records)
    first = 0 if place in ("title", "footnote", "heading") else random.randrange(1, count)
    for record in sheet.records[first:]:
        record[2] = setting
    ids, rates = list(sheet.columns)[:2]
    if place == "title":
        sheet.above.append(words)
    elif place == "footnote":
        sheet.below.append(f"All runs: {words}")
    elif place == "mark":
        sheet.columns[ids][first:] = [f"{cof}*" for cof in sheet.columns[ids][first:]]
        sheet.below.append(f"* {words}")
    elif place == "subtitle":
        sheet.subtitles[first] = words
    elif place == "heading":
        sheet.columns[f"{rates} {words}"] = sheet.columns.pop(rates)
    elif place == "once":
        sheet.columns["conditions"] = [words if row == first else "" for row in range(count)]
    else:
        heading = "note" if place == "note" else random.choice(["conditions", "Medium", "Setup", "Info"])
        sheet.columns[heading] = [words if row >= first else "" for row in range(count)]
    sheet.may_ask = wording != "{}" or place in ("column", "once")


def with_an_unknown_condition(sheet, random):
    """Assay the last COF again under something that coflab has never heard of, which has to be a question."""
    for cells in sheet.columns.values():
        cells.append(cells[-1])
    heading, *cells = random.choice([("Stirring (rpm)", 300, 900), ("Reactor", "quartz", "steel")])
    sheet.columns[heading] = [cells[0]] * len(sheet.records) + [cells[1]]
    sheet.records, sheet.may_ask = None, True


def with_clutter(sheet, random):
    count = len(next(iter(sheet.columns.values())))
    extras = {
        "Date": [f"2026-03-{day + 1:02}" for day in range(count)],
        "Vial": [f"V{100 + row}" for row in range(count)],
        "Comments": random.choices(HARMLESS_NOTES, k=count),
        "Colour": random.choices(["dark", "red"], k=count),
        "Fume hood": ["left"] * count,
    }
    for heading in random.sample(sorted(extras), random.randint(0, 3)):
        sheet.columns[heading] = extras[heading]
    sheet.above += random.sample(HARMLESS_TITLES, random.randint(0, 2))
    sheet.below += random.sample(["Values are single runs.", "Checked by CD"], random.randint(0, 1))
    if random.random() < 0.5:
        sheet.columns = dict(random.sample(list(sheet.columns.items()), len(sheet.columns)))


def save_text(sheet, random, folder):
    separator, mark = random.choice([(",", "."), (";", ","), ("\t", ".")])
    rows = [
        [f"{cell:.4f}".replace(".", mark) if isinstance(cell, float) else cell for cell in row]
        for row in sheet.rows()
    ]
    with (folder / "sheet.csv").open(
        "w", encoding=random.choice(["utf-8-sig", "utf-16"]), newline=""
    ) as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return folder / "sheet.csv"


def save_workbook(sheet, random, folder):
    book = openpyxl.Workbook()
    code, stored = random.choice([("General", 1), ("#,##0.0", 1), ("0.00,", 1000), ('[<0.01]"n.d.";0.0', 1)])
    for line, row in enumerate(sheet.rows(), 1):
        for column, value in enumerate(row, 1):
            cell = book.active.cell(line, column, value)
            if isinstance(value, float):
                cell.value, cell.number_format = value * stored, code
            elif isinstance(value, str) and "µ" in value:
                before, _, after = value.partition("µ")
                cell.value = CellRichText(before, TextBlock(InlineFont(rFont="Symbol"), "m"), after)
    book.save(folder / "sheet.xlsx")
    return folder / "sheet.xlsx"


def records_in(path):
    table = read_results(path)
    refuse_rows(table.name, table.problems)
    found = []
    for row in table.rows:
        stated = row.conditions
        liquid = (stated.agent, stated.agent_fraction) if stated.agent != "none" else (None, None)
        found.append([row.id, round(row.rate.value), (*liquid, stated.o2_fraction, stated.ph, stated.water)])
    return found


@pytest.mark.parametrize("first", range(0, SEEDS, 100))
def test_a_dressed_sheet_gives_its_records_or_a_question(first, tmp_path):
    read = 0
    for seed in range(first, first + 100):
        random = Random(seed)
        sheet = clean(random)
        if random.random() < 0.7:
            with_conditions(sheet, random)
        if random.random() < 0.1:
            with_an_unknown_condition(sheet, random)
        with_clutter(sheet, random)
        path = (save_workbook if seed % 4 == 0 else save_text)(sheet, random, tmp_path)
        try:
            found = records_in(path)
        except LabError as refusal:
            assert sheet.may_ask, (seed, sheet.rows(), str(refusal))
            continue
        assert found == sheet.records, (seed, sheet.rows())
        read += 1
    assert read >= 50
