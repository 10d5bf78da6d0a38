"""Messages for someone with no terminal: a command becomes a link, and an option its field's label."""

import re

from flask import url_for
from markupsafe import Markup, escape

from coflab.errors import LabError

# By how a command starts: the page that does the same, and what to call it.
PLACES = {
    "conditions vary": ("settings.show", "conditions", "What may vary"),
    "conditions": ("settings.show", "conditions", "Conditions"),
    "calibration": ("settings.show", "calibration", "Calibration"),
    "objectives": ("settings.show", "objectives", "Objectives"),
    "plan": ("settings.show", "plan", "The plan"),
    "stock": ("settings.show", "shelf", "The shelf"),
    "exclude": ("settings.show", "exclusions", "Exclusions"),
    "recipes": ("settings.show", "recipes", "Recipes"),
    "linkages": ("settings.show", "linkages", "Linkages"),
    "name": ("settings.show", "names", "Names"),
    "export": ("settings.show", "copies", "Export"),
    "propose": ("batch.show", None, "Next batch"),
    "record": ("bench.entry", None, "Enter a result"),
    **dict.fromkeys(["status", "sheet", "cancel"], ("bench.show", None, "The bench")),
    **dict.fromkeys(["history", "amend", "retract"], ("bench.history", None, "The history")),
    **dict.fromkeys(["add", "monomers"], ("explore.new", None, "New monomer or COF")),
    **dict.fromkeys(
        ["retry", "predict", "show", "pick"], ("explore.candidates", None, "Its page under Explore")
    ),
    "confirm": ("progress.show", None, "Values to confirm"),
    "import": ("imports.begin", None, "Import"),
    "init": ("start.begin", None, "Start"),
}
LABELS = {
    "n": "How many", "max_new_monomers": "Monomers to buy", "in_stock_only": "Only from the shelf",
    "keep": "Pin", "without": "Swap out", "made": "Concentrations", "h2o2": "Concentrations",
    "map": "Columns", "column": "Columns", "amend": "Changed values are corrections",
    "replicate": "It is a repeat", "ph": "pH", "agent_fraction": "Amount of agent", "who": "Your name",
    "force": "Take over", "pxrd": "PXRD", "source": "Another lab’s data", "sheet": "Worksheet",
    "also": "Other properties", "set": "Recipe", "objective": "Results to raise",
    "numeric": "Inputs that are numbers", "known": "Costs known beforehand",
    "confirm": "I have checked it", "answer": "Questions", "other": "Other conditions",
}  # fmt: skip
_COMMAND = re.compile(r"`lab ([a-z ]+)[^`]*`|`([^`]+)`|(?<![\w-])--([a-z][a-z0-9-]+)")


def label(name: str) -> str:
    name = name.replace("-", "_")
    return f"“{LABELS.get(name, name.replace('_', ' ').capitalize())}”"


def refusal(error: LabError) -> Markup:
    return linked(error.worded(label))


def linked(message: object) -> Markup:
    def reworded(found: re.Match[str]) -> str:
        if found[3]:
            return label(found[3])
        if not (
            place := next((one for start, one in PLACES.items() if (found[1] or "").startswith(start)), None)
        ):
            return f"<code>{found[0][1:-1]}</code>"
        endpoint, part, title = place
        return f'<a href="{url_for(endpoint, part=part)}">{title}</a>'

    return Markup(_COMMAND.sub(reworded, str(escape(message))))
