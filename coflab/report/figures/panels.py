"""The figures as the page takes them: plain values, so that another process can draw them."""

from typing import NamedTuple


class Panel(NamedTuple):
    """One figure of the page, already drawn."""

    name: str
    title: str
    caption: str
    svg: str = ""  # Blank for a figure that has nothing to show yet.
    is_wide: bool = False


class Panels(NamedTuple):
    """All the figures by section, with what the page needs in order to answer to hovering."""

    sections: dict[str, list[Panel]]
    places: dict[str, dict[str, object]]  # The places of each figure's points and cells, by its name.
    keys: list[int]  # The candidates at those places: the heat map's, then tried ones, then the rest.
