"""Tables of results: a paper's COFs, the best of them beside the literature, and the report's properties."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from coflab.chem.crystal.reflections import first_peak
from coflab.domain.curves import radiation
from coflab.domain.properties import AQY, RETENTION
from coflab.domain.units import Rate
from coflab.loop.characterisation.patterns import MATCH
from coflab.loop.report_data.assembly import ReportData
from coflab.loop.report_data.paper import SAME, Cof, PaperData, Published
from coflab.loop.report_data.replicates import Finding, summarise
from coflab.report import words
from coflab.report.paper import journal_style
from coflab.wording import counted

MISSING = "–"
BET = "BET"
MOST_ROWS, MOST_COLUMNS = 200, 6  # Of the report's properties. Further ones share a last column.
ORIGIN_REMARKS = {"measured": "", "derived": "from the edges", "literature": "another lab", "computed": "DFT"}
NO_RATE = "It needs a rate under the standard conditions. Enter one with `lab record ID VALUE`."
NO_LITERATURE = "It needs published rates. Add them with `lab import literature.xlsx --source papers`."
SPREAD = (
    "± is the standard deviation of n runs. For a single run it is the uncertainty that was recorded with it "
    "or, for raw readings, the standard error of their slope. < marks an upper limit."
)


class Table(NamedTuple):
    """A table of text, as it is printed. With no rows, its caption says what to record."""

    name: str  # Its id in a page, and the stem of its file.
    title: str
    caption: str
    rows: list[dict[str, str]]


def cofs(data: PaperData) -> Table:
    """Return a row for each COF: how it was made, what it is like, and how well it works."""
    name, title = "paper-cofs", "The COFs"
    if not data.cofs:
        return Table(name, title, NO_RATE, [])
    rows = [_cof_row(data, number, cof) for number, cof in data.cofs.items()]
    references: dict[str, str | None] = {
        "rates": data.conditions["rates"],
        "AQY": data.properties.conditions.get(AQY),
    }
    on_angles = ""
    if data.patterns.by_cof:
        on_angles = f"Angles are measured, for {radiation(data.patterns.wavelength)}."
    if data.cycling:
        references["cycling"] = data.conditions["cycling"]
    references["entered retentions"] = data.properties.conditions.get(RETENTION)
    caption = journal_style.caption(
        data,
        f"Synthesis, properties and {data.about.problem.reaction.formula} production of the COFs.",
        _stated(references),
        on_angles,
        SPREAD,
        f"{MISSING} means not measured.",
        _abbreviations(data),
    )
    return Table(name, title, caption, _filled(rows))


def _cof_row(data: PaperData, number: int, cof: Cof) -> dict[str, str]:
    linkage = rate = count = ""
    if cof.candidate.geometry:
        linkage = cof.candidate.geometry.linkage
    if cof.rate:
        rate = words.annotated(journal_style.number(cof.rate), journal_style.conditions(cof.rate.departure))
        count = str(cof.rate.n)
    return {
        "COF": journal_style.label(data, number),
        "monomers": " + ".join(dict.fromkeys(map(words.label, cof.monomers))),
        "linkage": linkage,
        "recipe": " / ".join(cof.recipes) or "not recorded",
        "first peak, 2θ (°)": _first_peak(data, number),
        "BET (m² g⁻¹)": _property(data, number, BET),
        "gap (eV)": _gap(cof),
        f"rate ({data.about.unit})": rate,
        "n": count,
        "AQY (%)": _property(data, number, AQY),
        "retention (%)": _retention(data, number),
    }


def _property(data: PaperData, number: int, name: str) -> str:
    """List a COF's values of one property."""
    return "; ".join(map(journal_style.finding, data.properties.of(number, name)))


def _abbreviations(data: PaperData) -> str:
    """Spell out the monomers' abbreviations, or return a blank if they have none."""
    names = {}
    for cof in data.cofs.values():
        for molecule in cof.monomers:
            if molecule.abbreviation and molecule.name not in ("", molecule.abbreviation):
                names[molecule.abbreviation] = molecule.name
    if not names:
        return ""
    return "; ".join(f"{short}: {full}" for short, full in names.items()) + "."


def _stated(references: Mapping[str, str | None]) -> str:
    """State the conditions of each kind of value, once for all the kinds that share them."""
    kinds: dict[str, list[str]] = {}
    for kind, reference in references.items():
        if reference:
            kinds.setdefault(journal_style.conditions(reference), []).append(kind)
    said = " ".join(f"Conditions for {words.listed(some)}: {reference}." for reference, some in kinds.items())
    return f"{said} Where a value was measured under others, they follow it in brackets."


def _first_peak(data: PaperData, number: int) -> str:
    """Give the measured first peak, with the model's beside it unless the two match."""
    if not (pattern := data.patterns.by_cof.get(number)):
        return ""
    if pattern.first_peak is None:
        measured = "none seen"
    else:
        measured = f"{pattern.first_peak:.2f}"
    if pattern.model and pattern.reading.verdict != MATCH:
        return f"{measured} (idealised model: {first_peak(pattern.model.lines).two_theta:.2f})"
    return measured


