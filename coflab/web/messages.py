"""Refusals and notes in a page's own words: an input becomes its control, and a command a link to its page.

A message is written once, in the terminal's words, and a template only marks it, with `refusal` or `linked`.
`word_page` words it once the whole page is drawn, since only then is it known which controls there are.
`split_remedies` takes the message apart, and each remedy is put into the page's words. Advice that this page
cannot carry out is left out.
"""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from html.parser import HTMLParser
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import quote

from flask import Response, url_for
from markupsafe import Markup, escape

from coflab.errors import LISTED_ROWS, LabError
from coflab.web import site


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

MESSAGE = "data-message"  # The attribute that marks a message which is still to be worded.


@dataclass
class Control:
    """Something on a page that takes an input. A fieldset with a name stands for all that it holds."""

    name: str
    kind: str  # "checkbox", "select", "fieldset", or another for something to type in.
    id: str
    form: int  # Which of the page's forms it is in, from 1, or 0 for none.
    label: str = ""
    options: dict[str, str] = field(default_factory=dict)  # The titles of a menu's values.


class Place(NamedTuple):
    """A page that does what a command does."""

    endpoint: str
    title: str
    preposition: str = "in"
    arguments: tuple[tuple[str, Any], ...] = ()
    needs_cofs: bool = False  # A campaign on the user's own pool has no such page.
    needs_campaign: bool = True  # Otherwise it opens even if the campaign's file cannot be read.


def _settings(part: str, title: str = "", *, needs_cofs: bool = False) -> Place:
    title = f"Settings › {title or part.capitalize()}"
    return Place("settings.show", title, arguments=(("part", part),), needs_cofs=needs_cofs)


BENCH = Place("bench.show", "the Bench page", "on")
PROGRESS = Place("progress.show", "the Progress page", "on")
EXPLORE = Place("explore.candidates", "the Explore page", "on")
NEW = Place("explore.new", "Explore › New monomer or COF", needs_cofs=True)
# By the first words of a command. The pages have nothing in place of one that is None.
PLACES: dict[str, Place | None] = {
    **{part: _settings(part) for part in ("objectives", "plan", "tiers")},
    **{
        part: _settings(part, needs_cofs=True)
        for part in ("conditions", "calibration", "recipes", "linkages", "rules")
    },
    "name": _settings("names", needs_cofs=True),
    "stock": _settings("shelf"),
    "exclude": _settings("exclusions"),
    **dict.fromkeys(["export", "backup"], _settings("copies", "Export and backup")),
    "restore": Place("settings.restore.begin", "Settings › Restore a backup", needs_campaign=False),
    "plate": Place("plates.show", "the Plates page", "on"),
    "confirm": PROGRESS,
    **dict.fromkeys(["status", "sheet", "cancel"], BENCH),
    **dict.fromkeys(["history", "amend", "retract"], Place("records.history", "the history")),
    **dict.fromkeys(["retry", "predict", "show", "pick", "screen", "monomers"], EXPLORE),
    **dict.fromkeys(["add", "monomers add"], NEW),
    "propose": Place("batch.show", "the Next batch page", "on"),
    **dict.fromkeys(["record", "cycles"], Place("entry.entry", "the form for a result")),
    "import": Place("imports.begin", "the Import page", "on"),
    "init": Place("start.begin", "the start page", "on"),
    **dict.fromkeys(["bands", "demo", "pool", "pxrd", "report", "uvvis"], None),
}
# What to do on the page of one record or one candidate, in place of running a command.
ACTIONS = {"confirm": "confirm it", "retract": "retract it", "retry": "ask for another try"}
CONTROL_OF = {"h2o2": "made", "also": "property"}  # The inputs whose controls have other names.

