"""Points of continuous ranges, which are candidates only while a batch is chosen, unless it takes them."""

from coflab.arguments import checked_seed
from coflab.db.rows import Proposal
from coflab.loop.notebook import Notebook
from coflab.loop.objectives.front import front
from coflab.loop.objectives.scores import Scores
from coflab.pool.base import Growth

LEADERS = 4  # The best so far, around which points are drawn more closely.


def with_points(notebook: Notebook, seed: int | None, batch: int = 1) -> tuple[Notebook, Growth]:
    """Each round draws others. A pool with no ranges stays as it is."""
    if not notebook.problem.ranges:
        return notebook, Growth()
    near = [one.number for one in notebook.ranking()[:LEADERS]]
    if near and notebook.problem.objectives[1:]:
        near += [one.number for one in front(Scores(notebook)).members]
    drawn = notebook.pool.drawn([checked_seed(seed), notebook.round], near, batch)
    return notebook.grown(drawn), drawn


def keep_points(
    notebook: Notebook, drawn: Growth, proposals: list[Proposal]
) -> tuple[Notebook, Growth, list[Proposal]]:
    """`notebook` with only those of the `drawn` that are proposed, and the proposals numbered to match."""
    size = notebook.pool.size
    new = [one.candidate for one in proposals if one.candidate > size]
    growth, moved = notebook.pool.kept(drawn, new), {old: at for at, old in enumerate(new, size + 1)}
    renumbered = [one._replace(candidate=moved.get(one.candidate, one.candidate)) for one in proposals]
    return notebook.grown(growth), growth, renumbered
