"""The controls that a page has, read from its HTML, so that a message can name only those."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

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
