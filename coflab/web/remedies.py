"""The remedies that a message offers, as typed values: inputs to give, and commands to run.

A message is written once, in the terminal's words. `parts` takes it apart, so that a page can put each
remedy into its own.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto


class Role(Enum):
    """What a remedy does in its sentence."""

    DO = auto()  # "Pass $amend."
    UNDO = auto()  # "Leave out $unit."
    MEANS = auto()  # "Name it with $sample."
    EXAMPLE = auto()  # "State them, as with $gas air."
    MENTION = auto()  # "Raise $n."


@dataclass(frozen=True)
class Input:
    """An input to give, with the value to give it, if the message names one.

    A value such as "Probe=id" is held as a `subject` and its `value`. Dots in a value are to be replaced by
    what the `filling` describes.
    """

    written: str  # As the message has it, with the words that lead up to it.
    role: Role
    name: str
    value: str = ""
    subject: str = ""
    filling: str = ""


@dataclass(frozen=True)
class Command:
    """A command to run. Its `words` follow `lab`."""

    written: str
    role: Role
    words: tuple[str, ...]


Part = str | Input | Command

_LEADS = {
    **dict.fromkeys(["pass", "use", "add", "run"], Role.DO),
    "leave out": Role.UNDO,
    "with": Role.MEANS,
    **dict.fromkeys(["as with", "as in", "such as"], Role.EXAMPLE),
}
_NAME = r"(?:\$|--)(?P<name>[a-z][a-z0-9_-]*)"
# A value is quoted, or a placeholder in capitals, or holds a digit, a slash or an equals sign.
_VALUE = r""" (?P<value>"[^"]*"|'[^']*'|[A-Z]+(?![\w=/])|[^\s(]*[=/0-9](?:\S*[^\s.,;:)`])?)"""
_REMEDY = re.compile(
    # A user's own text is quoted, and is passed over whatever it holds.
    r"""(?P<quotation>"[^"]*"|(?<!\w)'.*?'(?!\w))"""
    rf"|(?:\b(?P<lead>(?i:{'|'.join(_LEADS)})) )?(?<![^\s(])"
    rf"(?:`lab (?P<command>[^`]+)`|`(?P<option>--[^`]+)`|{_NAME}(?:{_VALUE})?)"
)
_WORD = re.compile(r" ([a-z]+)\b")
_FILLING = re.compile(r", with ([^.,]+) in place of the dots")
_PAIRED = ("map", "answer")  # Their values are written SUBJECT=VALUE.


def parts(message: str) -> list[Part]:
    """Split a message into its plain text and its remedies."""
    found: list[Part] = []
    end = 0
    for match in _REMEDY.finditer(message):
        if match["quotation"] or match.start() < end:
            continue
        between = message[end : match.start()]
        remedy = _remedy(match, message)
        end = match.start() + len(remedy.written)
        earlier = None  # The remedy that this one is an alternative to.
        if found and between == " or " and not match["lead"]:
            earlier = found[-1]
        if isinstance(earlier, Input) and isinstance(remedy, Input) and earlier.value and remedy.value:
            if earlier.name == remedy.name and earlier.name not in _PAIRED:
                written = f"{earlier.written} or {remedy.written}"
                found[-1] = replace(earlier, written=written, value=f"{earlier.value} or {remedy.value}")
                continue
            remedy = replace(remedy, role=earlier.role)
        found += [between, remedy]
    return [*found, message[end:]]


def _remedy(match: re.Match[str], message: str) -> Input | Command:
    written = match[0]
    role = _LEADS.get((match["lead"] or "").lower(), Role.MENTION)
    if match["command"]:
        words = match["command"].replace(" $", " --").split()
        return Command(written, role, tuple(word.strip("'\"") for word in words))
    if match["option"]:
        name, _, value = match["option"].removeprefix("--").partition(" ")
    else:
        name, value = match["name"], match["value"] or ""
        # In an example, a plain word is the value too.
        if role is Role.EXAMPLE and not value and (word := _WORD.match(message, match.end())):
            written += word[0]
            value = word[1]
    filling = ""
    if "…" in value and (dots := _FILLING.match(message, match.end())):
        written += dots[0]
        filling = dots[1]
    name = name.replace("-", "_")
    if value.startswith(("'", '"')):
        value = value[1:-1]
    elif value.isalpha() and value.isupper():
        value = ""  # A placeholder, such as NAME.
    subject = ""
    if name == "column":  # It is short for mapping a column to the result.
        name, subject, value = "map", value, "rate"
    elif name in _PAIRED:
        subject, _, value = value.rpartition("=")
    if subject == "HEADING":  # Another placeholder.
        subject = ""
    return Input(written=written, role=role, name=name, value=value, subject=subject, filling=filling)
