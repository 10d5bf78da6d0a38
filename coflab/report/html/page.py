"""The page: one file with its style, script, drawings and figures inside."""

import base64
import hashlib
import re
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape

from coflab.acquisition.rules import HYPERVOLUME, HYPERVOLUME_TITLE, RULES
from coflab.arguments import Track
from coflab.chem.drawing import symbols
from coflab.loop.outputs.common import Prediction
from coflab.loop.outputs.round_outputs import Outcome, RoundReport
from coflab.loop.report_data.assembly import Advice, ReportData
from coflab.loop.report_data.landscape import Landscape
from coflab.report import round_phrases, words
from coflab.report.paper import tables
from coflab.wording import counted

if TYPE_CHECKING:
    from coflab.report.figures.sections import Panels

DRAWING = (200, 160)  # Each molecule is drawn once, at this size, and then reused.
MOST_BYTES = 9_500_000  # Under 10 MB, which most mail servers still take.
MOST_CARDS, MOST_ROWS, MOST_NEXT = 200, 1500, 48  # Entries past the cards get a row in a table.
PAPER_PAGE = "paper.html"  # The template, and the file that it gives.
_LOADER = PackageLoader("coflab.report.html")


class Layout(NamedTuple):
    """One round on the page, with its best entries first."""

    report: RoundReport
    outcomes: Counter[str]
    above: bool  # It is wholly pending, so its cards are already under "What to make next".
    cards: list[Outcome]
    rows: list[Outcome]
    left_out: int


