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
    "backup": ("settings.show", "copies", "Export and backup"),
    "restore": ("settings.restore.begin", None, "Restore a backup"),
    "propose": ("batch.show", None, "Next batch"),
    "record": ("entry.entry", None, "Enter a result"),
    **dict.fromkeys(["status", "sheet", "cancel"], ("bench.show", None, "The bench")),
    **dict.fromkeys(["history", "amend", "retract"], ("records.history", None, "The history")),
    **dict.fromkeys(["add", "monomers"], ("explore.new", None, "New monomer or COF")),
    **dict.fromkeys(
        ["retry", "predict", "show", "pick"], ("explore.candidates", None, "Its page under Explore")
    ),
    "confirm": ("progress.show", None, "Values to confirm"),
    "import": ("imports.begin", None, "Import"),
    "init": ("start.begin", None, "Start"),
}
LABELS = {
    "n": "How many",
    "max_new_monomers": "Monomers to buy",
    "in_stock_only": "Only from the shelf",
    "keep": "Pin",
    "without": "Swap out",
    "made": "Concentrations",
    "h2o2": "Concentrations",
    "map": "Columns",
    "column": "Columns",
    "amend": "Changed values are corrections",
    "replicate": "It is a repeat",
    "ph": "pH",
    "agent_fraction": "Amount of agent",
    "who": "Your name",
    "force": "Take over",
    "pxrd": "PXRD",
    "source": "Another lab’s data",
    "sheet": "Worksheet",
    "also": "Other properties",
    "set": "Recipe",
    "objective": "Results to raise",
    "numeric": "Inputs that are numbers",
    "known": "Costs known beforehand",
    "confirm": "I have checked it",
    "answer": "Questions",
    "other": "Other conditions",
}
# Matches `lab COMMAND ...`, any other `code`, or a --flag.
_COMMAND = re.compile(r"`lab ([a-z ]+)[^`]*`|`([^`]+)`|(?<![\w-])--([a-z][a-z0-9-]+)")


def label(name: str) -> str:
    """Return the label that the pages give to an input, in quotation marks."""
    name = name.replace("-", "_")
    return f"“{LABELS.get(name, name.replace('_', ' ').capitalize())}”"


def refusal(error: LabError) -> Markup:
    """Return a refusal as HTML, with its inputs named by their labels."""
    return linked(error.worded(label))


def linked(message: object) -> Markup:
    """Return the message as HTML, with each command as a link to its page and each flag as a label."""
    return Markup(_COMMAND.sub(_reworded, str(escape(message))))


def _reworded(match: re.Match[str]) -> str:
    command, _, flag = match.groups()
    if flag:
        return label(flag)
    for start, (endpoint, part, title) in PLACES.items():
        if command and command.startswith(start):
            return f'<a href="{url_for(endpoint, part=part)}">{title}</a>'
    return f"<code>{match[0][1:-1]}</code>"
