"""What the page says of the candidate under the pointer."""

from typing import NamedTuple

from coflab.loop.report_data.assembly import ReportData
from coflab.report.html import words
from coflab.report.html.panels import Panels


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