def render(report_data: ReportData, advice: Advice, track: Track) -> str:
    """Draw the figures, and return the page."""
    from coflab.report.figures.sections import panels_of

    jinja = environment()
    jinja.globals |= {"d": report_data, "past": report_data.through < report_data.latest}
    for data in track([report_data], "Drawing the figures"):
        panels = panels_of(data)
    hover = _hover(report_data, panels)
    script = _LOADER.get_source(jinja, "hover.js")[0]
    fill = partial(
        jinja.get_template("page.html").render,
        charts=panels.sections,
        advice=advice,
        properties=tables.properties(report_data),
        hover=hover,
        hover_data=htmlsafe_json_dumps(hover._asdict(), ensure_ascii=False, separators=(",", ":")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        upcoming=advice.upcoming.entries[:MOST_NEXT],
        rounds=_laid_out(report_data, advice),
    )
    # The drawings get the room that the rest leaves: first those on the page, then those in the hover.
    bare = fill(symbols=[], undrawn=0)
    on_page = [int(index) for index in re.findall(r'<use href="#m(\d+)"', bare)]
    needed = list(dict.fromkeys([*on_page, *hover.molecules]))
    room = MOST_BYTES - len(bare.encode())
    pictures = symbols(
        {f"m{index}": report_data.roster.molecules[index].smiles for index in needed}, *DRAWING
    )
    kept = []
    for _, picture in zip(track(needed, "Drawing the structures"), pictures, strict=True):
        room -= len(picture)
        if room < 0:
            break
        kept.append(Markup(picture))
    del bare  # It takes megabytes.
    return fill(symbols=kept, undrawn=len(needed) - len(kept))


def environment() -> Environment:
    """Return the templates, with the helpers that they call."""
    jinja = Environment(
        loader=_LOADER,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Each template is compiled for one page.
    )
    rules = {name: rule.title for name, rule in RULES.items()} | {HYPERVOLUME: HYPERVOLUME_TITLE}
    jinja.globals |= {"drawing": DRAWING, "round_phrases": round_phrases, "rules": rules}
    jinja.globals |= {"words": words, "counted": counted, "ruler": words.ruler}
    jinja.filters |= {"clipped": words.clipped, "commands": _commands}
    return jinja


def _commands(text: str) -> Markup:
    """Escape one of our messages, and set the `commands` in it as code. `advice_in` gives it back."""
    if "`" not in text and " --" not in text:
        return escape(text)
    coded = Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
    return Markup('<span class="advice">{}</span>').format(coded)


def split_at_advice(page: bytes) -> list[bytes]:
    """Return a page in pieces, of which every second one is a message that names a command."""
    return re.split(rb'(<span class="advice">.*?</span>)', page, flags=re.DOTALL)


def advice_in(piece: bytes) -> str:
    """Return the text of such a message, with its `commands` marked as they were."""
    inside = piece.decode().removeprefix('<span class="advice">').removesuffix("</span>")
    return Markup(re.sub("</?code>", "`", inside)).unescape()


def _laid_out(report_data: ReportData, advice: Advice) -> list[Layout]:
    """Return the rounds to show, latest first, sharing out a limited number of cards and rows."""
    sign = -1 if report_data.about.maximize else 1
    cards_left, rows_left = MOST_CARDS, MOST_ROWS
    rounds = []
    for report in reversed(report_data.rounds):
        if report_data.only_round not in (None, report.round):
            continue
        entries = sorted(report.entries, key=lambda entry: (entry.value is None, sign * (entry.value or 0)))
        outcomes = Counter(entry.outcome for entry in entries)
        above = (
            0 < report.pending == len(entries)
            and len(advice.upcoming.entries) <= MOST_NEXT
            and report_data.only_round is None
            and not any(entry.recycling or entry.unranked for entry in entries)
        )
        if above:
            entries = []
        cards = entries[:cards_left]
        rows = entries[cards_left:][:rows_left]
        cards_left -= len(cards)
        rows_left -= len(rows)
        left_out = len(entries) - len(cards) - len(rows)
        rounds.append(Layout(report, outcomes, above=above, cards=cards, rows=rows, left_out=left_out))
    return rounds


class Hover(NamedTuple):
    """What hovering shows, for hover.js. It covers a whole library, so it is kept in columns."""

    figures: dict[str, dict[str, object]]  # The places of each figure's points or cells, by its name.
    keys: list[int]
    names: list[str]
    parts: list[list[int]]  # One column for each of a candidate's molecules, which are keys of `molecules`.
    settings: list[str]
    progress: list[str]
    expected: list[str]
    molecules: dict[int, str]  # Their labels, in the order in which to draw them.


def _hover(report_data: ReportData, panels: "Panels") -> Hover:
    """Return the hover data for the candidates that these figures show."""
    roster, keys = report_data.roster, panels.keys
    parts = roster.parts_of(np.array(keys, dtype=int))
    settings = {key: words.clipped(words.settings(report_data, key), 120) for key in keys}
    expected = {}
    if not isinstance(landscape := report_data.landscape, str):
        expected = _expected(landscape)
        never = words.never_proposed(report_data)
        for key in landscape.unproposable.intersection(keys):
            settings[key] = words.joined(", ", settings[key], never)
    used = dict.fromkeys(parts.ravel().tolist())
    return Hover(
        figures=panels.places,
        keys=keys,
        names=[words.name(report_data, key) for key in keys],
        parts=parts.T.tolist(),
        settings=list(settings.values()),
        progress=[words.progress_of(report_data, key) for key in keys],
        expected=[expected.get(key, "") for key in keys],
        molecules={index: words.clipped(words.label(roster.molecules[index])) for index in used},
    )


def _expected(landscape: Landscape) -> dict[int, str]:
    """Return each prediction in words, with its interval where that was worked out."""
    expected = {}
    if landscape.grid and landscape.is_partial:
        cells = zip(landscape.grid.keys.flat, landscape.grid.predicted.flat, strict=True)
        expected = {int(key): words.estimate(predicted) for key, predicted in cells if key}
    estimates = (landscape.estimates[name].tolist() for name in ("predicted", "low", "high"))
    intervals = map(words.expected, map(Prediction, *estimates))
    return expected | dict(zip(landscape.shown.tolist(), intervals, strict=True))
