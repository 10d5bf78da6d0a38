"""Reading a report as its reader would: the words in each part, and the tables beside its figures."""

import csv
import json
from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path

UNCLOSED = {"meta", "link"}


class Page(HTMLParser):
    """`page["best"]` is the text inside the element with that id."""

    def __init__(self, path):
        super().__init__()
        self.tags, self._open, self._texts = [], [], defaultdict(list)
        self.source = Path(path).read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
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

    def named(self, tag):
        return [attrs for name, attrs in self.tags if name == tag]

    @property
    def figures(self):
        return {attrs["id"] for attrs in self.named("figure")}

    @property
    def hover(self):
        return json.loads(self["hover-data"])


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