def _gap(cof: Cof) -> str:
    if not cof.chemistry:
        return ""
    gap, origin = cof.chemistry.levels.gap, cof.chemistry.bands.origin["gap"]
    if origin == "estimated":
        return f"≈{gap:.1f} (estimated)"
    if origin == "derived" and "computed" in cof.chemistry.bands.origin.values():
        origin = "computed"
    return words.annotated(f"{gap:.2f}", ORIGIN_REMARKS[origin])


def _retention(data: PaperData, number: int) -> str:
    """Give the retention of the run in the figure of cycling, and any that was entered as a percentage."""
    said = []
    for run in data.cycling:
        if run.number == number:
            kept = run.retention
            remarks = words.joined(
                "; ", f"cycle {max(run.cycles)}", journal_style.replicate_count(kept), kept.departure
            )
            said.append(f"{journal_style.percent(kept)} ({journal_style.conditions(remarks)})")
    said += [
        journal_style.qualified(found.summary, "as entered")
        for found in data.properties.of(number, RETENTION)
    ]
    return "; ".join(said)


def literature(data: PaperData) -> Table:
    """Return the best of the COFs and then every published rate, each with how its conditions compare."""
    name, title = "paper-literature", "Comparison with the literature"
    best, ours, published, unconfirmed = data.literature
    if not best:
        return Table(name, title, NO_RATE, [])
    if not published:
        return Table(name, title, NO_LITERATURE, [])
    rate = f"rate ({data.about.unit})"
    rows = []
    for index, summary in enumerate(ours):
        if index == 0:
            yields, against = _property(data, best.number, AQY), ""
        else:
            yields, against = "", f"different: {journal_style.conditions(summary.departure)}"
        rows.append(
            {
                "catalyst": journal_style.label(data, best.number),
                "monomers": best.candidate.title,
                rate: journal_style.qualified(summary._replace(departure="")),
                "AQY (%)": yields,
                "conditions": words.formulae(summary.conditions),
                "against the first row": against,
                "source": "this work",
                "DOI": "",
            }
        )
    rows += [
        {
            "catalyst": row.sample.name,
            "monomers": row.made_of,
            rate: journal_style.number(row.rate),
            "AQY (%)": _published_yields(row),
            "conditions": words.formulae(row.rate.conditions),
            "against the first row": _likeness(row),
            "source": row.sample.source,
            "DOI": row.sample.doi or "not given",
        }
        for row in published
    ]
    on_decay = on_slips = ""
    if best.decay:
        on_decay = f"The rate of {journal_style.label(data, best.number)} does not last: {best.decay}."
    if unconfirmed:
        on_slips = f"Left out as likely slips of unit: {counted(unconfirmed, 'published value')}."
    caption = journal_style.caption(
        data,
        f"{journal_style.label(data, best.number)} beside published catalysts for "
        f"{data.about.problem.reaction.formula} production.",
        "The rows were not measured under one set of conditions, and are grouped by how theirs compare with "
        "those of the first row.",
        "Lamps and reactors differ between labs even where the stated conditions agree.",
        "For this work, " + SPREAD,
        "Published values and their uncertainties are as reported.",
        on_decay,
        on_slips,
    )
    return Table(name, title, caption, _filled(rows))


def _likeness(row: Published) -> str:
    if row.likeness == SAME:
        return SAME
    return f"{row.likeness}: {journal_style.conditions(row.rate.departure)}"


def _published_yields(row: Published) -> str:
    found = (
        Finding(0, aqy.named, aqy.unit, summarise([Rate(aqy.value, aqy.error, aqy.bound)]))
        for aqy in row.yields
    )
    return "; ".join(map(journal_style.finding, found))


def properties(report_data: ReportData) -> Table:
    """Return a row for each candidate that has a recorded property, in the order of the first objective."""
    values, references = report_data.properties
    units = {found.named.name: found.unit for found in values}
    common = Counter(found.named.name for found in values).most_common(MOST_COLUMNS)
    headings = {name: words.annotated(name, units[name]) for name, _ in common}
    columns = list(headings.values())
    if len(units) > len(headings):
        columns.append("others")
    cells: dict[int, dict[str, list[str]]] = defaultdict(lambda: {column: [] for column in columns})
    for found in values:
        name, text = found.named.name, journal_style.finding(found)
        if name in headings:
            cells[found.number][headings[name]].append(text)
        else:
            cells[found.number]["others"].append(f"{name} {text} {found.unit}".rstrip())
    order = {number: place for place, number in enumerate(report_data.means)}
    rows = [
        {"id": words.name(report_data, number), "made of": words.made_of(report_data, number)}
        | {column: "; ".join(texts) for column, texts in cells[number].items()}
        for number in sorted(cells, key=lambda number: order.get(number, len(order)))[:MOST_ROWS]
    ]
    caption = "Replicates are given as mean ± standard deviation, and a single value as it was recorded."
    if report_data.problem.linkages:
        caption += " A sample that is less crystalline than another of the same COF is left out."
        caption += " A retention that follows from a recycling run is listed with its round instead."
    if references:
        caption += f" {_stated(references)}"
    if len(cells) > len(rows):
        caption += f" These are the first {len(rows)} of {len(cells):,}."
    return Table("properties", "Other properties", caption, _filled(rows))


def _filled(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    return [{heading: cell or MISSING for heading, cell in row.items()} for row in rows]