_ABSENT = "\0"  # Stands for a remedy that the page does not offer, until its clause is taken out.
_MARKED = re.compile(rf'<span {MESSAGE}="(cause|fix|note)">([^<]*)</span>')
_PLACEHOLDER = re.compile("\1([0-9]+)\2")
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z\0\1])")
_CLAUSE = re.compile(r"(?=, (?:or|and) )")


def refusal(error: LabError) -> Markup:
    """Mark a refusal and its bad rows, to be worded for the page that it comes out on."""
    lines = [explained(error.cause, error.fix)]
    for row in error.rows[:LISTED_ROWS]:
        lines.append(Markup("{}: {}").format(row.line, explained(row.cause, row.fix)))
    if len(error.rows) > LISTED_ROWS:
        lines.append(escape(f"and {len(error.rows) - LISTED_ROWS:,} more"))
    return Markup("\n").join(lines)


def explained(cause: str, fix: str) -> Markup:
    """Mark a cause and its fix, to be worded for the page that they come out on."""
    return _marked("cause", cause) + " " + _marked("fix", fix)


def linked(note: object) -> Markup:
    """Mark a note, to be worded for the page that it comes out on. Its first sentence is always kept."""
    return _marked("note", str(note))


def worded_alone(note: str) -> str:
    """Return a note as HTML for a page that has no controls, with its commands as links."""
    return _worded(re.sub("[\0\1\2]", "", note), "note", Controls(""), 0)


def _marked(kind: str, text: str) -> Markup:
    text = re.sub("[\0\1\2]", "", text)
    if all(isinstance(part, str) for part in split_remedies(text)):
        return escape(text)
    return Markup('<span {}="{}">{}</span>').format(MESSAGE, kind, text)


def word_page(response: Response) -> Response:
    """Put the marked messages of a finished page into its own words."""
    if response.mimetype != "text/html" or response.direct_passthrough:
        return response
    page = response.get_data(as_text=True)
    if _MARKED.search(page):
        controls = Controls(page)
        forms = iter(controls.forms_of_messages)

        def worded(marked: re.Match[str]) -> str:
            return _worded(Markup(marked[2]).unescape(), marked[1], controls, next(forms, 0))

        response.set_data(_MARKED.sub(worded, page))
    return response


class Controls(HTMLParser):
    """The labelled controls of one page, and the form that each of its messages stands in."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.forms_of_messages: list[int] = []
        self._controls: list[Control] = []
        self._forms = 0
        self._form = 0
        self._labels: dict[str, str] = {}  # By the id of their control.
        # The label or legend that is open: what it is "for", and its "text".
        self._label: dict[str, str] | None = None
        self._labelled: Control | None = None  # The control that it holds, or that holds it.
        self._option: str | None = None
        self.feed(page)
        for control in self._controls:
            control.label = control.label or self._labels.get(control.id, "")

    def find(self, name: str, form: int = 0) -> Control | None:
        """Return the control with this name, by preference in the given form, or None if there is none."""
        found = [control for control in self._controls if control.name == name and control.label]
        return min(found, key=lambda control: control.form != form, default=None)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Note the start of a form, a message, a label, a control or one of a menu's options."""
        given = {name: value or "" for name, value in attrs}
        if tag == "form":
            self._forms += 1
            self._form = self._forms
        elif MESSAGE in given:
            self.forms_of_messages.append(self._form)
        elif tag in ("label", "legend"):
            self._label = {"for": given.get("for", "")}
            self._labelled = None
            if tag == "legend" and self._last_is("fieldset") and not self._controls[-1].label:
                self._labelled = self._controls[-1]
        elif tag == "option" and self._last_is("select"):
            self._option = given.get("value")
        elif tag in ("input", "select", "textarea", "fieldset") and given.get("type") != "hidden":
            control = Control(
                name=given.get("name", ""),
                kind=given.get("type", tag),
                id=given.get("id", ""),
                form=self._form,
            )
            self._controls.append(control)
            if self._label is not None:
                self._labelled = control

    def _last_is(self, kind: str) -> bool:
        return bool(self._controls) and self._controls[-1].kind == kind

    def handle_data(self, data: str) -> None:
        """Keep an option's title, or a label's first words, which leave out its unit and its hint."""
        text = " ".join(data.split())
        if self._option is not None:
            self._controls[-1].options.setdefault(self._option, text)
            self._option = None
        elif self._label is not None and text:
            self._label.setdefault("text", text)

    def handle_endtag(self, tag: str) -> None:
        """Close a form, or give a finished label to its control."""
        if tag == "form":
            self._form = 0
        elif tag in ("label", "legend") and self._label is not None:
            text = self._label.get("text", "")
            if self._labelled:
                self._labelled.label = text
            elif self._label["for"]:
                self._labels[self._label["for"]] = text
            self._label = None


