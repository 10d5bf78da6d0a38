"""The page: one file with its style, script, drawings and figures inside."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape

from coflab.acquisition.rules import HYPERVOLUME, HYPERVOLUME_TITLE, RULES
from coflab.chem.drawing import symbols
from coflab.loop.outputs.round_outputs import Outcome, RoundReport
from coflab.loop.report_data.assembly import Advice, ReportData
from coflab.progress import Track
from coflab.report.html import words
from coflab.report.html.panels import Panels
from coflab.wording import counted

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


def render(report_data: ReportData, advice: Advice, drawing: Callable[[], Panels], track: Track) -> str:
    """The figures are waited for as late as they can be."""
    environment = _environment(report_data)
    templates = {name: environment.get_template(name) for name in environment.list_templates(["html"])}
    tips = Tips(report_data)
    (panels,) = (wait() for wait in track([drawing], "Drawing the figures"))
    hover = tips.hover(panels)
    script = _LOADER.get_source(environment, "hover.js")[0]
    fill = partial(
        templates["page.html"].render,
        charts=panels.sections,
        advice=advice,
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
    wanted = list(dict.fromkeys([*on_page, *hover.molecules]))
    room = MOST_BYTES - len(bare.encode())
    pictures = symbols(
        {f"m{index}": report_data.roster.molecules[index].smiles for index in wanted}, *DRAWING
    )
    kept = []
    for _, picture in zip(track(wanted, "Drawing the structures"), pictures, strict=True):
        if (room := room - len(picture)) < 0:
            break
        kept.append(Markup(picture))
    return fill(symbols=kept, undrawn=len(wanted) - len(kept))


def _environment(report_data: ReportData) -> Environment:
    environment = Environment(
        loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True,
        optimized=False,  # Each template is compiled for one page.
    )  # fmt: skip
    environment.globals |= {
        "d": report_data,
        "past": report_data.through < report_data.latest,
        "drawing": DRAWING,
    }
    rules = {name: rule.title for name, rule in RULES.items()} | {HYPERVOLUME: HYPERVOLUME_TITLE}
    environment.globals |= {"rules": rules, "words": words, "counted": counted, "ruler": words.ruler}
    environment.filters |= {"clipped": words.clipped, "commands": _commands}
    return environment


def _commands(text: str) -> Markup:
    """One of our sentences, with its `commands` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _laid_out(report_data: ReportData, advice: Advice) -> list[Layout]:
    """The rounds to show, latest first."""
    sign, cards_left, rows_left = -1 if report_data.about.maximize else 1, MOST_CARDS, MOST_ROWS
    rounds = []
    for one in reversed(report_data.rounds):
        if report_data.only_round not in (None, one.round):
            continue
        entries = sorted(one.entries, key=lambda entry: (entry.value is None, sign * (entry.value or 0)))
        above = one.pending == len(entries) and len(advice.upcoming.entries) <= MOST_NEXT
        above = (
            above
            and report_data.only_round is None
            and not any(report_data.runs_of(entry) for entry in entries)
        )
        outcomes = Counter(entry.outcome for entry in entries)
        entries = [] if above else entries
        cards, rows = entries[:cards_left], entries[cards_left:][:rows_left]
        cards_left, rows_left = cards_left - len(cards), rows_left - len(rows)
        rounds.append(Layout(one, outcomes, above, cards, rows, len(entries) - len(cards) - len(rows)))
    return rounds


class Tip(NamedTuple):
    name: str
    parts: list[int]
    settings: str
    standing: str
    expected: str


class Hover(NamedTuple):
    """What hover.js needs. Molecules come in the order of drawing."""

    figures: dict[str, dict[str, object]]
    candidates: dict[int, Tip]
    molecules: dict[int, str]


class Tips:
    """Those of the landscape, which are nearly all, are written before the figures say which they need."""

    def __init__(self, report_data: ReportData) -> None:
        self._report_data = report_data
        self._screened = None if isinstance(report_data.landscape, str) else report_data.landscape
        self._known = self._written([*self._screened.estimates] if self._screened else [])

    def hover(self, panels: Panels) -> Hover:
        tips = self._known | self._written([key for key in panels.keys if key not in self._known])
        candidates, molecules = {key: tips[key] for key in panels.keys}, self._report_data.roster.molecules
        used = dict.fromkeys(at for tip in candidates.values() for at in tip.parts)
        return Hover(
            panels.places, candidates, {at: words.clipped(words.label(molecules[at])) for at in used}
        )

    def _written(self, keys: list[int]) -> dict[int, Tip]:
        report_data, screened, tips = self._report_data, self._screened, {}
        has_settings = report_data.problem.numeric or report_data.problem.categorical
        for key, parts in zip(keys, report_data.roster.parts_of(keys), strict=True):
            settings = words.clipped(words.settings(report_data, key), 120) if has_settings else ""
            if screened and key in screened.unproposable:
                settings = ", ".join(filter(None, [settings, words.never_proposed(report_data)]))
            found = screened and screened.estimates.get(key)
            facts = settings, words.standing(report_data, key), words.expected(found) if found else ""
            tips[key] = Tip(words.name(report_data, key), parts, *facts)
        return tips
