"""The figures as the page takes them: plain values, so that another process can draw them."""

from typing import NamedTuple


class Panel(NamedTuple):
    name: str
    title: str
    caption: str
    svg: str = ""  # Blank for a figure that has nothing to show yet.
    is_wide: bool = False


class Panels(NamedTuple):
    sections: dict[str, list[Panel]]
    places: dict[str, dict[str, object]]  # Of what answers to the pointer, by figure.
    keys: list[int]  # The candidates there: the heat map's, then tried ones, then the rest.