def _worded(message: str, kind: str, controls: Controls, form: int) -> str:
    """Return one message as HTML, with each remedy in the page's words, and without those that it lacks.

    Until the clauses have been cut, a numbered placeholder stands for each remedy's HTML.
    """
    phrases: list[Markup] = []
    text = ""
    for part in split_remedies(message):
        if isinstance(part, str):
            text += part
            continue
        if isinstance(part, Command):
            phrase = _for_command(part, message)
        else:
            phrase = _for_input(part, controls, form)
        # What states a fact is never dropped. It may be a user's own text that only looks like a flag.
        is_fact = kind == "cause" or (kind == "note" and not _SENTENCE_END.search(f"{text}A"))
        if not phrase and is_fact and not text.endswith("("):
            phrase = escape(part.written)
        if not phrase:
            text += _ABSENT
            continue
        if text.endswith("(") and part.role is Role.MENTION:
            text += "see "
        if not text or text.endswith((". ", "? ")):
            phrase = _capitalised(phrase)
        text += f"\1{len(phrases)}\2"
        phrases.append(phrase)
    sentences = [_without_absent(sentence) for sentence in _SENTENCE_END.split(text)]
    text = " ".join(sentence for sentence in sentences if sentence)
    upload = controls.find("file", form)
    if not text and upload and upload.form == form:
        text = "Mend the file, and send it again."
    return _PLACEHOLDER.sub(lambda match: phrases[int(match[1])], str(escape(text)))


def _capitalised(phrase: Markup) -> Markup:
    """Return a phrase with its first letter in upper case, even if a tag comes before that."""
    return Markup(re.sub(r"^(<[^>]*>)?.", lambda start: start[0][:-1] + start[0][-1].upper(), phrase))


def _without_absent(sentence: str) -> str:
    """Return a sentence without the brackets and clauses that need an absent remedy, or else nothing."""
    sentence = re.sub(r" ?\([^()]*\0[^()]*\)", "", sentence)
    if _ABSENT not in sentence:
        return sentence
    body = sentence.rstrip(".:?")
    first, *others = _CLAUSE.split(body)
    kept = [clause for clause in others if _ABSENT not in clause]
    if _ABSENT in first:
        # An alternative can stand alone, unless it shares a condition with the clause before it.
        if not kept or not kept[0].startswith(", or ") or first.startswith(("If ", "To ", "For ")):
            return ""
        first = kept.pop(0).removeprefix(", or ")
        first = first[0].upper() + first[1:]
    return first + "".join(kept) + sentence[len(body) :]


def _for_command(command: Command, message: str) -> Markup | None:
    """Return the words that send the reader to a command's page, or None if there is no such page."""
    if "--db" in command.words:  # No page can open another campaign, and nothing else would do.
        lead, typed, _ = command.written.split("`")
        return Markup("{}<code>{}</code> in a terminal").format(lead, typed)
    place = _place(command.words, message)
    scale = site.scale()
    if not place or (place.needs_campaign and not scale):
        return None
    if place.needs_cofs and scale and not scale.problem.linkages:
        return None
    link = Markup('<a href="{}">{}</a>').format(url_for(place.endpoint, **dict(place.arguments)), place.title)
    if command.role is Role.MEANS:
        return Markup("{} {}").format(place.preposition, link)
    if command.role is not Role.DO:
        return command.written.partition("`")[0] + link
    if action := ACTIONS.get(command.words[0]):
        return Markup("{} {} {}").format(action, place.preposition, link)
    return "go to " + link


