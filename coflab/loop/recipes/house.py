"""The recipes that a synthesis starts from."""

from coflab.chem.linking.linkages import LINKAGES
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.results.recipes import Starting
from coflab.pool.candidates import Making


def recipes(desk: Desk) -> list[Starting]:
    """The starting recipe of each linkage."""
    desk.pool.problem.need_frameworks("recipes")
    return [Starting(name, linkage.recipe) for name, linkage in LINKAGES.items()]


def making(notebook: Notebook, number: int) -> Making | None:
    return notebook.pool.making(number)
