"""Which linkages a campaign has tried, and which its batches draw on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from coflab.arguments import several
from coflab.chem.linking.linkages import LINKAGES, ROLES, read_linkage, route_of, sides
from coflab.db.rows import Linkage
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.recipes.house import starting
from coflab.loop.results.inventory import LinkageEntry, Linkages


def linkages(desk: Desk, *, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Linkages:
    """List the linkages, after changing which of them batches draw on unasked."""
    changes = {read_linkage(one): True for one in several(add)}
    changes |= {read_linkage(one): False for one in several(remove)}
    with desk.write(dry_run=not changes) as (notebook, store):
        notebook.problem.need_frameworks("linkages")
        searched = [name for name in LINKAGES if changes.get(name, name in notebook.problem.linkages)]
        if not searched:
            raise LabError("That would leave nothing to propose.", "Add another linkage first.")
        notes = []
        if changes:
            growth = notebook.pool.growing.with_linkages(name for name in changes if changes[name])
            desk.log(store, "linkages", ", ".join(searched))
            growth.save(store)
            store.append([Linkage(*change) for change in changes.items()])
            notebook, notes = notebook.grown(growth), growth.notes
    return Linkages(_entries(notebook, searched), notes)


def _entries(notebook: Notebook, searched: list[str]) -> list[LinkageEntry]:
    pool = notebook.pool
    proposable = pool.proposable()
    offered = {name: int(np.count_nonzero(proposable & pool.of_linkages([name]))) for name in LINKAGES}
    measured = Counter(pool.geometries(np.array(sorted(notebook.measured), dtype=int))["linkage"].tolist())
    return [
        LinkageEntry(
            name, [ROLES[role].group for role in sides(route_of(name))], one.leaves,
            starting(notebook, name, one.recipe).recipe, name in searched, offered[name], measured[name],
        )
        for name, one in LINKAGES.items()
    ]  # fmt: skip