def _place(words: tuple[str, ...], message: str) -> Place | None:
    """Return the page for a command: that of its own record or candidate, if it names one."""
    if "--csv" in words:  # The pages write no such file.
        return None
    options = dict(pairwise(words))
    if (record := options.get("--record", "")).isdigit():
        return Place("records.record", f"the page of record {record}", "on", arguments=(("number", record),))
    name = words[0]
    id = options.get(name, "")
    if re.fullmatch(r"COF-[0-9]+", id):
        if name == "record":
            return Place("entry.entry", f"the form for a result of {id}", arguments=(("for", id),))
        return Place("explore.cof", f"the page of {id}", "on", arguments=(("id", id),))
    if name == "status" and "slip" in message:  # Slips are on Progress, and the rest of it on Bench.
        return PROGRESS
    return PLACES.get(" ".join(words[:2])) or PLACES.get(name)


def _for_input(given: Input, controls: Controls, form: int) -> Markup | None:
    """Return the words for using an input's control, or None if the page has no such control."""
    control = controls.find(given.name, form) or controls.find(CONTROL_OF.get(given.name, given.name), form)
    if not control:
        return None
    if given.name == "map":
        control = controls.find(f"column:{given.subject}", form) or control
    elif given.name == "answer":
        control = controls.find(f"answer:{given.subject}", form) or control
    return _using(given, control)


def _using(given: Input, control: Control) -> Markup:
    """Return the words for using a control, in the grammatical form that the input's role calls for."""
    named = _named(given, control)
    if given.role is Role.UNDO:
        if control.kind == "checkbox":
            return "untick " + named
        return "clear " + named
    if given.role is Role.MENTION:
        if given.value:
            return named + f" ({given.value})"
        return named
    verb, gerund, rest = _instruction(given, control)
    if given.role is Role.DO:
        return f"{verb} " + rest
    if control.kind != "checkbox" and not given.value:
        return "under " + named
    if given.role is Role.MEANS:
        return f"by {gerund} " + rest
    return f"for example by {gerund} " + rest


def _instruction(given: Input, control: Control) -> tuple[str, str, Markup]:
    """Return what to do with a control: a verb, its form in -ing, and the words that follow either."""
    named = _named(given, control)
    if control.kind == "checkbox":
        return "tick", "ticking", named
    if not given.value:
        return "fill in", "filling in", named
    if given.value == "…":
        return "enter", "entering", Markup("{} under {}").format(given.filling or "it", named)
    value = Markup("“{}”").format(control.options.get(given.value, given.value).replace(" or ", "” or “"))
    if given.name == "map":
        if control.kind != "fieldset":
            return "choose", "choosing", Markup("{} for the column {}").format(value, named)
        if given.subject:
            value += f" for “{given.subject}”"
        return "choose", "choosing", Markup("{} under {}").format(value, named)
    rest = Markup("{} under {}").format(value, named)
    if given.filling:
        rest += f", with {given.filling} in place of the dots"
    if control.kind == "select":
        return "choose", "choosing", rest
    return "enter", "entering", rest


def _named(given: Input, control: Control) -> Markup:
    """Return a control's label in quotation marks, as a link to the control if that has an id."""
    # A question's label quotes the words that the message is about, so its heading reads better.
    if given.name == "answer":
        label = "Questions"
    else:
        label = control.label
    if not control.id:
        return Markup("“{}”").format(label)
    return Markup('“<a href="#{}">{}</a>”').format(quote(control.id), label)


def split_remedies(message: str) -> list[Part]:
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
