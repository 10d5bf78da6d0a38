"""Reading a report as its reader would: the words in each part, and the tables beside its figures."""

import csv
import json
import re
from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path

UNCLOSED = {"meta", "link"}
FACT = re.compile(r"COF-\d+|(?<![\w.])−?\d+(?:,\d{3})*(?:\.\d+)?")


class Page(HTMLParser):
    """`page["best"]` is the text inside the element with that id."""

    def __init__(self, path):
        super().__init__()
        self.tags, self._open, self._texts = [], [], defaultdict(list)
        self.waiting = set()  # The parts that say what they are waiting for.
        self.source = Path(path).read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if ("class", "waiting") in attrs:
            self.waiting.add(next(filter(None, reversed(self._open))))
        if tag not in UNCLOSED:
            self._open.append(dict(attrs).get("id"))

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        for name in filter(None, self._open):
            self._texts[name].append(data)

    def __getitem__(self, name):
        assert name in self, name
        return " ".join("".join(self._texts[name]).split())

    def __contains__(self, name):
        return any(attrs.get("id") == name for _, attrs in self.tags)

    def facts(self, name):
        """The ids and numbers in a part, in order, whatever the words between them."""
        found = FACT.findall(self[name])
        return [fact if fact[0] == "C" else float(fact.replace(",", "").replace("−", "-")) for fact in found]

    def states(self, name, *facts):
        """Whether a part has these facts, one straight after the other."""
        found = self.facts(name)
        return any(tuple(found[at : at + len(facts)]) == facts for at in range(len(found)))

    def named(self, tag):
        return [attrs for name, attrs in self.tags if name == tag]

    @property
    def figures(self):
        return {attrs["id"] for attrs in self.named("figure")}

    @property
    def hover(self):
        return json.loads(self["hover-data"])

    @property
    def expected(self):
        """The prediction that hovering shows for each candidate, by its name."""
        hover = self.hover
        return dict(zip(hover["names"], hover["expected"], strict=True))


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
