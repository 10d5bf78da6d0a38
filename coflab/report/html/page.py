"""The page: one file with its style, script, drawings and figures inside."""

import base64
import hashlib
import re
from collections import Counter
from functools import partial
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape

from coflab.acquisition.rules import HYPERVOLUME, HYPERVOLUME_TITLE, RULES
from coflab.chem.drawing import symbols
from coflab.loop.dossier.gathering import Dossier
from coflab.loop.results.rounds import Outcome, RoundReport
from coflab.progress import Track
from coflab.report.html import words
from coflab.report.html.figures import front, landscape, progress, properties, shap
from coflab.report.html.figures.chart import Chart, Waiting, styled
from coflab.wording import counted

Charts = dict[str, list[Chart | Waiting]]

DRAWING = (200, 160)  # Each molecule is drawn once, at this size, and then reused.
MOST_BYTES = 9_500_000  # Under 10 MB, which most mail servers still take.
MOST_CARDS, MOST_ROWS, MOST_NEXT = 200, 1500, 48  # Entries past the cards get a row in a table.
_LOADER = PackageLoader("coflab.report.html")


class Layout(NamedTuple):
    """One round on the page, with its best entries first."""

    report: RoundReport
    outcomes: Counter[str]
    above: bool  # It is wholly pending, so its cards are already under "What to make next".
    cards: list[Outcome]
    rows: list[Outcome]
    left_out: int


class Hover(NamedTuple):
    """What hover.js needs. Molecules come in the order of drawing: the heat map's, then tried ones."""

    figures: dict[str, dict[str, object]]
    candidates: dict[int, tuple[str, list[int], str, str, str]]
    molecules: dict[int, str]


def charts_of(dossier: Dossier) -> Charts:
    """The figures that apply to this campaign, by section."""
    with styled():
        sections: dict[str, list[Chart | Waiting | None]] = {
            "front": [front.trade_offs(dossier)],
            "progress": [progress.by_round(dossier), progress.parity(dossier), progress.coverage(dossier)],
            "landscape": [
                landscape.heat_map(dossier),
                landscape.chemical_map(dossier),
                landscape.spread(dossier),
            ],
            "why": [
                shap.summary(dossier),
                *shap.leaders(dossier),
                properties.band_diagram(dossier),
                properties.trends(dossier),
            ],
        }
    return {section: [chart for chart in charts if chart] for section, charts in sections.items()}


def render(dossier: Dossier, charts: Charts, track: Track) -> str:
    drawn = [chart for some in charts.values() for chart in some if isinstance(chart, Chart)]
    images = {chart.name: Markup(chart.inline()) for chart in track(drawn, "Drawing the figures")}
    hover = _hover(dossier, drawn)
    environment = _environment(dossier)
    script = _LOADER.get_source(environment, "hover.js")[0]
    fill = partial(
        environment.get_template("page.html").render,
        charts=charts,
        images=images,
        hover=hover,
        hover_data=htmlsafe_json_dumps(hover._asdict(), ensure_ascii=False, separators=(",", ":")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        upcoming=dossier.upcoming.entries[:MOST_NEXT],
        rounds=_laid_out(dossier),
    )
    # The drawings get the room that the rest leaves: first those on the page, then those in the hover.
    bare = fill(symbols=[], undrawn=0)
    on_page = [int(index) for index in re.findall(r'<use href="#m(\d+)"', bare)]
    wanted = list(dict.fromkeys([*on_page, *hover.molecules]))
    room = MOST_BYTES - len(bare.encode())
    pictures = symbols({f"m{index}": dossier.roster.molecules[index].smiles for index in wanted}, *DRAWING)
    kept = []
    for _, picture in zip(track(wanted, "Drawing the structures"), pictures, strict=True):
        if (room := room - len(picture)) < 0:
            break
        kept.append(Markup(picture))
    return fill(symbols=kept, undrawn=len(wanted) - len(kept))


def _environment(dossier: Dossier) -> Environment:
    environment = Environment(
        loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals |= {"d": dossier, "past": dossier.through < dossier.latest, "drawing": DRAWING}
    rules = {name: rule.title for name, rule in RULES.items()} | {HYPERVOLUME: HYPERVOLUME_TITLE}
    environment.globals |= {"rules": rules, "words": words, "counted": counted, "ruler": words.ruler}
    environment.filters |= {"clipped": words.clipped, "commands": _commands}
    return environment


def _commands(text: str) -> Markup:
    """One of our sentences, with its `commands` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _laid_out(dossier: Dossier) -> list[Layout]:
    """The rounds to show, latest first."""
    sign, cards_left, rows_left = -1 if dossier.about.maximize else 1, MOST_CARDS, MOST_ROWS
    rounds = []
    for one in reversed(dossier.rounds):
        if dossier.only_round not in (None, one.round):
            continue
        entries = sorted(one.entries, key=lambda entry: (entry.value is None, sign * (entry.value or 0)))
        above = one.pending == len(entries) and len(dossier.upcoming.entries) <= MOST_NEXT
        above = above and dossier.only_round is None and not any(dossier.runs_of(entry) for entry in entries)
        outcomes = Counter(entry.outcome for entry in entries)
        entries = [] if above else entries
        cards, rows = entries[:cards_left], entries[cards_left:][:rows_left]
        cards_left, rows_left = cards_left - len(cards), rows_left - len(rows)
        rounds.append(Layout(one, outcomes, above, cards, rows, len(entries) - len(cards) - len(rows)))
    return rounds


def _hover(dossier: Dossier, charts: list[Chart]) -> Hover:
    hover = Hover({chart.name: chart.hover() for chart in charts if chart.spots or chart.cells}, {}, {})
    cells = [key for chart in charts if chart.cells for line in chart.cells[1] for key in line if key]
    points = [spot.key for chart in charts for spots in chart.spots.values() for spot in spots]
    points.sort(key=lambda key: key not in dossier.states)
    screened = None if isinstance(dossier.landscape, str) else dossier.landscape
    keys, roster = list(dict.fromkeys(cells + points)), dossier.roster
    has_settings = dossier.problem.numeric or dossier.problem.categorical
    for key, parts in zip(keys, roster.parts_of(keys), strict=True):
        settings = words.clipped(words.settings(dossier, key), 120) if has_settings else ""
        if screened and key in screened.unproposable:
            settings = ", ".join(filter(None, [settings, words.never_proposed(dossier)]))
        found = screened and screened.estimates.get(key)
        facts = settings, words.standing(dossier, key), words.expected(found) if found else ""
        hover.candidates[key] = (words.name(dossier, key), parts, *facts)
    for at in dict.fromkeys(at for _, parts, *_ in hover.candidates.values() for at in parts):
        hover.molecules[at] = words.clipped(words.label(roster.molecules[at]))
    return hover
